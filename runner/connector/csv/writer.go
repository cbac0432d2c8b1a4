package csv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/file/output"
	"github.com/tranche-dev/tranche/internal/words"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

// NewWriter returns a writer of the source's records.
func NewWriter(o options.CSVWriter, source record.Source, env connector.Env) *output.Writer[record.Record] {
	target := output.Target{Connection: o.Connection, Path: o.Path, MaxItems: o.MaxItems, PGP: o.PGP, Extension: ".csv"}
	return output.NewWriter(target, env, func() (layout output.Layout[record.Record], err error) {
		schema, slots, err := fieldspec.Select(source, o.Fields)
		if err != nil {
			return layout, err
		}
		e, err := newEncoder(o)
		if err != nil {
			return layout, err
		}
		layout.Columns, layout.Escaped, layout.Independent = schema.Names(), &e.escaped, true
		layout.KeepFormat1 = func() { e.keepFormat1(o) }
		layout.Item = func(_ context.Context, to []byte, item record.Record) ([]byte, error) {
			start := len(to)
			to = e.appendRow(to, item.Values, slots)
			if e.null == "" && len(to)-start == max(len(slots)-1, 0)*len(e.delimiter)+len(e.text.LineEnd) {
				return e.appendNulls(to[:start], schema)
			}
			return to, nil
		}
		if (o.Header == nil || *o.Header) && len(slots) > 0 {
			layout.Header = func(context.Context) ([]byte, error) { return e.row(output.Strings(schema.Names())), nil }
		}
		layout.Footer, err = output.Part(env, output.Cells(o.Footer), func(row record.Record) ([]byte, error) { return e.row(row.Values), nil })
		output.Encode(&layout, e.text)
		return layout, err
	})
}

// CheckWriter finds the mistakes in a writer's options.
func CheckWriter(o options.CSVWriter) error {
	_, err := newEncoder(o)
	return err
}

type encoder struct {
	text                     *output.Text
	delimiter, null          string
	escapeFormulas, quoteAll bool
	// escaped counts the cells that were kept from being formulas.
	escaped int64
	// special are the bytes that call for quotes.
	special [256]bool
	// bareNumbers says that no number or date can call for quotes.
	bareNumbers bool
	// bareEmpty spells the empty string as null is spelt, and bareFormulas leaves an escaped formula without quotes.
	bareEmpty, bareFormulas bool
}

// keepFormat1 goes on with that format's defaults, as no reader could undo two spellings in one file.
func (e *encoder) keepFormat1(o options.CSVWriter) {
	e.escapeFormulas = o.EscapeFormulas != nil && *o.EscapeFormulas
	e.bareEmpty, e.bareFormulas = o.NullValue == nil, true
}

func newEncoder(o options.CSVWriter) (*encoder, error) {
	delimiter, err := delimiterOf(cmp.Or(o.Delimiter, ","))
	if err != nil {
		return nil, err
	}
	special := delimiter[:1] + "\"\r\n"
	e := &encoder{delimiter: delimiter, null: *cmp.Or(o.NullValue, new("")), escapeFormulas: *cmp.Or(o.EscapeFormulas, new(true))}
	if strings.ContainsAny(e.null, special) {
		return nil, fmt.Errorf("nullValue %q cannot hold the delimiter, a quote or a line break", e.null)
	}
	e.text, err = output.NewText(o.TextOutput)
	if err != nil {
		return nil, err
	} else if e.text.LineEnd == "" {
		return nil, errors.New("rows need a lineEnd of LF or CRLF")
	} else if _, err := e.text.Append(nil, []byte(delimiter+e.null)); err != nil {
		return nil, fmt.Errorf("delimiter or nullValue: %w", err)
	}
	for _, c := range []byte(special) {
		e.special[c] = true
	}
	e.quoteAll = o.QuoteAll
	e.bareNumbers = !e.quoteAll && !strings.ContainsAny(e.null, "0123456789") && !strings.ContainsAny(special, "0123456789.-")
	return e, nil
}

