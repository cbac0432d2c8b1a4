package runner

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tranche-dev/tranche/internal/attempt"
	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/internal/failure"
)

// chunkWrite takes one chunk to its commit, through as many tries as it needs.
type chunkWrite[I, O any] struct {
	*chunkRun[I, O]
	*chunk[I, O]
	// items are those of out that no writer has refused, and index their places.
	items []O
	index []int
	// offset is the place in items of the first that is being written.
	offset int
	// searching is set once a bad item has spoilt a whole write.
	searching bool
	// gap, if set, is how far apart bad items are expected. A search then begins with slices.
	gap int
	// suspect is the target that last refused a whole write, with cause.
	suspect *target[O]
	cause   error
	// delivered counts the direct targets that already have the items.
	delivered int
}

// errWriteAgain asks for another try, without the items just found to be bad.
var errWriteAgain = errors.New("write the survivors again")

func (w *chunkWrite[I, O]) run(ctx context.Context) (err error) {
	defer func() {
		if room := w.room(); err != nil && int64(len(w.skips)) > room {
			w.pending = w.rejects(w.chunk, w.skips[:room])
		}
	}()
	// Earlier stages judged the limit before the chunks ahead had committed.
	w.err = cmp.Or(w.checkLimit(w.chunk), w.err)
	if w.err != nil {
		if w.early != nil {
			w.overlaps.abandon(ctx)
		}
		if !errors.Is(w.err, attempt.ErrStopped) {
			w.s.rollbacks++
			w.s.onChunkError(ctx, w.err)
		}
		return w.err
	}

	for _, output := range w.staged {
		if err := output.Mark(ctx); err != nil {
			w.ahead = false
			return err
		}
	}
	w.gap = w.expectedGap()
	w.items, w.searching = w.out, w.gap > 0
	if err := w.commit(ctx); err != nil {
		return err
	}
	w.logSkips(w.chunk)
	w.noteBadItems()
	return nil
}

func (w *chunkWrite[I, O]) commit(ctx context.Context) error {
	if w.early != nil {
		w.adoptEarly(ctx)
	}
	earlierRollbacks, contexts := w.s.rollbacks, w.s.withContexts(position{})
	for attempt := 1; ; attempt++ {
		err := w.try(ctx)
		if w.early != nil {
			w.endEarly(ctx, err == nil)
		}
		if err == nil {
			return nil
		}
		w.s.rollbacks = earlierRollbacks + 1
		w.s.restoreContexts(contexts)
		if undoErr := w.undo(ctx); undoErr != nil {
			return errors.Join(err, undoErr)
		}
		if errors.Is(err, errWriteAgain) {
			attempt--
			continue
		}
		w.notifyError(ctx, err)
		err = w.s.retry.Again(ctx, attempt, err)
		if err == nil {
			continue
		}
		if !IsBadItem(err) || failure.Is[*failure.FinalError](err) || w.searching {
			return err
		}
		if w.suspect != nil && w.suspect.kind == direct && w.room() == int64(len(w.skips)) {
			return w.failAtItem(err) // A search would deliver items that cannot be committed.
		}
		w.searching, attempt = true, 0
	}
}

// try writes everything in one transaction and commits it.
func (w *chunkWrite[I, O]) try(ctx context.Context) error {
	if w.lazy && time.Since(w.savedAt) < w.s.e.launch.CheckpointEvery {
		next, err := w.writeAll(ctx, nil)
		if err == nil {
			w.current, w.ahead = next, true
		}
		return err
	}
	var begun *checkpoint.Early
	if w.early != nil {
		begun = &checkpoint.Early{Tx: w.early.tx, EndLater: func() { w.overlaps.end(ctx, w.overlaps.queue[1:]...) }}
	}
	err := w.s.checkpoint.CommitIn(ctx, begun, func(ctx context.Context, tx Tx) (position, bool, error) {
		next, err := w.writeAll(ctx, tx)
		if err != nil {
			return next, false, err
		}
		next, err = w.saved(ctx, next)
		if !IsTransient(err) {
			err = failure.Final(err)
		}
		return next, false, err
	})
	if err == nil {
		w.current, w.ahead, w.savedAt = w.s.checkpoint.Data, false, time.Now()
	}
	return err
}

// undo takes a failed try out of the staged outputs.
func (w *chunkWrite[I, O]) undo(ctx context.Context) error {
	if w.s.checkpoint.InDoubt() {
		return nil
	}
	for _, output := range w.staged {
		if err := failure.Guard(func() error { return output.Rewind(w.s.e.WithGrace(ctx)) }); err != nil {
			w.ahead = false
			return err
		}
	}
	return nil
}

