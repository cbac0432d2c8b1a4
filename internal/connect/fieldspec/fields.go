// Package fieldspec compiles the fields that a connector declares, and reads their values from text.
package fieldspec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/mapping"
	"github.com/tranche-dev/tranche/runner/record"
)

// ErrRequired says that a required field has no value.
var ErrRequired = errors.New("a value is required")

// Field is a declared field, ready to read values. Its errors do not name it,
// since only the caller knows whether it is a column, a key or an element.
// It remembers how its values were spelt, so it is not safe for concurrent use.
type Field struct {
	record.Field
	// Column is what the input calls the field.
	Column string

	values   record.Column
	required bool
	fallback *record.Value
}

// Fields compiles declared fields. Numbers may be nil.
func Fields(declared []options.Field, numbers *options.Numbers) ([]Field, error) {
	fields := make([]Field, len(declared))
	seen := map[options.FieldName]bool{}
	for i, field := range declared {
		if seen[field.Name] {
			return nil, fmt.Errorf("field %q is declared twice", field.Name)
		}
		seen[field.Name] = true
		var err error
		fields[i], err = newField(field, cmp.Or(numbers, &options.Numbers{}))
		if err != nil {
			return nil, fmt.Errorf("field %q: %w", field.Name, err)
		}
	}
	return fields, nil
}

func newField(declared options.Field, numbers *options.Numbers) (Field, error) {
	kind, ok := record.ParseType(string(declared.Type))
	if !ok {
		return Field{}, fmt.Errorf("unknown type %q", declared.Type)
	}
	if declared.Digits != (options.Digits{}) {
		return Field{}, errors.New("only the fixed reader takes usage, scale and sign")
	}
	parser, err := record.NewParser(kind, record.Spelling{
		Format: declared.Format, FirstYear: int(declared.FirstYear), Decimal: numbers.Decimal, Thousands: numbers.Thousands,
	})
	if err != nil {
		return Field{}, err
	}
	name := string(declared.Name)
	field := Field{Field: record.Field{Name: name, Type: kind}, Column: cmp.Or(declared.Column, name)}
	field.values, field.required = parser.Column(), declared.Required
	if declared.Default == nil {
		return field, nil
	}
	// People spell a default as the input would, or as a manifest would.
	value, err := parser.Parse(*declared.Default)
	if err != nil {
		value, err = record.Parse(kind, *declared.Default)
		if err != nil {
			return Field{}, fmt.Errorf("default: %w", err)
		}
	}
	field.fallback = &value
	return field, nil
}

// Schema checks declared fields and returns their schema.
func Schema(declared []options.Field) (*record.Schema, error) {
	fields, err := Fields(declared, nil)
	if err != nil {
		return nil, err
	}
	return SchemaOf(fields), nil
}

// SchemaOf returns the schema of compiled fields.
func SchemaOf(fields []Field) *record.Schema {
	return record.NewSchema(mapping.Each(fields, func(field Field) record.Field { return field.Field })...)
}

// Verbatim reports whether [Field.Parse] returns any text as it is.
func (f *Field) Verbatim() bool { return f.Type == record.String && !f.required && f.fallback == nil }

// Parse reads the field from text.
func (f *Field) Parse(text string) (record.Value, error) {
	if (f.required || f.fallback != nil) && strings.TrimSpace(text) == "" {
		return f.Missing()
	}
	value, err := f.values.Parse(text)
	if err != nil {
		err = &valueError{err, record.StringValue(text)}
	}
	return value, err
}

// ParsePlain is [record.Column.ParsePlain].
func (f *Field) ParsePlain(text string, into *record.Value) bool {
	return f.values.ParsePlain(text, into)
}

// Freeze is [record.Column.Freeze].
func (f *Field) Freeze() { f.values.Freeze() }

// Doubt makes 1.234 ambiguous unless the marks are declared, for a value that is read apart from its column.
func (f *Field) Doubt() { f.values.DoubtPoints() }

