package tracing

import (
	"context"
	"crypto/sha256"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/tranche-dev/tranche/runner"
)

type sender struct {
	tracer trace.Tracer
	launch runner.Launch
	// caller holds the span that TRACEPARENT names, if any.
	caller context.Context
}

func (s *sender) send(span runner.Span) {
	name, ctx := span.Job, withIDs(s.caller, span.Trace, "")
	if span.Step != "" {
		// Every process must sample as the one that ends the run will. A span that never ends is not sent.
		_, run := s.tracer.Start(ctx, name)
		name, ctx = span.Step, trace.ContextWithSpanContext(ctx, run.SpanContext().WithSpanID(spanID(span.Trace, span.Parent)))
		ctx = withIDs(ctx, span.Trace, span.ID)
	}
	if span.Part != "" {
		name += " part"
	}
	_, sent := s.tracer.Start(ctx, name, trace.WithTimestamp(span.Started), trace.WithAttributes(s.describe(span)...))
	if span.Failure != nil { // Its message may quote a record.
		sent.SetStatus(codes.Error, string(span.Failure.Reason))
		sent.SetAttributes(attribute.String("error.type", string(span.Failure.Reason)))
	}
	sent.End(trace.WithTimestamp(span.Ended))
}

func (s *sender) describe(span runner.Span) []attribute.KeyValue {
	all := []attribute.KeyValue{
		attribute.Int64("tranche.read", span.Counts.Read), attribute.Int64("tranche.written", span.Counts.Write),
		attribute.Int64("tranche.filtered", span.Counts.Filter), attribute.Int64("tranche.skipped", span.Counts.Skipped()),
	}
	add := func(key, text string) {
		if text != "" { // A collector refuses a whole batch for one string that is not UTF-8.
			all = append(all, attribute.String("tranche."+key, strings.ToValidUTF8(s.launch.Redact(text), "\ufffd")))
		}
	}
	add("namespace", s.launch.Namespace)
	add("job", span.Job)
	add("run", s.launch.Name)
	add("step", span.Step)
	add("part", span.Part)
	add("status", string(span.Status))
	add("exit_code", span.Exit.Code)
	for _, parameter := range s.launch.Parameters {
		if span.Step == "" && !parameter.NonIdentifying {
			add("parameter."+parameter.Name, parameter.Value)
		}
	}
	return all
}

// givenIDs takes a span's IDs from its context. They are digests of the engine's names, so all processes of a run agree on them.
type givenIDs struct {
	trace trace.TraceID
	span  trace.SpanID
}

type idsKey struct{}

func withIDs(ctx context.Context, run, span string) context.Context {
	sum := sha256.Sum256([]byte(run))
	return context.WithValue(ctx, idsKey{}, givenIDs{trace.TraceID(sum[:]), spanID(run, span)})
}

func spanID(run, span string) trace.SpanID {
	sum := sha256.Sum256([]byte(run + " " + span))
	return trace.SpanID(sum[:])
}

func (givenIDs) NewIDs(ctx context.Context) (trace.TraceID, trace.SpanID) {
	given, _ := ctx.Value(idsKey{}).(givenIDs)
	return given.trace, given.span
}

func (g givenIDs) NewSpanID(ctx context.Context, _ trace.TraceID) trace.SpanID {
	_, span := g.NewIDs(ctx)
	return span
}
