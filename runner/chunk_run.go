package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/tranche-dev/tranche/internal/dryrun"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/ledger"
)

// chunk is the items of one transaction on their way through a step.
type chunk[I, O any] struct {
	in    []I
	where []Location
	// quotes[i] is what in[i] came from, if the reader is a [Quoter].
	quotes []json.Marshaler
	// ids[i] is the reject that in[i] is a copy of, if the reader is a [replayer].
	ids []RejectID
	out []O
	// from[i] is the index in in of out[i].
	from     []int
	filtered int64
	// dropped counts the records that the reader itself has filtered.
	dropped int64
	skips   []skip
	// states are those of the reader and processors as of the chunk's last item.
	states   map[string]State
	progress Progress
	last     bool
	// weight is that of the records as they were read, if the chunk's size is adaptive.
	weight int
	// err is why the chunk cannot be written.
	err error
	// busy is the time that its slowest stage took.
	busy time.Duration

	// encoded[i], if set, writes all of out to the i-th target.
	encoded []func(context.Context) error
	early   *earlyWrite[I, O]
}

func (c *chunk[I, O]) reset() {
	clear(c.in)
	clear(c.out)
	*c = chunk[I, O]{in: c.in[:0], where: c.where[:0], out: c.out[:0], from: c.from[:0], states: map[string]State{}}
}

func (c *chunk[I, O]) empty() bool { return len(c.in) == 0 && len(c.skips) == 0 && c.dropped == 0 }

// chunkRun is one start of a chunk step.
type chunkRun[I, O any] struct {
	*ChunkStep[I, O]
	s       *stepRun
	source  *source[I, O]
	targets []*target[O]
	staged  map[string]Rewindable
	sizer   *sizer
	queue   Queue
	// overlaps is set if the stages do.
	overlaps *earlyWrites[I, O]
	// strict is set if the stages take turns, and so may all use the contexts.
	strict  bool
	refused badItems

	readers, tracked, written streams

	// current is the checkpoint as of the last chunk. With only staged writers
	// it runs ahead of the durable one, since replaying the gap is invisible.
	current position
	lazy    bool
	ahead   bool
	savedAt time.Time
	// skipped is current's skip count, for the stages that run ahead of it.
	skipped atomic.Int64
	// pending holds the tolerated skips of a chunk that passed the limit.
	pending []Reject
	// logged counts the skips that were given to the log.
	logged int
}

func (c *ChunkStep[I, O]) work(ctx context.Context, s *stepRun) (err error) {
	if err := c.checkVolatile(s.outputs()); err != nil { // These include the rejects.
		return err
	}
	if err := s.settleBadKey(ctx); err != nil {
		return err
	}
	if err := c.inherit(ctx, s); err != nil {
		return err
	}
	r := &chunkRun[I, O]{ChunkStep: c, s: s, targets: c.targets(), staged: s.outputs(), current: s.checkpoint.Data, savedAt: time.Now()}
	r.queue, _ = As[Queue](c.reader)
	r.lazy = r.queue == nil && !slices.ContainsFunc(r.targets, func(t *target[O]) bool { return t.kind != staged })
	r.countSkips()
	r.strict = !c.overlap || r.queue != nil || len(c.listeners) > 0 || s.hasBeforeChunk()
	r.sizer = r.newSizer()

	defer func() {
		err = cmp.Or(err, r.close())
		s.setInfo(func(info *StepInfo) { info.Counts = s.checkpoint.Data.Counts })
	}()
	if err := failure.Guard(func() error { return r.open(ctx) }); err != nil {
		if c.mayBeginAgain(s, err) {
			return cmp.Or(s.tidy(ctx), ErrOvertaken)
		}
		r.noteStaged(ctx)
		return err
	}
	if r.idle() {
		return r.sealIdle(ctx)
	}
	if r.strict {
		err = r.sequential(ctx)
	} else {
		err = r.overlapped(ctx)
	}
	if err == nil {
		err = failure.Guard(func() error { return s.assert(ctx) })
	}
	if err != nil {
		return cmp.Or(r.keepProgress(ctx, err), err)
	}
	return r.seal(ctx)
}

func (s *stepRun) hasBeforeChunk() bool {
	return slices.ContainsFunc(s.listeners, func(l Listener) bool { return l.BeforeChunk != nil })
}

func (s *stepRun) hasAfterChunk() bool {
	return slices.ContainsFunc(s.listeners, func(l Listener) bool { return l.AfterChunk != nil })
}

// open sorts last, so that a mistake in a processor or writer shows before that long wait.
func (r *chunkRun[I, O]) open(ctx context.Context) error {
	sorted, sorts := As[reorderer](r.reader)
	if !sorts {
		return r.openStreams(ctx)
	}
	sorted.ReportTo(func(progress Progress) { r.s.ShowProgress(r.current.Counts, progress) })
	defer r.s.ShowProgress(r.current.Counts, r.current.Progress)
	defer sorted.ReportTo(func(Progress) {})
	if err := r.openStreams(ctx); err != nil || r.idle() {
		return err
	}
	return r.source.sort(ctx, sorted)
}

