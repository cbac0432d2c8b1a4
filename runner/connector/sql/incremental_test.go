package sql_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/sql"
	"github.com/tranche-dev/tranche/runner/record"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

var (
	crowdSize = flag.Int("crowd", 6000, "how many rows share one value of an incremental reader's cursor")
	raceRuns  = flag.Int("runs", 20, "how many incremental runs race with late writers, in all but the longest test")
)

// feed follows the table t (id, v, at) into a table in memory.
type feed struct {
	t       *testing.T
	source  *sql.DB
	opts    options.SQLReader
	table   *runnertest.Table[record.Record]
	upserts bool
	notes   string
}

func newFeed(t *testing.T, source *sql.DB, opts options.Incremental) *feed {
	return &feed{
		t: t, source: source, table: runnertest.NewTable[record.Record](&runnertest.Database{}),
		opts: options.SQLReader{Select: options.Select{Query: "SELECT * FROM t"}, Keys: []options.FieldName{"id"}, Incremental: &opts},
	}
}

type upserter struct {
	*runnertest.Table[record.Record]
	overwrites bool
}

func (u upserter) Overwrites() bool { return u.overwrites }

func (f *feed) reader() *sql.IncrementalReader {
	reader, err := sql.NewIncrementalReader(f.source, f.opts, connector.Ends{}, env)
	require.NoError(f.t, err)
	reader.SetPatience(20 * time.Millisecond) // The tests' transactions stay open for whole runs.
	return reader
}

// bounded fails if its state would be too large for a ledger.
type bounded struct{ *sql.IncrementalReader }

func (b bounded) Save(ctx context.Context) (runner.State, error) {
	state, err := b.IncrementalReader.Save(ctx)
	if len(state) > 150<<10 {
		return nil, fmt.Errorf("the state has %d bytes", len(state))
	}
	return state, err
}

func (f *feed) step() runner.Step {
	return runner.Step{Name: "feed", ChunkSize: 1000, Do: runner.Copy(bounded{f.reader()}, upserter{f.table, f.upserts})}
}

// sync runs a new instance, and returns how many rows it wrote.
func (f *feed) sync() int {
	f.t.Helper()
	result := run(f.t, f.step())
	count := completed(f.t, result).Write
	f.notes = strings.Join(result.Steps[0].Notes, "\n")
	return int(count)
}

// holdsOnce checks that no version of a row was written twice, and that the last of each is the source's.
func (f *feed) holdsOnce(source *database) {
	f.t.Helper()
	latest, versions := map[int64]string{}, map[string]bool{}
	for _, row := range f.table.Rows() {
		version := row.Values[0].Text() + "|" + row.Values[1].Text()
		if versions[version] && !f.upserts {
			require.Fail(f.t, "written twice: "+version)
		}
		latest[row.Values[0].Int()], versions[version] = version, true
	}
	for _, row := range source.query("SELECT id, v FROM t") {
		var id int64
		if _, err := fmt.Sscanf(row, "%d|", &id); err != nil || latest[id] != row {
			require.Failf(f.t, "a row was missed", "the source has %s, and the target %q", row, latest[id])
		}
	}
}

func (d *database) createFed(cursor string) {
	d.exec("CREATE TABLE t (id int PRIMARY KEY, v int, at " + cursor + ")")
}

// addRows adds rows with even ids, from twice the first on.
func (d *database) addRows(first, count int, at string) {
	for chunk := range slices.Chunk(make([]string, count), 5000) {
		for i := range chunk {
			chunk[i] = fmt.Sprintf("(%d, 0, %s)", 2*first, at)
			first++
		}
		d.exec("INSERT INTO t VALUES " + strings.Join(chunk, ", "))
	}
}

const longAgo = "'2020-01-01 00:00:00'"

// confirmed runs an instance that is refused, and then overrules that.
func (f *feed) confirmed(says string) int {
	f.t.Helper()
	launch, before := runnertest.Launch(f.t), len(f.table.Rows())
	refusal := failed(f.t, runAs(f.t, launch, f.step()))
	assert.Contains(f.t, refusal.Message, says)
	assert.Len(f.t, f.table.Rows(), before)
	launch.Token, launch.Confirm = "restart", refusal.Confirm
	return int(completed(f.t, runAs(f.t, launch, f.step())).Write)
}

