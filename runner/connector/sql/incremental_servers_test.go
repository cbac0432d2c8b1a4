//go:build services

package sql_test

import (
	"context"
	"fmt"
	"net/url"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/runner/connector/sql"
)

// watched is a database in which no other test has transactions.
type watched struct {
	*schema
	// home is a schema of another database.
	home *schema
}

func newWatched(t *testing.T, cursor string) watched {
	t.Parallel()
	home := newSchema(t)
	outside := func(statement string) {
		ctx := context.WithoutCancel(t.Context())
		require.NoError(t, sqldriver.Autocommit(ctx, home.DB, func(session sqldriver.Session) error {
			_, err := session.Exec(ctx, statement, nil, nil)
			return err
		}))
	}
	outside("CREATE DATABASE " + home.name)
	outside("CREATE ROLE " + home.name + " LOGIN PASSWORD 'users-pw'")
	t.Cleanup(func() {
		outside("DROP DATABASE " + home.name + " WITH (FORCE)")
		outside("DROP ROLE " + home.name)
	})
	s := &schema{name: home.name, url: home.with("search_path", "public"), database: new(*home.database)}
	s.url.Path = "/" + s.name
	s.DB = s.connect(s.url)
	s.exec("CREATE SEQUENCE counter")
	s.createFed(cursor)
	s.exec("GRANT SELECT ON t TO " + s.name)
	return watched{s, home}
}

// reader connects as a user who may only read the table, through PgBouncer.
func (w watched) reader() *sql.DB {
	address := w.url
	address.Host, address.User = testenv.Server(w.t, "TRANCHE_TEST_PGBOUNCER"), url.UserPassword(w.name, "users-pw")
	address.RawQuery = "sslmode=require"
	return w.connect(address)
}

// begin returns a function that runs statements in one open transaction.
func (w watched) begin() func(statements ...string) {
	session, err := sqldriver.Of(w.DB).Connect(w.t.Context())
	require.NoError(w.t, err)
	w.t.Cleanup(func() { session.Close(w.t.Context()) })
	exec := func(statements ...string) {
		for _, statement := range statements {
			_, err := session.Exec(w.t.Context(), statement, nil, nil)
			require.NoError(w.t, err)
		}
	}
	exec("BEGIN")
	return exec
}

// With no time to look back, only the open transactions keep PostgreSQL's rows from being missed.
func TestPostgresMissesNoLateCommit(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		kind, cursor string
		runs         int
	}{{"timestamptz", "now()", 200}, {"timestamp", "clock_timestamp()", *raceRuns}, {"bigint", "nextval('counter')", *raceRuns}} {
		t.Run(c.kind, func(t *testing.T) {
			w := newWatched(t, c.kind)
			writers := lateWriters{database: w.database, cursor: func(int) string { return c.cursor }}
			writers.race(t, c.runs, w.reader(), "0s", w.home.database)
		})
	}
}

func TestMySQLMissesNoLateCommit(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, m *mysqlDatabase) {
		t.Parallel()
		m.createFed("datetime")
		writers := lateWriters{database: m.database, cursor: minutely}
		writers.race(t, *raceRuns, m.DB, minutelyLookBack, m.database)
	})
}

func TestSQLiteMissesNoLateRow(t *testing.T) {
	t.Parallel()
	d := newSQLite(t)
	d.createFed("text")
	writers := lateWriters{database: d, cursor: minutely, oneAtATime: true}
	writers.race(t, *raceRuns, d.DB, minutelyLookBack, newMySQL(t, "MariaDB").database)
}

func TestServersFollowACrowd(t *testing.T) {
	t.Run("PostgreSQL", func(t *testing.T) {
		w := newWatched(t, "int")
		w.exec("DROP TABLE t")
		crowdSharesOneValue(t, w.database)
	})
	onBoth(t, func(t *testing.T, m *mysqlDatabase) { crowdSharesOneValue(t, m.database) })
}

