package runner

import (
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
		err = s.divide(0, len(w.items), failure.ItemOf(w.cause))
	case w.sliced:
		err = s.inSlices(0, len(w.items), largeSlice)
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

func (s *search[I, O]) attempt(from, to int) error {
	s.offset = from
	err := s.write(s.items[from:to:to])
	if !IsBadItem(err) {
		return err
	}
	s.lastErr = err
	switch to - from {
	case 0:
		return failure.Final(err)
	case 1:
		out := s.index[from]
		s.bad = append(s.bad, from)
		return s.skip(s.chunk, skip{phase: PhaseWrite, at: s.from[out], out: out, where: s.where[s.from[out]], err: err})
	}
	return s.divide(from, to, failure.ItemOf(err))
}

// divide searches a range of several items that is known to hold a bad one.
func (s *search[I, O]) divide(from, to int, hint *failure.ItemError) error {
	if hint != nil && hint.Index >= 0 && from+hint.Index < to {
		return s.around(from, from+hint.Index, to)
	}
	middle, found := from+(to-from)/2, len(s.bad)
	if err := s.attempt(from, middle); err != nil {
		return err
	}
	if len(s.bad) == found && to-middle > 1 {
		return s.divide(middle, to, nil)
	}
	return s.attempt(middle, to)
}

// around tries a suspect alone, after what precedes it.
func (s *search[I, O]) around(from, suspect, to int) error {
	if suspect > from {
		if err := s.attempt(from, suspect); err != nil {
			return err
		}
	}
	if err := s.attempt(suspect, suspect+1); err != nil {
		return err
	}
	return s.inSlices(suspect+1, to, smallSlice)
}

// A write costs about as much as 200 items. A small slice follows a bad item, since those seldom come alone.
const (
	smallSlice, largeSlice = 512, 3072
	// rareBadItems is the distance between them from which slices cost more than writing a spoilt chunk again.
	rareBadItems = 64_000
)

// inSlices writes a range so that a bad item costs a slice, and not all of it.
func (s *search[I, O]) inSlices(from, to, size int) error {
	for from < to {
		end, found := min(from+size, to), len(s.bad)
		if err := s.attempt(from, end); err != nil {
			return err
		}
		from = end
		if len(s.bad) == found {
			size = largeSlice
		}
	}
	return nil
}

// noteBadItems follows a commit.
func (w *chunkWrite[I, O]) noteBadItems() {
	w.wary -= len(w.out)
	if slices.ContainsFunc(w.skips, func(bad skip) bool { return bad.phase == PhaseWrite }) {
		w.wary = rareBadItems
	}
}

// expectsBadItems reports whether a chunk is to begin as a search, as a whole write that fails is paid for twice.
func (r *chunkRun[I, O]) expectsBadItems() bool { return r.wary > 0 && r.searchesFreely() }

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
