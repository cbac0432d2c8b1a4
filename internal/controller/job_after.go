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
	"github.com/tranche-dev/tranche/internal/instance"
	"github.com/tranche-dev/tranche/internal/ledger"
	"github.com/tranche-dev/tranche/internal/view"
)

// What a job has followed is marked on the ledgers of the jobs before it, where it outlives the follower's runs, its
// ledgers and its BatchJob. A completed instance is marked as owed, and as done once the follower's run has finished.
// Until then, that run's computed name keeps a crash from creating two. One that calls for no run is marked as passed.
const (
	markOwed, markDone, markPassed = "owed", "done", "passed"
	// annotationAfter lists the ledgers that a run was created for.
	annotationAfter = "tranche.dev/after"
	// Such a run is named by its job, this and a digest. The admission policy keeps those names from whoever may only launch.
	followInfix, followDigits = "-x", 9
)

func markOf(follower string) string { return "followed.tranche.dev/" + follower }

// mark is a change to the annotation of another job's ledger.
type mark struct {
	ledger *v1alpha1.BatchLedger
	value  string
}

func followName(job, key string) string { return job + followInfix + ledger.Digest(key)[:followDigits] }

// followedLedgers ignores the annotation on a run of another name, which is a copy or a forgery.
func followedLedgers(run *v1alpha1.BatchJobRun) []string {
	list := run.Annotations[annotationAfter]
	if list == "" {
		return nil
	}
	digest, named := strings.CutPrefix(run.Name, run.Spec.JobName+followInfix)
	if !named || len(digest) != followDigits || strings.Trim(digest, "0123456789abcdef") != "" {
		return nil
	}
	return strings.Split(list, ",")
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

// completion is when an instance completed. After a correction only its steps tell, if it still has them.
func completion(ledger *v1alpha1.BatchLedger) (at time.Time) {
	if !ledger.Spec.Execution.Corrects() {
		return lastUse(ledger)
	}
	for _, step := range ledger.Status.Report.Steps {
		if step.EndTime != nil {
			at = later(at, step.EndTime.Time)
		}
	}
	return at
}

// owes reports whether a follower has yet to finish following a ledger's instance.
func owes(follower string, since time.Time, ledger *v1alpha1.BatchLedger) bool {
	marked := ledger.Annotations[markOf(follower)]
	return (marked == markOwed || marked == "" && !completion(ledger).Before(since)) && view.InstanceStatus(ledger) == v1alpha1.Completed
}

// neededByFollowers returns a test for the ledgers that a job has yet to follow, or that one of its runs needs in order to begin.
func (s *jobSnapshot) neededByFollowers() func(*v1alpha1.BatchLedger) bool {
	var tests []func(*v1alpha1.BatchLedger) bool
	for _, of := range s.followers {
		known := first(of.job.Status.After, func(status *v1alpha1.DependencyStatus) bool { return status.Job == s.job.Name })
		shared, awaited := definition.SharedParameters(of.job, s.job), map[string]bool{}
		for _, run := range of.runs {
			if len(shared) > 0 && run.Spec.Runs() && !isFinal(&run.Status) && !atWork(run) && followedLedgers(run) == nil {
				awaited[valuesOfRun(of.job, run).of(shared)] = true
			}
		}
		tests = append(tests, func(ledger *v1alpha1.BatchLedger) bool {
			return definition.Follows(of.job) && (known == nil || owes(of.job.Name, known.Since.Time, ledger)) ||
				len(awaited) > 0 && awaited[valuesOfLedger(s.job, ledger).of(shared)]
		})
	}
	return func(ledger *v1alpha1.BatchLedger) bool {
		return slices.ContainsFunc(tests, func(needs func(*v1alpha1.BatchLedger) bool) bool { return needs(ledger) })
	}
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

// answers lists what the job has done, or is doing, about any values.
func (f *follower) answers() *workIndex {
	own := records{job: f.job, ledgers: slices.DeleteFunc(slices.Clone(f.ledgers), func(l *v1alpha1.BatchLedger) bool { return !f.ours(l) })}
	var all []*work
	for _, run := range f.runs {
		status := v1alpha1.Starting
		switch {
		case !f.ours(run):
			continue
		case !finished(run):
			own.runs = append(own.runs, run)
		case run.Spec.Abandon: // It may have left no ledger.
			all = append(all, &work{values: valuesOfRun(f.job, run), status: run.Status.BatchStatus})
			fallthrough
		default:
			status = run.Status.BatchStatus
		}
		// It answers for the values as they were passed on, whatever defaults and types made of them.
		if followedLedgers(run) != nil && !f.diverted(run) {
			all = append(all, &work{values: run.Spec.Parameters, status: status})
		}
	}
	for _, u := range f.upstream {
		for _, one := range u.all {
			if len(u.shared) == len(f.key) && one.ledger != nil && one.ledger.Annotations[markOf(f.job.Name)] == markDone {
				all = append(all, &work{values: one.values, status: v1alpha1.Completed})
			}
		}
	}
	return &workIndex{all: append(own.work(), all...)}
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
			f.settle(debt, markPassed)
			continue
		}
		matches, why := f.matches(debt)
		matches = slices.DeleteFunc(matches, func(m match) bool { return len(answers.agreeing(m.values, f.key)) > 0 })
		for _, m := range matches {
			if key := m.values.of(f.key); !planned[key] {
				planned[key] = true
				f.launch(key, m, debt.time)
			}
		}
		value := markOwed
		switch own := answers.agreeing(debt.values, debt.of.shared); {
		case len(matches) > 0 || slices.ContainsFunc(own, func(one *work) bool { return !one.status.Ended() }):
		case len(own) > 0:
			value = markDone
		case f.givenUp(debt):
			value = markPassed
		default:
			f.expect(debt.time, why)
		}
		f.settle(debt, value)
	}
}

// givenUp holds if another job has abandoned all that belongs with a debt. Should that start afresh, its completion finds the match.
func (f *follower) givenUp(debt owed) bool {
	return slices.ContainsFunc(f.upstream, func(u *upstream) bool {
		// If it shares more, one abandoned region would pass for all that the day has.
		within := !slices.ContainsFunc(u.shared, func(name string) bool { return !slices.Contains(debt.of.shared, name) })
		return len(u.shared) > 0 && within && u.gaveUp(debt.values, u.shared)
	})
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
			m.ledgers, at = append(m.ledgers, debt.ledger.Name), later(at, debt.time)
		}
		f.launch(strings.Join(m.ledgers, ","), m, at)
	}
	if idle := slices.IndexFunc(f.upstream, func(u *upstream) bool { return len(free[u]) == 0 }); idle >= 0 && len(free) > 0 {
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
