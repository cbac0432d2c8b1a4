package web_test

import (
	"context"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/web"
	"github.com/tranche-dev/tranche/internal/web/localsource"
)

const own = "http://127.0.0.1:4321"

// routes has a request for each that has data or acts.
var routes = []string{
	"GET /api/session", "GET /api/overview", "GET /api/jobs/a/b", "POST /api/jobs/a/b/plan", "POST /api/jobs/a/b/runs", "GET /api/jobs/a/b/runs/c",
	"GET /api/jobs/a/b/runs/c/logs", "POST /api/jobs/a/b/runs/c/rejects", "POST /api/jobs/a/b/runs/c/actions",
}

// ask takes a method and an address or a path, and the names and values of headers.
func ask(door web.Door, request string, headers ...string) *httptest.ResponseRecorder {
	method, target, _ := strings.Cut(request, " ")
	if strings.HasPrefix(target, "/") {
		target = own + target
	}
	r, w := httptest.NewRequest(method, target, strings.NewReader("{}")), httptest.NewRecorder()
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	web.Handler(door, time.Now).ServeHTTP(w, r)
	return w
}

func private(t *testing.T) (_ *web.Private, bearer string) {
	door := web.NewPrivate(localsource.New(t.Context(), t.TempDir(), ""), &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 4321})
	address, err := url.Parse(door.Address())
	require.NoError(t, err)
	return door, "Bearer " + address.Query().Get("token")
}

func TestEverythingNeedsTheToken(t *testing.T) {
	door, bearer := private(t)
	_, anothers := private(t)
	opened := ask(door, "GET "+door.Address())
	require.Equal(t, http.StatusOK, opened.Code)
	cookie, _, _ := strings.Cut(opened.Header().Get("Set-Cookie"), ";")
	for _, route := range routes {
		for _, headers := range [][]string{nil, {"Authorization", "Bearer "}, {"Authorization", anothers}, {"Cookie", cookie}} {
			assert.Equal(t, http.StatusUnauthorized, ask(door, route, headers...).Code, "%s with %q", route, headers)
		}
		assert.NotEqual(t, http.StatusUnauthorized, ask(door, route, "Authorization", bearer).Code, route)
	}
	for _, page := range []string{"GET /", "GET /jobs/a/b", "GET /assets/app.js"} {
		assert.Equal(t, http.StatusUnauthorized, ask(door, page).Code, page)
		assert.Equal(t, http.StatusUnauthorized, ask(door, page+"?token=wrong", "Cookie", cookie).Code, page)
		assert.Equal(t, http.StatusOK, ask(door, page, "Cookie", cookie).Code, page)
	}
	assert.NotContains(t, cookie, strings.TrimPrefix(bearer, "Bearer "), "other ports of the machine are sent the cookie")
}

func TestTheBrowsersTicketWorksOnce(t *testing.T) {
	door, _ := private(t)
	assert.Equal(t, door.Address(), own+ask(door, "GET "+door.Ticket()).Header().Get("Location"))
	assert.Equal(t, http.StatusUnauthorized, ask(door, "GET "+door.Ticket()).Code)
}

func TestOtherHostNamesAreRefused(t *testing.T) {
	door, bearer := private(t)
	for host, want := range map[string]int{
		"127.0.0.1:4321": http.StatusOK, "localhost:4321": http.StatusOK,
		"rebound.example:4321": http.StatusForbidden, "localhost.example:4321": http.StatusForbidden, "localhost:80": http.StatusForbidden,
	} {
		assert.Equal(t, want, ask(door, "GET http://"+host+"/api/overview", "Authorization", bearer).Code, host)
	}
}

func TestOtherSitesMayOnlyLinkToAScreen(t *testing.T) {
	door, bearer := private(t)
	for _, route := range routes {
		for _, headers := range [][]string{
			{"Origin", "https://other.example"},
			{"Origin", "http://127.0.0.1:9999"},
			{"Origin", "null"},
			{"Sec-Fetch-Site", "same-site"},
			{"Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document"},
		} {
			assert.Equal(t, http.StatusForbidden, ask(door, route, append(headers, "Authorization", bearer)...).Code, "%s with %q", route, headers)
		}
	}
	assert.Equal(t, http.StatusOK, ask(door, "GET /api/overview", "Authorization", bearer, "Origin", own, "Sec-Fetch-Site", "same-origin").Code)
	assert.Equal(t, http.StatusOK, ask(door, "GET "+door.Address(), "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document").Code)
	assert.Equal(t, http.StatusForbidden, ask(door, "GET "+door.Address(), "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "iframe").Code)
}

func TestEveryAnswerHasAStrictPolicy(t *testing.T) {
	door, bearer := private(t)
	for _, request := range append(routes, "GET "+door.Address(), "GET /", "GET http://other.example/") {
		header := ask(door, request, "Authorization", bearer).Header()
		policy := header.Get("Content-Security-Policy")
		for _, rule := range []string{"default-src 'none'", "script-src 'self';", "frame-ancestors 'none'", "require-trusted-types-for 'script'"} {
			assert.Contains(t, policy, rule, request)
		}
		assert.NotRegexp(t, `unsafe|\*|data:|http`, policy)
		assert.Equal(t, "nosniff", header.Get("X-Content-Type-Options"), request)
	}
}

func TestWhatIsNoNameReachesNoPathOrCommand(t *testing.T) {
	door, bearer := private(t)
	for _, path := range []string{"local/%2A", "local/..%2F..", "local/load/runs/--undo", "local/load/runs/a?request=a,b"} {
		answer := ask(door, "GET /api/jobs/"+path, "Authorization", bearer)
		assert.Equal(t, http.StatusNotFound, answer.Code, path)
		assert.Contains(t, answer.Body.String(), "a name has only", path)
	}
}

func TestATeamRefusesARequestWithoutAToken(t *testing.T) {
	var tokens []string
	door := &web.Team{Hosts: []string{"127.0.0.1"}, As: func(ctx context.Context, token string) (web.Source, error) {
		tokens = append(tokens, token)
		return localsource.New(ctx, t.TempDir(), ""), nil
	}}
	for _, route := range append(routes, "GET /", "GET /assets/app.js") {
		assert.Equal(t, http.StatusUnauthorized, ask(door, route, "X-Forwarded-User", "admin", "Authorization", "Basic YTpi").Code, route)
	}
	assert.Equal(t, http.StatusForbidden, ask(door, "GET http://other.example/", "Authorization", "Bearer a").Code)
	assert.Equal(t, http.StatusNoContent, ask(door, "GET http://other.example/healthz").Code)
	assert.Empty(t, tokens)

	assert.Equal(t, http.StatusOK, ask(door, "GET /api/overview", "Authorization", "Bearer a").Code)
	assert.Equal(t, http.StatusOK, ask(door, "GET /", "X-Forwarded-Access-Token", "b").Code)
	assert.Equal(t, []string{"a", "b"}, tokens)
	assert.Equal(t, http.StatusBadRequest, ask(door, "GET /?token=anothers", "X-Forwarded-Access-Token", "b").Code)
}

func TestTheLicencesOfTheLibrariesAreShipped(t *testing.T) {
	notices, err := fs.ReadFile(os.DirFS("assets"), "LICENSES.txt")
	require.NoError(t, err)
	for _, library := range []string{"preact", "chart.js", "@dagrejs/dagre"} {
		assert.Contains(t, string(notices), library+" ")
	}
}
