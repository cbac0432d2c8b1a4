package controller

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

// sibling is an instance that a run may have to take up, or take state from.
type sibling struct {
	ledger *v1alpha1.BatchLedger
	held   bool
}

// siblingIndex finds anonymous ledgers by job. One that is settled matters only
// to a later run of the same name, and a job may have thousands.
const siblingIndex = "siblingOf"

func siblingKeys(object client.Object) []string {
	ledger, ok := object.(*v1alpha1.BatchLedger)
	if !ok || ledger.Labels[labelAnonymous] == "" {
		return nil
	}
	job := ledger.Spec.JobName
	if !settledInstance(ledger) {
		return []string{job}
	}
	return []string{job + "/" + ledger.Spec.Origin.Name, job + "/" + ledger.Spec.Holder.Name}
}

func (s *situation) loadAnonymous(ctx context.Context, cache, live client.Reader) error {
	switch job := s.resolved.job; {
	case !carriesState(job) && (job == nil || s.run.Status.Instance != "" || s.run.Spec.InstanceKey != ""):
		return nil
	case carriesState(job) || takesTurns(job):
		return s.listSiblings(ctx, live)
	}
	return s.recallSiblings(ctx, cache, live)
}

// listSiblings is for runs that follow one another, and must know exactly how the one before ended.
func (s *situation) listSiblings(ctx context.Context, live client.Reader) error {
	var ledgers v1alpha1.BatchLedgerList
	err := live.List(ctx, &ledgers, client.InNamespace(s.run.Namespace), client.MatchingLabels{labelJob: s.run.Spec.JobName, labelAnonymous: "true"})
	for i := 0; i < len(ledgers.Items) && err == nil; i++ {
		found := sibling{ledger: &ledgers.Items[i]}
		if !instanceStatus(found.ledger).Ended() {
			found.held, err = held(ctx, live, found.ledger)
		}
		s.anonymous = append(s.anonymous, found)
	}
	return err
}

// recallSiblings is for runs that work side by side, where a list for each would read all the others' ledgers.
// The cache has every ledger that a runner has worked on.
func (s *situation) recallSiblings(ctx context.Context, cache, live client.Reader) error {
	// Ledgers move from the first key to the second, so this order misses none.
	for _, key := range []string{s.run.Spec.JobName, s.run.Spec.JobName + "/" + s.run.Name} {
		var ledgers v1alpha1.BatchLedgerList
		if err := cache.List(ctx, &ledgers, client.InNamespace(s.run.Namespace), client.MatchingFields{siblingIndex: key}, client.UnsafeDisableDeepCopy); err != nil {
			return err
		}
		for _, ledger := range pointers(ledgers.Items) {
			found, err := confirmSibling(ctx, cache, live, ledger)
			if err != nil {
				return err
			}
			if found.ledger != nil {
				s.anonymous = append(s.anonymous, found)
			}
		}
	}
	return nil
}

// confirmSibling asks the API server about a ledger that no run is known to work on. The result has no ledger if it is gone.
func confirmSibling(ctx context.Context, cache, live client.Reader, ledger *v1alpha1.BatchLedger) (sibling, error) {
	// Runs reach the cache in order, so it has every ending that was shown before the run which now asks.
	if atWork, err := held(ctx, cache, ledger); err != nil || atWork && !instanceStatus(ledger).Ended() {
		return sibling{ledger, atWork}, err
	}
	for {
		// The run is read first. The other way round, one that completes in between would seem to have been interrupted.
		atWork, err := held(ctx, live, ledger)
		if err != nil {
			return sibling{}, err
		}
		current, err := find[v1alpha1.BatchLedger](ctx, live, ledger.Namespace, ledger.Name)
		if current == nil {
			return sibling{}, err
		}
		if current.Spec.Execution.Token == ledger.Spec.Execution.Token {
			return sibling{current, atWork && !instanceStatus(current).Ended()}, nil
		}
		ledger = current
	}
}
