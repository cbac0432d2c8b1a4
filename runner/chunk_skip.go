package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/tranche-dev/tranche/internal/failure"
)

// skip is a bad item in a chunk.
type skip struct {
	phase Phase
	// at is the item's index in the chunk's input; a record that could not be
	// read came just before that one.
	at int
	// out is its index in the chunk's output, for a write skip.
	out   int
	where Location
	err   error
	// quote is what a [Quoter] gave for a record that could not be read.
	quote json.Marshaler
	// id is what a [replayer] gave for it.
	id RejectID
}

// room returns how many more items may be skipped.
func (r *chunkRun[I, O]) room() int64 {
	if r.s.Skip.Limit < 0 {
		return math.MaxInt64
	}
	return max(0, r.s.Skip.Limit-r.skipped.Load())
}

// countSkips takes stock of what uses up the limit, other parts of the step included.
func (r *chunkRun[I, O]) countSkips() {
	skipped := r.current.Counts.Skipped()
	if part := r.s.e.launch.part; part != nil {
		skipped += part.skips(skipped)
	}
	r.skipped.Store(skipped)
}

// skip sets an item aside, or returns the error that fails the chunk.
func (r *chunkRun[I, O]) skip(c *chunk[I, O], bad skip) error {
	if !IsBadItem(bad.err) {
		return At(bad.where, bad.err)
	}
	c.skips = append(c.skips, bad)
	return r.checkLimit(c)
}

// checkLimit fails at the first item in input order that the limit has no room for.
func (r *chunkRun[I, O]) checkLimit(c *chunk[I, O]) error {
	room := r.room()
	if int64(len(c.skips)) <= room {
		return nil
	}
	sortSkips(c.skips)
	return r.overLimit(At(c.skips[room].where, c.skips[room].err))
}

func (r *chunkRun[I, O]) overLimit(err error) error {
	if r.s.Skip.Limit > 0 {
		err = WithReason(ReasonSkipLimitExceeded, fmt.Errorf("the skip limit of %d is used up: %w", r.s.Skip.Limit, err))
	}
	return failure.Final(err)
}

// sortSkips puts skips in input order, which chunk boundaries do not affect.
// It is stable, and read skips are found first.
func sortSkips(skips []skip) {
	slices.SortStableFunc(skips, func(a, b skip) int { return cmp.Compare(a.at, b.at) })
}

func (r *chunkRun[I, O]) rejects(c *chunk[I, O], skips []skip) []Reject {
	redact := r.s.e.Redact
	rejects := make([]Reject, len(skips))
	for i, bad := range skips {
		reject := Reject{Name: r.idOf(c, bad, i), Phase: bad.phase, Location: bad.where, Error: failure.Clip(redact(bad.err.Error()))}
		var err error
		if bad.phase != PhaseRead {
			reject.Item = c.in[bad.at]
			reject.Record, err = json.Marshal(reject.Item)
		} else if input := failure.ItemOf(bad.err); input.Text != "" {
			reject.Item = bad.err
			reject.Record, err = json.Marshal(input.Text)
		} else {
			reject.Item, reject.Record = bad.err, input.Record
		}
		if err != nil { // An item that is not JSON is still worth showing.
			reject.Record, _ = json.Marshal(fmt.Sprintf("%+v", reject.Item)) //nolint:errchkjson // A string always encodes.
		}
		rejects[i] = reject
		if bad.phase != PhaseRead && c.quotes != nil {
			bad.quote = c.quotes[bad.at]
		}
		if bad.quote != nil {
			rejects[i].Message, _ = bad.quote.MarshalJSON()
		}
	}
	return rejects
}

// reportSkips tells the listeners, in Spring Batch's order, and the rejects.
func (r *chunkRun[I, O]) reportSkips(ctx context.Context, c *chunk[I, O]) error {
	if len(c.skips) == 0 {
		return nil
	}
	sortSkips(c.skips)
	for _, phase := range []Phase{PhaseProcess, PhaseWrite, PhaseRead} {
		for _, bad := range c.skips {
			if bad.phase != phase {
				continue
			}
			if err := forward(r.listeners, func(l *ItemListener[I, O]) error { return notifySkip(ctx, l, c, bad) }); err != nil {
				return err
			}
		}
	}
	if r.s.Skip.Rejects == nil {
		return nil
	}
	return r.s.Skip.Rejects.Write(ctx, r.rejects(c, c.skips))
}

func notifySkip[I, O any](ctx context.Context, l *ItemListener[I, O], c *chunk[I, O], bad skip) error {
	switch err := At(bad.where, bad.err); {
	case bad.phase == PhaseRead:
		return notifyOf(ctx, l.OnSkipInRead, err)
	case bad.phase == PhaseProcess && l.OnSkipInProcess != nil:
		return l.OnSkipInProcess(ctx, c.in[bad.at], err)
	case bad.phase == PhaseWrite && l.OnSkipInWrite != nil:
		return l.OnSkipInWrite(ctx, c.out[bad.out], err)
	}
	return nil
}

// maxSkipsLogged bounds the lines that one start of a step logs about its skips.
const maxSkipsLogged = 1000

// logSkips leaves a trace of committed skips.
func (r *chunkRun[I, O]) logSkips(c *chunk[I, O]) {
	for _, bad := range c.skips {
		if r.logged++; r.logged > maxSkipsLogged {
			if r.logged == maxSkipsLogged+1 {
				r.s.scope.log.Warn("further skips are counted, and not logged", "logged", maxSkipsLogged)
			}
			return
		}
		r.s.e.Warn(r.s.scope.log.With("phase", bad.phase), "skipped", At(bad.where, bad.err))
	}
}
