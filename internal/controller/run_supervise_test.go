package controller

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

func TestLostPodIsReplaced(t *testing.T) {
	stories := map[string]func(*world){}
	for cause, lose := range map[string]func(*world, *v1alpha1.BatchJobRun){
		"exited with code 0 and no result": func(w *world, run *v1alpha1.BatchJobRun) { w.exit(run, 0, "Completed") },
		"ran out of memory":                func(w *world, run *v1alpha1.BatchJobRun) { w.exit(run, 137, "OOMKilled") },
		"the pod of Job":                   func(w *world, _ *v1alpha1.BatchJobRun) { w.pods = nil },
		"-1 was deleted":                   func(w *world, run *v1alpha1.BatchJobRun) { w.remove(w.currentJob(run)) },
		"was evicted (drained)": func(w *world, run *v1alpha1.BatchJobRun) {
			w.setPod(run, corev1.PodFailed, corev1.ContainerState{}).Status.Conditions = []corev1.PodCondition{
				{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Message: "drained"},
			}
		},
		"was deleted": func(w *world, run *v1alpha1.BatchJobRun) {
			w.pods[0].DeletionTimestamp = new(apiTime(w.now.Add(20 * time.Second)))
			w.pass(19 * time.Second)
			w.expect(run, v1alpha1.Started, "Running", "")
			w.pass(time.Second) // Its node never answers.
		},
	} {
		stories[cause] = func(w *world) {
			run := w.launch("a")
			w.work(run, 1, v1alpha1.Started)
			w.job.Spec.Pod.Image = "edited:v2"
			lose(w, run)
			w.pass(0)
			w.expect(run, v1alpha1.Started, "Recovering", cause)
			assert.EqualValues(w, 2, w.ledger(run).Spec.Attempt)
			assert.Equal(w, "tranche:v1", w.currentJob(run).Spec.Template.Spec.Containers[0].Image, "a recovery keeps the frozen definition")
			w.work(run, 1, v1alpha1.Completed)
			require.Len(w, run.Status.Executions, 1)
			assert.EqualValues(w, 2, run.Status.Executions[0].Attempts)
			assert.Contains(w, w.events, "Warning Recovering")
		}
	}
	inWorlds(t, stories)
}

func TestLimits(t *testing.T) {
	inWorlds(t, map[string]func(*world){
		"pods that make progress are replaced at once and for ever": func(w *world) {
			w.job.Spec.Pod.RecoveryLimit = new(int32(0))
			run := w.launch("a")
			for range 20 {
				w.work(run, 1, v1alpha1.Started)
				w.exit(run, 137, "")
			}
			w.expect(run, v1alpha1.Started, "Recovering", "attempt 21")
		},
		"others wait longer each time, and then a last pod tells the listeners": func(w *world) {
			run := w.launch("a")
			w.exit(run, 2, "")
			for _, wait := range []int{2, 4, 8, 16} {
				w.exit(run, 2, "")
				w.pass(time.Duration(wait)*time.Second - time.Millisecond)
				require.Nil(w, w.currentJob(run))
				w.pass(time.Millisecond)
			}
			w.exit(run, 137, "OOMKilled")
			w.expect(run, v1alpha1.Stopping, "Failing", "tells the listeners")
			w.work(run, 0, v1alpha1.Failed)
			w.expect(run, v1alpha1.Failed, "RecoveryLimitReached", "ran out of memory")
		},
		"a last pod that is lost is not replaced": func(w *world) {
			w.job.Spec.Pod.RecoveryLimit = new(int32(0))
			run := w.launch("a")
			w.exit(run, 2, "")
			w.exit(run, 3, "")
			w.expect(run, v1alpha1.Failed, "RecoveryLimitReached", "code 2")
		},
		"a runner that ignores its deadline is fenced, and the last pod has a limit too": func(w *world) {
			w.job.Spec.ActiveDeadlineSeconds = new(int64(60))
			run := w.launch("a")
			w.work(run, 1, v1alpha1.Started)
			w.pass(time.Minute + deadlineSlack - time.Second)
			w.expect(run, v1alpha1.Started, "Running", "")
			w.pass(time.Second)
			w.expect(run, v1alpha1.Stopping, "Failing", "activeDeadlineSeconds (1m0s)")
			assert.False(w, w.ledger(run).Claimed())
			assert.NotNil(w, w.currentJob(run))
			assert.Empty(w, w.pods, "the old pod goes with its Job")
			w.pass(lastPodTime)
			w.expect(run, v1alpha1.Failed, "DeadlineExceeded", "")
		},
		"no last pod is tried where none can start": func(w *world) {
			w.job.Spec.ActiveDeadlineSeconds = new(int64(60))
			run := w.launch("a")
			w.warning = "no such volume"
			w.pass(time.Minute)
			w.expect(run, v1alpha1.Failed, "DeadlineExceeded", "no such volume")
		},
		"a sidecar does not hold up the ending, and is cleared away": func(w *world) {
			run := w.launch("a")
			w.work(run, 1, v1alpha1.Completed)
			w.setPod(run, corev1.PodRunning, corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{FinishedAt: apiTime(w.now)}})
			w.expect(run, v1alpha1.Completed, "Completed", "")
			w.pass(lingerTime)
			assert.Empty(w, w.children)
		},
		"time in a queue does not count against the start": func(w *world) {
			run := w.launch("a")
			job := w.currentJob(run)
			job.Spec.Suspend = new(true)
			w.pass(time.Hour)
			w.expect(run, v1alpha1.Starting, "Queued", "")
			job.Spec.Suspend = nil
			job.Status.Conditions = []batchv1.JobCondition{{Type: batchv1.JobSuspended, Status: corev1.ConditionFalse, LastTransitionTime: apiTime(w.now)}}
			w.pass(9 * time.Minute)
			w.expect(run, v1alpha1.Starting, "Starting", "")
			w.pass(time.Minute)
			w.expect(run, v1alpha1.Failed, "PodCannotStart", "no pod was created")
		},
		"nor does time for which the operator was away": func(w *world) {
			run := w.launch("a")
			w.remove(w.currentJob(run))
			w.now = w.now.Add(time.Hour)
			w.pass(time.Minute)
			w.expect(run, v1alpha1.Starting, "Starting", "")
		},
		"an invalid pod fails at once": func(w *world) {
			w.refuse = apierrors.NewInvalid(schema.GroupKind{Kind: "Job"}, "a", field.ErrorList{field.Required(field.NewPath("volumes"), "")})
			w.expect(w.launch("a"), v1alpha1.Failed, "PodCannotStart", "volumes: Required")
		},
		"a runner's refusal ends the run": func(w *world) {
			run := w.launch("a")
			w.ledger(run).Status = v1alpha1.BatchLedgerStatus{Attempt: 1, Refusal: &v1alpha1.Failure{Reason: "not a word", Message: "no such component"}}
			w.exit(run, 1, "")
			w.expect(run, v1alpha1.Failed, "Failed", "no such component")
		},
	})
}

