package gitops_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/testenv/operator"
	"github.com/tranche-dev/tranche/runner"
)

// verdict is what Flux and Argo CD make of an object, and the actions that Argo CD offers.
type verdict struct {
	flux          status.Status
	argo, actions string
}

// stateOf names a version of an object.
func stateOf(object *unstructured.Unstructured) string {
	observed, _, _ := unstructured.NestedInt64(object.Object, "status", "observedGeneration")
	if observed < 0 {
		return "new"
	} else if observed != object.GetGeneration() {
		return "edited"
	}
	conditions, _ := status.GetObjectWithConditions(object.Object)
	ready := slices.IndexFunc(conditions.Status.Conditions, func(c status.BasicCondition) bool { return c.Type == v1alpha1.ConditionReady })
	batchStatus, _, _ := unstructured.NestedString(object.Object, "status", "batchStatus")
	state := strings.TrimSpace(batchStatus + " " + conditions.Status.Conditions[ready].Reason)
	// Only by luck is a runner seen between its claim and its first save.
	return strings.Replace(state, "STARTING Running", "STARTED Running", 1)
}

// judgeEveryVersion holds each stored version of a resource to the table, until it has seen all its states.
func judgeEveryVersion(s operator.Space, resource string, want map[string]verdict, story func()) {
	changes, err := dynamic.NewForConfigOrDie(operator.Server.Config).Resource(v1alpha1.GroupVersion.WithResource(resource)).
		Namespace(s.Namespace).Watch(s.Context(), metav1.ListOptions{ResourceVersion: "0", TimeoutSeconds: new(int64(60))})
	require.NoError(s, err)
	defer changes.Stop()
	story()
	unseen := maps.Clone(want)
	for len(unseen) > 0 {
		object, ok := (<-changes.ResultChan()).Object.(*unstructured.Unstructured)
		require.True(s, ok, "never seen: %v", unseen)
		result, err := status.Compute(object)
		require.NoError(s, err)
		state := stateOf(object)
		got := verdict{result.Status, healthOf(s.T, object).Status, strings.Join(slices.Sorted(maps.Keys(offered(s.T, object))), " ")}
		if state == "edited" {
			got.actions = "" // They depend on the edit.
		}
		require.Equal(s, want[state], got, state)
		delete(unseen, state)
	}
}

func get(s operator.Space, kind, name string) *unstructured.Unstructured {
	object := s.Object(kind, name)
	require.NoError(s, operator.Server.Get(s.Context(), s.Key(name), object))
	return object
}

// act runs an action on the run a, and sends what it changed as Argo CD does.
func act(s operator.Space, action string) {
	run := get(s, "BatchJobRun", "a")
	changed := evaluate[unstructured.Unstructured](s.T, offered(s.T, run)[action], run)
	patch, err := client.MergeFrom(&unstructured.Unstructured{Object: map[string]any{"spec": run.Object["spec"]}}).
		Data(&unstructured.Unstructured{Object: map[string]any{"spec": changed.Object["spec"]}})
	require.NoError(s, err)
	require.NoError(s, operator.Server.Patch(s.Context(), run, client.RawPatch(types.MergePatchType, patch)))
}

func TestEveryStateOfARun(t *testing.T) {
	s := operator.NewSpace(t)
	working, failed := verdict{status.InProgressStatus, "Progressing", "stop"}, verdict{status.FailedStatus, "Degraded", "restart"}
	stopped := verdict{status.FailedStatus, "Suspended", "restart"}
	judgeEveryVersion(s, "batchjobruns", map[string]verdict{
		"new": working, "edited": {status.InProgressStatus, "Progressing", ""},
		"STARTING JobNotFound": working, "STARTING Starting": working, "STARTING WaitingForTurn": working,
		"STARTING PodCannotStart": working, "STARTED Running": working, "STARTED Recovering": working,
		"STOPPING Stopping": {status.InProgressStatus, "Progressing", ""}, "STOPPED Suspended": stopped, "STOPPED Stopped": stopped,
		"FAILED BadItem": failed, "FAILED InvalidParameters": failed,
		"ABANDONED Abandoned": {status.FailedStatus, "Degraded", ""}, "COMPLETED Completed": {status.CurrentStatus, "Healthy", ""},
	}, func() {
		s.Create("BatchJobRun", "a", `jobName: load`)
		s.Await("a", v1alpha1.Starting, "JobNotFound")
		s.Create("BatchJob", "load", operator.OneStep)
		pod := s.Schedule(1)
		pod.Become(corev1.PodPending, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: "no image"}})
		s.Await("a", v1alpha1.Starting, "PodCannotStart")
		require.NoError(t, pod.Record(runner.Started, 1))
		s.Await("a", v1alpha1.Started, "Running")
		pod.Exit(137)
		s.Await("a", v1alpha1.Started, "Recovering")
		pod = s.Schedule(2)
		require.NoError(t, pod.Record(runner.Started, 2))

		s.Create("BatchJobRun", "typo", `jobName: load, parameters: {a: b}`)
		s.Await("typo", v1alpha1.Failed, "InvalidParameters")
		require.NoError(t, s.Patch("BatchJobRun", "typo", `abandon: true`))
		s.Await("typo", v1alpha1.Abandoned, "Abandoned")

		act(s, "stop")
		s.Await("a", v1alpha1.Stopping, "Stopping")
		require.NoError(t, pod.Record(runner.Stopped, 3))
		s.Await("a", v1alpha1.Stopped, "Suspended")
		act(s, "restart")
		require.NoError(t, s.Schedule(3).Record(runner.Stopped, 3))
		s.Await("a", v1alpha1.Stopped, "Stopped")
		act(s, "restart")
		require.NoError(t, s.Schedule(4).Record(runner.Failed, 3))
		s.Await("a", v1alpha1.Failed, "BadItem")
		act(s, "restart")
		pod = s.Schedule(5)

		job := get(s, "BatchJob", "load")
		created := evaluate[[]struct {
			Operation string
			Resource  json.RawMessage
		}](t, offered(t, job)["run-now"], job)[0]
		assert.Equal(t, "create", created.Operation)
		var run unstructured.Unstructured
		require.NoError(t, run.UnmarshalJSON(created.Resource))
		require.NoError(t, operator.Server.Create(t.Context(), &run, client.FieldValidation(metav1.FieldValidationStrict)))
		assert.Regexp(t, `^load-m\d+$`, run.GetName())
		s.Await(run.GetName(), v1alpha1.Starting, "WaitingForTurn")
		require.NoError(t, pod.Record(runner.Completed, 4))
	})
}

