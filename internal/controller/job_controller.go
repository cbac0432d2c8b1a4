package controller

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/view"
)

// jobReconciler carries out [planJob].
type jobReconciler struct{ clients }

func addJobReconciler(mgr manager.Manager) error {
	r := &jobReconciler{clientsOf(mgr)}
	b := builder.ControllerManagedBy(mgr).Named("batchjob").WithOptions(controller.Options{MaxConcurrentReconciles: 4}).
		Watches(&v1alpha1.BatchJob{}, handler.EnqueueRequestsFromMapFunc(r.dependents),
			builder.WithPredicates(predicate.GenerationChangedPredicate{}))
	jobOf := func(_ context.Context, object client.Object) []reconcile.Request {
		if name := jobNameOf(object); name != "" {
			return []reconcile.Request{request(object.GetNamespace(), name)}
		}
		return nil
	}
	b.Watches(&v1alpha1.BatchJob{}, batching(jobOf, func(ctx context.Context, before, after client.Object) bool {
		return before != nil && sameSpec(before, after) && r.allowsOverlap(ctx, before, after)
	}))
	for _, kind := range []client.Object{&v1alpha1.BatchJobRun{}, &v1alpha1.BatchLedger{}} {
		b.Watches(kind, batching(jobOf, r.allowsOverlap), builder.WithPredicates(predicate.Funcs{UpdateFunc: moreThanProgress}))
	}
	followers := func(ctx context.Context, changed client.Object) (requests []reconcile.Request) {
		for _, job := range r.followersOf(ctx, changed) {
			requests = append(requests, request(job.Namespace, job.Name))
		}
		return requests
	}
	for _, kind := range []client.Object{&v1alpha1.BatchJob{}, &v1alpha1.BatchJobRun{}, &v1alpha1.BatchLedger{}} {
		b.Watches(kind, batching(followers, func(context.Context, client.Object, client.Object) bool { return true }),
			builder.WithPredicates(predicate.Funcs{UpdateFunc: moreThanProgress}))
	}
	return b.Complete(r)
}

func jobNameOf(object client.Object) string {
	switch object := object.(type) {
	case *v1alpha1.BatchJob:
		return object.Name
	case *v1alpha1.BatchJobRun:
		return object.Spec.JobName
	case *v1alpha1.BatchLedger:
		if partOf(object) == "" {
			return object.Spec.JobName
		}
	}
	return ""
}

// moreThanProgress filters out updates in which only a run's counts have changed.
func moreThanProgress(e event.UpdateEvent) bool {
	working := func(object client.Object) bool {
		switch object := object.(type) {
		case *v1alpha1.BatchJobRun:
			return object.Status.BatchStatus == v1alpha1.Started && object.DeletionTimestamp == nil
		case *v1alpha1.BatchLedger:
			return !view.InstanceStatus(object).Ended()
		}
		return false
	}
	return !working(e.ObjectOld) || !working(e.ObjectNew) || !equality.Semantic.DeepEqual(slotsOf(e.ObjectOld), slotsOf(e.ObjectNew))
}

// allowsOverlap holds for the runs and ledgers of a job whose runs never wait for a turn. Their events
// can be batched, which matters because each reconcile goes through all of them, and they may be thousands.
func (r *jobReconciler) allowsOverlap(ctx context.Context, _, changed client.Object) bool {
	job, _ := find[v1alpha1.BatchJob](ctx, r.client, changed.GetNamespace(), jobNameOf(changed), client.UnsafeDisableDeepCopy)
	return job != nil && !takesTurns(job)
}

// dependents returns the jobs that may run another as a step or follow it, directly or not.
func (r *jobReconciler) dependents(ctx context.Context, changed client.Object) (requests []reconcile.Request) {
	jobs, err := listJobs(ctx, r.client, changed.GetNamespace(), client.MatchingLabels{})
	logListing(ctx, err)
	for _, job := range jobs {
		if len(job.Spec.After) > 0 || slices.ContainsFunc(job.Spec.Steps, func(step v1alpha1.Step) bool { return step.Job != nil }) {
			requests = append(requests, request(job.Namespace, job.Name))
		}
	}
	return requests
}

