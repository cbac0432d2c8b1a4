package cluster

import (
	"context"
	"fmt"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/view"
)

// Each of these takes a name as [Client.Ledger] does, and returns that of the run which does the work.

// Undo asks for an instance's rows to be taken back. The confirmation code may be empty.
func (c *Client) Undo(ctx context.Context, name, confirm string) (string, error) {
	return c.correct(ctx, name, "undo", func(spec *v1alpha1.BatchJobRunSpec) { spec.Undo, spec.Confirm = true, confirm })
}

// Replay asks for mended rejects to be sent through their steps.
func (c *Client) Replay(ctx context.Context, name string, replay v1alpha1.Replay) (string, error) {
	return c.correct(ctx, name, "replay", func(spec *v1alpha1.BatchJobRunSpec) { spec.Replay = &replay })
}

// AskForRejects starts a run whose [Client.Answer] is the rejects that remain. Its pod's log holds the records, so delete it afterwards.
func (c *Client) AskForRejects(ctx context.Context, name string) (string, error) {
	return c.correct(ctx, name, "rejects", func(spec *v1alpha1.BatchJobRunSpec) { spec.Rejects = true })
}

// Abandon asks for an instance to be given up.
func (c *Client) Abandon(ctx context.Context, name string) (string, error) {
	return c.steerInstance(ctx, name, "abandon", func() error { return c.steer(ctx, name, abandoning) },
		func(spec *v1alpha1.BatchJobRunSpec) { spec.Abandon = true })
}

// Restart resumes an instance. The step to restart from and the confirmation code may be empty.
func (c *Client) Restart(ctx context.Context, name, from, confirm string) (string, error) {
	decide := func(run *v1alpha1.BatchJobRun) (specChange, error) { return restarting(run, from, confirm) }
	return c.steerInstance(ctx, name, "restart", func() error { return c.steer(ctx, name, decide) },
		func(spec *v1alpha1.BatchJobRunSpec) { spec.RestartFrom, spec.Confirm = options.Name(from), confirm })
}

func (c *Client) correct(ctx context.Context, name, word string, ask func(*v1alpha1.BatchJobRunSpec)) (string, error) {
	ledger, err := c.Ledger(ctx, name)
	if err != nil {
		return "", err
	}
	run := RunOn(ledger, word)
	ask(&run.Spec)
	return run.Name, c.Create(ctx, run)
}

// steerInstance changes a run. If that run is gone or over, and its instance is not, a new one takes its place.
func (c *Client) steerInstance(ctx context.Context, name, word string, steer func() error, ask func(*v1alpha1.BatchJobRunSpec)) (string, error) {
	refusal := steer()
	if !isOver(refusal) {
		return name, refusal
	}
	ledger, err := c.Ledger(ctx, name)
	if err != nil {
		return "", refusal
	}
	switch status := view.InstanceStatus(ledger); {
	case status == v1alpha1.Completed || status == v1alpha1.Abandoned:
		return "", fmt.Errorf("the instance of %s is %s; to do the work again, undo it or start the job with a new --instance-key", name, status)
	case !status.Ended():
		return "", fmt.Errorf("run %s is working on the instance of %s", ledger.Spec.Holder.Name, name)
	}
	run := RunOn(ledger, word)
	ask(&run.Spec)
	return run.Name, c.Create(ctx, run)
}
