package controller

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/runner/schedule"
)

const (
	// maxCatchUp caps catchUp All.
	maxCatchUp = 100
	// maxTicksPerPlan bounds one plan's work after a long pause. The next one counts on.
	maxTicksPerPlan = 50_000
	// onTime is the starting deadline of catchUp None.
	onTime = time.Minute
)

// ticker works through a schedule's ticks in order, and gives each a run or counts it as missed.
type ticker struct {
	*jobPlanner
	spec     *v1alpha1.Schedule
	progress *v1alpha1.ScheduleStatus
	ticks    *schedule.Schedule
}

func (p *jobPlanner) tick() {
	spec := p.job.Spec.Schedule
	if spec == nil {
		p.status.Schedule = nil
		return
	}
	t := ticker{jobPlanner: p, spec: spec, progress: p.scheduleStatus(spec)}
	p.status.Schedule, t.progress.NextTime, t.progress.Message = t.progress, nil, ""
	var err error
	t.ticks, err = definition.Schedule(spec)
	if err != nil || spec.Suspend {
		return
	}
	if due, complete := t.due(); complete {
		t.fire(due)
	} else {
		p.wakeAt(p.now)
	}
	t.progress.NextTime = new(apiTime(t.ticks.Next(t.progress.Through.Time)))
	p.wakeAt(t.ticks.Next(p.now))
}

// scheduleStatus starts a new or edited schedule from now, since its earlier ticks were never asked for.
func (p *jobPlanner) scheduleStatus(spec *v1alpha1.Schedule) *v1alpha1.ScheduleStatus {
	status := p.status.Schedule
	switch {
	case status == nil && p.job.Generation == 1:
		status = &v1alpha1.ScheduleStatus{Through: p.job.CreationTimestamp}
	case status == nil:
		status = &v1alpha1.ScheduleStatus{Through: apiTime(p.now)}
	case status.Cron != spec.Cron || status.TimeZone != spec.TimeZone:
		p.dropTicks(status)
		status.Through = apiTime(p.now)
	}
	status.Cron, status.TimeZone = spec.Cron, spec.TimeZone
	return status
}

// dropTicks reports those that were still waiting when their schedule was edited.
func (p *jobPlanner) dropTicks(status *v1alpha1.ScheduleStatus) {
	ticks, err := definition.Schedule(&v1alpha1.Schedule{Cron: status.Cron, TimeZone: status.TimeZone})
	if err != nil {
		return // It never ticked.
	}
	var dropped int64
	for tick := ticks.Next(status.Through.Time); !tick.After(p.now) && dropped < maxTicksPerPlan; tick = ticks.Next(tick) {
		name := schedule.RunName(p.job.Name, tick)
		if !slices.ContainsFunc(p.runs, func(run *v1alpha1.BatchJobRun) bool { return run.Name == name }) {
			dropped, status.LastMissedTime = dropped+1, new(apiTime(tick))
		}
	}
	status.Missed += dropped
	if dropped > 0 {
		p.warnings = append(p.warnings, note{"MissedTicks", fmt.Sprintf(
			"%d ticks of %q were still waiting when the schedule was edited, and got no run", dropped, status.Cron)})
	}
}

// due returns the ticks that are to get a run, and passes over those before them.
func (t *ticker) due() (due []time.Time, complete bool) {
	room, deadline := t.limits()
	named := map[string]bool{}
	for _, run := range t.runs {
		named[run.Name] = true
	}
	var missed int64
	var firstMissed time.Time
	tick := t.ticks.Next(t.progress.Through.Time)
	for counted := 0; !tick.After(t.now) && counted < maxTicksPerPlan; tick, counted = t.ticks.Next(tick), counted+1 {
		due = append(due, tick)
		// A tick may have its run already, from a backfill or from an operator that died before saying so.
		for len(due) > 0 {
			fired := named[schedule.RunName(t.job.Name, due[0])]
			if !fired && len(due) <= room && (deadline == 0 || t.now.Sub(due[0]) <= deadline) {
				break
			}
			t.progress.Through = apiTime(due[0])
			if !fired {
				missed, firstMissed, t.progress.LastMissedTime = missed+1, cmp.Or(firstMissed, due[0]), new(apiTime(due[0]))
			}
			due = due[1:]
		}
	}
	t.progress.Missed += missed
	if missed > 0 {
		t.warnings = append(t.warnings, note{"MissedTicks", t.describeMissed(missed, firstMissed, deadline)})
	}
	return due, tick.After(t.now)
}

