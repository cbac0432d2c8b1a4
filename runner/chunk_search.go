package runner

import (
	"cmp"
	"math"
	"slices"

	"github.com/tranche-dev/tranche/internal/failure"
)

// writeTarget writes the items to one target. While searching, it sets aside
// those that the target refuses and reports whether there were any.
func (w *chunkWrite[I, O]) writeTarget(t *target[O], write func([]O) error) (refused bool, err error) {
	if !w.searching {
		err = write(w.items)
		if err != nil {
			w.suspect, w.cause = t, err
		}
		return false, err
	}
	if w.index == nil {
		w.items, w.index = slices.Clone(w.items), make([]int, len(w.items))
		for i := range w.index {
			w.index[i] = i
		}
	}
	s := search[I, O]{chunkWrite: w, write: write}
	switch {
	case t == w.suspect && len(w.items) > 1:
		w.suspect = nil
		var reached int
		if reached, err = s.divide(0, len(w.items), failure.ItemOf(w.cause)); err == nil {
			err = s.inSlices(reached, len(w.items))
		}
	case w.gap > 0:
		err = s.inSlices(0, len(w.items))
	default:
		err = s.attempt(0, len(w.items))
	}
	w.drop(s.bad)
	if err == nil && s.lastErr != nil && len(s.bad) == 0 && t.kind == staged {
		return false, failure.Final(s.lastErr) // Writing it all again would only fail again.
	}
	return len(s.bad) > 0, err
}

// search finds the bad items of a write by halving, left to right, and keeps
// the good halves.
type search[I, O any] struct {
	*chunkWrite[I, O]
	write func([]O) error
	// bad holds places in items, in order.
	bad     []int
	lastErr error
}

// attempt writes a range, but for its bad items.
func (s *search[I, O]) attempt(from, to int) error {
	reached, err := s.advance(from, to)
	if err != nil {
		return err
	}
	return s.inSlices(reached, to)
}

// advance is attempt, but stops after an item that the writer has pointed at.
func (s *search[I, O]) advance(from, to int) (reached int, _ error) {
	s.offset = from
	err := s.write(s.items[from:to:to])
	if !IsBadItem(err) {
		return to, err
	}
	s.lastErr = err
	switch to - from {
	case 0:
		return to, failure.Final(err)
	case 1:
		out := s.index[from]
		s.bad = append(s.bad, from)
		return to, s.skip(s.chunk, skip{phase: PhaseWrite, at: s.from[out], out: out, where: s.where[s.from[out]], err: err})
	}
	return s.divide(from, to, failure.ItemOf(err))
}

// divide is advance for a range of several items that is known to hold a bad one.
func (s *search[I, O]) divide(from, to int, hint *failure.ItemError) (reached int, _ error) {
	if hint != nil && hint.Index >= 0 && from+hint.Index < to {
		return s.upTo(from, from+hint.Index)
	}
	middle, found := from+(to-from)/2, len(s.bad)
	if err := s.attempt(from, middle); err != nil {
		return to, err
	}
	if len(s.bad) == found && to-middle > 1 {
		return s.divide(middle, to, nil)
	}
	return to, s.attempt(middle, to)
}

// upTo tries a suspect alone, after what precedes it.
func (s *search[I, O]) upTo(from, suspect int) (reached int, _ error) {
	if suspect > from {
		if err := s.attempt(from, suspect); err != nil {
			return suspect, err
		}
	}
	return s.advance(suspect, suspect+1)
}

const (
	// writeWeight is about as many bytes of items as cost what a write does, and leastWeight what any item costs.
	writeWeight, leastWeight = 150 << 10, 256
	// rareBadItems is the distance between them from which slices cost more than writing a spoilt chunk again.
	rareBadItems = 64_000
)

// inSlices writes a range so that a bad item costs a slice, and not all of it.
func (s *search[I, O]) inSlices(from, to int) (err error) {
	for from < to && err == nil {
		end := from + s.sliceAt(from)
		if end+(end-from)/2 > to {
			end = to
		}
		from, err = s.advance(from, end)
	}
	return err
}

// sliceAt balances the number of writes against the half of a slice that each bad item wastes.
func (s *search[I, O]) sliceAt(from int) int {
	gap := cmp.Or(s.gap, len(s.items))
	if n := len(s.bad); n > 1 {
		gap = min(gap, from-s.bad[n-2])
	}
	weight := max(leastWeight, estimateWeight(s.items)/len(s.items))
	return int(math.Sqrt(2*float64(gap)*writeWeight/float64(weight))) + 1
}

// badItems says how often the writers have refused one of late.
type badItems struct {
	// apart is how many items there were to each, and since how many have followed the last.
	apart, since int
}

// noteBadItems follows a commit.
func (w *chunkWrite[I, O]) noteBadItems() {
	w.refused.since += len(w.out)
	if count := len(w.out) - len(w.items); count > 0 {
		w.refused = badItems{apart: w.refused.since / count}
	}
}

// expectedGap is zero unless a chunk is to begin as a search, as a whole write that fails is paid for twice.
func (r *chunkRun[I, O]) expectedGap() int {
	if r.refused.apart == 0 || r.refused.since >= rareBadItems || !r.searchesFreely() {
		return 0
	}
	return max(r.refused.apart, r.refused.since)
}

// searchesFreely reports whether a chunk may begin as a search. Only where
// chunks are the engine's choice can nobody tell the difference.
func (r *chunkRun[I, O]) searchesFreely() bool {
	return r.sizer.adaptive && !r.strict && r.s.retry.If == nil && len(r.targets) == 1 && r.targets[0].kind == transactional
}

// drop removes the items at the given places, which are in order.
func (w *chunkWrite[I, O]) drop(places []int) {
	kept := 0
	for i := range w.items {
		if len(places) > 0 && places[0] == i {
			places = places[1:]
			continue
		}
		w.items[kept], w.index[kept] = w.items[i], w.index[i]
		kept++
	}
	w.items, w.index = w.items[:kept], w.index[:kept]
}

// failAtItem fails the chunk with the item that a writer's error points at, if any.
func (w *chunkWrite[I, O]) failAtItem(err error) error {
	out := failure.ItemOf(err).Index
	if len(w.out) == 1 {
		out = 0
	}
	if out < 0 || out >= len(w.out) {
		return w.overLimit(err)
	}
	return w.skip(w.chunk, skip{phase: PhaseWrite, at: w.from[out], out: out, where: w.where[w.from[out]], err: err})
}
