package sqldriver

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/runner"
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
	// HoldsEmpty keeps an empty string that is quoted.
	HoldsEmpty bool
	// Length is the most characters in a string, or zero.
	Length int
	// Padded makes trailing spaces insignificant.
	Padded bool
	// Bits is the size of an int or float. Zero means 64.
	Bits int
	// Precision bounds a decimal, unless it is zero.
	Precision int
	// Scale is how many digits of a number or of a second are kept after the point, if Scaled.
	Scale  int
	Scaled bool
	// UUID columns also take one as 16 bytes.
	UUID bool
	// Defaulted columns are not NULL in a row that leaves them out.
	Defaulted bool
	// Generated columns cannot be written.
	Generated bool
	// Required columns have nothing to fill them in, so every row must.
	Required bool
	// Unordered columns sort in one order and compare in another, so they cannot be keys.
	Unordered bool
	// NotNull columns refuse NULL, and Counter ones number the rows that leave them out.
	NotNull, Counter bool
	// Origin is its type for a column that is made to hold its values, where more is known than Type.
	Origin *record.Declared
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
	// Rounding, if set, drops the digits that the column does not keep.
	Rounding *record.Rounding
	// limit is the least magnitude that overflows Precision, or zero.
	limit record.Dec
	// scratch is reused from value to value.
	scratch []byte
}

// For returns the binding with another column, as for the elements of an array.
func (b Binding) For(column Column) Binding {
	b.Column, b.limit, b.scratch = column, record.Dec{}, nil
	if b.Precision > 0 {
		// If this is out of range, so is every decimal that would reach it.
		b.limit, _ = record.ParseDec("1e" + strconv.Itoa(b.Precision-b.Scale))
	}
	return b
}

// ErrOutOfRange says that a number does not fit its column.
var ErrOutOfRange = errors.New("it is out of range")

var errNullKey = errors.New("it is a key, and NULL matches no row")

// Keeps is a quick test that passes most of the values, other than null, that [Binding.Convert] returns as they are.
func (b *Binding) Keeps(value *record.Value) bool {
	if value.Type() != b.Type {
		return false
	}
	switch b.Type {
	case record.String:
		length := len(value.Text())
		return length > 0 && (b.Length == 0 || length <= b.Length)
	case record.Int:
		return b.Bits == 0 || value.Int()>>(b.Bits-1) == value.Int()>>63
	case record.Decimal:
		coefficient, short := value.Decimal().Coefficient()
		dropped := b.Scale - value.Decimal().Scale()
		return b.Precision == 0 || short && dropped >= 0 && math.Abs(float64(coefficient)) < math.Pow10(min(b.Precision-dropped, 15))
	case record.Float:
		return !b.Scaled && b.Bits != 32
	case record.Timestamp:
		return !b.Scaled
	}
	return b.Type == record.Date || b.Type == record.Bool
}

// Convert returns a value as the column's type, or why the column cannot hold it.
func (b *Binding) Convert(value record.Value) (_ record.Value, err error) {
	switch kind := value.Type(); {
	case kind == record.String && !b.Textual && value.Text() == "" && (!b.HoldsEmpty || !value.IsQuoted()):
		value = record.Value{}
	case kind == record.Null:
	case b.Type == record.Float:
		value, err = b.toFloat(value)
	case kind == b.Type:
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
	case record.Decimal:
		if b.Precision > 0 {
			return b.fitDecimal(value.Decimal())
		}
	case record.Timestamp:
		if b.Scaled {
			return b.fitTimestamp(value)
		}
	case record.Dynamic:
		if b.Scaled {
			return b.fitText(value.Text())
		}
	default:
	}
	return value, err
}

func (b *Binding) changeType(value record.Value) (record.Value, error) {
	switch kind := value.Type(); {
	case kind == record.String && b.Type == record.Bytes && strings.HasPrefix(value.Text(), `\x`):
		decoded, err := hex.DecodeString(value.Text()[2:])
		return record.BytesValue(decoded), err
	case kind == record.String && b.Type == record.Bytes && isBase64(value.Text()):
		return value, &record.AmbiguousError{
			Text: value.Text(), Doubt: "it may be the bytes in base64, as files hold them, or text to be stored as it is",
			Option: "the field's type", Example: "bytes for base64, or else convert it with bytes() in an expression",
		}
	case kind == record.Bytes && b.UUID && len(value.Bytes()) == 16:
		id := value.Bytes()
		return record.StringValue(fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])), nil
	}
	converted, err := value.Convert(b.Type)
	if err != nil && b.Type == record.Int && b.Rounding != nil {
		if number, notNumber := value.Convert(record.Decimal); notNumber == nil {
			whole, err := b.round(number.Decimal(), 0)
			if err != nil {
				return value, err
			}
			return record.DecimalValue(whole).Convert(record.Int)
		}
	}
	return converted, err
}

var base64Text = regexp.MustCompile(`^[A-Za-z0-9+/]+={0,2}$`)

func isBase64(text string) bool { return len(text)%4 == 0 && base64Text.MatchString(text) }

func (b *Binding) checkLength(text string) error {
	if b.Padded {
		text = strings.TrimRight(text, " ")
	}
	if len(text) > b.Length && utf8.RuneCountInString(text) > b.Length {
		return fmt.Errorf("it is too long, at %d characters", utf8.RuneCountInString(text))
	}
	return nil
}

// Defaults reports whether the column is to get its default in the item's row.
func (b *Binding) Defaults(item record.Record) bool {
	return b.Defaulted && item.Values[b.Slot].IsAbsent()
}

// Unsigned returns a whole number that fits 64 bits without a sign.
func Unsigned(value record.Value) (uint64, error) {
	number, err := value.Convert(record.Decimal)
	if err != nil {
		return 0, err
	}
	whole, fraction, _ := strings.Cut(number.Text(), ".")
	n, err := strconv.ParseUint(whole, 10, 64)
	if err != nil || strings.Trim(fraction, "0") != "" {
		return 0, errors.New("it is not a whole number from 0 to 18446744073709551615")
	}
	return n, nil
}

// Refuse returns the error for the item at index, whose value the column cannot hold.
func (b *Binding) Refuse(index int, item record.Record, cause error) error {
	err := fmt.Errorf("column %s (%s) cannot hold %s: %w", b.Name, b.Declared, Show(item.Values[b.Slot]), cause)
	if fieldspec.IsAmbiguous(cause) {
		return runner.At(item.Origin, err)
	}
	return &DataError{Index: index, Err: err}
}

// Show quotes a value for a message.
func Show(value record.Value) string {
	if value.IsNull() {
		return "NULL"
	}
	return excerpt.Quote(value.Text())
}
