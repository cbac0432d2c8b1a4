// Package controller holds the operator's reconcilers. Each loads what it
// needs, asks a pure function what to do, does it, writes status once and then
// emits events.
package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/excerpt"
)

// The operator can only grant rights that it has, which is why it may patch a ledger's status and read a pod's log.
//
// +kubebuilder:rbac:groups=tranche.dev,resources=batchjobs,verbs=get;list;watch
// +kubebuilder:rbac:groups=tranche.dev,resources=batchjobruns,verbs=get;list;watch;create;delete
// +kubebuilder:rbac:groups=tranche.dev,resources=batchjobs/status;batchjobruns/status;batchjobruns/finalizers,verbs=update
// +kubebuilder:rbac:groups=tranche.dev,resources=batchledgers,verbs=get;list;watch;create;update;patch;delete
// +kubebuilder:rbac:groups=tranche.dev,resources=batchledgers/status,verbs=patch
// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=list;watch;create;patch;delete
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=roles;rolebindings,verbs=list;watch;create;delete
// +kubebuilder:rbac:groups="",resources=serviceaccounts,verbs=list;watch;create;delete
// +kubebuilder:rbac:groups="",resources=pods;resourcequotas,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=pods/log,verbs=get
// +kubebuilder:rbac:groups="",resources=events,verbs=list
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// clients are what every reconciler works with. Reads go to the cache, unless they are live.
type clients struct {
	client   client.Client
	live     client.Reader
	recorder events.EventRecorder
}

func clientsOf(mgr manager.Manager) clients {
	return clients{mgr.GetClient(), mgr.GetAPIReader(), mgr.GetEventRecorder("tranche.dev/operator")}
}

func (c clients) emit(object client.Object, kind string, about note) {
	c.recorder.Eventf(object, nil, kind, about.reason, about.reason, "%s", excerpt.Clip(about.message, maxEventText))
}

// NewManager returns a manager with every reconciler added. Runner pods use
// runnerImage unless their job names another.
func NewManager(ctx context.Context, config *rest.Config, options manager.Options, runnerImage string) (manager.Manager, error) {
	options.Scheme = runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(v1alpha1.AddToScheme, batchv1.AddToScheme, corev1.AddToScheme, rbacv1.AddToScheme)
	if err := kinds.AddToScheme(options.Scheme); err != nil {
		return nil, err
	}
	ours, err := labels.Parse(labelRun)
	if err != nil {
		return nil, err
	}
	options.Cache.DefaultTransform, options.Cache.NewInformer = slim, newInformer
	options.Cache.ByObject = map[client.Object]cache.ByObject{&corev1.Pod{}: {Label: ours}}
	for _, kind := range ownedKinds() {
		options.Cache.ByObject[kind] = cache.ByObject{Label: ours}
	}
	mgr, err := manager.New(config, options)
	if err != nil {
		return nil, fmt.Errorf("creating the manager: %w", err)
	}
	if err := addIndexes(ctx, mgr.GetFieldIndexer()); err != nil {
		return nil, fmt.Errorf("watching Tranche's objects (are the CRDs installed?): %w", err)
	}
	return mgr, errors.Join(addRunReconciler(mgr, runnerImage), addLedgerReconciler(mgr), addJobReconciler(mgr), addPoolReconciler(mgr), addQuotaReconciler(mgr))
}

// ownedKinds are those of a run's children.
func ownedKinds() []client.Object {
	return []client.Object{&batchv1.Job{}, &corev1.ServiceAccount{}, &rbacv1.Role{}, &rbacv1.RoleBinding{}}
}

// find returns the named object, or nil if there is none.
func find[T any, P interface {
	*T
	client.Object
}](ctx context.Context, reader client.Reader, namespace, name string, options ...client.GetOption) (P, error) {
	object := P(new(T))
	if err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, object, options...); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return object, nil
}

// listLedgers may return the cache's own objects, which must not be changed.
func listLedgers(ctx context.Context, reader client.Reader, namespace string, which client.ListOption) ([]*v1alpha1.BatchLedger, error) {
	var ledgers v1alpha1.BatchLedgerList
	err := reader.List(ctx, &ledgers, client.InNamespace(namespace), which, client.UnsafeDisableDeepCopy)
	return pointers(ledgers.Items), err
}

// listRuns is like [listLedgers].
func listRuns(ctx context.Context, reader client.Reader, namespace string, which client.ListOption) ([]*v1alpha1.BatchJobRun, error) {
	var runs v1alpha1.BatchJobRunList
	err := reader.List(ctx, &runs, client.InNamespace(namespace), which, client.UnsafeDisableDeepCopy)
	return pointers(runs.Items), err
}

// listJobs is like [listLedgers].
func listJobs(ctx context.Context, reader client.Reader, namespace string, which client.ListOption) ([]*v1alpha1.BatchJob, error) {
	var jobs v1alpha1.BatchJobList
	err := reader.List(ctx, &jobs, client.InNamespace(namespace), which, client.UnsafeDisableDeepCopy)
	return pointers(jobs.Items), err
}

// logListing is for an event's handler, which cannot return an error.
func logListing(ctx context.Context, err error) {
	if err != nil {
		log.FromContext(ctx).Error(err, "listing from the cache")
	}
}

func pointers[T any](items []T) []*T {
	all := make([]*T, len(items))
	for i := range items {
		all[i] = &items[i]
	}
	return all
}

func request(namespace, name string) reconcile.Request {
	return reconcile.Request{NamespacedName: client.ObjectKey{Namespace: namespace, Name: name}}
}

func conflict(resource, name string) error {
	return apierrors.NewConflict(v1alpha1.GroupVersion.WithResource(resource).GroupResource(), name, errors.New("another change came first"))
}

// ignoreConflict drops the error of a write that lost a race. The change
// that won is on its way through the watch, and causes another reconcile.
func ignoreConflict(err error) error {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// batchDelay is how long an event that is not urgent waits, so that one reconcile handles it and those that follow.
const batchDelay = 500 * time.Millisecond

// batching is [handler.EnqueueRequestsFromMapFunc], but delays the changes for which canWait holds.
// For a new object, before is nil.
func batching(requests handler.MapFunc, canWait func(ctx context.Context, before, after client.Object) bool) handler.EventHandler {
	type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]
	atOnce := handler.EnqueueRequestsFromMapFunc(requests)
	delayed := func(ctx context.Context, before, after client.Object, q queue) bool {
		if !canWait(ctx, before, after) {
			return false
		}
		for _, request := range requests(ctx, after) {
			q.AddAfter(request, batchDelay)
		}
		return true
	}
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) {
			if !delayed(ctx, nil, e.Object, q) {
				atOnce.Create(ctx, e, q)
			}
		},
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) {
			if !delayed(ctx, e.ObjectOld, e.ObjectNew, q) {
				atOnce.Update(ctx, e, q)
			}
		},
		DeleteFunc: atOnce.Delete,
	}
}
