package postgres

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/tranche-dev/tranche/internal/connect/mapping"
	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/runner/record"
)

const refcursorOID = 1790

// Query describes the statement first, to ask for binary values where it can read them.
func (s *session) Query(ctx context.Context, query string, args []record.Value, to sqldriver.Receiver) error {
	values, types, err := s.bind(ctx, query, args)
	if err != nil {
		return err
	}
	described, err := s.wire().Prepare(ctx, "", query, types)
	if err != nil {
		return s.Classify(err)
	}
	origins := make([]*record.Declared, len(described.Fields))
	if to.Origins && len(origins) > 0 {
		origins, err = s.origins(ctx, described.Fields)
		if err != nil {
			return err
		}
	}
	s.used = true
	// It is parsed again, since a pooler may by now have given us another server.
	rows := s.wire().ExecParams(ctx, query, values, types, nil, formatsOf(described.Fields))
	if fields := rows.FieldDescriptions(); to.Columns != nil && fields != nil {
		if refused := to.Columns(s.describe(fields, origins)); refused != nil {
			_, err := s.receive(rows, nil)
			return cmp.Or(err, refused)
		}
	}
	if to.Page != nil {
		return s.fill(to.Page, rows)
	}
	_, err = s.receive(rows, to.Row)
	return err
}

// fill reads a result to its end, and leaves the decoding to whoever reads the page.
func (s *session) fill(page *sqldriver.Page, rows *pgconn.ResultReader) error {
	columns, own := slices.Clone(rows.FieldDescriptions()), &decoder{}
	page.Decode = func(fields [][]byte) []record.Value { return own.decodeRow(columns, fields) }
	var full error
	for full == nil && rows.NextRow() {
		full = page.AddRaw(rows.Values())
	}
	_, err := s.receive(rows, nil)
	return cmp.Or(err, full)
}

func formatsOf(fields []pgconn.FieldDescription) []int16 {
	formats := make([]int16, len(fields))
	for i, field := range fields {
		if slices.Contains(readInBinary, field.DataTypeOID) {
			formats[i] = pgtype.BinaryFormatCode
		}
	}
	return formats
}

func (s *session) describe(fields []pgconn.FieldDescription, origins []*record.Declared) []sqldriver.Column {
	columns := make([]sqldriver.Column, len(fields))
	for i, field := range fields {
		columns[i] = sqldriver.Column{Name: field.Name, Type: cmp.Or(codecs[field.DataTypeOID].kind, record.String)}
		if len(origins) == len(fields) {
			columns[i].Origin = origins[i]
		}
		if _, isArray := s.elementOf(field.DataTypeOID); isArray {
			columns[i].Type = record.List
		}
		if field.DataTypeOID == refcursorOID {
			columns[i].Declared = "refcursor"
		}
	}
	return columns
}

// A scan that joins another in mid-table, or is shared among workers, would
// return the rows in another order when the step resumes.
const repeatableOrder = "SET LOCAL synchronize_seqscans = off; SET LOCAL max_parallel_workers_per_gather = 0"

// A stream lasts as long as its step, so it is exempt from the limits that are meant for statements, unless the URL sets them.
const untimed = `SELECT set_config(name, '0', true) FROM pg_catalog.pg_settings
WHERE name IN ('statement_timeout', 'transaction_timeout') AND source <> 'client'`

// Stream reads the rows of the cursor that a result names, if that is all it holds.
func (d *driver) Stream(ctx context.Context, query string, args []record.Value, to sqldriver.Receiver) error {
	tx, err := d.begin(ctx, sqldriver.Mode{})
	if err != nil {
		return err
	}
	defer tx.Close(ctx)
	tx.watch.stop()
	if err := tx.script(ctx, repeatableOrder+"; "+untimed); err != nil {
		return err
	}
	var indirect bool
	var cursors []string
	err = tx.Query(ctx, query, args, sqldriver.Receiver{
		Origins: to.Origins,
		Columns: func(columns []sqldriver.Column) error {
			indirect = len(columns) == 1 && columns[0].Declared == "refcursor"
			if indirect {
				return nil
			}
			return to.Columns(columns)
		},
		Row: func(values []record.Value) error {
			if indirect {
				cursors = append(cursors, values[0].Text())
				return nil
			}
			return to.Row(values)
		},
	})
	switch {
	case err != nil || !indirect:
		return err
	case len(cursors) != 1:
		return fmt.Errorf("the query returned %d cursors, and a reader takes one", len(cursors))
	}
	return tx.Query(ctx, "FETCH ALL FROM "+sqldriver.Quote(cursors[0]), nil, to)
}