// limits returns how many ticks may wait, and for how long. Zero is for ever.
func (t *ticker) limits() (room int, deadline time.Duration) {
	if seconds := t.spec.StartingDeadlineSeconds; seconds != nil {
		deadline = time.Duration(*seconds) * time.Second
	}
	switch t.spec.CatchUp {
	case v1alpha1.CatchUpAll:
		return maxCatchUp, deadline
	case v1alpha1.CatchUpNone:
		return 1, cmp.Or(deadline, onTime)
	default:
		return 1, deadline
	}
}

func (t *ticker) describeMissed(count int64, first time.Time, deadline time.Duration) string {
	text := "the tick at " + first.Format(time.RFC3339)
	if count > 1 {
		text = fmt.Sprintf("%d ticks from %s to %s", count, first.Format(time.RFC3339),
			t.progress.LastMissedTime.In(first.Location()).Format(time.RFC3339))
	}
	text += fmt.Sprintf(" could not start on time, and got no run under catchUp %s", cmp.Or(t.spec.CatchUp, v1alpha1.CatchUpLatest))
	if deadline > 0 {
		text += fmt.Sprintf(" and a starting deadline of %s", deadline)
	}
	return text
}

// fire creates runs. Under Forbid a tick waits here and not as a run, so a slow job piles nothing up.
func (t *ticker) fire(due []time.Time) {
	if len(due) == 0 {
		return
	}
	due, waiting := t.behindWaitingRuns(due)
	if waiting != "" {
		t.hold(due[0], fmt.Sprintf("waiting for run %s, which waits for another job", waiting))
		return
	}
	if cmp.Or(t.job.Spec.ConcurrencyPolicy, v1alpha1.Forbid) == v1alpha1.Forbid {
		if queue := t.queue(); len(queue) > 0 {
			t.hold(due[0], fmt.Sprintf("waiting for run %s to end, as concurrencyPolicy is Forbid", queue[0].Name))
			return
		}
		due = due[:1]
	}
	if t.rejected != nil {
		t.hold(due[0], excerpt.Clip("its run cannot be created: "+t.rejected.Error(), maxEventText))
		if was := t.job.Status.Schedule; was == nil || was.Message != t.progress.Message {
			t.warnings = append(t.warnings, note{"RunRefused", t.rejected.Error()})
		}
		t.wakeAt(t.now.Add(longestPoll))
		return
	}
	for _, tick := range due {
		t.create, t.progress.Through = append(t.create, buildRun(t.job, tick)), apiTime(tick)
	}
}

func (t *ticker) hold(tick time.Time, why string) {
	t.progress.Message = why
	if _, deadline := t.limits(); deadline > 0 {
		t.wakeAt(tick.Add(deadline + time.Millisecond))
	}
}

// buildRun takes nothing from the job's own labels and annotations, where GitOps tools keep their tracking.
func buildRun(job *v1alpha1.BatchJob, tick time.Time) *v1alpha1.BatchJobRun {
	return &v1alpha1.BatchJobRun{
		ObjectMeta: jobChildMeta(job, schedule.RunName(job.Name, tick)),
		Spec:       v1alpha1.BatchJobRunSpec{JobName: job.Name, ScheduledTime: new(apiTime(tick))},
	}
}

// scheduledBy reports whether the operator created a run for one of the job's ticks.
func scheduledBy(job *v1alpha1.BatchJob, run *v1alpha1.BatchJobRun) bool {
	tick := run.Spec.ScheduledTime
	return metav1.IsControlledBy(run, job) && tick != nil && run.Name == schedule.RunName(job.Name, tick.Time)
}
