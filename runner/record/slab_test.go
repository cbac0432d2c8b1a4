package record_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tranche-dev/tranche/runner/record"
)

func TestRecycledRowsAreNullAndNeverHandedOutTwice(t *testing.T) {
	const width, rows = 37, 500
	var all sync.WaitGroup
	for worker := range int64(4) {
		all.Go(func() {
			var slab record.Slab
			seen, reused := map[*record.Value]bool{}, 0
			take := func(width int, mark int64) record.Record {
				values := slab.Take(width)
				assert.Equal(t, make([]record.Value, width), values)
				if seen[&values[0]] {
					reused++
				}
				seen[&values[0]] = true
				values[0], values[width-1] = record.IntValue(mark), record.IntValue(worker)
				return record.Record{Values: values}
			}
			for range 20 {
				in := make([]record.Record, rows)
				for i := range in {
					in[i] = take(width, int64(i))
				}
				var out []record.Record
				var from []int
				for i := 0; i+2 < rows; i += 3 { // Items are filtered, kept as they are, or made anew.
					out, from = append(out, in[i+1], take(width+1, 0)), append(from, i+1, i+2)
				}
				for i, item := range in {
					if item.Values[0].Int() != int64(i) || item.Values[width-1].Int() != worker {
						t.Errorf("row %d of worker %d is also another's", i, worker)
					}
				}
				record.Recycle(in, out, from)
			}
			assert.Positive(t, reused)
		})
	}
	all.Wait()
}
