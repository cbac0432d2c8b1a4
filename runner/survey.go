package runner

import (
	"context"
	"fmt"
	"slices"
)

// stepError blames a step for what happened before the flow reached it.
type stepError struct {
	step string
	err  error
}

func (e *stepError) Error() string { return e.err.Error() }
func (e *stepError) Unwrap() error { return e.err }

// survey squares the ledger with the definition and with the rows in the
// stores, which are the truth, before anything runs. It reports whether the
// stores know the instance as completed.
func (e *execution) survey(ctx context.Context) (completed bool, err error) {
	instance, _ := e.journal.snapshot()
	adopting := !instance.Flow.Surveyed
	if adopting {
		if e.launch.afresh {
			err = e.forgetCompleted(ctx)
		} else {
			completed, err = e.foundCompleted(ctx, e.launch.Instance)
		}
		if completed || err != nil {
			return completed, err
		}
		if err := e.eachWorker(e.graph.nodes, func(n *node) error { return e.adopt(ctx, &instance, n) }); err != nil {
			return false, err
		}
	}
	if from := instance.Flow.RestartFrom; from != "" && !instance.Flow.Rewound {
		if err := e.rewind(ctx, &instance, e.graph.byName[from]); err != nil {
			return false, err
		}
	}
	if adopting {
		err = e.graph.checkAdopted(&instance)
	} else {
		err = e.checkRecords(ctx, &instance)
	}
	if err == nil {
		err = e.leaveTakenUp(ctx)
	}
	if err != nil {
		return false, err
	}
	instance.Flow.Surveyed = true
	e.resumed = slices.ContainsFunc(instance.Steps, func(r StepRecord) bool { return r.Sequence > 0 })
	e.journal.update(func(i *Instance) { i.Steps, i.Context, i.Flow = instance.Steps, instance.Context, instance.Flow })
	return false, nil
}

func (e *execution) eachWorker(nodes []*node, do func(*node) error) error {
	for _, n := range nodes {
		if n.worker == nil {
			continue
		}
		if err := guard(func() error { return do(n) }); err != nil {
			return &stepError{n.Name, err}
		}
	}
	return nil
}

func (e *execution) load(ctx context.Context, n *node, key Key) (row Row, err error) {
	err = e.retrier(n).transientOnly().do(ctx, func() (err error) {
		row, err = n.worker.store().Load(ctx, key)
		return err
	})
	return row, err
}

// adopt makes a record from a step's row, as if from an earlier execution.
func (e *execution) adopt(ctx context.Context, instance *Instance, n *node) error {
	if n.worker.store() == nil {
		return nil
	}
	row, err := e.load(ctx, n, e.key(n.Name, 0))
	if err != nil {
		return err
	}
	if row.Sequence == 0 {
		instance.dropRecord(n.Name, row.Visit-1)
		return nil
	}
	found, err := decodeCheckpoint(row.Data)
	if err != nil {
		return err
	}
	record := StepRecord{
		Name: n.Name, Visit: row.Visit, Status: Stopped, Exit: ExitStatus{Code: ExitStopped}, Guarantee: n.worker.guarantee(),
		Counts: found.Counts, Progress: found.Progress, Visible: true, Sequence: row.Sequence, InStore: true, Pins: found.Pins,
	}
	if found.Stage == finished {
		record.Status, record.Exit, record.Pins = Completed, found.Exit, nil
		instance.Context = merged(instance.Context, found.Shared)
	}
	instance.Steps = append(instance.Steps, record)
	e.scope.log.Info("adopted a checkpoint that the ledger did not know", "step", n.Name, "read", found.Counts.Read)
	return nil
}

// dropRecord forgets a step, whose next visit will follow lastVisit.
func (i *Instance) dropRecord(step string, lastVisit int) {
	i.Steps = slices.DeleteFunc(i.Steps, func(r StepRecord) bool { return r.Name == step })
	if lastVisit <= 0 {
		return
	}
	if i.Flow.Discarded == nil {
		i.Flow.Discarded = map[string]int{}
	}
	i.Flow.Discarded[step] = lastVisit
}

