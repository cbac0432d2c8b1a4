package postgres

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// served returns a connection whose server sends random blocks, and then hangs up.
func served(t *testing.T) (conn net.Conn, sent []byte) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	conn, err = inBursts(new(net.Dialer).DialContext)(t.Context(), "tcp", listener.Addr().String())
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	server, err := listener.Accept()
	require.NoError(t, err)

	sent = make([]byte, 300*serverBlock+17)
	_, _ = rand.NewChaCha8([32]byte{}).Read(sent)
	go func() {
		defer server.Close()
		for rest := bytes.NewBuffer(sent); rest.Len() > 0; {
			_, _ = server.Write(rest.Next(serverBlock)) // The reader notices a loss.
		}
	}()
	return conn, sent
}

func TestBurstsGiveEveryByteInOrder(t *testing.T) {
	conn, sent := served(t)
	got, err := io.ReadAll(conn)
	require.NoError(t, err)
	assert.True(t, bytes.Equal(sent, got))
}

func TestBurstsMayBeReadByTwoGoroutines(t *testing.T) {
	conn, sent := served(t)
	var got atomic.Int64
	var readers sync.WaitGroup
	for range 2 {
		readers.Go(func() {
			n, err := io.Copy(io.Discard, conn)
			assert.NoError(t, err)
			got.Add(n)
		})
	}
	readers.Wait()
	assert.EqualValues(t, len(sent), got.Load())
}
