package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// BatchStatus is the state of a run or step.
// +kubebuilder:validation:Enum=STARTING;STARTED;STOPPING;STOPPED;COMPLETED;FAILED;ABANDONED
type BatchStatus string

// The values of BatchStatus.
const (
	Starting  BatchStatus = "STARTING"
	Started   BatchStatus = "STARTED"
	Stopping  BatchStatus = "STOPPING"
	Stopped   BatchStatus = "STOPPED"
	Completed BatchStatus = "COMPLETED"
	Failed    BatchStatus = "FAILED"
	Abandoned BatchStatus = "ABANDONED"
)

// Ended reports whether the status is an ending of any kind.
func (s BatchStatus) Ended() bool {
	return s == Completed || s == Stopped || s == Failed || s == Abandoned
}

// Report is what the engine says about an instance.
type Report struct {
	// BatchStatus is the state of the run.
	BatchStatus BatchStatus `json:"batchStatus,omitempty"`
	// ExitStatus is its result.
	ExitStatus *ExitStatus `json:"exitStatus,omitempty"`
	// Counts sum the chunk steps' items and all steps' transactions.
	Counts *Counts `json:"counts,omitempty"`
	// Skipped sums the three skip counts.
	Skipped *int64 `json:"skipped,omitempty"`
	// Rejects says what has become of the skipped records, if there are any.
	Rejects *Rejects `json:"rejects,omitempty"`
	// Progress is the committed share of the current step's input, such as 42%, or else how far it has been sorted, such as sorting 42%.
	Progress string `json:"progress,omitempty"`
	// Steps are those that have started.
	// +kubebuilder:validation:MaxItems=200
	Steps []StepStatus `json:"steps,omitempty"`
	// Failure says why the run failed or was refused.
	Failure *Failure `json:"failure,omitempty"`
	// State is what the instance left for the next, once it has completed.
	State *State `json:"state,omitempty"`
	// StartTime is when the latest execution began.
	StartTime *metav1.Time `json:"startTime,omitempty"`
	// EndTime is when it ended.
	EndTime *metav1.Time `json:"endTime,omitempty"`
}

// ExitStatus is a free-form result, on which transitions route.
type ExitStatus struct {
	// Code is COMPLETED, NOOP, STOPPED, FAILED or the job's own.
	Code string `json:"code"`
	// Description explains it.
	Description string `json:"description,omitempty"`
}

// Counts cover committed work over the whole instance:
// read = write + filter + processSkip + writeSkip.
type Counts struct {
	// Read counts items read without error.
	Read int64 `json:"read"`
	// Write counts items written.
	Write int64 `json:"write"`
	// Filter counts items that a processor dropped.
	Filter int64 `json:"filter"`
	// ReadSkip counts records that could not be read.
	ReadSkip int64 `json:"readSkip"`
	// ProcessSkip counts items skipped in processing.
	ProcessSkip int64 `json:"processSkip"`
	// WriteSkip counts items that a writer refused.
	WriteSkip int64 `json:"writeSkip"`
	// Commit counts chunks and tasklet calls that took effect.
	Commit int64 `json:"commit"`
	// Rollback counts chunks and tasklet calls that failed at least once.
	Rollback int64 `json:"rollback"`
}

// StepStatus is the state of one step.
type StepStatus struct {
	// Name is the step's.
	Name string `json:"name"`
	// BatchStatus is the state of its latest visit.
	BatchStatus BatchStatus `json:"batchStatus"`
	// ExitStatus is that visit's result.
	ExitStatus ExitStatus `json:"exitStatus"`
	// Guarantee is the weakest among the step's reader and writers.
	// +kubebuilder:validation:Enum=ExactlyOnce;AtLeastOnce
	Guarantee string `json:"guarantee,omitempty"`
	// Counts cover all its visits.
	Counts Counts `json:"counts"`
	// Rejects says what has become of its skipped records, if there are any.
	Rejects *Rejects `json:"rejects,omitempty"`
	// Progress is the committed share of its input, such as 42%, or else how far it has been sorted, such as sorting 42%.
	Progress string `json:"progress,omitempty"`
	// Waiting is set while it waits for a file or a row.
	Waiting *Wait `json:"waiting,omitempty"`
	// Notes say what else it did, such as adding a column. The log has those that do not fit.
	// +kubebuilder:validation:MaxItems=51
	Notes []string `json:"notes,omitempty"`
	// Slots are the replication slots that it reads.
	// +kubebuilder:validation:MaxItems=16
	Slots []Slot `json:"slots,omitempty"`
	// StartTime is when it last started.
	StartTime *metav1.Time `json:"startTime,omitempty"`
	// EndTime is when it last ended.
	EndTime *metav1.Time `json:"endTime,omitempty"`
}

// Wait is what a step waits for.
type Wait struct {
	// For names the file or the query.
	For string `json:"for"`
	// Since is when the present pod began to wait.
	Since metav1.Time `json:"since"`
	// Until is when the time is up.
	Until metav1.Time `json:"until"`
	// Problem says why it cannot look at present.
	Problem string `json:"problem,omitempty"`
}

// Slot is a step's report on a replication slot.
type Slot struct {
	// Name is the slot's.
	Name string `json:"name"`
	// HeldBytes is how much log the source kept for it.
	HeldBytes int64 `json:"heldBytes"`
	// Time is when that was.
	Time metav1.Time `json:"time"`
}

// Failure says what went wrong, and where.
type Failure struct {
	// Step is the one that failed, if any.
	Step string `json:"step,omitempty"`
	// Reason is the kind of failure, in one word.
	Reason string `json:"reason"`
	// Source is the input that held the record at fault.
	Source string `json:"source,omitempty"`
	// Line is where that record began.
	Line int64 `json:"line,omitempty"`
	// Message is the cause.
	Message string `json:"message"`
	// Confirm is the code that overrules this refusal if it is put in spec.confirm. The message says when that is right.
	Confirm string `json:"confirm,omitempty"`
}

// Plus returns the sum of two counts.
func (c Counts) Plus(o Counts) Counts {
	return Counts{
		c.Read + o.Read, c.Write + o.Write, c.Filter + o.Filter, c.ReadSkip + o.ReadSkip,
		c.ProcessSkip + o.ProcessSkip, c.WriteSkip + o.WriteSkip, c.Commit + o.Commit, c.Rollback + o.Rollback,
	}
}
