package postgres

import (
	"bufio"
	"context"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	// serverBlock is how much of a result the server sends at a time.
	serverBlock = 8 << 10
	burstBytes  = 512 << 10
	burstTime   = time.Millisecond
)

// burstConn takes a long result in bursts. To be woken for each of the server's blocks would cost more than reading them.
type burstConn struct {
	net.Conn
	socket syscall.RawConn
	// reading guards the buffer, as pgx drains a broken connection while it may still be reading from it.
	reading  sync.Mutex
	buffered *bufio.Reader
	// caughtUp says that the last read has emptied the socket in the middle of such a result.
	caughtUp atomic.Bool
}

func inBursts(dial pgconn.DialFunc) pgconn.DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		tcp, isTCP := conn.(*net.TCPConn)
		if !isTCP {
			return conn, err
		}
		socket, err := tcp.SyscallConn()
		return &burstConn{Conn: conn, socket: socket, buffered: bufio.NewReaderSize(conn, 8*serverBlock)}, err
	}
}

func (c *burstConn) Read(into []byte) (int, error) {
	c.reading.Lock()
	defer c.reading.Unlock()
	if c.buffered.Buffered() > 0 {
		return c.buffered.Read(into)
	}
	if c.caughtUp.Load() {
		setLowWater(c.socket, burstBytes) // Go's poller wakes for a socket even if nobody waits on it.
		time.Sleep(burstTime)
		setLowWater(c.socket, 1)
	}
	n, err := c.buffered.Read(into)
	got := n + c.buffered.Buffered()
	c.caughtUp.Store(serverBlock <= got && got < c.buffered.Size())
	return n, err
}

// Write asks something new, whose answer must not wait.
func (c *burstConn) Write(data []byte) (int, error) {
	c.caughtUp.Store(false)
	return c.Conn.Write(data)
}
