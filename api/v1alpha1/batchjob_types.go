package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
)

// BatchJob defines a job: its steps, parameters, connections and pod.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=bj,categories=tranche
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Schedule",type=string,JSONPath=`.spec.schedule.cron`
// +kubebuilder:printcolumn:name="Zone",type=string,priority=1,JSONPath=`.spec.schedule.timeZone`
// +kubebuilder:printcolumn:name="Suspend",type=boolean,JSONPath=`.spec.schedule.suspend`
// +kubebuilder:printcolumn:name="Active",type=integer,JSONPath=`.status.active`
// +kubebuilder:printcolumn:name="Waiting",type=integer,JSONPath=`.status.waiting`
// +kubebuilder:printcolumn:name="Late",type=integer,JSONPath=`.status.late`
// +kubebuilder:printcolumn:name="Last Result",type=string,JSONPath=`.status.lastRun.batchStatus`
// +kubebuilder:printcolumn:name="Last Run",type=date,JSONPath=`.status.lastRun.endTime`
// +kubebuilder:printcolumn:name="Next Run",type=string,JSONPath=`.status.schedule.nextTime`
// +kubebuilder:printcolumn:name="Missed",type=integer,priority=1,JSONPath=`.status.schedule.missed`
// +kubebuilder:printcolumn:name="Unfinished",type=integer,JSONPath=`.status.unfinishedCount`
// +kubebuilder:printcolumn:name="Waiting For",type=string,priority=1,JSONPath=`.status.waitingFor`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 52",message="a BatchJob's name may have at most 52 characters"
type BatchJob struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec BatchJobSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	Status BatchJobStatus `json:"status,omitzero"`
}

// BatchJobSpec is the definition of a job.
type BatchJobSpec struct {
	// Parameters are the inputs that a run may give.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	Parameters []Parameter `json:"parameters,omitempty"`
	// State is carried between runs. It advances only when one completes.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=16
	State []StateVariable `json:"state,omitempty"`
	// Connections are the systems that steps refer to by name.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=32
	Connections []Connection `json:"connections,omitempty"`
	// Steps run in order, unless transitions say otherwise.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	Steps []Step `json:"steps"`
	// Listeners act on the job's events, and on those of every step.
	// +kubebuilder:validation:MaxItems=32
	Listeners []Listener `json:"listeners,omitempty"`
	// Restartable false refuses to resume a failed or stopped instance. A lost
	// pod is still recovered. Default true.
	Restartable *bool `json:"restartable,omitempty"`
	// ActiveDeadlineSeconds fails an execution that takes longer.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=31536000
	ActiveDeadlineSeconds *int64 `json:"activeDeadlineSeconds,omitempty"`
	// Schedule creates runs.
	Schedule *Schedule `json:"schedule,omitempty"`
	// ConcurrencyPolicy says whether a run waits for another that works (Forbid,
	// the default), works beside it (Allow) or stops it (Replace).
	ConcurrencyPolicy ConcurrencyPolicy `json:"concurrencyPolicy,omitempty"`
	// After makes a run wait until these jobs have completed an instance whose identifying parameters agree with its own.
	// Without a schedule, it also creates that run.
	// +listType=map
	// +listMapKey=job
	// +kubebuilder:validation:MaxItems=32
	After []Dependency `json:"after,omitempty"`
	// Pools make a run wait until it has a slot in each.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=8
	Pools []Pool `json:"pools,omitempty"`
	// AutoRestart restarts a failed run.
	AutoRestart *AutoRestart `json:"autoRestart,omitempty"`
	// DueWithin is how long after run.time a run must have completed. Then it and the job are Late.
	DueWithin options.Duration `json:"dueWithin,omitempty"`
	// History bounds the runs and the ledgers that are kept.
	History *History `json:"history,omitempty"`
	// Pod describes the pod that runs the steps.
	Pod *Pod `json:"pod,omitempty"`
}

// Parameter declares an input of the job.
type Parameter struct {
	// Name is what expressions call it, as in params.day.
	// +kubebuilder:validation:Pattern=`^[A-Za-z_][A-Za-z0-9_]*$`
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`
	// Type defaults to string.
	Type options.Type `json:"type,omitempty"`
	// Default is used if the run gives no value. It may refer to run and to earlier parameters.
	Default *options.Template `json:"default,omitempty"`
	// Required false lets a parameter without a default be left out, as null. Default true.
	Required *bool `json:"required,omitempty"`
	// Identifying false keeps the parameter out of the instance's identity. Default true.
	Identifying *bool `json:"identifying,omitempty"`
	// Enum lists the values allowed.
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=1024
	Enum []string `json:"enum,omitempty"`
	// Pattern is a regular expression that the whole value must match.
	// +kubebuilder:validation:MaxLength=1024
	Pattern string `json:"pattern,omitempty"`
}

// BatchJobStatus has conditions about the definition alone, and a summary of the runs.
type BatchJobStatus struct {
	// ObservedGeneration is the generation that the conditions describe.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions hold Ready, which names any mistake in the definition, and Late.
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=8
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// Schedule is how far the schedule has come.
	Schedule *ScheduleStatus `json:"schedule,omitempty"`
	// After is how long the job has followed each of the others.
	// +kubebuilder:validation:MaxItems=32
	After []DependencyStatus `json:"after,omitempty"`
	// Active counts the runs at work.
	Active *int32 `json:"active,omitempty"`
	// Waiting counts the runs that wait to start or to restart.
	Waiting *int32 `json:"waiting,omitempty"`
	// WaitingFor says what the first of them waits for, or a run that is yet to be created.
	WaitingFor string `json:"waitingFor,omitempty"`
	// Late counts the runs that are overdue, with those that are yet to be created.
	Late *int32 `json:"late,omitempty"`
	// PendingSince is the earliest run.time of the work that has yet to complete.
	PendingSince *metav1.Time `json:"pendingSince,omitempty"`
	// Turn names the run that may work.
	Turn *Turn `json:"turn,omitempty"`
	// LastRun is the run that ended last.
	LastRun *RunResult `json:"lastRun,omitempty"`
	// LastSuccessTime is when a run last completed.
	LastSuccessTime *metav1.Time `json:"lastSuccessTime,omitempty"`
	// UnfinishedCount is the number of failed or stopped instances that a run could resume.
	UnfinishedCount *int32 `json:"unfinishedCount,omitempty"`
	// Unfinished lists the latest of them, newest first.
	// +kubebuilder:validation:MaxItems=20
	Unfinished []UnfinishedInstance `json:"unfinished,omitempty"`
	// Slots hold the latest report on each replication slot.
	// +kubebuilder:validation:MaxItems=128
	Slots []JobSlot `json:"slots,omitempty"`
}

// JobSlot is a replication slot that a job reads, or did.
type JobSlot struct {
	Slot `json:",inline"`
	// Step made the report.
	Step string `json:"step"`
	// AfterSeconds is how long its run had worked by then.
	AfterSeconds int64 `json:"afterSeconds,omitempty"`
}

// UnfinishedInstance is a failed or stopped instance.
type UnfinishedInstance struct {
	// Ledger is the BatchLedger that remembers it, with its parameters.
	Ledger string `json:"ledger"`
	// Run is the last run that worked on it.
	Run string `json:"run"`
	// BatchStatus is FAILED or STOPPED.
	BatchStatus BatchStatus `json:"batchStatus"`
	// StartTime is when its latest execution began.
	StartTime metav1.Time `json:"startTime"`
}

// BatchJobList is a list of BatchJobs.
// +kubebuilder:object:root=true
type BatchJobList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []BatchJob `json:"items"`
}
