// Package fixed reads and writes lines whose fields have positions.
package fixed

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/file/fileset"
	"github.com/tranche-dev/tranche/internal/file/lines"
	"github.com/tranche-dev/tranche/internal/file/textfile"
	"github.com/tranche-dev/tranche/internal/guess"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

// NewReader returns a reader of the lines of a file, or of each file that a pattern matches.
func NewReader(o options.FixedReader, env connector.Env) *fileset.Reader {
	source := textfile.SourceOf(o.Input, o.Lines)
	source.Schema, _ = Schema(o) // The decoder reports mistakes.
	source.Recut, source.Trailer = textfile.MainframeLines, o.Trailer
	if o.RecordLength > 0 {
		source.Recut, source.RecordLength = cutRecords(o), int64(o.RecordLength)
	}
	return textfile.NewReader(source, env, func(text *textfile.Text) (textfile.Decoder, error) {
		f, err := newFile(o)
		if err != nil {
			return nil, err
		}
		f.text = text
		f.sample, _ = text.Sample(f.dialect.Comment) // An error comes again when the record is read.
		plan, err := f.compile()
		if err == nil {
			err = checkTrailer(o, plan.Schema)
		}
		if err == nil && o.RecordLength == 0 && !text.Resumed {
			err = checkLineEnds(text, f.width)
		}
		if err != nil {
			return nil, err
		}
		if o.Trailer != nil {
			return trailed{plan.Decoder(text, f.dialect), f}, nil
		} else if len(o.Layouts) == 0 { // A trailer among layouts has one of its own.
			f.dialect.CheckEnd = f.totalsCheck()
		}
		return plan.Decoder(text, f.dialect), nil
	})
}

// Schema checks a reader's options and returns the fields that they declare.
func Schema(o options.FixedReader) (*record.Schema, error) {
	f, err := newFile(o)
	if err != nil {
		return nil, err
	}
	plan, err := f.compile()
	if err != nil {
		return nil, err
	}
	return plan.Schema, cmp.Or(textfile.CheckEncoding(o.Encoding), checkTrailer(o, plan.Schema))
}

// file is what the layouts of one file share. Its text is nil if only the options are checked.
type file struct {
	options  options.FixedReader
	spelling fieldspec.Spelling
	dialect  lines.Dialect
	// declared are the fields of each layout, by its prefix.
	declared map[string][]options.Field
	// coding is nil unless the records have one length.
	coding *coding
	space  byte

	text   *textfile.Text
	sample []guess.Row
	// width is the last position that a field reads.
	width int
	// split is that of the layout which was compiled last.
	split lines.Split
	// columns and cells are those of the line that was split last.
	columns []column
	cells   []string
}

func newFile(o options.FixedReader) (f *file, err error) {
	f = &file{options: o, spelling: fieldspec.Spelling{NullValues: o.NullValues, Trim: true}, declared: map[string][]options.Field{"": o.Fields}}
	f.dialect = lines.Dialect{Comment: o.Comment, Starts: strings.HasPrefix, ParseCell: f.parseCell, ShowCell: f.showCell}
	for _, layout := range o.Layouts {
		f.declared[layout.Prefix] = layout.Fields
	}
	if o.RecordLength == 0 {
		return f, nil
	} else if o.Unit != "" && o.Unit != options.Bytes {
		return nil, errors.New("with recordLength, positions count bytes; leave out unit")
	}
	f.coding, err = newCoding(o.Encoding)
	if err != nil {
		return nil, err
	}
	f.space = f.coding.encode(" ")[0]
	f.coding.describe(&f.dialect, hasUsage(o, options.Binary, options.Float, options.HexFloat))
	return f, nil
}

func hasUsage(o options.FixedReader, usages ...string) bool {
	return slices.ContainsFunc(append([]options.Layout{{Fields: o.Fields}}, o.Layouts...), func(layout options.Layout) bool {
		return slices.ContainsFunc(layout.Fields, func(field options.Field) bool { return slices.Contains(usages, field.Usage) })
	})
}

