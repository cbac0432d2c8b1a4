package controller_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/testenv/operator"
	"github.com/tranche-dev/tranche/runner"
)

const byDay = `parameters: [{name: day, type: date, default: "2026-12-30"}]`

func (s space) awaitJob(name, reason string, fragments ...string) (job v1alpha1.BatchJob) {
	s.Helper()
	s.Eventually(func(c *assert.CollectT) {
		require.NoError(c, operator.Server.Get(s.Context(), s.Key(name), &job))
		require.Equal(c, job.Generation, job.Status.ObservedGeneration)
		ready := meta.FindStatusCondition(job.Status.Conditions, v1alpha1.ConditionReady)
		require.Equal(c, reason, ready.Reason, ready.Message)
		assert.Equal(c, reason == "Valid", ready.Status == metav1.ConditionTrue)
		for _, fragment := range fragments {
			assert.Contains(c, ready.Message, fragment)
		}
	})
	return job
}

func (s space) awaitEvents(reasons ...string) {
	s.Helper()
	s.Eventually(func(c *assert.CollectT) {
		var events eventsv1.EventList
		require.NoError(c, operator.Server.List(s.Context(), &events, client.InNamespace(s.Namespace)))
		var seen []string
		for _, event := range events.Items {
			seen = append(seen, event.Reason)
		}
		assert.Subset(c, seen, reasons)
	})
}

// columns is the first row of `kubectl get batchjobruns`.
func (s space) columns() map[string]string {
	text, err := discovery.NewDiscoveryClientForConfigOrDie(operator.Server.Config).RESTClient().Get().
		AbsPath("/apis", v1alpha1.GroupVersion.String(), "namespaces", s.Namespace, "batchjobruns").
		SetHeader("Accept", "application/json;as=Table;v=v1;g=meta.k8s.io").DoRaw(s.Context())
	require.NoError(s, err)
	var table metav1.Table
	require.NoError(s, json.Unmarshal(text, &table))
	row := map[string]string{}
	for i, column := range table.ColumnDefinitions {
		row[column.Name] = fmt.Sprint(table.Rows[0].Cells[i])
	}
	return row
}

func TestReadyNamesEveryMistake(t *testing.T) {
	s := newSpace(t)
	s.Create("BatchJob", "load", `pod: {volumeMounts: [{name: absent, mountPath: /data}]}`, `steps: [
		{name: a, reader: {list: {items: [{id: 1}]}}, processors: [{keep: "params.typo"}], writers: [{sql: {connection: nowhere, table: t}}],
		 transitions: [{exitCode: "*", to: lost}]}]`)
	s.awaitJob("load", "InvalidJob", "spec.steps[0].processors[0].keep", "nowhere", "lost", "absent")
	s.awaitEvents("InvalidJob")
	require.NoError(t, s.Patch("BatchJob", "load", oneStep+`, pod: null`))
	assert.Len(t, s.awaitJob("load", "Valid").Status.Conditions, 1)
}

func TestJobsAndRunsWaitForWhatIsAppliedLater(t *testing.T) {
	s := newSpace(t)
	s.Create("BatchJobRun", "a", `jobName: outer`)
	s.Await("a", v1alpha1.Starting, "JobNotFound")
	s.Create("BatchJob", "outer", `steps: [{name: call, job: {name: inner}}]`)
	s.awaitJob("outer", "JobNotFound", `"inner"`)
	s.Create("BatchJob", "inner", oneStep)
	s.awaitJob("outer", "Valid")
	assert.Contains(t, string(s.Schedule(1).Ledger.Spec.Execution.Definition.Raw), `"copy"`)
}

