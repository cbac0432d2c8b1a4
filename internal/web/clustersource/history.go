package clustersource

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/cluster"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/web"
	"github.com/tranche-dev/tranche/internal/web/page"
)

// patience is how long a screen waits for the first list of all runs and ledgers, before it shows the jobs without them.
const patience = 250 * time.Millisecond

// scope mirrors what a user may list.
type scope struct {
	reach
	jobs    *cluster.Mirror[*v1alpha1.BatchJob]
	runs    *cluster.Mirror[runFacts]
	ledgers *cluster.Mirror[ledgerFacts]
	begun   time.Time
	close   context.CancelFunc
}

func newScope(life context.Context, client *cluster.Client, r reach) *scope {
	s := &scope{reach: r, begun: time.Now()}
	life, s.close = context.WithCancel(life)
	client = client.In(r.namespace)
	s.jobs = cluster.MirrorJobs(life, client)
	if r.runs {
		s.runs = cluster.MirrorRuns(life, client, factsOfRun)
	}
	if r.ledgers {
		s.ledgers = cluster.MirrorLedgers(life, client, factsOfLedger)
	}
	return s
}

// facts returns all runs and ledgers, unless they are still loading.
func (s *scope) facts(ctx context.Context) (runs []runFacts, ledgers []ledgerFacts, loading bool, err error) {
	ctx, cancel := context.WithDeadline(ctx, s.begun.Add(patience))
	defer cancel()
	if s.runs != nil && !s.runs.Await(ctx) || s.ledgers != nil && !s.ledgers.Await(ctx) {
		return nil, nil, true, nil
	}
	if s.runs != nil {
		runs, err = s.runs.Items()
	}
	if s.ledgers != nil && err == nil {
		ledgers, err = s.ledgers.Items()
	}
	return runs, ledgers, false, err
}

// factsOf lists one job's, while the mirrors load.
func (s *scope) factsOf(ctx context.Context, client *cluster.Client, job string) (runs []runFacts, ledgers []ledgerFacts, _ error) {
	if s.reach.runs {
		list, err := client.RunsOf(ctx, job)
		if err != nil {
			return nil, nil, err
		}
		for i := range list.Items {
			runs = append(runs, factsOfRun(&list.Items[i]))
		}
	}
	if !s.reach.ledgers {
		return runs, nil, nil
	}
	list, err := client.Ledgers(ctx, job)
	for i := range list {
		ledgers = append(ledgers, factsOfLedger(&list[i]))
	}
	return runs, ledgers, err
}

// Histories implements [web.Source].
func (s *Source) Histories(ctx context.Context, about page.Ref) (listing web.Listing, _ error) {
	scopes, err := s.visible(ctx, about.Namespace)
	if err != nil {
		return listing, err
	}
	if listing.Limited = scopes[""] == nil; listing.Limited {
		listing.Namespaces = slices.Sorted(maps.Keys(scopes))
		if about.Job != "" && scopes[about.Namespace] == nil {
			jobs := schema.GroupResource{Group: v1alpha1.GroupVersion.Group, Resource: "batchjobs"}
			return listing, apierrors.NewForbidden(jobs, about.Job, fmt.Errorf("you may not list the jobs of namespace %s", about.Namespace))
		}
	}
	for _, scope := range scopes {
		histories, err := s.histories(ctx, scope, about)
		if err != nil {
			return listing, err
		}
		listing.Histories = append(listing.Histories, histories...)
	}
	return listing, nil
}

func (s *Source) histories(ctx context.Context, in *scope, about page.Ref) (all []*page.History, _ error) {
	if !in.jobs.Await(ctx) {
		return nil, ctx.Err()
	}
	jobs, jobsErr := in.jobs.Items()
	runs, ledgers, loading, err := in.facts(ctx)
	if loading && about.Job != "" && cmp.Or(in.namespace, about.Namespace) == about.Namespace {
		runs, ledgers, err = in.factsOf(ctx, s.client.In(about.Namespace), about.Job)
	}
	entries := merge(runs, ledgers)
	for _, job := range jobs {
		ref := page.Ref{Namespace: job.Namespace, Job: job.Name}
		h := &page.History{Ref: ref, Definition: job, Entries: entries[ref], Loading: loading && ref != about, Forgotten: time.Now()}
		if in.reach.ledgers {
			h.Forgotten = forgotten(job, h.Entries)
		}
		all = append(all, h)
	}
	return all, cmp.Or(jobsErr, err)
}

// forgotten is the time before which the job's history may have pruned a ledger.
func forgotten(job *v1alpha1.BatchJob, entries []page.Entry) time.Time {
	count, age := definition.KeptLedgers(job)
	// History keeps some older ones too, so the oldest that is there says nothing.
	ends, aged := []time.Time{time.Now()}, time.Now().Add(-age)
	for _, e := range entries {
		if e.Result.Completed() || e.Result == page.Abandoned {
			ends = append(ends, e.Ended)
		}
	}
	slices.SortFunc(ends, func(a, b time.Time) int { return b.Compare(a) })
	if int(count) >= len(ends) || ends[count].Before(aged) {
		return aged
	}
	return ends[count]
}

// merge makes an entry of each instance, and of each run that has none. Runs add what ledgers do not know.
func merge(runs []runFacts, ledgers []ledgerFacts) map[page.Ref][]page.Entry {
	type key struct {
		page.Ref
		id string
	}
	entries, holders := map[key]page.Entry{}, map[key]string{}
	for _, l := range ledgers {
		if !l.rehearsal {
			entries[key{l.job, l.entry.ID}], holders[key{l.job, l.entry.ID}] = l.entry, l.holder
		}
	}
	slices.SortFunc(runs, func(a, b runFacts) int {
		return cmp.Or(a.created.Compare(b.created), cmp.Compare(a.entry.Run, b.entry.Run))
	})
	for _, r := range runs {
		k := key{r.job, cmp.Or(r.instance, r.entry.Run)}
		switch known, met := entries[k]; {
		case r.purpose != "":
		case holders[k] == r.entry.Run:
			r.explain(&known)
			entries[k] = known
		case holders[k] == "" && (!met || !known.Result.Completed()):
			entries[k] = r.entry
		}
	}
	byJob := map[page.Ref][]page.Entry{}
	for k, entry := range entries {
		byJob[k.Ref] = append(byJob[k.Ref], entry)
	}
	return byJob
}
