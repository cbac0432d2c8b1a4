package postgres

import (
	"encoding/hex"
	"fmt"
	"math"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/runner/record"
)

// field writes one column.
type field struct {
	sqldriver.Binding
	oid uint32
	// binary is nil for a type that only the server can encode.
	binary, text encoder
}

func newField(binding sqldriver.Binding, column columnEntry) field {
	known, _ := column.codec()
	f := field{Binding: binding, oid: column.OID, binary: known.binary, text: appendText}
	switch {
	case column.Category == categoryArray:
		f.text = newArray(binding, column).append
	case binding.Type == record.Timestamp || binding.Type == record.Date:
		f.text = appendTimeText
	case column.Base == pgtype.BitOID:
		f.text = bitsOf(int(column.Modifier))
	case column.Base == pgtype.VarbitOID:
		f.text = bitsOf(0)
	case binding.Type == record.Dynamic:
		f.text = appendReadable
	}
	return f
}

// convert also lets through the values that only PostgreSQL has.
func (f *field) convert(value record.Value) (record.Value, error) {
	converted, err := f.Convert(value)
	switch {
	case err == nil:
	case f.Type == record.Date || f.Type == record.Timestamp:
		return infinity(value, err)
	case f.Type == record.Decimal && isNotFinite(value):
		return value, nil
	}
	return converted, err
}

// encode appends the field of the item at index, unless it is null.
func (f *field) encode(b []byte, format encoder, items []record.Record, index int) (_ []byte, null bool, err error) {
	value, err := f.convert(items[index].Values[f.Slot])
	if err == nil && !value.IsNull() {
		b, err = format(b, value)
	}
	if err != nil {
		return b, false, f.Refuse(index, items[index], err)
	}
	return b, value.IsNull(), nil
}

// isNotFinite is true of the floats that stand for numeric's NaN and infinities.
func isNotFinite(v record.Value) bool {
	return v.Type() == record.Float && (math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0))
}

// infinity reads the ends of time, which PostgreSQL has and records lack, as
// infinite floats. For any other value it returns otherwise.
func infinity(value record.Value, otherwise error) (record.Value, error) {
	switch strings.ToLower(strings.TrimSpace(value.Text())) {
	case "infinity":
		return record.FloatValue(math.Inf(1)), nil
	case "-infinity":
		return record.FloatValue(math.Inf(-1)), nil
	}
	return value, otherwise
}

// appendSized appends a value in the binary format, after its length.
func (f *field) appendSized(b []byte, items []record.Record, index int) ([]byte, error) {
	b = wire.AppendUint32(b, math.MaxUint32) // The length of NULL is -1.
	start := len(b)
	if value := &items[index].Values[f.Slot]; f.Keeps(value) {
		if b, err := f.binary(b, *value); err == nil {
			wire.PutUint32(b[start-4:], uint32(len(b)-start))
			return b, nil
		}
	}
	b, null, err := f.encode(b, f.binary, items, index)
	if err == nil && !null {
		wire.PutUint32(b[start-4:], uint32(len(b)-start))
	}
	return b, err
}

// appendText writes a value as the server's input functions read it.
func appendText(b []byte, v record.Value) ([]byte, error) {
	if v.Type() == record.Bytes {
		return hex.AppendEncode(append(b, `\x`...), v.Bytes()), nil
	}
	return appendString(b, v)
}

// appendTimeText agrees with appendDate and appendTimestamp, whatever the session's time zone.
func appendTimeText(b []byte, v record.Value) ([]byte, error) {
	if v.Type() == record.Float {
		return v.AppendText(b), nil // Infinity.
	}
	t := instant(v)
	if t.Year() > 0 {
		return t.AppendFormat(b, "2006-01-02 15:04:05.999999Z07"), nil
	}
	return t.AppendFormat(fmt.Appendf(b, "%04d", 1-t.Year()), "-01-02 15:04:05.999999Z07 BC"), nil
}

// appendReadable serves a type that is not known, for which bytes can only be text.
func appendReadable(b []byte, v record.Value) ([]byte, error) {
	text, err := v.Convert(record.String)
	if err != nil {
		return b, err
	}
	return appendString(b, text)
}

// bitsOf writes a number in binary, padded to a width. Text is digits already.
func bitsOf(width int) encoder {
	return func(b []byte, v record.Value) ([]byte, error) {
		if v.Type() == record.String {
			return appendString(b, v)
		}
		n, err := sqldriver.Unsigned(v)
		return fmt.Appendf(b, "%0*b", max(width, 0), n), err
	}
}

// appendEscaped writes text as a field of COPY's text format.
func appendEscaped(b, text []byte) []byte {
	for _, c := range text {
		switch c {
		case '\\':
			b = append(b, `\\`...)
		case '\t':
			b = append(b, `\t`...)
		case '\n':
			b = append(b, `\n`...)
		case '\r':
			b = append(b, `\r`...)
		default:
			b = append(b, c)
		}
	}
	return b
}
