//go:build services

package services_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/testenv/binary"
)

var logKills = flag.Int("log-kills", 8, "how many runs to kill while pgbench changes their source")

const mirrorStep = "copyTables: {from: shop, to: db, mode: Changes}"

// following is a job of one step, which reads the log of shop.
type following struct {
	binary.Dir
	t        *testing.T
	shop, db witness
}

func follow(t *testing.T, to engine, step string) following {
	t.Parallel()
	f := following{binary.In(t), t, postgresWitness(t), to.open(t)}
	f.define(step)
	return f
}

func (f following) define(step string) {
	f.Write("job.yaml", `apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata: {name: follow}
spec:
  connections: [{name: shop, urlFrom: {secretKeyRef: {name: shop, key: uri}}}, {name: db, urlFrom: {secretKeyRef: {name: db, key: uri}}}]
  steps:
    - name: copy
      `+strings.ReplaceAll(step, "\n", "\n      ")+"\n")
}

func (f following) command(more ...string) *binary.Process {
	return f.Command(append([]string{"run", "-f", "job.yaml", "-o", "json", "--connection", "shop=" + f.shop.url, "--connection", "db=" + f.db.url},
		more...)...)
}

// equalAfter changes the source, and requires that a run makes the target equal to it. It returns how many items that read.
func (f following) equalAfter(statements ...string) int64 {
	f.t.Helper()
	f.shop.exec(statements...)
	run := f.command().Exits(0)
	require.Empty(f.t, f.shop.contents().differences(f.db.contents()), "after %q\n%s", statements, &run.Log)
	return run.Items().Read
}

// fails returns the message of a run that must fail.
func (f following) fails(more ...string) string {
	f.t.Helper()
	return f.command(more...).Exits(1).Status().Failure.Message
}

func (f following) slots() []string {
	return f.shop.query("SELECT slot_name FROM pg_replication_slots WHERE database = current_database() AND NOT temporary")
}

func (f following) dropSlot() { f.shop.exec("SELECT pg_drop_replication_slot('" + f.slots()[0] + "')") }

// large does not compress, so it is stored apart from its row.
const large = "(SELECT string_agg(md5(n::text), '') FROM generate_series(1, 400) n)"