func (r *chunkRun[I, O]) openStreams(ctx context.Context) error {
	if err := r.readers.open(ctx, r.s, ledger.ReaderState, r.reader); err != nil || r.idle() {
		return err
	}
	r.source = newSource(ctx, r)
	for i, stream := range r.streams {
		if err := r.tracked.open(ctx, r.s, "stream"+strconv.Itoa(i), stream); err != nil {
			return err
		}
	}
	for i, writer := range r.writers {
		if err := r.written.open(ctx, r.s, writerState(i), writer); err != nil {
			return err
		}
	}
	return r.written.open(ctx, r.s, ledger.RejectsState, r.s.Skip.Rejects)
}

func (r *chunkRun[I, O]) close() error {
	return cmp.Or(r.written.close(), r.tracked.close(), r.readers.close())
}

func (r *chunkRun[I, O]) sequential(ctx context.Context) error {
	for c := (&chunk[I, O]{}); !c.last; {
		before := r.s.withContexts(position{})
		r.source.fill(ctx, c)
		r.processChunk(ctx, c)
		if committed, err := r.finishChunk(ctx, c); err != nil {
			if !committed {
				r.s.restoreContexts(before)
			}
			return err
		}
	}
	return nil
}

// finishChunk writes a chunk and looks for a reason to pause.
func (r *chunkRun[I, O]) finishChunk(ctx context.Context, c *chunk[I, O]) (committed bool, err error) {
	if c.err == nil && c.empty() {
		r.current = r.current.WithStates(c.states)
		r.current.Progress = c.progress
		return true, nil
	}
	began := time.Now()
	if err := failure.Guard(func() error { return (&chunkWrite[I, O]{chunkRun: r, chunk: c}).run(ctx) }); err != nil {
		return false, err
	}
	r.sizer.observe(len(c.in), max(c.busy, time.Since(began)))
	r.acknowledge(ctx)
	r.countSkips()
	if err := failure.Guard(func() error { return r.s.afterChunk(ctx, r.current.Counts) }); err != nil {
		return true, err
	}
	return true, r.s.e.Pause(ctx)
}

// saved returns the checkpoint with the writers' states, made durable.
func (r *chunkRun[I, O]) saved(ctx context.Context, c position) (position, error) {
	states := map[string]State{}
	if err := r.written.save(ctx, states); err != nil {
		r.ahead = false // After a failed sync, a second one proves nothing.
		return c, err
	}
	return c.WithStates(states), nil
}

// keepProgress keeps the chunks that came before a failure, stop or interruption.
// It returns an error only if the attempt must leave.
func (r *chunkRun[I, O]) keepProgress(ctx context.Context, cause error) error {
	if r.s.checkpoint.InDoubt() || failure.Is[*SupersededError](r.s.e.Halted(ctx, cause)) {
		return nil
	}
	ctx = r.s.e.WithGrace(ctx)
	if r.ahead {
		err := failure.Guard(func() error {
			next, err := r.saved(ctx, r.current)
			if err != nil {
				return err
			}
			return r.s.checkpoint.Save(ctx, next)
		})
		if halted := r.s.e.Halted(ctx, err); halted != nil {
			return halted
		}
		r.s.e.Warn(r.s.scope.log, "the last chunks will be done again", err)
	}
	if r.staged[ledger.RejectsState] != nil && len(r.pending) > 0 && r.s.checkpoint.Data.Counts == r.current.Counts {
		r.s.e.Warn(r.s.scope.log, "the failed chunk's rejects were not written", failure.Guard(func() error { return r.showPending(ctx) }))
	}
	r.noteStaged(ctx)
	return nil
}

// showPending adds the failed chunk's skips to the rejects that the failure
// publishes. No checkpoint covers them, so a restart drops them again.
func (r *chunkRun[I, O]) showPending(ctx context.Context) error {
	if err := r.s.Skip.Rejects.Write(ctx, r.pending); err != nil {
		return err
	}
	state, err := r.staged[ledger.RejectsState].Save(ctx)
	if err == nil {
		r.s.unsaved = map[string]State{ledger.RejectsState: state}
	}
	return err
}

// noteStaged lets a step that never committed clean up after itself.
func (r *chunkRun[I, O]) noteStaged(ctx context.Context) {
	if r.s.checkpoint.Sequence() > 0 {
		return
	}
	r.s.unsaved = map[string]State{}
	r.s.e.Warn(r.s.scope.log, "staged files were left behind", failure.Guard(func() error { return r.written.save(ctx, r.s.unsaved) }))
}

// seal ends the outputs, closes every stream, and commits what is to be published together with the finishers' work.
func (r *chunkRun[I, O]) seal(ctx context.Context) error {
	states := map[string]State{}
	for _, name := range slices.Sorted(maps.Keys(r.staged)) {
		err := r.s.transient.Do(ctx, func() (err error) { states[name], err = r.staged[name].Seal(ctx); return err })
		if err != nil {
			return err
		}
	}
	if err := r.close(); err != nil {
		return err
	}
	next := r.s.withContexts(r.current.WithStates(states))
	next.Progress.Done = next.Progress.Total
	next.Counts.Rollback += r.s.rollbacks
	if err := r.s.sealWithFinishers(ctx, next, nil); err != nil {
		return err
	}
	r.s.rollbacks = 0
	return nil
}

// acknowledge follows a commit, so its failure can only make items come again.
func (r *chunkRun[I, O]) acknowledge(ctx context.Context) {
	if r.queue != nil && !dryrun.On(ctx) {
		r.s.exposed = true
		err := failure.Guard(func() error { return r.queue.Acknowledge(r.s.e.WithGrace(ctx)) })
		r.s.e.Warn(r.s.scope.log, "the last chunk's messages will be delivered again", err)
	}
}
