package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/graph"
	"github.com/tranche-dev/tranche/internal/ledger"
)

// ExitTimeout is the exit code of a [Wait] whose time is up.
const ExitTimeout = "TIMEOUT"

const (
	defaultWaitInterval = 10 * time.Second
	// leastLookTime is what a look gets however late it begins, so that the last one counts.
	leastLookTime = 15 * time.Second
)

// Awaited is something that a step can wait for.
type Awaited interface {
	// Describe names it, to follow the words "waiting for".
	Describe(ctx context.Context) (string, error)
	// Look reports whether it is there, and changes nothing. Waiting goes on after a [Transient] error.
	Look(ctx context.Context) (bool, error)
}

// Wait is an action that looks for something until it is there.
//
// When the time is up, the step fails with [ReasonWaitTimedOut] and [ExitTimeout]. That
// ends the job, unless a transition matches the code with a pattern other than "*".
type Wait struct {
	For Awaited
	// Timeout counts from the step's start. A recovery keeps that, and a restart does not.
	Timeout time.Duration
	// Interval is the pause between two looks. Default ten seconds.
	Interval time.Duration
}

func (Wait) isAction()                      {}
func (Wait) outputs() map[string]Rewindable { return nil }
func (Wait) traits() graph.Traits {
	return graph.Traits{Kind: graph.Task, Guarantee: ExactlyOnce, OnlyLooks: true}
}

func (w Wait) check() error {
	if w.For == nil || w.Timeout <= 0 || w.Interval < 0 {
		return errors.New("a wait needs something to wait for, a timeout above zero, and an interval that is not negative")
	}
	return nil
}

func (w Wait) work(ctx context.Context, s *stepRun) error {
	waiting, cancel := Stoppable(ctx)
	defer cancel()
	if err := w.await(waiting, s); err != nil {
		return cmp.Or(s.e.Pause(ctx), err)
	}
	if err := s.assert(ctx); err != nil {
		return err
	}
	return s.checkpoint.Seal(ctx, s.withContexts(s.checkpoint.Data), nil)
}

func (w Wait) await(ctx context.Context, s *stepRun) error {
	what, err := w.For.Describe(ctx)
	if err != nil {
		return err
	}
	state := ledger.Wait{For: failure.Clip(s.e.Redact(what)), Since: time.Now(), Until: s.e.Journal.Step(s.Name).Started.Add(w.Timeout)}
	s.showWait(state)
	for {
		there, err := w.look(ctx, state.Until)
		switch {
		case there && err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil && !IsTransient(err):
			return err
		}
		problem := ""
		if err != nil {
			problem = failure.Clip(s.e.Redact(err.Error()))
		}
		left := time.Until(state.Until)
		if left <= 0 {
			return w.timedOut(s, state.For, problem)
		}
		// An outage's errors differ in details such as ports, and each change costs a write of the ledger.
		if (problem == "") != (state.Problem == "") {
			state.Problem = problem
			s.showWait(state)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(cmp.Or(w.Interval, defaultWaitInterval), left)):
		}
	}
}

func (w Wait) look(ctx context.Context, until time.Time) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, max(time.Until(until), leastLookTime))
	defer cancel()
	there, err := w.For.Look(ctx)
	if err != nil && ctx.Err() != nil {
		return false, Transient(errors.New("no answer came in time"))
	}
	return there, err
}

func (s *stepRun) showWait(state ledger.Wait) {
	log := s.scope.log.With("for", state.For, "until", state.Until.UTC().Format(time.RFC3339))
	if state.Problem != "" {
		log.Warn("still waiting", "error", state.Problem)
	} else {
		log.Info("waiting")
	}
	s.e.Journal.Update(func(i *Instance) { i.Step(s.Name).Wait = &state })
}

// timedOut ends the job unless a transition was written for this case: "*" is meant for going on after a success.
func (w Wait) timedOut(s *stepRun, what, problem string) error {
	message := fmt.Sprintf("waited %s for %s", w.Timeout, what)
	if problem != "" {
		message += "; at the last look: " + problem
	}
	t, matched := graph.Best(s.Transitions, ExitTimeout)
	handled := matched && (strings.Trim(t.ExitCode, "*") != "" || t.End == EndFail)
	return &codedError{code: ExitTimeout, final: !handled, err: WithReason(ReasonWaitTimedOut, errors.New(message))}
}
