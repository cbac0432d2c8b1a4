package partition

import (
	"cmp"
	"context"

	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/filenotes"
	"github.com/tranche-dev/tranche/internal/ledger"
	"github.com/tranche-dev/tranche/internal/podwork"
)

const defaultPodParallelism = 16

// RunInPods has a cluster run the parts. Work holds what they need to know of the job, and files gets each part's notes.
func (s *Step) RunInPods(ctx context.Context, cluster podwork.Cluster, work *ledger.PodWork, files *filenotes.View) (Tally, error) {
	tally := Tally{failures: map[string]*failure.Failure{}}
	if len(s.Parts) == 0 {
		return tally, nil
	}
	work.Plan, work.Parts = s.Checkpoint.Data.States[PlanState], len(s.Parts)
	work.Parallelism = cmp.Or(max(s.Parallelism, 0), defaultPodParallelism)
	result, err := podwork.Dispatch(ctx, s.Attempt, cluster, s.Checkpoint.Key, work, s.ShowProgress)
	if err != nil {
		return tally, err
	}
	tally.cause = result.Err()
	for i, part := range s.Parts {
		instance, err := cluster.Part(ctx, *work, i)
		if err != nil {
			return tally, err
		}
		tally.Counts = tally.Counts.Plus(instance.Counts())
		if record := instance.Step(s.name()); record != nil {
			files.Add(record.Files)
			s.Journal.Update(func(i *ledger.Instance) {
				i.Step(s.name()).AddNotes(record.Notes...)
				i.Step(s.name()).AddSlots(record.Slots...)
			})
		}
		switch {
		case instance.Status == ledger.Completed:
			tally.completed++
			err = s.AddTotals(ctx, instance.Context)
			if err == nil && work.Start > 1 {
				err = s.Verify(ctx, part, markOf(instance.Context))
			}
		case instance.Status == ledger.Failed && tally.cause == nil: // Otherwise it may be an earlier start's.
			tally.failures[part.Name] = instance.Failure
		}
		if err != nil {
			return tally, err
		}
	}
	s.Journal.Update(func(i *ledger.Instance) {
		i.Step(s.name()).Tally = ledger.PartTally{All: len(s.Parts), Completed: tally.completed}
	})
	s.ShowProgress(tally.Counts, ledger.Progress{Done: int64(tally.completed), Total: int64(len(s.Parts))})
	return tally, nil
}
