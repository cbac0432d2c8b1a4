package formats_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

const nameAndN = "fields: [{name: name}, {name: num, type: int}]"

// Each sample holds é 1, a bad record, and b 2.
var samples = map[string]struct{ options, text string }{
	"csv":   {"csv: {" + nameAndN + "}", "\ufeffname;num\r\né;1\r\nx;y\r\n\r\nb;2"},
	"fixed": {"fixed: {skipLines: 1, footerLines: 1, fields: [{name: name, column: 1-2}, {name: num, column: 3-5, type: int}]}", "H\né   1\nx   y\n\nb 002\nT\n"},
	"records": {
		"fixed: {encoding: ibm037, recordLength: 3, fields: [{name: name, column: 1-1}, {name: num, column: 2-3, type: int, usage: Packed}]}",
		"\x51\x00\x1c" + "\xa7\x0a\x0d" + "\x82\x00\x2f",
	},
	"trailer": {`csv: {trailer: {prefix: T, count: "#2"}, ` + nameAndN + "}", "name,num\né,1\nx,y\nb,2\nT,3\n"},
	"text":    {`text: {pattern: '(?<name>.)\n(?<num>.)', span: {start: '>'}, ` + nameAndN + "}", ">é\r1\r>x\ry\r>b\r2\r"},
	"spans": {
		"csv: {span: {start: B, end: E}, layouts: [{prefix: A, fields: [{name: name}]}, {prefix: C, fields: [{name: num, type: int}]}]}",
		"B\nA,é\nC,1\nE\nB\nA,x\nB\nC,2\nA,b\nE",
	},
	"json":  {"json: {at: a.b, " + nameAndN + "}", "{\"z\": [\"]\"], \"a\": {\"b\": [\r\n{\"name\": \"é\", \"num\": 1} ,{\"num\": 1.5},\n{\"num\": \"2\", \"name\": \"b\"}], \"c\": {}}}\n"},
	"jsonl": {"jsonl: {" + nameAndN + "}", "{\"name\": \"\\u00e9\", \"num\": 1}\n{\"name\n\n{\"name\": \"b\", \"num\": 2}"},
	"xml": {
		"xml: {element: '{urn:a}r', " + nameAndN + "}",
		"<?xml version='1.0' encoding='ISO-8859-1'?>\n<all><g xmlns:a='urn:a'><a:r name='\xe9' num='1'/><a:r><num>y</num></a:r></g>\n" +
			"<g xmlns='urn:b'><r name='other'/></g><g xmlns='urn:a'><r><name>b</name><num>2</num></r></g></all>\n",
	},
	"xlsx":    {"xlsx: {" + nameAndN + "}", workbook(sheet("Title", "num|name", `1|<c t="s"><v>0</v></c>`, "y|x", "", "2|b"), "<t>é</t>")},
	"parquet": {"parquet: {" + nameAndN + "}", parquetOf(pairs...)},
	"avro":    {"avro: {" + nameAndN + "}", avroOf(pairSchema, pairs...)},
}

func readerContract(t *testing.T, empty func(*testing.T) place, extensions ...string) {
	for name, sample := range samples {
		for _, extension := range extensions {
			t.Run(name+extension, func(t *testing.T) {
				t.Parallel()
				p := empty(t)
				p.put("1"+extension, sample.text)
				p.put("2"+extension, sample.text)
				const want = `{"name":"é","num":1} {"name":"b","num":2}`
				for path, want := range map[string]string{"1": want, "[12]": want + " " + want} {
					items := runnertest.Reader(t, func() runner.Reader[record.Record] { return p.reader(sample.options, path+extension) })
					assert.Equal(t, "["+want+"]", fmt.Sprint(items))
				}
			})
		}
	}
}

func TestEveryReaderResumesAfterAnyItem(t *testing.T) { readerContract(t, onDisk, "", ".gz", ".zst") }

