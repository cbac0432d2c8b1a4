// Package ledger is the stored record of one instance of a job: its format, and
// the journal through which an attempt changes and saves it.
package ledger

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/tranche-dev/tranche/internal/failure"
)

// Ledger remembers one instance of a job. A Ledger value serves one attempt,
// and the engine never calls it concurrently.
type Ledger interface {
	// Claim takes the instance over from any earlier attempt and returns what
	// was last saved, or the zero Instance. It may refuse with a [*failure.Failure].
	Claim(ctx context.Context) (Instance, error)
	// Save durably replaces the instance. Once another attempt has claimed it,
	// Save returns [*checkpoint.SupersededError].
	Save(ctx context.Context, instance Instance) error
}

// Instance is everything known about one instance of a job. It survives a
// round trip through JSON.
type Instance struct {
	Format int `json:"format"`
	// Attempt is the number of the latest process to work on the instance.
	Attempt int64 `json:"attempt"`
	// Execution counts launches and restarts; recoveries continue an execution.
	Execution int `json:"execution"`
	// Token is the launch's Token of the latest execution.
	Token   string           `json:"token,omitempty"`
	Status  BatchStatus      `json:"status"`
	Exit    ExitStatus       `json:"exit"`
	Failure *failure.Failure `json:"failure,omitempty"`
	Started time.Time        `json:"started,omitzero"`
	Ended   time.Time        `json:"ended,omitzero"`
	// Context is the job context.
	Context map[string]json.RawMessage `json:"context,omitempty"`
	// Taken is the carried state that the instance works from, and Left what it hands on.
	Taken *Carried `json:"taken,omitempty"`
	Left  *Carried `json:"left,omitempty"`
	// LedgerID is random, and tells this ledger from any other of the instance.
	LedgerID string `json:"ledgerId,omitempty"`
	// Confirmed holds the confirmation codes that are in force.
	Confirmed []string `json:"confirmed,omitempty"`
	// Continues is the instance whose checkpoints this one works on, if it found its work there.
	Continues string `json:"continues,omitempty"`
	// Overrides are the earlier instances whose records this one was allowed to write again.
	Overrides []string `json:"overrides,omitempty"`
	// Steps holds each step's latest visit, in the order of first starts.
	Steps []StepRecord `json:"steps,omitempty"`
	// Flow is the engine's place in the job.
	Flow FlowState `json:"flow,omitzero"`
	// Correction is set if the latest execution was one.
	Correction *Correction `json:"correction,omitempty"`

	// claim tells a [Memory], which attempts share, who is saving.
	claim int
}

// StepRecord is the state of a step's latest visit.
type StepRecord struct {
	Name  string `json:"name"`
	Visit int    `json:"visit"`
	// Starts counts the step's starts over the instance, not its recoveries.
	Starts int `json:"starts"`
	// Execution is the last execution that came to this step.
	Execution int              `json:"execution"`
	Status    BatchStatus      `json:"status"`
	Exit      ExitStatus       `json:"exit"`
	Failure   *failure.Failure `json:"failure,omitempty"`
	Guarantee Guarantee        `json:"guarantee,omitempty"`
	// Counts cover this visit, and Earlier the visits before it.
	Counts   Counts    `json:"counts"`
	Earlier  Counts    `json:"earlier,omitzero"`
	Progress Progress  `json:"progress,omitzero"`
	Started  time.Time `json:"started,omitzero"`
	Ended    time.Time `json:"ended,omitzero"`
	// Visible is set if others may be able to see what the step has written.
	Visible bool `json:"visible,omitempty"`
	// Sequence is the last commit known. The step's row may be ahead of it.
	Sequence int64 `json:"sequence,omitempty"`
	// InStore is set if the checkpoint is a row of a store.
	InStore bool `json:"inStore,omitempty"`
	// Pins hold digests of the step's source and target, by field.
	Pins map[string]string `json:"pins,omitempty"`
	// Load describes the work that the visit began with.
	Load *LoadRecord `json:"load,omitempty"`
	// Checkpoint is set for an unfinished step that has no store.
	Checkpoint json.RawMessage `json:"checkpoint,omitempty"`
	// Child is the instance of the job that an unfinished job step runs.
	Child *Instance `json:"child,omitempty"`
	// Parts holds a partitioned step's unfinished parts, by index.
	Parts map[int]*PartRecord `json:"parts,omitempty"`
	// Tally counts all its parts, and stays when it completes.
	Tally PartTally `json:"tally,omitzero"`
	// PodWork is what an unfinished step has asked of other pods.
	PodWork *PodWork `json:"errand,omitempty"`
	// Wait is what the step's latest start has waited for.
	Wait *Wait `json:"wait,omitempty"`
	// Notes say what it did beside writing items.
	Notes []string `json:"notes,omitempty"`
	// Slots are the replication slots that it reads.
	Slots []Slot `json:"slots,omitempty"`
	// Files holds the notes of all of the step's visits.
	Files FileNotes `json:"files,omitempty"`
	// Replay is the record of the replays of this visit's rejects. In that record, Mended counts those that have landed.
	Replay *StepRecord `json:"replay,omitempty"`
	Mended int64       `json:"mended,omitempty"`
}

