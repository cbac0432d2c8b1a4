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
