package sql

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/tranche-dev/tranche/internal/connect/digests"
	"github.com/tranche-dev/tranche/internal/inherit"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

const (
	// maxSeen bounds the rows that are remembered one by one. Half are kept for those that may not join the crowd.
	maxSeen = 4000
	// newestListed is how many of the highest rows stay out of an appending step's crowd, as late rows fall among them.
	newestListed = 1000
)

// memory says which rows have been written: those below the floor, those seen, and the crowd.
type memory struct {
	Times bool `json:"times,omitempty"`
	horizon
	// Top is the highest value that the pass saw when it began.
	Top   point  `json:"top"`
	Marks []mark `json:"marks,omitempty"`
	// Digested are the columns, with their types, that the digests cover.
	Digested []string     `json:"digested,omitempty"`
	Seen     digests.List `json:"seen,omitempty"`
	Crowd    *crowd       `json:"crowd,omitempty"`
}

// crowd is the rows that are too many to list, as after a bulk load. Their cursors lie below Below, and their keys up to End.
type crowd struct {
	Below  point           `json:"below"`
	End    record.Stored   `json:"end"`
	Rows   int64           `json:"rows"`
	Sketch *digests.Sketch `json:"sketch,omitempty"`
}

// firstMemory is that of a step that has written nothing.
func firstMemory(from string) (memory, error) {
	m := memory{horizon: horizon{nowhere, nowhere}}
	if from == "" {
		return m, nil
	}
	if n, err := strconv.ParseInt(from, 10, 64); err == nil {
		m.Floor = point(n)
		return m, nil
	}
	start, err := record.Parse(record.Timestamp, from)
	if err != nil || start.IsNull() {
		return m, fmt.Errorf("from must be a whole number, or a time such as 2026-12-31 or 2026-12-31T23:00:00Z, and is %q", from)
	}
	m.Times, m.Floor = true, pointAt(start.Time())
	return m, nil
}

// pass reads the rows from the memory's floor up, in the order of their keys, and builds the next memory.
// It goes through the keys of the memory's crowd first, and then drops that crowd.
type pass struct {
	Next memory `json:"next"`
	// JoinBelow is the point below which rows may join the next crowd.
	JoinBelow point `json:"joinBelow"`
	// End is the highest key when the pass began.
	End    record.Stored `json:"end,omitempty"`
	Paging position      `json:"paging"`
	// Strangers are the rows that have appeared or changed within the crowd's range, and are yet to be written.
	Strangers digests.List `json:"strangers,omitempty"`
	// Met counts the rows of the memory's list that have come by, and Held those that are left for a later run.
	Met  int   `json:"met,omitempty"`
	Held int64 `json:"held,omitempty"`
}

// scan is the open part of a pass.
type scan struct {
	rows
	// old and coming digest a row for the memory and for the next one.
	old, coming digester
}

// digester digests some of a row's values.
type digester struct {
	slots   []int
	scratch []byte
}

func (d *digester) of(row []record.Value) uint64 {
	d.scratch = d.scratch[:0]
	for _, slot := range d.slots {
		d.scratch = appendIdentity(d.scratch, row[slot:slot+1])
	}
	return xxhash.Sum64(d.scratch)
}

// columns spells the schema's, as for [memory.Digested].
func (r *IncrementalReader) columns() (all []string) {
	for _, field := range r.schema.Fields() {
		all = append(all, field.Name+" "+field.Type.String())
	}
	return all
}

// digester has a slot of -1 for a column that is gone.
func (r *IncrementalReader) digester(columns []string) (d digester) {
	all := r.columns()
	for _, column := range columns {
		d.slots = append(d.slots, slices.Index(all, column))
	}
	return d
}

