// Package queue holds what the connectors of message brokers share.
package queue

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/document"
	"github.com/tranche-dev/tranche/internal/dryrun"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

const (
	defaultIdleTimeout = 5 * time.Second
	defaultPrefetch    = 1000
	// linger is how long an open chunk waits for one more message.
	linger = 100 * time.Millisecond
)

// Reader drains a queue. It is a [runner.Queue], [runner.Stream], [runner.Locator],
// [runner.Quoter], [runner.Weigher] and [record.Source].
type Reader[R any] struct {
	options   options.QueueReader
	env       connector.Env
	subscribe Subscribe[R]
	picker    *document.Picker
	schema    *record.Schema
	prefetch  int

	queue        string
	subscription Subscription[R]
	// window is how many messages the subscription may hold.
	window int
	// next and failure are what Ready found.
	next     *Delivery[R]
	failure  error
	last     *Delivery[R]
	receipts []R
	where    runner.Location
	weight   int
}

// Schema checks a reader's options and returns the schema of its items.
func Schema(o options.QueueReader) (*record.Schema, error) {
	schema, err := document.BodySchema(o.Fields)
	if err != nil || o.IDField == "" {
		return schema, err
	}
	if _, taken := schema.Index(string(o.IDField)); taken {
		return nil, fmt.Errorf("idField: there is already a field %q", o.IDField)
	}
	schema, _ = schema.With(record.Field{Name: string(o.IDField), Type: record.String})
	return schema, nil
}

// NewReader returns a reader of the queue that subscribe connects to.
func NewReader[R any](subscribe Subscribe[R], o options.QueueReader, env connector.Env) (r *Reader[R], err error) {
	r = &Reader[R]{options: o, env: env, subscribe: subscribe, prefetch: cmp.Or(int(o.Prefetch), defaultPrefetch)}
	r.schema, err = Schema(o)
	if err != nil {
		return nil, err
	}
	r.picker, err = document.NewPicker(o.Fields)
	return r, err
}

// Schema implements [record.Source].
func (r *Reader[R]) Schema() *record.Schema { return r.schema }

// Guarantee implements [runner.Guarantor].
func (*Reader[R]) Guarantee() runner.Guarantee { return runner.AtLeastOnce }

// Location implements [runner.Locator].
func (r *Reader[R]) Location() runner.Location { return r.where }

// Weight implements [runner.Weigher].
func (r *Reader[R]) Weight() int { return r.weight }

// Quote implements [runner.Quoter].
func (r *Reader[R]) Quote() json.Marshaler { return r.last }

// Open implements [runner.Stream]. The broker keeps the position. The first Read subscribes,
// so that no delivery is counted in a step whose writers cannot be opened.
func (r *Reader[R]) Open(ctx context.Context, _ runner.State) (err error) {
	r.queue, err = r.env.Text(ctx, r.options.Queue)
	if err != nil {
		return fmt.Errorf("queue: %w", err)
	} else if r.queue == "" {
		return errors.New("queue: the name is empty")
	}
	r.next, r.failure, r.receipts, r.window = nil, nil, nil, 1
	return nil
}

// Save implements [runner.Stream]. It is the last moment at which a misnamed field has cost nothing.
func (r *Reader[R]) Save(context.Context) (runner.State, error) { return nil, r.picker.CheckUnseen() }

// Close implements [runner.Stream].
func (r *Reader[R]) Close() error {
	open := r.subscription
	if open == nil {
		return nil
	}
	r.subscription = nil
	return open.Close()
}

// Ready implements [runner.Queue].
func (r *Reader[R]) Ready(ctx context.Context) bool {
	return len(r.receipts) < r.window && r.await(ctx, linger)
}

// await reports whether a message or a failure came in time.
func (r *Reader[R]) await(ctx context.Context, timeout time.Duration) bool {
	for r.next == nil && r.failure == nil {
		bounded, cancel := context.WithTimeout(ctx, timeout)
		delivery, err := r.subscription.Receive(bounded)
		idle := errors.Is(err, context.DeadlineExceeded) && bounded.Err() != nil
		cancel()
		switch {
		case err == nil:
			admitted, err := r.admit(ctx, &delivery)
			if admitted && err == nil {
				r.next = &delivery
			}
			r.failure = err
		case ctx.Err() != nil:
			r.failure = context.Cause(ctx)
		case idle:
			return false
		default:
			r.failure = err
		}
	}
	return true
}

// Read implements [runner.Reader].
func (r *Reader[R]) Read(ctx context.Context) (record.Record, error) {
	if r.subscription == nil {
		subscription, err := r.subscribe(ctx, r.queue)
		if err != nil {
			return record.Record{}, err
		}
		r.subscription = subscription
	}
	if dryrun.On(ctx) && len(r.receipts) >= r.window {
		runner.Note(ctx, fmt.Sprintf("passed over: any messages after the first %d, as none is acknowledged", r.window))
		return record.Record{}, io.EOF
	}
	if r.next == nil {
		stoppable, cancel := runner.Stoppable(ctx)
		defer cancel()
		// A broker that wakes from a stall may answer before it delivers, so half of the wait follows an answer.
		timeout := cmp.Or(r.options.IdleTimeout.Or(0), defaultIdleTimeout)
		if !r.await(stoppable, timeout/2) && !r.await(stoppable, timeout-timeout/2) {
			err := r.picker.CheckUnseen()
			if err == nil {
				r.picker.WarnOfUnseen(ctx)
			}
			return record.Record{}, cmp.Or(err, io.EOF)
		} else if r.failure != nil {
			return record.Record{}, r.failure
		}
	}
	delivery := r.next
	r.next, r.receipts, r.weight = nil, append(r.receipts, delivery.Receipt), len(delivery.Body)
	r.last, r.where = delivery, runner.Location{Source: strings.TrimSuffix(r.queue+"/"+delivery.ID, "/")}
	values, err := r.decode(delivery)
	r.weight += record.Record{Values: values}.Weight()
	if err != nil {
		return record.Record{}, err
	}
	if r.options.IDField != "" {
		var id record.Value // Null, or a unique index would take all messages without one for repeats.
		if delivery.ID != "" {
			id = record.StringValue(delivery.ID)
		}
		values = append(slices.Clip(values), id)
	}
	return record.Record{Schema: r.schema, Values: values, Origin: r.where}, nil
}

func (r *Reader[R]) decode(delivery *Delivery[R]) ([]record.Value, error) {
	if delivery.Unreadable != nil {
		return nil, runner.BadInput(string(delivery.Body), delivery.Unreadable)
	}
	return r.picker.Body(delivery.Body, r.where)
}

// Acknowledge implements [runner.Queue].
func (r *Reader[R]) Acknowledge(ctx context.Context) error {
	receipts := r.receipts
	r.receipts = nil
	if len(receipts) == 0 {
		return nil
	}
	if err := r.subscription.Acknowledge(ctx, receipts); err != nil {
		// Only a new subscription gets the broker's credit back.
		r.next, r.failure = nil, runner.Transient(err)
		return err
	}
	return nil
}
