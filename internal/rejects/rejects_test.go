package rejects

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

func parsed(t *testing.T, kind record.Type, text string) record.Value {
	value, err := record.Parse(kind, text)
	require.NoError(t, err)
	return value
}

func randomValue(t *testing.T, random *rand.Rand, depth int) record.Value {
	jsonOf := func(text string) record.Value {
		value, err := record.JSONValue(text)
		require.NoError(t, err)
		return value
	}
	scalars := []record.Value{
		{},
		record.StringValue(""), record.StringValue("007"), record.QuotedValue("12"), record.QuotedValue("2026-01-02"), record.StringValue(`"é<` + "\n"),
		parsed(t, record.Int, "-9223372036854775808"), parsed(t, record.Decimal, "10"), parsed(t, record.Decimal, "12345678901234567890.100"),
		parsed(t, record.Float, "3"), parsed(t, record.Float, "1e-300"), parsed(t, record.Bool, "true"), parsed(t, record.Date, "2026-01-02"),
		parsed(t, record.Timestamp, "2026-01-02T03:04:05.123456+01:00"), record.BytesValue([]byte{0, 255}), record.BytesValue(nil),
		jsonOf(`{"a":[1.50]}`), jsonOf("null"), jsonOf(`"text"`),
	}
	switch choice := random.IntN(8); {
	case depth > 0 && choice == 0:
		return record.ObjectValue(randomItem(t, random, depth-1))
	case depth > 0 && choice == 1:
		values := make([]record.Value, random.IntN(3))
		for i := range values {
			values[i] = randomValue(t, random, depth-1)
		}
		return record.ListValue(values)
	}
	return scalars[random.IntN(len(scalars))]
}

func randomItem(t *testing.T, random *rand.Rand, depth int) (item record.Record) {
	fields := make([]record.Field, 1+random.IntN(4))
	for i := range fields {
		fields[i] = record.Field{Name: fmt.Sprint("f", i), Type: record.Dynamic}
		item.Values = append(item.Values, randomValue(t, random, depth))
	}
	item.Schema = record.NewSchema(fields...)
	return item
}

// typed shows what JSON would hide.
func typed(value record.Value) string {
	texts := []string{fmt.Sprint(value.Type(), value.IsQuoted(), string(value.AppendJSON(nil)))}
	var inner []record.Value
	switch value.Type() { //nolint:exhaustive // Only these have values inside.
	case record.List:
		inner = value.List()
	case record.Object:
		inner = value.Object().Values
	}
	for _, value := range inner {
		texts = append(texts, typed(value))
	}
	return strings.Join(texts, " ")
}

func TestAnItemComesBackFromItsRejectWithEveryType(t *testing.T) {
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 17))
		item, form := randomItem(t, random, 2), Form{Quoted: seed%2 == 0}
		line, err := json.Marshal(form.Line(runner.Reject{Item: item}))
		require.NoError(t, err)
		edits, err := ReadEdits("copy", strings.NewReader(string(line)))
		require.NoError(t, err)
		back, err := form.read(edits.all[0].Line)
		require.NoError(t, err, "%s", line)
		require.Equal(t, typed(record.ObjectValue(item)), typed(record.ObjectValue(back)), "%s", line)
	}
}

const twoRejects = `{"phase":"read","record":"é,2","id":"load/1-00000000"}` + "\n" + `{"phase":"write","record":{"a":1},"id":"load/p1/2-00000000"}` + "\n"

func TestACopyIsReadAsEditorsSaveIt(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(twoRejects)
	require.NoError(t, err)
	for _, text := range []string{
		twoRejects, strings.TrimSpace(twoRejects), "\ufeff" + twoRejects, utf16, strings.ReplaceAll(twoRejects, "\n", "\r\n\r\n"),
		strings.ReplaceAll(twoRejects, `,"`, ",\n  \""),
	} {
		edits, err := ReadEdits("copy", strings.NewReader(text))
		require.NoError(t, err)
		require.Len(t, edits.all, 2)
		assert.JSONEq(t, `"é,2"`, string(edits.all[0].Record))
		assert.Equal(t, runner.RejectID{Step: "load", Part: "p1", Number: 2, Check: "00000000"}, edits.all[1].ID)
	}
}

func TestASpoiltCopyIsRefusedWithItsPlace(t *testing.T) {
	for text, want := range map[string]string{
		"\n":                                    "copy holds no rejects",
		twoRejects + "\n" + `{"record":{"a":1}`: "copy:4: this is not a reject",
		twoRejects + `{"id":"load/3-0"}`:        "copy:3: the reject has no record",
		`{"record":"a","id":"3"}`:               `"3" is not the id of a reject`,
		"{\"record\":\"\xe9\"}":                 "copy:1: the text is not UTF-8",
		strings.Repeat(" ", MaxEditBytes+1):     "larger than the limit of 32 MiB",
	} {
		_, err := ReadEdits("copy", strings.NewReader(text))
		require.ErrorContains(t, err, want)
	}
}

func TestCausesAreCountedWhateverTheirValues(t *testing.T) {
	var causes Causes
	for _, text := range []string{`column "a": "x" is not an int`, `column "b": "x" is not an int`, `column "a": "y, 2" is not an int`} {
		causes.Add("load", runner.Reject{Phase: runner.PhaseRead, Error: text})
	}
	var table strings.Builder
	causes.Print(&table)
	assert.Regexp(t, `\n2 +load +read +.*column "a": "x" .*\n1 +load +read +.*column "b"`, table.String())
}

func FuzzACopyIsReadOrRefused(f *testing.F) {
	f.Add(twoRejects)
	f.Add(`{"record":{"a":[{"b":"2026-01-02"}],"c":null},"types":{"a":[{"b":"date"}],"c":"absent","d":"absent"}}`)
	declared := record.NewSchema(record.Field{Name: "a", Type: record.List}, record.Field{Name: "c", Type: record.Decimal})
	f.Fuzz(func(t *testing.T, text string) {
		edits, err := ReadEdits("copy", strings.NewReader(text))
		if err != nil {
			return
		}
		for _, form := range []Form{{}, {Schema: declared, Quoted: true}} {
			if item, err := form.read(edits.all[0].Line); err == nil {
				require.Len(t, item.Values, item.Schema.Len())
				require.True(t, json.Valid(item.AppendJSON(nil)))
			}
		}
	})
}
