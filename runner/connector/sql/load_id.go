package sql

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

// selected returns the fields to write, with the loadId last, and their slots in what withLoadID returns.
func (w *tableWriter) selected() (*record.Schema, []int, error) {
	schema, slots, err := fieldspec.Select(w.source, w.opts.Fields)
	if err != nil {
		return nil, nil, fmt.Errorf("table %s: %w", w.name, err)
	}
	name := string(w.opts.LoadID)
	if name == "" || len(slots) == 0 {
		return schema, slots, nil
	}
	if _, err := findColumn(schema.Names(), name); err == nil {
		return nil, nil, fmt.Errorf("table %s: the items have a field %q, which is also the loadId; rename or drop the field", w.name, name)
	}
	const idLength = 20
	schema, _ = schema.With(record.Field{
		Name: name, Type: record.String, Declared: &record.Declared{Standard: sqldriver.Varchar, Size: idLength},
	})
	return schema, append(slices.Clip(slots), w.source.Schema().Len()), nil
}

// withLoadID returns the items with one more value, if there is a loadId. They are valid until the next call.
func (w *tableWriter) withLoadID(ctx context.Context, items []record.Record) []record.Record {
	if w.opts.LoadID == "" {
		return items
	}
	id, width := record.StringValue(runner.LoadID(ctx)), w.source.Schema().Len()
	w.items, w.values = w.items[:0], slices.Grow(w.values[:0], len(items)*(width+1))
	for _, item := range items {
		start := len(w.values)
		w.values = append(append(w.values, item.Values[:width]...), id)
		item.Values = w.values[start:]
		w.items = append(w.items, item)
	}
	return w.items
}

// checkLoadID refuses a column that would refuse every row, or might change the value.
func checkLoadID(table sqldriver.Table, name string) error {
	position, err := findColumn(namesOf(table.Columns()), name)
	if err != nil {
		return fmt.Errorf("table %s has no column %q for loadId; add one of the type varchar(20), or set newFields: Add", table.Name(), name)
	}
	binding := sqldriver.Binding{Position: position}.For(table.Columns()[position])
	if _, err := binding.Convert(record.StringValue("0123456789abcdef0123")); err != nil {
		return fmt.Errorf("table %s: the column %q cannot hold a loadId; give it the type varchar(20): %w", table.Name(), name, err)
	}
	return nil
}

// MarkOf returns the means to delete the rows that a writer with a loadId has added. It has no names yet.
func MarkOf(db *DB, table, column string) runner.Mark {
	var from string
	find := func(ctx context.Context) (sqldriver.Table, error) {
		name, err := sqldriver.ParseTableName(table)
		if err != nil {
			return nil, err
		}
		found, err := sqldriver.Of(db).Table(ctx, name)
		if err != nil {
			return nil, err
		}
		names, syntax := namesOf(found.Columns()), syntaxOf(db)
		position, err := findColumn(names, column)
		if err != nil {
			return nil, checkLoadID(found, column)
		}
		from = found.Name().QuotedBy(syntax.Quote) + " WHERE " + syntax.Quote(names[position]) + " = " + syntax.Placeholder(1)
		return found, nil
	}
	return runner.Mark{
		Store: db,
		Look: func(ctx context.Context) (dependent string, _ error) {
			found, err := find(ctx)
			if sqldriver.IsNoTable(err) {
				from = ""
				return "", nil
			} else if err != nil {
				return "", err
			}
			err = sqldriver.ReadOnly(ctx, db, func(session sqldriver.Session) error { return found.CheckReplace(ctx, session, nil) })
			if cascade, ok := errors.AsType[*sqldriver.CascadeError](err); ok {
				return cascade.Dependent, nil
			}
			return "", err
		},
		Delete: func(ctx context.Context, loadID string) (deleted int64, err error) {
			if from == "" {
				return 0, nil
			}
			err = db.Do(ctx, func(session sqldriver.Session) error {
				result, err := session.Exec(ctx, "DELETE FROM "+from, []record.Value{record.StringValue(loadID)}, nil)
				deleted = result.Changed
				return err
			})
			return deleted, err
		},
	}
}
