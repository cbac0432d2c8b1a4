package draft

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/catalog"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/internal/file/filename"
	"github.com/tranche-dev/tranche/internal/file/fileset"
	"github.com/tranche-dev/tranche/internal/file/header"
	"github.com/tranche-dev/tranche/internal/file/textfile"
	"github.com/tranche-dev/tranche/internal/guess"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/json"
	"github.com/tranche-dev/tranche/runner/connector/xlsx"
	"github.com/tranche-dev/tranche/runner/connector/xml"
	"github.com/tranche-dev/tranche/runner/record"
)

// eachLine visits the lines of a text that are not blank.
func (d *draft) eachLine(ctx context.Context, lines options.Lines, visit func(text string, line int64) bool) error {
	lines.Encoding = d.Encoding
	spec := &v1alpha1.Reader{Text: &options.TextReader{Input: d.input(), Lines: lines}}
	return read(ctx, spec, func(*fileset.Reader) visitor {
		return func(item record.Record, line int64, bad error) bool {
			return bad != nil || visit(item.Values[0].Text(), line)
		}
	})
}

// firstLines also returns the number of the first.
func (d *draft) firstLines(ctx context.Context) (lines []string, first int64, err error) {
	const enough = 1000
	within := options.Lines{SkipLines: orZero(d.SkipLines), FooterLines: d.FooterLines}
	err = d.eachLine(ctx, within, func(text string, line int64) bool {
		lines, first = append(lines, strings.Clone(text)), cmp.Or(first, line)
		return len(lines) < enough
	})
	if err == nil && len(lines) == 0 {
		err = errors.New("the file is empty")
	}
	return lines, first, err
}

func (d *draft) findFormat(ctx context.Context) error {
	_, extension, _ := filename.Split(strings.ToLower(cmp.Or(d.entry, d.file)))
	for _, connector := range catalog.Connectors {
		if slices.Contains(connector.Extensions, extension) {
			d.Format = cmp.Or(d.Format, connector.Key)
		}
	}
	if d.Format != "" {
		return nil
	}
	lines, _, err := d.firstLines(ctx)
	kind, binary := errors.AsType[*guess.KindError](err)
	switch {
	case binary && strings.HasPrefix(kind.Kind, guess.Workbook):
		d.Format = "xlsx"
	case binary && kind.Kind == guess.Parquet:
		d.Format = "parquet"
	case binary && kind.Kind == guess.Avro:
		d.Format = "avro"
	case errors.Is(err, textfile.ErrTooLarge) && extension == ".json":
		d.Format = "json" // All on one line.
	case len(lines) > 0 && strings.HasPrefix(lines[0], "<?xml"):
		d.Format = "xml" // It may declare its encoding.
	case err != nil:
		return err
	default:
		d.Format, err = guess.Format(lines, extension)
		return err
	}
	return nil
}

// findRecords finds where in the file the records are.
func (d *draft) findRecords(ctx context.Context) error {
	switch d.Format {
	case "json":
		return d.findArray(ctx)
	case "xml":
		return d.findElement(ctx)
	case "xlsx":
		if err := d.findSheet(ctx); err != nil {
			return err
		}
		return d.findTable(ctx)
	case "csv":
		return d.findTable(ctx)
	case "fixed":
		return d.findColumns(ctx)
	}
	return nil
}

func describe(places []guess.Place) string {
	const most = 12
	var all []string
	for _, place := range places[:min(len(places), most)] {
		all = append(all, fmt.Sprintf("%s (%d)", excerpt.Quote(place.Name), place.Count))
	}
	if len(places) > most {
		all = append(all, fmt.Sprintf("and %d more", len(places)-most))
	}
	return strings.Join(all, ", ")
}

// noteIgnored notes the places other than the one that is read.
func (d *draft) noteIgnored(kind string, places []guess.Place, chosen string) {
	others := slices.DeleteFunc(slices.Clone(places), func(p guess.Place) bool { return strings.EqualFold(p.Name, chosen) })
	if len(others) > 0 {
		d.ignored = append(d.ignored, kind+" "+describe(others))
	}
}

func (d *draft) findArray(ctx context.Context) error {
	all, err := json.Arrays(ctx, *d.reader().JSON, connector.Env{})
	switch likely := guess.Arrays(all); {
	case err != nil:
		return err
	case d.At != "":
	case len(likely) == 0:
		return errors.New("the file has no array; if it is one record on one line, set format to jsonl")
	case len(likely) > 1:
		return fmt.Errorf("the records may be in any of the arrays %s; set at to one of them", describe(likely))
	default:
		d.At = likely[0].Name
	}
	d.noteIgnored("the arrays", all, d.At)
	return nil
}

func (d *draft) findElement(ctx context.Context) error {
	document, err := xml.Outline(ctx, *d.reader().XML, connector.Env{})
	if err != nil {
		return err
	}
	switch likely := document.Records(); {
	case d.Element != "":
	case len(likely) == 0:
		return errors.New("the file has no element that could be a record; set element to the name that one would have")
	case len(likely) > 1:
		return fmt.Errorf("the records may be any of the elements %s; set element to one of them", describe(likely))
	default:
		d.Element = likely[0].Name
	}
	d.noteIgnored("the elements", document.Beside(d.Element), d.Element)
	return nil
}

// findSheet takes the first visible one that has rows, as a person who opens the workbook would.
func (d *draft) findSheet(ctx context.Context) error {
	sheets, err := xlsx.Sheets(ctx, d.input(), connector.Env{})
	var filled []guess.Place
	for _, sheet := range sheets {
		if sheet.Rows > 0 {
			filled = append(filled, guess.Place{Name: sheet.Name, Count: sheet.Rows})
		}
		if d.Sheet == "" && sheet.Rows > 0 && !sheet.Hidden {
			d.Sheet = sheet.Name
		}
	}
	d.noteIgnored("the rows of the sheets", filled, d.Sheet)
	if len(sheets) == 1 {
		d.Sheet = "" // The next workbook may call it something else.
	}
	return err
}

// findColumns cuts lines at their spaces, and takes the names from a first line that has them.
func (d *draft) findColumns(ctx context.Context) error {
	lines, first, err := d.firstLines(ctx)
	if err != nil {
		return err
	}
	columns := guess.FixedColumns(lines)
	if len(columns) == 0 {
		return errors.New("no spaces part the columns; write the fixed reader by hand, or set format to text")
	}
	rows := make([]guess.Row, min(len(lines), textfile.SampleRows))
	for i := range rows {
		for _, column := range columns {
			characters := []rune(lines[i])
			rows[i].Cells = append(rows[i].Cells, string(characters[min(column[0]-1, len(characters)):min(column[1], len(characters))]))
		}
	}
	names := make([]string, len(columns))
	if guess.FirstRow(rows) == guess.Names && d.SkipLines == nil {
		names, d.SkipLines, d.notes["skipLines"] = rows[0].Cells, new(int32(first)), "the header"
	}
	d.fields, _ = header.FieldsFor(names, func(int) bool { return true })
	for i, column := range columns {
		d.fields[i].Column = fmt.Sprintf("%d-%d", column[0], column[1])
	}
	return nil
}
