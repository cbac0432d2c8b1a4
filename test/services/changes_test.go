//go:build services

package services_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/mapping"
	"github.com/tranche-dev/tranche/internal/file/typed"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/parquet"
)

const (
	auditStep = `reader: {changes: {connection: shop, table: orders}}
processors: [{set: [{name: fresh, expr: "true"}]}]
writers: [{sql: {connection: db, table: audit, create: true, newFields: Add}}]
chunkSize: 1`
	upsertWords = `reader: {changes: {connection: shop, table: words}}
writers: [{sql: {connection: db, table: words, mode: Upsert, fields: [word, "n", scan], deleteWhen: "item.operation == 'delete'"}}]
chunkSize: 4000`
)

var confirmCode = regexp.MustCompile(`confirm: (\w+)$`)

func (f following) confirms(refusal string, more ...string) {
	f.t.Helper()
	require.Regexp(f.t, confirmCode, refusal)
	f.command(append(more, "--confirm", confirmCode.FindStringSubmatch(refusal)[1])...).Exits(0)
}

// audited returns what a run adds to the audit table, in order.
func (f following) audited(columns string, statements ...string) string {
	f.t.Helper()
	f.shop.exec(statements...)
	f.command().Exits(0)
	added := f.db.query("SELECT string_agg(concat_ws(' ', operation, " + columns + "), ', ' ORDER BY ctid) FROM audit WHERE fresh")
	f.db.exec("UPDATE audit SET fresh = false WHERE fresh")
	return added[0]
}

func TestChangesGivesEachChangeOnceWithAllOfItsRow(t *testing.T) {
	f := follow(t, onPostgres, auditStep)
	const columns = "id, note, length(scan)"
	assert.Equal(t, "insert 1 a 12800, insert 2 b", f.audited(columns,
		"CREATE TABLE orders (id int PRIMARY KEY, note text, scan text)", "INSERT INTO orders VALUES (2, 'b', NULL), (1, 'a', "+large+")"))
	assert.Equal(t, null, f.audited(columns))
	assert.Equal(t, "update 1 c 12800, delete 2, insert 3 d", f.audited(columns,
		"UPDATE orders SET note = 'c' WHERE id = 1", "DELETE FROM orders WHERE id = 2", "INSERT INTO orders VALUES (3, 'd')"))

	// The run stops between the two items of a changed key.
	f.db.exec("ALTER TABLE audit ADD CONSTRAINT halfway CHECK (id <> 4)")
	f.shop.exec("UPDATE orders SET id = 4 WHERE id = 1")
	assert.Contains(t, f.fails(), "halfway")
	f.db.exec("ALTER TABLE audit DROP CONSTRAINT halfway")
	assert.Equal(t, "delete 1, insert 4 c 12800", f.audited(columns))

	assert.Equal(t, "update 4 e 12800, update 4 e 1, delete 3 d", f.audited(columns, "ALTER TABLE orders REPLICA IDENTITY FULL",
		"UPDATE orders SET note = 'e' WHERE id = 4", "UPDATE orders SET scan = 's' WHERE id = 4", "DELETE FROM orders WHERE id = 3"))
	assert.Equal(t, "insert 5, insert 6 1", f.audited("id, paid", "INSERT INTO orders VALUES (5)", "ALTER TABLE orders ADD paid int",
		"INSERT INTO orders (id, paid) VALUES (6, 1)"))
	assert.Equal(t, "delete 5, update 4 7, update 6 7", f.audited("id, region", "DELETE FROM orders WHERE id = 5",
		"ALTER TABLE orders ADD region int DEFAULT 7"))
}

func TestChangesDoesNotTakeADroppedColumnForANewOneOfItsName(t *testing.T) {
	f := follow(t, onPostgres, auditStep)
	f.audited("id", "CREATE TABLE orders (id int PRIMARY KEY)", "INSERT INTO orders VALUES (1)")
	assert.Equal(t, "update 1 5, update 1", f.audited("id, paid", "ALTER TABLE orders ADD paid int", "UPDATE orders SET paid = 5",
		"ALTER TABLE orders DROP paid", "ALTER TABLE orders ADD paid int"))
}

func TestChangesJoinsAnInterruptedCopyToTheLog(t *testing.T) {
	f := follow(t, onPostgres, upsertWords)
	interruptedCopy(f)
	// The copy has 8,000 rows behind it. Those get 3 changes, lose 2 and gain 2, and the 4,001 others come as they are now.
	assert.EqualValues(t, 8000+3+2+2+4001, f.equalAfter())
}

