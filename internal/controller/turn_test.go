package controller

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

func TestForbid(t *testing.T) {
	inWorlds(t, map[string]func(*world){
		"runs work one at a time, oldest first": func(w *world) {
			first := w.launch("c", onDay("2026-01-01"))
			w.pass(time.Second)
			second := w.launch("b", onDay("2026-01-02"))
			w.pass(time.Second)
			third := w.launch("a", onDay("2026-01-03"))
			w.expect(third, v1alpha1.Starting, "WaitingForTurn", "waiting for run c to end, as the job's concurrencyPolicy is Forbid")
			assert.Len(w, w.ledgers, 1)
			w.work(first, 1, v1alpha1.Failed)
			assert.NotNil(w, w.currentJob(second))
			w.expect(third, v1alpha1.Starting, "WaitingForTurn", "run b")
			w.edit(first, restart)
			w.expect(first, v1alpha1.Starting, "WaitingForTurn", "run b")
		},
		"waiting uses up no deadline": func(w *world) {
			first := w.launch("a")
			w.work(first, 1, v1alpha1.Started)
			w.job.Spec.ActiveDeadlineSeconds = new(int64(60))
			second := w.launch("b", onDay("2026-01-02"))
			w.pass(time.Hour)
			w.work(first, 1, v1alpha1.Completed)
			w.expect(second, v1alpha1.Starting, "Starting", "")
		},
		"a run that is suspended or deleted makes room": func(w *world) {
			first, second, third := w.launch("a"), w.launch("b", onDay("2026-01-02")), w.launch("c", onDay("2026-01-03"))
			w.edit(first, suspend)
			assert.NotNil(w, w.currentJob(second))
			w.runs = []*v1alpha1.BatchJobRun{first, third}
			w.settle()
			assert.NotNil(w, w.currentJob(third))
		},
		"one with nothing to do does not wait": func(w *world) {
			w.ended("a", v1alpha1.Completed)
			w.launch("b", onDay("2026-01-02"))
			assert.Equal(w, "NOOP", w.launch("c").Status.ExitStatus.Code)
		},
		"it waits for all that began under Allow": func(w *world) {
			w.job.Spec.ConcurrencyPolicy = v1alpha1.Allow
			first, second := w.launch("a"), w.launch("b", onDay("2026-01-02"))
			w.job.Spec.ConcurrencyPolicy = ""
			third := w.launch("c", onDay("2026-01-03"))
			w.work(first, 1, v1alpha1.Completed)
			w.expect(third, v1alpha1.Starting, "WaitingForTurn", "run b")
			w.work(second, 1, v1alpha1.Completed)
			assert.NotNil(w, w.currentJob(third))
		},
		"a long queue is not rewritten at each turn": func(w *world) {
			for day := 10; day < 25; day++ {
				w.launch(fmt.Sprint("day-", day), onDay(fmt.Sprint("2026-01-", day)))
			}
			before := w.runs[14].Status.DeepCopy()
			w.work(w.runs[0], 1, v1alpha1.Completed)
			assert.Equal(w, *before, w.runs[14].Status)
			assert.Equal(w, "day-11", w.job.Status.Turn.Run)
		},
	})
}

func TestReplace(t *testing.T) {
	replacing := func(story func(*world, *v1alpha1.BatchJobRun)) func(*world) {
		return func(w *world) {
			w.job.Spec.ConcurrencyPolicy = v1alpha1.Replace
			first := w.launch("a")
			w.work(first, 1, v1alpha1.Started)
			story(w, first)
		}
	}
	inWorlds(t, map[string]func(*world){
		"the latest run starts once the first has stopped": replacing(func(w *world, first *v1alpha1.BatchJobRun) {
			second, third := w.launch("b", onDay("2026-01-02")), w.launch("c", onDay("2026-01-03"))
			w.expect(first, v1alpha1.Stopping, "Stopping", "")
			assert.Len(w, w.ledgers, 1)
			w.work(first, 1, v1alpha1.Stopped)
			w.pass(time.Minute)
			w.expect(first, v1alpha1.Stopped, "Replaced", "run b replaced this one")
			w.expect(second, v1alpha1.Stopped, "Replaced", "run c replaced this one")
			w.work(third, 1, v1alpha1.Completed)
			w.edit(first, restart)
			assert.NotNil(w, w.currentJob(first))
		}),
		"a run of the same instance goes on from there": replacing(func(w *world, first *v1alpha1.BatchJobRun) {
			second := w.launch("b")
			w.work(first, 1, v1alpha1.Stopped)
			w.work(second, 1, v1alpha1.Completed)
			assert.EqualValues(w, 30, second.Status.Counts.Write)
		}),
		"a run that is refused stops nothing": replacing(func(w *world, first *v1alpha1.BatchJobRun) {
			w.expect(w.launch("b", onDay("never")), v1alpha1.Failed, "InvalidParameters", "")
			w.expect(first, v1alpha1.Started, "Running", "")
		}),
	})
}
