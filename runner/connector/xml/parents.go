package xml

import (
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/internal/file/tree"
)

// kept is what columns with ../ may want of an open element.
type kept struct {
	// Children are its attributes and the elements that have ended.
	Children   []tree.Node `json:"children,omitempty"`
	Attributes int         `json:"attributes,omitempty"`
	// Whole says that the element is wanted itself, and Text is then its text.
	Whole bool   `json:"whole,omitempty"`
	Null  bool   `json:"null,omitempty"`
	Text  string `json:"text,omitempty"`
	// Asked are the distances of the records that have looked at it.
	Asked []int `json:"asked,omitempty"`
}

// Parent implements [tree.Enclosed].
func (s *scanner) Parent(up int) *tree.Node {
	if up > len(s.open) {
		return nil
	}
	parent := &s.open[len(s.open)-up].Kept
	if !slices.Contains(parent.Asked, up) {
		parent.Asked, s.encoded = append(parent.Asked, up), nil
	}
	return &tree.Node{Kind: tree.Element, Children: parent.Children}
}

// keepStart follows the start of an element outside the records.
func (s *scanner) keepStart(start *token) error {
	top := &s.open[len(s.open)-1]
	node := tree.Node{Name: top.Name, Space: top.Space}
	s.nodes.Root()
	null := s.addAttributes(start.attributes, 1)
	top.Kept = kept{Null: null, Whole: len(s.open) > 1 && (s.open[len(s.open)-2].Kept.Whole || s.wanted.Anywhere(&node))}
	size := 0
	for _, attribute := range s.nodes.Close(1) {
		if top.Kept.Whole || s.wanted.Anywhere(&attribute) {
			attribute.Name, attribute.Space, attribute.Text = strings.Clone(attribute.Name), strings.Clone(attribute.Space), strings.Clone(attribute.Text)
			top.Kept.Children, size = append(top.Kept.Children, attribute), size+len(attribute.Name)+len(attribute.Text)
		}
	}
	top.Kept.Attributes = len(top.Kept.Children)
	return s.grow(size)
}

func (s *scanner) keepText(text string) error {
	if !s.open[len(s.open)-1].Kept.Whole {
		return nil
	}
	s.encoded = nil
	s.open[len(s.open)-1].Kept.Text += strings.Clone(text)
	return s.grow(len(text))
}

// keepEnd hands an element that has ended to its parent.
func (s *scanner) keepEnd(ended opened) error {
	if !ended.Kept.Whole {
		return nil
	}
	parent := &s.open[len(s.open)-1]
	node := tree.Node{Name: ended.Name, Space: ended.Space, Children: ended.Kept.Children}
	if slices.ContainsFunc(parent.Kept.Asked, func(up int) bool { return s.wanted.At(up, &node) }) {
		return tree.Late(ended.Name)
	}
	if !ended.Kept.Null {
		setKind(&node, ended.Kept.Attributes, ended.Kept.Text)
	}
	if hasOwnText(&node) {
		node.Children = append(node.Children, ownText(&node))
	}
	parent.Kept.Children = append(slices.Clip(parent.Kept.Children), node)
	return s.grow(ended.Size - parent.Size)
}
