package controller

import (
	"cmp"
	"context"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/view"
)

// The cache's indexes. Without one, it would scan the whole namespace.
const (
	// jobIndex finds a job's runs and ledgers, runIndex a run's children, and partIndex the parts of a ledger's UID.
	jobIndex, runIndex, partIndex = "job", "run", "partOf"
	// awaitsIndex finds runs by the ledger that they follow and, until they have it, by anyJob, turnOf and upstreamOf.
	awaitsIndex, anyJob = "awaits", "*"
	// anyQuota finds, in awaitsIndex, the runs that wait for a quota.
	anyQuota = "quota/"
	// siblingIndex finds a job's ledgers by what may tie them to a new run.
	siblingIndex = "siblingOf"
	// afterIndex finds the jobs that follow one, and slotIndex the runs that have an open execution.
	afterIndex, slotIndex = "after", "slot"
)

func turnOf(job string) string     { return "turn/" + job }
func upstreamOf(job string) string { return "after/" + job }

func followed(object client.Object) (names []string) {
	for _, dependency := range object.(*v1alpha1.BatchJob).Spec.After {
		names = append(names, dependency.Job)
	}
	return names
}

func addIndexes(ctx context.Context, indexer client.FieldIndexer) (err error) {
	add := func(index string, keys client.IndexerFunc, kinds ...client.Object) {
		for _, kind := range kinds {
			err = cmp.Or(err, indexer.IndexField(ctx, kind, index, keys))
		}
	}
	add(awaitsIndex, awaits, &v1alpha1.BatchJobRun{})
	add(slotIndex, slotKeys, &v1alpha1.BatchJobRun{})
	add(afterIndex, followed, &v1alpha1.BatchJob{})
	add(siblingIndex, siblingKeys, &v1alpha1.BatchLedger{})
	add(partIndex, func(o client.Object) []string { return []string{partOf(o)} }, &v1alpha1.BatchLedger{})
	add(jobIndex, func(o client.Object) []string { return []string{jobNameOf(o)} }, &v1alpha1.BatchJobRun{}, &v1alpha1.BatchLedger{})
	add(runIndex, func(o client.Object) []string { return []string{o.GetLabels()[labelRun]} }, append(ownedKinds(), &corev1.Pod{})...)
	return err
}

// newInformer slims a list page by page. By default, an API server that cannot
// stream one sends it whole, which takes several times the memory of the cache.
func newInformer(
	source cache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers cache.Indexers,
) cache.SharedIndexInformer {
	whole := cache.ToListerWatcherWithContext(source)
	list := func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		// Only a list of the latest version is sure to keep to the informer's page size.
		options.ResourceVersion, options.ResourceVersionMatch = "", ""
		page, err := whole.ListWithContext(ctx, options)
		if err != nil {
			return nil, err
		}
		return page, meta.EachListItem(page, func(item runtime.Object) error { _, err := slim(item); return err })
	}
	paged := &cache.ListWatch{ListWithContextFunc: list, WatchFuncWithContext: whole.WatchWithContext}
	return cache.NewSharedIndexInformer(paged, kind, resync, indexers)
}

// slim drops what no plan reads before an object enters the cache, which holds every run's Job, pod and ledger.
// Nothing that it drops is ever written back: the operator updates no Job or pod, no ledger's status, and no ended ledger from the cache.
func slim(item any) (any, error) {
	if object, ok := item.(client.Object); ok {
		object.SetManagedFields(nil)
	}
	switch object := item.(type) {
	case *batchv1.Job:
		version := object.Annotations[annotationRoom]
		object.Annotations, object.Spec = nil, batchv1.JobSpec{Suspend: object.Spec.Suspend}
		if version != "" {
			object.Annotations = map[string]string{annotationRoom: version}
		}
	case *corev1.Pod:
		slimPod(object)
	case *v1alpha1.BatchLedger:
		object.Status.State = ""
		if view.InstanceStatus(object).Ended() {
			object.Spec.Execution.Definition = runtime.RawExtension{}
		}
	}
	return item, nil
}

func slimPod(pod *corev1.Pod) {
	states := func(containers []corev1.ContainerStatus) (kept []corev1.ContainerStatus) {
		for _, container := range containers {
			kept = append(kept, corev1.ContainerStatus{Name: container.Name, State: container.State})
		}
		return kept
	}
	was := pod.Status
	pod.Labels = map[string]string{labelRun: pod.Labels[labelRun], batchv1.JobNameLabel: pod.Labels[batchv1.JobNameLabel]}
	pod.Annotations, pod.OwnerReferences, pod.Spec = nil, nil, corev1.PodSpec{}
	pod.Status = corev1.PodStatus{
		Phase: was.Phase, Reason: was.Reason, Message: was.Message,
		InitContainerStatuses: states(was.InitContainerStatuses), ContainerStatuses: states(was.ContainerStatuses),
	}
	for _, condition := range was.Conditions {
		if condition.Type == corev1.DisruptionTarget || condition.Type == corev1.PodScheduled {
			pod.Status.Conditions = append(pod.Status.Conditions, condition)
		}
	}
}
