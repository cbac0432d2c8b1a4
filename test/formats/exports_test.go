package formats_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/charmap"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

// values spells records that have the one field a.
func values(all ...string) string { return `{"a":` + strings.Join(all, "}\n{\"a\":") + "}\n" }

func TestARowOfTotalsIsNeverTakenForARecord(t *testing.T) {
	const csv, refused = "csv: {fields: [{name: a}]}", "failed*totals*footerLines to "
	two := values(`"x"`, `"y"`)
	fixed := func(option string) string {
		return "fixed: {" + option + ", fields: [{name: a, column: 1-3}, {name: b, column: 4-6, type: decimal}]}"
	}
	check(t, []reading{
		{"any label", csv, "a,b\nx,3.50\ny,2.00\nErgebnis,5.50", two + refused + "1"},
		{"no label", csv, "a,b\nx,10\ny,20\n,30", two + refused + "1"},
		{"a word decides a close case", csv, "a,b\nx,10\ny,20\nTotal,30", two + refused + "1"},
		{"money, and blank rows after it", csv, "a;b\nx;1.000,50 €\ny;(0,25 €)\nAlle;1.000,25 €\n;\n", two + refused + "2"},
		{"beside an average", csv, "a,b,c\nx,120.25,4\ny,3.50,6\nz,123.75,5", two + refused + "1"},
		{"rounded", csv, "a,b\nx,100.33\ny,200.33\nz,300.67", two + refused + "1"},
		{"below subtotals", csv, "a,b\nx,1.5\ny,2.2\ns,3.7\nx,4\ny,1.1\ns,5.1\nz,8.8", two + values(`"s"`) + two + values(`"s"`) + refused + "1"},
		{"above a note that is left out", "csv: {footerLines: 1, fields: [{name: a}]}", "a,b\nx,3.5\ny,2\n,5.5\nNote", two + refused + "2"},
		{"xlsx", "xlsx: {fields: [{name: a}]}", workbook(sheet("a|b", "x|3.5", "y|2", "z|5.5")), two + refused + "1"},
		{"left out", "csv: {footerLines: 1, fields: [{name: a}]}", "a,b\nx,3.5\ny,2\nz,5.5", two},
		{"a record after all", "csv: {footerLines: 0, fields: [{name: a}]}", "a,b\nx,3.5\ny,2\nz,5.5", two + values(`"z"`)},
		{"numbered rows", csv, "a,b\nx,1\ny,2\n,3", two + values(`""`)},
		{"counting", csv, "a,b,c\nx,1,1.10\ny,2,2.20\nz,3,3.30", two + values(`"z"`)},
		{"a company", csv, "a,b\nx,1\ny,2\nTotal Wine,34", two + values(`"Total Wine"`)},
		{"a company above others", csv, "a,b\nx,1\ny,2\nTotal,34\nz,7", two + values(`"Total"`, `"z"`)},
		{"a label, whatever the figures", csv, "a,b\nx,1\ny,2\nTotal,34", two + refused + "1"},
		{"shares and hours", csv, "a,b,c\nx,10%,1:30\ny,20%,2:00\nTotal,30%,3:30", two + refused + "1"},
		{"a word and nearly the sum", csv, "a,b\nx,10.40\ny,20.40\nTotal for May,31", two + refused + "1"},
		{"below a bad row", csv, "a,b\nx,10\nq,5,5\ny,20\nTotal,35", values(`"x"`) + "bad 3\n" + values(`"y"`) + refused + "1"},
		{"nearly, above a footer", "csv: {footerLines: 1, fields: [{name: a}]}", "a,b\nx,10.4\ny,20.4\nTotal,31\nNote", two + refused + "2"},
		{"above an average and a note", csv, "a,b\nx,3.5\ny,2\nTotal,5.5\nMean,2.75\nPrinted today,\n", two + refused + "3"},
		{"above a note", "xlsx: {fields: [{name: a}]}", workbook(sheet("a|b", "x|1", "y|2", "Sum|3", "", "End")), two + refused + "3"},
		{"fixed", fixed("skipLines: 1"), "A    B\nx  3.5\ny    2\nz  5.5\n", values(`"x","b":3.5`, `"y","b":2`) + refused + "1"},
		{"fixed, and a record", fixed("footerLines: 0"), "x    2\nSum  2\n", `{"a":"x","b":2}` + "\n" + `{"a":"Sum","b":2}`},
	})
}

