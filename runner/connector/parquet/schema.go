package parquet

import (
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/tranche-dev/tranche/internal/file/typed"
	"github.com/tranche-dev/tranche/runner/record"
)

// node is a value of a file's schema: a leaf, an object, a list or a map.
type node struct {
	shape *typed.Shape
	// The node's leaves are those from first up to end.
	first, end int
	// children are an object's fields, a list's element, or a map's key and value.
	children []*node
	schema   *record.Schema
	// floor is the definition level of what holds the node, and present that at which it is not null.
	floor, present uint8
	// repetition is the level at which a list or a map has another element.
	repetition uint8
}

// element is a node as the footer has it.
type element struct {
	*format.SchemaElement
	children []*element
}

func (e *element) is(repetition format.FieldRepetitionType) bool {
	return e.RepetitionType.Valid && e.RepetitionType.V == repetition
}

func (e *element) marked(as deprecated.ConvertedType) bool {
	return e.ConvertedType.Valid && e.ConvertedType.V == as
}

type schemaParser struct {
	unread []format.SchemaElement
	leaves []*leaf
	nodes  int
	err    error
}

func parseSchema(elements []format.SchemaElement) (*node, []*leaf, error) {
	p := &schemaParser{unread: elements}
	tree := p.tree(0)
	switch {
	case p.err != nil:
		return nil, nil, p.err
	case len(p.unread) > 0:
		return nil, nil, errors.New("its schema has two roots")
	}
	root := p.object(tree, "", level{})
	return root, p.leaves, p.err
}

func (p *schemaParser) tree(depth int) *element {
	switch {
	case len(p.unread) == 0:
		p.err = errors.New("its schema ends early")
	case depth > 2*typed.MaxDepth: // A list takes two levels.
		p.err = typed.Unsupported{Err: typed.ErrTooDeep}
	}
	if p.err != nil {
		return nil
	}
	e := &element{SchemaElement: &p.unread[0]}
	p.unread = p.unread[1:]
	for i := int32(0); i < e.NumChildren.V && p.err == nil; i++ {
		e.children = append(e.children, p.tree(depth+1))
	}
	if len(e.children) == 0 && (!e.Type.Valid || depth == 0) {
		p.err = unsupported("the group %q has no columns", e.Name)
	}
	return e
}

// level counts the repeated nodes above a place in the schema, those and the optional ones, and the lists and objects.
type level struct{ repetition, definition, depth uint8 }

// field reads an element with its repetition. One that repeats is a list, whatever is around it.
func (p *schemaParser) field(e *element, path string, at level) (n *node) {
	floor := at.definition
	if path += e.Name; e.is(format.Repeated) {
		n = p.repeated(at, func(at level) []*node { return []*node{p.value(e, path, at)} })
	} else {
		if e.is(format.Optional) {
			at.definition++
		}
		n = p.value(e, path, at)
	}
	n.floor, n.shape.Name = floor, e.Name
	return n
}

func (p *schemaParser) begin(at level, kind record.Type) *node {
	if p.nodes++; p.nodes > 2*typed.MaxColumns || len(p.leaves) > typed.MaxColumns {
		p.err = typed.Unsupported{Err: typed.ErrTooManyColumns}
	} else if at.depth > typed.MaxDepth {
		p.err = typed.Unsupported{Err: typed.ErrTooDeep}
	}
	return &node{shape: &typed.Shape{Type: kind}, first: len(p.leaves), floor: at.definition, present: at.definition}
}

// repeated makes a list of one child, or a map of two.
func (p *schemaParser) repeated(at level, children func(level) []*node) *node {
	n := p.begin(at, record.List)
	n.repetition = at.repetition + 1
	n.children = children(level{at.repetition + 1, at.definition + 1, at.depth + 1})
	n.end, n.shape.Items = len(p.leaves), n.children[len(n.children)-1].shape
	if n.shape.Items.Name = ""; len(n.children) == 2 {
		n.shape.Type = record.Object
	}
	return n
}

// value reads an element without its repetition. The rules for older layouts are those of the format's LogicalTypes.md.
func (p *schemaParser) value(e *element, path string, at level) *node {
	if len(e.children) == 0 {
		return p.leaf(e, path, at)
	}
	_, isList := e.LogicalType.Value.(*format.ListType)
	_, isMap := e.LogicalType.Value.(*format.MapType)
	isList, isMap = isList || e.marked(deprecated.List), isMap || e.marked(deprecated.Map) || e.marked(deprecated.MapKeyValue)
	inner := e.children[0]
	if !isList && !isMap || len(e.children) > 1 || !inner.is(format.Repeated) {
		return p.object(e, path+".", at)
	}
	return p.repeated(at, func(at level) []*node {
		switch fields := inner.children; {
		case isMap && len(fields) == 2:
			return []*node{p.field(fields[0], path+".", at), p.field(fields[1], path+".", at)}
		case len(fields) != 1, fields[0].is(format.Repeated), inner.Name == "array", inner.Name == e.Name+"_tuple":
			return []*node{p.value(inner, path, at)}
		default:
			return []*node{p.field(fields[0], path+".", at)}
		}
	})
}

func (p *schemaParser) object(e *element, prefix string, at level) *node {
	n := p.begin(at, record.Object)
	at.depth++
	fields := make([]record.Field, len(e.children))
	for i := 0; i < len(fields) && p.err == nil; i++ {
		child := p.field(e.children[i], prefix, at)
		n.children, n.shape.Fields = append(n.children, child), append(n.shape.Fields, child.shape)
		fields[i] = record.Field{Name: child.shape.Name, Type: record.Dynamic}
	}
	n.end, n.schema = len(p.leaves), record.NewSchema(fields...)
	return n
}

func (p *schemaParser) leaf(e *element, path string, at level) *node {
	n := p.begin(at, record.Null)
	l, err := newLeaf(e, n.shape)
	if err != nil && p.err == nil {
		p.err = fmt.Errorf("column %q: %w", path, err)
	}
	l.path, l.level = path, at
	p.leaves = append(p.leaves, l)
	n.end = len(p.leaves)
	return n
}
