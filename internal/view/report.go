// Package view describes runs for people and programs: their status, summary and
// progress, and advice on what to do next. It prints nothing itself.
package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/dryrun"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/runner"
)

// A job's own code can give text of any length, and a status has a fixed bound.
const (
	maxWord     = 128
	maxStepText = 512
	maxText     = 4096
)

// Report describes an instance in the API's terms.
func Report(instance *runner.Instance) v1alpha1.Report {
	total := instance.Counts()
	report := v1alpha1.Report{
		BatchStatus: v1alpha1.BatchStatus(instance.Status),
		Counts:      new(v1alpha1.Counts(total)),
		Skipped:     new(total.Skipped()),
		Progress:    currentProgress(instance),
		Failure:     Failure(instance.Failure),
		StartTime:   apiTime(instance.Started),
		EndTime:     apiTime(instance.Ended),
		State:       (*v1alpha1.State)(instance.Left),
	}
	if instance.Exit.Code != "" {
		report.ExitStatus = new(exitStatus(instance.Exit, maxText))
	}
	for i := range instance.Steps {
		step := stepStatus(&instance.Steps[i])
		if report.Steps = append(report.Steps, step); step.Rejects != nil {
			all := cmp.Or(report.Rejects, &v1alpha1.Rejects{})
			report.Rejects = &v1alpha1.Rejects{Mended: all.Mended + step.Rejects.Mended, Remaining: all.Remaining + step.Rejects.Remaining}
		}
	}
	return report
}

// Failure describes a failure or refusal in the API's terms. Nil stays nil.
func Failure(failure *runner.Failure) *v1alpha1.Failure {
	if failure == nil {
		return nil
	}
	return &v1alpha1.Failure{
		Step: failure.Step, Reason: excerpt.Clip(string(failure.Reason), maxWord),
		Source: excerpt.Clip(failure.Source, maxText), Line: failure.Line, Message: excerpt.Clip(failure.Message, maxText),
		Confirm: failure.Confirm,
	}
}

func exitStatus(exit runner.ExitStatus, most int) v1alpha1.ExitStatus {
	return v1alpha1.ExitStatus{Code: excerpt.Clip(exit.Code, maxWord), Description: excerpt.Clip(exit.Description, most)}
}

func stepStatus(step *runner.StepRecord) v1alpha1.StepStatus {
	var rejects *v1alpha1.Rejects
	if skipped, mended := step.Counts.Skipped(), step.Replays().Mended; skipped > 0 {
		rejects = &v1alpha1.Rejects{Mended: mended, Remaining: skipped - mended}
	}
	guarantee := step.Guarantee
	if slices.ContainsFunc(step.Notes, func(note string) bool { return strings.HasPrefix(note, dryrun.PassedOver) }) {
		guarantee = "" // It is that of a stand-in.
	}
	return v1alpha1.StepStatus{
		Rejects:     rejects,
		Name:        step.Name,
		BatchStatus: v1alpha1.BatchStatus(cmp.Or(step.Status, runner.Starting)),
		ExitStatus:  exitStatus(step.Exit, maxStepText),
		Guarantee:   string(guarantee),
		Counts:      v1alpha1.Counts(step.Total()),
		Progress:    progress(step),
		Waiting:     waitOf(step),
		Notes:       step.Notes,
		Slots:       slots(step),
		StartTime:   apiTime(step.Started),
		EndTime:     apiTime(step.Ended),
	}
}

// currentProgress is that of the unfinished step that started last.
func currentProgress(instance *runner.Instance) string {
	if instance.Status == runner.Completed {
		return "100%"
	}
	var current *runner.StepRecord
	for i := range instance.Steps {
		step := &instance.Steps[i]
		if step.Status != runner.Completed && (current == nil || !step.Started.Before(current.Started)) {
			current = step
		}
	}
	if current == nil {
		return ""
	}
	return progress(current)
}

// progress keeps 100% for a completed step, and is empty if the input's size is unknown.
func progress(step *runner.StepRecord) string {
	switch {
	case waitOf(step) != nil:
		return waiting
	case step.Progress.Sorting > 0:
		return describeSorting(step.Progress)
	case step.Progress.Total <= 0:
		return ""
	case step.Status == runner.Completed:
		return "100%"
	}
	percent := int(100 * float64(step.Progress.Done) / float64(step.Progress.Total))
	return fmt.Sprintf("%d%%", min(percent, 99))
}

const sorting = "sorting "

// describeSorting counts records if the input's size is unknown.
func describeSorting(progress runner.Progress) string {
	if progress.Total <= 0 {
		return sorting + humanize.Comma(progress.Sorting) + " records"
	}
	return fmt.Sprintf("%s%d%%", sorting, min(100*progress.Done/progress.Total, 99))
}

func apiTime(t time.Time) *metav1.Time {
	if t.IsZero() {
		return nil
	}
	return new(metav1.NewTime(t).Rfc3339Copy())
}

// Status describes an instance that ran on this machine as the operator would.
func Status(id string, parameters runner.Parameters, instance *runner.Instance) v1alpha1.BatchJobRunStatus {
	status := v1alpha1.BatchJobRunStatus{Report: Report(instance), Instance: id, Parameters: Values(parameters)}
	if !instance.Started.IsZero() && !instance.Ended.IsZero() {
		status.Duration = instance.Ended.Sub(instance.Started).Round(time.Millisecond).String()
	}
	status.Conditions = conditions(instance)
	return status
}

// Values are parameters as a run's status shows them.
func Values(parameters runner.Parameters) map[string]string {
	values := map[string]string{}
	for _, parameter := range parameters {
		values[parameter.Name] = parameter.Value
	}
	return values
}

// conditions are those that scripts wait for on a cluster.
func conditions(instance *runner.Instance) []metav1.Condition {
	finished := metav1.Condition{
		Type: v1alpha1.ConditionFinished, Status: metav1.ConditionTrue, LastTransitionTime: metav1.Now(),
		Reason: string(instance.Status[:1]) + strings.ToLower(string(instance.Status[1:])), Message: instance.Exit.Description,
	}
	if failure := instance.Failure; failure != nil && instance.Status == runner.Failed {
		finished.Reason, finished.Message = string(failure.Reason), failure.Message
	}
	ready := finished
	ready.Type = v1alpha1.ConditionReady
	if instance.Status != runner.Completed {
		ready.Status = metav1.ConditionFalse
	}
	return []metav1.Condition{finished, ready}
}
