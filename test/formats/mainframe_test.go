package formats_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/runner"
)

func TestRecordsOfOneLength(t *testing.T) {
	const packed = "fixed: {recordLength: 3, fields: [{name: a, column: 1-1}, {name: v, column: 2-3, usage: Packed, scale: 1}]}"
	const text = "fixed: {recordLength: 4, fields: [{name: a, column: 1-2}]}"
	const ab, cd = `{"a":"ab"}` + "\n", `{"a":"cd"}` + "\n"
	check(t, []reading{
		{"bytes like line ends", packed, "a\x00\x0db\x09\x0a", `{"a":"a","v":0.0}` + "\n" + `{"a":"b","v":9.0}`},
		{"never filled in", packed, "a\x00\x00\x00\xff\xffc  ", `{"a":"a","v":null}` + "\n" + `{"a":"","v":null}` + "\n" + `{"a":"c","v":null}`},
		{"not packed", packed, "a\x12\x34b\x00\x1c", "bad 1*X'1234'\n" + `{"a":"b","v":0.1}`},
		{"cut short", packed, "a\x00\x1cb\x00", "failed*record 2 ends after 2 bytes"},
		{"cut short, far down", text, strings.Repeat("    ", 100_000) + "ab", "failed*record 100001 ends after 2 bytes"},
		{"a wrong length, before any record", strings.Replace(text, "4", "7", 1), strings.Repeat("ab..", 100_000), "failed*recordLength is 7"},
		{"EBCDIC as UTF-8", packed, "\xc1\x00\x1c", "failed*set encoding"},
		{"spaces that are a number", "fixed: {recordLength: 2, fields: [{name: v, column: 1-2, usage: Binary}]}", "  \x00\x00", `{"v":8224}` + "\n" + `{"v":0}`},
		{"a number like line ends", "fixed: {recordLength: 2, fields: [{name: v, column: 1-2, usage: Binary}]}", "\x00\x01\n\n", `{"v":1}` + "\n" + `{"v":2570}`},
		{"line ends after all", text, "\ufeffab..\r\ncd..\r\n\x1a", ab + cd},
		{"line ends that are counted", text, "ab.\ncd.\n", ab + cd},
		{"longer lines", text, "ab.....\ncd.....\n", "failed*line 1 has 7 bytes"},
		{"one shorter line", text, strings.Repeat("ab..\n", 5) + "cd\nab..\nab..\n", strings.Repeat(ab, 4) + "failed*record 6"},
		{
			"dates", `fixed: {recordLength: 5, nullValues: ["0"], fields: [{name: d, column: 1-5, type: date, usage: Packed, format: ddMMyyyy}]}`,
			"\x00\x10\x22\x02\x6f" + "\x00\x00\x00\x00\x0f", `{"d":"2026-02-01"}` + "\n" + `{"d":null}`,
		},
		{"zoned lines", "fixed: {fields: [{name: v, column: 1-4, usage: Zoned, scale: 2}]}", "012J\n012\n", `{"v":-1.21}` + "\nbad 2"},
		{"packed lines", "fixed: {fields: [{name: v, column: 1-4, usage: Packed}]}", "x\n", "failed*needs recordLength"},
		{"another format", "csv: {fields: [{name: v, scale: 2}]}", "v\n1\n", "failed*only the fixed reader"},
	})
}

func TestABadRecordIsRejectedAsValuesThatCanBeEdited(t *testing.T) {
	const fields = "[{name: a, column: 2-2}, {name: v, column: 3-4, usage: Packed, scale: 1}]"
	for _, test := range []struct{ options, file, want string }{
		{"fields: " + fields, "\xc4\xc1\x12\x34", `{"a":"A","v":"X'1234'"}`},
		{"fields: [{name: v, column: 1-2, usage: Zoned, scale: 1}, {name: w, column: 3-4, usage: Packed}]", "\xf1\x40\x00\x7d", `{"v":"'1 '","w":-7}`},
		{"layouts: [{prefix: D, fields: " + fields + "}]", "\xc4\xc1\x12\x34", `{"layout":"D","a":"A","v":"X'1234'"}`},
		{"layouts: [{prefix: D, fields: " + fields + "}]", "\xc5\xc1\xc2\xc3", `["EABC"]`},
		{
			"span: {start: H}, layouts: [{prefix: D, into: all, fields: " + fields + "}]",
			"\xc8\x40\x40\x40" + "\xc4\xc1\x12\x34" + "\xc4\xc2\x12\x3c", `{"all":[{"a":"A","v":"X'1234'"},{"a":"B","v":12.3}]}`,
		},
	} {
		p := onDisk(t)
		p.put("in", test.file)
		reader := p.reader("fixed: {encoding: ibm037, recordLength: 4, "+test.options+"}", "in")
		require.NoError(t, reader.Open(t.Context(), nil))
		_, err := reader.Read(t.Context())
		require.True(t, runner.IsBadItem(err), err)
		assert.JSONEq(t, test.want, string(failure.ItemOf(err).Record))
		require.NoError(t, reader.Close())
	}
}
