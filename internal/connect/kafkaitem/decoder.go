// Package kafkaitem makes items of Kafka's messages. It links no client, so validation and replays can use it.
package kafkaitem

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/document"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

// Decoder makes items as a reader's options say. It is a [record.Source].
type Decoder struct {
	*document.Picker
	// From is the time at which the reader begins, or zero.
	From time.Time

	schema *record.Schema
	slab   record.Slab
	// extras give the fields that follow those of the value.
	extras []func(*Message) (record.Value, error)

	isJSON, isBinary, takesTombstones bool
}

// NewDecoder checks the options.
func NewDecoder(o options.KafkaReader) (*Decoder, error) {
	d := &Decoder{isJSON: len(o.Fields) > 0, isBinary: slices.Contains(o.Binary, "Value"), takesTombstones: o.TombstoneField != ""}
	key, header := kindOf(o, "Key"), kindOf(o, "Headers")
	var err error
	switch d.schema, err = document.BodySchema(o.Fields); {
	case err != nil:
		return nil, err
	case d.isBinary && d.isJSON:
		return nil, errors.New("binary: a value that has fields is JSON; remove Value or fields")
	case key.Type == record.Bytes && o.KeyField == "", header.Type == record.Bytes && o.HeadersField == "":
		return nil, errors.New("binary: Key does nothing without keyField, nor Headers without headersField")
	case d.isBinary:
		d.schema = record.NewSchema(record.Field{Name: "body", Type: record.Bytes})
	}
	for _, extra := range []struct {
		option string
		name   options.FieldName
		kind   record.Type
		of     func(*Message) (record.Value, error)
	}{
		{"keyField", o.KeyField, key.Type, func(m *Message) (record.Value, error) { return key.value(m.Key) }},
		{"headersField", o.HeadersField, record.Object, header.object},
		{"partitionField", o.PartitionField, record.Int, always(func(m *Message) record.Value { return record.IntValue(int64(m.Partition)) })},
		{"offsetField", o.OffsetField, record.Int, always(func(m *Message) record.Value { return record.IntValue(m.Offset) })},
		{"timeField", o.TimeField, record.Timestamp, always(timeOf)},
		{"tombstoneField", o.TombstoneField, record.Bool, always(func(m *Message) record.Value { return record.BoolValue(m.Value == nil) })},
	} {
		if extra.name == "" {
			continue
		}
		if _, taken := d.schema.Index(string(extra.name)); taken {
			return nil, fmt.Errorf("%s: there is already a field %q", extra.option, extra.name)
		}
		d.schema, _ = d.schema.With(record.Field{Name: string(extra.name), Type: extra.kind})
		d.extras = append(d.extras, extra.of)
	}
	if o.From != "" {
		from, err := record.Parse(record.Timestamp, o.From)
		if err != nil || from.IsNull() || from.Time().Unix() < 0 {
			return nil, fmt.Errorf("from must be a time since 1970, such as 2026-12-31 or 2026-12-31T23:00:00Z, and is %q", o.From)
		}
		d.From = from.Time()
	}
	d.Picker, err = document.NewPicker(o.Fields)
	return d, err
}

func always(of func(*Message) record.Value) func(*Message) (record.Value, error) {
	return func(m *Message) (record.Value, error) { return of(m), nil }
}

func timeOf(m *Message) record.Value {
	if m.Time.IsZero() {
		return record.Value{}
	}
	return record.TimestampValue(m.Time)
}

// kind is how a part of a message is read, with its name in the option binary.
type kind struct {
	record.Type
	name string
}

func kindOf(o options.KafkaReader, name string) kind {
	if slices.Contains(o.Binary, name) {
		return kind{record.Bytes, name}
	}
	return kind{record.String, name}
}

func (k kind) value(data Data) (record.Value, error) {
	switch {
	case data == nil:
		return record.Value{}, nil
	case k.Type == record.Bytes:
		return record.BytesValue(data), nil
	case !isText(data):
		return record.Value{}, fmt.Errorf("the message has bytes that are not text; to read them, set binary: [%s]", k.name)
	}
	return record.StringValue(string(data)), nil
}

// isText takes a zero byte for the sign of a serialized number or a schema's id, which may well be UTF-8.
func isText(data Data) bool { return utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 }

