package controller

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
)

// A run asks for its slots in its open execution, once nothing else holds it back, and is admitted there to all at once.
// So no run has one slot while it waits for another, and a slot is free the moment its execution ends or its run is deleted.

// hasSlots reports whether the run has been admitted to the pools of its job, and of those that its steps run. If not, it asks.
func (p *planner) hasSlots(execution *v1alpha1.ExecutionStatus) bool {
	if p.run.Spec.Rejects { // That reads a file.
		return true
	}
	for _, job := range p.resolved.whole.Jobs() {
		execution.Pools = append(execution.Pools, poolsOf(job)...)
	}
	execution.Pools = slices.Compact(slices.Sorted(slices.Values(execution.Pools)))
	if len(execution.Pools) == 0 {
		return true
	}
	asked := openExecution(&p.run.Status)
	execution.Admitted = asked != nil && asked.Admitted && slices.Equal(asked.Pools, execution.Pools)
	if !execution.Admitted {
		names := make([]string, len(execution.Pools))
		for i, pool := range execution.Pools {
			names[i] = "pool " + string(pool)
		}
		p.note = note{v1alpha1.ReasonWaitingForPool, "waiting for a slot in " + strings.Join(names, " and in ")}
	}
	return execution.Admitted
}

func poolsOf(job *v1alpha1.BatchJob) (names []options.Name) {
	for _, pool := range job.Spec.Pools {
		names = append(names, pool.Name)
	}
	return names
}

func wantsSlots(run *v1alpha1.BatchJobRun) bool {
	open := openExecution(&run.Status)
	return open != nil && len(open.Pools) > 0 && !open.Admitted && run.DeletionTimestamp == nil
}

// planPools returns the runs of a namespace that may be admitted now. It changes nothing.
func planPools(jobs []*v1alpha1.BatchJob, runs []*v1alpha1.BatchJobRun) (admitted []*v1alpha1.BatchJobRun) {
	sizes, declared := map[options.Name]int32{}, map[string][]options.Name{}
	for _, job := range jobs {
		declared[job.Name] = poolsOf(job)
		for _, pool := range job.Spec.Pools {
			sizes[pool.Name] = min(pool.Size, cmp.Or(sizes[pool.Name], pool.Size))
		}
	}
	used := map[options.Name]int32{}
	var waiting []*v1alpha1.BatchJobRun
	for _, run := range runs {
		switch open := openExecution(&run.Status); {
		case open == nil || run.DeletionTimestamp != nil || run.Spec.Rejects:
		case wantsSlots(run):
			waiting = append(waiting, run)
		case open.Admitted || atWork(run): // It may have begun before its job had the pool.
			for _, pool := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(open.Pools, declared[run.Spec.JobName])))) {
				used[pool]++
			}
		}
	}
	slices.SortFunc(waiting, func(a, b *v1alpha1.BatchJobRun) int {
		return cmp.Or(openExecution(&a.Status).StartTime.Compare(openExecution(&b.Status).StartTime.Time), inOrder(a, b))
	})
	reserved := map[options.Name]int32{}
	for _, run := range waiting {
		pools := openExecution(&run.Status).Pools
		if !slices.ContainsFunc(pools, func(pool options.Name) bool { return used[pool]+reserved[pool] >= sizes[pool] }) {
			admitted = append(admitted, run)
			for _, pool := range pools {
				used[pool]++
			}
			continue
		}
		// Later runs leave room for one that must wait, or a run that needs several pools could wait for ever.
		// One slot is enough for that, however many wait.
		for _, pool := range pools {
			reserved[pool] = 1
		}
	}
	return admitted
}
