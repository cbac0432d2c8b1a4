package formats_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

// reading wants each record exactly, and of each error its start and then its parts between asterisks.
type reading struct{ name, options, text, want string }

func check(t *testing.T, readings []reading) {
	t.Helper()
	for _, r := range readings {
		t.Run(r.name, func(t *testing.T) {
			got, want := readText(t, r.options, r.text), strings.FieldsFunc(r.want, func(c rune) bool { return c == '\n' })
			require.Len(t, got, len(want))
			for i := range want {
				if strings.HasPrefix(want[i], "{") {
					assert.Equal(t, want[i], got[i])
					continue
				}
				for part := range strings.SplitSeq(want[i], "*") {
					assert.Contains(t, got[i], part)
				}
			}
		})
	}
}

func TestEveryTextFormatIsReadAsWindowsAndMacsSaveIt(t *testing.T) {
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			saved, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
			require.NoError(t, err)
			return saved
		}
	}
	for name, sample := range samples {
		if name == "xlsx" || name == "records" || lakeFormats[name] != nil {
			continue
		}
		plain := strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n", "\xe9", "é", "ISO-8859-1", "UTF-8").Replace(sample.text)
		want := readText(t, sample.options, plain)
		require.Len(t, want, 3)
		for way, save := range map[string]func(string) string{
			"BOM": func(text string) string { return "\ufeff" + text }, "UTF-16LE": utf16(unicode.LittleEndian), "UTF-16BE": utf16(unicode.BigEndian),
			"CRLF": strings.NewReplacer("\n", "\r\n").Replace, "CR": strings.NewReplacer("\n", "\r").Replace,
			"blank end": func(text string) string { return text + "\n \n\n" }, "no end": strings.TrimSpace,
		} {
			assert.Equal(t, want, readText(t, sample.options, save(plain)), "%s as %s", name, way)
		}
		if name != "jsonl" {
			got := readText(t, sample.options, strings.ReplaceAll(plain, "é", "\xe9"))
			assert.Regexp(t, `^failed: in:\d+: .*\\xe9.* set encoding`, got[len(got)-1], name)
		}
	}
}

func TestLines(t *testing.T) {
	const fixed = "fixed: {nullValues: ['-'], fields: [{name: s, column: 1-3}, {name: v, column: 4-8, type: decimal}]}"
	const orders = `csv: {span: {start: H, end: T}, layouts: [{prefix: H, fields: [{name: id}]}, {prefix: X},
  {prefix: L, into: lines, fields: [{name: q, type: int}]}, {prefix: A, fields: [{name: city, default: none}]}]}`
	check(t, []reading{
		{"characters, not bytes", fixed, "äöü 1.50 extra\n007    -\nx\ny  7", `{"s":"äöü","v":1.50}` + "\n" + `{"s":"007","v":null}` + "\n" + `{"s":"x","v":null}` + "\n" + `{"s":"y","v":7}`},
		{"a cut number", fixed, "abc  12\nabc0012", "bad 1*inside the field \"v\"\nbad 2"},
		{"a tab", fixed, "a\t1", "bad 1*tab"},
		{"an ambiguous number", fixed, "abc1,234", "failed: in:1*1,234*numbers"},
		{"no positions", "fixed: {fields: [{name: a}]}", "x", "failed*such as 1-12"},
		{
			"the longest prefix wins", "fixed: {layouts: [{prefix: A, fields: [{name: a, column: 2-3}]}, {prefix: AB, fields: [{name: b, column: '3'}]}, {prefix: Z}]}",
			"Z\nABc\nAxy\nQ", `{"layout":"AB","a":null,"b":"c"}` + "\n" + `{"layout":"A","a":"xy","b":null}` + "\nbad 4*none of the prefixes",
		},
		{"a span", orders, "X|file\nH|1\nL|2\n||\n\"L\"|3|\nX|note\nT\nH|2\nA|Ulm\nT|0", `{"id":"1","lines":[{"q":2},{"q":3}],"city":"none"}` + "\n" + `{"id":"2","lines":[],"city":"Ulm"}`},
		{"a lost end swallows nothing", orders, "H;1\nL;2\nH;2\nT\nH;3", "bad 1*no last line\n" + `{"id":"2","lines":[],"city":"none"}` + "\nbad 5*no last line"},
		{"faults in a span", orders, "L,1\nH,1\nL,x\nT\nH,2\nA,a\nA,b\nT\nH,3\nLL,1\nT\nH,4,5\nT", "bad 1*outside\nbad 2*line 3*\"q\"\nbad 5*into\nbad 9*prefixes\nbad 12*expected 2"},
		{"whole lines", "text: {comment: '#'}", " a \n\n#b\nNA", `{"text":" a "}` + "\n" + `{"text":"NA"}`},
		{"a pattern", `text: {pattern: '^(?<k>\w+)=(?<v>.*)'}`, "a=1\n?", `{"k":"a","v":"1"}` + "\nbad 2*does not match"},
		{"a stack trace", "text: {span: {start: '2'}}", "2026 a\r\n  at b\r\n2026 c", `{"text":"2026 a\n  at b"}` + "\n" + `{"text":"2026 c"}`},
	})
}

