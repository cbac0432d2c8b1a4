package compile

import (
	"context"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/kafkaitem"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/kafka"
	"github.com/tranche-dev/tranche/runner/record"
)

func newKafkaWriter(cluster *kafka.Cluster, o options.KafkaWriter, items record.Source, env connector.Env) (Writer, error) {
	return kafka.NewWriter(cluster, o, items, env), nil
}

// topicTarget names a writer's topic, as far as that is known at the launch.
func (b *builder) topicTarget(writer *options.KafkaWriter) string {
	return "the topic " + b.known(options.Setting{Kind: options.IsTemplate, Text: string(writer.Topic)})
}

func (b *builder) topicHasHadMessages(ctx context.Context, writer *options.KafkaWriter) (bool, error) {
	topic, err := b.env().Text(ctx, writer.Topic)
	if err != nil {
		return false, err
	}
	return using(b, writer.Connection, client(kafka.Open), func(c *kafka.Cluster) (bool, error) { return c.HasHadMessages(ctx, topic) })
}

// kafkaParser reads a rejected message's value.
func kafkaParser(o options.KafkaReader) textParser {
	return func(header, text string) (record.Record, error) {
		decoder, err := kafkaitem.NewDecoder(o)
		if err != nil {
			return record.Record{}, err
		}
		return decoder.Parse(header, text)
	}
}
