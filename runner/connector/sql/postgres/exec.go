package postgres

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"
	"time"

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

func (s *session) decodeRow(columns []pgconn.FieldDescription, texts [][]byte) []record.Value {
	values := make([]record.Value, len(texts))
	for i, text := range texts {
		if text == nil {
			continue
		}
		var err error
		if values[i], err = decode(s.conn.Conn().TypeMap(), columns[i].DataTypeOID, text); err != nil {
			// Records have no such value as infinity, but as text it binds again.
			values[i] = record.StringValue(string(text))
		}
	}
	return values
}

func decode(types *pgtype.Map, oid uint32, text []byte) (record.Value, error) {
	switch oid {
	case pgtype.NumericOID:
		d, err := record.ParseDec(string(text))
		return record.DecimalValue(d), err
	case pgtype.DateOID:
		return scan(types, oid, text, record.DateValue)
	case pgtype.TimestampOID:
		return scan(types, oid, text, record.LocalTimestampValue)
	case pgtype.TimestamptzOID:
		return scan(types, oid, text, func(t time.Time) record.Value { return record.TimestampValue(t.UTC()) })
	case pgtype.ByteaOID:
		return scan(types, oid, text, record.BytesValue)
	}
	return record.Parse(cmp.Or(codecs[oid].kind, record.String), string(text))
}

func scan[T time.Time | []byte](types *pgtype.Map, oid uint32, text []byte, wrap func(T) record.Value) (record.Value, error) {
	var scanned T
	err := types.Scan(oid, pgtype.TextFormatCode, text, &scanned)
	return wrap(scanned), err
}
