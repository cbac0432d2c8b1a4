package avro

import (
	"slices"
	"strings"
	"time"

	"github.com/twmb/avro"

	"github.com/tranche-dev/tranche/internal/file/typed"
	"github.com/tranche-dev/tranche/runner/record"
)

// kind is how a value is stored. Bools and floats are fixed, and strings are bytes.
type kind uint8

const (
	nullKind kind = iota
	intKind
	longKind
	bytesKind
	fixedKind
	enumKind
	recordKind
	arrayKind
	mapKind
	unionKind
)

// node is a type of a file's schema, with names resolved. A recursive type makes a cycle of them.
type node struct {
	kind kind
	// children are a record's fields, a union's branches, or the one type of an array's or a map's values.
	children []*node
	schema   *record.Schema

	// The rest describes any other type.
	leaf    typed.Shape
	logical string
	size    int64
	symbols []string
	unit    time.Duration
}

var leaves = map[string]node{
	"null":    {kind: nullKind, leaf: typed.Shape{Open: true, Void: true}},
	"boolean": {kind: fixedKind, size: 1, leaf: typed.Shape{Type: record.Bool}},
	"int":     {kind: intKind, leaf: typed.Shape{Type: record.Int, Narrow: true}},
	"long":    {kind: longKind, leaf: typed.Shape{Type: record.Int}},
	"float":   {kind: fixedKind, size: 4, leaf: typed.Shape{Type: record.Float, Narrow: true}},
	"double":  {kind: fixedKind, size: 8, leaf: typed.Shape{Type: record.Float}},
	"string":  {kind: bytesKind, leaf: typed.Shape{Type: record.String}},
	"bytes":   {kind: bytesKind, leaf: typed.Shape{Type: record.Bytes}},
	"fixed":   {kind: fixedKind, leaf: typed.Shape{Type: record.Bytes}},
	"enum":    {kind: enumKind, leaf: typed.Shape{Type: record.String}},
}

var units = map[string]time.Duration{"millis": time.Millisecond, "micros": time.Microsecond, "nanos": time.Nanosecond}

// sqlType is the property by which BigQuery marks a string as JSON, for which Avro has no type.
const sqlType = "sqlType"

type compiler struct {
	named  map[string]*node
	shapes int
	// undefined is a name that is used before its definition, which the library allows and the specification does not.
	undefined string
}

// compile takes a type that the library has found valid, within a namespace.
func (c *compiler) compile(s *avro.SchemaNode, space string) *node {
	leaf, isLeaf := leaves[s.Type]
	n := &leaf
	if slices.Contains([]string{"record", "error", "enum", "fixed"}, s.Type) {
		name := s.Name
		if s.Namespace != "" && !strings.Contains(name, ".") {
			name = s.Namespace + "." + name
		}
		c.named[strings.TrimPrefix(name, ".")], space = n, name[:max(strings.LastIndex(name, "."), 0)]
	}
	switch {
	case isLeaf:
		n.annotate(s)
	case s.Type == "record", s.Type == "error":
		fields := make([]record.Field, len(s.Fields))
		for i := range s.Fields {
			fields[i] = record.Field{Name: s.Fields[i].Name, Type: record.Dynamic}
			n.children = append(n.children, c.compile(&s.Fields[i].Type, space))
		}
		n.kind, n.schema = recordKind, record.NewSchema(fields...)
	case s.Type == "array":
		n.kind, n.children = arrayKind, []*node{c.compile(s.Items, space)}
	case s.Type == "map":
		n.kind, n.children = mapKind, []*node{c.compile(s.Values, space)}
	case s.Type == "union" && s.Branches != nil:
		for i := range s.Branches {
			n.children = append(n.children, c.compile(&s.Branches[i], space))
		}
		n.kind = unionKind
	case c.named[space+"."+s.Type] != nil && !strings.Contains(s.Type, "."):
		return c.named[space+"."+s.Type]
	case c.named[strings.TrimPrefix(s.Type, ".")] != nil:
		return c.named[strings.TrimPrefix(s.Type, ".")]
	default:
		c.undefined = s.Type
	}
	return n
}

// annotate passes over a logical type that is unknown or invalid, as the specification asks.
func (n *node) annotate(s *avro.SchemaNode) {
	if n.symbols = s.Symbols; s.Type == "fixed" {
		n.size = int64(s.Size)
	}
	if s.Type == "string" && s.Props[sqlType] == "JSON" {
		n.leaf.Type = record.JSON
	}
	if s.LogicalType == "" || !s.OkLogicalType() {
		return
	}
	n.logical, n.unit = s.LogicalType, units[s.LogicalType[strings.LastIndex(s.LogicalType, "-")+1:]]
	switch {
	case n.logical == "decimal", n.logical == "big-decimal":
		n.leaf = typed.Shape{Type: record.Decimal, Precision: s.Precision, Scale: s.Scale}
	case n.logical == "date":
		n.leaf = typed.Shape{Type: record.Date}
	case strings.Contains(n.logical, "timestamp-") && n.unit > 0:
		n.leaf = typed.Shape{Type: record.Timestamp, Local: strings.HasPrefix(n.logical, "local-"), Nanos: n.unit == time.Nanosecond}
	case n.logical == "uuid", n.logical == "duration", n.unit > 0:
		n.leaf = typed.Shape{Type: record.String}
	}
}

// shape unfolds a type. Where a record holds itself, or a union several types, only the values can tell theirs.
func (c *compiler) shape(n *node, within []*node) (s *typed.Shape, err error) {
	if n.kind == unionKind {
		if others := slices.DeleteFunc(slices.Clone(n.children), func(b *node) bool { return b.kind == nullKind }); len(others) == 1 {
			n = others[0]
		}
	}
	switch c.shapes++; {
	case c.shapes > typed.MaxColumns+1:
		return nil, typed.ErrTooManyColumns
	case len(within) > typed.MaxDepth:
		return nil, typed.ErrTooDeep
	case n.kind == unionKind, slices.Contains(within, n):
		return &typed.Shape{Open: true}, nil
	case n.kind == arrayKind:
		s = &typed.Shape{Type: record.List}
		s.Items, err = c.shape(n.children[0], append(within, n))
	case n.kind == mapKind:
		s = &typed.Shape{Type: record.Object}
		s.Items, err = c.shape(n.children[0], append(within, n))
	case n.kind == recordKind:
		s = &typed.Shape{Type: record.Object, Fields: make([]*typed.Shape, len(n.children))}
		for i, field := range n.schema.Fields() {
			s.Fields[i], err = c.shape(n.children[i], append(within, n))
			if err != nil {
				return nil, err
			}
			s.Fields[i].Name = field.Name
		}
	default:
		s = new(n.leaf)
	}
	return s, err
}
