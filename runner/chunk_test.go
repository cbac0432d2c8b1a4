package runner_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

func TestRestartResumesAtTheFailedChunk(t *testing.T) {
	table, launch := newTable(), newLaunch()
	table.Refuse = refuse(errBad, 5)
	result := failsWith(t, runner.ReasonBadItem, jobOf(load("load", 10, table)), launch)
	assert.Equal(t, upTo(3), table.Rows())
	assert.Equal(t, &runner.Failure{
		Step: "load", Reason: runner.ReasonBadItem, Location: runner.Location{Line: 5}, Message: "item 5: not acceptable",
	}, result.Failure)
	assert.Equal(t, runner.Progress{Done: 3, Total: 10}, result.Step("load").Progress)

	table.Refuse = nil
	result = runTo(t, runner.Completed, jobOf(load("load", 10, table)), launch)
	assert.Equal(t, upTo(10), table.Rows())
	assert.Equal(t, runner.Counts{Read: 10, Write: 10, Commit: 4, Rollback: 1}, result.Counts())
	assert.Equal(t, 2, result.Execution)
}

func TestReplaysAddNothingToTheCounts(t *testing.T) {
	table, once := newTable(), atFirst(1, errPassing)
	table.Refuse = func([]int) error { return once() }
	action := runner.Chunk(runner.Slice(upTo(30)), runner.Filter(func(n int) bool { return n <= 20 }), table)
	result := runTo(t, runner.Completed, jobOf(runner.Step{Name: "load", Do: action, ChunkSize: 30, Retry: quickly}), newLaunch())
	assert.Equal(t, runner.Counts{Read: 30, Write: 20, Filter: 10, Commit: 1, Rollback: 1}, result.Counts())
	assert.Equal(t, upTo(20), table.Rows())
}

func TestRejectsSayWhereWhyAndWhat(t *testing.T) {
	table, rejects := newTable(), &runnertest.File[runner.Reject]{}
	table.Refuse = refuse(errBad, 6)
	reader := runner.Seq(func(yield func(int, error) bool) {
		for n := 1; n <= 6; n++ {
			if !yield(n, refuse(runner.BadInput("t?o", errors.New("no number")), 2)([]int{n})) {
				return
			}
		}
	})
	result := runTo(t, runner.Completed, jobOf(runner.Step{
		Name: "load", Do: runner.Chunk(reader, failAt(errBad, 4), table), ChunkSize: 3, Skip: runner.Skip{Limit: 3, Rejects: rejects.Writer()},
	}), newLaunch())
	assert.Equal(t, runner.Counts{Read: 5, Write: 3, ReadSkip: 1, ProcessSkip: 1, WriteSkip: 1}, itemCounts(result.Counts()))
	assert.JSONEq(t, `[
		{"phase": "read", "line": 2, "error": "no number", "record": "t?o"},
		{"phase": "process", "line": 4, "error": "not acceptable", "record": 4},
		{"phase": "write", "line": 6, "error": "not acceptable", "record": 6}]`, compact(t, rejects.Items()))
}

func TestLastItemOfAShortChunkIsSkipped(t *testing.T) {
	table := newTable()
	table.Refuse = refuse(errBad, 55)
	step := load("load", 55, table)
	step.ChunkSize, step.Skip.Limit = 100, 1
	result := runTo(t, runner.Completed, jobOf(step), newLaunch())
	assert.Equal(t, runner.Counts{Read: 55, Write: 54, WriteSkip: 1, Commit: 1, Rollback: 1}, result.Counts())
}

func TestOnlyARecordsOwnFaultIsSkipped(t *testing.T) {
	table := newTable()
	table.Refuse = refuse(errBroken, 4)
	step := load("load", 6, table)
	step.Skip.Limit = runner.NoLimit
	result := failsWith(t, runner.ReasonError, jobOf(step), newLaunch())
	assert.Equal(t, runner.Counts{Read: 3, Write: 3, Commit: 1, Rollback: 1}, result.Counts())
}

func TestSkipLimitHoldsAcrossRestarts(t *testing.T) {
	table, rejects, launch := newTable(), &runnertest.File[runner.Reject]{}, newLaunch()
	job := func(limit int64) *runner.Job {
		action := runner.Chunk(runner.Slice(upTo(9)), failAt(errBad, 1, 4, 6), table)
		return jobOf(runner.Step{Name: "load", Do: action, ChunkSize: 3, Skip: runner.Skip{Limit: limit, Rejects: rejects.Writer()}})
	}
	for range 2 {
		result := failsWith(t, runner.ReasonSkipLimitExceeded, job(2), launch)
		assert.EqualValues(t, 6, result.Failure.Line)
		assert.Equal(t, []int{1, 4}, lines(rejects.Items()))
	}
	runTo(t, runner.Completed, job(3), launch)
	assert.Equal(t, upTo(9, 1, 4, 6), table.Rows())
	assert.Equal(t, []int{1, 4, 6}, lines(rejects.Items()))
}