// Wait is what a step waits for. Since is when this process began to.
type Wait struct {
	For     string    `json:"for"`
	Since   time.Time `json:"since"`
	Until   time.Time `json:"until"`
	Problem string    `json:"problem,omitempty"`
}

// Replays returns a copy of the record of the step's replays, even if there has been none.
func (r *StepRecord) Replays() StepRecord {
	if r.Replay == nil {
		return StepRecord{Name: r.Name + ReplaySuffix, Visit: r.Visit}
	}
	return *r.Replay
}

// Progress is how much of its input a step has committed, in its reader's unit.
type Progress struct {
	Done  int64 `json:"done"`
	Total int64 `json:"total"`
	// Sorting counts the records read by a step that is still sorting them. Done and Total are then those of the sorting.
	Sorting int64 `json:"sorting,omitempty"`
}

// Total returns the step's counts over all its visits.
func (r *StepRecord) Total() Counts { return r.Earlier.Plus(r.Counts) }

// Done reports whether the step has completed or was given up, so that no restart resumes it.
func (r *StepRecord) Done() bool { return r.Status == Completed || r.Status == Abandoned }

// Counts sums the counts of all steps.
func (i *Instance) Counts() Counts {
	var sum Counts
	for s := range i.Steps {
		sum = sum.Plus(i.Steps[s].Total())
	}
	return sum
}

// Visible reports whether others may be able to see something that the instance
// has written, so that starting it afresh could repeat records.
func (i *Instance) Visible() bool {
	return i.Flow.Erasure != nil || slices.ContainsFunc(i.Steps, func(r StepRecord) bool { return r.Visible })
}

// Step returns the record of the named step, or nil if it never started.
func (i *Instance) Step(name string) *StepRecord {
	for s := range i.Steps {
		if record := &i.Steps[s]; record.Name == name {
			return record
		} else if record.Replay != nil && record.Replay.Name == name {
			return record.Replay
		}
	}
	return nil
}

// DropStep forgets a step, whose next visit will follow lastVisit.
func (i *Instance) DropStep(step string, lastVisit int) {
	i.Steps = slices.DeleteFunc(i.Steps, func(r StepRecord) bool { return r.Name == step })
	if lastVisit <= 0 {
		return
	}
	if i.Flow.Discarded == nil {
		i.Flow.Discarded = map[string]int{}
	}
	i.Flow.Discarded[step] = lastVisit
}

// Clone copies what the engine changes in place. Failures, pins, checkpoints,
// children, parts and pod work are only ever replaced.
func (i *Instance) Clone() Instance {
	c := *i
	c.Context = maps.Clone(i.Context)
	c.Steps = slices.Clone(i.Steps)
	for s := range c.Steps {
		if record := &c.Steps[s]; record.Replay != nil {
			record.Replay = new(*record.Replay)
		}
	}
	c.Flow.Cursors = maps.Clone(i.Flow.Cursors)
	c.Flow.Stops = maps.Clone(i.Flow.Stops)
	c.Flow.Discarded = maps.Clone(i.Flow.Discarded)
	return c
}

