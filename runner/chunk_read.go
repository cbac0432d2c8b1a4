package runner

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tranche-dev/tranche/internal/dryrun"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/ledger"
)

// maxSkipsInChunk bounds the memory that a long run of bad records takes.
const maxSkipsInChunk = 10_000

// reorderer is a reader that takes in its whole input before its first item. Its state is a [ledger.Reordered].
type reorderer interface {
	// ReportTo is called before Open, with a function that shows how far Open and Sort have come.
	ReportTo(show func(Progress))
	// Sort follows Open, and takes in the input.
	Sort(ctx context.Context) error
	// Dropped follows io.EOF, and counts the records that it has filtered, unless the state that it opened with covers them.
	// Counting them at the end keeps each item's [Ordinal] apart from where chunks end.
	Dropped() int64
}

// transacting is a reader whose items come in transactions. An adaptive chunk grows to twice its weight rather than end within one.
type transacting interface {
	// InTransaction reports whether the last item belongs together with the next.
	InTransaction() bool
}

// source cuts a reader's items into chunks.
type source[I, O any] struct {
	*chunkRun[I, O]
	items    Reader[I]
	locator  Locator
	meter    Meter
	weigher  Weigher
	quoter   Quoter
	replayer replayer
	grouped  transacting
	// ahead is set if each chunk is to be one of its pieces.
	ahead foreseer
	// cut and consumed describe the reader where the last chunk ended.
	cut      State
	consumed int64
	// peeked is a read made ahead of its listeners.
	peeked *reading[I]
}

type reading[I any] struct {
	item I
	err  error
}

func newSource[I, O any](ctx context.Context, r *chunkRun[I, O]) *source[I, O] {
	counts := r.current.Counts
	s := &source[I, O]{chunkRun: r, items: r.reader, cut: r.current.States[ledger.ReaderState], consumed: counts.Read + counts.ReadSkip}
	s.locator, _ = As[Locator](r.reader)
	s.meter, _ = As[Meter](r.reader)
	s.weigher, _ = As[Weigher](r.reader)
	s.quoter, _ = As[Quoter](r.reader)
	s.replayer, _ = As[replayer](r.reader)
	s.grouped, _ = As[transacting](r.reader)
	if len(r.listeners) > 0 || r.s.hasBeforeChunk() {
		s.items = listenedReader[I, O]{s}
	}
	if dry := dryrun.From(ctx); dry != nil && dry.Limit > 0 {
		s.items = limitedReader[I]{s.items, dry, r.s.e.job.Name + "/" + r.s.Name}
	}
	return s
}

// fill reads the next chunk. Calling a reader again after an error could pass
// over a record, so a retry reopens it where the chunk began.
func (s *source[I, O]) fill(ctx context.Context, c *chunk[I, O]) {
	reopen, contexts := false, s.s.withContexts(position{})
	err := s.s.transient.Do(ctx, func() error {
		c.reset()
		err := failure.Guard(func() error {
			if reopen && s.strict {
				s.s.restoreContexts(contexts)
			}
			if reopen {
				if err := s.reopen(ctx); err != nil {
					return err
				}
			}
			return s.readChunk(ctx, c)
		})
		_, reopen = As[Stream](s.reader)
		if !reopen {
			return failure.Final(err)
		}
		return err
	})
	c.err = err
	s.cut, s.consumed = c.states[ledger.ReaderState], s.consumed+int64(len(c.in)+len(c.skips))
}

// sort begins again with a reopened reader after an error.
func (s *source[I, O]) sort(ctx context.Context, reader reorderer) error {
	reopen := false
	return s.s.transient.Do(ctx, func() error {
		if reopen {
			if err := s.reopen(ctx); err != nil {
				return err
			}
		}
		reopen = true
		return reader.Sort(ctx)
	})
}

func (s *source[I, O]) reopen(ctx context.Context) error {
	s.s.e.Warn(s.s.scope.log, "closing the reader", s.readers.close())
	stream, _ := As[Stream](s.reader)
	if err := stream.Open(ctx, s.cut); err != nil {
		return err
	}
	s.readers, s.peeked = streams{{ledger.ReaderState, stream}}, nil
	return nil
}

