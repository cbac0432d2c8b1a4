package queue_test

import (
	"context"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/queue"
	"github.com/tranche-dev/tranche/runner/connector"
)

// stalledBroker has one message. When it wakes, it answers a ping a moment before it delivers that.
type stalledBroker struct {
	queue.Subscription[int]
	wakes    time.Time
	delivers <-chan time.Time
}

func (*stalledBroker) Prefetch(int) error { return nil }

func (b *stalledBroker) Receive(ctx context.Context) (d queue.Delivery[int], _ error) {
	select {
	case <-b.delivers:
		return d, nil
	case <-ctx.Done():
		time.Sleep(time.Until(b.wakes))
		return d, ctx.Err()
	}
}

func TestABrokerThatWakesLateDoesNotPassForAnEmptyQueue(t *testing.T) {
	const idleTimeout = 5 * time.Second
	for _, stall := range []time.Duration{0, idleTimeout / 2, idleTimeout, 3 * idleTimeout} {
		synctest.Test(t, func(t *testing.T) {
			broker := &stalledBroker{wakes: time.Now().Add(stall), delivers: time.After(stall + time.Millisecond)}
			subscribe := func(context.Context, string) (queue.Subscription[int], error) { return broker, nil }
			reader, err := queue.NewReader(subscribe, options.QueueReader{Queue: "q", IdleTimeout: "5s"}, connector.Env{})
			require.NoError(t, err)
			require.NoError(t, reader.Open(t.Context(), nil))
			_, err = reader.Read(t.Context())
			require.NoError(t, err, "after a stall of %s", stall)

			began := time.Now()
			_, err = reader.Read(t.Context())
			require.ErrorIs(t, err, io.EOF)
			assert.Equal(t, idleTimeout, time.Since(began))
		})
	}
}
