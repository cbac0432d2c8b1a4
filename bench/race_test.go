package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// writing is a work in which each contender writes its own text to a file.
func writing(l *lab, texts ...string) work {
	out := filepath.Join(l.dir, "out")
	w := work{
		reset: func(context.Context) error { return os.RemoveAll(out) },
		digest: func(context.Context) (string, error) {
			text, err := os.ReadFile(out)
			return string(text), err
		},
	}
	for _, text := range texts {
		w.contenders = append(w.contenders, contender{text, func(ctx context.Context) *exec.Cmd {
			return exec.CommandContext(ctx, "sh", "-c", `printf %s "$0" >>out`, text)
		}})
	}
	return w
}

func TestRaceLeavesOutTheWarmUp(t *testing.T) {
	l := &lab{dir: t.TempDir()}
	r, err := l.race(t.Context(), writing(l, "same", "same"), 3)
	require.NoError(t, err)
	assert.Len(t, r.samples[0], 3)
	assert.Len(t, r.samples[1], 3)
}

func TestRaceRefusesOutputsThatDiffer(t *testing.T) {
	l := &lab{dir: t.TempDir()}
	_, err := l.race(t.Context(), writing(l, "right", "wrong"), 1)
	assert.ErrorContains(t, err, `the output of wrong is "wrong"`)
}

func TestTableGivesMediansRatiosAndThePeak(t *testing.T) {
	const s = time.Second
	var table strings.Builder
	require.NoError(t, printTable(&table, []result{{
		work{name: "w", contenders: []contender{{name: "peer"}, {name: "ours"}}},
		[][]sample{{{9 * s, s, 1e6}, {s, s, 1e6}, {2 * s, s, 1e6}}, {{2 * s, s, 7e6}, {4 * s, 2 * s, 5e6}}},
	}}))
	assert.Contains(t, table.String(), "| w | ours | 3.00 s | 2.00 to 4.00 s | 1.50 | 1.50 s | 7 MB |")
}
