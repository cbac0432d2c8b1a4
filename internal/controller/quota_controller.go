package controller

import (
	"cmp"
	"context"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

const (
	// roomPoll is how often a crowded quota is looked at. It also lets the quota count what was last deleted.
	roomPoll = 3 * time.Second
	// wokenByQuota bounds the runs that one change of a quota wakes. The others look for themselves now and then.
	wokenByQuota = 32
)

// quotaReconciler carries out [planRoom].
type quotaReconciler struct{ clients }

func addQuotaReconciler(mgr manager.Manager) error {
	return builder.ControllerManagedBy(mgr).For(&corev1.ResourceQuota{}).Complete(&quotaReconciler{clientsOf(mgr)})
}

func (r *quotaReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	quota, err := find[corev1.ResourceQuota](ctx, r.client, req.Namespace, req.Name)
	if quota == nil || excess(quota, countPods) <= 0 && excess(quota, countJobs) <= 0 {
		return reconcile.Result{}, err
	}
	runs, jobs, pods := &v1alpha1.BatchJobRunList{}, &batchv1.JobList{}, &corev1.PodList{}
	for _, list := range []client.ObjectList{runs, jobs, pods} {
		if err := r.client.List(ctx, list, client.InNamespace(req.Namespace), client.UnsafeDisableDeepCopy); err != nil {
			return reconcile.Result{}, err
		}
	}
	for _, job := range planRoom(&roomSnapshot{time.Now(), quota, runs.Items, jobs.Items, pods.Items}) {
		err := r.client.Delete(ctx, job, client.PropagationPolicy(metav1.DeletePropagationBackground), client.Preconditions{UID: &job.UID})
		if ignoreConflict(err) != nil {
			return reconcile.Result{}, err
		}
	}
	return reconcile.Result{RequeueAfter: roomPoll}, nil
}

// awaitingQuota returns the oldest of the runs that wait for a quota.
func (r *runReconciler) awaitingQuota(ctx context.Context, quota client.Object) (requests []reconcile.Request) {
	var runs v1alpha1.BatchJobRunList
	// If this fails, they still poll.
	_ = r.client.List(ctx, &runs, client.InNamespace(quota.GetNamespace()), client.MatchingFields{awaitsIndex: anyQuota}, client.UnsafeDisableDeepCopy)
	waiting := slices.DeleteFunc(pointers(runs.Items), func(run *v1alpha1.BatchJobRun) bool { return run.Status.Quota != quota.GetName() })
	slices.SortFunc(waiting, func(a, b *v1alpha1.BatchJobRun) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	for _, run := range waiting[:min(len(waiting), wokenByQuota)] {
		requests = append(requests, request(run.Namespace, run.Name))
	}
	return requests
}
