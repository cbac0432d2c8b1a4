package controller

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

// setQuota limits one resource, and returns how the API server refuses one more of it.
func (w *world) setQuota(name corev1.ResourceName, used, hard int64) (refusal string) {
	amount := func(n int64) corev1.ResourceList {
		return corev1.ResourceList{name: *resource.NewQuantity(n, resource.DecimalSI)}
	}
	w.quotas = []corev1.ResourceQuota{{
		ObjectMeta: metav1.ObjectMeta{Name: "tight", ResourceVersion: fmt.Sprint(used, "of", hard)},
		Status:     corev1.ResourceQuotaStatus{Used: amount(used), Hard: amount(hard)},
	}}
	return fmt.Sprintf("exceeded quota: tight, requested: %s=1, used: %[1]s=%d, limited: %[1]s=%d", name, used, hard)
}

// askForParts starts a run whose step wants three parts in pods.
func (w *world) askForParts() *v1alpha1.BatchJobRun {
	run := w.launch("a")
	w.work(run, 1, v1alpha1.Started)
	w.ledger(run).Status.PodWork = []v1alpha1.PodWork{{ID: podWorkID, Start: 1, Job: "load", Step: "copy", Parts: 3, Parallelism: 1, Awaited: true}}
	w.settle()
	return run
}

func (w *world) expectTimeLeft(run *v1alpha1.BatchJobRun, want time.Duration) {
	w.Helper()
	deadline := w.ledger(run).Spec.Execution.Deadline
	require.NotNil(w, deadline)
	assert.Equal(w, want, deadline.Sub(w.now))
}

