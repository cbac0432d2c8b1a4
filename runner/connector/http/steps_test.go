package http_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner"
	tranchehttp "github.com/tranche-dev/tranche/runner/connector/http"
	"github.com/tranche-dev/tranche/runner/record"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

func pages(t *testing.T, more string, paging *options.Paging) *tranchehttp.Reader {
	t.Helper()
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"data":[{"text":"a","next":"b"}],%s}`, more)
	})
	o := options.HTTPReader{At: "data", Paging: paging, Documents: options.Documents{Fields: []options.Field{{Name: "text"}}}}
	reader, err := tranchehttp.NewReader(url, o, env)
	require.NoError(t, err)
	return reader
}

func TestPagesAreNotLeftUnread(t *testing.T) {
	for _, paging := range []*options.Paging{nil, {Next: "nextUrl"}} {
		for more, place := range map[string]string{
			`"next_url":"/2"`: "next_url", `"links":{"next":"/2"}`: "links.next", `"has_more":true`: "has_more",
			`"nextPageToken":"x"`: "nextPageToken", `"@odata.nextLink":"/2"`: "@odata.nextLink",
		} {
			require.ErrorContains(t, pages(t, more, paging).Open(t.Context(), nil), fmt.Sprintf("%q announces more pages", place))
		}
		for _, more := range []string{`"next":null`, `"next_cursor":""`, `"next_page":0`, `"has_more":false`, `"next_update":"noon"`} {
			require.NoError(t, pages(t, more, paging).Open(t.Context(), nil), more)
		}
	}
}

func TestTwoWritersNeverShareAKey(t *testing.T) {
	url, requests := recording(t)
	reader := pages(t, `"next":null`, nil)
	var writers []runner.Writer[record.Record]
	for _, tenant := range []options.Template{"a", "b"} {
		o := options.HTTPWriter{HTTP: options.HTTP{Headers: []options.NamedText{{Name: "Tenant", Value: tenant}}}}
		writer, err := tranchehttp.NewWriter(url, o, reader, env)
		require.NoError(t, err)
		writers = append(writers, writer)
	}
	job := runner.Job{Name: "post", Steps: []runner.Step{{Name: "post", Do: runner.Copy[record.Record](reader, writers...)}}}
	_, err := job.Run(t.Context(), runnertest.Launch(t))
	require.NoError(t, err)
	require.Len(t, requests, 2)
	first, second := <-requests, <-requests
	assert.NotEqual(t, first.Header.Get("Idempotency-Key"), second.Header.Get("Idempotency-Key"))
}
