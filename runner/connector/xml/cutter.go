package xml

import (
	stdxml "encoding/xml"
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tranche-dev/tranche/internal/file/textfile"
	"github.com/tranche-dev/tranche/runner/record"
)

var (
	errIncomplete = errors.New("the token goes on beyond the text")
	errUnusual    = errors.New("the token is faulty, or of a rare kind")
)

// cutter reads the tokens that documents are mostly made of, into parts of their text.
type cutter struct {
	token token
	// names says of those that are not ASCII whether the library takes them.
	names     map[string]bool
	unescaped []byte
	texts     record.Arena
}

// cut reads the token that text starts with, and returns its length.
func (c *cutter) cut(text string) (length int, err error) {
	const comment, data = "<!--", "<![CDATA["
	switch {
	case len(text) < 2:
		return 0, errIncomplete
	case text[0] != '<':
		length = strings.IndexByte(text, '<')
		if length < 0 {
			return 0, errIncomplete
		}
		c.token.kind = characters
		c.token.text, err = c.decode(text[:length], true)
	case text[1] == '/':
		length, err = c.endTag(text)
	case text[1] != '!':
		length, err = c.startTag(text)
	case strings.HasPrefix(text, comment):
		_, rest, _ := strings.Cut(text[len(comment):], "--")
		c.token.kind = other
		length, err = after(text, len(text)-len(rest), '>')
	case strings.HasPrefix(text, data):
		content, rest, ended := strings.Cut(text[len(data):], "]]>")
		if !ended {
			return 0, errIncomplete
		}
		c.token.kind, length = characters, len(text)-len(rest)
		c.token.text, err = c.decode(content, false)
	default:
		return 0, errUnusual
	}
	if length >= textfile.MaxRecordBytes {
		return 0, errUnusual
	}
	return length, err
}

// after returns the place that follows a byte which must come next.
func after(text string, at int, wanted byte) (int, error) {
	if at == len(text) {
		return 0, errIncomplete
	} else if text[at] != wanted {
		return 0, errUnusual
	}
	return at + 1, nil
}

func afterSpaces(text string, at int) int {
	for at < len(text) && (text[at] == ' ' || text[at] == '\n' || text[at] == '\t' || text[at] == '\r') {
		at++
	}
	return at
}

func (c *cutter) endTag(text string) (end int, err error) {
	c.token.kind = endTag
	c.token.name, end, err = c.name(text, len("</"))
	if err != nil {
		return 0, err
	}
	return after(text, afterSpaces(text, end), '>')
}

func (c *cutter) startTag(text string) (at int, err error) {
	clear(c.token.attributes)
	c.token.kind, c.token.attributes = startTag, c.token.attributes[:0]
	c.token.name, at, err = c.name(text, len("<"))
	for err == nil {
		at = afterSpaces(text, at)
		switch {
		case at == len(text):
			return 0, errIncomplete
		case len(c.token.attributes) > maxAttributes:
			return 0, errUnusual
		case text[at] != '>' && text[at] != '/':
			at, err = c.attribute(text, at)
		case at > maxAttributes && strings.Count(text[:at], "=") > maxAttributes:
			return 0, errUnusual
		case text[at] == '/':
			return after(text, at+1, '>')
		default:
			return at + 1, nil
		}
	}
	return 0, err
}

func (c *cutter) attribute(text string, at int) (end int, _ error) {
	name, at, err := c.name(text, at)
	if err == nil {
		at, err = after(text, afterSpaces(text, at), '=')
	}
	if err != nil {
		return 0, err
	}
	at = afterSpaces(text, at)
	if at == len(text) {
		return 0, errIncomplete
	} else if text[at] != '"' && text[at] != '\'' {
		return 0, errUnusual
	}
	length := strings.IndexByte(text[at+1:], text[at])
	if length < 0 {
		return 0, errIncomplete
	}
	value, err := c.decode(text[at+1:][:length], true)
	c.token.attributes = append(c.token.attributes, attribute{name, value})
	return at + length + len(`""`), err
}

// The sorts of byte, as bits.
const (
	inName = 1 << iota
	isColon
	notASCII
	// notPlain is ASCII that does not simply stand for itself in text, or the first byte of U+FFFE and U+FFFF.
	notPlain
)

