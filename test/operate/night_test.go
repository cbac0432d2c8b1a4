package operate_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	eventsv1 "k8s.io/api/events/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/testenv/operator"
	"github.com/tranche-dev/tranche/runner"
)

func TestABackfillFlowsOnThroughAPoolAndLeavesNoRuns(t *testing.T) {
	d := newDesk(t)
	const policies = "pools: [{name: db, size: 1}], history: {completed: 0}"
	d.Create("BatchJob", "load", operator.OneStep, byDay, policies)
	d.Create("BatchJob", "report", operator.OneStep, byDay, policies, "after: [{job: load}]")
	days := map[string][]string{}
	backfill := d.while("backfill load --from 2025-03-01 --to 2025-03-03 --wait", 0, func() {
		for range 6 {
			pod := d.Schedule(1)
			spec := &pod.Ledger.Spec
			days[spec.JobName] = append(days[spec.JobName], spec.Execution.Parameters[0].Value)
			require.NoError(t, pod.Record(runner.Started, 1))
			run := d.Await(spec.Holder.Name, v1alpha1.Started, "Running")
			assert.Equal(t, map[string]string{"load": "tranche backfill, for admin", "report": "the completion of load"}[spec.JobName], run.Status.LaunchedBy)
			assert.Len(t, d.Ledgers(), len(days["load"])+len(days["report"]), "no other run has begun")
			require.NoError(t, pod.Record(runner.Completed, 1))
		}
	})
	assert.Equal(t, 3, strings.Count(backfill.Out.String(), "COMPLETED"))
	want := []string{"2025-03-01", "2025-03-02", "2025-03-03"}
	assert.Equal(t, map[string][]string{"load": want, "report": want}, days)
	d.Eventually(func(c *assert.CollectT) { assert.Empty(c, d.runs()) })
}

func TestARunWaitsForAnotherJobAndSaysThatItIsLate(t *testing.T) {
	d := newDesk(t)
	d.Create("BatchJob", "report", operator.OneStep, byDay, "after: [{job: load}]", "dueWithin: 1s")
	d.Create("BatchJobRun", "early", "jobName: report", `parameters: {day: "2025-03-01"}`)
	d.Await("early", v1alpha1.Starting, v1alpha1.ReasonWaitingForJob)
	d.Create("BatchJob", "load", operator.OneStep, byDay)
	d.Eventually(func(c *assert.CollectT) {
		var job v1alpha1.BatchJob
		var events eventsv1.EventList
		require.NoError(c, operator.Server.Get(t.Context(), d.Key("report"), &job))
		require.NoError(c, operator.Server.List(t.Context(), &events, client.InNamespace(d.Namespace)))
		assert.Equal(c, []*int32{new(int32(0)), new(int32(1)), new(int32(1))}, []*int32{job.Status.Active, job.Status.Waiting, job.Status.Late})
		assert.Contains(c, job.Status.WaitingFor, "early: waiting for job load to complete day=2025-03-01")
		var late []string
		for _, event := range events.Items {
			if event.Reason == "Late" {
				late = append(late, event.Regarding.Name)
			}
		}
		assert.ElementsMatch(c, []string{"early", "report"}, late)
	})
	d.tranche("start load -p day=2025-03-01").Exits(0)
	require.NoError(t, d.Schedule(1).Record(runner.Completed, 1))
	assert.Equal(t, "early", d.Schedule(1).Ledger.Spec.Holder.Name)
	assert.Len(t, d.runs(), 2)
}

func TestARestartByHandDoesNotWaitForTheBackoff(t *testing.T) {
	d := newDesk(t)
	d.Create("BatchJob", "load", operator.OneStep, "autoRestart: {limit: 1, backoff: 1h}", "pod: {recoveryLimit: 0}")
	d.tranche("start load --name a").Exits(0)
	d.Schedule(1).Exit(137)
	require.NoError(t, d.Schedule(2).Record(runner.Failed, 0))
	d.Await("a", v1alpha1.Failed, v1alpha1.ReasonWaitingToRestart)
	d.while("restart a --wait", 0, func() { require.NoError(t, d.Schedule(3).Record(runner.Completed, 1)) })
}