func TestPostgresStaysBehindAForgottenTransactionAndSaysSo(t *testing.T) {
	for name, c := range map[string]struct{ first, then, last []string }{
		"that has yet to write": {nil, nil, []string{"INSERT INTO t VALUES (1, 0, '2020-01-02')", "COMMIT"}},
		"that gets prepared": {
			[]string{"INSERT INTO t VALUES (1, 0, '2020-01-02')"},
			[]string{"PREPARE TRANSACTION 'forgotten'"},
			[]string{"COMMIT PREPARED 'forgotten'"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWatched(t, "timestamptz")
			f := newFeed(t, w.reader(), options.Incremental{Cursor: "at"})
			w.addRows(1, 1, longAgo)
			f.sync()
			assert.Empty(t, f.notes)
			forgotten := w.begin()
			forgotten(c.first...)
			w.addRows(2, 1, "now()")
			assert.Equal(t, 1, f.sync())
			assert.Contains(t, f.notes, "has been open since before this run")
			forgotten(c.then...)
			for range 20 { // More than it has marks.
				assert.Zero(t, f.sync())
				assert.Contains(t, f.notes, "has been open since before an earlier run")
			}
			w.addRows(3, 5000, "now()")
			assert.Less(t, f.sync(), 5000)
			assert.Contains(t, f.notes, "left for a later run")
			forgotten(c.last...)
			f.sync()
			assert.Empty(t, f.notes)
			f.holdsOnce(w.database)
		})
	}
}

func TestPostgresFollowsCoarseAndStrangeTimes(t *testing.T) {
	for _, kind := range []string{"date", "timestamptz(0)"} {
		t.Run(kind, func(t *testing.T) {
			w := newWatched(t, kind)
			w.exec("ALTER ROLE " + w.name + " SET timezone = 'Pacific/Kiritimati'")
			f := newFeed(t, w.reader(), options.Incremental{Cursor: "at", LookBack: "0s"})
			for i, at := range []string{"'-infinity'", longAgo, "'infinity'", "now() + interval '1 day'", "now()", "now()"} {
				w.addRows(i, 1, at)
				assert.Equal(t, 1, f.sync(), at)
			}
			w.exec("UPDATE t SET v = 1 WHERE id = 10")
			assert.Equal(t, 1, f.sync())
			f.holdsOnce(w.database)
		})
	}
}

func TestPostgresAllowsForAClockThatIsAboutToBePutBack(t *testing.T) {
	w := newWatched(t, "timestamp")
	// This zone is four hours behind UTC, and in twenty minutes five. Its summer is half a year long.
	change := time.Now().UTC().Add(20*time.Minute - 4*time.Hour)
	zone := fmt.Sprintf("AAA5BBB,%d,%d/%s", (change.YearDay()+180)%365, change.YearDay()-1, change.Format(time.TimeOnly))
	f := newFeed(t, w.connect(w.with("timezone", zone)), options.Incremental{Cursor: "at"})
	w.addRows(1, 1, "now() AT TIME ZONE '"+zone+"'")
	assert.Equal(t, 1, f.sync())
	w.addRows(2, 1, "(now() + interval '21 minutes') AT TIME ZONE '"+zone+"'")
	require.Equal(t, []int{4, 2}, w.numbers("SELECT id FROM t ORDER BY at"))
	assert.Equal(t, 1, f.sync())
}

