package sql_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector/sql"
	"github.com/tranche-dev/tranche/runner/connector/sql/sqlite"
	"github.com/tranche-dev/tranche/runner/record"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

// copyTests get a source and a target.
var copyTests = map[string]func(t *testing.T, from, to *database){
	"absent tables are made, with their keys": copiesToNothing,
	"foreign keys hold, also in cycles":       copiesLinkedTables,
	"an upsert keeps the target's own rows":   copiesAsUpsert,
	"a half-filled table is not filled twice": copyNoticesRival,
	"an emptied table is noticed":             copyNoticesEmptied,
	"mistakes are named":                      copyMistakes,
}

func copyStep(t testing.TB, from, to *sql.DB, opts options.CopyTables) runner.Step {
	t.Helper()
	opts.From, opts.To = "from", "to"
	action, err := sql.NewCopy(from, to, opts, "")
	require.NoError(t, err)
	return runner.Step{Name: "copy", Retry: quickRetry, Do: action}
}

func copiesToNothing(t *testing.T, from, to *database) {
	from.exec("CREATE TABLE people (id "+from.serial+", name varchar(9) NOT NULL)", "INSERT INTO people VALUES (4, 'a'), (7, '')",
		"CREATE TABLE pairs (a int, b varchar(5), PRIMARY KEY (b, a))", "INSERT INTO pairs VALUES (2, 'x'), (1, 'y')",
		"CREATE TABLE keyless (n int)", "INSERT INTO keyless VALUES (1), (1), (NULL)",
		"CREATE TABLE vacant (n int)", "CREATE TABLE tmp_a (n int)", "CREATE VIEW seen AS SELECT * FROM keyless")
	for round := range 2 {
		result := run(t, copyStep(t, from.DB, to.DB, options.CopyTables{Except: []string{"TMP_*"}}))
		assert.EqualValues(t, 7, completed(t, result).Write)
		assert.Equal(t, []string{"created 4 tables", "keyless: 3 rows", "pairs: 2 rows", "people: 2 rows", "vacant: 0 rows"}[round:], result.Steps[0].Notes)
		assert.ElementsMatch(t, []string{"1", "1", "NULL"}, to.query("SELECT n FROM keyless"))
		assert.Empty(t, to.query("SELECT n FROM vacant"))
		assert.Equal(t, []string{"4|a", "7|"}, to.query("SELECT * FROM people ORDER BY id"))
		to.exec("INSERT INTO people (name) VALUES ('next')", "INSERT INTO vacant VALUES (1)")
		assert.Greater(t, to.numbers("SELECT id FROM people WHERE name = 'next'")[0], 7)
		assert.Empty(t, to.query(to.stagingTables))
	}
	tables, err := sqldriver.Of(to.DB).Tables(t.Context(), "")
	require.NoError(t, err)
	assert.Len(t, tables, 5, "with the checkpoints")
	pairs, err := sqldriver.Of(to.DB).Table(t.Context(), sqldriver.TableName{Name: "pairs"})
	require.NoError(t, err)
	assert.Equal(t, []sqldriver.Key{{Columns: []string{"b", "a"}, Primary: true}}, pairs.Keys())
	assert.Error(t, to.write("people", single("name", record.Value{})), "it is NOT NULL")
}

