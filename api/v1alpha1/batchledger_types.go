package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// The versions of the agreement between operator and runner that a BatchLedger holds.
const (
	// RunFormat is that of an execution which runs its job, as every runner can.
	RunFormat = 1
	// LedgerFormat is the latest. It keeps a runner that knows nothing of purposes from taking a dry run for a real one.
	LedgerFormat = 2
)

// These limits keep a BatchLedger within the 1.5 MiB that etcd takes.
const (
	// MaxDefinitionBytes bounds spec.execution.definition.
	MaxDefinitionBytes = 384 << 10
	// MaxStatusBytes bounds the status.
	MaxStatusBytes = 768 << 10
)

// The spec and the status have one writer each, and are atomic so that the API server need not track their fields.
// That spares it much of the work of a write.

// BatchLedger remembers one instance of a job, or one part of a step. The operator writes its spec and the runner its status.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Job",type=string,JSONPath=`.spec.jobName`
// +kubebuilder:printcolumn:name="Run",type=string,JSONPath=`.spec.holder.name`
// +kubebuilder:printcolumn:name="Attempt",type=integer,JSONPath=`.spec.attempt`
// +kubebuilder:printcolumn:name="Written",type=integer,JSONPath=`.status.report.counts.write`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type BatchLedger struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   BatchLedgerSpec   `json:"spec"`
	Status BatchLedgerStatus `json:"status,omitzero"`
}

// Claimed reports whether a pod of the latest attempt has come up.
func (l *BatchLedger) Claimed() bool { return l.Status.Attempt == l.Spec.Attempt }

// Reported reports whether the status is about the latest execution.
func (l *BatchLedger) Reported() bool { return l.Status.Token == l.Spec.Execution.Token }

// BatchLedgerSpec is what the operator asks of the runner.
// +kubebuilder:validation:XValidation:rule="self.jobName == oldSelf.jobName && self.instance == oldSelf.instance",message="a ledger cannot move to another instance"
// +kubebuilder:validation:XValidation:rule="self.attempt >= oldSelf.attempt",fieldPath=".attempt",message="can only be raised"
// +kubebuilder:validation:XValidation:rule="self.?abandoned.orValue(false) || !oldSelf.?abandoned.orValue(false)",fieldPath=".abandoned",message="cannot be undone"
// +structType=atomic
type BatchLedgerSpec struct {
	// Format is the version of this spec.
	Format int32 `json:"format"`
	// JobName is the BatchJob.
	// +kubebuilder:validation:MaxLength=52
	JobName string `json:"jobName"`
	// Instance is the hash that identifies the instance.
	// +kubebuilder:validation:MaxLength=64
	Instance string `json:"instance"`
	// Origin is the run that began the instance. Expressions see it as run, whichever run resumes it.
	Origin Origin `json:"origin"`
	// Holder is the run that worked on the instance last.
	Holder Holder `json:"holder"`
	// Executions counts launches and restarts by all runs.
	Executions int32 `json:"executions"`
	// Attempt is the fence: only a pod that was started with this number can write the status.
	Attempt int64 `json:"attempt"`
	// Execution is the latest launch or restart.
	Execution Execution `json:"execution"`
	// Abandoned gives the instance up for good.
	Abandoned bool `json:"abandoned,omitempty"`
}

// Origin is the run that began an instance.
type Origin struct {
	// Name is the run's.
	Name string `json:"name"`
	// Time is when it was scheduled, or else created.
	Time metav1.Time `json:"time"`
	// Scheduled is set if it had a scheduledTime.
	Scheduled bool `json:"scheduled,omitempty"`
}

// Holder identifies a run.
type Holder struct {
	// Name is the run's.
	Name string `json:"name"`
	// UID tells it from a later run of that name.
	UID types.UID `json:"uid"`
}

