// Package envelope puts files into zip archives and PGP messages, and takes them out. It knows nothing of their formats.
package envelope

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/tranche-dev/tranche/internal/scratch"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/storage"
)

// What a file holds may be as large as the greater of these makes it.
const (
	freeExpansion = 1 << 30
	maxRatio      = 200
)

// Budget is how many bytes may come out of a file, through all its envelopes.
type Budget int64

// BudgetOf returns the budget of a file of that size.
func BudgetOf(size int64) Budget { return Budget(max(freeExpansion, size*maxRatio)) }

var errExpansion = fmt.Errorf("the file unpacks to more than the limit of %d GiB and %d times its own size; "+
	"if that is meant, have it sent in parts, or compressed with gzip alone", freeExpansion>>30, maxRatio)

// Held is a file that was in an envelope. It is a backend that holds only this file, so that any format can open it.
type Held struct {
	storage.Backend
	File storage.File

	// open gives the bytes in order. Ranges are read from a copy, unless there is a cheaper way.
	open   func() (io.ReadCloser, error)
	ranges func() (io.ReaderAt, error)
	copy   scratch.File
}

func newHeld(outer storage.File, name string, size int64, open func() (io.ReadCloser, error)) *Held {
	held := &Held{File: storage.File{Name: name, Size: size, Modified: outer.Modified}, open: open}
	held.ranges = sync.OnceValues(func() (io.ReaderAt, error) {
		from, err := open()
		if err != nil {
			return nil, err
		}
		return &held.copy, errors.Join(spool(&held.copy, from), from.Close())
	})
	return held
}

func spool(to *scratch.File, from io.Reader) error {
	buffered := bufio.NewWriterSize(to, 256<<10)
	if _, err := io.Copy(buffered, from); err != nil {
		return err
	}
	return buffered.Flush()
}

// Look implements [storage.Backend].
func (h *Held) Look(context.Context, string) (storage.File, error) { return h.File, nil }

// Open implements [storage.Backend].
func (h *Held) Open(context.Context, string) (storage.Content, storage.File, error) {
	stream, err := h.open()
	if err != nil {
		return nil, h.File, err
	}
	return heldContent{stream, h}, h.File, nil
}

// Close frees the file's scratch space.
func (h *Held) Close() { h.copy.Close() }

type heldContent struct {
	io.ReadCloser
	held *Held
}

func (c heldContent) ReadAt(into []byte, offset int64) (int, error) {
	ranges, err := c.held.ranges()
	if err != nil {
		return 0, err
	}
	return ranges.ReadAt(into, offset)
}

// watched remembers why its source failed. Libraries take any such error for damage, and some hide it.
type watched struct {
	ctx    context.Context //nolint:containedctx // Read has no other.
	source io.Reader
	err    error
}

func (w *watched) Read(into []byte) (n int, err error) {
	if err = w.ctx.Err(); err == nil {
		n, err = w.source.Read(into)
	}
	if err != nil && err != io.EOF { //nolint:errorlint // Only a bare EOF is the end.
		w.err = err
	}
	return n, err
}

// isOurs reports whether an error says nothing about the file's bytes.
func isOurs(err error) bool {
	_, noRoom := errors.AsType[*scratch.Error](err)
	return noRoom || runner.IsTransient(err) || errors.Is(err, storage.ErrChanging) || errors.Is(err, context.Canceled)
}
