package controller

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

// A job's status.turn is the lock behind its concurrencyPolicy. The job's
// reconciler hands it out, and takes it back only from an execution that is
// over, so a run that has once read its own token there can rely on it.

// maxWaitersToUpdate bounds the waiting runs whose status is rewritten to name the run that has the turn.
const maxWaitersToUpdate = 10

func takesTurns(job *v1alpha1.BatchJob) bool { return job.Spec.ConcurrencyPolicy != v1alpha1.Allow }

// openToken is that of a run's open execution, or empty.
func openToken(run *v1alpha1.BatchJobRun) string {
	if open := openExecution(&run.Status); open != nil && run.DeletionTimestamp == nil {
		return token(run, open.Number)
	}
	return ""
}

func (s *jobSnapshot) hasOpen(token string) bool {
	return slices.ContainsFunc(s.runs, func(run *v1alpha1.BatchJobRun) bool { return openToken(run) == token })
}

// queue returns the runs that work, and then those that want to, oldest first.
func (s *jobSnapshot) queue() []*v1alpha1.BatchJobRun {
	var queue []*v1alpha1.BatchJobRun
	for _, run := range s.runs {
		// A run that is created suspended, or only to abandon an instance, does no work.
		wants := openExecution(&run.Status) != nil || wantsExecution(&run.Spec, &run.Status)
		if run.DeletionTimestamp == nil && (atWork(run) || wants && !run.Spec.Suspend && !run.Spec.Abandon && !awaitsUpstream(run)) && !run.Spec.OnlyReads() {
			queue = append(queue, run)
		}
	}
	slices.SortFunc(queue, func(a, b *v1alpha1.BatchJobRun) int { return cmp.Or(falseFirst(!atWork(a), !atWork(b)), inOrder(a, b)) })
	return queue
}

// inOrder is that of creation. Many runs may be created in one second.
func inOrder(a, b *v1alpha1.BatchJobRun) int {
	if order := cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), timeOf(a).Compare(timeOf(b))); order != 0 {
		return order
	}
	if followedLedgers(a) != nil && followedLedgers(b) != nil { // Their names are digests.
		return cmp.Or(cmp.Compare(fmt.Sprint(a.Spec.Parameters), fmt.Sprint(b.Spec.Parameters)), cmp.Compare(a.Name, b.Name))
	}
	return cmp.Or(falseFirst(followedLedgers(a) != nil, followedLedgers(b) != nil), cmp.Compare(a.Name, b.Name))
}

func atWork(run *v1alpha1.BatchJobRun) bool {
	open := openExecution(&run.Status)
	return open != nil && open.Attempts > 0
}

func (p *jobPlanner) passTurn() {
	turn, queue := p.status.Turn, p.queue()
	if turn != nil && !p.hasOpen(turn.Token) {
		turn = nil
	}
	if turn == nil && len(queue) > 0 && openToken(queue[0]) != "" {
		turn = &v1alpha1.Turn{Run: queue[0].Name, Token: openToken(queue[0])}
	}
	if turn == nil || !takesTurns(p.job) {
		p.status.Turn = nil
		return
	}
	behind := slices.DeleteFunc(queue, func(run *v1alpha1.BatchJobRun) bool { return run.Name == turn.Run || atWork(run) })
	turn.Waiting, turn.ReplacedBy = int32(len(behind)), ""
	// A run that will be refused, has nothing to do, or restarts by itself, stops nobody.
	for _, run := range behind {
		if p.job.Spec.ConcurrencyPolicy == v1alpha1.Replace && awaitsTurn(run) && run.Spec.Runs() && restartedByOperator(&run.Status) == nil {
			turn.ReplacedBy = run.Name
		}
	}
	p.status.Turn = turn
}

func awaitsTurn(run *v1alpha1.BatchJobRun) bool {
	return readyReason(run) == reasonWaiting
}

// ownTurn returns the job's turn if it is the open execution's.
func (p *planner) ownTurn() *v1alpha1.Turn {
	if p.job == nil || p.job.Status.Turn == nil || p.job.Status.Turn.Token != token(p.run, openExecution(&p.status).Number) {
		return nil
	}
	return p.job.Status.Turn
}

// replacedBy names the run that the open execution must stop for, if any.
func (p *planner) replacedBy() string {
	if turn := p.ownTurn(); turn != nil {
		return turn.ReplacedBy
	}
	return ""
}

// hasTurn reports whether the concurrency policy lets the run work. If not, it notes why the run waits.
func (p *planner) hasTurn() bool {
	job := p.resolved.job
	if !takesTurns(job) || p.run.Spec.OnlyReads() || p.ownTurn() != nil {
		return true
	}
	switch turn, policy := job.Status.Turn, cmp.Or(job.Spec.ConcurrencyPolicy, v1alpha1.Forbid); {
	case turn == nil || turn.Run == p.run.Name:
		// The turn is about to be handed out. Until then, what was said before still holds.
		if awaitsTurn(p.run) {
			p.note = note{reasonWaiting, meta.FindStatusCondition(p.status.Conditions, v1alpha1.ConditionReady).Message}
		}
	case turn.Waiting > maxWaitersToUpdate:
		p.note = note{reasonWaiting, fmt.Sprintf(
			"waiting for earlier runs, as the job's concurrencyPolicy is %s; its status.turn names the one that works", policy)}
	default:
		p.note = note{reasonWaiting, fmt.Sprintf("waiting for run %s to end, as the job's concurrencyPolicy is %s", turn.Run, policy)}
	}
	return false
}

// markReplaced ends an execution for the sake of a later run.
func (p *planner) markReplaced(execution *v1alpha1.ExecutionStatus, successor string) {
	execution.Reason = reasonReplaced
	p.status.ExitStatus = &v1alpha1.ExitStatus{
		Code: string(v1alpha1.Stopped),
		Description: fmt.Sprintf("run %s replaced this one, as the job's concurrencyPolicy is Replace; raise spec.restart to resume it",
			successor),
	}
}
