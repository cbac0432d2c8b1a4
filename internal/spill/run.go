package spill

import (
	"encoding/binary"
	"io"

	"github.com/tranche-dev/tranche/internal/scratch"
)

// A stored record begins with the lengths of its key and its value.
const headerBytes = 8

func appendRecord(to, key, value []byte) []byte {
	to = binary.LittleEndian.AppendUint64(to, uint64(len(key))|uint64(len(value))<<32)
	return append(append(to, key...), value...)
}

// recordSize is that of the record with which data begins.
func recordSize(data []byte) int {
	return headerBytes + int(binary.LittleEndian.Uint32(data)) + int(binary.LittleEndian.Uint32(data[4:]))
}

func keyOf(data []byte) []byte {
	return data[headerBytes : headerBytes+int(binary.LittleEndian.Uint32(data))]
}

// run is a stretch of a scratch file.
type run struct {
	start, end int64
	// largest is the size of its largest record.
	largest int
}

// runWriter adds a run to a file.
type runWriter struct {
	to     *scratch.File
	buffer []byte
	run    run
}

func newRunWriter(to *scratch.File, buffer []byte) runWriter {
	return runWriter{to: to, buffer: buffer[:0], run: run{start: to.Size()}}
}

func (w *runWriter) write(record []byte) error {
	w.run.largest = max(w.run.largest, len(record))
	if len(w.buffer)+len(record) > cap(w.buffer) {
		if err := w.flush(); err != nil {
			return err
		}
		if len(record) > cap(w.buffer) {
			return appendTo(w.to, record)
		}
	}
	w.buffer = append(w.buffer, record...)
	return nil
}

func (w *runWriter) flush() error {
	err := appendTo(w.to, w.buffer)
	w.buffer, w.run.end = w.buffer[:0], w.to.Size()
	return err
}

// cursor reads the records in unread, and then those of a run, for whose largest record its buffer has room.
type cursor struct {
	from           *scratch.File
	run            run
	buffer, unread []byte
}

// next returns a stored record, which is valid until the next call, or io.EOF.
func (c *cursor) next() ([]byte, error) {
	if len(c.unread) < headerBytes || len(c.unread) < recordSize(c.unread) {
		if c.run.start == c.run.end {
			return nil, io.EOF
		}
		kept := copy(c.buffer, c.unread)
		c.unread = c.buffer[:min(int64(len(c.buffer)), int64(kept)+c.run.end-c.run.start)]
		if _, err := c.from.ReadAt(c.unread[kept:], c.run.start); err != nil {
			return nil, explain(err)
		}
		c.run.start += int64(len(c.unread) - kept)
	}
	record := c.unread[:recordSize(c.unread)]
	c.unread = c.unread[len(record):]
	return record, nil
}
