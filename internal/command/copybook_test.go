package command

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/command/base"
	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/runner/record"
)

// initAndRun returns the job that init prints for in.dat, and the lines that it writes.
func initAndRun(t *testing.T, flags string) (job string, lines []string) {
	t.Helper()
	job = tranche(t, "init in.dat "+flags).exits(t, base.ExitCompleted).stdout
	testenv.WriteFile(t, "job.yaml", job)
	tranche(t, "run -f job.yaml").exits(t, base.ExitCompleted)
	return job, strings.Split(strings.TrimSpace(testenv.ReadFile(t, "in-out.jsonl")), "\n")
}

// valuesOf spells equal numbers alike, and leaves out nulls and what Cobrix adds.
func valuesOf(t *testing.T, line string) map[string]string {
	t.Helper()
	object, err := record.DecodeJSON(line)
	require.NoError(t, err)
	values := map[string]string{}
	for i, name := range object.Object().Schema.Names() {
		value := object.Object().Values[i]
		text := value.Text()
		if value.Type() != record.String && strings.Contains(text, ".") {
			text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
		}
		if !value.IsNull() && name != "File_Id" && name != "Record_Id" {
			values[strings.ToLower(name)] = text
		}
	}
	return values
}

func TestTheSamplesOfCobrixAreReadFromTheirCopybooks(t *testing.T) {
	samples := testenv.Shared(t, "samples/cobrix")
	read := func(data, copybook, answers, flags string) (got, want []map[string]string) {
		testenv.WorkIn(t, files{"in.dat": testenv.ReadFile(t, filepath.Join(samples, data)), "in.cob": testenv.ReadFile(t, filepath.Join(samples, copybook))})
		assert.Contains(t, tranche(t, "init in.dat --copybook in.cob").exits(t, base.ExitInvalid).stderr, "ibm037")
		_, lines := initAndRun(t, "--copybook in.cob --encoding ibm037 "+flags)
		for _, line := range lines {
			got = append(got, valuesOf(t, line))
		}
		for line := range strings.Lines(testenv.ReadFile(t, filepath.Join(samples, answers))) {
			want = append(want, valuesOf(t, line))
		}
		return got, want
	}

	got, want := read("INTEGR.TYPES.NOV28.DATA.dat", "test6_copybook.cob", "test6.txt", "--set floats=Float")
	require.Len(t, want, 100)
	require.Len(t, got, 100)
	for i := range want {
		require.Equal(t, want[i], got[i], "record %d", i+1)
	}

	// Cobrix makes zero of one blank amount, and null of the letters in the last record's numbers. Here they are null, and a bad record.
	got, want = read("data.dat", "test19_display_num.cob", "test19.txt", "")
	delete(want[5], "ws_amount_fraction")
	assert.Equal(t, want[:6], got)
	assert.Contains(t, testenv.ReadFile(t, "in-rejects.jsonl"), `"ws_date_num":"'ABCDE   '","ws_date_alpha":"2018/02/13"`)
}

const paymentCopybook = `
       01 PAYMENT.
           05 PAYEE    PIC X(8).
           05 AMOUNT   PIC S9(7)V99 COMP-3.
           05 HUGE     PIC 9(30) PACKED-DECIMAL.
           05 FILLER   PIC X(2).
           05 FEE      PIC S9(3)V9.
           05 RATE     PIC SV999 SIGN LEADING SEPARATE.
           05 TINY     PIC S99 COMP.
           05 PART     PIC S9(15)V999 BINARY OCCURS 2.
`

// cobol compiles and runs a program with the file of a name open, as F.
func cobol(t *testing.T, file, procedure string, flags ...string) string {
	t.Helper()
	if _, err := exec.LookPath("cobc"); err != nil && os.Getenv("CI") == "" {
		t.Skipf("install GnuCOBOL: %v", err)
	}
	testenv.WriteFile(t, "p.cob", `
       IDENTIFICATION DIVISION. PROGRAM-ID. P.
       ENVIRONMENT DIVISION. INPUT-OUTPUT SECTION. FILE-CONTROL.
           SELECT F ASSIGN TO "`+file+`" ORGANIZATION SEQUENTIAL.
       DATA DIVISION. FILE SECTION. FD F. COPY "in.cpy".
       PROCEDURE DIVISION.`+strings.ReplaceAll(procedure, "\n", "\n           ")+`
           CLOSE F. STOP RUN.
`)
	printed, err := exec.CommandContext(t.Context(), "cobc", append(flags, "-x", "-j", "p.cob")...).CombinedOutput()
	require.NoError(t, err, string(printed))
	return string(printed)
}

