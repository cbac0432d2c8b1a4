//go:build services

package formats_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/testenv/sshd"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector/xlsx"
	"github.com/tranche-dev/tranche/runner/record"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

func TestAWorkbookThatWasSentIsToldFromOneWithAnotherFirstSheet(t *testing.T) {
	for boundary := 1; ; boundary++ {
		folder, launch := sshd.New(t, sshd.Whole), runnertest.Launch(t)
		job := func(item string) *runner.Job {
			there, items := at(t, folder), records(t, item)
			writers := []runner.Writer[record.Record]{
				there.writer("xlsx: {sheet: A, fields: [a]}", "book", items[0].Schema),
				there.writer("xlsx: {sheet: B, fields: [b]}", "book", items[0].Schema),
				there.writer("csv: {}", "list", items[0].Schema),
			}
			xlsx.ShareWorkbooks(writers...)
			return oneStep(runner.Copy(runner.Slice(items), writers...))
		}
		require.True(t, runnertest.Crash(t, job(`{"a":1,"b":2}`), launch, boundary))
		if folder.Files()["book"] == "" {
			continue
		}
		result, err := job(`{"a":9,"b":2}`).Run(t.Context(), launch)
		require.NoError(t, err)
		require.NotNil(t, result.Failure)
		assert.Contains(t, result.Failure.Message, "book has been sent, and would now hold something else")
		assert.Equal(t, []string{`{"a":1}`}, at(t, folder).read("xlsx: {sheet: A}", "book"))
		return
	}
}
