// Package rejects gives a step's rejects the form in which people edit them, finds the files
// that hold them, and reads mended copies back in.
package rejects

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/file/output"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

// Form says how a step's items stand in its rejects. A record is an object of the item's fields or,
// if the reader could not make an item of it, the text that it read.
type Form struct {
	// Schema is the items', unless only the input can tell. Fields are those that the reader declares.
	Schema *record.Schema
	Fields []fieldspec.Field
	// Layouts take the place of Fields where each record names its own.
	Layouts map[string][]fieldspec.Field
	// Scaled names the fields whose point the input leaves out.
	Scaled []string
	// Quoted says that the input tells strings from other values, as JSON does.
	Quoted bool
	// Untyped says that it has no types beyond those of JSON.
	Untyped bool
	// Parse reads a text as the reader would, under a header. Without it, a record is given as its fields if that can be done.
	Parse func(header, text string) (record.Record, error)
}

// unknownTypes stands for those of a reject that format 1 has written.
const unknownTypes = `"unknown"`

// Line is a reject as its file holds it, with what it takes to read it back.
type Line struct {
	runner.Reject
	// Header names the columns of a record that is text.
	Header string `json:"header,omitempty"`
	// Types are those of the record's values that JSON does not show, and Text is what it was made from, if it is not that itself.
	Types json.RawMessage `json:"types,omitempty"`
	Text  string          `json:"text,omitempty"`
	ID    runner.RejectID `json:"id,omitzero"`
}

// Line describes a reject.
func (f Form) Line(reject runner.Reject) Line {
	line := Line{Reject: reject, ID: reject.Name}
	switch item := reject.Item.(type) {
	case record.Record:
		line.Record, line.Types = f.spell(item)
	case error:
		line.Header = failure.ItemOf(item).Header
		if partial, ok := errors.AsType[*fieldspec.PartialError](item); ok && f.Parse == nil {
			read, whole := partial.Split()
			_, line.Types = f.spell(read)
			line.Record, _ = f.spell(whole)
			line.Text = runner.InputOf(item)
		}
	}
	return line
}

// NewWriter returns the writer of a step's rejects. Its file exists only if there are some.
func (f Form) NewWriter(o options.Rejects, env connector.Env) *output.Writer[runner.Reject] {
	appendLine := func(_ context.Context, to []byte, reject runner.Reject) ([]byte, error) {
		buffer := bytes.NewBuffer(to)
		err := newEncoder(buffer).Encode(f.Line(reject))
		return buffer.Bytes(), err
	}
	return output.NewWriter(output.Target{Connection: o.Connection, Path: o.Path, Rejects: true}, env,
		func() (output.Layout[runner.Reject], error) {
			return output.Layout[runner.Reject]{Item: appendLine}, nil
		})
}

func (f Form) spell(item record.Record) (object, types json.RawMessage) {
	if shape := shapeOfObject(item, f.Schema, f.Quoted); !shape.IsNull() {
		types = shape.AppendJSON(nil)
	}
	return withoutAbsent(item).AppendJSON(nil), types
}

func isText(reject Line) bool { return bytes.HasPrefix(reject.Record, []byte(`"`)) }

// ErrNoHeader says that a text cannot be read without the header of its file.
var ErrNoHeader = errors.New(`an earlier release wrote it without the header of its file; add that line under the key "header"`)

// lacks says what an edit that has been read holds too little of, however its record is mended.
func (f Form) lacks(e *edit) string {
	switch {
	case errors.Is(e.err, ErrNoHeader):
		return e.err.Error()
	case string(e.Types) == unknownTypes && f.Schema == nil && !f.Untyped:
		return "an earlier release wrote it without the types of its values; mend the input, and load it again"
	}
	return ""
}