// hasLayout reports whether a line has a layout's prefix, and no longer one.
func (f *file) hasLayout(line, prefix string) bool {
	return f.dialect.Starts(line, prefix) && !slices.ContainsFunc(f.options.Layouts, func(l options.Layout) bool {
		return len(l.Prefix) > len(prefix) && f.dialect.Starts(line, l.Prefix)
	})
}

func (f *file) compile() (*lines.Plan, error) {
	o := f.options
	layouts := slices.Clone(o.Layouts)
	for i := range layouts {
		layouts[i].Fields = PlainFields(layouts[i].Fields)
	}
	return lines.Compile(lines.Description{Fields: PlainFields(o.Fields), Layouts: layouts, Span: o.Span, Numbers: o.Numbers}, f.splitter)
}

func (f *file) splitter(prefix string, fields []fieldspec.Field) (_ lines.Split, err error) {
	c := &cutter{columns: make([]column, len(fields)), widthOf: func(rune) int { return 1 }}
	if len(fields) != len(f.declared[prefix]) {
		return nil, fmt.Errorf("another layout has the prefix %q", prefix)
	}
	for i, field := range fields {
		c.columns[i], err = columnOf(field, f.declared[prefix][i])
		if err != nil {
			return nil, err
		} else if format := c.columns[i].digits; f.coding == nil && !format.IsText() {
			return nil, fmt.Errorf("field %q: usage: %s needs recordLength, as its bytes could pass for a line end", field.Name, format.Usage)
		}
		c.width = max(c.width, c.columns[i].to)
	}
	f.width = max(f.width, c.width)
	if length := int(f.options.RecordLength); length > 0 && c.width > length {
		return nil, fmt.Errorf("a field ends at position %d, but recordLength is %d", c.width, length)
	}
	f.split = func(cells []string, line string) (_ []string, err error) {
		if f.coding != nil {
			cells, err = f.splitRecord(c.columns, cells, line)
		} else {
			cells, err = c.split(cells, line)
		}
		f.columns, f.cells = c.columns, cells
		return cells, err
	}
	if f.text != nil {
		f.learn(c, prefix, fields)
	}
	return f.split, nil
}

// learn finds how the first lines of a layout spell their values, and what their positions count.
func (f *file) learn(c *cutter, prefix string, fields []fieldspec.Field) {
	if f.options.Unit == options.Bytes {
		c.widthOf = f.text.ByteWidth()
	}
	padding := &guess.Padding{ByteWidth: f.text.ByteWidth()}
	var rows [][]string
	for _, row := range f.sample {
		line := strings.TrimRight(row.Raw, "\r\n")
		if !f.hasLayout(line, prefix) {
			continue
		}
		padding.Learn(line)
		if cells, err := f.split(nil, line); err == nil {
			rows = append(rows, cells)
		}
	}
	fieldspec.Preview(fields, false, len(rows), func(row, field int) string {
		if c.columns[field].digits.IsSet() {
			return ""
		}
		return rows[row][field]
	})
	if f.options.Unit == "" {
		c.padding = padding
	}
}

// totalsCheck refuses a line of totals in a file of one layout.
func (f *file) totalsCheck() func(line string) error {
	for i, row := range f.sample {
		f.sample[i].Cells = f.cellsOf(row.Raw)
	}
	check := textfile.TotalsCheck{Sample: f.sample, FooterLines: f.options.FooterLines, Rows: f.rowsOf}
	return func(line string) error { return check.Check(f.text, line, f.cellsOf(line)) }
}

// rowsOf reads another copy of the text, for its totals.
func (f *file) rowsOf(text *textfile.Text) (textfile.Rows, error) {
	return func() ([]string, int64, error) {
		raw, err := text.NextLine(f.dialect.Comment)
		line := text.Line()
		text.Pass(raw)
		return f.cellsOf(raw), line, err
	}, text.SkipLines(int(f.options.SkipLines))
}

// cellsOf returns none for a line that cannot be cut, which reading reports.
func (f *file) cellsOf(line string) []string {
	cells, _ := f.split(nil, strings.TrimRight(line, "\r\n"))
	for i := range cells {
		cells[i] = f.showCell(i)
	}
	return cells
}
