package parquet

import (
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/tranche-dev/tranche/internal/file/typed"
	"github.com/tranche-dev/tranche/runner/record"
)

// branch is a shape with the columns that hold its values.
type branch struct {
	*typed.Shape
	// level is where the value stands if it is not null.
	level
	// children are an object's fields, a list's element, or a map's key and value.
	children []*branch
	columns  []*columnWriter
}

// shredder takes rows apart into columns.
type shredder struct {
	elements []format.SchemaElement
	columns  []*columnWriter
	// nulls counts those of a row. One that is staged may stand for many.
	nulls int
}

// plan lists the file's schema and its columns.
func (s *shredder) plan(row *typed.Shape) *branch {
	s.elements = []format.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(len(row.Fields)))}}
	root := &branch{Shape: row}
	for _, field := range row.Fields {
		root.children = append(root.children, s.branch(field, []string{field.Name}, format.Optional, level{}))
	}
	return root
}

func (s *shredder) branch(shape *typed.Shape, path []string, repetition format.FieldRepetitionType, at level) *branch {
	if repetition == format.Optional {
		at.definition++
	}
	b, first := &branch{Shape: shape, level: at}, len(s.columns)
	element := format.SchemaElement{Name: path[len(path)-1], RepetitionType: thrift.New(repetition)}
	repeated := func(name string, children int32, logical format.LogicalTypeValue, converted deprecated.ConvertedType) {
		element.NumChildren, element.LogicalType.Value, element.ConvertedType = thrift.New[int32](1), logical, thrift.New(converted)
		s.elements = append(s.elements, element,
			format.SchemaElement{Name: name, RepetitionType: thrift.New(format.Repeated), NumChildren: thrift.New(children)})
		path, at = append(slices.Clip(path), name), level{repetition: at.repetition + 1, definition: at.definition + 1}
	}
	child := func(shape *typed.Shape, name string, repetition format.FieldRepetitionType) {
		b.children = append(b.children, s.branch(shape, append(slices.Clip(path), name), repetition, at))
	}
	switch {
	case shape.IsMap():
		repeated("key_value", 2, &format.MapType{}, deprecated.Map)
		child(&typed.Shape{Type: record.String}, "key", format.Required)
		child(shape.Items, "value", format.Optional)
	case shape.Type == record.List:
		repeated("list", 1, &format.ListType{}, deprecated.List)
		child(shape.Items, "element", format.Optional)
	case shape.Type == record.Object:
		element.NumChildren = thrift.New(int32(len(shape.Fields)))
		s.elements = append(s.elements, element)
		for _, field := range shape.Fields {
			child(field, field.Name, format.Optional)
		}
	default:
		describeLeaf(&element, shape)
		s.elements, s.columns = append(s.elements, element), append(s.columns, newColumnWriter(element, path, at))
	}
	b.columns = slices.Clone(s.columns[first:])
	return b
}

// describeLeaf gives an element its stored type, and both the newer and the older annotation.
func describeLeaf(e *format.SchemaElement, s *typed.Shape) {
	const int32Digits, int64Digits = 9, 18
	annotate := func(stored format.Type, logical format.LogicalTypeValue, converted deprecated.ConvertedType) {
		e.Type, e.LogicalType.Value, e.ConvertedType = thrift.New(stored), logical, thrift.New(converted)
	}
	switch kind := s.Type; {
	case kind == record.Bool:
		e.Type = thrift.New(format.Boolean)
	case kind == record.Int && s.Narrow:
		e.Type = thrift.New(format.Int32)
	case kind == record.Int:
		e.Type = thrift.New(format.Int64)
	case kind == record.Float && s.Narrow:
		e.Type = thrift.New(format.Float)
	case kind == record.Float:
		e.Type = thrift.New(format.Double)
	case kind == record.Bytes:
		e.Type = thrift.New(format.ByteArray)
	case kind == record.Date:
		annotate(format.Int32, &format.DateType{}, deprecated.Date)
	case kind == record.Timestamp && s.Nanos:
		e.Type = thrift.New(format.Int64)
		e.LogicalType.Value = &format.TimestampType{IsAdjustedToUTC: !s.Local, Unit: parquet.Nanosecond.TimeUnit()}
	case kind == record.Timestamp:
		annotate(format.Int64, &format.TimestampType{IsAdjustedToUTC: !s.Local, Unit: parquet.Microsecond.TimeUnit()}, deprecated.TimestampMicros)
	case kind == record.Decimal:
		precision, scale := s.Decimal()
		e.Precision, e.Scale = thrift.New(int32(precision)), thrift.New(int32(scale))
		annotate(format.Int64, &format.DecimalType{Precision: e.Precision.V, Scale: e.Scale.V}, deprecated.Decimal)
		if precision <= int32Digits {
			e.Type.V = format.Int32
		} else if precision > int64Digits {
			e.Type.V, e.TypeLength = format.FixedLenByteArray, thrift.New(int32(typed.DecimalWidth(precision)))
		}
	case kind == record.JSON:
		annotate(format.ByteArray, &format.JsonType{}, deprecated.Json)
	default:
		annotate(format.ByteArray, &format.StringType{}, deprecated.UTF8)
	}
}

func (s *shredder) putNulls(b *branch, repetition, definition uint8) {
	for _, c := range b.columns {
		c.putLevels(repetition, definition)
	}
	s.nulls += len(b.columns)
}

// shred puts the next staged value. The repetition says at which of the lists around it a new element begins.
func (s *shredder) shred(b *branch, v *typed.Values, repetition uint8) {
	if !v.Next() {
		s.putNulls(b, repetition, b.definition-1)
		return
	}
	if b.children != nil {
		s.shredNested(b, v, repetition)
		return
	}
	c := b.columns[0]
	c.putLevels(repetition, b.definition)
	switch b.Type {
	case record.Int, record.Date:
		c.putInt(v.Int())
	case record.Bool:
		c.putBool(v.Int() != 0)
	case record.Float:
		c.putFloat(v.Float())
	case record.Decimal:
		c.putDecimal(v.Decimal())
	case record.Timestamp:
		c.putInt(v.Ticks(b.Nanos))
	default:
		c.putText(v.Text())
	}
}

func (s *shredder) shredNested(b *branch, v *typed.Values, repetition uint8) {
	count := int(v.Int())
	switch {
	case b.Items == nil:
		for _, child := range b.children[:count] {
			s.shred(child, v, repetition)
		}
		for _, child := range b.children[count:] {
			s.putNulls(child, repetition, b.definition)
		}
	case count == 0:
		s.putNulls(b, repetition, b.definition)
	default:
		for range count / len(b.children) {
			for _, child := range b.children {
				s.shred(child, v, repetition)
			}
			repetition = b.repetition + 1
		}
	}
}