// Execution is what a launch or restart froze, and how the operator has steered it since.
type Execution struct {
	// Token identifies the execution.
	Token string `json:"token"`
	// Definition is the BatchJob, with the jobs that its steps run.
	// +kubebuilder:pruning:PreserveUnknownFields
	Definition runtime.RawExtension `json:"definition"`
	// Digest tells that definition from another.
	Digest string `json:"digest,omitempty"`
	// Resumed is the other run that had left the instance unfinished.
	Resumed string `json:"resumed,omitempty"`
	// Parameters are the values in effect.
	// +kubebuilder:validation:MaxItems=64
	Parameters []ParameterValue `json:"parameters,omitempty"`
	// InstanceKey is the run's. Earlier releases left it out.
	InstanceKey *string `json:"instanceKey,omitempty"`
	// State is the latest that an instance of the job had left.
	State *State `json:"state,omitempty"`
	// InsteadOf is the instance that the run would have had, if it took up another run's.
	InsteadOf string `json:"insteadOf,omitempty"`
	// RestartFrom discards the checkpoints of this step and later ones.
	RestartFrom string `json:"restartFrom,omitempty"`
	// Confirm is the run's.
	Confirm string `json:"confirm,omitempty"`
	// Purpose is the run's.
	Purpose `json:",inline"`
	// RunnerImage was the operator's default image, so that an upgrade does not change a running job.
	RunnerImage string `json:"runnerImage"`
	// StartTime is when the execution began.
	StartTime metav1.Time `json:"startTime"`
	// Deadline is when it must have ended.
	Deadline *metav1.Time `json:"deadline,omitempty"`
	// SecondsLeft replaces Deadline while the run waits for quota.
	SecondsLeft int64 `json:"secondsLeft,omitempty"`
	// Pod is the latest attempt to run it.
	Pod PodAttempt `json:"pod"`
	// PodWork answers that in the status.
	PodWork []PodWorkState `json:"errands,omitempty"`
	// Stop asks the runner to stop at a chunk boundary.
	Stop bool `json:"stop,omitempty"`
	// ReplacedBy is the run for whose sake it was asked to stop.
	ReplacedBy string `json:"replacedBy,omitempty"`
	// Fail asks the runner to do no work, record this failure and tell the listeners.
	Fail *Failure `json:"fail,omitempty"`
	// Ending is set if the execution ended without a word from a runner.
	Ending *Ending `json:"ending,omitempty"`
}

// ParameterValue is a parameter as the engine takes it.
type ParameterValue struct {
	// Name is the parameter's.
	Name string `json:"name"`
	// Type is empty for a string.
	Type string `json:"type,omitempty"`
	// Value is the canonical spelling.
	Value string `json:"value"`
	// NonIdentifying keeps it out of the instance's identity.
	NonIdentifying bool `json:"nonIdentifying,omitempty"`
}

// PodAttempt is one try at running an execution.
type PodAttempt struct {
	// Number counts the execution's pods from 1.
	Number int32 `json:"number"`
	// NotBefore is when the pod may be created.
	NotBefore metav1.Time `json:"notBefore"`
	// Baseline sums up the work done before it, to tell whether it made progress.
	Baseline string `json:"baseline,omitempty"`
	// Fruitless counts the pods just before it that made none.
	Fruitless int32 `json:"fruitless,omitempty"`
	// Cause is what happened to the pod before it.
	Cause string `json:"cause,omitempty"`
	// Aside holds the pod back while a step's pods need its room.
	Aside bool `json:"aside,omitempty"`
}

// Ending is the operator's verdict on an execution.
type Ending struct {
	// BatchStatus is FAILED or STOPPED.
	BatchStatus BatchStatus `json:"batchStatus"`
	// Failure says why it failed.
	Failure *Failure `json:"failure,omitempty"`
	// MayPass is set if a pod that did not start in time may do so when it is tried again.
	MayPass bool `json:"mayPass,omitempty"`
	// Time is when it ended.
	Time metav1.Time `json:"time"`
}

// BatchLedgerStatus is what the runner has recorded.
// +structType=atomic
type BatchLedgerStatus struct {
	// Format is the version of this status.
	Format int32 `json:"format"`
	// Attempt is the spec.attempt of the last process to claim the ledger.
	Attempt int64 `json:"attempt"`
	// Process is that process's random name. It tells apart two pods of one attempt.
	Process string `json:"process"`
	// Sequence counts that process's writes, so that a delayed one cannot undo a later one.
	Sequence int64 `json:"sequence"`
	// Refusal says why that process would not start the job.
	Refusal *Failure `json:"refusal,omitempty"`
	// Token is the execution that the report describes.
	Token string `json:"token,omitempty"`
	// Report is the state, for the operator.
	Report Report `json:"report,omitzero"`
	// Standing is the state of the instance, if the report is that of a replay, an undo or a look at its rejects.
	Standing BatchStatus `json:"standing,omitempty"`
	// Visible is set if others may be able to see what the instance has written.
	Visible bool `json:"visible,omitempty"`
	// PodWork is what its unfinished steps have asked of other pods.
	// +kubebuilder:validation:MaxItems=200
	PodWork []PodWork `json:"errands,omitempty"`
	// State is the engine's own record. It is JSON in a string, because the API server rounds untyped numbers.
	State string `json:"state,omitempty"`
}

// BatchLedgerList is a list of BatchLedgers.
// +kubebuilder:object:root=true
type BatchLedgerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []BatchLedger `json:"items"`
}
