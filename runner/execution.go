package runner

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/tranche-dev/tranche/internal/attempt"
	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/filenotes"
	"github.com/tranche-dev/tranche/internal/history"
	"github.com/tranche-dev/tranche/internal/ledger"
	"github.com/tranche-dev/tranche/internal/resume"
)

// execution is one attempt at running an instance.
type execution struct {
	*attempt.Attempt
	linked
	job    *Job
	launch Launch
	plan   *resume.Plan
	scope  *scope
	holds  filenotes.Holds
	// recovered is set if an earlier attempt got past the BeforeJob listeners.
	recovered bool
	// resumed is set if there are checkpoints to go on from.
	resumed bool
}

func newExecution(job *Job, steps linked, launch Launch, instance Instance) *execution {
	e := &execution{linked: steps, job: job, launch: launch}
	e.Attempt = &attempt.Attempt{
		Key:    Key{Namespace: launch.Namespace, Job: job.Name, Instance: launch.Instance, Partition: e.part().Name},
		Holder: checkpoint.RandomName(), Journal: ledger.NewJournal(launch.Ledger, instance), Log: launch.Logger.With("job", job.Name),
		Stop: launch.Stop, Interrupt: launch.Interrupt, Fail: launch.Fail, Redact: launch.Redact, AtBoundary: launch.AtBoundary,
	}
	if launch.part != nil {
		e.Log = e.Log.With("partition", launch.part.Name)
	}
	e.scope = &scope{run: e.info, loadID: e.loadID, stop: launch.Stop, interrupt: launch.Interrupt, log: e.Log}
	e.plan = &resume.Plan{
		History: &history.History{
			Attempt: e.Attempt, Graph: e.Graph, Options: job.History, Carry: job.Carry,
			Run: launch.Name, Peers: launch.Peers, InsteadOf: launch.InsteadOf, Parameters: launch.Parameters, Abandon: launch.Abandon,
			Carried: launch.Carried,
		},
		RestartFrom: launch.RestartFrom, Confirm: launch.Confirm, Standing: launch.Standing, Afresh: launch.afresh, GiveUp: e.giveUp,
	}
	if instance.Continues != "" {
		e.plan.Continue(instance.Continues)
	}
	return e
}

func (e *execution) run(ctx context.Context) (Instance, error) {
	ctx, end := e.Start(ctx)
	defer end()

	begin, execute := e.begin, e.execute
	if e.launch.Correction != nil {
		begin, execute = e.beginCorrection, e.correct
	}
	var err error
	unseen := e.beginsUnseen()
	if e.Journal.Update(begin); !unseen {
		err = e.Journal.Save(e.WithGrace(ctx))
	}
	if err == nil {
		stop := sync.OnceFunc(e.report(ctx))
		defer stop()
		err = execute(ctx)
		stop()
	}
	if halted := e.Halted(ctx, err); halted != nil {
		err = halted
	}
	if errors.Is(err, ErrInterrupted) {
		e.Log.Warn("job interrupted")
		e.saveProgress(e.WithGrace(ctx))
	}
	instance := e.Journal.Snapshot()
	if e.launch.Observe != nil {
		e.launch.Observe(instance)
	}
	if err == nil {
		e.traceRun(instance.Latest())
	}
	return instance.Latest(), err
}

// execute takes the instance to an ending, or returns why it had to leave.
func (e *execution) execute(ctx context.Context) error {
	if e.launch.part != nil {
		result, err := e.walk(ctx, e.Main)
		if err != nil {
			return err
		}
		return e.end(ctx, result)
	}
	e.Log.Info("job started", "run", e.launch.Name, "instance", e.Key.Instance, "attempt", e.ID().Number)
	if e.launch.Abandon {
		result := e.abandon(ctx)
		if halted := e.Halted(ctx, ctx.Err()); halted != nil {
			return halted
		}
		return e.end(ctx, result)
	}
	if e.Fail == nil {
		completed, err := e.prepare(e.jobScope("").within(ctx))
		if completed {
			return e.end(ctx, cursor{Status: Completed, Exit: alreadyComplete})
		}
		if err == nil {
			err = e.beforeJob(ctx)
		}
		if halted := e.Halted(ctx, err); halted != nil {
			return halted
		}
		if err != nil {
			return e.finish(ctx, e.unsuccessful(ctx, "", err))
		}
	}
	result, err := e.walk(ctx, e.Main)
	if err != nil {
		return err
	}
	return e.finish(ctx, result)
}

