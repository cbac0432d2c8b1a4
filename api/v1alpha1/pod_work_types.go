package v1alpha1

import (
	"fmt"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// PodWork is what a runner asks to have done in other pods. The image and
// all else about those pods come from the frozen definition, not from here.
type PodWork struct {
	// ID is the same for all starts of a step's visit.
	// +kubebuilder:validation:Pattern=`^[0-9a-f]{20}$`
	ID string `json:"id"`
	// Start tells those starts apart.
	Start int32 `json:"start"`
	// Awaited is set while the step waits. Otherwise the pod work only keeps its parts' ledgers.
	Awaited bool `json:"awaited,omitempty"`
	// Job is the step's BatchJob.
	Job string `json:"job"`
	// Step is its name.
	Step string `json:"step"`
	// Parts is their number, or zero for a container.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	Parts int32 `json:"parts,omitempty"`
	// Parallelism is how many work at once.
	Parallelism int32 `json:"parallelism,omitempty"`
	// Command is the container's.
	Command []string `json:"command,omitempty"`
	// Args are the container's.
	Args []string `json:"args,omitempty"`
	// Env holds the container's NAME=value.
	Env []string `json:"env,omitempty"`
}

// PodWorkState is how far the operator has taken one start of some pod work.
type PodWorkState struct {
	// ID is the pod work's.
	ID string `json:"id"`
	// Start is the pod work's.
	Start int32 `json:"start"`
	// Round counts its Jobs from 1.
	Round int32 `json:"round"`
	// Baseline is the work done before this round.
	Baseline int64 `json:"baseline,omitempty"`
	// Counts sum those of the parts.
	Counts Counts `json:"counts,omitzero"`
	// Percent sums each part's.
	Percent int64 `json:"percent,omitempty"`
	// Updated is when the round began, or its counts were last written.
	Updated metav1.Time `json:"updated"`
	// Result is set once none of its pods works any more.
	Result *PodWorkResult `json:"result,omitempty"`
}

// PodWorkResult is how some pod work's pods ended.
type PodWorkResult struct {
	// Stopped is set if they were ended because the run is.
	Stopped bool `json:"stopped,omitempty"`
	// Failure is set if they could not start, or kept being lost.
	Failure *Failure `json:"failure,omitempty"`
	// ExitCode is a container's.
	ExitCode int32 `json:"exitCode,omitempty"`
	// Message is its termination message.
	Message string `json:"message,omitempty"`
	// Pod is that of a container that failed, if the runner may read its log.
	Pod string `json:"pod,omitempty"`
}

// PartAttempt is the spec.attempt of every part's ledger. Of its pods, the last to claim it wins.
const PartAttempt = 1

// PartLedgerName names the ledger of one of some pod work's parts. It is short, since a Role lists them all.
func PartLedgerName(work string, index int) string {
	return "part-" + work[:min(len(work), 14)] + "-" + strconv.Itoa(index)
}

// PartToken identifies what a part's pods record for one start of their step.
func PartToken(execution string, start int32) string { return fmt.Sprintf("%s/%d", execution, start) }

// Percent reads a report's or a step's progress.
func Percent(progress string) (percent int64, known bool) {
	percent, err := strconv.ParseInt(strings.TrimSuffix(progress, "%"), 10, 64)
	return percent, err == nil
}
