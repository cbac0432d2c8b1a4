package formats_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/avro"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/file/fileset"
	"github.com/tranche-dev/tranche/internal/file/typed"
	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/jsonl"
	"github.com/tranche-dev/tranche/runner/record"
	"github.com/tranche-dev/tranche/runner/runnertest"
	"github.com/tranche-dev/tranche/runner/storage"
)

func eachLakeFormat(t *testing.T, test func(p place, format string)) {
	for format := range lakeFormats {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			test(onDisk(t), format)
		})
	}
}

// column makes items whose one field, v, has values such as `1.5` in JSON, or `timestamp:2026-01-02T03:04:05Z`.
func column(t *testing.T, field record.Field, spelt ...string) (items []record.Record) {
	field.Name = "v"
	schema := record.NewSchema(field)
	for _, text := range spelt {
		value, err := record.DecodeJSON(text)
		if name, rest, _ := strings.Cut(text, ":"); err != nil {
			kind, _ := record.ParseType(name)
			value, err = record.Parse(kind, rest)
		}
		require.NoError(t, err)
		items = append(items, record.Record{Schema: schema, Values: []record.Value{value}})
	}
	return items
}

// rejected runs a step that skips every bad record, and returns those. If the step fails, it returns that as the one reject.
func (p place) rejected(do runner.Action) (rejects []runner.Reject) {
	path := filepath.Join(p.TempDir(), "rejects")
	skip := runner.Skip{Limit: 100, Rejects: jsonl.NewRejects(options.Rejects{Path: options.Path(path)}, connector.Env{})}
	step := runner.Step{Name: "step", ChunkSize: 3, Skip: skip, Do: do}
	result, err := (&runner.Job{Name: "job", Steps: []runner.Step{step}}).Run(p.Context(), runnertest.Launch(p.T))
	require.NoError(p, err)
	if result.Failure != nil {
		return []runner.Reject{{Error: "failed: " + result.Failure.Message}}
	}
	lines, _ := os.ReadFile(path) // Without rejects there is no file.
	for line := range bytes.Lines(lines) {
		rejects = append(rejects, runner.Reject{})
		require.NoError(p, json.Unmarshal(line, &rejects[len(rejects)-1]))
	}
	return rejects
}

// refusals writes what it can of some items, and returns why it could not write the others.
func (p place) refusals(spec, name string, items []record.Record) (reasons []string) {
	for _, reject := range p.rejected(runner.Copy(runner.Slice(items), p.writer(spec, name, items[0].Schema))) {
		reasons = append(reasons, reject.Error)
	}
	return reasons
}

func (p place) schemaOf(spec, name string) *record.Schema {
	reader := p.reader(spec, name)
	require.NoError(p, reader.Open(p.Context(), nil))
	require.NoError(p, reader.Close())
	return reader.Schema()
}

