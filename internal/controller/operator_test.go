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
	"github.com/tranche-dev/tranche/runner"
)

const byDay = `parameters: [{name: day, type: date, default: "2026-12-30"}]`

func (s space) awaitJob(name, reason string, fragments ...string) (job v1alpha1.BatchJob) {
	s.Helper()
	s.eventually(func(c *assert.CollectT) {
		require.NoError(c, server.Get(s.Context(), s.key(name), &job))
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
	s.eventually(func(c *assert.CollectT) {
		var events eventsv1.EventList
		require.NoError(c, server.List(s.Context(), &events, client.InNamespace(s.name)))
		var seen []string
		for _, event := range events.Items {
			seen = append(seen, event.Reason)
		}
		assert.Subset(c, seen, reasons)
	})
}

// columns is the first row of `kubectl get batchjobruns`.
func (s space) columns() map[string]string {
	text, err := discovery.NewDiscoveryClientForConfigOrDie(server.Config).RESTClient().Get().
		AbsPath("/apis", v1alpha1.GroupVersion.String(), "namespaces", s.name, "batchjobruns").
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
	s.create("BatchJob", "load", `pod: {volumeMounts: [{name: absent, mountPath: /data}]}`, `steps: [
		{name: a, reader: {list: {items: [{id: 1}]}}, processors: [{keep: "params.typo"}], writers: [{sql: {connection: nowhere, table: t}}],
		 transitions: [{exitCode: "*", to: lost}]}]`)
	s.awaitJob("load", "InvalidJob", "spec.steps[0].processors[0].keep", "nowhere", "lost", "absent")
	s.awaitEvents("InvalidJob")
	require.NoError(t, s.patch("BatchJob", "load", oneStep+`, pod: null`))
	assert.Len(t, s.awaitJob("load", "Valid").Status.Conditions, 1)
}

func TestJobsAndRunsWaitForWhatIsAppliedLater(t *testing.T) {
	s := newSpace(t)
	s.create("BatchJobRun", "a", `jobName: outer`)
	s.await("a", v1alpha1.Starting, "JobNotFound")
	s.create("BatchJob", "outer", `steps: [{name: call, job: {name: inner}}]`)
	s.awaitJob("outer", "JobNotFound", `"inner"`)
	s.create("BatchJob", "inner", oneStep)
	s.awaitJob("outer", "Valid")
	assert.Contains(t, string(s.schedule(1).ledger.Spec.Execution.Definition.Raw), `"copy"`)
}

func TestRunIsRecoveredFailsAndIsRestarted(t *testing.T) {
	s := newSpace(t)
	s.create("BatchJob", "load", oneStep, byDay)
	s.create("BatchJobRun", "a", `jobName: load`)
	lost := s.schedule(1)
	require.NoError(t, lost.record(runner.Started, 1))
	s.await("a", v1alpha1.Started, "Running")
	assert.Subset(t, s.columns(), map[string]string{"Job": "load", "Status": "STARTED", "Read": "10", "Written": "9", "Skipped": "1", "Progress": "25%"})

	require.NoError(t, server.Delete(t.Context(), lost.object, client.GracePeriodSeconds(0)))
	second := s.schedule(2)
	assert.ErrorAs(t, lost.record(runner.Completed, 9), new(*runner.SupersededError))
	require.NoError(t, second.record(runner.Failed, 2))
	failed := s.await("a", v1alpha1.Failed, "BadItem")
	assert.Equal(t, &v1alpha1.Failure{Step: "copy", Reason: "BadItem", Source: "in.csv", Line: 7, Message: "no number"}, failed.Status.Failure)
	s.eventually(func(c *assert.CollectT) { assert.Len(c, s.awaitJob("load", "Valid").Status.Unfinished, 1) })

	require.NoError(t, s.patch("BatchJobRun", "a", `restart: 1`))
	require.NoError(t, s.schedule(3).record(runner.Completed, 4))
	assert.Len(t, s.await("a", v1alpha1.Completed, "Completed").Status.Executions, 2)
	row := s.columns()
	assert.Subset(t, row, map[string]string{"Exit": "COMPLETED", "Written": "36", "Progress": "100%"})
	assert.Regexp(t, `^\d+s$`, row["Duration"])
	s.eventually(func(c *assert.CollectT) { assert.Empty(c, s.awaitJob("load", "Valid").Status.Unfinished) })
	s.awaitEvents("Starting", "Running", "Recovering", "BadItem", "Completed")

	s.create("BatchJobRun", "b", `jobName: load`)
	assert.Equal(t, "NOOP", s.await("b", v1alpha1.Completed, "Completed").Status.ExitStatus.Code)
}

func TestRefusals(t *testing.T) {
	s := newSpace(t)
	s.create("BatchJob", "broken", `steps: [{name: a, decide: "1 +"}]`)
	s.create("BatchJobRun", "invalid", `jobName: broken`)
	s.await("invalid", v1alpha1.Failed, "InvalidJob")

	s.create("BatchJob", "load", oneStep, byDay, `restartable: false`)
	s.create("BatchJobRun", "typo", `jobName: load, parameters: {dya: "2026-12-30"}`)
	assert.Contains(t, s.await("typo", v1alpha1.Failed, "InvalidParameters").Status.Failure.Message, "dya")
	assert.Empty(t, s.ledgers())

	s.create("BatchJobRun", "a", `jobName: load`)
	pod := s.schedule(1)
	s.create("BatchJobRun", "b", `jobName: load`)
	s.await("b", v1alpha1.Failed, "AlreadyRunning")

	require.NoError(t, pod.record(runner.Failed, 1))
	s.await("a", v1alpha1.Failed, "BadItem")
	require.NoError(t, s.patch("BatchJobRun", "b", `restart: 1`))
	s.await("b", v1alpha1.Failed, "NotRestartable")

	require.NoError(t, s.patch("BatchJobRun", "a", `abandon: true`))
	s.await("a", v1alpha1.Abandoned, "Abandoned")
	require.NoError(t, s.patch("BatchJobRun", "b", `restart: 2`))
	s.await("b", v1alpha1.Failed, "Abandoned")
}

func TestOfManyRunsOfAnInstanceOneStarts(t *testing.T) {
	s := newSpace(t)
	const runs = 8
	for i := range runs {
		s.create("BatchJobRun", fmt.Sprint("run-", i), `jobName: load`)
	}
	s.create("BatchJob", "load", oneStep, byDay)
	holder := s.schedule(1).ledger.Spec.Holder.Name
	for i := range runs {
		if name := fmt.Sprint("run-", i); name != holder {
			s.await(name, v1alpha1.Failed, "AlreadyRunning")
		}
	}
	var jobs batchv1.JobList
	require.NoError(t, server.List(t.Context(), &jobs, client.InNamespace(s.name)))
	assert.Len(t, jobs.Items, 1)
}

func TestRecoveryLimitEndsWithALastPod(t *testing.T) {
	s := newSpace(t)
	s.create("BatchJob", "load", oneStep, `pod: {recoveryLimit: 1}`)
	s.create("BatchJobRun", "a", `jobName: load`)
	s.schedule(1).exit(137)
	s.schedule(2).exit(137)
	last := s.schedule(3)
	s.await("a", v1alpha1.Stopping, "Failing")
	require.NoError(t, last.record(runner.Failed, 0))
	assert.Contains(t, s.await("a", v1alpha1.Failed, "RecoveryLimitReached").Status.Failure.Message, "code 137")
}

func TestStartDeadlineGivesTheReasonFromEvents(t *testing.T) {
	s := newSpace(t)
	s.create("BatchJob", "load", oneStep, `pod: {startDeadlineSeconds: 8}`)
	s.create("BatchJobRun", "a", `jobName: load`)
	pod := s.schedule(1).object
	require.NoError(t, server.Create(t.Context(), &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: s.name, Name: "mount"},
		InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: s.name, Name: pod.Name, UID: pod.UID},
		Type:           corev1.EventTypeWarning, Reason: "FailedMount", Message: `configmap "input" not found`,
	}))
	s.await("a", v1alpha1.Starting, "PodCannotStart")
	assert.Contains(t, s.await("a", v1alpha1.Failed, "PodCannotStart").Status.Failure.Message, `configmap "input" not found`)
}

