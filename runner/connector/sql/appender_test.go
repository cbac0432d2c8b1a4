//go:build services

package sql_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector/sql"
	"github.com/tranche-dev/tranche/runner/record"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

// earlyBegin is sent only by a transaction that begins before its turn.
const earlyBegin = "holder = $8)"

// heavy has items seem so large that about fifty fill a chunk.
type heavy struct{ runner.Reader[record.Record] }

func (h heavy) Unwrap() any { return h.Reader }
func (heavy) Weight() int   { return 64 << 10 }

func loadEarly(t *testing.T, db *sql.DB, items []record.Record) runner.Step {
	t.Helper()
	do := runner.Copy(heavy{runner.Slice(items)}, writer(t, db, "t", items)).Overlap()
	return runner.Step{Name: "load", Retry: quickRetry, Do: do}
}

// colliding returns rows of a key and their place, some of which repeat a key of the last hundred or
// break a check, and what a table holds that is given them one by one.
func colliding(seed uint64, count, oneIn int) (items []record.Record, want []string) {
	random := rand.New(rand.NewPCG(seed, 22))
	var lines []string
	seen := map[int]bool{}
	for place := 1; place <= count; place++ {
		key := place
		if random.IntN(oneIn) == 0 {
			key = []int{place - random.IntN(100), place + random.IntN(100), -1}[random.IntN(3)]
		}
		line := fmt.Sprint(key, "|", place)
		if lines = append(lines, line); key > 0 && !seen[key] {
			seen[key], want = true, append(want, line)
		}
	}
	return records("n|place", lines...), want
}

const (
	keyedTable = "CREATE TABLE t (n int PRIMARY KEY CHECK (n > 0), place int)"
	keyedRows  = "SELECT n, place FROM t ORDER BY place"
)

// watchingEarly returns a database, and the number of its connections that have written early.
func (s *schema) watchingEarly(pass func(l *link, sent []byte) bool) (*sql.DB, func() int) {
	var mu sync.Mutex
	early := map[*link]bool{}
	db := s.proxied(func(l *link, sent []byte) bool {
		if bytes.Contains(sent, []byte(earlyBegin)) {
			mu.Lock()
			early[l] = true
			mu.Unlock()
		}
		return pass == nil || pass(l, sent)
	})
	return db, func() int {
		mu.Lock()
		defer mu.Unlock()
		return len(early)
	}
}

func TestPostgresKeepsTheFirstOfTwoKeysWhicheverChunkIsQuicker(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			s := newSchema(t)
			s.exec(keyedTable)
			items, want := colliding(seed, 1200, []int{10, 150}[seed%2])
			db, early := s.watchingEarly(func(_ *link, sent []byte) bool {
				if bytes.Contains(sent, []byte(copyData)) {
					time.Sleep(rand.N(4 * time.Millisecond))
				}
				return true
			})
			step := loadEarly(t, db, items)
			rejects := skipping(&step)
			counts := completed(t, run(t, step))
			assert.Equal(t, want, s.query(keyedRows))
			assert.EqualValues(t, len(want), counts.Write)
			assert.EqualValues(t, len(items)-len(want), counts.WriteSkip)
			assert.Len(t, rejects.Items(), len(items)-len(want))
			assert.Positive(t, early())
		})
	}
}

func TestPostgresStopsAtTheSameRowWhenALaterChunkIsWrittenAlready(t *testing.T) {
	s := newSchema(t)
	s.exec("CREATE TABLE t (n int CHECK (n % 100 <> 0))")
	items, _ := counting(1000)
	db, early := s.watchingEarly(nil)
	step := loadEarly(t, db, items)
	step.Skip.Limit = 6
	result := run(t, step)
	assert.EqualValues(t, 700, failed(t, result).Line)
	counts := result.Counts()
	assert.Equal(t, []string{fmt.Sprint(counts.Write, "|", counts.Read)}, s.query("SELECT count(*), max(n) FROM t"))
	assert.EqualValues(t, 6, counts.WriteSkip)
	assert.Positive(t, early())
	assert.Equal(t, []int{0}, s.numbers("SELECT count(*) FROM pg_locks WHERE relation = 't'::regclass AND mode = 'RowExclusiveLock'"))
}

