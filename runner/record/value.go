package record

import (
	"encoding/base64"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unsafe"
)

// Value is one immutable, typed value in 32 bytes. The zero Value is null.
// An accessor is meaningful only for the type that it names.
type Value struct {
	// text holds strings, bytes, JSON and big decimals. For a list or an object
	// it spans that value's memory, which spares every value a second pointer.
	text string
	// number holds ints, bools, float bits, coefficients, days and seconds.
	number int64
	form
}

// form is a struct of its own because the compiler keeps only structs of up to
// four fields in registers.
type form struct {
	// fraction is a decimal's scale or a timestamp's nanoseconds.
	fraction int32
	// offset is a timestamp's distance from UTC in minutes.
	offset int16
	// marked is a timestamp's having a zone, a string's being quoted and a null's being absent.
	marked bool
	kind   Type
}

const (
	secondsPerDay = 24 * 60 * 60
	valueSize     = int(unsafe.Sizeof(Value{}))
)

// StringValue returns a [String].
func StringValue(s string) Value { return Value{form: form{kind: String}, text: s} }

// QuotedValue returns a [String] that its source knows to be one, as JSON does, and not just text that may spell any value.
// It equals the [StringValue]. But a JSON column does not parse it, and an empty one does not stand for null.
func QuotedValue(s string) Value { return Value{form: form{kind: String, marked: true}, text: s} }

// AbsentValue returns the null for a key that a record lacks. It equals any other, but a table's column is not set to it.
func AbsentValue() Value { return Value{form: form{marked: true}} }

// IntValue returns an [Int].
func IntValue(n int64) Value { return Value{form: form{kind: Int}, number: n} }

// DecimalValue returns a [Decimal].
func DecimalValue(d Dec) Value {
	return Value{form: form{kind: Decimal, fraction: d.scale}, text: d.big, number: d.coefficient}
}

// FloatValue returns a [Float].
func FloatValue(f float64) Value {
	return Value{form: form{kind: Float}, number: int64(math.Float64bits(f))}
}

// BoolValue returns a [Bool].
func BoolValue(b bool) Value {
	if b {
		return Value{form: form{kind: Bool}, number: 1}
	}
	return Value{form: form{kind: Bool}}
}

// DaysValue returns the [Date] that many days after 1970-01-01.
func DaysValue(days int64) Value { return Value{form: form{kind: Date}, number: days} }

// DateValue returns the [Date] that t shows in its own location.
func DateValue(t time.Time) Value {
	year, month, day := t.Date()
	return DaysValue(time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay)
}

// TimestampValue returns the [Timestamp] of an instant, with its offset from
// UTC. An offset that RFC 3339 cannot spell is replaced by UTC.
func TimestampValue(t time.Time) Value {
	_, offset := t.Zone()
	if offset%60 != 0 || max(offset, -offset) >= secondsPerDay {
		offset = 0
	}
	return Value{form: form{kind: Timestamp, fraction: int32(t.Nanosecond()), offset: int16(offset / 60), marked: true}, number: t.Unix()}
}

// LocalTimestampValue returns the [Timestamp] without a zone that t's clock shows.
func LocalTimestampValue(t time.Time) Value {
	_, offset := t.Zone()
	return Value{form: form{kind: Timestamp, fraction: int32(t.Nanosecond())}, number: t.Unix() + int64(offset)}
}

// DurationValue returns a [Duration].
func DurationValue(d time.Duration) Value { return Value{form: form{kind: Duration}, number: int64(d)} }

// BytesValue returns a copy of b as [Bytes].
func BytesValue(b []byte) Value { return Value{form: form{kind: Bytes}, text: string(b)} }

// ListValue returns a [List]. The caller must not change items afterwards.
func ListValue(items []Value) Value { return Value{form: form{kind: List}, text: span(items)} }

// ObjectValue returns r as an [Object].
func ObjectValue(r Record) Value { return Value{form: form{kind: Object}, text: span([]Record{r})} }

// span and unspan hide a slice in a string. The collector traces an allocation
// by its own type, whatever the type of the pointer that reaches it.
func span[T Value | Record](items []T) string {
	if len(items) == 0 {
		return ""
	}
	return unsafe.String((*byte)(unsafe.Pointer(&items[0])), len(items)*int(unsafe.Sizeof(items[0]))) //nolint:gosec // See above.
}

func unspan[T Value | Record](text string) []T {
	if text == "" {
		return nil
	}
	var item T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.StringData(text))), len(text)/int(unsafe.Sizeof(item))) //nolint:gosec // Undoes span.
}

// Type is the value's own type, never [Dynamic].
func (v Value) Type() Type { return v.kind }

// IsNull reports whether there is no value.
func (v Value) IsNull() bool { return v.kind == Null }

// Int returns an [Int].
func (v Value) Int() int64 { return v.number }

// Decimal returns a [Decimal] or an [Int].
func (v Value) Decimal() Dec { return Dec{big: v.text, coefficient: v.number, scale: v.fraction} }

// Float returns a [Float].
func (v Value) Float() float64 { return math.Float64frombits(uint64(v.number)) }

// Bool returns a [Bool].
func (v Value) Bool() bool { return v.number != 0 }

