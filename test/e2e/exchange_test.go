//go:build e2e

package e2e

import (
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/internal/testenv/exchange"
	"github.com/tranche-dev/tranche/internal/testenv/sshd"
)

const payRun = `
apiVersion: tranche.dev/v1alpha1
kind: BatchJobRun
metadata: {name: pay}
spec: {jobName: pay-suppliers, parameters: {day: "` + exchange.Day + `"}}
`

func TestTheExchangeExampleKilledTwice(t *testing.T) {
	t.Parallel()
	type outcome struct {
		received string
		lake     map[string]string
		written  int64
	}
	pay := func(t *testing.T, kills int) outcome {
		s, bank := newSpace(t), exchange.NewBank(t, sshd.At(t, testenv.Server(t, "TRANCHE_E2E_SFTP_LOCAL"), sshd.Whole))
		socket, err := net.Listen("unix", testenv.Server(t, "TRANCHE_E2E_SFTP_LISTEN"))
		require.NoError(t, err)
		stalled := bank.Stall(socket, testenv.Server(t, "TRANCHE_E2E_SFTP"), kills)
		lake := s.newBucket("lake")
		lake.Put(exchange.Due, exchange.Archive())
		s.apply(bank.Manifest(fmt.Sprintf("url: %q, envFrom: [{secretRef: {name: lake}}]", lake.URL)))
		s.apply(payRun)
		for kill := range kills {
			select {
			case <-stalled:
			case <-time.After(patience):
				require.Fail(t, "the upload never began")
			}
			if kill == 0 {
				bank.AssertHalfSent()
			}
			s.killPods()
		}
		status := s.awaitEnding("pay", v1alpha1.Completed)
		assert.EqualValues(t, kills+1, status.Executions[0].Attempts)
		require.ElementsMatch(t, append([]string{exchange.Due}, exchange.Outputs...), lake.Names())
		got := outcome{bank.Received(), map[string]string{}, status.Counts.Write}
		for _, name := range exchange.Outputs {
			got.lake[name] = lake.Get(name)
		}
		return got
	}
	var want, got outcome
	t.Run("unbroken", func(t *testing.T) { want = pay(t, 0) })
	t.Run("killed", func(t *testing.T) { got = pay(t, 2) })

	assert.Equal(t, []int64{exchange.Payments + 1, exchange.Payments + 1}, []int64{want.written, got.written})
	assert.Zero(t, strings.Compare(want.received, got.received))
	for _, name := range exchange.Outputs {
		assert.Zero(t, strings.Compare(want.lake[name], got.lake[name]), name)
	}
}
