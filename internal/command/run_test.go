package command

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/command/base"
	"github.com/tranche-dev/tranche/internal/testenv"
)

func TestACompletedRunPrintsItsCounts(t *testing.T) {
	testenv.WorkIn(t, files{"job.yaml": jobNamed("job", loadSpec+"\n      skip: {limit: 1}"), "in.csv": badInput})
	out := tranche(t, "run -f job.yaml").exits(t, base.ExitCompleted)
	assert.Regexp(t, `(?m)^STEP +STATUS +READ +WRITTEN +FILTERED +SKIPPED`, out.stdout)
	assert.Regexp(t, `(?m)^load +COMPLETED +4 +4 +0 +1 \(1 read\) +\d +ExactlyOnce\n\njob: COMPLETED in `, out.stdout)
	assert.NotContains(t, out.stderr, "\x1b")
}

func TestJSONIsAloneOnStandardOutput(t *testing.T) {
	testenv.WorkIn(t, files{"job.yaml": jobNamed("job", `
  steps:
    - {name: say, exec: {command: [echo, noise]}}
    - {name: list, reader: {list: {items: [{a: 1}, {a: 2}]}}, writers: [{log: {}}]}`)})
	out := tranche(t, "run -f job.yaml -o json --log-format json").exits(t, base.ExitCompleted)
	status := out.status(t)
	assert.Equal(t, v1alpha1.Completed, status.BatchStatus)
	assert.EqualValues(t, 2, status.Counts.Write)
	assert.True(t, meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReady))
	assert.Contains(t, out.stderr, "noise")
	for line := range strings.Lines(out.stderr) {
		assert.True(t, json.Valid([]byte(line)), line)
	}
}

func TestAFailedRunNamesTheRowAndResumesOnceMended(t *testing.T) {
	for name, c := range map[string]struct{ spec, flags string }{
		"no parameters": {loadSpec, ""},
		"parameters":    {dayParameter + loadSpec, "-p day=2026-12-30"},
		"instance key":  {loadSpec, "--instance-key k"},
	} {
		t.Run(name, func(t *testing.T) {
			testenv.WorkIn(t, files{"job.yaml": jobNamed("job", c.spec), "in.csv": badInput})
			command := "run -f job.yaml -o json " + c.flags
			out := tranche(t, command).exits(t, base.ExitFailed)
			status := out.status(t)
			assert.Equal(t, v1alpha1.Failure{Step: "load", Reason: "BadItem", Source: "in.csv", Line: 5, Message: status.Failure.Message}, *status.Failure)
			assert.Regexp(t, `place: +in.csv:5\n.*\n +cause: .*id.*"four".*\n +advice: +Mend the record`, out.stderr)
			assert.True(t, meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionFinished))
			assert.True(t, meta.IsStatusConditionFalse(status.Conditions, v1alpha1.ConditionReady))
			assert.Equal(t, "1 2", loaded(t, "shop.db"))

			testenv.WriteFile(t, "in.csv", goodInput)
			assert.EqualValues(t, 5, tranche(t, command).exits(t, base.ExitCompleted).status(t).Counts.Write)
			assert.Equal(t, "1 2 3 4 5", loaded(t, "shop.db"))
		})
	}
}

func TestACompletedInstanceIsNotRunAgain(t *testing.T) {
	testenv.WorkIn(t, files{"job.yaml": jobNamed("job", dayParameter+loadSpec), "in.csv": "id\n1\n"})
	for _, c := range []struct{ flags, exit, ids string }{
		{"-p day=2026-12-30", "COMPLETED", "1"},
		{"-p day=2026-12-30", "NOOP", "1"},
		{"-p day=2026-12-30 --state elsewhere", "NOOP", "1"}, // The database remembers.
		{"-p day=2026-12-31", "COMPLETED", "1 1"},
		{"-p day=2026-12-30 --instance-key again", "COMPLETED", "1 1 1"},
		{"-p day=2026-12-30 --instance-key again", "NOOP", "1 1 1"},
	} {
		out := tranche(t, "run -f job.yaml -o json "+c.flags).exits(t, base.ExitCompleted)
		assert.Equal(t, c.exit, out.status(t).ExitStatus.Code, c.flags)
		assert.Equal(t, c.exit == "NOOP", strings.Contains(out.stderr, "--instance-key"), c.flags)
		assert.Equal(t, c.ids, loaded(t, "shop.db"), c.flags)
	}
}

