package shape

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

const maxGroupBytes = 128 << 20

// ErrGroupedQueue refuses to group a queue, whose open group would be acknowledged unwritten.
var ErrGroupedQueue = errors.New("a queue's messages cannot be grouped, as they have no lasting order; load them into a table first")

// Reader is a reader that knows its schema once it is open.
type Reader interface {
	runner.Reader[record.Record]
	record.Source
}

// Grouped returns the schema of the groups of rows, and the slots of their keys in a row.
func Grouped(opts options.GroupBy, row *record.Schema) (*record.Schema, []int, error) {
	if slices.Contains(opts.Keys, opts.Into) {
		return nil, nil, fmt.Errorf("into: %q is one of the keys", opts.Into)
	}
	slots, err := slotsOf(opts.Keys, row)
	if err != nil {
		return nil, nil, fmt.Errorf("keys: %w", err)
	}
	var fields []record.Field
	for _, slot := range slots {
		fields = append(fields, row.Fields()[slot])
	}
	return record.NewSchema(append(fields, record.Field{Name: string(opts.Into), Type: record.List, Elements: row})...), slots, nil
}

// Group returns a reader whose items are runs of rows with equal keys. It fails if it
// sees a key return. It resumes if rows does, and never in the middle of a group.
func Group(rows Reader, opts options.GroupBy) Reader {
	g := &grouper{rows: rows, opts: opts, seen: newSeenKeys()}
	g.locator, _ = runner.As[runner.Locator](rows)
	if g.stream, _ = runner.As[runner.Stream](rows); g.stream != nil {
		return groupStream{g}
	}
	return g
}

type grouper struct {
	rows    Reader
	opts    options.GroupBy
	stream  runner.Stream
	locator runner.Locator

	row, schema *record.Schema
	keys        []int
	seen        *seenKeys

	// open is the group that is being gathered.
	open struct {
		rows   []record.Value
		where  runner.Location
		weight int
	}
	at position
	// bad counts the unreadable rows since at.Rows.
	bad   int
	ended bool

	where  runner.Location
	weight int
}

// position is where the open group began.
type position struct {
	Rows runner.State `json:"rowsBeforeGroup,omitempty"`
	// Reported is how many unreadable rows after that have been passed on.
	Reported int `json:"reportedInGroup"`
}

func (g *grouper) Unwrap() any               { return g.rows }
func (g *grouper) Location() runner.Location { return g.where }
func (g *grouper) Weight() int               { return g.weight }

func (g *grouper) Schema() *record.Schema {
	_ = g.bind() // Open or Read reports it.
	return g.schema
}

func (g *grouper) bind() (err error) {
	if g.schema == nil {
		g.row = g.rows.Schema()
		if g.schema, g.keys, err = Grouped(g.opts, g.row); err != nil {
			return runner.WithReason(runner.ReasonInvalidJob, fmt.Errorf("groupBy: %w", err))
		}
	}
	return nil
}

func (g *grouper) Read(ctx context.Context) (record.Record, error) {
	for !g.ended {
		// Only the row after it shows that a group has ended, so any row may be the place to resume at.
		before, err := g.save(ctx)
		if err != nil {
			return record.Record{}, err
		}
		row, err := g.rows.Read(ctx)
		if g.locator != nil {
			g.where = g.locator.Location()
		}
		switch {
		case err == io.EOF: //nolint:errorlint // A wrapped EOF is a lost connection.
			return g.finish(ctx)
		case runner.IsBadItem(err):
			if g.bad++; g.bad <= g.at.Reported {
				continue
			}
			g.at.Reported = g.bad
			return record.Record{}, err
		case err != nil:
			return record.Record{}, err
		}
		if err := g.bind(); err != nil {
			return record.Record{}, err
		}
		if row = row.As(g.row); g.belongs(row) {
			if err := g.add(row, g.where); err != nil {
				return record.Record{}, err
			}
			continue
		}
		where := g.where
		return g.cut(before), g.add(row, where)
	}
	return record.Record{}, io.EOF
}

