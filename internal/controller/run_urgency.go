package controller

import (
	"context"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/view"
)

// onlyProgress holds for a save in which the runner neither ends nor asks the operator for anything.
// Such saves come in bursts as steps begin and end.
func onlyProgress(_ context.Context, before, after client.Object) bool {
	was, _ := before.(*v1alpha1.BatchLedger)
	is, _ := after.(*v1alpha1.BatchLedger)
	return was != nil && was.Generation == is.Generation && !is.Status.Report.BatchStatus.Ended() && is.Status.Refusal == nil &&
		equality.Semantic.DeepEqual(was.Status.PodWork, is.Status.PodWork)
}

// comingUp holds for a run's child that is new, or on its usual way to running.
func comingUp(_ context.Context, before, after client.Object) bool {
	switch child := after.(type) {
	case *corev1.Pod:
		return !podEnded(child) && runnerState(child).Terminated == nil
	case *batchv1.Job:
		return len(child.Status.Conditions) == 0 && child.Status.Succeeded+child.Status.Failed == 0
	}
	return before == nil
}

// hurryEnding puts a run whose runner has ended ahead of those that wait to start. Its rights then go
// at once, which also matters because the API server reads all of a namespace's RoleBindings for each new one.
func hurryEnding(_ context.Context, e event.UpdateEvent, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) {
	was, _ := e.ObjectOld.(*v1alpha1.BatchLedger)
	is, _ := e.ObjectNew.(*v1alpha1.BatchLedger)
	ordered, ok := queue.(priorityqueue.PriorityQueue[reconcile.Request])
	if ok && partOf(is) == "" && view.LedgerReport(is).BatchStatus.Ended() && !view.LedgerReport(was).BatchStatus.Ended() {
		ordered.AddWithOpts(priorityqueue.AddOpts{Priority: new(1)}, request(is.Namespace, is.Spec.Holder.Name))
	}
}
