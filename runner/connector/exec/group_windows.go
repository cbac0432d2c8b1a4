package exec

import (
	"errors"
	"os/exec"
)

// runGroup refuses, as a program that outlived its step could work beside its successor.
func runGroup(*exec.Cmd) error { return errors.New("a job can run programs only on Linux and macOS") }
