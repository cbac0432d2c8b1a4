//go:build unix

package localsource

import (
	"os/exec"
	"syscall"
)

// ownGroup keeps the terminal's Ctrl-C from a command. The view passes it on, and a second one would mean "stop at once".
func ownGroup(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }
