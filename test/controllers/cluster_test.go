//go:build gitops

// Package controllers_test lets Flux, Argo CD and Kueue manage Tranche. `make gitops` builds
// them and dist/, and names each program in a variable, with its manifests beside it.
//
// The tests make and destroy one-node clusters that share this machine's files and have the image
// busybox:local. CLUSTER_TOOL names a script for that, whose commands are up, load FILE, down,
// and env, which prints the shell's assignments of KUBECONFIG and PATH.
package controllers_test

import (
	"bytes"
	"cmp"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/internal/testenv/binary"
)

const (
	// namespace holds the jobs.
	namespace = "default"
	patience  = 4 * time.Minute
	pause     = 500 * time.Millisecond
)

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	binary.Main(m)
}

// cluster lasts as long as its test.
type cluster struct {
	*testing.T
	api client.Client
}

func newCluster(t *testing.T) cluster {
	c, tool := cluster{T: t}, cmp.Or(os.Getenv("CLUSTER_TOOL"), testenv.Root(t, "..", "shared", "tools", "cluster"))
	require.FileExists(t, tool, "set CLUSTER_TOOL")
	kubeconfig, path, _ := strings.Cut(c.run("", "bash", "-euc", `unset KUBECONFIG; eval "$(bash "$0" env)"; printf '%s\n%s' "$KUBECONFIG" "$PATH"`, tool), "\n")
	t.Setenv("KUBECONFIG", kubeconfig)
	t.Setenv("PATH", path)
	t.Cleanup(func() {
		if t.Failed() {
			state, _ := exec.Command("kubectl", "get", "batchjobs,batchjobruns,jobs,pods,events", "-o", "wide").CombinedOutput()
			t.Logf("%s", state)
		}
		c.run("", "bash", tool, "down")
	})
	c.run("", "bash", tool, "up")
	c.run("", "bash", tool, "load", testenv.Root(t, "dist", "image.tar"))

	kinds := runtime.NewScheme()
	require.NoError(t, corev1.AddToScheme(kinds))
	require.NoError(t, v1alpha1.AddToScheme(kinds))
	access, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	require.NoError(t, err)
	// The client remembers a certificate by its path, which the last cluster's had too.
	require.NoError(t, rest.LoadTLSFiles(access))
	access.CAFile, access.QPS = "", -1
	c.api, err = client.New(access, client.Options{Scheme: kinds})
	require.NoError(t, err)
	return c
}

// run returns what a program prints.
func (c cluster) run(input, program string, args ...string) string {
	c.Helper()
	var log bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &log
	output, err := cmd.Output()
	require.NoError(c, err, "%s\n%s%s", cmd, output, &log)
	return string(output)
}

func (c cluster) kubectl(args ...string) string {
	c.Helper()
	return c.run("", "kubectl", args...)
}

func (c cluster) apply(manifests string) {
	c.Helper()
	c.run(manifests, "kubectl", "apply", "--server-side", "-f", "-")
}

// installCRDs applies those that lie beside a controller's program.
func (c cluster) installCRDs(program string) {
	dir := filepath.Join(filepath.Dir(program), "crds")
	c.kubectl("apply", "--server-side", "-f", dir)
	c.eventually(func(t *assert.CollectT) { // kubectl does not wait for a CRD that has no conditions yet.
		output, err := exec.Command("kubectl", "wait", "--for=condition=Established", "-f", dir).CombinedOutput()
		assert.NoError(t, err, "%s", output)
	})
}

// serve starts a controller beside the cluster, and waits until it logs that it is ready.
func (c cluster) serve(ready, program string, args ...string) {
	var log binary.Log
	cmd := exec.CommandContext(c.Context(), program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = c.TempDir(), &log, &log, time.Second
	cmd.Env = append(os.Environ(), "TMPDIR="+cmd.Dir, "HOME="+cmd.Dir, "AWS_EC2_METADATA_DISABLED=true")
	require.NoError(c, cmd.Start())
	c.Cleanup(func() {
		_ = cmd.Wait() // It was killed.
		if text := log.String(); c.Failed() {
			c.Logf("%s:\n%s", cmd, text[max(len(text)-6000, 0):])
		}
	})
	require.Eventually(c, func() bool { return strings.Contains(log.String(), ready) }, patience, pause, "%s is not ready", program)
}

func (c cluster) freePort() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(c, err)
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}

func (c cluster) eventually(check func(t *assert.CollectT)) {
	c.Helper()
	require.EventuallyWithT(c, check, patience, pause)
}

// statusOf decodes the status of another project's object.
func statusOf[T any](t require.TestingT, c cluster, kind schema.GroupVersionKind, name string) T {
	var object unstructured.Unstructured
	object.SetGroupVersionKind(kind)
	require.NoError(t, c.api.Get(c.Context(), key(name), &object))
	var decoded struct {
		Status T `json:"status"`
	}
	require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &decoded))
	return decoded.Status
}

func key(name string) client.ObjectKey { return client.ObjectKey{Namespace: namespace, Name: name} }

// await returns a run once its conditions give a reason.
func (c cluster) await(name, reason string) (run v1alpha1.BatchJobRun) {
	c.Helper()
	c.eventually(func(t *assert.CollectT) { run = c.runWith(t, name, reason) })
	return run
}

func (c cluster) runWith(t require.TestingT, name, reason string) (run v1alpha1.BatchJobRun) {
	require.NoError(t, c.api.Get(c.Context(), key(name), &run))
	ready := condition(run.Status.Conditions, v1alpha1.ConditionReady)
	require.Equal(t, reason, ready.Reason, "run %s: %s", name, ready.Message)
	return run
}

func condition(all []metav1.Condition, kind string) metav1.Condition {
	for _, one := range all {
		if one.Type == kind {
			return one
		}
	}
	return metav1.Condition{}
}
