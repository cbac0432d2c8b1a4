package catalog

import (
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner/record"
)

func kafkaSchema(options.KafkaReader) (*record.Schema, error) { return nil, nil }