// writeAll gives the items to every target and returns the next position.
func (w *chunkWrite[I, O]) writeAll(ctx context.Context, tx Tx) (next position, err error) {
	err = failure.Guard(func() error {
		if len(w.in) > 0 {
			if err := w.writeTargets(ctx, tx); err != nil {
				return err
			}
		}
		if len(w.skips) > 0 && ctx.Err() != nil {
			return ctx.Err() // The cancellation may be what made them look bad.
		}
		return w.reportSkips(ctx, w.chunk)
	})
	done := Counts{
		Read: int64(len(w.in)) + w.dropped, Write: int64(len(w.items)), Filter: w.filtered + w.dropped, Commit: 1, Rollback: w.s.rollbacks,
	}
	for _, bad := range w.skips {
		switch bad.phase {
		case PhaseRead:
			done.ReadSkip++
		case PhaseProcess:
			done.ProcessSkip++
		case PhaseWrite:
			done.WriteSkip++
		}
	}
	next = w.s.withContexts(w.current.WithStates(w.states))
	next.Counts, next.Progress, next.Replay = next.Counts.Plus(done), w.progress, w.replayedSet(next.Replay)
	return next, err
}

func (w *chunkWrite[I, O]) writeTargets(ctx context.Context, tx Tx) error {
	if w.early != nil {
		return w.tally(ctx, w.items) // The transaction has the items already.
	}
	if !w.searching {
		w.suspect = nil
		err := forward(w.listeners, func(l *ItemListener[I, O]) error { return notifyOf(ctx, l.BeforeWrite, w.items) })
		if IsBadItem(err) {
			return failure.Final(err) // A search would write the items without asking again.
		} else if err != nil {
			return err
		}
	}
	ctx = w.withOrdinals(ctx)
	firstDirect := slices.IndexFunc(w.targets, func(t *target[O]) bool { return t.kind == direct })
	for i, t := range w.targets {
		if t.kind == direct && i < firstDirect+w.delivered {
			continue
		}
		w.s.exposed = w.s.exposed || t.kind == direct
		ctx := context.WithValue(ctx, placeKey{}, i)
		write := func(items []O) error { return t.write(ctx, items) }
		switch {
		case t.kind == transactional && (w.searching || firstDirect >= 0):
			// Deferred constraints must have their say before a direct target's turn.
			write = func(items []O) error { return tx.Try(ctx, func() error { return t.write(ctx, items) }) }
		case !w.searching && w.encoded != nil && w.encoded[i] != nil:
			encoded := w.encoded[i]
			write, w.encoded[i] = func([]O) error { return encoded(ctx) }, nil
		}
		refused, err := w.writeTarget(t, w.undoing(write))
		if err != nil {
			return err
		}
		if t.kind == direct {
			w.delivered++
		}
		// Earlier targets hold the refused items, and a staged one its failed writes.
		if refused && (i > 0 || t.kind == staged) {
			return errWriteAgain
		}
	}
	if err := w.tally(ctx, w.items); err != nil {
		return err
	}
	return backward(w.listeners, func(l *ItemListener[I, O]) error { return notifyOf(ctx, l.AfterWrite, w.items) })
}

// undoing takes back what a refused write has put in the contexts.
func (w *chunkWrite[I, O]) undoing(write func([]O) error) func([]O) error {
	if !w.searching {
		return write // The whole try is taken back.
	}
	return func(items []O) error {
		contexts := w.s.withContexts(position{})
		err := write(items)
		if IsBadItem(err) {
			w.s.restoreContexts(contexts)
		}
		return err
	}
}

func (w *chunkWrite[I, O]) notifyError(ctx context.Context, err error) {
	for _, listener := range slices.Backward(w.listeners) {
		if listener.OnWriteError != nil && !w.searching && w.s.e.Halted(ctx, err) == nil {
			listener.OnWriteError(ctx, w.items, err)
		}
	}
	w.s.onChunkError(ctx, err)
}

type (
	ordinalKey struct{}
	placeKey   struct{}
	ordinals   func(index int) int64
)

// Ordinal tells a writer how many items the step had read before the one behind
// items[index]. Retries, restarts and other chunk sizes give the same answer, so
// it tells equal items apart. In a replay it is a number of the reject's own.
// It is false outside a step's call of Write.
func Ordinal(ctx context.Context, index int) (int64, bool) {
	of, ok := ctx.Value(ordinalKey{}).(ordinals)
	if !ok {
		return 0, false
	}
	return of(index), true
}

// WriterPlace tells a step's writers apart: within Write it returns a number that
// no other writer of the step gets, and that a restart gives again.
func WriterPlace(ctx context.Context) int {
	place, _ := ctx.Value(placeKey{}).(int)
	return place
}

func (w *chunkWrite[I, O]) withOrdinals(ctx context.Context) context.Context {
	return context.WithValue(ctx, ordinalKey{}, ordinals(func(index int) int64 {
		index += w.offset
		if w.index != nil {
			index = w.index[index]
		}
		if w.ids != nil {
			return ordinalOf(w.ids[w.from[index]])
		}
		return w.current.Counts.Read + int64(w.from[index])
	}))
}

// withSources renumbers the ordinals for a writer that gets other items.
func withSources(ctx context.Context, source func(index int) int) context.Context {
	of, ok := ctx.Value(ordinalKey{}).(ordinals)
	if !ok {
		return ctx
	}
	return context.WithValue(ctx, ordinalKey{}, ordinals(func(index int) int64 { return of(source(index)) }))
}
