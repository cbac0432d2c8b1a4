package controller

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

func TestHistoryPrunesWhatCommandsStart(t *testing.T) {
	inWorlds(t, map[string]func(*world){"but no copy of such a run that is kept in Git": func(w *world) {
		w.job.Spec.History = &v1alpha1.History{Completed: new(int32(1))}
		for i, manager := range []string{"argocd-controller", "tranche", "tranche", "tranche"} {
			w.pass(time.Second)
			run := &v1alpha1.BatchJobRun{Spec: v1alpha1.BatchJobRunSpec{JobName: "load", InstanceKey: string(rune('a' + i))}}
			run.Name, run.Annotations = run.Spec.InstanceKey, map[string]string{v1alpha1.AnnotationLaunchedBy: "tranche start, for admin"}
			run.UID = types.UID(run.Name)
			run.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: manager, FieldsV1: &metav1.FieldsV1{Raw: []byte(`{"f:spec":{"f:jobName":{}}}`)}}}
			w.runs = append(w.runs, run)
			w.settle()
			w.work(run, 1, v1alpha1.Completed)
		}
		require.Len(w, w.runs, 2)
		assert.Equal(w, []string{"a", "argocd-controller", "d", "tranche start, for admin"},
			[]string{w.runs[0].Name, w.runs[0].Status.LaunchedBy, w.runs[1].Name, w.runs[1].Status.LaunchedBy})
	}})
}
