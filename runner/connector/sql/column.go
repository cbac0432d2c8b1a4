package sql

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

// Column is what a table's column can hold.
type Column struct {
	Name string
	// Declared is the type as the database spells it.
	Declared string
	// Type is what values convert to. With [record.Dynamic] the database reads their text.
	Type record.Type
	// Textual keeps an empty string, which is otherwise NULL.
	Textual bool
	// Length is the most characters in a string, or zero.
	Length int
	// Padded makes trailing spaces insignificant.
	Padded bool
	// Bits is the size of an int or float. Zero means 64.
	Bits int
	// Precision and Scale bound a decimal, unless Precision is zero.
	Precision, Scale int
	// Generated columns cannot be written.
	Generated bool
	// Required columns have nothing to fill them in, so every row must.
	Required bool
	// Unordered columns sort in one order and compare in another, so they cannot be keys.
	Unordered bool
}

// Binding joins a field to a column.
type Binding struct {
	Column
	// Position is the column's index in [Table.Columns].
	Position int
	// Slot is the field's index in a record.
	Slot int
	// Key says that an upsert finds the row by this column.
	Key bool
	// limit is the least magnitude that overflows Precision, or zero.
	limit record.Dec
}

func newBinding(columns []Column, position, slot int) Binding {
	b := Binding{Column: columns[position], Position: position, Slot: slot}
	if b.Precision > 0 {
		// If this is out of range, so is every decimal that would reach it.
		b.limit, _ = record.ParseDec("1e" + strconv.Itoa(b.Precision-b.Scale))
	}
	return b
}

// ErrOutOfRange says that a number does not fit its column.
var ErrOutOfRange = errors.New("it is out of range")

var errNullKey = errors.New("it is a key, and NULL matches no row")

// Convert returns a value as the column's type, or why the column cannot hold it.
func (b *Binding) Convert(value record.Value) (_ record.Value, err error) {
	switch kind := value.Type(); {
	case kind == record.String && !b.Textual && value.Text() == "":
		value = record.Value{}
	case kind == b.Type:
	case kind == record.String && b.Type == record.Float:
		value, err = parseFloat(value.Text())
	case kind == record.String && b.Type != record.Bytes:
		value, err = record.Parse(b.Type, value.Text())
	default:
		value, err = b.changeType(value)
	}
	if err == nil && value.IsNull() && b.Key {
		err = errNullKey
	}
	if err != nil || value.IsNull() {
		return value, err
	}
	switch b.Type {
	case record.String:
		if b.Length > 0 {
			err = b.checkLength(value.Text())
		}
	case record.Int:
		if b.Bits > 0 && value.Int()>>(b.Bits-1) != value.Int()>>63 {
			err = ErrOutOfRange
		}
	case record.Float:
		if b.Bits == 32 && !fitsFloat32(value.Float()) {
			err = ErrOutOfRange
		}
	case record.Decimal:
		if b.Precision > 0 {
			return b.fitDecimal(value.Decimal())
		}
	default:
	}
	return value, err
}

func (b *Binding) changeType(value record.Value) (record.Value, error) {
	switch {
	case b.Type == record.Bytes && value.Type() == record.String && strings.HasPrefix(value.Text(), `\x`):
		decoded, err := hex.DecodeString(value.Text()[2:])
		return record.BytesValue(decoded), err
	case b.Type == record.Float && value.Type() == record.Decimal && b.Bits > 0:
		// The column declares how many bits are wanted, as a numeric one does its scale.
		if nearest := value.Decimal().Float64(); nearest != 0 && !math.IsInf(nearest, 0) {
			return record.FloatValue(nearest), nil
		}
	}
	return value.Convert(b.Type)
}

func (b *Binding) checkLength(text string) error {
	if b.Padded {
		text = strings.TrimRight(text, " ")
	}
	if len(text) > b.Length && utf8.RuneCountInString(text) > b.Length {
		return fmt.Errorf("it is too long, at %d characters", utf8.RuneCountInString(text))
	}
	return nil
}

// parseFloat refuses a number so small that it would be stored as zero.
func parseFloat(text string) (record.Value, error) {
	value, err := record.Parse(record.Float, text)
	if err == nil && value.Float() == 0 {
		if mantissa, _, _ := strings.Cut(strings.ToLower(text), "e"); strings.ContainsAny(mantissa, "123456789") {
			err = errors.New("it is too small")
		}
	}
	return value, err
}

func fitsFloat32(f float64) bool {
	narrow := float64(float32(f))
	return (narrow == 0) == (f == 0) && math.IsInf(narrow, 0) == math.IsInf(f, 0)
}

// fitDecimal rounds as an assignment in SQL does.
func (b *Binding) fitDecimal(d record.Dec) (_ record.Value, err error) {
	if d.Scale() > b.Scale {
		if d, err = d.Round(b.Scale, record.HalfUp); err != nil {
			return record.Value{}, err
		}
	}
	size := d
	if d.Sign() < 0 {
		size = d.Neg()
	}
	if b.limit.Sign() > 0 && size.Cmp(b.limit) >= 0 {
		err = ErrOutOfRange
	}
	return record.DecimalValue(d), err
}

// Refuse returns the error for the item at index, whose value the column cannot hold.
func (b *Binding) Refuse(index int, item record.Record, cause error) error {
	err := fmt.Errorf("column %s (%s) cannot hold %s: %w", b.Name, b.Declared, show(item.Values[b.Slot]), cause)
	if connector.IsAmbiguous(cause) {
		return runner.At(item.Origin, err)
	}
	return &DataError{Index: index, Err: err}
}

func show(value record.Value) string {
	const limit = 80
	text := value.Text()
	switch {
	case value.IsNull():
		return "NULL"
	case utf8.RuneCountInString(text) > limit:
		return fmt.Sprintf("%.*q…", limit, text)
	}
	return strconv.Quote(text)
}