func TestPostgresRefusesACursorThatItCannotWatch(t *testing.T) {
	w := newWatched(t, "bigserial")
	w.exec("CREATE VIEW v AS TABLE t", "CREATE MATERIALIZED VIEW m AS TABLE t", "GRANT SELECT ON v, m TO "+w.name, "ALTER SEQUENCE counter CACHE 20")
	reader := w.reader()
	refuses := func(relation, says string) {
		t.Helper()
		f := newFeed(t, reader, options.Incremental{Cursor: "at"})
		f.opts.Query = "SELECT * FROM " + relation
		assert.Contains(t, failed(t, run(t, f.step())).Message, says)
		f.opts.Incremental.LookBack = "1h"
		f.sync()
	}
	newFeed(t, reader, options.Incremental{Cursor: "at"}).sync()
	refuses("v", "may come from the sequence counter")
	refuses("m", "written elsewhere")
	w.exec("ALTER SEQUENCE t_at_seq CACHE 2")
	refuses("t", "it comes from the sequence t_at_seq")

	w.exec("ALTER SEQUENCE t_at_seq CACHE 1", "ALTER SEQUENCE counter CACHE 1", "CREATE VIEW over_m AS TABLE m",
		"CREATE EXTENSION file_fdw", "CREATE SERVER files FOREIGN DATA WRAPPER file_fdw", "CREATE TABLE p (LIKE t) PARTITION BY RANGE (id)",
		"CREATE FOREIGN TABLE f PARTITION OF p DEFAULT SERVER files OPTIONS (filename '/dev/null')", "GRANT SELECT ON over_m, p, f TO "+w.name)
	refuses("over_m", "rows of m are written elsewhere")
	refuses("(SELECT id, v, coalesce(at, 0) AS at FROM m) e", "rows of m are written elsewhere")
	refuses("f", "rows of f are written elsewhere")
	refuses("p", "rows of f are written elsewhere")
	joined := newFeed(t, reader, options.Incremental{Cursor: "at"})
	joined.opts.Query = "SELECT t.* FROM t LEFT JOIN m USING (id)"
	joined.sync()

	publisher := w.url
	publisher.RawQuery = ""
	w.exec("CREATE PUBLICATION own FOR TABLE t")
	w.begin()("COMMIT", "CREATE SUBSCRIPTION own CONNECTION '"+publisher.String()+"' PUBLICATION own "+
		"WITH (enabled = false, create_slot = false, slot_name = NONE)")
	defer w.exec("DROP SUBSCRIPTION own")
	refuses("t", "rows of t are written elsewhere")
}

func TestPostgresWaitsForAllTheTransactionsOfOneMessage(t *testing.T) {
	w := newWatched(t, "timestamptz")
	feeds := []*feed{ // The second may not see what the script's user does.
		newFeed(t, w.DB, options.Incremental{Cursor: "at", LookBack: "0s"}),
		newFeed(t, w.reader(), options.Incremental{Cursor: "at", LookBack: "0s"}),
	}
	sync := func() {
		for _, f := range feeds {
			f.sync()
		}
	}
	gate := w.begin()
	gate("SELECT pg_advisory_lock(1), pg_advisory_lock(2)", "COMMIT")
	script, err := pgconn.Connect(t.Context(), w.url.String())
	require.NoError(t, err)
	defer script.Close(t.Context())
	results := script.Exec(t.Context(), `BEGIN; SELECT pg_advisory_lock(1); COMMIT;
		BEGIN; SELECT pg_advisory_lock(2); INSERT INTO t VALUES (1, 0, now()); COMMIT`)
	for lock := 1; lock <= 2; lock++ {
		waits := fmt.Sprintf("SELECT count(*) FROM pg_locks WHERE pid = %d AND objid = %d AND NOT granted", script.PID(), lock)
		require.Eventually(t, func() bool { return w.numbers(waits)[0] == 1 }, time.Minute, 10*time.Millisecond)
		w.addRows(lock, 1, "now()")
		sync()
		gate(fmt.Sprintf("SELECT pg_advisory_unlock(%d)", lock))
	}
	require.NoError(t, results.Close())
	sync()
	for _, f := range feeds {
		f.holdsOnce(w.database)
	}
}

func TestMySQLFollowsItsOwnClockAndCounter(t *testing.T) {
	onBoth(t, func(t *testing.T, m *mysqlDatabase) {
		m.exec("CREATE TABLE t (id bigint unsigned AUTO_INCREMENT PRIMARY KEY, v int, at timestamp(6) DEFAULT now(6), day date DEFAULT (curdate()))")
		for _, cursor := range []options.FieldName{"at", "day", "id"} {
			f := newFeed(t, m.DB, options.Incremental{Cursor: cursor})
			late, err := sqldriver.Of(m.DB).Begin(t.Context(), sqldriver.Mode{})
			require.NoError(t, err)
			_, err = late.Exec(t.Context(), "INSERT INTO t (v) VALUES (1)", nil, nil)
			require.NoError(t, err)
			m.exec("INSERT INTO t (v) VALUES (2)")
			f.sync()
			require.NoError(t, late.Commit(t.Context(), nil))
			late.Close(t.Context())
			assert.Equal(t, []int{1, 0}, []int{f.sync(), f.sync()}, cursor)
		}
	})
}
