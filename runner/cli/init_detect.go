package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/format"
	"github.com/tranche-dev/tranche/runner/connector/json"
	"github.com/tranche-dev/tranche/runner/connector/xml"
	"github.com/tranche-dev/tranche/runner/manifest"
	"github.com/tranche-dev/tranche/runner/record"
)

const (
	sampleRecords = 100_000
	// maxFields is what a reader may declare.
	maxFields = 1000
	// noElement makes the XML reader say which elements there are.
	noElement = "?"
)

// draft is a reader's options, worked out by reading the file until nothing is in the way.
type draft struct {
	file, format, encoding string
	// place is where JSON or XML has its records.
	place     string
	skipLines int32
	headless  bool
	numbers   *options.Numbers
	fields    []options.Field
	// hints comment on the fields, and notes on the other options.
	hints []string
	notes map[string]string

	// These describe the last reading.
	records, bad int
	firstBad     string
	whole        bool
}

func (d *draft) reader() *v1alpha1.Reader {
	in := options.Input{Path: d.path(), Fields: d.fields, Numbers: d.numbers}
	lines, header := options.Lines{Encoding: d.encoding}, new(!d.headless)
	switch d.format {
	case "csv":
		return &v1alpha1.Reader{CSV: &options.CSVReader{
			Path: in.Path, Fields: d.fields, Numbers: d.numbers, Encoding: d.encoding, SkipLines: d.skipLines, Header: header,
		}}
	case "fixed":
		return &v1alpha1.Reader{Fixed: &options.FixedReader{Input: in, Lines: lines}}
	case "json":
		return &v1alpha1.Reader{JSON: &options.JSONReader{Input: in, At: d.place, Encoding: d.encoding}}
	case "jsonl":
		return &v1alpha1.Reader{JSONL: &options.JSONLReader{Input: in, Lines: lines}}
	case "xml":
		return &v1alpha1.Reader{XML: &options.XMLReader{Input: in, Element: cmp.Or(d.place, noElement), Encoding: d.encoding}}
	case "xlsx":
		return &v1alpha1.Reader{XLSX: &options.XLSXReader{Input: in, SkipLines: d.skipLines, Header: header}}
	}
	return &v1alpha1.Reader{Text: &options.TextReader{Input: in, Lines: lines}}
}

// read gives the sample's good records to the function that begin returns.
func (d *draft) read(ctx context.Context, begin func(*format.Reader) func(record.Record)) error {
	_, reader, err := manifest.FileReader(d.reader(), connector.Env{})
	if err == nil {
		err = reader.Open(ctx, nil)
	}
	if err != nil {
		return err
	}
	defer func() { _ = reader.Close() }()
	each := begin(reader)
	for d.records, d.bad, d.firstBad, d.whole = 0, 0, "", false; d.records < sampleRecords; d.records++ {
		switch item, err := reader.Read(ctx); {
		case err == nil:
			each(item)
		case runner.IsBadItem(err):
			d.bad, d.firstBad = d.bad+1, cmp.Or(d.firstBad, fmt.Sprintf("on line %d: %v", reader.Location().Line, err))
		case errors.Is(err, io.EOF):
			d.whole = true
			return nil
		default:
			return err
		}
	}
	return nil
}

// readMending is read, again after each error that an option settles.
func (d *draft) readMending(ctx context.Context, begin func(*format.Reader) func(record.Record)) error {
	for {
		if err := d.read(ctx, begin); err == nil || !d.mend(err) {
			return err
		}
	}
}

func (d *draft) mend(err error) bool {
	if _, ok := errors.AsType[*format.EncodingError](err); ok && d.encoding != "iso-8859-1" {
		d.encoding = map[string]string{"": "windows-1252", "windows-1252": "iso-8859-1"}[d.encoding]
		d.notes["encoding"] = "a guess, as the file is not UTF-8: check letters with accents"
		return true
	}
	if title, ok := errors.AsType[*format.TitleError](err); ok && int32(title.SkipLines) > d.skipLines {
		d.skipLines, d.notes["skipLines"] = int32(title.SkipLines), "what stands above the header"
		return true
	}
	// The reader looks for a telling value in fewer rows than were sampled here.
	if doubt, ok := errors.AsType[*record.AmbiguousError](err); ok && doubt.Option == "numbers" && d.numbers == nil {
		d.numbers = &options.Numbers{Decimal: ".", Thousands: ","}
		d.notes["numbers"] = "a guess from later rows: check that the point in " + format.Quote(doubt.Text) + " marks decimals"
		return true
	}
	choose := func(key string, places []string) bool {
		if d.place != "" || len(places) == 0 {
			return false
		}
		if d.place = places[0]; len(places) > 1 {
			d.notes[key] = "or " + format.QuoteAll(places[1:min(len(places), 6)])
		}
		return d.place != ""
	}
	if none, ok := errors.AsType[*json.NoArrayError](err); ok {
		return choose("at", none.Arrays)
	}
	none, ok := errors.AsType[*xml.NoRecordsError](err)
	return ok && choose("element", none.Candidates)
}

