package controller

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

const podWorkID = "errand"

// afterFirstPart has the first of three parts complete in a pod that is then in the given phase.
func afterFirstPart(w *world, phase corev1.PodPhase) (state func() *v1alpha1.PodWorkState) {
	run := w.askForParts()
	state = func() *v1alpha1.PodWorkState { return &w.ledger(run).Spec.Execution.PodWork[0] }
	w.parts[v1alpha1.PartLedgerName(podWorkID, 0)].Status.Report.BatchStatus = v1alpha1.Completed
	w.endStepPod(run, phase, 0)
	return state
}

// endStepPod gives the Job of the run's pod work a pod whose program has exited.
func (w *world) endStepPod(run *v1alpha1.BatchJobRun, phase corev1.PodPhase, code int32) (name string) {
	execution := &w.ledger(run).Spec.Execution
	job := podWorkJobName(run, execution, &execution.PodWork[0])
	exit := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code, FinishedAt: apiTime(w.now)}}
	w.pods = append(w.pods, corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: job + "-0", Labels: map[string]string{batchv1.JobNameLabel: job}},
		Status:     corev1.PodStatus{Phase: phase, ContainerStatuses: []corev1.ContainerStatus{{Name: runnerContainer, State: exit}}},
	})
	return job + "-0"
}

func TestLogOfAFailedContainer(t *testing.T) {
	fail := func(w *world) (*v1alpha1.BatchJobRun, string) {
		w.job.Spec.Steps = []v1alpha1.Step{{Name: "copy", Container: &v1alpha1.Container{Image: "report:7"}}}
		run := w.launch("a")
		w.work(run, 1, v1alpha1.Started)
		w.ledger(run).Status.PodWork = []v1alpha1.PodWork{{ID: podWorkID, Start: 1, Job: "load", Step: "copy", Awaited: true}}
		w.settle()
		return run, w.endStepPod(run, corev1.PodFailed, 9)
	}
	inWorlds(t, map[string]func(*world){
		"the runner may read that one log until the run ends": func(w *world) {
			run, pod := fail(w)
			w.settle()
			assert.Equal(w, &v1alpha1.PodWorkResult{ExitCode: 9, Pod: pod}, w.ledger(run).Spec.Execution.PodWork[0].Result)
			readable := func() (pods []string) {
				for _, child := range w.children {
					if role, ok := child.(*rbacv1.Role); ok && slices.Contains(role.Rules[0].Resources, "pods/log") {
						pods = append(pods, role.Rules[0].ResourceNames...)
					}
				}
				return pods
			}
			assert.Equal(w, []string{pod}, readable())
			w.work(run, 0, v1alpha1.Failed)
			assert.Empty(w, readable())
		},
		"an operator that may not grant that still reports the exit": func(w *world) {
			run, _ := fail(w)
			s := w.observe(run)
			s.rejected = &rejection{errors.New("attempting to grant RBAC permissions not currently held")}
			assert.Equal(w, &v1alpha1.PodWorkResult{ExitCode: 9}, planRun(s).update.Spec.Execution.PodWork[0].Result)
		},
	})
}

// fewestPodsFor returns what Kueue is told about so many parts, of which three may work at once.
func fewestPodsFor(w *world, parts int32) string {
	run := w.launch("a")
	w.work(run, 1, v1alpha1.Started)
	w.ledger(run).Status.PodWork = []v1alpha1.PodWork{{ID: podWorkID, Start: 1, Job: "load", Step: "copy", Parts: parts, Parallelism: 3, Awaited: true}}
	w.settle()
	execution := &w.ledger(run).Spec.Execution
	return w.jobOf(podWorkJobName(run, execution, &execution.PodWork[0])).Annotations["kueue.x-k8s.io/job-min-parallelism"]
}

func TestPartsInPods(t *testing.T) {
	inWorlds(t, map[string]func(*world){
		"Kueue may admit fewer pods": func(w *world) { assert.Equal(w, "1", fewestPodsFor(w, 2)) },
		"unless there is only one":   func(w *world) { assert.Empty(w, fewestPodsFor(w, 1)) },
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
