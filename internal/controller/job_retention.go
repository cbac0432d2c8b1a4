package controller

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/view"
	"github.com/tranche-dev/tranche/runner/schedule"
)

const (
	defaultKeptRuns = 3
	// keptTickLedgers is for instances that only a past tick's name identifies.
	// The schedule never fires that tick again, so a few are enough.
	keptTickLedgers = 5
)

func (p *jobPlanner) history() v1alpha1.History {
	return ptr.Deref(p.job.Spec.History, v1alpha1.History{})
}

// pruneRuns deletes only runs that nothing would create again. Each kind has room of its own,
// so that a frequent schedule does not push out a run that someone has just started, nor a rehearsal a real one.
func (p *jobPlanner) pruneRuns() {
	var automatic, started, others []*v1alpha1.BatchJobRun
	for _, run := range p.runs {
		switch {
		case !finished(run) || run.Spec.Suspend || run.DeletionTimestamp != nil:
		case scheduledBy(p.job, run) || followedLedgers(run) != nil && metav1.IsControlledBy(run, p.job):
			automatic = append(automatic, run)
		case launchedByCommand(run) && run.Spec.Runs():
			started = append(started, run)
		case launchedByCommand(run) && !run.Spec.Rejects: // The command deletes that, once it has read its log.
			others = append(others, run)
		}
	}
	completed, failed := ptr.Deref(p.history().Completed, defaultKeptRuns), ptr.Deref(p.history().Failed, defaultKeptRuns)
	p.prune(automatic, completed, failed)
	p.prune(started, completed, failed)
	p.prune(others, max(completed, 1), max(failed, 1)) // A rehearsal's findings are in its log.
}

// prune goes by what is stored, so that a run is deleted only once its result is recorded and it cannot be created again.
func (p *jobPlanner) prune(done []*v1alpha1.BatchJobRun, completed, failed int32) {
	slices.SortFunc(done, func(a, b *v1alpha1.BatchJobRun) int { return cmp.Or(endOf(b).Compare(endOf(a)), inOrder(b, a)) })
	stored, idle := &p.job.Status, min(completed, 1)
	for _, run := range done {
		room, recorded := &failed, !run.Spec.Runs() || stored.LastRun != nil && !stored.LastRun.EndTime.Time.Before(endOf(run))
		if isNoop(run) {
			room, recorded = &idle, true
		} else if run.Status.BatchStatus == v1alpha1.Completed {
			room = &completed
		}
		passed := stored.Schedule == nil || run.Name != schedule.RunName(p.job.Name, timeOf(run)) || !stored.Schedule.Through.Time.Before(timeOf(run))
		settled := !slices.ContainsFunc(followedLedgers(run), func(name string) bool { return p.unsettled[name] })
		*room--
		if *room < 0 && recorded && passed && settled {
			p.remove = append(p.remove, run)
		}
	}
}

// pruneLedgers forgets instances that no run refers to and that nobody needs to resume.
func (p *jobPlanner) pruneLedgers() {
	inUse := map[string]bool{}
	for _, run := range p.runs {
		inUse[run.Status.Instance] = true
	}
	newestFirst := slices.SortedFunc(slices.Values(p.ledgers), func(a, b *v1alpha1.BatchLedger) int {
		return cmp.Or(lastUse(b).Compare(lastUse(a)), cmp.Compare(b.Name, a.Name))
	})
	// The last success stays for good, for what it hands on to the next run.
	newestSuccess := slices.IndexFunc(newestFirst, func(l *v1alpha1.BatchLedger) bool { return view.InstanceStatus(l) == v1alpha1.Completed })
	holdsState := ledgerWithState(p.ledgers)
	others, age := definition.KeptLedgers(p.job)
	// Failures have room of their own, so that the days of a backfill which complete do not hide one that did not.
	ofTicks, failures, needed := min(others, keptTickLedgers), others, p.neededByFollowers()
	for i, ledger := range newestFirst {
		if inUse[ledger.Spec.Instance] || !prunable(ledger) {
			continue
		}
		room, expiry := &others, lastUse(ledger).Add(age)
		if origin := ledger.Spec.Origin; ledger.Labels[labelAnonymous] != "" && origin.Name == schedule.RunName(p.job.Name, origin.Time.Time) {
			room = &ofTicks
		} else if resumable(ledger) {
			room = &failures
		}
		*room--
		switch {
		case i == newestSuccess || ledger == holdsState:
		case *room >= 0 && p.now.Before(expiry):
			p.wakeAt(expiry)
		case !needed(ledger):
			p.remove = append(p.remove, ledger)
		}
	}
}

// prunable holds for an instance that has completed, was abandoned, or failed before any of its output was visible.
func prunable(ledger *v1alpha1.BatchLedger) bool {
	return ledger.DeletionTimestamp == nil && ledger.Spec.Format <= v1alpha1.LedgerFormat &&
		view.InstanceStatus(ledger).Ended() && (!resumable(ledger) || !mayHaveWritten(ledger))
}

func lastUse(ledger *v1alpha1.BatchLedger) time.Time {
	if end := ledger.Status.Report.EndTime; end != nil && ledger.Reported() {
		return end.Time
	}
	return ledger.Spec.Execution.StartTime.Time
}