func TestPodThatCannotStartShowsWhyAndFailsAtItsDeadline(t *testing.T) {
	stories := map[string]func(*world){}
	for obstacle, obstruct := range map[string]func(*world, *v1alpha1.BatchJobRun){
		`CreateContainerConfigError: secret "db" not found`: func(w *world, run *v1alpha1.BatchJobRun) {
			waiting := &corev1.ContainerStateWaiting{Reason: "CreateContainerConfigError", Message: `secret "db" not found`}
			w.setPod(run, corev1.PodPending, corev1.ContainerState{Waiting: waiting})
		},
		"persistentvolumeclaim not found": func(w *world, run *v1alpha1.BatchJobRun) {
			w.setPod(run, corev1.PodPending, corev1.ContainerState{}).Status.Conditions = []corev1.PodCondition{
				{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Message: "persistentvolumeclaim not found"},
			}
		},
		"Insufficient cpu": func(w *world, run *v1alpha1.BatchJobRun) {
			w.setPod(run, corev1.PodPending, corev1.ContainerState{}).Status.Conditions = []corev1.PodCondition{
				{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Message: "0/1 nodes are available: 1 Insufficient cpu."},
			}
			w.pass(29 * time.Second)
			w.expect(run, v1alpha1.Starting, "Starting", "")
			w.pass(time.Second)
			w.expect(run, v1alpha1.Starting, "PodCannotStart", "Insufficient cpu")
		},
		"violates PodSecurity": func(w *world, _ *v1alpha1.BatchJobRun) { w.warning = "violates PodSecurity" },
		"denied by a policy": func(w *world, run *v1alpha1.BatchJobRun) {
			w.remove(w.currentJob(run))
			w.refuse = apierrors.NewForbidden(schema.GroupResource{Resource: "jobs"}, "a", errors.New("denied by a policy"))
		},
	} {
		stories[obstacle] = func(w *world) {
			run := w.launch("a")
			deadline := w.now.Add(600 * time.Second)
			obstruct(w, run)
			w.pass(deadline.Sub(w.now) - time.Second)
			w.expect(run, v1alpha1.Starting, "PodCannotStart", obstacle)
			w.pass(time.Second)
			w.expect(run, v1alpha1.Failed, "PodCannotStart", obstacle)
			assert.Empty(w, w.children)
			w.refuse = nil
			w.edit(run, restart)
			assert.NotNil(w, w.currentJob(run))
		}
	}
	inWorlds(t, stories)
}
