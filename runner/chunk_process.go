package runner

import (
	"context"
	"slices"
	"time"
)

// processChunk processes each item once, retrying and skipping in place.
func (r *chunkRun[I, O]) processChunk(ctx context.Context, c *chunk[I, O]) {
	if c.err != nil {
		return
	}
	began := time.Now()
	c.err = guard(func() error {
		process := r.process
		if len(r.listeners) > 0 {
			process = r.processAloud
		}
		for i := range c.in {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := r.processItem(ctx, process, c, i); err != nil {
				return err
			}
		}
		return r.tracked.save(ctx, c.states)
	})
	c.busy = time.Since(began)
}

func (r *chunkRun[I, O]) processItem(ctx context.Context, process Processor[I, O], c *chunk[I, O], i int) error {
	var own, shared entries
	if r.strict {
		own, shared = r.s.scope.stepContext.snapshot(), r.s.scope.jobContext.snapshot()
	}
	for attempt := 1; ; attempt++ {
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
			r.s.restoreContexts(checkpoint{Context: own, Shared: shared})
		}
		r.hearProcessError(ctx, c.in[i], At(c.where[i], err))
		if err = r.s.retry.again(ctx, attempt, err); err != nil {
			return r.skip(c, skip{phase: PhaseProcess, at: i, where: c.where[i], err: err})
		}
	}
}

// processAloud processes with listeners.
func (r *chunkRun[I, O]) processAloud(ctx context.Context, item I) (out O, keep bool, err error) {
	err = forward(r.listeners, func(l *ItemListener[I, O]) error { return hearOf(ctx, l.BeforeProcess, item) })
	if err == nil {
		out, keep, err = r.process(ctx, item)
	}
	for _, listener := range slices.Backward(r.listeners) {
		if err == nil && listener.AfterProcess != nil {
			err = listener.AfterProcess(ctx, item, out, keep)
		}
	}
	return out, keep, err
}

func (r *chunkRun[I, O]) hearProcessError(ctx context.Context, item I, err error) {
	for _, listener := range slices.Backward(r.listeners) {
		if listener.OnProcessError != nil {
			listener.OnProcessError(ctx, item, err)
		}
	}
}
