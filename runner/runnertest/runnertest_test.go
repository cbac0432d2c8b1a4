package runnertest_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

var words = []string{"one", "two", "three", "four", "five"}

func TestSliceIsARestartableReader(t *testing.T) {
	assert.Equal(t, words, runnertest.Reader(t, func() runner.Reader[string] { return runner.Slice(words) }))
}

func TestTableIsAnExactWriter(t *testing.T) {
	runnertest.Writer(t, words, func(*testing.T) runnertest.Target[string] {
		table := runnertest.NewTable[string](&runnertest.Database{})
		return runnertest.Target[string]{Writer: func() runner.Writer[string] { return table }, Visible: table.Rows}
	})
}

func TestFileIsAnExactWriter(t *testing.T) {
	runnertest.Writer(t, words, func(*testing.T) runnertest.Target[string] {
		file := &runnertest.File[string]{}
		return runnertest.Target[string]{Writer: file.Writer, Visible: file.Items}
	})
}

func TestDatabaseIsAStore(t *testing.T) {
	runnertest.Store(t, func(*testing.T) runnertest.StoreTarget {
		db := &runnertest.Database{}
		table := runnertest.NewTable[int](db)
		return runnertest.StoreTarget{
			Connect: func() runner.Store { return db },
			Insert:  func(ctx context.Context, _ runner.Store, n int) error { return table.Write(ctx, []int{n}) },
			Numbers: table.Rows,
		}
	})
}

// Crash injection is worth something only if it exposes a writer that is not exact.
func TestACrashRepeatsTheItemsOfAPlainWriter(t *testing.T) {
	most := 0
	for boundary, struck := 1, true; struck; boundary++ {
		var written []string
		job := func() *runner.Job {
			collect := runner.WriterFunc[string](func(_ context.Context, items []string) error {
				written = append(written, items...)
				return nil
			})
			return &runner.Job{Name: "plain", Steps: []runner.Step{{Name: "copy", ChunkSize: 2, Do: runner.Copy(runner.Slice(words), collect)}}}
		}
		launch := runnertest.Launch(t)
		struck = runnertest.Crash(t, job(), launch, boundary)
		_, err := job().Run(t.Context(), launch)
		assert.NoError(t, err)
		assert.Subset(t, written, words)
		most = max(most, len(written))
	}
	assert.Equal(t, len(words)+2, most, "the window is one chunk")
}
