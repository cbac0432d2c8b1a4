package xml

import (
	stdxml "encoding/xml"
	"errors"
	"io"
	"strings"

	"github.com/tranche-dev/tranche/internal/file/textfile"
)

type tokenKind uint8

const (
	// other is a comment, an instruction or a declaration.
	other tokenKind = iota
	startTag
	endTag
	characters
)

type token struct {
	kind       tokenKind
	name       name
	attributes []attribute
	text       string
}

// name is as written.
type name struct {
	text string
	// colon is where its prefix ends, or 0 if it has none.
	colon int
}

func nameOf(n stdxml.Name) name {
	if n.Space == "" {
		return name{text: n.Local}
	}
	return name{n.Space + ":" + n.Local, len(n.Space)}
}

func (n name) prefix() string { return n.text[:n.colon] }

func (n name) local() string {
	if n.colon == 0 {
		return n.text
	}
	return n.text[n.colon+1:]
}

type attribute struct {
	name  name
	value string
}

func (a attribute) declaredPrefix() (string, bool) {
	if a.name.prefix() == "xmlns" {
		return a.name.local(), true
	}
	return "", a.name.text == "xmlns"
}

// lexer gives the tokens of a text, and consumes none of it. Its cutter reads those that are ordinary
// and sound. The library reads any other, and so alone decides what is wrong and how to say it.
type lexer struct {
	cutter
	text *textfile.Text
	// end is the offset after the last token.
	end int64
	// closing says that this was a tag such as <a/>, which stands for its end tag too.
	closing bool

	// library is set while it reads. It began at the offset base, and has the text up to read.
	library    *Tokens
	base, read int64
	// failure is why no text follows the offset failedAt.
	failure  error
	failedAt int64
}

func newLexer(text *textfile.Text) *lexer { return &lexer{text: text, end: text.Offset()} }

// scanned returns the text from the window's start to the end of the last token.
func (l *lexer) scanned() string { return l.text.Window()[:l.end-l.text.Offset()] }

// seen is scanned with what has been read of a faulty token.
func (l *lexer) seen() string { return l.text.Window()[:max(l.end, l.read)-l.text.Offset()] }

// next returns a token that is valid until the next call. It does not check that tags match.
func (l *lexer) next() (*token, error) {
	if l.closing {
		l.token.kind, l.closing = endTag, false
		return &l.token, nil
	}
	for l.library == nil {
		rest := l.text.Window()[l.end-l.text.Offset():]
		length, err := l.cut(rest)
		if err == nil && l.failure == nil {
			l.end, l.closing = l.end+int64(length), l.token.kind == startTag && rest[length-2] == '/'
			return &l.token, nil
		}
		if !errors.Is(err, errIncomplete) || !l.more() {
			l.library, l.base, l.read = NewTokens(l), l.end, l.end
		}
	}
	return &l.token, l.ask()
}

// more reports whether it has widened the window.
func (l *lexer) more() bool {
	if l.failure != nil || l.text.Ended() {
		return false
	}
	l.failedAt = l.text.Offset() + int64(len(l.text.Window()))
	l.failure = l.text.More()
	return l.failure == nil
}

// ask takes the next token from the library.
func (l *lexer) ask() error {
	next, err := l.library.Next()
	l.token, l.end = token{}, l.base+l.library.Offset()
	switch next := next.(type) {
	case stdxml.StartElement:
		l.token.kind, l.token.name, l.closing = startTag, nameOf(next.Name), strings.HasSuffix(l.scanned(), "/>")
		for _, a := range next.Attr {
			l.token.attributes = append(l.token.attributes, attribute{nameOf(a.Name), a.Value})
		}
	case stdxml.EndElement:
		l.token.kind, l.token.name = endTag, nameOf(next.Name)
	case stdxml.CharData:
		l.token.kind, l.token.text = characters, string(next)
		return nil // An error that ended the text comes with the library's next token.
	}
	if err == nil {
		l.library = nil
	}
	return err
}

// ReadByte is for the library.
func (l *lexer) ReadByte() (byte, error) {
	for {
		switch at := l.read - l.text.Offset(); {
		case l.failure != nil && l.read == l.failedAt:
			return 0, l.failure
		case at < int64(len(l.text.Window())):
			l.read++
			return l.text.Window()[at], nil
		case l.text.Ended():
			return 0, io.EOF
		}
		l.more()
	}
}
