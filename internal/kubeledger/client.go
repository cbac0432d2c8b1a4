package kubeledger

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

const (
	resource = "batchledgers"
	// onlyMetadata spares the API server the encoding of an answer that nobody reads.
	onlyMetadata   = "application/json;as=PartialObjectMetadata;v=v1;g=meta.k8s.io, application/json"
	requestTimeout = 15 * time.Second
	// denialPatience covers a new Role that has yet to reach every API server.
	denialPatience = 20 * time.Second
)

func (l *Ledger) get(ctx context.Context, name string) (*v1alpha1.BatchLedger, error) {
	var current v1alpha1.BatchLedger
	return &current, l.persist(ctx, func(ctx context.Context) error {
		return l.client.Get().Namespace(l.ticket.Namespace).Resource(resource).Name(name).Do(ctx).Into(&current)
	})
}

// operation is one step of a JSON Patch.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

func test[T string | int64](path string, value T) operation {
	return operation{Op: "test", Path: path, Value: value}
}

// patch replaces the status if all tests hold. Unlike an update, it is not upset by a change of spec.
func (l *Ledger) patch(ctx context.Context, status v1alpha1.BatchLedgerStatus, tests ...operation) error {
	body, err := json.Marshal(append(tests, operation{Op: "add", Path: "/status", Value: status}))
	if err != nil {
		return err
	}
	// etcd's own refusal looks like a passing error, and would be tried for ever.
	if len(body) > v1alpha1.MaxStatusBytes {
		return fmt.Errorf("the instance's state takes %d KiB and may take %d; keep less in contexts, or read fewer files in a step",
			len(body)>>10, v1alpha1.MaxStatusBytes>>10)
	}
	return l.persist(ctx, func(ctx context.Context) error {
		return l.client.Patch(types.JSONPatchType).Namespace(l.ticket.Namespace).Resource(resource).Name(l.ticket.Name).
			SubResource("status").SetHeader("Accept", onlyMetadata).Body(body).Do(ctx).Error()
	})
}

// persist repeats a request until the API server gives an answer that stands.
func (l *Ledger) persist(ctx context.Context, request func(context.Context) error) error {
	backoff := wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: 10, Cap: 5 * time.Second}
	var denied time.Duration
	for {
		bounded, cancel := context.WithTimeout(ctx, requestTimeout)
		err := request(bounded)
		cancel()
		delay := backoff.Step()
		switch {
		case err == nil:
			return nil
		case (apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err)) && denied < denialPatience:
			denied += delay
		case !passing(err):
			return err
		}
		if ctx.Err() == nil {
			l.log.WarnContext(ctx, "waiting for the API server", "error", err)
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", context.Cause(ctx), err)
		case <-time.After(delay):
		}
	}
}

func passing(err error) bool {
	answer, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		return true
	}
	code := answer.Status().Code
	return code >= http.StatusInternalServerError || code == http.StatusTooManyRequests || code == http.StatusConflict
}
