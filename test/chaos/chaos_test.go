//go:build chaos

// Package chaos_test is the fault campaign. The real operator runs on a real API
// server, and the tests play the node: they run each pod as a process of the real
// runner, which tells them of each boundary of its protocol and waits there.
// It needs root, to mount a small disk and to run a PostgreSQL that it can crash.
package chaos_test

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/internal/testenv/operator"
)

var (
	trials    = flag.Int("trials", 1000, "how many seeded trials to run")
	firstSeed = flag.Int("seed", 0, "the seed of the first")
)

func TestMain(m *testing.M) { operator.Run(m, "../..") }

func TestEveryRecordLandsOnce(t *testing.T) {
	lab := newLab(t, build(t))
	t.Run("loads", func(t *testing.T) { campaign(t, *trials, faults, lab.newTrial) })
	t.Run("early", func(t *testing.T) { campaign(t, *earlyTrials, earlyFaults(), lab.newEarlyTrial) })
	t.Run("tables", func(t *testing.T) { campaign(t, *tableTrials, tableFaults(), lab.newTableTrial) })
	t.Run("corrections", func(t *testing.T) { campaign(t, *correctionTrials, correctionFaults(), lab.newCorrectionTrial) })
	t.Run("kafka", func(t *testing.T) { campaign(t, *kafkaTrials, kafkaFaults(), lab.newKafkaTrial) })
}

// campaign takes the faults in turn.
func campaign(t *testing.T, trials int, faults []fault, newTrial func(t *testing.T, seed int, fault fault) *trial) {
	var mu sync.Mutex
	ran, struck, failures := map[string]int{}, map[string]int{}, map[string]int{}
	t.Run("trials", func(t *testing.T) {
		for seed := *firstSeed; seed < *firstSeed+trials; seed++ {
			fault := faults[seed%len(faults)]
			t.Run(fmt.Sprint(seed, " ", fault.name), func(t *testing.T) {
				trial := newTrial(t, seed, fault)
				assert.Empty(t, trial.story(), trial.log.String())
				mu.Lock()
				defer mu.Unlock()
				ran[fault.name]++
				struck[fault.name] += min(1, int(trial.strikes.Load()))
				for _, reason := range trial.failures {
					failures[reason]++
				}
			})
		}
	})
	var table strings.Builder
	for _, name := range slices.Sorted(maps.Keys(ran)) {
		fmt.Fprintf(&table, "\n%5d trials, %5d struck  %s", ran[name], struck[name], name)
		assert.Equal(t, ran[name], struck[name], "a trial in which %s never happens proves nothing", name)
	}
	t.Logf("%s\nnamed failures, each then mended: %v", &table, failures)
}

// A checker that passed these runners would prove nothing.
func TestTheCheckerCatchesABrokenRunner(t *testing.T) {
	const transaction, fence = "runner/connector/sql/postgres/transaction.go", "attempt = $7 AND holder = $8 AND sequence = $9"
	for name, broken := range map[string]struct {
		newTrial func(*lab, *testing.T, int, fault) *trial
		fault    fault
		patches  []testenv.Patch
	}{
		"without fencing": {(*lab).newTrial, named(faults, "frozen at a boundary"), []testenv.Patch{
			{File: transaction, From: fence, To: "$7::bigint >= 0 AND $8::text IS NOT NULL AND $9::bigint >= 0"},
		}},
		"with the checkpoint outside the transaction": {(*lab).newTrial, named(faults, "SIGKILL before-commit"), []testenv.Patch{
			{File: "internal/checkpoint/commit.go", From: "work(WithTx(ctx, c.store, tx), tx)", To: "work(ctx, tx)"},
		}},
		"without fencing for early transactions": {(*lab).newEarlyTrial, named(earlyFaults(), lateBegin), []testenv.Patch{
			{File: transaction, From: "tx.addRepeated(&batch, fmt.Sprintf(checkRow, tx.table), claimParams(claim)...)"},
			{File: transaction, From: "tx.fence.Early = sequence, false", To: "tx.fence.Early = -1, false"},
			{File: transaction, From: fence, To: "(" + fence + " OR $9 = -1)"},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			lab := newLab(t, build(t, broken.patches...))
			broken.fault.needsTable = true
			var damage []string
			caught := func() bool { return strings.Contains(fmt.Sprint(damage), "repeated") }
			for seed := 0; seed < 24 && !caught(); seed++ {
				t.Run(fmt.Sprint(seed), func(t *testing.T) { // It ends once its parallel child has.
					t.Run("trial", func(t *testing.T) { damage = broken.newTrial(lab, t, seed, broken.fault).run() })
				})
			}
			t.Log(damage)
			assert.True(t, caught())
		})
	}
}

func named(faults []fault, name string) fault {
	return faults[slices.IndexFunc(faults, func(f fault) bool { return f.name == name })]
}