func TestAMirrorStaysEqualInEveryDatabase(t *testing.T) {
	for _, to := range []engine{onPostgres, onMySQL, onMariaDB, onSQLite} {
		t.Run(to.name, func(t *testing.T) {
			f := follow(t, to, mirrorStep)
			assert.EqualValues(t, 5, f.equalAfter(
				"CREATE TABLE orders (id int PRIMARY KEY, note text, total numeric(12,2), placed timestamptz, due date, scan text NOT NULL)",
				"CREATE TABLE lines (sku varchar(9), n bigint, twice bigint GENERATED ALWAYS AS (2 * n) STORED, PRIMARY KEY (sku, n))",
				"CREATE TABLE visits (page text)", "ALTER TABLE visits REPLICA IDENTITY FULL", "CREATE TABLE unused (id int PRIMARY KEY)",
				"INSERT INTO orders SELECT n, 'Zürich 🚋', 1.25, '2026-03-01 10:00:00.25+02', '2026-03-01', "+large+" FROM generate_series(1, 3) n",
				"INSERT INTO lines VALUES ('a', 1)", "INSERT INTO visits VALUES ('home')"))
			assert.Zero(t, f.equalAfter())
			assert.EqualValues(t, 7, f.equalAfter(
				"INSERT INTO orders VALUES (4, '', -0.01, '2026-03-02 23:59:59.999999-08', '2026-03-02', 's'), (5, NULL, NULL, NULL, NULL, 's')",
				"UPDATE orders SET note = 'its scan is not in the log' WHERE id = 1", "DELETE FROM orders WHERE id = 2",
				"INSERT INTO lines VALUES ('A', 1)", "UPDATE lines SET n = 7 WHERE sku = 'a'", "INSERT INTO visits VALUES ('home')"))
			f.equalAfter("UPDATE orders SET id = 10 WHERE id = 1", "UPDATE orders SET id = 1, note = 'moved' WHERE id = 3",
				"UPDATE orders SET total = 3.5 WHERE id = 1", "UPDATE orders SET due = NULL WHERE id = 1",
				"DELETE FROM orders WHERE id = 4", "INSERT INTO orders (id, scan) VALUES (4, "+large+"), (6, 's')", "UPDATE orders SET note = 'n' WHERE id = 4",
				"DELETE FROM orders WHERE id = 6", "BEGIN; DELETE FROM orders; ROLLBACK")
			assert.EqualValues(t, 1, f.equalAfter("ALTER TABLE orders ADD paid int", "UPDATE orders SET paid = 1 WHERE id = 5"))
			f.equalAfter("INSERT INTO orders (id, scan) VALUES (20, 's')", "ALTER TABLE orders ADD region int NOT NULL DEFAULT 7")
			f.equalAfter("ALTER TABLE orders ALTER region TYPE int USING region + id")
			f.equalAfter("INSERT INTO visits VALUES ('cart')", "DELETE FROM visits WHERE ctid = '(0,1)'", "INSERT INTO visits VALUES ('pay')")
			f.equalAfter("INSERT INTO lines VALUES ('b', 1)", "TRUNCATE lines, visits", "INSERT INTO lines VALUES ('b', 1)",
				"CREATE TABLE later (id int PRIMARY KEY)", "INSERT INTO later VALUES (1)")
			assert.Zero(t, f.equalAfter("VACUUM FULL orders"))
			f.db.exec("DELETE FROM orders", "DROP TABLE later")
			f.equalAfter("INSERT INTO later VALUES (2)")
			f.equalAfter("DROP TABLE later", "CREATE TABLE later (id int PRIMARY KEY)", "INSERT INTO later VALUES (3)")
		})
	}
}

func TestAMirrorKeepsEveryTypeOfPostgreSQL(t *testing.T) {
	f := follow(t, onPostgres, mirrorStep)
	const row = `true, 1.1, 0.1::float8 + 0.2, 'NaN', 1e-30, '\x00ff', '0001-01-01 BC', 'infinity', '2026-01-01 12:00:00.5', '1 mon 02:03:04',
		'{"a": [1, 2.50]}', '{1,NULL}', '{"a b",""}', gen_random_uuid(), 'ab', '[1,5)', '12:00:00.25', 5`
	f.shop.exec("CREATE DOMAIN positive AS int CHECK (VALUE > 0)", `CREATE TABLE every (id int PRIMARY KEY, a bool, b real, c float8, d numeric,
		e numeric, f bytea, g date, h timestamptz, i timestamp, j interval, k jsonb, l int[], m text[], n uuid, o char(4), p int4range, q time, r positive)`,
		"DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET bytea_output = escape', current_database()); END $$")
	f.equalAfter("INSERT INTO every VALUES (1, " + row + ")")
	f.equalAfter("INSERT INTO every VALUES (2, "+row+")", "UPDATE every SET id = 3 WHERE id = 1")
}

func TestAMirrorFollowsPartitions(t *testing.T) {
	f := follow(t, onPostgres, mirrorStep)
	equalAfter := func(statements ...string) int64 {
		f.shop.exec(statements...)
		read := f.command().Exits(0).Items().Read
		require.Equal(t, f.shop.rows("sales"), f.db.rows("sales"), statements)
		return read
	}
	equalAfter("CREATE TABLE sales (day int, id int, note text, PRIMARY KEY (day, id)) PARTITION BY LIST (day)",
		"CREATE TABLE day1 PARTITION OF sales FOR VALUES IN (1)", "CREATE TABLE day2 PARTITION OF sales FOR VALUES IN (2)",
		"INSERT INTO sales VALUES (1, 1, 'a'), (1, 2, 'b'), (2, 1, 'c')")
	assert.EqualValues(t, 3, equalAfter("UPDATE sales SET day = 2 WHERE id = 2", "CREATE TABLE day3 (note text, id int NOT NULL, day int NOT NULL)",
		"INSERT INTO day3 VALUES ('d', 1, 3)", "ALTER TABLE sales ATTACH PARTITION day3 FOR VALUES IN (3)"))
	assert.EqualValues(t, 1, equalAfter("UPDATE sales SET note = 'e' WHERE day = 3"))
	equalAfter("TRUNCATE day1")
	equalAfter("DROP TABLE day2")
}

