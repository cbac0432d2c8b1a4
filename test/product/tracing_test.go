package product_test

import (
	"encoding/hex"
	"net"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/tranche-dev/tranche/internal/testenv/binary"
	"github.com/tranche-dev/tranche/internal/testenv/collector"
)

const tracedJobs = `
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata: {name: night}
spec:
  parameters: [{name: day, default: monday}]
  steps:
    - {name: choose, decide: "'COMPLETED'", transitions: [{exitCode: "*", to: load}]}
    - {name: load, job: {name: child}}
    - {name: wait, waitFor: {path: go, timeout: 2m, interval: 10ms}}
---
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata: {name: child}
spec:
  steps:
    - name: copy
      partition: {lines: {count: 2}}
      reader: {csv: {path: in.csv, fields: [{name: id, type: int}]}}
      writers: [{log: {}}]`

// traced is a folder with those jobs, and an address to which their runs are sent.
type traced struct {
	binary.Dir
	listener net.Listener
}

func newTraced(t *testing.T) traced {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	d := traced{binary.In(t), listener}
	d.Write("job.yaml", tracedJobs)
	d.Write("in.csv", "id\n1\n2\n")
	d.arrive(t, "in.csv")
	return d
}

// arrive makes a file that is not waited for as a new one.
func (d traced) arrive(t *testing.T, name string) {
	file, err := os.OpenFile(d.Path+"/"+name, os.O_CREATE, 0o600)
	require.NoError(t, err)
	require.NoError(t, file.Close())
	require.NoError(t, os.Chtimes(file.Name(), time.Time{}, time.Now().Add(-time.Hour)))
}

func (d traced) run(variables ...string) *binary.Process {
	p := d.Command("run", "-f", "job.yaml", "night")
	p.Env = append(os.Environ(), "OTEL_EXPORTER_OTLP_ENDPOINT=http://"+d.listener.Addr().String(), "OTEL_EXPORTER_OTLP_TIMEOUT=60000")
	p.Env = append(p.Env, variables...)
	return p
}

func TestARunIsOneTraceThoughItsProcessIsKilled(t *testing.T) {
	d := newTraced(t)
	sent := collector.Serve(t, d.listener)
	first := d.run()
	require.NoError(t, first.Start())
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		assert.Contains(c, first.Log.String(), "msg=waiting")
		assert.Contains(c, sent.Shape(), "?/load")
	}, time.Minute, 10*time.Millisecond)
	require.NoError(t, first.Process.Kill())
	first.Exits(-1)
	killed := time.Now()
	d.arrive(t, "go")
	d.run("OTEL_EXPORTER_OTLP_PROTOCOL=grpc", "OTEL_SERVICE_NAME=billing").Exits(0)

	require.Equal(t, map[string]int{
		"night": 1, "night/choose": 1, "night/load": 1, "night/load/copy": 1, "night/load/copy/copy part": 2, "night/wait": 1,
	}, sent.Shape())
	for _, path := range []string{"night", "night/wait"} {
		span := sent.Spans()[path][0]
		assert.WithinRange(t, killed, time.Unix(0, int64(span.GetStartTimeUnixNano())), time.Unix(0, int64(span.GetEndTimeUnixNano())))
	}
	assert.Regexp(t, `(?s)"tranche.written"\s+value:\{int_value:2\}.*"tranche.parameter.day"\s+value:\{string_value:"monday"`, sent.Spans()["night"][0].String())
	assert.Contains(t, sent.String(), "billing")
}

func TestAFailedSpanHasItsReasonAndNoRecord(t *testing.T) {
	d := newTraced(t)
	sent := collector.Serve(t, d.listener)
	d.Write("in.csv", "id\nprivate\nprivate\n")
	d.arrive(t, "in.csv")
	const caller = "0af7651916cd43dd8448eb211c80319c"
	p := d.run("TRACEPARENT=00-"+caller+"-b7ad6b7169203331-01", "OTEL_EXPORTER_OTLP_HEADERS=key=hunter2%zz,hunter2").Exits(1)
	require.Len(t, sent.Shape(), 5)
	span := sent.Spans()["?/night/load/copy/copy part"][0]
	assert.Equal(t, caller, hex.EncodeToString(span.GetTraceId()))
	assert.Equal(t, otlp.Status_STATUS_CODE_ERROR, span.GetStatus().GetCode())
	assert.Equal(t, "BadItem", span.GetStatus().GetMessage())
	assert.Contains(t, p.Log.String(), "private")
	assert.NotContains(t, sent.String(), "private")
	assert.Contains(t, p.Log.String(), "an OTEL variable is not understood")
	assert.NotContains(t, p.Log.String(), "hunter2")
}

func TestNothingIsSentUnlessItIsAskedFor(t *testing.T) {
	d := newTraced(t)
	sent := collector.Serve(t, d.listener)
	d.arrive(t, "go")
	for variable, warning := range map[string]string{
		"OTEL_EXPORTER_OTLP_ENDPOINT=": "", "OTEL_SDK_DISABLED=true": "", "OTEL_TRACES_EXPORTER=none": "",
		"OTEL_TRACES_SAMPLER=parentbased_always_off": "",
		"OTEL_TRACES_EXPORTER=zipkin":                "set it to otlp or none",
		"OTEL_EXPORTER_OTLP_PROTOCOL=http/json":      "set it to http/protobuf or grpc",
		"OTEL_EXPORTER_OTLP_ENDPOINT=collector:4318": "must be a URL",
	} {
		require.NoError(t, os.RemoveAll(d.Path+"/.tranche"))
		log := d.run(variable).Exits(0).Log.String()
		assert.Contains(t, log, "step=wait", variable)
		if assert.Empty(t, sent.Shape(), variable); warning == "" {
			assert.NotContains(t, log, "the trace is not being sent", variable)
		} else {
			assert.Contains(t, log, warning)
		}
	}
}

func TestACollectorThatNeverAnswersOnlyCausesAWarning(t *testing.T) {
	d := newTraced(t)
	d.arrive(t, "go")
	assert.Contains(t, d.run("OTEL_EXPORTER_OTLP_TIMEOUT=").Exits(0).Log.String(), "the trace is not being sent")
}
