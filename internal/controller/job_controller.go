package controller

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

const mostUnfinished = 20

// jobReconciler keeps a BatchJob's status.
type jobReconciler struct {
	client   client.Client
	recorder events.EventRecorder
}

func addJobReconciler(mgr manager.Manager) error {
	r := &jobReconciler{client: mgr.GetClient(), recorder: mgr.GetEventRecorder(eventSource)}
	jobOf := func(_ context.Context, ledger client.Object) []reconcile.Request {
		return []reconcile.Request{request(ledger.GetNamespace(), ledger.GetLabels()[labelJob])}
	}
	// Progress is of no interest here, and checking a job is not free.
	listed := func(object client.Object) bool {
		ledger, ok := object.(*v1alpha1.BatchLedger)
		return ok && resumable(ledger)
	}
	listChanges := predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool { return listed(e.ObjectOld) || listed(e.ObjectNew) }}
	return builder.ControllerManagedBy(mgr).For(&v1alpha1.BatchJob{}).
		Watches(&v1alpha1.BatchJob{}, handler.EnqueueRequestsFromMapFunc(r.parents), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&v1alpha1.BatchLedger{}, handler.EnqueueRequestsFromMapFunc(jobOf), builder.WithPredicates(listChanges)).
		Complete(r)
}

// parents returns the jobs that may run another as a step, directly or not.
func (r *jobReconciler) parents(ctx context.Context, child client.Object) []reconcile.Request {
	var jobs v1alpha1.BatchJobList
	if err := r.client.List(ctx, &jobs, client.InNamespace(child.GetNamespace()), client.UnsafeDisableDeepCopy); err != nil {
		log.FromContext(ctx).Error(err, "listing BatchJobs")
	}
	var requests []reconcile.Request
	for i := range jobs.Items {
		if job := &jobs.Items[i]; slices.ContainsFunc(job.Spec.Steps, func(step v1alpha1.Step) bool { return step.Job != nil }) {
			requests = append(requests, request(job.Namespace, job.Name))
		}
	}
	return requests
}

func (r *jobReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	resolved, err := resolve(ctx, r.client, req.Namespace, req.Name)
	job := resolved.job
	if job == nil || err != nil {
		return reconcile.Result{}, err
	}
	var ledgers v1alpha1.BatchLedgerList
	if err := r.client.List(ctx, &ledgers, client.InNamespace(job.Namespace), client.MatchingLabels{labelJob: job.Name}); err != nil {
		return reconcile.Result{}, err
	}
	before := job.Status
	if job.Status = jobStatus(&resolved, ledgers.Items, time.Now()); equality.Semantic.DeepEqual(before, job.Status) {
		return reconcile.Result{}, nil
	}
	if err := r.client.Status().Update(ctx, job); err != nil {
		return reconcile.Result{}, ignoreOvertaken(err)
	}
	was, is := meta.FindStatusCondition(before.Conditions, v1alpha1.ConditionStalled), meta.FindStatusCondition(job.Status.Conditions, v1alpha1.ConditionStalled)
	if is != nil && (was == nil || was.Message != is.Message) {
		r.recorder.Eventf(job, nil, corev1.EventTypeWarning, is.Reason, "Validate", "%s", clip(is.Message, mostEventText))
	}
	return reconcile.Result{}, nil
}

// jobStatus judges the definition alone, so that one bad night does not block deployments.
func jobStatus(resolved *resolution, ledgers []v1alpha1.BatchLedger, now time.Time) v1alpha1.BatchJobStatus {
	job := resolved.job
	status := v1alpha1.BatchJobStatus{ObservedGeneration: job.Generation, Conditions: slices.Clone(job.Status.Conditions)}
	about := note{"Valid", "the definition is valid"}
	switch {
	case resolved.missing != "":
		about = awaitingJob(resolved.missing)
	case resolved.problems != nil:
		about = note{reasonInvalidJob, resolved.problems.Error()}
	}
	conditions := conditionWriter{&status.Conditions, about, job.Generation, now}
	conditions.set(v1alpha1.ConditionReady, resolved.missing == "" && resolved.problems == nil)
	conditions.flag(v1alpha1.ConditionStalled, about.reason == reasonInvalidJob)

	for i := range ledgers {
		if ledger := &ledgers[i]; resumable(ledger) {
			status.Unfinished = append(status.Unfinished, v1alpha1.UnfinishedInstance{
				Ledger: ledger.Name, Run: ledger.Spec.Holder.Name,
				BatchStatus: instanceStatus(ledger), StartTime: ledger.Spec.Execution.StartTime,
			})
		}
	}
	slices.SortFunc(status.Unfinished, func(a, b v1alpha1.UnfinishedInstance) int {
		return cmp.Or(b.StartTime.Compare(a.StartTime.Time), cmp.Compare(a.Ledger, b.Ledger))
	})
	status.UnfinishedCount = new(int32(len(status.Unfinished)))
	status.Unfinished = status.Unfinished[:min(len(status.Unfinished), mostUnfinished)]
	return status
}

func awaitingJob(name string) note {
	return note{"JobNotFound", fmt.Sprintf("waiting for BatchJob %q, which is not in this namespace", name)}
}
