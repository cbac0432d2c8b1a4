package controller_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/yaml"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/controller"
	"github.com/tranche-dev/tranche/internal/testenv/apiserver"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/ledger/kube"
)

var server apiserver.Server

func TestMain(m *testing.M) { apiserver.Run(m, "../..", startOperator) }

// startOperator gives it the rights in config/rbac/role.yaml, and no others.
func startOperator(started apiserver.Server) (func(), error) {
	server = started
	log.SetLogger(logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})))
	var role rbacv1.ClusterRole
	text, err := os.ReadFile("../../config/rbac/role.yaml")
	if err := errors.Join(err, yaml.UnmarshalStrict(text, &role)); err != nil {
		return nil, err
	}
	binding := &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: role.Name},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: "system", Name: "operator"}},
	}
	ctx := context.Background()
	if err := errors.Join(server.Create(ctx, &role), server.Create(ctx, binding)); err != nil {
		return nil, err
	}
	var options manager.Options
	options.Metrics.BindAddress = "0"
	mgr, err := controller.NewManager(ctx, server.As("system", "operator"), options, "tranche:v1")
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		if err := mgr.Start(ctx); err != nil {
			log.Log.Error(err, "the operator stopped")
		}
	}()
	return func() { cancel(); <-stopped }, nil
}

const oneStep = `steps: [{name: copy, reader: {list: {items: [{id: 1}]}}, writers: [{log: {}}]}]`

// space is a test's own namespace, which enforces Pod Security restricted.
type space struct {
	*testing.T
	name string
}

func newSpace(t *testing.T) space {
	t.Parallel()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		GenerateName: "test-", Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}
	require.NoError(t, server.Create(t.Context(), namespace))
	return space{t, namespace.Name}
}

// object takes the fields of a spec, as in a YAML flow mapping.
func (s space) object(kind, name string, spec ...string) *unstructured.Unstructured {
	var object unstructured.Unstructured
	text := fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {namespace: %s, name: %s}, spec: {%s}}",
		v1alpha1.GroupVersion, kind, s.name, name, strings.Join(spec, ", "))
	require.NoError(s, yaml.Unmarshal([]byte(text), &object))
	return &object
}

func (s space) create(kind, name string, spec ...string) *unstructured.Unstructured {
	s.Helper()
	object := s.object(kind, name, spec...)
	require.NoError(s, server.Create(s.Context(), object, client.FieldValidation(metav1.FieldValidationStrict)))
	return object
}

func (s space) patch(kind, name, spec string) error {
	patch, err := yaml.YAMLToJSON([]byte("spec: {" + spec + "}"))
	require.NoError(s, err)
	return server.Patch(s.Context(), s.object(kind, name), client.RawPatch(types.MergePatchType, patch))
}

func (s space) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: s.name, Name: name}
}

func (s space) eventually(check func(*assert.CollectT)) {
	s.Helper()
	require.EventuallyWithT(s, check, 45*time.Second, 50*time.Millisecond)
}

// await returns the run once it is in a state.
func (s space) await(name string, status v1alpha1.BatchStatus, reason string) (run v1alpha1.BatchJobRun) {
	s.Helper()
	s.eventually(func(c *assert.CollectT) {
		run = v1alpha1.BatchJobRun{}
		require.NoError(c, server.Get(s.Context(), s.key(name), &run))
		require.Equal(c, run.Generation, run.Status.ObservedGeneration)
		ready := meta.FindStatusCondition(run.Status.Conditions, v1alpha1.ConditionReady)
		require.Equal(c, []string{string(status), reason}, []string{string(run.Status.BatchStatus), ready.Reason}, ready.Message)
	})
	return run
}

func (s space) ledgers() []v1alpha1.BatchLedger {
	var ledgers v1alpha1.BatchLedgerList
	require.NoError(s, server.List(s.Context(), &ledgers, client.InNamespace(s.name)))
	return ledgers.Items
}

// pod plays the Job controller, the kubelet and the runner for one attempt.
type pod struct {
	space
	object *corev1.Pod
	ledger v1alpha1.BatchLedger
	open   *kube.Ledger
}

// schedule creates the pod of the namespace's only ledger, once the attempt has a Job.
func (s space) schedule(attempt int) *pod {
	s.Helper()
	p := &pod{space: s}
	s.eventually(func(c *assert.CollectT) {
		var jobs batchv1.JobList
		require.NoError(c, server.List(s.Context(), &jobs, client.InNamespace(s.name)))
		for _, job := range jobs.Items {
			if template := job.Spec.Template; slices.Contains(template.Spec.Containers[0].Args, fmt.Sprint("--attempt=", attempt)) {
				p.object = &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: s.name, Name: job.Name, Labels: template.Labels}, Spec: template.Spec}
			}
		}
		require.NotNil(c, p.object, "attempt %d has no Job", attempt)
	})
	require.NoError(s, server.Create(s.Context(), p.object))
	p.ledger = s.ledgers()[0]
	return p
}

func (p *pod) become(phase corev1.PodPhase, state corev1.ContainerState) {
	p.object.Status.Phase = phase
	p.object.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "runner", State: state}}
	require.NoError(p, server.Status().Update(p.Context(), p.object))
}

func (p *pod) exit(code int32) {
	p.become(corev1.PodFailed, corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code}})
}

// record saves a status and a number of commits, with the rights of the pod's ServiceAccount.
func (p *pod) record(status runner.BatchStatus, commits int64) error {
	if p.open == nil {
		p.become(corev1.PodRunning, corev1.ContainerState{Running: &corev1.ContainerStateRunning{}})
		ticket := kube.Ticket{Namespace: p.name, Name: p.ledger.Name, UID: p.ledger.UID, Attempt: p.ledger.Spec.Attempt}
		var err error
		p.open, err = kube.Open(p.Context(), server.As(p.name, p.object.Spec.ServiceAccountName), ticket, slog.New(slog.DiscardHandler))
		require.NoError(p, err)
		_, err = p.open.Claim(p.Context())
		require.NoError(p, err)
	}
	execution := p.ledger.Spec.Execution
	instance := runner.Instance{
		Token: execution.Token, Status: status, Exit: runner.ExitStatus{Code: string(status)}, Started: execution.StartTime.Time,
		Steps: []runner.StepRecord{{
			Name: "copy", Status: status, Progress: runner.Progress{Done: commits, Total: 4},
			Counts: runner.Counts{Read: 10 * commits, Write: 9 * commits, WriteSkip: commits, Commit: commits},
		}},
	}
	if status == runner.Failed {
		instance.Failure = &runner.Failure{Step: "copy", Reason: runner.ReasonBadItem, Location: runner.Location{Source: "in.csv", Line: 7}, Message: "no number"}
		if fail := execution.Fail; fail != nil {
			instance.Failure = &runner.Failure{Reason: runner.Reason(fail.Reason), Message: fail.Message}
		}
	}
	return p.open.Save(p.Context(), instance)
}