func TestAMirrorKeepsTheOrderThatConstraintsNeed(t *testing.T) {
	f := follow(t, onPostgres, mirrorStep)
	for _, db := range []witness{f.shop, f.db} {
		db.exec("CREATE TABLE users (id serial PRIMARY KEY, mail text UNIQUE)",
			"CREATE TABLE carts (id int PRIMARY KEY, owner int REFERENCES users ON UPDATE CASCADE ON DELETE CASCADE)",
			"CREATE TABLE basket (cart int REFERENCES carts DEFERRABLE INITIALLY DEFERRED, n int PRIMARY KEY)")
	}
	f.db.exec("INSERT INTO users VALUES (9, 'only here')", "INSERT INTO carts VALUES (9, 9)")
	f.equalAfter("INSERT INTO users VALUES (1, 'a'), (2, 'b')", "INSERT INTO carts VALUES (1, 1), (2, 2)", "INSERT INTO basket VALUES (1, 1)")
	f.equalAfter("UPDATE users SET mail = 'x' WHERE id = 1", "UPDATE users SET mail = 'a' WHERE id = 2", "UPDATE users SET mail = 'b' WHERE id = 1",
		"UPDATE users SET id = 5 WHERE id = 1", "DELETE FROM users WHERE id = 2",
		// It is larger than a first chunk, which must not end within it.
		"BEGIN; INSERT INTO basket SELECT 3, n FROM generate_series(2, 5000) n; INSERT INTO carts VALUES (3, 5); COMMIT")
	assert.Equal(t, []string{"6"}, f.db.query("INSERT INTO users (mail) VALUES ('next') RETURNING id"))

	f.db.exec("ALTER TABLE users ADD boss int REFERENCES users")
	assert.Contains(t, f.fails(), "the foreign keys of users lead back to it")
}

func TestAMirrorCopiesATableAgainBetweenThoseThatConstraintsTieItTo(t *testing.T) {
	f := follow(t, onPostgres, mirrorStep)
	f.shop.exec("CREATE TABLE days (id int PRIMARY KEY) PARTITION BY LIST (id)", "CREATE TABLE early PARTITION OF days FOR VALUES IN (1, 2)")
	f.db.exec("CREATE TABLE days (id int PRIMARY KEY)")
	for _, db := range []witness{f.shop, f.db} {
		db.exec("CREATE TABLE visits (day int REFERENCES days)", "ALTER TABLE visits REPLICA IDENTITY FULL")
	}
	for _, statements := range [][]string{
		{"INSERT INTO days VALUES (1), (2)", "INSERT INTO visits VALUES (1), (2)"},
		{"DELETE FROM visits WHERE day = 1", "DELETE FROM days WHERE id = 1"},
		{"CREATE TABLE late PARTITION OF days FOR VALUES IN (3)", "INSERT INTO days VALUES (3)", "INSERT INTO visits VALUES (3)"},
	} {
		f.shop.exec(statements...)
		f.command().Exits(0)
		require.Empty(t, contents{"days": f.shop.rows("days"), "visits": f.shop.rows("visits")}.differences(f.db.contents()), statements)
	}
}

