//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

// newPartedLoad copies a table in pods. Each of its parts has several chunks, and two rows that the target refuses.
// The edits are pairs of old and new text for its manifest.
func (s space) newPartedLoad(parts, parallelism int, edits ...string) *load {
	l := &load{space: s, db: s.newDatabase()}
	total := int64(parts) * 2000
	l.db.exec(tables)
	l.db.exec(fmt.Sprintf("CREATE TABLE source AS SELECT id, CASE id %% 1000 WHEN 7 THEN 5000 ELSE 1 END AS amount FROM generate_series(1, %d) id", total))
	l.counts = v1alpha1.Counts{Read: total, Write: total - total/1000, WriteSkip: total / 1000}
	s.apply(fmt.Sprintf(strings.NewReplacer(edits...).Replace(s.read("testdata/parted.yaml")), parts, parallelism, l.counts.WriteSkip, l.counts.Write))
	return l
}

func (l *load) finishParts() {
	l.Helper()
	l.pace(0)
	items := *l.awaitEnding("load", v1alpha1.Completed).Counts
	items.Commit, items.Rollback = 0, 0
	assert.Equal(l, l.counts, items)
	assert.Equal(l, fmt.Sprintf("(%d,%[1]d)", l.counts.Write), l.db.row("SELECT count(*), count(DISTINCT id) FROM payments"))
	l.eventually(func(c *assert.CollectT) {
		assert.Empty(c, l.kubectl("get", "batchledgers", "--selector", "tranche.dev/part-of", "-o", "name"))
	})
}

func (s space) partPods() []string {
	return strings.Fields(s.kubectl("get", "pods", "--selector", "tranche.dev/errand", "--field-selector", "status.phase=Running", "-o", "name"))
}

func TestSixteenPartsOutliveAThirdOfTheirPodsAndTheirRunner(t *testing.T) {
	t.Parallel()
	l := newSpace(t).newPartedLoad(16, 16)
	l.pace(3600)
	l.start("load")
	l.eventually(func(c *assert.CollectT) { assert.Len(c, l.partPods(), 16) })
	l.pace(1)
	l.db.exec("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'")
	l.eventually(func(c *assert.CollectT) { assert.NotEqual(c, "(0)", l.db.row("SELECT count(*) FROM payments")) })
	l.kill(l.partPods()[:6]...)
	l.kill("pods", "--selector", "!tranche.dev/errand")
	l.finishParts()
	assert.Equal(t, 1, strings.Count(l.kubectl("get", "jobs", "--selector", "tranche.dev/errand", "-o", "name"), "\n"), "the new runner found the same pods")
}

func TestPartsInPodsAreStoppedFailAloneAndRestarted(t *testing.T) {
	t.Parallel()
	l := newSpace(t).newPartedLoad(3, 2)
	l.db.exec(`CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'no room' USING errcode = 'undefined_table'; END $$;
		CREATE TRIGGER refuse BEFORE INSERT ON payments FOR EACH ROW WHEN (NEW.id = 5990) EXECUTE FUNCTION refuse()`)
	l.pace(2)
	l.start("load")
	l.awaitMore(0)
	l.patch("batchjobrun", "load", `"suspend": true`)
	l.assertCountsMatchTable(l.awaitEnding("load", v1alpha1.Stopped))

	l.pace(0)
	l.patch("batchjobrun", "load", `"suspend": false`)
	failed := l.awaitEnding("load", v1alpha1.Failed)
	assert.Regexp(t, `^1 of 3 parts failed and 2 completed; part "2": .*no room`, failed.Failure.Message)
	l.assertCountsMatchTable(failed)

	l.db.exec("DROP TRIGGER refuse ON payments")
	l.patch("batchjobrun", "load", `"restart": 1`)
	l.finishParts()
	assert.Equal(t, "1", l.kubectl("get", "jobs", "--selector", "tranche.dev/errand", "-o", "jsonpath={.items[*].spec.completions}"))
}

