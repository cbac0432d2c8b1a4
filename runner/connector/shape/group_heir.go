package shape

import (
	"context"
	"encoding/json"

	"github.com/tranche-dev/tranche/runner"
)

// Inherits implements [runner.Heir].
func (g groupStream) Inherits() bool {
	heir, ok := runner.As[runner.Heir](g.rows)
	return ok && heir.Inherits()
}

// Inherit gives the rows their own state, from before the group that was open.
func (g groupStream) Inherit(ctx context.Context, estate, last runner.State) (runner.State, error) {
	var at position
	if json.Unmarshal(last, &at) == nil && at.Reported > 0 {
		last = at.Rows
	}
	heir, _ := runner.As[runner.Heir](g.rows)
	return heir.Inherit(ctx, estate, last)
}
