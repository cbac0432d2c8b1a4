package runner_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

var nowhere = runner.WriterFunc[int](func(context.Context, []int) error { return nil })

func TestSavesOfTheLedger(t *testing.T) {
	for name, c := range map[string]struct {
		job   *runner.Job
		saves int
	}{
		"one chunk":              {jobOf(load("a", 2, nowhere)), 3},
		"two steps of one chunk": {jobOf(load("a", 2, nowhere), load("b", 2, nowhere)), 5},
		"a file":                 {jobOf(load("a", 2, (&runnertest.File[int]{}).Writer())), 5},
		"a table":                {jobOf(load("a", 20, newTable())), 4},
	} {
		t.Run(name, func(t *testing.T) {
			launch, saves := newLaunch(), 0
			launch.SaveEvery = 1 << 60
			launch.Ledger = &jsonLedger{fail: func(runner.Instance) error { saves++; return nil }}
			runTo(t, runner.Completed, c.job, launch)
			assert.Equal(t, c.saves, saves)
		})
	}
}

// Each job is lost the moment that its own code first runs after a step, which must then not be read again.
func TestWhatFollowsAStepFindsItSaved(t *testing.T) {
	after := func(look func()) func(context.Context) (runner.ExitStatus, error) {
		return func(context.Context) (runner.ExitStatus, error) { look(); return runner.ExitStatus{}, nil }
	}
	for name, follow := range map[string]func(job *runner.Job, look func()){
		"its listener": func(job *runner.Job, look func()) {
			job.Steps[0].Listeners = []runner.Listener{{AfterStep: after(look)}}
		},
		"the job's listener": func(job *runner.Job, look func()) { job.Listeners = []runner.Listener{{AfterJob: after(look)}} },
		"a step": func(job *runner.Job, look func()) {
			job.Steps = append(job.Steps, runner.Step{Name: "b", Do: runner.Do(func(context.Context) error { look(); return nil })})
		},
		"a decision": func(job *runner.Job, look func()) {
			decide := runner.Decide(func(context.Context) (string, error) { look(); return runner.ExitCompleted, nil })
			job.Steps = append(job.Steps, routed(runner.Step{Name: "b", Do: decide}, runner.Transition{ExitCode: "*", End: runner.EndComplete}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			launch, ledger, left := newLaunch(), &jsonLedger{}, &jsonLedger{}
			launch.Ledger, launch.SaveEvery = ledger, 1<<60
			job := jobOf(load("a", 2, nowhere))
			follow(job, func() { left.stored = ledger.stored })
			runTo(t, runner.Completed, job, launch)
			require.NotNil(t, left.stored)

			launch.Ledger = left
			job.Steps[0].Do = runner.Copy(runner.Slice(upTo(5)), nowhere)
			assert.EqualValues(t, 2, runTo(t, runner.Completed, job, launch).Steps[0].Counts.Read)
		})
	}
}

func TestBeforeJobFindsTheAttemptSaved(t *testing.T) {
	launch, job := newLaunch(), jobOf(load("a", 2, nowhere))
	var saved runner.Instance
	job.Listeners = []runner.Listener{{BeforeJob: func(ctx context.Context) (err error) { saved, err = launch.Ledger.Claim(ctx); return err }}}
	runTo(t, runner.Completed, job, launch)
	assert.EqualValues(t, 1, saved.Attempt)
}
