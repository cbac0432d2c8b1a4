//go:build unix

package localsource

import (
	"os"
	"os/exec"
	"syscall"
)

// stopGently keeps the terminal's Ctrl-C from a command. The view passes it on, and a second one would mean "stop at once".
func stopGently(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
}
