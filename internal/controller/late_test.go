package controller

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

func (w *world) expectLate(job *v1alpha1.BatchJob, count int, message string) {
	w.Helper()
	require.EqualValues(w, count, *job.Status.Late)
	late := meta.FindStatusCondition(job.Status.Conditions, v1alpha1.ConditionLate)
	if require.Equal(w, count > 0, late != nil); late != nil {
		assert.Contains(w, late.Message, message)
	}
}

func isLate(run *v1alpha1.BatchJobRun) bool {
	return meta.IsStatusConditionTrue(run.Status.Conditions, v1alpha1.ConditionLate)
}

func TestDueWithin(t *testing.T) {
	inWorlds(t, map[string]func(*world){
		"a slow run is late on the second, and its job until it completes": func(w *world) {
			w.job.Spec.DueWithin = "4h"
			run := w.launch("a")
			w.work(run, 1, v1alpha1.Started)
			w.pass(4*time.Hour - time.Second)
			w.expectLate(w.job, 0, "")
			assert.False(w, isLate(run))
			w.pass(time.Minute)
			w.expectLate(w.job, 1, "run a was due by 2026-12-31T03:30:00Z")
			w.work(run, 1, v1alpha1.Completed)
			w.expectLate(w.job, 0, "")
			assert.True(w, isLate(run))
			assert.Len(w, slices.DeleteFunc(w.events, func(event string) bool { return event != "Warning Late" }), 1)
			assert.Len(w, w.warnings, 1)
		},
		"one that completes in time never is": func(w *world) {
			w.job.Spec.DueWithin = "4h"
			run := w.run(v1alpha1.Completed, "load")
			w.pass(24 * time.Hour)
			again := w.launch("again", onDay("2026-12-30"))
			assert.False(w, isLate(run) || isLate(again))
			assert.Empty(w, w.warnings)
		},
		"a failed day is late until it is abandoned, whatever other days do": func(w *world) {
			w.job.Spec.DueWithin = "1h"
			failed := w.run(v1alpha1.Failed, "load", "day=2026-01-01")
			w.run(v1alpha1.Completed, "load", "day=2026-01-02")
			w.pass(time.Hour)
			w.expectLate(w.job, 1, failed.Name)
			assert.True(w, isLate(failed))
			w.runs = nil
			w.settle()
			w.expectLate(w.job, 1, failed.Name)
			w.ledger(failed).Spec.Abandoned = true
			w.settle()
			w.expectLate(w.job, 0, "")
		},
		"so is one that never began": func(w *world) {
			report := w.add("report", `parameters: [{name: day, type: date, enum: ["2026-01-02", "2026-01-03"]}]`, afterLoad, "dueWithin: 1h")
			w.pass(time.Second)
			w.launch("stopped", of("report", "day=2026-01-03"))
			w.edit(w.runs[0], suspend)
			w.run(v1alpha1.Completed, "load", "day=2026-01-01")
			w.run(v1alpha1.Completed, "load", "day=2026-01-02")
			w.drain("report")
			w.pass(time.Hour)
			w.expectLate(report, 2, "run stopped")
		},
		"and one that a long backfill has left behind": func(w *world) {
			w.job.Spec.DueWithin, w.job.Spec.History = "1h", &v1alpha1.History{Ledgers: new(int32(1))}
			w.work(w.launch("failed", onDay("2026-01-01")), 0, v1alpha1.Failed)
			w.run(v1alpha1.Completed, "load", "day=2026-01-02")
			w.runs = nil
			w.pass(time.Hour)
			w.expectLate(w.job, 1, "run failed")
		},
		"a failed run is not late if another completed its work in time": func(w *world) {
			w.job.Spec.DueWithin = "1h"
			failed := w.run(v1alpha1.Failed, "load")
			w.run(v1alpha1.Completed, "load")
			w.pass(2 * time.Hour)
			assert.False(w, isLate(failed))
		},
		"without parameters, the next success makes up for a failure": func(w *world) {
			job := w.add("poll", "dueWithin: 1h")
			w.work(w.launch("a", of("poll")), 0, v1alpha1.Failed)
			w.pass(time.Hour)
			w.expectLate(job, 1, "run a")
			w.run(v1alpha1.Completed, "poll")
			w.expectLate(job, 0, "")
		},
		"a tick that gets no run is late": func(w *world) {
			job := w.add("nightly", "dueWithin: 1h", `schedule: {cron: "*/10 * * * *", catchUp: None}`)
			w.refuseRuns = assert.AnError
			w.pass(69 * time.Minute)
			w.expectLate(job, 0, "")
			w.pass(time.Minute)
			w.expectLate(job, 1, "the run for 2026-12-30T23:40:00Z, which has not been created, was due by 2026-12-31T00:40:00Z")
		},
		"a suspended schedule is not": func(w *world) {
			job := w.add("nightly", "dueWithin: 1h", `schedule: {cron: "@hourly", suspend: true}`)
			w.pass(24 * time.Hour)
			w.expectLate(job, 0, "")
		},
		"a follower is late while the first of its chain has not completed": func(w *world) {
			w.add("report", byDay, afterLoad)
			send := w.add("send", byDay, "after: [{job: report}]", "dueWithin: 2h")
			load := w.run(v1alpha1.Failed, "load")
			w.pass(2 * time.Hour)
			w.expectLate(send, 1, "has not been created")
			assert.Equal(w, "waiting for job report", send.Status.WaitingFor)
			w.edit(load, restart)
			w.work(load, 1, v1alpha1.Completed)
			w.drain("report")
			w.expectLate(send, 1, "run send-")
			w.drain("send")
			w.expectLate(send, 0, "")
			assert.Len(w, w.warnings, 1)
		},
	})
}
