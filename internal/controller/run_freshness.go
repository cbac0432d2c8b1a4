package controller

import (
	"context"
	"maps"
	"reflect"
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
	stored, moves := &s.run.Status, p.moves(s)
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

// moves reports whether the plan takes the run to another stage of its life.
func (p *plan) moves(s *runSnapshot) bool {
	stored := &s.run.Status
	return p.status.BatchStatus != stored.BatchStatus || p.status.Instance != stored.Instance ||
		!equality.Semantic.DeepEqual(p.status.Executions, stored.Executions)
}

// confirmed returns the records that the API server has just given or taken, if the plan was a step of a launch.
func (p *plan) confirmed(s *runSnapshot) []client.Object {
	if s.fresh == cached || s.job == nil || holds(s.run, s.ledger) {
		return nil
	}
	return append(p.writes(), s.run, s.job)
}

// knownFirst spares the later steps of a launch their reads. It asks the API
// server only for an object that is not known, or whose spec the cache shows otherwise.
type knownFirst struct {
	client.Reader
	cache client.Reader
	known []client.Object
}

func (r knownFirst) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	for _, object := range r.known {
		if object.GetName() != key.Name || reflect.TypeOf(object) != reflect.TypeOf(into) {
			continue
		}
		inCache := object.DeepCopyObject().(client.Object)
		if r.cache.Get(ctx, key, inCache, client.UnsafeDisableDeepCopy) == nil && sameSpec(inCache, object) {
			reflect.ValueOf(into).Elem().Set(reflect.ValueOf(object.DeepCopyObject()).Elem())
			return nil
		}
	}
	return r.Reader.Get(ctx, key, into, options...)
}

func sameSpec(a, b client.Object) bool {
	return a.GetUID() == b.GetUID() && a.GetGeneration() == b.GetGeneration()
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
