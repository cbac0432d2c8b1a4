package compile_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

const (
	everyType = `fields: [{name: payee}, {name: id, type: int}, {name: amount, type: decimal}, {name: rate, type: float},
        {name: paid, type: bool}, {name: due, type: date}, {name: seen, type: timestamp}]`
	payments = "payee,id,amount,rate,paid,due,seen\n" +
		"=Müller & Söhne,123456789012,-1234567.50,0.1,true,2026-12-30,2026-12-30T23:59:59.250\n" +
		"a name that is rejected and must not widen its column,2,1,0,true,,\n" +
		"007,3,20000.125,1e300,false,1900-03-01,9999-12-31T00:00:00\n" +
		"東京,,0.00,,,,\n"
	threeSheets = `steps:
  - name: report
    chunkSize: 2
    reader: {csv: {path: DIR/in.csv, ` + everyType + `}}
    totals: [{name: amount, sum: item.amount}]
    skip: {limit: 1}
    writers:
      - xlsx: {path: DIR/out.xlsx, sheet: All}
      - fixed: {path: DIR/names, fields: [{name: payee, width: 20}]}
      - when: item.amount > 10000
        xlsx:
          path: DIR/out.xlsx
          sheet: R&D
          fields: [due, amount]
          formats: [{name: due, format: dd.mm.yyyy}, {name: amount, format: '#,##0.00 "€";[Red]-#,##0.00'}]
          footer: [step.file.items, step.totals.amount]
      - {when: "false", xlsx: {path: DIR/out.xlsx, sheet: None, fields: [id], header: false}}`
)

func TestAWorkbookOfSeveralSheetsIsExactWhereverTheRunCrashes(t *testing.T) {
	var unbroken string
	setUp := func(t *testing.T) runnertest.Trial {
		s := newSite(t)
		s.write("in.csv", payments)
		return runnertest.Trial{Job: func() *runner.Job { return s.job(threeSheets) }, Check: func(result runner.Instance) {
			require.Nil(t, result.Failure)
			if unbroken == "" {
				unbroken = s.read("out.xlsx")
			}
			assert.Equal(t, unbroken, s.read("out.xlsx"))
		}}
	}
	t.Run("crash", func(t *testing.T) { runnertest.CrashEverywhere(t, setUp) })
	t.Run("freeze", func(t *testing.T) { runnertest.FreezeEverywhere(t, setUp) })

	s := newSite(t)
	s.write("out.xlsx", unbroken)
	assert.Equal(t, `All A2 [18.0, 14.0, 15.0, 9.0, 9.0, 12.0, 21.0]
bold 'payee' 'id' 'amount' 'rate' 'paid' 'due' 'seen'
'=Müller & Söhne' 123456789012|0 -1234567.5|#,##0.00 0.1 True 2026-12-30T00:00:00|yyyy\-mm\-dd 2026-12-30T23:59:59.250000|yyyy\-mm\-dd\ hh:mm:ss
'007' 3|0 20000.125|#,##0.000 1e+300 False 1900-03-01T00:00:00|yyyy\-mm\-dd 9999-12-31T00:00:00|yyyy\-mm\-dd\ hh:mm:ss
'東京' None 0.0|#,##0.00 None None None None
R&D A2 [14.0, 21.0]
bold 'due' 'amount'
1900-03-01T00:00:00|dd.mm.yyyy 20000.125|#,##0.00 "€";[Red]-#,##0.00
1|0 -1214567.375|#,##0.00 "€";[Red]-#,##0.00
None None [9.0]
`, testenv.Python(t, `
import openpyxl, sys
for sheet in openpyxl.load_workbook(sys.argv[1]):
    print(sheet.title, sheet.freeze_panes, [column.width for column in sheet.column_dimensions.values()])
    for row in sheet.rows:
        assert all(cell.data_type != 'f' for cell in row)
        values = [c.value.isoformat() if c.is_date else repr(c.value) for c in row]
        print(*['bold'] * all(c.font.b for c in row), *[(v + '|' + c.number_format).removesuffix('|General') for v, c in zip(values, row)])
`, filepath.Join(s.dir, "out.xlsx")))
}

func TestWhatOpenpyxlWritesIsReadWhereverTheRunCrashes(t *testing.T) {
	workbook := filepath.Join(t.TempDir(), "in.xlsx")
	testenv.Python(t, `
import openpyxl, sys
from datetime import date, datetime
from decimal import Decimal
book = openpyxl.Workbook()
book.active.append(['other'])
sheet = book.create_sheet('Due')
sheet.append('payee id amount rate paid due seen'.split())
sheet.append([' Müller & <Söhne>\n', 123456789012345, Decimal('-1234567890123.45'), 0.1, True, date(2026, 12, 30), datetime(2026, 12, 30, 23, 59, 59, 250000)])
sheet.append(['007', -3, Decimal('0.07'), 2.5e-20, False, date(1900, 1, 1), datetime(9999, 12, 31)])
sheet.append(['東京'])
book.save(sys.argv[1])
`, workbook)
	spec := `steps: [{name: s, chunkSize: 2, writers: [{jsonl: {path: DIR/out}}], reader: {xlsx: {sheet: Due, path: ` + workbook + ", " + everyType + "}}}]"
	runnertest.CrashEverywhere(t, func(t *testing.T) runnertest.Trial {
		s := newSite(t)
		return runnertest.Trial{Job: func() *runner.Job { return s.job(spec) }, Check: func(runner.Instance) {
			assert.Equal(t, []string{
				`{"payee":" Müller & <Söhne>\n","id":123456789012345,"amount":-1234567890123.45,"rate":0.1,"paid":true,"due":"2026-12-30","seen":"2026-12-30T23:59:59.25"}`,
				`{"payee":"007","id":-3,"amount":0.07,"rate":2.5e-20,"paid":false,"due":"1900-01-01","seen":"9999-12-31T00:00:00"}`,
				`{"payee":"東京","id":null,"amount":null,"rate":null,"paid":null,"due":null,"seen":null}`,
			}, strings.Split(strings.TrimSpace(s.read("out")), "\n"))
		}}
	})
}

func TestSheetsShareAWorkbookOnlyUnderTheSamePath(t *testing.T) {
	s := newSite(t)
	failure := s.run(`steps: [{name: a, `+twoItems+`, writers: [{xlsx: {path: DIR/x, sheet: A}}, {xlsx: {path: "DIR/$('x')", sheet: B}}]}]`, runner.Failed).Failure
	assert.Contains(t, failure.Message, "give each its own path")
}
