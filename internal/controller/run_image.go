package controller

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/tranche-dev/tranche/internal/excerpt"
)

// noProgram matches how container runtimes say that the command is not in the image.
var noProgram = regexp.MustCompile("exec: \"pod\"|executable file `?pod`? not found")

// firstSignalCode is the exit code from which on a container was killed, or never ran.
const firstSignalCode = 128

// missingRunner explains a pod whose own image has shown that it holds no runner, which no further pod would mend.
// A runner that leaves before it reaches its ledger says why in its termination message.
func (s *supervisor) missingRunner() string {
	if s.settings.Image == "" || s.settings.InjectRunner || s.ledger.Claimed() || s.ledger.Reported() {
		return ""
	}
	for _, pod := range s.attempt.pods {
		var sign string
		switch state := runnerState(pod); {
		case state.Waiting != nil && noProgram.MatchString(state.Waiting.Message), state.Terminated != nil && noProgram.MatchString(state.Terminated.Message):
			sign = "has no entrypoint"
		case exitedByItself(pod) && state.Terminated.ExitCode < firstSignalCode && strings.TrimSpace(state.Terminated.Message) == "":
			sign = fmt.Sprintf("exited with code %d without starting a runner (see the log of pod %s)", state.Terminated.ExitCode, pod.Name)
		default:
			continue
		}
		return fmt.Sprintf("the image %s %s; set spec.pod.injectRunner: true to run the job in an image that does not hold Tranche's runner",
			excerpt.Clip(s.settings.Image, 512), sign)
	}
	return ""
}
