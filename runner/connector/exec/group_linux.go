package exec

import "syscall"

// groupAttributes also end the program when the runner is killed, so that it
// cannot run beside the one that the next attempt starts.
func groupAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
