package runner

import (
	"github.com/tranche-dev/tranche/internal/graph"
	"github.com/tranche-dev/tranche/internal/history"
	"github.com/tranche-dev/tranche/internal/ledger"
)

// What is known of an instance of a job, and where that is kept.
type (
	// Instance is everything known about one instance of a job.
	Instance = ledger.Instance
	// StepRecord is the state of a step's latest visit.
	StepRecord = ledger.StepRecord
	// Ledger remembers one instance.
	Ledger = ledger.Ledger
	// MemoryLedger is a [Ledger] for jobs that need not outlive the process. The zero value is ready to use.
	MemoryLedger = ledger.Memory
	// Parameter is an input of a run.
	Parameter = ledger.Parameter
	// Parameters are the inputs of a run.
	Parameters = ledger.Parameters
	// BatchStatus is the state of a job or step. A restart looks at it.
	BatchStatus = ledger.BatchStatus
	// ExitStatus is a free-form result. Transitions look at it.
	ExitStatus = ledger.ExitStatus
	// Counts cover committed work over the whole instance.
	Counts = ledger.Counts
	// Progress is how much of its input a step has committed, in its reader's unit.
	Progress = ledger.Progress
	// Guarantee says how often an item can land when a step is killed and resumed.
	Guarantee = ledger.Guarantee
)

// The statuses, from least to most severe.
const (
	Completed = ledger.Completed
	Starting  = ledger.Starting
	Started   = ledger.Started
	Stopping  = ledger.Stopping
	Stopped   = ledger.Stopped
	Failed    = ledger.Failed
	Abandoned = ledger.Abandoned
)

// The exit codes that the engine itself gives. Any other text is a valid code.
const (
	ExitExecuting = ledger.ExitExecuting
	ExitCompleted = ledger.ExitCompleted
	ExitNoop      = ledger.ExitNoop
	ExitStopped   = ledger.ExitStopped
	ExitFailed    = ledger.ExitFailed
	ExitUnknown   = ledger.ExitUnknown
)

// A step has the weakest guarantee among its reader and writers.
const (
	ExactlyOnce = ledger.ExactlyOnce
	AtLeastOnce = ledger.AtLeastOnce
)

// InstanceID names the instance made of a job, its identifying parameters and
// a key. Without identifying parameters or key, the run's name is the identity.
func InstanceID(job string, parameters Parameters, key, run string) string {
	return history.InstanceID(job, parameters, key, run)
}

// What a job remembers in the databases that it writes to.
type (
	// History has a job keep what each instance loaded, so that no edit and no lost ledger makes it load that again.
	History = history.Options
	// Load says what a step reads, how it maps that, and where it writes.
	Load = graph.Load
	// Mark is a table whose rows say which instance has added them.
	Mark = graph.Mark
	// Carry describes the values that a job hands from each completed instance to the next, such as a watermark.
	Carry = history.Carry
	// Carried is one version of those values.
	Carried = ledger.Carried
)

// Short names for what the loops use all the time.
type (
	cursor   = ledger.Cursor
	position = ledger.Position
	entries  = ledger.Entries
)