func (r *jobReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	s, err := r.observe(ctx, req.NamespacedName)
	if s == nil || err != nil {
		return reconcile.Result{}, err
	}
	p, slots := planJob(s), s.job.Status.Slots
	err = r.apply(ctx, s.job, p)
	if rejected, ok := errors.AsType[*rejection](err); ok {
		s.rejected = rejected
		p = planJob(s)
		err = r.apply(ctx, s.job, p)
	}
	if err == nil && !equality.Semantic.DeepEqual(s.job.Status, p.status) {
		s.job.Status = p.status
		err = r.client.Status().Update(ctx, s.job)
	}
	if err != nil {
		return reconcile.Result{}, ignoreConflict(err)
	}
	for _, warning := range p.warnings {
		r.emit(s.job, corev1.EventTypeWarning, warning)
	}
	for _, run := range p.create {
		r.recorder.Eventf(s.job, run, corev1.EventTypeNormal, "Scheduled", "Scheduled", "created run %s", run.Name)
	}
	measureJob(s)
	measureSlots(s.job, slots)
	if p.wake.IsZero() {
		return reconcile.Result{}, nil
	}
	return reconcile.Result{RequeueAfter: max(time.Until(p.wake), time.Millisecond)}, nil
}

// observe returns nil if the job is gone or going.
func (r *jobReconciler) observe(ctx context.Context, key client.ObjectKey) (*jobSnapshot, error) {
	resolved, err := resolve(ctx, r.client, r.client, key.Namespace, key.Name)
	if err != nil {
		return nil, err
	}
	if resolved.job == nil {
		forget(map[string]string{"namespace": key.Namespace, "batchjob": key.Name})
		return nil, nil
	}
	s := &jobSnapshot{resolution: resolved, now: time.Now()}
	// The job's own records are read first. A run that is gone from them was pruned after its marks were in the cache.
	own, err := loadRecords(ctx, r.client, s.job)
	if err != nil {
		return nil, err
	}
	s.runs, s.ledgers = own.runs, own.ledgers
	if s.upstream, err = loadUpstream(ctx, r.client, s.job); err != nil {
		return nil, err
	}
	for _, job := range r.followersOf(ctx, s.job) {
		runs, err := listRuns(ctx, r.client, job.Namespace, client.MatchingFields{jobIndex: job.Name})
		if err != nil {
			return nil, err
		}
		s.followers = append(s.followers, records{job: job, runs: runs})
	}
	return s, r.confirmTurn(ctx, s)
}

// confirmTurn asks the API server before the turn is taken from a run, as the cache may predate its execution.
func (r *jobReconciler) confirmTurn(ctx context.Context, s *jobSnapshot) error {
	turn := s.job.Status.Turn
	if turn == nil || s.hasOpen(turn.Token) {
		return nil
	}
	run, err := find[v1alpha1.BatchJobRun](ctx, r.live, s.job.Namespace, turn.Run)
	if run != nil && openToken(run) == turn.Token {
		s.runs = append(slices.DeleteFunc(s.runs, func(cached *v1alpha1.BatchJobRun) bool { return cached.Name == run.Name }), run)
	}
	return err
}

func (r *jobReconciler) apply(ctx context.Context, job *v1alpha1.BatchJob, p *jobPlan) error {
	if len(p.create)+len(p.remove)+len(p.marks) == 0 {
		return nil
	}
	// A stale status could bring back a tick whose run has been pruned since.
	var current v1alpha1.BatchJob
	if err := r.live.Get(ctx, client.ObjectKeyFromObject(job), &current); err != nil {
		return err
	}
	if current.ResourceVersion != job.ResourceVersion {
		return conflict("batchjobs", job.Name)
	}
	for _, object := range p.remove {
		// The precondition protects a run that has been restarted meanwhile.
		unchanged := client.Preconditions{UID: new(object.GetUID()), ResourceVersion: new(object.GetResourceVersion())}
		if err := r.client.Delete(ctx, object, unchanged); ignoreConflict(err) != nil {
			return err
		}
	}
	written := map[client.Object]string{}
	// The next plan must see the runs, or it would take their work for done.
	defer func() { awaitCache(ctx, r.client, written) }()
	for _, run := range p.create {
		if err := r.createRun(ctx, run); err != nil {
			return creationError(run, err)
		}
		written[run] = ""
	}
	for _, m := range p.marks {
		marked := m.ledger.DeepCopy()
		metav1.SetMetaDataAnnotation(&marked.ObjectMeta, markOf(job.Name), m.value)
		err := r.client.Patch(ctx, marked, client.MergeFromWithOptions(m.ledger, client.MergeFromWithOptimisticLock{}))
		if ignoreConflict(err) != nil {
			return err
		}
		written[marked] = m.ledger.ResourceVersion
	}
	return nil
}

// createRun accepts a run of that name only if it is the same job's.
func (r *jobReconciler) createRun(ctx context.Context, run *v1alpha1.BatchJobRun) error {
	refusal := r.client.Create(ctx, run)
	if !apierrors.IsAlreadyExists(refusal) {
		return refusal
	}
	existing, err := find[v1alpha1.BatchJobRun](ctx, r.live, run.Namespace, run.Name)
	if existing != nil && existing.Spec.JobName != run.Spec.JobName {
		return refusal
	}
	return err
}
