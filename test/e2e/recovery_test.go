//go:build e2e

package e2e

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

// kill gives pods the least time that a kubelet allows, as a forced deletion does, but leaves their removal to it.
// A kubelet without cgroups for pods can crash if a pod with requests vanishes while it is being synced.
func (s space) kill(pods ...string) {
	s.kubectl(append([]string{"delete", "--now", "--wait=false"}, pods...)...)
}

func (s space) killPods() { s.kill("pods", "--all") }

// This test runs alone, as it takes the operator away.
func TestLoadOutlivesItsPodAndTheOperator(t *testing.T) {
	l := newSpace(t).newLoad()
	l.start("load")
	before := l.awaitMore(0)
	assert.Regexp(t, `NAME +JOB +STATUS +EXIT +READ +WRITTEN +SKIPPED +PROGRESS +DURATION +AGE\nload +load +STARTED +EXECUTING( +\d+){3} +\d+% +\d+s`,
		l.kubectl("get", "batchjobruns"))

	space{t, "tranche-system"}.killPods()
	l.killPods()
	l.await("load", "recovered", func(status v1alpha1.BatchJobRunStatus) bool { return status.Executions[0].Attempts == 2 })
	l.awaitMore(before.Counts.Write + 3000)
	l.kubectl("delete", "pods", "--all")

	status := l.finish()
	require.Len(t, status.Executions, 1)
	assert.EqualValues(t, 3, status.Executions[0].Attempts)
	assert.Equal(t, "(COMPLETED)", l.endings())
	assert.Contains(t, l.kubectl("events", "--for", "batchjobrun/load"), "attempt 2 takes over")
}

func TestSuspendAndResume(t *testing.T) {
	t.Parallel()
	l := newSpace(t).newLoad()
	l.start("load")
	l.awaitMore(0)
	l.patch("batchjobrun", "load", `"suspend": true`)
	l.assertCountsMatchTable(l.awaitEnding("load", v1alpha1.Stopped))
	assert.NoFileExists(t, l.data.dir+"/out.csv")

	l.patch("batchjobrun", "load", `"suspend": false`)
	assert.Len(t, l.finish().Executions, 2)
	assert.Equal(t, "(STOPPED+COMPLETED)", l.endings())
}

func TestFailMendAndRestart(t *testing.T) {
	t.Parallel()
	l := newSpace(t).newLoad()
	l.pace(0)
	l.data.put("in.csv", strings.Replace(l.input, "\n99876,1.25\n", "\n99876,1.2S\n", 1))
	l.start("load")
	failed := l.awaitEnding("load", v1alpha1.Failed)
	l.assertCountsMatchTable(failed)
	assert.Equal(t, &v1alpha1.Failure{Step: "load", Reason: "SkipLimitExceeded", Source: "/data/in.csv", Line: 99877, Message: failed.Failure.Message}, failed.Failure)
	assert.Contains(t, failed.Failure.Message, "1.2S")

	l.data.put("in.csv", l.input)
	l.patch("batchjobrun", "load", `"restart": 1`)
	assert.Nil(t, l.finish().Failure)
}

func TestDeletingARunStopsItsPodAndLeavesTheInstanceResumable(t *testing.T) {
	t.Parallel()
	l := newSpace(t).newLoad()
	l.start("load")
	l.awaitMore(0)
	l.kubectl("delete", "batchjobrun", "load")
	l.eventually(func(c *assert.CollectT) {
		var pods corev1.PodList
		require.NoError(c, cluster.List(t.Context(), &pods, client.InNamespace(l.name)))
		assert.Empty(c, pods.Items)
	})
	assert.Equal(t, "1", l.kubectl("get", "batchjob", "load", "-o", "jsonpath={.status.unfinishedCount}"))
	l.start("load")
	l.finish()
}

func TestDeadlineFailsTheRunAndAfterJobHearsOfIt(t *testing.T) {
	t.Parallel()
	l := newSpace(t).newLoad()
	l.patch("batchjob", "load", `"activeDeadlineSeconds": 20`)
	l.start("load")
	failed := l.awaitEnding("load", v1alpha1.Failed)
	assert.Equal(t, "DeadlineExceeded", failed.Failure.Reason)
	l.assertCountsMatchTable(failed)
	assert.Equal(t, "(FAILED)", l.endings())

	l.patch("batchjob", "load", `"activeDeadlineSeconds": null`)
	l.patch("batchjobrun", "load", `"restart": 1`)
	l.finish()
}

func TestRecoveryLimitFailsTheRunAndAfterJobHearsOfIt(t *testing.T) {
	t.Parallel()
	l := newSpace(t).newLoad()
	l.pace(600)
	l.patch("batchjob", "load", `"pod": {"recoveryLimit": 0}`)
	l.start("load")
	l.eventually(func(c *assert.CollectT) {
		assert.Equal(c, "(1)", l.db.row("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'"))
	})
	l.killPods()
	assert.Equal(t, "RecoveryLimitReached", l.awaitEnding("load", v1alpha1.Failed).Failure.Reason)
	assert.Equal(t, "(FAILED)", l.endings())

	l.pace(0)
	l.patch("batchjobrun", "load", `"restart": 1`)
	l.finish()
}

func TestPodThatCannotStartShowsWhyAndFailsTheRun(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	cases := []struct{ name, pod, want string }{
		{"secret", `env: [{name: A, valueFrom: {secretKeyRef: {name: absent, key: a}}}]`, `secret "absent" not found`},
		{"image", `image: "localhost/absent:v1", imagePullPolicy: Never`, "localhost/absent:v1"},
		{"claim", `volumes: [{name: a, persistentVolumeClaim: {claimName: absent}}]`, `persistentvolumeclaim "absent" not found`},
		{"mount", `volumes: [{name: a, configMap: {name: absent}}], volumeMounts: [{name: a, mountPath: /a}]`, `configmap "absent" not found`},
		{"admission", `volumes: [{name: a, hostPath: {path: ` + t.TempDir() + `}}]`, "violates PodSecurity"},
	}
	for _, c := range cases {
		s.apply("apiVersion: tranche.dev/v1alpha1\nkind: BatchJob\nmetadata: {name: " + c.name + "}\nspec:\n" +
			"  pod: {startDeadlineSeconds: 45, " + c.pod + "}\n" +
			"  steps: [{name: print, reader: {list: {items: [{id: 1}]}}, writers: [{log: {}}]}]")
		s.start(c.name)
	}
	for _, c := range cases {
		s.await(c.name, "saying why it waits", func(status v1alpha1.BatchJobRunStatus) bool {
			return status.BatchStatus == v1alpha1.Starting && strings.Contains(message(status), c.want)
		})
	}
	for _, c := range cases {
		failure := s.awaitEnding(c.name, v1alpha1.Failed).Failure
		assert.Equal(t, "PodCannotStart", failure.Reason)
		assert.Contains(t, failure.Message, c.want)
	}
}

func TestPasswordShowsNowhere(t *testing.T) {
	t.Parallel()
	l := newSpace(t).newLoad()
	const password = "not-the-password"
	l.db.url.User = url.UserPassword("postgres", password)
	l.db.publish()
	l.start("load")
	assert.Contains(t, l.awaitEnding("load", v1alpha1.Failed).Failure.Message, "authentication failed")

	objects := l.kubectl("get", "batchjobs,batchjobruns,batchledgers,jobs,pods,events", "-o", "json")
	assert.NotContains(t, objects+l.logs("load"), password)
}