// Each writer comes with a reader of what it writes.
var writers = map[string][2]string{
	"csv":     {`csv: {footer: ["'T'", step.file.items]}`, "csv: {footerLines: 1, " + nameAndN + "}"},
	"fixed":   {"fixed: {header: H, fields: [{name: name, width: 3}, {name: num, width: 2}]}", "fixed: {skipLines: 1, fields: [{name: name, column: 1-3}, {name: num, column: 4-5, type: int}]}"},
	"text":    {`text: {line: "$(item.name)=$(item.num)"}`, "text: {pattern: '(?<name>.*)=(?<num>.*)', " + nameAndN + "}"},
	"json":    {"json: {at: all, footer: [{name: count, expr: step.file.items}]}", "json: {at: all, " + nameAndN + "}"},
	"jsonl":   {"jsonl: {}", "jsonl: {" + nameAndN + "}"},
	"xml":     {"xml: {attributes: [num]}", "xml: {element: items/item, " + nameAndN + "}"},
	"xlsx":    {"xlsx: {}", "xlsx: {" + nameAndN + "}"},
	"parquet": {"parquet: {}", "parquet: {}"},
	"avro":    {"avro: {}", "avro: {}"},
	"utf-16":  {"csv: {encoding: utf-16, lineEnd: CRLF, quoteAll: true}", "csv: {" + nameAndN + "}"},
	"records": {
		`fixed: {encoding: ibm037, recordLength: 5, header: H, fields: [{name: name, width: 3}, {name: num, width: 2, usage: Packed}]}`,
		"fixed: {encoding: ibm037, recordLength: 5, skipLines: 1, fields: [{name: name, column: 1-3}, {name: num, column: 4-5, type: int, usage: Packed}]}",
	},
}

// writerContract also holds each outcome to the very bytes of the first with those items.
func writerContract(t *testing.T, empty func(*testing.T) place, kind, extension string, rolls bool) {
	items := records(t, `{"name":"é","num":1}`, `{"name":"üü","num":2}`, `{"name":"c","num":3}`, `{"name":"ß","num":4}`, `{"name":"e","num":5}`)
	options, unbroken := writers[kind][0], map[string]map[string]string{}
	if rolls {
		options = strings.Replace(options, "{", "{maxItems: 3, ", 1)
	}
	runnertest.Writer(t, items, func(t *testing.T) runnertest.Target[record.Record] {
		p := empty(t)
		return runnertest.Target[record.Record]{
			Writer: func() runner.Writer[record.Record] { return p.writer(options, "out.x"+extension, items[0].Schema) },
			Visible: func() []record.Record {
				files := p.files()
				if len(files) == 0 {
					return nil
				}
				lines := p.read(writers[kind][1], "out*")
				key := strings.Join(lines, "\n")
				require.NotContains(t, key, "failed")
				if unbroken[key] == nil {
					unbroken[key] = files
				}
				require.Equal(t, unbroken[key], files)
				return records(t, lines...)
			},
		}
	})
}

func TestEveryWriterSurvivesAnyCrash(t *testing.T) {
	for kind := range writers {
		for extension, rolls := range map[string]bool{"": false, ".gz": true, ".zst": false} {
			t.Run(kind+extension, func(t *testing.T) {
				t.Parallel()
				writerContract(t, onDisk, kind, extension, rolls)
			})
		}
	}
}

func TestAChangeBeforeTheCheckpointIsRefusedAndOneAfterItIsRead(t *testing.T) {
	type single struct {
		V string `parquet:"v" avro:"v"`
	}
	versions := map[string]func(first, second string) string{
		"json: {}":          func(a, b string) string { return `[{"v": "` + a + `"}, {"v": "` + b + `"}]` },
		"xml: {element: r}": func(a, b string) string { return "<all><r><v>" + a + "</v></r><r><v>" + b + "</v></r></all>" },
		"parquet: {}":       func(a, b string) string { return parquetOf(single{a}, single{b}) },
		"avro: {}": func(a, b string) string {
			return avroOf(`{"type": "record", "name": "r", "fields": [{"name": "v", "type": "string"}]}`, single{a}, single{b})
		},
		// The texts change, and the sheet's own XML does not.
		"xlsx: {}": func(a, b string) string {
			return workbook(sheet("v", `<c t="s"><v>1</v></c>`, `<c t="s"><v>0</v></c>`), "<t>"+b+"</t>", "<t>"+a+"</t>")
		},
	}
	for options, version := range versions {
		p := onDisk(t)
		p.put("in", version("a", "b"))
		reader := p.reader(options, "in")
		require.NoError(t, reader.Open(t.Context(), nil))
		_, err := reader.Read(t.Context())
		require.NoError(t, err)
		state, err := reader.Save(t.Context())
		require.NoError(t, err)
		require.NoError(t, reader.Close())

		p.put("in", version("A", "b"))
		assert.ErrorContains(t, reader.Open(t.Context(), state), "changed before the checkpoint", options)
		p.put("in", version("a", "mended"))
		require.NoError(t, reader.Open(t.Context(), state))
		item, err := reader.Read(t.Context())
		require.NoError(t, err)
		assert.JSONEq(t, `{"v":"mended"}`, item.String())
		require.NoError(t, reader.Close())
	}
}
