// Package badkey is for readers that resume after their last key, and fail on one that is repeated or missing. Whoever mends
// such a key may choose one that the step will not come to. So the run's notes, which outlast a failure, hold each bad key
// that a reader has met, and each that is settled. A query tells the readers of one step apart.
package badkey

import (
	"context"
	"fmt"
	"slices"

	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/filenotes"
	"github.com/tranche-dev/tranche/internal/inherit"
	"github.com/tranche-dev/tranche/runner"
)

const (
	metTopic     = "bad key"
	settledTopic = "settled key"
)

type keyError struct{ error }

// Errorf returns an error that [Note] takes for a bad key.
func Errorf(format string, args ...any) error { return keyError{fmt.Errorf(format, args...)} }

// next names a reader's first bad key that is not settled, and reports whether it has been met.
func next(ctx context.Context, query string) (name string, met bool) {
	notes := filenotes.From(ctx).Notes()
	noted := func(topic string) bool {
		return slices.ContainsFunc(notes, func(note filenotes.Note) bool { return note.Topic == topic && note.Has(name) })
	}
	for n := 0; ; n++ {
		if name = fmt.Sprintln(runner.ClaimFrom(ctx).Key.Hash(), query, n); !noted(settledTopic) {
			return name, noted(metTopic)
		}
	}
}

// Note takes any error of a reader's, and returns it.
func Note(ctx context.Context, query string, err error) error {
	if failure.Is[keyError](err) {
		name, _ := next(ctx, query)
		filenotes.From(ctx).Note(metTopic, name)
	}
	return err
}

// Settle is for a reader that opens. If it has met a bad key, it may read only some of its records once the user confirms that.
func Settle(ctx context.Context, query string, onlySome bool) error {
	name, met := next(ctx, query)
	if !met {
		return nil
	}
	if onlySome {
		err := inherit.Confirm(ctx, runner.ReasonInputChanged, "the step has failed on a key, and could pass over a record "+
			"that has since got another; set restartFrom to this step; if you have only removed records", name)
		if err != nil {
			return err
		}
	}
	filenotes.From(ctx).Note(settledTopic, name)
	return filenotes.From(ctx).Save(ctx)
}
