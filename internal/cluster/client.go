// Package cluster reads, starts and steers the runs of one namespace on behalf of a user.
// It uses a bare REST client, since the same binary runs in every runner pod.
package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

const (
	runs = "batchjobruns"
	// reconnectAfter paces the retries of a watch that the server ends or refuses.
	reconnectAfter = time.Second
	// outageTimeout outlasts a restart of the API server.
	outageTimeout = 5 * time.Minute
)

// Client reads and steers the runs of a namespace.
type Client struct {
	rest      *rest.RESTClient
	namespace string
	// Command is the one that creates runs, such as "start", for their status.launchedBy.
	Command string
}

// New returns a client, without connecting.
func New(config *rest.Config, namespace string) (*Client, error) {
	client, err := REST(config)
	return &Client{rest: client, namespace: namespace}, err
}

// REST returns a client for Tranche's kinds. It has no rate limit, since its users make one call at a time.
func REST(base *rest.Config) (*rest.RESTClient, error) {
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	config := rest.CopyConfig(base)
	config.APIPath, config.GroupVersion, config.QPS = "/apis", &v1alpha1.GroupVersion, -1
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	return rest.RESTClientFor(config)
}

func (c *Client) request(verb, resource string) *rest.Request {
	return c.rest.Verb(verb).Namespace(c.namespace).Resource(resource)
}

// Job returns a BatchJob.
func (c *Client) Job(ctx context.Context, name string) (*v1alpha1.BatchJob, error) {
	var job v1alpha1.BatchJob
	return &job, c.locate(c.request("GET", "batchjobs").Name(name).Do(ctx).Into(&job))
}

// Run returns a BatchJobRun.
func (c *Client) Run(ctx context.Context, name string) (*v1alpha1.BatchJobRun, error) {
	var run v1alpha1.BatchJobRun
	return &run, c.locate(c.request("GET", runs).Name(name).Do(ctx).Into(&run))
}

func (c *Client) locate(err error) error {
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("namespace %s: %w", c.namespace, err)
	}
	return err
}

// Names lists the objects of a resource, such as batchjobs.
func (c *Client) Names(ctx context.Context, resource string) ([]string, error) {
	text, err := c.request("GET", resource).SetHeader("Accept", "application/json;as=PartialObjectMetadataList;v=v1;g=meta.k8s.io").DoRaw(ctx)
	var list metav1.PartialObjectMetadataList
	if err == nil {
		err = json.Unmarshal(text, &list)
	}
	var names []string
	for _, item := range list.Items {
		names = append(names, item.Name)
	}
	return names, err
}

// Create creates a run, which the job's history will prune, and fills in what the server added.
func (c *Client) Create(ctx context.Context, run *v1alpha1.BatchJobRun) error {
	launcher := strings.TrimSpace(v1alpha1.CommandLine + " " + c.Command)
	if user := c.User(ctx); user != "" {
		launcher += ", for " + user
	}
	metav1.SetMetaDataAnnotation(&run.ObjectMeta, v1alpha1.AnnotationLaunchedBy, launcher)
	return c.request("POST", runs).Param("fieldManager", v1alpha1.CommandLine).Body(run).Do(ctx).Into(run)
}

// User is the name that the API server knows the caller by, or empty if it does not say.
func (c *Client) User(ctx context.Context) string {
	var review authenticationv1.SelfSubjectReview
	text, err := c.rest.Post().AbsPath("/apis/authentication.k8s.io/v1/selfsubjectreviews").
		SetHeader("Content-Type", "application/json").Body([]byte("{}")).DoRaw(ctx)
	if err != nil || json.Unmarshal(text, &review) != nil {
		return ""
	}
	return review.Status.UserInfo.Username
}

// Observer is shown each version of a run, until it returns true.
type Observer func(*v1alpha1.BatchJobRun) (done bool)

// Follow shows a run to an observer, now and after each change.
func (c *Client) Follow(ctx context.Context, name string, see Observer) (*v1alpha1.BatchJobRun, error) {
	var answered time.Time
	for {
		run, err := c.Run(ctx, name)
		switch {
		case err == nil && see(run):
			return run, nil
		case err == nil:
			run, err = c.watch(ctx, run, see)
			if run != nil || apierrors.IsForbidden(err) {
				return run, err
			}
			answered = time.Now()
		case apierrors.IsNotFound(err) || time.Since(answered) > outageTimeout:
			return nil, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(reconnectAfter):
		}
	}
}

// watch returns nil if the watch ends first, or the run is deleted.
func (c *Client) watch(ctx context.Context, from *v1alpha1.BatchJobRun, see Observer) (*v1alpha1.BatchJobRun, error) {
	changes, err := c.request("GET", runs).Param("watch", "true").
		Param("fieldSelector", "metadata.name="+from.Name).Param("resourceVersion", from.ResourceVersion).Watch(ctx)
	if err != nil {
		return nil, err
	}
	defer changes.Stop()
	for change := range changes.ResultChan() {
		run, ok := change.Object.(*v1alpha1.BatchJobRun)
		if ok && see(run) {
			return run, nil
		}
		if !ok || change.Type == watch.Deleted {
			break
		}
	}
	return nil, nil
}

// Pods returns a run's pods, oldest first.
func (c *Client) Pods(ctx context.Context, run string) ([]corev1.Pod, error) {
	text, err := c.pods().Param("labelSelector", v1alpha1.LabelRun+"="+run).Do(ctx).Raw()
	var list corev1.PodList
	if err == nil {
		err = json.Unmarshal(text, &list)
	}
	slices.SortStableFunc(list.Items, func(a, b corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	return list.Items, err
}

func (c *Client) pods() *rest.Request {
	return c.rest.Get().AbsPath("/api/v1").Namespace(c.namespace).Resource("pods")
}

// ErrNoLog says that a pod has not started, or is gone.
var ErrNoLog = errors.New("the pod has no log")

// Log opens the log of a pod's own container.
func (c *Client) Log(ctx context.Context, pod *corev1.Pod, follow bool) (io.ReadCloser, error) {
	return c.log(ctx, pod, "follow", strconv.FormatBool(follow))
}

// Tail returns the last lines of that log.
func (c *Client) Tail(ctx context.Context, pod *corev1.Pod, lines int) (string, error) {
	const mostBytes = 1 << 20
	log, err := c.log(ctx, pod, "tailLines", strconv.Itoa(lines))
	if err != nil {
		return "", err
	}
	defer log.Close()
	text, err := io.ReadAll(io.LimitReader(log, mostBytes))
	return string(text), err
}

func (c *Client) log(ctx context.Context, pod *corev1.Pod, option, value string) (io.ReadCloser, error) {
	container := cmp.Or(pod.Annotations["kubectl.kubernetes.io/default-container"], pod.Spec.Containers[0].Name)
	if pod.Spec.NodeName == "" {
		return nil, ErrNoLog
	}
	log, err := c.pods().Name(pod.Name).SubResource("log").
		Param("container", container).Param(option, value).Stream(ctx)
	if apierrors.IsBadRequest(err) || apierrors.IsNotFound(err) {
		return nil, ErrNoLog
	}
	return log, err
}
