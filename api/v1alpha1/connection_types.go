package v1alpha1

import (
	"crypto/sha256"
	"fmt"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
)

// Connection names a database, server or bucket.
// +kubebuilder:validation:ExactlyOneOf=url;urlFrom
type Connection struct {
	// Name is what steps call the connection.
	Name options.Name `json:"name"`
	// URL is the address. One that holds a password belongs in a Secret.
	// +kubebuilder:validation:MaxLength=2048
	URL string `json:"url,omitempty"`
	// URLFrom takes the address from a Secret or ConfigMap.
	URLFrom *ValueSource `json:"urlFrom,omitempty"`
	// EnvFrom gives a bucket or SFTP server its keys, such as AWS_ACCESS_KEY_ID or SFTP_HOST_KEY.
	// Only this connection sees them. A later source overrides an earlier one.
	// +kubebuilder:validation:MaxItems=8
	// +listType=atomic
	EnvFrom []EnvSource `json:"envFrom,omitempty"`
}

// EnvSource is a whole Secret or ConfigMap in the job's namespace.
// +kubebuilder:validation:ExactlyOneOf=secretRef;configMapRef
type EnvSource struct {
	// SecretRef selects a Secret.
	SecretRef *ObjectRef `json:"secretRef,omitempty"`
	// ConfigMapRef selects a ConfigMap.
	ConfigMapRef *ObjectRef `json:"configMapRef,omitempty"`
}

// EnvPrefix starts the names of the variables in which a runner pod finds the entries.
func (s EnvSource) EnvPrefix() string {
	if s.SecretRef != nil {
		return ValueSource{SecretKeyRef: &KeyRef{Name: s.SecretRef.Name}}.EnvName() + "_"
	}
	return ValueSource{ConfigMapKeyRef: &KeyRef{Name: s.ConfigMapRef.Name}}.EnvName() + "_"
}

// ObjectRef selects an object.
type ObjectRef struct {
	// Name is the object's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// ValueSource is a key of a Secret or ConfigMap in the job's namespace.
// +kubebuilder:validation:ExactlyOneOf=secretKeyRef;configMapKeyRef
type ValueSource struct {
	// SecretKeyRef selects a key of a Secret.
	SecretKeyRef *KeyRef `json:"secretKeyRef,omitempty"`
	// ConfigMapKeyRef selects a key of a ConfigMap.
	ConfigMapKeyRef *KeyRef `json:"configMapKeyRef,omitempty"`
}

// EnvName is the variable in which a runner pod finds the value.
func (s ValueSource) EnvName() string {
	kind, ref := "SECRET", s.SecretKeyRef
	if ref == nil {
		kind, ref = "CONFIG", s.ConfigMapKeyRef
	}
	sum := sha256.Sum256([]byte(ref.Name + "/" + ref.Key))
	return fmt.Sprintf("TRANCHE_%s_%X", kind, sum[:8])
}

// KeyRef selects one key of an object.
type KeyRef struct {
	// Name is the object's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// Key is the entry to use.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Key string `json:"key"`
}
