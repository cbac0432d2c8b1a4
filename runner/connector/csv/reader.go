// Package csv reads and writes delimited text.
package csv

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/internal/file/fileset"
	"github.com/tranche-dev/tranche/internal/file/header"
	"github.com/tranche-dev/tranche/internal/file/textfile"
	"github.com/tranche-dev/tranche/internal/guess"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

// NewReader returns a reader of the rows of a file, or of each file that a pattern matches.
func NewReader(o options.CSVReader, env connector.Env) *fileset.Reader {
	in := options.Input{Connection: o.Connection, Path: o.Path, Files: o.Files, Entries: o.Entries, PGP: o.PGP, Fields: o.Fields}
	source := textfile.SourceOf(in, options.Lines{Encoding: o.Encoding, FooterLines: o.FooterLines})
	source.Recut, source.Trailer = textfile.MainframeLines, o.Trailer
	if o.Trailer != nil {
		o.FooterLines = new(int32) // The row before it is a record, whatever it adds up to.
	}
	if o.Layouts != nil || o.Span != nil {
		source.Schema, _ = Schema(o) // The decoder reports mistakes.
		return textfile.NewReader(source, env, func(text *textfile.Text) (textfile.Decoder, error) { return newLayoutDecoder(text, o) })
	}
	return textfile.NewReader(source, env, func(text *textfile.Text) (textfile.Decoder, error) { return newDecoder(text, o) })
}

// CheckReader finds the mistakes in a reader's options that show without its file.
func CheckReader(o options.CSVReader) error {
	if _, err := Schema(o); err != nil {
		return err
	}
	if _, err := delimiterOf(o.Delimiter); err != nil {
		return err
	}
	return textfile.CheckEncoding(o.Encoding)
}

// newDecoder works out a file's layout and consumes everything up to its first record.
func newDecoder(text *textfile.Text, o options.CSVReader) (*decoder, error) {
	fields, err := fieldspec.Fields(o.Fields, o.Numbers)
	if err := cmp.Or(err, checkTrailer(o, fieldspec.SchemaOf(fields))); err != nil {
		return nil, err
	}
	delimiters, err := startTable(text, o)
	if err != nil {
		return nil, err
	}
	samples := make([]guess.Sample, len(delimiters))
	for i, delimiter := range delimiters {
		samples[i], err = sampleOf(text, dialectOf(o, delimiter), o.Comment)
		if err != nil {
			return nil, err
		}
	}
	d := &decoder{text: text, options: o}
	if o.Header == nil || *o.Header {
		err = d.readHeader(samples, fields)
	} else {
		err = d.readByPosition(samples, fields)
	}
	return d, err
}

func dialectOf(o options.CSVReader, delimiter string) dialect {
	return dialect{
		delimiter: delimiter, oneLine: o.Multiline != nil && !*o.Multiline, backslashes: o.Backslashes,
		keepsApostrophes: o.EscapeFormulas != nil && !*o.EscapeFormulas,
	}
}

// startTable skips the lines above the table, and returns the delimiters that it may have.
func startTable(text *textfile.Text, o options.CSVReader) ([]string, error) {
	declared, err := delimiterOf(o.Delimiter)
	if err != nil {
		return nil, err
	}
	first, err := text.PeekLine()
	if err != nil {
		return nil, err
	}
	if o.SkipLines == 0 && strings.Contains(first, "\x00") {
		return nil, errors.New("the first line holds NUL bytes; if the file is UTF-16 text, set encoding to utf-16le or utf-16be")
	}
	skip, delimiters := int(o.SkipLines), guess.Delimiters
	if hinted := excelHint(first); hinted != "" {
		skip, delimiters = max(skip, 1), []string{hinted}
	} else if o.Numbers != nil && o.Numbers.Decimal == "," {
		delimiters = []string{";", "\t", "|", ","} // The first serves a file of one column.
	}
	if declared != "" {
		delimiters = []string{declared}
	}
	if err := text.SkipLines(skip); err != nil {
		return nil, err
	}
	for {
		line, err := text.PeekLine()
		if line == "" || !isEmpty(line) && !isComment(line, o.Comment) {
			return delimiters, err
		}
		text.Pass(line)
	}
}