func TestAColumnHoldsEachValueExactlyOrRefusesIt(t *testing.T) {
	dynamic, decimal := record.Field{Type: record.Dynamic}, record.Field{Type: record.Decimal}
	numeric := record.Field{Type: record.Decimal, Declared: &record.Declared{Size: 5, Scale: 2}}
	lines := record.Field{Type: record.List, Elements: record.NewSchema(record.Field{Name: "p", Type: record.Decimal})}
	const cents, nines = "types: [{name: v, precision: 4, scale: 2}]", "99999999999999999999999999999999999999"
	eachLakeFormat(t, func(p place, format string) {
		for _, test := range []struct {
			field                    record.Field
			options, values          string
			column, written, refused string
		}{
			{decimal, "", "1.5 -2 null", "decimal(38,9)", "1.500000000 -2.000000000 null", ""},
			{decimal, "", "1.5 0.12345678901000", "decimal(38,11)", "1.50000000000 0.12345678901", ""},
			{decimal, "", "-" + nines + " 0.5 1", "decimal(38,0)", "-" + nines + " 1", "38 digits before the point and 1 after"},
			{decimal, "", "float:NaN 0", "decimal(38,9)", "0.000000000", "NaN cannot be held exactly"},
			{decimal, cents, "99.99 1.2300 -99.99 1.234", "decimal(4,2)", "99.99 1.23 -99.99", "1.234 does not fit decimal(4,2); round it"},
			{decimal, cents, "100 0", "decimal(4,2)", "0.00", "100 does not fit"},
			{numeric, "", "1.5", "decimal(5,2)", "1.50", ""},
			{numeric, "", "1.5 1234.567", "decimal(38,3)", "1.500 1234.567", ""},
			{record.Field{Type: record.Int, Declared: &record.Declared{Standard: "integer"}}, "", "1 4294967296", "int", "1 4294967296", ""},
			{record.Field{Type: record.String}, "types: [{name: v, type: date}]", `"2026-01-02" "soon"`, "date", `"2026-01-02"`, `"soon" is not a date`},
			{record.Field{Type: record.String}, "", "string:a string:\xff", "string", `"a"`, "is not UTF-8"},
			{record.Field{Type: record.Duration}, "", "duration:90s", "string", `"90s"`, ""},
			{record.Field{Type: record.JSON}, "", `json:{"a":[1]} json:"1"`, "json", `{"a":[1]} "1"`, ""},
			{dynamic, "", "null null", "string", "null null", ""},
			{dynamic, "", "null 1 2.5", "decimal(38,9)", "null 1.000000000 2.500000000", ""},
			{dynamic, "", "1 float:0.5 9007199254740993", "float", "1 0.5", "cannot be held exactly by a float"},
			{dynamic, "", "9007199254740993 float:0.5", "int", "9007199254740993", "cannot be held exactly by an int"},
			{dynamic, "", `1 "x" 2`, "int", "1 2", `the string "x" comes after values of type int`},
			{dynamic, "types: [{name: v, type: string}]", `1 "x"`, "string", `"1" "x"`, ""},
			{dynamic, "", "date:2026-01-02 timestamp:2026-01-02T03:04:05", "timestamp", `"2026-01-02T00:00:00" "2026-01-02T03:04:05"`, ""},
			{dynamic, "", "timestamp:2026-01-02T03:04:05+02:00 timestamp:2026-01-02T03:04:05", "timestamp", `"2026-01-02T01:04:05Z"`, "only some of them have a zone"},
			{
				dynamic, "", "timestamp:1969-01-02T03:04:05.5 timestamp:2026-01-02T03:04:05.000000001 timestamp:9999-12-31T00:00:00", "timestamp",
				`"1969-01-02T03:04:05.5" "2026-01-02T03:04:05.000000001"`, "needs nanoseconds and years outside",
			},
			{dynamic, "", "timestamp:2262-04-11T23:47:16.854775807 timestamp:1677-09-21T00:12:43.145224192", "timestamp", `"2262-04-11T23:47:16.854775807" "1677-09-21T00:12:43.145224192"`, ""},
			{dynamic, "", `{} {"b":1} {"a":[],"b":null} {"a":[[1]]}`, "{b int, a list of list of int}", `{"b":null,"a":null} {"b":1,"a":null} {"b":null,"a":[]} {"b":null,"a":[[1]]}`, ""},
			// What a bad record has added to the shape goes with it.
			{dynamic, "", `{"a":1} {"b":1,"a":"x"} {"c":true}`, "{a int, c bool}", `{"a":1,"c":null} {"a":null,"c":true}`, `"a": the string "x"`},
			{lines, "types: [{name: v.p, precision: 3, scale: 1}]", `[{"p":1}] [{"p":0.25}]`, "list of {p decimal(3,1)}", `[{"p":1.0}]`, "0.25 does not fit"},
			{dynamic, "", "[1] " + strings.Repeat("[", 65) + strings.Repeat("]", 65), "list of int", "[1]", "comes after"},
			{dynamic, "", "null " + strings.Repeat("[", 65) + strings.Repeat("]", 65), "string", "null", "limit of 64 levels"},
		} {
			refused := p.refusals(format+": {"+test.options+"}", "out", column(p.T, test.field, strings.Fields(test.values)...))
			if test.refused == "" {
				assert.Empty(p, refused, test.values)
			} else if assert.Len(p, refused, 1, test.values) {
				assert.Contains(p, refused[0], test.refused)
			}
			assert.Equal(p, `{"v":`+strings.ReplaceAll(test.written, " ", `} {"v":`)+"}", strings.Join(p.read(format+": {}", "out"), " "))
			assert.Equal(p, test.column, typed.Describe(p.schemaOf(format+": {}", "out").Fields()[0]))
		}
	})
}

