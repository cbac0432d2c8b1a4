package sql_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tranche-dev/tranche/runner/connector/sql"
	"github.com/tranche-dev/tranche/runner/connector/sql/sqlite"
)

func TestAStatementShowsTheTablesThatItWrites(t *testing.T) {
	db := sqlite.Open(filepath.Join(t.TempDir(), "db"))
	defer db.Close()
	for statement, want := range map[string]string{
		`INSERT OR IGNORE INTO s."a b" VALUES (replace(?, 'INSERT INTO x', ''))`:   `"s"."a b"`,
		`INSERT INTO a VALUES (?) ON CONFLICT (id) DO UPDATE SET n = n + 1`:        `"a"`,
		`WITH x AS (UPDATE a SET n = 1 RETURNING n) INSERT INTO b SELECT * FROM x`: `"a" "b"`,
		`MERGE INTO a USING b ON true WHEN MATCHED THEN UPDATE SET n = 1`:          `"a"`,
		`DELETE FROM a WHERE id = ?`:                                               ``,
		`CALL book(?)`:                                                             `unknown`,
	} {
		names, known := sql.TablesWritten(db, statement)
		if !known {
			names = append(names, "unknown")
		}
		assert.Equal(t, want, strings.Join(names, " "), statement)
	}
}
