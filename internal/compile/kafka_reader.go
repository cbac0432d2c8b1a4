package compile

import (
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/kafkaitem"
	"github.com/tranche-dev/tranche/runner/connector/kafka"
	"github.com/tranche-dev/tranche/runner/record"
)

var kafkaReader = followsFrom(client(kafka.Open), kafka.NewReader)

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