// crowdSharesOneValue has more rows at the last value than the reader can list.
func crowdSharesOneValue(t *testing.T, d *database) {
	d.createFed(d.timestamp)
	d.addRows(1, *crowdSize, longAgo)
	appended, upserted := newFeed(t, d.DB, options.Incremental{Cursor: "at"}), newFeed(t, d.DB, options.Incremental{Cursor: "at"})
	upserted.upserts = true
	both := func(want int, why string) {
		t.Helper()
		require.Equal(t, []int{want, want}, []int{appended.sync(), upserted.sync()}, why)
	}
	both(*crowdSize, "the first run")
	both(0, "nothing has changed")
	d.exec("INSERT INTO t VALUES (5001, 0, "+longAgo+")", "UPDATE t SET v = 1 WHERE id IN (2, 5000)", "DELETE FROM t WHERE id = 5002")
	both(3, "changes among them")
	d.addRows(*crowdSize+1, 3000, longAgo)
	both(3000, "a second load")
	d.exec("UPDATE t SET v = 2, at = '2020-01-01 00:00:01' WHERE id BETWEEN 6001 AND 10000")
	assert.Equal(t, 2000, appended.confirmed("could hide a new row"))
	upserted.sync()
	both(0, "all is written")
	appended.holdsOnce(d)
	upserted.holdsOnce(d)
}

func TestSQLiteFollowsACrowd(t *testing.T) {
	t.Parallel()
	crowdSharesOneValue(t, newSQLite(t))
}

func numberedSQLite(t *testing.T, rows int, at string) *database {
	t.Parallel()
	d := newSQLite(t)
	d.createFed("int")
	d.addRows(1, rows, at)
	return d
}

func TestTooManyChangesUnderOneCursorValueAreNotGuessedAt(t *testing.T) {
	d := numberedSQLite(t, 5000, "7")
	f := newFeed(t, d.DB, options.Incremental{Cursor: "at", LookBack: "0s"})
	require.Equal(t, 5000, f.sync())
	d.exec("UPDATE t SET v = 1 WHERE id > 6000")
	f.confirmed("too many to tell apart")
	f.upserts = true
	f.holdsOnce(d)
}

func TestAReloadOfRowsThatShareABatchNumberAsksOnce(t *testing.T) {
	d := numberedSQLite(t, 5000, "7")
	f := newFeed(t, d.DB, options.Incremental{Cursor: "at", LookBack: "0s"})
	f.sync()
	d.exec("UPDATE t SET v = 1, at = 8 WHERE id <= 9000")
	assert.Equal(t, 4500, f.confirmed("could hide a new row"))
	d.exec("UPDATE t SET v = 2, at = 9 WHERE id <= 8000")
	assert.Equal(t, 4000, f.sync())
	f.holdsOnce(d)
}

func TestALateRowIsFoundThoughManyOthersWereUpdated(t *testing.T) {
	t.Parallel()
	d := newSQLite(t)
	d.createFed("timestamp")
	d.addRows(1, 5000, longAgo)
	d.exec("UPDATE t SET at = strftime('%Y-%m-%d %H:%M:%f', at, (id / 1000.0) || ' seconds')")
	f := newFeed(t, d.DB, options.Incremental{Cursor: "at"})
	f.sync()
	d.exec("UPDATE t SET v = 1, at = '2020-01-01 00:00:11.5' WHERE id <= 8000", "INSERT INTO t VALUES (1, 0, '2020-01-01 00:00:09')")
	assert.Equal(t, 4001, f.sync())
	d.exec("UPDATE t SET v = 2, at = '2020-01-01 00:00:12.5' WHERE id <= 7000")
	assert.Equal(t, 3501, f.sync(), "a time with a fraction is the clock's, which does not repeat it")
	f.holdsOnce(d)
}

func TestACrowdResumesAfterACrash(t *testing.T) {
	d := numberedSQLite(t, 3000, "7")
	for boundary, struck := 1, true; struck; boundary += 5 {
		d.exec("DELETE FROM t WHERE id % 2 = 1 OR id > 6000")
		f := newFeed(t, d.DB, options.Incremental{Cursor: "at", LookBack: "0s"})
		f.sync()
		d.exec("INSERT INTO t SELECT id + 1, v, at FROM t WHERE id % 10 = 0")
		d.addRows(3002, 1500, "7")
		step := f.step()
		step.ChunkSize = 500
		struck = runnertest.Crash(t, job(step), runnertest.Launch(t), boundary)
		d.exec("INSERT INTO t VALUES (1, 0, 7)")
		f.sync()
		f.holdsOnce(d)
	}
}

