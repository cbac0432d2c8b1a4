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
	// recent holds, by namespace, a function that lists once.
	recent sync.Map
}

// blocking are the reasons of the warnings that keep a pod from starting. Others, such as MissingClusterDNS, do not.
// FailedScheduling outlasts its cause, which the pod's own status shows.
var blocking = []string{
	"FailedCreate", "FailedBinding", "FailedAttachVolume", "FailedMount", "FailedMapVolume", "FailedValidation",
	"FailedPrepareDynamicResources", "NetworkNotReady", "FailedCreatePodSandBox", "FailedCreatePodContainer", "Failed",
}

// latestWarnings are by the UID of what they are about.
type latestWarnings map[types.UID]string

// about returns the latest blocking warning about an object, if any.
func (w *warnings) about(ctx context.Context, subject client.Object) (string, error) {
	namespace := subject.GetNamespace()
	shared, _ := w.recent.LoadOrStore(namespace, sync.OnceValues(func() (latestWarnings, error) {
		start := time.Now()
		latest, err := w.list(ctx, namespace)
		// The longer a list takes, the longer it serves.
		time.AfterFunc(min(max(50*time.Since(start), time.Second), longestPoll), func() { w.recent.Delete(namespace) })
		return latest, err
	}))
	latest, err := shared.(func() (latestWarnings, error))()
	return latest[subject.GetUID()], err
}

func (w *warnings) list(ctx context.Context, namespace string) (latestWarnings, error) {
	var events corev1.EventList
	err := w.live.List(ctx, &events, client.InNamespace(namespace), client.MatchingFields{"type": corev1.EventTypeWarning})
	slices.SortStableFunc(events.Items, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) })
	latest := latestWarnings{}
	for i := range events.Items {
		if event := &events.Items[i]; slices.Contains(blocking, event.Reason) {
			latest[event.InvolvedObject.UID] = event.Message
		}
	}
	return latest, err
}
