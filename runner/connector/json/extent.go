package json

import (
	"strings"

	"github.com/tranche-dev/tranche/internal/file/tree"
	"github.com/tranche-dev/tranche/internal/jsonstring"
	"github.com/tranche-dev/tranche/runner/record"
)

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
	for i := 0; i < len(text); i++ {
		if e.quoted && !e.escaped {
			i = min(jsonstring.PlainEnd(text, i), len(text)-1)
		}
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

func literalEnd(text string) int {
	for i := range len(text) {
		if c := text[i]; c <= ' ' || c == ',' || c == '}' || c == ']' {
			return i
		}
	}
	return len(text)
}
