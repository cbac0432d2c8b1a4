package kafka

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tranche-dev/tranche/internal/connect/endpoint"
)

// topicLayout is where a topic is now. A topic that is made again gets another id.
type topicLayout struct {
	id      [16]byte
	leaders map[int32]int32
	// brokers is set even if the topic is not there.
	brokers int
}

// describeTopic goes past the client's cache, and never makes the topic.
func describeTopic(ctx context.Context, client *kgo.Client, name string) (topicLayout, error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &name}}
	response, err := request.RequestWith(ctx, client)
	if err != nil {
		return topicLayout{}, err
	}
	found := topicLayout{leaders: map[int32]int32{}, brokers: len(response.Brokers)}
	for _, topic := range response.Topics {
		if err := kerr.ErrorForCode(topic.ErrorCode); err != nil {
			return found, fmt.Errorf("the topic %s: %w", name, err)
		}
		found.id = topic.TopicID
		for _, partition := range topic.Partitions {
			if partition.Leader < 0 {
				return found, fmt.Errorf("the topic %s: %w", name, kerr.LeaderNotAvailable)
			}
			found.leaders[partition.Partition] = partition.Leader
		}
	}
	return found, nil
}

func topicSettings(ctx context.Context, client *kgo.Client, name string) (map[string]string, error) {
	described, err := kadm.NewClient(client).DescribeTopicConfigs(ctx, name)
	settings := map[string]string{}
	for _, topic := range described {
		err = errors.Join(err, topic.Err)
		for _, setting := range topic.Configs {
			settings[setting.Key] = setting.MaybeValue()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the settings of the topic %s: %w", name, err)
	}
	return settings, nil
}

// insist repeats a few requests while the cluster's answer is "not yet", as after an election or just after a topic is made.
func insist(ctx context.Context, try func() error) error {
	for tries, began := 1, time.Now(); ; tries++ {
		err := try()
		notYet := kerr.IsRetriable(err) || errors.Is(err, errCompacted)
		if !notYet || time.Since(began) > endpoint.ConnectTimeout && tries > 5 || !backOff(ctx, tries) {
			return err
		}
	}
}

// backOff waits longer after each try, and reports whether there is time for another.
func backOff(ctx context.Context, tries int) bool {
	longest := min(time.Duration(tries*tries)*10*time.Millisecond, time.Second)
	select {
	case <-time.After(rand.N(longest)): //nolint:gosec // Jitter is no secret.
		return true
	case <-ctx.Done():
		return false
	}
}

// lasting marks an error that no retry will mend.
type lasting struct{ error }

func (e lasting) Unwrap() error { return e.error }
