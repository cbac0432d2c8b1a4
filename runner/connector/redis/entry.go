package redis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/internal/file/textfile"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

// entry is a key as the server has it.
type entry struct {
	key []byte
	// texts hold a string, or a hash's names and values in turn. They are nil if the key is gone or has another type.
	texts     []string
	wrongType bool
}

func (e entry) size() (size int) {
	for _, text := range e.texts {
		size += len(text)
	}
	return size
}

func notText(what, data string) error {
	return runner.BadInput(record.BytesValue([]byte(data)).Text(), fmt.Errorf("%s is not UTF-8; it is shown in base64", what))
}

func (r *Reader) decode(e entry) (item record.Record, err error) {
	key := string(e.key)
	var value record.Value
	switch {
	case !utf8.ValidString(key):
		err = notText("the key", key)
	case e.wrongType:
		err = runner.BadInput(key, fmt.Errorf("the key does not hold a %s; set the reader's type, or narrow its pattern", cmp.Or(r.options.Type, "String")))
	case e.size() > textfile.MaxRecordBytes:
		err = runner.BadInput(key, textfile.ErrTooLarge)
	case r.options.Type == options.RedisHash:
		value, err = r.hash(e.texts)
	case !utf8.ValidString(e.texts[0]):
		err = notText("the value", e.texts[0])
	case len(r.options.Fields) == 0:
		value = record.StringValue(e.texts[0])
	default:
		value, err = record.DecodeJSON(e.texts[0])
		err = runner.BadInput(e.texts[0], err)
	}
	if err != nil {
		return item, err
	}
	values := []record.Value{value}
	if len(r.options.Fields) > 0 {
		picked, err := r.picker.Pick(value, r.where)
		if err != nil {
			return item, err
		}
		values = picked.Values
	}
	return record.Record{Schema: r.schema, Values: slices.Concat([]record.Value{record.StringValue(key)}, values), Origin: r.where}, nil
}

// hash returns an object for the fields to be picked from, or JSON if there are none.
func (r *Reader) hash(texts []string) (record.Value, error) {
	// The server's order is not repeatable.
	pairs := slices.SortedFunc(slices.Chunk(texts, 2), func(a, b []string) int { return strings.Compare(a[0], b[0]) })
	fields, values := make([]record.Field, 0, len(pairs)), make([]record.Value, 0, len(pairs))
	for _, pair := range pairs {
		name, value := pair[0], record.StringValue(pair[1])
		read, asJSON := r.reads(name)
		switch {
		case !utf8.ValidString(name) || !utf8.ValidString(pair[1]):
			if !read {
				continue
			}
			return value, notText("the hash's "+excerpt.Quote(name), pair[1])
		case asJSON:
			var err error
			if value, err = record.DecodeJSON(pair[1]); err != nil {
				return value, runner.BadInput(pair[1], fmt.Errorf("%s: %w", excerpt.Quote(name), err))
			}
		}
		fields, values = append(fields, record.Field{Name: name, Type: record.Dynamic}), append(values, value)
	}
	object := record.ObjectValue(record.Record{Schema: record.NewSchema(fields...), Values: values})
	if len(r.options.Fields) == 0 {
		return object.Convert(record.JSON)
	}
	return object, nil
}

// reads says whether an item takes a hash's field, and whether it takes it for JSON, as a whole or by a dotted path.
func (r *Reader) reads(name string) (read, asJSON bool) {
	for _, field := range r.options.Fields {
		if rest, ok := strings.CutPrefix(cmp.Or(field.Column, string(field.Name)), name); ok && rest == "" {
			return true, field.Type == "json"
		} else if ok && rest[0] == '.' {
			asJSON = true
		}
	}
	return asJSON || len(r.options.Fields) == 0, asJSON
}