func TestRowsThatCannotBeRememberedWaitForALaterRun(t *testing.T) {
	t.Parallel()
	d := newSQLite(t)
	d.createFed("timestamp")
	d.addRows(1, 5000, "datetime('now', '-1 minute')")
	f := newFeed(t, d.DB, options.Incremental{Cursor: "at"})
	assert.Equal(t, 4000, f.sync())
	assert.Contains(t, f.notes, "1000 rows are left")
	assert.Zero(t, f.sync())
	f.opts.Incremental.LookBack = "30s"
	assert.Equal(t, 1000, f.sync())
	assert.Zero(t, f.sync())
	f.holdsOnce(d)
}

func TestARowThatChangesWhileTheRunPagesIsNotLost(t *testing.T) {
	d := numberedSQLite(t, 10, "7")
	f := newFeed(t, d.DB, options.Incremental{Cursor: "at", LookBack: "0s"})
	f.opts.PageSize = 2
	step, changes := f.step(), 0
	step.ChunkSize, step.Listeners = 1, []runner.Listener{{AfterChunk: func(context.Context) error {
		changes++
		d.exec(fmt.Sprintf("UPDATE t SET v = %d, at = at + %[1]d %% 2 WHERE id %% 3 = %[1]d %% 3", changes))
		return nil
	}}}
	completed(t, run(t, step))
	f.sync()
	f.holdsOnce(d)
}

// A step that sorts takes a state as it opens its reader, and opens that afresh after a transient error.
func TestAPassThatFailedOnAKeyGoesOnOnlyOnceConfirmed(t *testing.T) {
	d := numberedSQLite(t, 1500, "1")
	d.exec("CREATE TABLE twins AS SELECT * FROM t WHERE id = 2500")
	f := newFeed(t, d.DB, options.Incremental{Cursor: "at"})
	f.opts.Query = "SELECT * FROM t UNION ALL SELECT * FROM twins"
	launch := runnertest.Launch(t)
	assert.Contains(t, failed(t, runAs(t, launch, f.step())).Message, "two rows have the key")
	d.exec("DELETE FROM twins")
	launch.Token = "restart"
	assert.Contains(t, failed(t, runAs(t, launch, f.step())).Message, "the step has failed on a key")
	assert.Equal(t, 500, f.confirmed("an earlier run of this step has failed on a key"))
	f.holdsOnce(d)
	assert.Zero(t, f.sync())
}

func TestAnEmptiedTargetIsRememberedThroughARetry(t *testing.T) {
	d := numberedSQLite(t, 300, "7")
	f := newFeed(t, d.DB, options.Incremental{Cursor: "at"})
	f.upserts = true
	f.sync()
	emptied := connector.Ends{Empty: func(context.Context) (bool, error) { return true, nil }}
	reader, err := sql.NewIncrementalReader(d.DB, f.opts, emptied, env)
	require.NoError(t, err)
	step := runner.Step{Name: "feed", Do: runner.Copy(openedTwice{reader}, upserter{f.table, true})}
	assert.EqualValues(t, 300, completed(t, run(t, step)).Write)
}

type openedTwice struct{ *sql.IncrementalReader }

func (o openedTwice) Open(ctx context.Context, state runner.State) error {
	opened := o.IncrementalReader.Open(ctx, state)
	_, saved := o.Save(ctx)
	return errors.Join(opened, saved, o.Close(), o.IncrementalReader.Open(ctx, state))
}

func TestANumberedRowIsAppendedOnceAndAStrayNumberMovesNothing(t *testing.T) {
	d := numberedSQLite(t, 300, "0")
	f := newFeed(t, d.DB, options.Incremental{Cursor: "id", LookBack: "0s"})
	d.exec("INSERT INTO t VALUES (999999, 0, 0)")
	assert.Equal(t, 301, f.sync())
	d.exec("UPDATE t SET v = 1", "INSERT INTO t VALUES (601, 0, 0)")
	assert.Equal(t, 1, f.sync())
	d.exec("DELETE FROM t", "INSERT INTO t VALUES (1, 0, 0)")
	assert.Contains(t, failed(t, run(t, f.step())).Message, "the highest id is 1")
	f.upserts = true
	assert.Equal(t, 1, f.sync())
}

func TestANumberCountsOnlyOnceItsLookBackHasPassed(t *testing.T) {
	d := numberedSQLite(t, 300, "0")
	f := newFeed(t, d.DB, options.Incremental{Cursor: "id"})
	assert.Equal(t, 300, f.sync())
	d.exec("INSERT INTO t VALUES (1, 0, 0)")
	assert.Equal(t, 1, f.sync())
}

