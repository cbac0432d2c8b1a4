package controller

import (
	"context"
	"errors"
	"os"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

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
	clients
	warnings     *warnings
	runnerImage  string
	tracing      []corev1.EnvVar
	assignsUsers bool
}

func addRunReconciler(mgr manager.Manager, runnerImage string) error {
	openShift, err := isOpenShift(mgr.GetRESTMapper())
	if err != nil {
		return err
	}
	r := &runReconciler{clients: clientsOf(mgr), runnerImage: runnerImage, tracing: tracingDefaults(os.Environ()), assignsUsers: openShift}
	r.warnings = &warnings{live: r.live}
	runOf := func(_ context.Context, child client.Object) []reconcile.Request {
		return []reconcile.Request{request(child.GetNamespace(), child.GetLabels()[labelRun])}
	}
	b := builder.ControllerManagedBy(mgr).For(&v1alpha1.BatchJobRun{}).
		WithOptions(controller.Options{MaxConcurrentReconciles: 32}).
		Watches(&corev1.Pod{}, batching(runOf, comingUp)).
		Watches(&corev1.ResourceQuota{}, handler.EnqueueRequestsFromMapFunc(r.awaitingQuota)).
		Watches(&v1alpha1.BatchLedger{}, batching(r.awaiting(instanceLedger), onlyProgress)).
		Watches(&v1alpha1.BatchLedger{}, handler.Funcs{UpdateFunc: hurryEnding}).
		Watches(&v1alpha1.BatchJob{}, handler.EnqueueRequestsFromMapFunc(r.awaiting(func(client.Object) string { return anyJob })),
			builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&v1alpha1.BatchJob{}, handler.EnqueueRequestsFromMapFunc(r.affectedByTurn))
	for _, kind := range []client.Object{&v1alpha1.BatchJob{}, &v1alpha1.BatchJobRun{}, &v1alpha1.BatchLedger{}} {
		b.Watches(kind, handler.EnqueueRequestsFromMapFunc(r.following), builder.WithPredicates(predicate.Funcs{UpdateFunc: moreThanProgress}))
	}
	for _, kind := range ownedKinds() {
		b.Watches(kind, batching(runOf, comingUp))
	}
	return b.Complete(r)
}

func awaits(object client.Object) []string {
	run, ok := object.(*v1alpha1.BatchJobRun)
	if !ok {
		return nil
	}
	var keys []string
	if run.Status.Quota != "" {
		keys = append(keys, anyQuota)
	}
	if run.Status.Instance != "" {
		keys = append(keys, ledgerName(run.Spec.JobName, run.Status.Instance))
	}
	if open := openExecution(&run.Status); wantsExecution(&run.Spec, &run.Status) || open != nil && open.Attempts == 0 {
		keys = append(keys, anyJob, turnOf(run.Spec.JobName))
	} else if run.Status.NextRestartTime != nil || awaitsMending(&run.Spec, &run.Status) {
		keys = append(keys, anyJob)
	}
	if awaitsUpstream(run) {
		keys = append(keys, upstreamOf(run.Spec.JobName))
	}
	return keys
}

func (r *runReconciler) awaiting(key func(client.Object) string) handler.MapFunc {
	return func(ctx context.Context, changed client.Object) []reconcile.Request {
		return r.runsAwaiting(ctx, changed.GetNamespace(), key(changed))
	}
}

func (r *runReconciler) runsAwaiting(ctx context.Context, namespace, key string) (requests []reconcile.Request) {
	runs, err := listRuns(ctx, r.client, namespace, client.MatchingFields{awaitsIndex: key})
	logListing(ctx, err)
	for _, run := range runs {
		requests = append(requests, request(namespace, run.Name))
	}
	return requests
}

func (r *runReconciler) affectedByTurn(ctx context.Context, changed client.Object) (requests []reconcile.Request) {
	job, ok := changed.(*v1alpha1.BatchJob)
	if !ok || job.Status.Turn == nil {
		return nil
	}
	// One more than the limit, so that runs whose message names the working run switch to the general one.
	if job.Status.Turn.Waiting <= maxWaitersToUpdate+1 {
		requests = r.runsAwaiting(ctx, job.Namespace, turnOf(job.Name))
	}
	return append(requests, request(job.Namespace, job.Status.Turn.Run))
}

func (r *runReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	wake, err := r.look(ctx, req.NamespacedName, nil)
	return reconcile.Result{RequeueAfter: wake, Priority: new(0)}, ignoreConflict(err)
}

