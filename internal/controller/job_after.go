package controller

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/ledger"
	"github.com/tranche-dev/tranche/internal/view"
)

// What a job has followed is marked on the ledgers of the jobs before it, where it outlives the follower's runs, its
// ledgers and its BatchJob. A completed instance is marked as owed, and as done once the follower's run has finished.
// Until then, that run's computed name keeps a crash from creating two.
const (
	markOwed, markDone = "owed", "done"
	// annotationAfter lists the ledgers that a run was created for.
	annotationAfter = "tranche.dev/after"
	// maxFollowed bounds that list.
	maxFollowed = 200
)

func markOf(follower string) string { return "followed.tranche.dev/" + follower }

// mark is a change to the annotation of another job's ledger.
type mark struct {
	ledger *v1alpha1.BatchLedger
	value  string
}

func followedLedgers(run *v1alpha1.BatchJobRun) []string {
	if list := run.Annotations[annotationAfter]; list != "" {
		return strings.Split(list, ",")
	}
	return nil
}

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
}

func (p *jobPlanner) follow() {
	if !definition.Follows(p.job) {
		p.status.After = nil
		return
	}
	f := &follower{jobPlanner: p}
	p.status.After = nil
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
			f.settle(debt, false)
			f.expect(debt.time, "")
		}
	case len(f.key) == 0:
		f.followEach()
	default:
		f.followByKey()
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
		if one.ledger != nil && one.ledger.Annotations[markOf(f.job.Name)] != "" && lastUse(one.ledger).Before(since) {
			since = lastUse(one.ledger)
		}
	}
	return since.Truncate(time.Second)
}

// owes reports whether a follower has yet to finish following a ledger's instance. A correction is no new completion.
func owes(follower string, since time.Time, ledger *v1alpha1.BatchLedger) bool {
	marked := ledger.Annotations[markOf(follower)]
	return view.InstanceStatus(ledger) == v1alpha1.Completed &&
		(marked == markOwed || marked == "" && !ledger.Spec.Execution.Corrects() && !lastUse(ledger).Before(since))
}

// isOwed keeps a ledger from being pruned before the jobs that follow have had their run for it.
func (s *jobSnapshot) isOwed(ledger *v1alpha1.BatchLedger) bool {
	return slices.ContainsFunc(s.followers, func(job *v1alpha1.BatchJob) bool {
		known := first(job.Status.After, func(status *v1alpha1.DependencyStatus) bool { return status.Job == s.job.Name })
		return definition.Follows(job) && (known == nil || owes(job.Name, known.Since.Time, ledger))
	})
}

