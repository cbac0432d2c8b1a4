package view

import (
	"strings"
	"time"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/runner"
)

// waiting is the progress of a step that waits.
const waiting = "waiting"

// waitOf returns what a running step, or one in the job that it runs, waits for.
func waitOf(step *runner.StepRecord) *v1alpha1.Wait {
	switch wait := step.Wait; {
	case !step.Status.Running():
	case wait != nil:
		return &v1alpha1.Wait{
			For: excerpt.Clip(wait.For, maxStepText), Problem: excerpt.Clip(wait.Problem, maxStepText),
			Since: *apiTime(wait.Since), Until: *apiTime(wait.Until),
		}
	case step.Child != nil:
		for i := range step.Child.Steps {
			if wait := waitOf(&step.Child.Steps[i]); wait != nil {
				return wait
			}
		}
	}
	return nil
}

// Waiting says on one line what a step waits for.
func Waiting(wait *v1alpha1.Wait) string {
	text := "waiting for " + wait.For + " until " + wait.Until.UTC().Format(time.RFC3339)
	if wait.Problem != "" {
		text += ": " + wait.Problem
	}
	return strings.Join(strings.Fields(Printable(text)), " ")
}

// Doing says what a run at work is doing.
func Doing(report *v1alpha1.Report) string {
	for _, step := range report.Steps {
		if step.Waiting != nil {
			return "step " + step.Name + " is " + Waiting(step.Waiting)
		}
	}
	return "the job is running"
}
