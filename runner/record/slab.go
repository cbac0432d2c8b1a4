package record

import (
	"slices"
	"strings"
	"sync"
	"unsafe"
)

// Slab hands out the values of records, from those that [Recycle] has taken back
// if there are any. The zero Slab is ready for use by one goroutine.
type Slab struct {
	spare *spareRows
	// misses counts the rows that were allocated.
	misses uint
}

// spareRows are rows of one width, each known by its first value.
type spareRows struct {
	width, count int
	rows         [batchRows]*Value
}

// batchRows is how many rows a slab takes from the pool at once, and how many it allocates before it asks again.
const batchRows = 62

// spares holds batches by the width of their rows, and the empty ones at zero.
var spares [512]sync.Pool

// Take returns n null values.
func (s *Slab) Take(n int) []Value {
	if (s.spare == nil || s.spare.width != n) && !s.refill(n) {
		return make([]Value, n)
	}
	batch := s.spare
	batch.count--
	row := unsafe.Slice(batch.rows[batch.count], n) //nolint:gosec // That is the row's own length.
	batch.rows[batch.count] = nil
	if batch.count == 0 {
		s.spare = nil
		spares[0].Put(batch)
	}
	clear(row)
	return row
}

func (s *Slab) refill(n int) bool {
	if n > 0 && n < len(spares) && s.misses%batchRows == 0 {
		if batch, found := spares[n].Get().(*spareRows); found {
			s.spare = batch
			return true
		}
	}
	s.misses++
	return false
}

// Recycle gives the memory of records' values to later ones, which spares the collector most of its work. It is for
// [runner.ChunkStep.Recycle]. Each record's values must be its own, or the very ones of the record that it was made from.
func Recycle(in, out []Record, from []int) {
	var batch *spareRows
	// Backwards, so that the rows are taken in the order in which they lie in memory.
	for i := range slices.Backward(out) {
		if row := out[i].Values; unsafe.SliceData(row) != unsafe.SliceData(in[from[i]].Values) { //nolint:gosec // It only compares.
			batch = batch.with(row)
		}
	}
	for i := range slices.Backward(in) {
		batch = batch.with(in[i].Values)
	}
	batch.release()
}

// with returns a batch that has the row too.
func (batch *spareRows) with(row []Value) *spareRows {
	if len(row) == 0 || len(row) >= len(spares) {
		return batch
	}
	if batch == nil || batch.count == batchRows || batch.width != len(row) {
		batch.release()
		var found bool
		if batch, found = spares[0].Get().(*spareRows); !found {
			batch = new(spareRows)
		}
		batch.width = len(row)
	}
	batch.rows[batch.count] = &row[0]
	batch.count++
	return batch
}

func (batch *spareRows) release() {
	if batch != nil {
		spares[batch.width].Put(batch)
	}
}

// Arena hands out many short strings from one allocation.
type Arena struct{ block strings.Builder }

// String returns a copy of b.
func (a *Arena) String(b []byte) string {
	const blockSize = 32 << 10
	if len(b) > blockSize/8 {
		return string(b)
	}
	if len(b) > a.block.Cap()-a.block.Len() {
		a.block.Reset()
		a.block.Grow(blockSize)
	}
	start := a.block.Len()
	a.block.Write(b)
	return a.block.String()[start:]
}
