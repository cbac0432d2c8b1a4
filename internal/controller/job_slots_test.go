package controller

import (
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
)

// following gives a story a job that reads changes every day at 23:45.
func following(story func(*world)) func(*world) {
	return scheduled(v1alpha1.Schedule{Cron: "45 23 * * *"}, func(w *world) {
		spec := &w.job.Spec
		spec.Connections = []v1alpha1.Connection{{Name: "db", URL: "postgres://db/shop"}}
		spec.Steps[0].Reader = &v1alpha1.Reader{Changes: &options.ChangesReader{Connection: "db", Table: "orders"}}
		spec.Steps[0].Writers = []v1alpha1.Writer{{SQL: &options.SQLWriter{Connection: "db", Table: "copy"}}}
		spec.History = &v1alpha1.History{Completed: new(int32(0)), Failed: new(int32(0)), Ledgers: new(int32(1))}
		w.pass(15 * time.Minute)
		require.Len(w, w.runs, 1, w.job.Status.Conditions)
		story(w)
	})
}

// report has the run that is at work report on a slot, and complete.
func (w *world) report(name string, bytes int64) {
	run := w.runs[len(w.runs)-1]
	w.work(run, 1, v1alpha1.Started)
	w.ledger(run).Status.Report.Steps[0].Slots = []v1alpha1.Slot{{Name: name, HeldBytes: bytes, Time: apiTime(w.now)}}
	w.settle()
	w.work(run, 1, v1alpha1.Completed)
}

func (w *world) expectSlots(want map[string]int64) {
	w.Helper()
	got := map[string]int64{}
	for _, slot := range w.job.Status.Slots {
		got[slot.Name] = slot.HeldBytes
	}
	assert.Equal(w, want, got)
}

func TestSlots(t *testing.T) {
	const day = 24 * time.Hour
	inWorlds(t, map[string]func(*world){
		"the latest report outlives its run and its ledger": following(func(w *world) {
			w.report("a", 5)
			w.pass(day)
			w.report("a", 9)
			for range 10 {
				w.pass(day)
				w.finishAll(0, v1alpha1.Failed)
			}
			assert.Empty(w, w.runs)
			clear(w.ledgers)
			w.settle()
			w.expectSlots(map[string]int64{"a": 9})
		}),
		"a report is due as long after the next tick as the last took, suspended or not": following(func(w *world) {
			w.work(w.runs[0], 1, v1alpha1.Started)
			w.pass(3 * time.Hour)
			w.report("a", 5)
			w.job.Spec.Schedule.Suspend = true
			assert.Equal(w, w.now.Add(day), nextReport(w.job, w.job.Status.Slots[0]).UTC())
			w.job.Spec.Schedule.Cron = "* * * * *"
			assert.Equal(w, w.now.Add(3*time.Hour+time.Minute), nextReport(w.job, w.job.Status.Slots[0]).UTC())
			w.job.Spec.Schedule = nil
			assert.Equal(w, w.now.Add(day), nextReport(w.job, w.job.Status.Slots[0]).UTC())
		}),
		"a slot that an edit leaves behind is watched for a week": following(func(w *world) {
			w.report("a", 5)
			w.pass(day)
			w.report("b", 9)
			w.job.Spec.Schedule.Suspend = true
			w.pass(5 * day)
			w.expectSlots(map[string]int64{"a": 5, "b": 9})
			w.pass(30 * day)
			w.expectSlots(map[string]int64{"b": 9})

			w.job.Spec.Steps[0].Name, w.job.Spec.Steps[0].Writers = "renamed", nil
			w.settle()
			w.expectSlots(map[string]int64{"b": 9}) // A mistake says nothing of what the job reads.
			w.job.Spec.Steps[0].Writers = []v1alpha1.Writer{{SQL: &options.SQLWriter{Connection: "db", Table: "copy"}}}
			w.settle()
			w.expectSlots(map[string]int64{})
		}),
	})
}

func TestASlotsSeriesGoWithIt(t *testing.T) {
	job := parse[v1alpha1.BatchJob](t, loadJob)
	job.Status.Slots = []v1alpha1.JobSlot{{Slot: v1alpha1.Slot{Name: "a"}}, {Slot: v1alpha1.Slot{Name: "b"}}}
	both := job.Status.Slots
	measureSlots(job, nil)
	job.Status.Slots = both[1:]
	measureSlots(job, both)
	for _, vec := range []*prometheus.GaugeVec{slotHeld, slotReported, slotDue} {
		assert.Zero(t, vec.DeletePartialMatch(prometheus.Labels{"slot": "a"}))
		assert.Equal(t, 1, vec.DeletePartialMatch(prometheus.Labels{"slot": "b"}))
	}
}