func TestSearchTakesFewWrites(t *testing.T) {
	for name, c := range map[string]struct {
		mark func(index int) error
		most int
	}{
		"halving":      {func(int) error { return errBad }, 22},
		"a true hint":  {func(index int) error { return runner.BadItemAt(index, errBroken) }, 6},
		"a false hint": {func(index int) error { return runner.BadItemAt(index/2, errBroken) }, 45},
	} {
		t.Run(name, func(t *testing.T) {
			table, writes := newTable(), 0
			table.Refuse = func(items []int) error {
				writes++
				if slices.Contains(items, 700) {
					return c.mark(slices.Index(items, 700))
				}
				return nil
			}
			step := load("load", 1024, table)
			step.ChunkSize, step.Skip.Limit = 1024, 1
			runTo(t, runner.Completed, jobOf(step), newLaunch())
			assert.Equal(t, upTo(1024, 700), table.Rows())
			assert.LessOrEqual(t, writes, c.most)
		})
	}
}

func TestWriterThatCannotBeUndoneGetsOnlySurvivorsOnce(t *testing.T) {
	table, file := newTable(), &runnertest.File[int]{Refuse: refuse(errBad, 3)}
	table.Refuse = refuse(errBad, 2)
	var sent []int
	send := runner.WriterFunc[int](func(_ context.Context, items []int) error {
		err := refuse(errBad, 5)(items)
		if err == nil {
			sent = append(sent, items...)
		}
		return err
	})
	step := load("load", 7, send, file.Writer(), table)
	step.ChunkSize, step.Skip.Limit = 6, 3
	result := runTo(t, runner.Completed, jobOf(step), newLaunch())
	want := upTo(7, 2, 3, 5)
	assert.Equal(t, [][]int{want, want, want}, [][]int{sent, file.Items(), table.Rows()})
	assert.Equal(t, runner.AtLeastOnce, result.Step("load").Guarantee)
}

func TestGuaranteeIsTheWeakestOfAStep(t *testing.T) {
	empty := runner.ReaderFunc[int](func(context.Context) (int, error) { return 0, io.EOF })
	none, db := runner.Slice([]int{}), &runnertest.Database{}
	all := func(int) bool { return true }
	for name, c := range map[string]struct {
		action runner.Action
		want   runner.Guarantee
	}{
		"table and file":          {runner.Copy(none, newTable(), new(runnertest.File[int]).Writer()), runner.ExactlyOnce},
		"one database":            {runner.Copy(none, runnertest.NewTable[int](db), runnertest.NewTable[int](db)), runner.ExactlyOnce},
		"wrapped table":           {runner.Copy(none, runner.Where(all, newTable())), runner.ExactlyOnce},
		"two databases":           {runner.Copy(none, newTable(), newTable()), runner.AtLeastOnce},
		"reader with no position": {runner.Copy(empty, newTable()), runner.AtLeastOnce},
		"such a reader joined":    {runner.Copy(runner.Concat(none, empty), newTable()), runner.AtLeastOnce},
		"transactional tasklet":   {runner.Task(counter{newTable(), 1}), runner.ExactlyOnce},
		"function":                {runner.Do(func(context.Context) error { return nil }), runner.AtLeastOnce},
	} {
		result := runTo(t, runner.Completed, jobOf(runner.Step{Name: "step", Do: c.action}), newLaunch())
		assert.Equal(t, c.want, result.Step("step").Guarantee, name)
	}
}

func TestFileAppearsOnlyWhenTheStepSucceeds(t *testing.T) {
	file, launch := &runnertest.File[int]{}, newLaunch()
	launch.CheckpointEvery = time.Hour
	job := func(want int64) *runner.Job {
		step := load("load", 7, file.Writer())
		step.Assert = func(ctx context.Context) error {
			if got := runner.StepFrom(ctx).Counts.Write; got != want {
				return fmt.Errorf("wrote %d", got)
			}
			return nil
		}
		return jobOf(step)
	}
	result := failsWith(t, runner.ReasonAssertionFailed, job(8), launch)
	assert.Equal(t, "assertion failed: wrote 7", result.Failure.Message)
	assert.Empty(t, file.Items())
	assert.False(t, result.Visible())

	result = runTo(t, runner.Completed, job(7), launch)
	assert.Equal(t, upTo(7), file.Items())
	assert.Zero(t, file.Staged())
	assert.True(t, result.Visible())
}

type unclosable struct{ runner.Rewindable }

func (u unclosable) Close() error { return errBroken }

func (u unclosable) Write(ctx context.Context, items []int) error {
	return u.Rewindable.(runner.Writer[int]).Write(ctx, items)
}

func TestFailedCloseFailsTheStep(t *testing.T) {
	file := &runnertest.File[int]{}
	failsWith(t, runner.ReasonError, jobOf(load("load", 4, unclosable{file.Writer().(runner.Rewindable)})), newLaunch())
	assert.Empty(t, file.Items())
}

func TestWrappedEOFIsNotTheEnd(t *testing.T) {
	cut := runner.ReaderFunc[int](func(context.Context) (int, error) { return 0, fmt.Errorf("connection: %w", io.EOF) })
	failsWith(t, runner.ReasonError, jobOf(runner.Step{Name: "load", Do: runner.Copy(cut, newTable())}), newLaunch())
}

