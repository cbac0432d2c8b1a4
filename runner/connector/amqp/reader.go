package amqp

import (
	"context"
	"errors"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/queue"
)

// Reader drains a queue. Its receipts are delivery tags.
type Reader = queue.Reader[uint64]

// NewReader returns a reader of a queue that exists.
func NewReader(address string, o options.QueueReader, env connector.Env) (*Reader, error) {
	b, err := parse(address)
	if err != nil {
		return nil, err
	}
	return queue.NewReader(b.subscribe, o, env)
}

type subscription struct {
	*link
	deliveries <-chan amqp.Delivery
	prefetch   int
}

func (b broker) subscribe(ctx context.Context, name string, prefetch int) (queue.Subscription[uint64], error) {
	l, err := b.dial(ctx)
	if err != nil {
		return nil, err
	}
	s := subscription{link: l, prefetch: prefetch}
	if err = l.channel.Qos(prefetch, 0, false); err == nil {
		s.deliveries, err = l.channel.Consume(name, "", false, false, false, false, nil)
	}
	if err != nil {
		return nil, errors.Join(b.classify(err), l.Close())
	}
	return s, nil
}

func (s subscription) Receive(ctx context.Context) (none queue.Delivery[uint64], _ error) {
	select {
	case d, open := <-s.deliveries:
		return s.take(d, open)
	case <-ctx.Done():
	}
	// A broker that is stalled or has silently gone must not pass for an empty queue.
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		if err := s.ping(); err != nil {
			return none, err
		}
	}
	select {
	case d, open := <-s.deliveries:
		return s.take(d, open)
	default:
		return none, ctx.Err()
	}
}

func (s subscription) take(d amqp.Delivery, open bool) (none queue.Delivery[uint64], _ error) {
	if !open {
		return none, s.classify(s.cause(errors.New("the subscription was cancelled")))
	}
	return queue.Delivery[uint64]{ID: d.MessageId, Body: d.Body, Receipt: d.DeliveryTag}, nil
}

// Acknowledge waits for the broker, which would drop what it had not yet read if this process died.
func (s subscription) Acknowledge(_ context.Context, tags []uint64) error {
	if err := s.channel.Ack(tags[len(tags)-1], true); err != nil {
		return s.classify(s.cause(err))
	}
	return s.ping()
}

// ping returns once the broker has dealt with all that was sent before.
func (s subscription) ping() error {
	if err := s.channel.Qos(s.prefetch, 0, false); err != nil {
		return s.classify(s.cause(err))
	}
	return nil
}
