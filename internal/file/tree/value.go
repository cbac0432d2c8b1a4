package tree

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"strings"

	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/runner/record"
)

var untyped = &fieldspec.Untyped([]string{""})[0]

// converter makes values of nodes. Objects that have the same keys share a schema.
type converter struct {
	// shapes are by a hash of their names, and size is about their bytes.
	shapes map[uint64]*shape
	size   int
}

// shape is what follows from the names of an object's children.
type shape struct {
	names  []string
	schema *record.Schema
	// members has the children of each field.
	members [][]int
	// repeated is the first child whose name an earlier one has, or else 0.
	repeated int
}

// value converts a node. Elements of one name become a list.
func (c *converter) value(n *Node) (record.Value, error) {
	switch n.Kind {
	case Null:
		return record.Value{}, nil
	case String:
		if n.Quoted {
			return record.QuotedValue(n.Text), nil
		}
		return record.StringValue(n.Text), nil
	case Number:
		return untyped.Number(n.Text)
	case Bool:
		return record.BoolValue(n.Text == "true"), nil
	case Array:
		return c.list(len(n.Children), func(i int) *Node { return &n.Children[i] })
	default:
		return c.object(n)
	}
}

func (c *converter) list(length int, item func(int) *Node) (_ record.Value, err error) {
	values := make([]record.Value, length)
	for i := range values {
		values[i], err = c.value(item(i))
		if err != nil {
			return record.Value{}, err
		}
	}
	return record.ListValue(values), nil
}

func (c *converter) object(n *Node) (_ record.Value, err error) {
	shape := c.shapeOf(n.Children)
	if shape.repeated > 0 && n.Kind == Object {
		return record.Value{}, twice(shape.names[shape.repeated])
	}
	values := make([]record.Value, len(shape.members))
	for slot, members := range shape.members {
		if len(members) == 1 {
			values[slot], err = c.value(&n.Children[members[0]])
		} else {
			values[slot], err = c.list(len(members), func(i int) *Node { return &n.Children[members[i]] })
		}
		if err != nil {
			return record.Value{}, err
		}
	}
	return record.ObjectValue(record.Record{Schema: shape.schema, Values: values}), nil
}

var seed = maphash.MakeSeed()

func (c *converter) shapeOf(children []Node) *shape {
	const mostBytes, nameSize = 1 << 20, 160
	var hash uint64
	size := nameSize
	for i := range children {
		hash, size = 31*hash+maphash.String(seed, children[i].Name), size+nameSize+len(children[i].Name)
	}
	if known := c.shapes[hash]; known != nil && known.fits(children) {
		return known
	}
	made := newShape(children)
	if size > mostBytes {
		return made
	}
	if c.shapes == nil || c.size+size > mostBytes {
		c.shapes, c.size = map[uint64]*shape{}, 0
	}
	c.shapes[hash], c.size = made, c.size+size
	return made
}

func (s *shape) fits(children []Node) bool {
	fits := len(children) == len(s.names)
	for i := 0; fits && i < len(children); i++ {
		fits = children[i].Name == s.names[i]
	}
	return fits
}

func newShape(children []Node) *shape {
	s, slots := &shape{names: make([]string, len(children))}, make(map[string]int, len(children))
	fields, places := make([]record.Field, 0, len(children)), make([]int, len(children))
	for i := range children {
		slot, seen := slots[children[i].Name]
		if seen {
			s.members[slot], s.repeated = append(s.members[slot], i), cmp.Or(s.repeated, i)
		} else {
			slot, places[i] = len(fields), i
			slots[children[i].Name], s.members = slot, append(s.members, places[i:i+1:i+1])
			fields = append(fields, record.Field{Name: strings.Clone(children[i].Name), Type: record.Dynamic})
		}
		s.names[i] = fields[slot].Name
	}
	s.schema = record.NewSchema(fields...)
	return s
}

func twice(key string) error { return fmt.Errorf("an object has the key %s twice", excerpt.Quote(key)) }