var formatsByExtension = map[string]string{
	".csv": "csv", ".tsv": "csv", ".psv": "csv", ".xlsx": "xlsx", ".xlsm": "xlsx", ".xls": "xlsx",
	".jsonl": "jsonl", ".ndjson": "jsonl", ".xml": "xml", ".log": "text",
}

func (d *draft) detect(ctx context.Context) (err error) {
	_, extension, _ := format.SplitExtension(strings.ToLower(d.file))
	if d.format, d.notes = formatsByExtension[extension], map[string]string{}; d.format == "" {
		if err := d.sniff(ctx, extension); err != nil {
			return err
		}
	}
	if d.format != "text" {
		if err := d.inferFields(ctx); err != nil {
			return err
		}
	}
	// The job as it will be printed has the last word.
	return d.readMending(ctx, func(*format.Reader) func(record.Record) { return func(record.Record) {} })
}

// sniff tells the format from the first lines.
func (d *draft) sniff(ctx context.Context, extension string) error {
	const enough = 1000
	var lines []string
	d.format = "text"
	err := d.readMending(ctx, func(*format.Reader) func(record.Record) {
		lines = nil
		return func(item record.Record) {
			if len(lines) < enough {
				lines = append(lines, strings.Clone(item.Values[0].Text()))
			}
		}
	})
	if errors.Is(err, format.ErrTooLarge) && extension == ".json" {
		d.format = "json" // All on one line.
		return nil
	} else if err != nil || len(lines) == 0 {
		return cmp.Or(err, fmt.Errorf("%s is empty", d.file))
	}
	isObject := func(line string) bool {
		object, err := record.JSONValue(line)
		return err == nil && strings.HasPrefix(object.Text(), "{")
	}
	switch first := strings.TrimSpace(lines[0]); {
	case strings.HasPrefix(first, "<"):
		d.format, d.encoding = "xml", ""
	case len(lines) > 1 && isObject(first):
		d.format = "jsonl"
	case extension == ".json", strings.HasPrefix(first, "{"), strings.HasPrefix(first, "[{"), first == "[":
		d.format = "json"
	case slices.ContainsFunc([]string{",", ";", "\t", "|"}, func(delimiter string) bool { return splitsEvenly(lines, delimiter) }):
		d.format = "csv"
	default:
		if d.fields = fixedColumns(lines); len(d.fields) > 1 {
			d.format = "fixed"
		} else {
			d.fields = nil
		}
	}
	return nil
}

func splitsEvenly(lines []string, delimiter string) bool {
	counts, most := map[int]int{}, 0
	for _, line := range lines {
		if count := strings.Count(line, delimiter); count > 0 {
			counts[count]++
			most = max(most, counts[count])
		}
	}
	return 3*most > 2*len(lines)
}

// fixedColumns cuts lines of about one length where all of them have a space.
func fixedColumns(lines []string) (fields []options.Field) {
	var filled []bool
	shortest := len(lines[0])
	for _, line := range lines {
		characters := []rune(line)
		filled = append(filled, make([]bool, max(len(characters)-len(filled), 0))...)
		for i, c := range characters {
			filled[i] = filled[i] || c != ' '
		}
		shortest = min(shortest, len(characters))
	}
	if 2*shortest < len(filled) || len(lines) < 2 {
		return nil
	}
	for from, to := 1, 1; to <= len(filled); to++ {
		if filled[to-1] && (to == len(filled) || !filled[to]) {
			fields = append(fields, options.Field{Name: options.FieldName(format.ColumnName(len(fields))), Column: fmt.Sprintf("%d-%d", from, to)})
			from = to + 1
		}
	}
	return fields
}
