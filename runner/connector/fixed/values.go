package fixed

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/internal/file/digits"
	"github.com/tranche-dev/tranche/runner/record"
)

// column is the positions [from, to) of a line.
type column struct {
	fieldspec.Field
	from, to int
	digits   digits.Format
	// dateDigits is the length of a date's format, to which its number is filled with zeros.
	dateDigits int
}

func columnOf(field fieldspec.Field, declared options.Field) (c column, err error) {
	c.Field, c.dateDigits = field, len(declared.Format)
	c.from, c.to, err = positions(field.Column)
	c.digits = digits.Format{Digits: declared.Digits, Width: c.to - c.from}
	if err == nil && c.digits.IsSet() && field.Type == record.Int && declared.Scale > 0 {
		err = errors.New("an int has no digits after the point; set type to decimal, or leave out scale")
	}
	if err := cmp.Or(err, c.digits.Check()); err != nil {
		return c, fmt.Errorf("field %q: %w", field.Name, err)
	}
	return c, nil
}

func positions(column string) (from, to int, _ error) {
	first, last, _ := strings.Cut(strings.ReplaceAll(column, " ", ""), "-")
	from, fromErr := strconv.Atoi(first)
	to, toErr := strconv.Atoi(cmp.Or(last, first))
	if fromErr != nil || toErr != nil || from < 1 || to < from {
		return 0, 0, errors.New("set column to its first and last position, counted from 1, such as 1-12")
	}
	return from - 1, to, nil
}

func (c *column) isNumber() bool {
	return c.Type == record.Int || c.Type == record.Decimal || c.Type == record.Float || c.digits.IsSet()
}

// PlainFields returns fields as other readers have them. One that holds digits is a number unless it says otherwise.
func PlainFields(declared []options.Field) []options.Field {
	fields := slices.Clone(declared)
	for i := range fields {
		field := &fields[i]
		if format := (digits.Format{Digits: field.Digits}); format.IsFloat() {
			field.Type = cmp.Or(field.Type, "float")
		} else if format.IsSet() {
			field.Type = cmp.Or(field.Type, "decimal")
		}
		field.Digits = options.Digits{}
	}
	return fields
}

// number reads a column of digits, which is null if it is blank.
func (f *file) number(c *column, cell string) (record.Value, error) {
	if !c.digits.IsText() {
		raw := []byte(cell)
		// None of these has a packed number's sign, except for HIGH-VALUES, which has none of its digits.
		if c.digits.Usage == options.Packed && (isAll(raw, 0) || isAll(raw, 0xff) || isAll(raw, f.space)) {
			return record.Value{}, nil
		}
		return c.digits.ParseBytes(raw)
	}
	if strings.TrimSpace(cell) == "" || f.spelling.IsNull(cell) {
		return record.Value{}, nil
	}
	if lost := c.digits.Width - len(cell); lost > 0 { // The line stops early.
		cell += strings.Repeat(" ", lost)
	}
	number, err := c.digits.ParseText(cell)
	return record.DecimalValue(number), err
}

// parseCell reads a field of the line that was split last.
func (f *file) parseCell(field *fieldspec.Field, _ string, index int) (record.Value, error) {
	value, err := f.readCell(field, index)
	if err != nil {
		err = fieldspec.BadValue(f.showCell(index), err)
	}
	return value, err
}

func (f *file) readCell(field *fieldspec.Field, index int) (record.Value, error) {
	c, cell := &f.columns[index], f.cells[index]
	if !c.digits.IsSet() {
		if f.coding != nil && strings.ContainsAny(cell, "\r\n") {
			return record.Value{}, fmt.Errorf("%s holds a line break; check recordLength and column", excerpt.Quote(cell))
		}
		return f.spelling.Parse(field, cell)
	}
	value, err := f.number(c, cell)
	switch {
	case err != nil:
		return record.Value{}, err
	case value.IsNull(), len(f.spelling.NullValues) > 0 && f.spelling.IsNull(value.Text()):
		return field.Missing()
	case field.Type == record.Date, field.Type == record.Timestamp:
		text := value.Text()
		return field.Parse(strings.Repeat("0", max(c.dateDigits-len(text), 0)) + text)
	}
	return value.Convert(field.Type)
}

// showCell spells a field of the line that was split last so that a person can mend it.
func (f *file) showCell(index int) string {
	c, cell := &f.columns[index], f.cells[index]
	if !c.digits.IsSet() {
		return strings.TrimSpace(cell)
	} else if number, err := f.number(c, cell); err == nil {
		return number.Text()
	} else if c.digits.IsText() { // As it stands, it could pass for a number without its scale.
		return "'" + cell + "'"
	}
	return digits.Hex([]byte(cell))
}