func TestChangesDoesNotPassOverATruncateInSilence(t *testing.T) {
	f := follow(t, onPostgres, auditStep)
	f.audited("id", "CREATE TABLE orders (id int PRIMARY KEY)", "INSERT INTO orders VALUES (1)")
	f.shop.exec("TRUNCATE orders", "INSERT INTO orders VALUES (2)")
	refusal := f.fails()
	assert.Contains(t, refusal, "table orders was truncated")
	f.confirms(refusal)
	assert.Equal(t, "insert 2", f.audited("id"))
	f.define(strings.Replace(auditStep, "orders}", "orders, ifTruncated: Item}", 1))
	assert.Equal(t, "truncate, insert 3", f.audited("id", "TRUNCATE orders", "INSERT INTO orders VALUES (3)"))
}

func TestChangesAsksBeforeItCopiesIntoATargetAgain(t *testing.T) {
	f := follow(t, onPostgres, upsertWords)
	const table = "CREATE TABLE words (word text PRIMARY KEY, n int, scan text)"
	f.db.exec(table)
	f.equalAfter(table, "INSERT INTO words VALUES ('a'), ('b')")
	f.shop.exec("DELETE FROM words WHERE word = 'a'")
	f.dropSlot()
	assert.Regexp(t, "no longer has the slot.*restartFrom: copy", f.fails())
	assert.Contains(t, f.fails("--restart-from", "copy"), "the table words has rows")
	f.db.exec("TRUNCATE words")
	f.command("--restart-from", "copy").Exits(0)
	assert.EqualValues(t, 1, f.equalAfter("INSERT INTO words VALUES ('c')"))
}

func TestChangesWritesAFileForEachRunThatFindsAny(t *testing.T) {
	f := follow(t, onSQLite, `reader: {changes: {connection: shop, table: orders}}
writers: [{csv: {path: "out/$(run.instance).csv"}}]`)
	seen := map[string]bool{}
	written := func(statements ...string) (text string) {
		f.shop.exec(statements...)
		f.command().Exits(0)
		files, err := filepath.Glob(filepath.Join(f.Path, "out", "*.csv"))
		require.NoError(t, err)
		for _, file := range files {
			if content, err := os.ReadFile(file); assert.NoError(t, err) && !seen[file] {
				text, seen[file] = text+string(content), true
			}
		}
		return text
	}
	assert.Empty(t, written("CREATE TABLE orders (id int PRIMARY KEY, total numeric(9,2))"))
	assert.Equal(t, "id,total,operation\n1,2.50,insert\n1,,delete\n", written("INSERT INTO orders VALUES (1, 2.5)", "DELETE FROM orders"))
	assert.Empty(t, written("CREATE TABLE other AS SELECT 1 AS n"))
	assert.Equal(t, "id,total,operation\n2,,insert\n", written("INSERT INTO orders VALUES (2)"))
}

func TestChangesLeavesNoSlotIfItsStepCannotWrite(t *testing.T) {
	f := follow(t, onPostgres, upsertWords)
	f.shop.exec("CREATE TABLE words (word text, n int, scan text)")
	assert.Contains(t, f.fails(), "table words does not exist")
	f.db.exec("CREATE TABLE words (word text PRIMARY KEY, n int, scan text)")
	assert.Contains(t, f.fails(), "give it a primary key")
	assert.Empty(t, f.slots())
}

func TestChangesNeverGivesALaterValueForOneThatTheLogOmits(t *testing.T) {
	for _, later := range []string{"UPDATE orders SET scan = 's' WHERE id = 1", "DELETE FROM orders WHERE id = 1", "UPDATE orders SET id = 3 WHERE id = 1"} {
		t.Run(later, func(t *testing.T) {
			f := follow(t, onPostgres, auditStep)
			const columns = "id, n, twice, length(scan)"
			f.audited(columns, "CREATE TABLE orders (id int PRIMARY KEY, n int, twice numeric(9,1) GENERATED ALWAYS AS (2 * n) STORED, scan text)",
				"INSERT INTO orders (id, scan) VALUES (1, "+large+"), (2, "+large+")")
			assert.Equal(t, "update 1 1 2.0 12800, update 1 2 4.0 12800, update 2 1", f.audited(columns,
				"UPDATE orders SET n = 1 WHERE id = 1", "UPDATE orders SET n = 2 WHERE id = 1", "UPDATE orders SET scan = 's' WHERE id = 2"))
			f.shop.exec("UPDATE orders SET n = 3 WHERE id = 1", later)
			refusal := f.fails()
			assert.Contains(t, refusal, `ALTER TABLE "public"."orders" REPLICA IDENTITY FULL`)
			assert.Empty(t, f.db.query("SELECT 1 FROM audit WHERE fresh"))
			f.confirms(refusal)
		})
	}
}

