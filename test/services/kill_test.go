//go:build services

package services_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/internal/testenv/binary"
	"github.com/tranche-dev/tranche/internal/testenv/trades"
)

const (
	rows  = 2_000_000
	kills = 20
	// Each run of this many rows has one to filter and one to skip in each phase.
	spoilEvery = 200_000
	spoiled    = rows / spoilEvery
)

// killedJob wants its writers appended.
const killedJob = `
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata: {name: killed}
spec:
  connections: [{name: db, url: "postgres://replaced.invalid"}]
  steps:
    - name: load
      reader:
        csv: {path: ../trades.csv, fields: ` + trades.Fields + `}
      processors:
        - keep: item.quantity > 0
        - validate: {rule: item.price > 0}
        - set: [{name: symbol, expr: item.symbol.upperAscii()}]
      skip: {limit: 100, rejects: {path: rejects.jsonl}}
      writers:
        - csv: {path: out.csv}
`

func spoil(trade *trades.Trade) {
	switch trade.ID % spoilEvery {
	case 7:
		trade.Quantity = "0"
	case 50_000:
		trade.Price = "cheap"
	case 100_000:
		trade.Price = "-1.00"
	case 0:
		trade.Quantity = "9999" // The table refuses it.
	}
}

func TestKilledLoadsEndAsUnbrokenOnesDo(t *testing.T) {
	root := binary.In(t)
	require.NoError(t, trades.Write(filepath.Join(root.Path, "trades.csv"), rows, spoil))
	place := func(t *testing.T, job string) binary.Dir {
		dir := root.Inside(t)
		dir.Write("job.yaml", job)
		return dir
	}
	t.Run("table and file", func(t *testing.T) {
		job := killedJob + "        - sql: {connection: db, table: trades}\n"
		killTableLoad(t, place(t, job), place(t, job))
	})
	t.Run("file alone", func(t *testing.T) { killFileCopy(t, place(t, killedJob), place(t, killedJob)) })
}

// killTableLoad kills one instance twenty times. Its moments follow the table's
// growth and not the clock, so that they spread over the load on any machine.
func killTableLoad(t *testing.T, unbroken, broken binary.Dir) {
	const (
		digest = "SELECT count(*), count(DISTINCT id), bit_xor(hashtextextended(t::text, 0)) FROM trades t"
		size   = "SELECT pg_relation_size('trades')"
	)
	db := newDatabase(t)
	db.exec("CREATE TABLE trades (" + trades.Columns + ", CHECK (quantity < 9999)) WITH (autovacuum_enabled = off)")
	args := []string{"run", "-f", "job.yaml", "-o", "json", "--connection", "db=" + db.url.String()}
	counts := v1alpha1.Counts{Read: rows - spoiled, Write: rows - 4*spoiled, Filter: spoiled, ReadSkip: spoiled, ProcessSkip: spoiled, WriteSkip: spoiled}
	require.Equal(t, counts, unbroken.Command(args...).Exits(0).Items())
	table := db.numbers(digest)
	require.Equal(t, []int64{counts.Write, counts.Write}, table[:2])
	db.exec("TRUNCATE trades")

	random := rand.New(rand.NewPCG(2, 3))
	var committed int64
	for left := int64(kills); left > 0; left-- {
		// A row takes more than 80 bytes, and rolled-back rows take room too, so this errs early.
		grown := db.numbers(size)[0] + 80*random.Int64N(2*(rows-committed)/(left+3))
		delay := time.Duration(random.Int64N(int64(150 * time.Millisecond)))
		attempt := start(t, broken.Command(args...))
		if left%5 == 0 {
			time.Sleep(delay) // These fall in start-up and recovery.
		}
		for left%5 != 0 && db.numbers(size)[0] < grown && !attempt.endsWithin(2*time.Millisecond) {
			continue
		}
		require.True(t, attempt.kill(), "it ended by itself: %s", &attempt.Log)
		assert.NoFileExists(t, filepath.Join(broken.Path, "out.csv"))
		committed = db.numbers("SELECT count(*) FROM trades")[0]
		t.Logf("killed with %d rows committed", committed)
	}
	require.Greater(t, committed, int64(rows/10), "the kills should fall all over the load")

	assert.Equal(t, counts, broken.Command(args...).Exits(0).Items())
	assert.Equal(t, table, db.numbers(digest))
	assert.Equal(t, outputs(t, unbroken), outputs(t, broken))
}

// killFileCopy kills at any moment up to the end of publishing. An instance may
// then finish before the twenty kills are spent, and the next one takes the rest.
func killFileCopy(t *testing.T, unbroken, broken binary.Dir) {
	args := []string{"run", "-f", "job.yaml", "-o", "json", "--instance-key"}
	began := time.Now()
	counts := unbroken.Command(append(args, "only")...).Exits(0).Items()
	whole, want := time.Since(began), outputs(t, unbroken)
	require.EqualValues(t, rows-3*spoiled, counts.Write)

	random := rand.New(rand.NewPCG(4, 5))
	for left, instance := kills, 0; left > 0; instance++ {
		for finished := false; !finished; {
			attempt := start(t, broken.Command(append(args, fmt.Sprint(instance))...))
			patience := time.Hour
			if left > 0 {
				patience = time.Duration(random.Float64() * random.Float64() * float64(whole))
			}
			if attempt.endsWithin(patience) || !attempt.kill() {
				require.Zero(t, attempt.ProcessState.ExitCode(), attempt.Log.String())
			} else {
				left--
			}
			finished = json.Valid([]byte(attempt.Out.String()))
			if finished {
				assert.Equal(t, counts, attempt.Items())
			}
		}
		assert.Equal(t, want, outputs(t, broken))
		require.NoError(t, os.Remove(filepath.Join(broken.Path, "out.csv")))
		require.NoError(t, os.Remove(filepath.Join(broken.Path, "rejects.jsonl")))
	}
}

// outputs describes every file of a run but its state, so that leftovers show too.
func outputs(t *testing.T, dir binary.Dir) map[string]string {
	entries, err := os.ReadDir(dir.Path)
	require.NoError(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		if name := entry.Name(); name == "out.csv" {
			files[name] = fmt.Sprintf("%x", sha256.Sum256([]byte(dir.Read(name))))
		} else if name != ".tranche" {
			files[name] = testenv.WithoutInstance(dir.Read(name))
		}
	}
	return files
}

type attempt struct {
	*binary.Process
	ended chan struct{}
}

func start(t *testing.T, p *binary.Process) attempt {
	require.NoError(t, p.Start())
	a := attempt{p, make(chan struct{})}
	go func() {
		_ = p.Wait() // Its state says how it ended.
		close(a.ended)
	}()
	return a
}

func (a attempt) endsWithin(limit time.Duration) bool {
	select {
	case <-a.ended:
		return true
	case <-time.After(limit):
		return false
	}
}

// kill reports whether SIGKILL was what ended the process.
func (a attempt) kill() bool {
	_ = a.Cmd.Process.Kill() // It may have ended.
	<-a.ended
	return !a.ProcessState.Exited()
}
