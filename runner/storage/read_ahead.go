package storage

import (
	"io"
	"slices"
	"sync"
)

// The sizes of what [ReadAhead] fetches.
const (
	firstBlock   = 64 << 10
	largestBlock = 2 << 20
)

// ReadAhead returns a file of that size for a reader of small ranges, where each fetch is a request.
// It keeps one block, and fetches larger ones for as long as they are read in order.
func ReadAhead(file io.ReaderAt, size int64) io.ReaderAt { return &readAhead{file: file, size: size} }

type readAhead struct {
	file io.ReaderAt
	size int64

	mu    sync.Mutex
	start int64
	held  []byte
}

func (r *readAhead) ReadAt(into []byte, offset int64) (n int, _ error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for at := offset; n < len(into); at = offset + int64(n) {
		if at < 0 || at >= r.size {
			return n, io.EOF
		}
		if at < r.start || at >= r.start+int64(len(r.held)) {
			if err := r.fetch(at, len(into)-n); err != nil {
				return n, err
			}
		}
		n += copy(into[n:], r.held[at-r.start:])
	}
	return n, nil
}

func (r *readAhead) fetch(at int64, wanted int) error {
	// A reader of entries skips a few bytes between them.
	if ahead := at - r.start - int64(len(r.held)); ahead >= 0 && ahead < firstBlock {
		wanted = max(wanted, 4*len(r.held))
	}
	size := int(min(int64(min(max(wanted, firstBlock), largestBlock)), r.size-at))
	r.start, r.held = at, slices.Grow(r.held[:0], size)
	if got, err := r.file.ReadAt(r.held[:size], at); got < size {
		return err
	}
	r.held = r.held[:size]
	return nil
}
