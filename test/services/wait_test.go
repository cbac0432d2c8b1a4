//go:build services

package services_test

import (
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/internal/testenv/binary"
	"github.com/tranche-dev/tranche/internal/testenv/s3"
	"github.com/tranche-dev/tranche/internal/testenv/sshd"
)

// waiter prepares a job that waits on a connection. With a secret, the connection takes its keys from there.
func waiter(t *testing.T, address, secret, wait string, flags ...string) *binary.Process {
	dir, keys := binary.In(t), ""
	if secret != "" {
		secret, keys = secret+"---\n", ", envFrom: [{secretRef: {name: keys}}]"
	}
	dir.Write("job.yaml", secret+fmt.Sprintf(`
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata: {name: waiter}
spec:
  parameters: [{name: day, type: date, default: "2026-12-01"}]
  connections: [{name: there, urlFrom: {secretKeyRef: {name: there, key: uri}}%s}]
  steps: [{name: wait, waitFor: {connection: there, interval: 20ms, timeout: 2m, %s}}]`, keys, wait))
	return dir.Command(append([]string{"run", "-f", "job.yaml", "-o", "json", "--connection", "there=" + address}, flags...)...)
}

func awaitLog(t *testing.T, p *binary.Process, text string) {
	t.Helper()
	if p.Process == nil {
		require.NoError(t, p.Start())
	}
	require.EventuallyWithT(t, func(c *assert.CollectT) { assert.Contains(c, p.Log.String(), text) }, time.Minute, 10*time.Millisecond)
}

// behindGate returns an address at which a server hangs up on everyone until it is opened.
func behindGate(t *testing.T, server string) (address string, open func()) {
	parsed, err := url.Parse(server)
	require.NoError(t, err)
	gate, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = gate.Close() })
	var opened atomic.Bool
	pass := func(client net.Conn) {
		defer client.Close()
		if !opened.Load() {
			return
		}
		if inner, err := net.Dial("tcp", parsed.Host); err == nil {
			go func() { _, _ = io.Copy(inner, client); _ = inner.Close() }()
			_, _ = io.Copy(client, inner)
		}
	}
	go func() {
		for client, err := gate.Accept(); err == nil; client, err = gate.Accept() {
			go pass(client)
		}
	}()
	return strings.Replace(server, parsed.Host, gate.Addr().String(), 1), func() { opened.Store(true) }
}

func TestAWaitForARowRidesOutAnOutageAndHoldsNoTransaction(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	db.exec("CREATE TABLE closed (day date)")
	address, open := behindGate(t, db.url.String())
	p := waiter(t, address, "", `query: "SELECT count(*) FROM closed WHERE day = $1", args: [params.day]`)
	awaitLog(t, p, "still waiting")
	open()
	require.Eventually(t, func() bool {
		return db.numbers(`SELECT count(*) FROM pg_stat_activity
			WHERE datname = current_database() AND pid <> pg_backend_pid() AND backend_type = 'client backend' AND state = 'idle'`)[0] > 0
	}, time.Minute, 10*time.Millisecond)
	db.exec("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()")
	db.exec("BEGIN; LOCK closed; INSERT INTO closed VALUES ('2026-12-01'); COMMIT")
	p.Exits(0)
	assert.Equal(t, []int64{1}, db.numbers("SELECT count(*) FROM pg_stat_user_tables"), "the wait has made no table")
}

func TestAWaitFailsAtOnceForWhatWillNotPass(t *testing.T) {
	t.Parallel()
	db, bucket, maria := newDatabase(t), s3.New(t), testenv.Server(t, "TRANCHE_TEST_MARIADB")
	db.exec("CREATE TABLE t (n int); CREATE FUNCTION writes() RETURNS int LANGUAGE sql AS 'INSERT INTO t VALUES (1) RETURNING n'")
	wrong := func(server string) string {
		address, err := url.Parse(server)
		require.NoError(t, err)
		address.User = url.UserPassword(address.User.Username(), "hunter2-pw")
		return address.String()
	}
	bucket.Variables["AWS_SECRET_ACCESS_KEY"] = "hunter2-pw"
	for cause, p := range map[string]*binary.Process{
		"password authentication failed": waiter(t, wrong(db.url.String()), "", "query: SELECT 1"),
		"Access denied":                  waiter(t, wrong(maria), "", "query: SELECT 1"),
		"does not exist":                 waiter(t, db.url.String(), "", "query: SELECT 1 FROM missing"),
		"read-only":                      waiter(t, db.url.String(), "", "query: SELECT writes()"),
		"a.done":                         waiter(t, bucket.URL, bucket.Secret("keys"), "path: a.done"),
	} {
		failure := p.Exits(1).Status().Failure
		assert.Equal(t, "Error", failure.Reason)
		assert.Contains(t, failure.Message, cause)
		assert.NotContains(t, p.Out.String()+p.Log.String(), "hunter2")
	}
	assert.Equal(t, []int64{0}, db.numbers("SELECT count(*) FROM t"))
	waiter(t, maria, "", `query: "SELECT seq FROM seq_1_to_100000 WHERE ? IS NOT NULL", args: [params.day]`).Exits(0)
}

func TestAWaitStopsInTheMiddleOfAQuery(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	p := waiter(t, db.url.String(), "", "query: SELECT 1 FROM pg_sleep(3600)")
	require.NoError(t, p.Start())
	require.Eventually(t, func() bool {
		return db.numbers("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'")[0] > 0
	}, time.Minute, 10*time.Millisecond)
	require.NoError(t, p.Process.Signal(os.Interrupt))
	assert.EqualValues(t, "STOPPED", p.Exits(3).Status().BatchStatus)
}

func TestAWaitForAnObject(t *testing.T) {
	t.Parallel()
	bucket := s3.New(t)
	const wait = `path: "in/$(params.day)*.done"`
	rehearsal := waiter(t, bucket.URL, bucket.Secret("keys"), wait, "--dry-run").Exits(0)
	assert.Equal(t, []string{"passed over: waiting for in/2026-12-01*.done in there"}, rehearsal.Status().Steps[0].Notes)

	p := waiter(t, bucket.URL, bucket.Secret("keys"), wait)
	awaitLog(t, p, "waiting")
	bucket.Put("in/2026-12-01-a.done", "")
	assert.Nil(t, p.Exits(0).Status().Steps[0].Waiting)
}

func TestAWaitForAFileOnAServer(t *testing.T) {
	t.Parallel()
	folder := sshd.New(t, sshd.Whole)
	p := waiter(t, folder.URL, folder.Secret("keys"), `path: "in/$(params.day).done"`)
	awaitLog(t, p, "there is no directory")
	folder.Put("in/2026-12-01.done", "")
	p.Exits(0)
}