// object gives a name that comes more than once the list of its values.
func (k kind) object(m *Message) (record.Value, error) {
	var fields []record.Field
	var lists [][]record.Value
	for _, header := range m.Headers {
		value, err := k.value(header.Value)
		if err != nil {
			return value, fmt.Errorf("header %q: %w", header.Name, err)
		} else if value.Type() == record.String {
			value = record.QuotedValue(string(header.Value))
		}
		at := slices.IndexFunc(fields, func(field record.Field) bool { return field.Name == header.Name })
		if at < 0 {
			at, fields, lists = len(fields), append(fields, record.Field{Name: header.Name, Type: record.Dynamic}), append(lists, nil)
		}
		lists[at] = append(lists[at], value)
	}
	values := make([]record.Value, len(lists))
	for i, list := range lists {
		if values[i] = list[0]; len(list) > 1 {
			values[i] = record.ListValue(list)
		}
	}
	return record.ObjectValue(record.Record{Schema: record.NewSchema(fields...), Values: values}), nil
}

// Schema implements [record.Source].
func (d *Decoder) Schema() *record.Schema { return d.schema }

// Source is the [runner.Location.Source] of a partition's messages.
func Source(topic string, partition int32) string { return topic + "/" + strconv.Itoa(int(partition)) }

// Locate returns a place that reads TOPIC/PARTITION:OFFSET. A line of zero would not show.
func Locate(source string, offset int64) runner.Location {
	if offset == 0 {
		source += ":0"
	}
	return runner.Location{Source: source, Line: offset}
}

// Item returns a message's item, or an error from which [Decoder.Parse] can make it once it is mended.
func (d *Decoder) Item(m *Message, where runner.Location) (record.Record, error) {
	own, err := d.value(m, where)
	if err != nil && !runner.IsBadItem(err) {
		return record.Record{}, err
	} else if err != nil {
		return record.Record{}, reject(m, err)
	}
	item := record.Record{Schema: d.schema, Values: own, Origin: where}
	if len(own) < d.schema.Len() {
		item.Values = d.slab.Take(d.schema.Len())
		copy(item.Values, own)
	}
	for i, of := range d.extras {
		if item.Values[d.schema.Len()-len(d.extras)+i], err = of(m); err != nil {
			return record.Record{}, reject(m, err)
		}
	}
	return item, nil
}

// A Schema Registry's serializer puts a zero and the schema's id before the value, or the id in this header.
const (
	registryPrefix = 5
	registryHeader = "__value_schema_id"
)

var (
	errTombstone = errors.New("the message has no value; to read such tombstones, set tombstoneField")
	errRegistry  = errors.New("the value is in a Schema Registry's format, of which only JSON Schema can be read, and not Avro or Protobuf; " +
		"to read its bytes, set binary: [Value] in place of fields")
)

// value returns the values that a message's own value gives, or none for nulls.
func (d *Decoder) value(m *Message, where runner.Location) ([]record.Value, error) {
	body := m.Value
	switch prefixed := len(body) >= registryPrefix && body[0] == 0; {
	case body == nil && d.isJSON && !d.takesTombstones:
		return nil, runner.BadItem(errTombstone)
	case body == nil:
		return nil, nil
	case d.isBinary:
		return []record.Value{record.BytesValue(body)}, nil
	case prefixed || slices.ContainsFunc(m.Headers, func(h Header) bool { return h.Name == registryHeader }):
		if prefixed {
			body = body[registryPrefix:]
		}
		if !bytes.HasPrefix(body, []byte("{")) || !json.Valid(body) {
			return nil, runner.BadItem(errRegistry)
		}
	case !d.isJSON && !utf8.Valid(body):
		_, err := kind{record.String, "Value"}.value(body)
		return nil, runner.BadItem(err)
	}
	return d.Body(body, where)
}

// envelope is the header of a reject whose record is a message's value: the rest of the message.
type envelope struct {
	Message *Message `json:"message"`
	// Base64 says that the record is in that encoding.
	Base64 bool `json:"base64,omitempty"`
}

func reject(m *Message, cause error) error {
	rest, text := *m, string(m.Value)
	if rest.Value != nil {
		rest.Value = Data{}
	}
	around := envelope{Message: &rest, Base64: !utf8.ValidString(text)}
	if around.Base64 {
		text = base64.StdEncoding.EncodeToString(m.Value)
	}
	header, _ := json.Marshal(around) //nolint:errchkjson // A message always encodes.
	item := failure.ItemError{Index: -1, Text: text, Header: string(header)}
	if text == "" {
		item.Record = json.RawMessage(`""`)
	}
	return failure.BadItem(cause, item)
}

// Parse reads the mended record of a reject, under its header.
func (d *Decoder) Parse(header, text string) (record.Record, error) {
	var around envelope
	if json.Unmarshal([]byte(header), &around) != nil || around.Message == nil {
		return record.Record{}, errors.New("the reject's header no longer holds the rest of its message; put it back as it was")
	}
	m := around.Message
	if decoded, err := base64.StdEncoding.DecodeString(text); around.Base64 && err == nil {
		m.Value = decoded
	} else if text != "" {
		m.Value = Data(text)
	}
	return d.Item(m, runner.Location{})
}
