package runner_test

import (
	"context"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

// hugeItems counts those that it has read.
type hugeItems struct {
	runner.Reader[int]
	read *atomic.Int64
}

func (h hugeItems) Unwrap() any { return h.Reader }
func (hugeItems) Weight() int   { return 16 << 20 }

func (h hugeItems) Read(ctx context.Context) (int, error) {
	h.read.Add(1)
	return h.Reader.Read(ctx)
}

func TestManyCPUsHoldOneHugeItemAtATime(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	items := make([]int, 200)
	for i := range items {
		items[i] = i + 1
	}
	var read atomic.Int64
	var file runnertest.File[int]
	do := runner.Copy(hugeItems{runner.Slice(items), &read}, file.Writer()).Parallel().Tally(func(_ context.Context, items []int) error {
		runtime.Gosched()
		assert.EqualValues(t, slices.Max(items), read.Load())
		return nil
	})
	result, err := (&runner.Job{Name: "huge", Steps: []runner.Step{{Name: "s", Do: do}}}).Run(t.Context(), runnertest.Launch(t))
	require.NoError(t, err)
	assert.Equal(t, runner.Completed, result.Status)
	assert.Equal(t, items, file.Items())
}