func TestAMirrorNoticesAlterationsThatLeaveLittleTrace(t *testing.T) {
	f := follow(t, onPostgres, mirrorStep)
	f.equalAfter("CREATE TABLE a (id int PRIMARY KEY, x int, twice int GENERATED ALWAYS AS (2 * x) STORED)", "INSERT INTO a VALUES (1, 1)")
	f.equalAfter("ALTER TABLE a ALTER id TYPE int USING id + 100")
	f.equalAfter("INSERT INTO a VALUES (2, 2)", "ALTER TABLE a ALTER twice DROP EXPRESSION")
	f.equalAfter("ALTER TABLE a RENAME x TO y", "UPDATE a SET y = 5", "ALTER TABLE a RENAME y TO x")
	f.equalAfter("ALTER TABLE a ADD y int", "UPDATE a SET y = 6", "ALTER TABLE a RENAME y TO z")
	assert.Zero(t, f.equalAfter())
	f.shop.exec("CREATE TABLE b (x int, id int GENERATED ALWAYS AS (2 * x) STORED PRIMARY KEY)")
	assert.Contains(t, f.fails(), "the key of public.b has a generated column")
}

func TestAMirrorFollowsTheLabelsOfEnums(t *testing.T) {
	f := follow(t, onSQLite, mirrorStep)
	after := func(want string, statements ...string) int64 {
		t.Helper()
		f.shop.exec(statements...)
		read := f.command().Exits(0).Items().Read
		assert.Equal(t, want, strings.Join(f.db.query("SELECT v FROM plain UNION ALL SELECT v FROM keyed UNION ALL SELECT v FROM nested ORDER BY 1"), " "))
		return read
	}
	after("a a {x}", "CREATE TYPE e AS ENUM ('a')", "CREATE TYPE other AS ENUM ('x')", "CREATE DOMAIN d AS e",
		"CREATE TABLE plain (id int PRIMARY KEY, v d)", "CREATE TABLE keyed (v e PRIMARY KEY)", "CREATE TABLE nested (id int PRIMARY KEY, v other[])",
		"INSERT INTO plain VALUES (1, 'a')", "INSERT INTO keyed VALUES ('a')", "INSERT INTO nested VALUES (1, '{x}')")
	after("b b {y}", "ALTER TYPE e RENAME VALUE 'a' TO 'b'", "ALTER TYPE other RENAME VALUE 'x' TO 'y'")
	assert.Zero(t, after("b b {y}", "ALTER TYPE e ADD VALUE 'unused'"), "a new label changes no row")
	after("b b d d {y}", "ALTER TYPE e ADD VALUE 'c'", "INSERT INTO plain VALUES (2, 'c')", "INSERT INTO keyed VALUES ('c')",
		"ALTER TYPE e RENAME VALUE 'c' TO 'd'")
	assert.Zero(t, after("b b d d {y}"))
}

func TestAMirrorGoesOnAfterAKeyOfACompositeType(t *testing.T) {
	f := follow(t, onPostgres, mirrorStep+"\nchunkSize: 1")
	for _, db := range []witness{f.shop, f.db} {
		db.exec("CREATE TYPE pair AS (a int, b text)", "CREATE TABLE a (id pair PRIMARY KEY, n int)")
	}
	f.shop.exec("INSERT INTO a VALUES ('(1,a)', 1), ('(1,b)', 2)")
	f.db.exec("ALTER TABLE a ADD CONSTRAINT halfway CHECK (n <> 2)")
	assert.Contains(t, f.fails(), "halfway")
	f.equalAfter("UPDATE a SET n = n + 2")
}

func TestAMirrorOfAnotherDatabaseSaysWhereItsSlotIs(t *testing.T) {
	f := follow(t, onPostgres, mirrorStep)
	f.equalAfter("CREATE TABLE a (id int PRIMARY KEY)", "INSERT INTO a VALUES (1)")
	moved := f
	moved.shop = postgresWitness(t)
	moved.shop.exec("CREATE TABLE a (id int PRIMARY KEY)", "INSERT INTO a VALUES (2)")
	assert.Contains(t, moved.fails(), "restartFrom: copy")
	assert.Contains(t, moved.fails("--restart-from", "copy"), "tranche slots --drop "+f.slots()[0])
	f.dropSlot()
	moved.equalAfter()
}