// versionColumns returns the columns in which a row must differ to be written again. That is any, as it may change twice
// within one tick of the cursor. But a cursor that is a key counts new rows, and each is appended only once.
func (r *IncrementalReader) versionColumns() (columns []string) {
	all, names := r.columns(), r.schema.Names()
	for _, key := range r.plain.keys {
		if slot, err := findColumn(names, key); err == nil { // Paging reports the error.
			columns = append(columns, all[slot])
		}
	}
	if r.appends && slices.Contains(columns, all[r.cursor.slot]) {
		return columns
	}
	return all
}

// checkColumns has a step that only overwrites begin again if the columns have changed, so that old rows get the new ones.
// One that appends drops the digests, and any pass, if a column that they cover is gone.
func (r *IncrementalReader) checkColumns(ctx context.Context) error {
	m, needed := &r.at.Memory, []string{}
	if !r.appends {
		last := m.Digested
		if r.at.Pass != nil {
			last = r.at.Pass.Next.Digested
		}
		if last != nil && !slices.Equal(last, r.columns()) {
			r.beginAgain(ctx, "the query's columns have changed")
		}
		return nil
	}
	if len(m.Seen) > 0 || m.Crowd != nil {
		needed = m.Digested
	}
	if r.at.Pass != nil {
		needed = slices.Concat(needed, r.at.Pass.Next.Digested)
	}
	gone := slices.Index(r.digester(needed).slots, -1)
	if gone < 0 {
		return nil
	}
	err := inherit.Confirm(ctx, runner.ReasonInputChanged, fmt.Sprintf("the query has lost the column %q, so it cannot tell "+
		"which of the latest rows it has written; to begin after them, give a value of the cursor as incremental.from; "+
		"to write them again", needed[gone]), needed[gone])
	if err == nil {
		m.Seen, m.Crowd, r.at.Pass = nil, nil, nil
	}
	return err
}

func (r *IncrementalReader) beginPass(ctx context.Context) error {
	if err := r.checkColumns(ctx); err != nil {
		return err
	}
	m := &r.at.Memory
	switch {
	case m.Times == r.cursor.times:
	case m.Floor == nowhere:
		m.Times, m.Settled, m.Marks = r.cursor.times, nowhere, nil
	case r.cursor.blank:
		r.cursor.times = m.Times
	default:
		return fmt.Errorf("the cursor %s holds %s, and the value to go on from is not one; %s", r.cursor.name, r.cursor.holds(), orBeginAgain)
	}
	if err := r.cursor.check(ctx); err != nil {
		return err
	}
	p, err := r.planPass(ctx)
	if err != nil {
		return err
	}
	keys, _, err := openPages(ctx, r.cursor.from(m.Floor), r.plain.keys, 0, &p.Paging, true)
	if err != nil {
		return err
	}
	keys.close()
	p.End, r.at.Pass, r.at.Again = p.Paging.End, p, false
	if len(p.End) == 0 {
		m.Crowd = nil
	}
	if m.Crowd != nil {
		if err := r.survey(ctx); err != nil {
			return err
		}
	}
	return r.openScan(ctx)
}

// planPass finds the next horizon.
func (r *IncrementalReader) planPass(ctx context.Context) (*pass, error) {
	l, err := r.newLookout(ctx)
	if err != nil {
		return nil, err
	}
	newest, top, err := l.mark(ctx)
	if err == nil {
		err = r.checkNotBehind(ctx, top)
	}
	if err != nil {
		return nil, err
	}
	m := r.at.Memory
	p := &pass{Next: memory{Times: l.times, horizon: m.horizon, Top: top, Marks: m.Marks, Digested: r.versionColumns()}}
	if err := l.advance(ctx, &p.Next, newest); err != nil {
		return nil, err
	}
	if !r.appends { // Where the sketch cannot name the changes, all its rows are written again.
		p.JoinBelow = math.MaxInt64
		return p, nil
	}
	// Rows that are appended cannot be, so they join the crowd only once no others are expected among them.
	p.JoinBelow = p.Next.Settled
	if first := m.Settled == nowhere && len(m.Marks) == 0; first && !l.times && l.watcher == nil {
		p.JoinBelow = newest.Settled // Nothing tells how old the numbers are, and most must be old.
	}
	values, err := l.highest(ctx, l.from(m.Floor), newestListed)
	if err != nil || len(values) < newestListed {
		return p, err
	}
	lowest, err := l.pointOf(values[newestListed-1])
	p.JoinBelow = min(p.JoinBelow, lowest+1)
	return p, err
}

