package controller

import (
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// warnings looks at events, the only place that tells of a pod refused by admission or a volume that cannot be mounted.
// Any list makes etcd read all of a namespace's, so the runs that wait in it share one.
type warnings struct {
	live client.Reader

	mu     sync.Mutex
	recent map[string]func() (latestWarnings, error)
}

// latestWarnings are by the UID of what they are about.
type latestWarnings map[types.UID]string

// about returns the latest warning about an object, if any.
func (w *warnings) about(ctx context.Context, subject client.Object) (string, error) {
	latest, err := w.shared(ctx, subject.GetNamespace())()
	return latest[subject.GetUID()], err
}

func (w *warnings) shared(ctx context.Context, namespace string) func() (latestWarnings, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.recent[namespace] == nil {
		w.recent[namespace] = sync.OnceValues(func() (latestWarnings, error) {
			start := time.Now()
			latest, err := w.list(ctx, namespace)
			// The longer a list takes, the longer it serves.
			time.AfterFunc(min(max(10*time.Since(start), time.Second), longestPoll), func() { w.forget(namespace) })
			return latest, err
		})
	}
	return w.recent[namespace]
}

func (w *warnings) forget(namespace string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.recent, namespace)
}

func (w *warnings) list(ctx context.Context, namespace string) (latestWarnings, error) {
	var events corev1.EventList
	err := w.live.List(ctx, &events, client.InNamespace(namespace), client.MatchingFields{"type": corev1.EventTypeWarning})
	slices.SortStableFunc(events.Items, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) })
	latest := latestWarnings{}
	for i := range events.Items {
		latest[events.Items[i].InvolvedObject.UID] = events.Items[i].Message
	}
	return latest, err
}
