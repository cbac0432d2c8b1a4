//go:build services

package upgrade_test

import (
	"archive/zip"
	"fmt"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/internal/testenv/binary"
)

// withCells adds the same cells to each row of [numbers].
func withCells(names, cells string, bad int) string {
	header, rows, _ := strings.Cut(numbers(1, 100, bad), "\n")
	return header + names + "\n" + strings.ReplaceAll(rows, "\n", cells+"\n")
}

func keepCentury(s *site) {
	job := func(more string) {
		field := "{name: d, type: date, format: dd/MM/yy" + more + "}"
		s.job(strings.Replace(load("path: in.csv", "{csv: {path: out.csv}}", ""), "int}", "int}, "+field, 1))
	}
	job("")
	s.Write("in.csv", withCells(",d", ",01/02/99", 55))
	s.before(1)
	s.Write("in.csv", withCells(",d", ",01/02/99", 0))
	job(", firstYear: 1950")
	assert.Contains(s, s.failsToday().Log.String(), "firstYear has changed")
	job(", firstYear: 2000")
	s.today()
	assert.Equal(s, withCells(",d", ",2099-02-01", 0), s.Read("out.csv"))
}

func keepSpelling(s *site) {
	writers := "{csv: {path: out.csv}}, {csv: {path: escaped.csv, escapeFormulas: true}}"
	s.job(strings.Replace(load("path: in.csv", writers, ""), "int}", "int}, {name: f}, {name: e}", 1))
	s.Write("in.csv", withCells(",f,e", ",=1+1,", 55))
	s.before(1)
	s.Write("in.csv", withCells(",f,e", ",=1+1,", 75))
	s.failsToday()
	s.Write("in.csv", withCells(",f,e", ",=1+1,", 0))
	s.today()
	assert.Equal(s, withCells(",f,e", ",=1+1,", 0), s.Read("out.csv"))
	assert.Equal(s, withCells(",f,e", ",'=1+1,", 0), s.Read("escaped.csv"))
}

func finishWorkbook(s *site) {
	s.job(load("path: in.csv", "{xlsx: {path: out.xlsx}}", ""))
	s.halfDone()
	s.today()
	const script = "import openpyxl, sys\nfor (id,) in openpyxl.load_workbook(sys.argv[1]).active.values: print(id)"
	assert.Equal(s, numbers(1, 100, 0), testenv.Python(s, script, s.Path+"/out.xlsx"))
}

// workbook has each id beside a code with leading zeros and a formula that was never calculated.
func (s *site) workbook(from, to, bad int) string {
	var rows strings.Builder
	rows.WriteString(`<row><c t="str"><v>id</v></c><c t="str"><v>code</v></c><c t="str"><v>product</v></c></row>`)
	for _, id := range strings.Fields(numbers(from, to, bad))[1:] {
		fmt.Fprintf(&rows, `<row><c t="str"><v>%s</v></c><c s="1"><v>12345678</v></c><c><f>2*3</f><v>0</v></c></row>`, id)
	}
	var file strings.Builder
	archive := zip.NewWriter(&file)
	for name, text := range map[string]string{
		"_rels/.rels":                `<R><R Id="1" Type="x/officeDocument" Target="xl/workbook.xml"/></R>`,
		"xl/_rels/workbook.xml.rels": `<R><R Id="1" Type="x/worksheet" Target="s.xml"/><R Id="2" Type="x/styles" Target="styles.xml"/></R>`,
		"xl/workbook.xml":            `<workbook><sheet name="S" id="1"/><calcPr fullCalcOnLoad="1"/></workbook>`,
		"xl/s.xml":                   "<worksheet><sheetData>" + rows.String() + "</sheetData></worksheet>",
		"xl/styles.xml": `<s><numFmts><numFmt numFmtId="164" formatCode="000-00-0000"/></numFmts>` +
			`<cellXfs><xf numFmtId="0"/><xf numFmtId="164"/></cellXfs></s>`,
	} {
		part, err := archive.Create(name)
		require.NoError(s, err)
		_, err = part.Write([]byte(text))
		require.NoError(s, err)
	}
	require.NoError(s, archive.Close())
	return file.String()
}

func loadWorkbook(reader, writers string) string {
	return strings.Replace(load(reader, writers, ""), "reader: {csv", "reader: {xlsx", 1)
}

func knowWorkbook(s *site) {
	s.job(loadWorkbook(`path: "in/*.xlsx", files: {onlyNew: true, ifNone: Complete}`, toTable))
	s.deliver("a.xlsx", s.workbook(1, 30, 0), 4)
	s.before(0)
	s.deliver("b.xlsx", s.workbook(31, 100, 0), 3)
	s.today()
	s.holds(100)
	s.deliver("a.xlsx", s.workbook(1, 30, 0), 2)
	s.today()
	s.holds(100)
}

func restartWorkbook(s *site) {
	s.job(loadWorkbook("path: in.xlsx", toTable))
	s.Write("in.xlsx", s.workbook(1, 100, 55))
	s.before(1)
	s.Write("in.xlsx", s.workbook(1, 100, 0))
	assert.Contains(s, s.failsToday().Log.String(), "restartFrom")
	s.failsToday("--restart-from", "load")
	s.holds(50)
}

func (s *site) failsToday(args ...string) *binary.Process {
	s.Helper()
	return s.Command(append([]string{"run", "job", "-f", "job.yaml", "-o", "json"}, args...)...).Exits(1)
}
