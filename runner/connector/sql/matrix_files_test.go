//go:build services

package sql_test

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector/avro"
	"github.com/tranche-dev/tranche/runner/connector/csv"
	"github.com/tranche-dev/tranche/runner/connector/fixed"
	"github.com/tranche-dev/tranche/runner/connector/json"
	"github.com/tranche-dev/tranche/runner/connector/jsonl"
	"github.com/tranche-dev/tranche/runner/connector/parquet"
	"github.com/tranche-dev/tranche/runner/connector/xlsx"
	"github.com/tranche-dev/tranche/runner/connector/xml"
	"github.com/tranche-dev/tranche/runner/record"
)

// fileFormat is a route through a file.
type fileFormat struct {
	name   string
	writer func(options.Output, *record.Schema) runner.Writer[record.Record]
	reader func(options.Input) recordReader
	// cannotSay, if set, picks the values that the format spells as it does another. The manual lists them.
	cannotSay func(record.Value) bool
}

var fileFormats = []fileFormat{
	{
		name: "csv",
		writer: func(out options.Output, schema *record.Schema) runner.Writer[record.Record] {
			return csv.NewWriter(options.CSVWriter{Path: out.Path}, schema, env)
		},
		reader: func(in options.Input) recordReader {
			// The last id may be the sum of the others, like a total.
			return csv.NewReader(options.CSVReader{Path: in.Path, Fields: in.Fields, NullValues: []string{""}, FooterLines: new(int32)}, env)
		},
	},
	{
		name: "jsonl",
		writer: func(out options.Output, schema *record.Schema) runner.Writer[record.Record] {
			return jsonl.NewWriter(options.JSONLWriter{Path: out.Path}, schema, env)
		},
		reader:    func(in options.Input) recordReader { return jsonl.NewReader(options.JSONLReader{Input: in}, env) },
		cannotSay: isJSONNull,
	},
	{
		name: "json",
		writer: func(out options.Output, schema *record.Schema) runner.Writer[record.Record] {
			return json.NewWriter(options.JSONWriter{Output: out}, schema, env)
		},
		reader:    func(in options.Input) recordReader { return json.NewReader(options.JSONReader{Input: in}, env) },
		cannotSay: isJSONNull,
	},
	{
		name: "xml",
		writer: func(out options.Output, schema *record.Schema) runner.Writer[record.Record] {
			return xml.NewWriter(options.XMLWriter{Output: out}, schema, env)
		},
		reader: func(in options.Input) recordReader {
			in.Fields = declared(in)
			return xml.NewReader(options.XMLReader{Input: in, Element: "item"}, env)
		},
		cannotSay: func(v record.Value) bool { return isBlank(v) || v.Type() == record.JSON || v.Type() == record.List },
	},
	{
		name: "xlsx",
		writer: func(out options.Output, schema *record.Schema) runner.Writer[record.Record] {
			return xlsx.NewWriter(options.XLSXWriter{Output: out}, schema, env)
		},
		reader: func(in options.Input) recordReader { return xlsx.NewReader(options.XLSXReader{Input: in}, env) },
		cannotSay: func(v record.Value) bool {
			shown, _ := strconv.ParseFloat(strconv.FormatFloat(v.Float(), 'g', 15, 64), 64)
			return isBlank(v) || v.Type() == record.Float && !record.FloatValue(shown).Equal(v)
		},
	},
	{
		name: "parquet",
		writer: func(out options.Output, schema *record.Schema) runner.Writer[record.Record] {
			return parquet.NewWriter(options.ParquetWriter{TypedOutput: options.TypedOutput{Output: out}}, schema, env)
		},
		reader: func(in options.Input) recordReader { return parquet.NewReader(options.ParquetReader{Input: in}, env) },
	},
	{
		name: "avro",
		writer: func(out options.Output, schema *record.Schema) runner.Writer[record.Record] {
			return avro.NewWriter(options.AvroWriter{TypedOutput: options.TypedOutput{Output: out}}, schema, env)
		},
		reader: func(in options.Input) recordReader { return avro.NewReader(options.AvroReader{Input: in}, env) },
	},
	{
		name: "fixed",
		writer: func(out options.Output, schema *record.Schema) runner.Writer[record.Record] {
			columns := []options.FixedColumn{{Name: "id", Width: 3}, {Name: "v", Width: 99}}
			return fixed.NewWriter(options.FixedWriter{Output: out, Fields: columns}, schema, env)
		},
		reader: func(in options.Input) recordReader {
			in.Fields, in.NullValues = declared(in), []string{""}
			in.Fields[0].Column, in.Fields[1].Column = "1-3", "4-102"
			return fixed.NewReader(options.FixedReader{Input: in, Lines: options.Lines{FooterLines: new(int32)}}, env)
		},
		cannotSay: func(v record.Value) bool { return isBlank(v) || strings.TrimSpace(v.Text()) != v.Text() },
	},
}

// declared serves the formats whose fields must be declared.
func declared(in options.Input) []options.Field {
	if in.Fields != nil {
		return in.Fields
	}
	return []options.Field{{Name: "id"}, {Name: "v"}}
}

func isBlank(v record.Value) bool    { return !v.IsNull() && v.Text() == "" }
func isJSONNull(v record.Value) bool { return v.Type() == record.JSON && v.Text() == "null" }

// throughFiles goes to each format and back, with no type declared, and for bytes also with theirs.
func (c *cell) throughFiles() {
	for _, format := range fileFormats {
		items := slices.DeleteFunc(slices.Clone(c.items), func(item record.Record) bool {
			return format.cannotSay != nil && format.cannotSay(item.Values[1])
		})
		path := options.Path(filepath.Join(c.t.TempDir(), "values."+format.name))
		step := runner.Step{Name: "out", Do: runner.Copy(runner.Slice(items), format.writer(options.Output{Path: path}, c.items[0].Schema))}
		skipping(&step)
		written := completed(c.t, run(c.t, step)).Write
		in := options.Input{Path: path, Fields: []options.Field{{Name: "id"}, {Name: "v", Type: "bytes"}}}
		if c.column.field == record.Bytes {
			assert.Empty(c.t, c.readBack(format, in, written), format.name)
		}
		in.Fields = nil
		c.readBack(format, in, written)
	}
}

func (c *cell) readBack(format fileFormat, in options.Input, written int64) (refusals []error) {
	back, err := drain(c.t, format.reader(in))
	require.NoError(c.t, err, format.name)
	assert.Len(c.t, back, int(written), format.name)
	return c.arrive("through "+format.name, c.home, back)
}
