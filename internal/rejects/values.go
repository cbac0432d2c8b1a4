package rejects

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tranche-dev/tranche/runner/record"
)

// JSON does not tell a date from a string, nor a null from a key that the input lacked. A shape says what neither the JSON nor
// the job's fields do: it is a type's name, or an object or list of shapes, or null if there is nothing to say.
const (
	absentShape   = "absent"
	quotedShape   = "quoted"
	jsonNullShape = "json null"
)

func shapeOf(value record.Value, field, declared record.Field, quoted bool) record.Value {
	name := record.StringValue(value.Type().String())
	switch kind := value.Type(); {
	case value.IsAbsent():
		return record.StringValue(absentShape)
	case kind == record.Null && field.Type != declared.Type && field.Type < record.List && field.Type != record.Null:
		return record.StringValue(field.Type.String()) // It is the type of what a person may put there.
	case kind == record.Object:
		return shapeOfObject(value.Object(), declared.Elements, true)
	case kind == record.List:
		var shapes []record.Value
		for _, element := range value.List() {
			shapes = append(shapes, shapeOf(element, record.Field{}, record.Field{Elements: declared.Elements}, true))
		}
		if slices.ContainsFunc(shapes, func(shape record.Value) bool { return !shape.IsNull() }) {
			return record.ListValue(shapes)
		}
	case kind == record.String && value.IsQuoted() && !quoted:
		return record.StringValue(quotedShape)
	case kind == record.String && !value.IsQuoted() && quoted:
		return name
	case kind == record.JSON && value.Text() == "null":
		return record.StringValue(jsonNullShape)
	case kind != declared.Type && !slices.Contains([]record.Type{record.Null, record.String, record.Int, record.Bool}, kind):
		return name
	}
	return record.Value{}
}

func shapeOfObject(object record.Record, declared *record.Schema, quoted bool) record.Value {
	var fields []record.Field
	var shapes []record.Value
	for i, field := range object.Schema.Fields() {
		if shape := shapeOf(object.Values[i], field, fieldOf(declared, field.Name), quoted); !shape.IsNull() {
			fields, shapes = append(fields, field), append(shapes, shape)
		}
	}
	if shapes == nil {
		return record.Value{}
	}
	return record.ObjectValue(record.Record{Schema: record.NewSchema(fields...), Values: shapes})
}

func fieldOf(schema *record.Schema, name string) record.Field {
	if slot, ok := schema.Index(name); ok {
		return schema.Fields()[slot]
	}
	return record.Field{Name: name, Type: record.Dynamic}
}

func withoutAbsent(item record.Record) (present record.Record) {
	var fields []record.Field
	for i, field := range item.Schema.Fields() {
		if !item.Values[i].IsAbsent() {
			fields, present.Values = append(fields, field), append(present.Values, item.Values[i])
		}
	}
	present.Schema = record.NewSchema(fields...)
	return present
}

// valueReader reads one member of an object.
type valueReader func(raw json.RawMessage, shape record.Value, field record.Field) (record.Value, error)

func readNested(raw json.RawMessage, shape record.Value, field record.Field) (record.Value, error) {
	return readValue(raw, shape, field, true)
}

func readValue(raw json.RawMessage, shape record.Value, field record.Field, quoted bool) (record.Value, error) {
	kind, name := field.Type, ""
	if shape.Type() == record.String {
		name = shape.Text()
	}
	switch named, known := record.ParseType(name); {
	case name == jsonNullShape:
		return record.JSONValue(string(raw))
	case string(raw) == "null" && name == absentShape:
		return record.AbsentValue(), nil
	case string(raw) == "null":
		return record.Value{}, nil
	case name == quotedShape:
		kind, quoted = record.String, true
	case name != "" && known:
		kind, quoted = named, false
	}
	switch isScalar := raw[0] != '{' && raw[0] != '['; {
	case kind == record.JSON:
		return record.JSONValue(string(raw))
	case isScalar && (kind == record.List || kind == record.Object), !isScalar && kind < record.List:
		return record.Value{}, fmt.Errorf("%.80s is not of the type %s", raw, kind)
	case isScalar:
		return readScalar(raw, kind, quoted)
	case raw[0] == '[':
		return readList(raw, shape, field.Elements)
	}
	object, err := readObject(raw, shape, field.Elements, readNested)
	return record.ObjectValue(object), err
}