func (e *encoder) row(values []record.Value) []byte {
	slots := make([]int, len(values))
	for i := range slots {
		slots[i] = i
	}
	return e.appendRow(nil, values, slots)
}

func (e *encoder) appendRow(to []byte, values []record.Value, slots []int) []byte {
	for i, slot := range slots {
		switch {
		case i == 0:
		case len(e.delimiter) == 1:
			to = append(to, e.delimiter[0])
		default:
			to = append(to, e.delimiter...)
		}
		switch value := &values[slot]; {
		case value.Type() == record.String:
			to = e.appendText(to, value.Text())
		case e.bareNumbers && (value.Type() == record.Int || value.Type() == record.Decimal):
			to = value.Decimal().Append(to)
		default:
			to = e.appendOther(to, value)
		}
	}
	return append(to, e.text.LineEnd...)
}

var errOnlyNulls = errors.New(`all its values are null, and readers pass over a blank row; set nullValue to a marker such as \N`)

// appendNulls keeps a record of nulls from being a blank row, by quotes in a cell where they cannot mean an empty value.
func (e *encoder) appendNulls(to []byte, schema *record.Schema) ([]byte, error) {
	at := slices.IndexFunc(schema.Fields(), func(field record.Field) bool {
		return field.Type != record.String && field.Type != record.Bytes && field.Type != record.Dynamic
	})
	if e.bareEmpty {
		at = 0
	} else if at < 0 {
		return nil, runner.BadItem(errOnlyNulls)
	}
	return fmt.Appendf(to, `%s""%s%s`, strings.Repeat(e.delimiter, at), strings.Repeat(e.delimiter, schema.Len()-1-at), e.text.LineEnd), nil
}

func (e *encoder) appendText(to []byte, text string) []byte {
	if e.escapeFormulas && text != "" && mayStartFormula[text[0]] && isFormula(text) {
		e.escaped++
		if text = "'" + text; !e.bareFormulas {
			return appendQuoted(to, text)
		}
	}
	if e.quoteAll || e.needsQuotes(text) {
		return appendQuoted(to, text)
	}
	return append(to, text...)
}

func (e *encoder) appendOther(to []byte, value *record.Value) []byte {
	switch kind := value.Type(); {
	case kind == record.Null:
		return append(to, e.null...)
	case kind == record.Bytes:
		return e.appendText(to, value.Text())
	case e.bareNumbers && kind == record.Date:
		return value.AppendText(to)
	}
	start := len(to)
	to = value.AppendText(to)
	if text := string(to[start:]); e.quoteAll || e.needsQuotes(text) { // Short text is copied to the stack.
		return appendQuoted(to[:start], text)
	}
	return to
}

func (e *encoder) needsQuotes(cell string) bool {
	if cell == "" {
		return !e.bareEmpty
	}
	// Readers may drop a leading space, and PostgreSQL's COPY ends at \. alone.
	return e.holdsSpecials(cell) || (cell[0] <= ' ' || cell[0] >= utf8.RuneSelf) && startsWithSpace(cell) ||
		cell == `\.` || e.null != "" && strings.TrimSpace(cell) == e.null
}

func (e *encoder) holdsSpecials(cell string) bool {
	if len(cell) < 8 {
		return slices.ContainsFunc([]byte(cell), func(c byte) bool { return e.special[c] })
	}
	for at, delimiters := 0, words.Ones*uint64(e.delimiter[0]); at < len(cell); at += 8 {
		if word := words.At(cell, min(at, len(cell)-8)); specials(word)|words.Equal(word, delimiters) != 0 {
			return true
		}
	}
	return false
}

func startsWithSpace(cell string) bool {
	first, _ := utf8.DecodeRuneInString(cell)
	return unicode.IsSpace(first)
}

func appendQuoted(to []byte, text string) []byte {
	to = append(to, '"')
	for quote := strings.IndexByte(text, '"'); quote >= 0; quote = strings.IndexByte(text, '"') {
		to, text = append(append(to, text[:quote+1]...), '"'), text[quote+1:]
	}
	return append(append(to, text...), '"')
}
