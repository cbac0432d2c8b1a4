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
	// Ready is closed once the first list has come, or failed.
	Ready <-chan struct{}
	mu    sync.Mutex
	items map[types.UID]T
	err   error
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

// MirrorRuns follows the runs of a job, or of all.
func MirrorRuns[T any](ctx context.Context, c *Client, job string, keep func(*v1alpha1.BatchJobRun) T) *Mirror[T] {
	return mirror(ctx, func() *rest.Request {
		if job == "" {
			return c.request("GET", runs)
		}
		return c.request("GET", runs).Param("fieldSelector", "spec.jobName="+job)
	}, keep)
}

// MirrorLedgers follows the ledgers of a job's instances and dry runs, or those of all jobs.
func MirrorLedgers[T any](ctx context.Context, c *Client, job string, keep func(*v1alpha1.BatchLedger) T) *Mirror[T] {
	return mirror(ctx, func() *rest.Request { return c.ledgers(job) }, keep)
}

type object[O any] interface {
	*O
	metav1.Object
}

func mirror[O, T any, P object[O]](ctx context.Context, request func() *rest.Request, keep func(P) T) *Mirror[T] {
	ready := make(chan struct{})
	f := &follower[O, T, P]{Mirror: &Mirror[T]{Ready: ready}, request: request, keep: keep}
	go f.run(ctx, sync.OnceFunc(func() { close(ready) }))
	return f.Mirror
}

type follower[O, T any, P object[O]] struct {
	*Mirror[T]
	request func() *rest.Request
	keep    func(P) T
	// version is the one that the items are at, or empty if they must be listed.
	version string
}

func (f *follower[O, T, P]) run(ctx context.Context, listed func()) {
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

func (f *follower[O, T, P]) fail(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.err = err
}

func (f *follower[O, T, P]) list(ctx context.Context) error {
	var list struct {
		Metadata metav1.ListMeta
		Items    []P
	}
	body, err := f.request().Stream(ctx)
	if err != nil {
		return err
	}
	defer body.Close()
	if err := json.NewDecoder(body).Decode(&list); err != nil {
		return err
	}
	items := make(map[types.UID]T, len(list.Items))
	for _, item := range list.Items {
		item.SetManagedFields(nil)
		items[item.GetUID()] = f.keep(item)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.items, f.version = items, list.Metadata.ResourceVersion
	return nil
}

func (f *follower[O, T, P]) watch(ctx context.Context) error {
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
