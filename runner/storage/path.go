package storage

import (
	"path/filepath"
	"strings"
)

// Path is an evaluated template. It remembers which text was inserted, because
// that text may neither leave the volume nor act as a pattern.
type Path []Part

// Part is a run of a [Path]'s text.
type Part struct {
	Text     string
	Inserted bool
}

// Literal returns a path with nothing inserted.
func Literal(text string) Path { return Path{{Text: text}} }

func (p Path) String() string {
	var text strings.Builder
	for _, part := range p {
		text.WriteString(part.Text)
	}
	return text.String()
}

// IsPattern reports whether the path's own text holds a wildcard.
func (p Path) IsPattern() bool {
	for _, part := range p {
		if !part.Inserted && strings.ContainsAny(part.Text, "*?[") {
			return true
		}
	}
	return false
}

// IsDirectory reports whether the path ends with a slash.
func (p Path) IsDirectory() bool { return strings.HasSuffix(filepath.ToSlash(p.String()), "/") }

// start returns the text before the first inserted value, and whether there is one.
func (p Path) start() (text string, inserts bool) {
	for i, part := range p {
		if part.Inserted {
			return p[:i].String(), true
		}
	}
	return p.String(), false
}

var wildcards = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", `\`, `[\\]`)

// pattern returns the path as a glob in which inserted text matches only itself.
func (p Path) pattern() string {
	var text strings.Builder
	for _, part := range p {
		if part.Inserted {
			part.Text = wildcards.Replace(part.Text)
		}
		text.WriteString(part.Text)
	}
	return text.String()
}