// lateWriters are the sessions that write to t, each to rows of its own.
type lateWriters struct {
	*database
	// cursor spells the value for a row that is written in a round.
	cursor func(round int) string
	// oneAtATime is for a database that has no second writer. Its statements wait for their commit.
	oneAtATime bool

	random   *rand.Rand
	sessions [4]lateSession
}

type lateSession struct {
	tx         sqldriver.Transaction
	statements []string
	rows, ends int
}

// maxLateness is how many rounds a transaction may last.
const maxLateness = 8

// play has each session begin, write or commit. It may begin well before it writes.
func (w *lateWriters) play(ctx context.Context, round int, last bool) (err error) {
	for i := range w.sessions {
		s := &w.sessions[i]
		if s.ends == 0 && !w.oneAtATime {
			s.tx, err = sqldriver.Of(w.DB).Begin(ctx, sqldriver.Mode{})
		}
		if s.ends == 0 {
			s.ends = round + 1 + w.random.IntN(maxLateness)
		}
		for range w.random.IntN(3) {
			values := make([]string, 1+w.random.IntN(15))
			for j := range values {
				s.rows++
				values[j] = fmt.Sprintf("(%d, 0, %s)", s.rows*len(w.sessions)+i, w.cursor(round))
			}
			s.statements = append(s.statements, "INSERT INTO t VALUES "+strings.Join(values, ", "), fmt.Sprintf(
				"UPDATE t SET v = v + 1, at = %s WHERE id = %d", w.cursor(round), (1+w.random.IntN(s.rows))*len(w.sessions)+i))
		}
		commits := round >= s.ends || last
		if commits && w.oneAtATime {
			s.tx, err = sqldriver.Of(w.DB).Begin(ctx, sqldriver.Mode{})
		}
		for ; err == nil && s.tx != nil && len(s.statements) > 0; s.statements = s.statements[1:] {
			_, err = s.tx.Exec(ctx, s.statements[0], nil, nil)
		}
		if err == nil && commits {
			err = s.tx.Commit(ctx, nil)
			s.tx.Close(ctx)
			s.tx, s.ends = nil, 0
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// race runs a job many times while the sessions write, and kills some runs. Its steps append to a table in memory,
// and upsert into the table copy of a real database.
func (w *lateWriters) race(t *testing.T, runs int, reader *sql.DB, lookBack options.Duration, target *database) {
	target.exec("CREATE TABLE copy (id int PRIMARY KEY, v int)")
	f := newFeed(t, reader, options.Incremental{Cursor: "at", LookBack: lookBack})
	both := func() *runner.Job {
		changes := f.reader()
		upsert, err := sql.NewWriter(target.DB, options.SQLWriter{Table: "copy", Fields: []options.FieldName{"id", "v"}, Mode: options.Upsert}, changes, env)
		require.NoError(t, err)
		return job(f.step(), runner.Step{Name: "copy", Do: runner.Copy(changes, upsert)})
	}
	w.random = rand.New(rand.NewPCG(15, 2))
	t.Cleanup(func() {
		for _, s := range w.sessions {
			if s.tx != nil {
				s.tx.Close(context.WithoutCancel(t.Context()))
			}
		}
	})
	kills := rand.New(rand.NewPCG(15, 3))
	for round := 1; round <= runs; round++ {
		var writing sync.WaitGroup
		writing.Go(func() { assert.NoError(t, w.play(t.Context(), round, round == runs)) })
		if kills.IntN(5) == 0 {
			runnertest.Crash(t, both(), runnertest.Launch(t), 1+kills.IntN(20))
		} else {
			completed(t, run(t, both().Steps...))
		}
		writing.Wait()
	}
	completed(t, run(t, both().Steps...))
	f.holdsOnce(w.database)
	require.Equal(t, w.query("SELECT id, v FROM t ORDER BY id"), target.query("SELECT id, v FROM copy ORDER BY id"))

	w.exec("INSERT INTO t VALUES (-1, 0, (SELECT * FROM (SELECT min(at) FROM t) oldest))")
	assert.Zero(t, f.sync(), "the position has moved on")
}

// minutely is a cursor that ticks once a round.
func minutely(round int) string {
	return time.Date(2020, 1, 1, 0, round, 0, 0, time.UTC).Format("'" + time.DateTime + "'")
}

var minutelyLookBack = options.Duration(fmt.Sprint(maxLateness, "m"))