func TestTheFlowSample(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	db, data := s.newDatabase(), s.newVolume("payments")
	db.exec("CREATE TABLE payments (id bigint, amount numeric); CREATE TABLE reviews (run text)")
	require.NoError(t, os.MkdirAll(filepath.Join(data.dir, "in", "2026-12-01"), 0o755))
	data.put("in/2026-12-01/a.csv", "id,amount\n1,1.50\n2,2.50\n3,lots\n")
	data.put("in/2026-12-01/b.csv", "id,amount\n4,4.50\n8,8.50\n")
	s.apply(strings.NewReplacer("example.com/old-report:7", "busybox:local", "java, -jar, report.jar", "touch, /data/report").Replace(s.sample("flow")))
	s.apply("{apiVersion: tranche.dev/v1alpha1, kind: BatchJobRun, metadata: {name: settle}, spec: {jobName: settle, scheduledTime: '2026-12-01T02:00:00Z'}}")
	s.awaitEnding("settle", v1alpha1.Completed)
	assert.Equal(t, "(settle)", db.row("SELECT run FROM reviews"))
	var exported strings.Builder
	for part := range 4 {
		exported.WriteString(data.get(fmt.Sprintf("out/payments-%d.jsonl", part)))
	}
	assert.Equal(t, `{"id":1,"amount":1.50} {"id":2,"amount":2.50} {"id":4,"amount":4.50} {"id":8,"amount":8.50}`, strings.Join(strings.Fields(exported.String()), " "))
	assert.FileExists(t, filepath.Join(data.dir, "report"))
}

func TestContainersLoopFailAndAreStopped(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	data := s.newVolume("data")
	s.kubectl("create", "secret", "generic", "hidden", "--from-literal", "token=open-sesame")
	s.apply(s.read("testdata/containers.yaml"))
	s.start("containers")
	failure := s.awaitEnding("containers", v1alpha1.Failed).Failure
	assert.Equal(t, "the container exited with code 9: the gate is shut; its output ends: trying ***", failure.Message)
	assert.NotContains(t, s.kubectl("get", "batchjobs,batchjobruns,batchledgers,jobs,pods,events", "-o", "json"), "open-sesame")
	assert.Equal(t, "$(HIDDEN) $(HIDDEN) 2\n", data.get("seen"), "a parameter stays text, and a message reaches the context")

	data.put("gate", "")
	awaitStarts := func(n int) {
		s.eventually(func(c *assert.CollectT) {
			text, _ := os.ReadFile(filepath.Join(data.dir, "starts"))
			assert.Len(c, text, n)
		})
	}
	s.patch("batchjobrun", "containers", `"restart": 1`)
	awaitStarts(1)
	s.kubectl("delete", "pods", "--selector", "tranche.dev/step=slow")
	awaitStarts(2) // It exited 0 on SIGTERM, which is not success.
	s.patch("batchjobrun", "containers", `"suspend": true`)
	s.awaitEnding("containers", v1alpha1.Stopped)

	s.patch("batchjob", "containers", `"activeDeadlineSeconds": 20`)
	s.patch("batchjobrun", "containers", `"suspend": false`)
	assert.Equal(t, "DeadlineExceeded", s.awaitEnding("containers", v1alpha1.Failed).Failure.Reason)
	s.eventually(func(c *assert.CollectT) { assert.Empty(c, s.partPods()) })
}

func TestAContainerThatCannotStartFailsItsStep(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	s.apply(`{apiVersion: tranche.dev/v1alpha1, kind: BatchJob, metadata: {name: missing},
  spec: {pod: {startDeadlineSeconds: 30, imagePullPolicy: Never}, steps: [{name: a, container: {image: "localhost/missing:1"}}]}}`)
	s.start("missing")
	failure := s.awaitEnding("missing", v1alpha1.Failed).Failure
	assert.Equal(t, []string{"a", "PodCannotStart"}, []string{failure.Step, failure.Reason})
	assert.Contains(t, failure.Message, "localhost/missing:1")
}