// Preview shows fields how an input's first rows spell them. Those who separate cells
// with semicolons tend to write decimal commas, which puts 1.234 in doubt.
func Preview(fields []Field, semicolons bool, rows int, cell func(row, field int) string) {
	doubt := semicolons
	for i := range fields {
		for row := range rows {
			fields[i].values.Preview(cell(row, i))
		}
		doubt = doubt || fields[i].values.HasDecimalCommas()
	}
	for i := 0; doubt && i < len(fields); i++ {
		fields[i].values.DoubtPoints()
	}
}

// ShareCurrency is [record.Column.ShareCurrency].
func (f *Field) ShareCurrency(known string, note func(currency string)) {
	f.values.ShareCurrency(known, note)
}

// Convert reads the field from a value that already has a type, as in JSON.
func (f *Field) Convert(value record.Value) (record.Value, error) {
	switch {
	case value.IsAbsent() && f.fallback == nil && !f.required:
		return value, nil
	case value.IsNull():
		return f.Missing()
	case value.Type() == record.String && f.Type != record.JSON:
		parsed, err := f.Parse(value.Text())
		if parsed.Equal(value) {
			return value, err
		}
		return parsed, err
	}
	converted, err := value.Convert(f.Type)
	if err != nil {
		err = &valueError{err, value}
	}
	return converted, err
}

// Number reads the field from a number in JSON's spelling, whatever the input's marks.
func (f *Field) Number(text string) (record.Value, error) {
	switch f.Type {
	case record.String, record.Date, record.Timestamp:
		return f.Parse(text)
	case record.Float, record.JSON:
		return record.Parse(f.Type, text)
	default:
		number, err := record.ParseDec(text)
		if n, fits := number.Coefficient(); err != nil {
			return record.Value{}, fmt.Errorf("%.80s: %w", text, err)
		} else if fits && number.Scale() == 0 {
			return record.IntValue(n).Convert(f.Type)
		}
		return record.DecimalValue(number).Convert(f.Type)
	}
}

// Untyped returns fields that take whatever the input's columns of those names hold.
func Untyped(names []string) []Field {
	parser, _ := record.NewParser(record.Dynamic, record.Spelling{}) // Only a spelling can be wrong.
	return mapping.Each(names, func(name string) Field {
		return Field{Field: record.Field{Name: name, Type: record.Dynamic}, Column: name, values: parser.Column()}
	})
}

// Empty reads the field from text that is known to be an empty value, and not the lack of one.
func (f *Field) Empty() (record.Value, error) {
	if f.Type == record.Bytes && !f.required && f.fallback == nil {
		return record.BytesValue(nil), nil
	}
	return f.Parse("")
}

// Missing returns what stands in for an absent value: the default, or null.
func (f *Field) Missing() (record.Value, error) {
	switch {
	case f.fallback != nil:
		return *f.fallback, nil
	case f.required:
		return record.Value{}, &valueError{error: ErrRequired}
	}
	return record.Value{}, nil
}

// IsAmbiguous reports whether err is the fault of a whole input's spelling.
// Skipping such records would keep the others, which may be misread.
func IsAmbiguous(err error) bool {
	_, ok := errors.AsType[*record.AmbiguousError](err)
	return ok
}

// Declared returns the schema of declared fields, or nil if there are none or they are wrong.
func Declared(fields []options.Field) *record.Schema {
	if schema, _ := Schema(fields); schema.Len() > 0 {
		return schema
	}
	return nil
}

// Spelling is how an input writes what its fields do not describe.
type Spelling struct {
	NullValues []string
	Trim       bool
}

// Parse reads a field from text.
func (s Spelling) Parse(field *Field, text string) (record.Value, error) {
	if s.Trim {
		text = strings.TrimSpace(text)
	}
	if s.IsNull(text) {
		return field.Missing()
	}
	return field.Parse(text)
}

// IsNull reports whether text stands for a missing value.
func (s Spelling) IsNull(text string) bool {
	return len(s.NullValues) > 0 && slices.Contains(s.NullValues, strings.TrimSpace(text))
}
