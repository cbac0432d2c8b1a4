// Package scratch makes files in TMPDIR that have no name, so that they go with the process however that ends.
package scratch

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"sync/atomic"
)

// LimitVariable names the most bytes of scratch space that the process may use. The kubelet cannot
// see files without a name, so a runner must itself keep to the limit of its volume.
const LimitVariable = "TRANCHE_SCRATCH_BYTES"

// used is the size of all the scratch files of the process.
var used atomic.Int64

// File is written at its end, and read anywhere. The zero value is empty.
type File struct {
	file *os.File
	size int64
}

// Error says that there is no room, or no folder.
type Error struct{ Cause error }

// Advice is what to do about an [Error].
const Advice = "set TMPDIR to a folder with room, or in a pod raise the ephemeral-storage limit or mount a larger volume there"

func (e *Error) Error() string {
	return fmt.Sprintf("the file needs scratch space in %s: %v; %s", os.TempDir(), e.Cause, Advice)
}

func (e *Error) Unwrap() error { return e.Cause }

func explain(err error) error {
	if err == nil {
		return nil
	}
	if ofFile, ok := errors.AsType[*os.PathError](err); ok {
		err = ofFile.Err // The file's name would mean nothing to anyone.
	}
	return &Error{err}
}

// Size is how much has been written.
func (f *File) Size() int64 { return f.size }

func (f *File) Write(data []byte) (_ int, err error) {
	if f.file == nil {
		f.file, err = os.CreateTemp("", "tranche-scratch-")
		if err != nil {
			return 0, explain(err)
		}
		_ = os.Remove(f.file.Name()) // Windows refuses, and Close does it.
	}
	at := f.size
	f.size += int64(len(data))
	total := used.Add(int64(len(data)))
	limit, _ := strconv.ParseInt(os.Getenv(LimitVariable), 10, 64) // Unset, there is none.
	if limit > 0 && total > limit {
		return 0, explain(fmt.Errorf("its limit of %d bytes is used up", limit))
	}
	n, err := f.file.WriteAt(data, at)
	return n, explain(err)
}

// ReadAt implements [io.ReaderAt].
func (f *File) ReadAt(into []byte, offset int64) (int, error) {
	if f.file == nil {
		return 0, io.EOF
	}
	return f.file.ReadAt(into, offset)
}

// Close empties the file, and frees its space.
func (f *File) Close() {
	if f.file != nil {
		_, _ = f.file.Close(), os.Remove(f.file.Name()) // Nothing in it is needed.
	}
	used.Add(-f.size)
	*f = File{}
}
