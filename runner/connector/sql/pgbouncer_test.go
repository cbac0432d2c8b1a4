//go:build services

package sql_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/runner/connector/sql"
)

// pooled returns a schema as its owner sees it through PgBouncer, over verified TLS.
func pooled(t testing.TB) *schema {
	direct := newSchema(t)
	direct.exec("CREATE ROLE "+direct.name+" LOGIN PASSWORD 'users-pw'", "ALTER SCHEMA "+direct.name+" OWNER TO "+direct.name)
	t.Cleanup(func() {
		direct.exec("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '"+direct.name+"'",
			"REASSIGN OWNED BY "+direct.name+" TO CURRENT_USER", "DROP ROLE "+direct.name)
	})
	s := &schema{name: direct.name, url: direct.url, database: new(*direct.database)}
	s.url.Host, s.url.User = testenv.Server(t, "TRANCHE_TEST_PGBOUNCER"), url.UserPassword(s.name, "users-pw")
	s.url.RawQuery = url.Values{"sslmode": {"verify-full"}, "sslrootcert": {testenv.Server(t, "TRANCHE_TEST_DATABASE_CA")}}.Encode()
	s.open = func() *sql.DB { return s.connect(s.url) }
	s.DB, s.successor = s.open(), s.open
	return s
}

func TestPgBouncer(t *testing.T) {
	suite(t, func(t testing.TB) *database { return pooled(t).database })
}

func TestPostgresPreparesStatementsOnlyWhereTheyLast(t *testing.T) {
	for name, c := range map[string]struct {
		*schema
		prepares bool
	}{"directly": {newSchema(t), true}, "behind a pooler": {pooled(t), false}} {
		c.exec("CREATE FUNCTION kept() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM pg_prepared_statements'",
			"CREATE TABLE t (n int, kept bigint DEFAULT kept())")
		items, _ := counting(10)
		first, second := load(t, c.DB, "t", items[:5], 1), load(t, c.DB, "t", items[5:], 1)
		second.Name = "again"
		completed(t, run(t, first, task(t, c.DB, "forget", script("DEALLOCATE ALL")), second))
		for _, kept := range c.numbers("SELECT kept FROM t WHERE n IN (5, 10)") {
			assert.Equal(t, c.prepares, kept > 0, name)
		}
		assert.Equal(t, []int{10}, c.numbers("SELECT count(*) FROM t"), name)
	}
}

func TestPostgresVerifiesCertificates(t *testing.T) {
	s := pooled(t)
	s.url.RawQuery = "sslmode=verify-full"
	refusesCertificate(t, s.open())
}

func TestPostgresWritesInEveryModeWithoutTheRightToCreate(t *testing.T) {
	s := newSchema(t)
	s.exec("CREATE TABLE t (n int PRIMARY KEY)", "CREATE TABLE spare (n int)")
	user := s.user()
	s.exec("GRANT SELECT, INSERT, UPDATE, DELETE ON t, spare TO " + s.name)
	_, ddl, found := strings.Cut(failed(t, run(t, load(t, user, "t", records("n", "1"), 2))).Message, ":\n")
	require.True(t, found)
	s.exec(strings.SplitAfterN(ddl, ";", 2)...)
	everyModeWorks(t, s.database, user)
}
