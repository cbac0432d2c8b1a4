package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/instance"
	"github.com/tranche-dev/tranche/internal/view"
)

// records are a job with its runs and the ledgers of its instances. They are the cache's own.
type records struct {
	job     *v1alpha1.BatchJob
	runs    []*v1alpha1.BatchJobRun
	ledgers []*v1alpha1.BatchLedger
}

func loadRecords(ctx context.Context, cache client.Reader, job *v1alpha1.BatchJob) (records, error) {
	runs, runsErr := listRuns(ctx, cache, job.Namespace, client.MatchingFields{jobIndex: job.Name})
	ledgers, err := listLedgers(ctx, cache, job.Namespace, client.MatchingFields{jobIndex: job.Name})
	ledgers = slices.DeleteFunc(ledgers, func(l *v1alpha1.BatchLedger) bool { return l.Spec.Execution.DryRun != nil })
	return records{job, runs, ledgers}, errors.Join(runsErr, err)
}

// values are parameters, spelt so that equal ones have the same text.
type values map[string]string

// of describes the named ones, for people and as a key.
func (v values) of(names []string) string {
	pairs := make([]string, len(names))
	for i, name := range names {
		pairs[i] = name + "=" + view.ShellWords(v[name])
	}
	return strings.Join(pairs, " ")
}

func valuesOfLedger(job *v1alpha1.BatchJob, ledger *v1alpha1.BatchLedger) values {
	return definition.Comparable(job, view.Values(instance.Parameters(&ledger.Spec.Execution)))
}

// valuesOfRun works out those of a run that has no instance yet.
func valuesOfRun(job *v1alpha1.BatchJob, run *v1alpha1.BatchJobRun) values {
	if run.Status.Instance != "" {
		return definition.Comparable(job, run.Status.Parameters)
	}
	parameters, err := definition.Parameters(job, run.Spec.Parameters, definition.Run{Name: run.Name, Namespace: run.Namespace, Time: timeOf(run).UTC()})
	if err != nil {
		return definition.Comparable(job, run.Spec.Parameters)
	}
	return definition.Comparable(job, view.Values(parameters))
}

// timeOf is the run.time of an instance that the run begins.
func timeOf(run *v1alpha1.BatchJobRun) time.Time {
	if tick := run.Spec.ScheduledTime; tick != nil {
		return tick.Time
	}
	return run.CreationTimestamp.Time
}

// work is an instance, or a run that has yet to finish.
type work struct {
	values values
	// ledger is nil for a run.
	ledger *v1alpha1.BatchLedger
	run    string
	time   time.Time
	status v1alpha1.BatchStatus
}

// workIndex finds work by the values of some parameters.
type workIndex struct {
	all []*work
	by  map[string]map[string][]*work
}

func (x *workIndex) agreeing(with values, names []string) []*work {
	which := strings.Join(names, " ")
	if x.by[which] == nil {
		if x.by == nil {
			x.by = map[string]map[string][]*work{}
		}
		x.by[which] = map[string][]*work{}
		for _, one := range x.all {
			key := one.values.of(names)
			x.by[which][key] = append(x.by[which][key], one)
		}
	}
	return x.by[which][with.of(names)]
}

// work lists the job's instances, and the unfinished runs that have not completed one, by run.time.
func (r records) work() (all []*work) {
	completed := map[string]bool{}
	for _, ledger := range r.ledgers {
		if ledger.DeletionTimestamp == nil {
			status := view.InstanceStatus(ledger)
			completed[ledger.Spec.Instance] = status == v1alpha1.Completed
			all = append(all, &work{valuesOfLedger(r.job, ledger), ledger, ledger.Spec.Holder.Name, ledger.Spec.Origin.Time.Time, status})
		}
	}
	for _, run := range r.runs {
		if run.Spec.Runs() && run.DeletionTimestamp == nil && !finished(run) && !completed[run.Status.Instance] && run.Spec.Instance == "" {
			all = append(all, &work{valuesOfRun(r.job, run), nil, run.Name, timeOf(run), v1alpha1.Starting})
		}
	}
	slices.SortFunc(all, func(a, b *work) int {
		return cmp.Or(a.time.Compare(b.time), cmp.Compare(a.run, b.run), cmp.Compare(a.status, b.status))
	})
	return all
}

// upstream is a job that another follows.
type upstream struct {
	name string
	// job is nil if there is none of that name.
	job *v1alpha1.BatchJob
	// shared are the parameters by which its instances belong with the follower's.
	shared []string
	workIndex
}

func newUpstream(follower *v1alpha1.BatchJob, name string, of records) *upstream {
	if of.job == nil {
		return &upstream{name: name}
	}
	return &upstream{name, of.job, definition.SharedParameters(follower, of.job), workIndex{all: of.work()}}
}

func loadUpstream(ctx context.Context, cache client.Reader, job *v1alpha1.BatchJob) (all []*upstream, err error) {
	for _, dependency := range job.Spec.After {
		var of records
		if of.job, err = find[v1alpha1.BatchJob](ctx, cache, job.Namespace, dependency.Job, client.UnsafeDisableDeepCopy); of.job != nil {
			of, err = loadRecords(ctx, cache, of.job)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, newUpstream(job, dependency.Job, of))
	}
	return all, nil
}

// obstacle says why a follower's instance with these values and this run.time cannot begin, or is empty.
// Seen says that the job is known to have completed such an instance, even if its ledger has been pruned since.
func (u *upstream) obstacle(with values, at time.Time, seen bool) string {
	switch {
	case u.job == nil:
		return awaitingJob(u.name).message
	case len(u.shared) == 0:
		return u.backlog(at)
	}
	waiting := fmt.Sprintf("waiting for job %s to complete %s", u.name, with.of(u.shared))
	for _, one := range u.agreeing(with, u.shared) {
		switch one.status {
		case v1alpha1.Completed:
			seen = true
		case v1alpha1.Abandoned:
		case v1alpha1.Failed, v1alpha1.Stopped:
			return fmt.Sprintf("%s; its run %s left that %s", waiting, one.run, one.status)
		default:
			return fmt.Sprintf("%s, in its run %s", waiting, one.run)
		}
	}
	if seen {
		return ""
	}
	return waiting + "; no run of it is under way for that"
}

// backlog is the obstacle of a job that shares no parameter. Any of its instances would do,
// so it must have completed all that was asked of it by then, or the follower would work on old data.
func (u *upstream) backlog(at time.Time) string {
	status := &u.job.Status
	behind := status.PendingSince != nil && !status.PendingSince.After(at) ||
		status.Schedule != nil && status.Schedule.NextTime != nil && !status.Schedule.NextTime.After(at) ||
		slices.ContainsFunc(u.all, func(one *work) bool { return !one.status.Ended() && !one.time.After(at) })
	completed := status.LastSuccessTime != nil || slices.ContainsFunc(u.all, func(one *work) bool { return one.status == v1alpha1.Completed })
	switch {
	case behind:
		return fmt.Sprintf("waiting for job %s to complete its work up to %s", u.name, at.UTC().Format(time.RFC3339))
	case !completed:
		return fmt.Sprintf("waiting for job %s to complete a run", u.name)
	}
	return ""
}
