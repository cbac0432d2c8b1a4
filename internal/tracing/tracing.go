// Package tracing sends a run's spans to the OpenTelemetry collector that the standard variables name.
package tracing

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"sync"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"

	"github.com/tranche-dev/tranche/runner"
)

// Start has a launch send its spans, if the environment asks for that. The launch needs its Logger and Redact.
// The returned function sends what is left. No trouble with tracing is more than a warning.
func Start(ctx context.Context, launch *runner.Launch, version string) (finish func()) {
	if !wanted() {
		return func() {}
	}
	ctx = context.WithoutCancel(ctx)
	log := launch.Logger
	var once sync.Once
	warn := func(err error) {
		if err != nil {
			once.Do(func() { log.WarnContext(ctx, "the trace is not being sent", "error", err) })
		}
	}
	otel.SetLogger(logr.FromSlogHandler(withoutValues{log.Handler()}))
	otel.SetErrorHandler(otel.ErrorHandlerFunc(warn))

	exporter, err := newExporter(ctx)
	if err != nil {
		warn(err)
		return func() {}
	}
	service, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", "tranche"), attribute.String("service.version", version)),
		resource.WithFromEnv())
	if err != nil {
		log.WarnContext(ctx, "OTEL_RESOURCE_ATTRIBUTES is not a list of key=value")
	}
	provider := sdk.NewTracerProvider(sdk.WithBatcher(exporter, batching()...), sdk.WithResource(service), sdk.WithIDGenerator(givenIDs{}))
	caller := propagation.MapCarrier{"traceparent": os.Getenv("TRACEPARENT"), "tracestate": os.Getenv("TRACESTATE")}
	spans := &sender{
		tracer: provider.Tracer("github.com/tranche-dev/tranche"), launch: *launch,
		caller: propagation.TraceContext{}.Extract(context.Background(), caller),
	}
	launch.Trace = spans.send
	return func() {
		ctx, cancel := context.WithTimeout(ctx, lastWait())
		defer cancel()
		warn(cmp.Or(provider.Shutdown(ctx), ctx.Err()))
	}
}

// withoutValues passes on the SDK's complaints about its settings, but not the settings, as a header may be a secret.
type withoutValues struct{ slog.Handler }

func (withoutValues) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelError
}

func (h withoutValues) Handle(ctx context.Context, r slog.Record) error {
	return h.Handler.Handle(ctx, slog.NewRecord(r.Time, slog.LevelWarn, "an OTEL variable is not understood: "+r.Message, 0))
}