func TestWithoutParametersEachRunIsNew(t *testing.T) {
	testenv.WorkIn(t, files{"job.yaml": jobNamed("job", loadSpec), "in.csv": "id\n1\n"})
	tranche(t, "run -f job.yaml --state memory").exits(t, base.ExitCompleted)
	tranche(t, "run -f job.yaml --state memory").exits(t, base.ExitCompleted)
	assert.Equal(t, "1 1", loaded(t, "shop.db"))
	assert.NoDirExists(t, ".tranche")
	for range 101 {
		tranche(t, "run -f job.yaml --state memory").exits(t, base.ExitCompleted)
	}
	left, err := filepath.Glob("memory/local/job/*")
	require.NoError(t, err)
	assert.Len(t, left, 1+3*100, "the command's lock stays, and the latest ledgers with their locks and logs")
}

type brokenPipe struct{}

func (brokenPipe) Write([]byte) (int, error) { return 0, errors.New("broken pipe") }

func TestAResultThatWasNeverPrintedIsNotLoadedAgain(t *testing.T) {
	testenv.WorkIn(t, files{"job.yaml": jobNamed("job", loadSpec), "in.csv": goodInput})
	a := &base.App{Now: time.Now, Stdout: brokenPipe{}, Stderr: &base.Console{Out: t.Output()}}
	require.Equal(t, base.ExitFailed, execute(t.Context(), "tranche", []string{"run", "-f", "job.yaml"}, a))
	assert.EqualValues(t, 5, tranche(t, "run -f job.yaml -o json").exits(t, base.ExitCompleted).status(t).Counts.Write)
	assert.Equal(t, "1 2 3 4 5", loaded(t, "shop.db"))
}

func TestAHalfDoneRunIsFinishedBeforeADefaultMovesOn(t *testing.T) {
	testenv.WorkIn(t, files{
		"job.yaml": jobNamed("job", "\n  parameters: [{name: day, type: date, default: $(run.date)}]"+loadSpec), "in.csv": badInput,
	})
	onDay := func(day int) outcome {
		return trancheAt(t, time.Date(2026, 12, day, 23, 0, 0, 0, time.UTC), "run -f job.yaml -o json")
	}
	onDay(30).exits(t, base.ExitFailed)
	testenv.WriteFile(t, "in.csv", goodInput)
	out := onDay(31).exits(t, base.ExitCompleted)
	assert.Equal(t, "2026-12-30", out.status(t).Parameters["day"])
	assert.Contains(t, out.stderr, "Run the same command again for day=2026-12-31")
	assert.Equal(t, "1 2 3 4 5", loaded(t, "shop.db"))
	assert.Equal(t, "2026-12-31", onDay(31).exits(t, base.ExitCompleted).status(t).Parameters["day"])
}

func TestYesterdaysMissingFileDoesNotHoldUpToday(t *testing.T) {
	testenv.WorkIn(t, files{"in-2026-12-31.csv": goodInput, "job.yaml": jobNamed("job", `
  parameters: [{name: day, type: date, default: $(run.date)}]
  steps: [{name: copy, reader: {csv: {path: in-$(params.day).csv}}, writers: [{csv: {path: out.csv}}]}]`)})
	trancheAt(t, time.Date(2026, 12, 30, 2, 0, 0, 0, time.UTC), "run -f job.yaml").exits(t, base.ExitFailed)
	trancheAt(t, time.Date(2026, 12, 31, 2, 0, 0, 0, time.UTC), "run -f job.yaml").exits(t, base.ExitCompleted)
	assert.Equal(t, goodInput, testenv.ReadFile(t, "out.csv"))
}

