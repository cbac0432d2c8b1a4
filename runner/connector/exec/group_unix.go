//go:build unix

package exec

import (
	"errors"
	"os/exec"
	"runtime"
	"syscall"
)

// runGroup runs cmd in a process group, of which nothing outlives the call.
func runGroup(cmd *exec.Cmd) error {
	cmd.SysProcAttr = groupAttributes()
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = grace
	// Linux ties the signal of a parent's death to the thread that forked.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); err != nil {
		return err
	}
	err := cmd.Wait()
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // It fails if none is left.
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil // The program succeeded, but left a child holding its output.
	}
	return err
}