func TestGnuCOBOLAndTrancheReadEachOthersRecords(t *testing.T) {
	for _, dialect := range []struct {
		compiler, sign, tiny string
		flags                []string
	}{
		{"GnuCOBOL", "TrailingASCII", "1", nil},
		{"IBM", "Trailing", "2", []string{"-fsign=EBCDIC", "-fbinary-size=2-4-8"}},
	} {
		testenv.WorkIn(t, files{"in.cpy": paymentCopybook})
		cobol(t, "in.dat", `
OPEN OUTPUT F. MOVE SPACES TO PAYMENT.
MOVE "Ann" TO PAYEE. MOVE -1234567.89 TO AMOUNT.
MOVE 123456789012345678901234567890 TO HUGE.
MOVE -12.0 TO FEE. MOVE -.075 TO RATE. MOVE -99 TO TINY.
MOVE -999999999999999.999 TO PART (1). MOVE 2.57 TO PART (2).
WRITE PAYMENT.
INITIALIZE PAYMENT. MOVE 999.9 TO FEE. WRITE PAYMENT.`, dialect.flags...)
		_, lines := initAndRun(t, "--copybook in.cpy --set compiler="+dialect.compiler)
		assert.Equal(t, []string{
			`{"payee":"Ann","amount":-1234567.89,"huge":123456789012345678901234567890,"fee":-12.0,"rate":-0.075,"tiny":-99,"part_1":-999999999999999.999,"part_2":2.570}`,
			`{"payee":"","amount":0.00,"huge":0,"fee":999.9,"rate":0.000,"tiny":0,"part_1":0.000,"part_2":0.000}`,
		}, lines)

		testenv.WriteFile(t, "back.yaml", `{apiVersion: tranche.dev/v1alpha1, kind: BatchJob, metadata: {name: back}, spec: {steps: [{name: s,
  reader: {jsonl: {path: in-out.jsonl}},
  writers: [{fixed: {path: out.dat, lineEnd: None, fields: [
    {name: payee, width: 8}, {name: amount, width: 5, usage: Packed, scale: 2}, {name: huge, width: 16, usage: Packed, sign: None}, {width: 2},
    {name: fee, width: 4, usage: Zoned, scale: 1, sign: `+dialect.sign+`}, {name: rate, width: 4, usage: Zoned, scale: 3, sign: LeadingSeparate},
    {name: tiny, width: `+dialect.tiny+`, usage: Binary},
    {name: part_1, width: 8, usage: Binary, scale: 3}, {name: part_2, width: 8, usage: Binary, scale: 3}]}}]}]}}`)
		tranche(t, "run -f back.yaml").exits(t, base.ExitCompleted)
		assert.Equal(t, testenv.ReadFile(t, "in.dat"), testenv.ReadFile(t, "out.dat"))
		assert.Equal(t, "Ann     -1234567.89 123456789012345678901234567890 -012.0 -.075 -99 -999999999999999.999\n", cobol(t, "out.dat", `
OPEN INPUT F. READ F.
DISPLAY PAYEE AMOUNT " " HUGE " " FEE " " RATE " " TINY
  " " PART (1).`, dialect.flags...))
	}
}

func TestInitFollowsACopybook(t *testing.T) {
	const copybook = "\ufeff01 R.\r\n 05 CUST-NO PIC S99.\r\n 05 NAME PIC X(4).\r\n 05 CODE REDEFINES NAME PIC 9(4).\r\n"
	for content, shows := range map[string]string{"1JAl\r\n02Bo\r\n": "unit: Bytes", "1JAl  02Bo  ": "recordLength: 6"} {
		testenv.WorkIn(t, files{"in.dat": content, "in.cpy": copybook})
		job, lines := initAndRun(t, "--copybook in.cpy --set views=name")
		assert.Equal(t, []string{`{"cust_no":-11,"name":"Al"}`, `{"cust_no":2,"name":"Bo"}`}, lines)
		assert.Contains(t, job, shows)
		assert.Contains(t, job, "passes over the views CODE")
	}
	testenv.WorkIn(t, files{"in.dat": "1JAl  02Bo  ", "in.cpy": copybook})
	for flags, says := range map[string]string{
		"--copybook in.cpy":    "in.cpy: line 4: CODE: it REDEFINES",
		"--copybook other.cpy": "other.cpy: no such file",
		"--copybook in.cpy --set views=name --set recordLength=7": "record 2 ends after 5 bytes",
		"--copybook in.cpy --set floats=IEEE":                     `floats cannot be "IEEE"`,
	} {
		assert.Contains(t, tranche(t, "init in.dat "+flags).exits(t, base.ExitInvalid).stderr, says)
	}
}
