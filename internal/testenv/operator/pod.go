package operator

import (
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/kubeledger"
	"github.com/tranche-dev/tranche/internal/ledger"
	"github.com/tranche-dev/tranche/runner"
)

// Pod plays the Job controller, the kubelet and the runner for one attempt.
type Pod struct {
	// Slots are what [Pod.Record] reports.
	Slots []ledger.Slot
	Space
	Resource *corev1.Pod
	Ledger   v1alpha1.BatchLedger
	open     *kubeledger.Ledger
}

// Schedule creates the pod of an attempt that has a Job and no pod yet, once there is one.
func (s Space) Schedule(attempt int) *Pod {
	s.Helper()
	p := &Pod{Space: s}
	s.Eventually(func(c *assert.CollectT) {
		var jobs batchv1.JobList
		require.NoError(c, Server.List(s.Context(), &jobs, client.InNamespace(s.Namespace)))
		for _, job := range jobs.Items {
			if template := job.Spec.Template; slices.Contains(template.Spec.Containers[0].Args, fmt.Sprint("--attempt=", attempt)) {
				if apierrors.IsNotFound(Server.Get(s.Context(), s.Key(job.Name), &corev1.Pod{})) {
					p.Resource = &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: job.Name, Labels: template.Labels}, Spec: template.Spec}
				}
			}
		}
		require.NotNil(c, p.Resource, "attempt %d has no Job", attempt)
	})
	require.NoError(s, Server.Create(s.Context(), p.Resource))
	for _, ledger := range s.Ledgers() {
		if slices.Contains(p.Resource.Spec.Containers[0].Args, "--ledger="+ledger.Name) {
			p.Ledger = ledger
		}
	}
	return p
}

// Become sets the pod's status.
func (p *Pod) Become(phase corev1.PodPhase, state corev1.ContainerState) {
	p.Resource.Status.Phase = phase
	p.Resource.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "runner", State: state}}
	require.NoError(p, Server.Status().Update(p.Context(), p.Resource))
}

// Exit ends the runner.
func (p *Pod) Exit(code int32) {
	p.Become(corev1.PodFailed, corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code}})
}

// Record saves a status and a number of commits, with the rights of the pod's ServiceAccount.
func (p *Pod) Record(status runner.BatchStatus, commits int64) error {
	if p.open == nil {
		p.Become(corev1.PodRunning, corev1.ContainerState{Running: &corev1.ContainerStateRunning{}})
		ticket := kubeledger.Ticket{Namespace: p.Namespace, Name: p.Ledger.Name, UID: p.Ledger.UID, Attempt: p.Ledger.Spec.Attempt}
		var err error
		p.open, err = kubeledger.Open(p.Context(), Server.As(p.Namespace, p.Resource.Spec.ServiceAccountName), ticket, slog.New(slog.DiscardHandler))
		require.NoError(p, err)
		_, err = p.open.Claim(p.Context())
		require.NoError(p, err)
	}
	execution := p.Ledger.Spec.Execution
	instance := runner.Instance{
		Token: execution.Token, Status: status, Exit: runner.ExitStatus{Code: string(status)}, Started: execution.StartTime.Time,
		Steps: []runner.StepRecord{{
			Name: "copy", Status: status, Visible: commits > 0, Progress: runner.Progress{Done: commits, Total: 4},
			Counts: runner.Counts{Read: 10 * commits, Write: 9 * commits, WriteSkip: commits, Commit: commits},
			Slots:  p.Slots,
		}},
	}
	if !status.Running() {
		instance.Ended = time.Now()
	}
	if status == runner.Failed {
		instance.Failure = &runner.Failure{Step: "copy", Reason: runner.ReasonBadItem, Location: runner.Location{Source: "in.csv", Line: 7}, Message: "no number"}
		if fail := execution.Fail; fail != nil {
			instance.Failure = &runner.Failure{Reason: runner.Reason(fail.Reason), Message: fail.Message}
		}
	}
	return p.open.Save(p.Context(), instance)
}