func TestRunIsRecoveredFailsAndIsRestarted(t *testing.T) {
	s := newSpace(t)
	s.Create("BatchJob", "load", oneStep, byDay)
	s.Create("BatchJobRun", "a", `jobName: load`)
	lost := s.Schedule(1)
	require.NoError(t, lost.Record(runner.Started, 1))
	s.Await("a", v1alpha1.Started, "Running")
	assert.Subset(t, s.columns(), map[string]string{"Job": "load", "Status": "STARTED", "Read": "10", "Written": "9", "Skipped": "1", "Progress": "25%"})

	require.NoError(t, operator.Server.Delete(t.Context(), lost.Resource, client.GracePeriodSeconds(0)))
	second := s.Schedule(2)
	assert.ErrorAs(t, lost.Record(runner.Completed, 9), new(*runner.SupersededError))
	require.NoError(t, second.Record(runner.Failed, 2))
	failed := s.Await("a", v1alpha1.Failed, "BadItem")
	assert.Equal(t, &v1alpha1.Failure{Step: "copy", Reason: "BadItem", Source: "in.csv", Line: 7, Message: "no number"}, failed.Status.Failure)
	s.Eventually(func(c *assert.CollectT) { assert.Len(c, s.awaitJob("load", "Valid").Status.Unfinished, 1) })

	require.NoError(t, s.Patch("BatchJobRun", "a", `restart: 1`))
	require.NoError(t, s.Schedule(3).Record(runner.Completed, 4))
	assert.Len(t, s.Await("a", v1alpha1.Completed, "Completed").Status.Executions, 2)
	row := s.columns()
	assert.Subset(t, row, map[string]string{"Exit": "COMPLETED", "Written": "36", "Progress": "100%"})
	assert.Regexp(t, `^\d+s$`, row["Duration"])
	s.Eventually(func(c *assert.CollectT) { assert.Empty(c, s.awaitJob("load", "Valid").Status.Unfinished) })
	s.awaitEvents("Starting", "Running", "Recovering", "BadItem", "Completed")

	s.Create("BatchJobRun", "b", `jobName: load`)
	assert.Equal(t, "NOOP", s.Await("b", v1alpha1.Completed, "Completed").Status.ExitStatus.Code)
}

func TestRefusals(t *testing.T) {
	s := newSpace(t)
	s.Create("BatchJob", "broken", `steps: [{name: a, decide: "1 +"}]`)
	s.Create("BatchJobRun", "invalid", `jobName: broken`)
	s.Await("invalid", v1alpha1.Failed, "InvalidJob")

	s.Create("BatchJob", "load", oneStep, byDay, `restartable: false`)
	s.Create("BatchJobRun", "typo", `jobName: load, parameters: {dya: "2026-12-30"}`)
	assert.Contains(t, s.Await("typo", v1alpha1.Failed, "InvalidParameters").Status.Failure.Message, "dya")
	assert.Empty(t, s.Ledgers())

	s.Create("BatchJobRun", "a", `jobName: load`)
	pod := s.Schedule(1)
	s.Create("BatchJobRun", "b", `jobName: load`)
	s.Await("b", v1alpha1.Failed, "AlreadyRunning")

	require.NoError(t, pod.Record(runner.Failed, 1))
	s.Await("a", v1alpha1.Failed, "BadItem")
	require.NoError(t, s.Patch("BatchJobRun", "b", `restart: 1`))
	s.Await("b", v1alpha1.Failed, "NotRestartable")

	require.NoError(t, s.Patch("BatchJobRun", "a", `abandon: true`))
	last := s.Schedule(2)
	assert.Equal(t, v1alpha1.ReasonAbandoned, last.Ledger.Spec.Execution.Fail.Reason)
	require.NoError(t, last.Record(runner.Abandoned, 1))
	s.Await("a", v1alpha1.Abandoned, "Abandoned")
	require.NoError(t, s.Patch("BatchJobRun", "b", `restart: 2`))
	s.Await("b", v1alpha1.Failed, "Abandoned")
}

