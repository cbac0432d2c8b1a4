package controller

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

// failWith has the runner record a failure for a reason.
func (w *world) failWith(run *v1alpha1.BatchJobRun, reason string) { w.failAfter(run, 1, reason) }

func (w *world) failAfter(run *v1alpha1.BatchJobRun, commits int64, reason string) {
	w.work(run, commits, v1alpha1.Started)
	report := &w.ledger(run).Status.Report
	report.BatchStatus, report.EndTime = v1alpha1.Failed, new(apiTime(w.now))
	report.ExitStatus, report.Failure = &v1alpha1.ExitStatus{Code: "FAILED"}, &v1alpha1.Failure{Reason: reason, Message: "the server is away"}
	w.settle()
}

func TestAutoRestart(t *testing.T) {
	filter := func(w *world, condition string) []v1alpha1.Processor {
		return parse[v1alpha1.Step](w.T, `processors: [{keep: "`+condition+`"}]`).Processors
	}
	failed := func(story func(*world, *v1alpha1.BatchJobRun)) func(*world) {
		return func(w *world) {
			w.job.Spec.AutoRestart = &v1alpha1.AutoRestart{Limit: 2, Backoff: "5m"}
			run := w.launch("a")
			w.failWith(run, "RetriesExhausted")
			story(w, run)
		}
	}
	inWorlds(t, map[string]func(*world){
		"it backs off, keeps to its limit, and leaves the spec alone": failed(func(w *world, run *v1alpha1.BatchJobRun) {
			spec := run.Spec
			w.expect(run, v1alpha1.Failed, "WaitingToRestart", "restart 1 of 2 follows at 2026-12-30T23:35:00Z; the server is away")
			assert.Nil(w, w.job.Status.LastRun)
			for _, wait := range []time.Duration{5 * time.Minute, 10 * time.Minute} {
				w.pass(wait - time.Second)
				require.False(w, atWork(run))
				w.pass(time.Second)
				w.failWith(run, "Error")
			}
			w.pass(24 * time.Hour)
			w.expect(run, v1alpha1.Failed, "Error", "the server is away")
			assert.Len(w, run.Status.Executions, 3)
			assert.Equal(w, spec, run.Spec)
			w.edit(run, restart)
			w.failWith(run, "Error")
			w.expect(run, v1alpha1.Failed, "WaitingToRestart", "restart 1 of 2")
		}),
		"it goes on from the checkpoint": failed(func(w *world, run *v1alpha1.BatchJobRun) {
			w.pass(5 * time.Minute)
			w.work(run, 1, v1alpha1.Completed)
			assert.EqualValues(w, 20, run.Status.Counts.Write)
			assert.Nil(w, run.Status.NextRestartTime)
		}),
		"it lets other runs work meanwhile": failed(func(w *world, _ *v1alpha1.BatchJobRun) {
			assert.True(w, atWork(w.launch("b", onDay("2026-01-02"))))
		}),
		"suspending calls it off": failed(func(w *world, run *v1alpha1.BatchJobRun) {
			w.edit(run, suspend)
			w.pass(time.Hour)
			w.expect(run, v1alpha1.Failed, "RetriesExhausted", "")
		}),
		"so does another run that takes the instance up": failed(func(w *world, run *v1alpha1.BatchJobRun) {
			next := w.launch("b")
			assert.Equal(w, "a", next.Status.Resumed)
			w.work(next, 1, v1alpha1.Failed)
			w.pass(time.Hour)
			assert.Len(w, run.Status.Executions, 1)
		}),
		"so does removing it from the job": failed(func(w *world, run *v1alpha1.BatchJobRun) {
			w.job.Spec.AutoRestart = nil
			w.pass(time.Hour)
			w.expect(run, v1alpha1.Failed, "RetriesExhausted", "")
		}),
		"it does not replace a later run": failed(func(w *world, run *v1alpha1.BatchJobRun) {
			w.job.Spec.ConcurrencyPolicy = v1alpha1.Replace
			next := w.launch("b", onDay("2026-01-02"))
			w.work(next, 1, v1alpha1.Started)
			w.pass(time.Hour)
			w.expect(next, v1alpha1.Started, "Running", "")
			w.expect(run, v1alpha1.Starting, "WaitingForTurn", "")
		}),
		"it does not repeat what a later run has done": func(w *world) {
			w.add("poll", "autoRestart: {limit: 1}").Spec.Steps[0].Processors = filter(w, "item.id > 0")
			run := w.launch("a", of("poll"))
			w.failAfter(run, 0, "Error")
			byHand := w.run(v1alpha1.Started, "poll")
			w.pass(time.Hour)
			w.work(byHand, 1, v1alpha1.Completed)
			w.expect(run, v1alpha1.Completed, "Completed", "a later run")
			assert.True(w, isNoop(run))
		},
		"but does work that depends on its time": func(w *world) {
			w.add("poll", "autoRestart: {limit: 1}").Spec.Steps[0].Processors = filter(w, "item.id > 0 && string(run.date) != ''")
			run := w.launch("a", of("poll"))
			w.failAfter(run, 0, "Error")
			w.run(v1alpha1.Completed, "poll")
			w.pass(time.Minute)
			assert.True(w, atWork(run))
		},
		"restartFrom is applied once": func(w *world) {
			w.job.Spec.AutoRestart = &v1alpha1.AutoRestart{Limit: 1}
			run := w.launch("a", func(spec *v1alpha1.BatchJobRunSpec) { spec.RestartFrom = "copy" })
			w.failWith(run, "Error")
			w.pass(time.Minute)
			require.True(w, atWork(run))
			assert.Empty(w, w.ledger(run).Spec.Execution.RestartFrom)
		},
		"a cause that needs a person gets none": func(w *world) {
			w.job.Spec.AutoRestart = &v1alpha1.AutoRestart{Limit: 5}
			run := w.launch("a")
			for _, reason := range []string{"BadItem", "AssertionFailed", "InputChanged", "AlreadyLoaded"} {
				w.failWith(run, reason)
				w.pass(time.Hour)
				w.expect(run, v1alpha1.Failed, reason, "")
				w.edit(run, restart)
			}
		},
		"nor does a failure from before the job had it": func(w *world) {
			run := w.launch("a")
			w.failWith(run, "Error")
			w.job.Spec.AutoRestart = &v1alpha1.AutoRestart{Limit: 5}
			w.pass(time.Hour)
			w.expect(run, v1alpha1.Failed, "Error", "")
		},
	})
}

