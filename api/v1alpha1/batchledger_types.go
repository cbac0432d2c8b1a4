package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// BatchLedger remembers one instance of a job. The operator writes its spec and the runner its status.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type BatchLedger struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
}

// BatchLedgerList is a list of BatchLedgers.
// +kubebuilder:object:root=true
type BatchLedgerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []BatchLedger `json:"items"`
}
