//go:build services

package services_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/testenv/binary"
)

func TestSlotsListsAndDropsOnlyTranchesOwn(t *testing.T) {
	db, dir := newDatabase(t), binary.In(t)
	prefix := "tranche_" + strings.ToLower(rand.Text()[:8])
	idle, busy, bare, foreign := prefix+"_idle_0123456789", prefix+"_busy_0123456789", prefix+"_bare_0123456789", prefix+"_mine"
	db.exec("CREATE PUBLICATION " + bare)
	for _, name := range []string{idle, busy, foreign} {
		db.exec("CREATE PUBLICATION " + name)
		db.exec("SELECT pg_create_logical_replication_slot('" + name + "', 'pgoutput')")
	}
	db.exec("CREATE TABLE filler AS SELECT generate_series(1, 50000)")
	left := func() []int64 {
		return db.numbers("SELECT (SELECT count(*) FROM pg_replication_slots WHERE database = current_database()), (SELECT count(*) FROM pg_publication)")
	}
	reader, err := pgconn.Connect(t.Context(), db.url.String()+"&replication=database")
	require.NoError(t, err)
	t.Cleanup(func() { // A database cannot be dropped while a slot of it is in use.
		ctx := context.WithoutCancel(t.Context())
		_, err := db.conn.Exec(ctx, "SELECT pg_terminate_backend($1, 60000)", int(reader.PID()))
		assert.NoError(t, err)
		_ = reader.Close(ctx)
	})
	require.NoError(t, pglogrepl.StartReplication(t.Context(), reader, busy, 0, pglogrepl.StartReplicationOptions{
		PluginArgs: []string{"proto_version '1'", "publication_names '" + busy + "'"},
	}))
	dir.Write("secret.yaml", fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: shop}, stringData: {user: x, uri: %q}}", db.url))
	dir.Write("other.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: other}, stringData: {uri: 'postgres://127.0.0.1:1/x'}}")
	slots := func(args ...string) *binary.Process {
		return dir.Command(append([]string{"slots", "-f", "secret.yaml"}, args...)...)
	}

	assert.Regexp(t, `^NAME.*\n`+bare+` +0 B +no +yes\n`+busy+` .*iB +yes +no\n`+idle+` .* [MG]iB +no +no\n$`, slots().Exits(0).Out.String())
	assert.Contains(t, slots("--drop", foreign).Exits(2).Log.String(), "no slot of Tranche's")
	assert.Contains(t, slots("--drop", busy).Exits(2).Log.String(), "is in use")
	assert.Contains(t, slots("-f", "other.yaml", "--drop", idle).Exits(2).Log.String(), "--key: other/uri, shop/uri")
	assert.Equal(t, []int64{3, 4}, left())
	assert.Contains(t, slots("-f", "other.yaml", "--key", "shop/uri", "--drop", idle).Exits(0).Out.String(), "If the job runs again")
	assert.Equal(t, []int64{2, 3}, left())

	password, _ := db.url.User.Password()
	assert.NotContains(t, dir.Command("slots", "--url", db.url.String()).Exits(2).Log.String(), password)
	plain := *db.url
	plain.User = url.User(db.url.User.Username())
	drop := dir.Command("slots", "--url", plain.String(), "--drop", bare)
	drop.Env = append(drop.Environ(), "PGPASSWORD="+password)
	drop.Exits(0)
	assert.Equal(t, []int64{2, 2}, left())
}