// interruptedCopy has the first copy stop halfway, and changes rows on both sides of that point and across it.
func interruptedCopy(f following) {
	const table = `CREATE TABLE words (word text COLLATE "und-x-icu", n int, scan text, PRIMARY KEY (word, n))`
	f.shop.exec(table, "INSERT INTO words SELECT (ARRAY['a', 'B', 'c', 'D'])[1 + n / 3000], n, 's' FROM generate_series(0, 11999) n",
		"UPDATE words SET scan = "+large+" WHERE n IN (4, 11004)")
	f.db.exec(table, "ALTER TABLE words ADD CONSTRAINT halfway CHECK (n <> 11000)")
	require.Contains(f.t, f.fails(), "halfway")
	require.NotEmpty(f.t, f.db.query("SELECT 1 FROM words WHERE n = 3001"))
	f.db.exec("ALTER TABLE words DROP CONSTRAINT halfway")
	f.shop.exec("UPDATE words SET scan = 'new' WHERE n IN (1, 11001)", "DELETE FROM words WHERE n IN (2, 11002)",
		"INSERT INTO words VALUES ('a', -1, 's'), ('D', -1, 's'), ('e', 0, 's')", "UPDATE words SET word = 'Z' WHERE n IN (3, 4)",
		"UPDATE words SET word = 'A' WHERE n IN (11003, 11004)")
}

func TestAMirrorJoinsAnInterruptedCopyToTheLog(t *testing.T) {
	f := follow(t, onPostgres, mirrorStep+"\nchunkSize: 4000")
	interruptedCopy(f)
	f.equalAfter()
}

func TestAMirrorTakesATransactionOfAnySizeInParts(t *testing.T) {
	f := follow(t, onPostgres, mirrorStep+"\nchunkSize: 300")
	f.equalAfter("CREATE TABLE numbers (n int)", "ALTER TABLE numbers REPLICA IDENTITY FULL", "INSERT INTO numbers VALUES (0)")
	f.shop.exec("COPY numbers FROM PROGRAM 'seq 2000'") // Its rows share their places in the log.
	f.db.exec("ALTER TABLE numbers ADD CONSTRAINT halfway CHECK (n <> 1000)")
	assert.Contains(t, f.fails(), "mend the target's table and restart")
	assert.Len(t, f.db.rows("numbers"), 901)
	f.db.exec("ALTER TABLE numbers DROP CONSTRAINT halfway")
	assert.EqualValues(t, 2000, f.equalAfter())
}

func TestFollowingDoesTheSourceNoHarm(t *testing.T) {
	f := follow(t, onPostgres, mirrorStep)
	published := func() []string { return f.shop.query("SELECT tablename FROM pg_publication_tables") }
	f.shop.exec("CREATE TABLE a (id int PRIMARY KEY)", "CREATE TABLE b (id int)", "INSERT INTO a VALUES (1)", "INSERT INTO b VALUES (1)")
	assert.Contains(t, f.fails(), `ALTER TABLE "public"."b" REPLICA IDENTITY FULL`)
	f.shop.exec("ALTER TABLE b ADD PRIMARY KEY (id) DEFERRABLE")
	assert.Contains(t, f.fails(), "not deferrable")
	f.shop.exec("UPDATE b SET id = 2", "ALTER TABLE b REPLICA IDENTITY FULL")
	assert.Empty(t, append(f.slots(), published()...))

	world := func() string {
		return fmt.Sprint(f.db.contents(), published(), f.shop.query("SELECT confirmed_flush_lsn FROM pg_replication_slots WHERE database = current_database()"))
	}
	f.command("--abandon").Exits(0)
	assert.EqualValues(t, 2, f.command("--dry-run").ChangesNothing(world).Exits(0).Items().Write)
	f.equalAfter()
	f.shop.exec("INSERT INTO a VALUES (2)")
	assert.EqualValues(t, 1, f.command("--dry-run").ChangesNothing(world).Exits(0).Items().Write)
	end := f.shop.query("SELECT pg_current_wal_flush_lsn()")[0]
	f.equalAfter()
	assert.Len(t, f.shop.query("SELECT 1 FROM pg_replication_slots WHERE database = current_database() AND confirmed_flush_lsn >= '"+end+"'"), 1)

	f.shop.exec("ALTER TABLE a DROP CONSTRAINT a_pkey")
	assert.Contains(t, f.fails(), "the log cannot name the rows of public.a")
	f.shop.exec("UPDATE a SET id = id + 10", "ALTER TABLE a ADD PRIMARY KEY (id)")
	f.equalAfter()
	f.define("copyTables: {from: shop, to: db, mode: Changes, except: [b]}")
	f.command().Exits(0)
	assert.Equal(t, []string{"a"}, published())
}

