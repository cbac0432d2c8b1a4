//go:build chaos

package chaos_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/internal/testenv/operator"
)

var correctionTrials = flag.Int("corrections", 1000, "how many seeded trials to run of replays and undos")

// correctionFaults leave out those that take away what a correction works on.
func correctionFaults() []fault {
	return slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return f.smallDisk || f.name == backupRestored })
}

// newCorrectionTrial loads, replays half of the rejects, replays all of them, undoes and loads again.
// Its fault strikes the first replay or the undo, and whatever that has frozen may wake up in any later run.
func (l *lab) newCorrectionTrial(test *testing.T, seed int, fault fault) *trial {
	t := l.newSite(test, seed, fault)
	random := rand.New(rand.NewPCG(uint64(seed), 17))
	t.aim(random)
	atUndo := (seed+seed/len(correctionFaults()))%2 == 1
	t.toTable, t.toFile = true, !atUndo && (strings.Contains(t.event, "publish") || random.IntN(3) == 0)
	if t.event = strings.Replace(t.event, "discard", "commit", 1); atUndo { // It neither copies nor publishes.
		t.event = strings.NewReplacer("publish", "commit", "COPY", "COMMIT").Replace(t.event)
	}
	if t.nth = 1; strings.Contains(strings.ToLower(t.event), "commit") {
		t.nth += random.IntN(3)
	}
	t.writeInput(random, math.MaxInt)
	t.createUser(t.user())
	t.execAs(t.user(), payments+"; ALTER TABLE payments ADD load varchar(20); INSERT INTO payments VALUES (-1, 1, 'of another load', 'x')")
	t.createJob(random, "loadId: load")
	t.story = func() []string { return t.correct(atUndo) }
	return t
}

var badAmount = regexp.MustCompile(`lots|-1\.00|5000\.00`)

func (t *trial) correct(atUndo bool) (damage []string) {
	defer close(t.over)
	t.unharmed = math.MaxInt32
	do := func(name, purpose string, struck bool, want ...[]string) {
		if damage != nil {
			return
		}
		if struck {
			t.unharmed = len(t.served)
		}
		t.Create("BatchJobRun", name, "jobName: load, "+purpose)
		if struck && t.fault.rivals {
			t.Create("BatchJobRun", name+"-rival", "jobName: load, "+purpose)
			t.strikes.Add(1)
		}
		if _, damage = t.await(); damage == nil {
			rows := slices.Sorted(slices.Values(append(slices.Concat(want...), "-1|1|of another load")))
			damage = compare("after "+name+", the table", rows, t.texts(t.target.query))
		}
		if struck {
			t.armed.Store(0)
		}
	}
	good, _, _ := t.expect()
	do("load", "", false, good)
	lines, mended := t.mendRejects()
	half := len(lines) / 2
	replay := func(lines []string) string {
		return "replay: {records: " + strconv.Quote(strings.Join(lines, "")) + "}"
	}
	do("some", replay(lines[half:]), !atUndo, good, mended[half:])
	do("all", replay(lines), false, good, mended)
	if damage != nil {
		return damage
	}
	if damage = t.checkMended(slices.Concat(good, mended)); t.toFile { // A published file cannot be taken back.
		return damage
	}
	do("undo", "undo: true", atUndo)
	do("again", "", false, good)
	if damage != nil {
		return damage
	}
	t.succeeded()
	t.working.Wait()
	return compare("at last, the table", slices.Sorted(slices.Values(append(good, "-1|1|of another load"))), t.texts(t.target.query))
}

// mendRejects gives each reject the amount 7, and returns it with the row that it must then become.
func (t *trial) mendRejects() (lines, rows []string) {
	input := t.readCSV(filepath.Join(t.in, "in.csv"))
	files, _ := filepath.Glob(filepath.Join(t.out, "*.jsonl"))
	for _, file := range files {
		for line := range strings.Lines(testenv.ReadFile(t.T, file)) {
			var reject struct{ Line int }
			require.NoError(t, json.Unmarshal([]byte(line), &reject))
			row := input[reject.Line-2]
			lines, rows = append(lines, badAmount.ReplaceAllString(line, "7.00")), append(rows, row[0]+"|7.00|"+row[2])
		}
	}
	require.Greater(t, len(lines), 1)
	return lines, rows
}

// checkMended wants no reject left, in the files or in the count, and each record in one of the published files.
func (t *trial) checkMended(rows []string) (damage []string) {
	run := &v1alpha1.BatchJobRun{}
	require.NoError(t, operator.Server.Get(t.Context(), t.Key("all"), run))
	if run.Status.Rejects.Remaining != 0 {
		damage = append(damage, fmt.Sprintf("the status has %+v", run.Status.Rejects))
	}
	entries, err := os.ReadDir(t.out)
	require.NoError(t, err)
	var written []string
	for _, entry := range entries {
		switch path := filepath.Join(t.out, entry.Name()); filepath.Ext(path) {
		case ".csv":
			for _, row := range t.readCSV(path) {
				written = append(written, strings.Join(row, "|"))
			}
		case ".jsonl":
			damage = append(damage, entry.Name()+" is left")
		}
	}
	if !t.toFile {
		return damage
	}
	return append(damage, compare("the files", slices.Sorted(slices.Values(rows)), slices.Sorted(slices.Values(written)))...)
}