func TestTotalsOfALongFileAreFoundAlsoAfterAResume(t *testing.T) {
	var rows []string
	sum := 0
	for i := range 3000 {
		rows, sum = append(rows, fmt.Sprintf("shop %d|%d", i, i%97-20)), sum+i%97-20
	}
	rows = append(append([]string{"a|b"}, rows...), fmt.Sprint("all|", sum))
	var padded strings.Builder
	for _, row := range rows {
		label, amount, _ := strings.Cut(row, "|")
		fmt.Fprintf(&padded, "%-10s%8s\n", label, amount)
	}
	for spec, content := range map[string]string{
		"csv: {}": strings.Join(rows, "\n"), "xlsx: {}": workbook(sheet(rows...)),
		"fixed: {skipLines: 1, fields: [{name: a, column: 1-10}, {name: b, column: 11-18}]}": padded.String(),
	} {
		p := onDisk(t)
		p.put("in", content)
		reader := p.reader(spec, "in")
		require.NoError(t, reader.Open(t.Context(), nil))
		for range 3000 {
			_, err := reader.Read(t.Context())
			require.NoError(t, err)
		}
		state, err := reader.Save(t.Context())
		require.NoError(t, err)
		for range 2 {
			_, err = reader.Read(t.Context())
			assert.ErrorContains(t, err, "totals", spec)
			require.NoError(t, reader.Close())
			require.NoError(t, reader.Open(t.Context(), state))
		}
		require.NoError(t, reader.Close())
	}
}

func TestMoneyAndDatesAsBanksWriteThem(t *testing.T) {
	const amounts, days = "csv: {delimiter: '|', fields: [{name: a, type: decimal}]}", "csv: {fields: [{name: a, type: date"
	check(t, []reading{
		{"signs", amounts, "a\n$3.50\n(7.25)\n7.25-\n-$1\n$-2\n($1,234.50)\n$ (4)\n$1,234", values("3.50", "-7.25", "-7.25", "-1", "-2", "-1234.50", "-4", "1234")},
		{"euros", amounts, "a\n3,50 €\n1.234,50\u00a0€\n2,00- €\n€1,234", values("3.50", "1234.50", "-2.00", "1.234")},
		{"a code", amounts, "a\nCHF 1'200.50\n3 CHF", values("1200.50", "3")},
		{"two currencies", amounts, "a\n$1\n2\n3 €", values("1", "2") + "failed: in:4*ambiguous*in $"},
		{"a point among commas", amounts, "a\n3,50\n1.234", values("3.50") + "failed: in:3*set numbers"},
		{"both marks", amounts, "a\n1.50\n3,50", values("1.50") + "failed: in:3*set numbers"},
		{"commas in the next column", "csv: {fields: [{name: a, type: decimal}, {name: b, type: decimal}]}", "a\tb\n1.234\t3,50", "failed*set numbers"},
		{"thousands or cents", amounts, "a\n1.234 €", "failed*set numbers"},
		{"no amounts", amounts, "a\n-(1)\n(1\n1 CR\n5 KG\n50¢\n$1€", "bad 2\nbad 3\nbad 4\nbad 5\nbad 6\nbad 7"},
		{"a century", days + ", format: dd/MM/yy, firstYear: 1930}]}", "a\n31/12/99\n01/01/29\n01/01/30", values(`"1999-12-31"`, `"2029-01-01"`, `"1930-01-01"`)},
		{"no century", days + ", format: dd/MM/yy}]}", "a\n31/12/99", "failed*firstYear"},
		{"a century of nothing", days + ", firstYear: 1930}]}", "a\n", "failed*does nothing"},
		{"a date with a zone", days + "}]}", "a\n2026-01-02+01:00\n2026-01-02Z\n2026-01-02-25:00", values(`"2026-01-02"`, `"2026-01-02"`) + "bad 4"},
	})
}

func TestTheFilesOfAPatternHaveOneCurrency(t *testing.T) {
	for kind, spell := range map[string]func(amount string) string{
		"csv":   func(amount string) string { return "1-9\n" + amount },
		"fixed": func(amount string) string { return amount + "\n" },
		"jsonl": func(amount string) string { return `{"1-9": "` + amount + `"}` },
		"xlsx":  func(amount string) string { return workbook(sheet("1-9", amount)) },
	} {
		p := onDisk(t)
		for i, amount := range []string{"$1.50", "$2.25", "7", "€2.50"} {
			p.put(fmt.Sprint("in", i), spell(amount))
		}
		var state runner.State
		for i := range 4 {
			reader := p.reader(kind+": {fields: [{name: a, column: 1-9, type: decimal}]}", "in*")
			require.NoError(t, reader.Open(t.Context(), state), kind)
			_, err := reader.Read(t.Context())
			if i < 3 {
				require.NoError(t, err, kind)
			} else {
				assert.ErrorContains(t, err, "are in $", kind)
			}
			state, err = reader.Save(t.Context())
			require.NoError(t, err)
			require.NoError(t, reader.Close())
		}
	}
}