func TestPostgresWritesEarlyThroughLostConnections(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			s := newSchema(t)
			s.exec(keyedTable)
			items, want := colliding(seed, 1500, 400)
			// Two cuts, at any of the exchanges that follow the first early one.
			var exchanges atomic.Int64
			random := rand.New(rand.NewPCG(seed, 1))
			first, second := 2+random.Int64N(40), 50+random.Int64N(60)
			db, _ := s.watchingEarly(func(l *link, sent []byte) bool {
				if exchanges.Load() == 0 && !bytes.Contains(sent, []byte(earlyBegin)) {
					return true
				}
				if at := exchanges.Add(1); at != first && at != second {
					return true
				}
				if seed%2 == 0 { // The server hears it, but its answer is lost.
					l.deaf.Store(true)
					return true
				}
				l.client.Close()
				return false
			})
			step := loadEarly(t, db, items)
			skipping(&step)
			assert.EqualValues(t, len(want), completed(t, run(t, step)).Write)
			assert.Equal(t, want, s.query(keyedRows))
			assert.Greater(t, exchanges.Load(), second)
		})
	}
}

func TestPostgresWritesEarlyThroughAnyCrash(t *testing.T) {
	items, want := colliding(1, 350, 120)
	runnertest.CrashEverywhere(t, func(t *testing.T) runnertest.Trial {
		s := newSchema(t)
		s.exec(keyedTable)
		rejects := &runnertest.File[runner.Reject]{}
		return runnertest.Trial{
			Job: func() *runner.Job {
				step := loadEarly(t, s.DB, items)
				step.Skip = runner.Skip{Limit: runner.NoLimit, Rejects: rejects.Writer()}
				return job(step)
			},
			Check: func(result runner.Instance) {
				assert.Equal(t, want, s.query(keyedRows))
				assert.EqualValues(t, len(want), result.Counts().Write)
				assert.Len(t, rejects.Items(), len(items)-len(want))
			},
		}
	})
}

func TestPostgresEndsBothTransactionsOfAFrozenAttempt(t *testing.T) {
	s := newSchema(t)
	s.exec("CREATE TABLE t (n int UNIQUE)")
	items, numbers := counting(600)
	var commits atomic.Int32
	frozen, thaw, ended := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	db, _ := s.watchingEarly(func(_ *link, sent []byte) bool {
		if bytes.Contains(sent, []byte(commitData)) && commits.Add(1) == 5 {
			close(frozen)
			<-thaw
		}
		return true
	})
	launch, older := runnertest.Launch(t), loadEarly(t, db, items)
	go func() {
		_, err := job(older).Run(t.Context(), launch)
		ended <- err
	}()
	<-frozen
	assert.EqualValues(t, len(items), completed(t, runAs(t, launch, loadEarly(t, s.successor(), items))).Write)
	close(thaw)
	require.ErrorAs(t, <-ended, new(*runner.SupersededError))
	assert.Equal(t, numbers, s.numbers("SELECT n FROM t ORDER BY n"))
}

func TestPostgresWritesEarlyBehindAPooler(t *testing.T) {
	s := pooled(t)
	s.exec(keyedTable)
	items, want := colliding(2, 1000, 200)
	step := loadEarly(t, s.DB, items)
	skipping(&step)
	completed(t, run(t, step))
	assert.Equal(t, want, s.query(keyedRows))
}