func (s *session) Exec(
	ctx context.Context, statement string, args []record.Value, row func([]record.Value) error,
) (sqldriver.Result, error) {
	if s.conn == nil {
		return sqldriver.Result{}, errClosed
	}
	values, types, err := s.bind(ctx, statement, args)
	if err != nil {
		return sqldriver.Result{}, err
	}
	s.used = true
	rows := s.wire().ExecParams(ctx, statement, values, types, nil, nil)
	return s.receive(rows, row)
}

// receive reads a result to its end.
func (s *session) receive(rows *pgconn.ResultReader, row func([]record.Value) error) (sqldriver.Result, error) {
	var refused error
	for row != nil && refused == nil && rows.NextRow() {
		refused = row(s.decodeRow(rows.FieldDescriptions(), rows.Values()))
	}
	tag, err := rows.Close()
	result := sqldriver.Result{Counted: tag.Insert() || tag.Update() || tag.Delete() || strings.HasPrefix(tag.String(), "MERGE")}
	if result.Counted {
		result.Changed = tag.RowsAffected()
	}
	return result, cmp.Or(s.Classify(err), refused)
}

// maxRuns bounds the bytes in flight, and the work that is lost to a bad item.
const maxRuns = 1024

// Batch parses the statement once for consecutive runs whose arguments have the
// same types. Outside a transaction it begins one, which Close rolls back:
// only that keeps a pooler on the server that has the statement.
func (s *session) Batch(
	ctx context.Context, statement string, args [][]record.Value, row func(int, []record.Value) error,
) ([]sqldriver.Result, error) {
	if s.conn == nil {
		return nil, errClosed
	}
	if s.wire().TxStatus() == stateIdle {
		if err := s.script(ctx, "BEGIN READ ONLY"); err != nil {
			return nil, err
		}
	}
	s.used = true
	results := make([]sqldriver.Result, 0, len(args))
	var each func([]record.Value) error
	if row != nil {
		each = func(values []record.Value) error { return row(len(results), values) }
	}
	for len(results) < len(args) {
		rest := args[len(results):]
		runs, err := s.prepareRuns(ctx, statement, rest[:min(len(rest), maxRuns)])
		if err != nil {
			return results, err
		}
		replies := s.wire().ExecBatch(ctx, runs)
		for err == nil && replies.NextResult() {
			var result sqldriver.Result
			result, err = s.receive(replies.ResultReader(), each)
			if err == nil {
				results = append(results, result)
			}
		}
		err = cmp.Or(err, s.Classify(replies.Close()))
		if err != nil {
			return results, err
		}
	}
	return results, nil
}

// prepareRuns returns the first run, and those after it that can share its statement.
func (s *session) prepareRuns(ctx context.Context, statement string, args [][]record.Value) (*pgconn.Batch, error) {
	_, matched, err := s.bind(ctx, statement, args[0])
	if err != nil {
		return nil, err
	}
	described, err := s.wire().Prepare(ctx, "", statement, matched)
	if err != nil {
		return nil, s.Classify(err)
	}
	types := mapping.Each(args[0], typeOf)
	runs, formats := &pgconn.Batch{}, formatsOf(described.Fields)
	for _, one := range args {
		values, unbound := sqldriver.Arguments(one, encodeArgument)
		if unbound != nil || !slices.EqualFunc(one, types, fits) {
			break
		}
		runs.ExecPrepared("", values, nil, formats)
	}
	return runs, nil //nolint:nilerr // A run that cannot be bound fails as the first of the next batch.
}

func fits(arg record.Value, oid uint32) bool {
	return arg.IsNull() || typeOf(arg) == oid || arg.Type() == record.Int && oid == pgtype.Int8OID
}