// look starts from the cache. Known are the records that this reconcile has had from the API server.
func (r *runReconciler) look(ctx context.Context, key client.ObjectKey, known []client.Object) (wake time.Duration, err error) {
	s, err := r.observe(ctx, key, cached, known)
	if s == nil {
		return 0, err
	}
	return r.advance(ctx, s)
}

// replan starts over from fresher facts.
func (r *runReconciler) replan(ctx context.Context, stale *runSnapshot, fresh freshness) (wake time.Duration, err error) {
	s, err := r.observe(ctx, client.ObjectKeyFromObject(stale.run), fresh, stale.known)
	// No runner may start before the cache shows that the run holds its ledger, as loadSiblingsCached
	// relies on that. The cache's update causes another reconcile.
	if s == nil || holds(s.run, s.ledger) && !holds(stale.run, stale.ledger) {
		return 0, err
	}
	return r.advance(ctx, s)
}

// advance makes a plan and carries it out.
func (r *runReconciler) advance(ctx context.Context, s *runSnapshot) (wake time.Duration, err error) {
	p := planRun(s)
	if needed := p.needs(s); needed > s.fresh {
		return r.replan(ctx, s, needed)
	}
	written := versionsOf(p.writes())
	err = r.apply(ctx, p)
	if rejected, ok := errors.AsType[*rejection](err); ok {
		if s.fresh < allLive { // It may be the run's own child that is in the way.
			return r.replan(ctx, s, allLive)
		}
		s.rejected = rejected
		p = planRun(s)
		written = versionsOf(p.writes())
		err = r.apply(ctx, p)
	}
	moves := p.moves(s)
	if err == nil && !equality.Semantic.DeepEqual(s.run.Status, p.status) {
		written[s.run] = s.run.ResourceVersion
		err = r.record(ctx, s, p.status)
	}
	if err != nil {
		return 0, err
	}
	awaitCache(ctx, r.client, written)
	if moves { // The next step follows at once, and not from the back of the queue.
		return r.look(ctx, client.ObjectKeyFromObject(s.run), p.confirmed(s))
	}
	return p.wake, nil
}

func (r *runReconciler) record(ctx context.Context, s *runSnapshot, status v1alpha1.BatchJobRunStatus) error {
	before := s.run.Status
	s.run.Status, s.run.ManagedFields = status, nil // The API server would parse those, and then use its own.
	if err := r.client.Status().Update(ctx, s.run); err != nil {
		return err
	}
	if s.run.Spec.Runs() {
		measureRun(s.job, &before, s.run)
	}
	if kind, about := eventFor(&before, &status); kind != "" {
		r.emit(s.run, kind, about)
	}
	if about := becameLate(before.Conditions, status.Conditions); about != nil {
		r.emit(s.run, corev1.EventTypeWarning, *about)
	}
	return nil
}

// rejection is the API server's refusal to create something that a run needs.
type rejection struct{ error }

// permanent reports whether asking again is pointless.
func (r *rejection) permanent() bool { return apierrors.IsInvalid(r.error) }

func (r *runReconciler) apply(ctx context.Context, p *plan) error {
	// The ledger goes first: it fences the pods of the Jobs that are removed.
	if p.update != nil {
		if err := r.client.Update(ctx, p.update); err != nil {
			return err
		}
	}
	for _, object := range p.remove {
		err := r.client.Delete(ctx, object, client.PropagationPolicy(metav1.DeletePropagationBackground),
			client.Preconditions{UID: new(object.GetUID())})
		if ignoreConflict(err) != nil {
			return err
		}
	}
	for _, nudge := range p.nudges {
		job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: nudge.job.Namespace, Name: nudge.job.Name}}
		before := client.MergeFrom(job.DeepCopy())
		job.Annotations = map[string]string{annotationRoom: nudge.version}
		if err := r.client.Patch(ctx, job, before); ignoreConflict(err) != nil {
			return err
		}
	}
	for _, object := range p.create {
		if job, ok := object.(*batchv1.Job); ok {
			addVariables(job, r.tracing)
		}
		// The plan saw all of the run's own children. An object that exists already has another owner, and is not adopted.
		if err := r.client.Create(ctx, object); err != nil {
			return creationError(object, err)
		}
	}
	return nil
}

func creationError(object client.Object, err error) error {
	if _, ledger := object.(*v1alpha1.BatchLedger); ledger && apierrors.IsAlreadyExists(err) {
		// Another run of the instance was quicker.
		return conflict("batchledgers", object.GetName())
	}
	if _, answered := errors.AsType[*apierrors.StatusError](err); answered {
		return &rejection{err}
	}
	return err
}
