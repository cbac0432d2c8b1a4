package v1alpha1

import "github.com/tranche-dev/tranche/api/v1alpha1/options"

// Step is one node of a job's flow: a chunk step (reader and writers), a copy of tables, a
// tasklet (sql, files, http, exec or custom), a wait, a container, a decider, a split or a job.
// +kubebuilder:validation:ExactlyOneOf=reader;copyTables;sql;files;http;exec;custom;waitFor;container;decide;decider;split;job
// +kubebuilder:validation:XValidation:rule="has(self.reader) == has(self.writers)",message="a step with a reader needs writers, and the other way round"
type Step struct {
	// Name is unique in the job, and part of the checkpoint's key.
	Name options.Name `json:"name"`

	// Reader yields the items of a chunk step.
	Reader *Reader `json:"reader,omitempty"`
	// Distinct keeps one record of each key.
	Distinct *options.Distinct `json:"distinct,omitempty" pin:""`
	// Join gives each record the matching ones of a second reader.
	Join *Join `json:"join,omitempty"`
	// GroupBy makes one item of the rows that have the same keys.
	GroupBy *options.GroupBy `json:"groupBy,omitempty" pin:""`
	// Sort orders the items by these fields. Those that are equal keep their order.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	Sort []options.SortKey `json:"sort,omitempty" pin:""`
	// Processors are applied to each item in order.
	// +kubebuilder:validation:MaxItems=32
	Processors []Processor `json:"processors,omitempty"`
	// Totals are sums over the items written, which commit with them.
	// +kubebuilder:validation:MaxItems=32
	Totals []options.Total `json:"totals,omitempty" pin:""`
	// Writers each get the items that the processors keep.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	Writers []Writer `json:"writers,omitempty"`
	// ChunkSize is the exact number of items in a transaction. Unset, chunks are sized by time and bytes.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000000
	ChunkSize int32 `json:"chunkSize,omitempty"`
	// Concurrency is how many copies of the processors work on a chunk at once. Items keep their order.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=256
	Concurrency int32 `json:"concurrency,omitempty"`
	// Partition splits a chunk step or tasklet into parts that work at the same time.
	Partition *Partition `json:"partition,omitempty"`
	// Skip lets a chunk step pass over bad records.
	Skip *Skip `json:"skip,omitempty"`

	// CopyTables copies the tables of a database.
	CopyTables *options.CopyTables `json:"copyTables,omitempty"`

	// SQL runs statements.
	SQL *options.SQLTasklet `json:"sql,omitempty"`
	// Files deletes, moves and copies files, in order.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	Files []options.FileOperation `json:"files,omitempty"`
	// HTTP sends a request.
	HTTP *options.HTTP `json:"http,omitempty"`
	// Exec runs a program.
	Exec *options.Exec `json:"exec,omitempty"`
	// Custom runs a Go tasklet.
	Custom *options.Custom `json:"custom,omitempty"`

	// WaitFor waits for a file or a row.
	WaitFor *options.WaitFor `json:"waitFor,omitempty"`

	// Container runs any image.
	Container *Container `json:"container,omitempty"`

	// Decide computes an exit code for the transitions.
	Decide options.Expression `json:"decide,omitempty"`
	// Decider asks a Go component for an exit code.
	Decider *Decider `json:"decider,omitempty"`
	// Split runs branches at the same time and waits for all of them.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	Split []Branch `json:"split,omitempty"`
	// Job runs another BatchJob of the namespace, in this job's pod.
	Job *JobStep `json:"job,omitempty"`

	// Retry says how errors are tried again.
	Retry *Retry `json:"retry,omitempty"`
	// Assert fails the step, before any file is published, unless every rule holds.
	// +kubebuilder:validation:MaxItems=32
	Assert []Rule `json:"assert,omitempty"`
	// Listeners act on the step's events.
	// +kubebuilder:validation:MaxItems=32
	Listeners []Listener `json:"listeners,omitempty"`
	// Promote copies keys from the step's context to the job's.
	Promote *Promotion `json:"promote,omitempty"`
	// Transitions route on the exit code. Without any, the next step follows a success.
	// +kubebuilder:validation:MaxItems=32
	Transitions []Transition `json:"transitions,omitempty"`
	// AllowStartIfComplete runs the step again when the instance is restarted.
	AllowStartIfComplete bool `json:"allowStartIfComplete,omitempty"`
	// StartLimit caps the step's starts over the instance. Recoveries do not count.
	// +kubebuilder:validation:Minimum=1
	StartLimit int32 `json:"startLimit,omitempty"`
}

