package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Schedule creates a run at each tick.
type Schedule struct {
	// Cron has five fields as in Kubernetes, six as in Spring, or is a macro such as @daily.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Cron string `json:"cron"`
	// TimeZone is an IANA name. It also decides run.date. Default UTC.
	// +kubebuilder:validation:MaxLength=64
	TimeZone string `json:"timeZone,omitempty"`
	// CatchUp says which of the ticks that could not start on time still get a run. Default Latest.
	CatchUp CatchUp `json:"catchUp,omitempty"`
	// StartingDeadlineSeconds gives up a tick that is later than this. Default 60 with catchUp None, else no limit.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=31536000
	StartingDeadlineSeconds *int64 `json:"startingDeadlineSeconds,omitempty"`
	// Suspend creates no runs until it is cleared. Those that exist go on.
	Suspend bool `json:"suspend,omitempty"`
}

// CatchUp is a policy for late ticks.
// +kubebuilder:validation:Enum=None;Latest;All
type CatchUp string

// The values of CatchUp.
const (
	CatchUpNone   CatchUp = "None"
	CatchUpLatest CatchUp = "Latest"
	CatchUpAll    CatchUp = "All"
)

// ConcurrencyPolicy says what a run does while another of its job works.
// +kubebuilder:validation:Enum=Forbid;Allow;Replace
type ConcurrencyPolicy string

// The values of ConcurrencyPolicy.
const (
	Forbid  ConcurrencyPolicy = "Forbid"
	Allow   ConcurrencyPolicy = "Allow"
	Replace ConcurrencyPolicy = "Replace"
)

// History bounds what a job leaves behind.
type History struct {
	// Completed is how many completed runs are kept, of the operator's and of the commands'. Default 3.
	// +kubebuilder:validation:Minimum=0
	Completed *int32 `json:"completed,omitempty"`
	// Failed is how many of its failed, stopped and abandoned runs are kept. Default 3.
	// +kubebuilder:validation:Minimum=0
	Failed *int32 `json:"failed,omitempty"`
	// Ledgers is how many instances are remembered after their runs are gone. Default 100.
	// +kubebuilder:validation:Minimum=1
	Ledgers *int32 `json:"ledgers,omitempty"`
	// LedgerDays is how long they are remembered. Default 90.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=36500
	LedgerDays *int32 `json:"ledgerDays,omitempty"`
}

// ScheduleStatus is how far the schedule has come.
type ScheduleStatus struct {
	// Cron is the expression that these times follow.
	Cron string `json:"cron"`
	// TimeZone is its zone.
	TimeZone string `json:"timeZone,omitempty"`
	// Through is the time up to which every tick has had a run or been counted as missed.
	Through metav1.Time `json:"through"`
	// NextTime is the next tick. It is in the past while that tick waits, and absent while suspended.
	NextTime *metav1.Time `json:"nextTime,omitempty"`
	// Message says why that tick waits.
	Message string `json:"message,omitempty"`
	// Missed counts the ticks that never got a run.
	Missed int64 `json:"missed,omitempty"`
	// LastMissedTime is the latest of them.
	LastMissedTime *metav1.Time `json:"lastMissedTime,omitempty"`
}

// Turn is the right to work, which one execution at a time has unless concurrencyPolicy is Allow.
type Turn struct {
	// Run is the run that has it.
	Run string `json:"run"`
	// Token identifies that run's execution.
	Token string `json:"token"`
	// Waiting counts the runs behind it.
	Waiting int32 `json:"waiting,omitempty"`
	// ReplacedBy is the run that it must stop for.
	ReplacedBy string `json:"replacedBy,omitempty"`
}

// RunResult is how a run ended.
type RunResult struct {
	// Name is the run's.
	Name string `json:"name"`
	// BatchStatus is its ending.
	BatchStatus BatchStatus `json:"batchStatus"`
	// EndTime is when that was.
	EndTime metav1.Time `json:"endTime"`
}
