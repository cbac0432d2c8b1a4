package controller_test

import (
	"context"
	"log/slog"
	"maps"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/kubeledger"
	"github.com/tranche-dev/tranche/internal/testenv/operator"
	"github.com/tranche-dev/tranche/runner"
)

// isProgress holds for what a run causes only if it lasts long enough.
func isProgress(object runtime.Object) bool {
	switch object := object.(type) {
	case *v1alpha1.BatchJobRun:
		return object.Status.BatchStatus == v1alpha1.Started
	case *eventsv1.Event:
		return object.Reason == "Running"
	}
	return false
}

// countWrites counts the changes to the objects of some kinds, other than progress.
func (s space) countWrites(kinds map[string]client.ObjectList) (counts func() map[string]int) {
	watcher, err := client.NewWithWatch(operator.Server.Config, client.Options{Scheme: operator.Server.Scheme()})
	require.NoError(s, err)
	var mu sync.Mutex
	seen := map[string]int{}
	for name, kind := range kinds {
		// A watch from the latest version times out on a kind that nobody has written lately.
		anyVersion := &client.ListOptions{Namespace: s.Namespace, Raw: &metav1.ListOptions{ResourceVersion: "0"}}
		changes, err := watcher.Watch(s.Context(), kind, anyVersion)
		require.NoError(s, err)
		go func() {
			for change := range changes.ResultChan() {
				if !isProgress(change.Object) {
					mu.Lock()
					seen[name]++
					mu.Unlock()
				}
			}
		}()
	}
	return func() map[string]int {
		mu.Lock()
		defer mu.Unlock()
		return maps.Clone(seen)
	}
}

func TestWritesOfAPlainRun(t *testing.T) {
	s := newSpace(t)
	s.Create("BatchJob", "load", oneStep, `concurrencyPolicy: Allow`)
	s.awaitJob("load", "Valid")
	counts := s.countWrites(map[string]client.ObjectList{
		"run": &v1alpha1.BatchJobRunList{}, "ledger": &v1alpha1.BatchLedgerList{}, "Job": &batchv1.JobList{}, "events": &eventsv1.EventList{},
		"account": &corev1.ServiceAccountList{}, "role": &rbacv1.RoleList{}, "binding": &rbacv1.RoleBindingList{},
	})
	s.Create("BatchJobRun", "a", `jobName: load`)
	pod, silent := s.Schedule(1), slog.New(slog.DiscardHandler)
	ticket := kubeledger.Ticket{Namespace: s.Namespace, Name: pod.Ledger.Name, UID: pod.Ledger.UID, Attempt: 1}
	ledger, err := kubeledger.Open(t.Context(), operator.Server.As(s.Namespace, pod.Resource.Spec.ServiceAccountName), ticket, silent)
	require.NoError(t, err)
	discard := runner.WriterFunc[int](func(context.Context, []int) error { return nil })
	job := runner.Job{Name: "load", Steps: []runner.Step{{Name: "copy", Do: runner.Copy(runner.Slice([]int{1}), discard)}}}
	_, err = job.Run(t.Context(), runner.Launch{Token: ledger.Spec().Execution.Token, Ledger: ledger, SaveEvery: time.Hour, Logger: silent})
	require.NoError(t, err)
	pod.Become(corev1.PodSucceeded, corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}})

	s.Await("a", v1alpha1.Completed, "Completed")
	s.Eventually(func(c *assert.CollectT) {
		assert.Equal(c, map[string]int{
			"run":    4, // It is created, gets an instance, gets its ledger, and ends.
			"ledger": 4, // It is created, the step begins, a chunk commits, and the job ends.
			"Job":    1, "account": 2, "role": 2, "binding": 2, "events": 2,
		}, counts())
	})
}
