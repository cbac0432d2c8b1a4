package history

import (
	"context"

	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/ledger"
)

// An instance's own row says that it is completed, or that its run took up
// another instance, which it then names. Either stays true when the ledger is lost.

const takenUpState = "takenUp"

// Completed looks in each store for an instance's own row.
func (h *History) Completed(ctx context.Context, instance string) (found bool, err error) {
	var takenUp string
	for _, store := range h.stepStores() {
		last, stage, err := store.load(ctx, checkpoint.InstanceRow(h.Key, instance))
		if err == nil {
			_, err = decodeState(last, takenUpState, &takenUp)
		}
		if err != nil || stage == checkpoint.Finished {
			return err == nil, err
		}
	}
	if takenUp == "" || instance != h.Key.Instance {
		return false, nil
	}
	found, err = h.Completed(ctx, takenUp)
	if found || err != nil {
		return found, err
	}
	return false, failure.Errorf(failure.LedgerLost, "this run took up the unfinished instance %s under a ledger that is gone; "+
		"restart the run that began that instance, or remove what it wrote and give a new instanceKey", takenUp)
}

// MarkTakenUp keeps a run that resumes another's instance from ever starting its own.
func (h *History) MarkTakenUp(ctx context.Context) error {
	stores := h.stepStores()
	if h.InsteadOf == "" || len(stores) == 0 {
		return nil
	}
	position, err := holding(takenUpState, h.Key.Instance)
	if err != nil {
		return err
	}
	return h.mark(ctx, stores[0], h.InsteadOf, position)
}

// MarkCompleted writes the instance's row to the first store that it has committed in.
func (h *History) MarkCompleted(ctx context.Context) error {
	instance := h.Journal.Snapshot()
	for _, n := range h.Graph.Nodes {
		if record := instance.Step(n.Name); n.Store != nil && record != nil && record.Sequence > 0 {
			row, err := h.storeOf(n.Store, n).open(ctx, checkpoint.InstanceRow(h.Key, h.Key.Instance))
			if err != nil {
				return err
			}
			return row.Finish(ctx, ledger.Position{Counts: instance.Counts()})
		}
	}
	return nil
}

// ForgetCompleted is for an undo, and for a child job whose step starts afresh. Its claim ends a mark that is on its way.
func (h *History) ForgetCompleted(ctx context.Context) error {
	for _, store := range h.stepStores() {
		row, err := store.open(ctx, checkpoint.InstanceRow(h.Key, h.Key.Instance))
		if err == nil && row.Stage() == checkpoint.Finished {
			err = row.Save(ctx, ledger.Position{})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (h *History) mark(ctx context.Context, in store, instance string, position ledger.Position) error {
	row, err := in.open(ctx, checkpoint.InstanceRow(h.Key, instance))
	if err == nil {
		err = row.Save(ctx, position)
	}
	if err != nil {
		return failure.InStep(in.step.Name, err)
	}
	return nil
}
