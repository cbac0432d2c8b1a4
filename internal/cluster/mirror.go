package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

// Mirror keeps what its user needs of each object of a list, and follows their changes until its context ends.
// Unlike an informer, it says when it has fallen out of date.
type Mirror[T any] struct {
	ready <-chan struct{}
	mu    sync.Mutex
	items map[types.UID]T
	err   error
}

// Await reports whether the first list has come or failed, and waits for that until ctx ends.
func (m *Mirror[T]) Await(ctx context.Context) bool {
	select {
	case <-m.ready:
	case <-ctx.Done():
	}
	select {
	case <-m.ready:
		return true
	default:
		return false
	}
}

// Items returns them in no order, or the reason why they may be out of date.
func (m *Mirror[T]) Items() ([]T, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Values(m.items)), m.err
}

// MirrorJobs follows the BatchJobs.
func MirrorJobs(ctx context.Context, c *Client) *Mirror[*v1alpha1.BatchJob] {
	return mirror(ctx, func() *rest.Request { return c.request("GET", "batchjobs") }, func(job *v1alpha1.BatchJob) *v1alpha1.BatchJob { return job })
}

// MirrorRuns follows the BatchJobRuns.
func MirrorRuns[T any](ctx context.Context, c *Client, keep func(*v1alpha1.BatchJobRun) T) *Mirror[T] {
	return mirror(ctx, func() *rest.Request { return c.request("GET", runs) }, keep)
}

// MirrorLedgers follows the ledgers of instances and dry runs.
func MirrorLedgers[T any](ctx context.Context, c *Client, keep func(*v1alpha1.BatchLedger) T) *Mirror[T] {
	return mirror(ctx, func() *rest.Request { return c.ledgers("") }, keep)
}

type object[O any] interface {
	*O
	metav1.Object
}

func mirror[O, T any, P object[O]](ctx context.Context, request func() *rest.Request, keep func(P) T) *Mirror[T] {
	ready := make(chan struct{})
	f := &reflector[O, T, P]{Mirror: &Mirror[T]{ready: ready}, request: request, keep: keep}
	go f.run(ctx, sync.OnceFunc(func() { close(ready) }))
	return f.Mirror
}

type reflector[O, T any, P object[O]] struct {
	*Mirror[T]
	request func() *rest.Request
	keep    func(P) T
	// version is the one that the items are at, or empty if they must be listed.
	version string
}

func (f *reflector[O, T, P]) run(ctx context.Context, listed func()) {
	for {
		var err error
		if f.version == "" {
			err = f.list(ctx)
		}
		f.fail(err)
		if listed(); err == nil {
			err = f.watch(ctx)
		}
		if err != nil {
			f.version = ""
		}
		// Whoever may list but not watch gets a list each time.
		if !apierrors.IsResourceExpired(err) && !apierrors.IsGone(err) && !apierrors.IsForbidden(err) && err != nil {
			f.fail(err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(reconnectAfter):
		}
	}
}

func (f *reflector[O, T, P]) fail(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.err = err
}

func (f *reflector[O, T, P]) list(ctx context.Context) error {
	// Pages bound the memory that whole objects take.
	const pageSize = "500"
	items := map[types.UID]T{}
	for next := ""; ; {
		var list struct {
			Metadata metav1.ListMeta
			Items    []P
		}
		text, err := f.request().Param("limit", pageSize).Param("continue", next).Do(ctx).Raw()
		if err == nil {
			err = json.Unmarshal(text, &list)
		}
		if err != nil {
			return err
		}
		for _, item := range list.Items {
			item.SetManagedFields(nil)
			items[item.GetUID()] = f.keep(item)
		}
		if next = list.Metadata.Continue; next == "" {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.items, f.version = items, list.Metadata.ResourceVersion
			return nil
		}
	}
}

func (f *reflector[O, T, P]) watch(ctx context.Context) error {
	changes, err := f.request().Param("watch", "true").Param("allowWatchBookmarks", "true").Param("resourceVersion", f.version).Watch(ctx)
	if err != nil {
		return err
	}
	defer changes.Stop()
	for change := range changes.ResultChan() {
		if change.Type == watch.Error {
			return apierrors.FromObject(change.Object)
		}
		item, ok := change.Object.(P)
		if !ok {
			return fmt.Errorf("a watch gave a %T", change.Object)
		}
		if f.version = item.GetResourceVersion(); change.Type == watch.Bookmark {
			continue
		}
		item.SetManagedFields(nil)
		kept := f.keep(item)
		f.mu.Lock()
		if f.items[item.GetUID()] = kept; change.Type == watch.Deleted {
			delete(f.items, item.GetUID())
		}
		f.mu.Unlock()
	}
	return nil
}
