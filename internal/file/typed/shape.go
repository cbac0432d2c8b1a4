// Package typed holds what the formats that carry their own schema share: the shapes of
// columns, a writer that settles them as items come, and a reader that resumes at a row.
package typed

import (
	"bytes"
	"cmp"
	"compress/flate"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/runner/record"
)

// The limits on a file's schema, and on one of its records.
const (
	MaxColumns = 10_000
	MaxDepth   = 64
	MaxValues  = 1_000_000
	// MaxRecordBytes keeps what is written within the pages and blocks that are read.
	MaxRecordBytes = 32 << 20
)

// These report what is beyond the limits.
var (
	ErrTooManyColumns = fmt.Errorf("there are more than the limit of %d columns, nested ones included", MaxColumns)
	ErrTooDeep        = fmt.Errorf("values nest deeper than the limit of %d levels", MaxDepth)
	ErrTooManyValues  = fmt.Errorf("the record holds more than the limit of %d values", MaxValues)
	ErrTooLarge       = fmt.Errorf("the record is larger than the limit of %d MiB", MaxRecordBytes>>20)
)

// Decimals whose size nobody has stated get the same one in every file, so that a lake's files can be read together.
const (
	usualPrecision = 38
	usualScale     = 9
	maxPrecision   = 76
)

// Shape is the type of a column, or of a whole row. Any of them may hold null.
type Shape struct {
	Name string `json:"name,omitempty"`
	// Type is null until an Open shape has met a value.
	Type record.Type `json:"type,omitempty"`
	// Open says that the type follows the values. Any other shape converts them.
	Open bool `json:"open,omitempty"`
	// Expected is what such a shape becomes with its first value, or passes on to its elements, or is if it meets none.
	Expected *Shape `json:"expected,omitempty"`
	// Void is an Open column of a file that can hold nothing but null.
	Void bool `json:"-"`
	// Fields are an object's. Items is the shape of a list's elements, or of the values of an object that is a map.
	Fields []*Shape `json:"fields,omitempty"`
	Items  *Shape   `json:"items,omitempty"`

	// Precision and Scale are a decimal's. Unless they are Fixed, they give way to the values.
	Precision int  `json:"precision,omitempty"`
	Scale     int  `json:"scale,omitempty"`
	Fixed     bool `json:"fixed,omitempty"`
	// Narrow is a number of 32 bits.
	Narrow bool `json:"narrow,omitempty"`
	// Local is a timestamp without a zone, and Nanos one that is finer than microseconds.
	Local bool `json:"local,omitempty"`
	Nanos bool `json:"nanos,omitempty"`

	Seen seen `json:"seen,omitzero"`

	// slots finds Fields by name.
	slots map[string]int
}

// seen is what the values so far ask of a shape.
type seen struct {
	// Digits and Places are the most before and after a point.
	Digits int `json:"digits,omitempty"`
	Places int `json:"places,omitempty"`
	// Time says that Local is settled, and Far that a time lies beyond the years which nanoseconds reach.
	Time bool `json:"time,omitempty"`
	Far  bool `json:"far,omitempty"`
}

// IsMap reports whether the shape is an object whose keys are data.
func (s *Shape) IsMap() bool { return s.Type == record.Object && s.Items != nil }

// Decimal returns the precision and scale that hold every value so far.
func (s *Shape) Decimal() (precision, scale int) {
	precision, scale = s.Precision, s.Scale
	if precision == 0 {
		precision, scale = usualPrecision, usualScale
	}
	if s.Seen.Places <= scale && s.Seen.Digits <= precision-scale {
		return precision, scale
	}
	precision = max(precision, usualPrecision)
	return precision, min(max(scale, s.Seen.Places), precision-s.Seen.Digits)
}

func (s *Shape) String() string {
	switch {
	case s.Type == record.Decimal:
		precision, scale := s.Decimal()
		return fmt.Sprintf("decimal(%d,%d)", precision, scale)
	case s.IsMap():
		return "map of " + s.Items.String()
	case s.Type == record.List:
		return "list of " + s.Items.String()
	case s.Type == record.Object:
		return "{" + strings.Join(s.columns(), ", ") + "}"
	case s.Open && s.Type == record.Null:
		return record.Dynamic.String()
	}
	return s.Type.String()
}

func (s *Shape) columns() []string {
	columns := make([]string, len(s.Fields))
	for i, field := range s.Fields {
		columns[i] = field.Name + " " + field.String()
	}
	return columns
}

func (s *Shape) names() []string {
	names := make([]string, len(s.Fields))
	for i, field := range s.Fields {
		names[i] = field.Name
	}
	return names
}

func (s *Shape) slot(name string) (int, bool) {
	if s.slots == nil {
		s.slots = make(map[string]int, len(s.Fields))
		for i, field := range s.Fields {
			s.slots[field.Name] = i
		}
	}
	slot, known := s.slots[name]
	return slot, known
}

