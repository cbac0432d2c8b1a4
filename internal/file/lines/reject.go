package lines

import (
	"errors"
	"strings"

	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/connect/mapping"
	"github.com/tranche-dev/tranche/internal/file/textfile"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

// bad marks err as the fault of the record whose lines are raw, unless it is the fault of the whole input.
func (d *decoder) bad(raw string, err error) error {
	_, misread := errors.AsType[*textfile.EncodingError](err)
	switch {
	case misread || fieldspec.IsAmbiguous(err) || d.showing:
		return err
	case d.Legible == nil:
		return fieldspec.BadRecord(raw, err)
	}
	return runner.BadRecord(d.show(raw).AppendJSON(nil), err)
}

// show gives a record as it would have been read, with text for the values that could not be.
// If its lines make no record whose types are known, it gives a list of them.
func (d *decoder) show(raw string) record.Value {
	d.showing = true
	defer func() { d.showing = false }()
	var values []record.Value
	err := errors.ErrUnsupported
	if d.span == nil {
		values, err = d.single(raw)
	} else if d.Starts(raw, d.span.Start) && !d.mixed {
		values, err = d.gather(raw)
	}
	if err == nil {
		return withoutAbsent(record.ObjectValue(record.Record{Schema: d.Plan.Schema, Values: values}))
	}
	var all []record.Value
	for line := range strings.Lines(raw) {
		all = append(all, record.StringValue(d.Legible(line)))
	}
	return record.ListValue(all)
}

// shown stands for a cell that could not be read. A required one that is empty is absent, so that a replay asks for it.
func (d *decoder) shown(index int, err error) record.Value {
	if errors.Is(err, fieldspec.ErrRequired) {
		return record.AbsentValue()
	}
	return record.StringValue(d.ShowCell(index))
}

func withoutAbsent(value record.Value) record.Value {
	switch value.Type() {
	case record.List:
		return record.ListValue(mapping.Each(value.List(), withoutAbsent))
	case record.Object:
		var fields []record.Field
		var values []record.Value
		for i, member := range value.Object().Values {
			if !member.IsAbsent() {
				fields, values = append(fields, value.Object().Schema.Fields()[i]), append(values, withoutAbsent(member))
			}
		}
		return record.ObjectValue(record.Record{Schema: record.NewSchema(fields...), Values: values})
	default:
		return value
	}
}
