package runner_test

import (
	"context"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

func TestEveryBoundary(t *testing.T) {
	for name, setUp := range map[string]func(*testing.T) runnertest.Trial{
		"strict chunks":     func(t *testing.T) runnertest.Trial { return chunksTrial(t, true, false) },
		"overlapped chunks": func(t *testing.T) runnertest.Trial { return chunksTrial(t, true, true) },
		"only files":        func(t *testing.T) runnertest.Trial { return chunksTrial(t, false, true) },
		"failing step":      failingTrial,
		"tasklet":           taskletTrial,
		"loop":              loopTrial,
		"split":             splitTrial,
		"job step":          jobStepTrial,
	} {
		t.Run(name+"/crash", func(t *testing.T) { runnertest.CrashEverywhere(t, setUp) })
		t.Run(name+"/freeze", func(t *testing.T) { runnertest.FreezeEverywhere(t, setUp) })
	}
}

func chunksTrial(t *testing.T, toTable, overlap bool) runnertest.Trial {
	table, file, rejects := newTable(), &runnertest.File[int]{Refuse: refuse(errBad, 8)}, &runnertest.File[runner.Reject]{}
	return runnertest.Trial{
		Job: func() *runner.Job {
			writers := []runner.Writer[int]{file.Writer()}
			if toTable {
				writers = append(writers, table)
			}
			action := runner.Chunk(runner.Slice(upTo(10)), failAt(errBad, 2), writers...)
			if overlap {
				action.Overlap()
			}
			return jobOf(runner.Step{Name: "load", Do: action, ChunkSize: 3, Skip: runner.Skip{Limit: 2, Rejects: rejects.Writer()}})
		},
		Check: func(result runner.Instance) {
			assert.Equal(t, runner.Completed, result.Status)
			assert.Equal(t, upTo(10, 2, 8), file.Items())
			assert.Equal(t, []int{2, 8}, lines(rejects.Items()))
			if toTable {
				assert.Equal(t, upTo(10, 2, 8), table.Rows())
			}
		},
	}
}

func failingTrial(t *testing.T) runnertest.Trial {
	table, file, rejects := newTable(), &runnertest.File[int]{}, &runnertest.File[runner.Reject]{}
	table.Refuse = refuse(errBad, 2, 7, 9)
	return runnertest.Trial{
		Job: func() *runner.Job {
			step := load("load", 10, table, file.Writer())
			step.Skip = runner.Skip{Limit: 2, Rejects: rejects.Writer()}
			return jobOf(step)
		},
		Check: func(result runner.Instance) {
			assert.Equal(t, runner.ReasonSkipLimitExceeded, result.Failure.Reason)
			assert.Equal(t, upTo(6, 2), table.Rows())
			assert.Empty(t, file.Items())
			assert.Equal(t, []int{2, 7}, lines(rejects.Items()))
		},
	}
}

func taskletTrial(t *testing.T) runnertest.Trial {
	table := newTable()
	return runnertest.Trial{
		Job: func() *runner.Job {
			return jobOf(runner.Step{Name: "count", Do: runner.Task(counter{table, 3}), Promote: runner.Promotion{Keys: []string{"calls"}}})
		},
		Check: func(result runner.Instance) {
			assert.Equal(t, upTo(3), table.Rows())
			assert.JSONEq(t, "3", string(result.Context["calls"]))
			assert.EqualValues(t, 3, result.Counts().Commit)
		},
	}
}

func loopTrial(t *testing.T) runnertest.Trial {
	table := newTable()
	again := runner.Decide(func(ctx context.Context) (string, error) {
		round, err := increment(runner.JobContext(ctx), "round")
		return strconv.Itoa(round), err
	})
	return runnertest.Trial{
		Job: func() *runner.Job {
			return jobOf(load("load", 4, table), routed(runner.Step{Name: "again", Do: again},
				runner.Transition{ExitCode: "*", To: "load"}, runner.Transition{ExitCode: "3", End: runner.EndComplete}))
		},
		Check: func(result runner.Instance) {
			assert.Equal(t, slices.Repeat(upTo(4), 3), table.Rows())
			assert.Equal(t, 3, result.Step("load").Visit)
			assert.Equal(t, 3, result.Step("load").Starts)
		},
	}
}

func splitTrial(t *testing.T) runnertest.Trial {
	left, right, after, file := newTable(), newTable(), newTable(), &runnertest.File[int]{}
	return runnertest.Trial{
		Job: func() *runner.Job {
			return jobOf(runner.Step{Name: "both", Do: runner.Split(
				[]runner.Step{load("left", 5, left), load("file", 4, file.Writer())},
				[]runner.Step{load("right", 7, right)},
			)}, load("after", 2, after))
		},
		Check: func(runner.Instance) {
			assert.Equal(t, [][]int{upTo(5), upTo(4), upTo(7), upTo(2)}, [][]int{left.Rows(), file.Items(), right.Rows(), after.Rows()})
		},
	}
}

func jobStepTrial(t *testing.T) runnertest.Trial {
	table, file, after := newTable(), &runnertest.File[int]{}, newTable()
	return runnertest.Trial{
		Job: func() *runner.Job {
			child := &runner.Job{Name: "child", Steps: []runner.Step{load("table", 5, table), load("file", 4, file.Writer())}}
			return jobOf(runner.Step{Name: "child", Do: runner.SubJob(child)}, load("after", 2, after))
		},
		Check: func(result runner.Instance) {
			assert.Equal(t, [][]int{upTo(5), upTo(4), upTo(2)}, [][]int{table.Rows(), file.Items(), after.Rows()})
			assert.EqualValues(t, 11, result.Counts().Write)
		},
	}
}
