package runner

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/tranche-dev/tranche/internal/failure"

	"github.com/tranche-dev/tranche/internal/graph"
)

// ChunkStep is an action that reads, processes and writes items, one
// transaction a chunk.
type ChunkStep[I, O any] struct {
	reader    Reader[I]
	process   Processor[I, O]
	batch     BatchProcessor[I, O]
	tallies   []func(context.Context, []O) error
	writers   []Writer[O]
	streams   []Stream
	listeners []ItemListener[I, O]
	overlap   bool
	parallel  bool
	recycle   func([]I, []O, []int)
	// copies is set if process does nothing.
	copies bool
}

// Chunk returns an action that gives every writer each item that process keeps.
//
// The step is ExactlyOnce if the reader is a [Stream] and each writer is either
// [Rewindable] or [Transactional] on one and the same store.
func Chunk[I, O any](reader Reader[I], process Processor[I, O], writers ...Writer[O]) *ChunkStep[I, O] {
	return &ChunkStep[I, O]{reader: reader, process: process, writers: writers}
}

// Copy is [Chunk] without a processor.
func Copy[T any](reader Reader[T], writers ...Writer[T]) *ChunkStep[T, T] {
	c := Chunk(reader, func(_ context.Context, item T) (T, bool, error) { return item, true, nil }, writers...)
	c.copies = true
	return c
}

// Listen adds item listeners.
func (c *ChunkStep[I, O]) Listen(listeners ...ItemListener[I, O]) *ChunkStep[I, O] {
	c.listeners = append(c.listeners, listeners...)
	return c
}

// Track adds streams that hold a processor's state. They are saved when a chunk
// has been processed.
func (c *ChunkStep[I, O]) Track(streams ...Stream) *ChunkStep[I, O] {
	c.streams = append(c.streams, streams...)
	return c
}

// Overlap reads, processes and writes successive chunks at the same time, in
// order. The reader and processor must then not use the contexts or the counts,
// nor depend on what is written. Item and BeforeChunk listeners switch it off.
func (c *ChunkStep[I, O]) Overlap() *ChunkStep[I, O] {
	c.overlap = true
	return c
}

// Parallel is [ChunkStep.Overlap] that also processes several chunks at once, one on each CPU.
// The processor and the tracked streams must be safe for that. The items keep their order.
func (c *ChunkStep[I, O]) Parallel() *ChunkStep[I, O] {
	c.overlap, c.parallel = true, true
	return c
}

// Recycle gives a function the items of committed chunks, as they were read and as they were
// processed, so that it can use their memory again. Out[i] was made from in[from[i]].
// No component, nor the writer of rejects, may then keep an item.
func (c *ChunkStep[I, O]) Recycle(recycle func(in []I, out []O, from []int)) *ChunkStep[I, O] {
	c.recycle = recycle
	return c
}

func (*ChunkStep[I, O]) isAction() {}

func (c *ChunkStep[I, O]) check() error {
	if c.reader == nil || c.process == nil || len(c.writers) == 0 ||
		slices.ContainsFunc(c.writers, func(w Writer[O]) bool { return w == nil }) {
		return errors.New("a chunk step needs a reader, a processor and at least one writer")
	}
	return cmp.Or(c.checkFinishers(), c.checkVolatile(c.outputs()))
}

func (c *ChunkStep[I, O]) store() Store {
	for _, writer := range c.writers {
		if store := storeOf(writer); store != nil {
			return store
		}
	}
	return nil
}

func (c *ChunkStep[I, O]) guarantee() Guarantee {
	if slices.ContainsFunc(c.targets(), func(t *target[O]) bool { return t.kind == direct }) {
		return AtLeastOnce
	}
	return readerGuarantee(c.reader)
}

func (c *ChunkStep[I, O]) traits() graph.Traits {
	_, drains := As[Queue](c.reader)
	return graph.Traits{
		Kind: graph.Chunks, Store: c.store(), Guarantee: c.guarantee(),
		WritesItems: true, Adds: c.replacing() < len(c.writers), Stages: len(c.outputs()) > 0, Drains: drains,
		Withholds: c.withholds(),
	}
}

func writerState(index int) string { return "writer" + strconv.Itoa(index) }

func (c *ChunkStep[I, O]) outputs() map[string]Rewindable {
	outputs := map[string]Rewindable{}
	for i, writer := range c.writers {
		if output, ok := As[Rewindable](writer); ok {
			outputs[writerState(i)] = output
		}
	}
	return outputs
}

// targetKind says how a write is taken back. Targets are written in this order,
// so that what cannot be taken back gets only what the others accepted.
type targetKind int

const (
	transactional targetKind = iota
	staged
	direct
)

// target is one writer, or all the writers that share the transaction.
type target[O any] struct {
	kind    targetKind
	writers []Writer[O]
}

func (c *ChunkStep[I, O]) targets() []*target[O] {
	store, shared := c.store(), &target[O]{kind: transactional}
	var targets []*target[O]
	for _, writer := range c.writers {
		switch _, rewinds := As[Rewindable](writer); {
		case store != nil && storeOf(writer) == store:
			shared.writers = append(shared.writers, writer)
		case rewinds:
			targets = append(targets, &target[O]{staged, []Writer[O]{writer}})
		default:
			targets = append(targets, &target[O]{direct, []Writer[O]{writer}})
		}
	}
	if store != nil {
		targets = append(targets, shared)
	}
	slices.SortStableFunc(targets, func(a, b *target[O]) int { return cmp.Compare(a.kind, b.kind) })
	return targets
}

func (t *target[O]) write(ctx context.Context, items []O) error {
	for _, writer := range t.writers {
		if err := writer.Write(ctx, items); err != nil {
			return err
		}
	}
	return nil
}

// Tally adds a function that gets each chunk's items as they were finally
// written, just before the commit. What it puts in [StepContext] commits with
// them. Unlike a listener, it lets the stages overlap.
func (c *ChunkStep[I, O]) Tally(tally func(ctx context.Context, items []O) error) *ChunkStep[I, O] {
	c.tallies = append(c.tallies, tally)
	return c
}

func (c *ChunkStep[I, O]) tally(ctx context.Context, items []O) error {
	return forward(c.tallies, func(tally *func(context.Context, []O) error) error { return failure.Final((*tally)(ctx, items)) })
}