func TestALateRunThatWaitsOrWillRestartIsInProgress(t *testing.T) {
	s := operator.NewSpace(t)
	working := verdict{status.InProgressStatus, "Progressing", "stop"}
	judgeEveryVersion(s, "batchjobruns", map[string]verdict{
		"new": working, "edited": {status.InProgressStatus, "Progressing", ""},
		"STARTING Starting": working, "STARTED Running": working, "STARTING WaitingForJob": working, "STARTING WaitingForPool": working,
		"FAILED WaitingToRestart": {status.InProgressStatus, "Progressing", "restart stop"},
		"FAILED DeadlineExceeded": {status.FailedStatus, "Degraded", "restart"},
		"COMPLETED Completed":     {status.CurrentStatus, "Healthy", ""},
	}, func() {
		const pool = `pools: [{name: db, size: 1}], dueWithin: 1s`
		s.Create("BatchJob", "load", operator.OneStep, pool, `autoRestart: {limit: 2, backoff: 1h}`)
		s.Create("BatchJob", "other", operator.OneStep, pool)
		s.Create("BatchJob", "report", operator.OneStep, `after: [{job: load}], schedule: {cron: "@yearly"}`)
		for _, job := range []string{"load", "other", "report"} {
			s.Eventually(func(c *assert.CollectT) { assert.Equal(c, "Valid", stateOf(get(s, "BatchJob", job))) })
		}
		s.Create("BatchJobRun", "b", `jobName: other`)
		pod := s.Schedule(1)
		require.NoError(t, pod.Record(runner.Started, 1))
		s.Await("b", v1alpha1.Started, "Running")
		s.Create("BatchJobRun", "a", `jobName: load`)
		s.Await("a", v1alpha1.Starting, "WaitingForPool")
		s.Create("BatchJobRun", "c", `jobName: report`)
		s.Await("c", v1alpha1.Starting, "WaitingForJob")
		for kind, name := range map[string]string{"BatchJob": "load", "BatchJobRun": "a"} {
			s.Eventually(func(c *assert.CollectT) { assert.Contains(c, healthOf(t, get(s, kind, name)).Message, "; late: ") })
		}
		assert.Equal(t, "Healthy", healthOf(t, get(s, "BatchJob", "load")).Status)
		require.NoError(t, pod.Record(runner.Completed, 2))

		for attempt, action := range []string{"restart", "stop"} {
			pod = s.Schedule(attempt + 1)
			pod.Ledger.Spec.Execution.Fail = &v1alpha1.Failure{Reason: "DeadlineExceeded", Message: "too slow"}
			require.NoError(t, pod.Record(runner.Failed, 1))
			s.Await("a", v1alpha1.Failed, "WaitingToRestart")
			act(s, action)
		}
		s.Await("a", v1alpha1.Failed, "DeadlineExceeded")
	})
}

func TestEveryStateOfAJob(t *testing.T) {
	s := operator.NewSpace(t)
	reach := func(state string) {
		s.Eventually(func(c *assert.CollectT) { assert.Equal(c, state, stateOf(get(s, "BatchJob", "load"))) })
	}
	waiting := verdict{status.InProgressStatus, "Progressing", "run-now"}
	judgeEveryVersion(s, "batchjobs", map[string]verdict{
		"new": waiting, "edited": {status.InProgressStatus, "Progressing", ""}, "JobNotFound": waiting,
		"InvalidJob": {status.FailedStatus, "Degraded", ""}, "Valid": {status.CurrentStatus, "Healthy", "run-now"},
	}, func() {
		s.Create("BatchJob", "load", `steps: [{name: a, job: {name: other}}]`)
		reach("JobNotFound")
		require.NoError(t, s.Patch("BatchJob", "load", operator.OneStep+`, parameters: [{name: day}], schedule: {cron: "@daily"}`))
		reach("InvalidJob")
		require.NoError(t, s.Patch("BatchJob", "load", `parameters: null, schedule: {suspend: true}`))
	})
}
