package csv

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/format"
	"github.com/tranche-dev/tranche/runner/record"
)

// NewWriter returns a writer of the source's records, as UTF-8 with LF line ends.
func NewWriter(o options.CSVWriter, source record.Source, env connector.Env) *format.Writer[record.Record] {
	return format.NewWriter(format.Target{Connection: o.Connection, Path: o.Path, MaxItems: o.MaxItems}, env, func() (layout format.Layout[record.Record], err error) {
		schema, slots, err := connector.Select(source, o.Fields)
		if err != nil {
			return layout, err
		}
		e, err := newEncoder(o)
		if err != nil {
			return layout, err
		}
		layout.Columns = schema.Names()
		layout.Item = func(_ context.Context, to []byte, item record.Record) ([]byte, error) {
			return e.appendRow(to, item.Values, slots), nil
		}
		if (o.Header == nil || *o.Header) && len(slots) > 0 {
			layout.Header = func(context.Context) ([]byte, error) { return e.header(schema.Names()), nil }
		}
		layout.Footer, err = format.Part(env, format.Cells(o.Footer), func(row record.Record) ([]byte, error) { return e.row(row.Values), nil })
		return layout, err
	})
}

// CheckWriter finds the mistakes in a writer's options.
func CheckWriter(o options.CSVWriter) error {
	_, err := newEncoder(o)
	return err
}

type encoder struct {
	delimiter      string
	null           *string
	escapeFormulas bool
	// special are the bytes that call for quotes.
	special [256]uint8
	// bareNumbers says that no number or date can call for quotes.
	bareNumbers bool
}

func newEncoder(o options.CSVWriter) (*encoder, error) {
	delimiter, err := delimiterOf(cmp.Or(o.Delimiter, ","))
	if err != nil {
		return nil, err
	}
	special := delimiter[:1] + "\"\r\n"
	if o.NullValue != nil && strings.ContainsAny(*o.NullValue, special) {
		return nil, fmt.Errorf("nullValue %q cannot hold the delimiter, a quote or a line break", *o.NullValue)
	}
	e := &encoder{delimiter: delimiter, null: o.NullValue, escapeFormulas: o.EscapeFormulas}
	for _, c := range []byte(special) {
		e.special[c] = 1
	}
	e.bareNumbers = e.null == nil && !strings.ContainsAny(special, "0123456789.-")
	return e, nil
}

func (e *encoder) header(names []string) []byte {
	return e.row(format.Strings(names))
}

func (e *encoder) row(values []record.Value) []byte {
	slots := make([]int, len(values))
	for i := range slots {
		slots[i] = i
	}
	return e.appendRow(nil, values, slots)
}

func (e *encoder) appendRow(to []byte, values []record.Value, slots []int) []byte {
	start := len(to)
	for i, slot := range slots {
		switch {
		case i == 0:
		case len(e.delimiter) == 1:
			to = append(to, e.delimiter[0])
		default:
			to = append(to, e.delimiter...)
		}
		to = e.appendCell(to, &values[slot])
	}
	// Readers pass over a row with nothing in it, which would lose the record.
	// With a nullValue, though, quotes would turn a null into a string.
	if bare := max(len(slots)-1, 0); len(to)-start == bare*len(e.delimiter) && e.null == nil {
		to = append(append(to[:start], `""`...), strings.Repeat(e.delimiter, bare)...)
	}
	return append(to, '\n')
}

func (e *encoder) appendCell(to []byte, value *record.Value) []byte {
	start := len(to)
	switch kind := value.Type(); {
	case e.bareNumbers && (kind == record.Int || kind == record.Decimal):
		return value.Decimal().Append(to)
	case kind == record.String:
		text := value.Text()
		if e.escapeFormulas && isFormula(text) {
			to = append(to, '\'')
		}
		to = append(to, text...)
	case kind == record.Null && e.null != nil:
		return append(to, *e.null...)
	case e.bareNumbers && kind == record.Date:
		return value.AppendText(to)
	default:
		to = value.AppendText(to)
	}
	if e.needsQuotes(to[start:]) {
		return appendQuoted(to, start)
	}
	return to
}

func (e *encoder) needsQuotes(cell []byte) bool {
	var special uint8
	for _, c := range cell {
		special |= e.special[c]
	}
	// Readers may drop a leading space, and PostgreSQL's COPY ends at \. alone.
	return special != 0 || len(cell) > 0 && (cell[0] <= ' ' || cell[0] >= utf8.RuneSelf) && startsWithSpace(cell) ||
		string(cell) == `\.` || e.null != nil && string(cell) == *e.null
}

func startsWithSpace(cell []byte) bool {
	first, _ := utf8.DecodeRune(cell)
	return unicode.IsSpace(first)
}

// appendQuoted puts quotes around to[start:], using the room after it.
func appendQuoted(to []byte, start int) []byte {
	end := len(to)
	to = append(to, '"')
	for _, c := range to[start:end] {
		if c == '"' {
			to = append(to, '"')
		}
		to = append(to, c)
	}
	return append(append(to[:start], to[end:]...), '"')
}

// isFormula reports whether a spreadsheet would compute text. A signed number is harmless.
func isFormula(text string) bool {
	text = strings.TrimSpace(text)
	if text == "" || !strings.ContainsRune("=+-@", rune(text[0])) {
		return false
	}
	_, err := strconv.ParseFloat(text, 64)
	return err != nil
}