func TestJSON(t *testing.T) {
	const typed = "jsonl: {fields: [{name: id}, {name: price, type: decimal}]}"
	check(t, []reading{
		{
			"every digit and key", "json: {}", `[{"a": 0.10, "b": {"c": [1e2, null]}}, {"d": 12345678901234567890123},]`,
			`{"a":0.10,"b":{"c":[100,null]},"d":null}` + "\n" + `{"a":null,"b":null,"d":12345678901234567890123}`,
		},
		{"scalars", "json: {}", `[1, "a"]`, `{"value":1}` + "\n" + `{"value":"a"}`},
		{
			"paths", "json: {fields: [{name: a, column: a.b}, {name: x, column: p.0, type: int}, {name: q, column: 'l.q[]', type: json}, {name: s, type: json}]}",
			`[{"a.b": 1.0, "a": {"b": 2}, "p": [7, 8], "l": [{"q": 1}], "s": "x"}, {"a": {"B": true}}]`,
			`{"a":"1.0","x":7,"q":[1],"s":"x"}` + "\n" + `{"a":"true","x":null,"q":[],"s":null}`,
		},
		{"keys as people type them", typed, `{" PRICE": " 1.5 ", "Id": "007"}`, `{"id":"007","price":1.5}`},
		{"numbers ignore the marks", "jsonl: {numbers: {decimal: ','}, fields: [{name: p, type: decimal}]}", `{"p": 1.234}` + "\n" + `{"p": "1,5"}`, `{"p":1.234}` + "\n" + `{"p":1.5}`},
		{
			"bad lines", typed, `{"id": "a", "price": 1}` + "\n" + `{"id": 1, "id": 2}` + "\n7\n{}x\n" + `{"total": 3}`,
			`{"id":"a","price":1}` + "\nbad 2*twice\nbad 3*none of the fields\nbad 4*not JSON\nbad 5*total",
		},
		{"a slip", typed, `{"id": "a", "prize": 1}`, `failed*no "price" but "prize"`},
		{"other keys", typed, `{"x": 1}`, `failed*they have "x"`},
		{"a late key", "jsonl: {}", strings.Repeat("{}\n", 1000) + `{"a": 1}`, strings.Repeat("{}\n", 1000) + "bad 1001*declare fields"},
		{"a document", "jsonl: {}", "[\n{}\n]", "failed*use the json reader"},
		{"an object", "json: {}", `{"count": 1, "rows": []}`, `failed*set at*"rows"`},
		{"a wrong place", "json: {at: row}", `{"rows": []}`, `failed*no key "row"*"rows"`},
		{"cut in the array", "json: {}", `[{"a": 1}, {"a"`, `{"a":1}` + "\nfailed*ends in the middle"},
		{"cut after it", "json: {at: r}", `{"r": [{"a": 1}], "x": "`, `{"a":1}` + "\nfailed*ends in the middle"},
		{"joined files", "json: {}", "[]\n[{}]", "failed: in:2*the end of the file"},
		{"no comma", "json: {}", "[{}\n{}]", "{}\nfailed: in:2*expected , or ]"},
		{"broken", "json: {}", "[\n{a: 1}]", "failed: in:2*not JSON"},
		{"empty", "json: {}", " ", "failed*empty"},
	})
}

