package controller

import (
	"fmt"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

func slimmed[T client.Object](w *world, object T) T {
	item, err := slim(object.DeepCopyObject())
	require.NoError(w, err)
	return item.(T)
}

// checkCached holds each plan of every story to this: what the cache keeps of
// the objects leads to the same plan, and nothing is stored on its word alone.
func (w *world) checkCached(run *v1alpha1.BatchJobRun, full *plan) {
	s := w.observe(run)
	needed := full.needs(s)
	if full.update != nil || len(full.create) > 0 {
		require.Greater(w, needed, cached)
	}
	if needed == cached && s.ledger != nil {
		s.ledger = slimmed(w, s.ledger)
	}
	jobs, pods := make([]batchv1.Job, len(s.jobs)), make([]corev1.Pod, len(s.pods))
	for i := range jobs {
		jobs[i] = *slimmed(w, &s.jobs[i])
	}
	for i := range pods {
		pods[i] = *slimmed(w, &s.pods[i])
	}
	s.jobs, s.pods = jobs, pods
	lean := planRun(s)
	require.Equal(w, full.status, lean.status)
	require.Equal(w, full.update, lean.update)
	require.Equal(w, full.wake, lean.wake)
	require.ElementsMatch(w, namesOf(full.writes()), namesOf(lean.writes()))
}

func namesOf(objects []client.Object) (names []string) {
	for _, object := range objects {
		names = append(names, fmt.Sprintf("%T %s", object, object.GetName()))
	}
	return names
}
