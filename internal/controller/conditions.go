package controller

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/runner"
)

const (
	maxConditionText = 8192
	// maxEventText is the API server's limit.
	maxEventText = 1024
)

// The reasons that the operator gives for a failure or refusal.
const (
	reasonInvalidJob        = "InvalidJob"
	reasonInvalidParameters = "InvalidParameters"
	reasonAlreadyRunning    = "AlreadyRunning"
	reasonNotRestartable    = "NotRestartable"
	reasonAbandoned         = v1alpha1.ReasonAbandoned
	reasonDeadlineExceeded  = "DeadlineExceeded"
	reasonRecoveryLimit     = "RecoveryLimitReached"
	reasonPodCannotStart    = "PodCannotStart"
	reasonMessagesStaged    = string(runner.ReasonMessagesStaged)
	reasonLedgerLost        = "LedgerLost"
)

// Other reasons that more than one place must agree on.
const (
	reasonSuspended  = v1alpha1.ReasonSuspended
	reasonRecovering = "Recovering"
	reasonStarting   = "Starting"
	reasonWaiting    = v1alpha1.ReasonWaitingForTurn
	reasonReplaced   = "Replaced"

	reasonJobNotFound = "JobNotFound"
)

// readyReason is the reason that a run's status gives for its state.
func readyReason(run *v1alpha1.BatchJobRun) string {
	if ready := meta.FindStatusCondition(run.Status.Conditions, v1alpha1.ConditionReady); ready != nil {
		return ready.Reason
	}
	return ""
}

// note explains a state, to programs and to people.
type note struct{ reason, message string }

// conditionWriter gives all of an object's conditions the same explanation.
type conditionWriter struct {
	conditions *[]metav1.Condition
	note       note
	generation int64
	now        time.Time
}

func (w conditionWriter) set(kind string, holds bool) {
	status := metav1.ConditionFalse
	if holds {
		status = metav1.ConditionTrue
	}
	meta.SetStatusCondition(w.conditions, metav1.Condition{
		Type: kind, Status: status, Reason: w.note.reason, Message: excerpt.Clip(w.note.message, maxConditionText),
		ObservedGeneration: w.generation, LastTransitionTime: apiTime(w.now),
	})
}

// flag is for the conditions that kstatus expects to be either true or absent.
func (w conditionWriter) flag(kind string, holds bool) {
	if holds {
		w.set(kind, true)
	} else {
		meta.RemoveStatusCondition(w.conditions, kind)
	}
}

// apiTime is t as the API server would hand it back.
func apiTime(t time.Time) metav1.Time { return metav1.NewTime(t.Truncate(time.Second)) }
