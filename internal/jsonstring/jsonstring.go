// Package jsonstring reads and writes the strings of JSON as encoding/json does, without its reflection and copies.
package jsonstring

import (
	"errors"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tranche-dev/tranche/internal/words"
)

var (
	// ErrSyntax says that text is no string, or not all of one. The library can tell why.
	ErrSyntax = errors.New("this is not a JSON string")
	// ErrHalfCharacter refuses half of a surrogate pair, which the library would replace without a word.
	ErrHalfCharacter = errors.New(`a string has an escape from \ud800 to \udfff without its other half, as when text is cut within a character`)
)

// marks begin at the first quote, backslash or control character.
func marks(word uint64) uint64 {
	return words.FirstBelow(word, words.Ones*' ') | words.FirstOf(word, words.Ones*'"', words.Ones*'\\', 0)
}

// PlainEnd returns the place of the first quote, backslash or control character from at on, or else the length of text.
func PlainEnd(text string, at int) int {
	for ; at+8 <= len(text); at += 8 {
		if found := marks(words.At(text, at)); found != 0 {
			return at + words.First(found)
		}
	}
	for at < len(text) && text[at] >= ' ' && text[at] != '"' && text[at] != '\\' {
		at++
	}
	return at
}

// unescaped and escaped map between the letters of escapes and what they stand for.
var (
	unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}
	escaped   = [256]byte{'"': '"', '\\': '\\', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't'}
)

// Read returns the content of the string whose opening quote text starts with, and its length in text. It reuses buffer,
// and leaves bytes that are not UTF-8 as they are.
func Read(buffer []byte, text string) (content []byte, length int, _ error) {
	content = buffer[:0]
	for at := 1; ; {
		end := PlainEnd(text, at)
		content = append(content, text[at:end]...)
		switch rest := text[end:]; {
		case rest != "" && rest[0] == '"':
			return content, end + 1, nil
		case len(rest) < 2 || rest[0] != '\\':
			return content, 0, ErrSyntax
		case unescaped[rest[1]] != 0:
			content, at = append(content, unescaped[rest[1]]), end+2
		default:
			character, size, err := numbered(rest)
			if err != nil {
				return content, 0, err
			}
			content, at = utf8.AppendRune(content, character), end+size
		}
	}
}

const unitSize = len(`\u0000`)

// numbered reads a character that is written as one or two units of UTF-16.
func numbered(text string) (character rune, size int, _ error) {
	first := unit(text)
	if first < 0 {
		return 0, 0, ErrSyntax
	} else if !utf16.IsSurrogate(first) {
		return first, unitSize, nil
	}
	character = utf16.DecodeRune(first, unit(text[unitSize:]))
	if character == utf8.RuneError {
		return 0, 0, ErrHalfCharacter
	}
	return character, 2 * unitSize, nil
}

// unit returns the number of the \u escape that text starts with, or -1.
func unit(text string) (n rune) {
	if len(text) < unitSize || text[:2] != `\u` {
		return -1
	}
	for _, c := range []byte(text[2:unitSize]) {
		switch lower := c | 0x20; {
		case '0' <= c && c <= '9':
			n = n<<4 | rune(c-'0')
		case 'a' <= lower && lower <= 'f':
			n = n<<4 | rune(lower-'a'+10)
		default:
			return -1
		}
	}
	return n
}

// Append appends text as a string. It leaves the marks of HTML as they are.
func Append(to []byte, text string) []byte {
	to = append(to, '"')
	if isPlain(text) {
		return append(append(to, text...), '"')
	}
	return append(appendEscaped(to, text), '"')
}

func isPlain(text string) bool {
	var all uint64
	at := 0
	for ; at+8 <= len(text); at += 8 {
		word := words.At(text, at)
		if marks(word) != 0 {
			return false
		}
		all |= word
	}
	for _, c := range []byte(text[at:]) {
		if c < ' ' || escaped[c] != 0 {
			return false
		}
		all |= uint64(c)
	}
	return words.NotASCII(all) == 0 || words.ValidUTF8(text)
}

func appendEscaped(to []byte, text string) []byte {
	const hex = "0123456789abcdef"
	done := 0
	for at, c := range text {
		switch {
		case c >= ' ' && c < '\u2028' && c != '"' && c != '\\':
		case c < utf8.RuneSelf && escaped[c] != 0:
			to, done = append(append(to, text[done:at]...), '\\', escaped[c]), at+1
		case c < ' ' || c == '\u2028' || c == '\u2029' || c == utf8.RuneError:
			if _, size := utf8.DecodeRuneInString(text[at:]); c != utf8.RuneError || size == 1 {
				to, done = append(append(to, text[done:at]...), '\\', 'u', hex[c>>12], hex[c>>8&15], hex[c>>4&15], hex[c&15]), at+size
			}
		}
	}
	return append(to, text[done:]...)
}
