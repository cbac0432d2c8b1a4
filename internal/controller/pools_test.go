package controller

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
)

const overlapping = "concurrencyPolicy: Allow"

func (w *world) queue(job string, names ...string) (runs []*v1alpha1.BatchJobRun) {
	for _, name := range names {
		w.pass(time.Second)
		runs = append(runs, w.launch(name, of(job)))
	}
	return runs
}

func (w *world) expectWorking(want ...string) {
	w.Helper()
	var names []string
	for _, run := range w.runs {
		if atWork(run) {
			names = append(names, run.Name)
		}
	}
	require.ElementsMatch(w, want, names)
}

func TestPools(t *testing.T) {
	inWorlds(t, map[string]func(*world){
		"runs of several jobs wait in order, with no pod and no deadline": func(w *world) {
			x := w.add("x", overlapping, "pools: [{name: db, size: 2}]", "activeDeadlineSeconds: 60")
			w.add("w", overlapping, "pools: [{name: db, size: 5}]")
			first := w.queue("w", "d", "c")
			later := slices.Concat(w.queue("x", "b"), w.queue("w", "a"))
			w.work(first[0], 1, v1alpha1.Started)
			w.work(first[1], 1, v1alpha1.Started)
			w.pass(time.Hour)
			w.expect(later[0], v1alpha1.Starting, "WaitingForPool", "waiting for a slot in pool db")
			assert.Len(w, w.ledgers, 2)
			assert.Equal(w, []int32{0, 1}, []int32{*x.Status.Active, *x.Status.Waiting})
			assert.Equal(w, "b: waiting for a slot in pool db", x.Status.WaitingFor)
			w.work(first[0], 1, v1alpha1.Failed)
			w.expectWorking("c", "b")
			w.edit(first[0], restart)
			w.runs = slices.DeleteFunc(w.runs, func(run *v1alpha1.BatchJobRun) bool { return run == first[1] })
			w.settle()
			w.expectWorking("b", "a")
			w.edit(later[1], suspend)
			w.expectWorking("b", "d")
		},
		"a run that needs two pools is not overtaken for ever": func(w *world) {
			w.add("x", overlapping, "pools: [{name: a, size: 1}]")
			w.add("w", overlapping, "pools: [{name: b, size: 1}]")
			w.add("both", "pools: [{name: b, size: 1}, {name: a, size: 1}]")
			first := slices.Concat(w.queue("x", "x1"), w.queue("w", "y1"), w.queue("both", "both"), w.queue("x", "x2"), w.queue("w", "y2"))
			w.expect(first[2], v1alpha1.Starting, "WaitingForPool", "a slot in pool a and in pool b")
			w.work(first[0], 1, v1alpha1.Completed)
			w.expectWorking("y1")
			w.work(first[1], 1, v1alpha1.Completed)
			w.expectWorking("both")
			w.work(first[2], 1, v1alpha1.Completed)
			w.expectWorking("x2", "y2")
		},
		"one that waits for its turn or for a job takes no slot": func(w *world) {
			w.add("x", "pools: [{name: db, size: 2}]")
			w.add("w", "pools: [{name: db, size: 2}]", byDay, afterLoad)
			w.add("z", "pools: [{name: db, size: 2}]")
			w.queue("w", "y1")
			w.queue("x", "x1", "x2")
			w.queue("z", "z1")
			w.expectWorking("x1", "z1")
		},
		"edits count at once, also for runs at work": func(w *world) {
			x := w.add("x", overlapping)
			w.queue("x", "a", "b")
			x.Spec.Pools = []v1alpha1.Pool{{Name: "db", Size: 2}}
			w.queue("x", "c", "d")
			w.expectWorking("a", "b")
			x.Spec.Pools[0].Size = 3
			w.settle()
			w.expectWorking("a", "b", "c")
			x.Spec.Pools = nil
			w.settle()
			w.expectWorking("a", "b", "c", "d")
		},
		"a job step needs the slots of the job that it runs": func(w *world) {
			w.add("x", "pools: [{name: db, size: 1}]")
			w.job.Spec.Steps = []v1alpha1.Step{{Name: "child", Job: &v1alpha1.JobStep{Name: "x"}}}
			w.queue("load", "parent")
			w.queue("x", "own")
			w.expectWorking("parent")
		},
	})
}

func TestPoolsAreNeverOverfullNorStuck(t *testing.T) {
	stories := map[string]func(*world){}
	for seed := range uint64(8) {
		stories[fmt.Sprint("seed ", seed)] = func(w *world) {
			random, sizes := rand.New(rand.NewPCG(seed, 0)), map[options.Name]int{"a": 1, "b": 2, "c": 3}
			for i, pools := range []string{"{name: a, size: 1}, {name: b, size: 2}", "{name: c, size: 3}, {name: a, size: 1}", "{name: b, size: 2}, {name: c, size: 3}"} {
				w.add(fmt.Sprint("j", i), overlapping, "pools: ["+pools+"]")
			}
			for i := range 12 {
				w.queue(fmt.Sprint("j", random.IntN(3)), fmt.Sprint("run-", i))
			}
			for slices.ContainsFunc(w.runs, func(run *v1alpha1.BatchJobRun) bool { return !finished(run) }) {
				working, used := slices.Concat(w.working("j0"), w.working("j1"), w.working("j2")), map[options.Name]int{}
				require.NotEmpty(w, working)
				for _, run := range working {
					for _, pool := range poolsOf(w.jobNamed(run.Spec.JobName)) {
						used[pool]++
						require.LessOrEqual(w, used[pool], sizes[pool])
					}
				}
				if run := working[random.IntN(len(working))]; random.IntN(4) == 0 {
					w.work(run, 1, v1alpha1.Failed)
					w.edit(run, restart)
				} else {
					w.work(run, 1, v1alpha1.Completed)
				}
			}
		}
	}
	inWorlds(t, stories)
}
