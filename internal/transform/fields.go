// Package transform sorts, joins, groups and changes records on their way from a reader to the writers.
package transform

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

// Processor is a processor of records.
type Processor = runner.Processor[record.Record, record.Record]

// Drop returns a processor that removes fields, and the schema of its results.
func Drop(names []options.FieldName, item *record.Schema) (Processor, *record.Schema, error) {
	dropped := make([]bool, item.Len())
	for _, name := range names {
		slot, err := item.Find(string(name))
		if err != nil {
			return nil, nil, err
		}
		dropped[slot] = true
	}
	var fields []record.Field
	var kept []int
	for slot, field := range item.Fields() {
		if !dropped[slot] {
			fields, kept = append(fields, field), append(kept, slot)
		}
	}
	if len(kept) == 0 {
		return nil, nil, errors.New("no field would be left")
	}
	result := record.NewSchema(fields...)
	slabs := sync.Pool{New: func() any { return new(record.Slab) }} // Several chunks may be processed at once.
	return func(_ context.Context, in record.Record) (record.Record, bool, error) {
		slab := slabs.Get().(*record.Slab)
		in, values := in.As(item), slab.Take(len(kept))
		slabs.Put(slab)
		for i, slot := range kept {
			values[i] = in.Values[slot]
		}
		return record.Record{Schema: result, Values: values, Origin: in.Origin}, true, nil
	}, result, nil
}

// Rename returns a processor that renames fields all at once, and the schema of its results.
func Rename(renames []options.Rename, item *record.Schema) (Processor, *record.Schema, error) {
	fields := slices.Clone(item.Fields())
	for _, rename := range renames {
		slot, err := item.Find(string(rename.From))
		if err != nil {
			return nil, nil, err
		}
		if fields[slot].Name != string(rename.From) {
			return nil, nil, fmt.Errorf("%q is renamed twice", rename.From)
		}
		fields[slot].Name = string(rename.To)
	}
	result := record.NewSchema(fields...)
	for slot, field := range fields {
		if first, _ := result.Index(field.Name); first != slot {
			return nil, nil, fmt.Errorf("two fields would be named %q; drop one first", field.Name)
		}
	}
	return func(_ context.Context, in record.Record) (record.Record, bool, error) {
		in = in.As(item)
		in.Schema = result
		return in, true, nil
	}, result, nil
}
