package transform

import (
	"context"
	"encoding/json"

	"github.com/tranche-dev/tranche/internal/ledger"
	"github.com/tranche-dev/tranche/runner"
)

// These are a shaper's optional interfaces. Those that take a state give the step's reader its own.

func (s *shaper) Unwrap() any               { return s.left.Reader }
func (s *shaper) Location() runner.Location { return s.where }
func (s *shaper) Weight() int               { return s.weight }
func (s *shaper) Idle() bool                { return s.stages == nil && s.left.idle() }

// Quote hides the reader's, which is of the last record that it has read and not of this one.
func (s *shaper) Quote() json.Marshaler { return nil }

// ReportTo, Sort and Dropped are what the engine asks of a reader that sorts.
func (s *shaper) ReportTo(show func(runner.Progress)) { s.show = show }

func (s *shaper) Sort(context.Context) error {
	if s.stages == nil {
		return nil
	}
	return s.sort()
}

func (s *shaper) Dropped() int64 {
	if s.stages == nil || s.hadEnded {
		return 0
	}
	return s.stages.dropped
}

func (s *shaper) Progress() (done, total int64) {
	switch {
	case s.stages != nil:
		return s.stages.all[0].progress()
	case s.left.meter != nil:
		return s.left.meter.Progress()
	}
	return 0, 0
}

// Guarantee is the weakest among the inputs.
func (s *shaper) Guarantee() runner.Guarantee {
	for _, in := range []*input{s.left, s.right} {
		if in == nil {
			continue
		}
		guarantor, qualified := runner.As[runner.Guarantor](in.Reader)
		if in.stream == nil || qualified && guarantor.Guarantee() == runner.AtLeastOnce {
			return runner.AtLeastOnce
		}
	}
	return runner.ExactlyOnce
}

func (s *shaper) Inherits() bool {
	heir, ok := runner.As[runner.Heir](s.left.Reader)
	return ok && heir.Inherits()
}

func (s *shaper) Inherit(ctx context.Context, inherited, last runner.State) (runner.State, error) {
	heir, _ := runner.As[runner.Heir](s.left.Reader)
	return heir.Inherit(ctx, inherited, rowsState(last))
}

func (s *shaper) Enter(ctx context.Context, state, handover runner.State) (published bool, err error) {
	if log, ok := runner.As[runner.InputLog](s.left.Reader); ok {
		return log.Enter(ctx, rowsState(state), handover)
	}
	return false, nil
}

func (s *shaper) CatchUp(ctx context.Context, publish func(runner.State) (bool, error), discard func(runner.State)) error {
	if log, ok := runner.As[runner.InputLog](s.left.Reader); ok {
		return log.CatchUp(ctx, publish, discard)
	}
	return nil
}

func (s *shaper) Archive(ctx context.Context, state runner.State) error {
	if reordered, ok := ledger.AsReordered(state); ok && s.right != nil {
		var at place
		if err := json.Unmarshal(reordered.Place, &at); err != nil {
			return err
		}
		if err := s.right.archive(ctx, at.RightEnd); err != nil {
			return err
		}
	}
	return s.left.archive(ctx, rowsState(state))
}

func (in *input) archive(ctx context.Context, state runner.State) error {
	if archiver, ok := runner.As[runner.Archiver](in.Reader); ok {
		return archiver.Archive(ctx, state)
	}
	return nil
}

// rowsState returns the state of the step's reader. The first release wrapped it in an object
// of these keys, if it took a checkpoint between the bad rows of a group.
func rowsState(state runner.State) runner.State {
	if reordered, ok := ledger.AsReordered(state); ok {
		return reordered.Input
	}
	var wrapped struct {
		Rows     runner.State `json:"rowsBeforeGroup"`
		Reported int          `json:"reportedInGroup"`
	}
	if json.Unmarshal(state, &wrapped) != nil || wrapped.Reported == 0 {
		return state
	}
	return wrapped.Rows
}
