package controller

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/view"
)

const maxExecutions = 10

// begin opens an execution, to which so many restarts by autoRestart have led.
func (p *planner) begin(autoRestarts int32) {
	next := v1alpha1.ExecutionStatus{
		Number: 1, Restart: p.run.Spec.Restart, RestartFrom: p.run.Spec.RestartFrom, AutoRestarts: autoRestarts,
		BatchStatus: v1alpha1.Starting, StartTime: apiTime(p.now),
	}
	if last := lastExecution(&p.status); last != nil {
		next.Number = last.Number + 1
		if next.Restart == last.Restart {
			next.RestartFrom = p.pendingRestartFrom(last)
		}
	} else {
		p.status.LaunchedBy = p.launcher()
	}
	view.MarkStarting(&p.status.Report)
	p.status.NextRestartTime, p.note = nil, startingNote(&v1alpha1.PodAttempt{})
	p.status.Executions = append(p.status.Executions[max(0, len(p.status.Executions)+1-maxExecutions):], next)
	if p.status.Instance == "" {
		p.acquire()
	}
	// The first status must say so, or the run would be given its job's turn and hold up those that need not wait.
	if openExecution(&p.status) != nil && p.resolved.problems == nil {
		p.upstreamIsDone()
	}
}

// pendingRestartFrom is the restartFrom of an execution that no runner got
// to apply. One that was applied must not discard the same steps' work again.
func (p *planner) pendingRestartFrom(suspended *v1alpha1.ExecutionStatus) options.Name {
	if p.ledger != nil && suspended.Attempts > 0 &&
		(p.ledger.Status.Token == token(p.run, suspended.Number) || p.ledger.Spec.Holder.UID != p.run.UID) {
		return ""
	}
	return suspended.RestartFrom
}

// acquire binds the run to an instance and, once that is stored, takes the instance's
// ledger for the open execution. If it cannot, it waits, or ends the execution with the reason.
func (p *planner) acquire() {
	execution, spec := openExecution(&p.status), &p.run.Spec
	if p.rejected == nil { // It keeps its slots only if it gets as far as asking for them again.
		execution.Pools, execution.Admitted = nil, false
	}
	switch {
	case execution.Abandon && (execution.Attempts == 0 || p.ledger == nil):
		p.takeToAbandon(execution)
	case execution.Attempts > 0:
		p.refuse(reasonLedgerLost, "BatchLedger %s was deleted, by hand or with its BatchJob, while the run worked; "+
			"raise spec.restart to go on from the checkpoints in the job's databases", ledgerName(spec.JobName, p.status.Instance))
	case spec.Abandon && p.status.Instance == "" && p.resolved.missing == "":
		// A new run may be created only to abandon an instance, and must learn which.
		p.bind()
	case spec.Suspend || spec.Abandon:
		p.end(v1alpha1.Ending{BatchStatus: v1alpha1.Stopped})
		execution.Reason = reasonSuspended
	case p.replacedBy() != "":
		successor := p.replacedBy()
		p.end(v1alpha1.Ending{BatchStatus: v1alpha1.Stopped})
		p.markReplaced(execution, successor)
	case p.resolved.missing != "":
		p.note = awaitingJob(p.resolved.missing)
	case p.wouldRepeat():
		p.endAsNoop("a later run has completed since this one failed, and it would do the same work again")
	case p.status.Instance == "":
		p.bind()
	case spec.Instance != "" && p.ledger == nil:
		p.refuse(reasonInvalidParameters, "BatchJob %s has no ledger of the instance %s; name it by its parameters instead", spec.JobName, spec.Instance)
	case p.rejected != nil && p.rejected.permanent():
		p.refuse(reasonInvalidJob, "%v", p.rejected)
	case p.rejected.shortage() != nil:
		p.awaitQuota("the run", p.rejected.shortage(), nil, execution.StartTime.Time)
	case p.rejected != nil:
		p.note = note{"LedgerRefused", p.rejected.Error()}
		p.poll(execution.StartTime.Time)
	case (p.ledger == nil || p.ledgerIsFree()) && p.checkDefinition() && p.upstreamIsDone() && p.hasTurn() && p.hasSlots(execution):
		p.take(execution)
	}
}

func (p *planner) checkDefinition() bool {
	if p.resolved.problems != nil {
		p.refuse(reasonInvalidJob, "BatchJob %s is invalid: %v", p.run.Spec.JobName, p.resolved.problems)
	}
	return p.resolved.problems == nil
}

