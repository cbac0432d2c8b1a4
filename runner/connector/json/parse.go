package json

import (
	stdjson "encoding/json"
	"fmt"
	"strings"

	"github.com/tranche-dev/tranche/internal/file/textfile"
	"github.com/tranche-dev/tranche/internal/file/tree"
	"github.com/tranche-dev/tranche/runner/record"
)

const spaces = " \t\r\n"

// SyntaxError says that text is not JSON.
type SyntaxError struct{ error }

// Parser takes JSON apart. The library judges its syntax and decodes escapes,
// which leaves only cutting valid text into values that share its memory.
type Parser struct {
	text   string
	values int
	bytes  []byte
	// stack holds the children of the values that are being read.
	stack []tree.Node
}

// Parse reads one value.
func (p *Parser) Parse(text string) (tree.Node, error) {
	p.bytes = append(p.bytes[:0], text...)
	if !stdjson.Valid(p.bytes) {
		return tree.Node{}, SyntaxError{fmt.Errorf("this is not JSON: %w", stdjson.Unmarshal(p.bytes, &struct{}{}))}
	}
	p.text, p.values, p.stack = text, 0, p.stack[:0]
	return p.value(0)
}

// skip passes over what separates values.
func (p *Parser) skip() {
	for c := p.text[0]; c <= ' ' || c == ',' || c == ':'; c = p.text[0] {
		p.text = p.text[1:]
	}
}

func (p *Parser) value(depth int) (node tree.Node, err error) {
	p.values++
	if p.values > textfile.MaxValues {
		return node, textfile.ErrTooManyValues
	}
	p.skip()
	switch p.text[0] {
	case '"':
		text, err := p.quoted()
		return tree.Node{Kind: tree.String, Text: text, Quoted: true}, err
	case '{':
		return p.children(tree.Object, depth+1)
	case '[':
		return p.children(tree.Array, depth+1)
	case 'n':
	case 't', 'f':
		node.Kind = tree.Bool
	default:
		node.Kind = tree.Number
	}
	end := literalEnd(p.text)
	node.Text, p.text = p.text[:end], p.text[end:]
	return node, nil
}

func literalEnd(text string) int {
	for i := range len(text) {
		if c := text[i]; c <= ' ' || c == ',' || c == '}' || c == ']' {
			return i
		}
	}
	return len(text)
}

func (p *Parser) quoted() (string, error) {
	end, escaped := 1, false
	for ; p.text[end] != '"'; end++ {
		if p.text[end] == '\\' {
			end, escaped = end+1, true
		}
	}
	literal := p.text[:end+1]
	p.text = p.text[end+1:]
	if !escaped {
		return literal[1:end], nil
	}
	return record.UnquoteJSON(literal)
}

func (p *Parser) children(kind tree.Kind, depth int) (tree.Node, error) {
	if depth > record.MaxDepth {
		return tree.Node{}, tree.ErrTooDeep
	}
	p.text = p.text[1:]
	first := len(p.stack)
	for p.skip(); p.text[0] != '}' && p.text[0] != ']'; p.skip() {
		var name string
		var child tree.Node
		var err error
		if kind == tree.Object {
			name, err = p.quoted()
		}
		if err == nil {
			child, err = p.value(depth)
		}
		if err != nil {
			return child, err
		}
		child.Name = name
		p.stack = append(p.stack, child)
	}
	node := tree.Node{Kind: kind, Children: append([]tree.Node(nil), p.stack[first:]...)}
	p.text, p.stack = p.text[1:], p.stack[:first]
	return node, nil
}

// extent finds the end of a value that arrives in pieces, without judging it.
type extent struct {
	depth            int
	quoted, escaped  bool
	begun, isLiteral bool
}

// feed returns how much of text belongs to the value, and whether that is its end.
func (e *extent) feed(text string) (length int, ended bool, err error) {
	if !e.begun && text != "" {
		e.begun, e.isLiteral = true, !strings.ContainsAny(text[:1], `"[{`)
	}
	if e.isLiteral {
		length = literalEnd(text)
		return length, length < len(text), nil
	}
	for i := range len(text) {
		switch c := text[i]; {
		case e.escaped:
			e.escaped = false
		case c == '"':
			e.quoted = !e.quoted
		case e.quoted:
			e.escaped = c == '\\'
		case c == '{' || c == '[':
			e.depth++
			if e.depth > record.MaxDepth {
				return i, false, tree.ErrTooDeep
			}
		case c == '}' || c == ']':
			e.depth--
		}
		if e.depth == 0 && !e.quoted {
			return i + 1, true, nil
		}
	}
	return len(text), false, nil
}
