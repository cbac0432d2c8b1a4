package runner

import (
	"context"
	"sync"

	"github.com/tranche-dev/tranche/internal/failure"
)

// foreseer is a reader that can parse several pieces of its input at once.
type foreseer interface {
	// Foresee cuts pieces of about that weight until so many lie ahead. It returns a function that parses the
	// last, or nil. That may run at any time on any goroutine, and changes only how soon Read returns.
	Foresee(pieces, weight int) (parse func())
	// EndedPiece reports whether the last record was the last of a piece.
	EndedPiece() bool
}

// preparer is a writer that can encode a chunk before its turn.
type preparer[T any] interface {
	// Prepare returns a function that does what Write would with these items, or else nil.
	// It may be called for several chunks at once, and during a Write.
	Prepare(ctx context.Context, items []T) func(context.Context) error
}

// lane is a goroutine that parses, processes and encodes one chunk after another. Handing the items
// from one CPU's cache to another's would cost more than any of those. The lanes stand in a ring.
type lane[I, O any] struct {
	chunk *chunk[I, O]
	next  *lane[I, O]
	// The lane before passes on the turns to read and to process.
	mayRead, mayProcess signal
	// ready says that the chunk can be written, and free that it has been.
	ready, free signal
}

type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) send() { s <- struct{}{} }

// comes waits for the signal, unless done is closed first.
func (s signal) comes(done <-chan struct{}) bool {
	select {
	case <-s:
		return true
	case <-done:
		return false
	}
}

// overlapped commits the lanes' chunks in order. A failure travels with its chunk, so the chunks before it still commit.
func (r *chunkRun[I, O]) overlapped(ctx context.Context) error {
	r.overlaps = newEarlyWrites(ctx, r)
	r.sizer.underWay = max(r.sizer.underWay, len(r.overlaps.forks)+1)
	if r.sizer.small && r.sizer.adaptive {
		r.source.ahead, _ = r.reader.(foreseer) // A wrapper may pass over records, so this does not look inside one.
	}

	ahead, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	var running sync.WaitGroup
	defer running.Wait()
	defer close(done)
	defer cancel()
	lanes := make([]lane[I, O], r.sizer.underWay)
	for i := range lanes {
		lanes[i] = lane[I, O]{&chunk[I, O]{}, &lanes[(i+1)%len(lanes)], newSignal(), newSignal(), newSignal(), newSignal()}
	}
	for i := range lanes {
		running.Go(func() { r.drive(ahead, &lanes[i], done) })
	}

	l := &lanes[0]
	l.mayRead.send()
	l.mayProcess.send()
	defer r.overlaps.abandon(ctx)
	for ; ; l = l.next {
		c := r.overlaps.await(ctx, l)
		if _, err := r.finishChunk(ctx, c); err != nil || c.last {
			return err
		}
		l.free.send()
	}
}

func (r *chunkRun[I, O]) drive(ctx context.Context, l *lane[I, O], done <-chan struct{}) {
	for c := l.chunk; l.mayRead.comes(done); {
		r.source.fill(ctx, c)
		// Were every lane to take a huge record, memory would grow with the number of CPUs.
		goesOn, huge := c.err == nil && !c.last, r.sizer.small && c.weight > 2*heldBytes/r.sizer.underWay
		var parse func()
		if goesOn && !huge {
			parse = r.source.foresee()
			l.next.mayRead.send()
		}
		if !r.parallel && !l.mayProcess.comes(done) {
			return
		}
		r.processChunk(ctx, c)
		if !r.parallel && c.err == nil {
			l.next.mayProcess.send()
		}
		r.encode(ctx, c)
		if l.ready.send(); !l.free.comes(done) {
			return
		}
		if r.recycle != nil {
			r.recycle(c.in, c.out, c.from)
		}
		if c.reset(); goesOn && huge {
			l.next.mayRead.send()
		}
		if parse != nil {
			parse()
		}
	}
}

// foresee cuts the piece that the calling lane is to read next.
func (s *source[I, O]) foresee() (parse func()) {
	if s.ahead == nil {
		return nil
	}
	// Half of what a chunk may weigh, so that it is the piece that ends the chunk.
	return s.ahead.Foresee(s.sizer.underWay, smallChunkBytes/2)
}

func (r *chunkRun[I, O]) encode(ctx context.Context, c *chunk[I, O]) {
	if c.err != nil || len(c.out) == 0 {
		return
	}
	c.encoded = make([]func(context.Context) error, len(r.targets))
	c.err = failure.Guard(func() error {
		for i, t := range r.targets {
			// A wrapper would be bypassed, so this does not look inside one.
			if writer, ok := t.writers[0].(preparer[O]); ok && t.kind == staged {
				c.encoded[i] = writer.Prepare(ctx, c.out)
			}
		}
		return nil
	})
}
