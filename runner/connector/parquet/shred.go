package parquet

import (
	"slices"
	"unsafe"

	"github.com/parquet-go/parquet-go"

	"github.com/tranche-dev/tranche/internal/file/typed"
	"github.com/tranche-dev/tranche/runner/record"
)

// branch is a shape with the columns that hold its values.
type branch struct {
	*typed.Shape
	node parquet.Node
	// The columns are those from first up to end.
	first, end int
	children   []*branch
	// These are a decimal's. It has a width if it is stored as bytes.
	stored       parquet.Kind
	scale, width int
}

// The most digits that Parquet's integers hold.
const int32Digits, int64Digits = 9, 18

func newBranch(s *typed.Shape, columns *int) *branch {
	b := &branch{Shape: s, first: *columns}
	switch {
	case s.IsMap():
		b.children = []*branch{newBranch(&typed.Shape{Type: record.String}, columns), newBranch(s.Items, columns)}
		b.node = parquet.Map(b.children[0].node, parquet.Optional(b.children[1].node))
	case s.Type == record.List:
		b.children = []*branch{newBranch(s.Items, columns)}
		b.node = parquet.List(parquet.Optional(b.children[0].node))
	case s.Type == record.Object:
		group := orderedGroup{Group: parquet.Group{}}
		for _, field := range s.Fields {
			child := newBranch(field, columns)
			group.Group[field.Name] = parquet.Optional(child.node)
			group.fields = append(group.fields, parquet.Group{field.Name: group.Group[field.Name]}.Fields()...)
			b.children = append(b.children, child)
		}
		b.node = group
	default:
		b.node = b.leaf()
		*columns++
	}
	b.end = *columns
	return b
}

// orderedGroup keeps its fields in their order, where a [parquet.Group] sorts them.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return slices.Clone(g.fields) }

func (b *branch) leaf() parquet.Node {
	switch b.Type {
	case record.Bool:
		return parquet.Leaf(parquet.BooleanType)
	case record.Int:
		if b.Narrow {
			return parquet.Leaf(parquet.Int32Type)
		}
		return parquet.Leaf(parquet.Int64Type)
	case record.Float:
		if b.Narrow {
			return parquet.Leaf(parquet.FloatType)
		}
		return parquet.Leaf(parquet.DoubleType)
	case record.Decimal:
		return b.decimal()
	case record.Date:
		return parquet.Encoded(parquet.Date(), &parquet.RLEDictionary)
	case record.Timestamp:
		if b.Nanos {
			return parquet.TimestampAdjusted(parquet.Nanosecond, !b.Local)
		}
		return parquet.TimestampAdjusted(parquet.Microsecond, !b.Local)
	case record.Bytes:
		return parquet.Encoded(parquet.Leaf(parquet.ByteArrayType), &parquet.Plain)
	case record.JSON:
		return parquet.Encoded(parquet.JSON(), &parquet.Plain)
	default:
		return parquet.Encoded(parquet.String(), &parquet.RLEDictionary)
	}
}

func (b *branch) decimal() parquet.Node {
	precision, scale := b.Decimal()
	stored := parquet.FixedLenByteArrayType(typed.DecimalWidth(precision))
	switch {
	case precision <= int32Digits:
		stored = parquet.Int32Type
	case precision <= int64Digits:
		stored = parquet.Int64Type
	}
	b.stored, b.scale, b.width = stored.Kind(), scale, stored.Length()
	return parquet.Decimal(scale, precision, stored)
}

// batch holds the values of some rows, by column.
type batch struct {
	columns [][]parquet.Value
	// numbers is the memory of wide decimals.
	numbers      []byte
	size, values int
}

func (b *batch) reset() {
	for i := range b.columns {
		b.columns[i] = b.columns[i][:0]
	}
	b.numbers, b.size = b.numbers[:0], 0
}

func (b *batch) add(root *branch, values []record.Value, size int) {
	b.values = 0
	for i, child := range root.children {
		b.shred(child, &values[i], levels{})
	}
	b.size += max(size, b.values)
}

// levels say where a value stands: at which of the lists around it a new element begins,
// how many such lists there are, and how many of the optional and repeated nodes above it are present.
type levels struct{ repetition, lists, definition int }

func (b *batch) put(column int, v parquet.Value, at levels) {
	b.columns[column] = append(b.columns[column], v.Level(at.repetition, at.definition, column))
	b.values++
}

func (b *batch) putNulls(to *branch, at levels) {
	for column := to.first; column < to.end; column++ {
		b.put(column, parquet.Value{}, at)
	}
}

func (b *batch) shred(to *branch, v *record.Value, at levels) {
	if v.IsNull() {
		b.putNulls(to, at)
		return
	}
	at.definition++
	var stored parquet.Value
	switch to.Type {
	case record.Bool:
		stored = parquet.BooleanValue(v.Bool())
	case record.Int:
		stored = parquet.Int64Value(v.Int())
		if to.Narrow {
			stored = parquet.Int32Value(int32(v.Int()))
		}
	case record.Date:
		stored = parquet.Int32Value(int32(v.Days()))
	case record.Float:
		stored = parquet.DoubleValue(typed.Float(*v))
		if to.Narrow {
			stored = parquet.FloatValue(float32(v.Float()))
		}
	case record.Decimal:
		stored = b.decimal(to, v.Decimal())
	case record.Timestamp:
		stored = parquet.Int64Value(to.Ticks(*v))
	case record.Bytes:
		stored = parquet.ByteArrayValue(v.Bytes())
	case record.List, record.Object:
		b.shredNested(to, *v, at)
		return
	default:
		text := typed.Text(*v)
		stored = parquet.ByteArrayValue(unsafe.Slice(unsafe.StringData(text), len(text))) //nolint:gosec // The library only reads it.
	}
	b.put(to.first, stored, at)
}

func (b *batch) decimal(to *branch, d record.Dec) parquet.Value {
	switch to.stored {
	case parquet.Int32:
		return parquet.Int32Value(int32(typed.Unscaled(d, to.scale)))
	case parquet.Int64:
		return parquet.Int64Value(typed.Unscaled(d, to.scale))
	default:
		b.numbers = typed.AppendUnscaled(b.numbers, d, to.scale, to.width)
		return parquet.FixedLenByteArrayValue(b.numbers[len(b.numbers)-to.width:])
	}
}

func (b *batch) shredNested(to *branch, v record.Value, at levels) {
	items := v.List()
	switch {
	case to.Items == nil:
		for slot, child := range to.children {
			member := typed.Member(v, slot)
			b.shred(child, &member, at)
		}
		return
	case len(items) == 0:
		b.putNulls(to, at)
	}
	at.lists++
	at.definition++
	for i := 0; i < len(items); i++ {
		if to.IsMap() { // A key is not optional.
			b.shred(to.children[0], &items[i], levels{at.repetition, at.lists, at.definition - 1})
			i++
		}
		b.shred(to.children[len(to.children)-1], &items[i], at)
		at.repetition = at.lists
	}
}
