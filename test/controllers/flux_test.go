//go:build gitops

package controllers_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/testenv"
)

func TestFlux(t *testing.T) { manage(t, startFlux) }

type flux struct{ cluster }

func startFlux(c cluster, repositoryURL string) manager {
	source, kustomize := testenv.Server(c, "SOURCE_CONTROLLER"), testenv.Server(c, "KUSTOMIZE_CONTROLLER")
	c.installCRDs(source)
	c.installCRDs(kustomize)
	storage := "127.0.0.1:" + c.freePort()
	c.serve("Starting workers", source, "--metrics-addr=0", "--health-addr=0", "--storage-path="+c.TempDir(), "--storage-addr="+storage, "--storage-adv-addr="+storage)
	c.serve("Starting workers", kustomize, "--metrics-addr=0", "--health-addr=0", "--requeue-dependency=2s")
	c.apply(strings.ReplaceAll(testenv.ReadFile(c, "testdata/flux.yaml"), "REPOSITORY", repositoryURL))
	return flux{c}
}

type kustomization struct {
	Conditions            []metav1.Condition `json:"conditions"`
	LastAppliedRevision   string             `json:"lastAppliedRevision"`
	LastAttemptedRevision string             `json:"lastAttemptedRevision"`
}

func (f flux) status(t require.TestingT, name string) kustomization {
	return statusOf[kustomization](t, f.cluster, schema.GroupVersionKind{Group: "kustomize.toolkit.fluxcd.io", Version: "v1", Kind: "Kustomization"}, name)
}

func (f flux) converged(t require.TestingT, revision string) {
	for _, name := range []string{"tranche", "jobs", "runs", "shop"} {
		status := f.status(t, name)
		require.Contains(t, status.LastAppliedRevision, revision, "%s: %+v", name, status)
		require.Equal(t, metav1.ConditionTrue, condition(status.Conditions, "Ready").Status, "%s: %+v", name, status)
	}
}

func (f flux) verdict(t require.TestingT, revision string, run *v1alpha1.BatchJobRun) (verdict, string) {
	status := f.status(t, "runs")
	ready, reconciling := condition(status.Conditions, "Ready"), condition(status.Conditions, "Reconciling")
	switch {
	case ready.Reason == "HealthCheckFailed" && strings.Contains(ready.Message, "/"+run.Name+" status: 'Failed'"):
		return failed, ready.Message
	case strings.Contains(reconciling.Message, "Running health checks") && strings.Contains(reconciling.Message, revision):
		return waiting, reconciling.Message
	}
	return undecided, ready.Message
}
