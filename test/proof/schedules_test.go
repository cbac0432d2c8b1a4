//go:build proof

// Package proof_test checks the checkpoint protocol in two ways: its model with spin, and
// its code, with the chunk loop around it, under schedules that a seed decides.
package proof_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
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

var (
	schedules = flag.Uint64("schedules", 2000, "how many schedules to run")
	firstSeed = flag.Uint64("seed", 0, "the first schedule's seed")
)

// world is one job, what it reads and writes, and the faults that are still to come.
type world struct {
	*scheduler
	records, chunkSize, tries int
	// The step writes to a table, a file or both. Without a table, its checkpoint is in the ledger.
	toTable, toFile                      bool
	overlaps, lazy, archives, hasHistory bool
	// early is set if the table takes chunks before their turn.
	early bool

	database *runnertest.Database
	table    *runnertest.Table[item]
	ledger   *runner.MemoryLedger
	archived bool
	opened   int
	segments map[segment][]item
	// published holds each version of the file that anyone could have seen.
	published      [][]item
	publishedState string

	lostConnections, ledgersLost int
	ledgerMayFail                bool
	// failureRecorded is set if an attempt has told the ledger that the step failed.
	failureRecorded bool
	// wrong is what an attempt has reported and should not have.
	wrong error
}

func newWorld(seed uint64) *world {
	w := &world{scheduler: newScheduler(seed), database: &runnertest.Database{}, segments: map[segment][]item{}}
	w.table, w.ledger = runnertest.NewTable[item](w.database), &runner.MemoryLedger{}
	w.records, w.chunkSize, w.tries = w.IntN(7), 1+w.IntN(3), 1+w.IntN(3)
	w.toTable = !w.oneIn(4)
	w.toFile = !w.toTable || !w.oneIn(3)
	w.overlaps, w.lazy, w.archives, w.hasHistory = w.oneIn(2), w.oneIn(2), w.oneIn(2), w.oneIn(4)
	w.note("%d records in chunks of %d; table %t, file %t, overlap %t, lazy %t, archive %t, history %t",
		w.records, w.chunkSize, w.toTable, w.toFile, w.overlaps, w.lazy, w.archives, w.hasHistory)
	return w
}

func (w *world) launch(ctx context.Context) (*process, *runner.Instance) {
	return w.attempt(ctx, func(c *client, _ *runner.Launch) runner.Step {
		var writers []runner.Writer[item]
		if w.early {
			writers = append(writers, &forkingClient{client: c})
		} else if w.toTable {
			writers = append(writers, c)
		}
		if w.toFile {
			writers = append(writers, &fileWriter{client: c})
		}
		step := runner.Copy(&reader{client: c}, writers...)
		if w.overlaps {
			step.Overlap()
		}
		return runner.Step{Do: step}
	}, w.checkCompleted)
}

// attempt starts a job of one step. If it completes, check judges what it reports.
func (w *world) attempt(
	ctx context.Context, plan func(*client, *runner.Launch) runner.Step, check func(runner.Instance) error,
) (*process, *runner.Instance) {
	const never = 1000 * time.Hour
	result := &runner.Instance{}
	return w.start(func(p *process) {
		c := &client{p, w}
		launch := runner.Launch{
			Name: "run", Ledger: ledgerClient{c, w.ledger}, Logger: slog.New(slog.DiscardHandler), SaveEvery: never, CheckpointEvery: -1,
		}
		if w.lazy {
			launch.CheckpointEvery = never
		}
		load := plan(c, &launch)
		load.Name, load.ChunkSize, load.Retry = "load", w.chunkSize, runner.Retry{MaxAttempts: w.tries}
		job := runner.Job{Name: "job", Steps: []runner.Step{load}}
		if w.hasHistory {
			job.History = &runner.History{}
		}
		ended, err := job.Run(ctx, launch)
		p.note("attempt %d ends %s %s, with failure %v and error %v", p.id, ended.Status, ended.Exit.Code, ended.Failure, err)
		*result = ended
		if err == nil && ended.Status == runner.Completed {
			w.wrong = errors.Join(w.wrong, check(ended))
		}
	}), result
}

// launcher starts an attempt, and returns where it will leave its result.
type launcher func(context.Context) (*process, *runner.Instance)

