// Package xlsx reads and writes the rows of a workbook's sheet, as a stream.
package xlsx

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/file/fileset"
	"github.com/tranche-dev/tranche/internal/file/header"
	"github.com/tranche-dev/tranche/internal/file/textfile"
	"github.com/tranche-dev/tranche/internal/guess"
	"github.com/tranche-dev/tranche/runner/connector"
)

// NewReader returns a reader of a sheet of a workbook, or of each that a pattern matches.
func NewReader(o options.XLSXReader, env connector.Env) *fileset.Reader {
	source := textfile.SourceOf(o.Input, options.Lines{FooterLines: o.FooterLines})
	source.Unpack, source.UnpackFormat1 = unpack(o.Sheet, false), unpack(o.Sheet, true)
	return textfile.NewReader(source, env, func(text *textfile.Text) (textfile.Decoder, error) { return newDecoder(text, o) })
}

// Sheet describes one of a workbook's sheets of cells.
type Sheet struct {
	Name   string
	Hidden bool
	// Rows counts those that are not blank.
	Rows int
}

// Sheets reads all the sheets of a workbook.
func Sheets(ctx context.Context, in options.Input, env connector.Env) (sheets []Sheet, _ error) {
	source := textfile.Source{Source: fileset.SourceOf(in, nil), Unpack: unpack("", false)}
	err := textfile.Inspect(ctx, source, env, func(text *textfile.Text) error {
		book := text.Unpacked.(*sheetText).book
		for _, entry := range book.sheets {
			if book.parts[partName(entry.part)] == nil || strings.Contains(entry.part, "chartsheets/") {
				continue
			}
			rows, err := book.countRows(entry.part)
			if err != nil {
				return fmt.Errorf("sheet %q: %w", entry.name, err)
			}
			sheets = append(sheets, Sheet{entry.name, entry.hidden, rows})
		}
		return nil
	})
	return sheets, err
}

func (w *workbook) countRows(name string) (rows int, err error) {
	s := &sheetText{book: w}
	s.part, err = w.open(name, maxSheetBytes)
	if err != nil {
		return 0, err
	}
	defer func() { _ = s.part.Close() }()
	for {
		if err := s.nextRow(); err == io.EOF { //nolint:errorlint // Only a bare EOF is the end.
			return rows, nil
		} else if err != nil {
			return 0, err
		}
		if !guess.IsBlank(string(s.buffer)) {
			rows++
		}
	}
}

func newDecoder(text *textfile.Text, o options.XLSXReader) (*decoder, error) {
	d := &decoder{text: text, options: o, spelling: fieldspec.Spelling{NullValues: o.NullValues, Trim: o.Trim}}
	d.filler.marks = &text.Unpacked.(*sheetText).marks
	fields, err := fieldspec.Fields(o.Fields, o.Numbers)
	if err := errors.Join(err, text.SkipLines(int(o.SkipLines))); err != nil {
		return nil, err
	}
	sample, err := sampleOf(text, filler{marks: d.filler.marks})
	switch {
	case err != nil:
	case o.Header != nil && !*o.Header:
		d.bindByPosition(sample, fields)
	case len(sample) == 0:
		err = errors.New("the sheet has no header, nor any other row; set sheet if another one is meant")
	case len(fields) > 0:
		err = d.bindByName(sample, fields)
		if err != nil && o.Sheet == "" {
			err = fmt.Errorf("%w; this is the first sheet, and sheet names another", err)
		}
	default:
		err = d.bindAll(d.folded(sample))
	}
	return d, err
}

func sampleOf(text *textfile.Text, merged filler) ([]row, error) {
	lines, err := text.Sample("")
	sample := make([]row, len(lines))
	for i, line := range lines {
		sample[i] = row{line.Line, parseRow(nil, line.Raw)}
		merged.fill(&sample[i])
	}
	return sample, err
}

// folded returns the sample with a header of two rows as one, in the place of the lower.
func (d *decoder) folded(sample []row) []row {
	for i := 0; i+1 < len(sample) && (i == 0 || sample[i-1].filled() <= 2 && sample[i-1].allText()); i++ {
		if header, ok := d.filler.marks.fold(sample[i], sample[i+1]); ok {
			return slices.Concat(sample[:i], []row{header}, sample[i+2:])
		}
	}
	return sample
}

