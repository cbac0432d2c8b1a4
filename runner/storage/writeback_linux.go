package storage

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteback is a hint. Only a later sync makes data durable, and reports errors.
func startWriteback(file *os.File) {
	_ = unix.SyncFileRange(int(file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}
