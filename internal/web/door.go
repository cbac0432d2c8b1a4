package web

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
)

// Door decides who gets in, and as whom.
type Door interface {
	// Serves reports whether a Host header names this view.
	Serves(host string) bool
	// Source returns the one of the request's user.
	Source(r *http.Request) (Source, error)
	// Pages guards the pages and their files, which hold no data.
	Pages(next http.Handler) http.Handler
}

var (
	errNoToken  = errors.New("this needs the token in the address that tranche ui has printed; open that address")
	errNoBearer = errors.New("this needs your Kubernetes token, which the proxy in front of the view must pass on as Authorization: Bearer")
)

// policy lets a page load only this server's own files, and turn no text into markup or code.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// healthPath answers the kubelet, which has no token and knows no host name.
const healthPath = "/healthz"

func guard(door Door, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin", "Cache-Control": "no-store",
			"Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Resource-Policy": "same-origin",
		} {
			w.Header().Set(name, value)
		}
		_, team := door.(*Team)
		switch {
		case team && r.URL.Path == healthPath:
			w.WriteHeader(http.StatusNoContent)
		case !door.Serves(r.Host):
			http.Error(w, "this view does not answer to that host name", http.StatusForbidden)
		case crossSite(r):
			http.Error(w, "this view takes no requests from other sites", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// crossSite is false for a link to a screen, which another site may hold.
func crossSite(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" {
		if from, err := url.Parse(origin); err != nil || !strings.EqualFold(from.Host, r.Host) {
			return true
		}
	}
	link := r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document" && !strings.HasPrefix(r.URL.Path, "/api/")
	return !link && !slices.Contains([]string{"", "none", "same-origin"}, r.Header.Get("Sec-Fetch-Site"))
}

func bearer(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

// Private is the door of one person's view on loopback. Data needs its token in a header. A cookie opens only
// the pages, because a browser also sends it to every other port of this machine.
type Private struct {
	source              Source
	address, port       string
	token, ticket, pass string
	ticketUsed          atomic.Bool
}

// NewPrivate returns a door with a new token, for a listener's address.
func NewPrivate(source Source, address net.Addr) *Private {
	p := &Private{source: source, address: address.String(), token: rand.Text(), ticket: rand.Text()}
	_, p.port, _ = net.SplitHostPort(p.address) // A listener has one.
	p.pass = fmt.Sprintf("%x", sha256.Sum256([]byte(p.token)))
	return p
}

// Address is the one to print.
func (p *Private) Address() string { return "http://" + p.address + "/?token=" + p.token }

// Ticket is an address that works once, for a browser's command line, which other users can see.
func (p *Private) Ticket() string { return "http://" + p.address + "/?ticket=" + p.ticket }

// Serves implements [Door].
func (p *Private) Serves(host string) bool { return host == p.address || host == "localhost:"+p.port }

// Source implements [Door].
func (p *Private) Source(r *http.Request) (Source, error) {
	if !same(bearer(r), p.token) {
		return nil, errNoToken
	}
	return p.source, nil
}

// Pages implements [Door].
func (p *Private) Pages(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, query := "tranche-"+p.port, r.URL.Query()
		switch cookie, err := r.Cookie(name); {
		case same(query.Get("ticket"), p.ticket) && !p.ticketUsed.Swap(true):
			http.Redirect(w, r, "/?token="+p.token, http.StatusSeeOther)
		case same(query.Get("token"), p.token):
			//nolint:gosec // loopback has no TLS
			http.SetCookie(w, &http.Cookie{Name: name, Value: p.pass, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
			next.ServeHTTP(w, r)
		case err == nil && same(cookie.Value, p.pass) && !query.Has("token"):
			next.ServeHTTP(w, r)
		default:
			http.Error(w, errNoToken.Error(), http.StatusUnauthorized)
		}
	})
}

// Team is the door of a view behind an authenticating proxy.
type Team struct {
	// Hosts are the names under which people reach it.
	Hosts []string
	// As returns the source that acts with a token, once the API server has accepted that.
	As func(ctx context.Context, token string) (Source, error)
}

// Serves implements [Door].
func (t *Team) Serves(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return slices.ContainsFunc(t.Hosts, func(own string) bool { return strings.EqualFold(own, name) || strings.EqualFold(own, host) })
}

// Source implements [Door].
func (t *Team) Source(r *http.Request) (Source, error) {
	token := bearer(r)
	if token == "" {
		token = r.Header.Get("X-Forwarded-Access-Token")
	}
	if token == "" {
		return nil, errNoBearer
	}
	return t.As(r.Context(), token)
}

// Pages implements [Door].
func (t *Team) Pages(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := t.Source(r); err != nil {
			http.Error(w, err.Error(), statusOf(r, err))
			return
		}
		// The page would keep it, and a link could then make someone act as another.
		if r.URL.Query().Has("token") {
			http.Error(w, "a team's view takes no token in its address", http.StatusBadRequest)
			return
		}
		next.ServeHTTP(w, r)
	})
}