func TestPostgresKnowsWhereTheOrderOfRowsMatters(t *testing.T) {
	const function = "CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT 1'"
	for i, c := range []struct {
		orderless  bool
		statements []string
	}{
		{true, []string{"CREATE TABLE t (n int PRIMARY KEY CHECK (abs(n) > 0), at timestamptz DEFAULT now(), kind text DEFAULT 'a')"}},
		{true, []string{"CREATE TABLE p (n int PRIMARY KEY)", "CREATE TABLE t (n int REFERENCES p, m int GENERATED ALWAYS AS (abs(n)) STORED)"}},
		{true, []string{"CREATE TABLE t (n int) PARTITION BY LIST (n)", "CREATE TABLE rest PARTITION OF t DEFAULT"}},
		{false, []string{"CREATE TABLE t (n int, id serial)"}},
		{false, []string{"CREATE TABLE t (n int, id int GENERATED ALWAYS AS IDENTITY)"}},
		{false, []string{"CREATE TABLE t (n int, at timestamptz DEFAULT clock_timestamp())"}},
		{false, []string{"CREATE TABLE t (n int PRIMARY KEY, parent int REFERENCES t)"}},
		{false, []string{"CREATE TABLE p (n int PRIMARY KEY, m int REFERENCES p) PARTITION BY LIST (n)", "CREATE TABLE t PARTITION OF p DEFAULT"}},
		{false, []string{function, "CREATE TABLE t (n int CHECK (n > f()))"}},
		{false, []string{function, "CREATE DOMAIN d AS int CHECK (VALUE > f())", "CREATE TABLE t (n d[])"}},
		{false, []string{"CREATE SEQUENCE s", "CREATE DOMAIN d AS int DEFAULT nextval('s')", "CREATE TABLE t (n int, id d)"}},
		{false, []string{"CREATE UNLOGGED TABLE t (n int)"}},
		{false, []string{"CREATE TABLE u (n int)", "CREATE VIEW t AS SELECT * FROM u"}},
		{false, []string{
			"CREATE TABLE t (n int) PARTITION BY LIST (n)", "CREATE TABLE rest PARTITION OF t DEFAULT",
			"CREATE TRIGGER g BEFORE UPDATE ON rest FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()",
		}},
	} {
		t.Run(strconv.Itoa(i), func(t *testing.T) {
			s := newSchema(t)
			s.exec(c.statements...)
			assert.Equal(t, c.orderless, isOrderless(t.Context(), t, s.DB), "%q", c.statements)
		})
	}
	s := newSchema(t)
	s.exec("CREATE TABLE t (n int)")
	assert.False(t, isOrderless(t.Context(), t, s.connect(s.with("default_transaction_isolation", "serializable"))))
}

func isOrderless(ctx context.Context, t *testing.T, db *sql.DB) bool {
	t.Helper()
	table, err := sqldriver.Of(db).Table(ctx, sqldriver.TableName{Name: "t"})
	require.NoError(t, err)
	orderless, err := table.(sqldriver.Orderless).Orderless(ctx)
	require.NoError(t, err)
	return orderless
}

// The reader's query would give other rows if it were run again.
func TestPostgresLeavesTheReadersTransactionAloneWhenChunksCollide(t *testing.T) {
	s := newSchema(t)
	s.exec("CREATE TABLE t (n int PRIMARY KEY, padding text)", "CREATE TABLE wanted AS SELECT n FROM generate_series(1, 700) n")
	reader, err := sql.NewReader(s.DB, options.SQLReader{Select: options.Select{
		Query: "SELECT n, repeat('x', 60000) AS padding FROM wanted WHERE NOT EXISTS (SELECT FROM t WHERE t.n = wanted.n) ORDER BY n",
	}}, env)
	require.NoError(t, err)
	// Another transaction holds the key 250 until an early write has given up waiting for it.
	other, err := sqldriver.Of(s.DB).Begin(t.Context(), sqldriver.Mode{})
	require.NoError(t, err)
	_, err = other.Exec(t.Context(), "INSERT INTO t VALUES (250, '')", nil, nil)
	require.NoError(t, err)
	var waiting sync.WaitGroup
	defer waiting.Wait()
	waiting.Go(func() {
		defer other.Close(t.Context())
		assert.Eventually(t, func() bool {
			return len(s.numbers(`SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE '%`+s.name+`%'
				AND clock_timestamp() - query_start > '600ms'`)) > 0
		}, time.Minute, 20*time.Millisecond)
	})
	writer, err := sql.NewWriter(s.DB, options.SQLWriter{Table: "t"}, reader, env)
	require.NoError(t, err)
	counts := completed(t, run(t, runner.Step{Name: "load", Retry: quickRetry, Do: runner.Copy[record.Record](reader, writer).Overlap()}))
	assert.EqualValues(t, 700, counts.Write)
	assert.Equal(t, []int{700}, s.numbers("SELECT count(*) FROM t"))
}