func TestMistakesInColumnsFailBeforeAnyItem(t *testing.T) {
	p := onDisk(t)
	for spec, want := range map[string]string{
		"avro: {}": `"first name" is no name in Avro`,
		"parquet: {types: [{name: amounts, type: int}]}":              `did you mean "amount"`,
		"parquet: {types: [{name: amount, scale: 2}]}":                "needs a precision",
		"parquet: {types: [{name: amount, type: int, precision: 2}]}": "only a decimal",
		"parquet: {types: [{name: amount.a, type: int}]}":             "known beforehand",
		"parquet: {fields: [amount, amount]}":                         "two columns",
	} {
		assert.Regexp(t, "^.failed: .*"+want, fmt.Sprint(p.refusals(spec, "out", records(t, `{"first name": "a", "amount": 1}`))))
	}
	assert.Empty(t, p.files())
}

func TestAShapeThatWidensSurvivesAnyCrash(t *testing.T) {
	items := records(t, `{"v":null,"w":1}`, `{"v":{"a":1},"w":2}`, `{"v":{"b":["x"]},"w":0.1234567891}`, `{"v":{"a":2.5},"w":3}`, `{"v":{"c":true},"w":4}`)
	eachLakeFormat(t, func(p place, format string) {
		unbroken := map[int]string{}
		runnertest.Writer(p.T, items, func(t *testing.T) runnertest.Target[record.Record] {
			p := onDisk(t)
			return runnertest.Target[record.Record]{
				Writer: func() runner.Writer[record.Record] { return p.writer(format+": {}", "out", items[0].Schema) },
				Visible: func() (visible []record.Record) {
					if len(p.files()) == 0 {
						return nil
					}
					key := 0
					for _, row := range records(t, p.read(format+": {}", "out")...) {
						i := slices.IndexFunc(items, func(item record.Record) bool { return item.Values[1].Decimal().Cmp(row.Values[1].Decimal()) == 0 })
						visible, key = append(visible, items[i]), key|1<<i
					}
					if unbroken[key] == "" && len(visible) > 0 {
						p.writeAll(format+": {}", ".plain", visible)
						unbroken[key] = testenv.ReadFile(t, p.root+".plain")
					}
					require.True(t, len(visible) == 0 || unbroken[key] == p.files()["out"])
					return visible
				},
			}
		})
	})
}

const order = `{"Order ID":7,"day":20260131,"note":"n/a","ship":{"city":"Bern","zip":"3000"},"tags":["a","b"],"raw":"x"}`

func TestFieldsPickAndConvertColumns(t *testing.T) {
	eachLakeFormat(t, func(p place, format string) {
		p.writeAll(format+": {}", "in", records(p.T, strings.Replace(order, "Order ID", "OrderID", 1)))
		for fields, want := range map[string]string{
			"{name: order_id}, {name: day, type: date, format: yyyyMMdd}, {name: note}": `{"order_id":"7","day":"2026-01-31","note":null}`,
			"{name: zip, column: ship.ZIP, type: int}, {name: tag, column: tags.1}":     `{"zip":3000,"tag":"b"}`,
			"{name: ship, type: json}, {name: far, column: tags.5}":                     `{"ship":{"city":"Bern","zip":"3000"},"far":null}`,
			"{name: raw}, {name: fee, type: int, default: '0'}":                         `{"raw":"x","fee":0}`,
			"{name: raw}, {name: fee}":                                                  `failed: in: field "fee": the file has no column "fee"; it has "OrderID", "day"`,
			"{name: fee, default: x}":                                                   "failed: in: the file has none of the fields",
			"{name: a, column: ship.town}":                                              `in "ship", the file has no column "town"; it has "city", "zip"`,
			"{name: a, column: tags.first}":                                             `"first" is no position in the list`,
			"{name: note, required: true}":                                              `bad 1: "note": a value is required`,
		} {
			assert.Contains(p, strings.Join(p.read(format+": {nullValues: [n/a], fields: ["+fields+"]}", "in"), "\n"), want)
		}
	})
}

