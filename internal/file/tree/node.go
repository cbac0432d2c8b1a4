// Package tree makes records of nested values, as JSON and XML hold them.
package tree

import (
	"fmt"
	"strings"

	"github.com/tranche-dev/tranche/runner/record"
)

// ErrTooDeep reports nesting beyond [record.MaxDepth].
var ErrTooDeep = fmt.Errorf("values nest deeper than the limit of %d levels", record.MaxDepth)

// Kind is the sort of value that a node is.
type Kind uint8

// The kinds.
const (
	Null Kind = iota
	String
	Number
	Bool
	Array
	// Object has no two children of one name.
	Object
	// Element has children whose names may repeat.
	Element
	// Labelled is text with attributes, which are its children.
	Labelled
)

// TextName is the key of the text of an element that also has children.
const TextName = "#text"

// Node is a value, under the name that its parent gives it.
type Node struct {
	Name string
	// Space is the URI of the name's namespace.
	Space     string
	Text      string
	Children  []Node
	Kind      Kind
	Attribute bool
	// Quoted says that the format tells this string from other values.
	Quoted bool
}

// Local is the name without a namespace's prefix.
func (n *Node) Local() string {
	if n.Space == "" {
		return strings.TrimPrefix(n.Name, "@")
	}
	return n.Name[strings.IndexByte(n.Name, ':')+1:]
}
