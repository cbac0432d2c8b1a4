package parquet

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/tranche-dev/tranche/internal/file/typed"
	"github.com/tranche-dev/tranche/runner/record"
)

// rows implements [typed.Rows]. It puts nested values together again from their leaves' levels.
type rows struct {
	*table
	slots []int
	// columns has one for each leaf that is read, and nil for the others.
	columns []*column
	fetch   int
	held    int
	// row is the next, and end that at which the columns' group ends.
	row, end int64
	arena    record.Arena

	// values and bytes count those of the row. fault is the first in a column, and failure ends the reading.
	values, bytes  int
	fault, failure error
}

func (t *table) Rows(slots []int) (typed.Rows, error) {
	const fetchedTogether, least, most = 16 << 20, 32 << 10, 2 << 20
	r, count := &rows{table: t, slots: slots, columns: make([]*column, len(t.leaves))}, 0
	for _, slot := range slots {
		for i := t.root.children[slot].first; i < t.root.children[slot].end; i++ {
			r.columns[i], count = &column{leaf: t.leaves[i], held: &r.held}, count+1
		}
	}
	r.fetch = min(max(fetchedTogether/max(count, 1), least), most)
	return r, nil
}

func (r *rows) Close() error { return nil }

var errLevels = errors.New("its columns do not agree on their rows")

// startGroup moves the columns to the group that begins at the next row.
func (r *rows) startGroup() error {
	group := r.groupOf(r.row)
	if group == len(r.groups) {
		return io.EOF
	}
	r.end, r.held = r.ends[group], 0
	for i, c := range r.columns {
		if c == nil {
			continue
		}
		c.pageSize = 0
		if err := c.start(r.data, &r.groups[group].Chunks[i], r.fetch); err != nil {
			return fmt.Errorf("column %q: %w", c.path, err)
		}
	}
	return nil
}

func (r *rows) Next(values []record.Value, faults []error) error {
	if r.row == r.end {
		if err := r.startGroup(); err != nil {
			return err
		}
	}
	r.values, r.bytes = 0, 0
	for _, slot := range r.slots {
		r.fault = nil
		values[slot] = r.read(r.root.children[slot], 0)
		faults[slot] = r.fault
	}
	if r.row++; r.row == r.end && r.failure == nil {
		for _, c := range r.columns {
			if c != nil && (c.next < c.count || c.unread > 0) {
				return errLevels
			}
		}
	}
	return r.failure
}

func (r *rows) Skip(count int64) error {
	to := r.row + count
	if group := r.groupOf(to); group > 0 && r.ends[group-1] >= r.end {
		r.row, r.end = r.ends[group-1], r.ends[group-1]
	}
	values, faults := make([]record.Value, len(r.root.children)), make([]error, len(r.root.children))
	for r.row < to {
		if err := r.Next(values, faults); err != nil {
			return err
		}
	}
	return nil
}

// more reports whether a column has another value in its group.
func (r *rows) more(c *column) bool {
	if c.next < c.count || r.failure != nil {
		return r.failure == nil
	}
	more, err := c.turn()
	r.failure = err
	return more
}

// peek returns the definition level of a column's next value, which must be there and have that repetition level.
func (r *rows) peek(c *column, repetition uint8) uint8 {
	if !r.more(c) || c.repetition > 0 && c.repetitions[c.next] != repetition {
		r.failure = cmp.Or(r.failure, errLevels)
		return 0
	}
	if c.definition == 0 {
		return 0
	}
	return c.definitions[c.next]
}

// passNothing moves each of a node's columns past a null or an empty list.
func (r *rows) passNothing(n *node, repetition, definition uint8) {
	for _, c := range r.columns[n.first:n.end] {
		if r.peek(c, repetition) != definition || definition < n.floor {
			r.failure = cmp.Or(r.failure, errLevels)
		}
		c.next++
	}
}

func (r *rows) noting(v record.Value, fault error) record.Value {
	if fault != nil && r.fault == nil {
		r.fault = fault
	}
	return v
}

func (r *rows) read(n *node, repetition uint8) record.Value {
	lead := r.columns[n.first]
	definition := r.peek(lead, repetition)
	if r.values++; r.values > typed.MaxValues+len(r.leaves) {
		r.failure = typed.Unsupported{Err: typed.ErrTooManyValues}
	}
	switch {
	case r.failure != nil:
		return record.Value{}
	case definition < n.present:
		r.passNothing(n, repetition, definition)
		return record.Value{}
	case n.children == nil:
		return r.readLeaf(lead)
	case n.schema != nil:
		values := make([]record.Value, len(n.children))
		for i, child := range n.children {
			values[i] = r.read(child, repetition)
		}
		return record.ObjectValue(record.Record{Schema: n.schema, Values: values})
	}
	var items []record.Value
	if definition == n.present {
		r.passNothing(n, repetition, definition)
	}
	for another := definition > n.present; another; another = r.more(lead) && lead.repetitions[lead.next] == n.repetition {
		for _, child := range n.children {
			items = append(items, r.read(child, repetition))
		}
		repetition = n.repetition
	}
	if n.shape.IsMap() {
		return r.noting(typed.Map(items))
	}
	return record.ListValue(items)
}

func (r *rows) readLeaf(c *column) record.Value {
	var stored []byte
	if c.indexed {
		stored = c.at(&c.dictionary, int(c.indexes[c.nextValue]))
	} else {
		stored = c.at(&c.values, c.nextValue)
	}
	c.next, c.nextValue = c.next+1, c.nextValue+1
	switch r.bytes += len(stored); {
	case r.bytes > 2*typed.MaxRecordBytes: // Numbers may take more room here than where they were measured.
		r.failure = typed.Unsupported{Err: typed.ErrTooLarge}
		return record.Value{}
	case c.value != nil:
		return r.noting(c.value(stored))
	case utf8.Valid(stored):
		return record.QuotedValue(r.arena.String(stored))
	}
	return r.noting(typed.String(stored))
}