// excelHint returns the delimiter that a line such as sep=; names.
func excelHint(line string) string {
	hint, found := strings.CutPrefix(strings.ToLower(strings.Trim(line, "\"\r\n")), "sep=")
	if !found || utf8.RuneCountInString(hint) != 1 {
		return ""
	}
	return hint
}

func (d *decoder) readHeader(samples []guess.Sample, fields []fieldspec.Field) error {
	// A row of bare delimiters is blank, also to the samples that do not split it.
	start := 0
	for _, s := range samples {
		if len(s.Rows) > 0 {
			start = max(start, s.Rows[0].Offset)
		}
	}
	var candidates []guess.Sample
	for _, s := range samples {
		if i := slices.IndexFunc(s.Rows, func(r guess.Row) bool { return r.Offset >= start }); i >= 0 {
			candidates = append(candidates, s.From(i))
		}
	}
	if len(candidates) == 0 {
		return d.noHeader()
	}
	declared := describe(fields)
	if len(fields) > 0 {
		candidates = declared.FindHeader(candidates)
	}
	table, doubt := guess.Best(candidates, guess.Sample.Width)
	top, window := table.Rows[0], d.text.Window()
	d.use(table, table.Width())
	whole := samples[slices.IndexFunc(samples, func(s guess.Sample) bool { return s.Delimiter == table.Delimiter })]
	if first, found := declared.RecordAbove(whole.Rows, top); found {
		d.text.Pass(window[:first.Offset])
		return fmt.Errorf("%s looks like a record, but the header is on line %d; move the header up, or set skipLines to %d",
			excerpt.Quote(strings.TrimSpace(first.Raw)), top.Line, top.Line-1)
	}
	d.text.Pass(window[:top.Offset])
	columns, err := matchHeader(d.text, top.Cells, fields)
	if err := errors.Join(err, d.checkQuotes()); err != nil {
		return err
	}
	if len(fields) == 0 && !d.text.Resumed {
		if err := guess.CheckDelimitedHeader(table, candidates, d.options.Header != nil); err != nil {
			return err
		}
	}
	if doubt != nil {
		return doubt
	}
	d.text.Pass(top.Raw)
	d.bindHeader(table, fields, columns)
	return nil
}