func (s *Shape) clone() *Shape {
	if s == nil {
		return nil
	}
	c := *s
	c.Items, c.Fields, c.slots = s.Items.clone(), slices.Clone(s.Fields), nil
	for i, field := range c.Fields {
		c.Fields[i] = field.clone()
	}
	return &c
}

// size counts the shapes within this one.
func (s *Shape) size() (n int) {
	if s.Items != nil {
		n = 1 + s.Items.size()
	}
	for _, field := range s.Fields {
		n += 1 + field.size()
	}
	return n
}

// encode spells a shape for a checkpoint, which wide rows must not fill.
func (s *Shape) encode() string {
	var packed bytes.Buffer
	// With a valid level and a buffer to write to, nothing can fail.
	compressor, _ := flate.NewWriter(&packed, flate.BestSpeed)
	_ = json.NewEncoder(compressor).Encode(s) //nolint:errchkjson // Likewise.
	_ = compressor.Close()
	return base64.StdEncoding.EncodeToString(packed.Bytes())
}

func decodeShape(text string) (*Shape, error) {
	var s Shape
	if err := json.NewDecoder(flate.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(text)))).Decode(&s); err != nil {
		return nil, fmt.Errorf("the checkpoint's columns are damaged; set restartFrom to this step: %w", err)
	}
	return &s, nil
}

// dialect marks a [record.Declared] whose text is a shape, which so passes whole from a reader to a writer.
const dialect = "shape"

// Schema returns the schema of an object's fields.
func (s *Shape) Schema() *record.Schema {
	fields := make([]record.Field, len(s.Fields))
	for i, field := range s.Fields {
		fields[i] = record.Field{Name: field.Name, Type: cmp.Or(field.Type, record.Dynamic)}
		if field.Type == record.List {
			field = field.Items
		}
		if len(field.Fields) > 0 {
			fields[i].Elements = field.Schema()
		}
	}
	return record.NewSchema(fields...)
}

// declaredSchema is [Shape.Schema] with what a table or another such file needs to hold the same values.
func (s *Shape) declaredSchema() *record.Schema {
	fields := slices.Clone(s.Schema().Fields())
	for i, field := range s.Fields {
		text, _ := json.Marshal(field) //nolint:errchkjson // A shape always encodes.
		declared := &record.Declared{Dialect: dialect, Text: string(text), Size: field.Precision, Scale: field.Scale}
		switch {
		case field.Type == record.Int && field.Narrow:
			declared.Standard = sqldriver.Integer
		case field.Type == record.Timestamp && field.Local:
			declared.Standard = sqldriver.Timestamp
		}
		fields[i].Declared = declared
	}
	return record.NewSchema(fields...)
}

// Describe returns the type of a field that a reader of this package has found, for people.
func Describe(field record.Field) string { return shapeOf(field).String() }

// shapeOf returns what is known of a field before any of its values.
func shapeOf(field record.Field) *Shape {
	s, declared := ofType(field.Name, field.Type), cmp.Or(field.Declared, &record.Declared{})
	if read := new(Shape); declared.Dialect == dialect && json.Unmarshal([]byte(declared.Text), read) == nil && read.Type == field.Type {
		read.Name = field.Name
		return read
	}
	switch field.Type {
	case record.Decimal:
		if declared.Size <= maxPrecision {
			s.Precision, s.Scale = declared.Size, declared.Scale
		}
	case record.Int:
		s.Narrow = declared.Standard == sqldriver.Integer || declared.Standard == sqldriver.Smallint
	case record.Timestamp:
		s.Local = declared.Standard == sqldriver.Timestamp
	case record.Object:
		s.Fields = shapesOf(field.Elements)
	case record.List:
		if field.Elements != nil {
			s.Items = &Shape{Type: record.Object, Fields: shapesOf(field.Elements)}
		} else if declared.Items != record.Null { // An array's type does not say how many dimensions it has.
			element := &record.Declared{Standard: declared.ItemStandard, Size: declared.Size, Scale: declared.Scale}
			s.Items.Expected = shapeOf(record.Field{Type: declared.Items, Declared: element})
		}
	default:
	}
	return s
}

func shapesOf(schema *record.Schema) (shapes []*Shape) {
	for _, field := range schema.Fields() {
		shapes = append(shapes, shapeOf(field))
	}
	return shapes
}

func ofType(name string, kind record.Type) *Shape {
	switch kind {
	case record.Null, record.Dynamic:
		return &Shape{Name: name, Open: true}
	case record.Duration: // Neither format has a type that holds one.
		return &Shape{Name: name, Type: record.String}
	case record.List:
		return &Shape{Name: name, Type: kind, Items: &Shape{Open: true}}
	default:
		return &Shape{Name: name, Type: kind}
	}
}
