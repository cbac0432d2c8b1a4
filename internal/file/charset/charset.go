// Package charset finds character sets by the names that people give them, and encodes text without loss.
package charset

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tranche-dev/tranche/internal/excerpt"
)

// respell turns everyday names into registered ones.
var respell = strings.NewReplacer("latin-", "latin", "cp1047", "ibm1047", "cp1140", "ibm01140", "ibm1140", "ibm01140", "ibm-", "ibm")

// Find returns a character set, which is [encoding.Nop] for UTF-8: its decoder would hide invalid bytes.
func Find(name string) (encoding.Encoding, error) {
	label := respell.Replace(strings.ToLower(name))
	set, _ := ianaindex.IANA.Encoding(label)
	if set == nil {
		set, _ = htmlindex.Get(label) // Knows the everyday names, such as cp1252.
	}
	switch {
	case name == "" || set == unicode.UTF8:
		return encoding.Nop, nil
	case set == nil || set == encoding.Replacement:
		return nil, fmt.Errorf("unknown encoding %q; use a name such as utf-8, utf-16le, windows-1252, iso-8859-1, shift_jis or ibm037", name)
	}
	return set, nil
}

// Encoder turns UTF-8 into a character set. It is not safe for concurrent use.
type Encoder struct {
	// Name is the registered one.
	Name string
	// NeedsMark says that only a byte order mark tells how to read the text.
	NeedsMark bool

	// convert is nil for UTF-8.
	convert *encoding.Encoder
	// low has the bytes of the first characters in a set of single bytes, or else 0. The library searches for each.
	low [256]byte
	// standard is nil unless the library writes a larger set than the one named.
	standard *subset
}

// NewEncoder returns an encoder for a character set, by default UTF-8.
func NewEncoder(name string) (*Encoder, error) {
	label := respell.Replace(strings.ToLower(name))
	if label == "ascii" {
		label = "us-ascii"
	}
	set, err := Find(label)
	if err != nil || set == encoding.Nop {
		return &Encoder{Name: "UTF-8"}, err
	}
	e := &Encoder{}
	e.Name, _ = ianaindex.MIME.Name(set) // Without one, messages use the given name.
	// Browsers read several sets as a larger one of Windows, whose further characters must not be written.
	if page, windows := strings.CutPrefix(e.Name, "windows-"); windows && !strings.Contains(label, page) {
		return nil, fmt.Errorf("the encoding %q could mean more than one character set; use a name such as %s or iso-8859-1", name, e.Name)
	}
	switch e.Name {
	case "":
		e.Name = name
	case "UTF-16": // Its own encoder would put a mark before each item.
		set, e.NeedsMark = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), true
	}
	if table, single := set.(*charmap.Charmap); single {
		for c := range e.low {
			if b, has := table.EncodeRune(rune(c)); has {
				e.low[c] = b
			}
		}
	}
	e.convert, e.standard = set.NewEncoder(), subsetOf(set, e.Name, label)
	if e.standard != nil {
		e.Name = name
	}
	return e, nil
}

// IsUTF8 reports whether text stays as it is.
func (e *Encoder) IsUTF8() bool { return e.convert == nil }

// IsWide reports whether even a digit takes more than a byte.
func (e *Encoder) IsWide() bool { return strings.HasPrefix(e.Name, "UTF-16") }

// IsEBCDIC reports whether the set is a mainframe's.
func (e *Encoder) IsEBCDIC() bool { return e.low[' '] == 0x40 }

// HoldsNEL reports whether text holds what ends a line in EBCDIC, if the set is that.
func (e *Encoder) HoldsNEL(text string) bool {
	return e.IsEBCDIC() && strings.ContainsRune(text, '\u0085')
}

// Append appends text. It fails at a character that the set lacks.
func (e *Encoder) Append(to, text []byte) ([]byte, error) {
	if e.IsUTF8() {
		return append(to, text...), nil
	}
	known := 0
	for known < len(text) {
		c, size := utf8.DecodeRune(text[known:])
		if int(c) >= len(e.low) || e.low[c] == 0 {
			return e.appendFrom(to, bytes.Clone(text), known) // The copy lets a caller's text stay on its stack.
		}
		to, known = append(to, e.low[c]), known+size
	}
	return to, nil
}

func (e *Encoder) appendFrom(to, text []byte, from int) ([]byte, error) {
	if !utf8.Valid(text) {
		return nil, errors.New("the text holds bytes that are not UTF-8")
	}
	end := e.standard.span(text)
	to, done, err := transform.Append(e.convert, to, text[from:end])
	if done += from; err != nil || end < len(text) {
		const around = 20
		lacking, _ := utf8.DecodeRune(text[done:])
		shown := strings.ToValidUTF8(string(text[max(0, done-around):min(done+around, len(text))]), "")
		return nil, fmt.Errorf("%s lacks the character %#U in %s; replace it, or choose another encoding",
			e.Name, lacking, excerpt.Quote(strings.TrimSpace(shown)))
	}
	return to, nil
}

// NewDecoder returns a function that makes UTF-8 of short texts. Bytes that the set lacks stay invalid or become U+FFFD.
func NewDecoder(set encoding.Encoding) func(raw []byte) string {
	table, single := set.(*charmap.Charmap)
	decoder := set.NewDecoder()
	var text []byte
	return func(raw []byte) string {
		text = text[:0]
		if !single {
			text, _, _ = transform.Append(decoder, text, raw) // Decoders replace what they cannot read.
			return string(text)
		}
		for _, b := range raw {
			text = utf8.AppendRune(text, table.DecodeByte(b))
		}
		return string(text)
	}
}
