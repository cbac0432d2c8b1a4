package xml

import (
	"cmp"
	stdxml "encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/internal/file/textfile"
	"github.com/tranche-dev/tranche/internal/file/tree"
	"github.com/tranche-dev/tranche/runner/record"
)

const (
	schemaInstance = "http://www.w3.org/2001/XMLSchema-instance"
	// maxSurroundings bounds what the open elements add to a checkpoint.
	maxSurroundings = 64 << 10
)

// opened is an element whose end is yet to come.
type opened struct {
	Name  string `json:"name"`
	Space string `json:"space,omitempty"`
	// Declares maps prefixes to namespaces.
	Declares map[string]string `json:"declares,omitempty"`
	// Size is that of these texts, in this element and those around it.
	Size int  `json:"size"`
	Kept kept `json:"kept,omitzero"`
}

// occurrences describe the outermost elements of one name that were passed over.
type occurrences struct{ depth, order, count int }

func (s occurrences) compare(o occurrences) int {
	return cmp.Or(cmp.Compare(s.depth, o.depth), cmp.Compare(o.count, s.count), cmp.Compare(s.order, o.order))
}

// scanner finds records. Between two it knows only the open elements, so it can go on anywhere.
type scanner struct {
	text   *textfile.Text
	path   []tree.Step
	wanted tree.Wanted
	open   []opened
	tokens *lexer
	// encoded is open as it is between two records, or nil if that may have changed.
	encoded []byte

	// values counts those of the record, and nodes holds them.
	values int
	nodes  tree.Pool
	// pieces is a stack of the texts of open elements that have them in several.
	pieces []byte

	passed    map[string]occurrences
	sawParent bool
}

func newScanner(text *textfile.Text, names []string, wanted tree.Wanted, open []opened) *scanner {
	s := &scanner{text: text, wanted: wanted, open: open, tokens: newLexer(text), passed: map[string]occurrences{}}
	for _, name := range names {
		s.path = append(s.path, tree.StepOf(name))
	}
	return s
}

func (s *scanner) Pass(raw string) { s.text.Skip(raw) }

// next returns a token that is valid until the next call. It is of no kind if there is an error.
func (s *scanner) next() (*token, error) {
	token, err := s.tokens.next()
	if err == nil {
		return token, nil
	}
	switch syntax, broken := errors.AsType[*stdxml.SyntaxError](err); {
	case err == io.EOF && len(s.open) > 0: //nolint:errorlint // A wrapped EOF is a lost connection.
		err = fmt.Errorf("the file ends inside <%s>", s.open[len(s.open)-1].Name)
	case broken && syntax.Msg == "invalid UTF-8":
		err = s.text.Check(s.tokens.seen())
	case broken:
		err = fmt.Errorf("this is not XML: %s, on line %d", syntax.Msg, s.lineRead())
	}
	return token, err
}

func (s *scanner) lineRead() int64 {
	return s.text.Line() + int64(textfile.CountLineEnds(s.tokens.seen()))
}

func (s *scanner) spaceOf(prefix string) string {
	for i := range slices.Backward(s.open) {
		if space, ok := s.open[i].Declares[prefix]; ok {
			return space
		}
	}
	return prefix
}

func (s *scanner) push(start *token) error {
	if len(s.open) == record.MaxDepth {
		return tree.ErrTooDeep
	}
	element := opened{Name: start.name.text}
	element.Size = len(element.Name)
	if len(s.open) > 0 {
		element.Size += s.open[len(s.open)-1].Size
	}
	for _, attribute := range start.attributes {
		if prefix, declares := attribute.declaredPrefix(); declares {
			if element.Declares == nil {
				element.Declares = map[string]string{}
			}
			element.Declares[strings.Clone(prefix)] = strings.Clone(attribute.value)
			element.Size += len(prefix) + len(attribute.value)
		}
	}
	s.open = append(s.open, element)
	top := &s.open[len(s.open)-1]
	top.Space = s.spaceOf(start.name.prefix())
	return s.grow(len(top.Space))
}

// detach keeps the innermost open element from holding the text that it was read from in memory.
func (s *scanner) detach() {
	top := &s.open[len(s.open)-1]
	top.Name, top.Space = strings.Clone(top.Name), strings.Clone(top.Space)
}

// grow adds to the size of the innermost open element.
func (s *scanner) grow(size int) error {
	top := &s.open[len(s.open)-1]
	top.Size += size
	if top.Size > maxSurroundings {
		return fmt.Errorf("the names, namespaces and wanted values of the open elements pass the limit of %d KiB", maxSurroundings>>10)
	}
	return nil
}

func (s *scanner) pop(end *token) (ended opened, _ error) {
	last := len(s.open) - 1
	if name := end.name.text; last < 0 {
		return ended, fmt.Errorf("this is not XML: </%s> on line %d closes nothing", name, s.lineRead())
	} else if name != s.open[last].Name {
		return ended, fmt.Errorf("this is not XML: <%s> is closed by </%s> on line %d", s.open[last].Name, name, s.lineRead())
	}
	ended, s.open[last] = s.open[last], opened{}
	s.open = s.open[:last]
	return ended, nil
}

// endsWith reports whether the innermost open elements are those of a path.
func (s *scanner) endsWith(path []tree.Step) bool {
	if len(path) == 0 || len(path) > len(s.open) {
		return false
	}
	for i, element := range s.open[len(s.open)-len(path):] {
		if !path[i].Matches(&tree.Node{Name: element.Name, Space: element.Space}) {
			return false
		}
	}
	return true
}

// seek consumes everything before the next record, and returns its start tag.
func (s *scanner) seek() (*token, error) {
	for {
		token, err := s.next()
		switch token.kind {
		case startTag:
			err = s.push(token)
			if err == nil && s.endsWith(s.path) {
				s.open = s.open[:len(s.open)-1]
				return token, nil
			}
			s.detach()
			s.note(strings.Clone(token.name.local()))
			if err == nil && len(s.wanted) > 0 {
				err = s.keepStart(token)
			}
		case endTag:
			var ended opened
			ended, err = s.pop(token)
			if err == nil {
				err = s.keepEnd(ended)
			}
		case characters:
			if len(s.open) > 0 {
				err = s.keepText(token.text)
			} else if text := strings.Trim(token.text, " \t\r\n\ufeff"); text != "" {
				err = fmt.Errorf("this is not XML: %s is outside any element", excerpt.Quote(text))
			}
		}
		if token.kind == startTag || token.kind == endTag {
			s.encoded = nil
		}
		if err != nil {
			return nil, err
		}
		s.Pass(s.tokens.scanned())
	}
}

func (s *scanner) note(name string) {
	const mostNoted = 1000
	seen, known := s.passed[name]
	if !known || len(s.open) < seen.depth {
		seen = occurrences{depth: len(s.open), order: len(s.passed)}
	}
	if seen.depth == len(s.open) {
		seen.count++
	}
	if known || len(s.passed) < mostNoted && len(name) < 256 {
		s.passed[name] = seen
	}
	s.sawParent = s.sawParent || s.endsWith(s.path[:len(s.path)-1])
}
