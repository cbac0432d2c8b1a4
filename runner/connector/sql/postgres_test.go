//go:build services

package sql_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector/sql"
	"github.com/tranche-dev/tranche/runner/connector/sql/postgres"
	"github.com/tranche-dev/tranche/runner/record"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

// schema is one test's part of the PostgreSQL server.
type schema struct {
	*database
	name string
	url  url.URL
}

func newSchema(t testing.TB) *schema {
	address, err := url.Parse(testenv.Server(t, "TRANCHE_TEST_POSTGRES"))
	require.NoError(t, err)
	s := &schema{name: "sql_" + strings.ToLower(rand.Text()[:12]), url: *address}
	s.url = s.with("search_path", s.name)
	open := func() *sql.DB { return s.connect(s.url) }
	s.database = &database{t: t, open: open, successor: open, serial: "serial PRIMARY KEY", vacuum: "VACUUM t", timestamp: "timestamp", caseless: "text COLLATE caseless"}
	s.DB, s.stagingTables = open(), "SELECT tablename FROM pg_tables WHERE schemaname = current_schema() AND tablename LIKE 'tranche_staging%'"
	s.trigger = "CREATE TRIGGER g BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()"
	s.exec("CREATE SCHEMA "+s.name, "CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false)")
	t.Cleanup(func() { s.exec("DROP SCHEMA " + s.name + " CASCADE") })
	return s
}

func (s *schema) with(parameter, value string) url.URL {
	address, query := s.url, s.url.Query()
	query.Set(parameter, value)
	address.RawQuery = query.Encode()
	return address
}

func (s *schema) connect(address url.URL) *sql.DB {
	db, err := postgres.Open(address.String())
	require.NoError(s.t, err)
	s.t.Cleanup(func() { assert.NoError(s.t, db.Close()) })
	return db
}

// user connects as a new role, named like the schema, that may only write to the table t.
func (s *schema) user() *sql.DB {
	s.exec("CREATE ROLE "+s.name+" LOGIN PASSWORD 'users-pw'", "GRANT USAGE ON SCHEMA "+s.name+" TO "+s.name, "GRANT INSERT ON t TO "+s.name)
	s.t.Cleanup(func() { s.exec("DROP OWNED BY "+s.name, "DROP ROLE "+s.name) })
	address := s.url
	address.User = url.UserPassword(s.name, "users-pw")
	return s.connect(address)
}

func TestPostgres(t *testing.T) {
	suite(t, func(t testing.TB) *database { return newSchema(t).database })
}

func TestPostgresPrintsTheDDLThatItMayNotRun(t *testing.T) {
	s := newSchema(t)
	s.exec("CREATE TABLE t (n int)")
	items, numbers := counting(3)
	db, launch := s.user(), runnertest.Launch(t)
	_, ddl, found := strings.Cut(failed(t, runAs(t, launch, load(t, db, "t", items, 2))).Message, ":\n")
	require.True(t, found)
	s.exec(strings.Split(strings.TrimSuffix(ddl, ";"), ";")...)
	launch.Token = "restart"
	completed(t, runAs(t, launch, load(t, db, "t", items, 2)))
	assert.Equal(t, numbers, s.numbers("SELECT n FROM t ORDER BY n"))
}

func TestPostgresWritesWhereCopyCannot(t *testing.T) {
	for name, setUp := range map[string][]string{
		"view":  {"CREATE TABLE stored (n int CHECK (n <> 600))", "CREATE VIEW t AS SELECT * FROM stored"},
		"rule":  {"CREATE TABLE stored (n int CHECK (n <> 600))", "CREATE TABLE t (n int)", "CREATE RULE r AS ON INSERT TO t DO INSTEAD INSERT INTO stored VALUES (new.n)"},
		"parts": {"CREATE TABLE t (n int) PARTITION BY RANGE (n)", "CREATE TABLE stored PARTITION OF t FOR VALUES FROM (1) TO (600)"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSchema(t)
			s.exec(setUp...)
			items, numbers := counting(600)
			step := load(t, s.DB, s.name+".t", items, 1000)
			skipping(&step)
			completed(t, run(t, step))
			assert.Equal(t, numbers[:599], s.numbers("SELECT n FROM stored ORDER BY n"))
		})
	}
}

// sparse returns records whose n counts from 1, and which lack v in every other run.
func sparse(count, run int) []record.Record {
	items := make([]record.Record, count)
	schema := record.NewSchema(record.Field{Name: "n", Type: record.Int}, record.Field{Name: "v", Type: record.String})
	for i := range items {
		items[i] = record.Record{Schema: schema, Values: []record.Value{record.IntValue(int64(i + 1)), record.StringValue("given")}}
		if i/run%2 == 1 {
			items[i].Values[1] = record.AbsentValue()
		}
	}
	return items
}

