package operator

import (
	"io"
	"net/http"
	"path"
	"sync"
	"testing"
)

// gates are locked while the operator is to hear nothing new of a resource.
var gates = map[string]*sync.RWMutex{"batchledgers": {}, "jobs": {}, "pods": {}}

// Lag holds the operator's cache of a resource back, until catchUp is called or the test ends.
// That affects every namespace, so the test must not be a parallel one.
func Lag(t *testing.T, resource string) (catchUp func()) {
	gates[resource].Lock()
	catchUp = sync.OnceFunc(gates[resource].Unlock)
	t.Cleanup(catchUp)
	return catchUp
}

type gatedTransport struct{ next http.RoundTripper }

func (g gatedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := g.next.RoundTrip(request)
	if gate := gates[path.Base(request.URL.Path)]; err == nil && gate != nil && request.URL.Query().Has("watch") {
		response.Body = gatedBody{response.Body, gate}
	}
	return response, err
}

type gatedBody struct {
	io.ReadCloser
	gate *sync.RWMutex
}

func (g gatedBody) Read(p []byte) (int, error) {
	n, err := g.ReadCloser.Read(p)
	g.gate.RLock()
	defer g.gate.RUnlock()
	return n, err
}
