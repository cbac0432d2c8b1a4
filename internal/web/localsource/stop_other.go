//go:build !unix

package localsource

import "os/exec"

// stopGently has no signal to send here, so the command is killed. A restart goes on from its last commit.
func stopGently(*exec.Cmd) {}
