package v1alpha1

import corev1 "k8s.io/api/core/v1"

// MaskedEnvPrefix starts the names of copies of the variables that envFrom takes
// from Secrets. Without them a runner could not tell which values to hide.
const MaskedEnvPrefix = "TRANCHE_SECRET_MASK"

// DefaultEnvPrefix starts the names of the variables for tracing that the operator hands on to a runner.
const DefaultEnvPrefix = "TRANCHE_DEFAULT_"

// Pod holds the settings of the runner pod. Fields that a Kubernetes pod or
// container also has mean the same here.
type Pod struct {
	// Image is a runner image with the job's own Go components. Default the operator's.
	// +kubebuilder:validation:MaxLength=1024
	Image string `json:"image,omitempty"`
	// InjectRunner copies the runner into the image, which then need not contain Tranche.
	InjectRunner bool `json:"injectRunner,omitempty"`
	// ImagePullPolicy says when the image is pulled.
	// +kubebuilder:validation:Enum=Always;IfNotPresent;Never
	ImagePullPolicy corev1.PullPolicy `json:"imagePullPolicy,omitempty"`
	// ImagePullSecrets hold the registry's credentials.
	// +kubebuilder:validation:MaxItems=16
	ImagePullSecrets []corev1.LocalObjectReference `json:"imagePullSecrets,omitempty"`
	// Env sets environment variables.
	// +kubebuilder:validation:MaxItems=256
	Env []corev1.EnvVar `json:"env,omitempty"`
	// EnvFrom sets a variable for each key of a Secret or ConfigMap.
	// +kubebuilder:validation:MaxItems=32
	EnvFrom []corev1.EnvFromSource `json:"envFrom,omitempty"`
	// Resources are the runner's requests and limits. Default requests of 100m CPU and 192Mi.
	Resources *corev1.ResourceRequirements `json:"resources,omitempty"`
	// Volumes are the pod's volumes.
	// +kubebuilder:validation:MaxItems=64
	Volumes []corev1.Volume `json:"volumes,omitempty"`
	// VolumeMounts place the volumes in the runner's file system.
	// +kubebuilder:validation:MaxItems=64
	VolumeMounts []corev1.VolumeMount `json:"volumeMounts,omitempty"`
	// ServiceAccountName is the pod's identity. By default each execution gets one of its own.
	// +kubebuilder:validation:MaxLength=253
	ServiceAccountName string `json:"serviceAccountName,omitempty"`
	// SecurityContext says who the runner is. Unset, user, group and fsGroup are 65532, or OpenShift's choice.
	SecurityContext *PodSecurityContext `json:"securityContext,omitempty"`
	// Labels go on the pod and its Job.
	// +kubebuilder:validation:MaxProperties=64
	Labels map[string]string `json:"labels,omitempty"`
	// Annotations go on the pod and its Job.
	// +kubebuilder:validation:MaxProperties=64
	Annotations map[string]string `json:"annotations,omitempty"`
	// NodeSelector confines the pod to nodes with these labels.
	// +kubebuilder:validation:MaxProperties=64
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`
	// Tolerations let the pod run on tainted nodes.
	// +kubebuilder:validation:MaxItems=64
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
	// Affinity draws the pod to, or keeps it from, nodes and other pods.
	Affinity *corev1.Affinity `json:"affinity,omitempty"`
	// PriorityClassName is the pod's priority.
	// +kubebuilder:validation:MaxLength=253
	PriorityClassName string `json:"priorityClassName,omitempty"`
	// TerminationGracePeriodSeconds is the time that a deleted or evicted runner has to reach a chunk boundary. Default 30.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=86400
	TerminationGracePeriodSeconds *int64 `json:"terminationGracePeriodSeconds,omitempty"`
	// StartDeadlineSeconds fails the run if a pod takes longer to start. Default 600.
	// +kubebuilder:validation:Minimum=1
	StartDeadlineSeconds *int32 `json:"startDeadlineSeconds,omitempty"`
	// RecoveryLimit is how many pods in a row are replaced after being lost without making progress. Default 5.
	// +kubebuilder:validation:Minimum=0
	RecoveryLimit *int32 `json:"recoveryLimit,omitempty"`
}

// PodSecurityContext says who the runner is. What it leaves out is up to the image and the cluster.
type PodSecurityContext struct {
	// RunAsUser is the runner's user, which cannot be root.
	// +kubebuilder:validation:Minimum=1
	RunAsUser *int64 `json:"runAsUser,omitempty"`
	// RunAsGroup is its primary group.
	// +kubebuilder:validation:Minimum=0
	RunAsGroup *int64 `json:"runAsGroup,omitempty"`
	// FSGroup is given the files of those volumes that support it, which makes them writable.
	// +kubebuilder:validation:Minimum=0
	FSGroup *int64 `json:"fsGroup,omitempty"`
	// SupplementalGroups are its other groups.
	// +kubebuilder:validation:MaxItems=64
	SupplementalGroups []int64 `json:"supplementalGroups,omitempty"`
}
