package record_test

import (
	"encoding/json"
	"math"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

func parsed(t testing.TB, kind record.Type, text string) record.Value {
	t.Helper()
	v, err := record.Parse(kind, text)
	require.NoError(t, err)
	return v
}

func TestConvertNeverLosesInformation(t *testing.T) {
	for _, c := range []struct {
		from record.Value
		to   record.Type
		want string
	}{
		{parsed(t, record.Decimal, "12.00"), record.Int, "12"},
		{parsed(t, record.Decimal, "12.01"), record.Int, refused},
		{parsed(t, record.Decimal, "0.10"), record.Float, "0.1"},
		{record.IntValue(1<<53 + 1), record.Float, refused},
		{record.FloatValue(0.1), record.Decimal, "0.1"},
		{record.FloatValue(math.NaN()), record.Decimal, refused},
		{record.FloatValue(math.Inf(1)), record.Int, refused},
		{record.IntValue(2), record.Bool, refused},
		{record.IntValue(20240101), record.Date, refused},
		{parsed(t, record.Timestamp, "1960-01-02T00:00:00-05:00"), record.Date, "1960-01-02"},
		{parsed(t, record.Timestamp, "2024-01-02T00:00:00.001"), record.Date, refused},
		{record.BytesValue([]byte{0xff}), record.String, refused},
		{parsed(t, record.JSON, "1.50"), record.Decimal, "1.50"},
		{record.Value{}, record.Int, ""},
	} {
		v, err := c.from.Convert(c.to)
		got := v.Text()
		if err != nil {
			got = refused
		}
		assert.Equal(t, c.want, got, "%s to %s", c.from, c.to)
	}
}

func TestAContextKeepsTypes(t *testing.T) {
	values := []record.Value{
		{},
		record.StringValue(""), record.StringValue("<\"é\n"), record.IntValue(math.MinInt64), record.BoolValue(true),
		parsed(t, record.Decimal, "12"), parsed(t, record.Decimal, "123456789012345678901234.50"), record.FloatValue(math.Inf(-1)),
		parsed(t, record.Date, "2024-02-29"), parsed(t, record.Timestamp, "2024-02-29T01:02:03.000000004+05:45"),
		parsed(t, record.Timestamp, "2024-02-29T01:02:03"), record.DurationValue(-90*time.Minute - 1), record.BytesValue(nil),
		record.BytesValue([]byte{0, 0xff}), parsed(t, record.JSON, "null"), record.ListValue(nil), parsed(t, record.Object, `{"$type":"date","b":[]}`),
	}
	var c runner.Context
	for _, v := range append(values, record.ListValue(values)) {
		require.NoError(t, record.Put(&c, "key", v))
		got, ok, err := record.Lookup(&c, "key")
		require.NoError(t, err)
		assert.True(t, ok && got.Equal(v), "%s came back as the %s %s", v, got.Type(), got)
		assert.Equal(t, v.Text(), got.Text())
		assert.True(t, json.Valid(v.AppendJSON(nil)), v.Text())
	}
}

func TestJSONKeepsOrderAndDigits(t *testing.T) {
	const text = `{"z":0.10,"a":[12345678901234567890123,null,"<\u0001"],"m":{}}`
	v, err := record.DecodeJSON(text)
	require.NoError(t, err)
	assert.Equal(t, text, v.Text()) //nolint:testifylint // JSONEq would ignore order and digits.
	for text, want := range map[string]string{
		`{"a":1,"a":2}`: "twice", `1 2`: "is not json", "\"\xff\"": "UTF-8", `[1e9999]`: "at most 1000 digits",
		strings.Repeat("[", 300) + strings.Repeat("]", 300): "nest at most",
	} {
		_, err := record.DecodeJSON(text)
		assert.ErrorContains(t, err, want)
	}
}

func TestNestedValuesSurviveTheCollector(t *testing.T) {
	var lists []record.Value
	for i := range 1000 {
		lists = append(lists, parsed(t, record.List, `[{"n":"`+strconv.Itoa(i)+`"}]`))
		if i%100 == 0 {
			runtime.GC()
		}
	}
	for i, list := range lists {
		require.Equal(t, `[{"n":"`+strconv.Itoa(i)+`"}]`, list.Text())
	}
}

func TestSlabValuesDoNotOverlap(t *testing.T) {
	var slab record.Slab
	first, second := slab.Take(2), slab.Take(2)
	_ = append(first, record.IntValue(1))
	assert.True(t, second[0].IsNull())
	assert.Len(t, slab.Take(5000), 5000)
}