// rewind discards the checkpoints of a step, those after it, and those of steps
// that the job no longer has.
func (e *execution) rewind(ctx context.Context, instance *Instance, from *node) error {
	onward := e.graph.onwardFrom(from)
	for _, n := range onward {
		delete(instance.Flow.Stops, n.Name)
	}
	for _, record := range slices.Clone(instance.Steps) {
		if e.graph.byName[record.Name] == nil {
			instance.dropRecord(record.Name, record.Visit)
		}
	}
	instance.Flow.Rewound = true
	return e.eachWorker(onward, func(n *node) error {
		record := instance.Step(n.Name)
		if _, isChild := n.worker.(ChildJob); isChild && record == nil {
			// The child may have rows that this ledger never knew. A later visit discards them.
			instance.dropRecord(n.Name, max(1, instance.Flow.Discarded[n.Name]))
		}
		if record == nil {
			return nil
		}
		if err := e.giveUp(ctx, n, *record); err != nil {
			return err
		}
		if store := n.worker.store(); store != nil {
			// An empty row for the next visit hides the old one from a fresh ledger.
			if _, _, err := e.claim(ctx, store, e.key(n.Name, record.Visit+1), e.retrier(n).transientOnly()); err != nil {
				return err
			}
		}
		instance.dropRecord(n.Name, record.Visit)
		return nil
	})
}

// giveUp fences a visit that will never be resumed and deletes what it staged.
func (e *execution) giveUp(ctx context.Context, n *node, record StepRecord) error {
	last, err := e.discardVisit(ctx, n, e.key(n.Name, record.Visit), record.Checkpoint)
	if parted, ok := n.worker.(*partitioned); ok && err == nil {
		return parted.giveUp(ctx, e, n, record, last)
	}
	return err
}

// discardVisit returns the visit's last checkpoint, which is inLedger unless the step has a store.
func (e *execution) discardVisit(ctx context.Context, n *node, key Key, inLedger []byte) (last checkpoint, err error) {
	claim, row := Claim{Key: key, Attempt: e.attempt()}, Row{Data: inLedger}
	if store := n.worker.store(); store != nil {
		if row, claim.Attempt, err = e.claim(ctx, store, claim.Key, e.retrier(n).transientOnly()); err != nil {
			return last, err
		}
	}
	if last, err = decodeCheckpoint(row.Data); err == nil {
		ctx = WithClaim(ctx, claim)
		err = n.eachOutput(last.States, func(output Rewindable, state State) error { return output.Discard(ctx, state) })
	}
	e.warn(e.scope.log, "staged files were left behind", err)
	return last, nil
}

// checkRecords refuses to go on from records that no longer hold.
func (e *execution) checkRecords(ctx context.Context, instance *Instance) error {
	for _, record := range instance.Steps {
		if n := e.graph.byName[record.Name]; record.halfDone() && record.Visible && (n == nil || n.worker == nil) {
			return &stepError{record.Name, WithReason(ReasonDefinitionChanged, fmt.Errorf(
				"step %q is half done and is no longer in the job; put it back, or remove what it wrote and restart with restartFrom", record.Name))}
		}
	}
	return e.eachWorker(e.graph.nodes, func(n *node) error {
		record := instance.Step(n.Name)
		if record == nil || record.Sequence == 0 {
			return nil
		}
		if record.halfDone() {
			if err := checkPins(n.Name, record.Pins, digests(n.Pins)); err != nil {
				return err
			}
		}
		if n.worker.store() == nil || !record.InStore {
			return nil
		}
		row, err := e.load(ctx, n, e.key(n.Name, 0))
		if row.Visit < record.Visit {
			row.Sequence = 0
		}
		if err == nil && row.Visit <= record.Visit && row.Sequence < record.Sequence {
			return checkpointLost(n.Name, row.Sequence, record.Sequence)
		}
		return err
	})
}

func (r *StepRecord) halfDone() bool {
	return r.Sequence > 0 && r.Status != Completed && r.Status != Abandoned
}
