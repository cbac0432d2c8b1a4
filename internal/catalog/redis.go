package catalog

import (
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/keyvalue"
	"github.com/tranche-dev/tranche/runner/record"
)

func redisSchema(o options.RedisReader) (*record.Schema, error) { return keyvalue.Schema(o) }

func checkRedis(o options.RedisWriter) error {
	if o.Type == options.RedisHash && o.Text != "" {
		return &OptionError{"text", "does nothing with type: Hash"}
	}
	if _, err := keyvalue.Expiry(o); err != nil {
		return &OptionError{"expireAfter", err.Error()}
	}
	return nil
}
