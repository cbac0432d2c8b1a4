package spill

import (
	"slices"

	"github.com/tranche-dev/tranche/internal/scratch"
)

// Spool is a list of values that can be read any number of times.
type Spool struct {
	memory int
	// The first values are in file, and the rest in tail.
	file    scratch.File
	tail    []byte
	largest int
	reading cursor
	inFile  bool
}

// NewSpool returns a spool that holds about that many bytes.
func NewSpool(memory int) *Spool { return &Spool{memory: memory} }

// Add copies a value.
func (s *Spool) Add(value []byte) error {
	s.tail, s.largest = appendRecord(s.tail, nil, value), max(s.largest, headerBytes+len(value))
	if len(s.tail) < s.memory {
		return nil
	}
	err := appendTo(&s.file, s.tail)
	s.tail = s.tail[:0]
	return err
}

// Rewind goes to the first value. It must follow the last Add.
func (s *Spool) Rewind() {
	buffer := s.reading.buffer
	s.inFile = s.file.Size() > 0
	if !s.inFile {
		s.reading = cursor{buffer: buffer, unread: s.tail}
		return
	}
	size := max(s.largest, maxBlock)
	s.reading = cursor{from: &s.file, run: run{end: s.file.Size()}, buffer: slices.Grow(buffer[:0], size)[:size]}
}

// Next returns a value, which is valid until the next call, or io.EOF.
func (s *Spool) Next() ([]byte, error) {
	if at := &s.reading; s.inFile && at.run.start == at.run.end && len(at.unread) == 0 {
		s.inFile, at.unread = false, s.tail
	}
	record, err := s.reading.next()
	if err != nil {
		return nil, err
	}
	return record[headerBytes:], nil
}

// Clear empties the spool, and frees its scratch space.
func (s *Spool) Clear() {
	if s.file.Size() > 0 {
		s.file.Close()
	}
	s.tail, s.largest = s.tail[:0], 0
}
