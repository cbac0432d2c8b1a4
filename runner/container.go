package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tranche-dev/tranche/internal/graph"
	"github.com/tranche-dev/tranche/internal/ledger"
	"github.com/tranche-dev/tranche/internal/podwork"
)

// Container is an action that has [Launch.Cluster] run a container, at least once.
//
// Any exit code but 0 fails the step. If a transition names that number, it is
// also the step's exit code. A termination message that is a JSON object is added to the job context.
type Container struct {
	Invocation func(ctx context.Context) (ledger.Invocation, error)
}

func (Container) isAction()                      {}
func (Container) outputs() map[string]Rewindable { return nil }
func (Container) traits() graph.Traits {
	return graph.Traits{Kind: graph.Task, Guarantee: AtLeastOnce, Delegates: true}
}

func (c Container) check() error {
	if c.Invocation == nil {
		return errors.New("the container's Invocation is nil")
	}
	return nil
}

func (c Container) work(ctx context.Context, s *stepRun) error {
	if s.e.launch.Cluster == nil {
		return errors.New("a container step runs only on a cluster; an exec step runs a program here")
	}
	invocation, err := c.Invocation(ctx)
	if err != nil {
		return err
	}
	work := &ledger.PodWork{Invocation: &invocation}
	result, err := podwork.Dispatch(ctx, s.e.Attempt, s.e.launch.Cluster, s.checkpoint.Key, work, s.ShowProgress)
	if err := cmp.Or(err, result.Err()); err != nil {
		return err
	}
	message := strings.TrimSpace(result.Message)
	if err := addToContext(s.scope.jobContext, message); err != nil && result.ExitCode == 0 {
		return err
	}
	if result.ExitCode != 0 {
		return s.exitError(result.ExitCode, message, result.LastOutput(s.e.Redact))
	}
	if err := s.assert(ctx); err != nil {
		return err
	}
	next := s.withContexts(s.checkpoint.Data)
	next.Counts = Counts{Commit: 1}
	return s.checkpoint.Seal(ctx, next, nil)
}

func addToContext(to *Context, message string) error {
	if !strings.HasPrefix(message, "{") {
		return nil
	}
	var values entries
	if err := json.Unmarshal([]byte(message), &values); err != nil {
		return fmt.Errorf("the termination message is not a whole JSON object (%w); Kubernetes keeps 4096 bytes of it", err)
	}
	for key, value := range values {
		if err := Put(to, key, value); err != nil {
			return err
		}
	}
	return nil
}

// codedError gives a failed step an exit code.
type codedError struct {
	code string
	// final ends the flow whatever the transitions say.
	final bool
	err   error
}

func (e *codedError) Error() string { return e.err.Error() }
func (e *codedError) Unwrap() error { return e.err }

func (s *stepRun) exitError(code int, message, output string) error {
	text := strings.TrimSuffix(fmt.Sprintf("the container exited with code %d: %s", code, message), ": ")
	if output != "" {
		text += "; its output ends: " + output
	}
	err := errors.New(text)
	for _, t := range s.Transitions {
		if t.ExitCode == strconv.Itoa(code) {
			return &codedError{code: t.ExitCode, err: err}
		}
	}
	return err
}
