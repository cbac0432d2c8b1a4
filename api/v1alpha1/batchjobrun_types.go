package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
)

// BatchJobRun launches a BatchJob and shows how it went.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=bjr,categories=tranche
// +kubebuilder:selectablefield:JSONPath=`.spec.jobName`
// +kubebuilder:selectablefield:JSONPath=`.status.batchStatus`
// +kubebuilder:printcolumn:name="Job",type=string,JSONPath=`.spec.jobName`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.batchStatus`
// +kubebuilder:printcolumn:name="Exit",type=string,JSONPath=`.status.exitStatus.code`
// +kubebuilder:printcolumn:name="Read",type=integer,JSONPath=`.status.counts.read`
// +kubebuilder:printcolumn:name="Written",type=integer,JSONPath=`.status.counts.write`
// +kubebuilder:printcolumn:name="Skipped",type=integer,JSONPath=`.status.skipped`
// +kubebuilder:printcolumn:name="Progress",type=string,JSONPath=`.status.progress`
// +kubebuilder:printcolumn:name="Duration",type=string,JSONPath=`.status.duration`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="a BatchJobRun's name may have at most 63 characters"
type BatchJobRun struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec BatchJobRunSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	Status BatchJobRunStatus `json:"status,omitzero"`
}

// BatchJobRunSpec says what to run.
// +kubebuilder:validation:XValidation:rule="self.jobName == oldSelf.jobName",fieldPath=".jobName",message="cannot change; create another run"
// +kubebuilder:validation:XValidation:rule="has(self.parameters) && has(oldSelf.parameters) ? self.parameters == oldSelf.parameters : size(self.?parameters.orValue({})) + size(oldSelf.?parameters.orValue({})) == 0",fieldPath=".parameters",message="cannot change; create another run"
// +kubebuilder:validation:XValidation:rule=`(has(self.instanceKey) ? self.instanceKey : "") == (has(oldSelf.instanceKey) ? oldSelf.instanceKey : "")`,fieldPath=".instanceKey",message="cannot change; create another run"
// +kubebuilder:validation:XValidation:rule="has(self.scheduledTime) == has(oldSelf.scheduledTime) && (!has(self.scheduledTime) || self.scheduledTime == oldSelf.scheduledTime)",fieldPath=".scheduledTime",message="cannot change; create another run"
// +kubebuilder:validation:XValidation:rule="self.?restart.orValue(0) >= oldSelf.?restart.orValue(0)",fieldPath=".restart",message="can only be raised"
// +kubebuilder:validation:XValidation:rule="self.?abandon.orValue(false) || !oldSelf.?abandon.orValue(false)",fieldPath=".abandon",message="cannot be undone"
// +kubebuilder:validation:XValidation:rule=`(has(self.instance) ? self.instance : "") == (has(oldSelf.instance) ? oldSelf.instance : "")`,fieldPath=".instance",message="cannot change; create another run"
// +kubebuilder:validation:XValidation:rule="has(self.dryRun) == has(oldSelf.dryRun) && has(self.replay) == has(oldSelf.replay) && self.?rejects.orValue(false) == oldSelf.?rejects.orValue(false) && self.?undo.orValue(false) == oldSelf.?undo.orValue(false)",message="dryRun, rejects, replay and undo cannot be set or cleared; create another run"
// +kubebuilder:validation:XValidation:rule="[has(self.dryRun), has(self.replay), self.?rejects.orValue(false), self.?undo.orValue(false), has(self.restartFrom) || self.?abandon.orValue(false)].filter(x, x).size() <= 1",message="dryRun, rejects, replay and undo go with neither each other, restartFrom nor abandon"
// +kubebuilder:validation:XValidation:rule="!has(self.instance) || !has(self.dryRun) && !has(self.instanceKey) && !has(self.scheduledTime)",fieldPath=".instance",message="does not go with dryRun, instanceKey or scheduledTime"
type BatchJobRunSpec struct {
	// JobName is the BatchJob to run, in this namespace.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=52
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$`
	JobName string `json:"jobName"`
	// Parameters are the job's inputs, as text.
	// +kubebuilder:validation:MaxProperties=64
	// +kubebuilder:validation:XValidation:rule="self.all(name, size(name) <= 63 && size(self[name]) <= 4096)",message="a parameter's name may have at most 63 characters and its value 4096"
	Parameters map[string]string `json:"parameters,omitempty"`
	// InstanceKey makes a new instance of the same parameters.
	// +kubebuilder:validation:MaxLength=253
	InstanceKey string `json:"instanceKey,omitempty"`
	// Instance names one that has run, as in status.instance. The run then has its parameters.
	// +kubebuilder:validation:Pattern=`^[0-9a-f]{20}$`
	// +kubebuilder:validation:MaxLength=20
	Instance string `json:"instance,omitempty"`
	// ScheduledTime is the tick that the run stands for, and its run.time. Default the time of its creation.
	ScheduledTime *metav1.Time `json:"scheduledTime,omitempty"`
	// Suspend stops the run at a chunk boundary. Clearing it resumes.
	Suspend bool `json:"suspend,omitempty"`
	// Restart resumes a failed or stopped run each time it is raised.
	// +kubebuilder:validation:Minimum=0
	Restart int32 `json:"restart,omitempty"`
	// RestartFrom makes a launch or restart do this step and later ones again, without the rows that have their loadId. It acts once.
	RestartFrom options.Name `json:"restartFrom,omitempty"`
	// Confirm overrules the refusal that gave this code in status.failure.confirm, and no other.
	// +kubebuilder:validation:MaxLength=32
	Confirm string `json:"confirm,omitempty"`
	// Abandon gives the instance up for good.
	Abandon bool `json:"abandon,omitempty"`

	Purpose `json:",inline"`
}

// BatchJobRunStatus is written by the operator alone.
// +structType=atomic
type BatchJobRunStatus struct {
	// ObservedGeneration is the generation that the status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	Report `json:",inline"`

	// Instance identifies the job instance.
	Instance string `json:"instance,omitempty"`
	// Parameters are the values in effect, defaults included.
	Parameters map[string]string `json:"parameters,omitempty"`
	// LaunchedBy is the schedule, the jobs that it follows, or the user or program that created the run.
	LaunchedBy string `json:"launchedBy,omitempty"`
	// Resumed is the earlier run whose unfinished instance this one took up.
	Resumed string `json:"resumed,omitempty"`
	// NextRestartTime is when the operator restarts the failed run.
	NextRestartTime *metav1.Time `json:"nextRestartTime,omitempty"`
	// Quota is the ResourceQuota in which the run waits for room.
	Quota string `json:"quota,omitempty"`
	// Duration is the time taken so far, for people.
	Duration string `json:"duration,omitempty"`
	// Executions are the latest launches and restarts, oldest first.
	// +kubebuilder:validation:MaxItems=10
	Executions []ExecutionStatus `json:"executions,omitempty"`
	// Conditions hold Finished, true for any ending, and Ready, Reconciling, Stalled and Late.
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=8
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// ExecutionStatus is one launch or restart of a run.
type ExecutionStatus struct {
	// Number counts the run's executions from 1.
	Number int32 `json:"number"`
	// Restart is the highest spec.restart that it answers.
	Restart int32 `json:"restart,omitempty"`
	// RestartFrom is the step that it was told to start afresh from.
	RestartFrom options.Name `json:"restartFrom,omitempty"`
	// Abandon is set if it only clears away what the instance had staged.
	Abandon bool `json:"abandon,omitempty"`
	// AutoRestarts counts the restarts by autoRestart that led to it.
	AutoRestarts int32 `json:"autoRestarts,omitempty"`
	// Definition is a digest of the BatchJob that it began with.
	Definition string `json:"definition,omitempty"`
	// Pools are those in which it wants a slot.
	// +kubebuilder:validation:MaxItems=256
	Pools []options.Name `json:"pools,omitempty"`
	// Admitted is set once it has those slots. It keeps them until it ends.
	Admitted bool `json:"admitted,omitempty"`
	// Attempts counts the pods asked for. More than one means that it was recovered.
	Attempts int32 `json:"attempts"`
	// BatchStatus is its state.
	BatchStatus BatchStatus `json:"batchStatus"`
	// Reason is the kind of its failure, Suspended if spec.suspend stopped it, or Replaced.
	Reason string `json:"reason,omitempty"`
	// StartTime is when the operator began it.
	StartTime metav1.Time `json:"startTime"`
	// EndTime is when it ended.
	EndTime *metav1.Time `json:"endTime,omitempty"`
}

// ReasonSuspended is that of an execution which spec.suspend stopped, and which clearing it resumes.
const ReasonSuspended = "Suspended"

// ReasonAbandoned is that of a run whose instance was given up. In a ledger's execution.fail, it asks the runner to do that.
const ReasonAbandoned = "Abandoned"

// The types of condition. A BatchJob has only Ready, Stalled, Warning and Late.
const (
	// ConditionFinished is true for any ending.
	ConditionFinished = "Finished"
	// ConditionReady is true for a completed run and for a valid BatchJob.
	ConditionReady = "Ready"
	// ConditionReconciling is present while a run is under way.
	ConditionReconciling = "Reconciling"
	// ConditionStalled is present while nothing will happen until someone acts.
	ConditionStalled = "Stalled"
	// ConditionWarning is present while a valid BatchJob probably does not do what was meant.
	ConditionWarning = "Warning"
	// ConditionLate is present on a run that did not complete within dueWithin, and on its job until it has.
	ConditionLate = "Late"
)

// BatchJobRunList is a list of BatchJobRuns.
// +kubebuilder:object:root=true
type BatchJobRunList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []BatchJobRun `json:"items"`
}
