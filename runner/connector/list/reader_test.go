package list_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/list"
	"github.com/tranche-dev/tranche/runner/record"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

func of(fields []options.Field, items ...string) options.ListReader {
	o := options.ListReader{Fields: fields}
	for _, item := range items {
		o.Items = append(o.Items, options.Object{JSON: []byte(item)})
	}
	return o
}

func contract(t *testing.T, o options.ListReader) []record.Record {
	return runnertest.Reader(t, func() runner.Reader[record.Record] { return list.NewReader(o, connector.Env{}) })
}

func TestTypesFollowFromTheItems(t *testing.T) {
	items := contract(t, of(nil, `{"n":1,"any":1}`, `{"n":2.50,"any":"x","word":"b"}`))
	require.Len(t, items, 2)
	assert.Equal(t, "[1 1 ] [2.50 x b]", fmt.Sprint(items[0].Values, items[1].Values))
	assert.True(t, items[0].Values[2].IsNull())
	assert.Equal(t, []record.Field{{Name: "n", Type: record.Decimal}, {Name: "any", Type: record.Dynamic}, {Name: "word", Type: record.String}},
		items[0].Schema.Fields())
}

func TestDeclaredFields(t *testing.T) {
	fields := []options.Field{{Name: "price", Column: "p", Type: "decimal", Required: true}, {Name: "n", Type: "int", Default: new("1")}}
	items := contract(t, of(fields, `{"p":"0.10"}`, `{"p":"dear"}`, `{"n":2}`, `{"p":3,"n":4}`))
	assert.Equal(t, `[{"price":0.10,"n":1} {"price":3,"n":4}]`, fmt.Sprint(items))
}

func TestMistakes(t *testing.T) {
	_, err := list.Schema(of(nil, `{}`, `"word"`))
	assert.ErrorContains(t, err, "items[1]: an item must be an object")
	_, err = list.Schema(of([]options.Field{{Name: "wrod"}}, `{"word":"a"}`))
	assert.ErrorContains(t, err, `did you mean "word"?`)
}

func TestOnlyUnreadItemsMayChange(t *testing.T) {
	ctx, reader := t.Context(), list.NewReader(of(nil, `{"n":1}`, `{"n":2}`), connector.Env{})
	require.NoError(t, reader.Open(ctx, nil))
	_, err := reader.Read(ctx)
	require.NoError(t, err)
	state, err := reader.Save(ctx)
	require.NoError(t, err)

	assert.NoError(t, list.NewReader(of(nil, `{"n":1}`, `{"n":3}`), connector.Env{}).Open(ctx, state))
	assert.ErrorContains(t, list.NewReader(of(nil, `{"n":3}`, `{"n":2}`), connector.Env{}).Open(ctx, state), "the list changed")
	assert.ErrorContains(t, list.NewReader(of(nil), connector.Env{}).Open(ctx, state), "the list changed")
}
