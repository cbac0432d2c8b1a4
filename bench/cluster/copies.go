package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

// finishedRun is all that a completed run leaves behind.
type finishedRun struct {
	run    *v1alpha1.BatchJobRun
	ledger *v1alpha1.BatchLedger
	job    *batchv1.Job
	pod    *corev1.Pod
}

// completedRun returns any of the namespace's.
func (s *space) completedRun(ctx context.Context) (finishedRun, error) {
	var pods corev1.PodList
	if err := s.List(ctx, &pods, client.InNamespace(s.namespace), client.HasLabels{v1alpha1.LabelRun}, client.Limit(1)); err != nil {
		return finishedRun{}, err
	}
	model := finishedRun{&v1alpha1.BatchJobRun{}, &v1alpha1.BatchLedger{}, &batchv1.Job{}, &pods.Items[0]}
	get := func(name string, into client.Object) error {
		return s.Get(ctx, client.ObjectKey{Namespace: s.namespace, Name: name}, into)
	}
	labels := model.pod.Labels
	if err := errors.Join(get(labels[v1alpha1.LabelRun], model.run), get(labels[batchv1.JobNameLabel], model.job)); err != nil {
		return model, err
	}
	return model, get(model.run.Spec.JobName+"-"+model.run.Status.Instance, model.ledger)
}

// addCopies adds copies of a completed run, in a third of the writes that running them takes.
func (s *space) addCopies(ctx context.Context, model finishedRun, copies int) error {
	copying, ctx := errgroup.WithContext(ctx)
	copying.SetLimit(launchers)
	for i := range copies {
		copying.Go(func() error { return s.copyOf(ctx, model, i) })
	}
	return copying.Wait()
}

func (s *space) copyOf(ctx context.Context, model finishedRun, number int) error {
	run, ledger, job, pod := model.run.DeepCopy(), model.ledger.DeepCopy(), model.job.DeepCopy(), model.pod.DeepCopy()
	name, instance := fmt.Sprint("copy-", number), fmt.Sprintf("%020x", number)
	rename := func(object client.Object) string { return strings.Replace(object.GetName(), model.run.Name, name, 1) }

	run.Name, run.Status.Instance = name, instance
	if err := s.restore(ctx, run); err != nil {
		return err
	}
	ledger.Name, ledger.Spec.Instance = run.Spec.JobName+"-"+instance, instance
	ledger.Spec.Origin.Name, ledger.Spec.Holder = name, v1alpha1.Holder{Name: name, UID: run.UID}

	// The API server gives the Job a selector and labels of its own.
	job.Name, job.Labels[v1alpha1.LabelRun], job.Spec.Selector, job.Spec.Template.Labels = rename(job), name, nil, job.Labels
	job.OwnerReferences[0].Name, job.OwnerReferences[0].UID = name, run.UID
	if err := errors.Join(s.restore(ctx, ledger), s.restore(ctx, job)); err != nil {
		return err
	}
	pod.Name, pod.Labels = rename(pod), job.Spec.Template.Labels
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(job, batchv1.SchemeGroupVersion.WithKind("Job"))}
	pod.Spec.ServiceAccountName, pod.Spec.DeprecatedServiceAccount = defaultAccount, ""
	return s.restore(ctx, pod)
}

// restore creates an object with its status.
func (s *space) restore(ctx context.Context, object client.Object) error {
	object.SetUID("")
	object.SetResourceVersion("")
	object.SetManagedFields(nil)
	created := object.DeepCopyObject().(client.Object)
	if err := s.Create(ctx, created); err != nil {
		return err
	}
	object.SetUID(created.GetUID())
	object.SetResourceVersion(created.GetResourceVersion())
	return s.Status().Update(ctx, object)
}
