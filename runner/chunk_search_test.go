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

// pickyTable refuses the multiples of a number. It counts the writes, the rows that it was sent, and those that it took in vain.
type pickyTable struct {
	*runnertest.Table[int]
	every, writes, sent, wasted int
}

func (p *pickyTable) Write(ctx context.Context, items []int) error {
	p.writes, p.sent = p.writes+1, p.sent+len(items)
	if bad := slices.IndexFunc(items, func(n int) bool { return n%p.every == 0 }); bad >= 0 {
		p.wasted += bad
		return runner.BadItemAt(bad, errors.New("refused"))
	}
	return p.Table.Write(ctx, items)
}

// loadPicky loads numbers, of which 100 are refused.
func loadPicky(t *testing.T, count int) *pickyTable {
	t.Helper()
	items := make([]int, count)
	for i := range items {
		items[i] = i + 1
	}
	table := &pickyTable{Table: runnertest.NewTable[int](&runnertest.Database{}), every: count / 100}
	step := runner.Step{Name: "s", Skip: runner.Skip{Limit: 100}, Do: runner.Copy(runner.Slice(items), table).Overlap()}
	result, err := (&runner.Job{Name: "picky", Steps: []runner.Step{step}}).Run(t.Context(), runnertest.Launch(t))
	require.NoError(t, err)
	require.Equal(t, runner.Completed, result.Status, "%v", result.Failure)
	assert.Equal(t, []int64{100, 1}, []int64{result.Counts().WriteSkip, result.Counts().Rollback})
	assert.Equal(t, slices.DeleteFunc(items, func(n int) bool { return n%table.every == 0 }), table.Rows())
	return table
}

func TestScatteredBadItemsCostOneRollbackAndLittleWork(t *testing.T) {
	table := loadPicky(t, 300_000)
	assert.Less(t, table.wasted, 300_000*2/5)
	assert.Less(t, table.writes, 500)
}

func TestBadItemsThatLieCloseTogetherAreSentInSmallSlices(t *testing.T) {
	table := loadPicky(t, 4000)
	assert.Less(t, table.sent, 100*500)
	assert.Less(t, table.writes, 310)
}
