package csv

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/file/lines"
	"github.com/tranche-dev/tranche/internal/file/textfile"
	"github.com/tranche-dev/tranche/internal/guess"
	"github.com/tranche-dev/tranche/runner/record"
)

// Schema returns the fields that a reader's options declare.
func Schema(o options.CSVReader) (*record.Schema, error) {
	if o.Layouts == nil && o.Span == nil {
		fields, err := fieldspec.Fields(o.Fields, o.Numbers)
		schema := fieldspec.SchemaOf(fields)
		return schema, cmp.Or(err, checkTrailer(o, schema))
	}
	plan, err := layoutPlan(o, nil, guess.Sample{})
	if err != nil {
		return nil, err
	}
	return plan.Schema, nil
}

func layoutPlan(o options.CSVReader, s *scanner, start guess.Sample) (*lines.Plan, error) {
	switch {
	case len(o.Layouts) == 0:
		return nil, errors.New("span needs layouts, one for each kind of line")
	case o.Header != nil && *o.Header, o.Multiline != nil && *o.Multiline:
		return nil, errors.New("with layouts there is no header, and no value spans lines")
	case o.Trailer != nil:
		return nil, checkTrailer(o, nil)
	}
	description := lines.Description{Fields: o.Fields, Layouts: o.Layouts, Span: o.Span, Numbers: o.Numbers}
	return lines.Compile(description, func(prefix string, fields []fieldspec.Field) (lines.Split, error) {
		for _, field := range fields {
			if field.Column != field.Name {
				return nil, fmt.Errorf("field %q: a layout's fields are the cells after its prefix, in order; "+
					"declare each one, without column", field.Name)
			}
		}
		first := min(len(prefix), 1)
		width := first + len(fields)
		preview(ofLayout(start, prefix, o.Layouts), fields, func(field int) int { return first + field })
		return func(cells []string, line string) ([]string, error) {
			if err := s.scan(line, true); err != nil {
				return nil, err
			}
			for o.ShortRows && len(s.cells) < width {
				s.cells = append(s.cells, "")
			}
			if len(s.cells) < width || !allEmpty(s.cells[width:]) {
				return nil, fmt.Errorf("expected %d fields separated by %q but found %d", width, s.delimiter, len(s.cells))
			}
			return append(cells, s.cells[first:width]...), nil
		}, nil
	})
}

// ofLayout returns the rows that have a prefix or, if it is empty, that of no layout.
func ofLayout(s guess.Sample, prefix string, layouts []options.Layout) guess.Sample {
	return guess.Sample{Delimiter: s.Delimiter, Rows: slices.DeleteFunc(slices.Clone(s.Rows), func(r guess.Row) bool {
		first := strings.TrimSpace(r.Cells[0])
		if prefix != "" {
			return first != prefix
		}
		return first != "" && slices.ContainsFunc(layouts, func(l options.Layout) bool { return l.Prefix == first })
	})}
}

// afterPrefix returns what follows a first cell that starts with prefix.
func afterPrefix(line, prefix string) (string, bool) {
	rest, found := strings.CutPrefix(strings.TrimLeft(line, ` "`), prefix)
	return strings.TrimRight(strings.TrimLeft(rest, ` "`), "\r\n"), found
}

func newLayoutDecoder(text *textfile.Text, o options.CSVReader) (textfile.Decoder, error) {
	delimiters, err := startTable(text, o)
	if err != nil {
		return nil, err
	}
	delimiter := cmp.Or(delimiterAfterPrefix(text.Lookahead(), o.Layouts, delimiters), delimiters[0])
	dialect := dialectOf(o, delimiter)
	dialect.oneLine = true
	start, err := sampleOf(text, dialect, o.Comment)
	if err != nil {
		return nil, err
	}
	dialect.oneLine = false // The scanner is given one line at a time.
	cells := newScanner(dialect)
	plan, err := layoutPlan(o, cells, start)
	if err != nil {
		return nil, err
	}
	spelling := fieldspec.Spelling{NullValues: o.NullValues, Trim: o.Trim}
	return plan.Decoder(text, lines.Dialect{
		Comment: o.Comment,
		ParseCell: func(field *fieldspec.Field, prefix string, index int) (record.Value, error) {
			return cells.parse(spelling, field, min(len(prefix), 1)+index)
		},
		Starts: func(line, prefix string) bool {
			rest, found := afterPrefix(line, prefix)
			return found && (rest == "" || strings.HasPrefix(rest, delimiter))
		},
		Blank: func(line string) bool { return strings.Trim(line, delimiter+" \r\n") == "" },
	}), nil
}

// delimiterAfterPrefix returns the first of the delimiters that is seen to follow a layout's prefix.
func delimiterAfterPrefix(sample *textfile.Text, layouts []options.Layout, delimiters []string) string {
	for range textfile.SampleRows {
		line, err := sample.NextLine("")
		if err != nil {
			break
		}
		sample.Pass(line)
		for _, layout := range layouts {
			rest, found := afterPrefix(line, layout.Prefix)
			for _, delimiter := range delimiters {
				if found && layout.Prefix != "" && strings.HasPrefix(rest, delimiter) {
					return delimiter
				}
			}
		}
	}
	return ""
}
