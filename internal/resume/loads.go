package resume

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/tranche-dev/tranche/internal/attempt"
	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/graph"
	"github.com/tranche-dev/tranche/internal/ledger"
)

// repeats reports whether a later load would add the same input in the same place as an earlier one.
func repeats(earlier, later *ledger.LoadRecord) bool {
	return earlier != nil && later != nil && earlier.Source != "" && earlier.Source == later.Source && earlier.WroteTo(later.Targets)
}

// changedValue returns the first name that both maps have, with different values.
func changedValue(before, now map[string]string) string {
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if value, has := now[name]; has && value != before[name] {
			return name
		}
	}
	return ""
}

// CheckLoad refuses to go on with a half-done step if the rest would not fit what is written. It gets the
// step's open checkpoint and the counts that the ledger knows, and returns the load to commit from now on.
func (p *Plan) CheckLoad(ctx context.Context, n *graph.Node, row *ledger.Checkpoint, known ledger.Counts) (*ledger.LoadRecord, error) {
	before, load := row.Data.Load, n.LoadRecord(p.Parameters)
	if load == nil {
		return nil, nil
	}
	load.Drained = before != nil && before.Drained
	if before != nil && row.Stage() != checkpoint.Working {
		load = new(*before) // The work is done, by the definition of that time.
	}
	if before != nil && row.Stage() == checkpoint.Working && (n.Kind == graph.Parts || row.Data.Counts.Commit > 0) {
		load.Marks = slices.DeleteFunc(load.Marks, func(mark string) bool { return !slices.Contains(before.Marks, mark) })
		field := cmp.Or(ledger.ChangedField(before.Mapping, load.Mapping), changedValue(before.Remedies, load.Remedies))
		if name := changedValue(before.Parameters, load.Parameters); name != "" {
			field = "parameter " + name
		}
		code := attempt.Code("mapping", row.Key.Hash(), row.Sequence(), load.Mapping, load.Remedies, load.Parameters)
		if field != "" && !p.Confirmed(code) {
			return load, failure.Unconfirmed(code, failure.DefinitionChanged, "step %q is half done and its %s has changed, "+
				"so its records would be mapped in two ways; change it back, or do the step again with restartFrom: %s; "+
				"if the change alters none of the records that are done, go on with confirm: %s", n.Name, field, n.Name, code)
		}
	}
	if load.Drained || row.Sequence() == 0 || len(row.Data.Stagings) > 0 && row.Stage() == checkpoint.Working {
		return load, nil
	}
	var err error
	load.Drained, err = p.checkRowsStay(ctx, n, row.Key.Visit, max(known.Write, row.Data.Counts.Write))
	return load, err
}

// checkRowsStay refuses to count on rows that are gone. It reports whether the user has said that others take them away.
func (p *Plan) checkRowsStay(ctx context.Context, n *graph.Node, visit int, written int64) (drained bool, err error) {
	if written == 0 || !n.Load.Fills {
		return false, nil
	}
	if empty, err := n.TargetsEmpty(ctx, p.Attempt); !empty || err != nil {
		return false, err
	}
	code := attempt.Code("drained", p.StepKey(n.Name, visit).Hash())
	if p.Confirmed(code) {
		return true, nil
	}
	return false, failure.Unconfirmed(code, failure.CheckpointLost, "step %q has written %d records, but its table is empty; "+
		"load them again with restartFrom: %s; if another program takes the rows out as they come, go on with confirm: %s",
		n.Name, written, n.Name, code)
}

// checkEmptied applies checkRowsStay to the completed steps whose rows no later step of the job can have taken.
func (p *Plan) checkEmptied(ctx context.Context, instance *ledger.Instance) error {
	for s := range slices.Backward(instance.Steps) {
		record := &instance.Steps[s]
		n := p.Graph.ByName[record.Name]
		if n == nil || n.Load == nil || record.Load == nil {
			continue
		}
		if record.Visible && (!n.WritesItems || n.Appends() && n.Load.Empty == nil) {
			break
		}
		if record.Status != ledger.Completed || n.AllowStartIfComplete || record.Load.Drained ||
			!slices.Equal(record.Load.Targets, n.Load.Targets) {
			continue
		}
		load := *record.Load
		var err error
		load.Drained, err = p.checkRowsStay(ctx, n, record.Visit, record.Counts.Write)
		if err != nil {
			return failure.InStep(n.Name, err)
		}
		record.Load = &load
	}
	return nil
}
