//go:build services

package services_test

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"github.com/tranche-dev/tranche/internal/testenv"
)

// witness fills and reads a database of the test's own, with no code of Tranche's. Its SQL quotes names with double quotes.
type witness struct {
	t  *testing.T
	db *sql.DB
	// url is for Tranche.
	url string
	// listTables is a query, and timestamp the type of a time with microseconds.
	listTables, timestamp string
}

// engine makes empty databases of one kind.
type engine struct {
	name string
	open func(*testing.T) witness
}

var (
	onPostgres = engine{"PostgreSQL", postgresWitness}
	onMySQL    = engine{"MySQL", func(t *testing.T) witness { return mysqlWitness(t, "TRANCHE_TEST_MYSQL") }}
	onMariaDB  = engine{"MariaDB", func(t *testing.T) witness { return mysqlWitness(t, "TRANCHE_TEST_MARIADB") }}
	onSQLite   = engine{"SQLite", sqliteWitness}
)

func openSQL(t *testing.T, driver, address string) *sql.DB {
	db, err := sql.Open(driver, address)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db
}

func postgresWitness(t *testing.T) witness {
	address := newDatabase(t).url.String()
	return witness{
		t, openSQL(t, "pgx", address+"&timezone=UTC&default_query_exec_mode=describe_exec"), address,
		"SELECT tablename FROM pg_tables WHERE schemaname = 'public'", "timestamptz",
	}
}

func mysqlWitness(t *testing.T, variable string) witness {
	address, err := url.Parse(testenv.Server(t, variable))
	require.NoError(t, err)
	config := mysql.NewConfig()
	config.Net, config.Addr, config.User = "tcp", address.Host, address.User.Username()
	config.Passwd, _ = address.User.Password()
	config.ParseTime, config.MultiStatements = true, true
	config.Params = map[string]string{"time_zone": "'+00:00'", "sql_mode": "'ANSI_QUOTES,STRICT_ALL_TABLES'"}
	server := openSQL(t, "mysql", config.FormatDSN())
	config.DBName = "product_" + strings.ToLower(rand.Text())
	_, err = server.ExecContext(t.Context(), "CREATE DATABASE "+config.DBName)
	require.NoError(t, err)
	t.Cleanup(func() {
		_, err := server.ExecContext(context.WithoutCancel(t.Context()), "DROP DATABASE "+config.DBName)
		assert.NoError(t, err)
	})
	address.Path = "/" + config.DBName
	return witness{t, openSQL(t, "mysql", config.FormatDSN()), address.String(), "SHOW TABLES", "timestamp(6)"}
}

func sqliteWitness(t *testing.T) witness {
	path := filepath.Join(t.TempDir(), "test.db")
	db := openSQL(t, "sqlite", path+"?_pragma=busy_timeout(60000)&_pragma=synchronous(OFF)")
	return witness{t, db, "sqlite:" + path, "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'", "datetime"}
}

func (w witness) exec(statements ...string) {
	w.t.Helper()
	for _, statement := range statements {
		_, err := w.db.ExecContext(w.t.Context(), statement)
		require.NoError(w.t, err, "%.200s", statement)
	}
}

// A row is written as its values with bars between them.
const null = "NULL"

func (w witness) insert(table string, rows []string) {
	w.t.Helper()
	literals := strings.NewReplacer("'", "''", "|", "', '")
	for some := range slices.Chunk(rows, 5000) {
		values := "('" + strings.ReplaceAll(literals.Replace(strings.Join(some, "\n")), "\n", "'), ('") + "')"
		w.exec("INSERT INTO " + table + " VALUES " + strings.ReplaceAll(values, "'"+null+"'", null))
	}
}

// query returns rows in the order of their text.
func (w witness) query(query string) (all []string) {
	w.t.Helper()
	rows, err := w.db.QueryContext(w.t.Context(), query)
	require.NoError(w.t, err, query)
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	require.NoError(w.t, err)
	values, targets, texts := make([]any, len(columns)), make([]any, len(columns)), make([]string, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	for rows.Next() {
		require.NoError(w.t, rows.Scan(targets...))
		for i, value := range values {
			texts[i] = spell(value, columns[i].DatabaseTypeName())
		}
		all = append(all, strings.Join(texts, "|"))
	}
	require.NoError(w.t, rows.Err())
	slices.Sort(all)
	return all
}

// spell gives a value the same text in every database: times in UTC, and decimals without zeros at the end.
func spell(value any, declared string) string {
	switch value := value.(type) {
	case nil:
		return null
	case time.Time:
		return strings.TrimSuffix(value.UTC().Format("2006-01-02 15:04:05.999999999"), " 00:00:00")
	case []byte:
		return spell(string(value), declared)
	case string:
		if strings.Contains(value, ".") && (strings.HasPrefix(declared, "DECIMAL") || declared == "NUMERIC") {
			return strings.TrimSuffix(strings.TrimRight(value, "0"), ".")
		}
	}
	return fmt.Sprint(value)
}

// contents holds the rows of tables, by their names.
type contents map[string][]string

func (w witness) rows(table string) []string { return w.query(`SELECT * FROM "` + table + `"`) }

// contents has every table but that of the checkpoints, so that a staging table shows too.
func (w witness) contents() contents {
	all := contents{}
	for _, table := range w.query(w.listTables) {
		if table != "tranche_checkpoints" {
			all[table] = w.rows(table)
		}
	}
	return all
}

// differences lists the first of them in each table, where a full comparison would print thousands of rows.
func (want contents) differences(got contents) (found []string) {
	for table := range got {
		if _, wanted := want[table]; !wanted {
			found = append(found, "there is a table "+table)
		}
	}
	for table, rows := range want {
		rows, at := slices.Sorted(slices.Values(rows)), 0
		have, exists := got[table]
		for at < min(len(rows), len(have)) && rows[at] == have[at] {
			at++
		}
		if !exists {
			found = append(found, "there is no table "+table)
		} else if at < max(len(rows), len(have)) {
			found = append(found, fmt.Sprintf("%s has %d rows for %d, and %q in the place of %q",
				table, len(have), len(rows), have[at:min(at+1, len(have))], rows[at:min(at+1, len(rows))]))
		}
	}
	return found
}