func TestXML(t *testing.T) {
	const r = "xml: {element: r}"
	check(t, []reading{
		{
			"undeclared", r, `<all xmlns:i="http://www.w3.org/2001/XMLSchema-instance"><r id="1"><id>2</id><t>a&amp;<![CDATA[<b>]]><!-- c --></t>` +
				`<p cur="EUR">5</p><l>1</l><l>2</l><z i:nil="true"/><e/></r></all>`,
			`{"@id":"1","id":"2","t":"a&<b>","p":{"cur":"EUR","#text":"5"},"l":["1","2"],"z":null,"e":""}`,
		},
		{
			"declared", `xml: {element: a/r, fields: [{name: p, type: decimal}, {name: c, column: p/@cur}, {name: one, column: "l[]", type: json},
  {name: x, column: "{http://x.org/ns}v"}, {name: z, column: "y:v"}]}`,
			`<all xmlns:x="http://x.org/ns" xmlns:y="y"><r/><a><R><P cur="EUR"> 5.0 </P><l>1</l><y:v>Y</y:v><x:v>X</x:v></R></a></all>`,
			`{"p":5.0,"c":"EUR","one":["1"],"x":"X","z":"Y"}`,
		},
		{"several for one", "xml: {element: r, fields: [{name: l}]}", "<r><l/><l/></r>", "bad 1*2 values*[]"},
		{"no records", "xml: {element: trade}", "<trades/>", ""},
		{"no records beside others", "xml: {element: feed/entry}", "<feed><link/><link/></feed>", ""},
		{"a wrong name", "xml: {element: record}", "<all><row/></all>", "failed*no \"record\"*row"},
		{"cut", r, "<all>\n<r>1</r>\n", `{"value":"1"}` + "\nfailed*ends inside <all>"},
		{"crossed tags", r, "<all>\n<r>\n<a></b></r></all>", "failed: in:2*<a> is closed by </b> on line 3"},
		{"entities are not expanded", r, `<!DOCTYPE r [<!ENTITY x SYSTEM "other.txt">]><r>&x;</r>`, "failed*&x;"},
		{"not XML", r, "a,b\n", "failed*not XML"},
		{"UTF-16 only in name", r, `<?xml version="1.0" encoding="utf-16"?><r>é</r>`, `{"value":"é"}`},
	})
}

func TestXLSX(t *testing.T) {
	styled := func(style, value string) string { return `<c s="` + style + `"><v>` + value + "</v></c>" }
	check(t, []reading{
		{
			"values", "xlsx: {header: false}",
			workbook(sheet("0.30000000000000004|1E-3|"+styled("1", "46386")+"|"+styled("2", "46386.5")+"|"+styled("3", "0.75")+`|<c t="b"><v>1</v></c>|`+
				`<c t="str"><f>A1</f><v>a_x000D_\n</v></c>|<c r="I1" t="s"><v>0</v></c>`), "<r><t>東</t></r><r><t>京</t></r><rPh><t>とう</t></rPh>"),
			`{"column1":0.3,"column2":0.001,"column3":"2026-12-30","column4":"2026-12-30T12:00:00","column5":"18:00:00","column6":true,` +
				`"column7":"a\r\\n","column8":null,"column9":"東京"}`,
		},
		{
			"cells that have a type ignore spellings", "xlsx: {numbers: {decimal: ','}, fields: [{name: zip}, {name: v, type: decimal}, {name: d, type: date, format: dd.MM.yyyy}]}",
			workbook(sheet("Report", "", "D| V |zip", styled("1", "46386")+"|1.234|"+styled("4", "7"), " 01.02.2026|1,5|")),
			`{"zip":"00007","v":1.234,"d":"2026-12-30"}` + "\n" + `{"zip":"","v":1.5,"d":"2026-02-01"}`,
		},
		{
			"cells without a value", "xlsx: {nullValues: ['#N/A']}",
			workbook(sheet("a", `<c t="e"><v>#N/A</v></c>`, `<c t="e"><v>#DIV/0!</v></c>`, "<c><f>1+1</f></c>", styled("1", "60"))),
			`{"a":null}` + "\nbad 3*#DIV/0!\nbad 4*never calculated\nbad 5*29 February 1900",
		},
		{"a table away from the corner", "xlsx: {}", workbook(`<row r="3"><c r="C3" t="s"><v>0</v></c></row><row r="9"><c r="C9"><v>1</v></c></row>`, "<t>a</t>"), `{"a":1}`},
		{"a title", "xlsx: {}", workbook(sheet("Report", "", "a|b", "1|2")), "failed: in:1*skipLines to 2"},
		{"a record above the header", "xlsx: {fields: [{name: a}]}", workbook(sheet("1", "a", "2")), "failed: in:1*looks like a record"},
		{"a missing column", "xlsx: {fields: [{name: a}, {name: c}]}", workbook(sheet("a|b")), `failed*no column "c"; it has "a", "b"`},
		{"an ambiguous date", "xlsx: {fields: [{name: d, type: date}]}", workbook(sheet("d", "03/04/2026")), "failed: in:2*format"},
		{"a wrong sheet", "xlsx: {sheet: Date}", workbook(""), `failed*did you mean "Data"`},
		{"rows out of order", "xlsx: {}", workbook(`<row r="2"/><row r="1"/>`), "failed*out of order"},
		{"not a workbook", "xlsx: {}", "a,b\n", "failed*not an xlsx workbook"},
		{"an old workbook", "xlsx: {}", "\xd0\xcf\x11\xe0\xa1\xb1", "failed*save it as .xlsx"},
	})
}

