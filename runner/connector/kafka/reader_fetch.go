package kafka

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tranche-dev/tranche/internal/failure"
)

const (
	// pageBytes bounds a fetch, unless its first batch is larger. A reader holds two.
	pageBytes       = 1 << 20
	fetchWaitMillis = 500
	// mostEmptyFetches allows for a broker that has to get old messages from another store.
	mostEmptyFetches = 120
)

// page is what one fetch has brought.
type page struct {
	batches []kmsg.RecordBatch
	err     error
}

// fetchAll sends what is left of a place, one partition after the other. That order is the same in every
// attempt, which a resumed sort needs, and the ids of items.
func (s *source) fetchAll(ctx context.Context, p place, to chan<- page) {
	for i := range p.Ends {
		for offset := p.Next[i]; offset < p.Ends[i]; {
			var next page
			next.err = failure.Guard(func() (err error) { next.batches, err = s.fetch(ctx, p.number(i), offset); return err })
			select {
			case to <- next:
			case <-ctx.Done():
				return
			}
			if next.err != nil {
				return
			}
			offset = endOf(&next.batches[len(next.batches)-1])
		}
	}
}

// fetch returns batches that reach beyond an offset.
func (s *source) fetch(ctx context.Context, partition int32, offset int64) ([]kmsg.RecordBatch, error) {
	leader := s.leaders[partition]
	asked := kmsg.NewFetchRequestTopicPartition()
	asked.Partition, asked.FetchOffset, asked.CurrentLeaderEpoch, asked.PartitionMaxBytes = partition, offset, leader.LeaderEpoch, pageBytes
	request := kmsg.NewPtrFetchRequest()
	request.IsolationLevel, request.MinBytes, request.MaxBytes, request.MaxWaitMillis = readCommitted, 1, pageBytes, fetchWaitMillis
	request.Topics = []kmsg.FetchRequestTopic{{Topic: s.Topic, TopicID: s.uuid(), Partitions: []kmsg.FetchRequestTopicPartition{asked}}}
	for range mostEmptyFetches {
		reply, err := request.RequestWith(ctx, s.connection.Broker(int(leader.Leader)))
		if err == nil {
			err = kerr.ErrorForCode(reply.ErrorCode)
		}
		if err != nil {
			return nil, s.refusal(err)
		} else if len(reply.Topics) == 0 || len(reply.Topics[0].Partitions) == 0 { // A quota is used up, and the client waits.
			continue
		}
		got := &reply.Topics[0].Partitions[0]
		if err := kerr.ErrorForCode(got.ErrorCode); err != nil {
			return nil, s.refusal(fmt.Errorf("partition %d, offset %d: %w", partition, offset, err))
		}
		batches, err := committedBatches(got.RecordBatches, got.AbortedTransactions)
		if err != nil {
			return nil, fmt.Errorf("topic %s: partition %d: %w", s.Topic, partition, err)
		} else if len(batches) > 0 && endOf(&batches[len(batches)-1]) > offset {
			return batches, nil
		}
	}
	return nil, s.refusal(errors.New("the broker sends none of the messages that it has"))
}
