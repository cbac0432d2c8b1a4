package queue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/tranche-dev/tranche/internal/dryrun"
	"github.com/tranche-dev/tranche/runner"
)

// A broker counts a return for every message that a consumer held when it left, read or not,
// and RabbitMQ 4 deletes one at its 21st.
const (
	// returnsUntilAlone is where messages are taken one at a time, so that a failure counts against only one.
	returnsUntilAlone = 2
	// returnsUntilAloneDry is the same for dry runs, which return every message.
	returnsUntilAloneDry = 10
	// returnsUntilRenewed is where a message is replaced by a copy, whose count starts again.
	returnsUntilRenewed = 18
)

// DeliveryCount is the header or annotation in which RabbitMQ's quorum queues count returns.
const DeliveryCount = "x-delivery-count"

// Delivery is a received message.
type Delivery[R any] struct {
	ID      string
	Headers map[string]any
	Body    []byte
	// Unreadable says why Body is only a description of the body.
	Unreadable error
	// Returns counts the earlier deliveries, if the broker tells.
	Returns int64
	// Receipt is what the broker acknowledges it by.
	Receipt R
}

// MarshalJSON gives the message as the rejects keep it.
func (d *Delivery[R]) MarshalJSON() ([]byte, error) {
	kept := struct {
		ID      string                     `json:"id,omitempty"`
		Headers map[string]json.RawMessage `json:"headers,omitempty"`
		Body    string                     `json:"body,omitempty"`
		Base64  []byte                     `json:"base64,omitempty"`
	}{ID: d.ID, Headers: map[string]json.RawMessage{}}
	if utf8.Valid(d.Body) {
		kept.Body = string(d.Body)
	} else {
		kept.Base64 = d.Body
	}
	for name, value := range d.Headers {
		text, err := json.Marshal(value)
		if err != nil {
			text, _ = json.Marshal(fmt.Sprint(value)) //nolint:errchkjson // A string always encodes.
		}
		kept.Headers[name] = text
	}
	return json.Marshal(kept)
}

// Subscription is a consumer on its own connection. At first it holds one message at a time.
type Subscription[R any] interface {
	// Receive waits for a message. If ctx ends first, none has been taken.
	Receive(ctx context.Context) (Delivery[R], error)
	// Prefetch lets it hold more. It is called once, while the subscription holds a message.
	Prefetch(messages int) error
	// Renew moves a message to the end of its queue, as a new one. It returns
	// [errors.ErrUnsupported] for a broker that keeps what it gives up delivering.
	Renew(ctx context.Context, receipt R) error
	// Acknowledge takes the receipts of the oldest messages, in order.
	Acknowledge(ctx context.Context, receipts []R) error
	// Close gives back the messages that were not acknowledged.
	Close() error
}

// Subscribe connects to a queue.
type Subscribe[R any] func(ctx context.Context, queue string) (Subscription[R], error)

// admit keeps a message, and those behind it, from the broker's delivery limit. It reports whether the message is to be read now.
func (r *Reader[R]) admit(ctx context.Context, d *Delivery[R]) (bool, error) {
	if (d.Returns < returnsUntilAlone || d.Returns < returnsUntilAloneDry && dryrun.On(ctx)) && r.window < r.prefetch {
		r.window = r.prefetch
		return true, r.subscription.Prefetch(r.prefetch)
	}
	if d.Returns < returnsUntilRenewed {
		return true, nil
	}
	log := runner.Logger(ctx).With("queue", r.queue, "id", d.ID, "deliveries", d.Returns+1)
	bounded, cancel := context.WithTimeout(context.WithoutCancel(ctx), ConfirmTimeout)
	defer cancel()
	err := r.subscription.Renew(bounded, d.Receipt)
	if err == nil {
		log.WarnContext(ctx, "moved a message that keeps failing to the end of its queue, to keep it from the broker's delivery limit")
	} else if !errors.Is(err, errors.ErrUnsupported) {
		log.ErrorContext(ctx, "the broker's delivery limit is about to delete a message, which could not be moved to the end of its queue; "+
			"let the user publish to the queue, give the queue a dead-letter target, or set skip with rejects", "error", err)
	}
	return err != nil, nil
}
