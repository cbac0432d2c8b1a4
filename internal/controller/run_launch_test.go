package controller

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/view"
)

func onDay(day string) func(*v1alpha1.BatchJobRunSpec) {
	return func(spec *v1alpha1.BatchJobRunSpec) { spec.Parameters = map[string]string{"day": day} }
}

func fromCopy(spec *v1alpha1.BatchJobRunSpec) { spec.RestartFrom = "copy" }

// ended returns a run whose runner has made two commits, recorded an ending and left.
func (w *world) ended(name string, status v1alpha1.BatchStatus) *v1alpha1.BatchJobRun {
	run := w.launch(name)
	w.work(run, 2, status)
	w.exit(run, 0, "")
	return run
}

func TestLaunch(t *testing.T) {
	inWorlds(t, map[string]func(*world){
		"a run goes from start to end": func(w *world) {
			run := w.launch("a")
			w.expect(run, v1alpha1.Starting, "Starting", "waiting for the pod")
			assert.Len(w, w.children, 4, "a ServiceAccount, Role, RoleBinding and Job")
			assert.Equal(w, map[string]string{"day": "2026-12-30"}, run.Status.Parameters)
			w.work(run, 1, v1alpha1.Started)
			w.expect(run, v1alpha1.Started, "Running", "")
			w.pass(90 * time.Second)
			assert.Equal(w, "1m0s", run.Status.Duration)
			w.work(run, 2, v1alpha1.Completed)
			w.exit(run, 0, "")
			w.pass(time.Hour)
			w.expect(run, v1alpha1.Completed, "Completed", "")
			assert.EqualValues(w, 30, run.Status.Counts.Write)
			assert.Equal(w, "1m30s", run.Status.Duration)
			assert.Equal(w, []string{"Normal Starting", "Normal Running", "Normal Completed"}, w.events)
			assert.Len(w, w.children, 1, "only the Job stays, for its log")
			assert.Zero(w, w.wake, "a finished run costs nothing")
		},
		"it waits for its job, and keeps the day of its creation": func(w *world) {
			job := w.job
			w.job = nil
			run := w.launch("a")
			w.pass(24 * time.Hour)
			w.expect(run, v1alpha1.Starting, "JobNotFound", `BatchJob "load"`)
			w.job = job
			w.settle()
			assert.NotNil(w, w.currentJob(run))
			assert.Equal(w, "2026-12-30", run.Status.Parameters["day"])
		},
		"an invalid job is refused until it is mended": func(w *world) {
			w.job.Spec.Steps[0].Processors = []v1alpha1.Processor{{Keep: "item.id >"}}
			run := w.launch("a")
			w.expect(run, v1alpha1.Failed, "InvalidJob", "processors[0].keep")
			assert.Empty(w, w.ledgers)
			w.job.Spec.Steps[0].Processors = nil
			w.settle()
			assert.NotNil(w, w.currentJob(run))
		},
		"a job too large for a ledger is refused": func(w *world) {
			w.job.Spec.Pod.Annotations = map[string]string{"text": strings.Repeat("x", v1alpha1.MaxDefinitionBytes)}
			w.expect(w.launch("a"), v1alpha1.Failed, "InvalidJob", "may take 384")
		},
		"invalid parameters are refused": func(w *world) {
			w.expect(w.launch("a", onDay("soon")), v1alpha1.Failed, "InvalidParameters", "day")
			assert.Empty(w, w.ledgers)
		},
		"a completed instance is not run again without a key": func(w *world) {
			w.ended("a", v1alpha1.Completed)
			again := w.launch("b", onDay("2026-12-30"))
			w.expect(again, v1alpha1.Completed, "Completed", "new spec.instanceKey")
			assert.Equal(w, "NOOP", again.Status.ExitStatus.Code)
			assert.Zero(w, *again.Status.Counts)
			assert.Len(w, w.children, 1)
			keyed := w.launch("c", func(spec *v1alpha1.BatchJobRunSpec) { spec.InstanceKey = "again" })
			assert.NotNil(w, w.currentJob(keyed))
		},
		"a running instance is refused, and another is not": func(w *world) {
			w.job.Spec.ConcurrencyPolicy = v1alpha1.Allow
			first := w.launch("a")
			w.expect(w.launch("b"), v1alpha1.Failed, "AlreadyRunning", "run a is working")
			w.expect(w.launch("c", onDay("2026-12-31")), v1alpha1.Starting, "Starting", "")
			w.expect(first, v1alpha1.Starting, "Starting", "")
		},
		"a new run resumes a failed instance, and the old one keeps its result": func(w *world) {
			first := w.ended("a", v1alpha1.Failed)
			second := w.launch("b")
			w.work(second, 1, v1alpha1.Completed)
			assert.EqualValues(w, 30, second.Status.Counts.Write)
			w.expect(first, v1alpha1.Failed, "BadItem", "step copy: in.csv:7")
			w.edit(first, restart)
			assert.Equal(w, "NOOP", first.Status.ExitStatus.Code)
		},
		"restartable false refuses a restart": func(w *world) {
			w.job.Spec.Restartable = new(false)
			run := w.ended("a", v1alpha1.Failed)
			w.edit(run, restart)
			w.expect(run, v1alpha1.Failed, "NotRestartable", "restartable: false")
		},
		"a deleted ledger fails the run": func(w *world) {
			run := w.launch("a")
			w.work(run, 1, v1alpha1.Started)
			clear(w.ledgers)
			w.settle()
			w.expect(run, v1alpha1.Failed, "LedgerLost", "raise spec.restart")
			w.edit(run, restart)
			assert.NotNil(w, w.currentJob(run))
		},
	})
}

