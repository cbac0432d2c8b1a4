package controller

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/view"
)

const (
	defaultStartDeadlineSeconds = 600
	defaultRecoveryLimit        = 5
	longestBackoff              = time.Minute
	// deadlineSlack lets a live runner, which keeps the deadline itself, record its own ending.
	deadlineSlack = 45 * time.Second
	// nodePatience is how long a pod may wait for room on a node before that is news. In a burst of runs, most do for a while.
	nodePatience = 30 * time.Second
	// lastPodTime bounds the pod that records a failure and tells the listeners.
	lastPodTime = 3 * time.Minute
	// abandonTime bounds the pod that gives an instance up, which may have files to publish.
	abandonTime = time.Hour
)

// supervisor plans for an execution that holds its ledger.
type supervisor struct {
	*planner
	execution  *v1alpha1.Execution
	definition *definition.Definition
	settings   v1alpha1.Pod
	attempt    attempt
}

func (p *planner) supervise() {
	if !view.LedgerReport(p.ledger).BatchStatus.Ended() {
		if definition, err := frozenDefinition(p.ledger); err != nil {
			p.endWithoutRunner(v1alpha1.Failed, &v1alpha1.Failure{Reason: reasonLedgerLost, Message: err.Error()})
		} else {
			if p.assignsUsers {
				omitDefaultUser(&definition.Job)
			}
			s := supervisor{p, &p.ledger.Spec.Execution, definition, definition.Pod(), p.attempt()}
			s.decide()
			s.runPodWork()
			s.resumeClock()
		}
	}
	p.copyReport(cmp.Or(p.update, p.ledger))
}

func (s *supervisor) decide() {
	working := s.ledger.Claimed() && s.attempt.running
	asked := s.execution.Stop || s.run.Spec.Suspend || s.run.Spec.Abandon
	stop := asked || s.replacedBy() != ""
	if stop && !asked && s.execution.Fail == nil {
		s.editLedger().Execution.ReplacedBy = s.replacedBy()
	}
	switch {
	case s.execution.Fail != nil:
		s.awaitLastPod(working)
	case s.execution.Pod.Aside && (stop || !s.overdue(working)):
		s.standAside(stop)
	case stop && !working:
		s.editLedger().Execution.Stop = true
		s.endWithoutRunner(v1alpha1.Stopped, nil)
	case stop && !s.execution.Stop:
		s.editLedger().Execution.Stop = true
	case s.overdue(working):
		s.expire()
	case s.missingRunner() != "":
		s.fail(reasonPodCannotStart, s.missingRunner())
	case s.attempt.loss != "":
		s.recover()
	case working:
		s.note = note{"Running", view.Doing(&s.ledger.Status.Report)}
		s.createMissing()
	default:
		s.awaitPod()
	}
}

func (s *supervisor) overdue(working bool) bool {
	deadline := s.execution.Deadline
	if deadline != nil && working {
		return s.due(deadline.Add(deadlineSlack))
	}
	// The operator may have been away when a wait for quota began.
	return deadline != nil && s.due(deadline.Time) && (s.shortage() == nil || !s.execution.Pod.NotBefore.Before(deadline))
}

// expire fails an execution that is past its deadline. A last pod is of no use while the present one cannot start.
func (s *supervisor) expire() {
	message := fmt.Sprintf("the execution did not end within activeDeadlineSeconds (%s)",
		time.Duration(ptr.Deref(s.definition.Job.Spec.ActiveDeadlineSeconds, 0))*time.Second)
	if obstacle := s.obstacle(); obstacle != "" {
		s.fail(reasonDeadlineExceeded, message+"; its pod could not start: "+obstacle)
	} else {
		s.failWithLastPod(reasonDeadlineExceeded, message)
	}
}

// obstacle is the best account of why the attempt's pod has not started, if there is one.
func (s *supervisor) obstacle() string {
	if s.rejected != nil {
		return s.rejected.Error()
	}
	return cmp.Or(s.attempt.obstacle(), s.warning)
}

func (s *supervisor) fail(reason, message string) {
	s.endWithoutRunner(v1alpha1.Failed, newFailure(reason, message))
}

// recover replaces a lost pod: at once if it got somewhere, and otherwise after a growing wait.
func (s *supervisor) recover() {
	fruitless := int32(0)
	if workDone(s.ledger) == s.execution.Pod.Baseline {
		fruitless = s.execution.Pod.Fruitless + 1
	}
	if fruitless > s.recoveryLimit() {
		s.failWithLastPod(reasonRecoveryLimit, fmt.Sprintf(
			"more pods in a row (%d) were lost without making progress than spec.pod.recoveryLimit allows; %s", fruitless, s.attempt.loss))
		return
	}
	next := s.nextPod()
	next.Fruitless, next.Cause = fruitless, s.attempt.loss
	if fruitless > 1 {
		next.NotBefore = apiTime(s.now.Add(min(time.Second<<min(fruitless-1, 6), longestBackoff)))
	}
	s.note = startingNote(next)
}

