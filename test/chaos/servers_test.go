//go:build chaos

package chaos_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// lab is what a campaign's trials share.
type lab struct {
	runner string
	// postgres is the address of a server that trusts everyone on loopback.
	postgres string
	control  func(action string) error
	// alone is held for writing by a trial that crashes the server, and for reading by the others.
	alone sync.RWMutex
}

func newLab(t *testing.T, runner string) *lab {
	dir, err := os.MkdirTemp("", "tranche-chaos-") //nolint:usetesting // Another user must be able to reach it.
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, free.Close())
	programs, _ := filepath.Glob("/usr/lib/postgresql/*/bin") // Debian keeps them off the PATH.
	run := func(script string) error {
		cmd := exec.Command("runuser", "-u", "nobody", "--", "sh", "-c", script)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "PGDATA=data", "PATH="+strings.Join(programs, ":")+":"+os.Getenv("PATH"))
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", script, err, output)
		}
		return nil
	}
	settings := fmt.Sprintf("-p %d -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off", free.Addr().(*net.TCPAddr).Port)
	l := &lab{runner: runner, postgres: free.Addr().String(), control: func(action string) error {
		return run(fmt.Sprintf("pg_ctl %s -m immediate -w -l log -o '%s'", action, settings))
	}}
	require.NoError(t, exec.Command("chown", "nobody", dir).Run(), "the campaign needs root")
	require.NoError(t, run("initdb -U postgres -A trust -E UTF8 --no-locale --no-sync"))
	require.NoError(t, l.control("start"))
	t.Cleanup(func() { require.NoError(t, l.control("stop")) })
	return l
}

// proxy stands between one process and a server.
type proxy struct {
	address string
	down    atomic.Bool
	mu      sync.Mutex
	open    []net.Conn
	// answer copies what the server sends to the client.
	answer func(p *proxy, client io.Writer, server io.Reader)
}

// verdict is what becomes of something that a client sends.
type verdict int

const (
	pass verdict = iota
	// cutBefore hangs up on both sides instead.
	cutBefore
	// cutAfter delivers it, and hangs up on the client before the answer.
	cutAfter
)

func newProxy(t *testing.T, server string, judge func(sent []byte) verdict) *proxy {
	return startProxy(t, server, judge, func(_ *proxy, client io.Writer, server io.Reader) { _, _ = io.Copy(client, server) })
}

func startProxy(t *testing.T, server string, judge func([]byte) verdict, answer func(*proxy, io.Writer, io.Reader)) *proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	p := &proxy{address: listener.Addr().String(), answer: answer}
	t.Cleanup(func() { listener.Close(); p.cut() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.relay(client, server, judge)
		}
	}()
	return p
}

func (p *proxy) relay(client net.Conn, address string, judge func([]byte) verdict) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	p.mu.Lock()
	p.open = append(p.open, client, server)
	p.mu.Unlock()
	answered := make(chan struct{})
	go func() {
		p.answer(p, client, server) // It ends with either side.
		client.Close()
		close(answered)
	}()
	for buffer := make([]byte, 1<<16); !p.down.Load(); {
		n, err := client.Read(buffer)
		if err != nil {
			return
		}
		fate := judge(buffer[:n])
		if fate == cutBefore {
			return
		}
		if fate == cutAfter {
			client.Close()
		}
		if _, err := server.Write(buffer[:n]); err != nil || fate == cutAfter {
			<-answered
			return
		}
	}
}

// cut drops every connection, and refuses new ones until down is cleared.
func (p *proxy) cut() {
	p.down.Store(true)
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range p.open {
		conn.Close()
	}
}
