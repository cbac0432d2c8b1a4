// Package v1alpha1 holds the kinds of the tranche.dev API group.
//
// +kubebuilder:object:generate=true
// +groupName=tranche.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion identifies this API.
var GroupVersion = schema.GroupVersion{Group: "tranche.dev", Version: "v1alpha1"}

// AddToScheme registers the kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&BatchJob{}, &BatchJobList{}, &BatchJobRun{}, &BatchJobRunList{}, &BatchLedger{}, &BatchLedgerList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

// The labels of what the operator creates.
const (
	// LabelJob names the BatchJob.
	LabelJob = "tranche.dev/job"
	// LabelRun names the BatchJobRun.
	LabelRun = "tranche.dev/run"
	// LabelPartOf marks a part's ledger with the UID of its instance's.
	LabelPartOf = "tranche.dev/part-of"
)
