package controller

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/internal/validate"
	"github.com/tranche-dev/tranche/internal/view"
)

const maxUnfinished = 20

// jobSnapshot is all that [planJob] knows. Its runs and ledgers are the cache's own.
type jobSnapshot struct {
	resolution
	now     time.Time
	runs    []*v1alpha1.BatchJobRun
	ledgers []*v1alpha1.BatchLedger
	// upstream are the jobs that it follows, and followers those that follow it, with their runs.
	upstream  []*upstream
	followers []records
	// rejected is set when a first plan's runs could not be created.
	rejected *rejection
}

// jobPlan is what a BatchJob needs. Its runs are created before the status says so.
type jobPlan struct {
	status   v1alpha1.BatchJobStatus
	create   []*v1alpha1.BatchJobRun
	remove   []client.Object
	marks    []mark
	warnings []note
	// wake is when to look again if nothing changes, or zero.
	wake time.Time
}

type jobPlanner struct {
	*jobSnapshot
	jobPlan
	// expected are the times of the runs that other jobs' completions call for, but that cannot be created yet. awaited says why.
	expected []time.Time
	awaited  string
	// unsettled names the ledgers of other jobs that are not yet marked as followed.
	unsettled map[string]bool
}

// planJob decides what happens next to a job. It changes nothing.
func planJob(s *jobSnapshot) *jobPlan {
	p := &jobPlanner{jobSnapshot: s, jobPlan: jobPlan{status: *s.job.Status.DeepCopy()}, unsettled: map[string]bool{}}
	p.checkDefinition()
	p.warn()
	p.passTurn()
	p.tick()
	p.follow()
	p.recordResults()
	p.recordSlots()
	p.pruneRuns()
	p.pruneLedgers()
	p.listUnfinished()
	p.checkDue()
	p.countRuns()
	return &p.jobPlan
}

func (p *jobPlanner) wakeAt(when time.Time) {
	if p.wake.IsZero() || when.Before(p.wake) {
		p.wake = when
	}
}

// checkDefinition bases Ready on the definition alone, so that a failed run does not block deployments.
func (p *jobPlanner) checkDefinition() {
	about := note{"Valid", "the definition is valid"}
	absent := slices.IndexFunc(p.upstream, func(u *upstream) bool { return u.job == nil })
	switch {
	case p.missing != "":
		about = awaitingJob(p.missing)
	case p.problems == nil && absent >= 0:
		about = awaitingJob(p.upstream[absent].name)
	case p.problems != nil:
		about = note{reasonInvalidJob, excerpt.Clip(p.problems.Error(), maxConditionText)}
		if was := meta.FindStatusCondition(p.status.Conditions, v1alpha1.ConditionStalled); was == nil || was.Message != about.message {
			p.warnings = append(p.warnings, about)
		}
	}
	p.status.ObservedGeneration = p.job.Generation
	conditions := conditionWriter{&p.status.Conditions, about, p.job.Generation, p.now}
	conditions.set(v1alpha1.ConditionReady, p.missing == "" && p.problems == nil && absent < 0)
	conditions.flag(v1alpha1.ConditionStalled, about.reason == reasonInvalidJob)
}

// warn shows what is valid, but probably not meant.
func (p *jobPlanner) warn() {
	was := meta.FindStatusCondition(p.status.Conditions, v1alpha1.ConditionWarning)
	if was != nil && was.ObservedGeneration == p.job.Generation {
		return
	}
	var warnings definition.Problems
	if p.problems == nil {
		warnings = validate.Warnings(p.job)
	}
	about := note{"Questionable", warnings.Error()}
	conditionWriter{&p.status.Conditions, about, p.job.Generation, p.now}.flag(v1alpha1.ConditionWarning, warnings != nil)
	if warnings != nil {
		p.warnings = append(p.warnings, about)
	}
}

func awaitingJob(name string) note {
	return note{reasonJobNotFound, fmt.Sprintf("waiting for BatchJob %q, which is not in this namespace", name)}
}

// finished reports whether a run has ended and asks for nothing more.
func finished(run *v1alpha1.BatchJobRun) bool { return isFinished(&run.Spec, &run.Status) }

func isFinished(spec *v1alpha1.BatchJobRunSpec, status *v1alpha1.BatchJobRunStatus) bool {
	return status.BatchStatus.Ended() && status.NextRestartTime == nil && !wantsExecution(spec, status) && !wantsAbandoning(spec, status)
}

// isNoop reports whether a run had nothing to do, as its instance had completed before. It does not count as a result.
// A run whose job chose the exit code NOOP, or that finished an instance, differs in that its status lists steps.
func isNoop(run *v1alpha1.BatchJobRun) bool {
	status := &run.Status
	return status.BatchStatus == v1alpha1.Completed && status.ExitStatus != nil && status.ExitStatus.Code == "NOOP" && len(status.Steps) == 0
}

// endOf is when a finished run's last execution ended.
func endOf(run *v1alpha1.BatchJobRun) time.Time {
	if last := lastExecution(&run.Status); last != nil && last.EndTime != nil {
		return last.EndTime.Time
	}
	return run.CreationTimestamp.Time
}

// recordResults only moves forward, so the results outlive their runs.
func (p *jobPlanner) recordResults() {
	for _, run := range p.runs {
		if !finished(run) || isNoop(run) || !run.Spec.Runs() {
			continue
		}
		end := apiTime(endOf(run))
		if last := p.status.LastRun; last == nil || cmp.Or(end.Compare(last.EndTime.Time), cmp.Compare(run.Name, last.Name)) >= 0 {
			p.status.LastRun = &v1alpha1.RunResult{Name: run.Name, BatchStatus: run.Status.BatchStatus, EndTime: end}
		}
		if last := p.status.LastSuccessTime; run.Status.BatchStatus == v1alpha1.Completed && (last == nil || last.Before(&end)) {
			p.status.LastSuccessTime = &end
		}
	}
}

func (p *jobPlanner) listUnfinished() {
	var all []v1alpha1.UnfinishedInstance
	for _, ledger := range p.ledgers {
		if resumable(ledger) {
			all = append(all, v1alpha1.UnfinishedInstance{
				Ledger: ledger.Name, Run: ledger.Spec.Holder.Name,
				BatchStatus: view.InstanceStatus(ledger), StartTime: ledger.Spec.Execution.StartTime,
			})
		}
	}
	slices.SortFunc(all, func(a, b v1alpha1.UnfinishedInstance) int {
		return cmp.Or(b.StartTime.Compare(a.StartTime.Time), cmp.Compare(a.Ledger, b.Ledger))
	})
	p.status.UnfinishedCount, p.status.Unfinished = new(int32(len(all))), all[:min(len(all), maxUnfinished)]
}
