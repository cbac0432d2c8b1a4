package controller

import (
	"slices"
	"strings"
	"time"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/definition"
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

// completion is when an instance completed. After a correction only its steps tell, if it still has them.
func completion(ledger *v1alpha1.BatchLedger) (at time.Time) {
	if !ledger.Spec.Execution.Corrects() {
		return lastUse(ledger)
	}
	for _, step := range ledger.Status.Report.Steps {
		if step.EndTime != nil && step.EndTime.After(at) {
			at = step.EndTime.Time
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