func TestChangesUpsertsRowsWhoseLargeValuesHaveGoneSince(t *testing.T) {
	f := follow(t, onPostgres, upsertWords)
	const table = "CREATE TABLE words (word text PRIMARY KEY, n int, scan text NOT NULL)"
	f.db.exec(table)
	f.equalAfter(table, "INSERT INTO words SELECT word, 0, "+large+" FROM unnest('{a,b,c}'::text[]) word")
	f.equalAfter("UPDATE words SET n = 1", "DELETE FROM words WHERE word = 'a'", "UPDATE words SET word = 'd' WHERE word = 'b'",
		"UPDATE words SET word = 'e' WHERE word = 'd'", "UPDATE words SET scan = 's' WHERE word = 'c'")
}

func TestChangesKeepsItsSlotThroughARenamingAndANewCopy(t *testing.T) {
	f := follow(t, onPostgres, upsertWords)
	const table = "CREATE TABLE words (word text PRIMARY KEY, n int, scan text)"
	f.db.exec(table)
	f.equalAfter(table, "INSERT INTO words VALUES ('a')")
	f.Write("job.yaml", strings.Replace(f.Read("job.yaml"), "name: copy", "name: renamed", 1))
	assert.EqualValues(t, 1, f.equalAfter("INSERT INTO words VALUES ('b')"))
	f.db.exec("TRUNCATE words")
	assert.EqualValues(t, 2, f.equalAfter())
	assert.Len(t, f.slots(), 1)
}

func TestARenamedJobAsksBeforeItWritesTheLogAgain(t *testing.T) {
	const reader = "reader: {changes: {connection: shop, table: orders}}"
	const insert = `writers: [{sql: {connection: db, statement: {text: "INSERT INTO Audit VALUES ($1)", args: [item.id]}}}]`
	const branch = "\n- name: %s\n  " + reader + "\n  writers: [{sql: {connection: db, table: audit, fields: [id]}}]"
	for name, test := range map[string]struct{ step, others, rows string }{
		"a statement": {reader + "\n" + insert, "", "1"},
		"a split":     {"split: [{steps: [a]}, {steps: [b]}]", fmt.Sprintf(branch+branch, "a", "b"), "2"},
	} {
		t.Run(name, func(t *testing.T) {
			f := follow(t, onPostgres, test.step)
			f.Write("job.yaml", f.Read("job.yaml")+strings.ReplaceAll(test.others, "\n", "\n    "))
			f.shop.exec("CREATE TABLE orders (id int PRIMARY KEY)", "INSERT INTO orders VALUES (1)")
			f.db.exec("CREATE TABLE audit (id int)")
			f.command().Exits(0)
			f.Write("job.yaml", strings.Replace(f.Read("job.yaml"), "name: follow", "name: renamed", 1))
			assert.Regexp(t, "(?i)finds no position, though the table audit has rows", f.fails())
			assert.Equal(t, []string{test.rows}, f.db.query("SELECT count(*) FROM audit"))
		})
	}
}

func TestArraysKeepTheTypeOfTheirElementsInParquet(t *testing.T) {
	f := follow(t, onPostgres, `reader: {sql: {connection: shop, query: "SELECT * FROM t"}}
writers: [{parquet: {path: t.parquet}}]`)
	f.shop.exec("CREATE TABLE t (flat numeric(5,2)[], deep numeric(7,3)[], unused numeric(4,1)[])", "INSERT INTO t VALUES ('{1.5}', '{{2}}', '{}')")
	f.command().Exits(0)
	var file options.ParquetReader
	file.Path = options.Path(filepath.Join(f.Path, "t.parquet"))
	reader := parquet.NewReader(file, connector.Env{})
	require.NoError(t, reader.Open(t.Context(), nil))
	defer reader.Close()
	assert.Equal(t, []string{"list of decimal(5,2)", "list of list of decimal(7,3)", "list of decimal(4,1)"}, mapping.Each(reader.Schema().Fields(), typed.Describe))
}
