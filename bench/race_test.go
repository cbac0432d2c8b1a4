package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/bench/harness"
)

func newLab(t *testing.T) *lab {
	dir, err := harness.In(t.TempDir())
	require.NoError(t, err)
	return &lab{Dir: dir}
}

// writing is a work in which each contender writes its own text to a file, and prints 0.25.
func writing(l *lab, texts ...string) work {
	w := work{
		reset: l.removing("out"),
		digest: func(context.Context) (string, error) {
			text, err := os.ReadFile(l.Path("out"))
			return string(text), err
		},
	}
	for _, text := range texts {
		w.contenders = append(w.contenders, contender{name: text, command: func(ctx context.Context) *exec.Cmd {
			return exec.CommandContext(ctx, "sh", "-c", `printf %s "$0" >>out; echo 0.25`, text)
		}})
	}
	return w
}

func TestRaceLeavesOutTheWarmUpAndSparesSlowContenders(t *testing.T) {
	l := newLab(t)
	w := writing(l, "same", "same", "same")
	w.contenders[0].maxRounds, w.contenders[1].maxRounds = 2, 9
	r, err := l.race(t.Context(), w, 3)
	require.NoError(t, err)
	assert.Len(t, r.Rows[0].Samples, 2)
	assert.Len(t, r.Rows[1].Samples, 3)
	assert.Len(t, r.Rows[2].Samples, 3)
}

func TestRaceRefusesOutputsThatDiffer(t *testing.T) {
	l := newLab(t)
	_, err := l.race(t.Context(), writing(l, "right", "wrong"), 2)
	assert.ErrorContains(t, err, `the output of wrong is "wrong"`)
}

func TestAFloorThatLeavesNoOutputIsNotCompared(t *testing.T) {
	l := newLab(t)
	w := writing(l, "nothing", "right", "wrong")
	w.contenders[0].discards = true
	_, err := l.race(t.Context(), w, 2)
	assert.ErrorContains(t, err, `the output of wrong is "wrong", but that of right`)
}

func TestTheTimeThatAProgramPrintsGetsARow(t *testing.T) {
	l := newLab(t)
	w := writing(l, "whole")
	w.contenders[0].innerName = "inner"
	r, err := l.race(t.Context(), w, 1)
	require.NoError(t, err)
	assert.Equal(t, row{"inner", []harness.Sample{{Elapsed: 250 * time.Millisecond}}}, r.Rows[1])
}

func TestAProgramThatFailsIsNotMeasured(t *testing.T) {
	_, _, err := newLab(t).Measure(t.Context(), exec.Command("sh", "-c", "echo broken >&2; exit 3"))
	assert.ErrorContains(t, err, "broken")
	assert.ErrorContains(t, err, "exit status 3")
}

func TestPeakMemoryIsTheProgramsOwn(t *testing.T) {
	l := newLab(t)
	ballast := slices.Repeat([]byte{1}, 100e6)
	s, _, err := l.Measure(t.Context(), exec.Command("dd", "if=/dev/zero", "of=/dev/null", "bs=30000000", "count=1"))
	runtime.KeepAlive(ballast)
	require.NoError(t, err)
	assert.InDelta(t, 35e6, s.PeakBytes, 5e6)
}

func TestAServersTimeIncludesThatOfItsEndedChildren(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs /proc")
	}
	pid := strconv.Itoa(os.Getpid())
	before := familyCPU(pid)
	child := exec.Command("sh", "-c", "i=0; while [ $i -lt 100000 ]; do i=$((i + 1)); done")
	require.NoError(t, child.Run())
	const rounding = 20 * time.Millisecond
	assert.Greater(t, familyCPU(pid)-before, child.ProcessState.UserTime()+child.ProcessState.SystemTime()-rounding)
}

func TestSpoilingAddsWholeRowsBetweenThoseOfSeveralLines(t *testing.T) {
	l := newLab(t)
	l.rows = 8000
	d := l.tickets()
	require.NoError(t, d.write(l.Path(d.file), d.rows))
	require.NoError(t, l.spoil(d, "spoiled.csv", 100))
	text, err := os.ReadFile(l.Path("spoiled.csv"))
	require.NoError(t, err)
	rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	require.NoError(t, err)
	assert.Len(t, rows, 1+d.rows+100)
	priority := slices.Index(rows[0], d.positive)
	assert.Len(t, slices.DeleteFunc(rows, func(row []string) bool { return row[priority] != "0" }), 100)
}

func TestOnlyBringsInTheWorksThatAreComparedWith(t *testing.T) {
	works, err := choose(new(lab).works(), "resume,export", "spring")
	require.NoError(t, err)
	assert.Equal(t, "load/trades, export/trades, export/tickets, load-10x/trades, resume", keys(works))
	require.Len(t, works[0].contenders, 3)
	assert.Equal(t, psqlCopy, works[0].contenders[0].name)

	_, err = choose(new(lab).works(), "lode", "")
	assert.ErrorContains(t, err, `no work is called "lode"; there are: load/trades, `)
}