// prepare finds out what is already done, and reports whether that is everything.
func (e *execution) prepare(ctx context.Context) (completed bool, err error) {
	if err := e.plan.FindInstance(ctx, e.recovered); err != nil {
		return false, err
	}
	if completed, err := e.plan.TakeCarried(ctx); completed || err != nil {
		return completed, err
	}
	completed, err = e.plan.Reconcile(ctx)
	e.resumed = err == nil && slices.ContainsFunc(e.Journal.Snapshot().Steps, func(r StepRecord) bool { return r.Sequence > 0 })
	return completed, err
}

func (e *execution) beforeJob(ctx context.Context) error {
	changes, err := e.inJobScope(ctx, "", func(ctx context.Context) error {
		return forward(e.job.Listeners, func(l *Listener) error { return notify(ctx, l.BeforeJob) })
	})
	e.Journal.Update(func(i *Instance) { i.Context = ledger.Merged(i.Context, changes) })
	return err
}

// finish calls the AfterJob listeners before it records the ending, so that a
// crash in between calls them again instead of never.
func (e *execution) finish(ctx context.Context, result cursor) error {
	ctx = e.WithGrace(ctx)
	if !e.finishesUnseen() {
		if err := e.Journal.Save(ctx); err != nil {
			return err
		}
	}
	if result.Status == Completed {
		err := e.clearGivenUp(e.jobScope(result.Last).within(ctx))
		if err == nil {
			err = e.plan.LeaveCarried(e.jobScope(result.Last).within(ctx))
		}
		if e.Halted(ctx, err) != nil {
			return err
		} else if err != nil {
			result = e.unsuccessful(ctx, "", err)
		}
	}
	instance := e.Journal.Snapshot()
	if result.Status == Completed && !instance.Flow.Worked && result.Exit.Code == ExitCompleted {
		result.Exit = ExitStatus{Code: ExitNoop, Description: "no step needed to run"}
	}
	scope := e.jobScope(result.Last)
	scope.run = func() RunInfo {
		info := e.info()
		info.Status, info.Exit, info.Failure = result.Status, result.Exit, result.Failure
		return info
	}
	for _, listener := range slices.Backward(e.job.Listeners) {
		exit := e.callAfter(scope.within(ctx), "afterJob", listener.AfterJob)
		result.Exit = ExitStatus{Code: cmp.Or(exit.Code, result.Exit.Code), Description: cmp.Or(exit.Description, result.Exit.Description)}
	}
	e.Journal.Update(func(i *Instance) { i.Context = ledger.Merged(i.Context, scope.jobContext.snapshot()) })
	if result.Status == Completed {
		e.Warn(e.Log, "the completion was recorded only in the ledger", e.plan.MarkCompleted(scope.within(ctx)))
	}
	if instance.Flow.Worked || result.Status == Completed {
		err := e.plan.Record(scope.within(ctx), nil, result.Status)
		if halted := e.Halted(ctx, err); halted != nil {
			return halted
		}
		e.Warn(e.Log, "the ending was recorded only in the ledger", err)
	}
	return e.end(ctx, result)
}

func (e *execution) end(ctx context.Context, result cursor) error {
	var left []StepRecord
	err := e.Journal.Commit(e.WithGrace(ctx), func(i *Instance) {
		i.Status, i.Exit, i.Failure, i.Ended = result.Status, result.Exit, result.Failure, time.Now()
		i.Flow.Cursors = nil
		for s := range i.Steps {
			// A recovery that failed before it reached the step it had left.
			if record := &i.Steps[s]; record.Status.Running() {
				record.Status, record.Exit, record.Ended = result.Status, ExitStatus{Code: string(result.Status)}, i.Ended
				left = append(left, *record)
			}
		}
	})
	if err != nil {
		return err
	}
	for _, record := range left {
		e.traceStep(record)
	}
	if e.launch.part == nil {
		logEnding(e.Log, "job", result, e.info().Counts)
	}
	return nil
}

// unsuccessful turns an error into the result of a step or of the job.
func (e *execution) unsuccessful(ctx context.Context, step string, err error) cursor {
	final := false
	switch {
	case e.Fail != nil:
		err, final = e.Fail, true
	case errors.Is(err, attempt.ErrStopped):
		return cursor{Status: Stopped, Exit: ExitStatus{Code: ExitStopped}, Final: true}
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		err, final = WithReason(ReasonDeadlineExceeded, errors.New("the run was not finished by its deadline")), true
	}
	why := failure.Of(step, err, e.Redact)
	if panicked, ok := errors.AsType[*failure.PanicError](err); ok {
		e.Log.Error("panic", "step", why.Step, "stack", panicked.Stack)
	}
	result := failed(why, "")
	result.Final = final || why.Reason == ReasonCheckpointLost || why.Reason == ReasonDefinitionChanged || why.Confirm != ""
	return result
}
