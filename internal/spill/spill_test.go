package spill_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/scratch"
	"github.com/tranche-dev/tranche/internal/spill"
)

type pair struct{ key, value string }

func drain(t *testing.T, sorter *spill.Sorter) (all []pair) {
	merger, err := sorter.Sorted(t.Context())
	require.NoError(t, err)
	for {
		key, value, err := merger.Next()
		if err != nil {
			require.Equal(t, io.EOF, err)
			return all
		}
		all = append(all, pair{string(key), string(value)})
	}
}

func TestRecordsComeInAStableOrderWhateverTheMemory(t *testing.T) {
	for seed := range uint64(32) {
		random := rand.New(rand.NewPCG(seed, 1))
		sorter := spill.NewSorter([]int{200, 20 << 10, 200 << 10, 8 << 20}[seed%4])
		shared, longest := strings.Repeat("\xff", random.IntN(30)), 1+random.IntN(12)
		var want []pair
		for range 2 { // Records may follow a first reading.
			for range random.IntN(2000) {
				key := []byte(shared)
				for range random.IntN(longest) {
					key = append(key, "\x00a\xff"[random.IntN(3)])
				}
				added := pair{string(key) + "\x01", fmt.Sprint(len(want))}
				if random.IntN(500) == 0 {
					added.value += strings.Repeat("x", 40_000)
				}
				require.NoError(t, sorter.Add([]byte(added.key), []byte(added.value)))
				want = append(want, added)
			}
			slices.SortStableFunc(want, func(a, b pair) int { return strings.Compare(a.key, b.key) })
			require.True(t, slices.Equal(want, drain(t, sorter)), "seed %d", seed)
		}
		sorter.Close()
	}
}

func fill(sorter *spill.Sorter, count int) error {
	for i := range count {
		if err := sorter.Add(fmt.Appendf(nil, "%06d", i), make([]byte, 86)); err != nil {
			return err
		}
	}
	return nil
}

func TestScratchFilesHaveNoNamesAndALimit(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	t.Setenv(scratch.LimitVariable, "1000000")
	for range 2 { // What one sorter gives back, the next may use.
		sorter := spill.NewSorter(100_000)
		require.NoError(t, fill(sorter, 9000))
		names, err := os.ReadDir(dir)
		require.NoError(t, err)
		assert.Empty(t, names)
		assert.ErrorContains(t, fill(sorter, 2000), "sorting needs scratch space in "+dir)
		sorter.Close()
	}

	t.Setenv("TMPDIR", filepath.Join(dir, "absent"))
	small, large := spill.NewSorter(100_000), spill.NewSorter(100_000)
	defer large.Close()
	require.NoError(t, fill(small, 100))
	assert.Len(t, drain(t, small), 100)
	assert.ErrorContains(t, fill(large, 9000), "no such file or directory; set TMPDIR")
}

func TestALongMergeCanBeCancelled(t *testing.T) {
	sorter := spill.NewSorter(1000)
	defer sorter.Close()
	require.NoError(t, fill(sorter, 100))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := sorter.Sorted(ctx)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestASpoolIsReadAgainAndAgain(t *testing.T) {
	spool := spill.NewSpool(1000)
	for _, count := range []int{0, 3, 1500, 1} {
		for i := range count {
			require.NoError(t, spool.Add(bytes.Repeat([]byte{byte(i)}, i)))
		}
		for range 2 {
			spool.Rewind()
			for i := range count {
				value, err := spool.Next()
				require.NoError(t, err)
				require.Equal(t, string(bytes.Repeat([]byte{byte(i)}, i)), string(value))
			}
			_, err := spool.Next()
			assert.Equal(t, io.EOF, err)
		}
		spool.Clear()
	}
}
