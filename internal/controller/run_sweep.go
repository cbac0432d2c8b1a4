package controller

import (
	"cmp"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
)

const (
	// keptJobs is how many ended Jobs a run keeps, for their pods' logs.
	keptJobs = 3
	// lingerTime is how long a pod may outlive its work, as it does for ever with some sidecars.
	lingerTime = 30 * time.Second
)

// sweep removes the children that the run no longer needs. It goes by the stored
// status, so that a Job is deleted only after its result has been recorded.
func (p *planner) sweep() {
	inUse, all := map[string]bool{}, p.podWorkJobs()
	if open := openExecution(&p.run.Status); open != nil {
		inUse[accessName(p.run, token(p.run, open.Number))] = true
	}
	if holds(p.run, p.ledger) {
		inUse[jobName(p.run, &p.ledger.Spec.Execution)] = true
		for name, ended := range all {
			inUse[name] = !ended || !p.crowded
		}
		for _, work := range awaited(p.ledger) {
			inUse[partAccessName(p.run, p.ledger, work)] = true
		}
	}
	p.sweepParts()
	for _, object := range p.access {
		if !inUse[object.GetName()] && object.GetDeletionTimestamp() == nil {
			p.remove = append(p.remove, object)
		}
	}
	newestFirst := slices.SortedFunc(slices.Values(p.jobs), func(a, b batchv1.Job) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(b.Name, a.Name))
	})
	kept := 0
	for i := range newestFirst {
		switch job := &newestFirst[i]; {
		case inUse[job.Name] || job.DeletionTimestamp != nil:
		case all[job.Name] && p.keepForLogs(job):
		case !isPodWorkJob(job) && kept < keptJobs && p.keepForLogs(job):
			kept++
		default:
			p.remove = append(p.remove, job)
		}
	}
}

// keepForLogs holds for a Job that has pods, all of which have ended or may still do so within lingerTime.
func (p *planner) keepForLogs(job *batchv1.Job) bool {
	pods := p.podsOf(job.Name)
	return len(pods) > 0 && !p.crowded && !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool {
		exit, last := runnerState(pod).Terminated, lastExecution(&p.run.Status)
		switch {
		case podEnded(pod):
			return false
		case exit != nil:
			return p.due(exit.FinishedAt.Add(lingerTime))
		case holds(p.run, p.ledger) && p.ledger.Spec.Execution.Pod.Aside && runnerState(pod).Running != nil:
			return p.due(p.ledger.Spec.Execution.Pod.NotBefore.Add(lingerTime))
		case last != nil && last.EndTime != nil && (p.ledger != nil && p.ledger.Claimed() || runnerState(pod).Running != nil):
			return p.due(last.EndTime.Add(lingerTime))
		}
		return true
	})
}