// settle marks a debt as it now stands.
func (f *follower) settle(debt owed, done bool) {
	value := markOwed
	if done {
		value = markDone
	}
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

// answers lists what the job has done, or is doing, about any values.
func (f *follower) answers() *workIndex {
	own := records{job: f.job}
	var settled []*work
	for _, run := range f.runs {
		if !f.ours(run) {
			continue
		}
		own.runs = append(own.runs, run)
		if finished(run) && (followedLedgers(run) != nil || run.Spec.Abandon) { // It may have left no ledger.
			settled = append(settled, &work{values: valuesOfRun(f.job, run), run: run.Name, status: run.Status.BatchStatus})
		}
	}
	own.ledgers = slices.DeleteFunc(slices.Clone(f.ledgers), func(l *v1alpha1.BatchLedger) bool { return !f.ours(l) })
	return &workIndex{all: append(own.work(), settled...)}
}

// match is one completed instance of each job, which all belong together.
type match struct {
	values  values
	ledgers []string
}

// followByKey gives a run to each set of values for which every job has completed an instance.
func (f *follower) followByKey() {
	answers, planned := f.answers(), map[string]bool{}
	for _, debt := range f.owed {
		if len(debt.of.shared) == 0 { // It says nothing of which values are due.
			continue
		}
		matches, why := f.matches(debt)
		open := false
		for _, m := range matches {
			key := m.values.of(f.key)
			if len(answers.agreeing(m.values, f.key)) > 0 {
				continue
			}
			if open = true; !planned[key] {
				planned[key] = true
				f.launch(key, m, debt.time)
			}
		}
		own := answers.agreeing(debt.values, debt.of.shared)
		if len(own) == 0 && !open {
			f.expect(debt.time, why)
		}
		f.settle(debt, !open && len(own) > 0 && !slices.ContainsFunc(own, func(one *work) bool { return !one.status.Ended() }))
	}
	for _, debt := range f.owed {
		if len(debt.of.shared) == 0 {
			f.settle(debt, true)
		}
	}
}

// matches joins a debt with the instances of the other jobs. Without a match, it says what is missing.
func (f *follower) matches(debt owed) (matches []match, why string) {
	known := slices.Clone(debt.of.shared)
	matches = []match{{pick(debt.values, known), []string{debt.ledger.Name}}}
	for _, u := range f.upstream {
		if u == debt.of || len(u.shared) == 0 {
			continue
		}
		common := slices.DeleteFunc(slices.Clone(u.shared), func(name string) bool { return !slices.Contains(known, name) })
		var wider []match
		for _, m := range matches {
			for _, one := range u.agreeing(m.values, common) {
				if one.status == v1alpha1.Completed {
					joined := pick(one.values, u.shared)
					maps.Copy(joined, m.values)
					wider = append(wider, match{joined, append(slices.Clip(m.ledgers), one.ledger.Name)})
				}
			}
		}
		if len(wider) == 0 {
			return nil, strings.TrimSpace(fmt.Sprintf("waiting for job %s to complete %s", u.name, matches[0].values.of(common)))
		}
		matches, known = wider, append(known, u.shared...)
	}
	return slices.DeleteFunc(matches, func(m match) bool {
		return slices.ContainsFunc(f.upstream, func(u *upstream) bool {
			obstacle := u.obstacle(m.values, debt.time, false)
			why = cmp.Or(why, obstacle)
			return obstacle != ""
		})
	}), why
}

func pick(from values, names []string) values {
	picked := maps.Clone(from)
	maps.DeleteFunc(picked, func(name, _ string) bool { return !slices.Contains(names, name) })
	return picked
}

// followEach is for jobs that share no parameter. A run takes the oldest completion of each job that no run has taken.
// The last run takes all that are left, so that a job which runs more often than the others builds up no debt.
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
		run := taken[debt.ledger.Name]
		if f.settle(debt, run != nil && finished(run)); run == nil {
			free[debt.of] = append(free[debt.of], debt)
		}
	}
	for _, u := range f.upstream {
		rounds = min(rounds, len(free[u]))
	}
	for round := range rounds {
		var oldest []string
		var m match
		var at time.Time
		for _, u := range f.upstream {
			debts := free[u][round : round+1]
			if round == rounds-1 {
				debts = free[u][round:min(len(free[u]), round+maxFollowed/len(f.upstream))]
			}
			oldest = append(oldest, debts[0].ledger.Name)
			for _, debt := range debts {
				m.ledgers, at = append(m.ledgers, debt.ledger.Name), later(at, debt.time)
			}
		}
		f.launch(strings.Join(oldest, ","), m, at)
	}
	if idle := slices.IndexFunc(f.upstream, func(u *upstream) bool { return len(free[u]) == 0 }); rounds == 0 && len(free) > 0 {
		f.awaited = fmt.Sprintf("waiting for job %s to complete a run", f.upstream[idle].name)
	}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// launch creates the run that a key names. It has the run.time of the instance that it follows.
func (f *follower) launch(key string, m match, at time.Time) {
	run := &v1alpha1.BatchJobRun{
		// The letter keeps the name from passing for that of a tick.
		ObjectMeta: jobChildMeta(f.job, f.job.Name+"-a"+ledger.Digest(key)[:9]),
		Spec:       v1alpha1.BatchJobRunSpec{JobName: f.job.Name, Parameters: m.values, ScheduledTime: new(apiTime(at))},
	}
	run.Annotations = map[string]string{annotationAfter: strings.Join(m.ledgers, ",")}
	switch {
	case slices.ContainsFunc(f.runs, func(other *v1alpha1.BatchJobRun) bool { return other.Name == run.Name }):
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
