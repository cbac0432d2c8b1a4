package controller

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

const podWorkID = "errand"

// afterFirstPart has the first of three parts complete in a pod that is then in the given phase.
func afterFirstPart(w *world, phase corev1.PodPhase) (state func() *v1alpha1.PodWorkState) {
	run := w.askForParts()
	state = func() *v1alpha1.PodWorkState { return &w.ledger(run).Spec.Execution.PodWork[0] }
	job := podWorkJobName(run, &w.ledger(run).Spec.Execution, state())
	w.parts[v1alpha1.PartLedgerName(podWorkID, 0)].Status.Report.BatchStatus = v1alpha1.Completed
	exit := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{FinishedAt: apiTime(w.now)}}
	w.pods = append(w.pods, corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: job + "-0", Labels: map[string]string{batchv1.JobNameLabel: job}},
		Status:     corev1.PodStatus{Phase: phase, ContainerStatuses: []corev1.ContainerStatus{{Name: runnerContainer, State: exit}}},
	})
	return state
}

func TestPartsInPods(t *testing.T) {
	inWorlds(t, map[string]func(*world){
		"a sidecar does not keep the next parts from starting": func(w *world) {
			afterFirstPart(w, corev1.PodRunning)
			w.pass(lingerTime)
			jobs := slices.DeleteFunc(slices.Clone(w.children), func(o client.Object) bool { return !isJob(o) || !isPodWorkJob(o) })
			require.Len(w, jobs, 1)
			job, _ := jobs[0].(*batchv1.Job)
			assert.Contains(w, job.Spec.Template.Spec.Containers[0].Args, "--parts=1,2")
		},
		"pods that are refused midway fail the step": func(w *world) {
			state := afterFirstPart(w, corev1.PodSucceeded)
			w.pass(9 * time.Minute)
			assert.Nil(w, state().Result)
			w.pass(2 * time.Minute)
			require.NotNil(w, state().Result)
			assert.Equal(w, reasonPodCannotStart, state().Result.Failure.Reason)
		},
		"but not while their Job backs off": func(w *world) {
			state := afterFirstPart(w, corev1.PodFailed)
			w.pass(19 * time.Minute)
			assert.Nil(w, state().Result)
			w.pass(2 * time.Minute)
			assert.NotNil(w, state().Result)
		},
	})
}