// disturb runs attempts among crashes, freezes, lost connections and lost ledgers. The check holds at every instant.
func (w *world) disturb(ctx context.Context, attempts int, launch launcher, check func() error) error {
	w.lostConnections, w.ledgerMayFail = w.IntN(2*attempts), true
	for steps := w.IntN(40 * attempts); steps > 0; steps-- {
		running, frozen := w.pick(false), w.pick(true)
		switch {
		case len(w.processes) < attempts && (running == nil || w.oneIn(25)):
			w.launchAnew(ctx, launch)
		case len(w.inFlight) > 0 && w.oneIn(5):
			w.land()
		case frozen != nil && w.oneIn(12):
			frozen.frozen = false
		case running == nil:
		case w.oneIn(40):
			running.kill()
		case w.oneIn(20):
			running.frozen = true
		default:
			running.step()
		}
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

// launchAnew may first lose the ledger. A job that writes to no database has nothing else, and so is not promised to survive that.
func (w *world) launchAnew(ctx context.Context, launch launcher) (*process, *runner.Instance) {
	if w.toTable && w.oneIn(4) {
		w.note("the ledger is lost")
		w.ledger, w.ledgersLost = &runner.MemoryLedger{}, w.ledgersLost+1
	}
	return launch(ctx)
}

// runAlone runs a new attempt to its end. It may lose its connection, but less often than it retries.
func (w *world) runAlone(ctx context.Context, launch launcher) *runner.Instance {
	w.lostConnections, w.ledgerMayFail = w.IntN(w.tries), false
	p, result := w.launchAnew(ctx, launch)
	for !p.ended {
		if len(w.inFlight) > 0 && w.oneIn(3) {
			w.land()
		}
		p.step()
	}
	return result
}

// finish requires a live attempt to complete the job. Then all the others wake up.
func (w *world) finish(ctx context.Context) error {
	failed := w.failureRecorded
	result := w.runAlone(ctx, w.launch)
	if result.Status == runner.Failed && failed {
		result = w.runAlone(ctx, w.launch) // A recovery only ends an execution whose step has failed. This is the restart.
	}
	if result.Status != runner.Completed {
		return errors.Join(w.check(), fmt.Errorf("the live attempt did not finish: %w", result.Failure))
	}
	w.wakeAll()
	return w.check()
}

func (w *world) check() error {
	rows := w.table.Rows()
	if !inOrder(rows) {
		return fmt.Errorf("a record is lost or repeated in the table: %v", rows)
	}
	for _, file := range w.published {
		switch {
		case len(file) != w.records || !inOrder(file):
			return fmt.Errorf("a record is lost or repeated in the file: %v", file)
		case !slices.Equal(file, w.published[0]), w.toTable && !slices.Equal(file, rows):
			return fmt.Errorf("a record was published in two versions: files %v, table %v", w.published, rows)
		}
	}
	return w.wrong
}

func inOrder(items []item) bool {
	for i, item := range items {
		if item.Number != i+1 {
			return false
		}
	}
	return true
}

func (w *world) checkCompleted(result runner.Instance) error {
	counts := result.Counts()
	switch {
	case w.toTable && len(w.table.Rows()) != w.records, w.toFile && len(w.published) == 0:
		return errors.New("the run is COMPLETED, and a record is lost")
	case result.Exit.Code != runner.ExitNoop && (counts.Read != int64(w.records) || counts.Write != int64(w.records)):
		return fmt.Errorf("the run is COMPLETED with the counts %+v", counts)
	}
	return nil
}

// A story is what happens in a world, as far as the seed leaves that open.
type story func(*world, context.Context) error

func (w *world) load(ctx context.Context) error {
	if err := w.disturb(ctx, 3, w.launch, w.check); err != nil {
		return err
	}
	return w.finish(ctx)
}

// play runs one schedule, and returns all that happened. The clock must be synctest's, so that retries take no time.
func play(ctx context.Context, tell story, seed uint64) (trace string, err error) {
	w := newWorld(seed)
	err = tell(w, ctx)
	trace = w.trace.String()
	for _, p := range w.processes {
		if !p.ended {
			p.kill()
		}
	}
	return trace, err
}

func TestSchedulesOfLoads(t *testing.T)       { playAll(t, (*world).load) }
func TestSchedulesOfCorrections(t *testing.T) { playAll(t, (*world).correct) }

func playAll(t *testing.T, tell story) {
	const workers = 4
	for worker := range uint64(workers) {
		t.Run(fmt.Sprint(worker), func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				for seed := *firstSeed + worker; seed < *firstSeed+*schedules; seed += workers {
					if trace, err := play(t.Context(), tell, seed); err != nil {
						t.Fatalf("%s\nseed %d: %v\nreplay it with: make proof SEED=%[2]d SCHEDULES=1", trace, seed, err)
					}
				}
			})
		})
	}
}

func TestASeedReplaysExactlyAndEveryFaultHappens(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var all strings.Builder
		for seed := range uint64(660) {
			tell := []story{(*world).load, (*world).load, (*world).correct, (*world).loadEarly}[seed%4]
			first, _ := play(t.Context(), tell, seed)
			again, _ := play(t.Context(), tell, seed)
			require.Equal(t, first, again, "seed %d", seed)
			all.WriteString(first)
		}
		for _, event := range []string{
			"is killed", "the ledger is lost", "await commit\nattempt 1 loses its connection", "rewind the file", "rename the file",
			"ends with error a newer attempt", "ends FAILED", "ends COMPLETED UNDONE", "ends COMPLETED NOOP", "delete the rows",
			"the fence stops the early rows",
		} {
			assert.NotZero(t, strings.Count(all.String(), event), event)
		}
	})
}
