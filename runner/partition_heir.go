package runner

import (
	"context"
	"errors"

	"github.com/tranche-dev/tranche/internal/dryrun"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/inherit"
	"github.com/tranche-dev/tranche/internal/ledger"
)

// divisible is an [Heir] whose input parts can share, such as the reader of a topic. It plans them
// itself, and finds its own in [StepFrom]. Its methods are called on a closed stream.
type divisible interface {
	Heir
	Archiver
	// Divide follows Inherit for the whole step. It returns the parts, and the memory from which they begin.
	// If they have begun, it returns a memory only if they must begin again.
	Divide(ctx context.Context, begun bool) (memory State, parts []Part, err error)
	// Join returns a memory with the states of its parts added. A step without a [Store] gives it neither.
	Join(ctx context.Context, memory State, parts []State) (State, error)
}

// heirWorker is what a partitioned step needs of its sample to inherit for all its parts.
type heirWorker interface {
	worker
	chunkWorker
	effects() Effects
	replacing() int
	legacy(ctx context.Context, s *stepRun, heir Heir) inherit.Reader
}

var _ heirWorker = (*ChunkStep[int, int])(nil)

// checkPlan makes sure that the parts come from one place, and notes a reader that is that place.
func (p *partitioned) checkPlan(sample worker) error {
	if chunks, ok := sample.(heirWorker); ok {
		p.heir, _ = As[divisible](chunks.input())
		if p.heir != nil && len((&node{worker: sample}).finishers().names()) > 0 && chunks.replacing() > 0 {
			return errors.New("a part's files would appear before the rows of an atomic writer, and no later run could go on from both; " +
				"remove partition, or set atomic: false")
		}
	}
	if (p.heir == nil) == (p.Plan == nil) {
		return errors.New("a partitioned step needs a Plan, unless its reader divides its own input")
	}
	return nil
}

// divide takes the input over for the whole step, and plans its parts, unless they have begun as planned earlier.
func (p *partitioned) divide(ctx context.Context, s *stepRun, planned []Part, begun bool) (parts []Part, err error) {
	sample, _ := p.sample()
	chunks := sample.(heirWorker)
	s.setInfo(func(info *StepInfo) { info.Effects = chunks.effects() })
	if s.Store == nil {
		return p.divideInLog(ctx, s, begun)
	}
	shared := s.scope.shared
	if err := s.transient.Do(ctx, func() error { return shared.TakeOver(ctx, chunks.legacy(ctx, s, p.heir)) }); err != nil {
		return nil, err
	}
	if begun && !shared.HasTurn() && len(s.stagings) > 0 {
		return nil, failure.Errorf(ReasonInputChanged, "another run has taken over the input of step %q, "+
			"so the rows that this one has staged are outdated; abandon it, or restart it with restartFrom: %[1]s", s.Name)
	}
	var memory State
	err = s.transient.Do(ctx, func() (err error) { memory, parts, err = p.heir.Divide(ctx, begun && shared.HasTurn()); return err })
	if begun {
		parts = planned
	}
	if err != nil || memory == nil {
		return parts, err
	}
	names := make([]string, len(parts))
	for i, part := range parts {
		names[i] = part.Name
	}
	return parts, shared.BeginTurn(ctx, memory, names)
}

// divideInLog is for a step without a store, whose parts each keep their own share of its [InputLog].
func (p *partitioned) divideInLog(ctx context.Context, s *stepRun, begun bool) (parts []Part, err error) {
	sample, _ := p.sample()
	// The sample's writers publish what other runs have left. The step's own parts do that themselves.
	as := &node{Node: s.Node, Step: &Step{Name: s.Name, Skip: Skip{Rejects: p.rejects}}, worker: sample}
	whole := &stepRun{node: as, e: s.e, checkpoint: s.checkpoint, scope: s.scope, transient: s.transient}
	for behind := !begun; ; behind = true {
		if behind {
			if err := whole.catchUp(ctx); err != nil {
				return nil, err
			}
		}
		err = s.transient.Do(ctx, func() (err error) { _, parts, err = p.heir.Divide(ctx, begun); return err })
		if !errors.Is(err, ErrOvertaken) || dryrun.On(ctx) {
			return parts, err
		}
	}
}

// lastStates returns what the step keeps once its parts have completed: its reader's state, as if it had read for them all.
func (p *partitioned) lastStates(ctx context.Context, s *stepRun) (map[string]State, error) {
	if p.heir == nil {
		return nil, nil
	}
	sample, _ := p.sample()
	var state State
	err := s.transient.Do(ctx, func() (err error) {
		if s.Store == nil {
			state, err = p.heir.Join(ctx, nil, nil)
		} else {
			state, err = s.scope.shared.Gather(ctx, sample.(heirWorker).legacy(ctx, s, p.heir))
		}
		return err
	})
	return map[string]State{ledger.ReaderState: state}, err
}
