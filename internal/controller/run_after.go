package controller

import (
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/definition"
)

// upstreamIsDone reports whether the jobs that the run follows let it begin. If not, it notes what the run waits for.
func (p *planner) upstreamIsDone() bool {
	if len(p.upstream) == 0 || !p.run.Spec.Runs() {
		return true
	}
	job, flowed := p.resolved.job, followedLedgers(p.run) != nil
	own := valuesOfRun(job, &v1alpha1.BatchJobRun{ObjectMeta: p.run.ObjectMeta, Spec: p.run.Spec, Status: p.status})
	if p.ledger != nil {
		own = valuesOfLedger(job, p.ledger)
	}
	// Such a run stands for certain completions, whatever else those jobs have yet to do.
	if flowed && !slices.ContainsFunc(p.upstream, func(u *upstream) bool { return len(u.shared) > 0 }) {
		return true
	}
	for _, u := range p.upstream {
		if why := u.obstacle(own, p.originOf(p.ledger).Time.Time, flowed || p.ledger != nil); why != "" {
			p.note = note{v1alpha1.ReasonWaitingForJob, why}
			if u.unwatched() {
				p.wakeAt(p.now.Add(longestPoll))
			}
			// With the turn it would hold up other days. That is taken only from an execution that is over, so it goes on as the next.
			if p.ownTurn() != nil {
				openExecution(&p.status).Number++
			}
			return false
		}
	}
	return true
}

func awaitsUpstream(run *v1alpha1.BatchJobRun) bool {
	return readyReason(run) == v1alpha1.ReasonWaitingForJob
}

// followersOf returns the jobs that name the job of an object in their spec.after.
func (c clients) followersOf(ctx context.Context, changed client.Object) []*v1alpha1.BatchJob {
	followers, err := listJobs(ctx, c.client, changed.GetNamespace(), client.MatchingFields{afterIndex: jobNameOf(changed)})
	logListing(ctx, err)
	return followers
}

// following returns the waiting runs that a change in another job may concern. A backfill may have a thousand others.
func (r *runReconciler) following(ctx context.Context, changed client.Object) (requests []reconcile.Request) {
	for _, follower := range r.followersOf(ctx, changed) {
		concerns := func(*v1alpha1.BatchJobRun) bool { return true }
		first, _ := find[v1alpha1.BatchJob](ctx, r.client, follower.Namespace, jobNameOf(changed), client.UnsafeDisableDeepCopy)
		if first != nil {
			concerns = concernedBy(changed, follower, first)
		}
		runs, err := listRuns(ctx, r.client, follower.Namespace, client.MatchingFields{awaitsIndex: upstreamOf(follower.Name)})
		logListing(ctx, err)
		for _, run := range runs {
			if concerns(run) {
				requests = append(requests, request(run.Namespace, run.Name))
			}
		}
	}
	return requests
}

func concernedBy(changed client.Object, follower, first *v1alpha1.BatchJob) func(*v1alpha1.BatchJobRun) bool {
	shared := definition.SharedParameters(follower, first)
	var theirs values
	switch changed := changed.(type) {
	case *v1alpha1.BatchJobRun:
		theirs = valuesOfRun(first, changed)
	case *v1alpha1.BatchLedger:
		theirs = valuesOfLedger(first, changed)
	default:
		return func(*v1alpha1.BatchJobRun) bool { return len(shared) == 0 }
	}
	return func(run *v1alpha1.BatchJobRun) bool {
		return run.Spec.Instance != "" || valuesOfRun(follower, run).of(shared) == theirs.of(shared)
	}
}

// behindWaitingRuns names a run that waits for another job and makes a run for the first tick needless, or one too many.
// It passes over a tick whose instance such a run has, rather than let that hold later ones up, and returns those that are left.
func (t *ticker) behindWaitingRuns(due []time.Time) (left []time.Time, run string) {
	waiting := slices.DeleteFunc(slices.Clone(t.runs), func(run *v1alpha1.BatchJobRun) bool { return !awaitsUpstream(run) })
	if len(waiting) == 0 {
		return due, ""
	}
	slices.SortFunc(waiting, inOrder)
	if len(waiting) >= maxCatchUp {
		return due, waiting[0].Name
	}
	names, asked := definition.IdentifyingParameters(t.job), map[string]string{}
	for _, run := range slices.Backward(waiting) {
		asked[valuesOfRun(t.job, run).of(names)] = run.Name
	}
	for ; ; due = due[1:] {
		run = asked[valuesOfRun(t.job, buildRun(t.job, due[0])).of(names)]
		if run == "" || len(due) == 1 || len(names) == 0 {
			return due, run
		}
		t.progress.Through = apiTime(due[0])
	}
}
