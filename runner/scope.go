package runner

import (
	"context"
	"log/slog"
	"time"

	"github.com/tranche-dev/tranche/internal/attempt"
	"github.com/tranche-dev/tranche/internal/filenotes"
	"github.com/tranche-dev/tranche/internal/inherit"
)

// RunInfo describes the running job.
type RunInfo struct {
	Namespace  string
	Job        string
	Name       string
	Instance   string
	Execution  int
	Parameters Parameters
	// State holds the values of the job's [Carry], and must not be changed.
	State   map[string]string
	Started time.Time
	// Recovered is set if this process took over an execution whose BeforeJob
	// listeners had already finished.
	Recovered bool
	// Resumed is set if the execution keeps work that an earlier one committed.
	Resumed bool
	// Status, Exit and Failure are final in AfterJob.
	Status  BatchStatus
	Exit    ExitStatus
	Failure *Failure
	Counts  Counts
}

// StepInfo describes the running step or, for a decider, the one before it.
type StepInfo struct {
	Name  string
	Visit int
	// Part is set within a part of a partitioned step.
	Part Part
	// Resumed is set if the step continues from a checkpoint.
	Resumed bool
	// Drains is set if the step reads a [Queue], so that its output is the only copy.
	Drains bool
	// Skips is set if the step may pass over bad items.
	Skips bool
	// Status, Exit and Failure are final in AfterStep.
	Status  BatchStatus
	Exit    ExitStatus
	Failure *Failure
	// Counts cover what this visit has committed.
	Counts Counts
	// Effects are those of a chunk step whose reader is an [Heir], and else zero.
	Effects Effects
}

// scope is what the engine puts in the context of every call to user code.
type scope struct {
	run             func() RunInfo
	step            func() StepInfo
	loadID          func() string
	jobContext      *Context
	stepContext     *Context
	log             *slog.Logger
	stop, interrupt <-chan struct{}
	// shown, files and shared are nil outside a step.
	shown  *stepRun
	files  *filenotes.View
	shared *inherit.Step
}

type scopeKey struct{}

func (s *scope) within(ctx context.Context) context.Context {
	return context.WithValue(filenotes.With(inherit.With(ctx, s.shared), s.files), scopeKey{}, s)
}

// scopeFrom returns an empty scope outside a job, so components work there too.
func scopeFrom(ctx context.Context) *scope {
	if s, ok := ctx.Value(scopeKey{}).(*scope); ok {
		return s
	}
	return &scope{
		run: func() RunInfo { return RunInfo{} }, step: func() StepInfo { return StepInfo{} }, loadID: func() string { return "" },
		jobContext: &Context{}, stepContext: &Context{}, log: slog.Default(),
	}
}

// RunFrom describes the job that ctx belongs to.
func RunFrom(ctx context.Context) RunInfo { return scopeFrom(ctx).run() }

// StepFrom describes the step that ctx belongs to.
func StepFrom(ctx context.Context) StepInfo { return scopeFrom(ctx).step() }

// StepContext returns the step's private context.
func StepContext(ctx context.Context) *Context { return scopeFrom(ctx).stepContext }

// JobContext returns the context that all steps share. What a step puts there
// commits with its data, and reaches other steps when it ends.
func JobContext(ctx context.Context) *Context { return scopeFrom(ctx).jobContext }

// Stoppable returns a context that is also cancelled when the run is asked to stop
// or is interrupted, for a tasklet whose calls are long. If the tasklet then
// returns that context's error or cause, the step has not failed: it is resumed
// with the call that was cut short.
func Stoppable(ctx context.Context) (context.Context, context.CancelFunc) {
	s := scopeFrom(ctx)
	return attempt.CancelOn(ctx, s.stop, s.interrupt)
}

// Logger returns the run's logger, which names the job and step.
func Logger(ctx context.Context) *slog.Logger { return scopeFrom(ctx).log }

// WithLogger returns a context in which [Logger] gives another one.
func WithLogger(ctx context.Context, log *slog.Logger) context.Context {
	s := *scopeFrom(ctx)
	s.log = log
	return s.within(ctx)
}
