package cluster

import (
	"cmp"
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

func (c *Client) runsOf(job string) *rest.Request {
	return c.request("GET", runs).Param("fieldSelector", "spec.jobName="+job)
}

// RunsOf lists a job's runs.
func (c *Client) RunsOf(ctx context.Context, job string) (*v1alpha1.BatchJobRunList, error) {
	var list v1alpha1.BatchJobRunList
	return &list, c.runsOf(job).Do(ctx).Into(&list)
}

// FollowJob shows an observer each version of some runs of one job, from a list that was taken before they were created.
// It therefore sees the ending of one that history has pruned since. A run that is gone is shown with a deletionTimestamp.
func (c *Client) FollowJob(ctx context.Context, from *v1alpha1.BatchJobRunList, wanted []*v1alpha1.BatchJobRun, see Observer) error {
	f := &follower{job: wanted[0].Spec.JobName, see: see, there: map[string]*v1alpha1.BatchJobRun{}}
	f.showList(from)
	for answered := time.Now(); !f.done; {
		err := c.watchJob(ctx, f)
		if apierrors.IsResourceExpired(err) || apierrors.IsGone(err) {
			if from, err = c.RunsOf(ctx, f.job); err == nil {
				f.showList(from)
				f.showMissing(from, wanted)
			}
		}
		switch {
		case f.done:
			return nil
		case err == nil:
			answered = time.Now()
		case apierrors.IsForbidden(err) || time.Since(answered) > outageTimeout:
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(reconnectAfter):
		}
	}
	return nil
}

type follower struct {
	job, version string
	see          Observer
	done         bool
	// there is the last version that was shown of each run.
	there map[string]*v1alpha1.BatchJobRun
}

func (f *follower) show(run *v1alpha1.BatchJobRun, gone bool) {
	if gone {
		run.DeletionTimestamp = new(metav1.Now())
	}
	f.there[run.Name], f.done = run, f.done || f.see(run)
}

func (f *follower) showList(list *v1alpha1.BatchJobRunList) {
	f.version = list.ResourceVersion
	for i := range list.Items {
		f.show(&list.Items[i], false)
	}
}

func (f *follower) showMissing(list *v1alpha1.BatchJobRunList, wanted []*v1alpha1.BatchJobRun) {
	for _, run := range wanted {
		if !slices.ContainsFunc(list.Items, func(listed v1alpha1.BatchJobRun) bool { return listed.Name == run.Name }) {
			f.show(cmp.Or(f.there[run.Name], run), true)
		}
	}
}

func (c *Client) watchJob(ctx context.Context, f *follower) error {
	changes, err := c.runsOf(f.job).Param("watch", "true").Param("resourceVersion", f.version).Watch(ctx)
	if err != nil {
		return err
	}
	defer changes.Stop()
	for change := range changes.ResultChan() {
		run, ok := change.Object.(*v1alpha1.BatchJobRun)
		if !ok {
			return apierrors.FromObject(change.Object)
		}
		f.version = run.ResourceVersion
		if f.show(run, change.Type == watch.Deleted); f.done {
			break
		}
	}
	return nil
}