func (g *grouper) save(ctx context.Context) (runner.State, error) {
	if g.stream == nil {
		return nil, nil
	}
	return g.stream.Save(ctx)
}

func (g *grouper) belongs(row record.Record) bool {
	return len(g.open.rows) == 0 || !slices.ContainsFunc(g.keys, func(slot int) bool {
		return !row.Values[slot].Equal(g.open.rows[0].Object().Values[slot])
	})
}

func (g *grouper) add(row record.Record, where runner.Location) error {
	if len(g.open.rows) == 0 {
		if !g.seen.add(row, g.keys) {
			g.where = where
			return g.unsorted(row)
		}
		g.open.where = where
	}
	g.open.rows = append(g.open.rows, record.ObjectValue(row))
	if g.open.weight += row.Weight(); g.open.weight > maxGroupBytes {
		return fmt.Errorf("groupBy: a group has reached %d rows and the limit of %d MB; add a key, or aggregate in the query", len(g.open.rows), maxGroupBytes>>20)
	}
	return nil
}

func (g *grouper) unsorted(row record.Record) error {
	key := make([]string, len(g.keys))
	for i, slot := range g.keys {
		key[i] = fmt.Sprintf("%s = %.80s", g.opts.Keys[i], row.Values[slot].AppendJSON(nil))
	}
	return fmt.Errorf("groupBy: %s comes again after its group has ended; sort the input by the keys, or load it into a table and read that in their order, "+
		"and start over, as a restart would keep the incomplete group", strings.Join(key, ", "))
}

// cut ends the open group. The next one begins at a state of the rows.
func (g *grouper) cut(next runner.State) record.Record {
	values := make([]record.Value, 0, len(g.keys)+1)
	for _, slot := range g.keys {
		values = append(values, g.open.rows[0].Object().Values[slot])
	}
	item := record.Record{Schema: g.schema, Values: append(values, record.ListValue(g.open.rows)), Origin: g.open.where}
	g.where, g.weight = g.open.where, g.open.weight
	g.open.rows, g.open.weight, g.at, g.bad = nil, 0, position{Rows: next}, 0
	return item
}

func (g *grouper) finish(ctx context.Context) (record.Record, error) {
	end, err := g.save(ctx)
	if err != nil {
		return record.Record{}, err
	}
	if g.ended = true; len(g.open.rows) > 0 {
		return g.cut(end), nil
	}
	g.at = position{Rows: end}
	return record.Record{}, io.EOF
}

// groupStream is a grouper whose rows can resume.
type groupStream struct{ *grouper }

func (g groupStream) Open(ctx context.Context, state runner.State) (err error) {
	if _, isQueue := runner.As[runner.Queue](g.rows); isQueue {
		return runner.WithReason(runner.ReasonInvalidJob, ErrGroupedQueue)
	}
	g.open.rows, g.open.weight, g.at, g.bad, g.ended = nil, 0, position{}, 0, false
	g.seen = newSeenKeys() // The groups since the checkpoint are read again.
	if json.Unmarshal(state, &g.at) != nil || g.at.Reported == 0 {
		g.at = position{Rows: state}
	}
	if err := g.stream.Open(ctx, g.at.Rows); err != nil {
		return err
	}
	if g.rows.Schema().Len() > 0 { // An empty input may have no fields.
		err = g.bind()
	}
	if err == nil {
		g.at.Rows, err = g.stream.Save(ctx)
	}
	if err != nil {
		_ = g.stream.Close() // The first error says more.
	}
	return err
}

// Save gives the rows' own state wherever that says all, as it does at their end.
func (g groupStream) Save(context.Context) (runner.State, error) {
	if g.at.Reported == 0 {
		return g.at.Rows, nil
	}
	return json.Marshal(g.at)
}

func (g groupStream) Close() error { return g.stream.Close() }