// Days returns a [Date] as days since 1970-01-01.
func (v Value) Days() int64 { return v.number }

// Time returns a [Timestamp] at its own offset, or in UTC if it has no zone,
// and a [Date] as midnight UTC.
func (v Value) Time() time.Time {
	if v.kind == Date {
		return time.Unix(v.number*secondsPerDay, 0).UTC()
	}
	t := time.Unix(v.number, int64(v.fraction))
	if v.offset == 0 {
		return t.UTC()
	}
	return t.In(time.FixedZone("", int(v.offset)*60))
}

// Duration returns a [Duration].
func (v Value) Duration() time.Duration { return time.Duration(v.number) }

// HasZone reports whether a [Timestamp] is an instant, not just a clock reading.
func (v Value) HasZone() bool { return v.marked && v.kind == Timestamp }

// IsQuoted reports whether the value is a [QuotedValue].
func (v Value) IsQuoted() bool { return v.marked && v.kind == String }

// IsAbsent reports whether the value is an [AbsentValue].
func (v Value) IsAbsent() bool { return v.marked && v.kind == Null }

// Bytes returns a copy of [Bytes], or of the text of a [String] or [JSON].
func (v Value) Bytes() []byte { return []byte(v.text) }

// List returns the items of a [List], which the caller must not change.
func (v Value) List() []Value {
	if v.kind != List {
		return nil
	}
	return unspan[Value](v.text)
}

// Object returns an [Object].
func (v Value) Object() Record {
	if v.kind != Object {
		return Record{}
	}
	return unspan[Record](v.text)[0]
}

// Weight is roughly how many bytes of memory the value holds.
func (v Value) Weight() int {
	if v.kind < List {
		return valueSize + len(v.text)
	}
	return v.nestedWeight()
}

// nestedWeight stands apart so that Weight is inlined.
func (v Value) nestedWeight() int {
	if v.kind == Object {
		return valueSize + len(v.text) + v.Object().Weight() + v.Object().Schema.weight()
	}
	weight := valueSize
	var counted *Schema
	for _, item := range v.List() {
		schema := item.Object().Schema
		weight += item.Weight()
		if schema == counted { // Neighbours often share one.
			weight -= schema.weight()
		}
		counted = schema
	}
	return weight
}

// Detach returns the value in memory of its own. One that was read is a part of
// its input's text, all of which it keeps alive.
func (v Value) Detach() Value {
	if v.kind < List {
		v.text = strings.Clone(v.text)
		return v
	}
	object, items := v.Object(), v.List()
	if v.kind == Object {
		items = object.Values
	}
	items = slices.Clone(items)
	for i, item := range items {
		items[i] = item.Detach()
	}
	if v.kind == List {
		return ListValue(items)
	}
	fields := slices.Clone(object.Schema.Fields())
	for i := range fields {
		fields[i].Name = strings.Clone(fields[i].Name)
	}
	return ObjectValue(Record{Schema: NewSchema(fields...), Values: items, Origin: object.Origin})
}

// Equal reports whether two values have the same type and mean the same:
// 1.5 equals 1.50, and an instant equals itself at any offset.
func (v Value) Equal(o Value) bool {
	if v.kind != o.kind {
		return false
	}
	switch v.kind {
	case Null, String:
		return v.text == o.text
	case Decimal:
		return v.Decimal().Cmp(o.Decimal()) == 0
	case Float:
		return v.Float() == o.Float() || math.IsNaN(v.Float()) && math.IsNaN(o.Float())
	case List:
		return slices.EqualFunc(v.List(), o.List(), Value.Equal)
	case Object:
		return v.Object().Equal(o.Object())
	default:
		v.offset = o.offset
		return v == o
	}
}

// Text is the value's one spelling: "" for null, ISO 8601 for dates and
// timestamps, seconds for a duration, base64 for bytes, JSON for lists and objects.
func (v Value) Text() string {
	if v.kind == String || v.kind == JSON {
		return v.text
	}
	return v.spelt()
}

// spelt stands apart so that Text is inlined.
func (v Value) spelt() string {
	var buffer [48]byte
	return string(v.AppendText(buffer[:0]))
}

func (v Value) String() string { return v.Text() }

// AppendText appends [Value.Text] to b.
func (v Value) AppendText(b []byte) []byte {
	switch v.kind {
	case Int, Decimal:
		return v.Decimal().Append(b)
	case Float:
		return appendFloat(b, v.Float())
	case Bool:
		return strconv.AppendBool(b, v.Bool())
	case Date:
		return appendDate(b, v.number)
	case Timestamp:
		return appendTimestamp(b, v)
	case Duration:
		return append(NewDec(v.number, 9).trim(0).Append(b), 's')
	case Bytes:
		return base64.StdEncoding.AppendEncode(b, []byte(v.text))
	case List, Object:
		return v.AppendJSON(b)
	default:
		return append(b, v.text...)
	}
}

func appendFloat(b []byte, f float64) []byte {
	switch size := math.Abs(f); {
	case math.IsInf(f, 1):
		return append(b, "Infinity"...)
	case math.IsInf(f, -1):
		return append(b, "-Infinity"...)
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.AppendFloat(b, f, 'e', -1, 64)
	}
	return strconv.AppendFloat(b, f, 'f', -1, 64)
}
