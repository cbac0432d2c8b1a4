package cli

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tranche-dev/tranche/runner"
)

func TestTheBarsRateLeavesOutEarlierAttempts(t *testing.T) {
	bar := &progressBar{console: &console{out: t.Output(), width: func() int { return 200 }}}
	start := time.Now()
	for second, read := range []int64{40_000, 50_000} {
		bar.observe(runner.Instance{Steps: []runner.StepRecord{{
			Name: "load", Status: runner.Started,
			Counts: runner.Counts{Read: read, ReadSkip: 3}, Progress: runner.Progress{Done: read, Total: 100_000},
		}}}, start.Add(time.Duration(second)*time.Second))
	}
	assert.Equal(t, "load  ██████████░░░░░░░░░░ 50%  50,000 read  10,000/s  5s left  3 skipped", bar.console.status)
}

func TestTheStatusLineStaysBelowTheLogAndNeverWraps(t *testing.T) {
	var screen strings.Builder
	c := &console{out: &screen, width: func() int { return 5 }}
	c.setStatus("█████████")
	fmt.Fprintln(c, "log")
	c.setStatus("")
	assert.Equal(t, eraseLine+"████"+eraseLine+"log\n████"+eraseLine, screen.String())
}

func TestDataCannotSteerTheTerminal(t *testing.T) {
	var screen strings.Builder
	a := &app{stderr: &console{out: &screen, width: func() int { return 80 }}}
	a.logger(nil).Info("\x1b[2J", "item", "\x1b[2J")
	a.explain(&runner.Failure{Message: "\x1b[2J"}, "")
	assert.Equal(t, 3, strings.Count(screen.String(), "\uFFFD[2J"), screen.String())
}