func (d *decoder) noHeader() error {
	switch {
	case !d.text.Ended():
		return fmt.Errorf("no header: %w, or a quote in it is never closed", textfile.ErrTooLarge)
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

func describe(fields []fieldspec.Field) guess.Declared {
	return guess.Declared{
		Count:   len(fields),
		Typed:   slices.ContainsFunc(fields, func(field fieldspec.Field) bool { return field.Type != record.String }),
		Missing: func(cells []string) int { return len(header.MissingFrom(cells, fields)) },
		Fit: func(top, row []string) bool {
			names := header.NamesOf(top)
			return !slices.ContainsFunc(fields, func(field fieldspec.Field) bool {
				_, err := field.Parse(row[names.Find(field.Column)[0]])
				return err != nil && !fieldspec.IsAmbiguous(err)
			})
		},
	}
}

// matchHeader returns each field's columns. It refuses a header that is no text, or lacks a field.
func matchHeader(text *textfile.Text, cells []string, fields []fieldspec.Field) ([][]int, error) {
	for _, cell := range cells {
		if err := text.Check(cell); err != nil {
			return nil, fmt.Errorf("header: %w", err)
		}
	}
	return header.Match(cells, fields)
}

func (d *decoder) bindHeader(table guess.Sample, fields []fieldspec.Field, columns [][]int) {
	d.header, d.headerLine = table.Rows[0].Cells, strings.Clone(strings.TrimRight(table.Rows[0].Raw, "\r\n"))
	for d.narrowest > 1 && isEmpty(d.header[d.narrowest-1]) {
		d.narrowest--
	}
	if len(fields) > 0 {
		read := slices.Concat(columns...)
		d.text.NoteUnread(header.Unread(d.header, read))
		d.needed = slices.Max(read) + 1
		for position := d.narrowest; position < d.width; position++ {
			if !slices.Contains(read, position) && !table.From(1).Uses(position) {
				d.unnamed = append(d.unnamed, position)
			}
		}
	} else {
		var positions []int
		fields, positions = undeclared(d.header, func(i int) bool {
			return slices.ContainsFunc(table.Rows[1:], func(r guess.Row) bool { return i < len(r.Cells) && !isEmpty(r.Cells[i]) })
		})
		columns = slices.Collect(slices.Chunk(positions, 1))
		for position := range d.header {
			if _, read := slices.BinarySearch(positions, position); !read {
				d.unnamed = append(d.unnamed, position)
			}
		}
	}
	d.bind(fields, columns, table.From(1))
}

// undeclared makes the fields of a reader that declares none.
func undeclared(names []string, filled func(column int) bool) ([]fieldspec.Field, []int) {
	declared, positions := header.FieldsFor(names, filled)
	fields, _ := fieldspec.Fields(declared, nil) // Strings with distinct names cannot be wrong.
	return fields, positions
}

func (d *decoder) readByPosition(samples []guess.Sample, fields []fieldspec.Field) error {
	width := func(s guess.Sample) int {
		usual, _ := s.UsualWidth()
		return cmp.Or(len(fields), usual)
	}
	if len(fields) == 1 {
		samples = samples[:1] // Any delimiter that the file lacks would fit.
	}
	table, err := guess.Best(samples, width)
	if err != nil {
		return err
	}
	d.use(table, width(table))
	if len(fields) == 0 {
		fields, _ = undeclared(make([]string, d.width), func(int) bool { return true })
	}
	columns := make([][]int, len(fields))
	for i, field := range fields {
		if position, ok := header.PositionOf(field.Column); ok && position != i {
			return fmt.Errorf("field %q: without a header, fields are the columns in order; declare each one", field.Name)
		}
		columns[i] = []int{i}
	}
	d.bind(fields, columns, table)
	return nil
}

// use sets the dialect, and the widths that a row may have.
func (d *decoder) use(table guess.Sample, width int) {
	dialect := dialectOf(d.options, table.Delimiter)
	dialect.spaced = spaced(table)
	d.scanner, d.sample = newScanner(dialect), table
	d.width, d.needed, d.narrowest, d.widest = width, width, width, table.Widest(width)
}

// sampleOf splits the first rows of a text, from which its layout follows. It consumes nothing.
func sampleOf(text *textfile.Text, d dialect, comment string) (guess.Sample, error) {
	found := guess.Sample{Delimiter: d.delimiter}
	for !text.Ended() && len(text.Window()) <= textfile.MaxRecordBytes && textfile.CountLineEnds(text.Window()) < textfile.SampleRows {
		if err := text.More(); err != nil {
			return found, err
		}
	}
	scanner, line, apart := newScanner(d), text.Line(), false
	for at := 0; at < len(text.Window()) && len(found.Rows) < textfile.SampleRows; {
		rest := text.Window()[at:]
		if first, _ := textfile.FirstLine(rest, true); isComment(first, comment) {
			at, line = at+len(first), line+1
			continue
		}
		err := scanner.scan(rest, text.Ended())
		if errors.Is(err, errIncomplete) {
			break
		}
		if err != nil {
			// Still a row, or the one after it would be taken for the header.
			scanner.cells = strings.SplitN(strings.TrimRight(scanner.raw, "\r\n"), d.delimiter, maxColumns)
		}
		if !scanner.blank() {
			found.Rows = append(found.Rows, guess.Row{Cells: slices.Clone(scanner.cells), Line: line, Apart: apart, Raw: scanner.raw, Offset: at})
		}
		at, line, apart = at+len(scanner.raw), line+int64(textfile.CountLineEnds(scanner.raw)), scanner.blank()
	}
	return found, nil
}

func isComment(text, marker string) bool { return marker != "" && strings.HasPrefix(text, marker) }

// preview shows the fields how the rows spell their columns. A resumed step has the same sample.
func preview(s guess.Sample, fields []fieldspec.Field, position func(field int) int) {
	fieldspec.Preview(fields, s.Delimiter == ";", len(s.Rows), func(row, field int) string { return s.Rows[row].At(position(field)) })
}

// spaced reports whether the first row, and most others, have a space after every delimiter.
func spaced(s guess.Sample) bool {
	scanner := newScanner(dialect{delimiter: s.Delimiter + " "})
	return s.Width() > 1 && s.Mostly(func(r guess.Row) bool { return scanner.scan(r.Raw, true) == nil && len(scanner.cells) == len(r.Cells) })
}