func TestPostgresCopiesLongRunsOfSparseRecordsInOrder(t *testing.T) {
	for run, statement := range map[int]string{100: "COPY", 1: "INSE"} {
		s := newSchema(t)
		s.exec("CREATE TABLE t (id serial, n int CHECK (n <> 350), v text DEFAULT 'default', how text DEFAULT left(current_query(), 4))")
		items := sparse(400, run)
		step := load(t, s.DB, "t", items, 400)
		skipping(&step)
		require.NoError(t, s.write("t", items[:300]))
		assert.Equal(t, []string{statement + "|300"}, s.query("SELECT how, count(*) FROM t WHERE id = n GROUP BY how"))
		assert.Empty(t, s.query(fmt.Sprintf("SELECT n FROM t WHERE v IS DISTINCT FROM (ARRAY['given', 'default'])[(n-1)/%d%%2+1]", run)))

		s.exec("DELETE FROM t")
		assert.EqualValues(t, 1, completed(t, runAs(t, runnertest.Launch(t), step)).WriteSkip)
		assert.Equal(t, slices.Delete(s.numbers("SELECT generate_series(1, 400)"), 349, 350), s.numbers("SELECT n FROM t ORDER BY id"))
	}
}

func TestPostgresObeysRowLevelSecurity(t *testing.T) {
	s := newSchema(t)
	s.exec("CREATE TABLE t (n int)", "ALTER TABLE t ENABLE ROW LEVEL SECURITY", "CREATE POLICY p ON t WITH CHECK (n < 3)")
	user := &database{DB: s.user(), t: t}
	require.NoError(t, user.write("t", records("n", "1", "2")))
	require.ErrorContains(t, user.write("t", records("n", "3")), "row-level security")
	assert.Equal(t, []int{1, 2}, s.numbers("SELECT n FROM t"))
}

func TestPostgresDoubtsThatATableIsEmpty(t *testing.T) {
	s := newSchema(t)
	s.exec("CREATE TABLE t (n int) PARTITION BY RANGE (n)", "CREATE TABLE part PARTITION OF t DEFAULT")
	user := s.user()
	assert.False(t, isEmpty(t, user, "t"), "without the right to read")
	s.exec("GRANT SELECT ON t TO " + s.name)
	assert.True(t, isEmpty(t, user, "t"))
	completed(t, run(t, queryStep(t, user, "SELECT count(*) FROM t")))
	s.exec("ALTER TABLE t ENABLE ROW LEVEL SECURITY")
	assert.False(t, isEmpty(t, user, "t"))
	s.exec("ALTER TABLE t DISABLE ROW LEVEL SECURITY", strings.Replace(s.trigger, "ON t", "ON part", 1))
	assert.False(t, isEmpty(t, user, "t"), "with a trigger on a partition")
}

func TestPostgresNoticesAColumnChangingItsType(t *testing.T) {
	s := newSchema(t)
	s.exec("CREATE TABLE t (n bigint)")
	items, _ := counting(1)
	w := writer(t, s.DB, "t", items)
	require.NoError(t, w.Open(t.Context(), nil))
	s.exec("ALTER TABLE t ALTER n TYPE double precision")
	require.ErrorContains(t, w.Write(t.Context(), items), "changed its type")
	assert.Empty(t, s.query("SELECT n FROM t"))
}

func TestPostgresChecksTheTypesAgainOnceAWriteIsUndone(t *testing.T) {
	s := newSchema(t)
	s.exec("CREATE TABLE t (n bigint)")
	items, _ := counting(1)
	w, undone := writer(t, s.DB, "t", items), errors.New("undone")
	require.NoError(t, w.Open(t.Context(), nil))
	attempt := runner.Attempt{Number: 1, Holder: "a"}
	row, err := s.Claim(t.Context(), runner.Key{}, attempt)
	require.NoError(t, err)
	tx, err := s.Begin(t.Context(), runner.Key{}, attempt, row.Sequence)
	require.NoError(t, err)
	defer tx.Rollback(t.Context())
	ctx := runner.WithTx(t.Context(), s.DB, tx)
	require.ErrorIs(t, tx.Try(ctx, func() error { return cmp.Or(w.Write(ctx, items), undone) }), undone)
	s.exec("ALTER TABLE t ALTER n TYPE double precision")
	require.ErrorContains(t, w.Write(ctx, items), "changed its type")
}

func TestPostgresNoticesAnUnloggedTableLosingItsRows(t *testing.T) {
	s := newSchema(t)
	s.exec("CREATE UNLOGGED TABLE t (n int)")
	launch := runnertest.Launch(t)
	_ = failed(t, runAs(t, launch, load(t, s.DB, "t", records("n", "1", "2", "x"), 1)))
	assert.Equal(t, []int{1, 2}, s.numbers("SELECT n FROM t"))
	s.exec("TRUNCATE t") // As crash recovery does.
	items, numbers := counting(3)
	launch.Token = "restart"
	assert.Equal(t, runner.ReasonCheckpointLost, failed(t, runAs(t, launch, load(t, s.DB, "t", items, 1))).Reason)
	launch.Token, launch.RestartFrom = "again", "load"
	launch.Confirm = failed(t, runAs(t, launch, load(t, s.DB, "t", items, 1))).Confirm
	launch.Token = "confirmed"
	completed(t, runAs(t, launch, load(t, s.DB, "t", items, 1)))
	assert.Equal(t, numbers, s.numbers("SELECT n FROM t"))
}

