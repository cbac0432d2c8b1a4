package runner_test

import (
	"context"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

func TestRivalRunnersWriteEachItemOnce(t *testing.T) {
	for range 50 {
		table, launch := newTable(), runnertest.Launch(t)
		var rivals sync.WaitGroup
		for range 3 {
			rivals.Go(func() {
				if _, err := jobOf(load("load", 60, table)).Run(t.Context(), launch); err != nil {
					assert.ErrorAs(t, err, new(*runner.SupersededError))
				}
			})
		}
		rivals.Wait()
		result := runTo(t, runner.Completed, jobOf(load("load", 60, table)), launch)
		require.Equal(t, upTo(60), table.Rows())
		require.EqualValues(t, 60, result.Counts().Write)
	}
}

func TestSupersededAttemptCommitsNothingMore(t *testing.T) {
	table, launch := newTable(), newLaunch()
	first := load("load", 9, table)
	first.Listeners = afterChunks(3, func() {
		second, stop := launch, make(chan struct{})
		second.Stop = stop
		step := load("load", 9, table)
		step.Listeners = afterChunks(6, func() { close(stop) })
		runTo(t, runner.Stopped, jobOf(step), second)
	})
	_, err := jobOf(first).Run(t.Context(), launch)
	require.ErrorAs(t, err, new(*runner.SupersededError))
	assert.Equal(t, upTo(6), table.Rows())
}

func TestSupersededAttemptThatFailsLeavesItsSuccessorsFiles(t *testing.T) {
	file, launch := &runnertest.File[int]{}, newLaunch()
	overtaken := func(context.Context, int) (int, bool, error) {
		second, stop := launch, make(chan struct{})
		second.Stop = stop
		step := load("load", 9, file.Writer())
		step.Listeners = afterChunks(6, func() { close(stop) })
		runTo(t, runner.Stopped, jobOf(step), second)
		return 0, false, errBroken
	}
	_, err := jobOf(runner.Step{Name: "load", Do: runner.Chunk(runner.Slice(upTo(9)), overtaken, file.Writer())}).Run(t.Context(), launch)
	require.ErrorAs(t, err, new(*runner.SupersededError))
	runTo(t, runner.Completed, jobOf(load("load", 9, file.Writer())), launch)
	assert.Equal(t, upTo(9), file.Items())
}
