package compile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/runner"
)

const manyOrders = `
steps:
  - name: copy
    reader: {csv: {path: DIR/in.csv, fields: [{name: id, type: int}, {name: note}, {name: price, type: decimal}]}}
    processors: [{keep: item.id % 7 != 0}, {validate: {rule: item.id % 9001 != 0}}, PROCESSORS]
    totals: [{name: sum, sum: item.price}]
    writers:
      - csv: {path: DIR/out/all.csv, encoding: windows-1252, footer: [step.totals.sum]}
      - csv: {path: DIR/out/part.csv, maxItems: 10000}
      - jsonl: {path: DIR/out/all.jsonl}
      - jsonl: {path: DIR/out/few.jsonl}
        when: item.id % 100 == 0
    skip: {limit: -1, rejects: {path: DIR/out/rejects.jsonl}}
`

// ofDirectory matches what a reject has of the directory: its name, and a hash that covers it.
var ofDirectory = regexp.MustCompile(`"source":"[^"]*|-[0-9a-f]{8}"`)

func TestChunksThatOverlapGiveWhatTheyGiveInTurn(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(6))
	var in strings.Builder
	in.WriteString("id,note,price\n")
	for id := range 60_000 {
		note := map[int]string{1: "=1+1", 2: "\"a\nb\"", 11_111: "円", 15_000: "too,many"}[id%20_000]
		fmt.Fprintf(&in, "%d,%s,%d.50\n", id, note, id%100)
	}
	for _, processors := range []string{"{rename: [{from: note, to: text}]}", "{set: [{name: twice, expr: item.price * 2}]}, {drop: [note]}"} {
		outputs := func(more string) (map[string]string, runner.Counts) {
			s := newSite(t)
			s.write("in.csv", in.String())
			result := s.run(strings.Replace(manyOrders, "PROCESSORS", processors+more, 1), runner.Completed)
			counts := result.Counts()
			assert.Greater(t, counts.Commit, int64(10))
			counts.Commit, counts.Rollback = 0, 0
			entries, err := os.ReadDir(filepath.Join(s.dir, "out"))
			require.NoError(t, err)
			files := map[string]string{}
			for _, entry := range entries {
				files[entry.Name()] = ofDirectory.ReplaceAllString(s.read("out/"+entry.Name()), "")
			}
			return files, counts
		}
		// An expression that reads the counts makes the stages take turns.
		want, wantCounts := outputs(", {keep: step.counts.read >= 0}]\n    chunkSize: 1000\n    #")
		got, counts := outputs("")
		assert.Equal(t, wantCounts, counts)
		assert.Positive(t, counts.ReadSkip*counts.ProcessSkip)
		require.Len(t, got, len(want))
		assert.Equal(t, want["rejects.jsonl"], got["rejects.jsonl"])
		for name, content := range want {
			assert.Zero(t, strings.Compare(content, got[name]), "%s differs with %s", name, processors) // A diff would be megabytes.
		}
	}
}
