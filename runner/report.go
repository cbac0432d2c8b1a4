package runner

import (
	"context"
	"log/slog"
)

// report saves progress and tells the observer, until the returned function is
// called. Neither ever delays a commit to a store.
func (e *execution) report(ctx context.Context) (stop func()) {
	stopSaving := every(e.lasting(ctx), e.launch.SaveEvery, e.saveProgress)
	if e.launch.Observe == nil {
		return stopSaving
	}
	var seen int64
	stopObserving := every(ctx, observeEvery, func(context.Context) {
		if instance, version := e.journal.snapshot(); version != seen {
			seen = version
			e.launch.Observe(instance)
		}
	})
	return func() { stopObserving(); stopSaving() }
}

func (e *execution) saveProgress(ctx context.Context) {
	switch err := e.journal.save(ctx); {
	case is[*SupersededError](err):
		e.halt(err)
	case err != nil:
		e.warn(e.scope.log, "progress was not saved", err)
	}
}

func (e *execution) warn(log *slog.Logger, what string, err error) {
	if err != nil {
		log.Warn(what, "error", e.launch.Redact(err.Error()))
	}
}

func logEnding(log *slog.Logger, subject string, result Cursor, counts Counts) {
	log = log.With("status", result.Status, "exitCode", result.Exit.Code,
		"read", counts.Read, "written", counts.Write, "filtered", counts.Filter, "skipped", counts.Skipped())
	if result.Failure != nil {
		log.Error(subject+" ended", "reason", result.Failure.Reason, "error", result.Failure.Message)
		return
	}
	log.Info(subject + " ended")
}

func (e *execution) info() (info RunInfo) {
	e.journal.read(func(i *Instance) {
		info = RunInfo{
			Namespace: e.launch.Namespace, Job: e.job.Name, Name: e.launch.Name, Instance: e.launch.Instance,
			Execution: i.Execution, Parameters: e.launch.Parameters, Started: i.Started, Recovered: e.recovered, Resumed: e.resumed,
			Status: i.Status, Exit: i.Exit, Failure: i.Failure, Counts: i.Counts(),
		}
		if part := e.launch.part; part != nil {
			info.State = part.state
		} else if i.Taken != nil {
			info.State = i.Taken.Values
		}
	})
	return info
}

// jobScope is the scope of code that runs outside any step, after the named one.
func (e *execution) jobScope(lastStep string) *scope {
	s := *e.scope
	s.stepContext, s.jobContext = &Context{}, &Context{}
	e.journal.read(func(i *Instance) { s.jobContext.inherited = i.Context })
	if part := e.launch.part; part != nil {
		s.jobContext.inherited = part.context
	}
	s.step = func() StepInfo {
		r := e.journal.record(lastStep)
		return StepInfo{Name: r.Name, Visit: r.Visit, Status: r.Status, Exit: r.Exit, Failure: r.Failure, Counts: r.Counts}
	}
	return &s
}

// inJobScope calls user code and, if it succeeds, returns what it put in the job
// context.
func (e *execution) inJobScope(ctx context.Context, lastStep string, call func(context.Context) error) (entries, error) {
	s := e.jobScope(lastStep)
	if err := guard(func() error { return call(s.within(ctx)) }); err != nil {
		return nil, err
	}
	return s.jobContext.snapshot(), nil
}