func TestABadRowCarriesAllOfItselfAsJSON(t *testing.T) {
	eachLakeFormat(t, func(p place, format string) {
		p.put("in", lakeFormats[format](pair{"a", "1"}, pair{"b", "x"}, pair{"c", "3"}, pair{"d", "4"}, pair{"é\n", "y"}))
		reader := p.reader(format+": {fields: [{name: num, type: int}]}", "in")
		var got []string
		for _, reject := range p.rejected(runner.Copy[record.Record](reader, p.writer("jsonl: {}", "out", record.NewSchema()))) {
			var text string
			require.NoError(p, json.Unmarshal(reject.Record, &text))
			got = append(got, fmt.Sprint(reject.Line, " ", text))
		}
		assert.Equal(p, []string{`2 {"name":"b","num":"x"}`, `5 {"name":"é\n","num":"y"}`}, got)
	})
}

func TestTextThatIsNotUTF8IsBadUnlessItIsReadAsBytes(t *testing.T) {
	eachLakeFormat(t, func(p place, format string) {
		p.put("in", lakeFormats[format](pair{"K\xf6ln", "1"}))
		assert.Contains(p, p.read(format+": {}", "in")[0], `bad 1: "name": "K\xf6ln" is not UTF-8`)
		assert.Equal(p, []string{`{"name":"S/Zsbg=="}`}, p.read(format+": {fields: [{name: name, type: bytes}]}", "in"))
		assert.Equal(p, []string{`{"num":"1"}`}, p.read(format+": {fields: [{name: num}]}", "in"))
	})
}

func TestLaterFilesAreHeldToTheColumnsOfTheFirst(t *testing.T) {
	eachLakeFormat(t, func(p place, format string) {
		for name, rows := range map[string][]string{
			"1": {`{"a":1,"b":{"c":1}}`}, "2": {`{"b":{"c":2},"a":2.0}`, `{"b":null,"a":2.5}`}, "3": {`{"a":1,"b":{"c":"x"}}`}, "4": {`{"a":1}`},
		} {
			p.writeAll(format+": {}", name, records(p.T, rows...))
		}
		assert.Regexp(p, `^.{"a":1,"b":{"c":1}} {"a":2,"b":{"c":2}} bad 2: "a": the decimal 2.50* cannot be held exactly by an int.$`, p.read(format+": {}", "[12]"))
		assert.Contains(p, p.read(format+": {}", "[13]")[1], `failed: 3: the column "b" is {c string}, but {c int} in the first file`)
		assert.Contains(p, p.read(format+": {}", "[14]")[1], "failed: 4: the columns are")
		assert.Len(p, runnertest.Reader(p.T, func() runner.Reader[record.Record] { return p.reader(format+": {}", "[12]") }), 2)
	})
}

// metered is a bucket that counts the bytes which are fetched from it.
type metered struct {
	storage.Backend
	fetched *atomic.Int64
}

type meteredContent struct {
	storage.Content
	fetched *atomic.Int64
}

func (m metered) Look(ctx context.Context, name string) (storage.File, error) {
	file, err := m.Backend.Look(ctx, name)
	file.Tag = file.Stamp()
	return file, err
}

func (m metered) Open(ctx context.Context, name string) (storage.Content, storage.File, error) {
	content, file, err := m.Backend.Open(ctx, name)
	file.Tag = file.Stamp()
	return meteredContent{content, m.fetched}, file, err
}

func (c meteredContent) Read([]byte) (int, error) { panic("the file is read from its start") }

func (c meteredContent) ReadAt(into []byte, offset int64) (int, error) {
	c.fetched.Add(int64(len(into)))
	return c.Content.ReadAt(into, offset)
}

