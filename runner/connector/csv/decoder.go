package csv

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/file/textfile"
	"github.com/tranche-dev/tranche/internal/guess"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

// endOfFile is what DOS and mainframe transfers put after the last line.
const endOfFile = "\x1a"

// decoder turns rows into records.
type decoder struct {
	text    *textfile.Text
	options options.CSVReader
	scanner *scanner
	slab    record.Slab

	sample guess.Sample
	totals textfile.TotalsCheck

	header []string
	// headerLine is its text.
	headerLine string
	// needed is how many cells the fields read.
	needed int
	// A row has width cells, give or take empty ones at its end.
	narrowest, width, widest int
	schema                   *record.Schema
	columns                  []column
	// unnamed are the columns that should be empty: a value there has shifted, or would be lost.
	unnamed []int
}

// column feeds one field.
type column struct {
	fieldspec.Field
	position int
	// twins are other columns of the same name.
	twins []int
}

func (d *decoder) bind(fields []fieldspec.Field, positions [][]int, records guess.Sample) {
	d.schema = fieldspec.SchemaOf(fields)
	d.totals = textfile.TotalsCheck{Sample: records.Rows, FooterLines: d.options.FooterLines, Delimiter: records.Delimiter, Rows: d.rowsOf}
	d.text.ShareCurrencies("", fields)
	preview(records, fields, func(field int) int { return positions[field][0] })
	for i, field := range fields {
		d.columns = append(d.columns, column{field, positions[i][0], positions[i][1:]})
	}
}

// rowsOf reads another copy of the text, for its totals.
func (d *decoder) rowsOf(text *textfile.Text) (textfile.Rows, error) {
	o := d.options
	o.FooterLines, text.Resumed = new(int32), true
	again, err := newDecoder(text, o)
	return func() ([]string, int64, error) {
		err := again.nextRow()
		line := text.Line()
		if err == nil || runner.IsBadItem(err) {
			text.Pass(again.scanner.raw)
		}
		return again.scanner.cells, line, err
	}, err
}

// Fork implements [textfile.Forkable].
func (d *decoder) Fork(part *textfile.Text) textfile.Decoder {
	fork := *d
	fork.text, fork.scanner, fork.slab, fork.columns = part, newScanner(d.scanner.dialect), record.Slab{}, slices.Clone(d.columns)
	fork.totals = textfile.TotalsCheck{FooterLines: new(int32)}
	for i := range fork.columns {
		fork.columns[i].Freeze()
	}
	return &fork
}

func (d *decoder) Sample() guess.Sample { return d.sample }

func (d *decoder) Schema() *record.Schema { return d.schema }

func (d *decoder) Position(slot int) int { return d.columns[slot].position }

func (d *decoder) Decode() (values []record.Value, line int64, err error) {
	err = d.nextRow()
	if err == nil {
		values, err = d.convert()
	}
	line = d.text.Line()
	if err == nil {
		d.text.PassLines(d.scanner.raw, d.scanner.lineEnds())
	} else if runner.IsBadItem(err) {
		d.text.Pass(d.scanner.raw)
	}
	return values, line, err
}

// nextRow scans the next row that is neither blank nor a comment.
func (d *decoder) nextRow() error {
	for {
		window := d.text.Window()
		if (window == "" || window == endOfFile) && d.text.Ended() {
			return io.EOF
		}
		if isComment(window, d.options.Comment) {
			if err := d.text.SkipLines(1); err != nil {
				return err
			}
			continue
		}
		switch err := d.scanner.scan(window, d.text.Ended()); {
		case len(d.scanner.raw) > textfile.MaxRecordBytes:
			return textfile.ErrTooLarge
		case err == nil && !d.scanner.blank():
			return d.checkRow()
		case err == nil:
			d.text.Pass(d.scanner.raw)
		case !errors.Is(err, errIncomplete):
			if strings.Contains(d.scanner.raw, `\"`) && !d.options.Backslashes {
				err = fmt.Errorf("%w, or %w", err, guess.ErrBackslashes)
			}
			return d.bad(err)
		default:
			if err := d.text.More(); err != nil {
				return explainSize(err, window)
			}
		}
	}
}

func explainSize(err error, window string) error {
	if errors.Is(err, textfile.ErrTooLarge) && textfile.CountLineEnds(window) > 0 {
		return fmt.Errorf("%w, or a quote on this line is never closed; "+
			"if no value spans lines, set multiline to false to reject only this line", err)
	}
	return err
}

