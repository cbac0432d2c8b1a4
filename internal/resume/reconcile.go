// Package resume decides, before a job runs, which of its instance's earlier work stands. It refuses to go on
// where an edit of the job, a restored database or restartFrom would lose or repeat records.
package resume

import (
	"context"
	"slices"

	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/graph"
	"github.com/tranche-dev/tranche/internal/history"
	"github.com/tranche-dev/tranche/internal/ledger"
)

// Plan holds what is needed to work out where a launch goes on from.
type Plan struct {
	*history.History
	// These are copied from runner.Launch.
	RestartFrom, Confirm string
	Standing             bool
	// Afresh discards all that an earlier visit of a child job left in the stores.
	Afresh bool
	// Stuck is set if the execution before this one failed in a way that restartFrom mends.
	Stuck bool
	// GiveUp fences a visit that will never be resumed, and removes what it staged.
	GiveUp func(ctx context.Context, n *graph.Node, record ledger.StepRecord) error
}

// ErrAbandoned refuses to resume an instance that was given up.
var ErrAbandoned = &failure.Failure{
	Reason:  failure.NotRestartable,
	Message: "this instance was abandoned; to run it again, remove what it wrote and give a new instanceKey",
}

// Reconcile makes the ledger agree with the job as it is now, and with the rows in the
// stores, which are the truth. It reports whether the stores know the instance as completed.
func (p *Plan) Reconcile(ctx context.Context) (completed bool, err error) {
	instance := p.Journal.Snapshot()
	earlier, err := p.LoadSummary(ctx, p.Key.Instance)
	if err != nil {
		return false, err
	}
	adopting := !instance.Flow.Reconciled || p.outdated(&instance, earlier)
	if earlier != nil && earlier.Status == ledger.Abandoned {
		return false, ErrAbandoned
	}
	if adopting {
		if completed, err := p.completedBefore(ctx, earlier); completed || err != nil {
			return completed, err
		}
		if err := p.adoptAll(ctx, &instance, earlier); err != nil {
			return false, err
		}
	}
	if instance.Flow.Erasure != nil { // It was cut short, and comes before any other.
		p.keep(&instance)
		if _, err := p.erase(ctx); err != nil {
			return false, err
		}
		instance = p.Journal.Snapshot()
		if earlier, err = p.LoadSummary(ctx, p.Key.Instance); err != nil {
			return false, err
		}
	}
	if err := p.fenceEdited(ctx, &instance); err != nil {
		return false, err
	}
	p.followRenames(&instance)
	discarded, err := p.restartFrom(ctx, &instance)
	if err != nil {
		return false, err
	}
	for _, next := range []func() error{
		func() error {
			if adopting && earlier == nil {
				return checkAdopted(p.Graph, &instance)
			}
			return p.checkRecords(ctx, &instance, earlier)
		},
		func() error { return p.checkEdits(ctx, &instance) },
		func() error { return p.checkEmptied(ctx, &instance) },
		func() error { return p.giveUp(ctx, discarded) },
		func() error { return p.MarkTakenUp(ctx) },
	} {
		if err := next(); err != nil {
			return false, err
		}
	}
	instance.Flow.Reconciled, instance.Flow.Definitions = true, p.Graph.Definitions()
	p.keep(&instance)
	if instance.Flow.Erasure != nil {
		_, err = p.erase(ctx)
	} else if earlier != nil {
		err = p.Persist(ctx)
	}
	return false, err
}

// keep puts in the journal what has been worked out on a snapshot of it.
func (p *Plan) keep(instance *ledger.Instance) {
	p.Journal.Update(func(i *ledger.Instance) {
		i.Steps, i.Context, i.Flow, i.Overrides = instance.Steps, instance.Context, instance.Flow, instance.Overrides
	})
}

// completedBefore reports whether the stores know the instance as completed.
func (p *Plan) completedBefore(ctx context.Context, earlier *history.Summary) (bool, error) {
	switch {
	case p.Afresh:
		return false, p.ForgetCompleted(ctx)
	case earlier != nil && earlier.Flow.Erasure != nil:
		return false, nil
	case earlier == nil || earlier.Status != ledger.Completed:
		return p.Completed(ctx, p.Key.Instance)
	}
	// One of the job's other databases may not be the one that it completed in.
	for _, record := range earlier.Steps {
		n := p.Graph.ByName[record.Name]
		if n == nil || record.Load == nil || !record.InStore || record.Load.Definition != n.Definition() {
			continue
		}
		if found, err := p.HasRows(ctx, []*graph.Node{n}, p.Key.Instance); !found && n.Store != nil || err != nil {
			return false, err
		}
	}
	return true, nil
}

// outdated reports whether the summary has to take the ledger's place: another ledger has
// worked on the instance since, or its store was restored and took all that was written back with it.
func (p *Plan) outdated(instance *ledger.Instance, earlier *history.Summary) bool {
	if earlier == nil {
		return false
	}
	elsewhere := func(n *graph.Node) bool {
		return n.Appends() && (n.Store == nil || n.Guarantee != ledger.ExactlyOnce)
	}
	restored := earlier.Flow.Recorded < instance.Flow.Recorded && !slices.ContainsFunc(p.Graph.Nodes, elsewhere)
	if restored {
		p.Log.Warn("the job's database is behind its ledger, as after a restore, so the run goes on from what the database holds")
	}
	return restored || earlier.LedgerID != instance.LedgerID
}

// checkRecords refuses to go on from records that no longer hold.
func (p *Plan) checkRecords(ctx context.Context, instance *ledger.Instance, earlier *history.Summary) error {
	for _, record := range instance.Steps {
		if n := p.Graph.ByName[record.Name]; !record.Done() && record.Visible && (n == nil || n.Kind == graph.Control) {
			return failure.InStep(record.Name, failure.Errorf(failure.DefinitionChanged,
				"step %q is half done and is no longer in the job; put it back, or give its work up with restartFrom", record.Name))
		}
	}
	return graph.EachWorker(p.Graph.Nodes, func(n *graph.Node) error {
		record := instance.Step(n.Name)
		if record == nil || record.Sequence == 0 {
			return nil
		}
		if !record.Done() {
			if err := ledger.CheckPins(n.Name, record.Pins, ledger.Digests(n.Pins)); err != nil {
				return err
			}
		}
		// Only the summary vouches for a step that was renamed.
		if n.Store != nil && !record.InStore && record.Done() && instance.Flow.Recorded > 0 && earlier == nil {
			return failure.CheckpointBehind(n.Name, 0, record.Sequence)
		}
		if n.Store == nil || !record.InStore {
			return nil
		}
		row, err := n.LatestRow(ctx, p.Attempt, p.Key.Instance)
		if row.Visit < record.Visit {
			row.Sequence = 0
		}
		if err == nil && row.Visit > record.Visit {
			return failure.Errorf(failure.CheckpointLost,
				"another run has begun to do step %q again; restart that run, or this one with restartFrom: %s", n.Name, n.Name)
		}
		if err == nil && row.Visit <= record.Visit && row.Sequence < record.Sequence {
			return failure.CheckpointBehind(n.Name, row.Sequence, record.Sequence)
		}
		return err
	})
}
