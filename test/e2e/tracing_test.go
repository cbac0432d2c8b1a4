//go:build e2e

package e2e

import (
	"fmt"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/internal/testenv/collector"
)

const tracedJob = `
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata: {name: night}
spec:
  connections: [{name: db, urlFrom: {secretKeyRef: {name: warehouse, key: uri}}}]
  pod:
    resources: {requests: {cpu: 1m}}
    env: [{name: OTEL_EXPORTER_OTLP_ENDPOINT, value: %q}, {name: OTEL_EXPORTER_OTLP_TIMEOUT, value: "20000"}]
  steps:
    - {name: wait, waitFor: {connection: db, query: SELECT * FROM ready, timeout: 1h, interval: 100ms}}
    - name: copy
      partition: {values: [a, b], mode: Pods}
      reader: {sql: {connection: db, query: "SELECT $1::text AS part", args: [step.partition]}}
      writers: [{log: {}}]`

func TestAWaitAndItsTraceOutliveTheirPod(t *testing.T) {
	t.Parallel()
	socket, err := net.Listen("unix", testenv.Server(t, "TRANCHE_E2E_OTLP_LISTEN"))
	require.NoError(t, err)
	sent, s := collector.Serve(t, socket), newSpace(t)
	db := s.newDatabase()
	db.exec("CREATE TABLE ready (n int)")
	s.apply(fmt.Sprintf(tracedJob, testenv.Server(t, "TRANCHE_E2E_OTLP")))
	s.start("night")
	waitAfter := func(earlier v1alpha1.Wait) v1alpha1.Wait {
		return *s.await("night", "waiting", func(status v1alpha1.BatchJobRunStatus) bool {
			return len(status.Steps) > 0 && status.Steps[0].Waiting != nil && !status.Steps[0].Waiting.Since.Equal(&earlier.Since)
		}).Steps[0].Waiting
	}
	first := waitAfter(v1alpha1.Wait{})
	s.killPods()
	assert.Equal(t, first.Until, waitAfter(first).Until)
	db.exec("INSERT INTO ready VALUES (1)")
	s.awaitEnding("night", v1alpha1.Completed)
	s.eventually(func(c *assert.CollectT) {
		assert.Equal(c, map[string]int{"night": 1, "night/wait": 1, "night/copy": 1, "night/copy/copy part": 2}, sent.Shape())
	})
}
