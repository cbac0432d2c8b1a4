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

// work is an instance, or a run that has yet to do its part.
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

// work lists by run.time the job's instances, the unfinished runs that have not completed one, and those that ended before theirs began.
func (r records) work() (all []*work) {
	instances := map[string]v1alpha1.BatchStatus{}
	for _, ledger := range r.ledgers {
		if ledger.DeletionTimestamp == nil {
			status := view.InstanceStatus(ledger)
			instances[ledger.Spec.Instance] = status
			all = append(all, &work{valuesOfLedger(r.job, ledger), ledger, ledger.Spec.Holder.Name, ledger.Spec.Origin.Time.Time, status})
		}
	}
	for _, run := range r.runs {
		switch known := instances[run.Status.Instance]; {
		case !run.Spec.Runs() || run.DeletionTimestamp != nil || run.Spec.Instance != "" || known == v1alpha1.Completed:
		case !finished(run):
			all = append(all, &work{valuesOfRun(r.job, run), nil, run.Name, timeOf(run), v1alpha1.Starting})
		case run.Status.Instance != "" && known == "" && run.Status.BatchStatus != v1alpha1.Completed:
			all = append(all, &work{valuesOfRun(r.job, run), nil, run.Name, timeOf(run), run.Status.BatchStatus})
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
	// sources are, if it shares none, the jobs whose completions lead to its runs, directly or not.
	sources []*v1alpha1.BatchJob
	workIndex
}

func newUpstream(follower *v1alpha1.BatchJob, name string, of records, lookup func(string) *v1alpha1.BatchJob) *upstream {
	if of.job == nil {
		return &upstream{name: name}
	}
	u := &upstream{name: name, job: of.job, shared: definition.SharedParameters(follower, of.job), workIndex: workIndex{all: of.work()}}
	if len(u.shared) == 0 {
		u.addSources(of.job, lookup)
	}
	return u
}

func (u *upstream) addSources(job *v1alpha1.BatchJob, lookup func(string) *v1alpha1.BatchJob) {
	if !definition.Follows(job) {
		return
	}
	for _, name := range followed(job) {
		source := lookup(name)
		if source != nil && !slices.ContainsFunc(u.sources, func(known *v1alpha1.BatchJob) bool { return known.Name == name }) {
			u.sources = append(u.sources, source)
			u.addSources(source, lookup)
		}
	}
}

// unwatched holds if its obstacle may pass without a change to it, its runs or its ledgers.
func (u *upstream) unwatched() bool { return len(u.sources) > 0 }

func loadUpstream(ctx context.Context, cache client.Reader, job *v1alpha1.BatchJob) (all []*upstream, err error) {
	lookup := cachedJobs(ctx, cache, job.Namespace, &err)
	for _, name := range followed(job) {
		of := records{job: lookup(name)}
		if of.job != nil && err == nil {
			of, err = loadRecords(ctx, cache, of.job)
		}
		one := newUpstream(job, name, of, lookup)
		if err != nil {
			return nil, err
		}
		all = append(all, one)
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

// gaveUp holds if all that the job had of these values was abandoned.
func (u *upstream) gaveUp(with values, names []string) bool {
	theirs := u.agreeing(with, names)
	return len(theirs) > 0 && !slices.ContainsFunc(theirs, func(one *work) bool { return one.status != v1alpha1.Abandoned })
}

// backlog is the obstacle of a job that shares no parameter. Any of its instances would do,
// so it must have completed all that was asked of it by then, or the follower would work on old data.
func (u *upstream) backlog(at time.Time) string {
	lags := func(job *v1alpha1.BatchJob) bool {
		status := &job.Status
		return status.PendingSince != nil && !status.PendingSince.After(at) ||
			status.Schedule != nil && status.Schedule.NextTime != nil && !status.Schedule.NextTime.After(at)
	}
	// The job's status may not yet show a tick that has come for one of its sources.
	behind := lags(u.job) || slices.ContainsFunc(u.sources, lags) ||
		slices.ContainsFunc(u.all, func(one *work) bool { return !one.status.Ended() && !one.time.After(at) })
	completed := u.job.Status.LastSuccessTime != nil || slices.ContainsFunc(u.all, func(one *work) bool { return one.status == v1alpha1.Completed })
	switch {
	case behind:
		return fmt.Sprintf("waiting for job %s to complete its work up to %s", u.name, at.UTC().Format(time.RFC3339))
	case !completed:
		return fmt.Sprintf("waiting for job %s to complete a run", u.name)
	}
	return ""
}
