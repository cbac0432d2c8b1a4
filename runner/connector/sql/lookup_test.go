package sql_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector/sql"
	"github.com/tranche-dev/tranche/runner/record"
)

var lookupTests = map[string]func(*testing.T, *database){
	"a lookup says what becomes of each item": lookupOutcomes,
	"a lookup remembers only if asked to":     lookupCache,
}

// lookup returns a function that describes the outcome for each item.
func (d *database) lookup(opts options.Lookup, items []record.Record) func() []string {
	opts.Query = d.dialect(opts.Query)
	lookup, err := sql.NewLookup(d.DB, opts)
	require.NoError(d.t, err)
	_, err = lookup.Bind(d.t.Context(), items[0].Schema, env)
	require.NoError(d.t, err)
	return func() (described []string) {
		outcomes, err := lookup.Process(d.t.Context(), items)
		require.NoError(d.t, err)
		for _, outcome := range outcomes {
			switch {
			case outcome.Err != nil:
				require.True(d.t, runner.IsBadItem(outcome.Err))
				described = append(described, outcome.Err.Error())
			case outcome.Keep:
				described = append(described, outcome.Item.String())
			default:
				described = append(described, "filtered")
			}
		}
		return described
	}
}

var rateOfShop = options.Select{Query: "SELECT rate FROM t WHERE shop = $1 ORDER BY rate", Args: args{"item.shop"}}

func lookupOutcomes(t *testing.T, d *database) {
	d.exec("CREATE TABLE t (shop text, rate int)", "INSERT INTO t VALUES ('a', 1), ('b', 2), ('b', 3)")
	const a, several = `{"shop":"a","rate":1}`, `the lookup of ["b"] found several rows; narrow the query, or gather them with into`
	items := records("shop", "a", "' OR ''='", "b", "a")
	for ifNone, none := range map[string]string{
		"":       `the lookup of ["' OR ''='"] found no row`,
		"Filter": "filtered",
		"Keep":   `{"shop":"' OR ''='","rate":null}`,
	} {
		assert.Equal(t, []string{a, none, several, a}, d.lookup(options.Lookup{Select: rateOfShop, IfNone: ifNone}, items)())
	}
	assert.Equal(t, []string{`{"shop":"' OR ''='","all":[]}`, `{"shop":"b","all":[{"rate":2},{"rate":3}]}`},
		d.lookup(options.Lookup{Select: rateOfShop, Into: "all"}, items[1:3])())
}

func lookupCache(t *testing.T, d *database) {
	d.exec("CREATE TABLE t (shop text, rate int)", "INSERT INTO t VALUES ('a', 1)")
	items := records("shop", "a")
	plain, cached := d.lookup(options.Lookup{Select: rateOfShop}, items), d.lookup(options.Lookup{Select: rateOfShop, Cache: 5}, items)
	require.Equal(t, plain(), cached())
	d.exec("UPDATE t SET rate = 2")
	assert.Equal(t, []string{`{"shop":"a","rate":2}`, `{"shop":"a","rate":1}`}, append(plain(), cached()...))
}
