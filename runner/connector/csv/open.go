package csv

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/format"
)

// newDecoder works out a file's layout and consumes everything up to its first record.
func newDecoder(text *format.Text, o options.CSVReader) (*decoder, error) {
	fields, err := connector.Fields(o.Fields, o.Numbers)
	if err != nil {
		return nil, err
	}
	d := &decoder{text: text, options: o}
	samples, err := d.samples()
	if err != nil {
		return nil, err
	}
	if o.Header == nil || *o.Header {
		err = d.readHeader(samples, fields)
	} else {
		err = d.readByPosition(samples, fields)
	}
	return d, err
}

// samples skips the lines above the table and splits its start with each delimiter that it may have.
func (d *decoder) samples() ([]sample, error) {
	delimiters, err := d.delimiters()
	if err != nil {
		return nil, err
	}
	start, err := d.head()
	if err != nil {
		return nil, err
	}
	samples := make([]sample, len(delimiters))
	for i, delimiter := range delimiters {
		samples[i] = start.sample(delimiter)
	}
	return samples, nil
}

func (d *decoder) head() (head, error) {
	text := d.text
	for !text.Ended() && len(text.Window()) <= format.MaxRecordBytes && format.CountLineEnds(text.Window()) < sampleRows {
		if err := text.More(); err != nil {
			return head{}, err
		}
	}
	return head{text: text.Window(), ended: text.Ended(), comment: d.options.Comment, oneLine: d.oneLine()}, nil
}

func (d *decoder) oneLine() bool { return d.options.Multiline != nil && !*d.options.Multiline }

func (d *decoder) delimiters() ([]string, error) {
	declared, err := delimiterOf(d.options.Delimiter)
	if err != nil {
		return nil, err
	}
	first, err := d.text.PeekLine()
	if err != nil {
		return nil, err
	}
	if d.options.SkipLines == 0 && strings.Contains(first, "\x00") {
		return nil, errors.New("the first line holds NUL bytes; if the file is UTF-16 text, set encoding to utf-16le or utf-16be, " +
			"and if it is a workbook or an archive, save it as CSV")
	}
	skip, delimiters := int(d.options.SkipLines), usualDelimiters
	if hinted := excelHint(first); hinted != "" {
		skip, delimiters = max(skip, 1), []string{hinted}
	} else if d.options.Numbers != nil && d.options.Numbers.Decimal == "," {
		delimiters = []string{";", "\t", "|", ","} // The first serves a file of one column.
	}
	if declared != "" {
		delimiters = []string{declared}
	}
	return delimiters, d.skipToTable(skip)
}

// excelHint returns the delimiter that a line such as sep=; names.
func excelHint(line string) string {
	hint, found := strings.CutPrefix(strings.ToLower(strings.Trim(line, "\"\r\n")), "sep=")
	if !found || utf8.RuneCountInString(hint) != 1 {
		return ""
	}
	return hint
}

func (d *decoder) skipToTable(lines int) error {
	if err := d.text.SkipLines(lines); err != nil {
		return err
	}
	for {
		line, err := d.text.PeekLine()
		if line == "" || !isEmpty(line) && !isComment(line, d.options.Comment) {
			return err
		}
		d.text.Pass(line)
	}
}

func (d *decoder) readHeader(samples []sample, fields []connector.Field) error {
	// A row of bare delimiters is blank, also to the samples that do not split it.
	start := 0
	for _, s := range samples {
		if len(s.rows) > 0 {
			start = max(start, s.rows[0].offset)
		}
	}
	var candidates []sample
	for _, s := range samples {
		if i := slices.IndexFunc(s.rows, func(r row) bool { return r.offset >= start }); i >= 0 {
			candidates = append(candidates, s.from(i))
		}
	}
	if len(candidates) == 0 {
		return d.noHeader()
	}
	if len(fields) > 0 {
		candidates = findHeader(candidates, fields)
	}
	table, doubt := best(candidates, sample.width)
	header, window := table.rows[0], d.text.Window()
	d.use(table, table.width())
	if first, found := recordAbove(samples, table, fields); found {
		skip := d.text.Line() - 1 + int64(format.CountLineEnds(window[:header.offset]))
		d.text.Pass(window[:first.offset])
		return fmt.Errorf("%s looks like a record, but the header is on line %d; move the header up, or set skipLines to %d",
			format.Quote(strings.TrimSpace(first.raw)), skip+1, skip)
	}
	d.text.Pass(window[:header.offset])
	if err := errors.Join(checkHeader(d.text, header, fields), d.checkQuotes()); err != nil {
		return err
	}
	if len(fields) == 0 {
		if below, found := titled(table, candidates); found {
			skip := d.text.Line() - 1 + int64(format.CountLineEnds(window[header.offset:below.offset]))
			return &format.TitleError{Title: header.raw, SkipLines: skip}
		}
	}
	if doubt != nil {
		return doubt
	}
	d.text.Pass(header.raw)
	return d.bindHeader(table, fields)
}

