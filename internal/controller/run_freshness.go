package controller

import (
	"context"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

// freshness says how much of a snapshot comes from the API server, and not from the cache.
type freshness int

const (
	cached freshness = iota
	// liveRecords are the run, its job and its ledgers.
	liveRecords
	// allLive adds its children, for which the API server searches the whole namespace.
	allLive
)

// needs returns how fresh the snapshot must be for the plan to be carried out.
// The cache is enough only if the plan is safe however stale the cache is.
func (p *plan) needs(s *runSnapshot) freshness {
	stored := &s.run.Status
	moves := p.status.BatchStatus != stored.BatchStatus || p.status.Instance != stored.Instance ||
		!equality.Semantic.DeepEqual(p.status.Executions, stored.Executions)
	// A completed or abandoned run never needs its access again. Anything else may belong to a later execution or attempt.
	if slices.ContainsFunc(p.remove, func(object client.Object) bool { return !isFinal(stored) || !slices.Contains(s.access, object) }) {
		return allLive
	}
	switch holding := holds(s.run, s.ledger); {
	case !holding && (moves || p.update != nil || len(p.create) > 0):
		return liveRecords // Taking an instance does not depend on the children.
	case p.update != nil, moves && !p.onlyCopiesReport(s), len(p.create) > 0 && (s.ledger.Claimed() || len(awaited(s.ledger)) > 0):
		return allLive
	case len(p.create) > 0:
		return liveRecords // No pod has come up, and the names of an attempt's Job and access let them exist only once.
	}
	return cached
}

// onlyCopiesReport holds if the plan only shows that the runner has begun or ended. Neither is ever undone.
func (p *plan) onlyCopiesReport(s *runSnapshot) bool {
	said := s.ledger.Status.Report.BatchStatus
	return s.ledger.Reported() && p.status.BatchStatus == said && (said.Ended() || s.run.Status.BatchStatus == v1alpha1.Starting)
}

// versionsOf notes the versions that objects have before a write. One that does not exist yet has none.
func versionsOf(objects []client.Object) map[client.Object]string {
	versions := map[client.Object]string{}
	for _, object := range objects {
		versions[object] = object.GetResourceVersion()
	}
	return versions
}

// awaitCache waits up to a second for the cache to show the writes. Otherwise the event
// of each would cause a reconcile that plans them again. It only saves requests.
func awaitCache(ctx context.Context, cache client.Reader, written map[client.Object]string) {
	backoff := wait.Backoff{Duration: 2 * time.Millisecond, Factor: 2, Steps: 10}
	_ = wait.ExponentialBackoffWithContext(ctx, backoff, func(ctx context.Context) (bool, error) {
		maps.DeleteFunc(written, func(object client.Object, before string) bool {
			now := object.DeepCopyObject().(client.Object)
			if err := cache.Get(ctx, client.ObjectKeyFromObject(now), now, client.UnsafeDisableDeepCopy); err != nil {
				return before != ""
			}
			return now.GetResourceVersion() != before
		})
		return len(written) == 0, nil
	})
}
