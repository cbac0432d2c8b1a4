package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tranche-dev/tranche/internal/filenotes"
	"github.com/tranche-dev/tranche/internal/inherit"
	"github.com/tranche-dev/tranche/internal/ledger"
	"github.com/tranche-dev/tranche/internal/partition"
)

// partLaunch is what sets a part's launch apart.
type partLaunch struct {
	Part
	// visit and start are the step's.
	visit, start int
	// loadID is set for a part in a pod of its own.
	loadID string
	// context and state are the job's, as the step found them.
	context entries
	state   map[string]string
	// notes are the run's, for a part in a pod of its own.
	notes []filenotes.Note
	skips partition.Skips
	// place is in the run's trace, for a part in a pod of its own.
	place spanPlace
	// writers is the step's digest of them, and confirmed are the codes that the user has given its run.
	writers   string
	confirmed []string
}

func (e *execution) part() Part {
	if e.launch.part == nil {
		return Part{}
	}
	return e.launch.part.Part
}

// partJob returns the job that does one part of a step.
func (p *partitioned) partJob(job *Job, step *Step, part Part) (*Job, error) {
	work, err := p.Work(part)
	if err != nil {
		return nil, fmt.Errorf("part %q: %w", part.Name, err)
	}
	listeners := slices.Concat(job.Listeners, step.Listeners)
	for i := range listeners {
		l := &listeners[i]
		l.BeforeJob, l.AfterJob, l.BeforeStep, l.AfterStep = nil, nil, nil, nil
	}
	return &Job{Name: job.Name, Steps: []Step{{
		Name: step.Name, Do: work.Do, ChunkSize: step.ChunkSize, Retry: step.Retry, Listeners: listeners,
		Skip: Skip{Limit: step.Skip.Limit, Rejects: work.Rejects}, Promote: Promotion{Keys: p.kept()},
	}}}, nil
}

// partEngine implements [partition.Engine].
type partEngine struct {
	*partitioned
	*stepRun
}

func (p partEngine) RunPart(ctx context.Context, part Part, on Ledger, observe func(Instance), skips partition.Skips) (Instance, error) {
	job, err := p.partJob(p.e.job, p.Step, part)
	if err != nil {
		return Instance{}, err
	}
	launch := p.e.launch
	launch.Token, launch.RestartFrom, launch.InsteadOf, launch.afresh = "", "", "", false
	launch.Instance, launch.Ledger, launch.Observe, launch.parent = p.e.Key.Instance, on, observe, p.stepRun
	launch.part = &partLaunch{
		Part: part, visit: p.checkpoint.Key.Visit, context: p.scope.jobContext.All(), state: p.e.info().State, skips: skips,
		writers: p.writersDigest(), start: p.e.Journal.Step(p.Name).Starts,
	}
	p.e.Journal.Read(func(i *Instance) { launch.part.confirmed = i.Confirmed })
	return job.Run(ctx, launch)
}

func (p partEngine) AddTotals(ctx context.Context, part entries) error {
	return forward(p.Totals, func(key *string) error { return p.Add(ctx, *key, part[*key]) })
}

func (p partEngine) Count(ctx context.Context, part entries, next position) error {
	err := p.AddTotals(ctx, part)
	if err == nil {
		err = p.checkpoint.Save(p.e.WithGrace(ctx), p.withContexts(next))
	}
	if err != nil {
		p.restoreContexts(p.checkpoint.Data)
	}
	return err
}

func (p partEngine) Verify(ctx context.Context, part Part, mark []byte) error {
	if verify := p.Partitioning.Verify; verify != nil && mark != nil && p.e.Fail == nil {
		return p.retry.Do(ctx, func() error { return verify(ctx, part, mark) })
	}
	return nil
}

// RunPart runs one part of some pod work in a pod of its own. The launch has that part's
// ledger, run is the instance that holds the work, and skipped is what the other parts are known to have skipped.
func (j *Job) RunPart(ctx context.Context, launch Launch, run *Instance, work ledger.PodWork, index int, skipped int64) (Instance, error) {
	steps, err := j.link(&Launch{})
	if err != nil {
		return Instance{}, err
	}
	parts, err := partition.Unpack(work.Plan)
	if err != nil {
		return Instance{}, err
	}
	n := steps.nodes[work.Step]
	if n == nil || index < 0 || index >= len(parts) {
		return Instance{}, fmt.Errorf("job %q has no step %q with a part %d", j.Name, work.Step, index)
	}
	p, ok := n.Do.(*partitioned)
	if !ok {
		return Instance{}, fmt.Errorf("step %q is not partitioned", n.Name)
	}
	job, err := p.partJob(j, n.Step, parts[index])
	if err != nil {
		return Instance{}, err
	}
	launch.part = &partLaunch{
		Part: parts[index], visit: work.Visit, context: work.Context, state: work.State, loadID: cmp.Or(run.Continues, launch.Instance),
		skips: func(int64) int64 { return skipped }, writers: inherit.OwnerOf(n.Node).Writers, confirmed: run.Confirmed,
		start: work.Start,
	}
	launch.Instance, launch.Parameters = work.Instance, work.Parameters
	launch.part.notes, _ = filenotes.ForPodWork(run, work.ID)
	launch.part.place, _ = placeOfRun(run).ofPodWork(run, work.ID)
	return job.Run(ctx, launch)
}
