package exec

import (
	"bytes"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

func init() { grace = 200 * time.Millisecond }

func command(words ...options.Template) options.Exec {
	return options.Exec{Program: options.Program{Command: words}}
}

func run(t *testing.T, o options.Exec, launch runner.Launch) (result runner.Instance, log string, err error) {
	t.Helper()
	tasklet, err := NewTasklet(o, connector.Env{})
	require.NoError(t, err)
	var logged bytes.Buffer
	launch.Logger = slog.New(slog.NewTextHandler(&logged, nil))
	job := runner.Job{Name: "exec", Steps: []runner.Step{{Name: "exec", Do: runner.Task(tasklet)}}}
	result, err = job.Run(t.Context(), launch)
	return result, logged.String(), err
}

func TestArgumentsReachTheProgramAsTheyAre(t *testing.T) {
	result, log, err := run(t, command("printf", "[%s]", "a b; echo $HOME", "*", ""), runnertest.Launch(t))
	require.NoError(t, err)
	assert.Equal(t, runner.Completed, result.Status)
	assert.Contains(t, log, "[a b; echo $HOME][*][]")
}

func TestTheProgramSeesNoneOfTheRunnersSecrets(t *testing.T) {
	t.Setenv("TRANCHE_SECRET_AB", "hunter1")
	t.Setenv("TRANCHE_CONFIG_CD", "hunter2")
	t.Setenv("KEPT", "1")
	t.Setenv("REPLACED", "old")
	o := command("sh", "-c", `echo "[$TRANCHE_SECRET_AB$TRANCHE_CONFIG_CD] $KEPT $REPLACED"`)
	o.Env = []options.NamedText{{Name: "REPLACED", Value: "new"}}
	_, log, err := run(t, o, runnertest.Launch(t))
	require.NoError(t, err)
	assert.Contains(t, log, "[] 1 new")
}

func TestAFailureSaysWhy(t *testing.T) {
	for want, o := range map[string]options.Exec{
		`(?s)^sh: exit status 3; its standard error ends: \d+\n.{1000}.{400,500}\n5000\nno rates$`: command("sh", "-c", "seq 5000 >&2; echo other; printf 'no rates' >&2; exit 3"),
		`ends: x{1000}x{500}$`: command("sh", "-c", "head -c 99000 /dev/zero | tr '\\0' x >&2; exit 1"),
		"signal: killed":       command("sh", "-c", "kill -9 $$"),
		"not found.*no shell":  command("echo hello"),
	} {
		result, _, err := run(t, o, runnertest.Launch(t))
		require.NoError(t, err)
		require.Equal(t, runner.Failed, result.Status)
		assert.Regexp(t, want, result.Failure.Message)
	}
}

// family is a program with a child that ignores SIGTERM and holds a pipe open.
// The channels close when the child has started, and when it has gone.
func family(t *testing.T, then string) (o options.Exec, started, gone chan struct{}) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	started, gone = make(chan struct{}), make(chan struct{})
	go func() {
		file, err := os.Open(pipe)
		if assert.NoError(t, err) {
			defer file.Close()
			close(started)
			_, _ = io.Copy(io.Discard, file)
			close(gone)
		}
	}()
	return command("sh", "-c", options.Template(`trap '' TERM; exec 3>"$0"; sleep 100 & `+then), options.Template(pipe)), started, gone
}

func await(t *testing.T, gone chan struct{}) {
	t.Helper()
	select {
	case <-gone:
	case <-time.After(20 * time.Second):
		t.Fatal("the program's child is still running")
	}
}

func TestATimeoutEndsTheWholeGroup(t *testing.T) {
	o, _, gone := family(t, "echo waiting >&2; wait")
	o.Timeout = "1s"
	result, _, err := run(t, o, runnertest.Launch(t))
	require.NoError(t, err)
	assert.Equal(t, "sh did not end within 1s; its standard error ends: waiting", result.Failure.Message)
	await(t, gone)
}

func TestAStopEndsTheWholeGroup(t *testing.T) {
	o, started, gone := family(t, "wait")
	launch := runnertest.Launch(t)
	launch.Stop = started
	result, _, err := run(t, o, launch)
	require.NoError(t, err)
	assert.Equal(t, runner.Stopped, result.Status)
	await(t, gone)
}

// A program that exits 0 on SIGTERM has not done its work.
func TestAnInterruptedProgramIsNotComplete(t *testing.T) {
	o, started, gone := family(t, "wait")
	o.Command[2] = `trap 'exit 0' TERM; exec 3>"$0"; sleep 100 & wait`
	launch := runnertest.Launch(t)
	launch.Interrupt = started
	_, _, err := run(t, o, launch)
	require.ErrorIs(t, err, runner.ErrInterrupted)
	await(t, gone)
}

func TestNothingOutlivesTheStep(t *testing.T) {
	o, _, gone := family(t, "exit 0")
	result, _, err := run(t, o, runnertest.Launch(t))
	require.NoError(t, err)
	assert.Equal(t, runner.Completed, result.Status)
	await(t, gone)
}
