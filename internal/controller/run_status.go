package controller

import (
	"cmp"
	"fmt"
	"regexp"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/internal/view"
)

const (
	maxFailureText = 4096
	// clockTick is how stale the duration of a run that reports nothing new may get.
	clockTick = time.Minute
)

// conditionReason is what the API server takes. Go components may give any text.
var conditionReason = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]{0,127}$`)

// copyReport copies the state of the open execution from its ledger.
func (p *planner) copyReport(ledger *v1alpha1.BatchLedger) {
	steering, execution := &ledger.Spec.Execution, openExecution(&p.status)
	p.status.Report = view.LedgerReport(ledger)
	execution.Attempts, execution.Definition = steering.Pod.Number, steering.Digest
	p.status.Resumed = cmp.Or(steering.Resumed, p.status.Resumed)
	p.syncExecution(execution)
	switch {
	case execution.BatchStatus == v1alpha1.Stopped && steering.ReplacedBy != "":
		p.markReplaced(execution, steering.ReplacedBy)
	case execution.BatchStatus == v1alpha1.Stopped && steering.Stop:
		execution.Reason = reasonSuspended
	case execution.Abandon && p.note.reason == v1alpha1.ReasonWaitingForQuota:
	case execution.Abandon:
		p.note = note{"Abandoning", "a last pod removes what the instance had staged"}
	case steering.Fail != nil:
		p.note = note{"Failing", steering.Fail.Message + "; a last pod records that and tells the listeners"}
	case steering.Stop:
		p.note = note{"Stopping", "waiting for the runner to reach a chunk boundary"}
	}
}

// end closes an execution that does not hold its ledger.
func (p *planner) end(ending v1alpha1.Ending) {
	view.MarkEnded(&p.status.Report, ending)
	p.syncExecution(openExecution(&p.status))
}

func (p *planner) refuse(reason, format string, args ...any) {
	openExecution(&p.status).Definition = p.resolved.digest()
	p.end(v1alpha1.Ending{BatchStatus: v1alpha1.Failed, Failure: newFailure(reason, fmt.Sprintf(format, args...))})
}

func newFailure(reason, message string) *v1alpha1.Failure {
	return &v1alpha1.Failure{Reason: reason, Message: excerpt.Clip(message, maxFailureText)}
}

// syncExecution brings the open execution's entry in line with the report.
func (p *planner) syncExecution(execution *v1alpha1.ExecutionStatus) {
	report := &p.status.Report
	execution.BatchStatus = report.BatchStatus
	// A restart raised while the run works has nothing to restart, and must not undo a later failure.
	if p.run.Status.BatchStatus != v1alpha1.Stopping {
		execution.Restart = p.run.Spec.Restart
	}
	if report.BatchStatus.Ended() {
		report.EndTime = cmp.Or(report.EndTime, new(apiTime(p.now)))
		execution.EndTime = new(apiTime(p.now))
	}
	if report.Failure != nil {
		execution.Reason = excerpt.Clip(report.Failure.Reason, 128)
	}
}

// setConditions derives the conditions and the duration from the rest of the status.
func (p *planner) setConditions() {
	spec, status := &p.run.Spec, &p.status
	status.ObservedGeneration = p.run.Generation
	// A run whose spec already asks for a restart is not finished, so that kubectl wait goes on waiting.
	finished := isFinished(spec, status)
	if finished {
		p.note = endingNote(status)
	}
	if p.note.reason != v1alpha1.ReasonWaitingForQuota {
		status.Quota = ""
	}
	conditions := conditionWriter{&status.Conditions, p.note, p.run.Generation, p.now}
	conditions.set(v1alpha1.ConditionFinished, finished)
	conditions.set(v1alpha1.ConditionReady, status.BatchStatus == v1alpha1.Completed)
	conditions.flag(v1alpha1.ConditionReconciling, !finished)
	conditions.flag(v1alpha1.ConditionStalled, finished && status.BatchStatus != v1alpha1.Completed)
	p.updateDuration()
}

func endingNote(status *v1alpha1.BatchJobRunStatus) note {
	description := ptr.Deref(status.ExitStatus, v1alpha1.ExitStatus{}).Description
	failure, last := status.Failure, lastExecution(status)
	switch {
	case status.BatchStatus == v1alpha1.Completed:
		return note{"Completed", cmp.Or(description, "the job completed")}
	case status.BatchStatus == v1alpha1.Abandoned:
		return note{reasonAbandoned, description}
	case status.BatchStatus == v1alpha1.Stopped && last != nil && last.Reason == reasonSuspended:
		return note{reasonSuspended, "the run is suspended; clear spec.suspend to resume it"}
	case status.BatchStatus == v1alpha1.Stopped && last != nil && last.Reason == reasonReplaced:
		return note{reasonReplaced, description}
	case status.BatchStatus == v1alpha1.Stopped:
		return note{"Stopped", "the job stopped itself; raise spec.restart to go on"}
	case failure == nil:
		return note{"Failed", cmp.Or(description, "the job failed")}
	}
	about := note{"Failed", failure.Message}
	if conditionReason.MatchString(failure.Reason) {
		about.reason = failure.Reason
	}
	if failure.Step != "" {
		about.message = fmt.Sprintf("step %s: %s", failure.Step, failure.Message)
	}
	return about
}

// updateDuration updates it along with other changes, so that the clock alone seldom causes a write.
func (p *planner) updateDuration() {
	status := &p.status
	since := func(end time.Time) time.Duration { return max(end.Sub(status.StartTime.Time), 0).Truncate(time.Second) }
	switch {
	case status.StartTime == nil:
		status.Duration = ""
	case status.EndTime != nil:
		status.Duration = since(status.EndTime.Time).String()
	default:
		shown, err := time.ParseDuration(status.Duration)
		if err != nil || since(p.now)-shown >= clockTick || !equality.Semantic.DeepEqual(*status, p.run.Status) {
			status.Duration = since(p.now).String()
		}
		p.wakeAt(p.now.Add(clockTick))
	}
}

// eventFor returns the type and text of the event that a change of status deserves, if any.
func eventFor(before, after *v1alpha1.BatchJobRunStatus) (string, note) {
	was := meta.FindStatusCondition(before.Conditions, v1alpha1.ConditionFinished)
	is := meta.FindStatusCondition(after.Conditions, v1alpha1.ConditionFinished)
	about := note{is.Reason, is.Message}
	switch {
	case was != nil && was.Reason == is.Reason && was.Status == is.Status && (is.Reason != reasonRecovering || was.Message == is.Message):
		return "", about
	case after.BatchStatus == v1alpha1.Failed || is.Reason == reasonRecovering || is.Reason == reasonPodCannotStart:
		return corev1.EventTypeWarning, about
	}
	return corev1.EventTypeNormal, about
}