func TestAChangeBeforeTheCheckpointNeedsRestartFrom(t *testing.T) {
	testenv.WorkIn(t, files{"job.yaml": jobNamed("job", loadSpec), "in.csv": badInput})
	tranche(t, "run -f job.yaml").exits(t, base.ExitFailed)
	testenv.WriteFile(t, "in.csv", "id\n7\n8\n9\n")
	out := tranche(t, "run -f job.yaml -o json").exits(t, base.ExitFailed)
	assert.Equal(t, "InputChanged", out.status(t).Failure.Reason)
	assert.Contains(t, out.stderr, "--restart-from load")
	assert.Equal(t, "1 2", loaded(t, "shop.db"))

	confirming(t, "run -f job.yaml --restart-from load").exits(t, base.ExitCompleted)
	assert.Equal(t, "1 2 7 8 9", loaded(t, "shop.db"))
}

func TestAbandonGivesUpTheUnfinishedInstance(t *testing.T) {
	testenv.WorkIn(t, files{"job.yaml": jobNamed("job", loadSpec), "keyed.yaml": jobNamed("keyed", dayParameter+loadSpec), "in.csv": badInput})
	assert.Contains(t, tranche(t, "run -f job.yaml --abandon").exits(t, base.ExitInvalid).stderr, "no instance")
	for _, command := range []string{"run -o json -f job.yaml", "run -o json -f keyed.yaml -p day=2026-12-30"} {
		tranche(t, command).exits(t, base.ExitFailed)
		assert.Equal(t, v1alpha1.Abandoned, tranche(t, command+" --abandon").exits(t, base.ExitCompleted).status(t).BatchStatus)
	}
	testenv.WriteFile(t, "in.csv", "id\n9\n")
	confirming(t, "run -f job.yaml").exits(t, base.ExitCompleted)
	assert.Contains(t, tranche(t, "run -f keyed.yaml -p day=2026-12-30").exits(t, base.ExitFailed).stderr, "abandoned")
	assert.Equal(t, "1 2 1 2 9", loaded(t, "shop.db"))
}

func TestARunningInstanceIsRefused(t *testing.T) {
	testenv.WorkIn(t, files{"job.yaml": jobNamed("job", dayParameter+`
  connections: [{name: web, url: "http://replaced.invalid"}]
  steps: [{name: call, http: {connection: web}}]`)})
	const command = "run -f job.yaml -o json -p day=2026-12-30 --connection web=http://"
	meanwhile := make(chan outcome, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		meanwhile <- tranche(t, command+r.Host)
	}))
	defer server.Close()
	tranche(t, command+server.Listener.Addr().String()).exits(t, base.ExitCompleted)
	assert.Equal(t, "AlreadyRunning", (<-meanwhile).exits(t, base.ExitFailed).status(t).Failure.Reason)
}

func TestAFlowThatStopsExitsThreeAndGoesOnNextTime(t *testing.T) {
	testenv.WorkIn(t, files{"job.yaml": jobNamed("job", `
  steps:
    - {name: first, exec: {command: [mkdir, first]}, transitions: [{exitCode: "*", end: Stop, to: second}]}
    - {name: second, exec: {command: [mkdir, second]}}`)})
	assert.Contains(t, tranche(t, "run -f job.yaml").exits(t, base.ExitStopped).stderr, "Run the same command to resume")
	assert.NoDirExists(t, "second")
	tranche(t, "run -f job.yaml").exits(t, base.ExitCompleted)
	assert.DirExists(t, "second")
}

func TestTheDeadlineFailsTheRun(t *testing.T) {
	testenv.WorkIn(t, files{"job.yaml": jobNamed("job", "\n  activeDeadlineSeconds: 1\n  steps: [{name: wait, exec: {command: [sleep, '600']}}]")})
	assert.Equal(t, "DeadlineExceeded", tranche(t, "run -f job.yaml -o json").exits(t, base.ExitFailed).status(t).Failure.Reason)
}

