package controller

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/instance"
)

// owed is a completed instance of another job that this one has yet to finish following.
type owed struct {
	*work
	of *upstream
}

// follower creates the runs of a job that has spec.after and no schedule.
type follower struct {
	*jobPlanner
	// key lists the parameters that the other jobs pass on.
	key  []string
	owed []owed
	// named has the job's runs.
	named map[string]*v1alpha1.BatchJobRun
}

func (p *jobPlanner) follow() {
	if p.status.After = nil; !definition.Follows(p.job) {
		return
	}
	f := &follower{jobPlanner: p, named: map[string]*v1alpha1.BatchJobRun{}}
	for _, run := range p.runs {
		f.named[run.Name] = run
	}
	for _, u := range p.upstream {
		since := f.since(u)
		p.status.After = append(p.status.After, v1alpha1.DependencyStatus{Job: u.name, Since: apiTime(since)})
		f.key = append(f.key, u.shared...)
		for _, one := range u.all {
			if one.ledger != nil && owes(p.job.Name, since, one.ledger) {
				f.owed = append(f.owed, owed{one, u})
			}
		}
	}
	f.key = slices.Compact(slices.Sorted(slices.Values(f.key)))
	slices.SortStableFunc(f.owed, func(a, b owed) int { return a.time.Compare(b.time) })
	// An invalid job would only leave refused runs, so what it owes waits until it is mended.
	sound := p.missing == "" && p.problems == nil && !slices.ContainsFunc(p.upstream, func(u *upstream) bool { return u.job == nil })
	switch {
	case !sound:
		for _, debt := range f.owed {
			f.settle(debt, markOwed)
			f.expect(debt.time, "")
		}
	case len(f.key) == 0:
		f.followEach()
	default:
		f.followByKey()
	}
	if len(p.expected) > 0 && slices.ContainsFunc(p.upstream, (*upstream).unwatched) {
		p.wakeAt(p.now.Add(longestPoll))
	}
}

// since keeps a new follower from running for all that has ever completed. One that was
// deleted and created again finds its marks, and catches up with what it has missed.
func (f *follower) since(u *upstream) time.Time {
	if known := first(f.job.Status.After, func(s *v1alpha1.DependencyStatus) bool { return s.Job == u.name }); known != nil {
		return known.Since.Time
	}
	since := f.now
	if f.job.Generation == 1 {
		since = f.job.CreationTimestamp.Time
	}
	for _, one := range u.all {
		if one.ledger == nil || one.ledger.Annotations[markOf(f.job.Name)] == "" {
			continue
		}
		if at := completion(one.ledger); !at.IsZero() && at.Before(since) {
			since = at
		}
	}
	return since.Truncate(time.Second)
}

// settle marks a debt as it now stands.
func (f *follower) settle(debt owed, value string) {
	if debt.ledger.Annotations[markOf(f.job.Name)] != value {
		f.marks = append(f.marks, mark{debt.ledger, value})
	}
	f.unsettled[debt.ledger.Name] = true
}

// ours leaves out what is being deleted with a former BatchJob of this name, whose failure says nothing.
func (f *follower) ours(object metav1.Object) bool {
	owner := metav1.GetControllerOf(object)
	return object.GetDeletionTimestamp() == nil && (owner == nil || owner.Kind != "BatchJob" || owner.UID == f.job.UID)
}

// diverted holds for a run that took up an unfinished instance of other values, as that of a job with state must.
func (f *follower) diverted(run *v1alpha1.BatchJobRun) bool {
	if !instance.CarriesState(f.job) || run.Status.Instance == "" {
		return false
	}
	bound := valuesOfRun(f.job, run)
	for name, asked := range definition.Comparable(f.job, run.Spec.Parameters) {
		if value, has := bound[name]; has && value != asked {
			return true
		}
	}
	return false
}

// spent holds for a diverted run that has nothing more to do, so that its own values need another.
func (f *follower) spent(run *v1alpha1.BatchJobRun) bool {
	return run != nil && finished(run) && f.diverted(run) && !slices.ContainsFunc(f.ledgers, func(l *v1alpha1.BatchLedger) bool {
		return l.Spec.Instance == run.Status.Instance && !instanceIsFinal(l)
	})
}

// followEach is for jobs that share no parameter. A run takes one completion of each job that no run has taken.
// A job that runs more often than the others builds up no debt, as only its latest completions are kept for them.
func (f *follower) followEach() {
	taken := map[string]*v1alpha1.BatchJobRun{}
	for _, run := range f.runs {
		for _, name := range followedLedgers(run) {
			if f.ours(run) {
				taken[name] = run
			}
		}
	}
	free, rounds := map[*upstream][]owed{}, len(f.owed)
	for _, debt := range f.owed {
		switch run := taken[debt.ledger.Name]; {
		case run == nil:
			free[debt.of] = append(free[debt.of], debt)
		case finished(run):
			f.settle(debt, markDone)
		default:
			f.settle(debt, markOwed)
		}
	}
	for _, u := range f.upstream {
		rounds = min(rounds, len(free[u]))
	}
	kept := max(rounds, 1)
	for _, u := range f.upstream {
		for i, debt := range free[u] {
			value := markOwed
			if i < len(free[u])-kept {
				// No run is created until that is stored, or a crash would leave this one over for the next.
				value, rounds = markPassed, 0
			}
			f.settle(debt, value)
		}
	}
	for round := range rounds {
		var m match
		var at time.Time
		for _, u := range f.upstream {
			debt := free[u][round]
			m.ledgers, at = append(m.ledgers, debt.ledger.Name), slices.MaxFunc([]time.Time{at, debt.time}, time.Time.Compare)
		}
		f.launch(strings.Join(m.ledgers, ","), m, at)
	}
	if idle := slices.IndexFunc(f.upstream, func(u *upstream) bool { return len(free[u]) == 0 }); idle >= 0 && len(free) > 0 {
		f.awaited = fmt.Sprintf("waiting for job %s to complete a run", f.upstream[idle].name)
	}
}

// launch creates the run that a key names. It has the run.time of the instance that it follows.
func (f *follower) launch(key string, m match, at time.Time) {
	for f.spent(f.named[followName(f.job.Name, key)]) {
		key += "+"
	}
	run := &v1alpha1.BatchJobRun{
		ObjectMeta: jobChildMeta(f.job, followName(f.job.Name, key)),
		Spec:       v1alpha1.BatchJobRunSpec{JobName: f.job.Name, Parameters: m.values, ScheduledTime: new(apiTime(at))},
	}
	run.Annotations = map[string]string{annotationAfter: strings.Join(m.ledgers, ",")}
	switch namesake := f.named[run.Name]; {
	case namesake != nil && f.diverted(namesake):
		f.expect(at, fmt.Sprintf("waiting for run %s to finish an earlier instance", run.Name))
	case namesake != nil:
		f.expect(at, fmt.Sprintf("waiting for run %s to be deleted, as the next run has its name", run.Name))
	case f.rejected != nil:
		f.expect(at, "a run cannot be created: "+f.rejected.Error())
		f.wakeAt(f.now.Add(longestPoll))
	default:
		f.create = append(f.create, run)
	}
}

// expect notes work that is due, and has no run yet.
func (p *jobPlanner) expect(at time.Time, why string) {
	p.expected, p.awaited = append(p.expected, at), cmp.Or(p.awaited, why)
}
