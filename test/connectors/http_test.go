//go:build services

package connectors_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner"
	web "github.com/tranche-dev/tranche/runner/connector/http"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

// api serves the ids from first to end in pages of every style, and keeps what is posted.
type api struct {
	*httptest.Server
	mu               sync.Mutex
	first, end, size int
	posted           []arrival
	times            []time.Time
	// answer, if it returns true, has dealt with a request.
	answer func(http.ResponseWriter, *http.Request, arrival) bool
}

func startAPI(t *testing.T, end, size int) (*api, server) {
	a := &api{end: end, size: size}
	a.Server = httptest.NewServer(a)
	t.Cleanup(func() { a.Close() })
	return a, server{"http", strings.Replace(a.URL, "//", "//tester:right-password@", 1) + "?key=a-secret-key"}
}

func (a *api) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	query, item := r.URL.Query(), arrival{Key: r.Header.Get("Idempotency-Key")}
	_ = json.NewDecoder(r.Body).Decode(&item)
	a.times = append(a.times, time.Now())
	switch _, password, _ := r.BasicAuth(); {
	case password != "right-password" || len(query["key"]) != 1:
		http.Error(w, "who is "+password, http.StatusUnauthorized)
	case a.answer != nil && a.answer(w, r, item):
	case r.Method == http.MethodPost:
		a.posted = append(a.posted, item)
	default:
		at, _ := strconv.Atoi(query.Get("from"))
		if page, err := strconv.Atoi(query.Get("page")); err == nil {
			at = (page - 1) * a.size
		}
		var items []string
		for id := a.first + at; id < min(a.first+at+a.size, a.end); id++ {
			items = append(items, fmt.Sprintf(`{"id":%d}`, id))
		}
		next := `"cursor":null`
		if a.first+at+a.size < a.end {
			link := fmt.Sprintf("%s%s?key=a-secret-key&from=%d", a.URL, r.URL.Path, at+a.size)
			w.Header().Set("Link", `<?from=0>; rel="first", <`+link+`>; rel="next"`)
			next = fmt.Sprintf(`"cursor":%d,"link":%q`, at+a.size, link)
		}
		fmt.Fprintf(w, `{"data":{"orders":[%s]},%s}`, strings.Join(items, ","), next)
	}
}

func (a *api) with(change func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change()
}

func (a *api) delivered() (posted []arrival) {
	a.with(func() { posted = a.posted })
	return posted
}

func apiReader(more string) string { return "http: {connection: s, " + idField + ", " + more + "}" }
func apiWriter(string) string      { return "http: {connection: s, path: orders}" }

func TestHTTPReader(t *testing.T) {
	t.Parallel()
	reader := func(s server, paging *options.Paging) recordReader {
		return must(web.NewReader(s.url, options.HTTPReader{Path: "orders", At: "data.orders", Paging: paging, Documents: options.Documents{Fields: idFields}}, env))
	}
	for name, paging := range map[string]*options.Paging{
		"header": nil, "page": {Page: "page"}, "offset": {Offset: "from"}, "link": {Next: "link"}, "cursor": {Next: "cursor", Cursor: "from"},
	} {
		t.Run(name, func(t *testing.T) {
			_, s := startAPI(t, contractItems, 2)
			assert.Equal(t, arrivalsOf(t, five()), arrivalsOf(t, runnertest.Reader(t, func() recordReader { return reader(s, paging) })))
			_, empty := startAPI(t, 0, 2)
			assert.Empty(t, drain(t, reader(empty, paging)))
		})
	}
	t.Run("a changed page is read again, and no secret is saved", func(t *testing.T) {
		a, s := startAPI(t, 9, 2)
		r := reader(s, nil).(*web.Reader)
		require.NoError(t, r.Open(t.Context(), nil))
		for range 3 {
			must(r.Read(t.Context()))
		}
		state := must(r.Save(t.Context()))
		assert.NotContains(t, string(state), "secret")
		a.with(func() { a.first = 1 })
		require.NoError(t, r.Open(t.Context(), state))
		assert.Equal(t, `{"id":3}`, must(r.Read(t.Context())).String())
	})
	t.Run("mistakes", func(t *testing.T) {
		a, s := startAPI(t, 9, 2)
		s.job(t, reading(apiReader("at: orders")), toFile).fails("no array at.*data")
		s.job(t, reading(apiReader("at: data.orders, paging: {page: ignored}")), toFile).fails("pages repeat")
		s.job(t, reading(apiReader("at: data.orders, paging: {next: cursor, cursor: ignored}")), toFile).fails("pages repeat")
		other, _ := startAPI(t, 9, 2)
		a.with(func() {
			a.answer = func(w http.ResponseWriter, r *http.Request, _ arrival) bool {
				w.Header().Set("Link", "<"+other.URL+">; rel=next")
				fmt.Fprint(w, cmp.Or(r.URL.Query().Get("body"), "[]"))
				return true
			}
		})
		s.job(t, reading(apiReader("")), toFile).fails("would get the connection's credentials")
		s.job(t, reading(apiReader("query: [{name: body, value: <html>}]")), toFile).fails("is not JSON")
		other.with(func() { assert.Empty(t, other.times) })
	})
}

