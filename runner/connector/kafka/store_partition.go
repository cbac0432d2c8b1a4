package kafka

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// storedPartition reads a partition of a checkpoint topic at any offset, without the wait that a consumer's seek costs.
type storedPartition struct {
	leader  *kgo.Broker
	topic   string
	topicID [16]byte
	number  int32
}

// errCompacted says that a record which was pointed to has since given way to a later one.
var errCompacted = errors.New("a checkpoint is no longer where it was")

// end returns the offset after the last record. A new leader gives none until it is sure of it.
func (p storedPartition) end(ctx context.Context) (int64, error) {
	const latest = -1
	asked := kmsg.NewListOffsetsRequestTopicPartition()
	asked.Partition, asked.Timestamp = p.number, latest
	request := kmsg.NewPtrListOffsetsRequest()
	request.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: p.topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{asked}}}
	response, err := request.RequestWith(ctx, p.leader)
	if err != nil {
		return 0, err
	}
	if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return 0, kerr.UnknownTopicOrPartition
	}
	answer := response.Topics[0].Partitions[0]
	return answer.Offset, kerr.ErrorForCode(answer.ErrorCode)
}

// fetch returns at least one batch, committed or not, with the markers that end transactions.
func (p storedPartition) fetch(ctx context.Context, from int64, mostBytes int32) (_ []*kgo.Record, next int64, err error) {
	asked := kmsg.NewFetchRequestTopicPartition()
	asked.Partition, asked.FetchOffset, asked.PartitionMaxBytes = p.number, from, mostBytes
	request := kmsg.NewPtrFetchRequest()
	request.MinBytes, request.MaxWaitMillis = 1, 100
	request.Topics = []kmsg.FetchRequestTopic{{Topic: p.topic, TopicID: p.topicID, Partitions: []kmsg.FetchRequestTopicPartition{asked}}}
	response, err := request.RequestWith(ctx, p.leader)
	if err != nil {
		return nil, from, err
	}
	if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return nil, from, cmp.Or(kerr.ErrorForCode(response.ErrorCode), error(kerr.UnknownTopicOrPartition))
	}
	fetched, next := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{KeepControlRecords: true, Offset: from},
		&response.Topics[0].Partitions[0], kgo.DefaultDecompressor(), nil)
	return fetched.Records, next, fetched.Err
}

// value returns that of the record which has an offset and a key.
func (p storedPartition) value(ctx context.Context, at entry) ([]byte, error) {
	records, _, err := p.fetch(ctx, at.offset, 1)
	if err != nil {
		return nil, err
	}
	if len(records) == 0 || records[0].Offset != at.offset || string(records[0].Key) != at.key {
		return nil, errCompacted
	}
	return records[0].Value, nil
}

// entry is a record without its value.
type entry struct {
	key    string
	offset int64
}

// commitScan finds a partition's committed records by their markers. Kafka's own
// way stops at the first open transaction, which would hide every later commit.
type commitScan struct {
	next int64
	// open holds the records of each producer's transaction that has not ended.
	open map[int64][]entry
}

func scanFrom(offset int64) commitScan { return commitScan{offset, map[int64][]entry{}} }

func (s *commitScan) advance(ctx context.Context, p storedPartition, end int64, committed func(entry)) error {
	for s.next < end {
		records, next, err := p.fetch(ctx, s.next, 1<<20)
		if err != nil {
			return err
		}
		if next == s.next { // This may no longer be the leader.
			return kerr.OffsetNotAvailable
		}
		for _, record := range records {
			s.take(record, committed)
		}
		s.next = next
	}
	return nil
}

func (s *commitScan) take(record *kgo.Record, committed func(entry)) {
	const commitMarker = 1 // After two bytes of version.
	switch {
	case record.Attrs.IsControl():
		if len(record.Key) >= 4 && binary.BigEndian.Uint16(record.Key[2:]) == commitMarker {
			for _, e := range s.open[record.ProducerID] {
				committed(e)
			}
		}
		delete(s.open, record.ProducerID)
	case record.Attrs.IsTransactional():
		s.open[record.ProducerID] = append(s.open[record.ProducerID], entry{string(record.Key), record.Offset})
	default:
		committed(entry{string(record.Key), record.Offset})
	}
}

// settled returns the offset before which every transaction has ended.
func (s *commitScan) settled() int64 {
	offset := s.next
	for _, entries := range s.open {
		offset = min(offset, entries[0].offset)
	}
	return offset
}