func (r *IncrementalReader) resumePass(ctx context.Context) error {
	if err := r.checkColumns(ctx); err != nil {
		return err
	}
	if r.at.Pass == nil {
		return r.beginPass(ctx)
	}
	return r.openScan(ctx)
}

// page opens some of the rows up to the pass's end.
func (r *IncrementalReader) page(ctx context.Context, wanted selection, at *position) error {
	_ = r.Close() // It cannot fail.
	m, p := &r.at.Memory, r.at.Pass
	if m.Crowd != nil { // Paging goes up to the crowd's last key, which may be higher than the pass's.
		var keys []string
		for _, key := range r.plain.keys {
			slot, err := findColumn(r.schema.Names(), key)
			if err != nil {
				return errColumnsChanged
			}
			keys = append(keys, wanted.column(r.schema.Names()[slot]))
		}
		wanted = wanted.upTo(keys, p.End)
	}
	paged, schema, err := openPages(ctx, wanted, r.plain.keys, r.plain.pageSize, at, false)
	if err != nil {
		return err
	}
	r.scan = &scan{paged, r.digester(m.Digested), r.digester(p.Next.Digested)}
	if !schema.Equal(r.schema) {
		return errColumnsChanged
	}
	return nil
}

func (r *IncrementalReader) openScan(ctx context.Context) error {
	m, p := &r.at.Memory, r.at.Pass
	floor := m.Floor
	p.Paging.End = p.End
	if m.Crowd != nil {
		p.Paging.End = m.Crowd.End
	}
	if m.Crowd != nil && len(p.Strangers) == 0 {
		floor = max(floor, m.Crowd.Below)
	}
	return r.page(ctx, r.cursor.from(floor), &p.Paging)
}

// survey finds the strangers among the crowd. It puts all the rows there into the next crowd, so that
// one which arrives during the rest of the pass is left out, and is a stranger to the next run.
func (r *IncrementalReader) survey(ctx context.Context) error {
	m, p := &r.at.Memory, r.at.Pass
	crowd := m.Crowd
	if err := r.page(ctx, r.cursor.compared(r.cursor.from(m.Floor), "<", crowd.Below), &position{End: crowd.End}); err != nil {
		return err
	}
	var count int64
	for {
		row, at, err := r.nextRow(ctx)
		if err == io.EOF { //nolint:errorlint // A wrapped EOF is a lost connection.
			break
		} else if err != nil {
			return err
		}
		if digest := r.scan.old.of(row); m.Seen.Has(digest) {
			p.Met++
		} else {
			crowd.Sketch.Remove(digest)
			count++
		}
		if at >= p.Next.Floor {
			p.join(at, r.scan.coming.of(row))
		}
	}
	strangers, named := crowd.Sketch.Strangers()
	p.Strangers, crowd.Sketch = strangers, nil
	switch {
	case named, count == 0:
		return nil
	case r.appends && count < crowd.Rows:
		return r.checkThinned(ctx)
	case r.appends:
		err := inherit.Confirm(ctx, runner.ReasonInputChanged, fmt.Sprintf("%s have changed or got others among them, while their "+
			"cursor stayed, which is too many to tell apart; %s; to write all of them again", crowd.tooMany(), orBeginAgain),
			fmt.Sprint(crowd.Below, crowd.Rows))
		if err != nil {
			return err
		}
	}
	m.Crowd, p.Next.Crowd, p.Met = nil, nil, 0
	return nil
}

