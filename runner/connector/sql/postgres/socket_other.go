//go:build !linux

package postgres

import (
	"syscall"
	"time"
)

// limitSilence leaves unacknowledged data to the system's retransmission limit.
func limitSilence(time.Duration) func(network, address string, socket syscall.RawConn) error {
	return nil
}

func setLowWater(syscall.RawConn, int) {}