func (d *decoder) noHeader() error {
	switch {
	case !d.text.Ended():
		return fmt.Errorf("no header: %w, or a quote in it is never closed", format.ErrTooLarge)
	case d.text.Line() > 1:
		return errors.New("the file ends before its header")
	}
	return errors.New("the file is empty, without even a header")
}

// checkQuotes refuses a header that the sample could only split by force.
func (d *decoder) checkQuotes() error {
	if err := d.scanner.scan(d.text.Window(), d.text.Ended()); err != nil {
		return fmt.Errorf("header: %w", err)
	}
	return nil
}

// titled looks for a table below the first row. Other delimiters matter only
// if the chosen one does not explain the rows.
func titled(table sample, all []sample) (first row, titled bool) {
	if table.width() > 1 && 2*table.fitting(table.width()) > len(table.rows)+1 {
		all = []sample{table}
	}
	for _, candidate := range all {
		if below, found := candidate.tableBelow(); found && below.offset > table.rows[0].offset && (!titled || below.offset < first.offset) {
			first, titled = below, true
		}
	}
	return first, titled
}

func (d *decoder) bindHeader(table sample, fields []connector.Field) (err error) {
	d.header = table.rows[0].cells
	for d.narrowest > 1 && isEmpty(d.header[d.narrowest-1]) {
		d.narrowest--
	}
	var columns [][]int
	if len(fields) > 0 {
		names := format.NamesOf(d.header)
		for _, field := range fields {
			columns = append(columns, names.Find(field.Column))
		}
		read := slices.Concat(columns...)
		for position := d.narrowest; position < d.width; position++ {
			if !slices.Contains(read, position) && !table.from(1).uses(position) {
				d.unnamed = append(d.unnamed, position)
			}
		}
	} else {
		declared, positions := format.FieldsFor(d.header, func(i int) bool {
			return slices.ContainsFunc(table.rows[1:], func(r row) bool { return i < len(r.cells) && !isEmpty(r.cells[i]) })
		})
		if fields, err = connector.Fields(declared, nil); err != nil {
			return err
		}
		columns = slices.Collect(slices.Chunk(positions, 1))
		for position := range d.header {
			if _, read := slices.BinarySearch(positions, position); !read {
				d.unnamed = append(d.unnamed, position)
			}
		}
	}
	d.bind(fields, columns, table.from(1))
	return nil
}

func (d *decoder) readByPosition(samples []sample, fields []connector.Field) error {
	width := func(s sample) int {
		usual, _ := s.usualWidth()
		if len(fields) > 0 {
			return len(fields)
		}
		return usual
	}
	if len(fields) == 1 {
		samples = samples[:1] // Any delimiter that the file lacks would fit.
	}
	table, err := best(samples, width)
	if err != nil {
		return err
	}
	d.use(table, width(table))
	if len(fields) == 0 {
		declared := make([]options.Field, d.width)
		for i := range declared {
			declared[i].Name = options.FieldName(format.ColumnName(i))
		}
		if fields, err = connector.Fields(declared, nil); err != nil {
			return err
		}
	}
	columns := make([][]int, len(fields))
	for i, field := range fields {
		if position, ok := format.PositionOf(field.Column); ok && position != i {
			return fmt.Errorf("field %q: without a header, fields are the columns in order; declare each one", field.Name)
		}
		columns[i] = []int{i}
	}
	d.bind(fields, columns, table)
	return nil
}

// use settles the dialect, and the widths that a row may have.
func (d *decoder) use(table sample, width int) {
	d.scanner = newScanner(dialect{delimiter: table.delimiter, spaced: table.spaced(), oneLine: d.oneLine()})
	d.width, d.narrowest, d.widest = width, width, width
	// In one row alone, an extra delimiter may be an unquoted one that shifted the values.
	if usual, rows := table.usualWidth(); usual > width && rows > 1 && 2*table.fitting(width) > len(table.rows) {
		d.widest = usual
	}
}
