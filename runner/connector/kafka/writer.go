package kafka

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/dryrun"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

// defaultMessageLimit is Kafka's own default for max.message.bytes.
const defaultMessageLimit = 1048588

// Writer sends a message an item. It is [runner.Transactional]. In a step whose
// checkpoint is elsewhere it sends without a transaction, and so at least once.
type Writer struct {
	cluster *Cluster
	options options.KafkaWriter
	source  record.Source
	env     connector.Env

	messages messageMaker
	state    writerState
	// direct is made for the first write outside a transaction.
	direct *kgo.Client
}

// writerState tells the topic from a later one of the same name.
type writerState struct {
	Topic string `json:"topic"`
	ID    string `json:"id"`
}

// NewWriter returns a writer to a topic that exists.
func NewWriter(cluster *Cluster, o options.KafkaWriter, source record.Source, env connector.Env) *Writer {
	return &Writer{cluster: cluster, options: o, source: source, env: env}
}

// Store implements [runner.Transactional].
func (w *Writer) Store() runner.Store { return w.cluster.store }

// Open implements [runner.Stream].
func (w *Writer) Open(ctx context.Context, state runner.State) error {
	topic, err := w.env.Text(ctx, w.options.Topic)
	if err != nil {
		return fmt.Errorf("topic: %w", err)
	}
	if w.messages, err = newMessageMaker(topic, w.options, w.source.Schema(), w.env); err != nil {
		return err
	}
	if err := insist(ctx, func() error { return w.inspect(ctx, topic) }); err != nil {
		return w.explain(err)
	}
	var was writerState
	if state != nil {
		if err := json.Unmarshal(state, &was); err != nil {
			return err
		}
	}
	if was.Topic == topic && was.ID != w.state.ID {
		return topicLost(ctx, topic)
	}
	return nil
}

func topicLost(ctx context.Context, topic string) error {
	return runner.WithReason(runner.ReasonCheckpointLost, fmt.Errorf("the topic %s has been deleted with what the step had sent; "+
		"once it is there again, send everything with restartFrom: %s", topic, runner.StepFrom(ctx).Name))
}

// inspect finds out which messages the topic would refuse. The broker would only fail their whole transaction.
func (w *Writer) inspect(ctx context.Context, topic string) error {
	client, err := w.cluster.common()
	if err != nil {
		return err
	}
	found, err := describeTopic(ctx, client, topic)
	if errors.Is(err, kerr.UnknownTopicOrPartition) {
		return lasting{fmt.Errorf("the topic %s does not exist; create it first, with the partitions and retention that it needs", topic)}
	} else if err != nil {
		return err
	}
	settings, err := topicSettings(ctx, client, topic)
	if err != nil && !errors.As(err, new(*kadm.AuthError)) {
		return err
	}
	limit, err := strconv.Atoi(settings["max.message.bytes"])
	if err != nil {
		limit = defaultMessageLimit
	}
	w.messages.compacted = strings.Contains(settings["cleanup.policy"], "compact")
	if w.messages.compacted && w.options.Key == "" {
		return lasting{fmt.Errorf("the topic %s is compacted, so its messages need a key", topic)}
	}
	w.state, w.messages.limit = writerState{topic, hex.EncodeToString(found.id[:])}, min(limit, largestBatch)
	w.cluster.store.setBatchLimit(topic, int32(w.messages.limit))
	return nil
}

func (w *Writer) explain(err error) error {
	if errors.Is(err, kerr.TopicAuthorizationFailed) {
		err = fmt.Errorf("the user needs the right Write on the topic %s: %w", w.messages.topic, err)
	}
	return w.cluster.store.classify(err)
}

// Write implements [runner.Writer]. In a dry run it only finds the bad items.
func (w *Writer) Write(ctx context.Context, items []record.Record) error {
	messages, err := w.messages.of(ctx, items)
	if err != nil || len(messages) == 0 || dryrun.On(ctx) {
		return err
	}
	if tx, ok := runner.TxFrom(ctx, w.Store()).(*messageTx); ok {
		tx.messages = append(tx.messages, messages...)
		return nil
	}
	if w.direct == nil {
		if w.direct, err = w.cluster.store.producerClient(kgo.RecordPartitioner(javaPartitioner())); err != nil {
			return err
		}
	}
	bounded, cancel := context.WithTimeout(ctx, transactionTimeout)
	defer cancel()
	if err := produceAll(bounded, w.direct, messages); err != nil {
		return errors.Join(w.explain(err), w.Close())
	}
	return nil
}

// Save implements [runner.Stream]. A retry's new client would go on in a topic that was made again.
func (w *Writer) Save(ctx context.Context) (runner.State, error) {
	client, err := w.cluster.common()
	if err != nil {
		return nil, err
	}
	found, err := describeTopic(ctx, client, w.state.Topic)
	switch {
	case errors.Is(err, kerr.UnknownTopicOrPartition), err == nil && hex.EncodeToString(found.id[:]) != w.state.ID:
		return nil, topicLost(ctx, w.state.Topic)
	case err != nil:
		return nil, w.explain(err)
	}
	return json.Marshal(w.state)
}

// Close implements [runner.Stream].
func (w *Writer) Close() error {
	if w.direct != nil {
		w.direct.Close()
		w.direct = nil
	}
	return nil
}

// HasHadMessages reports whether any were sent to a topic, committed or not. Those that have expired
// count, since its consumers have had them. One that does not exist has had none.
func (c *Cluster) HasHadMessages(ctx context.Context, topic string) (bool, error) {
	client, err := c.common()
	if err != nil {
		return false, err
	}
	ends, err := kadm.NewClient(client).ListEndOffsets(ctx, topic)
	if err := errors.Join(err, ends.Error()); errors.Is(err, kerr.UnknownTopicOrPartition) {
		return false, nil
	} else if err != nil {
		return false, c.classify(fmt.Errorf("the topic %s: %w", topic, err))
	}
	for _, end := range ends[topic] {
		if end.Offset > 0 {
			return true, nil
		}
	}
	return false, nil
}
