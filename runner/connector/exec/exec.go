// Package exec runs a program as a tasklet or as a processor. No shell is involved.
package exec

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"syscall"
	"time"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
)

// grace is how long a program has between SIGTERM and SIGKILL. It is well
// inside a pod's own grace period.
var grace = 5 * time.Second

type tasklet struct {
	program program
	timeout time.Duration
}

// NewTasklet returns a tasklet that runs the program once.
func NewTasklet(o options.Exec, env connector.Env) (runner.Tasklet, error) {
	program, err := newProgram(o.Program, env)
	if err != nil {
		return nil, err
	}
	return &tasklet{program: program, timeout: o.Timeout.Or(0)}, nil
}

// Run implements [runner.Tasklet].
func (t *tasklet) Run(ctx context.Context) (bool, error) {
	ctx, cancel := runner.Stoppable(ctx)
	defer cancel()
	bounded := ctx
	if t.timeout > 0 {
		bounded, cancel = context.WithTimeout(ctx, t.timeout)
		defer cancel()
	}
	cmd, err := t.program.command(bounded)
	if err != nil {
		return false, err
	}
	log := runner.Logger(ctx).With("program", cmd.Args[0])
	stdout, stderr := &output{log: log.With("stream", "stdout")}, &output{log: log.With("stream", "stderr")}
	cmd.Stdout, cmd.Stderr = stdout, stderr
	err = runGroup(cmd)
	stdout.flush()
	stderr.flush()
	switch {
	case err == nil:
		return true, nil
	case ctx.Err() != nil:
		return false, fmt.Errorf("%s was interrupted: %w", cmd.Args[0], context.Cause(ctx))
	case bounded.Err() != nil:
		return false, fmt.Errorf("%s did not end within %s%s", cmd.Args[0], t.timeout, stderr.ending())
	case cmd.Process == nil:
		return false, notStarted(err)
	}
	return false, fmt.Errorf("%s: %w%s", cmd.Args[0], err, stderr.ending())
}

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
