package runner_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

// pickyTable refuses every 3000th number, and counts the rows that it takes in vain.
type pickyTable struct {
	*runnertest.Table[int]
	wasted int
}

func (p *pickyTable) Write(ctx context.Context, items []int) error {
	if bad := slices.IndexFunc(items, func(n int) bool { return n%3000 == 0 }); bad >= 0 {
		p.wasted += bad
		return runner.BadItemAt(bad, errors.New("refused"))
	}
	return p.Table.Write(ctx, items)
}

func TestScatteredBadItemsCostOneRollbackAndLittleWork(t *testing.T) {
	items := make([]int, 300_000)
	for i := range items {
		items[i] = i + 1
	}
	table := &pickyTable{Table: runnertest.NewTable[int](&runnertest.Database{})}
	step := runner.Step{Name: "s", Skip: runner.Skip{Limit: 100}, Do: runner.Copy(runner.Slice(items), table).Overlap()}
	result, err := (&runner.Job{Name: "picky", Steps: []runner.Step{step}}).Run(t.Context(), runnertest.Launch(t))
	require.NoError(t, err)
	require.Equal(t, runner.Completed, result.Status, "%v", result.Failure)
	assert.Equal(t, []int64{100, 1}, []int64{result.Counts().WriteSkip, result.Counts().Rollback})
	assert.Less(t, table.wasted, len(items)/2)
	assert.Equal(t, slices.DeleteFunc(items, func(n int) bool { return n%3000 == 0 }), table.Rows())
}
