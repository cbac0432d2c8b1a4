// Package collector receives traces over OTLP, by HTTP and by gRPC.
package collector

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	service "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
)

// Collector keeps what it is sent.
type Collector struct {
	service.UnimplementedTraceServiceServer
	mu       sync.Mutex
	received []*otlp.ResourceSpans
}

// Serve answers on a listener until the test ends.
func Serve(t *testing.T, listener net.Listener) *Collector {
	c, overGRPC, routes := &Collector{}, grpc.NewServer(), http.NewServeMux()
	service.RegisterTraceServiceServer(overGRPC, c)
	routes.Handle("/", overGRPC)
	routes.HandleFunc("POST /v1/traces", func(w http.ResponseWriter, r *http.Request) {
		var request service.ExportTraceServiceRequest
		if body, err := io.ReadAll(r.Body); err != nil || proto.Unmarshal(body, &request) != nil {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		_, _ = c.Export(r.Context(), &request)
	})
	server := &http.Server{Handler: routes, Protocols: new(http.Protocols), ReadHeaderTimeout: time.Minute}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return c
}

// Export implements OTLP's service.
func (c *Collector) Export(_ context.Context, request *service.ExportTraceServiceRequest) (*service.ExportTraceServiceResponse, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.received = append(c.received, request.GetResourceSpans()...)
	return &service.ExportTraceServiceResponse{}, nil
}

// String is all that has been received.
func (c *Collector) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return fmt.Sprint(c.received)
}

// Spans returns each span by its path, such as job/step. A path begins with ? if a parent is missing from its trace.
func (c *Collector) Spans() map[string][]*otlp.Span {
	c.mu.Lock()
	defer c.mu.Unlock()
	var all []*otlp.Span
	for _, resource := range c.received {
		for _, scope := range resource.GetScopeSpans() {
			all = append(all, scope.GetSpans()...)
		}
	}
	var pathOf func(*otlp.Span) string
	pathOf = func(span *otlp.Span) string {
		if len(span.GetParentSpanId()) == 0 {
			return span.GetName()
		}
		for _, other := range all {
			if slices.Equal(other.GetTraceId(), span.GetTraceId()) && slices.Equal(other.GetSpanId(), span.GetParentSpanId()) {
				return pathOf(other) + "/" + span.GetName()
			}
		}
		return "?/" + span.GetName()
	}
	spans := map[string][]*otlp.Span{}
	for _, span := range all {
		spans[pathOf(span)] = append(spans[pathOf(span)], span)
	}
	return spans
}

// Shape counts the spans at each path that have different IDs.
func (c *Collector) Shape() map[string]int {
	shape := map[string]int{}
	for path, spans := range c.Spans() {
		ids := map[string]bool{}
		for _, span := range spans {
			ids[string(span.GetSpanId())] = true
		}
		shape[path] = len(ids)
	}
	return shape
}
