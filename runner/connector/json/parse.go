package json

import (
	stdjson "encoding/json"
	"fmt"
	"strings"

	"github.com/tranche-dev/tranche/internal/file/textfile"
	"github.com/tranche-dev/tranche/internal/file/tree"
	"github.com/tranche-dev/tranche/internal/jsonstring"
	"github.com/tranche-dev/tranche/runner/record"
)

// SyntaxError says that text is not JSON.
type SyntaxError struct{ error }

// Parser takes JSON apart in one pass, into values that share the text's memory.
// It only notices broken syntax, and leaves it to the library to say what is wrong.
type Parser struct {
	text   string
	values int
	// err is why reading stopped, if the syntax is sound.
	err error

	nodes     tree.Pool
	unescaped []byte
	texts     record.Arena
}

// failed stands for the place at which a value ends, if it cannot be read.
const failed = -1

// Parse reads one value, which is valid until the next call.
func (p *Parser) Parse(text string) (*tree.Node, error) {
	node, end := p.first(text)
	if end != failed && afterSpaces(text, end) == len(text) {
		return node, nil
	} else if whole := []byte(text); !stdjson.Valid(whole) {
		return nil, SyntaxError{fmt.Errorf("this is not JSON: %w", stdjson.Unmarshal(whole, &struct{}{}))}
	}
	return nil, p.err
}

// first reads the value that text starts with.
func (p *Parser) first(text string) (node *tree.Node, end int) {
	p.text, p.values, p.err = text, 1, nil
	node = p.nodes.Root()
	return node, p.value(node, afterSpaces(text, 0), 0)
}

func (p *Parser) fail(err error) int {
	p.err = err
	return failed
}

// value reads what begins at a place, and like the methods below returns where that ends.
func (p *Parser) value(node *tree.Node, at, depth int) (end int) {
	switch byteAt(p.text, at) {
	case '"':
		node.Kind, node.Quoted = tree.String, true
		if end = jsonstring.PlainEnd(p.text, at+1); byteAt(p.text, end) == '"' {
			node.Text = p.text[at+1 : end]
			return end + 1
		}
		node.Text, end = p.escaped(at)
		return end
	case '{':
		node.Kind = tree.Object
		return p.children(node, at, depth+1, '}')
	case '[':
		node.Kind = tree.Array
		return p.children(node, at, depth+1, ']')
	case 'n':
		end = afterWord(p.text, at, "null")
	case 't':
		node.Kind, end = tree.Bool, afterWord(p.text, at, "true")
	case 'f':
		node.Kind, end = tree.Bool, afterWord(p.text, at, "false")
	default:
		node.Kind, end = tree.Number, afterNumber(p.text, at)
	}
	if end != failed {
		node.Text = p.text[at:end]
	}
	return end
}

// escaped reads a string that is not plain.
func (p *Parser) escaped(at int) (content string, end int) {
	unescaped, length, err := jsonstring.Read(p.unescaped, p.text[at:])
	if err != nil {
		return "", p.fail(err)
	}
	p.unescaped = unescaped
	return p.texts.String(unescaped), at + length
}

func (p *Parser) children(node *tree.Node, at, depth int, closer byte) (end int) {
	if depth > record.MaxDepth {
		return p.fail(tree.ErrTooDeep)
	}
	text := p.text
	at = afterSpaces(text, at+1)
	if byteAt(text, at) == closer {
		return at + 1
	}
	for {
		if p.values++; p.values > textfile.MaxValues {
			return p.fail(textfile.ErrTooManyValues)
		}
		child := p.nodes.Add(depth)
		if closer == '}' {
			at = p.key(child, at)
		}
		if at != failed {
			at = p.value(child, at, depth)
		}
		if at == failed {
			return failed
		}
		at = afterSpaces(text, at)
		switch byteAt(text, at) {
		case ',':
			at = afterSpaces(text, at+1)
		case closer:
			node.Children = p.nodes.Close(depth)
			return at + 1
		default:
			return failed
		}
	}
}

// key reads up to the key's value.
func (p *Parser) key(node *tree.Node, at int) (end int) {
	text := p.text
	if byteAt(text, at) != '"' {
		return failed
	}
	if end = jsonstring.PlainEnd(text, at+1); byteAt(text, end) == '"' {
		node.Name, at = text[at+1:end], end+1
	} else {
		node.Name, at = p.escaped(at)
	}
	at = afterSpaces(text, at)
	if byteAt(text, at) != ':' {
		return failed
	}
	return afterSpaces(text, at+1)
}

// byteAt returns NUL, which JSON allows nowhere, for a place outside the text.
func byteAt(text string, at int) byte {
	if uint(at) < uint(len(text)) {
		return text[at]
	}
	return 0
}

func afterSpaces(text string, at int) int {
	for ; ; at++ {
		if c := byteAt(text, at); c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return at
		}
	}
}

func afterWord(text string, at int, word string) int {
	if strings.HasPrefix(text[at:], word) {
		return at + len(word)
	}
	return failed
}

func afterNumber(text string, at int) int {
	if byteAt(text, at) == '-' {
		at++
	}
	if byteAt(text, at) == '0' {
		at++
	} else {
		at = afterDigits(text, at)
	}
	if byteAt(text, at) == '.' {
		at = afterDigits(text, at+1)
	}
	if c := byteAt(text, at); c != 'e' && c != 'E' {
		return at
	} else if sign := byteAt(text, at+1); sign == '+' || sign == '-' {
		at++
	}
	return afterDigits(text, at+1)
}

func afterDigits(text string, start int) int {
	at := start
	for byteAt(text, at)-'0' <= 9 {
		at++
	}
	if at == start {
		return failed
	}
	return at
}
