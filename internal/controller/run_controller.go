package controller

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

// awaitsIndex finds runs by the ledger that they follow and, until they have it, by anyJob and turnOf.
const (
	awaitsIndex = "awaits"
	anyJob      = "*"
)

func turnOf(job string) string { return "turn/" + job }

// runIndex finds a run's children in the cache, which would scan the namespace for a label.
const runIndex = "run"

// partIndex finds the ledgers of parts by the UID of their instance's.
const partIndex = "partOf"

func partOf(ledger client.Object) string { return ledger.GetLabels()[labelPartOf] }

// instanceLedger names a ledger or, for a part's, its owner.
func instanceLedger(ledger client.Object) string {
	if owner := metav1.GetControllerOf(ledger); owner != nil && partOf(ledger) != "" {
		return owner.Name
	}
	return ledger.GetName()
}

// runReconciler carries out [planRun].
type runReconciler struct {
	client      client.Client
	live        client.Reader
	recorder    events.EventRecorder
	runnerImage string
}

func addRunReconciler(ctx context.Context, mgr manager.Manager, runnerImage string) error {
	r := &runReconciler{client: mgr.GetClient(), live: mgr.GetAPIReader(), recorder: mgr.GetEventRecorder(eventSource), runnerImage: runnerImage}
	if err := mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.BatchJobRun{}, awaitsIndex, awaits); err != nil {
		return fmt.Errorf("watching BatchJobRuns (are the CRDs installed?): %w", err)
	}
	if err := mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.BatchLedger{}, partIndex, func(o client.Object) []string { return []string{partOf(o)} }); err != nil {
		return err
	}
	runName := func(child client.Object) []string { return []string{child.GetLabels()[labelRun]} }
	for _, kind := range append(ownedKinds(), &corev1.Pod{}) {
		if err := mgr.GetFieldIndexer().IndexField(ctx, kind, runIndex, runName); err != nil {
			return err
		}
	}
	runOf := func(_ context.Context, pod client.Object) []reconcile.Request {
		return []reconcile.Request{request(pod.GetNamespace(), pod.GetLabels()[labelRun])}
	}
	b := builder.ControllerManagedBy(mgr).For(&v1alpha1.BatchJobRun{}).
		WithOptions(controller.Options{MaxConcurrentReconciles: 8}).
		Watches(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(runOf)).
		Watches(&v1alpha1.BatchLedger{}, r.awaiting(instanceLedger)).
		Watches(&v1alpha1.BatchJob{}, r.awaiting(func(client.Object) string { return anyJob }), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&v1alpha1.BatchJob{}, handler.EnqueueRequestsFromMapFunc(r.affectedByTurn))
	for _, kind := range ownedKinds() {
		b.Owns(kind)
	}
	return b.Complete(r)
}

func awaits(object client.Object) []string {
	run, ok := object.(*v1alpha1.BatchJobRun)
	if !ok {
		return nil
	}
	var keys []string
	if run.Status.Instance != "" {
		keys = append(keys, ledgerName(run.Spec.JobName, run.Status.Instance))
	}
	if open := openExecution(&run.Status); wantsExecution(&run.Spec, &run.Status) || open != nil && open.Attempts == 0 {
		keys = append(keys, anyJob, turnOf(run.Spec.JobName))
	}
	return keys
}

func (r *runReconciler) awaiting(key func(client.Object) string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, changed client.Object) []reconcile.Request {
		return r.runsAwaiting(ctx, changed.GetNamespace(), key(changed))
	})
}

func (r *runReconciler) runsAwaiting(ctx context.Context, namespace, key string) (requests []reconcile.Request) {
	var runs v1alpha1.BatchJobRunList
	if err := r.client.List(ctx, &runs, client.InNamespace(namespace), client.MatchingFields{awaitsIndex: key}, client.UnsafeDisableDeepCopy); err != nil {
		log.FromContext(ctx).Error(err, "listing BatchJobRuns")
	}
	for i := range runs.Items {
		requests = append(requests, request(namespace, runs.Items[i].Name))
	}
	return requests
}

func (r *runReconciler) affectedByTurn(ctx context.Context, changed client.Object) (requests []reconcile.Request) {
	job, ok := changed.(*v1alpha1.BatchJob)
	if !ok || job.Status.Turn == nil {
		return nil
	}
	// One more than the limit, so that those who were told a name learn that it no longer is kept up.
	if job.Status.Turn.Waiting <= mostToldWhoWorks+1 {
		requests = r.runsAwaiting(ctx, job.Namespace, turnOf(job.Name))
	}
	return append(requests, request(job.Namespace, job.Status.Turn.Run))
}

func (r *runReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	// The cache is good enough to show progress and to learn that there is
	// nothing to do. Anything more is decided again on what the API server has.
	s, err := r.observe(ctx, r.client, req.NamespacedName, client.MatchingFields{runIndex: req.Name})
	if s != nil && planRun(s).decides(s) {
		s, err = r.observe(ctx, r.live, req.NamespacedName, client.MatchingLabels{labelRun: req.Name})
	}
	if s == nil {
		return reconcile.Result{}, err
	}
	p := planRun(s)
	err = r.apply(ctx, p)
	if rejected, ok := errors.AsType[*rejection](err); ok {
		s.rejected = rejected
		p = planRun(s)
		err = r.apply(ctx, p)
	}
	if err != nil {
		return reconcile.Result{}, ignoreOvertaken(err)
	}
	before := s.run.Status
	if s.run.Status = p.status; !equality.Semantic.DeepEqual(before, p.status) {
		if err := r.client.Status().Update(ctx, s.run); err != nil {
			return reconcile.Result{}, ignoreOvertaken(err)
		}
		measureRun(s.job, &before, s.run)
		if kind, about := announcement(&before, &p.status); kind != "" {
			r.recorder.Eventf(s.run, nil, kind, about.reason, about.reason, "%s", clip(about.message, mostEventText))
		}
	}
	return reconcile.Result{RequeueAfter: p.wake}, nil
}

// rejection is the API server's refusal to create something that a run needs.
type rejection struct{ cause error }

func (r *rejection) Error() string { return r.cause.Error() }

// lasting reports whether asking again is pointless.
func (r *rejection) lasting() bool { return apierrors.IsInvalid(r.cause) }

func (r *runReconciler) apply(ctx context.Context, p *plan) error {
	// The ledger goes first: it fences the pods of the Jobs that are removed.
	if p.update != nil {
		if err := r.client.Update(ctx, p.update); err != nil {
			return err
		}
	}
	for _, object := range p.remove {
		err := r.client.Delete(ctx, object, client.PropagationPolicy(metav1.DeletePropagationBackground), client.Preconditions{UID: new(object.GetUID())})
		if ignoreOvertaken(err) != nil {
			return err
		}
	}
	for _, object := range p.create {
		// Only the run's own children were seen, so one that exists is a stranger's, and is not adopted.
		if err := r.client.Create(ctx, object); err != nil {
			return creationError(object, err)
		}
	}
	return nil
}

func creationError(object client.Object, err error) error {
	if _, ledger := object.(*v1alpha1.BatchLedger); ledger && apierrors.IsAlreadyExists(err) {
		// Another run of the instance was quicker.
		return overtaken("batchledgers", object.GetName())
	}
	if _, answered := errors.AsType[*apierrors.StatusError](err); answered {
		return &rejection{err}
	}
	return err
}
