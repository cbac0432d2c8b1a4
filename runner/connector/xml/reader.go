// Package xml reads and writes the elements of one name as records.
package xml

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/format"
	"github.com/tranche-dev/tranche/runner/connector/tree"
	"github.com/tranche-dev/tranche/runner/record"
)

var (
	declaration = regexp.MustCompile(`^\s*<\?xml[^>]*\sencoding\s*=\s*["']([^"']+)["']`)
	// pathStep is a name, whose namespace may hold slashes.
	pathStep = regexp.MustCompile(`(\{[^}]*\})?[^/{]+`)
)

// NewReader returns a reader of the records in a file, or in each file that a pattern matches.
func NewReader(o options.XMLReader, env connector.Env) *format.Reader {
	source := format.SourceOf(o.Input, options.Lines{Encoding: o.Encoding})
	source.Declares = declaredEncoding
	return format.NewReader(source, env, func(text *format.Text) (format.Decoder, error) {
		names := pathStep.FindAllString(o.Element, -1)
		if len(names) == 0 {
			return nil, fmt.Errorf("element: %q names none", o.Element)
		}
		d := &decoder{scanner: newScanner(text, names, nil)}
		switch err := d.scanner.seek(); {
		case errors.Is(err, io.EOF):
			if err := d.scanner.explainNone(o.Element, names[len(names)-1]); err != nil {
				return nil, err
			}
		case err != nil:
			return nil, err
		}
		head := d.scanner
		var err error
		d.Decoder, err = tree.NewDecoder(text, o.Input, o.Trim, func(text *format.Text) tree.Scanner {
			d.scanner = newScanner(text, names, slices.Clone(head.open))
			return d.scanner
		})
		return d, err
	})
}

// declaredEncoding ignores a claim of UTF-16 in text that can be read as ASCII, as .NET writes it.
func declaredEncoding(head []byte) string {
	switch match := declaration.FindSubmatch(head); {
	case bytes.HasPrefix(head, []byte("<\x00")):
		return "utf-16le"
	case bytes.HasPrefix(head, []byte("\x00<")):
		return "utf-16be"
	case match != nil && !strings.HasPrefix(strings.ToLower(string(match[1])), "utf"):
		return string(match[1])
	}
	return ""
}

// decoder is [format.Nested]. Its scanner is the last that the tree asked for.
type decoder struct {
	*tree.Decoder
	scanner *scanner
}

func (d *decoder) Surroundings() json.RawMessage {
	text, _ := json.Marshal(d.scanner.open) // Strings always encode.
	return text
}

func (d *decoder) Jumped(surroundings json.RawMessage) error {
	d.scanner.restart()
	d.scanner.open = nil
	return json.Unmarshal(surroundings, &d.scanner.open)
}

// NoRecordsError says that a document seems to have records, but under another name.
type NoRecordsError struct {
	// Candidates are the names that occur more than once, the outermost first, or else all but the root's.
	Candidates []string
	wanted     string
	names      []string
}

func (e *NoRecordsError) Error() string {
	return fmt.Sprintf("element: there is no %q%s; if a file may have none, write it with its parent, as parent/name", e.wanted, record.Suggest(e.wanted, e.names))
}

// explainNone tells a document without records from a wrong name.
func (s *scanner) explainNone(path, name string) error {
	if len(s.passed) == 0 {
		return errors.New("the file is empty, without even a root element")
	}
	none := &NoRecordsError{wanted: path, names: slices.Collect(maps.Keys(s.passed))}
	slices.SortFunc(none.names, func(a, b string) int { return s.passed[a].compare(s.passed[b]) })
	repeated := slices.DeleteFunc(slices.Clone(none.names), func(name string) bool { return s.passed[name].count == 1 })
	if none.Candidates = repeated; len(repeated) == 0 {
		none.Candidates = none.names[1:]
	}
	// The root is often its records' name with an s, and so no sign of a slip.
	if record.Nearest(name[strings.LastIndex(name, "}")+1:], none.names[1:]) != "" || len(none.names) > 1 && !s.sawParent {
		return none
	}
	return nil
}