func readScalar(raw json.RawMessage, kind record.Type, quoted bool) (record.Value, error) {
	text := string(raw)
	if raw[0] == '"' {
		if err := json.Unmarshal(raw, &text); err != nil {
			return record.Value{}, err
		}
	} else if kind == record.Dynamic {
		return record.DecodeJSON(text)
	}
	switch {
	case kind == record.Bytes && text == "":
		return record.BytesValue(nil), nil
	case kind != record.String && kind != record.Dynamic:
		return record.Parse(kind, text)
	case quoted:
		return record.QuotedValue(text), nil
	}
	return record.StringValue(text), nil
}

func readList(raw json.RawMessage, shape record.Value, elements *record.Schema) (_ record.Value, err error) {
	var members []json.RawMessage
	if err := json.Unmarshal(raw, &members); err != nil {
		return record.Value{}, err
	}
	values, shapes := make([]record.Value, len(members)), make([]record.Value, len(members))
	if shape.Type() == record.List {
		if len(shape.List()) != len(members) {
			return record.Value{}, errors.New("the list has another length than its entry in types; give that one an entry for each element")
		}
		shapes = shape.List()
	}
	for i, member := range members {
		values[i], err = readNested(member, shapes[i], record.Field{Type: record.Dynamic, Elements: elements})
		if err != nil {
			return record.Value{}, fmt.Errorf("element %d: %w", i, err)
		}
	}
	return record.ListValue(values), nil
}

// readObject gives the object the declared schema, if there is one. A key that is missing or unknown is then most likely a slip.
func readObject(raw json.RawMessage, shape record.Value, declared *record.Schema, read valueReader) (object record.Record, _ error) {
	names, members, err := membersOf(raw)
	if err != nil {
		return object, err
	}
	var shapes record.Record
	if shape.Type() == record.Object {
		shapes = shape.Object()
	}
	for _, name := range names {
		if _, err := declared.Find(name); declared != nil && err != nil {
			return object, err
		}
	}
	if declared != nil {
		names = declared.Names()
	}
	for _, name := range shapes.Schema.Names() {
		if members[name] == nil && declared == nil {
			names = append(names, name)
		}
	}
	fields := make([]record.Field, len(names))
	for i, name := range names {
		own, _ := shapes.Get(name)
		member := members[name]
		if member == nil && own.Text() != absentShape {
			return object, fmt.Errorf("the record lacks %q; give null if it has no value", name)
		} else if member == nil {
			member = json.RawMessage("null")
		}
		fields[i] = fieldOf(declared, name)
		value, err := read(member, own, fields[i])
		if err != nil {
			return object, fmt.Errorf("field %q: %w", name, err)
		}
		if kind, named := record.ParseType(own.Text()); named && own.Type() == record.String {
			fields[i].Type = kind
		}
		object.Values = append(object.Values, value)
	}
	object.Schema = cmp.Or(declared, record.NewSchema(fields...))
	return object, nil
}

// membersOf takes valid JSON, and keeps the order of its keys.
func membersOf(object json.RawMessage) (names []string, members map[string]json.RawMessage, err error) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	members = map[string]json.RawMessage{}
	_, err = decoder.Token()
	for err == nil && decoder.More() {
		key, _ := decoder.Token()
		name, _ := key.(string)
		if members[name] != nil {
			return nil, nil, fmt.Errorf("the key %q is there twice", name)
		}
		var member json.RawMessage
		err = decoder.Decode(&member)
		names, members[name] = append(names, name), member
	}
	return names, members, err
}
