package command

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tranche-dev/tranche/internal/command/base"
	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/internal/testenv/binary"
)

func dryRun(t *testing.T, flags string) outcome {
	t.Helper()
	before := binary.Snapshot(t, ".")
	result := tranche(t, runDay+" --dry-run"+flags)
	assert.Equal(t, before, binary.Snapshot(t, "."))
	return result
}

func TestADryRunLetsTheTableSpeak(t *testing.T) {
	testenv.WorkIn(t, files{"job.yaml": jobNamed("job", markedSpec), "in.csv": threeBad + "1\n"})
	execSQL(t, "shop.db", "CREATE TABLE items (id INTEGER UNIQUE CHECK (id < 100), load TEXT)")
	dry := dryRun(t, " -o json").exits(t, base.ExitCompleted).status(t).Counts
	assert.EqualValues(t, 2, dry.WriteSkip, "also about a key of an earlier chunk")
	assert.EqualValues(t, 2, dryRun(t, " --limit 3 -o json").status(t).Counts.Read)

	lines := dryRun(t, " -o jsonl").stdout
	assert.Equal(t, lines, dryRun(t, " -o jsonl").stdout)
	assert.Equal(t, []int{2, 4}, []int{strings.Count(lines, `"item":`), strings.Count(lines, `"reject":`)})

	actual := tranche(t, runDay+" -o json").exits(t, base.ExitCompleted).status(t).Counts
	dry.Rollback = actual.Rollback
	assert.Equal(t, actual, dry)
}

func TestADryRunShowsDDLAndWhatItPassedOver(t *testing.T) {
	spec := strings.NewReplacer("table: items", "table: fresh, create: true", "load}}]", "load}}, {csv: {path: out.csv}}]").Replace(markedSpec)
	testenv.WorkIn(t, files{"job.yaml": jobNamed("job", spec), "in.csv": threeBad})
	printed := dryRun(t, "").exits(t, base.ExitCompleted).stdout
	for _, want := range []string{`CREATE TABLE IF NOT EXISTS "fresh"`, "passed over: the whole sql step", "passed over: publishing out.csv", `{"id":400}`} {
		assert.Contains(t, printed, want)
	}
	assert.NotContains(t, printed, "AtLeastOnce", "the guarantee of a stand-in")
}

func TestADryRunFailsWhereTheRunWould(t *testing.T) {
	testenv.WorkIn(t, files{"job.yaml": jobNamed("job", strings.Replace(markedSpec, "limit: 10", "limit: 1", 1)), "in.csv": threeBad})
	assert.Equal(t, "SkipLimitExceeded", dryRun(t, " -o json").exits(t, base.ExitFailed).status(t).Failure.Reason)
}