func TestLooseCSV(t *testing.T) {
	const escaped = "a\n" + `"say \"hi\", C:\\ \d"`
	check(t, []reading{
		{"a cell that no field reads", "csv: {fields: [{name: a}]}", "a,b,c\n1,2\n3\n4,5", values(`"1"`) + "bad 3\nbad 4"},
		{"short rows", "csv: {shortRows: true}", "a,b\n1\n", `{"a":"1","b":""}`},
		{"backslashes", "csv: {backslashes: true}", escaped, values(`"say \"hi\", C:\\ \\d"`)},
		{"undeclared backslashes", "csv: {}", escaped, "bad 2*set backslashes"},
		{"no header", "csv: {}", "2026-01-02,Tea,3.5\n2026-01-03,Bus,2\n", "failed: in:1*looks like data"},
		{"a stated header", "csv: {header: true}", "1\n2\n", `{"1":"2"}`},
		{"a wide row is no header", "csv: {}", "a,\nx,\ny,z\nw,", `{"a":"x","column2":""}` + "\n" + `{"a":"y","column2":"z"}` + "\n" + `{"a":"w","column2":""}`},
	})
}

func TestFixedRecords(t *testing.T) {
	fixed := func(options string) string {
		return "fixed: {" + options + "fields: [{name: a, column: 1-7}, {name: b, column: 8-9, type: int}]}"
	}
	const two, joined, padded = `{"a":"Müller","b":12}` + "\n" + `{"a":"Meier","b":13}`, "Müller 12Meier  13", "Müller12 EUR\nMeier  13 EUR\n"
	ebcdic, err := charmap.CodePage037.NewEncoder().String("Müller 12\u0085Meier  13\u0085")
	require.NoError(t, err)
	check(t, []reading{
		{"no line ends", fixed(""), joined, "failed*no line ends*set recordLength"},
		{"one line end", fixed(""), joined + "\n", "failed*no line ends"},
		{"one record with more columns", fixed(""), "Meier  13 EUR 2026-01-02\n", `{"a":"Meier","b":13}`},
		{"a length", fixed("recordLength: 9, "), "Müller12Meier  13\n", two},
		{"a length and the mark of DOS", fixed("recordLength: 9, "), "Müller12Meier  13\x1a", two},
		{"a wrong length", fixed("recordLength: 10, "), joined, "failed*record 2 ends after 9"},
		{"EBCDIC", fixed("encoding: ibm037, "), ebcdic, two},
		{"padded by bytes", fixed(""), padded, "failed: in:1*set unit"},
		{"padded by bytes, far down", fixed(""), strings.Repeat("Meier  13\n", 200) + "Müller12\n", strings.Repeat(`{"a":"Meier","b":13}`+"\n", 200) + "failed: in:201*set unit"},
		{"bytes", fixed("unit: Bytes, "), padded + "Mülleü1 EUR", two + "\nbad 3*inside a character"},
		{"bytes of another encoding", fixed("unit: Bytes, encoding: shift_jis, "), "\x93\x8c\x8b\x9e   12\n", `{"a":"東京","b":12}`},
		{"accents apart", fixed(""), "Mu\u0308ller 12\nMeier  13\n", strings.Replace(two, "ü", "u\u0308", 1)},
		{"characters", fixed(""), "Müller 12 EUR\nMeier  13 EUR\n", two},
	})
}

const statement = `<s><Hdr><Id>m</Id></Hdr><day date="d1"><Acct><IBAN c="x">i1</IBAN></Acct><r>1</r><r>2</r></day><day date="d2"><r>3</r></day></s>`

func TestAPathReachesItsRecordsParents(t *testing.T) {
	const spec = "xml: {element: r, fields: [{name: value}, {name: d, column: ../@date}, {name: i, column: ../Acct/IBAN}, {name: m, column: ../../Hdr/Id}]}"
	p := onDisk(t)
	p.put("in", statement)
	var got []string
	for _, item := range runnertest.Reader(t, func() runner.Reader[record.Record] { return p.reader(spec, "in") }) {
		got = append(got, item.String())
	}
	assert.Equal(t, []string{
		`{"value":"1","d":"d1","i":"i1","m":"m"}`, `{"value":"2","d":"d1","i":"i1","m":"m"}`, `{"value":"3","d":"d2","i":null,"m":"m"}`,
	}, got)
	const outer = "fields: [{name: a, column: ../a}]}"
	check(t, []reading{
		{"too late in XML", "xml: {element: r, " + outer, "<s><r/><a>1</a></s>", values("null") + "failed*comes after"},
		{"JSON", "json: {at: d.r, fields: [{name: a, column: ../../h.a}]}", `{"h": {"a": "x"}, "d": {"r": [{}]}}`, values(`"x"`)},
		{"too late in JSON", "json: {at: r, " + outer, `{"r": [{}], "a": 1}`, values("null") + "failed*comes after"},
		{"lines have none", "jsonl: {" + outer, "{}", "failed*no parent"},
	})
}