// wideFile has five row groups of two rows, each with a name of 200 KB.
func wideFile(first string) string {
	rows := make([]pair, 10)
	for i := range rows {
		rows[i] = pair{strings.Repeat(fmt.Sprint(i), 200_000), fmt.Sprint(i)}
	}
	rows[0].Num = first
	return parquetOf(rows...)
}

func drainSpan(p place, reader *fileset.SpanReader) (lines []string, err error) {
	if err := reader.Open(p.Context(), nil); err != nil {
		return nil, err
	}
	defer reader.Close()
	for {
		item, err := reader.Read(p.Context())
		if err != nil {
			return lines, err
		}
		lines = append(lines, item.Values[len(item.Values)-1].Text())
	}
}

func TestParquetFetchesOnlyWhatItNeeds(t *testing.T) {
	p, fetched := onDisk(t), new(atomic.Int64)
	p.backend = metered{p.backend, fetched}
	// The footer of each file takes one fetch of 64 KiB.
	const footers = 4 * 64 << 10
	group := len(wideFile("0")) / 5
	p.put("1", wideFile("0"))
	p.put("2", wideFile("0"))
	assert.Len(t, p.read("parquet: {fields: [{name: num}]}", "[12]"), 20)
	assert.Less(t, fetched.Swap(0), int64(footers), "two narrow columns")

	spans, err := p.reader("parquet: {}", "[12]").Cut(t.Context(), 4)
	require.NoError(t, err)
	assert.Less(t, fetched.Swap(0), int64(footers), "cutting")
	var parts []string
	for _, span := range spans {
		lines, err := drainSpan(p, p.reader("parquet: {}", "[12]").Within(span))
		require.Equal(t, io.EOF, err)
		parts = append(parts, strings.Join(lines, ""))
		assert.Less(t, fetched.Swap(0), int64(len(lines)/2*group+2*footers), "a part")
	}
	assert.Equal(t, []string{"012345", "6789", "012345", "6789"}, parts)
}

func TestAPartRefusesAFileThatChangedAndTakesOneThatWasOnlyTouched(t *testing.T) {
	p := onDisk(t)
	longAgo := time.Now().Add(-time.Hour)
	put := func(first string) {
		p.put("in", wideFile(first))
		require.NoError(t, os.Chtimes(p.root+"in", longAgo, longAgo))
	}
	put("0")
	spans, err := p.reader("parquet: {}", "in").Cut(t.Context(), 3)
	require.NoError(t, err)
	require.Len(t, spans, 3)
	for first, want := range map[string]string{"0": "EOF", "1": "changed"} {
		put(first)
		for _, span := range spans {
			_, err := drainSpan(p, p.reader("parquet: {}", "in").Within(span))
			assert.ErrorContains(t, err, want)
		}
	}
}

func TestAReaderResumesInAFileThatIsKnownToBeTheSame(t *testing.T) {
	eachLakeFormat(t, func(p place, format string) {
		p.put("in", lakeFormats[format](append(pairs, pairs...)...))
		require.NoError(p, os.Chtimes(p.root+"in", time.Time{}, time.Now().Add(-time.Hour)))
		items := runnertest.Reader(p.T, func() runner.Reader[record.Record] { return p.reader(format+": {"+nameAndN+"}", "in") })
		assert.Len(p, items, 4)
	})
}

func TestACompressionInTheNameMayBeThatOfThePages(t *testing.T) {
	p := onDisk(t)
	writeRaw(t, p.root+"in.parquet.gzip", parquetOf(pairs...))
	assert.Len(t, p.read("parquet: {}", "in.parquet.gzip"), 3)
}

