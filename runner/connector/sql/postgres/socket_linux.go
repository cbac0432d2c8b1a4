package postgres

import (
	"cmp"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// limitSilence makes a socket give up on data that is never acknowledged.
// Keepalives do not: they are sent only while nothing else is outstanding.
func limitSilence(limit time.Duration) func(network, address string, socket syscall.RawConn) error {
	return func(network, _ string, socket syscall.RawConn) error {
		if !strings.HasPrefix(network, "tcp") {
			return nil
		}
		var refused error
		err := socket.Control(func(fd uintptr) {
			refused = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(limit.Milliseconds()))
		})
		return cmp.Or(err, refused)
	}
}

// setLowWater has a socket wake its reader only when it holds so many bytes.
func setLowWater(socket syscall.RawConn, bytes int) {
	// A failure means that it is closed.
	_ = socket.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_RCVLOWAT, bytes) })
}
