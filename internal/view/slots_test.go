package view_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/view"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

func TestTheStatusShowsASlotsLatestReport(t *testing.T) {
	job := &runner.Job{Name: "job", Steps: []runner.Step{{Name: "follow", Do: runner.Do(func(ctx context.Context) error {
		runner.HoldsBack(ctx, "tranche_a", 5<<20)
		runner.HoldsBack(ctx, "tranche_a", 2048)
		return nil
	})}}}
	result, err := job.Run(t.Context(), runnertest.Launch(t))
	require.NoError(t, err)
	report := view.Report(&result)
	assert.Len(t, report.Steps[0].Slots, 1)
	assert.Contains(t, view.Instances([]view.Instance{{Job: "job", Report: report}}), "job follow: the slot tranche_a held back 2.0 KiB of log at 20")
}
