package lake_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/testenv/binary"
	"github.com/tranche-dev/tranche/internal/testenv/trades"
)

// staged is the size of everything that a run has written so far.
func staged(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry os.DirEntry, err error) error { // Files come and go.
		if err == nil {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}

// runKilled kills each attempt once it has written some more, be it staging or publishing, until one completes.
func runKilled(t *testing.T, dir binary.Dir) (kills int) {
	random := rand.New(rand.NewPCG(1, 2))
	for ; ; kills++ {
		enough := staged(dir.Path) + 200_000 + random.Int64N(300_000) + 20_000*int64(kills)
		run, ended := dir.Command("run", "-f", "job.yaml"), make(chan struct{})
		require.NoError(t, run.Start())
		go func() { _ = run.Wait(); close(ended) }()
		for poll, running := time.Tick(time.Millisecond), true; running; {
			select {
			case <-ended:
				running = false
			case <-poll:
				if staged(dir.Path) > enough {
					_ = run.Process.Kill() // It may have ended.
				}
			}
		}
		if run.ProcessState.Exited() {
			require.Zero(t, run.ProcessState.ExitCode(), run.Out.String()+run.Log.String())
			return kills
		}
	}
}

func TestAKilledJobWritesTheSameBytes(t *testing.T) {
	t.Parallel()
	const rows = 30_000
	input := filepath.Join(t.TempDir(), "trades.csv")
	require.NoError(t, trades.Write(input, rows, nil))
	manifest := job(
		"{name: a, chunkSize: 500, reader: {csv: {path: "+input+", fields: "+trades.Fields+"}}, writers: [{parquet: {path: a.parquet}}]}",
		"{name: b, chunkSize: 500, reader: {parquet: {path: a.parquet}}, writers: [{avro: {path: b.avro}}]}",
		"{name: c, chunkSize: 500, reader: {avro: {path: b.avro}}, writers: [{parquet: {path: c.parquet}}]}")
	unbroken, killed := binary.In(t), binary.In(t)
	unbroken.Write("job.yaml", manifest)
	unbroken.Command("run", "-f", "job.yaml").Exits(0)
	killed.Write("job.yaml", manifest)
	kills := runKilled(t, killed)
	t.Log(kills, "kills")
	assert.GreaterOrEqual(t, kills, 3)

	args := []string{"trades", input}
	for _, name := range []string{"a.parquet", "b.avro", "c.parquet"} {
		assert.True(t, unbroken.Read(name) == killed.Read(name), name) //nolint:testifylint // A difference would be too long to show.
		args = append(args, filepath.Join(killed.Path, name))
	}
	assert.Equal(t, strings.Repeat(fmt.Sprintln(rows, rows, 8), 3), counterparts(t, args...))
}
