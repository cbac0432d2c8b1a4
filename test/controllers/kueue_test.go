//go:build gitops

package controllers_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/testenv"
)

// startKueue installs Kueue's own manifests. Its program comes from a volume, for want of an image.
func startKueue(c cluster) {
	program, dir := testenv.Server(c, "KUEUE"), c.TempDir()
	c.run("", "cp", "-R", filepath.Join(filepath.Dir(program), "config"), dir)
	overlay := strings.ReplaceAll(testenv.ReadFile(c, "testdata/kueue-overlay.yaml"), "PROGRAM", program)
	testenv.WriteFile(c, filepath.Join(dir, "kustomization.yaml"), overlay)
	c.kubectl("apply", "--server-side", "-k", dir)
	c.kubectl("--namespace=kueue-system", "rollout", "status", "deployment/kueue-controller-manager", "--timeout="+patience.String())
	c.kubectl("apply", "-f", testenv.Root(c, "dist", "install.yaml"))
	c.kubectl("--namespace=tranche-system", "rollout", "status", "deployment/tranche-operator", "--timeout="+patience.String())
}

func TestKueue(t *testing.T) {
	data := newVolume(t)
	c := newCluster(t)
	startKueue(c)
	c.apply(data.manifests("kueue.yaml"))
	start := func(name, job, day string) {
		c.apply(fmt.Sprintf(`{apiVersion: tranche.dev/v1alpha1, kind: BatchJobRun, metadata: {name: %s}, spec: {jobName: %s, parameters: {day: %q}}}`, name, job, day))
	}
	setQueue := func(policy string) {
		c.kubectl("patch", "clusterqueue", "night", "--type=merge", "--patch", fmt.Sprintf(`{"spec": {"stopPolicy": %q}}`, policy))
	}
	awaitPods := func(want int) {
		c.Helper()
		c.eventually(func(t *assert.CollectT) {
			var pods corev1.PodList
			require.NoError(t, c.api.List(c.Context(), &pods))
			working := 0
			for _, pod := range pods.Items {
				if pod.Namespace == namespace && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
					working++
				}
			}
			assert.Equal(t, want, working)
		})
	}
	awaitRows := func(name string) {
		c.Helper()
		c.eventually(func(t *assert.CollectT) {
			var run v1alpha1.BatchJobRun
			require.NoError(t, c.api.Get(c.Context(), key(name), &run))
			require.NotNil(t, run.Status.Counts)
			assert.EqualValues(t, 2, run.Status.Counts.Write)
		})
	}
	chapter := func(name string, tell func()) {
		if !t.Run(name, func(t *testing.T) { c.T = t; tell() }) {
			t.FailNow()
		}
	}

	chapter("a run waits for room, with no pod and no deadline to start", func() {
		data.deliver("2026-03-01.csv", "amount\n1\n2\n")
		data.deliver("2026-03-02.csv", "amount\n10\n20\n")
		start("first", "queued", "2026-03-01")
		awaitRows("first")
		start("second", "queued", "2026-03-02")
		queued := c.await("second", "Queued")
		deadline := queued.CreationTimestamp.Add(45 * time.Second)
		c.eventually(func(t *assert.CollectT) {
			assert.True(t, time.Now().After(deadline), "the run's startDeadlineSeconds have not passed")
		})
		c.await("second", "Queued")
		awaitPods(1)
	})
	chapter("an evicted run is queued again, and goes on", func() {
		setQueue("HoldAndDrain")
		c.await("first", "Queued")
		awaitPods(0)
		data.deliver("go-on", "")
		setQueue("None")
		for _, name := range []string{"first", "second"} {
			assert.Len(c, c.await(name, "Completed").Status.Executions, 1)
		}
		assert.Equal(c, "1 2 10 20", data.query("SELECT group_concat(amount, ' ' ORDER BY amount) FROM sales"))
	})
	chapter("a queued run can be stopped and resumed", func() {
		setQueue("Hold")
		data.deliver("2026-03-03.csv", "amount\n100\n")
		start("third", "queued", "2026-03-03")
		c.await("third", "Queued")
		c.kubectl("patch", "batchjobrun", "third", "--type=merge", "--patch", `{"spec": {"suspend": true}}`)
		c.await("third", v1alpha1.ReasonSuspended)
		c.eventually(func(t *assert.CollectT) {
			assert.Equal(t, "0", c.kubectl("get", "localqueue", "night", "-o", "jsonpath={.status.pendingWorkloads}"))
		})
		setQueue("None")
		c.kubectl("patch", "batchjobrun", "third", "--type=merge", "--patch", `{"spec": {"suspend": null}}`)
		c.await("third", "Completed")
		assert.Equal(c, "1 2 10 20 100", data.query("SELECT group_concat(amount, ' ' ORDER BY amount) FROM sales"))
	})
	chapter("a container and three parts at once get by in a queue for one pod", func() {
		start("fourth", "container", "2026-03-04")
		start("fifth", "parts", "2026-03-04")
		c.await("fourth", "Completed")
		c.await("fifth", "Completed")
		assert.Equal(c, "ran\n", testenv.ReadFile(c, filepath.Join(data.dir, "container.log")))
		assert.Equal(c, "1 2 10 20 100", data.query("SELECT group_concat(amount, ' ' ORDER BY amount) FROM copies"))
	})
}
