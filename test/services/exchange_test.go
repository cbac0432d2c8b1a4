//go:build services

package services_test

import (
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/testenv/binary"
	"github.com/tranche-dev/tranche/internal/testenv/exchange"
	"github.com/tranche-dev/tranche/internal/testenv/sshd"
)

func TestTheExchangeExampleKilledTwice(t *testing.T) {
	t.Parallel()
	prepare := func(bank *exchange.Bank) (binary.Dir, func() *binary.Process) {
		dir := binary.In(t)
		require.NoError(t, os.MkdirAll(filepath.Join(dir.Path, "lake", "due"), 0o700))
		dir.Write("lake/"+exchange.Due, exchange.Archive())
		dir.Write("job.yaml", bank.Manifest(`url: "file:lake"`))
		return dir, func() *binary.Process {
			return dir.Command("run", "-f", "job.yaml", "-p", "day="+exchange.Day, "--state", "state", "-o", "json")
		}
	}
	calm := exchange.NewBank(t, sshd.New(t, sshd.NoRenameOrListing))
	unbroken, run := prepare(calm)
	want := run().Exits(0).Items()

	bank := exchange.NewBank(t, sshd.New(t, sshd.NoRenameOrListing))
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	stalled := bank.Stall(listener, listener.Addr().String(), 2)
	killed, run := prepare(bank)
	for kill := range 2 {
		process := run()
		require.NoError(t, process.Start())
		select {
		case <-stalled:
		case <-time.After(2 * time.Minute):
			require.Fail(t, "the upload never began", process.Log.String())
		}
		require.NoError(t, process.Process.Kill())
		require.Error(t, process.Wait())
		if kill == 0 {
			bank.AssertHalfSent()
		}
	}
	last := run().Exits(0)

	assert.Equal(t, want, last.Items())
	assert.EqualValues(t, exchange.Payments+1, want.Write)
	assert.NotContains(t, last.Log.String(), "begins again")
	assert.Zero(t, strings.Compare(calm.Received(), bank.Received()))
	for _, name := range exchange.Outputs {
		assert.Zero(t, strings.Compare(unbroken.Read("lake/"+name), killed.Read("lake/"+name)), name)
	}
	left, _ := filepath.Glob(filepath.Join(killed.Path, "lake", "*", ".tranche-*"))
	assert.Empty(t, left)
}

const stateJob = `
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata: {name: numbered}
spec:
  state: [{name: number, type: int, initial: "1", next: state.number + 1}]
  connections: [{name: bank, url: %q, envFrom: [{secretRef: {name: bank}}]}]
  steps:
    - {name: send, reader: {list: {items: [{a: 1}]}}, writers: [{jsonl: {connection: bank, path: "out/$(state.number).jsonl"}}]}
`

func TestAJobKeepsItsStateOffThePartnersServer(t *testing.T) {
	folder, dir := sshd.New(t, sshd.Blind), binary.In(t)
	dir.Write("job.yaml", folder.Secret("bank")+"---"+fmt.Sprintf(stateJob, folder.URL))
	for range 2 {
		dir.Command("run", "-f", "job.yaml", "--state", "state").Exits(0)
	}
	assert.Equal(t, map[string]string{"out/1.jsonl": "{\"a\":1}\n", "out/2.jsonl": "{\"a\":1}\n"}, folder.Files())
}

const rejectingJob = `
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata: {name: mend}
spec:
  connections: [{name: bank, url: %q, envFrom: [{secretRef: {name: bank}}]}]
  steps:
    - name: send
      reader: {csv: {path: in.csv, fields: [{name: a, type: int}]}}
      skip: {limit: 2, rejects: {path: rejects.jsonl}}
      writers: [{csv: {connection: bank, path: out.csv}}]
`

func TestAReplayThatLostItsOutputSendsEachMendedRecordOnce(t *testing.T) {
	folder, dir := sshd.New(t, sshd.Whole), binary.In(t)
	dir.Write("job.yaml", folder.Secret("bank")+"---"+fmt.Sprintf(rejectingJob, folder.URL))
	dir.Write("in.csv", "a\n1\nx\ny\n")
	run := func(code int, args ...string) {
		dir.Command(append([]string{"run", "-f", "job.yaml", "--state", "state", "--instance-key", "k"}, args...)...).Exits(code)
	}
	run(0)
	mended := strings.NewReplacer(`"x"`, `"2"`, `"y"`, `"3"`).Replace(dir.Read("rejects.jsonl"))
	first, _, _ := strings.Cut(mended, "\n")
	dir.Write("first.jsonl", first)
	dir.Write("both.jsonl", mended)
	run(0, "--replay", "first.jsonl")
	require.NoError(t, os.Chmod(folder.Dir, 0o500))
	run(1, "--replay", "both.jsonl")
	require.NoError(t, os.Chmod(folder.Dir, 0o700))
	run(0, "--replay", "both.jsonl")
	run(0, "--replay", "both.jsonl")
	assert.ElementsMatch(t, []string{"a\n1\n", "a\n2\n", "a\n3\n"}, slices.Collect(maps.Values(folder.Files())))
}
