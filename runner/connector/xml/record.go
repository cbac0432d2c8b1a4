package xml

import (
	"strings"

	"github.com/tranche-dev/tranche/internal/file/textfile"
	"github.com/tranche-dev/tranche/internal/file/tree"
)

// Scan fails on broken syntax instead of skipping it, as where that record ends is anyone's guess.
func (s *scanner) Scan() (node *tree.Node, raw string, line int64, err error) {
	start, err := s.seek()
	if err == nil {
		node, s.values = s.nodes.Root(), 0
		err = s.element(node, start, 1)
	}
	if err == nil {
		raw = s.tokens.scanned()
		err = s.text.Check(raw)
	}
	return node, raw, s.text.Line(), err
}

// element reads up to the end tag, into a node whose children are at that depth.
func (s *scanner) element(node *tree.Node, start *token, depth int) error {
	s.values += 1 + len(start.attributes)
	if s.values > textfile.MaxValues {
		return textfile.ErrTooManyValues
	}
	if err := s.push(start); err != nil {
		return err
	}
	node.Name, node.Space = start.name.text, s.open[len(s.open)-1].Space
	null := s.addAttributes(start.attributes, depth)
	attributes := len(s.nodes.Open(depth))
	text, err := s.content(depth)
	if err != nil {
		return err
	}
	node.Children = s.nodes.Open(depth)
	if !null {
		setKind(node, attributes, text)
	}
	if hasOwnText(node) {
		*s.nodes.Add(depth) = ownText(node)
	}
	node.Children = s.nodes.Close(depth)
	return nil
}

// content adds the elements in an open one at a depth, and returns the text between them.
func (s *scanner) content(depth int) (text string, _ error) {
	for first := len(s.pieces); ; {
		token, err := s.next()
		switch token.kind {
		case characters:
			switch {
			case text == "": // Most have one piece, which needs no copy.
				text = token.text
			case len(s.pieces) == first:
				s.pieces = append(append(s.pieces, text...), token.text...)
			default:
				s.pieces = append(s.pieces, token.text...)
			}
		case startTag:
			err = s.element(s.nodes.Add(depth), token, depth+1)
		case endTag:
			if len(s.pieces) > first {
				text, s.pieces = s.tokens.texts.String(s.pieces[first:]), s.pieces[:first]
			}
			_, err = s.pop(token)
			return text, err
		}
		if err != nil {
			return "", err
		}
	}
}

// addAttributes adds them at a depth, and reports whether they make the element null.
func (s *scanner) addAttributes(attributes []attribute, depth int) (null bool) {
	for _, attribute := range attributes {
		var space string
		if prefix := attribute.name.prefix(); prefix != "" {
			space = s.spaceOf(prefix)
		}
		if space == schemaInstance && attribute.name.local() == "nil" {
			null = attribute.value == "true" || attribute.value == "1"
		} else if _, declares := attribute.declaredPrefix(); !declares {
			*s.nodes.Add(depth) = tree.Node{Name: attribute.name.text, Space: space, Kind: tree.String, Text: attribute.value, Attribute: true}
		}
	}
	return null
}

// setKind gives a complete element its kind. Its first children are attributes.
func setKind(node *tree.Node, attributes int, text string) {
	node.Text = text
	switch len(node.Children) {
	case 0:
		node.Kind = tree.String
	case attributes:
		node.Kind = tree.Labelled
	default:
		node.Kind = tree.Element
		markNamesakes(node.Children[:attributes], node.Children[attributes:])
	}
}

// markNamesakes puts @ before the attributes that have the name of an element.
func markNamesakes(attributes, elements []tree.Node) {
	// A few are compared sooner than the names are hashed.
	const few = 8
	var names map[string]bool
	if len(attributes) > few {
		names = map[string]bool{}
		for i := range elements {
			names[elements[i].Name] = true
		}
	}
	for i := range attributes {
		name := &attributes[i].Name
		taken := names[*name]
		for j := 0; names == nil && !taken && j < len(elements); j++ {
			taken = elements[j].Name == *name
		}
		if taken {
			*name = "@" + *name
		}
	}
}

// hasOwnText reports whether a node's text is to be one of its children.
func hasOwnText(node *tree.Node) bool {
	return node.Kind != tree.String && strings.TrimSpace(node.Text) != ""
}

func ownText(node *tree.Node) tree.Node {
	return tree.Node{Name: tree.TextName, Kind: tree.String, Text: node.Text}
}