func TestADeclaredRunGivesParametersAndFlagsOverrideThem(t *testing.T) {
	testenv.WorkIn(t, files{"job.yaml": jobNamed("job", `
  parameters: [{name: a}, {name: b}]
  steps: [{name: make, exec: {command: [mkdir, $(params.a)-$(params.b)-$(run.name)]}}]
---
apiVersion: tranche.dev/v1alpha1
kind: BatchJobRun
metadata: {name: monday}
spec: {jobName: job, parameters: {a: one, b: two}}`)})
	tranche(t, "run -f job.yaml -p b=x=1,2").exits(t, base.ExitCompleted)
	assert.DirExists(t, "one-x=1,2-monday")
}

func TestMistakesAreRefusedBeforeAnyWork(t *testing.T) {
	testenv.WorkIn(t, files{
		"job.yaml": jobNamed("job", dayParameter+loadSpec), "other.yaml": jobNamed("other", loadSpec),
		"typo.yaml":   jobNamed("job", strings.Replace(loadSpec, "chunkSize", "chunksize", 1)),
		"custom.yaml": jobNamed("job", "\n  steps: [{name: a, custom: {name: mine}}]"),
	})
	const valid = "run -f job.yaml -p day=2026-12-30 "
	for line, want := range map[string]string{
		"run":                                 "name the manifests with -f",
		"run -f none.yaml":                    "none.yaml: no such file",
		"run -f typo.yaml -o json":            "typo.yaml:10: spec.steps[1].chunksize: unknown field",
		"run -f custom.yaml":                  "custom.yaml:5: spec.steps[0].custom",
		"run -f job.yaml other.yaml":          "name one of job, other",
		"run jbo -f job.yaml":                 `did you mean "job"?`,
		"run -f job.yaml":                     "-p day: a value of type date is required",
		"run -f job.yaml -p day=soon":         `-p day: "soon"`,
		"run -f job.yaml -p day":              "-p takes name=value",
		valid + "-p day=2026-12-31":           "-p day is given twice",
		valid + "-p dya=1":                    `-p dya: job "job" has no such parameter`,
		valid + "--connection bd=sqlite:x":    `--connection bd: the job has no such connection; did you mean "db"?`,
		valid + "--connection db=mongodb://x": "sql needs a URL that starts with postgres:",
		valid + "--volume data=.":             "--volume data: the job has no such volume",
		valid + "--restart-from laod":         `did you mean "load"?`,
		valid + "-o xml":                      "choose from table, json",
		valid + "--fast":                      "unknown flag: --fast; see tranche run --help",
		"rnu":                                 "unknown command",
	} {
		out := tranche(t, line).exits(t, base.ExitInvalid)
		assert.Contains(t, out.stderr, want, line)
		assert.Empty(t, out.stdout, line)
		assert.NoFileExists(t, "shop.db", line)
	}
}

func TestDamagedStateIsNamedAndNothingRuns(t *testing.T) {
	testenv.WorkIn(t, files{"job.yaml": jobNamed("job", loadSpec), "in.csv": badInput})
	tranche(t, "run -f job.yaml").exits(t, base.ExitFailed)
	ledgers, err := filepath.Glob(".tranche/local/job/instance-*.json")
	require.NoError(t, err)
	require.NoError(t, os.Truncate(ledgers[0], 10))
	testenv.WriteFile(t, "in.csv", goodInput)
	assert.Contains(t, tranche(t, "run -f job.yaml").exits(t, base.ExitFailed).stderr, ledgers[0]+" is damaged")

	require.NoError(t, os.Remove(ledgers[0]))
	tranche(t, "run -f job.yaml").exits(t, base.ExitCompleted)
	assert.Equal(t, "1 2 3 4 5", loaded(t, "shop.db"))
}
