package runner

import (
	"context"
	"errors"
	"slices"

	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/ledger"
)

// Finisher is a [Transactional] writer that stages its items, and applies them once every chunk has committed and the
// step's assertions hold. It must be in the store that holds the checkpoint. Its methods are called on a closed stream.
//
// In a partitioned step they are called for each part, and then for the whole on a writer that was never opened.
type Finisher interface {
	// Staging names where the items wait. Of the writers that share one, only the first finishes.
	Staging() string
	// Replaces reports whether the items take the place of earlier runs' items.
	Replaces() bool
	// Prepare looks up what Finish needs, outside any transaction. It gets the parts when it is called for their whole.
	Prepare(ctx context.Context, parts []Part) error
	// Finish works in the transaction that records the end of the input.
	Finish(ctx context.Context) error
	// Tidy removes what is staged, once the step has completed or is given up. Unless the writer replaces, it is also
	// called before the step's first commit. It is idempotent and may be called in another process.
	Tidy(ctx context.Context) error
}

// finishers has an entry for each writer of a step, which is nil for one that stages nothing.
type finishers []Finisher

func (c *ChunkStep[I, O]) finishers() finishers {
	all := make(finishers, len(c.writers))
	for i, writer := range c.writers {
		all[i], _ = As[Finisher](writer)
	}
	return all
}

// each calls do for the first writer of each staging.
func (all finishers) each(do func(Finisher) error) error {
	seen := map[string]bool{}
	for _, finisher := range all {
		if finisher == nil || seen[finisher.Staging()] {
			continue
		}
		seen[finisher.Staging()] = true
		if err := do(finisher); err != nil {
			return err
		}
	}
	return nil
}

func (c *ChunkStep[I, O]) checkFinishers() error {
	if slices.ContainsFunc(c.finishers(), func(f Finisher) bool { return f != nil && (storeOf(f) == nil || storeOf(f) != c.store()) }) {
		return errors.New("a writer that is atomic or replaces its target must be in the database of the step's " +
			"first transactional writer; list it first")
	}
	return nil
}

// withholds reports whether the step stages rows, and none of its items shows before it ends.
func (c *ChunkStep[I, O]) withholds() bool {
	return len(c.finishers().names()) > 0 && !slices.ContainsFunc(c.writers, func(writer Writer[O]) bool {
		_, publishes := As[Rewindable](writer)
		_, finishes := As[Finisher](writer)
		return !publishes && !finishes
	})
}

// replacing counts the writers that replace a file or a table when the step ends.
func (c *ChunkStep[I, O]) replacing() (count int) {
	for _, writer := range c.writers {
		if _, publishes := As[Rewindable](writer); publishes || replaces(writer) {
			count++
		}
	}
	return count
}

func replaces(writer any) bool {
	finisher, ok := As[Finisher](writer)
	return ok && finisher.Replaces()
}

// names say which writer stages where. One that left a shared staging would have its new items overwritten by its old ones.
func (all finishers) names() (names []string) {
	for i, finisher := range all {
		if finisher != nil {
			names = append(names, writerState(i)+" "+finisher.Staging())
		}
	}
	return names
}

// finishing is a worker whose writers may be finishers.
type finishing interface{ finishers() finishers }

var _, _ finishing = (*ChunkStep[int, int])(nil), (*partitioned)(nil)

func (n *node) finishers() finishers {
	if worker, ok := n.worker.(finishing); ok {
		return worker.finishers()
	}
	return nil
}

// sealWithFinishers commits the step's last position together with the finishers' work.
func (s *stepRun) sealWithFinishers(ctx context.Context, last position, parts []Part) error {
	all := s.finishers()
	prepare := func() error { return all.each(func(f Finisher) error { return f.Prepare(ctx, parts) }) }
	if err := s.transient.Do(ctx, func() error { return failure.Guard(prepare) }); err != nil {
		return err
	}
	return s.checkpoint.Seal(ctx, last, func(ctx context.Context) error {
		return all.each(func(f Finisher) error { return f.Finish(ctx) })
	})
}

func (s *stepRun) tidy(ctx context.Context) error {
	return failure.Guard(func() error { return s.finishers().each(func(f Finisher) error { return f.Tidy(ctx) }) })
}

// clearLeftovers removes the items that were staged under a checkpoint which has since been deleted.
// A writer that replaces begins with an empty staging anyway.
func (s *stepRun) clearLeftovers(ctx context.Context) error {
	if s.checkpoint.Sequence() > 0 || s.checkpoint.Key.Partition != "" {
		return nil
	}
	return s.finishers().each(func(f Finisher) error {
		if f.Replaces() {
			return nil
		}
		if err := s.checkpoint.Confirm(ctx); err != nil { // They may be a successor's by now.
			return err
		}
		return s.transient.Do(ctx, func() error { return f.Tidy(ctx) })
	})
}

// checkStagings refuses to go on without a writer whose items have yet to be applied.
func (s *stepRun) checkStagings() error {
	lost := func(name string) bool { return !slices.Contains(s.stagings, name) }
	if s.checkpoint.Stage() != checkpoint.Working || !slices.ContainsFunc(s.checkpoint.Data.Stagings, lost) {
		return nil
	}
	return failure.Errorf(ReasonDefinitionChanged, "step %q has staged rows for a writer that no longer stages them; "+
		"give it its mode and staging back, with atomic: true if the step has lost its assert, "+
		"or do the step again with restartFrom: %[1]s", s.Name)
}

// dropOvertaken begins the step again if another instance has taken over the input behind its staged rows.
func (s *stepRun) dropOvertaken(ctx context.Context) error {
	last := s.checkpoint.Data
	switch {
	case len(s.stagings) == 0 || last.Counts.Commit == 0 || last.States[ledger.ReaderState] != nil:
		return nil
	case !s.Withholds:
		return failure.Errorf(ReasonInputChanged, "another run has taken over the input of step %q, "+
			"so the rows that this one has staged are outdated; abandon it", s.Name)
	}
	if err := s.tidy(ctx); err != nil {
		return err
	}
	return s.beginAgain(ctx, "another run has read some of its input")
}
