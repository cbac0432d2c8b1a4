//go:build !unix

package localsource

import "os/exec"

func ownGroup(*exec.Cmd) {}
