// Package gitops_test shows Tranche's objects to Flux's libraries and to Argo CD's scripts.
package gitops_test

import (
	"testing"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/polling"
	"github.com/fluxcd/pkg/ssa"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/testenv/operator"
	"github.com/tranche-dev/tranche/runner"
)

func TestMain(m *testing.M) { operator.Run(m, "../..") }

// flux applies a job and a run, and then waits for them as a Kustomization with wait: true does.
func flux(s operator.Space) (actions []ssa.Action, waited <-chan error) {
	manager := ssa.NewResourceManager(operator.Server.Client,
		polling.NewStatusPoller(operator.Server.Client, operator.Server.RESTMapper(), polling.Options{}),
		ssa.Owner{Field: "kustomize-controller", Group: "kustomize.toolkit.fluxcd.io"})
	objects := []*unstructured.Unstructured{
		s.Object("BatchJobRun", "a", `jobName: load`),
		s.Object("BatchJob", "load", operator.OneStep, `schedule: {cron: "@yearly"}`, `pod: {resources: {requests: {cpu: "0.5"}}}`),
	}
	manager.SetOwnerLabels(objects, "app", "flux-system")
	changes, err := manager.ApplyAllStaged(s.Context(), objects, ssa.DefaultApplyOptions())
	require.NoError(s, err)
	for _, change := range changes.Entries {
		actions = append(actions, change.Action)
	}
	result := make(chan error, 1)
	go func() {
		result <- manager.WaitForSet(changes.ToObjMetadataSet(), ssa.WaitOptions{Interval: 50 * time.Millisecond, Timeout: 2 * time.Minute, FailFast: true})
	}()
	return actions, result
}

func stillWaits(t *testing.T, waited <-chan error) {
	t.Helper()
	select {
	case err := <-waited:
		t.Fatalf("Flux stopped waiting while the run worked: %v", err)
	case <-time.After(time.Second):
	}
}

func TestFluxWaitsForARunAndChangesNothingAfterwards(t *testing.T) {
	s := operator.NewSpace(t)
	_, waited := flux(s)
	pod := s.Schedule(1)
	stillWaits(t, waited)
	require.NoError(t, pod.Record(runner.Started, 1))
	stillWaits(t, waited)
	require.NoError(t, pod.Record(runner.Completed, 2))
	require.NoError(t, <-waited)
	assert.NotContains(t, pod.Resource.Labels, "kustomize.toolkit.fluxcd.io/name")
	assert.NotContains(t, pod.Ledger.Labels, "kustomize.toolkit.fluxcd.io/name")

	before := s.Await("a", v1alpha1.Completed, "Completed")
	actions, waited := flux(s)
	assert.Equal(t, []ssa.Action{ssa.UnchangedAction, ssa.UnchangedAction}, actions)
	require.NoError(t, <-waited)
	assert.Equal(t, before, s.Await("a", v1alpha1.Completed, "Completed"))

	require.NoError(t, operator.Server.Delete(t.Context(), &before))
	_, waited = flux(s)
	require.NoError(t, <-waited)
	assert.Equal(t, "NOOP", s.Await("a", v1alpha1.Completed, "Completed").Status.ExitStatus.Code)
}

func TestFluxFailsAtOnceWithTheRun(t *testing.T) {
	s := operator.NewSpace(t)
	_, waited := flux(s)
	require.NoError(t, s.Schedule(1).Record(runner.Failed, 1))
	err := <-waited
	assert.ErrorContains(t, err, "failed early")
	assert.ErrorContains(t, err, "BatchJobRun/"+s.Namespace+"/a")
}
