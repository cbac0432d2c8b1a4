package controller_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/testenv/operator"
	"github.com/tranche-dev/tranche/runner"
)

func TestOperatorHasNoRightsToSpare(t *testing.T) {
	s := newSpace(t)
	const account = "system:serviceaccount:system:operator"
	assert.True(t, s.Can(account, "update batchjobruns.tranche.dev/status"))
	for _, question := range []string{
		"get secrets", "list secrets", "watch secrets", "get configmaps", "create pods/exec", "create serviceaccounts/token",
		"escalate roles.rbac.authorization.k8s.io", "bind clusterroles.rbac.authorization.k8s.io",
		"update batchjobs.tranche.dev", "patch batchjobs.tranche.dev", "update batchjobruns.tranche.dev", "patch batchjobruns.tranche.dev",
	} {
		assert.False(t, s.Can(account, question), question)
	}
}

func TestRunnerMayWriteItsLedgersStatusAloneAndOnlyWhileItRuns(t *testing.T) {
	for name, setting := range map[string]string{"with its own account": `pod: {}`, "with the job's": `pod: {serviceAccountName: loader}`} {
		t.Run(name, func(t *testing.T) {
			s := newSpace(t)
			s.Create("BatchJob", "load", oneStep, setting)
			s.Create("BatchJobRun", "a", `jobName: load`)
			pod := s.Schedule(1)
			require.NoError(t, pod.Record(runner.Started, 1))
			user, ledger := "system:serviceaccount:"+s.Namespace+":"+pod.Resource.Spec.ServiceAccountName, pod.Ledger.Name
			assert.True(t, s.Can(user, "watch batchledgers.tranche.dev "+ledger))
			for _, question := range []string{
				"patch batchledgers.tranche.dev " + ledger, "delete batchledgers.tranche.dev " + ledger, "list batchledgers.tranche.dev",
				"get batchledgers.tranche.dev other", "patch batchledgers.tranche.dev/status other", "patch batchjobruns.tranche.dev/status a", "get secrets",
			} {
				assert.False(t, s.Can(user, question), question)
			}
			require.NoError(t, pod.Record(runner.Completed, 2))
			s.Await("a", v1alpha1.Completed, "Completed")
			s.Eventually(func(c *assert.CollectT) {
				assert.False(c, s.Can(user, "patch batchledgers.tranche.dev/status "+ledger))
			})
		})
	}
}

func TestPodsPassPodSecurityRestricted(t *testing.T) {
	s := newSpace(t)
	s.Create("BatchJob", "load", oneStep, `pod: {securityContext: {fsGroup: 2000}, volumes: [{name: d, persistentVolumeClaim: {claimName: d}}], volumeMounts: [{name: d, mountPath: /d}]}`)
	s.Create("BatchJobRun", "a", `jobName: load`)
	admitted := s.Schedule(1).Resource

	lax := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: "lax"}, Spec: admitted.Spec}
	lax.Spec.Containers[0].SecurityContext = nil
	assert.ErrorContains(t, operator.Server.Create(t.Context(), lax, client.DryRunAll), "violates PodSecurity", "the namespace does enforce it")
}
