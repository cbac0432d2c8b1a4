package runner

import (
	"context"
	"fmt"

	"github.com/tranche-dev/tranche/internal/dryrun"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/inherit"
	"github.com/tranche-dev/tranche/internal/ledger"
)

// A reader that resumes after its last key fails on one that is repeated or missing. Whoever mends that key may
// choose one that the step will not come to. So the checkpoint notes the failure, and going on from it needs consent.

// noteBadKey is for a step that has failed. It returns an error only if the attempt must leave.
func (s *stepRun) noteBadKey(ctx context.Context, cause error) error {
	next, part := s.checkpoint.Data, s.e.launch.part
	// Even a part that has read nothing can lose the record, to one that has completed.
	readsAll := part == nil && next.States[ledger.ReaderState] == nil
	if !failure.Is[*failure.KeyError](cause) || readsAll || s.checkpoint.InDoubt() || dryrun.On(ctx) {
		return nil
	}
	if s.checkpoint.Sequence() == 0 {
		next = s.beginning()
	}
	next.BadKeyIn = s.e.Journal.Step(s.Name).Starts
	if part != nil {
		next.BadKeyIn = part.start // So that one code answers for all the parts.
	}
	err := s.checkpoint.Save(ctx, next)
	if halted := s.e.Halted(ctx, err); halted != nil {
		return halted
	}
	s.e.Warn(s.scope.log, "the bad key was not noted; if you change it, set restartFrom", err)
	return nil
}

// settleBadKey is for a step that resumes.
func (s *stepRun) settleBadKey(ctx context.Context) error {
	next := s.checkpoint.Data
	if next.BadKeyIn == 0 {
		return nil
	}
	err := inherit.ConfirmOnce(ctx, ReasonInputChanged, "the step has failed on a key, and could pass over a record whose key you have "+
		"changed since; read all records again with restartFrom: "+s.Name+"; if you have only removed records",
		fmt.Sprintln("bad key", s.checkpoint.Key.Visit, next.BadKeyIn))
	if err != nil {
		return err
	}
	next.BadKeyIn = 0
	return s.checkpoint.Save(ctx, next)
}

// settleEarlierBadKey is for an [Heir], whose own restartFrom would go back only to where the earlier run has failed.
func settleEarlierBadKey(ctx context.Context, last position) error {
	if last.BadKeyIn == 0 {
		return nil
	}
	return inherit.ConfirmOnce(ctx, ReasonInputChanged, "an earlier run of this step has failed on a key, and this one could pass over a "+
		"record whose key you have changed since; restart that run with restartFrom; if you have only removed records, or moved their cursor too",
		"earlier bad key")
}
