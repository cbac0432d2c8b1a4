package sql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/runner/record"
)

const (
	firstPageRows = 512
	pageBytes     = 5 << 20
)

// pages reads a query in the order of its keys. Each page is a query of its own
// that starts after the last key, so no cursor stays open from chunk to chunk.
type pages struct {
	wanted selection
	schema *record.Schema
	names  string
	// keys are the key columns as SQL, and slots their places in a fetched row.
	keys  []string
	slots []int
	list  string

	at *position
	// adaptive pages choose their size, and are fetched while those before them are read.
	adaptive bool
	// bytes is what such a page aims at. One that reaches twice that is cut short.
	bytes int
	page  page
	taken int
	// following is the row at taken, once it has been looked at.
	following []record.Value
	ahead     *prefetcher
}

type page struct {
	// rows end with the first of the next page, unless this is the last.
	rows *sqldriver.Page
	last bool
	// The next page begins after the key end, and has the size nextLimit.
	end       []record.Value
	nextLimit int
	err       error
}

func openPages(ctx context.Context, wanted selection, keys []string, size int, at *position, first bool) (rows, *record.Schema, error) {
	columns, err := wanted.describe(ctx)
	if err != nil {
		return nil, nil, err
	}
	p := &pages{wanted: wanted, names: strings.Join(keys, ", "), list: "q.*", at: at, adaptive: size == 0, bytes: pageBytes}
	p.page.rows, p.page.nextLimit = &sqldriver.Page{}, cmp.Or(size, firstPageRows)
	p.schema, err = schemaOf(columns)
	if err != nil {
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
		err = p.checkKeys(ctx, collated)
	}
	p.page.last = len(at.End) == 0
	return p, p.schema, err
}

// checkKeys checks the keys and notes the highest. Only the database can tell which
// collated keys are equal, such as "a" and "A"; the others are compared as they come.
func (p *pages) checkKeys(ctx context.Context, collated bool) (err error) {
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
	return cmp.Or(err, p.checkLength(p.at.End))
}

// checkLength refuses a key of which the database sorts only the start, though it compares all.
func (p *pages) checkLength(key []record.Value) error {
	limit := p.wanted.syntax.MaxKeyBytes
	if limit > 0 && slices.ContainsFunc(key, func(v record.Value) bool { return v.Weight()-record.Value{}.Weight() > limit }) {
		return failure.BadKey("a key (%s) is longer than the %d bytes that the database sorts by, so rows could be lost between pages; "+
			"choose other keys, or none", p.names, limit)
	}
	return nil
}

func (p *pages) repeated(key []record.Value) error {
	return failure.BadKey("two rows have the key (%s) = %s, so one could be lost between pages; add a column to keys that makes it unique",
		p.names, record.ListValue(key))
}

// next yields a row only when it has seen the one after it. A checkpoint thus
// never falls between two rows with one key.
func (p *pages) next(ctx context.Context) ([]record.Value, error) {
	if p.taken >= p.page.rows.Len()-1 && !p.page.last {
		if err := p.turn(ctx); err != nil {
			return nil, err
		}
	}
	if p.taken == p.page.rows.Len() {
		return nil, io.EOF
	}
	row, same := p.following, p.taken+1 < p.page.rows.Len()
	if same {
		p.following = p.page.rows.Take(p.taken + 1)
	}
	for _, slot := range p.slots {
		if row[slot].IsNull() {
			return nil, nullKey(p.names)
		}
		same = same && row[slot].Equal(p.following[slot])
	}
	if same {
		return nil, p.repeated(p.appendKey(nil, row))
	}
	p.taken++
	p.at.Last = p.appendKey(p.at.Last[:0], row)
	return slices.Clip(row[:p.schema.Len()]), p.checkLength(p.at.Last)
}

// turn moves on to the next page.
func (p *pages) turn(ctx context.Context) error {
	var next page
	if p.ahead == nil {
		next = p.fetch(ctx, p.at.Last, p.page.nextLimit, &sqldriver.Page{}, func() {})
	} else {
		next = p.ahead.next(ctx)
	}
	switch {
	case next.err != nil:
		p.stopFetching()
		return next.err
	case p.ahead != nil:
		p.ahead.spare <- p.page.rows
	case p.adaptive && !next.last:
		p.ahead = p.prefetch(ctx, next)
	}
	if p.page, p.taken = next, 0; next.rows.Len() > 0 {
		p.following = next.rows.Take(0)
	}
	return nil
}

func (p *pages) stopFetching() {
	if p.ahead != nil {
		p.ahead.stop()
		p.ahead = nil
	}
}

func (p *pages) appendKey(key, row []record.Value) []record.Value {
	for _, slot := range p.slots {
		key = append(key, row[slot])
	}
	return key
}

// fetch reads the page after a key, and one more row. It calls answered when the server begins to send them.
func (p *pages) fetch(ctx context.Context, after []record.Value, limit int, rows *sqldriver.Page, answered func()) page {
	wanted := p.wanted
	if len(after) > 0 {
		wanted = wanted.comparing(p.keys, ">", after)
	}
	wanted = wanted.upTo(p.keys, p.at.End)
	if rows.Reset(); p.adaptive {
		rows.Limit = 2 * p.bytes
	}
	err := wanted.run(ctx, p.list, "ORDER BY "+strings.Join(p.keys, ", ")+" LIMIT "+strconv.Itoa(limit+1), sqldriver.Receiver{
		Columns: func(columns []sqldriver.Column) error {
			if answered(); wanted.syntax.Stored != nil {
				columns = columns[:len(columns)-len(p.keys)]
			}
			if !slices.Equal(namesOf(columns), p.schema.Names()) {
				return errColumnsChanged
			}
			return nil
		},
		Row: rows.Add, Page: rows,
	})
	if err != nil && !errors.Is(err, sqldriver.ErrPageFull) {
		return page{err: err}
	}
	fetched := page{rows: rows, last: err == nil && rows.Len() <= limit, nextLimit: limit}
	if p.adaptive && !fetched.last {
		fetched.end, fetched.nextLimit = p.appendKey(nil, rows.Row(rows.Len()-2)), max(1, rows.Len()*p.bytes/rows.Weight())
	}
	return fetched
}

func (p *pages) close() {
	p.stopFetching()
	p.page, p.taken, p.following = page{rows: &sqldriver.Page{}}, 0, nil
}
