package runner_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

// inFives gives part n the numbers from 5n+1 to 5n+5, and sums those that are written.
func inFives(parts int, writer func(part int) runner.Writer[int]) runner.Partitioning {
	add := func(ctx context.Context, key string, n int) error {
		sum, err := runner.Get[int](runner.StepContext(ctx), key)
		return errors.Join(err, runner.Put(runner.StepContext(ctx), key, sum+n))
	}
	return runner.Partitioning{
		Plan: func(context.Context) (all []runner.Part, _ error) {
			for n := range parts {
				all = append(all, runner.Part{Name: fmt.Sprint("part-", n), Data: strconv.Itoa(n)})
			}
			return all, nil
		},
		Work: func(part runner.Part) (runner.PartWork, error) {
			n, _ := strconv.Atoi(part.Data)
			return runner.PartWork{Do: runner.Copy(runner.Slice(upTo(5*n + 5)[5*n:]), writer(n)).Tally(func(ctx context.Context, items []int) (err error) {
				for _, item := range items {
					err = errors.Join(err, add(ctx, "sum", item))
				}
				return err
			})}, nil
		},
		Totals: []string{"sum"},
		Add: func(ctx context.Context, key string, total json.RawMessage) error {
			n, _ := strconv.Atoi(string(total))
			return add(ctx, key, n)
		},
	}
}

func parted(p runner.Partitioning) runner.Step {
	return runner.Step{Name: "load", Do: runner.Partition(p), ChunkSize: 3, Retry: quickly, Promote: runner.Promotion{Keys: []string{"sum"}}}
}

func into(table *runnertest.Table[int]) func(int) runner.Writer[int] {
	return func(int) runner.Writer[int] { return table }
}

func sorted(numbers []int) []int { return slices.Sorted(slices.Values(numbers)) }

func TestPartsLandOnceWhereverTheProcessIsLost(t *testing.T) {
	for name, everywhere := range map[string]func(*testing.T, func(*testing.T) runnertest.Trial){
		"crash": runnertest.CrashEverywhere, "freeze": runnertest.FreezeEverywhere,
	} {
		for _, inFiles := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " files=", inFiles), func(t *testing.T) {
				everywhere(t, func(t *testing.T) runnertest.Trial {
					table, files := newTable(), make([]runnertest.File[int], 3)
					writer := into(table)
					if inFiles {
						writer = func(part int) runner.Writer[int] { return files[part].Writer() }
					}
					p := inFives(3, writer)
					p.Parallelism = 2
					return runnertest.Trial{
						Job: func() *runner.Job { return jobOf(parted(p)) },
						Check: func(result runner.Instance) {
							assert.Equal(t, upTo(15), sorted(slices.Concat(table.Rows(), files[0].Items(), files[1].Items(), files[2].Items())))
							if result.Exit.Code != runner.ExitNoop {
								assert.JSONEq(t, "120", string(result.Context["sum"]))
							}
						},
					}
				})
			})
		}
	}
}

func TestAFailedPartLeavesTheOthersAloneAndIsAllThatARestartRuns(t *testing.T) {
	table, launch := newTable(), newLaunch()
	var d diary
	table.Refuse = refuse(errBad, 9)
	p := inFives(4, func(part int) runner.Writer[int] { d.note("%d", part); return table })
	job := jobOf(parted(p))
	failed := failsWith(t, runner.ReasonBadItem, job, launch)
	assert.Equal(t, `1 of 4 parts failed and 3 completed; part "part-1": item 4: not acceptable`, failed.Failure.Message)
	assert.EqualValues(t, 4, failed.Failure.Line)
	assert.Equal(t, upTo(20, 9, 10), sorted(table.Rows()))
	assert.EqualValues(t, 18, failed.Counts().Write)

	d.take()
	table.Refuse = nil
	result := runTo(t, runner.Completed, job, launch)
	assert.Equal(t, []string{"1"}, d.take())
	assert.Equal(t, upTo(20), sorted(table.Rows()))
	assert.Equal(t, runner.Counts{Read: 20, Write: 20}, itemCounts(result.Counts()))
	assert.JSONEq(t, "210", string(result.Context["sum"]))
}

func TestThePlanIsMadeOnceEvenIfTheLedgerIsLost(t *testing.T) {
	table := newTable()
	table.Refuse = refuse(errBroken, 9)
	runTo(t, runner.Failed, jobOf(parted(inFives(3, into(table)))), newLaunch())
	table.Refuse = nil
	result := runTo(t, runner.Completed, jobOf(parted(inFives(7, into(table)))), newLaunch())
	assert.Equal(t, upTo(15), sorted(table.Rows()))
	assert.EqualValues(t, 15, result.Counts().Write)
}