func TestAnAdministratorsStatementsLetAMirrorGoOn(t *testing.T) {
	f := follow(t, onPostgres, mirrorStep)
	admin, user := f.shop, "reader_"+fmt.Sprint(rand.Uint32())
	admin.exec("CREATE TABLE a (id int PRIMARY KEY)", "INSERT INTO a VALUES (1)", "CREATE ROLE "+user+" LOGIN PASSWORD 'pw'", "GRANT SELECT ON a TO "+user)
	f.shop.url = regexp.MustCompile(`//[^@]*@`).ReplaceAllString(f.shop.url, "//"+user+":pw@")
	for _, want := range []string{"ALTER ROLE", "CREATE PUBLICATION"} {
		_, script, _ := strings.Cut(f.fails(), "have an administrator run:")
		require.Contains(t, script, want)
		admin.exec(script)
	}
	f.equalAfter()
	f.equalAfter("UPDATE a SET id = 2")
}

func TestAMirrorThatHasLostChangesFailsWithTheWayOn(t *testing.T) {
	for cause, lose := range map[string]func(following){
		"no longer has the slot": following.dropSlot,
		"is ahead of the target": func(f following) {
			f.shop.exec("SELECT pg_replication_slot_advance('" + f.slots()[0] + "', pg_current_wal_lsn())")
		},
	} {
		t.Run(cause, func(t *testing.T) {
			f := follow(t, onPostgres, mirrorStep)
			f.equalAfter("CREATE TABLE a (id int PRIMARY KEY)", "INSERT INTO a VALUES (1), (2)")
			f.shop.exec("DELETE FROM a WHERE id = 1")
			lose(f)
			assert.Regexp(t, cause+".*restartFrom: copy", f.fails())
			f.command("--restart-from", "copy").Exits(0)
			assert.EqualValues(t, 1, f.equalAfter("INSERT INTO a VALUES (3)"))
			assert.Len(t, f.slots(), 1)
		})
	}
}

// After a crash, a slot can be where it was some runs ago. After a restore, the log from there on is another.
func TestAMirrorTellsACrashedSourceFromARestoredOne(t *testing.T) {
	f := follow(t, onPostgres, mirrorStep)
	f.equalAfter("CREATE TABLE a (id int PRIMARY KEY)", "INSERT INTO a VALUES (1)")
	slot := f.slots()[0]
	copySlot := func(from, to string) {
		f.shop.exec("SELECT pg_copy_logical_replication_slot('" + from + "', '" + to + "')")
	}
	moveBack := func() {
		f.shop.exec("SELECT pg_drop_replication_slot('" + slot + "')")
		copySlot(slot+"_old", slot)
	}
	copySlot(slot, slot+"_old")
	f.equalAfter("INSERT INTO a VALUES (2)", "INSERT INTO a VALUES (3)")
	moveBack()
	assert.EqualValues(t, 1, f.equalAfter("INSERT INTO a VALUES (4)"))
	moveBack()
	f.db.exec(`UPDATE tranche_checkpoints SET data = regexp_replace(data, '"lastTime":1', '"lastTime":2', 'g')`)
	f.shop.exec("INSERT INTO a VALUES (5)")
	assert.Regexp(t, "as when the source was restored.*restartFrom: copy", f.fails())
}

