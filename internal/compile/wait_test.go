package compile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/view"
	"github.com/tranche-dev/tranche/runner"
)

func waitThen(wait, more string) string {
	return fmt.Sprintf(`
steps:
  - {name: wait, waitFor: {interval: 10ms, %s}, %s}
  - {name: load, sql: {connection: db, statements: [{text: "CREATE TABLE loaded (n int)"}]}}`, wait, more)
}

// whenWaiting calls do once, when the status first shows a wait.
func (s *site) whenWaiting(do func(*v1alpha1.Report)) {
	called := false
	s.launch.Observe = func(instance runner.Instance) {
		if report := view.Report(&instance); !called && report.Progress == "waiting" {
			called = true
			do(&report)
		}
	}
}

func TestAWaitEndsWhenItsFileComes(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.given = map[string]string{"day": "2026-12-01"}
	s.children = map[string]string{"child": "parameters: [{name: day}]" + waitThen(`path: "DIR/in/$(params.day)-*.done", timeout: 1h`, "")}
	s.write("in/2026-11-30-a.done", "")
	var shown string
	s.whenWaiting(func(report *v1alpha1.Report) {
		shown = view.Doing(report)
		s.write("in/2026-12-01-a.done", "")
	})
	s.run("parameters: [{name: day}]\nsteps: [{name: outer, job: {name: child}}]", runner.Completed)
	assert.Regexp(t, `^step outer is waiting for .*/in/2026-12-01-\*\.done until 2\d{3}-`, shown)
	assert.Empty(t, s.query("SELECT n FROM loaded"))
}

func TestAFileThatIsBeingWrittenHasNotCome(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells who has a file open")
	}
	t.Parallel()
	s, spec := newSite(t), waitThen("path: DIR/a.csv, timeout: 30ms", "")
	s.write("a.csv", "id\n1")
	upload, err := os.OpenFile(filepath.Join(s.dir, "a.csv"), os.O_WRONLY, 0)
	require.NoError(t, err)
	assert.Equal(t, runner.ReasonWaitTimedOut, s.run(spec, runner.Failed).Failure.Reason)
	require.NoError(t, upload.Close())
	s.run(waitThen("path: DIR/a.csv, timeout: 1m", ""), runner.Completed)
}

func TestOnlyATransitionWrittenForATimeoutGoesOn(t *testing.T) {
	t.Parallel()
	for transitions, want := range map[string]string{
		``:                          "FAILED TIMEOUT",
		`{exitCode: "*", to: load}`: "FAILED TIMEOUT",
		`{exitCode: FAILED, end: Complete}, {exitCode: "*", to: load}`:                      "FAILED TIMEOUT",
		`{exitCode: COMPLETED, to: load}, {exitCode: "*", end: Complete}`:                   "FAILED TIMEOUT",
		`{exitCode: COMPLETED, to: load}, {exitCode: "*", end: Fail, jobExitCode: LATE}`:    "FAILED LATE",
		`{exitCode: "*", to: load}, {exitCode: TIMEOUT, end: Complete, jobExitCode: EMPTY}`: "COMPLETED EMPTY",
	} {
		s := newSite(t)
		result, err := s.job(waitThen("path: DIR/none/a, timeout: 30ms", "transitions: ["+transitions+"]")).Run(t.Context(), s.launch)
		require.NoError(t, err)
		assert.Equal(t, want, fmt.Sprint(result.Status, " ", result.Exit.Code), transitions)
		require.Equal(t, []string{"wait"}, stepsRun(result), transitions)
		assert.Equal(t, runner.ExitTimeout, result.Steps[0].Exit.Code)
		assert.Regexp(t, `^waited 30ms for .*/none/a; at the last look: there is no directory`, result.Steps[0].Failure.Message)
		assert.False(t, result.Visible())
		if result.Status == runner.Failed {
			assert.Equal(t, runner.ReasonWaitTimedOut, result.Failure.Reason)
		}
	}
}

func TestARecoveryKeepsAWaitsClockAndARestartDoesNot(t *testing.T) {
	t.Parallel()
	s, spec := newSite(t), waitThen("path: DIR/a, timeout: 1h", "")
	until := func(end *<-chan struct{}, want error) (deadline time.Time) {
		signal, began := make(chan struct{}), time.Now()
		s.launch.Stop, s.launch.Interrupt = nil, nil
		*end = signal
		s.launch.Observe = func(i runner.Instance) {
			if len(i.Steps) > 0 && i.Steps[0].Wait != nil && i.Steps[0].Wait.Since.After(began) && deadline.IsZero() {
				deadline = i.Steps[0].Wait.Until
				close(signal)
			}
		}
		result, err := s.job(spec).Run(t.Context(), s.launch)
		require.ErrorIs(t, err, want)
		assert.Equal(t, want == nil, result.Status == runner.Stopped)
		assert.Equal(t, want != nil, view.Report(&result).Steps[0].Waiting != nil)
		return deadline
	}
	first := until(&s.launch.Interrupt, runner.ErrInterrupted)
	assert.True(t, first.Equal(until(&s.launch.Stop, nil)))
	s.launch.Token += "+"
	assert.True(t, until(&s.launch.Stop, nil).After(first))
}

func TestARowOfNothingDoesNotEndAWait(t *testing.T) {
	t.Parallel()
	for query, want := range map[string]runner.Reason{
		"SELECT 1 WHERE 1 = ?":                 runner.ReasonWaitTimedOut,
		"SELECT count(*), max(1) WHERE 1 = ?":  runner.ReasonWaitTimedOut,
		"SELECT EXISTS (SELECT 1 WHERE 1 = ?)": runner.ReasonWaitTimedOut,
		"SELECT 0.0 * ?":                       runner.ReasonWaitTimedOut,
		"SELECT 0 UNION ALL SELECT ?":          "",
		"SELECT 0, 0.01 * ?":                   "",
		"SELECT '0' WHERE 10 = ?":              "",
		"SELECT ? FROM missing":                runner.ReasonError,
	} {
		s := newSite(t)
		result, err := s.job(waitThen(fmt.Sprintf(`connection: db, query: %q, args: ["10"], timeout: 30ms`, query), "")).Run(t.Context(), s.launch)
		require.NoError(t, err)
		if want == "" {
			assert.Equal(t, runner.Completed, result.Status, query)
			assert.False(t, result.Steps[0].Visible)
		} else if assert.NotNil(t, result.Failure, query) {
			assert.Equal(t, want, result.Failure.Reason, query)
		}
	}
}
