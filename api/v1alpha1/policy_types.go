package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
)

// Dependency is a job that must have completed first.
type Dependency struct {
	// Job is a BatchJob of the namespace.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=52
	Job string `json:"job"`
}

// DependencyStatus is how long a job has followed another.
type DependencyStatus struct {
	// Job is the one that it follows.
	Job string `json:"job"`
	// Since is the time from which that job's completions get a run.
	Since metav1.Time `json:"since"`
}

// Pool caps the runs that work at once under a name, in a namespace.
type Pool struct {
	// Name is shared by the jobs that use the pool.
	Name options.Name `json:"name"`
	// Size is how many runs may work at once. If jobs disagree, the smallest holds.
	// +kubebuilder:validation:Minimum=1
	Size int32 `json:"size"`
}

// AutoRestart restarts a failed run, unless only a person can mend the cause.
type AutoRestart struct {
	// Limit is how many restarts may follow a launch, or a restart by hand.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	Limit int32 `json:"limit"`
	// Backoff is the first wait, which doubles each time, up to an hour. Default 1m.
	Backoff options.Duration `json:"backoff,omitempty"`
}

const (
	// CommandLine is the field manager of the runs that the commands create, and begins their status.launchedBy.
	CommandLine = "tranche"
	// AnnotationLaunchedBy on such a run names the command and its user.
	AnnotationLaunchedBy = "tranche.dev/launched-by"
)

// The reasons of the Ready condition of a run that waits, and has no pod.
const (
	ReasonWaitingForJob  = "WaitingForJob"
	ReasonWaitingForTurn = "WaitingForTurn"
	ReasonWaitingForPool = "WaitingForPool"
	// ReasonWaitingForQuota is also that of a run whose step lacks the quota for its pods.
	ReasonWaitingForQuota = "WaitingForQuota"
	// ReasonWaitingToRestart is that of a failed run before its status.nextRestartTime.
	ReasonWaitingToRestart = "WaitingToRestart"
)
