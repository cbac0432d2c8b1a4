package xml

import (
	stdxml "encoding/xml"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/file/textfile"
)

const ordinary = "<a x='1&lt;\"' n:y = \"]] /\r\n\" ><!-- - --><n:größe/>t&amp;&#x20AC;&#10;\r\n\r]]&gt;\ufffd<![CDATA[<&\r]]]><b\n/></a\t>"

func FuzzLexer(f *testing.F) {
	for i, seed := range []string{ordinary, `<?xml version="1.0" encoding="latin1"?><!DOCTYPE a [<!ENTITY e "<b>">]><a>&e;</a>`, "<a>K\xf6ln</a>", "<a b="} {
		f.Add(seed, uint8(7*i), i%2 == 1)
	}
	f.Fuzz(func(t *testing.T, text string, cut uint8, fails bool) { checkLexer(t, text, int(cut), fails) })
}

func TestLexerOnRandomText(t *testing.T) {
	pieces := strings.Split("<a>|</a>|<a|<n:a|<é|</| b='| c=\"|'|\"|>|/>|/|<|=|:|a|1|-|.| |\n|\r|\r\n|\t|é|×|\xff|\x01|\ufffe|\ufffd|]|]]>|<![CDATA[|<!--|-->|--|<?p|?>|<!D|"+
		"&|;|&amp;|&apos;|&#|&#x|&#65;|&#xd800;|&#0;|&#x110000;|&#xFFFF;|&#X41;|&#+65;|&nbsp;", "|")
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 3000 {
		text := ordinary
		for range random.IntN(3) {
			at := random.IntN(len(text))
			text = text[:at] + pieces[random.IntN(len(pieces))] + text[min(len(text), at+random.IntN(3)):]
		}
		checkLexer(t, text, random.IntN(len(text)), i%2 == 0)
	}
}

func TestLexerKeepsTheLimitOnAttributes(t *testing.T) {
	for _, count := range []int{maxAttributes, maxAttributes + 1} {
		checkLexer(t, "<a"+strings.Repeat(" b=''", count)+">", 0, false)
		checkLexer(t, "<a b='"+strings.Repeat("=", count-1)+"'>", 0, false)
	}
}

func TestOrdinaryTokensNeedNoLibrary(t *testing.T) {
	var c cutter
	for rest := ordinary; rest != ""; {
		length, err := c.cut(rest)
		require.NoError(t, err, rest)
		rest = rest[length:]
	}
}

// checkLexer compares the lexer with the library, on a text whose first window ends at cut. The text may end with a lost connection.
func checkLexer(t *testing.T, text string, cut int, fails bool) {
	cut, end := min(cut, len(text)), io.EOF
	if fails {
		end = errors.New("the connection is lost")
	}
	open := func() *textfile.Text {
		source := io.MultiReader(strings.NewReader(text[:cut]), strings.NewReader(text[cut:]), iotest.ErrReader(end))
		in := textfile.NewInput(iotest.TimeoutReader(source))
		_ = in.Grow() // The timeout ends the window.
		return &textfile.Text{Input: in}
	}
	l, source := newLexer(open()), &byteSource{text: open()}
	for library := NewTokens(source); ; {
		want, wantErr := library.Next()
		got, err := l.next()
		if wantErr != nil {
			require.Equal(t, withoutLine(wantErr), withoutLine(err), "%q", text)
			require.Equal(t, text[:source.read], l.seen())
			return
		}
		require.NoError(t, err, "%q", text)
		require.Equal(t, describeStandard(want), describe(got), "%q", text)
		require.Equal(t, text[:library.Offset()], l.scanned())
	}
}

type byteSource struct {
	text *textfile.Text
	read int
}

func (s *byteSource) ReadByte() (byte, error) {
	for s.read == len(s.text.Window()) {
		if s.text.Ended() {
			return 0, io.EOF
		} else if err := s.text.More(); err != nil {
			return 0, err
		}
	}
	s.read++
	return s.text.Window()[s.read-1], nil
}

func withoutLine(err error) string {
	if syntax, ok := errors.AsType[*stdxml.SyntaxError](err); ok {
		return syntax.Msg
	}
	return fmt.Sprint(err)
}

func describe(t *token) []string {
	switch t.kind {
	case startTag:
		parts := []string{"start", t.name.prefix(), t.name.local()}
		for _, a := range t.attributes {
			parts = append(parts, a.name.prefix(), a.name.local(), a.value)
		}
		return parts
	case endTag:
		return []string{"end", t.name.prefix(), t.name.local()}
	case characters:
		return []string{"text", t.text}
	default:
		return nil
	}
}

func describeStandard(t stdxml.Token) []string {
	switch t := t.(type) {
	case stdxml.StartElement:
		parts := []string{"start", t.Name.Space, t.Name.Local}
		for _, a := range t.Attr {
			parts = append(parts, a.Name.Space, a.Name.Local, a.Value)
		}
		return parts
	case stdxml.EndElement:
		return []string{"end", t.Name.Space, t.Name.Local}
	case stdxml.CharData:
		return []string{"text", string(t)}
	}
	return nil
}
