//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/testenv"
)

const patience = 2 * time.Minute

// space is a test's own namespace, which enforces Pod Security restricted.
type space struct {
	*testing.T
	name string
}

func newSpace(t *testing.T) space {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		GenerateName: "e2e-", Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}
	require.NoError(t, cluster.Create(t.Context(), namespace))
	s := space{t, namespace.Name}
	t.Cleanup(func() {
		if t.Failed() {
			s.dump()
		}
		assert.NoError(t, cluster.Delete(context.WithoutCancel(t.Context()), namespace))
	})
	return s
}

func (s space) dump() {
	for _, command := range []string{
		"-n " + s.name + " get batchjobruns -o yaml", "-n " + s.name + " get pods,events",
		"-n " + s.name + " logs -l tranche.dev/run --prefix --tail 30", "-n tranche-system logs deployment/tranche-operator --tail 30",
	} {
		output, _ := kubectl("", strings.Fields(command)...)
		s.Logf("kubectl %s\n%s", command, output)
	}
}

func (s space) kubectl(args ...string) string {
	s.Helper()
	output, err := kubectl("", append([]string{"-n", s.name}, args...)...)
	require.NoError(s, err)
	return output
}

func (s space) apply(manifest string) {
	s.Helper()
	_, err := kubectl(manifest, "-n", s.name, "apply", "-f", "-")
	require.NoError(s, err)
}

func (s space) read(path string) string {
	text, err := os.ReadFile(path)
	require.NoError(s, err)
	return string(text)
}

// start creates a run with the name of its job.
func (s space) start(job string) {
	s.apply(fmt.Sprintf("apiVersion: tranche.dev/v1alpha1\nkind: BatchJobRun\nmetadata: {name: %s}\nspec: {jobName: %[1]s}", job))
}

func (s space) patch(kind, name, spec string) {
	s.kubectl("patch", kind, name, "--type", "merge", "--patch", `{"spec": {`+spec+`}}`)
}

// logs waits for the kubelet, which may learn of a container after its run has ended.
func (s space) logs(run string) (text string) {
	s.Helper()
	s.eventually(func(c *assert.CollectT) {
		var err error
		text, err = kubectl("", "-n", s.name, "logs", "--selector", "tranche.dev/run="+run, "--tail", "-1")
		assert.NoError(c, err)
	})
	return text
}

func (s space) eventually(check func(*assert.CollectT)) {
	s.Helper()
	require.EventuallyWithT(s, check, patience, 250*time.Millisecond)
}

// await returns a run's status once it is as wanted, and fails if the run ends in another way.
func (s space) await(name, what string, wanted func(v1alpha1.BatchJobRunStatus) bool) v1alpha1.BatchJobRunStatus {
	s.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(250 * time.Millisecond) {
		var run v1alpha1.BatchJobRun
		require.NoError(s, cluster.Get(s.Context(), client.ObjectKey{Namespace: s.name, Name: name}, &run))
		current := run.Status.ObservedGeneration == run.Generation
		if current && wanted(run.Status) {
			return run.Status
		}
		if current && meta.IsStatusConditionTrue(run.Status.Conditions, v1alpha1.ConditionFinished) || time.Now().After(deadline) {
			s.Fatalf("run %s is not %s but %s: %s", name, what, run.Status.BatchStatus, message(run.Status))
		}
	}
}

func (s space) awaitEnding(name string, want v1alpha1.BatchStatus) v1alpha1.BatchJobRunStatus {
	s.Helper()
	return s.await(name, string(want), func(status v1alpha1.BatchJobRunStatus) bool {
		return status.BatchStatus == want && meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionFinished)
	})
}

func message(status v1alpha1.BatchJobRunStatus) string {
	if ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady); ready != nil {
		return ready.Message
	}
	return ""
}

// volume is a directory that pods reach through a PersistentVolumeClaim.
type volume struct {
	space
	dir string
}

func (s space) newVolume(claim string) volume {
	v := volume{s, s.TempDir()}
	require.NoError(s, os.Chmod(v.dir, 0o777))
	s.apply(fmt.Sprintf(s.read("testdata/volume.yaml"), s.name, claim, v.dir))
	s.Cleanup(func() { s.kubectl("delete", "persistentvolume", s.name, "--wait=false") })
	return v
}

func (v volume) put(name, text string) {
	require.NoError(v, os.WriteFile(filepath.Join(v.dir, name), []byte(text), 0o644))
}

func (v volume) get(name string) string { return v.read(filepath.Join(v.dir, name)) }

// database is a PostgreSQL database whose URL is in the Secret "warehouse".
type database struct {
	space
	conn *pgx.Conn
	url  *url.URL
}

func (s space) newDatabase() database {
	local, err := pgx.ParseConfig(testenv.Server(s, "TRANCHE_E2E_POSTGRES_LOCAL"))
	require.NoError(s, err)
	db := database{space: s}
	connect := func() {
		conn, err := pgx.ConnectConfig(s.Context(), local)
		require.NoError(s, err)
		s.Cleanup(func() { assert.NoError(s, conn.Close(context.WithoutCancel(s.Context()))) })
		db.conn = conn
	}
	connect()
	db.exec("CREATE DATABASE " + pgx.Identifier{s.name}.Sanitize())
	local.Database = s.name
	connect()

	db.url, err = url.Parse(testenv.Server(s, "TRANCHE_E2E_POSTGRES"))
	require.NoError(s, err)
	db.url.Path = s.name
	db.publish()
	return db
}

func (db database) publish() {
	db.apply(fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: warehouse}\nstringData: {uri: %q}", db.url))
}

func (db database) exec(statements string) {
	db.Helper()
	_, err := db.conn.Exec(db.Context(), statements)
	require.NoError(db, err)
}

// row returns a query's one row as PostgreSQL prints it, such as "(3,abc)".
func (db database) row(query string) (text string) {
	db.Helper()
	require.NoError(db, db.conn.QueryRow(db.Context(), "SELECT q::text FROM ("+query+") q").Scan(&text))
	return text
}

// watchRuns starts from the API server's cache, as a watch of the very latest version fails while no run has changed for long.
func (s space) watchRuns(ctx context.Context) <-chan watch.Event {
	changes, err := cluster.Watch(ctx, &v1alpha1.BatchJobRunList{}, &client.ListOptions{Namespace: s.name, Raw: &metav1.ListOptions{ResourceVersion: "0"}})
	require.NoError(s, err)
	return changes.ResultChan()
}
