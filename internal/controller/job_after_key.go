package controller

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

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
