package sqlite

import (
	"cmp"
	"context"
	dbsql "database/sql"
	dbdriver "database/sql/driver"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tranche-dev/tranche/runner/connector/sql"
	"github.com/tranche-dev/tranche/runner/record"
)

type session struct {
	driver *driver
	conn   *dbsql.Conn
	// handle is the connection, or its transaction.
	handle Tx
	// used says that a user's SQL ran, which may have left settings or temporary tables.
	used atomic.Bool
}

func (s *session) Classify(err error) error { return s.driver.classify(err) }

func (s *session) Close(context.Context) {
	if s.used.Load() {
		// What a later step finds must not depend on whether the process was restarted.
		_ = s.conn.Raw(func(any) error { return dbdriver.ErrBadConn })
	}
	_ = s.conn.Close()
}

func (s *session) Exec(ctx context.Context, statement string, args []record.Value, row func([]record.Value) error) (sql.Result, error) {
	s.used.Store(true)
	bound := make([]any, len(args))
	for i, arg := range args {
		var err error
		if bound[i], err = argument(arg); err != nil {
			return sql.Result{}, &sql.DataError{Index: -1, Err: fmt.Errorf("args[%d]: %w", i, err)}
		}
	}
	before, err := s.changes(ctx)
	if err == nil && row == nil {
		_, err = s.handle.ExecContext(ctx, statement, bound...)
	} else if err == nil {
		err = s.query(ctx, statement, bound, row)
	}
	if err != nil {
		return sql.Result{}, s.Classify(err)
	}
	after, err := s.changes(ctx)
	return sql.Result{Changed: after - before, Counted: true}, s.Classify(err)
}

// changes is a running total. The count of the last statement would be left
// over from an earlier one after a SELECT, and zero on a view.
func (s *session) changes(ctx context.Context) (total int64, err error) {
	err = s.handle.QueryRowContext(ctx, "SELECT total_changes()").Scan(&total)
	return total, err
}

func (s *session) query(ctx context.Context, statement string, args []any, row func([]record.Value) error) (err error) {
	rows, err := s.handle.QueryContext(ctx, statement, args...)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, rows.Close()) }()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	for rows.Next() {
		values, targets := make([]record.Value, len(columns)), make([]any, len(columns))
		for i, column := range columns {
			targets[i] = cell{&values[i], typeOf(column.DatabaseTypeName())}
		}
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		if err := row(values); err != nil {
			return err
		}
	}
	return rows.Err()
}

// cell receives a stored value, as its column's declared type if it can be one.
type cell struct {
	value    *record.Value
	declared record.Type
}

func (c cell) Scan(stored any) error {
	switch stored := stored.(type) {
	case int64:
		*c.value = record.IntValue(stored)
	case float64:
		*c.value = record.FloatValue(stored)
	case string:
		*c.value = record.StringValue(stored)
	case []byte:
		*c.value = record.BytesValue(stored)
	case time.Time:
		*c.value = record.TimestampValue(stored)
	}
	if converted, err := c.value.Convert(c.declared); err == nil {
		*c.value = converted
	}
	return nil
}

// argument binds a decimal as a number if that is exact, since SQLite holds any
// text to be greater than the result of any sum.
func argument(value record.Value) (any, error) {
	const exactDigits = 15
	if value.Type() == record.Decimal && len(strings.TrimLeft(strings.Replace(value.Text(), ".", "", 1), "-0")) <= exactDigits {
		if number, err := exactNumber(value.Decimal()); err == nil && value.Decimal().Scale() == 0 {
			return number, nil
		} else if err == nil {
			return value.Decimal().Float64(), nil // 2.0 must not divide as an integer.
		}
	}
	return bindable(value)
}

var errNaN = errors.New("SQLite would store NaN as NULL")

// bindable returns a value as one of SQLite's storage classes. Decimals are text, which is exact.
func bindable(value record.Value) (any, error) {
	switch value.Type() {
	case record.Null:
		return nil, nil
	case record.Int:
		return value.Int(), nil
	case record.Bool:
		return value.Bool(), nil
	case record.Bytes:
		return value.Bytes(), nil
	case record.Float:
		if math.IsNaN(value.Float()) {
			return nil, errNaN
		}
		return value.Float(), nil
	case record.Timestamp:
		// This form sorts as text, and compares with CURRENT_TIMESTAMP.
		return value.Time().UTC().Format("2006-01-02 15:04:05.999999999"), nil
	default:
		return value.Text(), nil
	}
}
