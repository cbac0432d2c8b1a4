package tracing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdk "go.opentelemetry.io/otel/sdk/trace"
)

// The SDK reads most variables itself. These are the ones that it leaves to a program.

// exporterSetting returns an OTEL_EXPORTER_OTLP variable, of which that for traces alone comes first.
func exporterSetting(name string) string {
	return strings.TrimSpace(cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name)))
}

func exporterName() string { return strings.ToLower(os.Getenv("OTEL_TRACES_EXPORTER")) }

// Configured reports whether the environment says where traces go, or that they go nowhere.
func Configured() bool { return exporterSetting("ENDPOINT") != "" || exporterName() != "" }

func wanted() bool {
	return Configured() && exporterName() != "none" && !strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true")
}

var errNoURL = errors.New("OTEL_EXPORTER_OTLP_ENDPOINT must be a URL such as http://collector:4318")

func newExporter(ctx context.Context) (sdk.SpanExporter, error) {
	if name := exporterName(); name != "" && name != "otlp" {
		return nil, fmt.Errorf("OTEL_TRACES_EXPORTER is %q; set it to otlp or none", name)
	}
	// The SDK would send to localhost instead, or to no host at all.
	if endpoint := exporterSetting("ENDPOINT"); endpoint != "" {
		if address, err := url.Parse(endpoint); err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
			return nil, errNoURL
		}
	}
	switch protocol := exporterSetting("PROTOCOL"); protocol {
	case "", "http/protobuf":
		return otlptracehttp.New(ctx)
	case "grpc":
		return otlptracegrpc.New(ctx)
	default:
		return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_PROTOCOL is %q; set it to http/protobuf or grpc", protocol)
	}
}

// lastWait is how long a process that has done its work waits for the collector.
func lastWait() time.Duration {
	if milliseconds, err := strconv.Atoi(exporterSetting("TIMEOUT")); err == nil && milliseconds > 0 {
		return time.Duration(milliseconds) * time.Millisecond
	}
	return 2 * time.Second
}

// batching sends spans soon, since those that wait are lost if the process is killed.
func batching() []sdk.BatchSpanProcessorOption {
	if os.Getenv("OTEL_BSP_SCHEDULE_DELAY") != "" {
		return nil
	}
	return []sdk.BatchSpanProcessorOption{sdk.WithBatchTimeout(200 * time.Millisecond)}
}
