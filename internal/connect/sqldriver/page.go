package sqldriver

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/tranche-dev/tranche/runner/record"
)

// ErrPageFull ends a query whose [Page] weighs enough.
var ErrPageFull = errors.New("the page is full")

// Page holds the rows of a result. A driver may leave them as they were sent: they then take a third of the
// memory, and are decoded by the CPU that goes on to use them. The zero Page is empty, and has no limit.
type Page struct {
	// Limit is the weight past which a page of several rows is full.
	Limit int
	// Decode makes values of the fields that were given to [Page.AddRaw]. It must not keep them.
	Decode func(fields [][]byte) []record.Value

	weight int
	rows   [][]record.Value
	// raw holds each field after its length, and ends the places at which the rows end.
	raw    []byte
	ends   []int
	fields [][]byte
}

const nullLength = math.MaxUint32

// Reset empties the page, but keeps its memory.
func (p *Page) Reset() {
	clear(p.rows)
	*p = Page{Limit: p.Limit, rows: p.rows[:0], raw: p.raw[:0], ends: p.ends[:0]}
}

// Add adds a row, and returns [ErrPageFull] if it is to be the last.
func (p *Page) Add(values []record.Value) error {
	p.rows = append(p.rows, values)
	return p.grow(record.Record{Values: values}.Weight())
}

// AddRaw is [Page.Add] for a row that is not decoded, in which nil is NULL. A page has rows of only one kind.
func (p *Page) AddRaw(fields [][]byte) error {
	raw := p.raw
	for _, field := range fields {
		length := uint32(len(field))
		if field == nil {
			length = nullLength
		}
		raw = append(binary.LittleEndian.AppendUint32(raw, length), field...)
	}
	weight := 2 * (len(raw) - len(p.raw) + 8) // Growing a slice leaves as much behind.
	p.raw, p.ends = raw, append(p.ends, len(raw))
	return p.grow(weight)
}

func (p *Page) grow(weight int) error {
	p.weight += weight
	if p.Limit > 0 && p.weight > p.Limit && p.Len() > 1 {
		return ErrPageFull
	}
	return nil
}

// Len counts the rows.
func (p *Page) Len() int { return len(p.rows) + len(p.ends) }

// Weight is roughly how many bytes of memory the rows hold.
func (p *Page) Weight() int { return p.weight }

// Row returns the values of a row.
func (p *Page) Row(i int) []record.Value {
	if len(p.rows) > 0 {
		return p.rows[i]
	}
	rest, fields := p.raw[:p.ends[i]], p.fields[:0]
	if i > 0 {
		rest = rest[p.ends[i-1]:]
	}
	for len(rest) > 0 {
		length := binary.LittleEndian.Uint32(rest)
		if rest = rest[4:]; length == nullLength {
			fields = append(fields, nil)
		} else {
			fields, rest = append(fields, rest[:length]), rest[length:]
		}
	}
	p.fields = fields
	return p.Decode(fields)
}

// Take is [Page.Row] for a row that is not asked for again.
func (p *Page) Take(i int) []record.Value {
	values := p.Row(i)
	if len(p.rows) > 0 {
		p.rows[i] = nil
	}
	return values
}