func copiesLinkedTables(t *testing.T, from, to *database) {
	from.exec("CREATE TABLE a (n int PRIMARY KEY, z int)", "CREATE TABLE z (n int PRIMARY KEY, up int)",
		"INSERT INTO z VALUES (1, 2), (2, NULL)", "INSERT INTO a VALUES (5, 1)")
	for _, tree := range []string{"", ", FOREIGN KEY (up) REFERENCES z (n)"} {
		to.exec("DROP TABLE IF EXISTS a", "DROP TABLE IF EXISTS z", "CREATE TABLE z (n int PRIMARY KEY, up int"+tree+")",
			"CREATE TABLE a (n int PRIMARY KEY, z int, FOREIGN KEY (z) REFERENCES z (n) ON DELETE CASCADE)",
			"INSERT INTO z VALUES (9, NULL)", "INSERT INTO a VALUES (9, 9)")
		from.exec("INSERT INTO a VALUES (6, 8)")
		launch := runnertest.Launch(t)
		assert.Regexp(t, "(?i)foreign key", failed(t, runAs(t, launch, copyStep(t, from.DB, to.DB, options.CopyTables{}))).Message)
		assert.Equal(t, []int{9, 9}, to.numbers("SELECT n FROM a UNION ALL SELECT n FROM z"))

		from.exec("DELETE FROM a WHERE n = 6")
		launch.RestartFrom = "copy"
		completed(t, runAs(t, again(launch, "mended"), copyStep(t, from.DB, to.DB, options.CopyTables{})))
		completed(t, run(t, copyStep(t, from.DB, to.DB, options.CopyTables{Mode: options.Upsert})))
		assert.Equal(t, []string{"1|2", "2|NULL", "5|1"}, to.query("SELECT * FROM a UNION ALL SELECT * FROM z ORDER BY 1"))
		assert.Empty(t, to.query(to.stagingTables))
	}
	assert.Contains(t, failed(t, run(t, copyStep(t, from.DB, to.DB, options.CopyTables{Tables: []string{"z"}}))).Message, "ON DELETE")
	assert.Len(t, to.query("SELECT n FROM a"), 1)
}

func copiesAsUpsert(t *testing.T, from, to *database) {
	from.exec("CREATE TABLE t (n int PRIMARY KEY, word text, added int)", "INSERT INTO t VALUES (1, 'new', 5), (2, 'b', 6)",
		"CREATE TABLE keyless (n int)", "INSERT INTO keyless VALUES (1)")
	to.exec("CREATE TABLE t (n int PRIMARY KEY, word text, own int)", "INSERT INTO t VALUES (1, 'old', 7), (9, 'stays', 8)")
	for range 2 {
		result := run(t, copyStep(t, from.DB, to.DB, options.CopyTables{Mode: options.Upsert}))
		completed(t, result)
		assert.Contains(t, strings.Join(result.Steps[0].Notes, "\n"), "keyless: 1 row, in the place of the old ones")
		assert.Equal(t, []string{"1|new|7|5", "2|b|NULL|6", "9|stays|8|NULL"}, to.query("SELECT * FROM t ORDER BY n"))
		assert.Equal(t, []int{1}, to.numbers("SELECT n FROM keyless"))
	}
}

func copyNoticesRival(t *testing.T, from, to *database) {
	from.exec("CREATE TABLE t (n int)", "INSERT INTO t VALUES (1), (2), (3)")
	step := func() runner.Step {
		step := copyStep(t, from.DB, to.DB, options.CopyTables{})
		step.ChunkSize = 2
		return step
	}
	broken, launch := step(), runnertest.Launch(t)
	broken.Listeners = []runner.Listener{{AfterChunk: func(context.Context) error { return errors.New("stop here") }}}
	_ = failed(t, runAs(t, launch, broken))
	completed(t, run(t, step()))
	assert.Equal(t, runner.ReasonCheckpointLost, failed(t, runAs(t, again(launch, "late"), step())).Reason)
	assert.Equal(t, []int{1, 2, 3}, to.numbers("SELECT n FROM t ORDER BY n"))
}

func copyNoticesEmptied(t *testing.T, from, to *database) {
	from.exec("CREATE TABLE good (n int)", "CREATE TABLE bad (n int)", "INSERT INTO good VALUES (1)", "INSERT INTO bad VALUES (1)")
	to.exec("CREATE TABLE bad (n int CHECK (n > 1))")
	step, launch := copyStep(t, from.DB, to.DB, options.CopyTables{}), runnertest.Launch(t)
	_ = failed(t, runAs(t, launch, step))
	from.exec("UPDATE bad SET n = 2")
	to.exec("DELETE FROM good")
	assert.Equal(t, runner.ReasonCheckpointLost, failed(t, runAs(t, again(launch, "mended"), step)).Reason)
	launch.RestartFrom = "copy"
	completed(t, runAs(t, again(launch, "anew"), step))
	assert.Equal(t, []int{1, 2}, to.numbers("SELECT n FROM good UNION ALL SELECT n FROM bad ORDER BY 1"))
}

