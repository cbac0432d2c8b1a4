package sql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/bookmark"
	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/inherit"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

// ChangesReader gives a table's rows as inserts, and from then on what happens to them. Each item has the columns and the operation.
type ChangesReader struct {
	follower
	db     *DB
	table  sqldriver.TableName
	opts   options.ChangesReader
	schema *record.Schema

	// peeked is the first item, if Open has looked for it, and unpeeked the state before it.
	peeked   *record.Record
	unpeeked runner.State
	idle     bool
	slab     record.Slab
}

// NewChangesReader returns a reader of a PostgreSQL table's log. In a step that has no [runner.Store], the options need Seen.
// Owner is any text that tells the job from others of its name which read the same server.
func NewChangesReader(db *DB, opts options.ChangesReader, owner string, ends connector.Ends, env connector.Env) (_ *ChangesReader, err error) {
	r := &ChangesReader{db: db, opts: opts}
	r.follower = follower{Keeper: bookmark.New[sqldriver.Place](opts.Seen, ends, env), owner: owner, plan: r.describe, recover: r.askToBeginAgain}
	if r.log, err = logOf(db); err == nil {
		r.table, err = sqldriver.ParseTableName(opts.Table)
	}
	return r, err
}

func (r *ChangesReader) describe(ctx context.Context) (following sqldriver.Following, _ error) {
	table, err := sqldriver.Of(r.db).Table(ctx, r.table)
	if sqldriver.IsNoTable(err) {
		return following, fmt.Errorf("table %s does not exist; check the name and the connection", r.table)
	} else if err != nil {
		return following, err
	}
	followed := sqldriver.Followed{Table: table, Label: "table", Fields: namesOf(table.Columns())}
	if followed.Key, err = r.log.RowKey(ctx, table); err != nil {
		return following, err
	}
	columns, err := selectFrom(r.db, selectOf(r.db, table, followed.Fields), nil).describe(ctx)
	if err = cmp.Or(table.CheckCopy(ctx), err); err != nil {
		return following, err
	}
	operation := string(cmp.Or(r.opts.OperationField, "operation"))
	if slices.Contains(followed.Fields, operation) {
		return following, fmt.Errorf("table %s has a column %q; give the operation another name in operationField", r.table, operation)
	}
	for i, column := range table.Columns() {
		columns[i].Origin = column.Origin
	}
	schema, err := schemaOf(append(columns, sqldriver.Column{Name: operation, Type: record.String}))
	if r.schema = cmp.Or(r.schema, schema); err == nil && !schema.Equal(r.schema) { // The writers are bound to the first.
		err = errColumnsChanged
	}
	following.Tables = []sqldriver.Followed{followed}
	if runner.StepFrom(ctx).Effects != (runner.Effects{Overwrites: true}) {
		following.Doubt = func(ctx context.Context, why string) error {
			return inherit.ConfirmOnce(ctx, runner.ReasonInputChanged, why+"; to give this run's changes the present value or null", "omitted values")
		}
	}
	return following, err
}

// askToBeginAgain leaves it to the user, since a new copy cannot tell the writers which rows were deleted meanwhile.
func (r *ChangesReader) askToBeginAgain(ctx context.Context, lost *sqldriver.LostError) error {
	step := runner.StepFrom(ctx)
	if !inherit.Restarted(ctx) {
		return failure.Errorf(failure.CheckpointLost, "%v, so changes may be missing; empty what the step has written, "+
			"and have every row come as an insert again with restartFrom: %s", lost, step.Name)
	}
	if r.Ends.Used != nil {
		used, err := r.Ends.Used(ctx)
		if used != "" && err == nil {
			err = inherit.ConfirmOnce(ctx, runner.ReasonCheckpointLost, "every row is to come as an insert again, but "+used+
				", where rows would be repeated or stay though they were deleted; empty it; if that does no harm", "begin again")
		}
		if err != nil {
			return err
		}
	}
	runner.Note(ctx, lost.Why+", so every row comes as an insert again")
	return nil
}

// Open implements [runner.Stream]. A run without changes is to write no file, so it looks for the first.
func (r *ChangesReader) Open(ctx context.Context, state runner.State) (err error) {
	r.peeked, r.idle = nil, false
	if err := r.follower.Open(ctx, state); err != nil || state != nil || r.InStore() {
		return err
	}
	if r.unpeeked, err = r.Save(ctx); err != nil {
		return err
	}
	switch item, err := r.Read(ctx); {
	case err == io.EOF: //nolint:errorlint // A wrapped EOF is a lost connection.
		r.idle = true
	case err != nil:
		return errors.Join(err, r.Close())
	default:
		r.peeked = &item
	}
	return nil
}

// Idle implements [runner.Idler].
func (r *ChangesReader) Idle() bool { return r.idle }

// Schema implements [record.Source].
func (r *ChangesReader) Schema() *record.Schema { return r.schema }

// Read implements [runner.Reader].
func (r *ChangesReader) Read(ctx context.Context) (record.Record, error) {
	if peeked := r.peeked; peeked != nil {
		r.peeked = nil
		return *peeked, nil
	}
	change, err := r.next(ctx)
	for err == nil && change.Values == nil && (change.Operation != sqldriver.Truncate || r.opts.IfTruncated != options.AsItem) {
		if err = r.passOverTruncation(ctx, change); err == nil {
			change, err = r.next(ctx)
		}
	}
	if err != nil {
		return record.Record{}, err
	}
	values := r.slab.Take(r.schema.Len())
	copy(values, change.Values)
	values[len(values)-1] = record.StringValue(string(change.Operation))
	return record.Record{Schema: r.schema, Values: values}, nil
}

func (r *ChangesReader) passOverTruncation(ctx context.Context, change sqldriver.Change) error {
	what, option := "table "+r.table.String()+" was truncated", "Ignore or Item"
	if change.Operation == sqldriver.TruncatePart {
		what, option = "a partition of "+r.table.String()+" was truncated, detached or dropped", "Ignore"
	}
	if r.opts.IfTruncated != options.Ignore {
		err := inherit.ConfirmOnce(ctx, runner.ReasonInputChanged, what+", and the log does not name the rows that have gone; set ifTruncated to "+
			option+"; or, once the writers' targets are rid of those rows or if they are to keep them", what)
		if err != nil {
			return err
		}
	}
	runner.Note(ctx, what+", of which the writers were not told")
	return nil
}

// Save implements [runner.Stream].
func (r *ChangesReader) Save(ctx context.Context) (runner.State, error) {
	if r.peeked != nil {
		return r.unpeeked, nil
	}
	return r.follower.Save(ctx)
}
