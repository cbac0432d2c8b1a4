// Package keyvalue holds what both validation and the connector must know of Redis's options.
package keyvalue

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/runner/record"
)

// Schema checks a reader's options and returns the schema of its items, in which the key comes first.
func Schema(o options.RedisReader) (*record.Schema, error) {
	declared, err := fieldspec.Schema(o.Fields)
	if err != nil {
		return nil, err
	}
	if len(o.Fields) == 0 {
		value := record.Field{Name: "value", Type: record.String}
		if o.Type == options.RedisHash {
			value.Type = record.JSON
		}
		declared = record.NewSchema(value)
	}
	key := record.Field{Name: string(cmp.Or(o.KeyField, "key")), Type: record.String}
	if _, taken := declared.Index(key.Name); taken {
		return nil, fmt.Errorf("there is already a field %q; give the key another name in keyField", key.Name)
	}
	return record.NewSchema(append([]record.Field{key}, declared.Fields()...)...), nil
}

// Expiry returns how many milliseconds a writer's keys last, or zero if for ever.
func Expiry(o options.RedisWriter) (int64, error) {
	lasts := o.ExpireAfter.Or(0)
	if o.ExpireAfter != "" && lasts < time.Millisecond {
		return 0, errors.New("must lie between 1ms and 290 years")
	}
	return lasts.Milliseconds(), nil
}
