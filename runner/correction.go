package runner

import (
	"context"
	"time"

	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/ledger"
)

// Correction asks for work on what an instance has done, in place of running it. No job or step listener is called.
type Correction struct {
	// Undo deletes the rows that have the instance's [LoadID], after which it can run again.
	// It is refused without [Launch.Confirm] if the instance has also done what cannot be taken back.
	Undo bool
	// Name, if set, makes an undo act only once, however often it is launched.
	Name string
	// Mend looks at the instance's rejects, or replays them.
	Mend func(ctx context.Context, rejects Mending) (ExitStatus, error)
}

// ExitUndone is the exit code of an undo, and of the instance that it leaves STOPPED.
const ExitUndone = ledger.ExitUndone

// LoadID returns what marks the rows of the running instance, and of the jobs that its steps run.
func LoadID(ctx context.Context) string { return scopeFrom(ctx).loadID() }

func (e *execution) loadID() string {
	if parent := e.launch.parent; parent != nil {
		return parent.e.loadID()
	} else if part := e.launch.part; part != nil {
		return part.loadID
	}
	return e.Key.Instance
}

// beginCorrection leaves the instance's own result, and its place in the flow, as they are.
func (e *execution) beginCorrection(i *Instance) {
	i.Format, i.Attempt = checkpoint.Format, i.Attempt+1
	if i.LedgerID == "" {
		i.LedgerID = checkpoint.RandomName()
	}
	i.Correction = &ledger.Correction{Token: e.launch.Token, Status: Started, Exit: ExitStatus{Code: ExitExecuting}, Started: time.Now()}
}

// correct takes a correction to an ending, or returns why it had to leave.
func (e *execution) correct(ctx context.Context) error {
	result := ended(Completed, "")
	err := failure.Guard(func() (err error) {
		result.Exit, err = e.applyCorrection(e.jobScope("").within(ctx))
		return err
	})
	if halted := e.Halted(ctx, err); halted != nil {
		return halted
	}
	if err != nil {
		result = e.unsuccessful(ctx, "", err)
	}
	return e.Journal.Commit(e.WithGrace(ctx), func(i *Instance) {
		ended := *i.Correction
		ended.Status, ended.Exit, ended.Failure, ended.Ended = result.Status, result.Exit, result.Failure, time.Now()
		i.Correction = &ended
	})
}

func (e *execution) applyCorrection(ctx context.Context) (ExitStatus, error) {
	if e.Fail != nil {
		return ExitStatus{}, e.Fail
	}
	if err := e.plan.AdoptToCorrect(ctx); err != nil {
		return ExitStatus{}, err
	}
	if e.launch.Correction.Undo {
		return e.plan.Undo(ctx, e.launch.Correction.Name)
	}
	return e.launch.Correction.Mend(ctx, Mending{e})
}