func TestTheSkipLimitIsForTheWholeStep(t *testing.T) {
	for _, parallelism := range []int{1, 4} {
		table, launch := newTable(), newLaunch()
		table.Refuse = refuse(errBad, 1, 6, 11, 16)
		p := inFives(4, into(table))
		p.Parallelism = parallelism
		step := parted(p)
		step.Skip.Limit = 3
		failed := failsWith(t, runner.ReasonSkipLimitExceeded, jobOf(step), launch)
		if parallelism == 1 {
			assert.EqualValues(t, 3, failed.Counts().WriteSkip)
		}
		step.Skip.Limit = 4
		assert.Equal(t, runner.Counts{Read: 20, Write: 16, WriteSkip: 4}, itemCounts(new(runTo(t, runner.Completed, jobOf(step), launch)).Counts()))
	}
}

func TestPartsStopAtABoundaryAndRestartFromDropsWhatTheyStaged(t *testing.T) {
	files, stop, launch := make([]runnertest.File[int], 8), make(chan struct{}), newLaunch()
	var d diary
	step := parted(inFives(8, func(part int) runner.Writer[int] { return files[part].Writer() }))
	step.Listeners = append(afterChunks(3, func() { close(stop) }), runner.Listener{BeforeStep: func(context.Context) error { d.note("before"); return nil }})
	launch.Stop = stop
	assert.Less(t, new(runTo(t, runner.Stopped, jobOf(step), launch)).Counts().Write, int64(40))
	assert.Equal(t, []string{"before"}, d.take(), "a step listener hears the step, not each part")

	launch.Stop, launch.RestartFrom = nil, "load"
	runTo(t, runner.Completed, jobOf(parted(inFives(0, func(part int) runner.Writer[int] { return files[part].Writer() }))), launch)
	for i := range files {
		assert.Zero(t, files[i].Staged())
	}
}

func TestPartsThatShareANameOrAnOutputAreRefused(t *testing.T) {
	p := inFives(12, into(newTable()))
	p.Outputs = func(ctx context.Context) ([]string, error) {
		return []string{runner.StepFrom(ctx).Part.Name[:6] + ".csv"}, nil
	}
	assert.Contains(t, failsWith(t, runner.ReasonInvalidJob, jobOf(parted(p)), newLaunch()).Failure.Message, `"part-1" and "part-10" would both write part-1.csv`)
	p.Plan = func(context.Context) ([]runner.Part, error) {
		return []runner.Part{{Name: "eleven"}, {Name: "eleven"}}, nil
	}
	assert.Contains(t, failsWith(t, runner.ReasonInvalidJob, jobOf(parted(p)), newLaunch()).Failure.Message, "a name of its own")
	assert.Contains(t, failsWith(t, runner.ReasonInvalidJob, jobOf(parted(inFives(1001, into(newTable())))), newLaunch()).Failure.Message, "the limit is 1000")
}

func TestTheLedgerStaysSmallWithAThousandParts(t *testing.T) {
	files, largest := make([]runnertest.File[int], 1000), 0
	p := inFives(1000, func(part int) runner.Writer[int] { return files[part].Writer() })
	p.Parallelism = 1000
	for i := range files {
		files[i].Refuse = refuse(errBroken, 5*i+5)
	}
	ledger, launch := &jsonLedger{}, newLaunch()
	ledger.fail = func(runner.Instance) error { largest = max(largest, len(ledger.stored)); return nil }
	launch.Ledger = ledger
	for range 5 {
		runTo(t, runner.Failed, jobOf(parted(p)), launch)
	}
	for i := range files {
		files[i].Refuse = nil
	}
	assert.EqualValues(t, 5000, new(runTo(t, runner.Completed, jobOf(parted(p)), launch)).Counts().Write)
	assert.Less(t, largest, 50_000)
}

func TestConcurrentProcessingKeepsTheOrder(t *testing.T) {
	const workers = 4
	var arrived atomic.Int64
	var met sync.WaitGroup
	met.Add(workers)
	table := newTable()
	process := runner.Concurrent(workers, func(ctx context.Context, item int) (int, bool, error) {
		if arrived.Add(1) <= workers { // The first calls end only if they overlap.
			met.Done()
			met.Wait()
		}
		return failAt(errBad, 50)(ctx, item)
	})
	step := runner.Step{Name: "slow", Do: runner.Batched(runner.Slice(upTo(100)), process, table), ChunkSize: 37, Skip: runner.Skip{Limit: 1}}
	runTo(t, runner.Completed, jobOf(step), newLaunch())
	require.Equal(t, upTo(100, 50), table.Rows())

	panicking := runner.Concurrent(workers, func(context.Context, int) (int, bool, error) { panic("broken") })
	failsWith(t, runner.ReasonPanic, jobOf(runner.Step{Name: "a", Do: runner.Batched(runner.Slice(upTo(9)), panicking, newTable())}), newLaunch())
}
