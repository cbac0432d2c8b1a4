package formats_test

import (
	"archive/zip"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

func TestWhatEachWriterWrites(t *testing.T) {
	items := records(t, `{"a b":"x<\"é","v":-1.50,"l":[1,{"k":null}]}`, `{"a b":null,"v":7,"l":[]}`)
	for options, want := range map[string]string{
		`csv: {fields: [v], footer: ["'a,b'", step.counts.write]}`:                                         "v\n-1.50\n7\n\"a,b\",2\n",
		`jsonl: {fields: [v], header: [{name: h, expr: "1"}], footer: [{name: f, expr: step.file.items}]}`: "{\"h\":1}\n{\"v\":-1.50}\n{\"v\":7}\n{\"f\":2}\n",
		`json: {fields: [v]}`: "[\n{\"v\":-1.50},\n{\"v\":7}\n]\n",
		`json: {fields: [v], at: r, header: [{name: h, expr: "1"}], footer: [{name: f, expr: "2"}]}`:                         "{\"h\":1,\"r\":[\n{\"v\":-1.50},\n{\"v\":7}\n],\"f\":2}\n",
		`fixed: {footer: "T$(step.file.items)", fields: [{name: a b, width: 5}, {width: 1}, {name: v, width: 6, pad: "0"}]}`: "x<\"é  -01.50\n      000007\nT2\n",
		`xml: {root: all, element: r, namespace: "urn:a&b", attributes: [a b], footer: [{name: count, expr: "2"}]}`: `<?xml version="1.0" encoding="UTF-8"?>
<all xmlns="urn:a&amp;b">
  <r a_b="x&lt;&#34;é"><v>-1.50</v><l>1</l><l></l></r>
  <r><v>7</v></r>
  <count>2</count>
</all>
`,
	} {
		p := onDisk(t)
		require.Nil(t, p.write(options, "out", items).Failure)
		assert.Equal(t, map[string]string{"out": want}, p.files(), options)
	}
}

func TestHostileTextComesBackAsItWent(t *testing.T) {
	var items []record.Record
	var want []string
	for _, text := range []string{"=1+1", "</v></item>", `",'`, "a\r\nb\tc", " a ", "]]>&amp;", "_x0041_x0042_", `\n`, "😀", "007"} {
		items = append(items, record.Record{Schema: record.NewSchema(record.Field{Name: "v"}), Values: []record.Value{record.StringValue(text)}})
		want = append(want, items[len(items)-1].String())
	}
	for writer, reader := range map[string]string{"csv: {}": "csv: {}", "json: {}": "json: {}", "xlsx: {}": "xlsx: {}", "xml: {}": "xml: {element: item}", "xml: {attributes: [v]}": "xml: {element: item}"} {
		p := onDisk(t)
		require.Nil(t, p.write(writer, "out", items).Failure)
		assert.Equal(t, want, p.read(reader, "out"), writer)
	}
}

func TestAValueThatAFormatCannotHoldIsABadItem(t *testing.T) {
	const fixed = "fixed: {fields: [{name: v, width: 3}]}"
	for _, test := range [][2]string{{fixed, `"abcd"`}, {fixed, "1000"}, {fixed, `"a\nb"`}, {"xml: {}", `"\u0001"`}, {"xlsx: {}", `"` + strings.Repeat("😀", 16384) + `"`}} {
		counts := new(onDisk(t).write(test[0], "out", records(t, `{"v":"abc"}`, `{"v":`+test[1]+"}"))).Counts()
		assert.Equal(t, [2]int64{1, 1}, [2]int64{counts.Write, counts.WriteSkip}, test[0])
	}
}

func TestAWorkbookHoldsNoFormulaAndLosesNoDigit(t *testing.T) {
	p, moment := onDisk(t), time.Date(2026, 12, 30, 23, 59, 59, 0, time.UTC)
	item := records(t, `{"f":"=A1\u0001","small":1234567890123.45,"big":12345678901234567,"b":true,"d":0,"t":0,"z":0,"old":0}`)[0]
	copy(item.Values[4:], []record.Value{
		record.DateValue(moment), record.LocalTimestampValue(moment), record.TimestampValue(moment), record.DateValue(moment.AddDate(-200, 0, 0)),
	})
	require.Nil(t, p.write("xlsx: {sheet: R&D}", "out", []record.Record{item}).Failure)
	assert.Equal(t, []string{`{"f":"=A1\u0001","small":1234567890123.45,"big":"12345678901234567","b":true,` +
		`"d":"2026-12-30","t":"2026-12-30T23:59:59","z":"2026-12-30T23:59:59Z","old":"1826-12-30"}`}, p.read("xlsx: {sheet: R&D}", "out"))

	archive, err := zip.OpenReader(p.root + "out")
	require.NoError(t, err)
	defer archive.Close()
	sheet, err := fs.ReadFile(archive, "xl/worksheets/sheet1.xml")
	require.NoError(t, err)
	assert.Contains(t, string(sheet), `<c t="inlineStr"><is><t xml:space="preserve">=A1_x0001_</t></is></c><c s="6"><v>1234567890123.45</v></c>`)
	assert.Contains(t, string(sheet), `<c s="1"><v>46386</v></c>`)
}

func TestRollingNumbersTheFilesAndRemovesThoseOfALongerRun(t *testing.T) {
	const options = `text: {maxItems: 2, header: "H$(step.file.number)", line: "$(item.v)", footer: "T$(step.file.items)"}`
	p, items := onDisk(t), records(t, `{"v":1}`, `{"v":2}`, `{"v":"a\nb"}`, `{"v":3}`, `{"v":4}`, `{"v":5}`)
	require.Equal(t, runner.Completed, p.write(options, "out.txt", items).Status)
	assert.Equal(t, map[string]string{"out-00001.txt": "H1\n1\n2\nT2\n", "out-00002.txt": "H2\n3\n4\nT2\n", "out-00003.txt": "H3\n5\nT1\n"}, p.files())
	p.write(options, "out.txt", items[:2])
	assert.Equal(t, []string{"out-00001.txt"}, slices.Collect(maps.Keys(p.files())))
}

func TestBytesComeBackAsTheyWent(t *testing.T) {
	schema := record.NewSchema(record.Field{Name: "id", Type: record.Int}, record.Field{Name: "v", Type: record.Bytes})
	var items []record.Record
	var want []string
	for i, value := range []string{"\x00\xff\x10", "\xf9\xa6\xdc", "\xd7\x6d\xf8", " ", "\r\n", ""} {
		items = append(items, record.Record{Schema: schema, Values: []record.Value{record.IntValue(int64(i)), record.BytesValue([]byte(value))}})
		want = append(want, items[i].String())
	}
	const fields = "fields: [{name: id, type: int}, {name: v, type: bytes}]}"
	for writer, reader := range map[string]string{
		"csv: {}": "csv: {" + fields, "json: {}": "json: {" + fields, "jsonl: {}": "jsonl: {" + fields, "xlsx: {}": "xlsx: {" + fields,
		"xml: {}": "xml: {element: item, " + fields,
		"fixed: {fields: [{name: id, width: 1}, {name: v, width: 8}]}": "fixed: {fields: [{name: id, column: 1-1, type: int}, {name: v, column: 2-9, type: bytes}]}",
		"text: {line: $(item.id)=$(item.v)}":                           "text: {pattern: '(?<id>.)=(?<v>.*)', " + fields,
	} {
		p, count := onDisk(t), len(items)
		if kind, _, _ := strings.Cut(writer, ":"); kind == "fixed" || kind == "text" || kind == "xlsx" {
			count-- // Empty text is how these spell null.
		}
		require.Nil(t, p.write(writer, "out", items[:count]).Failure)
		assert.Equal(t, want[:count], p.read(reader, "out"), writer)
	}
}
