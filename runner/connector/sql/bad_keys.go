package sql

import (
	"context"
	"fmt"
	"slices"

	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/filenotes"
	"github.com/tranche-dev/tranche/internal/inherit"
	"github.com/tranche-dev/tranche/runner"
)

// Whoever mends a repeated or NULL key may give its row one that lies behind the checkpoint, past the highest key at the start,
// or in another part. So the run's notes, which outlast a failure, hold each bad key that a reader has met, and each that is settled.
const (
	metTopic     = "bad key"
	settledTopic = "settled key"
)

// badKeyError is a repeated or NULL key.
type badKeyError struct{ error }

// nextBadKey names the reader's first that is not settled, and reports whether it has been met.
func (r *Reader) nextBadKey(ctx context.Context) (name string, met bool) {
	notes := filenotes.From(ctx).Notes()
	noted := func(topic string) bool {
		return slices.ContainsFunc(notes, func(note filenotes.Note) bool { return note.Topic == topic && note.Has(name) })
	}
	for n := 0; ; n++ {
		if name = fmt.Sprint(runner.ClaimFrom(ctx).Key.Hash(), r.query, n); !noted(settledTopic) {
			return name, noted(metTopic)
		}
	}
}

// noteBadKey takes any error of the reader's.
func (r *Reader) noteBadKey(ctx context.Context, err error) {
	if failure.Is[badKeyError](err) {
		name, _ := r.nextBadKey(ctx)
		filenotes.From(ctx).Note(metTopic, name)
	}
}

// settleBadKey lets a reader that has met one read all rows anew. To read only some takes the user's confirmation.
func (r *Reader) settleBadKey(ctx context.Context, resumes bool) error {
	name, met := r.nextBadKey(ctx)
	if !met {
		return nil
	}
	if resumes || r.within.Key != "" {
		err := inherit.Confirm(ctx, runner.ReasonInputChanged, "the step has failed on a repeated or NULL key, and could pass over "+
			"a row that has since got another; set restartFrom to this step; if you have only removed rows", name)
		if err != nil {
			return err
		}
	}
	filenotes.From(ctx).Note(settledTopic, name)
	return filenotes.From(ctx).Save(ctx)
}
