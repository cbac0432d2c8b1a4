// Package endpoint reads the URL of a server whose client takes its parts one by one.
package endpoint

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"
)

// ConnectTimeout bounds dialling and logging in.
const ConnectTimeout = 10 * time.Second

// Endpoint is a server's address and credentials.
type Endpoint struct {
	Scheme string
	// Address is the host and port.
	Address        string
	User, Password string
	// Path has no leading slash.
	Path string
	// TLS is nil unless the scheme asks for it.
	TLS *tls.Config
}

// Parse reads a URL. Ports maps each scheme to its default port; the schemes
// that add an "s" use TLS. No error quotes the URL.
func Parse(address string, ports map[string]string) (Endpoint, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Hostname() == "" || ports[u.Scheme] == "" || u.Fragment != "" || strings.Contains(u.Path+u.RawQuery, "@") {
		return Endpoint{}, errors.New("the connection must be SCHEME://USER:PASSWORD@HOST:PORT, with special characters in a " +
			"password percent-encoded")
	}
	e := Endpoint{
		Scheme: u.Scheme, Address: net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), ports[u.Scheme])),
		User: u.User.Username(), Path: strings.TrimPrefix(u.Path, "/"),
	}
	e.Password, _ = u.User.Password()
	secure, query := strings.HasSuffix(u.Scheme, "s") && ports[u.Scheme+"s"] == "", u.Query()
	for name := range query {
		namesFile := slices.Contains([]string{"cacertfile", "certfile", "keyfile"}, name)
		if secure && namesFile || !secure && name == "tls" && query.Get(name) == "false" {
			continue
		}
		return Endpoint{}, errors.New("the connection's only options are cacertfile, certfile and keyfile for a scheme with TLS, " +
			"and tls=false for one without")
	}
	if !secure && e.Password != "" && !query.Has("tls") && !OnThisMachine(u.Hostname()) {
		withTLS := u.Scheme + "s"
		if ports[withTLS] == "" {
			withTLS = u.Scheme + "+s"
		}
		return Endpoint{}, fmt.Errorf("%s:// would send the password in clear to %s; use %s://, or add ?tls=false if you trust the network",
			u.Scheme, u.Hostname(), withTLS)
	}
	if secure {
		e.TLS, err = tlsConfig(u.Hostname(), query)
	}
	return e, err
}

// OnThisMachine reports whether a host is one to which a connection needs no TLS.
func OnThisMachine(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

func tlsConfig(host string, query url.Values) (*tls.Config, error) {
	config := &tls.Config{ServerName: host, MinVersion: tls.VersionTLS12}
	if path := query.Get("cacertfile"); path != "" {
		pem, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("cacertfile: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("cacertfile: %s holds no PEM certificate", path)
		}
	}
	if query.Has("certfile") || query.Has("keyfile") {
		pair, err := tls.LoadX509KeyPair(query.Get("certfile"), query.Get("keyfile"))
		if err != nil {
			return nil, fmt.Errorf("certfile and keyfile: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// Untrusted reports whether err is about the server's certificate, which no
// retry will mend. Some clients keep only the text of their causes.
func Untrusted(err error) bool { return strings.Contains(err.Error(), "x509: ") }
