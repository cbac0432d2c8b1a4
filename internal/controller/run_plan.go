package controller

import (
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

// plan is one step in a run's life.
//
// An execution is first written into the run's status, which fixes its
// instance and parameters. It then takes the instance's ledger, which is the
// lock, and gets a Job for each attempt that the ledger names. Its ending goes
// the other way: first the ledger, then the status, then the clean-up. Each
// step can be worked out again from what the one before it stored.
type plan struct {
	status v1alpha1.BatchJobRunStatus
	update *v1alpha1.BatchLedger
	remove []client.Object
	create []client.Object
	nudges []nudge
	// wake is when to look again if nothing changes, or zero.
	wake time.Duration
}

// writes returns the objects that the plan changes.
func (p *plan) writes() []client.Object {
	objects := slices.Concat(p.remove, p.create)
	if p.update != nil {
		objects = append(objects, p.update)
	}
	return objects
}

type planner struct {
	*runSnapshot
	plan
	// note says what an unfinished run is doing.
	note note
	// crowded is set if the run lacks a quota that its own finished Jobs and pods count against.
	crowded bool
}

// planRun decides what happens next to a run. It changes nothing.
func planRun(s *runSnapshot) *plan {
	p := &planner{runSnapshot: s, plan: plan{status: *s.run.Status.DeepCopy()}}
	p.note = note{reasonStarting, "waiting for the pod to start"}
	switch {
	case holds(s.run, s.ledger) && !s.ledger.Claimed() && s.ledger.Spec.Execution.Ending == nil && p.mended():
		p.giveWayToMendedJob()
	case holds(s.run, s.ledger):
		p.supervise()
	case openExecution(&p.status) != nil:
		p.acquire()
	case wantsExecution(&s.run.Spec, &p.status):
		p.begin(0)
	case wantsAbandoning(&s.run.Spec, &p.status):
		p.abandon()
	}
	p.planRestart()
	p.sweep()
	p.checkDue()
	p.setConditions()
	return &p.plan
}

func lastExecution(status *v1alpha1.BatchJobRunStatus) *v1alpha1.ExecutionStatus {
	if len(status.Executions) == 0 {
		return nil
	}
	return &status.Executions[len(status.Executions)-1]
}

func openExecution(status *v1alpha1.BatchJobRunStatus) *v1alpha1.ExecutionStatus {
	if last := lastExecution(status); last != nil && !last.BatchStatus.Ended() {
		return last
	}
	return nil
}

func isFinal(status *v1alpha1.BatchJobRunStatus) bool {
	return status.BatchStatus == v1alpha1.Completed || status.BatchStatus == v1alpha1.Abandoned
}

func wantsExecution(spec *v1alpha1.BatchJobRunSpec, status *v1alpha1.BatchJobRunStatus) bool {
	last := lastExecution(status)
	switch {
	case isFinal(status):
		return false
	case last == nil:
		return true
	case !last.BatchStatus.Ended() || spec.Suspend || spec.Abandon:
		return false
	}
	return spec.Restart > last.Restart || last.Reason == reasonSuspended
}

func wantsAbandoning(spec *v1alpha1.BatchJobRunSpec, status *v1alpha1.BatchJobRunStatus) bool {
	last := lastExecution(status)
	gaveUp := last != nil && last.Abandon && last.Reason == reasonMessagesStaged && spec.Restart <= last.Restart
	return spec.Abandon && !isFinal(status) && !gaveUp
}

// wakeAt makes sure that the run is looked at again by then.
func (p *planner) wakeAt(when time.Time) {
	if wait := max(when.Sub(p.now), time.Millisecond); p.wake == 0 || wait < p.wake {
		p.wake = wait
	}
}

// due reports whether the time has come, and otherwise waits for it.
func (p *planner) due(when time.Time) bool {
	if p.now.Before(when) {
		p.wakeAt(when)
		return false
	}
	return true
}

const (
	shortestPoll = 2 * time.Second
	longestPoll  = 30 * time.Second
)

// poll waits for something that no watch reports, less eagerly as time passes.
func (p *planner) poll(since time.Time) {
	p.wakeAt(p.now.Add(min(max(p.now.Sub(since)/2, shortestPoll), longestPoll)))
}

// editLedger returns the ledger's spec, to be written with whatever is changed in it.
func (p *planner) editLedger() *v1alpha1.BatchLedgerSpec {
	if p.update == nil {
		p.update = p.ledger.DeepCopy()
	}
	return &p.update.Spec
}
