package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	authenticationv1 "k8s.io/api/authentication/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/testenv/apiserver"
)

const (
	// Every step copies this many items to its log.
	itemsPerStep = 4
	stepText     = `{name: step-%d, reader: {list: {items: [{id: 1}, {id: 2}, {id: 3}, {id: 4}]}}, writers: [{log: {}}]}`
	launchPrefix = "bench-"
	// launchers is how many objects are being created at a time.
	launchers = 8
	// timeout is the longest wait for the next run or Job to end.
	timeout = 3 * time.Minute
)

// space is a namespace of the benchmark's own.
type space struct {
	client.Client
	config    *rest.Config
	namespace string
	cache     cache.Cache
	// runs and jobs get the outcome of each run and each Job, once.
	runs, jobs chan outcome
	launched   int
}

type outcome struct {
	at  time.Time
	err error
}

// newSpace watches until ctx ends. No more than most runs or Jobs may be launched at once.
func newSpace(ctx context.Context, config *rest.Config, most int) (*space, error) {
	s := &space{config: rest.CopyConfig(config), runs: make(chan outcome, most), jobs: make(chan outcome, most)}
	s.config.QPS = -1
	var err error
	s.Client, err = apiserver.Connect(s.config)
	if err != nil {
		return nil, err
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "tranche-bench-"}}
	if err := s.Create(ctx, namespace); err != nil {
		return nil, err
	}
	s.namespace = namespace.Name
	s.cache, err = cache.New(s.config, cache.Options{Scheme: s.Scheme(), DefaultNamespaces: map[string]cache.Config{s.namespace: {}}})
	if err != nil {
		return s, err
	}
	go s.cache.Start(ctx) //nolint:errcheck // It fails only if started twice.
	return s, errors.Join(
		once(ctx, s, &v1alpha1.BatchJobRun{},
			func(run *v1alpha1.BatchJobRun) bool { return run.Status.BatchStatus.Ended() },
			func(run *v1alpha1.BatchJobRun) { s.runs <- outcome{time.Now(), checkRun(run)} }),
		once(ctx, s, &batchv1.Job{},
			func(job *batchv1.Job) bool { return job.Status.CompletionTime != nil || job.Status.Failed > 0 },
			func(job *batchv1.Job) { s.jobs <- outcome{time.Now(), checkJob(job)} }))
}

// once calls do for each object of a kind, the first time that it is ready.
func once[T client.Object](ctx context.Context, s *space, kind T, ready func(T) bool, do func(T)) error {
	informer, err := s.cache.GetInformer(ctx, kind)
	if err != nil {
		return err
	}
	var done sync.Map
	see := func(changed any) {
		if object, ok := changed.(T); ok && ready(object) {
			if _, again := done.LoadOrStore(object.GetUID(), true); !again {
				do(object)
			}
		}
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: see, UpdateFunc: func(_, changed any) { see(changed) }})
	return err
}

func (s *space) account(name string) *corev1.ServiceAccount {
	return &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: name}}
}

// accessOf gets a token for a ServiceAccount, as a kubelet does.
func (s *space) accessOf(ctx context.Context, account string) (*rest.Config, error) {
	var token authenticationv1.TokenRequest
	err := s.SubResource("token").Create(ctx, s.account(account), &token)
	access := rest.AnonymousClientConfig(s.config)
	access.BearerToken = token.Status.Token
	return access, err
}

func jobOf(steps int) string { return fmt.Sprintf("steps-%d", steps) }

func checkRun(run *v1alpha1.BatchJobRun) error {
	status := &run.Status
	steps := len(status.Steps)
	if items := int64(steps * itemsPerStep); status.BatchStatus != v1alpha1.Completed || jobOf(steps) != run.Spec.JobName ||
		status.Counts.Read != items || status.Counts.Write != items || len(status.Executions) != 1 || status.Executions[0].Attempts != 1 {
		text, err := yaml.Marshal(status)
		return errors.Join(fmt.Errorf("run %s did not complete all its items at the first attempt:\n%s", run.Name, text), err)
	}
	return nil
}

func checkJob(job *batchv1.Job) error {
	if job.Status.Succeeded != 1 || job.Status.Failed > 0 {
		return fmt.Errorf("the pod of Job %s failed", job.Name)
	}
	return nil
}

// define creates a BatchJob whose runs may work at the same time.
func (s *space) define(ctx context.Context, steps int) error {
	texts := make([]string, steps)
	for i := range texts {
		texts[i] = fmt.Sprintf(stepText, i)
	}
	job := &v1alpha1.BatchJob{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: jobOf(steps)}}
	if err := yaml.UnmarshalStrict([]byte("{concurrencyPolicy: Allow, steps: ["+strings.Join(texts, ", ")+"]}"), &job.Spec); err != nil {
		return err
	}
	return s.Create(ctx, job)
}

func runOf(steps int) client.Object {
	return &v1alpha1.BatchJobRun{Spec: v1alpha1.BatchJobRunSpec{JobName: jobOf(steps)}}
}

// timing is the time from the first creation to the last ending.
type timing struct{ runs, jobs time.Duration }

func (t timing) String() string {
	if t.runs == 0 {
		return fmt.Sprintf("bare Jobs %.2f s", t.jobs.Seconds())
	}
	return fmt.Sprintf("runs %.2f s, their Jobs %.2f s", t.runs.Seconds(), t.jobs.Seconds())
}

// launch creates copies of a run or a Job, and waits for them and their Jobs to end well.
func (s *space) launch(ctx context.Context, model client.Object, count int) (timing, error) {
	_, isRun := model.(*v1alpha1.BatchJobRun)
	return s.launchWith(ctx, func(ctx context.Context, name string) error {
		object := model.DeepCopyObject().(client.Object)
		object.SetNamespace(s.namespace)
		object.SetName(name)
		return s.Create(ctx, object)
	}, count, isRun)
}

func (s *space) launchWith(ctx context.Context, create func(context.Context, string) error, count int, areRuns bool) (t timing, err error) {
	start := time.Now()
	creating, creation := errgroup.WithContext(ctx)
	creating.SetLimit(launchers)
	for range count {
		s.launched++
		name := fmt.Sprint(launchPrefix, s.launched)
		creating.Go(func() error { return create(creation, name) })
	}
	if err := creating.Wait(); err != nil {
		return t, err
	}
	if areRuns {
		t.runs, err = await(ctx, s.runs, count, start)
		if err != nil {
			return t, err
		}
	}
	t.jobs, err = await(ctx, s.jobs, count, start)
	return t, err
}

func await(ctx context.Context, outcomes <-chan outcome, count int, start time.Time) (elapsed time.Duration, err error) {
	for ended := range count {
		select {
		case o := <-outcomes:
			if o.err != nil {
				return 0, o.err
			}
			elapsed = o.at.Sub(start)
		case <-time.After(timeout):
			return 0, fmt.Errorf("only %d of %d have ended, and none for %s", ended, count, timeout)
		case <-ctx.Done():
			return 0, context.Cause(ctx)
		}
	}
	return elapsed, nil
}

// awaitNone returns once the namespace has no object of a kind.
func (s *space) awaitNone(ctx context.Context, kind client.ObjectList) error {
	return wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, timeout, true, func(ctx context.Context) (bool, error) {
		found := kind.DeepCopyObject().(client.ObjectList)
		err := s.List(ctx, found, client.InNamespace(s.namespace), client.Limit(1))
		return meta.LenList(found) == 0, err
	})
}
