package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/tranche-dev/tranche/internal/dryrun"
	"github.com/tranche-dev/tranche/internal/graph"
	"github.com/tranche-dev/tranche/internal/ledger"
	"github.com/tranche-dev/tranche/internal/partition"
)

// Part is one share of a partitioned step.
type Part = partition.Part

// PartWork is what one part does. It shares no component with another part.
type PartWork struct {
	// Do is a chunk step's action, or a tasklet's.
	Do      Action
	Rejects Writer[Reject]
}

// Partitioning splits a step into parts, each with a checkpoint of its own.
//
// The step's chunk size, retry and chunk listeners apply in each part, and so
// listeners are called concurrently. Its skip limit, assertion and step listeners
// apply to the whole. Parts can read the job context, but what they put there is dropped.
type Partitioning struct {
	// Plan is called once. A resumed step has the same parts. It is left out for the reader of a topic, which makes the parts itself.
	Plan func(ctx context.Context) ([]Part, error)
	// Work is also called with the zero Part, to learn where checkpoints live, so it must open nothing.
	Work func(Part) (PartWork, error)
	// Outputs, if set, names the files of the part in [StepFrom], so that two cannot share one.
	Outputs func(ctx context.Context) ([]string, error)
	// Check, if set, looks at all the parts whenever the step starts or resumes, before any of them works.
	// In returns the context in which [StepFrom] gives a part.
	Check func(ctx context.Context, parts []Part, in func(Part) context.Context) error
	// Totals are keys of each part's step context. Add adds a finished part's to the step's own.
	Totals []string
	Add    func(ctx context.Context, key string, total json.RawMessage) error
	// Verify, if set, is asked by a resumed step whether a completed part's input is as it was.
	// The mark is the few bytes that the part left in its step context under [partition.MarkKey].
	Verify func(ctx context.Context, part Part, mark []byte) error
	// Parallelism is how many parts work at once. Default 4, or 16 in pods.
	Parallelism int
	// InPods hands the parts to [Launch.Cluster], if there is one.
	InPods bool
}

// Partition returns an action that runs the parts. One that fails does not end
// the others, and a restart runs only those that have not completed.
func Partition(p Partitioning) Action {
	parted := &partitioned{Partitioning: p}
	parted.sample = sync.OnceValues(func() (worker, error) {
		if p.Work == nil || p.Totals != nil && p.Add == nil {
			return nil, errors.New("a partitioned step needs Work, and Add for its Totals")
		}
		work, err := p.Work(Part{})
		if err != nil {
			return nil, err
		}
		sample, works := work.Do.(worker)
		if _, nested := sample.(*partitioned); !works || nested || sample.traits().Delegates {
			return nil, errors.New("a part must be a chunk step or a tasklet")
		}
		parted.reserves, parted.rejects = len(work.reservers()) > 0, work.Rejects
		if err := sample.check(); err != nil {
			return nil, err
		}
		return sample, parted.checkPlan(sample)
	})
	return parted
}

type partitioned struct {
	Partitioning
	sample func() (worker, error)
	// reserves says that the sample has a [Reserver].
	reserves bool
	// rejects are the sample's, and heir is its reader if that makes the parts.
	rejects Writer[Reject]
	heir    divisible
}

func (*partitioned) isAction()                      {}
func (*partitioned) outputs() map[string]Rewindable { return nil }

func (p *partitioned) check() error {
	_, err := p.sample()
	return err
}

// traits are those of a part. The plan is kept beside the parts' checkpoints, which mean nothing without it.
func (p *partitioned) traits() graph.Traits {
	sample, _ := p.sample()
	traits := sample.traits()
	traits.Kind, traits.Delegates, traits.Stages, traits.Drains = graph.Parts, true, false, false
	return traits
}

func (p *partitioned) finishers() finishers {
	sample, _ := p.sample()
	return (&node{worker: sample}).finishers()
}

