package controller

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/excerpt"
)

const (
	// keptPodWork is how many ended pieces of pod work an execution keeps the Jobs of, for their logs.
	keptPodWork = 8
	// countsEvery is how often progress alone is passed to the runner, for each 250 parts.
	countsEvery = 3 * time.Second
	// longestJobBackoff is how long a Job may wait before it replaces a pod that failed.
	longestJobBackoff = 10 * time.Minute
)

// podWorkPlanner takes one piece of pod work a step further. Its state in the ledger's spec
// names a Job for each round, and in the end tells the runner the result.
type podWorkPlanner struct {
	*supervisor
	work  *v1alpha1.PodWork
	state v1alpha1.PodWorkState
	// job is nil until the round's is created, and once it is gone.
	job  *batchv1.Job
	pods []*corev1.Pod
}

// awaited returns the pod work that the execution's runner waits for.
func awaited(ledger *v1alpha1.BatchLedger) (all []*v1alpha1.PodWork) {
	for i := range ledger.Status.PodWork {
		if work := &ledger.Status.PodWork[i]; work.Awaited && ledger.Reported() {
			all = append(all, work)
		}
	}
	return all
}

func answers(state v1alpha1.PodWorkState, work *v1alpha1.PodWork) bool {
	return state.ID == work.ID && state.Start == work.Start
}

func (s *supervisor) runPodWork() {
	all := awaited(s.ledger)
	// Those that nobody waits for are dropped at once if unfinished, which ends their pods.
	var states []v1alpha1.PodWorkState
	for _, state := range s.execution.PodWork {
		if state.Result != nil && !slices.ContainsFunc(all, func(e *v1alpha1.PodWork) bool { return answers(state, e) }) {
			states = append(states, v1alpha1.PodWorkState{
				ID: state.ID, Start: state.Start, Round: state.Round, Updated: state.Updated, Result: &v1alpha1.PodWorkResult{},
			})
		}
	}
	states = states[max(0, len(states)-keptPodWork):]
	for _, work := range all {
		e := podWorkPlanner{supervisor: s, work: work}
		e.advance()
		states = append(states, e.state)
	}
	if !equality.Semantic.DeepEqual(states, s.execution.PodWork) {
		s.editLedger().Execution.PodWork = states
	}
}

func (e *podWorkPlanner) advance() {
	at := slices.IndexFunc(e.execution.PodWork, func(state v1alpha1.PodWorkState) bool { return answers(state, e.work) })
	if at < 0 {
		e.state = v1alpha1.PodWorkState{ID: e.work.ID, Start: e.work.Start}
		e.nextRound(e.tallyParts())
		return
	}
	e.state = e.execution.PodWork[at]
	name := podWorkJobName(e.run, e.execution, &e.state)
	e.job, e.pods = e.jobNamed(name), e.podsOf(name)
	if e.work.Parts > 0 {
		e.ensure(buildPartAccess(e.run, e.ledger, &e.settings, e.work))
	}
	switch {
	case e.state.Result != nil:
	case e.work.Parts > 0:
		e.advanceParts()
	default:
		e.advanceContainer()
	}
}

func (e *podWorkPlanner) nextRound(tally partTally) {
	e.state.Round++
	e.state.Baseline, e.state.Updated = tally.work, apiTime(e.now)
	e.state.Counts, e.state.Percent = tally.counts, tally.percent
}

func (e *podWorkPlanner) fail(reason, format string, args ...any) {
	e.state.Result = &v1alpha1.PodWorkResult{Failure: newFailure(reason, fmt.Sprintf(format, args...))}
}

func (e *podWorkPlanner) stopping() bool { return e.execution.Stop || e.execution.Fail != nil }

// stop deletes the Job, whose pods then get their grace period, and waits for them.
func (e *podWorkPlanner) stop() {
	if e.job != nil && e.job.DeletionTimestamp == nil {
		e.remove = append(e.remove, e.job)
	} else if !e.anyAlive() {
		e.state.Result = &v1alpha1.PodWorkResult{Stopped: true}
	}
}

func (e *podWorkPlanner) anyAlive() (alive bool) {
	for _, pod := range e.pods {
		if lossOf(pod, e.now) == "" {
			alive = true
			if pod.DeletionTimestamp != nil {
				e.wakeAt(pod.DeletionTimestamp.Time)
			}
		}
	}
	return alive
}

func (e *podWorkPlanner) advanceContainer() {
	loss := ""
	for _, pod := range e.pods {
		loss = lossOf(pod, e.now)
		if exitedByItself(pod) {
			e.reportExit(pod)
			return
		}
	}
	switch job, err := e.buildContainerJob(); {
	case err != nil:
		e.fail(reasonInvalidJob, "%v", err)
	case e.stopping():
		e.stop()
	case e.anyAlive() || e.job != nil && (e.queued() || loss == "" && !jobEnded(e.job)):
		e.awaitStart()
	case e.job == nil:
		e.launch(job)
	case e.state.Round > e.recoveryLimit():
		e.fail(reasonRecoveryLimit, "more of the container's pods (%d) were lost than spec.pod.recoveryLimit allows; the last %s",
			e.state.Round, cmp.Or(loss, "was deleted"))
	default:
		e.nextRound(partTally{})
	}
}