// ledgerIsFree ends the execution, or has it wait, unless it may take the ledger.
func (p *planner) ledgerIsFree() bool {
	ledger, holder := p.ledger, p.ledger.Spec.Holder.Name
	owner := metav1.GetControllerOf(ledger)
	switch status := view.InstanceStatus(ledger); {
	case ledger.DeletionTimestamp != nil || owner != nil && owner.UID != p.resolved.job.UID && owner.UID != p.run.UID:
		p.note = note{reasonStarting, fmt.Sprintf("waiting for BatchLedger %s to be deleted with its former BatchJob", ledger.Name)}
	case ledger.Spec.Format > v1alpha1.LedgerFormat:
		p.refuse(reasonNotRestartable, "BatchLedger %s was written by a newer operator; upgrade this one", ledger.Name)
	case !p.run.Spec.Runs() && !p.taken:
		return true
	case p.taken && ledger.Spec.Execution.Corrects(): // That does not take long.
		p.note = note{reasonWaiting, fmt.Sprintf("waiting for run %s, which is correcting this instance", holder)}
		p.poll(p.now)
	case !p.run.Spec.Runs() && status.Ended():
		p.poll(p.now)
	case !p.run.Spec.Runs():
		p.refuse(reasonAlreadyRunning, "run %s is working on this instance; wait for it or stop it, and raise spec.restart", holder)
	case status == v1alpha1.Completed:
		p.endAsNoop(fmt.Sprintf("run %s has already completed this instance; to do the work again, create a run with a new spec.instanceKey", holder))
	case status == v1alpha1.Abandoned:
		p.refuse(reasonAbandoned,
			"this instance was abandoned; to start afresh, remove what it wrote and create a run with a new spec.instanceKey")
	case p.taken && status.Ended():
		// The holder has yet to copy its result from the ledger.
		p.poll(p.now)
	case p.taken && p.resolved.job.Spec.ConcurrencyPolicy == v1alpha1.Replace:
		p.hasTurn() // Waiting is what makes the holder stop.
		p.poll(p.now)
	case p.taken:
		p.refuse(reasonAlreadyRunning, "run %s is working on this instance; if that fails, raise spec.restart on either run", holder)
	case !ptr.Deref(p.resolved.job.Spec.Restartable, true) && ledger.Status.Token != "" && !undone(ledger):
		p.refuse(reasonNotRestartable, "run %s left this instance unfinished and the job has restartable: false; "+
			"set spec.abandon to give it up, remove what it wrote, and start afresh with a new spec.instanceKey", holder)
	default:
		return true
	}
	return false
}

func (p *planner) endAsNoop(why string) {
	p.status.Report = v1alpha1.Report{Counts: &v1alpha1.Counts{}, Skipped: new(int64(0))}
	p.end(v1alpha1.Ending{BatchStatus: v1alpha1.Completed})
	p.status.ExitStatus = &v1alpha1.ExitStatus{Code: "NOOP", Description: why}
}

func (p *planner) take(execution *v1alpha1.ExecutionStatus) {
	given, ok := p.inputs(p.ledger)
	if !ok {
		return
	}
	var ledger *v1alpha1.BatchLedger
	if p.ledger == nil {
		ledger = p.newLedger()
		p.create = append(p.create, ledger)
	} else {
		p.editLedger()
		ledger = p.update
	}
	if given.anonymous && p.run.Spec.DryRun == nil { // The job may have gained its state since the ledger was made.
		metav1.SetMetaDataLabel(&ledger.ObjectMeta, labelAnonymous, "true")
	}
	p.hold(ledger, execution)
	spec := &ledger.Spec
	if spec.Execution.Purpose = p.run.Spec.Purpose; !p.run.Spec.Runs() {
		spec.Format = v1alpha1.LedgerFormat
	}
	spec.Execution.Definition, spec.Execution.State = p.resolved.frozen, p.latestState()
	spec.Execution.Digest, spec.Execution.Resumed = p.resolved.digest(), p.resumes()
	for _, parameter := range given.parameters {
		spec.Execution.Parameters = append(spec.Execution.Parameters, v1alpha1.ParameterValue(parameter))
	}
	spec.Execution.InstanceKey, spec.Execution.Confirm = new(p.instanceKey()), p.run.Spec.Confirm
	spec.Execution.RestartFrom = string(execution.RestartFrom)
	if given.instance != p.status.Instance && p.run.Spec.Instance == "" && p.run.Spec.Runs() {
		spec.Execution.InsteadOf = given.instance
	}
	if seconds := p.resolved.job.Spec.ActiveDeadlineSeconds; seconds != nil {
		spec.Execution.Deadline = new(apiTime(p.now.Add(time.Duration(*seconds) * time.Second)))
	}
	p.status.Parameters = view.Values(given.parameters)
	p.copyReport(ledger)
}

// hold makes the open execution the ledger's.
func (p *planner) hold(ledger *v1alpha1.BatchLedger, execution *v1alpha1.ExecutionStatus) {
	spec := &ledger.Spec
	spec.Holder = v1alpha1.Holder{Name: p.run.Name, UID: p.run.UID}
	spec.Format = v1alpha1.RunFormat
	spec.Executions++
	spec.Attempt++
	spec.Execution = v1alpha1.Execution{
		Token: token(p.run, execution.Number), RunnerImage: p.runnerImage, StartTime: apiTime(p.now),
		Pod: v1alpha1.PodAttempt{Number: 1, NotBefore: apiTime(p.now), Baseline: workDone(ledger)},
	}
}

func (p *planner) newLedger() *v1alpha1.BatchLedger {
	job := p.resolved.job
	meta := jobChildMeta(job, ledgerName(job.Name, p.status.Instance))
	if p.run.Spec.DryRun != nil {
		meta = dependentMeta(p.run, "BatchJobRun", meta.Name, meta.Labels)
	}
	return &v1alpha1.BatchLedger{
		ObjectMeta: meta, Spec: v1alpha1.BatchLedgerSpec{JobName: job.Name, Instance: p.status.Instance, Origin: p.originOf(nil)},
	}
}
