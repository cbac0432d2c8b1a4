// Package xml reads and writes the elements of one name as records.
package xml

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/file/fileset"
	"github.com/tranche-dev/tranche/internal/file/textfile"
	"github.com/tranche-dev/tranche/internal/file/tree"
	"github.com/tranche-dev/tranche/internal/guess"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

var (
	declaration = regexp.MustCompile(`^\s*<\?xml[^>]*\sencoding\s*=\s*["']([^"']+)["']`)
	// pathStep is a name, whose namespace may hold slashes.
	pathStep = regexp.MustCompile(`(\{[^}]*\})?[^/{]+`)
)

// NewReader returns a reader of the records in a file, or in each file that a pattern matches.
func NewReader(o options.XMLReader, env connector.Env) *fileset.Reader {
	wanted := tree.WantedBy(o.Fields)
	return textfile.NewReader(sourceOf(o), env, func(text *textfile.Text) (textfile.Decoder, error) {
		names := pathStep.FindAllString(o.Element, -1)
		if len(names) == 0 {
			return nil, fmt.Errorf("element: %q names none", o.Element)
		}
		head := newScanner(text, names, wanted, nil)
		_, err := head.seek()
		if errors.Is(err, io.EOF) {
			err = head.explainNone(o.Element, names[len(names)-1])
		}
		if err != nil {
			return nil, err
		}
		d := &decoder{scanner: head}
		d.Decoder, err = tree.NewDecoder(text, o.Input, o.Trim, func(text *textfile.Text) tree.Scanner {
			d.scanner = newScanner(text, names, wanted, slices.Clone(head.open))
			return d.scanner
		})
		return d, err
	})
}

func sourceOf(o options.XMLReader) textfile.Source {
	source := textfile.SourceOf(o.Input, options.Lines{Encoding: o.Encoding})
	source.Declares = declaredEncoding
	return source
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

// decoder is [textfile.Nested]. Its scanner is the last that the tree asked for.
type decoder struct {
	*tree.Decoder
	scanner *scanner
}

func (d *decoder) Surroundings() json.RawMessage {
	if d.scanner.encoded == nil {
		d.scanner.encoded, _ = json.Marshal(d.scanner.open) // Strings always encode.
	}
	return d.scanner.encoded
}

func (d *decoder) Jumped(surroundings json.RawMessage) error {
	d.scanner.tokens = newLexer(d.scanner.text)
	d.scanner.open, d.scanner.encoded = nil, nil
	return json.Unmarshal(surroundings, &d.scanner.open)
}

// explainNone tells a document without records from a wrong name.
func (s *scanner) explainNone(path, name string) error {
	if len(s.passed) == 0 {
		return errors.New("the file is empty, without even a root element")
	}
	names := slices.SortedFunc(maps.Keys(s.passed), func(a, b string) int { return s.passed[a].compare(s.passed[b]) })
	// The root is often its records' name with an s, and so no sign of a slip.
	if record.Nearest(name[strings.LastIndex(name, "}")+1:], names[1:]) != "" || len(names) > 1 && !s.sawParent {
		return fmt.Errorf("element: there is no %q%s; if a file may have none, write it with its parent, as parent/name",
			path, record.Suggest(path, names))
	}
	return nil
}

// Outline counts the elements of a document by their paths. It returns the document, whose child is the root.
func Outline(ctx context.Context, o options.XMLReader, env connector.Env) (*guess.Element, error) {
	open := []*guess.Element{{}}
	return open[0], textfile.Inspect(ctx, sourceOf(o), env, func(text *textfile.Text) error {
		for s := newScanner(text, nil, nil, nil); ctx.Err() == nil; s.Pass(s.tokens.scanned()) {
			token, err := s.next()
			switch token.kind {
			case startTag:
				attributes := 0
				for _, attribute := range token.attributes {
					if _, declares := attribute.declaredPrefix(); !declares {
						attributes++
					}
				}
				open, err = append(open, open[len(open)-1].Count(strings.Clone(token.name.local()), attributes)), s.push(token)
				s.detach()
			case endTag:
				_, err = s.pop(token)
				if err == nil {
					open = open[:len(open)-1]
				}
			}
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
		}
		return ctx.Err()
	})
}
