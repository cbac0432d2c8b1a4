// Package fixed reads and writes lines whose fields have positions.
package fixed

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/format"
	"github.com/tranche-dev/tranche/runner/connector/lines"
	"github.com/tranche-dev/tranche/runner/record"
)

// NewReader returns a reader of the lines of a file, or of each file that a pattern matches.
func NewReader(o options.FixedReader, env connector.Env) *format.Reader {
	source := format.SourceOf(o.Input, o.Lines)
	source.Schema, _ = Schema(o) // The decoder reports mistakes.
	return format.NewReader(source, env, func(text *format.Text) (format.Decoder, error) {
		plan, err := compile(o)
		if err != nil {
			return nil, err
		}
		dialect := lines.Dialect{Spelling: format.Spelling{NullValues: o.NullValues, Trim: true}, Comment: o.Comment}
		return plan.Decoder(text, dialect), text.SkipLines(int(o.SkipLines))
	})
}

// Schema checks a reader's options and returns the fields that they declare.
func Schema(o options.FixedReader) (*record.Schema, error) {
	plan, err := compile(o)
	if err != nil {
		return nil, err
	}
	return plan.Schema, format.CheckEncoding(o.Encoding)
}

func compile(o options.FixedReader) (*lines.Plan, error) {
	if o.Span != nil && len(o.Layouts) == 0 {
		return nil, errors.New("span needs layouts, one for each kind of line")
	}
	return lines.Compile(lines.Description{Fields: o.Fields, Layouts: o.Layouts, Span: o.Span, Numbers: o.Numbers}, splitter)
}

// column is the characters [from, to) of a line.
type column struct {
	connector.Field
	from, to int
}

func columnOf(field connector.Field) (column, error) {
	first, last, _ := strings.Cut(strings.ReplaceAll(field.Column, " ", ""), "-")
	from, fromErr := strconv.Atoi(first)
	to, toErr := strconv.Atoi(cmp.Or(last, first))
	if fromErr != nil || toErr != nil || from < 1 || to < from {
		return column{}, fmt.Errorf("field %q: set column to its first and last position, counted from 1, such as 1-12", field.Name)
	}
	return column{field, from - 1, to}, nil
}

var errTab = errors.New("the line holds a tab, so its positions cannot be trusted; replace tabs with spaces")

func splitter(_ string, fields []connector.Field) (_ lines.Split, err error) {
	columns, width := make([]column, len(fields)), 0
	for i, field := range fields {
		if columns[i], err = columnOf(field); err != nil {
			return nil, err
		}
		width = max(width, columns[i].to)
	}
	var starts []int
	return func(cells []string, line string) ([]string, error) {
		line = strings.TrimRight(line, "\t")
		length := utf8.RuneCountInString(line)
		byteAt := func(position int) int { return min(position, length) }
		if length != len(line) {
			starts = runeStarts(starts[:0], line, width)
			byteAt = func(position int) int { return starts[min(position, length)] }
		}
		if strings.Contains(line[:byteAt(width)], "\t") {
			return nil, errTab
		}
		for i := range columns {
			c := &columns[i]
			cell := line[byteAt(c.from):byteAt(c.to)]
			// Editors drop the spaces at a line's end, but a padded number ends where its column does.
			if length < c.to && c.isNumber() && strings.TrimSpace(cell) != "" && !strings.HasSuffix(cell, " ") && isPadded(cell) {
				return nil, fmt.Errorf("the line ends at position %d, inside the field %q", length, c.Name)
			}
			cells = append(cells, cell)
		}
		return cells, nil
	}, nil
}

func (c *column) isNumber() bool {
	return c.Type == record.Int || c.Type == record.Decimal || c.Type == record.Float
}

func isPadded(number string) bool {
	return number[0] == ' ' || len(number) > 1 && number[0] == '0' && number[1] >= '0'
}

// runeStarts appends the offsets of a line's characters up to a position, and of its end.
func runeStarts(starts []int, line string, position int) []int {
	for offset := range line {
		if starts = append(starts, offset); len(starts) > position {
			break
		}
	}
	return append(starts, len(line))
}