// FlowState lets a recovery continue where the execution was, without making
// any decision again.
type FlowState struct {
	// Reconciled is set once the stores have been searched for this instance.
	Reconciled bool `json:"surveyed,omitempty"`
	// Worked is set once the execution has started a step.
	Worked bool `json:"worked,omitempty"`
	// Cursors holds the place of the main flow and of each branch.
	Cursors map[string]Cursor `json:"cursors,omitempty"`
	// Shape is a digest of the job that the cursors belong to.
	Shape string `json:"shape,omitempty"`
	// Stops holds, by step, the execution that a transition stopped after it.
	Stops map[string]int `json:"stops,omitempty"`
	// RestartFrom is the step that the execution was asked to restart from, and Rewound is set
	// once it has been applied.
	RestartFrom string `json:"restartFrom,omitempty"`
	Rewound     bool   `json:"rewound,omitempty"`
	// Applied is the RestartFrom that this execution or those just before it have applied.
	Applied string `json:"applied,omitempty"`
	// AppliedBy is the confirmation that it took, if any.
	AppliedBy string `json:"appliedBy,omitempty"`
	// Pending is a RestartFrom for which the user has removed rows, until it is applied. Resuming would miss them.
	Pending string `json:"owed,omitempty"`
	// Discarded holds the last visit of each step whose record was ever dropped.
	Discarded map[string]int `json:"discarded,omitempty"`
	// Definitions holds a digest of what each step did when the job was last reconciled.
	Definitions map[string]string `json:"definitions,omitempty"`
	// Recorded counts the times that the instance was written to the job's history.
	Recorded int64 `json:"recorded,omitempty"`
	// Erasure is set while the rows of steps that were dropped have yet to be deleted.
	Erasure *Erasure `json:"erasure,omitempty"`
	// UndoneBy names the latest requests that have undone the instance.
	UndoneBy []string `json:"undoneBy,omitempty"`
}

// Kept returns the part that holds from one execution to the next.
func (f *FlowState) Kept() FlowState {
	return FlowState{
		Reconciled: f.Reconciled, Stops: f.Stops, Discarded: f.Discarded, Definitions: f.Definitions, Recorded: f.Recorded, Pending: f.Pending,
		Erasure: f.Erasure, UndoneBy: f.UndoneBy,
	}
}

// Cursor is the step that a flow has reached and, once known, its result.
type Cursor struct {
	Step string `json:"step"`
	// Entered is set once the step has begun.
	Entered bool             `json:"entered,omitempty"`
	Status  BatchStatus      `json:"status,omitempty"`
	Exit    ExitStatus       `json:"exit,omitzero"`
	Failure *failure.Failure `json:"failure,omitempty"`
	// Final is set if the result ends the flow whatever the transitions say.
	Final bool `json:"final,omitempty"`
	// Ran is set if the step did its work in this execution.
	Ran bool `json:"ran,omitempty"`
	// Last is the last step with a record that this flow passed.
	Last string `json:"last,omitempty"`
	// Ended is set once the flow is over, and the result is the flow's own.
	Ended bool `json:"ended,omitempty"`
}

// Carried is one version of a job's carried values.
type Carried struct {
	// Generation counts the instances that have completed.
	Generation int64 `json:"generation"`
	// Instance is the last of them.
	Instance string            `json:"instance,omitempty"`
	Values   map[string]string `json:"values,omitempty"`
	// Source is a digest of where it read.
	Source string `json:"source,omitempty"`
}

// FileNotes say which files a step has read and written. They hold a set of short
// digests for each topic, by the path of the child job's step, or "" for the step itself.
type FileNotes map[string]map[string][]byte

// Parameter is an input of a run.
type Parameter struct {
	Name string `json:"name"`
	// Type names the kind of value, such as "int" or "date"; empty means
	// "string". The string "1" and the int 1 identify different instances.
	Type string `json:"type,omitempty"`
	// Value is the one canonical spelling of the value.
	Value string `json:"value"`
	// NonIdentifying parameters may change between executions of an instance.
	NonIdentifying bool `json:"nonIdentifying,omitempty"`
}

// Parameters are the inputs of a run.
type Parameters []Parameter

// Get returns a parameter's value and whether it is there.
func (p Parameters) Get(name string) (string, bool) {
	for _, parameter := range p {
		if parameter.Name == name {
			return parameter.Value, true
		}
	}
	return "", false
}

// Identify reports whether any parameter is identifying.
func (p Parameters) Identify() bool {
	return slices.ContainsFunc(p, func(parameter Parameter) bool { return !parameter.NonIdentifying })
}

// OfferedTopic is noted by a step that is about to show a file on someone else's server.
const OfferedTopic = "offered"

// Offered reports whether the step may have sent a file, which nothing takes back.
func (r StepRecord) Offered() bool {
	for _, topics := range r.Files {
		if _, noted := topics[OfferedTopic]; noted {
			return true
		}
	}
	return false
}
