package controller

import (
	"context"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/history"
	"github.com/tranche-dev/tranche/internal/instance"
	"github.com/tranche-dev/tranche/internal/view"
)

// sibling is an instance that a run may have to take up, or take state from.
type sibling struct {
	ledger *v1alpha1.BatchLedger
	held   bool
}

func byRun(job, run string) string     { return job + "/" + run }
func byValue(job, value string) string { return job + "=" + value }
func byKey(job, key string) string     { return job + "#" + key }

func siblingKeys(object client.Object) []string {
	ledger, ok := object.(*v1alpha1.BatchLedger)
	if !ok || partOf(ledger) != "" || ledger.Spec.Execution.DryRun != nil {
		return nil
	}
	job, execution := ledger.Spec.JobName, &ledger.Spec.Execution
	keys := []string{byRun(job, ledger.Spec.Origin.Name), byRun(job, ledger.Spec.Holder.Name)}
	if ledger.Labels[labelAnonymous] != "" && !instanceIsFinal(ledger) {
		keys = append(keys, job)
	}
	if ledger.Labels[labelAnonymous] == "" || instance.Parameters(execution).Identify() {
		keys = append(keys, byKey(job, ptr.Deref(execution.InstanceKey, "")))
	}
	for _, parameter := range execution.Parameters {
		if !parameter.NonIdentifying {
			keys = append(keys, byValue(job, parameter.Value))
		}
	}
	return keys
}

func (s *runSnapshot) loadSiblings(ctx context.Context, cache, live client.Reader) (err error) {
	job := s.resolved.job
	switch {
	case instance.CarriesState(job):
		return s.loadSiblingsLive(ctx, live)
	case job == nil || s.resolved.problems != nil || s.run.Status.Instance != "":
		return nil //nolint:nilerr // The planner refuses an invalid job.
	case s.run.Spec.InstanceKey != "":
	case takesTurns(job):
		err = s.loadSiblingsLive(ctx, live)
	default:
		err = s.loadSiblingsCached(ctx, cache, live)
	}
	if err != nil {
		return err
	}
	return s.loadSameIdentity(ctx, cache)
}

// loadSameIdentity finds the instances that had the run's identity before the job's parameters were edited.
// One that the cache lacks is found by the runner, in the job's database.
func (s *runSnapshot) loadSameIdentity(ctx context.Context, cache client.Reader) error {
	job, spec, run := s.resolved.job, &s.run.Spec, s.runOf(s.originOf(nil))
	parameters, err := definition.Parameters(job, spec.Parameters, run)
	request := definition.Request(job, parameters, spec.InstanceKey, run)
	if err != nil || request.Anonymous() {
		return nil //nolint:nilerr // The planner refuses the run.
	}
	related := byKey(job.Name, spec.InstanceKey)
	for i, parameter := range parameters {
		if request.Values[i].Role == history.Chosen && spec.InstanceKey == "" {
			related = byValue(job.Name, parameter.Value)
		}
	}
	for _, key := range []string{related, byRun(job.Name, s.run.Name)} {
		ledgers, err := listLedgers(ctx, cache, s.run.Namespace, client.MatchingFields{siblingIndex: key})
		if err != nil {
			return err
		}
		for _, ledger := range ledgers {
			if ledger.Labels[labelAnonymous] == "" || instanceIsFinal(ledger) {
				s.siblings = append(s.siblings, sibling{ledger: ledger})
			}
		}
	}
	return nil
}

// loadSiblingsLive is for runs that follow one another, and must know exactly how the one before ended.
func (s *runSnapshot) loadSiblingsLive(ctx context.Context, live client.Reader) error {
	ledgers, err := listLedgers(ctx, live, s.run.Namespace, client.MatchingLabels{labelJob: s.run.Spec.JobName, labelAnonymous: "true"})
	for i := 0; i < len(ledgers) && err == nil; i++ {
		found := sibling{ledger: ledgers[i]}
		if !view.InstanceStatus(found.ledger).Ended() {
			found.held, err = held(ctx, live, found.ledger)
		}
		s.siblings = append(s.siblings, found)
	}
	return err
}

// loadSiblingsCached is for runs that work side by side, where a list for each would read all the others' ledgers.
// The cache has every ledger that a runner has worked on.
func (s *runSnapshot) loadSiblingsCached(ctx context.Context, cache, live client.Reader) error {
	for _, key := range []string{s.run.Spec.JobName, byRun(s.run.Spec.JobName, s.run.Name)} {
		ledgers, err := listLedgers(ctx, cache, s.run.Namespace, client.MatchingFields{siblingIndex: key})
		if err != nil {
			return err
		}
		for _, ledger := range ledgers {
			found, err := confirmSibling(ctx, cache, live, ledger)
			if err != nil {
				return err
			}
			if found.ledger != nil {
				s.siblings = append(s.siblings, found)
			}
		}
	}
	return nil
}

// confirmSibling asks the API server about a ledger that no run is known to work on. The result has no ledger if it is gone.
func confirmSibling(ctx context.Context, cache, live client.Reader, ledger *v1alpha1.BatchLedger) (sibling, error) {
	// Runs reach the cache in order, so it has every ending that was shown before the run which now asks.
	if atWork, err := held(ctx, cache, ledger); err != nil || atWork && !view.InstanceStatus(ledger).Ended() {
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
			return sibling{current, atWork && !view.InstanceStatus(current).Ended()}, nil
		}
		ledger = current
	}
}

// ledgerWithState returns the ledger that holds the job's latest state, or nil.
func ledgerWithState(ledgers []*v1alpha1.BatchLedger) (last *v1alpha1.BatchLedger) {
	for _, ledger := range ledgers {
		if left := ledger.Status.Report.State; left != nil && (last == nil || left.Generation > last.Status.Report.State.Generation) {
			last = ledger
		}
	}
	return last
}

// latestState is the job state that an execution starts from. It has the turn, so no other run can change that.
func (p *planner) latestState() *v1alpha1.State {
	ledgers := make([]*v1alpha1.BatchLedger, len(p.siblings))
	for i, sibling := range p.siblings {
		ledgers[i] = sibling.ledger
	}
	if last := ledgerWithState(ledgers); last != nil {
		return last.Status.Report.State.DeepCopy()
	}
	return nil
}
