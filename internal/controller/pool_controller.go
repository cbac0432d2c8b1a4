package controller

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

// poolReconciler carries out [planPools]. A request is a namespace, so no two plans for one are made at once.
type poolReconciler struct{ clients }

func addPoolReconciler(mgr manager.Manager) error {
	namespaceOf := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, changed client.Object) []reconcile.Request {
		return []reconcile.Request{request(changed.GetNamespace(), "pools")}
	})
	return builder.ControllerManagedBy(mgr).Named("pools").WithOptions(controller.Options{MaxConcurrentReconciles: 4}).
		Watches(&v1alpha1.BatchJobRun{}, namespaceOf, builder.WithPredicates(predicate.Funcs{UpdateFunc: movesSlots})).
		Watches(&v1alpha1.BatchJob{}, namespaceOf, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Complete(&poolReconciler{clientsOf(mgr)})
}

func movesSlots(e event.UpdateEvent) bool {
	was, _ := e.ObjectOld.(*v1alpha1.BatchJobRun)
	is, _ := e.ObjectNew.(*v1alpha1.BatchJobRun)
	return wantsSlots(was) || wantsSlots(is) || openToken(was) != openToken(is) || !atWork(is) && admitted(was) != admitted(is)
}

func admitted(run *v1alpha1.BatchJobRun) bool {
	open := openExecution(&run.Status)
	return open != nil && open.Admitted
}

// The values of slotIndex.
const slotWanted, slotOther = "wanted", "other"

func slotKeys(object client.Object) []string {
	switch run, _ := object.(*v1alpha1.BatchJobRun); {
	case wantsSlots(run):
		return []string{slotWanted}
	case openToken(run) != "":
		return []string{slotOther}
	}
	return nil
}

func (r *poolReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	waiting, err := listRuns(ctx, r.client, req.Namespace, client.MatchingFields{slotIndex: slotWanted})
	if len(waiting) == 0 {
		return reconcile.Result{}, err
	}
	others, runsErr := listRuns(ctx, r.client, req.Namespace, client.MatchingFields{slotIndex: slotOther})
	jobs, jobsErr := listJobs(ctx, r.client, req.Namespace, client.MatchingLabels{})
	if err := cmp.Or(runsErr, jobsErr); err != nil || len(planPools(jobs, slices.Concat(waiting, others))) == 0 {
		return reconcile.Result{}, err
	}
	// The cache may lack an admission, of this process or of the one before it.
	open, err := listRuns(ctx, r.live, req.Namespace, client.MatchingFieldsSelector{Selector: fields.AndSelectors(
		fields.OneTermNotEqualSelector("status.batchStatus", string(v1alpha1.Completed)),
		fields.OneTermNotEqualSelector("status.batchStatus", string(v1alpha1.Failed)))})
	if err != nil {
		return reconcile.Result{}, err
	}
	for _, run := range planPools(jobs, open) {
		openExecution(&run.Status).Admitted = true
		if err := r.client.Status().Update(ctx, run); err != nil {
			return reconcile.Result{}, ignoreConflict(err)
		}
	}
	return reconcile.Result{}, nil
}
