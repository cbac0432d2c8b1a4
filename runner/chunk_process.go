package runner

import (
	"context"
	"slices"
	"time"

	"github.com/tranche-dev/tranche/internal/failure"
)

// processChunk processes each item once, retrying and skipping in place.
func (r *chunkRun[I, O]) processChunk(ctx context.Context, c *chunk[I, O]) {
	if c.err != nil {
		return
	}
	began := time.Now()
	c.err = failure.Guard(func() error {
		if r.copies && len(r.listeners) == 0 {
			c.copyItems()
			return r.tracked.save(ctx, c.states)
		}
		again := r.process
		if len(r.listeners) > 0 {
			again = r.processWithListeners
		}
		first := again
		if r.batch != nil {
			outcomes, err := r.processBatch(ctx, c.in)
			if err != nil {
				return err
			}
			first = func(ctx context.Context, item I) (O, bool, error) {
				next := outcomes[0]
				outcomes = outcomes[1:]
				return next.Item, next.Keep, r.afterProcess(ctx, item, next)
			}
		}
		for i := range c.in {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := r.processItem(ctx, first, again, c, i); err != nil {
				return err
			}
		}
		r.sizer.fit(len(c.in), estimateWeight(c.out))
		return r.tracked.save(ctx, c.states)
	})
	c.busy = time.Since(began)
}

// copyItems is for a step whose processor does nothing, so that I and O are one type.
func (c *chunk[I, O]) copyItems() {
	c.out, _ = any(c.in).([]O)
	for i := range c.in {
		c.from = append(c.from, i)
	}
}

func (r *chunkRun[I, O]) processItem(ctx context.Context, process, again Processor[I, O], c *chunk[I, O], i int) error {
	var own, shared entries
	if r.strict {
		own, shared = r.s.scope.stepContext.snapshot(), r.s.scope.jobContext.snapshot()
	}
	for attempt := 1; ; attempt, process = attempt+1, again {
		out, keep, err := process(ctx, c.in[i])
		switch {
		case err == nil && keep:
			c.out, c.from = append(c.out, out), append(c.from, i)
			return nil
		case err == nil:
			c.filtered++
			return nil
		}
		if r.strict {
			r.s.restoreContexts(position{Context: own, Shared: shared})
		}
		r.notifyProcessError(ctx, c.in[i], At(c.where[i], err))
		err = r.s.retry.Again(ctx, attempt, err)
		if err != nil {
			return r.skip(c, skip{phase: PhaseProcess, at: i, where: c.where[i], err: err})
		}
	}
}

func (r *chunkRun[I, O]) processWithListeners(ctx context.Context, item I) (out O, keep bool, err error) {
	err = r.beforeProcess(ctx, item)
	if err == nil {
		out, keep, err = r.process(ctx, item)
	}
	return out, keep, r.afterProcess(ctx, item, Outcome[O]{out, keep, err})
}

func (r *chunkRun[I, O]) beforeProcess(ctx context.Context, item I) error {
	return forward(r.listeners, func(l *ItemListener[I, O]) error { return notifyOf(ctx, l.BeforeProcess, item) })
}

// afterProcess returns the outcome's error, or else a listener's.
func (r *chunkRun[I, O]) afterProcess(ctx context.Context, item I, outcome Outcome[O]) error {
	err := outcome.Err
	for _, listener := range slices.Backward(r.listeners) {
		if err == nil && listener.AfterProcess != nil {
			err = listener.AfterProcess(ctx, item, outcome.Item, outcome.Keep)
		}
	}
	return err
}

func (r *chunkRun[I, O]) notifyProcessError(ctx context.Context, item I, err error) {
	for _, listener := range slices.Backward(r.listeners) {
		if listener.OnProcessError != nil {
			listener.OnProcessError(ctx, item, err)
		}
	}
}
