// Package podwork hands a step's parts, or its container, to other pods and waits for them.
package podwork

import (
	"cmp"
	"context"
	"strings"

	"github.com/tranche-dev/tranche/internal/attempt"
	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/ledger"
)

// Result is how the pods ended.
type Result struct {
	// Stopped is set if they were ended because the run is.
	Stopped bool
	// Failure is set if they could not start, or kept being lost.
	Failure *failure.Failure
	// ExitCode and Message are a container's.
	ExitCode int
	Message  string
	// Output is the end of its log, if it failed. Its secrets are not yet masked.
	Output string
}

// maxOutput leaves room for the rest of a failure's message.
const maxOutput = 1500

// LastOutput returns the last lines that fit in a failure. It masks them first, as a secret that was cut would not be recognized.
func (r Result) LastOutput(redact func(string) string) string {
	text := strings.TrimSpace(redact(r.Output))
	if len(text) > maxOutput {
		text = text[len(text)-maxOutput:]
		if _, whole, ok := strings.Cut(text, "\n"); ok {
			text = whole
		}
	}
	return strings.ToValidUTF8(text, "")
}

// Err is nil if the pods ran to their end.
func (r Result) Err() error {
	switch {
	case r.Failure != nil:
		return r.Failure
	case r.Stopped:
		return attempt.ErrStopped
	}
	return nil
}

// Show is told how far the pods have come.
type Show = func(ledger.Counts, ledger.Progress)

// Cluster runs the pod work that it finds in the saved instance.
type Cluster interface {
	// Await returns once none of the pods works any more.
	Await(ctx context.Context, work ledger.PodWork, show Show) (Result, error)
	// Part returns what a part has saved, or the zero Instance.
	Part(ctx context.Context, work ledger.PodWork, index int) (ledger.Instance, error)
}

// Dispatch records a step's pod work and waits for it. A recovery records the same, and so finds its pods at work.
func Dispatch(ctx context.Context, a *attempt.Attempt, to Cluster, key checkpoint.Key, work *ledger.PodWork, show Show) (Result, error) {
	record := a.Journal.Step(key.Step)
	if a.Fail != nil && record.PodWork == nil {
		return Result{}, a.Fail
	}
	work.ID, work.Start = key.Hash(), record.Starts
	work.Job, work.Instance, work.Step, work.Visit = key.Job, key.Instance, key.Step, key.Visit
	if err := a.Journal.Commit(ctx, func(i *ledger.Instance) { i.Step(key.Step).PodWork = work }); err != nil {
		return Result{}, err
	}
	// The pods go on without this process, so an interruption waits for nothing.
	waiting, cancel := attempt.CancelOn(ctx, nil, a.Interrupt)
	defer cancel()
	result, err := to.Await(waiting, *work, show)
	if err != nil {
		err = cmp.Or(context.Cause(waiting), err)
	}
	return result, err
}
