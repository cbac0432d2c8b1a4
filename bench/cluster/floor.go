package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

// floor stands in for an operator that costs nothing, and writes only what a run cannot do without: the run, its status
// at the start and at the end, its ledger, its Job, and the access that it is given and loses. The runner is the real one.
type floor struct {
	*space
	// operator makes the operator's writes. In a simulation it has only its rights, which the API server checks before it grants any.
	operator client.Client
	model    finishedRun
	// working holds each run by the name of its Job.
	working sync.Map
}

// start makes a run's writes up to its Job.
func (f *floor) start(ctx context.Context, name string) error {
	run := &v1alpha1.BatchJobRun{ObjectMeta: metav1.ObjectMeta{Namespace: f.namespace, Name: name}, Spec: f.model.run.Spec}
	if err := f.Create(ctx, run); err != nil {
		return err
	}
	run.Status = *f.model.run.Status.DeepCopy()
	run.Status.Report = v1alpha1.Report{BatchStatus: v1alpha1.Starting}
	ledger := &v1alpha1.BatchLedger{ObjectMeta: f.childOf(run), Spec: f.model.ledger.Spec}
	if err := errors.Join(f.operator.Status().Update(ctx, run), f.operator.Create(ctx, ledger)); err != nil {
		return err
	}
	f.working.Store(name, run)
	return f.startPod(ctx, f.childOf(run), ledger)
}

// startUnseen is start for a cluster that has an operator, and so leaves out the run as well. The ledger shows the ending.
func (f *floor) startUnseen(ctx context.Context, name string) error {
	meta := metav1.ObjectMeta{Namespace: f.namespace, Name: name}
	ledger := &v1alpha1.BatchLedger{ObjectMeta: meta, Spec: f.model.ledger.Spec}
	ledger.Labels = map[string]string{v1alpha1.LabelPartOf: name} // The operator stops any other ledger that has no run.
	if err := f.operator.Create(ctx, ledger); err != nil {
		return err
	}
	meta.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(ledger, v1alpha1.GroupVersion.WithKind("BatchLedger"))}
	return f.startPod(ctx, meta, ledger)
}

// startPod creates a runner's access to a ledger, and its Job.
func (f *floor) startPod(ctx context.Context, meta metav1.ObjectMeta, ledger *v1alpha1.BatchLedger) error {
	job := &batchv1.Job{ObjectMeta: *meta.DeepCopy(), Spec: *f.model.job.Spec.DeepCopy()}
	job.Spec.Selector, job.Spec.Template.Labels = nil, job.Labels
	pod := &job.Spec.Template.Spec
	pod.ServiceAccountName, pod.DeprecatedServiceAccount = meta.Name, ""
	pod.Containers[0].Args = append(pod.Containers[0].Args, "--ledger="+ledger.Name, fmt.Sprint("--uid=", ledger.UID))
	for _, object := range append(accessFor(meta), job) {
		if err := f.operator.Create(ctx, object); err != nil {
			return err
		}
	}
	return nil
}

// end makes the writes that follow the runner's last. A bare Job has none.
func (f *floor) end(ctx context.Context, job string) error {
	stored, _ := f.working.LoadAndDelete(job)
	run, ok := stored.(*v1alpha1.BatchJobRun)
	if !ok {
		return nil
	}
	run.Status = *f.model.run.Status.DeepCopy()
	err := f.operator.Status().Update(ctx, run)
	for _, object := range slices.Backward(accessFor(f.childOf(run))) {
		err = errors.Join(err, f.operator.Delete(ctx, object))
	}
	return err
}

func (f *floor) childOf(run *v1alpha1.BatchJobRun) metav1.ObjectMeta {
	owner := metav1.NewControllerRef(run, v1alpha1.GroupVersion.WithKind("BatchJobRun"))
	return metav1.ObjectMeta{
		Namespace: f.namespace, Name: run.Name, OwnerReferences: []metav1.OwnerReference{*owner},
		Labels: map[string]string{v1alpha1.LabelJob: run.Spec.JobName, v1alpha1.LabelRun: run.Name},
	}
}

func accessFor(meta metav1.ObjectMeta) []client.Object {
	rule := func(resource string, verbs ...string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{
			APIGroups: []string{v1alpha1.GroupVersion.Group}, Resources: []string{resource}, ResourceNames: []string{meta.Name}, Verbs: verbs,
		}
	}
	return []client.Object{
		&corev1.ServiceAccount{ObjectMeta: *meta.DeepCopy()},
		&rbacv1.Role{ObjectMeta: *meta.DeepCopy(), Rules: []rbacv1.PolicyRule{rule("batchledgers", "get", "watch"), rule("batchledgers/status", "patch")}},
		&rbacv1.RoleBinding{
			ObjectMeta: *meta.DeepCopy(), RoleRef: rbacv1.RoleRef{Kind: "Role", Name: meta.Name},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: meta.Namespace, Name: meta.Name}},
		},
	}
}
