package sql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

// Writer inserts records into a table. It joins the chunk's transaction if the
// checkpoint is in its database, and otherwise commits each write by itself.
type Writer struct {
	db     *DB
	table  TableName
	fields []string
	source record.Source
	loader Loader
}

// NewWriter returns a writer for the records of source.
func NewWriter(db *DB, opts options.SQLWriter, source record.Source, _ connector.Env) (*Writer, error) {
	table, err := parseTableName(opts.Table)
	if err != nil {
		return nil, err
	}
	w := &Writer{db: db, table: table, source: source}
	for _, field := range opts.Fields {
		w.fields = append(w.fields, string(field))
	}
	return w, nil
}

// Store implements [runner.Transactional].
func (w *Writer) Store() runner.Store { return w.db }

// Open matches the source's fields to the table's columns.
func (w *Writer) Open(ctx context.Context, _ runner.State) error {
	schema, slots, err := w.source.Schema().Select(w.fields)
	if err != nil {
		return fmt.Errorf("table %s: %w", w.table, err)
	}
	table, err := w.db.driver.Table(ctx, w.table)
	if err != nil {
		return err
	}
	w.loader = nil
	if len(slots) == 0 {
		return nil // An empty input may have no fields.
	}
	bindings, err := bind(table.Columns(), schema.Names(), slots)
	if err != nil {
		return fmt.Errorf("table %s: %w", w.table, err)
	}
	w.loader = table.Inserter(bindings)
	return nil
}

// Write implements [runner.Writer].
func (w *Writer) Write(ctx context.Context, items []record.Record) error {
	if len(items) == 0 {
		return nil
	}
	if w.loader == nil {
		return fmt.Errorf("table %s: the records have no fields to write", w.table)
	}
	return w.db.Write(ctx, func(session Session) error { return w.loader.Load(ctx, session, items) })
}

// Save returns no state: the rows and the checkpoint commit together.
func (w *Writer) Save(context.Context) (runner.State, error) { return nil, nil }

// Close implements [runner.Stream]. The database stays open.
func (w *Writer) Close() error { return nil }

func bind(columns []Column, fields []string, slots []int) ([]Binding, error) {
	names := namesOf(columns)
	bindings := make([]Binding, len(fields))
	writtenBy := map[int]string{}
	for i, field := range fields {
		position, err := findColumn(names, field)
		if err != nil {
			return nil, err
		}
		if other, taken := writtenBy[position]; taken {
			return nil, fmt.Errorf("fields %q and %q both match column %q; list only one in fields", other, field, names[position])
		}
		if columns[position].Generated {
			return nil, fmt.Errorf("column %q is generated and cannot be written; list the others in fields", names[position])
		}
		writtenBy[position] = field
		bindings[i] = newBinding(columns, position, slots[i])
	}
	for position, column := range columns {
		if _, written := writtenBy[position]; column.Required && !written {
			return nil, fmt.Errorf("column %q is NOT NULL and has no default, but no field is written to it", column.Name)
		}
	}
	return bindings, nil
}

func findColumn(names []string, field string) (int, error) {
	if exact := slices.Index(names, field); exact >= 0 {
		return exact, nil
	}
	matches := func(name string) bool { return strings.EqualFold(name, field) }
	first := slices.IndexFunc(names, matches)
	switch {
	case first < 0:
		return 0, fmt.Errorf("no column for field %q; the columns are %s. Rename the field, or list those to write in fields",
			field, strings.Join(names, ", "))
	case slices.ContainsFunc(names[first+1:], matches):
		return 0, fmt.Errorf("field %q matches several columns that differ only in case; the columns are %s", field, strings.Join(names, ", "))
	}
	return first, nil
}
