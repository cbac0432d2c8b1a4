package sql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/internal/connect/mapping"
	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

// mirrorWriter applies a chunk's changes. Where no constraint can tell, it writes only what they add up to for each row.
type mirrorWriter struct {
	stateless
	// batches hold what is still to be written, and touched has them in order. At most one of those is for an ordered table.
	batches map[*mirrored]*rowBatch
	touched []*rowBatch
	ordered *rowBatch
	key     []byte
}

// Overwrites implements [runner.Overwriter].
func (*mirrorWriter) Overwrites() bool { return true }

// rowWrite is how a row is written. A batch takes the kinds in this order.
type rowWrite int

const (
	deletion rowWrite = iota
	// A patch updates only some of the columns, or the key.
	patch
	upsertion
	insertion
	// nothing is left of a row that came and went.
	nothing
)

type rowEffect struct {
	write       rowWrite
	values, was []record.Value
}

// rowBatch is the effects on a table's rows, which has each row once.
type rowBatch struct {
	*mirrored
	effects []rowEffect
	byKey   map[string]int
	// indexed counts the effects that byKey has. Insertions, as of a first copy, need no entry until something else follows.
	indexed int
}

func (w *mirrorWriter) Write(ctx context.Context, changes []change) error {
	w.batches, w.touched, w.ordered = map[*mirrored]*rowBatch{}, nil, nil
	err := w.db.Write(ctx, func(session sqldriver.Session) error {
		for i := range changes {
			if err := w.add(ctx, session, &changes[i]); err != nil {
				return err
			}
		}
		return w.flushAll(ctx, session)
	})
	w.batches, w.touched, w.ordered = nil, nil, nil
	if runner.IsBadItem(err) { // A copy that left out a change would never be equal again.
		return fmt.Errorf("%s; mend the target's table and restart; or, if its rows were changed by others, copy the tables again with restartFrom: %s",
			strings.Replace(err.Error(), sqldriver.ErrLosesDigits.Error(), "it would lose digits", 1), runner.StepFrom(ctx).Name)
	}
	return err
}

func (w *mirrorWriter) flushAll(ctx context.Context, session sqldriver.Session) error {
	for _, b := range w.touched {
		if err := b.flush(ctx, session); err != nil {
			return err
		}
	}
	return nil
}

func (w *mirrorWriter) add(ctx context.Context, session sqldriver.Session, c *change) error {
	if c.Operation == sqldriver.Truncate {
		if err := w.flushAll(ctx, session); err != nil {
			return err
		}
		return w.truncate(ctx, session, mapping.Each(c.Tables, func(at int) *mirrored { return c.tables[at] }))
	}
	table := c.tables[c.Table]
	b := w.batches[table]
	if b == nil {
		if len(w.touched) > 0 && !slices.Contains(c.tables, w.touched[len(w.touched)-1].mirrored) { // The tables were described anew.
			if err := w.flushAll(ctx, session); err != nil {
				return err
			}
		}
		b = &rowBatch{mirrored: table, byKey: map[string]int{}}
		w.batches[table], w.touched = b, append(w.touched, b)
	}
	effect := effectOf(c)
	if table.ordered && w.ordered != nil && (w.ordered != b || len(b.effects) > 0 && b.effects[0].write != effect.write) {
		if err := w.ordered.flush(ctx, session); err != nil {
			return err
		}
	}
	switch {
	case table.ordered:
		w.ordered, b.effects = b, append(b.effects, effect)
	case effect.was != nil: // It is about two keys.
		if err := b.flush(ctx, session); err != nil {
			return err
		}
		b.effects = append(b.effects, effect)
		return b.flush(ctx, session)
	case effect.write == insertion && b.indexed == 0:
		b.effects = append(b.effects, effect)
	default:
		w.merge(b, effect)
	}
	return nil
}

func effectOf(c *change) rowEffect {
	switch {
	case c.Operation == sqldriver.Delete:
		return rowEffect{write: deletion, values: c.Values}
	case c.Operation == sqldriver.Insert:
		return rowEffect{write: insertion, values: c.Values}
	case c.Was != nil || slices.ContainsFunc(c.Values, record.Value.IsAbsent):
		return rowEffect{patch, c.Values, c.Was}
	}
	return rowEffect{write: upsertion, values: c.Values}
}

func (w *mirrorWriter) keyOf(b *rowBatch, values []record.Value) []byte {
	w.key = w.key[:0]
	for _, slot := range b.keys {
		w.key = append(values[slot].AppendText(w.key), 0) // The source has no text with that byte.
	}
	return w.key
}

// merge adds an effect to what the batch has for its row.
func (w *mirrorWriter) merge(b *rowBatch, next rowEffect) {
	for ; b.indexed < len(b.effects); b.indexed++ {
		b.byKey[string(w.keyOf(b, b.effects[b.indexed].values))] = b.indexed
	}
	at, known := b.byKey[string(w.keyOf(b, next.values))]
	if !known {
		b.byKey[string(w.key)], b.indexed, b.effects = len(b.effects), b.indexed+1, append(b.effects, next)
		return
	}
	so := &b.effects[at]
	switch {
	case next.write == deletion && so.write == insertion:
		next.write = nothing
	case next.write == insertion && so.write == deletion: // The old row must still go.
		b.byKey[string(w.key)], b.indexed, b.effects = len(b.effects), b.indexed+1, append(b.effects, next)
		return
	case next.write == patch:
		next = rowEffect{write: so.write, values: overlay(so.values, next.values)}
	case next.write == upsertion && so.write == insertion:
		next.write = insertion
	}
	*so = next
}

