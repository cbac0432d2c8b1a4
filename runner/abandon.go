package runner

import (
	"cmp"
	"context"
	"errors"

	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/internal/dryrun"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/graph"
	"github.com/tranche-dev/tranche/internal/ledger"
	"github.com/tranche-dev/tranche/internal/partition"
)

// abandon gives the instance up. What cannot be cleared away does not prevent
// that, unless it is the only copy of something.
func (e *execution) abandon(ctx context.Context) cursor {
	ctx = e.jobScope("").within(ctx)
	if !e.Journal.Snapshot().Flow.Reconciled {
		e.Warn(e.Log, "the job's databases were not searched for this instance", e.plan.AdoptToAbandon(ctx))
	}
	instance := e.Journal.Snapshot()
	if len(instance.Steps) == 0 && instance.Execution == 1 {
		return e.unsuccessful(ctx, "", failure.Errorf(ReasonInvalidParameters, "no instance with these parameters and targets is unfinished"))
	}
	if err := e.clearGivenUp(ctx); err != nil {
		return e.unsuccessful(ctx, "", err)
	}
	e.Warn(e.Log, "the ending was recorded only in the ledger", e.plan.Record(ctx, nil, Abandoned))
	result := ended(Abandoned, "")
	result.Exit.Description = "the instance was given up, and what it committed stays"
	return result
}

// clearGivenUp removes what the steps that the flow moved past had staged. It fails only if that is the one copy of something.
func (e *execution) clearGivenUp(ctx context.Context) error {
	return graph.EachWorker(e.Nodes, func(n *graph.Node) error {
		record := e.Journal.Step(n.Name)
		if record.Name == "" || record.Status == Completed || dryrun.On(ctx) {
			return nil
		}
		err := e.giveUp(ctx, n, record)
		if err != nil && (n.HoldsMessages(record) || failure.ReasonOf(err) == ReasonMessagesStaged) {
			return failure.Errorf(ReasonMessagesStaged, "step %q holds the only copy of its messages in files "+
				"that could not be published: %w; mend that and try again", n.Name, err)
		}
		e.Warn(e.Log, "what the step had staged was left behind", err)
		return nil
	})
}

func (c *ChunkStep[I, O]) sealEarly(ctx context.Context, s *stepRun) (err error) {
	r := &chunkRun[I, O]{ChunkStep: c, s: s, staged: s.outputs(), current: s.checkpoint.Data}
	defer func() { err = cmp.Or(err, r.close()) }()
	if err := r.open(ctx); err != nil {
		return err
	}
	return r.seal(ctx)
}

// giveUp fences a visit that will never be resumed and removes what it staged.
func (e *execution) giveUp(ctx context.Context, at *graph.Node, record StepRecord) error {
	n := e.nodes[at.Name]
	if child, ok := n.worker.(ChildJob); ok {
		return child.giveUp(ctx, e, n, record)
	}
	key := e.StepKey(n.Name, record.Visit)
	last, err := e.discardVisit(ctx, n, key, record)
	parted, ok := n.worker.(*partitioned)
	if !ok || err != nil {
		return err
	}
	return partition.EachUnfinished(ctx, e.Attempt, e.launch.Cluster, record, last, func(part Part, saved StepRecord) error {
		if n.Store == nil && saved.Checkpoint == nil {
			return nil
		}
		job, err := parted.partJob(e.job, n.Step, part)
		if err != nil {
			return err
		}
		steps, err := job.link(&Launch{Redact: e.Redact})
		if err == nil {
			key.Partition = part.Name
			_, err = e.discardVisit(ctx, steps.nodes[n.Name], key, saved)
		}
		return err
	})
}

// discardVisit returns the visit's last position. Messages that have left their queue are published first.
func (e *execution) discardVisit(ctx context.Context, n *node, key Key, record StepRecord) (position, error) {
	s := newStepRun(e, n, key, record)
	defer s.scope.files.Release()
	ctx = s.scope.within(ctx)
	// Its row may be behind the record, or in a store that the step no longer has.
	if err := s.checkpoint.Open(ctx, 0); failure.ReasonOf(err) == ReasonCheckpointLost {
		e.Warn(e.Log, "staged files were left behind", err)
		return position{}, nil
	} else if err != nil {
		return position{}, err
	}
	ctx = checkpoint.WithClaim(ctx, s.checkpoint.Claim)
	if worker, ok := n.worker.(chunkWorker); ok && n.Drains && s.checkpoint.Sequence() > 0 && s.checkpoint.Stage() != checkpoint.Finished &&
		len(n.outputs()) > 0 {
		if err := s.publishEarly(ctx, worker); err != nil {
			return s.checkpoint.Data, WithReason(ReasonMessagesStaged, err)
		}
	}
	s.restoreContexts(s.checkpoint.Data)
	s.clearUp(ctx)
	s.discardEveryAttempt(ctx)
	return s.checkpoint.Data, nil
}

// discardEveryAttempt removes the files of a visit that is given up, also those that no checkpoint has listed.
func (s *stepRun) discardEveryAttempt(ctx context.Context) {
	ctx = checkpoint.WithClaim(ctx, Claim{Key: s.checkpoint.Key})
	for name, output := range s.outputs() {
		if _, ok := As[Reserver](output); ok {
			err := failure.Guard(func() error { return output.Discard(ctx, s.checkpoint.Data.States[name]) })
			s.e.Warn(s.scope.log, "staged files were left behind", err)
		}
	}
}

func (s *stepRun) publishEarly(ctx context.Context, worker chunkWorker) error {
	if s.checkpoint.Stage() == checkpoint.Working {
		if err := ledger.CheckPins(s.Name, s.checkpoint.Data.Pins, s.pins); err != nil && s.checkpoint.Key.Partition == "" {
			return err
		}
		s.restoreContexts(s.checkpoint.Data)
		s.setInfo(func(info *StepInfo) { info.Counts = s.checkpoint.Data.Counts })
		if err := worker.sealEarly(ctx, s); err != nil {
			return err
		}
	}
	return s.checkpoint.Publish(func(sealed position) error { return s.publish(ctx, sealed.States) })
}

// giveUp abandons the instance of a child job that is unfinished.
func (c ChildJob) giveUp(ctx context.Context, e *execution, n *node, record StepRecord) error {
	if record.Child == nil || record.Child.Status == Completed || record.Child.Status == Abandoned {
		return nil
	}
	s := newStepRun(e, n, e.StepKey(n.Name, record.Visit), record)
	if err := s.checkpoint.Open(ctx, record.Sequence); err != nil {
		return err
	}
	job, launch, err := c.prepare(s.scope.within(ctx), s)
	if err != nil {
		return err
	}
	launch.Abandon, launch.Fail, launch.Token = true, nil, ""
	result, err := job.Run(ctx, launch)
	if err == nil && result.Failure != nil {
		err = WithReason(result.Failure.Reason, errors.New(result.Failure.Message))
	}
	return err
}
