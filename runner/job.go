package runner

import (
	"context"
	"log/slog"
	"time"

	"github.com/tranche-dev/tranche/internal/ledger"
	"github.com/tranche-dev/tranche/internal/podwork"
)

// Job is a flow of steps. A Job value runs one launch at a time.
type Job struct {
	Name string
	// Steps run in order, unless their transitions say otherwise.
	Steps []Step
	// Listeners hear the job's events and those of every step.
	Listeners []Listener
	// NotRestartable refuses to resume a failed or stopped instance. One whose
	// process died is still recovered.
	NotRestartable bool
	// Carry, if set, hands values from each completed instance to the next.
	Carry *Carry
	// History, if set, keeps a record of each instance with its data.
	History *History
}

// Step is one node of a job's flow.
type Step struct {
	// Name is unique in the job, and part of the checkpoint's key.
	Name string
	Do   Action

	// ChunkSize is the exact number of items in a chunk. At zero, chunks are
	// sized by time and bytes.
	ChunkSize int
	Skip      Skip
	Retry     Retry
	// Assert is called when the work is done, before any file is published and
	// inside a tasklet's last transaction. An error fails the step.
	Assert    func(context.Context) error
	Listeners []Listener
	Promote   Promotion

	// Transitions route on the exit code. Without any, the next step in the
	// list follows a success and a failure ends the flow.
	Transitions []Transition
	// AllowStartIfComplete runs the step again, afresh, on a restart.
	AllowStartIfComplete bool
	// StartLimit caps the step's starts over the instance. Zero means no limit.
	StartLimit int
	// Pins describe the step's source and target by field name. Resuming a
	// half-done step with other pins is refused.
	Pins map[string]string
	// Load, if set, lets the engine know the step's work after the job was edited.
	Load *Load
}

// Action is what a step does. [Chunk], [Copy], [Task], [Wait], [Decide], [Split],
// [SubJob] and [Partition] make one.
type Action interface{ isAction() }

// NoLimit is the [Skip.Limit] that allows any number of skips.
const NoLimit = -1

// Skip lets a chunk step pass over errors marked [BadItem].
type Skip struct {
	// Limit is the number of skips allowed in all phases together, however
	// often the step is resumed.
	Limit int64
	// Rejects gets the skipped items in input order. It may be nil.
	Rejects Writer[Reject]
}

// Promotion copies keys from a step's context to the job's when the step ends.
type Promotion struct {
	Keys []string
	// ExitCodes are patterns, one of which must match. Default "COMPLETED*".
	ExitCodes []string
}

// Launch is one request to run a job. The zero value runs it once, in memory.
type Launch struct {
	// Namespace separates the checkpoints of jobs that share a name.
	Namespace string
	// Name is the run's name. Default: random.
	Name       string
	Parameters Parameters
	// Instance overrides the identity that [InstanceID] gives.
	Instance string
	// Ledger remembers the instance. Default: a new [MemoryLedger], with which
	// an instance resumes from its checkpoint rows alone.
	Ledger Ledger
	// Token names the execution. If the ledger holds a finished execution with
	// the same token, its result is returned instead of restarting it.
	Token string
	// RestartFrom discards the checkpoints of this step and those after it.
	// It acts once, however many launches in a row give it. What the steps wrote
	// stays, but for the rows under their [Load.Marks], so it is refused without Confirm if they would write that again.
	RestartFrom string
	// Confirm is the [Failure.Confirm] of a refusal that the user overrules.
	Confirm string
	// Standing is set if RestartFrom and Confirm may only have been left in place from an earlier launch.
	Standing bool
	// Abandon gives the instance up for good, and removes what it has staged.
	Abandon bool
	// Correction, if set, replays the instance's rejects or undoes it, and the result is that of the correction.
	Correction *Correction
	// Peers names the launcher, if it lets instances without identity work side by
	// side. One that is at work under the same name is then not taken up.
	Peers string

	// Cluster runs container steps, and parts in pods. It may be nil.
	Cluster podwork.Cluster

	// Stop, once closed, ends the run as STOPPED at the next chunk boundary.
	Stop <-chan struct{}
	// Interrupt, once closed, makes Run return [ErrInterrupted] at the next
	// chunk boundary. Cancelling the context does so at once.
	Interrupt <-chan struct{}
	// Fail ends the run with this failure without doing more work. Counts are
	// brought up to date, rejects published, and the "after" listeners called.
	Fail *Failure

	// SaveEvery is how often progress reaches the ledger. Default one second.
	SaveEvery time.Duration
	// CheckpointEvery is how often a step that writes only files takes a
	// checkpoint. Default SaveEvery.
	CheckpointEvery time.Duration
	// Observe is told of changes, a few times a second at most.
	Observe func(Instance)
	// Trace is given each span that ends. It is called concurrently, and must not block.
	Trace func(Span)
	// Logger defaults to slog.Default().
	Logger *slog.Logger
	// InsteadOf is the instance that the run would have had, if it resumes another run's.
	InsteadOf string
	// Carried is the latest [Instance.Left] that the caller knows of.
	Carried Carried
	// Redact removes secrets from errors before they are stored or logged.
	Redact func(string) string
	// AtBoundary is called between the durable actions of the protocol, for
	// tests that kill or freeze a run there.
	AtBoundary func(Boundary)

	// part is set if the job is one part of a step.
	part *partLaunch
	// parent is the step of this process that runs the job as its child or part.
	parent *stepRun
	// afresh discards all that an earlier visit of a child job left in the stores.
	afresh bool
}

// Run launches, recovers or restarts an instance of the job.
//
// The error is nil whenever an ending was recorded: look at the instance's
// Status for COMPLETED, FAILED or STOPPED. A context deadline ends it FAILED.
// An instance that had completed before gives COMPLETED with exit code NOOP.
// Otherwise the error is a [*Failure] for a refusal, a [*SupersededError],
// [ErrInterrupted], or the ledger's own.
func (j *Job) Run(ctx context.Context, launch Launch) (Instance, error) {
	launch.setDefaults(j.Name)
	steps, err := j.link(&launch)
	if err != nil {
		return Instance{}, &Failure{Reason: ReasonInvalidJob, Message: err.Error()}
	}
	instance, err := launch.Ledger.Claim(ctx)
	if err != nil {
		return Instance{}, err
	}
	result, answered, err := j.answerAtOnce(instance, &launch)
	if !answered {
		if launch.part != nil && instance.Step(j.Steps[0].Name) == nil {
			instance.DropStep(j.Steps[0].Name, launch.part.visit-1) // A part has its step's visit.
		}
		result, err = newExecution(j, steps, launch, instance).run(ctx)
	}
	return ledger.Unclaimed(result), err
}