func TestQuotas(t *testing.T) {
	const waiting = v1alpha1.ReasonWaitingForQuota
	inWorlds(t, map[string]func(*world){
		"a run waits, names the quota, and then has all its time": func(w *world) {
			w.job.Spec.ActiveDeadlineSeconds = new(int64(3600))
			run := w.launch("a")
			w.warning = w.setQuota("pods", 2, 2)
			w.now = w.now.Add(2 * time.Hour) // The operator is away.
			w.pass(time.Hour)
			w.expect(run, v1alpha1.Starting, waiting, "the run waits for room in ResourceQuota tight; it needs pods=1 of 2")
			assert.Equal(w, []int32{0, 1}, []int32{*w.job.Status.Active, *w.job.Status.Waiting})
			assert.Empty(w, w.currentJob(run).Annotations[annotationRoom])

			w.setQuota("pods", 1, 2)
			w.settle()
			assert.NotEmpty(w, w.currentJob(run).Annotations[annotationRoom], "the Job controller is made to try again")
			w.warning = ""
			w.setPod(run, corev1.PodPending, corev1.ContainerState{})
			w.pass(9 * time.Minute)
			w.expect(run, v1alpha1.Starting, "Starting", "")
			w.expectTimeLeft(run, 51*time.Minute)
		},
		"so does the pod that replaces a lost one, with the time that was left": func(w *world) {
			w.job.Spec.ActiveDeadlineSeconds = new(int64(3600))
			run := w.launch("a")
			w.work(run, 1, v1alpha1.Started)
			w.pass(20 * time.Minute)
			w.refuse = apierrors.NewForbidden(schema.GroupResource{Resource: "jobs"}, "a", errors.New(w.setQuota(countJobs, 2, 2)))
			w.exit(run, 137, "")
			w.pass(3 * time.Hour)
			w.expect(run, v1alpha1.Started, waiting, "count/jobs.batch=1 of 2")
			assert.EqualValues(w, 1, *w.job.Status.Waiting)
			assert.Empty(w, w.pods, "its own finished Job makes room")
			w.refuse = nil
			w.settle()
			w.expectTimeLeft(run, 40*time.Minute)
		},
		"a pod that can never fit is mended in the BatchJob": func(w *world) {
			run := w.launch("a")
			w.warning = w.setQuota("requests.cpu", 0, 0)
			w.pass(time.Hour)
			w.expect(run, v1alpha1.Starting, waiting, "can never fit ResourceQuota tight")
			w.warning, w.job.Spec.Pod.Resources = "", &corev1.ResourceRequirements{}
			w.pass(time.Second)
			assert.Empty(w, w.currentJob(run).Spec.Template.Spec.Containers[0].Resources.Requests)
		},
		"a waiting run can be stopped": func(w *world) {
			run := w.launch("a")
			w.warning = w.setQuota("pods", 2, 2)
			w.pass(time.Minute)
			w.edit(run, suspend)
			w.expect(run, v1alpha1.Stopped, "Suspended", "")
		},
		"a pod without the limits that a quota demands fails, and is not restarted": func(w *world) {
			w.job.Spec.AutoRestart = &v1alpha1.AutoRestart{Limit: 3}
			run := w.launch("a")
			w.warning = "failed quota: tight: must specify limits.cpu for: runner"
			w.pass(time.Hour)
			w.expect(run, v1alpha1.Failed, "PodCannotStart", "must specify limits.cpu")
			assert.Len(w, run.Status.Executions, 1)
		},
		"a runner makes room for its parts, and returns when they have ended": func(w *world) {
			w.job.Spec.ActiveDeadlineSeconds, w.job.Spec.Pod.RecoveryLimit = new(int64(3600)), new(int32(0))
			w.stepWarning = w.setQuota("pods", 2, 2)
			run := w.askForParts()
			w.pass(2 * time.Hour)
			w.expect(run, v1alpha1.Started, waiting, "step copy waits for room in ResourceQuota tight")
			assert.False(w, w.ledger(run).Claimed())
			assert.Empty(w, w.pods)
			assert.Nil(w, w.currentJob(run))

			for _, part := range w.parts {
				part.Status.Report.BatchStatus = v1alpha1.Completed
			}
			w.settle()
			require.NotNil(w, w.currentJob(run))
			w.expectTimeLeft(run, time.Hour)
		},
		"and for parts in a queue": func(w *world) {
			run := w.askForParts()
			execution := &w.ledger(run).Spec.Execution
			w.jobOf(podWorkJobName(run, execution, &execution.PodWork[0])).Spec.Suspend = new(true)
			w.pass(roomPatience - time.Second)
			assert.True(w, w.ledger(run).Claimed())
			w.pass(time.Second)
			assert.False(w, w.ledger(run).Claimed())
			w.edit(run, suspend)
			w.expect(run, v1alpha1.Stopped, "Suspended", "")
		},
		"a step takes all of its ledgers or none": func(w *world) {
			w.setQuota(countLedgers, 3, 5)
			run := w.askForParts()
			w.pass(time.Hour)
			w.expect(run, v1alpha1.Started, waiting, "count/batchledgers.tranche.dev=3 of 5")
			assert.Empty(w, w.parts)
			w.setQuota(countLedgers, 2, 5)
			w.pass(time.Minute)
			assert.Len(w, w.parts, 3)
			w.expect(run, v1alpha1.Started, "Running", "")
		},
		"the oldest finished Jobs leave a quota that counts them": func(w *world) {
			var runs []v1alpha1.BatchJobRun
			var jobs []batchv1.Job
			for i, status := range []v1alpha1.BatchStatus{v1alpha1.Completed, v1alpha1.Completed, v1alpha1.Started} {
				run := w.launch(fmt.Sprint("run", i), func(spec *v1alpha1.BatchJobRunSpec) { spec.InstanceKey = fmt.Sprint(i) })
				w.work(run, 1, status)
				runs, jobs = append(runs, *run), append(jobs, *w.currentJob(run))
				w.now = w.now.Add(logTime)
			}
			for used, want := range map[int64][]*batchv1.Job{9: nil, 10: {&jobs[0]}, 20: {&jobs[0], &jobs[1]}} {
				w.setQuota(countPods, used, 10)
				assert.Equal(w, want, planRoom(&roomSnapshot{w.now, &w.quotas[0], runs, jobs, w.pods}), used)
			}
		},
	})
}
