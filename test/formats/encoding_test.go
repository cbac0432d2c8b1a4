package formats_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/runner/record"
)

func TestTheBytesOfAText(t *testing.T) {
	items := records(t, `{"a":"é","l":"x\ny","v":-1.5,"z":null}`)
	for options, want := range map[string]string{
		"csv: {fields: [a, l], encoding: cp1252, lineEnd: CRLF}":                                         "a,l\r\n\xe9,\"x\ny\"\r\n",
		"csv: {fields: [a, v, z], byteOrderMark: true, quoteAll: true, header: false}":                   "\ufeff\"é\",\"-1.5\",\n",
		"csv: {fields: [a], encoding: utf-16}":                                                           "\xff\xfea\x00\n\x00\xe9\x00\n\x00",
		"csv: {fields: [a], encoding: utf-16be, header: false}":                                          "\x00\xe9\x00\n",
		`text: {line: "$(item.a)\n$(item.l)", multiline: true, lineEnd: CRLF}`:                           "é\r\nx\r\ny\r\n",
		`text: {line: "$(item.a)'", header: "H$(step.counts.write)'", lineEnd: None}`:                    "H1'é'",
		`text: {line: x, header: "é$(step.counts.write)", byteOrderMark: true}`:                          "\ufeffé1\nx\n",
		"xml: {fields: [a], encoding: latin1, lineEnd: None}":                                            `<?xml version="1.0" encoding="ISO-8859-1"?><items>  <item><a>` + "\xe9</a></item></items>",
		`fixed: {lineEnd: None, footer: T, fields: [{name: a, width: 3}]}`:                               "é T  ",
		`fixed: {lineEnd: CRLF, recordLength: 7, fields: [{name: v, width: 6, scale: 2, pad: "0"}]}`:     "-00150 \r\n",
		`fixed: {encoding: utf-16le, fields: [{name: v, width: 5, pad: "0"}]}`:                           "-\x000\x001\x00.\x005\x00\n\x00",
		`fixed: {encoding: cp037, lineEnd: None, fields: [{name: v, width: 3, usage: Zoned, scale: 1}]}`: "\xf0\xf1\xd5",
	} {
		p := onDisk(t)
		require.Nil(t, p.write(options, "out", items).Failure, options)
		assert.Equal(t, map[string]string{"out": want}, p.files(), options)
	}
}

func TestWhatAnEncodingOrAColumnLacksIsABadItem(t *testing.T) {
	for options, value := range map[string]string{
		"csv: {encoding: windows-1252}":                                          `"Łódź"`,
		"csv: {encoding: ascii}":                                                 `"é"`,
		"csv: {encoding: iso-8859-1}":                                            `"€"`,
		`text: {encoding: shift_jis, line: "$(item.v)"}`:                         `"😀"`,
		`text: {encoding: ibm037, line: "$(item.v)"}`:                            `"a\u0085b"`,
		"fixed: {encoding: ibm1047, fields: [{name: v, width: 3}]}":              `"a\u0085b"`,
		"xml: {encoding: iso-8859-1}":                                            `"€"`,
		"fixed: {encoding: ibm037, fields: [{name: v, width: 3}]}":               `"€"`,
		"fixed: {recordLength: 3, fields: [{name: v, width: 3}]}":                `"éé"`,
		"fixed: {fields: [{name: v, width: 9, scale: 2}]}":                       "0.001",
		"fixed: {recordLength: 3, fields: [{name: v, width: 3, usage: Packed}]}": "null",
	} {
		counts := new(onDisk(t).write(options, "out", records(t, `{"v":"1"}`, `{"v":`+value+"}"))).Counts()
		assert.Equal(t, [2]int64{1, 1}, [2]int64{counts.Write, counts.WriteSkip}, options)
	}
}

func TestOptionsThatWouldSpoilAFileAreRefused(t *testing.T) {
	for options, says := range map[string]string{
		"csv: {encoding: windows-1252, byteOrderMark: true}":                    "needs the encoding UTF-8",
		"csv: {encoding: iso88591}":                                             "more than one character set",
		"csv: {lineEnd: None}":                                                  "need a lineEnd",
		"text: {encoding: ascii, header: é, line: x}":                           "lacks the character U+00E9",
		"fixed: {recordLength: 2, header: HEAD, fields: [{name: v, width: 2}]}": "longer than a record",
		"fixed: {recordLength: 2, fields: [{name: v, width: 3}]}":               "add up to 3",
		"fixed: {fields: [{name: v, width: 3, usage: Packed}]}":                 "needs recordLength",
		`xlsx: {formats: [{name: v, format: "0.00 EUR"}]}`:                      "words in double quotes",
		`xlsx: {formats: [{name: v, format: "0.00"}]}`:                          "no format for the string field",
	} {
		p, items := onDisk(t), records(t, `{"v":"1"}`)
		items[0].Schema = record.NewSchema(record.Field{Name: "v", Type: record.String})
		failure := p.write(options, "out", items).Failure
		require.NotNil(t, failure, options)
		assert.Contains(t, failure.Message, says)
		assert.Empty(t, p.files())
	}
}
