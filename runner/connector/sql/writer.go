package sql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/internal/connect/templates"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

// Writer writes records to a database. It joins the chunk's transaction if the
// checkpoint is in that database, and otherwise commits each write by itself.
type Writer interface {
	runner.Writer[record.Record]
	runner.Stream
	runner.Transactional
}

// NewWriter returns a writer for the records of source.
func NewWriter(db *DB, opts options.SQLWriter, source record.Source, env connector.Env) (Writer, error) {
	if err := CheckWriter(opts); err != nil {
		return nil, err
	}
	rounding, err := parseRounding(opts.Rounding)
	if err != nil {
		return nil, err
	}
	if opts.Statement != nil {
		return newStatementWriter(db, *opts.Statement, rounding, source, env)
	}
	w := &tableWriter{stateless: stateless{db}, opts: opts, source: source, env: env}
	w.name, err = sqldriver.ParseTableName(opts.Table)
	if err != nil {
		return nil, err
	}
	var given sqldriver.TableName
	if opts.Staging != "" {
		given, err = sqldriver.ParseTableName(opts.Staging)
	}
	switch {
	case err != nil:
		return nil, err
	case opts.Mode == options.Replace && sqldriver.IsDry(db):
		r, err := newReplacer(w, sqldriver.TableName{})
		return newTrialReplacer(r), err
	case opts.Mode == options.Replace:
		return newReplacer(w, given)
	case sqldriver.IsDry(db):
		return &trialWriter{tableWriter: w}, nil
	case opts.Atomic != nil && *opts.Atomic:
		return &atomicWriter{tableWriter: w, journal: journal{db: db, given: given}}, nil
	case opts.Mode != options.Upsert:
		return &appender{w}, nil
	}
	return w, nil
}

// CheckWriter finds the mistakes that show without a database.
func CheckWriter(opts options.SQLWriter) error {
	replaces, atomic := opts.Mode == options.Replace, opts.Atomic != nil && *opts.Atomic
	switch {
	case opts.Statement != nil && (opts.Mode != "" || opts.Fields != nil):
		return errors.New("mode and fields belong to a table; a statement takes its values from args")
	case opts.Statement != nil && (opts.Create || opts.NewFields != "" || atomic || opts.LoadID != ""):
		return errors.New("create, newFields, loadId and atomic belong to a table, not to a statement")
	case opts.Keys != nil && opts.Mode != options.Upsert && !opts.Create:
		return errors.New("keys does nothing without mode: Upsert or create")
	case opts.DeleteWhen != "" && opts.Mode != options.Upsert:
		return errors.New("deleteWhen needs mode: Upsert")
	case (opts.Where != nil || opts.IfNone != "") && !replaces:
		return errors.New("where and ifNone do nothing without mode: Replace")
	case opts.Atomic != nil && !atomic && replaces:
		return errors.New("mode: Replace is always atomic; remove atomic")
	case opts.Staging != "" && !replaces && !atomic:
		return errors.New("staging does nothing without mode: Replace or atomic")
	}
	return nil
}

// stateless is the part of a writer whose rows commit with the checkpoint, and so has no position.
type stateless struct{ db *DB }

func (s stateless) Store() runner.Store                      { return s.db }
func (stateless) Save(context.Context) (runner.State, error) { return nil, nil }
func (stateless) Close() error                               { return nil }

// tableWriter inserts, upserts and deletes.
type tableWriter struct {
	stateless
	name   sqldriver.TableName
	opts   options.SQLWriter
	source record.Source
	env    connector.Env

	// These are set by Open. An empty input may have no fields, and is then bound to no table.
	table      sqldriver.Table
	bound      *boundTable
	slots      []int
	deleteWhen templates.Condition
	// items and values are the memory of withLoadID.
	items  []record.Record
	values []record.Value
}

// Overwrites implements [runner.Overwriter].
func (w *tableWriter) Overwrites() bool { return w.opts.Mode == options.Upsert }

func (w *tableWriter) Open(ctx context.Context, _ runner.State) error {
	schema, slots, err := w.selected()
	if err != nil {
		return err
	}
	w.bound = nil
	w.table, err = w.tableFor(ctx, schema)
	if err != nil {
		return err
	}
	return w.bind(ctx, schema.Names(), slots)
}

// bind matches the fields, which items hold at slots, to the table.
func (w *tableWriter) bind(ctx context.Context, fields []string, slots []int) (err error) {
	if w.slots = slots; len(slots) == 0 {
		return nil
	}
	if name := string(w.opts.LoadID); name != "" && slices.Contains(fields, name) {
		if err := checkLoadID(w.table, name); err != nil {
			return err
		}
	}
	how := writing{
		Table: w.opts.Table, Fields: fields, Upsert: w.Overwrites(), Keys: fieldspec.Names(w.opts.Keys), Rounding: w.opts.Rounding,
	}
	if w.opts.DeleteWhen != "" {
		c := templates.Compiler{Env: w.env, Item: w.source.Schema()}
		w.deleteWhen = c.Condition("deleteWhen", w.opts.DeleteWhen)
		how.DeletesFirst, err = rowsAreIndependent(ctx, w.table)
		if c.Err != nil || err != nil {
			return cmp.Or(c.Err, err)
		}
	}
	w.bound, err = how.bindTo(w.db, w.table, slots)
	return err
}

func (w *tableWriter) Write(ctx context.Context, items []record.Record) error {
	return w.write(ctx, items, w.bound.load)
}

// write gives load the items, and says which of them are deletions.
func (w *tableWriter) write(
	ctx context.Context, items []record.Record, load func(context.Context, sqldriver.Session, []record.Record, []bool) error,
) error {
	if len(items) == 0 {
		return nil
	}
	if w.bound == nil {
		return fmt.Errorf("table %s: the records have no fields to write", w.name)
	}
	deleted, err := w.deletions(ctx, items)
	if err != nil {
		return err
	}
	items = w.withLoadID(ctx, items)
	return w.db.Write(ctx, func(session sqldriver.Session) error { return load(ctx, session, items, deleted) })
}
