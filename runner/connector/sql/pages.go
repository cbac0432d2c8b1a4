package sql

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/tranche-dev/tranche/runner/record"
)

const (
	firstPageRows = 512
	// pageBytes is what a page aims at. One that reaches twice that is cut short.
	pageBytes = 4 << 20
)

// pages reads a query in the order of its keys. Each page is a query of its own
// that starts after the last key, so nothing stays open while a chunk is written.
type pages struct {
	wanted selection
	schema *record.Schema
	names  string
	// keys are the key columns as SQL, and slots their places in a fetched row.
	keys  []string
	slots []int
	list  string

	at       *position
	limit    int
	adaptive bool
	page     [][]record.Value
	taken    int
	ended    bool
}

func openPages(ctx context.Context, wanted selection, keys []string, size int, at *position, first bool) (rows, *record.Schema, error) {
	columns, err := wanted.describe(ctx)
	if err != nil {
		return nil, nil, err
	}
	p := &pages{wanted: wanted, names: strings.Join(keys, ", "), list: "q.*", at: at, limit: size, adaptive: size == 0}
	if p.adaptive {
		p.limit = firstPageRows
	}
	if p.schema, err = schemaOf(columns); err != nil {
		return nil, nil, err
	}
	collated := false
	for i, key := range keys {
		slot, err := findKey(columns, key)
		if err != nil {
			return nil, nil, fmt.Errorf("keys: %w", err)
		}
		p.keys = append(p.keys, wanted.column(columns[slot].Name))
		collated = collated || columns[slot].Type == record.String || columns[slot].Type == record.Dynamic
		if wanted.syntax.Stored != nil {
			slot = len(columns) + i
		}
		p.slots = append(p.slots, slot)
	}
	if wanted.syntax.Stored != nil {
		p.list += ", " + wanted.stored(p.keys)
	}
	if first {
		err = p.survey(ctx, collated)
	}
	p.ended = len(at.End) == 0
	return p, p.schema, err
}

// survey checks the keys and notes the highest. Only the database can tell which
// collated keys are equal, such as "a" and "A"; the others are compared as they come.
func (p *pages) survey(ctx context.Context, collated bool) (err error) {
	if err := p.wanted.refuseNull(ctx, p.keys, p.names); err != nil {
		return err
	}
	list := p.wanted.stored(p.keys)
	if collated {
		key, err := p.wanted.first(ctx, list, "GROUP BY "+strings.Join(p.keys, ", ")+" HAVING count(*) > 1")
		if err != nil {
			return err
		}
		if key != nil {
			return p.repeated(key)
		}
	}
	p.at.End, err = p.wanted.first(ctx, list, "ORDER BY "+strings.Join(p.keys, " DESC, ")+" DESC")
	return err
}

func (p *pages) repeated(key []record.Value) error {
	return fmt.Errorf("two rows have the key (%s) = %s, so one could be lost between pages; add a column to keys that makes it unique",
		p.names, record.ListValue(key))
}

// next yields a row only when it has seen the one after it. A checkpoint thus
// never falls between two rows with one key.
func (p *pages) next(ctx context.Context) ([]record.Value, error) {
	if p.taken >= len(p.page)-1 && !p.ended {
		if err := p.fetch(ctx); err != nil {
			return nil, err
		}
	}
	if p.taken == len(p.page) {
		return nil, io.EOF
	}
	row := p.page[p.taken]
	same := p.taken+1 < len(p.page)
	for _, slot := range p.slots {
		if row[slot].IsNull() {
			return nil, nullKey(p.names)
		}
		same = same && row[slot].Equal(p.page[p.taken+1][slot])
	}
	if same {
		return nil, p.repeated(p.appendKey(nil, row))
	}
	p.taken++
	p.at.Last = p.appendKey(p.at.Last[:0], row)
	return slices.Clip(row[:p.schema.Len()]), nil
}

func (p *pages) appendKey(key, row []record.Value) []record.Value {
	for _, slot := range p.slots {
		key = append(key, row[slot])
	}
	return key
}

var errPageFull = errors.New("the page is full")

// fetch reads a page and one more row, which the next page will begin with.
func (p *pages) fetch(ctx context.Context) error {
	wanted := p.wanted
	if len(p.at.Last) > 0 {
		wanted = wanted.comparing(p.keys, ">", p.at.Last)
	}
	wanted = wanted.comparing(p.keys, "<=", p.at.End)
	clear(p.page)
	p.page, p.taken = p.page[:0], 0
	weight := 0
	err := wanted.run(ctx, p.list, "ORDER BY "+strings.Join(p.keys, ", ")+" LIMIT "+strconv.Itoa(p.limit+1), Receiver{
		Columns: func(columns []Column) error {
			if wanted.syntax.Stored != nil {
				columns = columns[:len(columns)-len(p.keys)]
			}
			if !slices.Equal(namesOf(columns), p.schema.Names()) {
				return errColumnsChanged
			}
			return nil
		},
		Row: func(values []record.Value) error {
			p.page, weight = append(p.page, values), weight+record.Record{Values: values}.Weight()
			if p.adaptive && weight > 2*pageBytes && len(p.page) > 1 {
				return errPageFull
			}
			return nil
		},
	})
	if err != nil && !errors.Is(err, errPageFull) {
		p.page = nil
		return err
	}
	if p.ended = err == nil && len(p.page) <= p.limit; p.adaptive && !p.ended {
		p.limit = max(1, len(p.page)*pageBytes/weight)
	}
	return nil
}

func (p *pages) close() { p.page = nil }