func (p *partitioned) work(ctx context.Context, s *stepRun) error {
	s.rollbacks = 0 // The parts count their own.
	if s.e.Fail != nil && s.checkpoint.Sequence() == 0 {
		return s.e.Fail
	}
	parts, err := p.plan(ctx, s)
	if err == nil && s.e.Fail == nil {
		err = p.reserveFiles(ctx, s, parts)
	}
	if err != nil {
		return err
	}
	step := &partition.Step{
		Attempt: s.e.Attempt, Engine: partEngine{p, s}, Checkpoint: s.checkpoint, InStore: s.Store != nil,
		Parts: parts, Parallelism: p.Parallelism, Kept: p.kept(),
	}
	if dryrun.On(ctx) { // As for the branches of a split.
		step.Parallelism = 1
	}
	var tally partition.Tally
	if cluster := s.e.launch.Cluster; p.InPods && cluster != nil {
		work := &ledger.PodWork{Parameters: s.e.launch.Parameters, Context: s.scope.jobContext.All(), State: s.e.info().State}
		tally, err = step.RunInPods(ctx, cluster, work, s.scope.files)
	} else {
		tally, err = step.RunHere(ctx)
	}
	s.exposed = tally.Visible
	if err == nil {
		err = step.Verdict(tally, s.Skip.Limit)
	}
	if err == nil {
		err = s.assert(ctx)
	}
	if err != nil {
		return err
	}
	next := s.withContexts(s.checkpoint.Data)
	next.Counts, next.Progress = tally.Counts, Progress{Done: 1, Total: 1}
	if next.States, err = p.lastStates(ctx, s); err != nil {
		return err
	}
	return s.sealWithFinishers(ctx, next, parts)
}

func (p *partitioned) plan(ctx context.Context, s *stepRun) (parts []Part, err error) {
	if saved := s.checkpoint.Data.States[partition.PlanState]; saved != nil {
		parts, err = partition.Unpack(saved)
		if err == nil && s.e.Fail == nil && p.heir != nil {
			_, err = p.divide(ctx, s, parts, true)
		}
		if err == nil && s.e.Fail == nil && !slices.Equal(s.checkpoint.Data.Stagings, s.stagings) {
			err = s.checkpoint.Save(ctx, s.withContexts(s.checkpoint.Data)) // It must know of a staging before any part uses it.
		}
		if err != nil {
			return nil, err
		}
		return parts, p.checkInput(ctx, s, parts)
	}
	if p.heir != nil {
		parts, err = p.divide(ctx, s, nil, false)
	} else {
		err = s.retry.Do(ctx, func() (err error) { parts, err = p.Plan(ctx); return err })
	}
	if err != nil {
		return nil, err
	}
	outputs := func(part Part) ([]string, error) {
		if p.Outputs == nil {
			return nil, nil
		}
		return p.Outputs(s.asPart(ctx, part))
	}
	if err := partition.Check(parts, outputs); err != nil {
		return nil, WithReason(ReasonInvalidJob, err)
	}
	if err := p.checkInput(ctx, s, parts); err != nil {
		return nil, err
	}
	packed, err := partition.Pack(parts, s.Store == nil || p.InPods)
	if err != nil {
		return nil, err
	}
	for _, key := range p.Totals {
		if err := p.Add(ctx, key, nil); err != nil {
			return nil, err
		}
	}
	return parts, s.checkpoint.Save(ctx, s.withContexts(s.checkpoint.Data.WithStates(map[string]State{partition.PlanState: packed})))
}

func (p *partitioned) checkInput(ctx context.Context, s *stepRun, parts []Part) error {
	if p.Check != nil && s.e.Fail == nil {
		return s.retry.Do(ctx, func() error {
			return p.Check(ctx, parts, func(part Part) context.Context { return s.asPart(ctx, part) })
		})
	}
	return nil
}

func (s *stepRun) asPart(ctx context.Context, part Part) context.Context {
	scope := *s.scope
	scope.step = func() StepInfo { return StepInfo{Name: s.Name, Visit: s.checkpoint.Key.Visit, Part: part} }
	return scope.within(ctx)
}

// kept are the keys of a part's context that outlast it.
func (p *partitioned) kept() []string { return append(slices.Clip(p.Totals), partition.MarkKey) }

// reserveFiles holds the files of all parts, since those in other pods know nothing of the run's.
func (p *partitioned) reserveFiles(ctx context.Context, s *stepRun, parts []Part) error {
	if !p.reserves {
		return nil
	}
	for _, part := range parts {
		work, err := p.Work(part)
		for _, reserver := range work.reservers() {
			if err == nil {
				err = s.retry.Do(ctx, func() error { return reserver.Reserve(s.asPart(ctx, part)) })
			}
		}
		if err != nil {
			return fmt.Errorf("part %q: %w", part.Name, err)
		}
	}
	return nil
}

func (w PartWork) reservers() (reservers []Reserver) {
	if task, ok := w.Do.(task); ok {
		if reserver, ok := As[Reserver](task.tasklet); ok {
			return []Reserver{reserver}
		}
	}
	worker, works := w.Do.(worker)
	if !works {
		return nil
	}
	for _, output := range (&node{Step: &Step{Skip: Skip{Rejects: w.Rejects}}, worker: worker}).outputs() {
		if reserver, ok := As[Reserver](output); ok {
			reservers = append(reservers, reserver)
		}
	}
	return reservers
}