var sorts = func() (sorts [256]uint8) {
	for c := range sorts {
		switch {
		case c >= utf8.RuneSelf:
			sorts[c] = inName | notASCII
		case c < ' ' && c != '\n' && c != '\t', c == '&', c == '<', c == ']':
			sorts[c] = notPlain
		case isLetter(byte(c)), '0' <= c && c <= '9', c == '.', c == '-':
			sorts[c] = inName
		}
	}
	sorts[':'] = inName | isColon
	sorts["\uffff"[0]] |= notPlain
	return sorts
}()

func isLetter(c byte) bool { return c|0x20-'a' < 26 || c == '_' }

func (c *cutter) name(text string, start int) (_ name, end int, _ error) {
	var has uint8
	for end = start; end < len(text) && sorts[text[end]]&inName != 0; end++ {
		has |= sorts[text[end]]
	}
	n := name{text: text[start:end]}
	switch {
	case end == len(text):
		return n, 0, errIncomplete
	case has&notASCII == 0 && !isLetter(text[start]), has&notASCII != 0 && !c.isName(n.text):
		return n, 0, errUnusual
	case has&isColon != 0:
		n.colon = strings.IndexByte(n.text, ':')
		if local := n.text[n.colon+1:]; local == "" || strings.Contains(local, ":") {
			return n, 0, errUnusual
		}
	}
	return n, end, nil
}

// isName asks the library, which has the tables of letters.
func (c *cutter) isName(text string) bool {
	const mostRemembered, longest = 4096, 256
	valid, known := c.names[text]
	if known || len(text) > longest {
		return valid
	}
	if c.names == nil || len(c.names) == mostRemembered {
		c.names = map[string]bool{}
	}
	_, err := stdxml.NewDecoder(strings.NewReader("<" + text + ">")).RawToken()
	c.names[strings.Clone(text)] = err == nil
	return err == nil
}

// decode replaces line ends, and entities in text that has markup.
func (c *cutter) decode(text string, markup bool) (string, error) {
	var has uint8
	for i := range len(text) {
		has |= sorts[text[i]]
	}
	if has&notASCII != 0 && !utf8.ValidString(text) {
		return "", errUnusual
	} else if has&notPlain == 0 {
		return text, nil
	}
	to, done := c.unescaped[:0], 0
	for at := range len(text) {
		if sorts[text[at]]&notPlain == 0 {
			continue
		}
		switch rest := text[at:]; {
		case strings.HasPrefix(rest, "\r\n"):
			to, done = append(to, text[done:at]...), at+1
		case rest[0] == '\r':
			to, done = append(append(to, text[done:at]...), '\n'), at+1
		case rest[0] == '&' && markup:
			entity, _, ended := strings.Cut(rest[1:], ";")
			character := characterOf(entity)
			if !ended || character == 0 {
				return "", errUnusual
			}
			to, done = utf8.AppendRune(append(to, text[done:at]...), character), at+len(entity)+len("&;")
		case rest[0] < ' ', rest[0] == '<' && markup, strings.HasPrefix(rest, "]]>"),
			strings.HasPrefix(rest, "\ufffe"), strings.HasPrefix(rest, "\uffff"):
			return "", errUnusual
		}
	}
	if done == 0 {
		return text, nil
	}
	c.unescaped = append(to, text[done:]...) //nolint:gocritic // It is the same buffer.
	return c.texts.String(c.unescaped), nil
}

// characterOf returns what an entity stands for, or 0 unless that is a character of XML.
func characterOf(entity string) rune {
	switch entity {
	case "amp":
		return '&'
	case "lt":
		return '<'
	case "gt":
		return '>'
	case "quot":
		return '"'
	case "apos":
		return '\''
	}
	digits, numbered := strings.CutPrefix(entity, "#")
	base := 10
	if hex, ok := strings.CutPrefix(digits, "x"); ok {
		digits, base = hex, 16
	}
	n, err := strconv.ParseUint(digits, base, 21)
	c := rune(n)
	if !numbered || err != nil || !utf8.ValidRune(c) || c < ' ' && c != '\t' && c != '\n' && c != '\r' || c == 0xfffe || c == 0xffff {
		return 0
	}
	return c
}
