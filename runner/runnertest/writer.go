package runnertest

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/tranche-dev/tranche/runner"
)

// Target is an empty table, file or the like.
type Target[T any] struct {
	// Writer returns a writer to it, as a new process would make one.
	Writer func() runner.Writer[T]
	// Visible returns, in order, what others can read there now. Each item
	// must show, so a table should have no unique key.
	Visible func() []T
}

// Writer checks that a transactional or rewindable writer lands each item
// exactly once, whenever its process dies or freezes and whichever items a later
// writer refuses. Give it four or more different items.
func Writer[T any](t *testing.T, items []T, setUp func(t *testing.T) Target[T]) {
	t.Helper()
	if len(items) < 4 {
		t.Fatal("give four or more items, so that there are several chunks")
	}
	trial := func(t *testing.T) Trial {
		target := setUp(t)
		return Trial{
			Job: func() *runner.Job { return copyJob(items, target.Writer()) },
			Check: func(result runner.Instance) {
				completedOnce(t, result)
				same(t, "the target", items, target.Visible())
			},
		}
	}
	t.Run("crash", func(t *testing.T) { CrashEverywhere(t, trial) })
	t.Run("freeze", func(t *testing.T) { FreezeEverywhere(t, trial) })

	t.Run("no items", func(t *testing.T) {
		target := setUp(t)
		completedOnce(t, run(t, copyJob(nil, target.Writer()), Launch(t)))
		same(t, "the target", nil, target.Visible())
	})

	t.Run("an item that another writer refuses is taken back", func(t *testing.T) {
		target := setUp(t)
		job := copyJob(items, target.Writer(), refuser(2, runner.BadItem(errRefused)))
		job.Steps[0].Skip.Limit = 1
		if result := run(t, job, Launch(t)); result.Status != runner.Completed {
			t.Fatalf("ended %s: %v", result.Status, result.Failure)
		}
		same(t, "the target", slices.Delete(slices.Clone(items), 2, 3), target.Visible())
	})

	t.Run("a failed step resumes", func(t *testing.T) {
		target, launch := setUp(t), Launch(t)
		if result := run(t, copyJob(items, target.Writer(), refuser(3, errRefused)), launch); result.Status != runner.Failed {
			t.Fatalf("ended %s although a writer failed", result.Status)
		}
		if visible := target.Visible(); len(visible) > 0 {
			same(t, "after the failure, the target", items[:2], visible)
		}
		launch.Token = "restart"
		if result := run(t, copyJob(items, target.Writer(), refuser(-1, nil)), launch); result.Status != runner.Completed {
			t.Fatalf("the restart ended %s: %v", result.Status, result.Failure)
		}
		same(t, "the target", items, target.Visible())
	})
}

var errRefused = errors.New("refused by the test")

// copyJob writes items two at a time. Its chunks hold their indexes.
func copyJob[T any](items []T, writer runner.Writer[T], others ...runner.Writer[int]) *runner.Job {
	indexes := make([]int, len(items))
	for i := range indexes {
		indexes[i] = i
	}
	byIndex := runner.Expand(func(_ context.Context, into []T, i int) ([]T, error) { return append(into, items[i]), nil }, writer)
	action := runner.Copy(runner.Slice(indexes), append([]runner.Writer[int]{byIndex}, others...)...)
	return &runner.Job{Name: "contract", Steps: []runner.Step{{Name: "copy", ChunkSize: 2, Do: action}}}
}

func refuser(index int, err error) runner.Writer[int] {
	return runner.WriterFunc[int](func(_ context.Context, indexes []int) error {
		if slices.Contains(indexes, index) {
			return err
		}
		return nil
	})
}

func run(t *testing.T, job *runner.Job, launch runner.Launch) runner.Instance {
	t.Helper()
	result, err := job.Run(t.Context(), launch)
	must(t, "the job did not reach an ending", err)
	return result
}

func completedOnce(t *testing.T, result runner.Instance) {
	t.Helper()
	if result.Status != runner.Completed {
		t.Fatalf("ended %s: %v", result.Status, result.Failure)
	}
	for _, step := range result.Steps {
		if step.Guarantee != runner.ExactlyOnce {
			t.Fatalf("the step is %s: the writer is neither Transactional nor Rewindable", step.Guarantee)
		}
	}
}