func rowsOf(sample []row) []guess.Row {
	rows := make([]guess.Row, len(sample))
	for i, r := range sample {
		rows[i] = guess.Row{Cells: r.texts(), Line: r.number, Apart: i > 0 && r.number > sample[i-1].number+1}
	}
	return rows
}

// bind takes the sample from the header on, if there is one.
func (d *decoder) bind(fields []fieldspec.Field, columns [][]int, table []row) {
	d.schema, d.fields, d.columns, d.sample = fieldspec.SchemaOf(fields), fields, columns, rowsOf(table)
	first := min(len(d.header), 1)
	d.totals = textfile.TotalsCheck{Sample: d.sample[first:], FooterLines: d.options.FooterLines, Rows: d.rowsAgain}
	d.text.ShareCurrencies("", fields)
	fieldspec.Preview(fields, false, len(table)-first, func(row, field int) string {
		if c := table[first+row].at(columns[field][0]); c.kind == textCell {
			return c.text
		}
		return ""
	})
}

func (d *decoder) moveTo(r row) error { return d.text.SkipLines(int(r.number - d.text.Line())) }

func (d *decoder) passHeader(fields []fieldspec.Field, columns [][]int, table []row) error {
	d.header = table[0].cells
	d.bind(fields, columns, table)
	return d.moveTo(row{number: table[0].number + 1})
}

// namesOf returns the first row's texts, with an empty one for each further column of the table.
func namesOf(table []row) []string {
	names := table[0].texts()
	for _, r := range table {
		names = append(names, make([]string, max(len(r.cells)-len(names), 0))...)
	}
	return names
}

// findHeader returns the place of the first row that lacks the fewest fields, and how many it lacks.
func findHeader(sample []row, fields []fieldspec.Field) (at, fewest int) {
	fewest = len(fields) + 1
	for i := range sample {
		if missing := len(header.MissingFrom(namesOf(sample[i:]), fields)); missing < fewest {
			at, fewest = i, missing
		}
	}
	return at, fewest
}

func (d *decoder) bindByPosition(sample []row, fields []fieldspec.Field) {
	d.all = len(fields) == 0
	if d.all {
		var names []string
		for _, r := range sample {
			for len(names) < len(r.cells) {
				names = append(names, header.ColumnName(len(names)))
			}
		}
		fields = fieldspec.Untyped(names)
	}
	columns := make([][]int, len(fields))
	for i, field := range fields {
		columns[i] = []int{i}
		if position, ok := header.PositionOf(field.Column); ok {
			columns[i][0] = position
		}
	}
	d.bind(fields, columns, sample)
}

func (d *decoder) bindByName(sample []row, fields []fieldspec.Field) error {
	at, fewest := findHeader(sample, fields)
	if foldedAt, missing := findHeader(d.folded(sample), fields); missing <= fewest {
		sample, at, fewest = d.folded(sample), foldedAt, missing
	}
	top, texts := sample[at], namesOf(sample[at:])
	for _, r := range sample[:at] {
		if fewest == 0 && !r.allText() && r.filled() >= top.filled() {
			return errors.Join(d.moveTo(r), fmt.Errorf("the row looks like a record, but the header is in row %d; "+
				"move the header up, or set skipLines to %d", top.number, top.number-1))
		}
	}
	columns, err := header.Match(texts, fields)
	if err := errors.Join(d.moveTo(top), err); err != nil {
		return err
	}
	d.text.NoteUnread(header.Unread(texts, slices.Concat(columns...)))
	return d.passHeader(fields, columns, sample[at:])
}

func (d *decoder) bindAll(sample []row) error {
	if err := guess.CheckHeader(rowsOf(sample), d.options.Header != nil); err != nil && !d.text.Resumed {
		return errors.Join(d.moveTo(sample[0]), err)
	}
	declared, positions := header.FieldsFor(namesOf(sample), func(column int) bool {
		return slices.ContainsFunc(sample, func(r row) bool { return !r.at(column).blank() })
	})
	names := make([]string, len(declared))
	for i, field := range declared {
		names[i] = string(field.Name)
	}
	d.all = true
	return d.passHeader(fieldspec.Untyped(names), slices.Collect(slices.Chunk(positions, 1)), sample)
}