// read makes an item of a reject's record.
func (f Form) read(reject Line) (record.Record, error) {
	if isText(reject) {
		var text string
		if err := json.Unmarshal(reject.Record, &text); err != nil {
			return record.Record{}, err
		}
		if f.Parse == nil {
			return record.Record{}, fmt.Errorf("this text cannot be read by itself; write the record as an object%s", f.listFields())
		}
		return f.Parse(reject.Header, text)
	}
	var shape record.Value
	if reject.Types != nil {
		var err error
		if shape, err = record.DecodeJSON(string(reject.Types)); err != nil {
			return record.Record{}, fmt.Errorf("types: %w", err)
		}
	}
	if !bytes.HasPrefix(reject.Record, []byte("{")) {
		return record.Record{}, fmt.Errorf("the record must be an object%s", f.listFields())
	}
	if err := f.checkPoints(reject.Record); err != nil {
		return record.Record{}, err
	}
	if f.Layouts != nil {
		var named struct{ Layout string }
		_ = json.Unmarshal(reject.Record, &named) // Reading the object reports its faults.
		f.Fields = f.Layouts[named.Layout]
	}
	return readObject(reject.Record, shape, f.Schema, f.readField)
}

// bareDigits matches a member of an object that is a string of digits, perhaps with a sign.
var bareDigits = regexp.MustCompile(`"([^"]*)"\s*:\s*"\s*([-+]?\d+)\s*"`)

// checkPoints refuses digits that may be the input's, whose point is left out, or the number itself.
func (f Form) checkPoints(object json.RawMessage) error {
	for _, member := range bareDigits.FindAllStringSubmatch(string(object), -1) {
		if slices.Contains(f.Scaled, member[1]) {
			return fmt.Errorf("field %q: %q is ambiguous, as the input leaves out the point; give the number itself, without quotes", member[1], member[2])
		}
	}
	return nil
}

func (f Form) listFields() string {
	if f.Schema == nil {
		return " of its fields"
	}
	return fmt.Sprintf(" with the keys %q", f.Schema.Names())
}

// readField holds a value to what the reader declares. People type it as the input would, or as the rejects do.
func (f Form) readField(raw json.RawMessage, shape record.Value, field record.Field) (record.Value, error) {
	value, err := readValue(raw, shape, field, f.Quoted)
	at := slices.IndexFunc(f.Fields, func(declared fieldspec.Field) bool { return declared.Name == field.Name })
	if at < 0 {
		return value, err
	}
	var text string
	isString := json.Unmarshal(raw, &text) == nil && raw[0] == '"'
	isNumber := field.Type == record.Int || field.Type == record.Decimal || field.Type == record.Float
	switch declared := f.Fields[at]; {
	case isString && (err != nil || isNumber):
		declared.Doubt()
		return declared.Parse(text)
	case err != nil:
		return value, err
	case value.IsNull(), isString && field.Type == record.String:
		if checked, err := declared.Convert(value); err != nil || !checked.Equal(value) {
			return checked, err
		}
	}
	return value, nil
}

// schemaOf returns one that fits all the items, if the reader declares none.
func (f Form) schemaOf(items []record.Record) *record.Schema {
	if f.Schema != nil {
		return f.Schema
	}
	var fields []record.Field
	slots, irregular := map[string]int{}, map[string]bool{}
	for _, item := range items {
		for i, own := range item.Schema.Fields() {
			if _, known := slots[own.Name]; !known {
				slots[own.Name], fields = len(fields), append(fields, record.Field{Name: own.Name})
			}
			field, value := &fields[slots[own.Name]], item.Values[i]
			if !value.IsNull() {
				own.Type = value.Type()
			}
			if field.Type == record.Null && own.Type != record.Dynamic {
				field.Type = own.Type
			} else if own.Type != field.Type && !value.IsNull() {
				field.Type = record.Dynamic
			}
			irregular[own.Name] = !noteElements(field, value) || irregular[own.Name]
		}
	}
	for i := range fields {
		if field := &fields[i]; field.Type == record.Null || f.Quoted && f.Untyped {
			*field = record.Field{Name: field.Name, Type: record.Dynamic}
		} else if irregular[field.Name] {
			field.Elements = nil
		}
	}
	return record.NewSchema(fields...)
}

// noteElements gives a field the schema of its objects, and reports whether they all have the same keys.
func noteElements(field *record.Field, value record.Value) bool {
	values := []record.Value{value}
	if value.Type() == record.List {
		values = value.List()
	}
	for _, value := range values {
		if value.Type() != record.Object {
			continue
		}
		if field.Elements == nil {
			field.Elements = value.Object().Schema
		}
		if !slices.Equal(field.Elements.Names(), value.Object().Schema.Names()) {
			return false
		}
	}
	return true
}