func TestOfManyRunsOfAnInstanceOneStarts(t *testing.T) {
	s := newSpace(t)
	const runs = 8
	for i := range runs {
		s.Create("BatchJobRun", fmt.Sprint("run-", i), `jobName: load`)
	}
	s.Create("BatchJob", "load", oneStep, byDay)
	holder := s.Schedule(1).Ledger.Spec.Holder.Name
	for i := range runs {
		if name := fmt.Sprint("run-", i); name != holder {
			s.Await(name, v1alpha1.Failed, "AlreadyRunning")
		}
	}
	var jobs batchv1.JobList
	require.NoError(t, operator.Server.List(t.Context(), &jobs, client.InNamespace(s.Namespace)))
	assert.Len(t, jobs.Items, 1)
}

func TestRecoveryLimitEndsWithALastPod(t *testing.T) {
	s := newSpace(t)
	s.Create("BatchJob", "load", oneStep, `pod: {recoveryLimit: 1}`)
	s.Create("BatchJobRun", "a", `jobName: load`)
	s.Schedule(1).Exit(137)
	s.Schedule(2).Exit(137)
	last := s.Schedule(3)
	s.Await("a", v1alpha1.Stopping, "Failing")
	require.NoError(t, last.Record(runner.Failed, 0))
	assert.Contains(t, s.Await("a", v1alpha1.Failed, "RecoveryLimitReached").Status.Failure.Message, "code 137")
}

func TestStartDeadlineGivesTheReasonFromEvents(t *testing.T) {
	s := newSpace(t)
	s.Create("BatchJob", "load", oneStep, `pod: {startDeadlineSeconds: 15}`)
	s.Create("BatchJobRun", "a", `jobName: load`)
	pod := s.Schedule(1).Resource
	// The later warning holds no pod up, and must not pass for the cause.
	for i, warning := range [][2]string{{"FailedMount", `configmap "input" not found`}, {"MissingClusterDNS", "falling back to Default policy"}} {
		require.NoError(t, operator.Server.Create(t.Context(), &corev1.Event{
			ObjectMeta:     metav1.ObjectMeta{Namespace: s.Namespace, GenerateName: "warning-"},
			InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: s.Namespace, Name: pod.Name, UID: pod.UID},
			Type:           corev1.EventTypeWarning, Reason: warning[0], Message: warning[1], LastTimestamp: metav1.Unix(int64(1+i), 0),
		}))
	}
	s.Await("a", v1alpha1.Starting, "PodCannotStart")
	assert.Contains(t, s.Await("a", v1alpha1.Failed, "PodCannotStart").Status.Failure.Message, `configmap "input" not found`)
}

func TestPodThatKubernetesRefusesFailsTheRunAtOnce(t *testing.T) {
	s := newSpace(t)
	s.Create("BatchJob", "load", oneStep, `pod: {resources: {requests: {cpu: "2"}, limits: {cpu: "1"}}}`)
	s.Create("BatchJobRun", "a", `jobName: load`)
	assert.Contains(t, s.Await("a", v1alpha1.Failed, "PodCannotStart").Status.Failure.Message, "resources.requests")
}

func TestDeletingARunLeavesItsInstanceResumable(t *testing.T) {
	s := newSpace(t)
	s.Create("BatchJob", "load", oneStep, byDay)
	run := s.Create("BatchJobRun", "a", `jobName: load`)
	require.NoError(t, s.Schedule(1).Record(runner.Started, 1))
	s.Await("a", v1alpha1.Started, "Running")
	require.NoError(t, operator.Server.Delete(t.Context(), run))
	s.Eventually(func(c *assert.CollectT) { assert.Len(c, s.awaitJob("load", "Valid").Status.Unfinished, 1) })
	assert.True(t, s.Ledgers()[0].Spec.Execution.Stop)

	s.Create("BatchJobRun", "a", `jobName: load`)
	assert.EqualValues(t, 9, s.Schedule(2).Ledger.Status.Report.Counts.Write)
}
