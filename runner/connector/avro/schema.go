package avro

import (
	"slices"
	"strings"

	"github.com/twmb/avro"

	"github.com/tranche-dev/tranche/internal/file/typed"
	"github.com/tranche-dev/tranche/runner/record"
)

// node is a type of a file's schema, with names resolved. A recursive type makes a cycle of them.
type node struct {
	// kind is the name of one of Avro's own types, and tag what a union calls this one.
	kind, tag string
	// children are a record's fields, a union's branches other than null, or the one type of an array's or a map's values.
	children []*node
	names    []string
	schema   *record.Schema
	// leaf is the shape of any other type.
	leaf typed.Shape
}

type compiler struct {
	named map[string]*node
	// ambiguous says that a union has several branches other than null.
	ambiguous bool
	shapes    int
}

func (c *compiler) compile(s *avro.SchemaNode, space string) *node {
	n := &node{kind: s.Type, tag: s.Type}
	switch s.Type {
	case "record", "error", "enum", "fixed":
		if n.tag = s.Name; s.Namespace != "" && !strings.Contains(s.Name, ".") {
			n.tag = s.Namespace + "." + s.Name
		}
		c.named[n.tag], space = n, n.tag[:max(strings.LastIndex(n.tag, "."), 0)]
	}
	switch s.Type {
	case "record", "error":
		n.kind = "record"
		var fields []record.Field
		for i, field := range s.Fields {
			n.names, n.children = append(n.names, field.Name), append(n.children, c.compile(&s.Fields[i].Type, space))
			fields = append(fields, record.Field{Name: field.Name, Type: record.Dynamic})
		}
		n.schema = record.NewSchema(fields...)
	case "array":
		n.children = []*node{c.compile(s.Items, space)}
	case "map":
		n.children = []*node{c.compile(s.Values, space)}
	case "union":
		for i := range s.Branches {
			if branch := c.compile(&s.Branches[i], space); branch.kind != "null" {
				n.children = append(n.children, branch)
			}
		}
		c.ambiguous = c.ambiguous || len(n.children) > 1
	case "null", "boolean", "int", "long", "float", "double", "string", "bytes", "enum", "fixed":
		n.leaf = leafOf(s)
	default:
		if near := c.named[space+"."+s.Type]; near != nil && !strings.Contains(s.Type, ".") {
			return near
		}
		return c.named[strings.TrimPrefix(s.Type, ".")]
	}
	return n
}

var primitives = map[string]typed.Shape{
	"null": {Open: true}, "boolean": {Type: record.Bool}, "int": {Type: record.Int, Narrow: true}, "long": {Type: record.Int},
	"float": {Type: record.Float, Narrow: true}, "double": {Type: record.Float},
	"string": {Type: record.String}, "enum": {Type: record.String}, "bytes": {Type: record.Bytes}, "fixed": {Type: record.Bytes},
}

func leafOf(s *avro.SchemaNode) typed.Shape {
	switch logical := s.LogicalType; {
	case logical == "" || !s.OkLogicalType():
	case logical == "decimal":
		return typed.Shape{Type: record.Decimal, Precision: s.Precision, Scale: s.Scale}
	case logical == "big-decimal":
		return typed.Shape{Type: record.Decimal}
	case logical == "date":
		return typed.Shape{Type: record.Date}
	case strings.Contains(logical, "timestamp-"):
		return typed.Shape{Type: record.Timestamp, Local: strings.HasPrefix(logical, "local-"), Nanos: strings.HasSuffix(logical, "-nanos")}
	case logical == "uuid", logical == "duration", strings.HasPrefix(logical, "time-"):
		return typed.Shape{Type: record.String}
	}
	return primitives[s.Type]
}

// shape unfolds a type. Where a record holds itself, or a union several types, only the values can tell theirs.
func (c *compiler) shape(n *node, within []*node) (s *typed.Shape, err error) {
	switch {
	case n.kind == "union" && len(n.children) == 1:
		return c.shape(n.children[0], within)
	case c.shapes > typed.MaxColumns:
		return nil, typed.ErrTooManyColumns
	case len(within) > typed.MaxDepth:
		return nil, typed.ErrTooDeep
	}
	c.shapes++
	switch {
	case n.kind == "union", slices.Contains(within, n):
		return &typed.Shape{Open: true}, nil
	case n.kind == "array":
		s = &typed.Shape{Type: record.List}
		s.Items, err = c.shape(n.children[0], append(within, n))
	case n.kind == "map":
		s = &typed.Shape{Type: record.Object}
		s.Items, err = c.shape(n.children[0], append(within, n))
	case n.kind == "record":
		s = &typed.Shape{Type: record.Object, Fields: make([]*typed.Shape, len(n.children))}
		for i, child := range n.children {
			s.Fields[i], err = c.shape(child, append(within, n))
			if err != nil {
				return nil, err
			}
			s.Fields[i].Name = n.names[i]
		}
	default:
		s = new(n.leaf)
	}
	return s, err
}
