package catalog

import "github.com/tranche-dev/tranche/api/v1alpha1/options"

func checkKafka(options.KafkaWriter) error { return nil }
