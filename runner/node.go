package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tranche-dev/tranche/internal/attempt"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/graph"
	"github.com/tranche-dev/tranche/internal/ledger"
)

// node is a step in its place in the job's graph.
type node struct {
	*Step
	*graph.Node
	// worker is nil for deciders and splits, which have no record.
	worker worker
	// listeners are the job's and the step's own.
	listeners []Listener
}

// linked is a job whose steps are checked and linked.
type linked struct {
	*graph.Graph
	nodes map[string]*node
}

func (j *Job) link(launch *Launch) (l linked, err error) {
	if j.Name == "" {
		return l, errors.New("the job has no name")
	}
	l.nodes = map[string]*node{}
	steps, err := l.describe(j.Steps, j.Listeners, launch.Redact)
	if err == nil {
		l.Graph, err = graph.New(steps)
	}
	if err != nil {
		return l, err
	}
	for name, n := range l.nodes {
		n.Node = l.ByName[name]
	}
	if launch.RestartFrom != "" && l.nodes[launch.RestartFrom] == nil {
		return l, fmt.Errorf("restartFrom: job %q has no step %q", j.Name, launch.RestartFrom)
	}
	return l, nil
}

// describe adds a node for each step, and returns what the graph needs to know of them.
func (l linked) describe(steps []Step, jobListeners []Listener, redact func(string) string) (all []graph.Step, err error) {
	for i := range steps {
		n := &node{Step: &steps[i], listeners: slices.Concat(jobListeners, steps[i].Listeners)}
		n.worker, _ = n.Do.(worker)
		if err := n.check(); err != nil {
			return nil, fmt.Errorf("step %q: %w", n.Name, err)
		}
		step := graph.Step{
			Name: n.Name, Transitions: n.Transitions, AllowStartIfComplete: n.AllowStartIfComplete, Pins: n.Pins, Load: n.Load,
			Retry: attempt.Policy{Retry: n.Retry, OnRetry: n.onRetry(redact)}, Rejects: n.Skip.Rejects != nil,
		}
		if n.worker != nil {
			step.Traits = n.worker.traits()
		}
		branches, _ := n.Do.(split)
		for _, branch := range branches {
			described, err := l.describe(branch, jobListeners, redact)
			if err != nil {
				return nil, err
			}
			step.Split = append(step.Split, described)
		}
		l.nodes[n.Name], all = n, append(all, step)
	}
	return all, nil
}

func (n *node) check() error {
	_, decides := n.Do.(decider)
	branches, splits := n.Do.(split)
	_, parted := n.Do.(*partitioned)
	switch {
	case n.Do == nil:
		return errors.New("it has no action")
	case parted && n.Skip.Rejects != nil:
		return errors.New("each part needs rejects of its own, in its PartWork")
	case decides && len(n.Transitions) == 0:
		return errors.New("a decider needs transitions")
	case splits && len(branches) == 0:
		return errors.New("a split needs at least one flow")
	case min(n.ChunkSize, n.StartLimit, n.Retry.MaxAttempts) < 0 || min(n.Retry.Backoff, n.Retry.MaxBackoff) < 0:
		return errors.New("the chunk size, start limit and retry settings must not be negative")
	case n.worker != nil:
		return n.worker.check()
	}
	return nil
}

func (n *node) onRetry(redact func(string) string) func(context.Context, int, time.Duration, error) error {
	return func(ctx context.Context, try int, wait time.Duration, err error) error {
		Logger(ctx).Warn("retrying", "attempt", try, "wait", wait.Round(time.Millisecond), "error", redact(err.Error()))
		return failure.Guard(func() error {
			for _, listener := range slices.Backward(n.listeners) {
				if listener.OnRetry != nil {
					listener.OnRetry(ctx, try, err)
				}
			}
			return nil
		})
	}
}

// outputs returns everything that a step stages, its rejects included.
func (n *node) outputs() map[string]Rewindable {
	outputs := map[string]Rewindable{}
	maps.Copy(outputs, n.worker.outputs())
	if rejects, ok := As[Rewindable](n.Skip.Rejects); ok {
		outputs[ledger.RejectsState] = rejects
	}
	return outputs
}

// eachOutput calls do for each output that has a state, in a fixed order.
func (n *node) eachOutput(states map[string]State, do func(Rewindable, State) error) error {
	outputs := n.outputs()
	for _, name := range volatileFirst(outputs) {
		if state := states[name]; state != nil {
			if err := failure.Guard(func() error { return do(outputs[name], state) }); err != nil {
				return err
			}
		}
	}
	return nil
}

type (
	// Transition says what follows a step's exit code.
	Transition = graph.Transition
	// Ending is a way in which a transition ends a flow.
	Ending = graph.Ending
)

// The endings. EndStop stops the flow until a restart.
const (
	EndComplete = graph.EndComplete
	EndFail     = graph.EndFail
	EndStop     = graph.EndStop
)

type decider func(context.Context) (string, error)

func (decider) isAction() {}

// Decide returns an action that only gives an exit code to its step's
// transitions. [StepFrom] describes the step before it. A recovery keeps the
// decision and a restart makes it again.
func Decide(decide func(ctx context.Context) (exitCode string, err error)) Action {
	return decider(decide)
}

type split [][]Step

func (split) isAction() {}

// Split returns an action that runs flows at the same time and waits for all of
// them. Its transitions match the worst of their statuses.
func Split(branches ...[]Step) Action { return split(branches) }
