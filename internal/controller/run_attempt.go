package controller

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/internal/excerpt"
)

// attempt is what Kubernetes says about the Job of a ledger's latest attempt.
type attempt struct {
	job  *batchv1.Job
	pods []*corev1.Pod
	// alive is a pod whose runner has yet to end.
	alive   *corev1.Pod
	running bool
	// loss says why no pod will carry the attempt on.
	loss string
}

func (s *runSnapshot) attempt() attempt {
	name := jobName(s.run, &s.ledger.Spec.Execution)
	a := attempt{job: s.jobNamed(name), pods: s.podsOf(name)}
	for _, pod := range a.pods {
		if loss := lossOf(pod, s.now); loss != "" {
			a.loss = fmt.Sprintf("pod %s %s", pod.Name, loss)
		} else {
			a.alive = pod
		}
	}
	switch {
	case a.alive != nil:
		// The kubelet is slower to report a start than the runner is.
		a.loss, a.running = "", runnerState(a.alive).Running != nil || s.ledger.Claimed() && a.suspension() == nil
	case a.queued():
		a.loss = ""
	case a.job == nil && s.ledger.Claimed() || a.job != nil && a.job.DeletionTimestamp != nil:
		a.loss = fmt.Sprintf("Job %s was deleted", name)
	case a.job != nil && jobEnded(a.job) || s.ledger.Claimed() && a.suspension() == nil:
		a.loss = cmp.Or(a.loss, fmt.Sprintf("the pod of Job %s was deleted", name))
	}
	return a
}

func (a attempt) created() bool { return a.job != nil || len(a.pods) > 0 }

// suspension returns the Job's Suspended condition, which exists if a queue has ever held it.
// The ledger's claim may then be that of an earlier pod.
func (a attempt) suspension() *batchv1.JobCondition {
	if a.job == nil {
		return nil
	}
	return first(a.job.Status.Conditions, func(c *batchv1.JobCondition) bool { return c.Type == batchv1.JobSuspended })
}

func (s *runSnapshot) jobNamed(name string) *batchv1.Job {
	return first(s.jobs, func(job *batchv1.Job) bool { return job.Name == name })
}

func (s *runSnapshot) podsOf(job string) []*corev1.Pod {
	var pods []*corev1.Pod
	for i := range s.pods {
		if s.pods[i].Labels[batchv1.JobNameLabel] == job {
			pods = append(pods, &s.pods[i])
		}
	}
	return pods
}

// lossOf says how a pod was lost. It is empty while the pod's runner may still work.
// A pod that is shutting down counts as lost once its grace period is over, as its node may be gone.
func lossOf(pod *corev1.Pod, now time.Time) string {
	state, deleted := runnerState(pod), pod.DeletionTimestamp
	if state.Terminated == nil && !podEnded(pod) && (deleted == nil || now.Before(deleted.Time)) {
		return ""
	}
	switch exit, evicted := state.Terminated, eviction(pod); {
	case evicted != nil:
		return fmt.Sprintf("was evicted (%s)", cmp.Or(evicted.Message, evicted.Reason))
	case deleted != nil:
		return "was deleted"
	case pod.Status.Reason != "" || exit == nil:
		return fmt.Sprintf("failed (%s)", cmp.Or(pod.Status.Message, pod.Status.Reason, "its runner never started"))
	case exit.Reason == "OOMKilled":
		return "ran out of memory (see spec.pod.resources)"
	case exit.Message != "":
		return fmt.Sprintf("exited with code %d and no result (%s)", exit.ExitCode, excerpt.Clip(strings.TrimSpace(exit.Message), 512))
	default:
		return fmt.Sprintf("exited with code %d and no result", exit.ExitCode)
	}
}

func eviction(pod *corev1.Pod) *corev1.PodCondition {
	return first(pod.Status.Conditions, func(c *corev1.PodCondition) bool {
		return c.Type == corev1.DisruptionTarget && c.Status == corev1.ConditionTrue
	})
}

// first points to the first item that matches, or is nil.
func first[T any](items []T, matches func(*T) bool) *T {
	for i := range items {
		if matches(&items[i]) {
			return &items[i]
		}
	}
	return nil
}

func runnerState(pod *corev1.Pod) corev1.ContainerState {
	for _, container := range pod.Status.ContainerStatuses {
		if container.Name == runnerContainer {
			return container.State
		}
	}
	return corev1.ContainerState{}
}

func podEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// jobEnded reports whether the Job will start no more pods.
func jobEnded(job *batchv1.Job) bool {
	endings := []batchv1.JobConditionType{batchv1.JobComplete, batchv1.JobFailed, batchv1.JobFailureTarget}
	return slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool {
		return c.Status == corev1.ConditionTrue && slices.Contains(endings, c.Type)
	})
}

// queued lasts until the Job controller has seen the Job released.
func (a attempt) queued() bool {
	if a.job == nil || a.job.DeletionTimestamp != nil {
		return false
	}
	suspension := a.suspension()
	return ptr.Deref(a.job.Spec.Suspend, false) || suspension != nil && suspension.Status == corev1.ConditionTrue
}

// admitted is when the wait for a pod began, leaving out any time in a queue.
func (a attempt) admitted(asked time.Time) time.Time {
	times := []time.Time{asked}
	if suspension := a.suspension(); suspension != nil {
		times = append(times, suspension.LastTransitionTime.Time)
	}
	if a.job != nil {
		times = append(times, a.job.CreationTimestamp.Time)
	}
	return slices.MaxFunc(times, time.Time.Compare)
}

// obstacle is what the pod's own status gives as the reason why it has not started.
func (a attempt) obstacle() string {
	if a.alive == nil || a.running {
		return ""
	}
	if unplaced := a.unplaced(); unplaced != "" {
		return unplaced
	}
	for _, container := range slices.Concat(a.alive.Status.InitContainerStatuses, a.alive.Status.ContainerStatuses) {
		if waiting := container.State.Waiting; waiting != nil && waiting.Message != "" {
			return waiting.Reason + ": " + waiting.Message
		}
	}
	return ""
}

// unplaced says why the scheduler has found no node for the pod.
func (a attempt) unplaced() string {
	if a.alive != nil {
		for _, condition := range a.alive.Status.Conditions {
			if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
				return condition.Message
			}
		}
	}
	return ""
}

// lacksRoom reports whether the scheduler has found a node too full for the pod. It says so only in words.
func (a attempt) lacksRoom() bool {
	return strings.Contains(a.unplaced(), " Insufficient ") || strings.Contains(a.unplaced(), " Too many pods")
}

// eventSubject returns the object whose events may say why no pod runs, or nil.
func (a attempt) eventSubject() client.Object {
	switch {
	case a.running || a.loss != "" || a.queued() || a.obstacle() != "":
		return nil
	case a.alive != nil:
		return a.alive
	case a.job != nil:
		return a.job
	}
	return nil
}

// describeWait describes a pod that has not started for no stated reason.
func (a attempt) describeWait() string {
	switch {
	case a.running:
		return fmt.Sprintf("pod %s runs but has not reached its BatchLedger; see its log, and check that "+
			"its image is a runner or spec.pod.injectRunner is set, and that network policies let it reach the API server", a.alive.Name)
	case a.alive != nil:
		return fmt.Sprintf("pod %s is still pending", a.alive.Name)
	}
	return "no pod was created"
}
