package postgres

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"math"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/runner/record"
)

// encoder appends a value that is not null, and has been converted for its column.
type encoder func(b []byte, v record.Value) ([]byte, error)

// codec is a type whose binary format we write.
type codec struct {
	kind   record.Type
	bits   int
	binary encoder
}

var codecs = map[uint32]codec{
	pgtype.TextOID:        {record.String, 0, appendString},
	pgtype.VarcharOID:     {record.String, 0, appendString},
	pgtype.BPCharOID:      {record.String, 0, appendString},
	pgtype.NameOID:        {record.String, 0, appendString},
	pgtype.UUIDOID:        {record.String, 0, appendUUID},
	pgtype.Int2OID:        {record.Int, 16, appendInt2},
	pgtype.Int4OID:        {record.Int, 32, appendInt4},
	pgtype.Int8OID:        {record.Int, 64, appendInt8},
	pgtype.Float4OID:      {record.Float, 32, appendFloat4},
	pgtype.Float8OID:      {record.Float, 64, appendFloat8},
	pgtype.NumericOID:     {record.Decimal, 0, appendNumeric},
	pgtype.BoolOID:        {record.Bool, 0, appendBool},
	pgtype.DateOID:        {record.Date, 0, appendDate},
	pgtype.TimestampOID:   {record.Timestamp, 0, appendTimestamp},
	pgtype.TimestamptzOID: {record.Timestamp, 0, appendTimestamp},
	pgtype.ByteaOID:       {record.Bytes, 0, appendBytes},
	pgtype.JSONOID:        {record.JSON, 0, appendString},
	pgtype.JSONBOID:       {record.JSON, 0, appendJSONB},
}

// PostgreSQL counts time from 2000-01-01.
const (
	epochDays    = 10957
	epochSeconds = epochDays * 24 * 60 * 60
)

var (
	wire = binary.BigEndian

	errNUL     = errors.New("PostgreSQL cannot store the character NUL in text")
	errNotUUID = errors.New("it is not a UUID")
)

func appendString(b []byte, v record.Value) ([]byte, error) {
	text := v.Text()
	if strings.IndexByte(text, 0) >= 0 {
		return b, errNUL
	}
	return append(b, text...), nil
}

func appendJSONB(b []byte, v record.Value) ([]byte, error) {
	const version = 1
	return appendString(append(b, version), v)
}

func appendBytes(b []byte, v record.Value) ([]byte, error) { return append(b, v.Bytes()...), nil }

func appendUUID(b []byte, v record.Value) ([]byte, error) {
	text := strings.TrimSpace(v.Text())
	if len(text) > 2 && text[0] == '{' && text[len(text)-1] == '}' {
		text = text[1 : len(text)-1]
	}
	digits := make([]byte, 0, 32)
	for group := range strings.SplitSeq(text, "-") {
		digits = append(digits, group...)
	}
	b, err := hex.AppendDecode(b, digits)
	if err != nil || len(digits) != 32 {
		return b, errNotUUID
	}
	return b, nil
}

func appendInt2(b []byte, v record.Value) ([]byte, error) {
	return wire.AppendUint16(b, uint16(v.Int())), nil
}

func appendInt4(b []byte, v record.Value) ([]byte, error) {
	return wire.AppendUint32(b, uint32(v.Int())), nil
}

func appendInt8(b []byte, v record.Value) ([]byte, error) {
	return wire.AppendUint64(b, uint64(v.Int())), nil
}

func appendFloat4(b []byte, v record.Value) ([]byte, error) {
	return wire.AppendUint32(b, math.Float32bits(float32(v.Float()))), nil
}

func appendFloat8(b []byte, v record.Value) ([]byte, error) {
	return wire.AppendUint64(b, math.Float64bits(v.Float())), nil
}

func appendBool(b []byte, v record.Value) ([]byte, error) {
	if v.Bool() {
		return append(b, 1), nil
	}
	return append(b, 0), nil
}

