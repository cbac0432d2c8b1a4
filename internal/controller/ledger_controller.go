package controller

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/view"
)

// ledgerReconciler stops the execution of a run that was deleted, so that runs need no finalizer.
type ledgerReconciler struct{ clients }

func addLedgerReconciler(mgr manager.Manager) error {
	ledgerOf := func(_ context.Context, object client.Object) []reconcile.Request {
		run, ok := object.(*v1alpha1.BatchJobRun)
		if !ok || run.Status.Instance == "" {
			return nil
		}
		return []reconcile.Request{request(run.Namespace, ledgerName(run.Spec.JobName, run.Status.Instance))}
	}
	return builder.ControllerManagedBy(mgr).For(&v1alpha1.BatchLedger{}).
		Watches(&v1alpha1.BatchJobRun{}, handler.EnqueueRequestsFromMapFunc(ledgerOf)).
		Complete(&ledgerReconciler{clientsOf(mgr)})
}

func (r *ledgerReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	ledger, err := find[v1alpha1.BatchLedger](ctx, r.client, req.Namespace, req.Name)
	if ledger == nil || partOf(ledger) != "" || ledger.Spec.Format > v1alpha1.LedgerFormat || view.InstanceStatus(ledger).Ended() {
		return reconcile.Result{}, err
	}
	// A run that the cache lacks may only be new.
	for _, reader := range []client.Reader{r.client, r.live} {
		if held, err := held(ctx, reader, ledger); held || err != nil {
			return reconcile.Result{}, err
		}
	}
	// The attempt stays as it is, so that a pod on its way out can still record its last chunk.
	ledger.Spec.Execution.Stop = true
	ledger.Spec.Execution.Ending = &v1alpha1.Ending{BatchStatus: v1alpha1.Stopped, Time: metav1.Now()}
	return reconcile.Result{}, ignoreConflict(r.client.Update(ctx, ledger))
}
