package kafka

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tranche-dev/tranche/runner"
)

// What ListOffsets takes in place of a time, and the isolation level that hides open and aborted transactions.
const (
	atEnd, atStart = -1, -2
	readCommitted  = 1
)

// source is a topic as its cluster described it at one moment. Every request names the leader's epoch of
// that moment, so a partition that has changed hands, and may have lost messages, is looked at anew.
type source struct {
	*Cluster
	connection *kgo.Client
	identity
	// leaders are by partition.
	leaders []kmsg.MetadataResponseTopicPartition
}

// identity tells a topic from one of the same name, elsewhere or earlier.
type identity struct {
	Topic     string `json:"topic,omitempty"`
	TopicID   string `json:"topicId,omitempty"`
	ClusterID string `json:"clusterId,omitempty"`
}

func (i identity) uuid() (id [16]byte) {
	decoded, _ := base64.RawURLEncoding.DecodeString(i.TopicID) // It was encoded here.
	copy(id[:], decoded)
	return id
}

// describe returns a source, whose connection the caller closes.
func (c *Cluster) describe(ctx context.Context, topic string) (_ *source, err error) {
	s := &source{Cluster: c, identity: identity{Topic: topic}}
	if s.connection, err = c.client(); err != nil {
		return nil, err
	}
	if err := s.findLeaders(ctx); err != nil {
		s.connection.Close()
		return nil, err
	}
	return s, nil
}

func (s *source) findLeaders(ctx context.Context) error {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &s.Topic}}
	reply, err := request.RequestWith(ctx, s.connection)
	if err == nil && len(reply.Topics) != 1 {
		err = errors.New("the broker did not describe the topic")
	}
	if err != nil {
		return s.classify(err)
	}
	found := reply.Topics[0]
	switch err := kerr.ErrorForCode(found.ErrorCode); {
	case errors.Is(err, kerr.UnknownTopicOrPartition):
		return fmt.Errorf("the cluster has no topic %q; create it, or correct the name", s.Topic)
	case err != nil:
		return s.refusal(err)
	}
	if reply.ClusterID != nil {
		s.ClusterID = *reply.ClusterID
	}
	if found.TopicID != [16]byte{} {
		s.TopicID = base64.RawURLEncoding.EncodeToString(found.TopicID[:])
	}
	s.leaders = slices.SortedFunc(slices.Values(found.Partitions),
		func(a, b kmsg.MetadataResponseTopicPartition) int { return int(a.Partition - b.Partition) })
	return nil
}

// refusal classifies an error about a topic that was there. If it is gone, or its log has moved, the next look says so.
func (s *source) refusal(cause error) error {
	err := s.classify(fmt.Errorf("topic %s: %w", s.Topic, cause))
	switch {
	case errors.Is(cause, kerr.TopicAuthorizationFailed):
		return fmt.Errorf("%w; the user needs the right to read the topic", err)
	case kerr.IsRetriable(cause), errors.Is(cause, kerr.OffsetOutOfRange):
		return runner.Transient(err)
	}
	return err
}

// errUnanswered is for a reply that leaves out a partition.
var errUnanswered = errors.New("the broker has not answered for every partition")

// offsets returns where a place's partitions are at a time, or -1 for those that have no committed message since.
func (s *source) offsets(ctx context.Context, p *place, millis int64) ([]int64, error) {
	if len(p.Next) == 0 {
		return nil, nil
	}
	asked := kmsg.ListOffsetsRequestTopic{Topic: s.Topic}
	for i := range p.Next {
		one := kmsg.NewListOffsetsRequestTopicPartition()
		one.Partition, one.Timestamp, one.CurrentLeaderEpoch = p.number(i), millis, s.leaders[p.number(i)].LeaderEpoch
		asked.Partitions = append(asked.Partitions, one)
	}
	request := kmsg.NewPtrListOffsetsRequest()
	request.IsolationLevel, request.Topics = readCommitted, []kmsg.ListOffsetsRequestTopic{asked}
	reply, err := request.RequestWith(ctx, s.connection)
	if err != nil {
		return nil, s.refusal(err)
	}
	offsets, answered := make([]int64, len(p.Next)), 0
	for _, topic := range reply.Topics {
		for _, one := range topic.Partitions {
			if err := kerr.ErrorForCode(one.ErrorCode); err != nil {
				return nil, s.refusal(err)
			}
			offsets[one.Partition-p.First] = one.Offset
			answered++
		}
	}
	if answered < len(offsets) {
		return nil, s.refusal(errUnanswered)
	}
	return offsets, nil
}

// agreed returns how far each of a place's logs is still the one that was read. A leader that lacked the last
// messages gives their offsets to others, but under a later epoch.
func (s *source) agreed(ctx context.Context, p *place) ([]int64, error) {
	asked, agreed := kmsg.OffsetForLeaderEpochRequestTopic{Topic: s.Topic}, slices.Clone(p.Next)
	for i, epoch := range p.Epochs {
		one := kmsg.NewOffsetForLeaderEpochRequestTopicPartition()
		one.Partition, one.LeaderEpoch, one.CurrentLeaderEpoch = p.number(i), epoch, s.leaders[p.number(i)].LeaderEpoch
		switch {
		case epoch == noEpoch || one.CurrentLeaderEpoch == noEpoch:
		case epoch > one.CurrentLeaderEpoch: // The whole cluster has gone back, as to a backup.
			agreed[i] = unknownOffset
		default:
			asked.Partitions = append(asked.Partitions, one)
		}
	}
	if len(asked.Partitions) == 0 {
		return agreed, nil
	}
	request := kmsg.NewPtrOffsetForLeaderEpochRequest()
	request.ReplicaID, request.Topics = -1, []kmsg.OffsetForLeaderEpochRequestTopic{asked}
	reply, err := request.RequestWith(ctx, s.connection)
	if err != nil {
		return nil, s.refusal(err)
	}
	answered := 0
	for _, topic := range reply.Topics {
		for _, one := range topic.Partitions {
			if err := kerr.ErrorForCode(one.ErrorCode); err != nil {
				return nil, s.refusal(err)
			}
			if answered++; one.EndOffset >= 0 {
				agreed[one.Partition-p.First] = min(agreed[one.Partition-p.First], one.EndOffset)
			}
		}
	}
	if answered < len(asked.Partitions) {
		return nil, s.refusal(errUnanswered)
	}
	return agreed, nil
}
