package catalog

import (
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/kafkaitem"
	"github.com/tranche-dev/tranche/runner/record"
)

func kafkaSchema(o options.KafkaReader) (*record.Schema, error) {
	decoder, err := kafkaitem.NewDecoder(o)
	if err != nil {
		return nil, err
	}
	return decoder.Schema(), nil
}
