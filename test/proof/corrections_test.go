//go:build proof

package proof_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tranche-dev/tranche/internal/ledger"
	"github.com/tranche-dev/tranche/runner"
)

// The input's even records are bad, so reject n is record 2n. Loads, replays, undos and restartFrom follow each other in any order.

// correct disturbs those, and then wants live attempts to leave an exact table, which no other changes when it wakes up.
func (w *world) correct(ctx context.Context) error {
	w.toTable, w.toFile, w.archives, w.hasHistory = true, false, false, true
	err := w.disturb(ctx, 7, func(ctx context.Context) (*process, *runner.Instance) {
		return []launcher{w.loadMarked, w.replay(w.Uint64()), w.undo(fmt.Sprint("undo-", w.IntN(3))), w.restartFrom}[w.IntN(7)/2](ctx)
	}, w.checkOnce)
	if err != nil {
		return err
	}
	const all = ^uint64(0)
	ending := []launcher{w.undo("last"), w.loadMarked, w.replay(all)}
	from := w.IntN(2)
	to := from + 1 + w.IntN(len(ending)-from)
	for _, launch := range ending[from:to] {
		result := w.runAlone(ctx, launch)
		if result.Status == runner.Failed {
			result = w.runAlone(ctx, launch) // A recovery only ends an execution whose step has failed.
		}
		if neverRan := result.Failure != nil && result.Failure.Reason == runner.ReasonInvalidParameters; result.Status != runner.Completed && !neverRan {
			return fmt.Errorf("the live attempt did not finish: %w", result.Failure)
		} else if neverRan {
			return w.checkOnce()
		}
	}
	// Only an undo or another replay fences a replay.
	before, fenced := w.marked(), from == 0 || to == len(ending)
	if w.wakeAll(); fenced && w.ledgersLost == 0 && !slices.Equal(before, w.marked()) {
		return fmt.Errorf("an older attempt has changed the table from %v to %v", before, w.marked())
	}
	return w.checkOnce()
}

// deletion stands in the table for the deleting of so many of its first entries.
func deletion(entries int) item { return item{By: entries} }

// marked returns the numbers in the table, in order.
func (w *world) marked() (numbers []int) {
	entries, deleted := w.table.Rows(), 0
	for _, entry := range entries {
		if entry.Number == 0 {
			deleted = max(deleted, entry.By)
		}
	}
	for _, entry := range entries[deleted:] {
		if entry.Number > 0 {
			numbers = append(numbers, entry.Number)
		}
	}
	return slices.Sorted(slices.Values(numbers))
}

func (w *world) checkOnce() error {
	if rows := w.marked(); len(slices.Compact(slices.Clone(rows))) < len(rows) {
		return fmt.Errorf("a record is repeated in the table: %v", rows)
	}
	return w.wrong
}

// markedAttempt judges the table only while no later attempt has begun, since that may undo or add to what this one did.
func (w *world) markedAttempt(
	ctx context.Context, what string, ask func(*client, *runner.Launch), holds func(runner.Instance, []int) bool,
) (*process, *runner.Instance) {
	id := len(w.processes) + 1
	w.note("attempt %d is to %s", id, what)
	return w.attempt(ctx, func(c *client, launch *runner.Launch) runner.Step {
		ask(c, launch)
		mark := runner.Mark{
			Name: "table", Target: "table", Store: c, Look: func(context.Context) (string, error) { return "", nil },
			Delete: func(ctx context.Context, _ string) (int64, error) {
				c.pause("delete the rows")
				return int64(len(w.marked())), c.Write(ctx, []item{deletion(len(w.table.Rows()))})
			},
		}
		return runner.Step{
			Do: runner.Copy[item](spoiling{&reader{client: c}}, c), Skip: runner.Skip{Limit: runner.NoLimit},
			Load: &runner.Load{Definition: "load", Output: "table", Targets: []string{"table"}, Marks: []runner.Mark{mark}},
		}
	}, func(result runner.Instance) error {
		if id == len(w.processes) && w.ledgersLost == 0 && !holds(result, w.marked()) {
			return fmt.Errorf("attempt %d is %s, and the table has %v", id, result.Exit.Code, w.marked())
		}
		return nil
	})
}

