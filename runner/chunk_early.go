package runner

import (
	"context"
	"slices"
	"time"

	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/internal/failure"
)

// forker is a [Transactional] writer that can write a chunk while the one before it is not yet committed.
type forker[T any] interface {
	// Fork follows Open. It returns n writers that can work at once, and use neither the contexts nor [Ordinal].
	// It returns nil if the order of two chunks could matter without one waiting for the other's lock.
	Fork(ctx context.Context, n int) ([]Writer[T], error)
	// BeginEarly starts a transaction for one of them.
	BeginEarly(ctx context.Context, claim Claim) (checkpoint.EarlyTx, error)
}

const (
	// earlyTransactions is how many may be open at once.
	earlyTransactions = 2
	// chunksBeforeEarly keeps a small load to one connection.
	chunksBeforeEarly = 2
	// mostEarlyFailures ends early writes for input whose neighbouring chunks keep colliding.
	mostEarlyFailures = 3
)

// earlyWrites keeps a database busy: each chunk is written in a transaction of its own while the
// one before is still being written and committed. Only at its turn does that transaction take the
// fence, so the chunks commit in order and the protocol sees nothing new. Whatever goes wrong,
// the open transactions are rolled back, and their chunks are written again in the ordinary way.
type earlyWrites[I, O any] struct {
	*chunkRun[I, O]
	forker forker[O]
	// forks are the writers that no open transaction uses.
	forks []Writer[O]
	// queue holds the chunks that have left the stages and are not committed, in order.
	queue            []*chunk[I, O]
	chunks, failures int
}

// earlyWrite is one chunk's. Its fields are valid once done is closed.
type earlyWrite[I, O any] struct {
	writer      Writer[O]
	cancel      context.CancelFunc
	begun, done chan struct{}
	tx          checkpoint.EarlyTx
	// write is on a copy of the chunk, so that what it skips counts only if it commits.
	write *chunkWrite[I, O]
	took  time.Duration
	err   error
}

// newEarlyWrites has forks only if nobody could tell: the chunks are the engine's choice, and
// nothing else works on the store. The parts of a step already share the server among them.
func newEarlyWrites[I, O any](ctx context.Context, r *chunkRun[I, O]) *earlyWrites[I, O] {
	e := &earlyWrites[I, O]{chunkRun: r}
	e.forker, _ = r.writers[0].(forker[O]) // A wrapper would be bypassed, so this does not look inside one.
	if e.forker != nil && len(r.writers) == 1 && r.searchesFreely() && r.batch == nil && !r.s.hasAfterChunk() && r.s.e.launch.part == nil {
		// An ordinary write reports an error that lasts.
		_ = failure.Guard(func() (err error) { e.forks, err = e.forker.Fork(ctx, earlyTransactions); return err })
	}
	return e
}

// await returns a lane's chunk once it is ready and any early write of it has ended. Meanwhile it begins those of the next lanes.
func (e *earlyWrites[I, O]) await(ctx context.Context, l *lane[I, O]) *chunk[I, O] {
	if len(e.queue) > 0 {
		e.queue = slices.Delete(e.queue, 0, 1)
	}
	if len(e.queue) == 0 {
		<-l.ready
		e.add(ctx, l.chunk)
	}
	for first := l.chunk; first.early != nil; {
		next := l
		for range e.queue {
			next = next.next
		}
		ready := next.ready
		if len(e.queue) == earlyTransactions {
			ready = nil
		}
		select {
		case <-first.early.done:
			return first
		case <-ready:
			e.add(ctx, next.chunk)
		}
	}
	return l.chunk
}

// add puts a chunk in the queue, and begins to write it if it may.
func (e *earlyWrites[I, O]) add(ctx context.Context, c *chunk[I, O]) {
	var before *earlyWrite[I, O]
	if len(e.queue) > 0 {
		before = e.queue[len(e.queue)-1].early
	}
	e.queue, e.chunks = append(e.queue, c), e.chunks+1
	if len(e.forks) == 0 || e.chunks <= chunksBeforeEarly || e.failures >= mostEarlyFailures || c.err != nil || len(c.out) == 0 {
		return
	}
	writer := e.forks[len(e.forks)-1]
	e.forks = e.forks[:len(e.forks)-1]
	own := &chunk[I, O]{where: c.where, from: c.from, out: c.out, skips: slices.Clone(c.skips)}
	early := &earlyWrite[I, O]{
		writer: writer, begun: make(chan struct{}), done: make(chan struct{}),
		write: &chunkWrite[I, O]{chunkRun: e.chunkRun, chunk: own, items: c.out, searching: true, gap: e.expectedGap()},
	}
	ctx, early.cancel = context.WithCancel(ctx) //nolint:gosec // end calls it.
	c.early = early
	go e.writeEarly(ctx, early, before, e.s.checkpoint.Claim)
}

func (e *earlyWrites[I, O]) writeEarly(ctx context.Context, early, before *earlyWrite[I, O], claim Claim) {
	defer close(early.done)
	if before != nil {
		<-before.begun // A pooler's last connection must go to the chunk that commits first.
	}
	began := time.Now()
	early.err = failure.Guard(func() (err error) { early.tx, err = e.forker.BeginEarly(ctx, claim); return err })
	if close(early.begun); early.err != nil {
		return
	}
	ctx = WithTx(ctx, e.store(), early.tx)
	early.err = failure.Guard(func() error {
		_, err := early.write.writeTarget(e.targets[0], func(items []O) error {
			return early.tx.Try(ctx, func() error { return early.writer.Write(ctx, items) })
		})
		return err
	})
	early.took = time.Since(began)
}

// end rolls back the chunks' early writes, unless they are committed.
func (e *earlyWrites[I, O]) end(ctx context.Context, chunks ...*chunk[I, O]) {
	for _, c := range chunks {
		early := c.early
		if early == nil {
			continue
		}
		early.cancel()
		if <-early.done; early.tx != nil {
			early.tx.Rollback(e.s.e.WithGrace(ctx))
		}
		c.early, e.forks = nil, append(e.forks, early.writer)
	}
}

// abandon ends every early write, so that none holds a lock.
func (e *earlyWrites[I, O]) abandon(ctx context.Context) { e.end(ctx, e.queue...) }

func (e *earlyWrites[I, O]) fail(ctx context.Context) {
	e.abandon(ctx)
	e.failures++
}

// adoptEarly takes over what the chunk's early write has done, if that went well, and otherwise abandons them all.
func (w *chunkWrite[I, O]) adoptEarly(ctx context.Context) {
	early := w.early
	err := early.err
	if err == nil {
		err = w.checkLimit(early.write.chunk)
	}
	if err == nil {
		w.skips, early.write.skips = early.write.skips, w.skips
		w.items, w.index, w.busy = early.write.items, early.write.index, max(w.busy, early.took)
		return
	}
	w.s.scope.log.Debug("writing a chunk again, at its turn", "cause", w.s.e.Redact(err.Error()))
	lost := early.tx != nil && early.tx.Lost()
	w.overlaps.fail(ctx)
	if lost && ctx.Err() == nil {
		// A new claim frees its locks, but also ends the reader's transaction. If it fails, so will the write.
		_ = w.s.checkpoint.Confirm(ctx)
	}
}

// endEarly follows the try that was to commit an early write.
func (w *chunkWrite[I, O]) endEarly(ctx context.Context, committed bool) {
	if committed {
		w.overlaps.end(ctx, w.chunk)
		return
	}
	w.skips, w.items, w.index = w.early.write.skips, w.out, nil
	w.overlaps.fail(ctx)
}
