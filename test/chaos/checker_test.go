//go:build chaos

package chaos_test

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

// The checker shares no code with the runner. It works out from the input file
// what the job must have come to, and compares the table, the files and the counts with that.

// target says what a trial's tables must come to.
type target struct {
	// query selects their rows as text, in any order.
	query string
	// topic, if set, takes the place of the tables.
	topic string
	// of returns those for the good records of the input file.
	of func(records []string) []string
	// source, if set, selects them where a job without a file reads them, and sourceRows is how many its first run reads.
	source     string
	sourceRows int64
	// takesAll is for a table that refuses no amount.
	takesAll bool
	// old, if set, are the only rows to be seen until all the new ones are.
	old []string
	// afterwards, if set, does more work once the run has ended.
	afterwards func() (damage []string)
}

var plainInserts = target{query: "SELECT concat_ws('|', id, amount, note) FROM payments", of: slices.Clone[[]string]}

// texts returns a query's rows in the order of their text.
func (t *trial) texts(query string) []string {
	rows, err := t.ask(query)
	assert.NoError(t, err)
	return slices.Sorted(slices.Values(rows))
}

func (t *trial) ask(query string) ([]string, error) {
	conn := t.connect()
	defer conn.Close(context.Background())
	result, _ := conn.Query(t.Context(), query)
	return pgx.CollectRows(result, pgx.RowTo[string])
}

func (t *trial) wantedRows() []string {
	if t.target.source != "" {
		return t.texts(t.target.source)
	}
	records, _, _ := t.expect()
	return slices.Sorted(slices.Values(t.target.of(records)))
}

// checkWhole looks at tables that must change all at once.
func (t *trial) checkWhole() {
	if t.target.old == nil {
		return
	}
	if rows := t.texts(t.target.query); !slices.Equal(rows, t.target.old) {
		assert.Empty(t, compare("in mid-run, the table", t.wantedRows(), rows))
	}
}

func (t *trial) readCSV(path string) (rows [][]string) {
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	rows, err = csv.NewReader(file).ReadAll()
	require.NoError(t, err)
	return rows[1:]
}

func (t *trial) expect() (rows, rejects []string, counts v1alpha1.Counts) {
	for i, row := range t.readCSV(filepath.Join(t.in, "in.csv")) {
		reject := func(phase string, count *int64) {
			rejects = append(rejects, fmt.Sprint(phase, " ", i+2))
			*count++
		}
		switch amount, err := strconv.ParseFloat(row[1], 64); {
		case err != nil:
			reject("read", &counts.ReadSkip)
			continue
		case amount == 0:
			counts.Filter++
		case amount < 0:
			reject("process", &counts.ProcessSkip)
		case amount >= 1000 && t.toTable && !t.target.takesAll:
			reject("write", &counts.WriteSkip)
		default:
			rows = append(rows, strings.Join(row[:len(row)-len(t.blanks)], "|"))
			counts.Write++
		}
		counts.Read++
	}
	return rows, rejects, counts
}

func (t *trial) check(run *v1alpha1.BatchJobRun) (damage []string) {
	if t.target.topic != "" {
		damage = compare("the topic", t.wantedRows(), t.messages())
	} else if t.toTable {
		damage = compare("the table", t.wantedRows(), t.texts(t.target.query))
		damage = append(damage, t.texts("SELECT tablename || ' is left' FROM pg_tables "+
			"WHERE schemaname = current_schema() AND tablename LIKE 'tranche_staging%'")...)
	}
	if t.target.source != "" {
		return append(damage, compareCounts(run, v1alpha1.Counts{Read: t.target.sourceRows, Write: t.target.sourceRows})...)
	}
	rows, rejects, counts := t.expect()
	if t.sourceTopic != "" { // A message has no line.
		for i, reject := range rejects {
			rejects[i], _, _ = strings.Cut(reject, " ")
		}
	}
	damage = append(damage, compareCounts(run, counts)...)

	entries, err := os.ReadDir(t.out)
	require.NoError(t, err)
	var written, rejected []string
	for _, entry := range entries {
		switch path := filepath.Join(t.out, entry.Name()); filepath.Ext(path) {
		case ".csv":
			for _, row := range t.readCSV(path) {
				written = append(written, strings.Join(row, "|"))
			}
		case ".jsonl":
			if discarded := t.fault.name == backupRestored && strings.Contains(entry.Name(), "Z-"); !discarded { // restartFrom renames those.
				rejected = append(rejected, t.readRejects(path)...)
			}
		}
	}
	if t.sourceTopic != "" { // Nor has it a place among those of other partitions.
		for i, reject := range rejected {
			rejected[i], _, _ = strings.Cut(reject, " ")
		}
		for _, all := range [][]string{rows, written, rejects, rejected} {
			slices.Sort(all)
		}
	}
	if t.toFile {
		damage = append(damage, compare("the file", rows, written)...)
	}
	return append(damage, compare("the rejects", rejects, rejected)...)
}

func compareCounts(run *v1alpha1.BatchJobRun, want v1alpha1.Counts) []string {
	got := *run.Status.Counts
	got.Commit, got.Rollback = 0, 0
	if got != want {
		return []string{fmt.Sprintf("the counts are %+v, not %+v", got, want)}
	}
	return nil
}

func (t *trial) readRejects(path string) (rejects []string) {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	for line := range strings.Lines(string(text)) {
		var reject struct {
			Phase string
			Line  int
		}
		require.NoError(t, json.Unmarshal([]byte(line), &reject))
		rejects = append(rejects, fmt.Sprint(reject.Phase, " ", reject.Line))
	}
	return rejects
}

func compare(what string, want, got []string) []string {
	if slices.Equal(want, got) {
		return nil
	}
	surplus, lost, repeated := map[string]int{}, 0, 0
	for _, row := range got {
		surplus[row]++
	}
	for _, row := range want {
		surplus[row]--
	}
	for _, n := range surplus {
		lost, repeated = lost+max(-n, 0), repeated+max(n, 0)
	}
	switch {
	case repeated > 0:
		return []string{fmt.Sprintf("%s: %d records repeated or made up, and %d lost", what, repeated, lost)}
	case lost > 0:
		return []string{fmt.Sprintf("%s: %d records lost", what, lost)}
	}
	return []string{what + ": the records are out of order"}
}
