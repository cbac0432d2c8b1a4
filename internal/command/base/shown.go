package base

import (
	"bytes"
	"io"

	"github.com/tranche-dev/tranche/internal/view"
)

// Shown writes text that holds users' data to a person. Each write must have whole values.
type Shown struct {
	To io.Writer
	// Redact may be nil.
	Redact func(string) string
}

func (s Shown) Write(text []byte) (int, error) {
	shown := string(text)
	if s.Redact != nil {
		shown = s.Redact(shown)
	}
	_, err := io.WriteString(s.To, view.Printable(shown))
	return len(text), err
}

// Prefixed writes each whole line with a prefix.
type Prefixed struct {
	To     io.Writer
	Prefix string
	line   []byte
}

func (p *Prefixed) Write(text []byte) (int, error) {
	for piece := range bytes.Lines(text) {
		if p.line = append(p.line, piece...); !bytes.HasSuffix(piece, []byte("\n")) {
			break
		}
		if _, err := p.To.Write(append([]byte(p.Prefix), p.line...)); err != nil {
			return 0, err
		}
		p.line = p.line[:0]
	}
	return len(text), nil
}
