//go:build services

package connectors_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner/connector/geode"
)

// Web clients trust what the system does, so the tests' certificate goes there.
func init() {
	_ = os.Setenv("SSL_CERT_FILE", filepath.Join(os.Getenv("TRANCHE_TEST_SERVERS"), "cert.pem"))
}

type gridValue struct {
	ID    int
	Price string
}

func TestGeode(t *testing.T) {
	t.Parallel()
	s := named(t, "geode")
	get := func(path string, into any) {
		request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, s.url+"/geode/v1/items"+path, nil))
		request.Header.Set("Security-Username", "tester")
		request.Header.Set("Security-Password", s.password(t))
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		require.Equal(t, http.StatusOK, response.StatusCode)
		require.NoError(t, json.NewDecoder(response.Body).Decode(into))
	}
	keys := func(prefix string) (found []string) {
		var all struct{ Keys []string }
		get("/keys", &all)
		for _, key := range all.Keys {
			if rest, ok := strings.CutPrefix(key, prefix); ok {
				found = append(found, rest)
			}
		}
		return found
	}
	delivered := func(prefix string) []arrival {
		var lines []string
		for _, id := range keys(prefix) {
			lines = append(lines, `{"id":`+id+"}")
		}
		return arrivals(t, lines)
	}
	writer := func(prefix, more string) string {
		return `geode: {connection: s, region: items, key: "'` + prefix + `' + string(item.id)", ` + more + "}"
	}

	t.Run("writer", func(t *testing.T) {
		atLeastOnce(t, func(*testing.T) (func() recordWriter, func() []arrival) {
			prefix := unique()
			o := options.GeodeWriter{Region: "items", Key: options.Expression("'" + prefix + "' + string(item.id)")}
			return func() recordWriter { return must(geode.NewWriter(s.url, o, idSchema, env)) }, func() []arrival { return delivered(prefix) }
		})
	})
	t.Run("a key stays one key", func(t *testing.T) {
		prefix := unique()
		s.job(t, from(`{id: "a,b"}, {id: "c/../d"}, {id: "e f+%2C&é"}, {id: kept}`), to(writer(prefix, ""))).succeeds()
		assert.ElementsMatch(t, []string{"a,b", "c/../d", "e f+%2C&é", "kept"}, keys(prefix))
		s.job(t, from(`{id: "a,b"}, {id: absent}, {id: "c/../d"}, {id: "e f+%2C&é"}`), to(writer(prefix, "mode: Delete"))).succeeds()
		j := s.job(t, from(`{id: ""}, {id: null}`), skipping, to("geode: {connection: s, region: items, key: item.id, mode: Delete}"))
		j.succeeds()
		j.rejected("empty", "empty")
		assert.Equal(t, []string{"kept"}, keys(prefix))
	})
	t.Run("the last value wins, with every digit", func(t *testing.T) {
		prefix := unique()
		j := s.job(t, `reader: {list: {fields: [{name: id, type: int}, {name: price, type: decimal}, {name: more, type: json}], items: [
        {id: 1, price: "1"}, {id: 2, more: {"@type": java.io.File}}, {id: 1, price: "12345678901234567890.10"}, {id: 3}]}}`, skipping, to(writer(prefix, "")))
		j.succeeds()
		j.rejected("load a class")
		var value gridValue
		get("?keys="+url.QueryEscape(prefix+"1"), &value)
		assert.Equal(t, gridValue{1, "12345678901234567890.10"}, value)
	})
	t.Run("a wrong region", func(t *testing.T) {
		s.job(t, from("{id: 1}"), to("geode: {connection: s, region: itmes, key: item.id, mode: Delete}")).fails("itmes.*404")
	})
	t.Run("sample", func(t *testing.T) {
		s.sample(t, "geode", "grid", func() string { return fmt.Sprint(keys("sku-")) })
		assert.Equal(t, []string{"1"}, keys("sku-"))
	})
	s.refusesBadConnections(t, writer("k", ""), "401")
	t.Run("faults", system{
		server: s, kill: s.kill, guarantee: "AtLeastOnce", delivered: delivered, writer: func(prefix string) string { return writer(prefix, "") },
	}.survivesFaults)
}
