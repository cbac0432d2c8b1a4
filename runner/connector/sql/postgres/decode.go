package postgres

import (
	"cmp"
	"math"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/runner/record"
)

// decoder makes values of fields. It needs no connection, so a page can keep one.
type decoder struct {
	types *pgtype.Map
	slab  record.Slab
	arena record.Arena
}

func (d *decoder) typeMap() *pgtype.Map {
	if d.types == nil {
		d.types = pgtype.NewMap()
	}
	return d.types
}

func (d *decoder) decodeRow(columns []pgconn.FieldDescription, fields [][]byte) []record.Value {
	values := d.slab.Take(len(fields))
	for i, field := range fields {
		if field != nil {
			values[i] = d.decodeField(columns[i].DataTypeOID, columns[i].Format == pgtype.BinaryFormatCode, field)
		}
	}
	return values
}

func (d *decoder) decodeField(oid uint32, binary bool, field []byte) record.Value {
	switch {
	case len(field) == 0 && oid != pgtype.ByteaOID:
		return record.QuotedValue("") // It is no stand-in for NULL.
	case oid == pgtype.TextOID || oid == pgtype.VarcharOID:
		return record.StringValue(d.arena.String(field))
	case binary:
		return d.decodeBinary(oid, field)
	}
	return d.decodeText(oid, field)
}

// readInBinary are the types that decodeBinary knows. Text is the same either way, and costs the server less as text.
var readInBinary = []uint32{
	pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.Float4OID, pgtype.Float8OID, pgtype.NumericOID, pgtype.BoolOID,
	pgtype.DateOID, pgtype.TimestampOID, pgtype.TimestamptzOID, pgtype.ByteaOID,
}

func (d *decoder) decodeBinary(oid uint32, b []byte) record.Value {
	switch oid {
	case pgtype.Int2OID:
		return record.IntValue(int64(int16(wire.Uint16(b))))
	case pgtype.Int4OID:
		return record.IntValue(int64(int32(wire.Uint32(b))))
	case pgtype.Int8OID:
		return record.IntValue(int64(wire.Uint64(b)))
	case pgtype.Float4OID:
		return sqldriver.Float32Value(math.Float32frombits(wire.Uint32(b)))
	case pgtype.Float8OID:
		return record.FloatValue(math.Float64frombits(wire.Uint64(b)))
	case pgtype.NumericOID:
		return d.decodeNumeric(b)
	case pgtype.BoolOID:
		return record.BoolValue(b[0] != 0)
	case pgtype.DateOID:
		days := int64(int32(wire.Uint32(b)))
		if days == math.MinInt32 || days == math.MaxInt32 {
			return endOfTime(days)
		}
		return record.DaysValue(days + epochDays)
	case pgtype.TimestampOID, pgtype.TimestamptzOID:
		micros := int64(wire.Uint64(b))
		if micros == math.MinInt64 || micros == math.MaxInt64 {
			return endOfTime(micros)
		}
		t := time.Unix(micros/1e6+epochSeconds, micros%1e6*1e3).UTC()
		if oid == pgtype.TimestampOID {
			return record.LocalTimestampValue(t)
		}
		return record.TimestampValue(t)
	}
	return record.BytesValue(b)
}

// endOfTime is text, as records have no such date. It binds and loads again.
func endOfTime(sign int64) record.Value {
	if sign < 0 {
		return record.StringValue("-infinity")
	}
	return record.StringValue("infinity")
}

// decodeNumeric is the inverse of appendNumeric, and leaves long numbers to the library.
func (d *decoder) decodeNumeric(b []byte) record.Value {
	weight, sign, scale := int(int16(wire.Uint16(b[2:]))), wire.Uint16(b[4:]), int(wire.Uint16(b[6:]))
	digits, after := b[8:], (scale+3)/4
	if groups := weight + 1 + after; groups <= 4 && scale <= 16 && sign&^negative == 0 {
		var n int64
		for i := range groups {
			n *= 10_000
			if 2*i < len(digits) {
				n += int64(wire.Uint16(digits[2*i:]))
			}
		}
		n /= [...]int64{1, 10, 100, 1000}[4*after-scale]
		if sign == negative {
			n = -n
		}
		return record.DecimalValue(record.NewDec(n, uint8(scale)))
	}
	var text string
	_ = d.typeMap().Scan(pgtype.NumericOID, pgtype.BinaryFormatCode, b, &text) // The server's own encoding is valid.
	value := d.decodeText(pgtype.NumericOID, []byte(text))
	if value.Type() == record.Decimal { // The library drops the scale of zero.
		if scaled, err := value.Decimal().Round(scale, record.HalfUp); err == nil {
			return record.DecimalValue(scaled)
		}
	}
	return value
}

// decodeText leaves as text what records cannot hold, such as infinity: it binds again.
func (d *decoder) decodeText(oid uint32, text []byte) record.Value {
	if value, err := d.parse(oid, text); err == nil {
		return value
	}
	return record.StringValue(string(text))
}

func (d *decoder) parse(oid uint32, text []byte) (record.Value, error) {
	types := d.typeMap()
	switch oid {
	case pgtype.NumericOID:
		if notFiniteSigns[string(text)] == 0 {
			number, err := record.ParseDec(string(text))
			return record.DecimalValue(number), err
		}
		fallthrough
	case pgtype.Float4OID, pgtype.Float8OID:
		f, err := strconv.ParseFloat(string(text), 64)
		return record.FloatValue(f), err
	case pgtype.DateOID:
		return scan(types, oid, text, record.DateValue)
	case pgtype.TimestampOID:
		return scan(types, oid, text, record.LocalTimestampValue)
	case pgtype.TimestamptzOID:
		return scan(types, oid, text, func(t time.Time) record.Value { return record.TimestampValue(t.UTC()) })
	case pgtype.ByteaOID:
		return scan(types, oid, text, record.BytesValue)
	}
	// An array that does not start at index 1 says so in brackets, and stays text.
	if element, isArray := d.elementOf(oid); isArray && text[0] == '{' {
		return scan(types, pgtype.TextArrayOID, text, func(array pgtype.Array[pgtype.Text]) record.Value {
			return nest(array.Dims, array.Elements, func(text string) record.Value { return d.decodeText(element, []byte(text)) })
		})
	}
	return record.Parse(cmp.Or(codecs[oid].kind, record.String), d.arena.String(text))
}

func scan[T any](types *pgtype.Map, oid uint32, text []byte, wrap func(T) record.Value) (record.Value, error) {
	var scanned T
	err := types.Scan(oid, pgtype.TextFormatCode, text, &scanned)
	return wrap(scanned), err
}

// elementOf returns the type of an array's elements, if records have one like it.
func (d *decoder) elementOf(oid uint32) (uint32, bool) {
	if known, ok := d.typeMap().TypeForOID(oid); ok {
		if array, ok := known.Codec.(*pgtype.ArrayCodec); ok {
			_, ok = codecs[array.ElementType.OID]
			return array.ElementType.OID, ok
		}
	}
	return 0, false
}