// nextPod fences every earlier pod. The new one is created once the ledger says so.
func (s *supervisor) nextPod() *v1alpha1.PodAttempt {
	spec := s.editLedger()
	spec.Attempt++
	spec.Execution.Pod = v1alpha1.PodAttempt{Number: s.execution.Pod.Number + 1, NotBefore: apiTime(s.now), Baseline: workDone(s.ledger)}
	return &spec.Execution.Pod
}

func (s *supervisor) failWithLastPod(reason, message string) {
	s.nextPod()
	s.editLedger().Execution.Fail = newFailure(reason, message)
}

func (s *supervisor) awaitLastPod(working bool) {
	allowed, abandons := lastPodTime, s.execution.Fail.Reason == v1alpha1.ReasonAbandoned
	if abandons && !working && s.heldByQuota() {
		return
	}
	if abandons && working {
		allowed = abandonTime
	}
	if !working {
		allowed = min(allowed, s.startDeadline())
	}
	if s.attempt.loss != "" || s.rejected != nil && s.rejected.permanent() || s.due(s.attempt.admitted(s.execution.Pod.NotBefore.Time).Add(allowed)) {
		s.endWithoutRunner(v1alpha1.Failed, s.execution.Fail)
		return
	}
	s.createMissing()
}

func (s *supervisor) recoveryLimit() int32 {
	return ptr.Deref(s.settings.RecoveryLimit, defaultRecoveryLimit)
}

func (s *supervisor) startDeadline() time.Duration {
	return time.Duration(ptr.Deref(s.settings.StartDeadlineSeconds, defaultStartDeadlineSeconds)) * time.Second
}

// awaitPod fails the run if its pod does not start in time. It starts no last pod, which would not start either.
func (s *supervisor) awaitPod() {
	s.note = startingNote(&s.execution.Pod)
	if s.attempt.queued() {
		s.note = queuedNote(s.attempt.job)
		return
	}
	if !s.due(s.execution.Pod.NotBefore.Time) || s.heldByQuota() {
		return
	}
	obstacle, since := s.obstacle(), s.attempt.admitted(s.execution.Pod.NotBefore.Time)
	// The deadline may have passed while the operator was down. So it tries to create the Job before it gives up,
	// which also shows the cause of any refusal.
	asked := s.attempt.created() || s.rejected != nil
	switch {
	case s.rejected != nil && s.rejected.permanent():
		s.fail(reasonPodCannotStart, "spec.pod is invalid: "+obstacle)
	case asked && s.due(since.Add(s.startDeadline())):
		s.fail(reasonPodCannotStart, fmt.Sprintf("no runner started within spec.pod.startDeadlineSeconds (%s): %s",
			s.startDeadline(), cmp.Or(obstacle, s.attempt.describeWait())))
		// It may have lacked a node, or a registry.
		s.editLedger().Execution.Ending.MayPass = !strings.Contains(obstacle, quotaBroken)
	default:
		if obstacle != "" && (!s.attempt.lacksRoom() || s.due(since.Add(nodePatience))) {
			s.note = note{reasonPodCannotStart, obstacle}
		}
		s.poll(since)
		s.createMissing()
	}
}

func queuedNote(job client.Object) note {
	return note{"Queued", fmt.Sprintf("Job %s is suspended, as a queue does until it has room", job.GetName())}
}

func startingNote(pod *v1alpha1.PodAttempt) note {
	if pod.Cause == "" {
		return note{reasonStarting, "waiting for the pod to start"}
	}
	return note{reasonRecovering, fmt.Sprintf("%s; attempt %d takes over", pod.Cause, pod.Number)}
}

// createMissing creates whatever the attempt lacks.
func (s *supervisor) createMissing() {
	if s.attempt.running && s.attempt.alive.DeletionTimestamp != nil {
		s.wakeAt(s.attempt.alive.DeletionTimestamp.Time) // Its grace period ends then.
	}
	if s.rejected != nil {
		s.poll(s.execution.Pod.NotBefore.Time)
		return
	}
	s.ensure(buildAccess(s.run, s.ledger, &s.settings))
	if !s.attempt.created() {
		s.create = append(s.create, buildJob(s.run, s.ledger, s.definition))
	}
}

func (s *supervisor) ensure(access []client.Object) {
	for _, wanted := range access {
		same := func(have client.Object) bool {
			return have.GetName() == wanted.GetName() && reflect.TypeOf(have) == reflect.TypeOf(wanted)
		}
		if s.rejected == nil && !slices.ContainsFunc(s.access, same) {
			s.create = append(s.create, wanted)
		}
	}
}

// endWithoutRunner ends the execution without a runner. The write fences the pods, and
// fails if one of them has just recorded an ending of its own.
func (p *planner) endWithoutRunner(status v1alpha1.BatchStatus, failure *v1alpha1.Failure) {
	spec := p.editLedger()
	spec.Attempt++
	spec.Execution.Ending = &v1alpha1.Ending{BatchStatus: status, Failure: failure, Time: apiTime(p.now)}
}