func (c *crowd) tooMany() string {
	return fmt.Sprintf("more than %d of the last %d rows that were written", digests.Capacity, c.Rows)
}

// checkThinned is for a crowd that has lost too many rows for its sketch to show whether others have come. None can have with
// a time that has settled. But a loader may use its last batch number, day or second again, and only the user knows if it does.
func (r *IncrementalReader) checkThinned(ctx context.Context) error {
	m := &r.at.Memory
	fromClock := m.Times && int64(m.Top)%time.Second.Microseconds() != 0
	if m.Crowd.Below <= m.Top || fromClock || r.at.Basis.Final {
		return nil
	}
	err := inherit.Confirm(ctx, runner.ReasonInputChanged, fmt.Sprintf("%s have been updated or deleted, which could hide a new row "+
		"with the same value of %s; %s; if no load uses the value of an earlier one", m.Crowd.tooMany(), r.cursor.name, orBeginAgain), "final")
	r.at.Basis.Final = err == nil
	return err
}

// join adds a row to the next crowd.
func (p *pass) join(at point, digest uint64) {
	if p.Next.Crowd == nil {
		p.Next.Crowd = &crowd{Below: nowhere, End: p.End, Sketch: &digests.Sketch{}}
	}
	c := p.Next.Crowd
	c.Sketch.Add(digest)
	c.Below, c.Rows = max(c.Below, at+1), c.Rows+1
}

func (r *IncrementalReader) nextRow(ctx context.Context) (row []record.Value, at point, err error) {
	row, err = r.scan.next(ctx)
	if err == nil {
		at, err = r.cursor.pointOf(row[r.cursor.slot])
	}
	return row, at, err
}

// next returns the next row to write.
func (r *IncrementalReader) next(ctx context.Context) ([]record.Value, error) {
	for r.at.Pass != nil {
		row, at, err := r.nextRow(ctx)
		if err == nil && r.admit(row, at) {
			return row, nil
		}
		if err == io.EOF { //nolint:errorlint // A wrapped EOF is a lost connection.
			err = r.endScan(ctx)
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, io.EOF
}

// admit reports whether a row is to be written now, and remembers it if the next pass will meet it again.
func (r *IncrementalReader) admit(row []record.Value, at point) bool {
	m, p := &r.at.Memory, r.at.Pass
	if m.Crowd != nil && at < m.Crowd.Below {
		return p.Strangers.Remove(r.scan.old.of(row))
	}
	seen := len(m.Seen) > 0 && m.Seen.Has(r.scan.old.of(row))
	if seen {
		p.Met++
	}
	// The rows of the old list that are still to come keep their places.
	switch room := maxSeen - len(p.Next.Seen) - (len(m.Seen) - p.Met); {
	case at < p.Next.Floor:
	case at < p.JoinBelow && room <= maxSeen/2:
		p.join(at, r.scan.coming.of(row))
	case seen, room > 0:
		p.Next.Seen.Add(r.scan.coming.of(row))
	default:
		p.Held++
		return false
	}
	return !seen
}

// endScan goes on beyond the crowd's keys, or ends the pass.
func (r *IncrementalReader) endScan(ctx context.Context) error {
	m, p := &r.at.Memory, r.at.Pass
	if m.Crowd != nil {
		for _, changedSince := range p.Strangers {
			if p.Next.Crowd != nil {
				p.Next.Crowd.Sketch.Remove(changedSince)
			}
		}
		p.Paging.Last, p.Strangers, m.Crowd = slices.Clone(m.Crowd.End), nil, nil
		return r.openScan(ctx)
	}
	r.at.Memory, r.at.Pass = p.Next, nil
	if r.at.Again {
		return r.beginPass(ctx)
	}
	if p.Held > 0 {
		runner.Note(ctx, fmt.Sprintf("%d rows are left for a later run, as others with such recent values of %s may yet appear",
			p.Held, r.cursor.name))
	}
	return nil
}