func TestACutOrMisnamedArchiveIsNeverTakenForAWholeFile(t *testing.T) {
	for _, extension := range []string{".gz", ".zst"} {
		p := onDisk(t)
		p.put("in"+extension, "a\n"+strings.Repeat("1\n", 100))
		whole := p.files()["in"+extension]
		for length := 1; length < len(whole); length++ {
			writeRaw(t, p.root+"cut"+extension, whole[:length])
			got := p.read("text: {}", "cut"+extension)
			assert.Contains(t, got[len(got)-1], "failed: ", length)
		}
		writeRaw(t, p.root+"cut"+extension, "this is plain text\n")
		assert.Contains(t, p.read("text: {}", "cut"+extension)[0], "the name says")
		writeRaw(t, p.root+"cut"+extension, whole+whole)
		assert.Len(t, p.read("text: {}", "cut"+extension), 202, "members in a row are one file")
	}
}

func TestFilesOfAPatternShareTheColumnsOfTheFirstThatHasAny(t *testing.T) {
	p := onDisk(t)
	p.put("1", "[]")
	p.put("2", `[{"a": 1, "b": 2}]`)
	p.put("3", `[{"b": 3}, {"c": 4}]`)
	assert.Equal(t, []string{`{"a":1,"b":2}`, `{"a":null,"b":3}`, `bad 1: the record has "c", which the first records lack; declare fields`}, p.read("json: {}", "*"))
}

func FuzzReaders(f *testing.F) {
	var all []string
	for _, name := range []string{"fixed", "text", "spans", "json", "jsonl", "xml"} {
		f.Add(uint8(len(all)), samples[name].text)
		all = append(all, samples[name].options)
	}
	f.Add(uint8(len(all)), `[{"a": [1, {"b": "\n"}]}, null]`)
	f.Add(uint8(len(all)+1), `<r a="1"><b>x<c/></b><b/></r>`)
	f.Add(uint8(len(all)+2), sheet("a|b", `<c r="A2" s="1"><v>61.5</v></c>|<c t="s"><v>0</v></c>`))
	f.Add(uint8(len(all)+3), "Title\n\na,b\n\"x\\\"\",($1.50)\ny\n,(1.5)\n")
	f.Add(uint8(len(all)+4), "aü1b 2\u0085")
	f.Add(uint8(len(all)+5), statement)
	all = append(all, "json: {}", "xml: {element: r}", "xlsx: {}", "csv: {backslashes: true, shortRows: true}",
		"fixed: {recordLength: 4, fields: [{name: a, column: 2-3, type: decimal}]}",
		"xml: {element: r, fields: [{name: a, column: ../Acct/IBAN}, {name: b, column: ../../@date}]}")
	for _, name := range []string{"records", "trailer"} {
		f.Add(uint8(len(all)), samples[name].text)
		all = append(all, samples[name].options)
	}
	f.Fuzz(func(t *testing.T, choice uint8, text string) {
		options, length := all[int(choice)%len(all)], len(text)
		if options == "xlsx: {}" {
			text = workbook(text, "<t>a</t>")
		}
		assert.LessOrEqual(t, len(readText(t, options, text)), length+1, "each record takes some of the text")
	})
}
