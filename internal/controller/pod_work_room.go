package controller

import (
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

// A runner that waits for a step's pods holds room that they may need. Enough such
// runners would fill a quota, a queue or the nodes, and wait for ever. So a runner whose step gets no pod
// stands aside: it is fenced, the step's pods work without it, and the next attempt collects their result.

// roomPatience is how long a queue or the scheduler gets to find room beside the runner.
const roomPatience = 30 * time.Second

// makeRoom has the runner stand aside, unless the run is about to end or the runner is already being replaced.
func (e *podWorkPlanner) makeRoom() {
	spec := &e.ledger.Spec
	if e.update != nil {
		spec = &e.update.Spec
	}
	if execution := &spec.Execution; !execution.Pod.Aside && !execution.Stop && execution.Fail == nil && spec.Attempt == e.ledger.Spec.Attempt {
		e.nextPod().Aside = true
	}
}

// standAside creates no runner until the step's pods have ended, as they also do on a stop.
func (s *supervisor) standAside(stop bool) {
	if stop && !s.execution.Stop {
		s.editLedger().Execution.Stop = true
	}
	for _, work := range awaited(s.ledger) {
		if !slices.ContainsFunc(s.execution.PodWork, func(state v1alpha1.PodWorkState) bool { return answers(state, work) && state.Result != nil }) {
			s.note = note{"Running", fmt.Sprintf("step %s is running; the runner has made room for its pods, and returns when they end", work.Step)}
			s.ensure(buildAccess(s.run, s.ledger, &s.settings))
			return
		}
	}
	pod := &s.editLedger().Execution.Pod
	pod.Aside, pod.NotBefore = false, apiTime(s.now)
}

// shortage is what keeps the round from having a pod, if a quota does.
func (e *podWorkPlanner) shortage() *shortage {
	switch {
	case e.job == nil:
		return e.rejected.shortage()
	case e.anyAlive() || e.queued():
		return nil
	}
	return shortageIn(e.stepWarnings[e.job.Name])
}

func (e *podWorkPlanner) awaitStepQuota(lack *shortage, job *batchv1.Job) {
	e.awaitQuota("step "+e.work.Step, lack, job, e.state.Updated.Time)
	e.stopClock(e.lastAtWork())
	e.makeRoom()
}

// heldByQuota waits for quota for the round's Job or pods. When the wait is over, the time allowed for their start begins.
func (e *podWorkPlanner) heldByQuota() bool {
	if lack := e.shortage(); lack != nil {
		e.awaitStepQuota(lack, e.job)
		return true
	}
	if readyReason(e.run) == v1alpha1.ReasonWaitingForQuota {
		e.state.Updated = apiTime(e.now)
	}
	return false
}

// blockedByOwnPods holds if the round's ended pods use up a quota on count/pods. They go with their Job.
func (e *podWorkPlanner) blockedByOwnPods(tally partTally) bool {
	lack := e.shortage()
	return lack != nil && lack.lacks(countPods) && slices.ContainsFunc(e.pods, func(pod *corev1.Pod) bool {
		return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded && tally.work != e.state.Baseline
	})
}

// createParts takes a step's ledgers all or none, so that two steps cannot each hold half of a quota.
func (e *podWorkPlanner) createParts(missing []int) {
	lack := ledgerShortage(e.quotas, len(missing))
	if lack == nil {
		for _, i := range missing[:min(len(missing), partsPerPlan)] {
			e.create = append(e.create, buildPartLedger(e.ledger, e.work, i))
		}
		return
	}
	e.awaitStepQuota(lack, nil)
	// No pod can have used a ledger before the step's first Job, which comes after the last of them.
	if e.work.Start > 1 || e.state.Round > 1 || e.job != nil || len(e.pods) > 0 {
		return
	}
	for i := range int(e.work.Parts) {
		part := e.parts[v1alpha1.PartLedgerName(e.work.ID, i)]
		if part != nil && part.Status.Attempt == 0 && part.DeletionTimestamp == nil && len(e.remove) < partsPerPlan {
			e.remove = append(e.remove, part)
		}
	}
}