func (w *world) loadMarked(ctx context.Context) (*process, *runner.Instance) {
	return w.markedAttempt(ctx, "load", func(*client, *runner.Launch) {}, w.hasGoodRecords)
}

func (w *world) restartFrom(ctx context.Context) (*process, *runner.Instance) {
	return w.markedAttempt(ctx, "start over", func(_ *client, launch *runner.Launch) { launch.RestartFrom = "load" }, w.hasGoodRecords)
}

func (w *world) hasGoodRecords(_ runner.Instance, rows []int) bool {
	return len(slices.DeleteFunc(rows, func(n int) bool { return n%2 == 0 })) == (w.records+1)/2
}

func (w *world) undo(name string) launcher {
	return func(ctx context.Context) (*process, *runner.Instance) {
		return w.markedAttempt(ctx, name, func(_ *client, launch *runner.Launch) { launch.Correction = &runner.Correction{Undo: true, Name: name} },
			func(result runner.Instance, rows []int) bool {
				return len(rows) == 0 || name != "last" && result.Exit.Code == runner.ExitNoop
			})
	}
}

// replay takes the rejects whose bits are set.
func (w *world) replay(bits uint64) launcher {
	return func(ctx context.Context) (*process, *runner.Instance) {
		var numbers []int
		for n := 1; n <= w.records/2; n++ {
			if bits>>n&1 == 1 {
				numbers = append(numbers, n)
			}
		}
		return w.markedAttempt(ctx, fmt.Sprint("replay ", numbers), func(c *client, launch *runner.Launch) {
			launch.Correction = &runner.Correction{Mend: func(ctx context.Context, m runner.Mending) (runner.ExitStatus, error) {
				return runner.ExitStatus{Code: runner.ExitCompleted}, c.mend(ctx, m, numbers)
			}}
		}, func(_ runner.Instance, rows []int) bool {
			return !slices.ContainsFunc(numbers, func(n int) bool { return !slices.Contains(rows, 2*n) })
		})
	}
}

func (c *client) mend(ctx context.Context, m runner.Mending, numbers []int) error {
	steps, err := m.Steps(ctx)
	if err != nil || len(steps) == 0 {
		return errors.Join(err, errors.New("no step has rejects"))
	}
	_, _, err = m.Replay(ctx, "load", "", func(round runner.Replayed) (runner.PartWork, error) {
		mended := &mendedReader{by: c.id}
		for _, n := range numbers {
			if id := ledger.NewRejectID(steps[0].Key, int64(n)); !round.Mended.Has(id) {
				mended.ids = append(mended.ids, id)
			}
		}
		return runner.PartWork{Do: runner.Copy[item](mended, c)}, nil
	})
	return err
}

type spoiling struct{ *reader }

func (r spoiling) Read(ctx context.Context) (item, error) {
	item, err := r.reader.Read(ctx)
	if err == nil && item.Number%2 == 0 {
		err = runner.BadRecord(nil, errors.New("it is even"))
	}
	return item, err
}

type mendedReader struct {
	ids      []runner.RejectID
	by, read int
}

func (r *mendedReader) Read(context.Context) (item, error) {
	if r.read == len(r.ids) {
		return item{}, io.EOF
	}
	r.read++
	return item{2 * int(r.Replayed().Number), r.by}, nil
}

func (r *mendedReader) Replayed() runner.RejectID                { return r.ids[r.read-1] }
func (*mendedReader) Open(context.Context, runner.State) error   { return nil }
func (*mendedReader) Save(context.Context) (runner.State, error) { return nil, nil }
func (*mendedReader) Close() error                               { return nil }
