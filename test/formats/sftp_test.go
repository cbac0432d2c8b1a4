//go:build services

package formats_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/testenv/sshd"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector/files"
	"github.com/tranche-dev/tranche/runner/record"
	"github.com/tranche-dev/tranche/runner/runnertest"
	"github.com/tranche-dev/tranche/runner/storage/sftp"
)

// at connects as a new process would, which has nothing staged.
func at(t *testing.T, folder sshd.Folder) place {
	server, err := sftp.Open(folder.URL, folder.Variables)
	require.NoError(t, err)
	t.Cleanup(func() { _ = server.Close() })
	return place{t, server, ""}
}

func onSFTP(t *testing.T) place { return at(t, sshd.New(t, sshd.Whole)) }

func TestEveryReaderResumesOnAnSFTPServer(t *testing.T) { readerContract(t, onSFTP, "") }

func TestEveryWriterSendsItsFileToAnSFTPServer(t *testing.T) {
	items := records(t, `{"name":"é","num":1}`, `{"name":"b","num":2}`, `{"name":"c","num":3}`)
	folder := sshd.New(t, sshd.Blind)
	there, here := at(t, folder), onDisk(t)
	for kind, options := range writers {
		for _, p := range []place{there, here} {
			require.Equal(t, runner.Completed, p.write(with(options[0], "maxItems: 2, "), kind+".x", items).Status, kind)
		}
	}
	assert.Equal(t, here.files(), folder.Files())
}

// recipient takes away each file that shows, and keeps count.
type recipient struct {
	sshd.Folder
	got map[string][]string
}

func (r recipient) pickUp(t *testing.T) {
	for name, content := range r.Files() {
		if !strings.HasPrefix(name, ".") {
			r.got[name] = append(r.got[name], content)
			require.NoError(t, os.Remove(filepath.Join(r.Dir, name)))
		}
	}
}

var question = regexp.MustCompile(`/([^/ ]+) was being sent.*sent again, go on with confirm: (\w+)\. If they have it, go on with confirm: (\w+)$`)

// finish runs a job to its end, and gives the recipient's answer if the job asks for it.
func (r recipient) finish(t *testing.T, job func() *runner.Job, launch runner.Launch) (asked bool) {
	result, err := job().Run(t.Context(), launch)
	require.NoError(t, err)
	if asked = result.Status != runner.Completed; asked {
		words := question.FindStringSubmatch(result.Failure.Message)
		require.NotNil(t, words, result.Failure.Message)
		launch.Token = "unanswered"
		result, err = job().Run(t.Context(), launch)
		require.NoError(t, err)
		require.Equal(t, runner.Failed, result.Status, "a restart alone is no answer")

		r.pickUp(t)
		launch.Token, launch.Confirm = "answered", words[2+min(len(r.got[words[1]]), 1)]
		result, err = job().Run(t.Context(), launch)
		require.NoError(t, err)
		require.Equal(t, runner.Completed, result.Status, result.Failure)
	}
	r.pickUp(t)
	return asked
}

func oneStep(action runner.Action) *runner.Job {
	return &runner.Job{Name: "job", Steps: []runner.Step{{Name: "send", ChunkSize: 2, Do: action}}}
}

// senders each deliver out-00001 and out-00002. The local place is the same for all attempts.
var senders = map[string]func(t *testing.T, there, local place) runner.Action{
	"writer": func(t *testing.T, there, local place) runner.Action {
		items := records(t, `{"v":1}`, `{"v":2}`, `{"v":3}`)
		return runner.Copy(runner.Slice(items), local.writer("csv: {}", "copy", items[0].Schema), there.writer("csv: {maxItems: 2}", "out", items[0].Schema))
	},
	"copy": func(_ *testing.T, there, local place) runner.Action {
		transfer := &options.Transfer{From: options.Path(local.root + "out-*"), To: "./", ToConnection: "c"}
		return runner.Task(files.NewTasklet([]options.FileOperation{{Copy: transfer}}, there.env()))
	},
	"move": func(_ *testing.T, there, local place) runner.Action {
		var each []options.FileOperation
		for name := range twoFiles {
			each = append(each, options.FileOperation{Move: &options.Transfer{From: options.Path(local.root + name), To: "./", ToConnection: "c"}})
		}
		slices.SortFunc(each, func(a, b options.FileOperation) int { return cmp.Compare(a.Move.From, b.Move.From) })
		return runner.Task(files.NewTasklet(each, there.env()))
	},
}

var twoFiles = map[string]string{"out-00001": "v\n1\n2\n", "out-00002": "v\n3\n"}

func sending(t *testing.T, sender string, kind sshd.Kind) (recipient, func() *runner.Job) {
	r, local := recipient{sshd.New(t, kind), map[string][]string{}}, onDisk(t)
	for name, content := range twoFiles {
		local.put(name, content)
	}
	return r, func() *runner.Job { return oneStep(senders[sender](t, at(t, r.Folder), local)) }
}

func (r recipient) assertOnce(t *testing.T, when ...any) {
	t.Helper()
	assert.Equal(t, map[string][]string{"out-00001": {twoFiles["out-00001"]}, "out-00002": {twoFiles["out-00002"]}}, r.got, when...)
	assert.Empty(t, r.Files(), when...)
}

