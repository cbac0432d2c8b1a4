// Package kafka reads and writes the topics of a Kafka cluster.
package kafka

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/tranche-dev/tranche/internal/connect/endpoint"
	"github.com/tranche-dev/tranche/runner"
)

// Cluster is the way to a cluster's brokers. It connects only when it is used.
type Cluster struct {
	brokers []string
	options []kgo.Opt
	store   *store

	mu     sync.Mutex
	shared *kgo.Client
}

// urlParts are a URL's scheme and user, its hosts, and the rest. No URL parser expects several hosts.
var urlParts = regexp.MustCompile(`^(\w+://(?:[^/?#]*@)?)([^/?#@]*)/?(?:\?([^#@]*))?$`)

// Open reads a URL such as kafkas://USER:PASSWORD@HOST:9093,HOST:9093?mechanism=PLAIN. No error quotes it.
func Open(address string) (*Cluster, error) {
	parts := urlParts.FindStringSubmatch(strings.TrimSpace(address))
	if parts == nil {
		return nil, errors.New("the connection must be kafka://HOST:PORT,HOST:PORT, or kafkas://USER:PASSWORD@HOST:PORT with " +
			"special characters in a password percent-encoded")
	}
	query, err := url.ParseQuery(parts[3])
	if err != nil {
		return nil, errors.New("the connection's options must be NAME=VALUE, joined by &")
	}
	mechanism := query.Get("mechanism")
	query.Del("mechanism")
	for name := range query {
		if !slices.Contains([]string{"cacertfile", "certfile", "keyfile", "tls"}, name) {
			return nil, errors.New("the connection's only options are mechanism, cacertfile, certfile, keyfile and tls")
		}
	}

	c := &Cluster{}
	c.store = newStore(c)
	var e endpoint.Endpoint
	for host := range strings.SplitSeq(parts[2], ",") {
		e, err = endpoint.Parse(parts[1]+host+"?"+query.Encode(), map[string]string{"kafka": "9092", "kafkas": "9093"})
		if err != nil {
			return nil, err
		}
		c.brokers = append(c.brokers, e.Address)
	}
	c.options = []kgo.Opt{kgo.SeedBrokers(c.brokers...), kgo.ClientID("tranche"), kgo.DialTimeout(endpoint.ConnectTimeout), kgo.DisableClientMetrics()}
	if e.TLS != nil {
		e.TLS.ServerName = "" // The client fills in each broker's.
		c.options = append(c.options, kgo.DialTLSConfig(e.TLS))
	}
	if e.User != "" || mechanism != "" {
		login, err := loginOf(e, mechanism)
		if err != nil {
			return nil, err
		}
		c.options = append(c.options, kgo.SASL(login...))
	}
	return c, nil
}

// loginOf returns the mechanisms to offer. PLAIN shows the broker the password, so it has to be asked for.
func loginOf(e endpoint.Endpoint, mechanism string) ([]sasl.Mechanism, error) {
	if e.User == "" || e.Password == "" {
		return nil, errors.New("to log in, the connection needs a user and a password")
	}
	auth := scram.Auth{User: e.User, Pass: e.Password}
	switch strings.ToUpper(mechanism) {
	case "", "SCRAM-SHA-512":
		return []sasl.Mechanism{auth.AsSha512Mechanism()}, nil
	case "SCRAM-SHA-256":
		return []sasl.Mechanism{auth.AsSha256Mechanism()}, nil
	case "PLAIN":
		return []sasl.Mechanism{plain.Auth{User: e.User, Pass: e.Password}.AsMechanism()}, nil
	}
	return nil, errors.New("the connection's mechanism must be SCRAM-SHA-512, SCRAM-SHA-256 or PLAIN")
}

// client returns a new client, which the caller closes. It connects at its first request.
func (c *Cluster) client(options ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(slices.Concat(c.options, options)...)
}

// common returns a client for single requests, which lasts until the cluster is closed.
func (c *Cluster) common() (_ *kgo.Client, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.shared == nil {
		c.shared, err = c.client()
	}
	return c.shared, err
}

// Close ends the connections that the cluster itself has made.
func (c *Cluster) Close() error {
	c.store.drop(func(*hold) bool { return true })
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.shared != nil {
		c.shared.Close()
		c.shared = nil
	}
	return nil
}

// classify names the cluster in an error, if there is one, and marks those that are likely to pass.
func (c *Cluster) classify(cause error) error {
	if cause == nil || errors.Is(cause, context.Canceled) {
		return cause
	}
	err := fmt.Errorf("kafka %s: %w", c.brokers[0], cause)
	reply, replied := errors.AsType[*kerr.Error](cause)
	switch {
	case reply == kerr.SaslAuthenticationFailed, reply == kerr.UnsupportedSaslMechanism, reply == kerr.IllegalSaslState:
		return fmt.Errorf("%w; check the connection's user, password and mechanism, which by default is SCRAM-SHA-512", err)
	case reply == kerr.UnknownTopicOrPartition, replied && !reply.Retriable, endpoint.Untrusted(cause):
		return err
	}
	return runner.Transient(err)
}
