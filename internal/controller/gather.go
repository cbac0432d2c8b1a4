package controller

import (
	"context"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// gatherTime is how long news that can wait does so, to be dealt with together with what follows it.
const gatherTime = 500 * time.Millisecond

// gathering is [handler.EnqueueRequestsFromMapFunc], but delays the changes that canWait. A new object has no before.
func gathering(requests handler.MapFunc, canWait func(ctx context.Context, before, after client.Object) bool) handler.EventHandler {
	type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]
	atOnce := handler.EnqueueRequestsFromMapFunc(requests)
	delayed := func(ctx context.Context, before, after client.Object, q queue) bool {
		if !canWait(ctx, before, after) {
			return false
		}
		for _, request := range requests(ctx, after) {
			q.AddAfter(request, gatherTime)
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