func TestInstancesWithoutParameters(t *testing.T) {
	anonymous := func(story func(*world)) func(*world) {
		return func(w *world) { w.job.Spec.Parameters = nil; story(w) }
	}
	inWorlds(t, map[string]func(*world){
		"each run is its own": anonymous(func(w *world) {
			w.job.Spec.ConcurrencyPolicy = v1alpha1.Allow
			first, second := w.ended("a", v1alpha1.Completed), w.launch("b")
			w.work(second, 1, v1alpha1.Started)
			w.expect(w.launch("c"), v1alpha1.Starting, "Starting", "")
			assert.NotEqual(w, first.Status.Instance, second.Status.Instance)
			assert.Len(w, w.ledgers, 3)
		}),
		"one that failed after writing is taken up by the next run": anonymous(func(w *world) {
			first, second := w.ended("a", v1alpha1.Failed), w.launch("b")
			assert.Equal(w, first.Status.Instance, second.Status.Instance)
			assert.Equal(w, definition.InstanceID(w.job, nil, "", "b"), w.ledger(second).Spec.Execution.InsteadOf)
			w.job.Spec.ConcurrencyPolicy = v1alpha1.Allow
			w.expect(w.launch("c"), v1alpha1.Failed, "AlreadyRunning", "run b")
		}),
		"or by one that was already waiting": anonymous(func(w *world) {
			first, second := w.launch("a"), w.launch("b")
			w.work(first, 1, v1alpha1.Failed)
			assert.Equal(w, first.Status.Instance, second.Status.Instance)
		}),
		"one that reads another file is not": anonymous(func(w *world) {
			w.job.Spec.Parameters = []v1alpha1.Parameter{{Name: "file", Identifying: new(false)}}
			w.job.Spec.Steps[0].Reader = &v1alpha1.Reader{CSV: &options.CSVReader{Path: "/in/$(params.file)"}}
			reading := func(run, file string) *v1alpha1.BatchJobRun {
				launched := w.launch(run, func(spec *v1alpha1.BatchJobRunSpec) { spec.Parameters = map[string]string{"file": file} })
				w.work(launched, 1, v1alpha1.Failed)
				return launched
			}
			first := reading("a", "a.csv")
			assert.NotEqual(w, first.Status.Instance, reading("b", "b.csv").Status.Instance)
			assert.Equal(w, first.Status.Instance, reading("c", "a.csv").Status.Instance)
		}),
		"one that failed before writing is not": anonymous(func(w *world) {
			first := w.launch("a")
			w.work(first, 0, v1alpha1.Failed)
			assert.NotEqual(w, first.Status.Instance, w.launch("b").Status.Instance)
		}),
		"nor is one that was abandoned": anonymous(func(w *world) {
			first := w.ended("a", v1alpha1.Failed)
			w.edit(first, abandon)
			w.work(first, 0, v1alpha1.Abandoned)
			assert.NotEqual(w, first.Status.Instance, w.launch("b").Status.Instance)
		}),
		"a run that finished another's work writes nothing when it is created again": anonymous(func(w *world) {
			w.ended("a", v1alpha1.Failed)
			w.ended("b", v1alpha1.Completed)
			w.runs = nil
			w.pass(time.Minute)
			assert.Equal(w, "NOOP", w.launch("b").Status.ExitStatus.Code)
		}),
	})
}

