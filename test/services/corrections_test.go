//go:build services

package services_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/testenv/binary"
)

// morning is a job whose file has a bad row of each phase, and a key that an earlier chunk has.
type morning struct {
	witness
	dir binary.Dir
}

func newMorning(t *testing.T, on engine, writer string) morning {
	m := morning{on.open(t), binary.In(t)}
	m.exec("CREATE TABLE t (id int PRIMARY KEY, n int CHECK (n < 100), load_id varchar(20))", "INSERT INTO t VALUES (0, 0, 'other')")
	m.dir.Write("in.csv", "id,n\n1,1\n2,two\n3,-3\n4,400\n5,5\n6,6\n1,7\n")
	m.dir.Write("job.yaml", fmt.Sprintf(`{apiVersion: tranche.dev/v1alpha1, kind: BatchJob, metadata: {name: job}, spec: {
		parameters: [{name: day, default: a}], connections: [{name: db, url: %q}],
		steps: [{name: load, chunkSize: 2, reader: {csv: {path: in.csv, fields: [{name: id, type: int}, {name: "n", type: int}]}},
			processors: [{validate: {rule: item.n > 0}}], skip: {limit: 9, rejects: {path: rejects.jsonl}},
			writers: [{sql: {connection: db, %s}}]}]}}`, m.url, writer))
	return m
}

func (m morning) run(flags ...string) *binary.Process {
	return m.dir.Command(append([]string{"run", "-f", "job.yaml", "-o", "json"}, flags...)...)
}

func (m morning) rows() string { return strings.Join(m.query("SELECT id, n FROM t"), " ") }

func (m morning) world() string { return fmt.Sprint(m.query(m.listTables), m.rows()) }

var everyEngine = []engine{onPostgres, onMySQL, onMariaDB, onSQLite}

func TestADryRunCountsWhatTheRunThenDoes(t *testing.T) {
	for _, on := range everyEngine {
		for _, writer := range []string{
			"table: t", "table: t, atomic: true", "table: t, mode: Upsert", "table: t, mode: Replace", "table: fresh, create: true, keys: [id]",
		} {
			t.Run(on.name+" "+writer, func(t *testing.T) {
				m := newMorning(t, on, writer)
				dry := m.run("--dry-run").ChangesNothing(m.world).Exits(0).Items()
				assert.Equal(t, m.run().Exits(0).Items(), dry)
				assert.Positive(t, dry.Write)
			})
		}
	}
}

func TestADryRunMeetsAConstraintThatWaitsForTheCommit(t *testing.T) {
	for _, on := range []engine{onPostgres, onSQLite} {
		m := newMorning(t, on, "table: child")
		m.exec("CREATE TABLE child (id int REFERENCES t DEFERRABLE INITIALLY DEFERRED, n int)", "INSERT INTO t VALUES (1, 1, NULL)")
		dry, actual := m.run("--dry-run").ChangesNothing(m.world), m.run()
		_ = actual.Run() // Its status says how it ended.
		assert.Equal(t, actual.Status().BatchStatus, dry.Status().BatchStatus, on.name)
		assert.Equal(t, actual.Status().Counts.WriteSkip, dry.Status().Counts.WriteSkip, on.name)
	}
}

func TestADryRunLeavesATableWithoutTransactionsAlone(t *testing.T) {
	m := newMorning(t, onMariaDB, "table: t")
	m.exec("ALTER TABLE t ENGINE = MyISAM")
	m.run("--dry-run").ChangesNothing(m.world)
}

func TestADryRunLetsNoProcedureCommit(t *testing.T) {
	for _, on := range []engine{onMySQL, onMariaDB} {
		t.Run(on.name, func(t *testing.T) {
			m := newMorning(t, on, `statement: {text: "CALL put(?)", args: [item.id]}`)
			m.exec("CREATE PROCEDURE put(x int) BEGIN INSERT INTO t VALUES (x, 1, NULL); COMMIT; SELECT x AS id, 1 AS n; END")
			job := m.dir.Read("job.yaml")
			for _, job := range []string{job, regexp.MustCompile(`reader: .*`).ReplaceAllString(job, `reader: {sql: {connection: db, query: "CALL put(9)"}},`)} {
				m.dir.Write("job.yaml", job)
				assert.Contains(t, m.run("--dry-run").ChangesNothing(m.world).Exits(1).Status().Failure.Message, "cannot try SQL that commits")
			}
		})
	}
}

func TestADryRunStopsOnceATriggerHasChangedATableWithoutTransactions(t *testing.T) {
	m := newMorning(t, onMariaDB, "table: t")
	m.exec("CREATE TABLE audit (id int) ENGINE = MyISAM", "CREATE TRIGGER noted AFTER INSERT ON t FOR EACH ROW INSERT INTO audit VALUES (new.id)")
	assert.Contains(t, m.run("--dry-run").Exits(1).Status().Failure.Message, "has no transactions")
}

func TestADryRunWritesNothingOnceTheDatabaseHasRolledItBack(t *testing.T) {
	m := newMorning(t, onSQLite, "table: t")
	m.exec("CREATE TRIGGER no BEFORE INSERT ON t WHEN new.id = 5 BEGIN SELECT RAISE(ROLLBACK, 'no'); END")
	m.dir.Write("job.yaml", strings.Replace(m.dir.Read("job.yaml"), "steps: [{name: load,", `steps: [
		{name: first, reader: {list: {items: [{id: 5}]}}, writers: [{sql: {connection: db, table: t}}], transitions: [{exitCode: "*", to: load}]},
		{name: load,`, 1))
	m.run("--dry-run").ChangesNothing(m.world).Exits(1)
}

func TestALoadIsMendedAndUndoneInEveryDatabase(t *testing.T) {
	for _, on := range everyEngine {
		for _, atomic := range []string{"false", "true"} {
			t.Run(on.name+" atomic "+atomic, func(t *testing.T) {
				m := newMorning(t, on, "table: t, loadId: load_id, atomic: "+atomic)
				m.run().Exits(0)
				m.dir.Write("mended.jsonl", strings.NewReplacer("two", "2", ":-3", ":3", ":400", ":4").Replace(m.dir.Read("rejects.jsonl")))
				for range 2 {
					assert.Equal(t, &v1alpha1.Rejects{Mended: 3, Remaining: 1}, m.run("--replay", "mended.jsonl").Exits(0).Status().Rejects)
					assert.Equal(t, "0|0 1|1 2|2 3|3 4|4 5|5 6|6", m.rows())
				}
				m.run("--undo").Exits(0)
				assert.Equal(t, "0|0", m.rows())
				m.run().Exits(0)
				assert.Equal(t, "0|0 1|1 5|5 6|6", m.rows())
			})
		}
	}
}
