package fieldspec

import (
	"errors"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

// PartialError is the fault of a record whose other fields could be read, which
// tells groupBy the group that it belongs to. It reads as the first field's error.
type PartialError struct {
	record record.Record
	unread []int
	// given holds what the input had for some of the unread fields, by slot.
	given map[int]record.Value
	err   error
}

// With adds a field's error to those of its record, which are nil at first.
// The caller goes on to fill in the record's other values.
func (e *PartialError) With(schema *record.Schema, values []record.Value, slot int, err error) *PartialError {
	if e == nil {
		e = &PartialError{record: record.Record{Schema: schema, Values: values}, given: map[int]record.Value{}, err: err}
	}
	e.unread = append(e.unread, slot)
	if bad, ok := errors.AsType[*valueError](err); ok {
		e.given[slot] = bad.given.Detach()
	}
	return e
}

// OrNil returns e as an error that is nil if e is.
func (e *PartialError) OrNil() error {
	if e == nil {
		return nil
	}
	return e
}

func (e *PartialError) Error() string { return e.err.Error() }
func (e *PartialError) Unwrap() error { return e.err }

// Get returns the named field's value, if it could be read.
func (e *PartialError) Get(name string) (record.Value, bool) {
	slot, known := e.record.Schema.Index(name)
	if !known || slices.Contains(e.unread, slot) {
		return record.Value{}, false
	}
	return e.record.Values[slot], true
}

// Split returns the fields that could be read, and the whole record with what the input has in the others.
// That lacks a field whose value is not known.
func (e *PartialError) Split() (read, whole record.Record) {
	var good, all []record.Field
	for slot, field := range e.record.Schema.Fields() {
		value, known := e.given[slot]
		if !slices.Contains(e.unread, slot) {
			value, known = e.record.Values[slot], true
			good, read.Values = append(good, field), append(read.Values, value)
		}
		if known {
			all, whole.Values = append(all, field), append(whole.Values, value)
		}
	}
	read.Schema, whole.Schema = record.NewSchema(good...), record.NewSchema(all...)
	return read, whole
}

// valueError is the fault of a value, which it keeps for the rejects.
type valueError struct {
	error
	given record.Value
}

func (e *valueError) Unwrap() error { return e.error }

// BadValue marks err as the fault of a field's value, which the rejects show as that text, unless it is marked already.
func BadValue(text string, err error) error {
	if _, marked := errors.AsType[*valueError](err); marked {
		return err
	}
	return &valueError{err, record.StringValue(text)}
}

// BadRecord marks err as the fault of the record whose text is raw, unless it is the fault of the whole input.
func BadRecord(raw string, err error) error {
	if IsAmbiguous(err) {
		return err
	}
	return runner.BadInput(strings.Clone(strings.TrimRight(raw, "\r\n")), err)
}