// fastavro knows few of these, so the library writes them.
func TestAvrosRarerTypes(t *testing.T) {
	for schema, test := range map[string]struct {
		value any
		want  string
	}{
		`{"type": "bytes", "logicalType": "big-decimal"}`:                       {big.NewRat(-5, 4), "-1.25"},
		`{"type": "fixed", "name": "d", "size": 12, "logicalType": "duration"}`: {avro.Duration{Months: 1, Days: 2, Milliseconds: 3004}, `"P1M2DT3.004S"`},
		`{"type": "fixed", "name": "u", "size": 16, "logicalType": "uuid"}`:     {[16]byte{15: 1}, `"00000000-0000-0000-0000-000000000001"`},
		`{"type": "long", "logicalType": "timestamp-nanos"}`:                    {int64(-1), `"1969-12-31T23:59:59.999999999Z"`},
		`{"type": "int", "logicalType": "time-millis"}`:                         {int32(3_600_001), `"01:00:00.001"`},
		`{"type": "string", "logicalType": "date"}`:                             {"soon", `"soon"`},
		`{"type": "fixed", "name": "u", "size": 2, "logicalType": "uuid"}`:      {[2]byte{}, `"AAA="`},
		`{"type": "long", "logicalType": "fortnights-millis"}`:                  {int64(3), "3"},
		`["string", {"type": "int", "logicalType": "date"}, "null", "boolean"]`: {int32(1), `"1970-01-02"`},
	} {
		assert.Equal(t, []string{`{"value":` + test.want + "}"}, readText(t, "avro: {}", avroOf(schema, test.value)), schema)
	}
	// Java may give the size of each block of an array.
	assert.Equal(t, []string{`{"value":[1,2,3]}`}, readText(t, "avro: {}", oneBlock(`{"type":"array","items":"int"}`, "null", []byte{3, 4, 2, 4, 2, 6, 0})))
}

func TestAPageHeaderMayBeLongerThanAFetch(t *testing.T) {
	long := strings.Repeat("x", 1<<20) // The library puts it in the header four times.
	assert.True(t, slices.Equal([]string{`{"name":"` + long + `","num":"1"}`}, readText(t, "parquet: {}", parquetOf(pair{long, "1"}))))
}

func TestInfinityIsNotReadAsAFarYear(t *testing.T) {
	type row struct {
		Day   int32 `parquet:"day,date"                    avro:"day"`
		Micro int64 `parquet:"micro,timestamp(microsecond)" avro:"micro"`
		Nano  int64 `parquet:"nano,timestamp(nanosecond)"   avro:"nano"`
	}
	const schema = `{"type": "record", "name": "row", "fields": [{"name": "day", "type": {"type": "int", "logicalType": "date"}},
		{"name": "micro", "type": {"type": "long", "logicalType": "timestamp-micros"}},
		{"name": "nano", "type": {"type": "long", "logicalType": "timestamp-nanos"}}]}`
	rows := []row{{math.MaxInt32, math.MaxInt64, math.MaxInt64}, {-math.MaxInt32, -math.MaxInt64, 0}}
	for format, file := range map[string]string{"parquet": parquetOf(rows...), "avro": avroOf(schema, rows...)} {
		assert.Equal(t, []string{
			`{"day":"infinity","micro":"infinity","nano":"2262-04-11T23:47:16.854775807Z"}`,
			`{"day":"-infinity","micro":"-infinity","nano":"1970-01-01T00:00:00Z"}`,
		}, readText(t, format+": {}", file), format)
	}
}

func TestTextInALaterFileIsNotRespelt(t *testing.T) {
	eachLakeFormat(t, func(p place, format string) {
		p.writeAll(format+": {}", "1", records(p.T, `{"a":1}`))
		p.writeAll(format+": {}", "2", records(p.T, `{"a":"7"}`, `{"a":null}`, `{"a":"007"}`, `{"a":""}`))
		assert.Regexp(p, `^.{"a":1} {"a":7} {"a":null} bad 3: "a": the string "007" would change.* bad 4: "a": the string "" would change`,
			p.read(format+": {}", "[12]"))
	})
}

// Programs that infer a schema give a day without values the type null.
func TestALaterFileMayHaveListsOfNothing(t *testing.T) {
	p := onDisk(t)
	p.put("1", avroOf(`{"type": "array", "items": "long"}`, []int64{1}))
	p.put("2", avroOf(`{"type": "array", "items": "null"}`, []any{}))
	p.put("3", avroOf[any](`"null"`, nil))
	assert.Equal(p, []string{`{"value":[1]}`, `{"value":[]}`, `{"value":null}`}, p.read("avro: {}", "[123]"))
}
