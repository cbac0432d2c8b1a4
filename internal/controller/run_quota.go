package controller

import (
	"cmp"
	"time"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

// annotationRoom on a Job is the last version of a quota in which the operator saw room for its pod.
const annotationRoom = "tranche.dev/quota-version"

// nudge is a change to a Job that has the Job controller try again now. By itself, it waits up to a minute after a refusal.
type nudge struct {
	job     *batchv1.Job
	version string
}

// awaitQuota waits without limit. The job is the one whose pod was refused, if it got that far.
func (p *planner) awaitQuota(who string, lack *shortage, job *batchv1.Job, since time.Time) {
	quota := lack.of(p.quotas)
	p.note, p.status.Quota, p.crowded = lack.note(who, quota), lack.quota, lack.countsFinished()
	p.poll(since)
	if version := cmp.Or(quota.ResourceVersion, "none"); job != nil && lack.fits(quota) && job.Annotations[annotationRoom] != version {
		p.nudges = append(p.nudges, nudge{job, version})
	}
}

// shortage is what keeps the attempt from having a pod, if a quota does.
func (s *supervisor) shortage() *shortage {
	if s.attempt.alive != nil || s.attempt.loss != "" {
		return nil
	}
	return shortageIn(s.obstacle())
}

// heldByQuota waits for quota for the attempt's pod. When the wait is over, the time allowed for its start begins.
func (s *supervisor) heldByQuota() bool {
	since := s.execution.Pod.NotBefore.Time
	switch lack := s.shortage(); {
	case lack != nil:
		s.awaitQuota("the run", lack, s.attempt.job, since)
		s.stopClock(since)
	case readyReason(s.run) != v1alpha1.ReasonWaitingForQuota || s.attempt.loss != "":
		return false
	case (s.attempt.created() || s.rejected != nil) && since.Before(apiTime(s.now).Time):
		s.editLedger().Execution.Pod.NotBefore = apiTime(s.now)
	}
	s.poll(since)
	s.createMissing()
	return true
}

// stopClock takes the deadline away, and keeps what was left of it when the wait began.
func (s *supervisor) stopClock(since time.Time) {
	if deadline := s.execution.Deadline; deadline != nil && since.Before(deadline.Time) {
		execution := &s.editLedger().Execution
		execution.Deadline, execution.SecondsLeft = nil, max(int64(deadline.Sub(since)/time.Second), 1)
	}
}

// resumeClock sets the deadline again once the wait is over. While anything is yet to be created, that may still be refused.
func (s *supervisor) resumeClock() {
	if left := s.execution.SecondsLeft; left > 0 && s.note.reason != v1alpha1.ReasonWaitingForQuota && len(s.create) == 0 {
		execution := &s.editLedger().Execution
		execution.Deadline, execution.SecondsLeft = new(apiTime(s.now.Add(time.Duration(left)*time.Second))), 0
	}
}