func (d *decoder) checkRow() error {
	s := d.scanner
	if !d.text.Valid(s.raw) {
		return d.encodingError()
	}
	fits := len(s.cells) == d.width || len(s.cells) >= d.narrowest && len(s.cells) <= d.widest &&
		allEmpty(s.cells[min(d.width, len(s.cells)):])
	fits = fits || len(s.cells) < d.width && d.mayBeShort()
	quoted := func() guess.QuotedRows { return guess.QuotedRows{Raw: s.raw, Delimiter: s.delimiter, Width: d.width} }
	swallows := s.breaks > 0 && d.options.Multiline == nil && quoted().LookLikeRows()
	switch {
	case swallows && !fits:
		s.raw, _ = textfile.FirstLine(s.raw, true)
		return d.bad(errOpenQuote)
	case swallows && !quoted().ReadAsProse():
		return fmt.Errorf("a quoted value runs on to line %d, over lines that look like rows; "+
			"set multiline to true if it is one value, or to false if the quote is a stray one", d.text.Line()+int64(s.breaks))
	case !fits:
		return d.bad(d.widthError())
	case d.repeatsHeader():
		return d.bad(errors.New("the row repeats the header"))
	}
	if d.text.MayBeLast(s.raw) {
		if err := d.totals.Check(d.text, s.raw, s.cells); err != nil {
			return err
		}
	}
	for len(s.cells) < d.width {
		s.cells = append(s.cells, "")
	}
	for _, position := range d.unnamed {
		if cell := s.cells[position]; !isEmpty(cell) {
			return d.bad(fmt.Errorf(`column %d has no name but holds %s; a value that holds the delimiter needs quotes, `+
				`and a further column needs a name in the header or a field with the column "#%[1]d"`, position+1, excerpt.Quote(cell)))
		}
	}
	return nil
}

// mayBeShort reports whether the row can do without the cells that it lacks. One
// without a line end was more likely cut off, and one of a single cell is no row.
func (d *decoder) mayBeShort() bool {
	s := d.scanner
	return s.breaks == 0 && (d.options.ShortRows || len(s.cells) >= max(d.needed, 2) && s.lineEnds() > 0)
}

// repeatsHeader notices files that were joined, each with its byte order mark.
func (d *decoder) repeatsHeader() bool {
	cells := d.scanner.cells
	return len(d.header) > 1 && len(cells) > 1 && cells[1] == d.header[1] && slices.Equal(cells[1:], d.header[1:]) &&
		strings.Trim(cells[0], "\ufeff\"") == d.header[0]
}

func (d *decoder) widthError() error {
	s := d.scanner
	problem := fmt.Sprintf("expected %d fields separated by %q but found %d", d.width, s.delimiter, len(s.cells))
	switch {
	case s.breaks > 0:
		problem += fmt.Sprintf(", in a row whose quotes run on to line %d", d.text.Line()+int64(s.breaks))
	case len(s.cells) > d.width:
		problem += "; a value that holds the delimiter needs quotes"
	case len(s.cells) < d.width:
		problem += "; if rows leave out empty cells at their end, set shortRows to true"
	}
	return errors.New(problem)
}

func (d *decoder) encodingError() error {
	for position, cell := range d.scanner.cells {
		if err := d.text.Check(cell); err != nil {
			if position < len(d.header) {
				return fmt.Errorf("column %q: %w", strings.TrimSpace(d.header[position]), err)
			}
			return fmt.Errorf("column %d: %w", position+1, err)
		}
	}
	return d.text.Check(d.scanner.raw)
}

func (d *decoder) convert() ([]record.Value, error) {
	values, cells := d.slab.Take(len(d.columns)), d.scanner.cells
	var unread *fieldspec.PartialError
	spelling := fieldspec.Spelling{NullValues: d.options.NullValues, Trim: d.options.Trim}
	for i := range d.columns {
		column := &d.columns[i]
		cell := cells[column.position]
		for _, twin := range column.twins {
			if other := cells[twin]; other != cell {
				return nil, fmt.Errorf(`columns %d and %d are both named %q but hold %s and %s; set the field's column to "#%[1]d" or "#%[2]d"`,
					column.position+1, twin+1, column.Column, excerpt.Quote(cell), excerpt.Quote(other))
			}
		}
		var err error
		switch {
		case spelling.Trim, cell == "" && len(d.scanner.inQuotes) > 0, len(spelling.NullValues) > 0 && spelling.IsNull(cell):
			values[i], err = d.scanner.parse(spelling, &column.Field, column.position)
		case column.Verbatim():
			values[i] = record.StringValue(cell)
		case !column.ParsePlain(cell, &values[i]):
			values[i], err = column.Parse(cell)
		}
		if err != nil {
			unread = unread.With(d.schema, values, i, fmt.Errorf("column %q: %w", column.Column, err))
		}
	}
	if unread != nil {
		return nil, d.bad(unread)
	}
	return values, nil
}

// bad marks the row that was scanned last as a bad record.
func (d *decoder) bad(err error) error {
	err = fieldspec.BadRecord(d.scanner.raw, err)
	if item := failure.ItemOf(err); item != nil {
		item.Header = cmp.Or(d.headerLine, "sep="+d.scanner.delimiter) // Either tells a reader of this row alone how to split it.
	}
	return err
}

// parse reads a field from a cell of the last row. Quotes make a value of what would be a null marker.
func (s *scanner) parse(spelling fieldspec.Spelling, field *fieldspec.Field, position int) (record.Value, error) {
	cell := s.cells[position]
	if cell != "" && !spelling.IsNull(cell) || !s.isQuoted(position) {
		return spelling.Parse(field, cell)
	}
	switch {
	case cell == "" && field.Verbatim() && spelling.IsNull(cell):
		return record.QuotedValue(""), nil // This file has another way to say null.
	case cell == "":
		return field.Empty()
	}
	spelling.NullValues = nil
	value, err := spelling.Parse(field, cell)
	if err != nil && !fieldspec.IsAmbiguous(err) {
		return field.Missing() // Some programs quote every cell, and no value of this type is spelt so.
	}
	return value, err
}

func (s *scanner) isQuoted(position int) bool {
	_, found := slices.BinarySearch(s.inQuotes, position)
	return found
}