func TestShorterInputIsRefusedOnRestart(t *testing.T) {
	table, launch := newTable(), newLaunch()
	table.Refuse = refuse(errBroken, 7)
	runTo(t, runner.Failed, jobOf(load("load", 9, table)), launch)
	failsWith(t, runner.ReasonInputChanged, jobOf(load("load", 5, table)), launch)
}

func TestCancellationRejectsNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	file, launch := &runnertest.File[int]{}, newLaunch()
	job := func(process runner.Processor[int, int]) *runner.Job {
		action := runner.Chunk(runner.Slice(upTo(6)), process, file.Writer())
		return jobOf(runner.Step{Name: "load", Do: action, ChunkSize: 3, Skip: runner.Skip{Limit: 1}})
	}
	_, err := job(func(ctx context.Context, n int) (int, bool, error) {
		if n == 3 {
			cancel()
		}
		return n, true, runner.BadItem(ctx.Err())
	}).Run(ctx, launch)
	require.ErrorIs(t, err, runner.ErrInterrupted)
	runTo(t, runner.Completed, job(failAt(nil)), launch)
	assert.Equal(t, upTo(6), file.Items())
}

func TestSecretsAreRedacted(t *testing.T) {
	var log strings.Builder
	rejects, launch := &runnertest.File[runner.Reject]{}, newLaunch()
	launch.Logger, launch.Redact = textLogger(&log), strings.NewReplacer("hunter2", "***").Replace
	leak, table := errors.New("password hunter2"), newTable()
	table.Refuse = refuse(runner.Transient(leak), 4)
	result := runTo(t, runner.Failed, jobOf(runner.Step{
		Name: "load", Do: runner.Chunk(runner.Slice(upTo(4)), failAt(runner.BadItem(leak), 1), table),
		ChunkSize: 2, Retry: quickly, Skip: runner.Skip{Limit: 1, Rejects: rejects.Writer()},
	}), launch)
	for _, text := range []string{compact(t, result), compact(t, rejects.Items()), log.String()} {
		assert.Contains(t, text, "password ***")
		assert.NotContains(t, text, "hunter2")
	}
}

type heavyReader struct{ runner.Reader[int] }

func (h heavyReader) Unwrap() any { return h.Reader }
func (heavyReader) Weight() int   { return 1 << 20 }

func TestOverlappedChunksShareTheirBytes(t *testing.T) {
	commits := func(step *runner.ChunkStep[int, int], listeners ...runner.Listener) int64 {
		result := runTo(t, runner.Completed, jobOf(runner.Step{Name: "load", Do: step.Overlap(), Listeners: listeners}), newLaunch())
		return result.Counts().Commit
	}
	heavy := func() runner.Reader[int] { return heavyReader{runner.Slice(upTo(39))} }
	table := func() runner.Writer[int] { return runnertest.NewTable[int](&runnertest.Database{}) }
	file := func() runner.Writer[int] { return (&runnertest.File[int]{}).Writer() }
	same := func(_ context.Context, n int) (int, bool, error) { return n, true, nil }
	heard := runner.Listener{AfterChunk: func(context.Context) error { return nil }}

	assert.EqualValues(t, 10, commits(runner.Chunk(heavy(), same, table())), "three under way")
	assert.EqualValues(t, 7, commits(runner.Copy(heavy(), table())), "two under way")
	assert.EqualValues(t, 39, commits(runner.Copy(heavy(), file())), "small, as they cost no commit")
	assert.EqualValues(t, 7, commits(runner.Copy(heavy(), file()), heard), "each costs a call")
}

func TestChunksSizeThemselves(t *testing.T) {
	sizes := func(t *testing.T, reader runner.Reader[int], cost func(items int) time.Duration) (sizes []int) {
		synctest.Test(t, func(t *testing.T) {
			write := runner.WriterFunc[int](func(_ context.Context, items []int) error {
				sizes = append(sizes, len(items))
				time.Sleep(cost(len(items)))
				return nil
			})
			runTo(t, runner.Completed, jobOf(runner.Step{Name: "load", Do: runner.Copy(reader, write)}), newLaunch())
		})
		return sizes
	}
	each := func(d time.Duration) func(int) time.Duration {
		return func(items int) time.Duration { return time.Duration(items) * d }
	}
	assert.Equal(t, 100_000, slices.Max(sizes(t, runner.Slice(upTo(300_000)), each(time.Microsecond))), "fast items")
	assert.Equal(t, []int{32, 10, 10}, sizes(t, runner.Slice(upTo(52)), each(100*time.Millisecond)), "slow items")
	assert.Equal(t, 4, slices.Max(sizes(t, heavyReader{runner.Slice(upTo(50))}, each(time.Microsecond))), "large items")
	assert.Less(t, len(sizes(t, runner.Slice(upTo(10_000)), func(int) time.Duration { return 2 * time.Second })), 12, "slow commits")
}