func TestPostgresStoredProcedures(t *testing.T) {
	s := newSchema(t)
	completed(t, run(t, task(t, s.DB, "create", script(`CREATE TABLE t (amount numeric);
CREATE PROCEDURE book(amount numeric, INOUT total numeric) LANGUAGE plpgsql AS $body$
BEGIN INSERT INTO t VALUES (amount); SELECT sum(t.amount) INTO total FROM t; END $body$;
CREATE PROCEDURE commits() LANGUAGE plpgsql AS $$ BEGIN INSERT INTO t VALUES (0); COMMIT; END $$;
CREATE FUNCTION sign_of(n int) RETURNS text BEGIN ATOMIC SELECT CASE WHEN n < 0 THEN E'\';' END; END;`)),
		task(t, s.DB, "call", statements(
			options.Statement{Text: "CALL book($1, NULL)", Args: args{"decimal('1.10')"}, Into: into{"total"}},
			options.Statement{Text: "CALL book($1, NULL)", Args: args{"context.total"}}))))
	assert.Equal(t, []string{"2.20"}, s.query("SELECT sum(amount) FROM t"))

	call := script("CALL commits()")
	assert.Contains(t, failed(t, run(t, task(t, s.DB, "call", call))).Message, "transaction: false")
	call.Transaction = new(false)
	completed(t, run(t, task(t, s.DB, "call", call)))
	assert.Equal(t, []int{3}, s.numbers("SELECT count(*) FROM t"))

	call = script("CALL book(1, NULL)")
	call.Repeat = true
	assert.Contains(t, failed(t, run(t, task(t, s.DB, "call", call))).Message, "repeat needs")
}

func TestPostgresRetriesASerializationFailure(t *testing.T) {
	s := newSchema(t)
	s.exec("CREATE TABLE t (n int)", "CREATE SEQUENCE tries")
	completed(t, run(t, task(t, s.DB, "write", script("INSERT INTO t VALUES (1)",
		"DO $$ BEGIN IF nextval('tries') < 3 THEN RAISE serialization_failure; END IF; END $$"))))
	assert.Equal(t, []string{"1|3"}, s.query("SELECT n, last_value FROM t, tries"))
}

func TestPostgresOwnWriterJoinsTheTransaction(t *testing.T) {
	s := newSchema(t)
	s.exec("CREATE TABLE t (n int CHECK (n <> 2))")
	own := postgres.Writer(s.DB, func(ctx context.Context, tx postgres.Tx, numbers []int) error {
		var batch pgx.Batch
		for _, n := range numbers {
			batch.Queue("INSERT INTO t VALUES ($1)", n)
		}
		return tx.SendBatch(ctx, &batch).Close()
	})
	step := runner.Step{Name: "own", ChunkSize: 3, Do: runner.Copy(runner.Slice([]int{1, 2, 3, 4}), own)}
	skipping(&step)
	result := run(t, step)
	assert.EqualValues(t, 1, completed(t, result).WriteSkip)
	assert.Equal(t, runner.ExactlyOnce, result.Steps[0].Guarantee)
	assert.Equal(t, []int{1, 3, 4}, s.numbers("SELECT n FROM t ORDER BY n"))
}

func TestPostgresOwnCodeCannotSplitTheTransactionUnnoticed(t *testing.T) {
	s := newSchema(t)
	for statement, want := range map[string]string{
		"ROLLBACK": "must not commit", "ROLLBACK AND CHAIN": "must not commit", "SELECT 1 / 0": "error was ignored",
	} {
		tasklet := postgres.Tasklet(s.DB, func(ctx context.Context, tx postgres.Tx) (bool, error) {
			_, _ = tx.Exec(ctx, statement)
			return true, nil
		})
		assert.Contains(t, failed(t, run(t, runner.Step{Name: "own", Do: runner.Task(tasklet)})).Message, want)
	}
}

func TestPostgresErrorClasses(t *testing.T) {
	s := newSchema(t)
	for condition, want := range map[string][2]bool{ // Transient, bad item.
		"deadlock_detected": {true, false}, "too_many_connections": {true, false},
		"unique_violation": {false, true}, "raise_exception": {false, true}, "numeric_value_out_of_range": {false, true},
		"disk_full": {}, "undefined_table": {}, "insufficient_privilege": {}, "query_canceled": {}, "sequence_generator_limit_exceeded": {},
	} {
		err := s.Write(t.Context(), func(session sqldriver.Session) error {
			_, err := session.Exec(t.Context(), "DO $$ BEGIN RAISE "+condition+"; END $$", []record.Value{}, nil)
			return err
		})
		require.ErrorContains(t, err, condition)
		assert.Equal(t, want, [2]bool{runner.IsTransient(err), runner.IsBadItem(err)}, condition)
	}
}
