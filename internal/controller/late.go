package controller

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/definition"
)

const reasonLate = "Late"

func instant(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// checkDue gives a run the condition Late, which stays if it completes after its time.
func (p *planner) checkDue() {
	if isFinal(&p.run.Status) || !p.run.Spec.Runs() {
		return
	}
	conditions := conditionWriter{&p.status.Conditions, note{}, p.run.Generation, p.now}
	if p.job == nil || p.job.Spec.DueWithin == "" || isNoop(&v1alpha1.BatchJobRun{Status: p.status}) {
		conditions.flag(v1alpha1.ConditionLate, false)
		return
	}
	due := p.originOf(p.ledger).Time.Add(p.job.Spec.DueWithin.Or(0))
	conditions.note = note{reasonLate, fmt.Sprintf("it was due by %s, as the job's dueWithin is %s", instant(due), p.job.Spec.DueWithin)}
	switch {
	case isFinal(&p.status):
		conditions.flag(v1alpha1.ConditionLate, cmp.Or(p.status.EndTime, &metav1.Time{Time: p.now}).After(due))
	case p.ledger != nil && instanceIsFinal(p.ledger): // Another run has seen to its work.
	default:
		conditions.flag(v1alpha1.ConditionLate, p.due(due))
	}
}

// becameLate returns the event for an object whose conditions have just gained Late, or nil.
func becameLate(before, after []metav1.Condition) *note {
	if late := meta.FindStatusCondition(after, v1alpha1.ConditionLate); late != nil && !meta.IsStatusConditionTrue(before, late.Type) {
		return &note{reasonLate, late.Message}
	}
	return nil
}

// pending is work of a job that has yet to complete.
type pending struct {
	time time.Time
	what string
}

// checkDue finds the work that has yet to complete, whether or not it has a run, and counts what is overdue.
func (p *jobPlanner) checkDue() {
	all, known := p.pendingRuns(), map[int64]bool{}
	for _, one := range all {
		known[one.time.Unix()] = true
	}
	for _, at := range slices.Concat(p.expected, p.pendingTicks(), p.pendingUpstream()) {
		if !known[at.Unix()] {
			known[at.Unix()] = true
			all = append(all, pending{at, "the run for " + instant(at) + ", which has not been created,"})
		}
	}
	slices.SortFunc(all, func(a, b pending) int { return cmp.Or(a.time.Compare(b.time), cmp.Compare(a.what, b.what)) })
	p.status.PendingSince = nil
	if len(all) > 0 {
		p.status.PendingSince = new(apiTime(all[0].time))
	}
	var late int32
	var about note
	if within := p.job.Spec.DueWithin.Or(0); within > 0 && len(all) > 0 {
		about = note{reasonLate, fmt.Sprintf("%s was due by %s", all[0].what, instant(all[0].time.Add(within)))}
		for _, one := range all {
			if due := one.time.Add(within); p.now.Before(due) {
				p.wakeAt(due)
				break
			}
			late++
		}
	}
	p.status.Late = &late
	conditionWriter{&p.status.Conditions, about, p.job.Generation, p.now}.flag(v1alpha1.ConditionLate, late > 0)
	if event := becameLate(p.job.Status.Conditions, p.status.Conditions); event != nil {
		p.warnings = append(p.warnings, *event)
	}
}

// pendingRuns has each instance once. A failure counts until it is mended or abandoned, unless
// no parameter says what it was for: then the next success makes up for it.
func (p *jobPlanner) pendingRuns() (all []pending) {
	identified := len(definition.IdentifyingParameters(p.job)) > 0
	madeUp := func(ended time.Time) bool {
		return p.status.LastSuccessTime != nil && !p.status.LastSuccessTime.Time.Before(ended)
	}
	seen := map[string]bool{}
	for _, ledger := range p.ledgers {
		seen[ledger.Spec.Instance] = true
		// A correction of a completed instance does not make it late.
		mending := ledger.Spec.Execution.Corrects() && !resumable(ledger)
		if !instanceIsFinal(ledger) && !mending && (identified || !resumable(ledger) || !madeUp(lastUse(ledger))) {
			all = append(all, pending{ledger.Spec.Origin.Time.Time, "run " + ledger.Spec.Holder.Name})
		}
	}
	for _, run := range slices.SortedFunc(slices.Values(slices.Concat(p.runs, p.create)), inOrder) {
		begun := len(run.Status.Executions) > 0 || metav1.IsControlledBy(run, p.job)
		// Another that was refused before it had an instance may have been a slip of the hand.
		meant := identified && (run.Status.Instance != "" || followedLedgers(run) != nil)
		if !begun || !run.Spec.Runs() || run.DeletionTimestamp != nil || isFinal(&run.Status) || seen[run.Status.Instance] ||
			!meant && finished(run) && madeUp(endOf(run)) {
			continue
		}
		seen[run.Status.Instance] = run.Status.Instance != ""
		all = append(all, pending{timeOf(run), "run " + run.Name})
	}
	return all
}

// pendingTicks are one that waits for its run, and the first to be missed since the last success.
func (p *jobPlanner) pendingTicks() (ticks []time.Time) {
	progress, success := p.status.Schedule, cmp.Or(p.status.LastSuccessTime, &metav1.Time{})
	if progress == nil || progress.NextTime == nil {
		return nil
	}
	if !progress.NextTime.After(p.now) {
		ticks = append(ticks, progress.NextTime.Time)
	}
	if missed := progress.LastMissedTime; missed != nil && success.Before(missed) {
		if known := p.job.Status.PendingSince; known != nil && success.Before(known) && known.Before(missed) {
			missed = known
		}
		ticks = append(ticks, missed.Time)
	}
	return ticks
}

// pendingUpstream is what the jobs before this one have yet to complete, and so to pass on.
func (p *jobPlanner) pendingUpstream() (times []time.Time) {
	for _, u := range p.upstream {
		if definition.Follows(p.job) && p.problems == nil && u.job != nil && u.job.Status.PendingSince != nil {
			times = append(times, u.job.Status.PendingSince.Time)
			p.awaited = cmp.Or(p.awaited, "waiting for job "+u.name)
		}
	}
	return times
}
