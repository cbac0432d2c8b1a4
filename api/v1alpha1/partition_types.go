package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
)

// Partition splits a step into parts, each with a checkpoint of its own.
// +kubebuilder:validation:ExactlyOneOf=range;files;lines;topic;values;custom
type Partition struct {
	// Range divides the rows of an sql reader by a key.
	Range *KeyRange `json:"range,omitempty"`
	// Files makes a part of each file that the reader's path matches.
	Files *EachFile `json:"files,omitempty"`
	// Lines cuts the reader's file between records.
	Lines *FileShares `json:"lines,omitempty"`
	// Topic makes a part of each partition of a kafka reader's topic that has new messages.
	Topic *EachPartition `json:"topic,omitempty"`
	// Values makes a part of each, which expressions see as step.partition.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=1000
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=128
	Values []string `json:"values,omitempty"`
	// Custom asks a Go component for the parts.
	Custom *options.Custom `json:"custom,omitempty"`
	// Parallelism is how many parts work at once: by default 4, and at most 32, or in pods by default 16.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	Parallelism int32 `json:"parallelism,omitempty"`
	// Mode says whether parts are goroutines of the runner, the default, or pods of their own.
	// +kubebuilder:validation:Enum=Local;Pods
	Mode string `json:"mode,omitempty"`
}

// InPods is the [Partition.Mode] that gives each part a pod.
const InPods = "Pods"

// KeyRange divides the span between a key's least and greatest value evenly.
type KeyRange struct {
	// Key is a column of numbers, dates, timestamps or UUIDs, which must not change meanwhile.
	Key options.FieldName `json:"key"`
	// Count is the most parts.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	Count int32 `json:"count"`
}

// EachFile has no settings.
type EachFile struct{}

// EachPartition has no settings.
type EachPartition struct{}

// FileShares divides a file by size.
type FileShares struct {
	// Count is the most parts.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=64
	Count int32 `json:"count"`
}

// Container runs an image in a pod of its own, with the volumes, variables and placement of the job's pod.
type Container struct {
	// Image is what to run. It runs as the job's user, never as root.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Image string `json:"image"`
	// Command replaces the image's entry point.
	// +kubebuilder:validation:MaxItems=64
	Command []options.Template `json:"command,omitempty"`
	// Args replace its arguments.
	// +kubebuilder:validation:MaxItems=64
	Args []options.Template `json:"args,omitempty"`
	// Env adds variables to TRANCHE_PARAM_NAME, which holds each parameter.
	// +kubebuilder:validation:MaxItems=64
	Env []options.NamedText `json:"env,omitempty"`
	// WorkingDir replaces the image's.
	// +kubebuilder:validation:MaxLength=1024
	WorkingDir string `json:"workingDir,omitempty"`
	// Resources replace those of the job's pod.
	Resources *corev1.ResourceRequirements `json:"resources,omitempty"`
}
