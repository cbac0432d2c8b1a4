package typed

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/runner/record"
)

var errNotUTF8 = errors.New("is not UTF-8; to read it as it is, set the field's type to bytes")

// String returns a copy of text, or of its bytes and an error if that is not UTF-8.
func String(text []byte) (record.Value, error) {
	if !utf8.Valid(text) {
		return record.BytesValue(text), fmt.Errorf("%s %w", excerpt.Quote(string(text)), errNotUTF8)
	}
	return record.QuotedValue(string(text)), nil
}

// JSON returns a copy of JSON text, or of the text alone and an error if it is not valid.
func JSON(text []byte) (record.Value, error) {
	v, err := record.JSONValue(string(text))
	if err != nil {
		v, _ = String(text)
	}
	return v, err
}

// Timestamp returns the time that many units after 1970, as the shape has it: with a zone or without.
func (s *Shape) Timestamp(n int64, unit time.Duration) record.Value {
	if unit > time.Nanosecond && (n == math.MaxInt64 || n == -math.MaxInt64) { // In nanoseconds they are real times, which pandas uses.
		return infinity(n)
	}
	perSecond := int64(time.Second / unit)
	t := time.Unix(n/perSecond, n%perSecond*int64(unit))
	if s.Local {
		return record.LocalTimestampValue(t.UTC())
	}
	return record.TimestampValue(t.UTC())
}

// Date returns the date that many days after 1970.
func Date(days int64) record.Value {
	if days == math.MaxInt32 || days == -math.MaxInt32 {
		return infinity(days)
	}
	return record.DaysValue(days)
}

// infinity is what DuckDB means by the furthest numbers. It is text, as it is when it comes from a database.
func infinity(sign int64) record.Value {
	if sign < 0 {
		return record.StringValue("-infinity")
	}
	return record.StringValue("infinity")
}

func isInfinity(v record.Value) bool {
	return v.Type() == record.String && strings.TrimPrefix(v.Text(), "-") == "infinity"
}

// TimeOfDay returns the time that many units after midnight as text, as records have no type for it.
func TimeOfDay(n int64, unit time.Duration) (record.Value, error) {
	switch day := int64(24 * time.Hour / unit); {
	case n < 0 || n > day:
		return record.IntValue(n), fmt.Errorf("%d times %s after midnight is no time of day", n, unit)
	case n == day:
		return record.QuotedValue("24:00:00"), nil
	}
	return record.QuotedValue(time.Time{}.Add(time.Duration(n) * unit).Format("15:04:05.999999999")), nil
}

// Interval returns the 12 bytes of a span of the calendar as text in ISO 8601, which databases read.
func Interval(b []byte) record.Value {
	months, days, milliseconds := binary.LittleEndian.Uint32(b), binary.LittleEndian.Uint32(b[4:]), binary.LittleEndian.Uint32(b[8:])
	return record.QuotedValue(fmt.Sprintf("P%dM%dDT%sS", months, days, record.NewDec(int64(milliseconds), 3)))
}

// UUID returns 16 bytes in their usual spelling.
func UUID(b []byte) record.Value {
	return record.QuotedValue(fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:]))
}

// Map returns keys and values, which come by turns, as an object. If a key comes twice, it returns the list and an error.
func Map(entries []record.Value) (record.Value, error) {
	fields, values := make([]record.Field, len(entries)/2), make([]record.Value, len(entries)/2)
	for i := range fields {
		fields[i], values[i] = record.Field{Name: entries[2*i].Text(), Type: record.Dynamic}, entries[2*i+1]
	}
	schema := record.NewSchema(fields...)
	for i, field := range fields {
		if first, _ := schema.Index(field.Name); first != i {
			return record.ListValue(entries), fmt.Errorf("a map has the key %s twice", excerpt.Quote(field.Name))
		}
	}
	return record.ObjectValue(record.Record{Schema: schema, Values: values}), nil
}