// overlay leaves both rows as they are, since a retry passes them again.
func overlay(under, over []record.Value) []record.Value {
	values := slices.Clone(over)
	for i, value := range values {
		if value.IsAbsent() {
			values[i] = under[i]
		}
	}
	return values
}

func (b *rowBatch) flush(ctx context.Context, session sqldriver.Session) (err error) {
	var items [nothing + 1][]record.Record
	var patches []rowEffect
	for _, effect := range b.effects {
		items[effect.write] = append(items[effect.write], record.Record{Schema: b.schema, Values: effect.values})
		if effect.write == patch {
			patches = append(patches, effect)
		}
	}
	b.effects, b.indexed = b.effects[:0], 0
	clear(b.byKey)
	if b.Absent {
		return nil
	}
	if items[deletion] != nil {
		err = b.upserts.delete(ctx, session, items[deletion])
	}
	if patches != nil && err == nil {
		err = b.patch(ctx, session, patches)
	}
	if items[upsertion] != nil && err == nil {
		err = b.upserts.loader.Load(ctx, session, items[upsertion])
	}
	if items[insertion] != nil && err == nil {
		err = b.inserts.loader.Load(ctx, session, items[insertion])
	}
	if err != nil {
		return fmt.Errorf("table %s: %w", b.To, err)
	}
	return nil
}

// patch updates rows in place, so that they keep the values which the log leaves out, and the rows that refer to them.
func (t *mirrored) patch(ctx context.Context, session sqldriver.Session, effects []rowEffect) error {
	statements, args := make([]string, len(effects)), make([][]record.Value, len(effects))
	for i, effect := range effects {
		var err error
		if statements[i], args[i], err = t.updateOf(effect); err != nil {
			return err
		}
	}
	for from, to := 0, 0; from < len(effects); from = to {
		for to < len(effects) && statements[to] == statements[from] {
			to++
		}
		if statements[from] == "" {
			continue
		}
		done, err := batch(ctx, session, statements[from], args[from:to], nil)
		if err != nil {
			return err
		}
		// A foreign key of the target may have carried a new key along already.
		if !t.Linked && slices.ContainsFunc(done, func(result sqldriver.Result) bool { return result.Counted && result.Changed == 0 }) {
			return &sqldriver.DataError{Index: -1, Err: errors.New("it lacks a row that the source has updated")}
		}
	}
	return nil
}

// updateOf returns no statement if there is nothing to set.
func (t *mirrored) updateOf(effect rowEffect) (statement string, args []record.Value, err error) {
	syntax := t.upserts.syntax
	equals := func(values []record.Value, wanted func(sqldriver.Binding) bool) (terms []string) {
		for _, binding := range t.upserts.bindings {
			if !wanted(binding) {
				continue
			}
			value, refused := t.target.Argument(binding)(values[binding.Slot])
			if refused != nil {
				err = cmp.Or(err, binding.Refuse(-1, record.Record{Values: values}, refused))
			}
			args = append(args, value)
			terms = append(terms, syntax.Quote(binding.Name)+" = "+syntax.Placeholder(len(args)))
		}
		return terms
	}
	sets := equals(effect.values, func(b sqldriver.Binding) bool {
		return !effect.values[b.Slot].IsAbsent() && (!b.Key || effect.was != nil)
	})
	old := effect.was
	if old == nil {
		old = effect.values
	}
	where := equals(old, func(b sqldriver.Binding) bool { return b.Key })
	if sets == nil {
		return "", nil, err
	}
	return "UPDATE " + t.target.Name().QuotedBy(syntax.Quote) + " SET " + strings.Join(sets, ", ") + " WHERE " + strings.Join(where, " AND "), args, err
}

// truncate empties tables, each before those that it refers to.
func (w *mirrorWriter) truncate(ctx context.Context, session sqldriver.Session, tables []*mirrored) error {
	tables = slices.DeleteFunc(tables, func(t *mirrored) bool { return t.Absent })
	targets := mapping.Each(tables, func(t *mirrored) sqldriver.Table { return t.target })
	for _, target := range slices.Backward(targets) {
		err := target.CheckReplace(ctx, session, targets)
		if err == nil {
			err = sqldriver.ExecAll(ctx, session, "DELETE FROM "+target.OwnRows())
		}
		if cascade, cascades := errors.AsType[*sqldriver.CascadeError](err); cascades {
			return fmt.Errorf("emptying %s would change %s through its foreign key's ON DELETE; copy that table too, or drop the key",
				cascade.Target, cascade.Dependent)
		} else if err != nil {
			return fmt.Errorf("table %s: %w", target.Name(), err)
		}
	}
	return nil
}
