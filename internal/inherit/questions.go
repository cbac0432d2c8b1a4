package inherit

import (
	"context"
	"slices"

	"github.com/tranche-dev/tranche/internal/attempt"
	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/internal/failure"
)

// These are what a reader may ask about its step, to tell whether what it has inherited still holds.

func from(ctx context.Context) *Step {
	s, _ := ctx.Value(stepKey{}).(*Step)
	return s
}

// Written reports whether items show that were written by the visit that the step took over from, and by its own.
// It is for a [Merge].
func Written(ctx context.Context) (byLast, byOwn bool) {
	s := from(ctx)
	if s == nil {
		return false, false
	}
	own := s.Checkpoint.Data
	return s.lastWrote, s.partsWrote || own.Counts.Write > 0 && (!own.Withheld || s.Checkpoint.Stage() != checkpoint.Working)
}

// Restarted reports whether the run was asked to restart from the step.
func Restarted(ctx context.Context) bool {
	s := from(ctx)
	return s != nil && s.RestartedFrom(s.Node.Name)
}

// Confirm returns a refusal, unless the user has overruled it with the code that follows from the facts.
// The message must lead up to "go on with confirm".
func Confirm(ctx context.Context, reason failure.Reason, message, facts string) error {
	code := codeOf(ctx, facts)
	if s := from(ctx); s != nil && (s.Confirmed(code) || slices.Contains(s.Given, code)) {
		return nil
	}
	return Ask(ctx, reason, message, facts)
}

// ConfirmOnce is [Confirm] for facts that would be the same if the thing happened again. Its code holds for one instance.
func ConfirmOnce(ctx context.Context, reason failure.Reason, message, facts string) error {
	key := checkpoint.ClaimFrom(ctx).Key
	return Confirm(ctx, reason, message, facts+key.Job+key.Instance)
}

// Ask is [Confirm] for what has happened since the user could have answered.
func Ask(ctx context.Context, reason failure.Reason, message, facts string) error {
	code := codeOf(ctx, facts)
	return failure.Unconfirmed(code, reason, "%s, go on with confirm: %s", message, code)
}

func codeOf(ctx context.Context, facts string) string {
	return attempt.Code("inherited", checkpoint.ClaimFrom(ctx).Key.Step, facts)
}
