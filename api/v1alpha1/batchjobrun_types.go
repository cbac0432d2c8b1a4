package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
)

// BatchJobRun launches a BatchJob and shows how it went.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=bjr,categories=tranche
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="a BatchJobRun's name may have at most 63 characters"
type BatchJobRun struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec BatchJobRunSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	Status BatchJobRunStatus `json:"status,omitzero"`
}

// BatchJobRunSpec says what to run.
type BatchJobRunSpec struct {
	// JobName is the BatchJob to run, in this namespace.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=52
	JobName string `json:"jobName"`
	// Parameters are the job's inputs, as text.
	// +kubebuilder:validation:MaxProperties=64
	Parameters map[string]string `json:"parameters,omitempty"`
	// InstanceKey makes a new instance of the same parameters.
	// +kubebuilder:validation:MaxLength=253
	InstanceKey string `json:"instanceKey,omitempty"`
	// Suspend stops the run at a chunk boundary. Clearing it resumes.
	Suspend bool `json:"suspend,omitempty"`
	// Restart resumes a failed or stopped run each time it is raised.
	// +kubebuilder:validation:Minimum=0
	Restart int32 `json:"restart,omitempty"`
	// RestartFrom makes a launch or restart discard the checkpoints of this step and later ones.
	RestartFrom options.Name `json:"restartFrom,omitempty"`
	// Abandon gives the instance up for good.
	Abandon bool `json:"abandon,omitempty"`
}

// BatchJobRunStatus is written by the operator alone.
type BatchJobRunStatus struct {
	// ObservedGeneration is the generation that the status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	Report `json:",inline"`

	// Instance identifies the job instance.
	Instance string `json:"instance,omitempty"`
	// Parameters are the values in effect, defaults included.
	Parameters map[string]string `json:"parameters,omitempty"`
	// Duration is the time taken so far, for people.
	Duration string `json:"duration,omitempty"`
	// Conditions hold Finished, true for any ending, and Ready, Reconciling and Stalled.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// BatchJobRunList is a list of BatchJobRuns.
// +kubebuilder:object:root=true
type BatchJobRunList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []BatchJobRun `json:"items"`
}