// marked is a workbook with merged cells, and further parts.
func marked(rows, merges string, more map[string]string) string {
	var tags strings.Builder
	for reference := range strings.FieldsSeq(merges) {
		fmt.Fprintf(&tags, `<mergeCell ref=%q/>`, reference)
	}
	parts := workbookParts("<worksheet><sheetData>"+rows+"</sheetData><mergeCells>"+tags.String()+"</mergeCells></worksheet>", "<sst/>")
	for name, text := range more {
		parts[name] += text
	}
	return zipped(parts)
}

func TestWorkbooksAsPeopleMakeThem(t *testing.T) {
	const code = `<c s="5"><v>21341234</v></c>`
	twoRows := marked(sheet("a|Last|", "|Units|Sales", "x|1|2"), "B1:C1 A1:A2", nil)
	table := map[string]string{
		"xl/_rels/s.xml.rels": `<R><R Id="1" Target="tables/t.xml"/></R>`, "xl/tables/t.xml": `<table ref="A1:A3" totalsRowCount="1"/>`,
	}
	check(t, []reading{
		{"merged down", "xlsx: {}", marked(sheet("a|b", "x|1", "|5", "", "|3"), "A2:A4", nil), `{"a":"x","b":1}` + "\n" + `{"a":"x","b":5}` + "\n" + `{"a":null,"b":3}`},
		{"a merged amount", "xlsx: {}", marked(sheet("a|b", "7|x", "|y"), "A2:A3", nil), `{"a":7,"b":"x"}` + "\nbad 3*would count again"},
		{"a merged label", "xlsx: {fields: [{name: a}]}", marked(sheet("a|b", "7|x", "|y"), "A2:A3", nil), values(`"7"`, `"7"`)},
		{"a header of two rows", "xlsx: {}", twoRows, `{"a":"x","Last Units":1,"Last Sales":2}`},
		{"its upper row alone", "xlsx: {fields: [{name: a}]}", twoRows, values(`"x"`)},
		{"its lower row alone", "xlsx: {fields: [{name: a, column: Sales}]}", twoRows, values(`"2"`)},
		{"marked totals", "xlsx: {}", marked(sheet("a", "1", "9"), "", table), values("1")},
		{"marked totals that are wanted", "xlsx: {footerLines: 0}", marked(sheet("a", "1", "9"), "", table), values("1", "9")},
		{
			"a placeholder", "xlsx: {}", marked(sheet("a", "<c><f>2*3</f><v>0</v></c>"), "", map[string]string{"xl/workbook.xml": `<calcPr fullCalcOnLoad="1"/>`}),
			"bad 2*never calculated",
		},
		{"a calculated zero", "xlsx: {}", workbook(sheet("a", "<c><f>2*0</f><v>0</v></c>")), values("0")},
		{"zeros", "xlsx: {}", workbook(sheet("a", code, `<c s="4"><v>2134</v></c>`)), values(`"02134-1234"`, `"02134"`)},
		{"zeros as a number", "xlsx: {fields: [{name: a, type: int}]}", workbook(sheet("a", code)), values("21341234")},
		{"an ISO time", "xlsx: {}", workbook(sheet("a", `<c t="d"><v>06:30:00</v></c>`)), values(`"06:30:00"`)},
	})
}

func TestAFileOfAnotherKindIsNamed(t *testing.T) {
	for content, kind := range map[string]string{
		zipped(map[string]string{"a.csv": "a"}): "zip archive", "PAR1\x15\x04": "Parquet", "\xd0\xcf\x11\xe0\xa1": ".xls workbook",
		"PK\x03\x04 mimetypeapplication/vnd.oasis.opendocument.spreadsheet": ".ods", "\x1f\x8b\x08": "gzip",
	} {
		for _, spec := range []string{"csv: {}", "text: {}", "json: {}", "jsonl: {}", "xml: {element: r}", "xlsx: {}", "fixed: {fields: [{name: a, column: 1-2}]}"} {
			assert.Contains(t, readText(t, spec, content)[0], kind, spec)
		}
	}
	assert.Contains(t, readText(t, "csv: {}", workbook(""))[0], "xlsx reader")
}
