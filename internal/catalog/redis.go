package catalog

import (
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner/record"
)

func redisSchema(options.RedisReader) (*record.Schema, error) { return nil, nil }

func checkRedis(options.RedisWriter) error { return nil }
