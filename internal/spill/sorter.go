package spill

import (
	"context"
	"io"
	"slices"

	"github.com/tranche-dev/tranche/internal/scratch"
)

const (
	// smallBatch is how far a batch grows by steps before it takes all of its memory.
	smallBatch = 256 << 10
	// A run is read in blocks of at least minBlock, and read and written in blocks of at most maxBlock.
	minBlock, maxBlock = 8 << 10, 256 << 10
)

// batch is stored records that are not yet sorted. It holds no pointer for the collector to follow.
type batch struct {
	data  []byte
	count int
}

// Sorter orders records by the bytes of their keys, and those with equal keys as they were added. No key may begin with another.
type Sorter struct {
	// Each of two batches takes two fifths of memory, and their index the rest. A merge takes a quarter.
	memory  int
	filling batch
	count   int64

	// While written is set, a goroutine sorts and writes the full batch, and owns the fields below.
	written chan error
	full    batch
	index   index
	block   []byte
	file    *scratch.File
	runs    []run
}

// NewSorter returns a sorter that holds about that many bytes, or two records if they are larger.
func NewSorter(memory int) *Sorter { return &Sorter{memory: memory, file: &scratch.File{}} }

// Len is the number of records that were added.
func (s *Sorter) Len() int64 { return s.count }

// Add copies a record.
func (s *Sorter) Add(key, value []byte) error {
	size, room := headerBytes+len(key)+len(value), s.memory*2/5
	if b := s.filling; b.count > 0 && (len(b.data)+size > room || 2*entryBytes*b.count >= s.memory/5) {
		if err := s.spill(); err != nil {
			return err
		}
	}
	if data := s.filling.data; len(data)+size > max(cap(data), smallBatch) {
		s.filling.data = slices.Grow(data, max(size, room-len(data)))
	}
	s.filling.data = appendRecord(s.filling.data, key, value)
	s.filling.count++
	s.count++
	return nil
}

// spill has the filling batch written while the next one fills.
func (s *Sorter) spill() error {
	if err := s.wait(); err != nil {
		return err
	}
	s.full, s.filling = s.filling, batch{data: s.full.data[:0]}
	written := make(chan error, 1)
	s.written = written
	go func() { written <- s.writeRun() }()
	return nil
}

func (s *Sorter) wait() (err error) {
	if s.written != nil {
		err, s.written = <-s.written, nil
	}
	return err
}

func (s *Sorter) newRun(to *scratch.File) runWriter {
	s.block = slices.Grow(s.block[:0], min(maxBlock, s.memory/8))
	return newRunWriter(to, s.block)
}

func (s *Sorter) writeRun() error {
	out := s.newRun(s.file)
	for _, e := range s.index.sort(s.full) {
		if err := out.write(s.full.data[e.at:][:e.size]); err != nil {
			return err
		}
	}
	err := out.flush()
	s.runs = append(s.runs, out.run)
	return err
}

// Sorted returns all the records so far. They need no scratch space if they fit in one batch.
func (s *Sorter) Sorted(ctx context.Context) (*Merger, error) {
	if err := s.wait(); err != nil {
		return nil, err
	}
	if len(s.runs) == 0 {
		sorted := make([]byte, 0, len(s.filling.data))
		for _, e := range s.index.sort(s.filling) {
			sorted = append(sorted, s.filling.data[e.at:][:e.size]...)
		}
		s.filling.data, s.index = sorted, index{}
		return newMerger([]cursor{{unread: sorted}})
	}
	s.full, s.filling = s.filling, batch{}
	err := s.writeRun()
	s.full, s.index = batch{}, index{}
	for err == nil && len(s.runs) > 1 && s.fitting(s.runs) < len(s.runs) {
		err = s.mergeRuns(ctx)
	}
	if err != nil {
		return nil, err
	}
	return s.merger(s.runs)
}

// fitting returns how many of the first runs can be merged at once within its memory.
func (s *Sorter) fitting(runs []run) int {
	needed := 0
	for i, r := range runs {
		needed += max(minBlock, r.largest)
		if needed > s.memory/4 {
			return i
		}
	}
	return len(runs)
}

func (s *Sorter) merger(runs []run) (*Merger, error) {
	cursors := make([]cursor, len(runs))
	for i, r := range runs {
		cursors[i] = cursor{from: s.file, run: r, buffer: make([]byte, max(minBlock, r.largest, min(maxBlock, s.memory/4/len(runs))))}
	}
	return newMerger(cursors)
}

// mergeRuns replaces the runs with fewer and longer ones.
func (s *Sorter) mergeRuns(ctx context.Context) error {
	merged := &scratch.File{}
	defer func() { merged.Close() }()
	var longer []run
	for runs := s.runs; len(runs) > 0; {
		count, out := min(max(2, s.fitting(runs)), len(runs)), s.newRun(merged)
		in, err := s.merger(runs[:count])
		for err == nil && ctx.Err() == nil {
			var record []byte
			record, err = in.nextRecord()
			if err == nil {
				err = out.write(record)
			}
		}
		if err == nil {
			return context.Cause(ctx)
		} else if err != io.EOF { //nolint:errorlint // A wrapped EOF is a file that was cut short.
			return err
		}
		if err := out.flush(); err != nil {
			return err
		}
		longer, runs = append(longer, out.run), runs[count:]
	}
	s.file, merged, s.runs = merged, s.file, longer
	return nil
}

// Close frees the sorter's memory and scratch space. It may be repeated.
func (s *Sorter) Close() {
	_ = s.wait() // Nothing that it wrote is needed.
	s.file.Close()
	*s = Sorter{memory: s.memory, count: s.count, file: s.file}
}