func (s *source[I, O]) readChunk(ctx context.Context, c *chunk[I, O]) error {
	if err := s.announce(ctx); err != nil {
		return failure.Final(err)
	}
	size, room := s.sizer.items(), s.sizer.bytes(s.cut)
	var overdue atomic.Bool
	if s.sizer.adaptive {
		defer time.AfterFunc(maxReadTime, func() { overdue.Store(true) }).Stop()
	}
	fits := func() bool {
		return len(c.in) < size && (c.empty() || c.weight < room && !overdue.Load() && s.flowing(ctx) && (s.ahead == nil || !s.ahead.EndedPiece()))
	}
	for len(c.skips) < maxSkipsInChunk && (fits() || s.stretches(2*room-c.weight)) {
		if err := ctx.Err(); err != nil {
			return err
		}
		item, err := s.items.Read(ctx)
		if err == io.EOF { //nolint:errorlint // A wrapped EOF is a lost connection, not the end.
			c.last = true
			if sorted, ok := As[reorderer](s.reader); ok {
				c.dropped = sorted.Dropped()
			}
			break
		}
		where := s.locate(c)
		if s.weigher != nil && s.sizer.adaptive {
			c.weight += s.weigher.Weight()
		}
		if err != nil {
			if err := s.misread(ctx, c, where, err); err != nil {
				return err
			}
			continue
		}
		c.in, c.where = append(c.in, item), append(c.where, where)
		if s.weigher == nil && s.sizer.adaptive {
			c.weight += weightOf(&c.in[len(c.in)-1])
		}
		s.noteOrigin(c)
	}
	if s.meter != nil {
		c.progress.Done, c.progress.Total = s.meter.Progress()
	}
	return s.readers.save(ctx, c.states)
}

// noteOrigin keeps what the last item's reject would need.
func (s *source[I, O]) noteOrigin(c *chunk[I, O]) {
	if s.quoter != nil {
		c.quotes = append(c.quotes, s.quoter.Quote())
	}
	if s.replayer != nil {
		c.ids = append(c.ids, s.replayer.Replayed())
	}
}

// stretches reports whether a full chunk should take another item, to end with a transaction.
func (s *source[I, O]) stretches(room int) bool {
	return s.grouped != nil && s.sizer.adaptive && room > 0 && s.grouped.InTransaction()
}

// misread skips the record that the reader has just refused, if it may.
func (s *source[I, O]) misread(ctx context.Context, c *chunk[I, O], where Location, err error) error {
	s.notifyError(ctx, At(where, err))
	bad := skip{phase: PhaseRead, at: len(c.in), where: where, err: err}
	if s.quoter != nil {
		bad.quote = s.quoter.Quote()
	}
	if s.replayer != nil {
		bad.id = s.replayer.Replayed()
	}
	return s.skip(c, bad)
}

// locate returns the place of the record just read, or else its number.
func (s *source[I, O]) locate(c *chunk[I, O]) (where Location) {
	if s.locator != nil {
		where = s.locator.Location()
	}
	if where.Line == 0 && where.Source == "" {
		where.Line = s.consumed + int64(len(c.in)+len(c.skips)) + 1
	}
	return where
}

// announce calls the BeforeChunk listeners, unless no record is left.
func (s *source[I, O]) announce(ctx context.Context) error {
	if !s.s.hasBeforeChunk() {
		return nil
	}
	item, err := s.reader.Read(ctx)
	s.peeked = &reading[I]{item, err}
	if err == io.EOF { //nolint:errorlint // As in readChunk.
		return nil
	}
	return s.s.beforeChunk(ctx)
}

// listenedReader calls the listeners around each read.
type listenedReader[I, O any] struct{ *source[I, O] }

func (s listenedReader[I, O]) Read(ctx context.Context) (item I, err error) {
	// Nothing has been consumed yet, so there is no record to skip.
	if err := forward(s.listeners, func(l *ItemListener[I, O]) error { return notify(ctx, l.BeforeRead) }); err != nil {
		return item, errors.New("before reading: " + err.Error())
	}
	if s.peeked != nil {
		item, err, s.peeked = s.peeked.item, s.peeked.err, nil
	} else {
		item, err = s.reader.Read(ctx)
	}
	if err == nil {
		err = backward(s.listeners, func(l *ItemListener[I, O]) error { return notifyOf(ctx, l.AfterRead, item) })
	}
	return item, err
}

func (s *source[I, O]) notifyError(ctx context.Context, err error) {
	for _, listener := range slices.Backward(s.listeners) {
		if listener.OnReadError != nil {
			listener.OnReadError(ctx, err)
		}
	}
}

// flowing reports whether a chunk that has items should wait for another.
func (r *chunkRun[I, O]) flowing(ctx context.Context) bool {
	return r.queue == nil || r.queue.Ready(ctx)
}

// limitedReader ends a rehearsed step early.
type limitedReader[I any] struct {
	Reader[I]
	run  *dryrun.Run
	step string
}

func (r limitedReader[I]) Read(ctx context.Context) (item I, err error) {
	if !r.run.Take(r.step) {
		return item, io.EOF
	}
	return r.Reader.Read(ctx)
}
