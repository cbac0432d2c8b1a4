//go:build proof

package proof_test

import (
	"os/exec"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tranche-dev/tranche/internal/testenv"
)

// A proof that passed without these parts of the protocol would prove nothing.
func TestBothHalvesCatchEachPlantedFault(t *testing.T) {
	const claim, commit, erasure = "internal/checkpoint/claim.go", "internal/checkpoint/commit.go", "internal/resume/erasure.go"
	plant(t, loadModel, "TestSchedulesOfLoads", map[string][]testenv.Patch{
		"NO_FENCE": {{File: claim, From: "h.By == attempt && h.Sequence == sequence", To: "true"}},
		"NO_RECLAIM": {{
			File: commit, From: "claim(c.process.WithGrace(ctx), c.process, c.store, c.Key, c.Attempt)",
			To: "Held{Row: Row{Sequence: c.sequence}}, error(nil)",
		}},
		"NO_SEAL": {{File: commit, From: "return c.put(ctx, Sealed, next, write)", To: "c.Data, c.stage = next, Sealed; return nil"}},
	})
	plant(t, loadModel, "TestSchedulesOfEarlyWrites", map[string][]testenv.Patch{
		"NO_EARLY_FENCE": {
			{File: commit, From: "early.Tx.Fence(ctx, c.sequence)", To: "early.Tx.Fence(ctx, -1)"},
			{File: claim, From: "h.Sequence == sequence", To: "h.Sequence == sequence || sequence == -1"},
		},
	})
	plant(t, correctionModel, "TestSchedulesOfCorrections", map[string][]testenv.Patch{
		"NO_MENDED":     {{File: "runner/replay.go", From: "if id.Number > 0 {", To: "if id.Number < 0 {"}},
		"NO_UNDO_FENCE": {{File: erasure, From: "for i := range records {", To: "for i := range records[:0] {"}},
		"NO_ERASE_ONCE": {{File: erasure, From: "fmt.Sprint(erasure.Visits)", To: "checkpoint.RandomName()"}},
	})
}

func plant(t *testing.T, model, schedules string, faults map[string][]testenv.Patch) {
	for macro, patches := range faults {
		t.Run(macro, func(t *testing.T) {
			t.Parallel()
			violation := regexp.MustCompile(`assertion violated.*`).FindString(spin(t, model, macro, false))
			assert.NotEmpty(t, violation, "the model passed")

			output, _ := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-tags", "proof", "-overlay", testenv.Overlay(t, patches...),
				"-run", schedules, ".", "-schedules", "4000").CombinedOutput()
			failure := regexp.MustCompile(`seed \d+: .*`).Find(output)
			assert.NotEmpty(t, failure, "no schedule failed: %s", output)
			t.Logf("model: %s\nschedules: %s", violation, failure)
		})
	}
}