func TestPodThatKubernetesRefusesFailsTheRunAtOnce(t *testing.T) {
	s := newSpace(t)
	s.create("BatchJob", "load", oneStep, `pod: {resources: {requests: {cpu: "2"}, limits: {cpu: "1"}}}`)
	s.create("BatchJobRun", "a", `jobName: load`)
	assert.Contains(t, s.await("a", v1alpha1.Failed, "PodCannotStart").Status.Failure.Message, "resources.requests")
}

func TestDeletingARunLeavesItsInstanceResumable(t *testing.T) {
	s := newSpace(t)
	s.create("BatchJob", "load", oneStep, byDay)
	run := s.create("BatchJobRun", "a", `jobName: load`)
	require.NoError(t, s.schedule(1).record(runner.Started, 1))
	s.await("a", v1alpha1.Started, "Running")
	require.NoError(t, server.Delete(t.Context(), run))
	s.eventually(func(c *assert.CollectT) { assert.Len(c, s.awaitJob("load", "Valid").Status.Unfinished, 1) })
	assert.True(t, s.ledgers()[0].Spec.Execution.Stop)

	s.create("BatchJobRun", "a", `jobName: load`)
	assert.EqualValues(t, 9, s.schedule(2).ledger.Status.Report.Counts.Write)
}