// reportExit first lets the runner read the log of a container that failed, unless that is refused.
func (e *podWorkPlanner) reportExit(pod *corev1.Pod) {
	exit := runnerState(pod).Terminated
	result := &v1alpha1.PodWorkResult{ExitCode: exit.ExitCode, Message: excerpt.Clip(exit.Message, maxFailureText)}
	if exit.Reason == "OOMKilled" {
		result.Message = "it ran out of memory; see container.resources"
	}
	if exit.ExitCode != 0 && e.rejected == nil {
		planned := len(e.create)
		if e.ensure(e.buildLogAccess(pod)); len(e.create) > planned {
			return
		}
		result.Pod = pod.Name
	}
	e.state.Result = result
}

// exitedByItself does not hold for a program that exits 0 because it was told to end.
func exitedByItself(pod *corev1.Pod) bool {
	exit := runnerState(pod).Terminated
	return exit != nil && exit.Reason != "ContainerStatusUnknown" && pod.DeletionTimestamp == nil && pod.Status.Reason == "" &&
		eviction(pod) == nil
}

func (e *podWorkPlanner) queued() bool { return attempt{job: e.job}.queued() }

func (e *podWorkPlanner) launch(job *batchv1.Job) {
	switch {
	case e.rejected == nil:
		e.create = append(e.create, job)
	case e.heldByQuota():
	case e.rejected.permanent() || e.due(e.state.Updated.Add(e.startDeadline())):
		e.fail(reasonPodCannotStart, "the step's pods cannot be created: %v", e.rejected)
	default:
		e.note = note{reasonPodCannotStart, e.rejected.Error()}
		e.poll(e.state.Updated.Time)
	}
}

// round is what Kubernetes says about a Job of pod work. It counts as running if any of its pods is.
func (s *runSnapshot) round(name string) attempt {
	a := attempt{job: s.jobNamed(name), pods: s.podsOf(name)}
	for _, pod := range a.pods {
		a.running = a.running || runnerState(pod).Running != nil
		if lossOf(pod, s.now) == "" {
			a.alive = pod
		}
	}
	return a
}

// lastAtWork is when the round began to wait for a pod.
func (e *podWorkPlanner) lastAtWork() time.Time {
	since := attempt{job: e.job}.admitted(e.state.Updated.Time) // A pod that has since been deleted was at work at the update.
	for _, pod := range e.pods {
		if exit := runnerState(pod).Terminated; exit != nil && exit.FinishedAt.After(since) {
			since = exit.FinishedAt.Time
		}
	}
	return since
}

// awaitStart fails the pod work once none of its pods has run for the start deadline.
func (e *podWorkPlanner) awaitStart() {
	name := podWorkJobName(e.run, e.execution, &e.state)
	waiting := e.round(name)
	if e.job == nil || e.heldByQuota() || waiting.running {
		return
	}
	since := e.lastAtWork()
	if (e.queued() || waiting.unplaced() != "") && e.due(since.Add(roomPatience)) {
		e.makeRoom()
	}
	if e.queued() {
		e.note = queuedNote(e.job)
		return
	}
	e.poll(since)
	if waiting.alive == nil && slices.ContainsFunc(e.pods, func(pod *corev1.Pod) bool { return pod.Status.Phase != corev1.PodSucceeded }) {
		since = since.Add(longestJobBackoff)
	}
	switch obstacle := cmp.Or(waiting.obstacle(), e.stepWarnings[name]); {
	case e.due(since.Add(e.startDeadline())):
		e.fail(reasonPodCannotStart, "no pod of the step started within spec.pod.startDeadlineSeconds (%s): %s",
			e.startDeadline(), cmp.Or(obstacle, waiting.describeWait()+"; see the events of Job "+name))
	case obstacle != "":
		e.note = note{reasonPodCannotStart, fmt.Sprintf("step %s: %s", e.work.Step, obstacle)}
	}
}

// podWorkJobs says which of the run's Jobs belong to pod work that the execution
// still knows of, and whether each has run its course.
func (s *runSnapshot) podWorkJobs() map[string]bool {
	ended := map[string]bool{}
	if s.ledger != nil && s.ledger.Spec.Holder.UID == s.run.UID {
		execution := &s.ledger.Spec.Execution
		for i := range execution.PodWork {
			state := &execution.PodWork[i]
			if state.Result == nil || state.Result.Failure == nil {
				ended[podWorkJobName(s.run, execution, state)] = state.Result != nil
			}
		}
	}
	return ended
}

func isPodWorkJob(job metav1.Object) bool { return job.GetLabels()[labelPodWork] != "" }