// Join makes an item of each pair of records with equal keys.
type Join struct {
	options.Match `json:",inline" pin:""`
	// Reader is the second input. It has the fields of a step's reader.
	Reader Reader `json:"reader"`
}

// Rule is a condition that must hold.
type Rule struct {
	// Rule is the condition.
	Rule options.Expression `json:"rule"`
	// Message is reported if it does not hold. Default the rule itself.
	Message options.Template `json:"message,omitempty"`
}

// Skip lets a step pass over records that are themselves at fault.
type Skip struct {
	// Limit is the number of skips allowed over the instance, in all phases together. -1 means no limit.
	// +kubebuilder:validation:Minimum=-1
	Limit int64 `json:"limit"`
	// Rejects receives the skipped records.
	Rejects *options.Rejects `json:"rejects,omitempty"`
}

// Retry says how errors are tried again.
type Retry struct {
	// MaxAttempts counts all tries, the first included. Default 6.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	MaxAttempts int32 `json:"maxAttempts,omitempty"`
	// Errors says which are retried. Default Transient: lost connections, deadlocks and the like.
	// +kubebuilder:validation:Enum=Transient;All
	Errors string `json:"errors,omitempty"`
	// Backoff is the first wait, which doubles each time. Default 500ms.
	Backoff options.Duration `json:"backoff,omitempty"`
	// MaxBackoff caps the wait. Default 30s.
	MaxBackoff options.Duration `json:"maxBackoff,omitempty"`
}

// Decider is a decision made in Go.
type Decider struct {
	// Custom names the component.
	Custom options.Custom `json:"custom"`
}

// Branch is one flow of a split.
type Branch struct {
	// Steps run in this order, and only as part of the branch.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	Steps []options.Name `json:"steps"`
}

// JobStep runs another job as a step.
type JobStep struct {
	// Name is the BatchJob to run.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=52
	Name string `json:"name"`
	// Parameters are given to it, besides this job's own of the same names.
	// +kubebuilder:validation:MaxItems=64
	Parameters []options.NamedExpression `json:"parameters,omitempty"`
}

// Promotion copies keys from a step's context to the job's when the step ends.
type Promotion struct {
	// Keys are copied if present.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	Keys []options.FieldName `json:"keys"`
	// ExitCodes are patterns, one of which must match. Default COMPLETED*.
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=128
	ExitCodes []string `json:"exitCodes,omitempty"`
}

// Transition says what follows an exit code. The most specific pattern wins.
// +kubebuilder:validation:XValidation:rule="has(self.end) ? (self.end == 'Stop' || !has(self.to)) : has(self.to)",message="give either to or end; only end: Stop takes both"
type Transition struct {
	// ExitCode is a pattern in which * is any text and ? any one character.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	ExitCode string `json:"exitCode"`
	// To is the next step or, with end: Stop, where a restart continues.
	To options.Name `json:"to,omitempty"`
	// End ends the flow.
	// +kubebuilder:validation:Enum=Complete;Fail;Stop
	End string `json:"end,omitempty"`
	// JobExitCode is the job's exit code at this end.
	// +kubebuilder:validation:MaxLength=128
	JobExitCode string `json:"jobExitCode,omitempty"`
}
