package sql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/mapping"
	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/internal/dryrun"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

// trialWriter is a table's writer in a dry run. It stages nothing and changes no table's definition.
type trialWriter struct {
	*tableWriter
	// keys are the slots of the key of a table that has yet to be created.
	keys []int
}

func (w *trialWriter) Open(ctx context.Context, _ runner.State) error {
	schema, slots, err := w.selected()
	if err != nil {
		return err
	}
	w.bound, w.keys = nil, nil
	w.table, err = w.tableFor(ctx, schema)
	switch {
	case sqldriver.IsNoTable(err) && dryrun.From(ctx).MayLack(dryrun.Tables):
		runner.Note(ctx, fmt.Sprintf("passed over: trying the rows, as the table %s is not there until an earlier step has run", w.name))
		return nil
	case err != nil:
		return err
	case w.table == nil:
		return w.openKeys(ctx, schema, slots)
	}
	var fields []string
	var kept []int
	for i, name := range schema.Names() {
		if w.opts.NewFields != options.AddFields || len(absentFrom(w.table, []sqldriver.Column{{Name: name}})) == 0 {
			fields, kept = append(fields, name), append(kept, slots[i])
		}
	}
	return w.bind(ctx, fields, kept)
}

// keysTable names a temporary table, which no database commits for.
func (w *trialWriter) keysTable() string { return "tranche_keys_" + shortHash(w.name.String(), 8) }

// openKeys prepares to check the one constraint that a new table has.
func (w *trialWriter) openKeys(ctx context.Context, schema *record.Schema, slots []int) error {
	for _, key := range w.opts.Keys {
		if at, err := findColumn(schema.Names(), string(key)); err == nil { // Writing the DDL has reported any that is missing.
			w.keys = append(w.keys, slots[at])
		}
	}
	if w.keys == nil || w.Overwrites() {
		return nil
	}
	return sqldriver.DryOnce(ctx, w.db, w.keysTable(), func(session sqldriver.Session) error {
		return sqldriver.ExecAll(ctx, session, "CREATE TEMPORARY TABLE "+w.keysTable()+" (digest char(32) PRIMARY KEY)")
	})
}

func (w *trialWriter) Write(ctx context.Context, items []record.Record) error {
	if w.bound != nil {
		return w.tableWriter.Write(ctx, items)
	}
	if w.keys == nil || len(items) == 0 {
		return nil
	}
	digests := make([][]record.Value, len(items))
	for i, item := range w.withLoadID(ctx, items) {
		key := mapping.Each(w.keys, func(slot int) record.Value { return item.Values[slot] })
		if slices.ContainsFunc(key, record.Value.IsNull) {
			return runner.BadItemAt(i, fmt.Errorf("table %s: its key (%s) would be null", w.name, w.keyNames()))
		}
		digests[i] = []record.Value{record.StringValue(shortHash(record.ListValue(key).Text(), 16))}
	}
	if w.Overwrites() {
		return nil
	}
	return w.db.Write(ctx, func(session sqldriver.Session) error {
		done, err := batch(ctx, session, "INSERT INTO "+w.keysTable()+" VALUES ("+syntaxOf(w.db).Placeholder(1)+")", digests, nil)
		if _, refused := errors.AsType[*sqldriver.DataError](err); refused {
			return &sqldriver.DataError{Index: len(done), Err: fmt.Errorf("table %s: an earlier record has the same key (%s)", w.name, w.keyNames())}
		}
		return err
	})
}

func (w *trialWriter) keyNames() string {
	return strings.Join(mapping.Each(w.opts.Keys, func(key options.FieldName) string { return string(key) }), ", ")
}

// trialReplacer deletes the old rows first, so that the new ones can be tried in their place.
type trialReplacer struct {
	*replacer
	trial *trialWriter
	// rows are those of all parts.
	rows int64
}

func newTrialReplacer(r *replacer) *trialReplacer {
	return &trialReplacer{replacer: r, trial: &trialWriter{tableWriter: r.tableWriter}}
}

func (r *trialReplacer) Open(ctx context.Context, _ runner.State) error {
	if err := r.trial.Open(ctx, nil); err != nil || r.table == nil {
		return err
	}
	s, err := r.newSwap(ctx, r.table)
	if err != nil {
		return err
	}
	key := runner.ClaimFrom(ctx).Key
	key.Partition = ""
	return sqldriver.DryOnce(ctx, r.db, key.Hash()+r.Staging(), func(session sqldriver.Session) error {
		if err := checkSwaps(ctx, session, s); err != nil {
			return err
		}
		return s.deleteOld(ctx, session)
	})
}

func (r *trialReplacer) Write(ctx context.Context, items []record.Record) error {
	rows, err := r.staged(ctx)
	if err == nil {
		err = r.trial.Write(ctx, items)
	}
	if err != nil {
		return err
	}
	return runner.Put(runner.StepContext(ctx), r.Staging(), rows+int64(len(items)))
}

func (r *trialReplacer) Prepare(ctx context.Context, parts []runner.Part) error {
	if inPart(ctx) {
		return nil
	}
	all, err := stagers(ctx, r.db, parts)
	if err != nil {
		return err
	}
	r.rows = r.rowsOf(all)
	if dryrun.From(ctx).Limit == 0 {
		err = r.checkSome(r.rows)
	}
	if err != nil || r.where == "" {
		return err
	}
	target, err := sqldriver.Of(r.db).Table(ctx, r.name)
	if sqldriver.IsNoTable(err) {
		return nil
	} else if err == nil {
		r.swap, err = r.newSwap(ctx, target)
	}
	return err
}

func (r *trialReplacer) Finish(ctx context.Context) error {
	if r.swap == nil {
		return nil
	}
	return r.db.Do(ctx, func(session sqldriver.Session) error {
		count, err := sqldriver.Rows(ctx, session, "SELECT count(*) FROM "+r.swap.replaced(), r.swap.slice.Args...)
		if err == nil && count[0][0].Int() < r.rows {
			return fmt.Errorf("table %s: %d rows lie outside %s; mend the input or filter it with keep",
				r.name, r.rows-count[0][0].Int(), r.swap.describe())
		}
		return err
	})
}

func (*trialReplacer) Tidy(context.Context) error { return nil }

// trialOf returns the writer of one table of a copy in a dry run. Tables that foreign keys link change only
// all together, so their rows are just counted.
func (c *copier) trialOf(table *plannedTable, source record.Source) runner.Writer[record.Record] {
	if table.Linked || table.Absent {
		return countedWriter{c.stateless}
	}
	w := c.writerOf(table, source)
	w.opts.NewFields, w.opts.IfNone = options.AddFields, options.DeleteRows
	return newTrialReplacer(w.replacer)
}

type countedWriter struct{ stateless }

func (countedWriter) Write(context.Context, []record.Record) error { return nil }
