package controller

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

// freshness says how much of a situation comes from the API server, and not from the cache.
type freshness int

const (
	cached freshness = iota
	// liveRecords are the run, its job and its ledgers.
	liveRecords
	// allLive adds its children, for which the API server searches the whole namespace.
	allLive
)

// needs returns how fresh the situation must be for the plan to be carried out.
// The cache will do only where it cannot mislead, however far it is behind.
func (p *plan) needs(s *situation) freshness {
	stored := &s.run.Status
	moves := p.status.BatchStatus != stored.BatchStatus || p.status.Instance != stored.Instance ||
		!equality.Semantic.DeepEqual(p.status.Executions, stored.Executions)
	// A settled run never needs its access again. Anything else may belong to a later execution or attempt.
	if slices.ContainsFunc(p.remove, func(object client.Object) bool { return !settled(stored) || !slices.Contains(s.access, object) }) {
		return allLive
	}
	switch holding := holds(s.run, s.ledger); {
	case !holding && (moves || p.update != nil || len(p.create) > 0):
		return liveRecords // Taking an instance does not depend on the children.
	case p.update != nil, moves && !p.relays(s), len(p.create) > 0 && (claimed(s.ledger) || len(awaited(s.ledger)) > 0):
		return allLive
	case len(p.create) > 0:
		return liveRecords // No pod has come up, and the names of an attempt's Job and access let them exist only once.
	}
	return cached
}

// relays reports whether the plan passes on that the runner has begun or ended, neither of which is ever taken back.
func (p *plan) relays(s *situation) bool {
	said := s.ledger.Status.Report.BatchStatus
	return reported(s.ledger) && p.status.BatchStatus == said && (said.Ended() || s.run.Status.BatchStatus == v1alpha1.Starting)
}

// sighting is an object as it was before a write. One that did not exist has no version.
type sighting struct {
	object  client.Object
	version string
}

func sight(objects ...client.Object) (seen []sighting) {
	for _, object := range objects {
		seen = append(seen, sighting{object, object.GetResourceVersion()})
	}
	return seen
}

// awaitCache gives the cache a second to learn of writes, so that their events
// do not each bring a reconcile that plans them again. It only saves requests.
func awaitCache(ctx context.Context, cache client.Reader, written []sighting) {
	_ = wait.ExponentialBackoffWithContext(ctx, wait.Backoff{Duration: 2 * time.Millisecond, Factor: 2, Steps: 10}, func(ctx context.Context) (bool, error) {
		written = slices.DeleteFunc(written, func(old sighting) bool {
			now := old.object.DeepCopyObject().(client.Object)
			if err := cache.Get(ctx, client.ObjectKeyFromObject(now), now, client.UnsafeDisableDeepCopy); err != nil {
				return old.version != ""
			}
			return now.GetResourceVersion() != old.version
		})
		return len(written) == 0, nil
	})
}
