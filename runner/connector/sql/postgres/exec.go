package postgres

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/tranche-dev/tranche/runner/connector/sql"
	"github.com/tranche-dev/tranche/runner/record"
)

func (s *session) Exec(ctx context.Context, statement string, args []record.Value, row func([]record.Value) error) (sql.Result, error) {
	if s.conn == nil {
		return sql.Result{}, errClosed
	}
	values, types, err := encodeArgs(args)
	if err != nil {
		return sql.Result{}, err
	}
	s.used = true
	rows := s.wire().ExecParams(ctx, statement, values, types, nil, nil)
	return s.receive(rows, row)
}

// receive reads a result to its end.
func (s *session) receive(rows *pgconn.ResultReader, row func([]record.Value) error) (sql.Result, error) {
	var refused error
	for row != nil && refused == nil && rows.NextRow() {
		refused = row(s.decodeRow(rows.FieldDescriptions(), rows.Values()))
	}
	tag, err := rows.Close()
	result := sql.Result{Counted: tag.Insert() || tag.Update() || tag.Delete() || strings.HasPrefix(tag.String(), "MERGE")}
	if result.Counted {
		result.Changed = tag.RowsAffected()
	}
	return result, cmp.Or(s.Classify(err), refused)
}

func encodeArgs(args []record.Value) (values [][]byte, types []uint32, err error) {
	values, types = make([][]byte, len(args)), make([]uint32, len(args))
	for i, arg := range args {
		types[i] = typeOf(arg)
		switch arg.Type() {
		case record.Null:
		case record.List:
			values[i], err = appendArray(nil, arg)
		default:
			values[i], err = appendText([]byte{}, arg)
		}
		if err != nil {
			return nil, nil, &sql.DataError{Index: -1, Err: fmt.Errorf("args[%d]: %w", i, err)}
		}
	}
	return values, types, nil
}

// argTypes lacks strings, lists and null, whose type the server infers from their use.
var argTypes = map[record.Type]uint32{
	record.Int: pgtype.Int4OID, record.Decimal: pgtype.NumericOID, record.Float: pgtype.Float8OID,
	record.Bool: pgtype.BoolOID, record.Date: pgtype.DateOID, record.Timestamp: pgtype.TimestampOID,
	record.Bytes: pgtype.ByteaOID, record.JSON: pgtype.JSONBOID, record.Object: pgtype.JSONBOID,
}

// typeOf gives an argument the type that it would have as a literal.
func typeOf(arg record.Value) uint32 {
	switch {
	case arg.Type() == record.Int && (arg.Int() < math.MinInt32 || arg.Int() > math.MaxInt32):
		return pgtype.Int8OID
	case arg.Type() == record.Timestamp && arg.HasZone():
		return pgtype.TimestamptzOID
	}
	return argTypes[arg.Type()]
}
