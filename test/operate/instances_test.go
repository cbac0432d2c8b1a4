package operate_test

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/testenv/operator"
	"github.com/tranche-dev/tranche/runner"
)

// failAndPrune leaves an instance unfinished, and without a run.
func (d desk) failAndPrune() {
	d.Create("BatchJob", "load", operator.OneStep, byDay)
	d.while("start load --name a -p day=2026-12-01 --wait", 1, func() { require.NoError(d, d.Schedule(1).Record(runner.Failed, 1)) })
	require.NoError(d, operator.Server.Delete(d.Context(), d.Object("BatchJobRun", "a")))
	d.Eventually(func(c *assert.CollectT) { assert.Empty(c, d.runs()) })
}

func TestAnInstanceWhoseRunIsGoneIsRestartedAsStatusSays(t *testing.T) {
	d := newDesk(t)
	d.failAndPrune()
	status := d.tranche("status load").Exits(0).Out.String()
	require.Regexp(t, `load +\w{20} +day=2026-12-01 +FAILED`, status)
	d.while(regexp.MustCompile(`next: +tranche (.*)`).FindStringSubmatch(status)[1]+" --wait", 0, func() {
		pod := d.Schedule(2)
		assert.Equal(t, "2026-12-01", pod.Ledger.Spec.Execution.Parameters[0].Value)
		require.NoError(t, pod.Record(runner.Completed, 2))
	})
	assert.Len(t, d.Ledgers(), 1)
	assert.NotContains(t, d.tranche("status").Exits(0).Out.String(), "next:")
}

func TestAnInstanceWhoseRunIsGoneIsAbandonedByThatName(t *testing.T) {
	d := newDesk(t)
	d.failAndPrune()
	d.while("abandon a --wait", 0, func() { require.NoError(t, d.Schedule(2).Record(runner.Abandoned, 1)) })
	assert.Contains(t, d.tranche("status load").Exits(0).Out.String(), "ABANDONED")
	assert.Contains(t, d.tranche("restart a").Exits(2).Log.String(), "is ABANDONED")
}

func TestADryRunLeavesNoInstance(t *testing.T) {
	d := newDesk(t)
	d.Create("BatchJob", "load", operator.OneStep, byDay)
	d.Create("BatchJobRun", "dry", `jobName: load, parameters: {day: "2026-12-01"}, dryRun: {}`)
	require.NoError(t, d.Schedule(1).Record(runner.Completed, 1))
	d.Await("dry", v1alpha1.Completed, "Completed")
	assert.Contains(t, d.tranche("status load").Exits(0).Log.String(), "No instance has run")
	assert.ErrorContains(t, d.Patch("BatchJobRun", "dry", "dryRun: null"), "cannot be set or cleared")

	d.while("start load -p day=2026-12-01 --wait", 0, func() { require.NoError(t, d.Schedule(1).Record(runner.Completed, 1)) })
	assert.Contains(t, d.tranche("status load").Exits(0).Out.String(), "COMPLETED")
}