func appendDate(b []byte, v record.Value) ([]byte, error) {
	if v.Type() == record.Float {
		return appendInfinity(b, v, 4), nil
	}
	days := v.Days() - epochDays
	if days <= math.MinInt32 || days >= math.MaxInt32 {
		return b, sqldriver.ErrOutOfRange
	}
	return wire.AppendUint32(b, uint32(days)), nil
}

func appendTimestamp(b []byte, v record.Value) ([]byte, error) {
	if v.Type() == record.Float {
		return appendInfinity(b, v, 8), nil
	}
	t := instant(v)
	seconds := t.Unix() - epochSeconds
	if max(seconds, -seconds) >= math.MaxInt64/1_000_000 {
		return b, sqldriver.ErrOutOfRange
	}
	return wire.AppendUint64(b, uint64(seconds*1_000_000+int64(t.Nanosecond()/1000))), nil
}

// appendInfinity writes the greatest or least integer of a size.
func appendInfinity(b []byte, v record.Value, size int) []byte {
	extreme := uint64(math.MaxInt64)
	if v.Float() < 0 {
		extreme = ^extreme
	}
	return wire.AppendUint64(b, extreme)[:len(b)+size]
}

// instant is a timestamp as it is stored: in UTC, to the nearest microsecond.
func instant(v record.Value) time.Time { return v.Time().UTC().Round(time.Microsecond) }

// negative and notFiniteSigns are values of a numeric's sign word.
const negative = 0x4000

var notFiniteSigns = map[string]uint16{"NaN": 0xC000, "Infinity": 0xD000, "-Infinity": 0xF000}

// appendNumeric writes a header and then base-10000 digits, aligned at the
// point. The server drops those that are leading or trailing zeros.
func appendNumeric(b []byte, v record.Value) ([]byte, error) {
	if v.Type() == record.Float {
		return wire.AppendUint64(b, uint64(notFiniteSigns[v.Text()])<<16), nil
	}
	if n, short := v.Decimal().Coefficient(); short && n >= 0 && n < 1e12 && v.Decimal().Scale() <= 4 {
		return appendAmount(b, uint64(n), v.Decimal().Scale()), nil
	}
	var buffer [48]byte
	text, sign := v.Decimal().Append(buffer[:0]), uint16(0)
	if text[0] == '-' {
		text, sign = text[1:], negative
	}
	scale := v.Decimal().Scale()
	whole, fraction := text, text[len(text)-scale:]
	if scale > 0 {
		whole = text[:len(text)-scale-1]
	}
	before, after := (len(whole)+3)/4, (scale+3)/4
	b = wire.AppendUint16(b, uint16(before+after))
	b = wire.AppendUint16(b, uint16(before-1))
	b = wire.AppendUint16(b, sign)
	b = wire.AppendUint16(b, uint16(scale))
	b = appendGroups(b, whole, len(whole)-4*before)
	return appendGroups(b, fraction, 0), nil
}

// appendAmount is appendNumeric for the commonest numbers, which fit three digits before the point and one after it.
func appendAmount(b []byte, coefficient uint64, scale int) []byte {
	const count, weight = 4, 2
	n := coefficient * [...]uint64{10_000, 1000, 100, 10, 1}[scale]
	b = wire.AppendUint64(b, count<<48|weight<<32|uint64(scale))
	return wire.AppendUint64(b, n/1e12<<48|n/1e8%1e4<<32|n/1e4%1e4<<16|n%1e4)
}

// appendGroups packs digits in fours from start on. Those out of bounds are zero.
func appendGroups(b, digits []byte, start int) []byte {
	for ; start < len(digits); start += 4 {
		var group uint16
		for i := start; i < start+4; i++ {
			group *= 10
			if i >= 0 && i < len(digits) {
				group += uint16(digits[i] - '0')
			}
		}
		b = wire.AppendUint16(b, group)
	}
	return b
}
