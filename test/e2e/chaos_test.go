//go:build e2e

package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

var trials = flag.Int("trials", len(clusterFaults), "how many seeded loads meet faults on the cluster")

// clusterFaults each strike a load that is at work.
var clusterFaults = []struct {
	name   string
	strike func(*load, *rand.Rand)
}{
	{"eviction", func(l *load, random *rand.Rand) {
		require.NoError(l, client.IgnoreNotFound(cluster.SubResource("eviction").Create(l.Context(), l.anyPod(random), &policyv1.Eviction{})))
	}},
	{"deleted Job", func(l *load, _ *rand.Rand) { l.kubectl("delete", "jobs", "--all", "--wait=false") }},
	{"deleted ledger", func(l *load, _ *rand.Rand) {
		l.kubectl("delete", "batchledgers", "--selector", v1alpha1.LabelJob)
		failed := l.awaitEnding("load", v1alpha1.Failed)
		require.Equal(l, "LedgerLost", failed.Failure.Reason)
		l.patch("batchjobrun", "load", fmt.Sprint(`"restart": `, len(failed.Executions)))
	}},
	{"forced deletion", func(l *load, random *rand.Rand) {
		pod := l.anyPod(random)
		require.Equal(l, corev1.PodQOSBestEffort, pod.Status.QOSClass, "deleting a pod with requests by force can crash the kubelet")
		require.NoError(l, client.IgnoreNotFound(cluster.Delete(l.Context(), pod, client.GracePeriodSeconds(0))))
	}},
	{"operator restart", func(l *load, _ *rand.Rand) {
		space{l.T, "tranche-system"}.kubectl("delete", "pods", "--all", "--wait=false")
		l.killPods()
	}},
}

func dying(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil }

func (l *load) anyPod(random *rand.Rand) *corev1.Pod {
	var pods corev1.PodList
	l.eventually(func(c *assert.CollectT) {
		require.NoError(c, cluster.List(l.Context(), &pods, client.InNamespace(l.name), client.MatchingFields{"status.phase": "Running"}))
		pods.Items = slices.DeleteFunc(pods.Items, dying)
		assert.NotEmpty(c, pods.Items)
	})
	return &pods.Items[random.IntN(len(pods.Items))]
}

// Each trial meets two faults, the second perhaps while it recovers from the first. Every third is partitioned.
func TestFaultsOnTheCluster(t *testing.T) {
	t.Parallel()
	for seed := range *trials {
		random := rand.New(rand.NewPCG(uint64(seed), 8))
		first, second := clusterFaults[seed%len(clusterFaults)], clusterFaults[random.IntN(len(clusterFaults))]
		t.Run(strings.Join([]string{fmt.Sprint(seed), first.name, second.name}, ", "), func(t *testing.T) {
			t.Parallel()
			var l *load
			finish := func() { l.finish() }
			if s := newSpace(t); seed%3 == 2 {
				l = s.newPartedLoad(4, 2)
				finish = l.finishParts
				l.pace(2)
			} else {
				l = s.newLoad()
			}
			l.patch("batchjob", "load", `"pod": {"resources": {"requests": null}}`)
			l.start("load")
			committed := func() string { return l.db.row("SELECT count(*) FROM payments") }
			for i, fault := range []func(*load, *rand.Rand){first.strike, second.strike} {
				// A ledger can be deleted only once it is there again.
				if before := committed(); i == 0 || first.name == "deleted ledger" || random.IntN(2) == 0 {
					l.eventually(func(c *assert.CollectT) { assert.NotEqual(c, before, committed()) })
				}
				time.Sleep(time.Duration(random.IntN(1500)) * time.Millisecond)
				fault(l, random)
			}
			finish()
		})
	}
}