func TestLifecycle(t *testing.T) {
	inWorlds(t, map[string]func(*world){
		"suspend goes through STOPPING, and clearing it resumes": func(w *world) {
			run := w.launch("a")
			w.work(run, 1, v1alpha1.Started)
			w.edit(run, suspend)
			w.expect(run, v1alpha1.Stopping, "Stopping", "chunk boundary")
			assert.True(w, w.ledger(run).Spec.Execution.Stop)
			w.work(run, 1, v1alpha1.Stopped)
			w.expect(run, v1alpha1.Stopped, "Suspended", "clear spec.suspend")
			w.edit(run, resume)
			w.expect(run, v1alpha1.Starting, "Starting", "")
			assert.False(w, w.ledger(run).Spec.Execution.Stop)
			assert.EqualValues(w, 20, run.Status.Counts.Write)
		},
		"a run that is created suspended starts nothing": func(w *world) {
			run := w.launch("a", suspend)
			w.expect(run, v1alpha1.Stopped, "Suspended", "")
			assert.Empty(w, w.ledgers)
			w.edit(run, resume)
			assert.NotNil(w, w.currentJob(run))
		},
		"a pod lost while stopping is not replaced": func(w *world) {
			run := w.launch("a")
			w.work(run, 1, v1alpha1.Started)
			w.edit(run, suspend)
			w.exit(run, 137, "")
			w.expect(run, v1alpha1.Stopped, "Suspended", "")
			assert.Equal(w, v1alpha1.Stopped, run.Status.Steps[0].BatchStatus)
			assert.False(w, w.ledger(run).Claimed(), "the old pod is fenced")
		},
		"a job that stops itself waits for a restart": func(w *world) {
			run := w.ended("a", v1alpha1.Stopped)
			w.edit(run, suspend)
			w.edit(run, resume)
			w.expect(run, v1alpha1.Stopped, "Stopped", "raise spec.restart")
		},
		"a restart takes the current definition and the first defaults": func(w *world) {
			run := w.ended("a", v1alpha1.Failed)
			w.job.Spec.Pod.Image = "mended:v2"
			w.pass(48 * time.Hour)
			w.expect(run, v1alpha1.Failed, "BadItem", "")
			w.edit(run, restart)
			assert.Nil(w, run.Status.Failure)
			assert.Equal(w, "mended:v2", w.currentJob(run).Spec.Template.Spec.Containers[0].Image)
			assert.Equal(w, "2026-12-30", w.ledger(run).Spec.Execution.Parameters[0].Value)
		},
		"a restart raised while it runs does not hide a later failure": func(w *world) {
			run := w.launch("a")
			w.work(run, 1, v1alpha1.Started)
			w.edit(run, restart)
			w.work(run, 1, v1alpha1.Failed)
			w.expect(run, v1alpha1.Failed, "BadItem", "")
		},
		"restartFrom is for a restart, not for a resume": func(w *world) {
			run := w.ended("a", v1alpha1.Failed)
			w.edit(run, restart, fromCopy)
			assert.Equal(w, "copy", w.ledger(run).Spec.Execution.RestartFrom)
			w.work(run, 1, v1alpha1.Started)
			w.edit(run, suspend)
			w.work(run, 0, v1alpha1.Stopped)
			w.edit(run, resume)
			assert.Empty(w, w.ledger(run).Spec.Execution.RestartFrom)
		},
		"restartFrom outlasts a suspension that came before any runner": func(w *world) {
			run := w.ended("a", v1alpha1.Failed)
			w.edit(run, restart, fromCopy)
			w.edit(run, suspend)
			w.edit(run, resume)
			assert.Equal(w, options.Name("copy"), lastExecution(&run.Status).RestartFrom)
			assert.Equal(w, "copy", w.ledger(run).Spec.Execution.RestartFrom)
		},
		"abandon stops a run and closes its instance": func(w *world) {
			run := w.launch("a")
			w.work(run, 1, v1alpha1.Started)
			w.edit(run, abandon)
			w.expect(run, v1alpha1.Stopping, "Stopping", "")
			w.work(run, 0, v1alpha1.Stopped)
			w.expect(run, v1alpha1.Stopping, "Abandoning", "removes what the instance had staged")
			w.work(run, 0, v1alpha1.Abandoned)
			w.edit(run, restart)
			w.expect(run, v1alpha1.Abandoned, "Abandoned", "")
			w.expect(w.launch("b"), v1alpha1.Failed, "Abandoned", "new spec.instanceKey")
		},
		"a new run can abandon the instance of a deleted one": func(w *world) {
			first := w.ended("a", v1alpha1.Failed)
			w.runs = nil
			second := w.launch("b", abandon)
			w.work(second, 0, v1alpha1.Abandoned)
			w.expect(second, v1alpha1.Abandoned, "Abandoned", "")
			assert.Equal(w, v1alpha1.Abandoned, view.InstanceStatus(w.ledger(first)))
		},
		"an instance is abandoned even if no pod can clear up": func(w *world) {
			run := w.ended("a", v1alpha1.Failed)
			w.edit(run, abandon)
			w.pass(time.Hour)
			w.expect(run, v1alpha1.Abandoned, "Abandoned", "no pod could remove")
			assert.True(w, w.ledger(run).Spec.Abandoned)
		},
		"but not while its files hold the only copy of messages": func(w *world) {
			w.job.Spec.Connections = []v1alpha1.Connection{{Name: "broker", URL: "amqp://localhost"}}
			w.job.Spec.Steps[0].Reader = &v1alpha1.Reader{AMQP: &options.QueueReader{Connection: "broker", Queue: "in"}}
			w.job.Spec.Steps[0].Writers = []v1alpha1.Writer{{JSONL: &options.JSONLWriter{Path: "/out/$(run.name).jsonl"}}}
			run := w.ended("a", v1alpha1.Failed)
			w.edit(run, abandon)
			w.pass(time.Hour)
			w.expect(run, v1alpha1.Failed, "MessagesStaged", "raise spec.restart")
			w.edit(run, restart)
			w.work(run, 0, v1alpha1.Abandoned)
			w.expect(run, v1alpha1.Abandoned, "Abandoned", "")
		},
		"a job that gains a parameter keeps its instances": func(w *world) {
			first := w.ended("a", v1alpha1.Failed)
			w.job.Spec.Parameters = append(w.job.Spec.Parameters, v1alpha1.Parameter{Name: "region", Default: new(options.Template("eu"))})
			second := w.ended("b", v1alpha1.Completed)
			assert.Equal(w, first.Status.Instance, second.Status.Instance)
			assert.Equal(w, "NOOP", w.launch("c").Status.ExitStatus.Code)
			other := w.launch("d", func(spec *v1alpha1.BatchJobRunSpec) { spec.Parameters = map[string]string{"region": "us"} })
			assert.NotEqual(w, first.Status.Instance, other.Status.Instance)
		},
		"status and Jobs stay bounded": func(w *world) {
			run := w.ended("a", v1alpha1.Failed)
			for range 24 {
				w.pass(time.Second)
				w.edit(run, restart)
				w.work(run, 1, v1alpha1.Failed)
				w.exit(run, 1, "")
			}
			assert.Len(w, run.Status.Executions, maxExecutions)
			assert.EqualValues(w, 25, lastExecution(&run.Status).Number)
			assert.Len(w, w.children, keptJobs)
			assert.NotNil(w, w.currentJob(run))
		},
	})
}

func TestJobListsItsLatestUnfinishedInstances(t *testing.T) {
	inWorlds(t, map[string]func(*world){"among others": func(w *world) {
		w.ended("completed", v1alpha1.Completed)
		for day := range 22 {
			w.runs, w.now = nil, w.now.Add(24*time.Hour)
			w.ended(fmt.Sprint("failed-", day), v1alpha1.Failed)
		}
		w.launch("running", onDay("2020-01-01"))
		status := w.job.Status
		assert.EqualValues(w, 22, *status.UnfinishedCount)
		assert.Len(w, status.Unfinished, maxUnfinished)
		assert.Equal(w, "failed-21", status.Unfinished[0].Run)
		assert.Equal(w, "Valid", status.Conditions[0].Reason, "failed runs say nothing about the definition")
	}})
}