func TestAMirrorNoticesWhatWasNotPublished(t *testing.T) {
	f := follow(t, onPostgres, mirrorStep)
	f.equalAfter("CREATE TABLE a (id int PRIMARY KEY)", "INSERT INTO a VALUES (1), (2)")
	publication := "PUBLICATION " + f.slots()[0]
	f.equalAfter("ALTER "+publication+" DROP TABLE a", "DELETE FROM a WHERE id = 1", "ALTER "+publication+" ADD TABLE a")
	f.equalAfter("DROP "+publication, "INSERT INTO a VALUES (3)")
	f.equalAfter("INSERT INTO a VALUES (4)")
	f.shop.exec("ALTER " + publication + " SET (publish = 'insert')")
	assert.Contains(t, f.fails(), "the publication leaves out")
}

func TestAMirrorOutlivesAFrozenRunThatHasTheSlot(t *testing.T) {
	f := follow(t, onPostgres, mirrorStep+"\nchunkSize: 20")
	f.equalAfter("CREATE TABLE numbers (n int)", "ALTER TABLE numbers REPLICA IDENTITY FULL", "INSERT INTO numbers VALUES (0)")
	f.shop.exec("INSERT INTO numbers SELECT generate_series(1, 20000)")
	frozen := start(t, f.command("--state", "elsewhere"))
	require.Eventually(t, func() bool { return len(f.db.query("SELECT 1 FROM numbers WHERE n = 1")) > 0 }, time.Minute, time.Millisecond)
	require.NoError(t, frozen.Cmd.Process.Signal(syscall.SIGSTOP))
	f.define(mirrorStep)
	f.equalAfter()
	require.NoError(t, frozen.Cmd.Process.Signal(syscall.SIGCONT))
	<-frozen.ended
	f.equalAfter("INSERT INTO numbers VALUES (-1)")
}

func TestRunsThatAreKilledKeepACopyWhilePgbenchChangesItsSource(t *testing.T) {
	f := follow(t, onPostgres, mirrorStep)
	text, err := exec.CommandContext(t.Context(), "pgbench", "--initialize", "--quiet", f.shop.url).CombinedOutput()
	require.NoError(t, err, string(text))
	f.shop.exec("ALTER TABLE pgbench_history REPLICA IDENTITY FULL")
	pgbench := exec.CommandContext(t.Context(), "pgbench", "--no-vacuum", "--client=3", "--rate=400", "--time=3600", f.shop.url)
	require.NoError(t, pgbench.Start())

	// Every transaction adds the same amount to each of these.
	const sums = `SELECT DISTINCT coalesce(sum, 0) FROM (SELECT sum(abalance) FROM pgbench_accounts UNION ALL SELECT sum(tbalance) FROM pgbench_tellers
		UNION ALL SELECT sum(bbalance) FROM pgbench_branches UNION ALL SELECT sum(delta) FROM pgbench_history) sums`
	random, patience, copied := rand.New(rand.NewPCG(*tableSeed, 1)), 100*time.Millisecond, false
	for kills := 0; kills < *logKills || !copied; {
		run := beginWork(t, f.command())
		if !run.endsWithin(time.Duration(random.Float64()*float64(patience))) && run.kill() {
			kills, patience = kills+1, patience*3/2
		} else {
			require.Zero(t, run.ProcessState.ExitCode(), run.Log.String())
			copied, patience = true, patience/3
		}
		if copied {
			require.Len(t, f.db.query(sums), 1, "the copy shows part of a transaction")
		}
	}
	require.NoError(t, pgbench.Process.Signal(os.Interrupt))
	_ = pgbench.Wait() // It was interrupted.
	require.Eventually(t, func() bool {
		return len(f.shop.query("SELECT 1 FROM pg_stat_activity WHERE application_name = 'pgbench' AND datname = current_database()")) == 0
	}, time.Minute, time.Millisecond)
	f.command().Exits(0) // It may finish the last run that was killed, which had found its end.
	f.equalAfter()
	assert.NotEmpty(t, f.db.rows("pgbench_history"))
}
