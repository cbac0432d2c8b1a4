//go:build services

package sql_test

import (
	"net"
	"sync"
	"sync/atomic"

	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/runner/connector/sql"
)

// link is one connection through a proxy.
type link struct {
	client, server net.Conn
	// deaf drops the server's next answer and hangs up on the client.
	deaf atomic.Bool
}

// proxied connects through a proxy that asks pass about all that a client
// sends. Once it says no, the server hears no more, not even a hang-up.
func (s *schema) proxied(pass func(l *link, sent []byte) bool) *sql.DB {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(s.t, err)
	address := s.with("sslmode", "disable")
	address.Host = listener.Addr().String()
	db := s.connect(address)
	var links []*link
	var accepting sync.WaitGroup
	accepting.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", s.url.Host)
			if err != nil {
				client.Close()
				continue
			}
			l := &link{client: client, server: server}
			links = append(links, l)
			go relay(client, server, func(sent []byte) bool { return pass(l, sent) })
			go func() {
				relay(server, client, func([]byte) bool { return !l.deaf.Load() })
				client.Close()
			}()
		}
	})
	s.t.Cleanup(func() {
		listener.Close()
		accepting.Wait()
		for _, l := range links {
			l.server.Close()
		}
	})
	return db
}

func relay(from, to net.Conn, pass func([]byte) bool) {
	buffer := make([]byte, 1<<16)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			to.Close()
			return
		}
		if !pass(buffer[:n]) {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}
