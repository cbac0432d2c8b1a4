// Package redis reads and writes the strings and hashes of a Redis or Valkey server.
package redis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gomodule/redigo/redis"

	"github.com/tranche-dev/tranche/internal/connect/endpoint"
	"github.com/tranche-dev/tranche/runner"
)

// replyTimeout bounds the wait for each reply.
const replyTimeout = time.Minute

type server struct {
	endpoint.Endpoint
	database int
}

func parse(address string) (s server, err error) {
	s.Endpoint, err = endpoint.Parse(address, map[string]string{"redis": "6379", "rediss": "6379", "valkey": "6379", "valkeys": "6379"})
	if err != nil {
		return s, err
	}
	s.database, err = strconv.Atoi(cmp.Or(s.Path, "0"))
	if err != nil || s.database < 0 {
		return s, errors.New("the connection's path must be the number of a database, as in redis://HOST:6379/0")
	}
	return s, nil
}

// link is one connection. It never reconnects, so all that it sees comes from one process of the server.
type link struct {
	redis.Conn
	server
	// process changes with a restart or a failover.
	process string
	// appendOnly says that the server logs its writes, and so has them after a restart.
	appendOnly bool
}

func (s server) dial(ctx context.Context) (*link, error) {
	ctx, cancel := context.WithTimeout(ctx, endpoint.ConnectTimeout)
	defer cancel()
	conn, err := redis.DialContext(ctx, "tcp", s.Address, redis.DialUseTLS(s.TLS != nil), redis.DialTLSConfig(s.TLS),
		redis.DialReadTimeout(replyTimeout), redis.DialWriteTimeout(replyTimeout))
	if err != nil {
		return nil, s.classify(err)
	}
	l := &link{Conn: conn, server: s}
	if err := l.use(ctx, l.logIn); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return l, nil
}

func (l *link) logIn() (err error) {
	if l.User != "" {
		_, err = l.Do("AUTH", l.User, l.Password)
	} else if l.Password != "" {
		_, err = l.Do("AUTH", l.Password)
	}
	if err != nil {
		return err
	}
	text, err := redis.String(l.Do("INFO"))
	if code(err) == "NOPERM" {
		return fmt.Errorf("%w; add +info to the user's rules, as only INFO shows a cluster or a restart", err)
	} else if err != nil {
		return err
	}
	info := map[string]string{}
	for line := range strings.Lines(text) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		info[name] = value
	}
	switch mode := cmp.Or(info["redis_mode"], info["server_mode"]); {
	case mode == "cluster" || info["cluster_enabled"] == "1":
		return errors.New("it is a node of a cluster, and has only some of the keys; the connector needs a server without cluster mode")
	case mode == "sentinel":
		return errors.New("it is a sentinel; give the address of the primary")
	case info["loading"] == "1": // Until it has done, it denies having appendonly.
		return redis.Error("LOADING it is loading its keys")
	case info["master_link_status"] == "down":
		return redis.Error("MASTERDOWN it is a replica without a link to its primary, and may lack keys")
	}
	l.process, l.appendOnly = info["run_id"], info["aof_enabled"] == "1"
	if l.database != 0 {
		_, err = l.Do("SELECT", l.database)
	}
	return err
}

// use runs an exchange, which ends with ctx, and classifies its error.
func (l *link) use(ctx context.Context, exchange func() error) error {
	defer context.AfterFunc(ctx, func() { _ = l.Close() })() // Nothing else interrupts a pipeline.
	err := exchange()
	switch {
	case err == nil:
		return nil
	case errors.Is(ctx.Err(), context.Canceled):
		return context.Cause(ctx)
	case l.Err() != nil:
		return runner.Transient(fmt.Errorf("server %s: %w", l.Address, err))
	}
	return l.classify(err)
}

// code returns the first word of a server's refusal.
func code(err error) string {
	refusal, _ := errors.AsType[redis.Error](err)
	word, _, _ := strings.Cut(string(refusal), " ")
	return word
}

// passing are the refusals of a server that is starting, busy or in a failover.
var passing = []string{"LOADING", "BUSY", "MASTERDOWN", "READONLY", "NOREPLICAS"}

func (s server) classify(cause error) error {
	err := fmt.Errorf("server %s: %w", s.Address, cause)
	_, network := errors.AsType[net.Error](cause)
	if network || errors.Is(cause, io.EOF) || slices.Contains(passing, code(cause)) || strings.Contains(cause.Error(), "max number of clients") {
		return runner.Transient(err)
	}
	return err
}
