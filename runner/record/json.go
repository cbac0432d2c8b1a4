package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/tranche-dev/tranche/internal/jsonstring"
)

// MaxDepth is how deeply [DecodeJSON] lets arrays and objects nest.
const MaxDepth = 200

// JSONValue returns text as a [JSON] value, without its spacing.
func JSONValue(text string) (Value, error) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(text)); err != nil {
		return Value{}, invalid(text, JSON, err)
	}
	if !utf8.ValidString(text) {
		return Value{}, invalid(text, JSON, errors.New("it is not UTF-8"))
	}
	return Value{form: form{kind: JSON}, text: compact.String()}, nil
}

// DecodeJSON takes JSON apart. A number becomes an [Int] or an exact [Decimal],
// an array a [List], and an object an [Object] with its keys in order.
func DecodeJSON(text string) (Value, error) {
	compact, err := JSONValue(text)
	if err != nil {
		return Value{}, err
	}
	rest := validJSON(compact.text)
	return rest.value(0)
}

// validJSON is what is left of JSON that has been checked, and has no spacing. The library's tokens take several times as long.
type validJSON string

func (j *validJSON) take(length int) string {
	taken := string((*j)[:length])
	*j = (*j)[length:]
	return taken
}

func (j *validJSON) value(depth int) (Value, error) {
	switch first := (*j)[0]; first {
	case '"':
		text, err := j.text()
		return QuotedValue(text), err
	case '{', '[':
		if depth == MaxDepth {
			return Value{}, fmt.Errorf("JSON may nest at most %d levels deep", MaxDepth)
		}
		j.take(1)
		return j.members(first == '{', depth+1)
	}
	length := strings.IndexAny(string(*j), ",]}")
	if length < 0 {
		length = len(*j)
	}
	switch word := j.take(length); word {
	case "null":
		return Value{}, nil
	case "true", "false":
		return BoolValue(word == "true"), nil
	default:
		d, err := ParseDec(word)
		if n, fits := d.Coefficient(); err == nil && fits && d.scale == 0 {
			return IntValue(n), nil
		}
		return DecimalValue(d), err
	}
}

// text returns a copy, so that a short string does not keep a long document in memory.
func (j *validJSON) text() (string, error) {
	if end := jsonstring.PlainEnd(string(*j), 1); (*j)[end] == '"' {
		return strings.Clone(j.take(end + 1)[1:end]), nil
	}
	content, length, err := jsonstring.Read(nil, string(*j))
	j.take(length)
	return string(content), err
}

// UnquoteJSON returns the text of a JSON string. It refuses half of a surrogate pair, which the library would replace without a word.
func UnquoteJSON(quoted string) (text string, _ error) {
	if err := json.Unmarshal([]byte(quoted), &text); err != nil || !strings.ContainsRune(text, utf8.RuneError) {
		return text, err
	}
	if _, _, err := jsonstring.Read(nil, strings.TrimSpace(quoted)); err != nil {
		return "", err
	}
	return text, nil
}

func (j *validJSON) members(named bool, depth int) (Value, error) {
	var fields []Field
	var values []Value
	for (*j)[0] != '}' && (*j)[0] != ']' {
		if len(values) > 0 {
			j.take(len(","))
		}
		if named {
			key, err := j.text()
			if err != nil {
				return Value{}, err
			}
			j.take(len(":"))
			fields = append(fields, Field{Name: key, Type: Dynamic})
		}
		value, err := j.value(depth)
		if err != nil {
			return Value{}, err
		}
		values = append(values, value)
	}
	if j.take(1); !named {
		return ListValue(values), nil
	}
	schema := NewSchema(fields...)
	for i, field := range fields {
		if first, _ := schema.Index(field.Name); first != i {
			return Value{}, fmt.Errorf("a JSON object has the key %s twice", quote(field.Name))
		}
	}
	return ObjectValue(Record{Schema: schema, Values: values}), nil
}

// AppendJSON appends the value as JSON. Numbers keep every digit; dates,
// timestamps, bytes and floats that are not finite become their text.
func (v Value) AppendJSON(b []byte) []byte {
	switch v.kind {
	case Null:
		return append(b, "null"...)
	case String:
		return jsonstring.Append(b, v.text)
	case Int, Decimal, Bool, JSON:
		return v.AppendText(b)
	case List:
		b = append(b, '[')
		for i, item := range v.List() {
			if i > 0 {
				b = append(b, ',')
			}
			b = item.AppendJSON(b)
		}
		return append(b, ']')
	case Object:
		return v.Object().AppendJSON(b)
	default:
		if f := v.Float(); v.kind == Float && !math.IsInf(f, 0) && !math.IsNaN(f) {
			return v.AppendText(b)
		}
		return append(v.AppendText(append(b, '"')), '"')
	}
}

// MarshalJSON is [Value.AppendJSON].
func (v Value) MarshalJSON() ([]byte, error) { return v.AppendJSON(nil), nil }

// AppendJSON appends the record as an object with its keys in schema order.
func (r Record) AppendJSON(b []byte) []byte {
	b = append(b, '{')
	for i, field := range r.Schema.Fields() {
		if i > 0 {
			b = append(b, ',')
		}
		b = r.Values[i].AppendJSON(append(jsonstring.Append(b, field.Name), ':'))
	}
	return append(b, '}')
}

// MarshalJSON is [Record.AppendJSON].
func (r Record) MarshalJSON() ([]byte, error) { return r.AppendJSON(nil), nil }
