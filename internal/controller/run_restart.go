package controller

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"k8s.io/utils/ptr"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/ledger"
	"github.com/tranche-dev/tranche/runner"
)

// The operator restarts a run by setting status.nextRestartTime, and never touches the spec, which Git may own.

const (
	defaultRestartBackoff = time.Minute
	longestRestartBackoff = time.Hour
	// invalidDefinition stands for the digest of any BatchJob that is not valid.
	invalidDefinition = "invalid"
)

// needsPerson lists the causes that the same job would meet again on the same input.
var needsPerson = []runner.Reason{
	runner.ReasonBadItem, runner.ReasonSkipLimitExceeded, runner.ReasonPanic, runner.ReasonAssertionFailed,
	runner.ReasonInputChanged, runner.ReasonDefinitionChanged, runner.ReasonCheckpointLost, runner.ReasonLedgerLost,
	runner.ReasonAlreadyLoaded, runner.ReasonNotUndoable, runner.ReasonNotRestartable, runner.ReasonStartLimitReached,
	runner.ReasonNoTransition, runner.ReasonEndedByTransition, runner.ReasonInvalidJob, runner.ReasonInvalidParameters,
	runner.ReasonAlreadyRunning, reasonAbandoned,
}

// mayPass reports whether the run's failure may not recur.
func (p *planner) mayPass() bool {
	failure := p.status.Failure
	if failure.Reason == reasonPodCannotStart {
		ledger := cmp.Or(p.update, p.ledger)
		return p.status.NextRestartTime != nil || ledger != nil && ptr.Deref(ledger.Spec.Execution.Ending, v1alpha1.Ending{}).MayPass
	}
	return failure.Confirm == "" && !slices.Contains(needsPerson, runner.Reason(failure.Reason))
}

// digest tells one version of a job, with those that its steps run, from another.
func (r *resolution) digest() string {
	if r.whole == nil || r.problems != nil {
		return invalidDefinition
	}
	var specs []v1alpha1.BatchJobSpec
	for _, job := range r.whole.Jobs() {
		specs = append(specs, job.Spec)
	}
	text, _ := json.Marshal(specs) // They were read from JSON.
	return ledger.Digest(string(text))
}

// awaitsMending holds for a run that could not start, and that another version of its BatchJob may help.
func awaitsMending(spec *v1alpha1.BatchJobRunSpec, status *v1alpha1.BatchJobRunStatus) bool {
	last := lastExecution(status)
	if last == nil || last.Definition == "" || last.Abandon || !spec.Runs() || spec.Suspend || spec.Abandon {
		return false
	}
	if last.BatchStatus == v1alpha1.Starting {
		reason := readyReason(&v1alpha1.BatchJobRun{Status: *status})
		return reason == reasonPodCannotStart || reason == v1alpha1.ReasonWaitingForQuota
	}
	return status.BatchStatus == v1alpha1.Failed && slices.Contains([]string{reasonInvalidJob, reasonInvalidParameters, reasonPodCannotStart}, last.Reason)
}

// mended reports whether the job has changed since the run could not start, and would now take the run's parameters.
func (p *planner) mended() bool {
	digest := p.resolved.digest()
	if !awaitsMending(&p.run.Spec, &p.status) || digest == invalidDefinition || digest == lastExecution(&p.status).Definition {
		return false
	}
	_, err := definition.Parameters(p.resolved.job, p.run.Spec.Parameters, p.runOf(p.originOf(p.ledger)))
	return err == nil && p.run.Spec.Instance == "" || p.run.Spec.Instance != "" && p.ledger != nil
}

// giveWayToMendedJob ends an execution whose pod cannot start, so that the next takes the job as it is now.
func (p *planner) giveWayToMendedJob() {
	why := meta.FindStatusCondition(p.status.Conditions, v1alpha1.ConditionReady).Message
	p.endWithoutRunner(v1alpha1.Failed, newFailure(reasonPodCannotStart, why))
	p.copyReport(p.update)
}

