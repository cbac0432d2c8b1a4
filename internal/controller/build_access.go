package controller

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

// buildAccess returns what lets an execution's pods read its ledger and write
// that ledger's status. The namespace's default ServiceAccount is not used,
// since unrelated pods would share its rights.
func buildAccess(run *v1alpha1.BatchJobRun, ledger *v1alpha1.BatchLedger, pod *v1alpha1.Pod) []client.Object {
	name := accessName(run, ledger.Spec.Execution.Token)
	objects := buildRights(run, name, accountName(run, ledger, pod), ledgerRules(ledger.Name))
	if pod.ServiceAccountName == "" {
		objects = append([]client.Object{&corev1.ServiceAccount{ObjectMeta: childMeta(run, name)}}, objects...)
	}
	return objects
}

func accountName(run *v1alpha1.BatchJobRun, ledger *v1alpha1.BatchLedger, pod *v1alpha1.Pod) string {
	return cmp.Or(pod.ServiceAccountName, accessName(run, ledger.Spec.Execution.Token))
}

func ledgerRules(ledgers ...string) []rbacv1.PolicyRule {
	rule := func(resource string, verbs ...string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{
			APIGroups: []string{v1alpha1.GroupVersion.Group}, Resources: []string{resource}, ResourceNames: ledgers, Verbs: verbs,
		}
	}
	return []rbacv1.PolicyRule{rule("batchledgers", "get", "watch"), rule("batchledgers/status", "patch")}
}

func buildRights(run *v1alpha1.BatchJobRun, name, account string, rules []rbacv1.PolicyRule) []client.Object {
	return []client.Object{
		&rbacv1.Role{ObjectMeta: childMeta(run, name), Rules: rules},
		&rbacv1.RoleBinding{
			ObjectMeta: childMeta(run, name),
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: name},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: run.Namespace, Name: account}},
		},
	}
}