func TestMendingTheJob(t *testing.T) {
	stuck := func(w *world) *v1alpha1.BatchJobRun {
		w.job.Spec.Pod.Image = "typo"
		run := w.launch("a")
		w.setPod(run, corev1.PodPending, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: "not found"}})
		w.pass(time.Minute)
		w.expect(run, v1alpha1.Starting, "PodCannotStart", "not found")
		return run
	}
	mend := func(w *world, run *v1alpha1.BatchJobRun) {
		w.job.Spec.Pod.Image = "right"
		w.settle()
		w.expect(run, v1alpha1.Starting, "Starting", "")
		assert.Equal(w, "right", w.currentJob(run).Spec.Template.Spec.Containers[0].Image)
		assert.Zero(w, lastExecution(&run.Status).AutoRestarts)
	}
	inWorlds(t, map[string]func(*world){
		"helps a run whose pod cannot start": func(w *world) {
			mend(w, stuck(w))
			assert.Nil(w, w.job.Status.LastRun)
		},
		"also after it has given up": func(w *world) {
			run := stuck(w)
			w.pass(time.Hour)
			w.expect(run, v1alpha1.Failed, "PodCannotStart", "")
			mend(w, run)
		},
		"and one that was refused": func(w *world) {
			w.job.Spec.DueWithin = "0s"
			run := w.launch("a")
			w.expect(run, v1alpha1.Failed, "InvalidJob", "")
			w.job.Spec.DueWithin = ""
			mend(w, run)
		},
		"but only with an edit that takes its parameters": func(w *world) {
			run := w.launch("a", of("load", "region=eu"))
			w.job.Spec.Pod.Image = "other"
			w.settle()
			w.expect(run, v1alpha1.Failed, "InvalidParameters", "")
			assert.Len(w, run.Status.Executions, 1)
			w.job.Spec.Parameters = append(w.job.Spec.Parameters, v1alpha1.Parameter{Name: "region"})
			mend(w, run)
		},
		"and not one that a later success has overtaken": func(w *world) {
			run := stuck(w)
			w.pass(time.Hour)
			w.run(v1alpha1.Completed, "load", "day=2026-01-02")
			w.job.Spec.Pod.Image = "right"
			w.settle()
			w.expect(run, v1alpha1.Failed, "PodCannotStart", "")
		},
		"and stops no later run for it": func(w *world) {
			w.job.Spec.ConcurrencyPolicy = v1alpha1.Replace
			run := stuck(w)
			w.pass(time.Hour)
			next := w.run(v1alpha1.Started, "load", "day=2026-01-02")
			w.job.Spec.Pod.Image = "right"
			w.settle()
			w.expect(next, v1alpha1.Started, "Running", "")
			w.expect(run, v1alpha1.Starting, "WaitingForTurn", "")
		},
		"nor one that failed at work": func(w *world) {
			run := w.run(v1alpha1.Failed, "load")
			w.job.Spec.Pod.Image = "other"
			w.settle()
			w.expect(run, v1alpha1.Failed, "BadItem", "")
		},
	})
}
