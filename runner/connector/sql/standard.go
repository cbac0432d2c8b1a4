package sql

import (
	"cmp"
	dbsql "database/sql"
	"fmt"

	"github.com/tranche-dev/tranche/runner/record"
)

// This file serves the drivers that are built on database/sql.

// Arguments converts values for a driver. One that cannot be bound is a [*DataError].
func Arguments(args []record.Value, convert func(record.Value) (any, error)) (_ []any, err error) {
	bound := make([]any, len(args))
	for i, arg := range args {
		if bound[i], err = convert(arg); err != nil {
			return nil, &DataError{Index: -1, Err: fmt.Errorf("args[%d]: %w", i, err)}
		}
	}
	return bound, nil
}

// Receive passes on the first result of rows, and closes them.
func Receive(rows *dbsql.Rows, to Receiver, describe func(*dbsql.ColumnType) Column, decode func(*Column, any) record.Value) (err error) {
	defer func() { err = cmp.Or(err, rows.Close()) }()
	types, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	columns, stored, targets := make([]Column, len(types)), make([]any, len(types)), make([]any, len(types))
	for i := range types {
		columns[i], targets[i] = describe(types[i]), &stored[i]
	}
	if to.Columns != nil {
		if err := to.Columns(columns); err != nil {
			return err
		}
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		values := make([]record.Value, len(columns))
		for i := range values {
			values[i] = decode(&columns[i], stored[i])
		}
		if err := to.Row(values); err != nil {
			return err
		}
	}
	return rows.Err()
}
