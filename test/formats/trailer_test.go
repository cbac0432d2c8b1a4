package formats_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func trailed(trailer string) string {
	return "csv: {trailer: {" + trailer + "}, fields: [{name: id, type: int}, {name: who}, {name: amount, type: decimal}]}"
}

const (
	countAndSum = `prefix: TOTAL, count: "#2", sums: [{field: amount}]`
	twoPayments = "id,who,amount\n1,Al,1.50\n2,Bo,2\n"
)

func TestAFileMustAgreeWithItsTrailer(t *testing.T) {
	const two = `{"id":1,"who":"Al","amount":1.50}` + "\n" + `{"id":2,"who":"Bo","amount":2}`
	usual := trailed(countAndSum)
	check(t, []reading{
		{"right", usual, twoPayments + "TOTAL,2,3.5\n", two},
		{"as a spreadsheet saves it", usual, strings.NewReplacer(",", ";", ".", ",", "\n", "\r\n").Replace(twoPayments + ",,\n\"TOTAL\",2,3.50\n,,\n\x1a"), two},
		{"no records", usual, "id,who,amount\nTOTAL,0,0\n", ""},
		{"other columns", trailed(`count: "#3", sums: [{field: amount, column: "#1"}, {field: id, column: "#2"}]`), twoPayments + "3.5,3,0002", two},
		{"in the first cell", trailed(`prefix: Records, count: "#1"`), twoPayments + "Records: 2\n", two},
		{"counting every line", trailed(countAndSum + ", extraLines: 2"), twoPayments + "TOTAL,4,3.5\n", two},
		{"above a note", strings.Replace(usual, "{", "{footerLines: 1, ", 1), twoPayments + "TOTAL,2,3.5\nThank you\n", two},
		{"after a row like a total", usual, twoPayments + "3,Total,3.50\nTOTAL,3,7\n", two + "\n" + `{"id":3,"who":"Total","amount":3.50}`},

		{"a wrong sum", usual, twoPayments + "TOTAL,2,3.51\n", `failed: in:4*"amount" adds up to 3.51, but it adds up to 3.50`},
		{"a wrong count", usual, twoPayments + "TOTAL,4,3.5\n", "failed*counts 4 records, but the file has 2*extraLines"},
		{"no sum", usual, "id,who,amount\n1,Al,0\nTOTAL,1,\n", "failed*no total"},
		{"a prefix of a value", trailed("prefix: T"), twoPayments + "Tom,x,1\n", "failed*cut short"},
		{"two files in one", usual, strings.Repeat(twoPayments+"TOTAL,2,3.5\n", 2), "failed*counts 2 records"},

		{"a bad row counts", usual, twoPayments + "x,Cy,4\nTOTAL,3,7.5\n", two + "\nbad 4"},
		{"and must", usual, twoPayments + "x,Cy,4\nTOTAL,3,3.5\n", "failed*adds up to 7.50"},
		{"a row of too many cells", usual, twoPayments + "3,Cy,9,4\nTOTAL,3,7.5\n", two + "\nbad 4"},
		{"a stray quote", usual, twoPayments + "3,\"Cy,4\nTOTAL,3,7.5\n", two + "\nbad 4"},
		{"no amount that was counted", usual, twoPayments + "3,Cy,n/a\nTOTAL,3,3.5\n", two + "\nbad 4"},
		{"an amount that cannot be read", usual, twoPayments + "3,Cy,4x\nTOTAL,3,7.5\n", "failed*mend*line 4"},

		{
			"fixed", "fixed: {skipLines: 1, trailer: {prefix: T, count: 2-3, sums: [{field: v, column: 4-9}]}, fields: [{name: v, column: 2-4, scale: 2}]}",
			"H\nD150\nD-25\nT02000125\n", `{"v":1.50}` + "\n" + `{"v":-0.25}`,
		},
		{
			"packed", "fixed: {encoding: ibm037, recordLength: 4, trailer: {prefix: T, count: 2-2, sums: [{field: v}]}, fields: [{name: v, column: 3-4, usage: Packed}]}",
			"\xc4\x40\x00\x1c" + "\xc4\x40\x01\x0d" + "\xe3\x2c\x00\x9d", `{"v":1}` + "\n" + `{"v":-10}`,
		},
		{"with layouts", "csv: {trailer: {prefix: T}, layouts: [{prefix: D}]}", "D\nT\n", "failed*layouts"},
		{"a sum of text", trailed("sums: [{field: who}]"), twoPayments, `failed*declare "who"`},
	})
}

func TestAFileThatIsCutAnywhereGivesNoRecord(t *testing.T) {
	const whole = twoPayments + "TOTAL,2,3.5"
	for length := range len(whole) {
		got := readText(t, trailed(countAndSum), whole[:length])
		require.Len(t, got, 1, whole[:length])
		assert.Contains(t, got[0], "failed: in")
	}
}

func TestAFileThatIsCutAfterACheckpointIsRefused(t *testing.T) {
	p := onDisk(t)
	p.put("in", twoPayments+"TOTAL,2,3.5\n")
	reader := p.reader(trailed(countAndSum), "in")
	require.NoError(t, reader.Open(t.Context(), nil))
	_, err := reader.Read(t.Context())
	require.NoError(t, err)
	state, err := reader.Save(t.Context())
	require.NoError(t, err)
	require.NoError(t, reader.Close())

	p.put("in", twoPayments)
	assert.ErrorContains(t, reader.Open(t.Context(), state), "cut short")
}