// planRestart decides whether, and when, a failed run begins again.
func (p *planner) planRestart() {
	last, status := lastExecution(&p.status), &p.status
	// A failure is judged once, so that adding autoRestart to a job does not bring old ones back.
	stored := lastExecution(&p.run.Status)
	fresh := stored == nil || !stored.BatchStatus.Ended() || last.Number != stored.Number
	switch {
	case status.BatchStatus != v1alpha1.Failed || status.Failure == nil || p.job == nil || p.run.Spec.Suspend || p.run.Spec.Abandon:
		status.NextRestartTime = nil
	case p.ledger != nil && last.Attempts > 0 && p.ledger.Spec.Holder.UID != p.run.UID && !p.ledger.Spec.Execution.Rejects:
		status.NextRestartTime = nil // Another run has taken the instance up, or undone it.
	case p.mended() && (fresh || status.NextRestartTime != nil || !p.overtaken(last)):
		status.NextRestartTime = last.EndTime
		p.note = note{v1alpha1.ReasonWaitingToRestart, "restarting, as the BatchJob has changed since the run could not start"}
	case (fresh || status.NextRestartTime != nil) && p.mayRestart(last):
		policy := p.job.Spec.AutoRestart
		status.NextRestartTime = new(apiTime(last.EndTime.Add(restartBackoff(policy, last.AutoRestarts))))
		p.note = note{v1alpha1.ReasonWaitingToRestart, fmt.Sprintf("restart %d of %d follows at %s; %s",
			last.AutoRestarts+1, policy.Limit, instant(status.NextRestartTime.Time), endingNote(status).message)}
	default:
		status.NextRestartTime = nil
	}
	// The failure is stored first, which also frees its turn and its slots.
	if next := status.NextRestartTime; next != nil && p.due(next.Time) && !fresh {
		restarts := last.AutoRestarts
		if !p.mended() {
			restarts++
		}
		p.begin(restarts)
	}
}

// overtaken holds if the job has completed a run since, so that nobody expects an edit to bring this one back.
func (p *planner) overtaken(failed *v1alpha1.ExecutionStatus) bool {
	success := p.job.Status.LastSuccessTime
	return success != nil && failed.EndTime.Before(success)
}

func (p *planner) mayRestart(failed *v1alpha1.ExecutionStatus) bool {
	policy := p.job.Spec.AutoRestart
	return policy != nil && failed.AutoRestarts < policy.Limit && p.run.Spec.Runs() && p.mayPass()
}

// restartedByOperator returns the failure that the latest execution follows, if nobody asked for that.
func restartedByOperator(status *v1alpha1.BatchJobRunStatus) *v1alpha1.ExecutionStatus {
	all := status.Executions
	if n := len(all); n > 1 && all[n-2].BatchStatus == v1alpha1.Failed && all[n-2].Restart == all[n-1].Restart {
		return &all[n-2]
	}
	return nil
}

// wouldRepeat holds if the operator has restarted a run whose work another has done since. Nothing but that
// one's completion tells, as each run of a job without parameters has an instance of its own.
func (p *planner) wouldRepeat() bool {
	failed := restartedByOperator(&p.status)
	return failed != nil && p.overtaken(failed) && p.run.Spec.InstanceKey == "" && (p.ledger == nil || !mayHaveWritten(p.ledger)) &&
		p.resolved.whole != nil && len(p.job.Spec.Parameters) == 0 && !slices.ContainsFunc(p.resolved.whole.Jobs(), definition.ReadsRunTime)
}

func restartBackoff(policy *v1alpha1.AutoRestart, restarts int32) time.Duration {
	wait := policy.Backoff.Or(defaultRestartBackoff)
	longest := max(wait, longestRestartBackoff)
	for ; restarts > 0 && wait < longest; restarts-- {
		wait *= 2
	}
	return min(wait, longest)
}