func TestSQLiteCopiesWhatItsTypesDoNotBound(t *testing.T) {
	t.Parallel()
	from, to := newSQLite(t), newSQLite(t)
	from.exec("CREATE TABLE loose (word varchar(3), price decimal(5,2))", "INSERT INTO loose VALUES ('longer', 1.239)",
		"CREATE TABLE tight (v ANY) STRICT", "INSERT INTO tight VALUES ('007')")
	completed(t, run(t, copyStep(t, from.DB, to.DB, options.CopyTables{})))
	assert.Equal(t, []string{"longer|1.239|007"}, to.query("SELECT * FROM loose, tight"))

	absent := sqlite.Open(filepath.Join(t.TempDir(), "absent.db"))
	assert.Contains(t, failed(t, run(t, copyStep(t, absent, to.DB, options.CopyTables{}))).Message, "absent.db does not exist")
}

func TestACopyCountsWhatATriggerLeaves(t *testing.T) {
	t.Parallel()
	from, to := newSQLite(t), newSQLite(t)
	from.exec("CREATE TABLE t (n int)", "INSERT INTO t VALUES (1), (2)")
	to.exec("CREATE TABLE t (n int)", "CREATE TRIGGER odd BEFORE INSERT ON t WHEN new.n = 2 BEGIN SELECT RAISE(IGNORE); END")
	assert.Contains(t, failed(t, run(t, copyStep(t, from.DB, to.DB, options.CopyTables{}))).Message, "a trigger changes the rows")
}

func copyMistakes(t *testing.T, from, to *database) {
	from.exec("CREATE TABLE orders (n int)")
	for want, opts := range map[string]options.CopyTables{
		`did you mean "orders"`: {Tables: []string{"orders", "oders"}},
		"leaves no table":       {Except: []string{"*"}},
	} {
		assert.Contains(t, failed(t, run(t, copyStep(t, from.DB, to.DB, opts))).Message, want)
	}
}

func TestACopySurvivesAnyCrash(t *testing.T) {
	t.Parallel()
	runnertest.CrashEverywhere(t, func(t *testing.T) runnertest.Trial {
		from, to := newSQLite(t), newSQLite(t)
		for _, table := range []string{"absent", "filled", "tree"} {
			from.exec("CREATE TABLE "+table+" (n int, up int)", "INSERT INTO "+table+" VALUES (1, NULL)")
		}
		to.exec("CREATE TABLE filled (n int, up int)", "INSERT INTO filled VALUES (9, NULL)",
			"CREATE TABLE tree (n int UNIQUE, up int, FOREIGN KEY (up) REFERENCES tree (n))", "INSERT INTO tree VALUES (9, NULL)")
		return runnertest.Trial{
			Job: func() *runner.Job {
				return job(copyStep(t, from.DB, to.successor(), options.CopyTables{Parallelism: 1}))
			},
			Check: func(result runner.Instance) {
				assert.EqualValues(t, 3, completed(t, result).Write)
				assert.Equal(t, []int{1, 1, 1}, to.numbers("SELECT n FROM absent UNION ALL SELECT n FROM filled UNION ALL SELECT n FROM tree"))
				assert.Empty(t, to.query(to.stagingTables))
			},
		}
	})
}

var manyTables = flag.Int("tables", 100, "how many tables the test of a copy's status has, up to 1000")

func TestStatusOfManyTablesIsBounded(t *testing.T) {
	t.Parallel()
	from, to := newSQLite(t), newSQLite(t)
	statements := make([]string, 1001)
	for i := range statements {
		statements[i] = fmt.Sprintf("CREATE TABLE t%t%x (n int)", i < *manyTables, sha256.Sum224([]byte(strconv.Itoa(i))))
	}
	from.exec(strings.Join(statements, ";"))
	assert.Contains(t, failed(t, run(t, copyStep(t, from.DB, to.DB, options.CopyTables{}))).Message, "at most 1000")
	result := run(t, copyStep(t, from.DB, to.DB, options.CopyTables{Tables: []string{"ttrue*"}}))
	completed(t, result)
	stored, err := json.Marshal(result)
	require.NoError(t, err)
	assert.Less(t, len(stored), 5<<10)
}
