//go:build browser

package web_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/internal/testenv/binary"
	"github.com/tranche-dev/tranche/internal/testenv/operator"
)

const nodeName = "node"

// node plays Job controller and kubelet. Its pods are processes of the real runner, and the API server asks it for their logs.
type node struct {
	*testing.T
	program string
	logs    sync.Map
	working sync.WaitGroup
}

type podLog struct {
	binary.Log
	ended chan struct{}
}

// startNode serves a namespace until the test ends.
func startNode(t *testing.T, program, namespace string) {
	n := &node{T: t, program: program}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /containerLogs/{namespace}/{pod}/runner", n.serveLog)
	kubelet := httptest.NewTLSServer(mux)
	t.Cleanup(kubelet.Close)
	require.NoError(t, operator.Server.Create(t.Context(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: nodeName},
		Status: corev1.NodeStatus{
			Addresses:       []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "127.0.0.1"}},
			DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: int32(kubelet.Listener.Addr().(*net.TCPAddr).Port)}},
		},
	}))
	t.Cleanup(n.working.Wait)
	n.working.Go(func() {
		served := map[types.UID]bool{}
		for ticks := time.Tick(50 * time.Millisecond); t.Context().Err() == nil; <-ticks {
			var jobs batchv1.JobList
			n.check(operator.Server.List(t.Context(), &jobs, client.InNamespace(namespace)))
			for _, job := range jobs.Items {
				if !served[job.UID] {
					served[job.UID] = true
					n.working.Go(func() { n.run(t.Context(), &job) })
				}
			}
		}
	})
}

func (n *node) check(err error) {
	if n.Context().Err() == nil {
		assert.NoError(n, client.IgnoreNotFound(err))
	}
}

func (n *node) run(ctx context.Context, job *batchv1.Job) {
	template, log := job.Spec.Template, &podLog{ended: make(chan struct{})}
	defer close(log.ended)
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: job.Namespace, Name: job.Name + "-pod", Labels: template.Labels}, Spec: template.Spec}
	pod.Spec.NodeName = nodeName
	n.logs.Store(pod.Name, log)
	n.check(operator.Server.Create(ctx, pod))
	become := func(phase corev1.PodPhase, state corev1.ContainerState) {
		before := pod.DeepCopy()
		pod.Status.Phase, pod.Status.ContainerStatuses = phase, []corev1.ContainerStatus{{Name: "runner", State: state}}
		n.check(operator.Server.Status().Patch(ctx, pod, client.MergeFrom(before)))
	}
	become(corev1.PodRunning, corev1.ContainerState{Running: &corev1.ContainerStateRunning{}})
	access := operator.Kubeconfig(n.T, operator.Server.Config.Host, job.Namespace, template.Spec.ServiceAccountName)
	runner := exec.CommandContext(ctx, n.program, append(template.Spec.Containers[0].Args, "--kubeconfig", access)...)
	runner.Env, runner.Stdout, runner.Stderr = []string{"PATH=" + os.Getenv("PATH")}, log, log
	phase := corev1.PodSucceeded
	if runner.Run() != nil {
		phase = corev1.PodFailed
	}
	become(phase, corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: int32(runner.ProcessState.ExitCode())}})
}

func (n *node) serveLog(w http.ResponseWriter, r *http.Request) {
	known, _ := n.logs.Load(r.PathValue("pod"))
	log, ok := known.(*podLog)
	if !ok {
		http.NotFound(w, r)
		return
	}
	if r.FormValue("follow") == "true" {
		<-log.ended
	}
	_, _ = io.WriteString(w, log.String())
}
