package fixed

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/internal/file/digits"
	"github.com/tranche-dev/tranche/runner/record"
)

// cell is a column that is written.
type cell struct {
	options.FixedColumn
	slot    int
	pattern *record.Pattern
	digits  digits.Format
	// pad is encoded, and so is the last value in text.
	pad, text []byte
}

func (e *encoder) newCell(declared options.FixedColumn) (c cell, err error) {
	c = cell{FixedColumn: declared, digits: digits.Format{Digits: declared.Digits, Width: int(declared.Width)}}
	c.Pad = cmp.Or(declared.Pad, " ")
	c.pad, err = e.Append(nil, []byte(c.Pad))
	switch {
	case err != nil:
		return c, fmt.Errorf("pad: %w", err)
	case strings.ContainsAny(c.Pad, "\r\n\t"):
		return c, errors.New("pad cannot be a line break or a tab")
	case e.length > 0 && len(c.pad) > 1:
		return c, errors.New("pad must be one byte, as widths count bytes")
	case c.digits.IsFloat():
		return c, fmt.Errorf("usage: %s can only be read, as writing it would round", c.Usage)
	case !c.digits.IsText() && e.length == 0:
		return c, fmt.Errorf("usage: %s needs recordLength, as its bytes could pass for a line end", c.Usage)
	case c.Usage != "" && (declared.Pad != "" || c.Align != ""):
		return c, errors.New("a number with a usage fills its column, so pad and align do nothing")
	case c.digits.IsSet() && (c.Name == "" || c.Align == "Left"):
		return c, errors.New("usage, scale and sign are for a named field that aligns right")
	case declared.Format != "":
		c.pattern, err = record.NewPattern(declared.Format)
	}
	return c, cmp.Or(err, c.digits.Check())
}

func (e *encoder) appendCell(to []byte, c *cell, item record.Record) ([]byte, error) {
	if c.Name == "" {
		return repeat(to, c.pad, int(c.Width)), nil
	}
	value, err := c.prepare(item.Values[c.slot])
	kind := value.Type()
	switch {
	case err != nil:
		return nil, err
	case kind == record.Null && !c.digits.IsText():
		return nil, fmt.Errorf("usage: %s has no way to write null; give the field a default", c.Usage)
	case kind == record.Null:
		return repeat(to, e.space, int(c.Width)), nil // Zeros would make a number of it.
	case !c.digits.IsText():
		return c.digits.AppendBytes(to, value.Decimal())
	case c.digits.IsSet():
		text, err := c.digits.Text(value.Decimal())
		if err != nil {
			return nil, err
		}
		return e.appendPadded(to, c, text, true)
	}
	return e.appendPadded(to, c, value.Text(), kind == record.Int || kind == record.Decimal || kind == record.Float)
}

// prepare formats a date, and makes a decimal of whatever is written as digits.
func (c *cell) prepare(value record.Value) (record.Value, error) {
	switch kind := value.Type(); {
	case c.pattern == nil || kind == record.Null:
	case kind != record.Date && kind != record.Timestamp:
		return value, fmt.Errorf("format applies to a date or timestamp, not to the %s %s", kind, excerpt.Quote(value.Text()))
	default:
		value = record.StringValue(string(c.pattern.Append(nil, value.Time())))
	}
	if !c.digits.IsSet() {
		return value, nil
	}
	return value.Convert(record.Decimal)
}

func (e *encoder) appendPadded(to []byte, c *cell, text string, number bool) (_ []byte, err error) {
	c.text, err = e.Append(c.text[:0], []byte(text))
	encoded, room := c.text, int(c.Width)-utf8.RuneCountInString(text)
	if e.length > 0 {
		room = int(c.Width) - len(encoded)
	}
	switch {
	case err != nil:
		return nil, err
	case room < 0:
		return nil, fmt.Errorf("%s is wider than its column of %d", excerpt.Quote(text), c.Width)
	case strings.ContainsAny(text, "\r\n\t") || e.HoldsNEL(text):
		return nil, fmt.Errorf("%s holds a line break or a tab", excerpt.Quote(text))
	case c.Align == "Left" && number && c.Pad == "0" && room > 0:
		return nil, errors.New("zeros after a number would change it; align it Right")
	case c.Align == "Left" || c.Align == "" && !number:
		return repeat(append(to, encoded...), c.pad, room), nil
	case number && c.Pad == "0" && text[0] == '-':
		to, encoded = append(to, encoded[:len(c.pad)]...), encoded[len(c.pad):]
	}
	return append(repeat(to, c.pad, room), encoded...), nil
}