func TestAFileThatIsPickedUpAfterAnyCrashIsNeverSentAgain(t *testing.T) {
	for _, c := range []struct {
		sender string
		kind   sshd.Kind
	}{
		{"writer", sshd.Whole}, {"writer", sshd.NoRenameOrListing}, {"writer", sshd.NoLink}, {"copy", sshd.Blind}, {"move", sshd.NoReplace},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Parallel()
			questions := 0
			for boundary, struck := 1, true; struck; boundary++ {
				r, job := sending(t, c.sender, c.kind)
				launch := runnertest.Launch(t)
				launch.CheckpointEvery = time.Hour // The boundaries between chunks are tried below.
				struck = runnertest.Crash(t, job(), launch, boundary)
				r.pickUp(t)
				if r.finish(t, job, launch) {
					questions++
				}
				r.assertOnce(t, "boundary", boundary)
			}
			// For each file: just after it has appeared and, where the hidden file cannot tell, just before.
			assert.Equal(t, map[bool]int{true: 2, false: 4}[c.kind <= sshd.NoReplace], questions)
		})
	}
}

func TestAFileThatStaysNeedsNoQuestion(t *testing.T) {
	for name, everywhere := range map[string]func(*testing.T, func(*testing.T) runnertest.Trial){
		"crash": runnertest.CrashEverywhere, "freeze": runnertest.FreezeEverywhere,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			everywhere(t, func(t *testing.T) runnertest.Trial {
				r, job := sending(t, "writer", sshd.Whole)
				return runnertest.Trial{Job: job, Check: func(runner.Instance) { assert.Equal(t, twoFiles, r.Files()) }}
			})
		})
	}
}

func TestRestartFromAsksBeforeItSendsAgain(t *testing.T) {
	r, job := sending(t, "writer", sshd.Whole)
	failing := func() *runner.Job {
		both := job()
		both.Steps = append(both.Steps, runner.Step{Name: "later", Do: runner.Do(func(context.Context) error { return assert.AnError })})
		return both
	}
	launch := runnertest.Launch(t)
	for _, from := range []string{"", "send"} {
		launch.Token, launch.RestartFrom = "from "+from, from
		result, err := failing().Run(t.Context(), launch)
		require.NoError(t, err)
		assert.Equal(t, from != "", strings.Contains(result.Failure.Message, "sent to an SFTP server"), result.Failure)
		r.pickUp(t)
	}
	r.assertOnce(t)
}

func TestOutputThatChangesBetweenTwoOfItsFilesIsNotMixed(t *testing.T) {
	for boundary := 1; ; boundary++ {
		r, job := sending(t, "writer", sshd.Whole)
		launch := runnertest.Launch(t)
		require.True(t, runnertest.Crash(t, job(), launch, boundary))
		if r.Files()["out-00001"] == "" {
			continue
		}
		items := records(t, `{"v":0}`, `{"v":1}`, `{"v":2}`, `{"v":3}`)
		changed := runner.Copy(runner.Slice(items), onDisk(t).writer("csv: {}", "copy", items[0].Schema),
			at(t, r.Folder).writer("csv: {maxItems: 2}", "out", items[0].Schema))
		result, err := oneStep(changed).Run(t.Context(), launch)
		require.NoError(t, err)
		require.NotNil(t, result.Failure)
		assert.Contains(t, result.Failure.Message, "out-00001 has been sent, and would now hold something else")
		assert.Equal(t, map[string]string{"out-00001": twoFiles["out-00001"]}, r.Files())
		return
	}
}

func TestAStepThatCouldNotBeginAgainIsRefused(t *testing.T) {
	items := records(t, `{"v":1}`)
	mail := runner.WriterFunc[record.Record](func(context.Context, []record.Record) error { t.Error("it has written"); return nil })
	_, err := oneStep(runner.Copy(runner.Slice(items), mail, onSFTP(t).writer("csv: {}", "out", items[0].Schema))).Run(t.Context(), runnertest.Launch(t))
	assert.ErrorContains(t, err, "send it with a files step")
}

// Each run has its own path, so the next one would send the same records under another name.
func TestTheNextRunOfADropFolderNeverSendsWhatACrashedOneHas(t *testing.T) {
	t.Parallel()
	questions := 0
	for boundary, struck := 1, true; struck; boundary++ {
		r, local := recipient{sshd.New(t, sshd.Whole), map[string][]string{}}, onDisk(t)
		local.put("in.csv", "v\n1\n")
		job := func(name string) *runner.Job {
			reader := local.reader("csv: {files: {onlyNew: true, minAge: 0s, ifNone: Complete}}", "*.csv")
			return oneStep(runner.Copy(runner.Reader[record.Record](reader), at(t, r.Folder).writer("csv: {}", name, records(t, `{"v":""}`)[0].Schema)))
		}
		first, second := runnertest.Launch(t), runnertest.Launch(t)
		first.Instance, second.Instance = "first", "second"
		struck = runnertest.Crash(t, job("first"), first, boundary)
		r.pickUp(t)
		result, err := job("second").Run(t.Context(), second)
		require.NoError(t, err)
		if result.Status != runner.Completed {
			questions++
			require.Contains(t, result.Failure.Message, "restart that run")
			r.finish(t, func() *runner.Job { return job("first") }, first)
			second.Token = "again"
			r.finish(t, func() *runner.Job { return job("second") }, second)
		}
		r.pickUp(t)
		assert.Equal(t, []string{"v\n1\n"}, append(r.got["first"], r.got["second"]...), boundary)
	}
	assert.Positive(t, questions)
}

func TestAbandoningRemovesTheHiddenUpload(t *testing.T) {
	for boundary := 1; ; boundary++ {
		r, job := sending(t, "writer", sshd.Whole)
		launch := runnertest.Launch(t)
		launch.CheckpointEvery = time.Hour
		require.True(t, runnertest.Crash(t, job(), launch, boundary))
		if len(r.Files()) == 0 {
			continue
		}
		launch.Token, launch.Abandon = "abandon", true
		result, err := job().Run(t.Context(), launch)
		require.NoError(t, err)
		assert.Equal(t, runner.Abandoned, result.Status)
		assert.Empty(t, r.Files())
		return
	}
}