func TestHTTPWriter(t *testing.T) {
	t.Parallel()
	t.Run("writer", func(t *testing.T) {
		atLeastOnce(t, func(t *testing.T) (func() recordWriter, func() []arrival) {
			a, s := startAPI(t, 0, 0)
			return func() recordWriter { return must(web.NewWriter(s.url, options.HTTPWriter{}, idSchema, env)) }, a.delivered
		})
	})
	t.Run("refusals, failures, timeouts and deferrals send nothing else twice", func(t *testing.T) {
		a, s := startAPI(t, 0, 0)
		statuses, deferred := map[int]int{9: http.StatusUnprocessableEntity, 1: http.StatusTooManyRequests, 2: http.StatusBadGateway, 3: -1}, time.Time{}
		a.answer = func(w http.ResponseWriter, r *http.Request, item arrival) bool {
			assert.GreaterOrEqual(t, time.Since(deferred), time.Second)
			status := statuses[item.ID]
			delete(statuses, item.ID)
			if status == http.StatusTooManyRequests {
				w.Header().Set("Retry-After", "1")
				deferred = time.Now()
			}
			if status > 0 {
				w.WriteHeader(status)
			} else if status < 0 {
				<-r.Context().Done()
			}
			return status != 0
		}
		j := s.job(t, from(`{id: 0, h: a}, {id: 9, h: a}, {id: 1, h: a}, {id: 8, h: "a\r\nX: y"}, {id: 2, h: a}, {id: 3, h: a}`), skipping, "retry: {backoff: 1ms}",
			to("http: {connection: s, timeout: 2s, headers: [{name: H, value: $(item.h)}]}"))
		j.succeeds()
		j.rejected("422", "line break")
		complete(t, a.delivered(), 4, 0)
	})
	t.Run("a conflict with an unanswered try is no bad record", func(t *testing.T) {
		a, s := startAPI(t, 0, 0)
		tries := map[int]int{}
		a.answer = func(w http.ResponseWriter, _ *http.Request, item arrival) bool {
			tries[item.ID]++
			switch {
			case item.ID == 0 && tries[0] == 1:
				panic(http.ErrAbortHandler)
			case item.ID == 0 && tries[0] < 4, item.ID == 9:
				w.WriteHeader(http.StatusConflict)
				return true
			}
			return false
		}
		j := s.job(t, from("{id: 0}, {id: 9}, {id: 1}"), skipping, "retry: {maxAttempts: 9, backoff: 1ms}", to(apiWriter("")))
		j.succeeds()
		j.rejected(`"id":9.*409`)
		complete(t, a.delivered(), 2, 0)

		// The first execution loses its answer and ends, and the second finds the server still at work.
		a.with(func() { tries[0], a.posted = 0, nil })
		j = s.job(t, from("{id: 1}, {id: 0}"), "chunkSize: 1", skipping, "retry: {maxAttempts: 1}", to("http: {connection: s, timeout: 2s}"))
		j.fails("may have the record already")
		j.succeeds()
		complete(t, a.delivered(), 2, 0)
	})
	t.Run("the rate limit", func(t *testing.T) {
		_, s := startAPI(t, 0, 0)
		o := options.HTTPWriter{Pace: options.Pace{RequestsPerMinute: 600}}
		began := time.Now()
		completes(t, copying(runner.Slice(five()), must(web.NewWriter(s.url, o, idSchema, env))), runnertest.Launch(t))
		assert.GreaterOrEqual(t, time.Since(began), 400*time.Millisecond)
	})
	t.Run("sample", func(t *testing.T) {
		a, s := startAPI(t, 3, 2)
		s.sample(t, "http", "shop", func() string { return fmt.Sprint(a.delivered()) })
		assert.Len(t, a.delivered(), 3)
	})
	a, s := startAPI(t, faultItems, 100)
	s.refusesBadConnections(t, apiWriter(""), `401 Unauthorized: who is \*\*\*`)
	t.Run("faults", system{
		server: s, writer: apiWriter, guarantee: "AtLeastOnce", repeats: faultChunk,
		reader: func(string) string { return apiReader("at: data.orders") }, fill: func(string) {},
		delivered: func(string) []arrival { return a.delivered() },
		kill: func(*testing.T) func() {
			a.Close()
			return func() {
				a.with(func() {
					a.Server = &httptest.Server{Listener: must(net.Listen("tcp", a.Listener.Addr().String())), Config: &http.Server{Handler: a}}
					a.Start()
				})
			}
		},
	}.survivesFaults)
}
