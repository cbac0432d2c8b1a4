// Package json reads and writes an array of objects.
package json

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/internal/file/fileset"
	"github.com/tranche-dev/tranche/internal/file/textfile"
	"github.com/tranche-dev/tranche/internal/file/tree"
	"github.com/tranche-dev/tranche/internal/guess"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

// NewReader returns a reader of the array in a file, or in each file that a pattern matches.
func NewReader(o options.JSONReader, env connector.Env) *fileset.Reader {
	source := textfile.SourceOf(o.Input, options.Lines{Encoding: o.Encoding})
	return textfile.NewReader(source, env, func(text *textfile.Text) (textfile.Decoder, error) {
		head := &scanner{text: text, wanted: tree.WantedBy(o.Fields)}
		if err := head.enter(o.At); err != nil {
			return nil, err
		}
		return tree.NewDecoder(text, o.Input, false, func(text *textfile.Text) tree.Scanner {
			return &scanner{text: text, wanted: head.wanted, objects: head.objects, start: text.Offset()}
		})
	})
}

// noArray says that the records are not at a place, given the keys of the object that was searched and those that hold an array.
func noArray(at string, keys, arrays []string) error {
	if at != "" {
		return fmt.Errorf("at: there is no key %q; there are %s", at, excerpt.QuoteAll(keys))
	} else if arrays != nil {
		return fmt.Errorf("this is an object, not an array; set at to the key of the records, one of %s", excerpt.QuoteAll(arrays))
	}
	return fmt.Errorf("this is an object with the keys %s, not an array; "+
		"set at to the place of the records or, for one object a line, use jsonl", excerpt.QuoteAll(keys))
}

var errCutShort = errors.New("the file ends in the middle of its JSON")

// scanner reads an array without holding more than one element of it.
type scanner struct {
	text   *textfile.Text
	parser Parser
	wanted tree.Wanted
	// objects are those around the array, with what is wanted of them.
	objects []tree.Node
	// start is the offset after its bracket. Anywhere else, an element has just ended.
	start int64
}

// peek consumes spaces and returns the next byte, or 0 at the end.
func (s *scanner) peek() (byte, error) {
	for {
		window := s.text.Window()
		if rest := window[afterSpaces(window, 0):]; rest != "" {
			if len(rest) < len(window) {
				s.text.Skip(window[:len(window)-len(rest)])
			}
			if rest[0] == 0 {
				return 0, errors.New("the file holds NUL bytes; if it is UTF-16 text, set encoding to utf-16le or utf-16be")
			}
			return rest[0], nil
		}
		if s.text.Ended() {
			s.text.Skip(window)
			return 0, nil
		}
		if err := s.refill(window); err != nil {
			return 0, err
		}
	}
}

// refill consumes a whole window, but for half of a line end.
func (s *scanner) refill(window string) error {
	s.text.Skip(strings.TrimSuffix(window, "\r"))
	return s.text.Grow()
}

// take consumes the next byte, which must be one of those wanted.
func (s *scanner) take(wanted string) (byte, error) {
	next, err := s.peek()
	switch {
	case err != nil:
		return 0, err
	case next == 0:
		return 0, errCutShort
	case strings.IndexByte(wanted, next) < 0:
		return 0, s.unexpected(strings.Join(strings.Split(wanted, ""), " or "))
	}
	s.text.Consume(1, 0)
	return next, nil
}

func (s *scanner) unexpected(wanted string) error {
	line, _ := textfile.FirstLine(s.text.Window(), true)
	return fmt.Errorf("expected %s but found %s", wanted, excerpt.Quote(strings.TrimSpace(line)))
}

// raw returns the text of the next value, without consuming that.
func (s *scanner) raw() (string, error) {
	if _, err := s.peek(); err != nil {
		return "", err
	}
	var value extent
	for end := 0; ; {
		length, ended, err := value.feed(s.text.Window()[end:])
		end += length
		switch {
		case err != nil:
			return "", err
		case end > textfile.MaxRecordBytes:
			return "", textfile.ErrTooLarge
		case ended && end == 0:
			return "", s.unexpected("a value")
		case ended:
			return s.text.Window()[:end], nil
		case s.text.Ended():
			return "", errCutShort
		}
		if err := s.text.More(); err != nil {
			return "", err
		}
	}
}

// skipValue consumes a value of any size.
func (s *scanner) skipValue() error {
	for value := (extent{}); ; {
		window := s.text.Window()
		length, ended, err := value.feed(window)
		switch {
		case err != nil || ended:
			s.text.Skip(window[:length])
			return err
		case s.text.Ended():
			return errCutShort
		}
		if err := s.refill(window); err != nil {
			return err
		}
	}
}

// key consumes a key and its colon, and returns the first byte of its value.
func (s *scanner) key() (key string, first byte, err error) {
	raw, err := s.raw()
	if err != nil {
		return "", 0, err
	}
	node, err := s.parser.Parse(raw)
	if err != nil || node.Kind != tree.String {
		return "", 0, s.unexpected("a key in quotes")
	}
	s.text.Skip(raw)
	_, err = s.take(":")
	if err == nil {
		first, err = s.peek()
	}
	return node.Text, first, err
}

// enter consumes everything up to the first element of the array at a place.
func (s *scanner) enter(at string) error {
	if first, err := s.peek(); err == nil && first == 0 {
		return errors.New("the file is empty, without even an array")
	}
	for at = strings.TrimPrefix(at, "$."); ; {
		opened, err := s.take("[{")
		switch {
		case err != nil:
			return err
		case opened == '{':
			s.objects = append(s.objects, tree.Node{Kind: tree.Object})
			at, err = s.seek(at)
			if err != nil {
				return err
			}
		case at != "":
			return fmt.Errorf("at: there is an array, not an object with %q; leave that out to read it", at)
		default:
			return nil
		}
	}
}

// seek consumes an object up to the value with which a place starts, and returns the rest of the place.
func (s *scanner) seek(at string) (string, error) {
	const mostListed = 100
	var keys, arrays []string
	for next, err := s.peek(); next != '}'; next, err = s.take(",}") {
		if err != nil {
			return "", err
		}
		key, first, err := s.key()
		if err != nil {
			return "", err
		}
		if n := len(key); at != "" && n <= len(at) && strings.EqualFold(key, at[:n]) && (n == len(at) || at[n] == '.') {
			return at[min(n+1, len(at)):], nil
		}
		if len(keys) < mostListed {
			keys = append(keys, strings.Clone(key[:min(len(key), 256)]))
			if first == '[' {
				arrays = append(arrays, keys[len(keys)-1])
			}
		}
		if err := s.pass(key); err != nil {
			return "", err
		}
	}
	return "", noArray(at, keys, arrays)
}

// pass consumes a value of the innermost object, and keeps it if a column reaches it with ../.
func (s *scanner) pass(key string) error {
	if !s.wanted.Anywhere(&tree.Node{Name: key}) {
		return s.skipValue()
	}
	raw, err := s.raw()
	if err != nil {
		return err
	}
	node, err := s.parser.Parse(raw)
	if err := cmp.Or(err, s.text.Check(raw)); err != nil {
		return err
	}
	s.text.Skip(raw)
	object := &s.objects[len(s.objects)-1]
	node.Name = strings.Clone(key)
	object.Children = append(object.Children, node.Clone())
	return nil
}

// Parent implements [tree.Enclosed]. The array is no level of its own.
func (s *scanner) Parent(up int) *tree.Node {
	if up > len(s.objects) {
		return nil
	}
	return &s.objects[len(s.objects)-up]
}

// Scan fails on broken syntax instead of skipping it, as where that element ends is anyone's guess.
func (s *scanner) Scan() (node *tree.Node, raw string, line int64, err error) {
	first, err := s.advance()
	if err != nil {
		return nil, "", s.text.Line(), err
	}
	// Most elements are whole in the window, and sound. A number could go on beyond it.
	if window := s.text.Window(); first == '{' || first == '[' {
		if node, end := s.parser.first(window); end != failed && end <= textfile.MaxRecordBytes {
			return node, window[:end], s.text.Line(), s.text.Check(window[:end])
		}
	}
	raw, err = s.raw()
	if err != nil {
		return nil, "", s.text.Line(), err
	}
	node, err = s.parser.Parse(raw)
	return node, raw, s.text.Line(), cmp.Or(err, s.text.Check(raw))
}

func (s *scanner) Pass(raw string) { s.text.Skip(raw) }

// advance consumes what comes before the next element, and returns its first byte.
func (s *scanner) advance() (first byte, _ error) {
	if s.text.Offset() != s.start {
		if next, err := s.take(",]"); err != nil {
			return 0, err
		} else if next == ']' {
			return 0, s.leave()
		}
	}
	if next, _ := s.peek(); next != ']' { // An error comes again.
		return next, nil
	}
	s.text.Consume(1, 0)
	return 0, s.leave()
}

// skipLater consumes a key and value that come after the array, that many levels above it.
func (s *scanner) skipLater(up int) error {
	key, _, err := s.key()
	switch {
	case err != nil:
		return err
	case s.wanted.At(up, &tree.Node{Name: key}):
		return tree.Late(key)
	}
	return s.skipValue()
}

// leave reads on after the array, to notice a file that was cut or joined to another.
func (s *scanner) leave() error {
	for up := 1; up <= len(s.objects); {
		next, err := s.take(",}")
		if next == '}' {
			up++
		} else if err == nil {
			err = s.skipLater(up)
		}
		if err != nil {
			return err
		}
	}
	if next, err := s.peek(); err != nil {
		return err
	} else if next != 0 && s.text.Window() != "\x1a" {
		return s.unexpected("the end of the file")
	}
	return io.EOF
}

// Arrays lists the arrays of a document that are inside no other.
func Arrays(ctx context.Context, o options.JSONReader, env connector.Env) ([]guess.Place, error) {
	var arrays []guess.Place
	err := textfile.Inspect(ctx, textfile.SourceOf(o.Input, options.Lines{Encoding: o.Encoding}), env, func(text *textfile.Text) error {
		return (&scanner{text: text}).outline(nil, &arrays)
	})
	return arrays, err
}

// outline consumes the value under some keys.
func (s *scanner) outline(keys []string, arrays *[]guess.Place) error {
	const most = 1000
	first, err := s.peek()
	switch {
	case err != nil:
		return err
	case len(keys) > record.MaxDepth:
		return tree.ErrTooDeep
	case first != '[' && first != '{' || len(*arrays) == most:
		return s.skipValue()
	}
	s.text.Consume(1, 0)
	closer, array := "]", guess.Place{Name: strings.Join(keys, ".")}
	if first == '{' {
		closer = "}"
	}
	for {
		next, err := s.peek()
		if err == nil && next != closer[0] && first == '{' {
			var key string
			key, _, err = s.key()
			if err == nil {
				err = s.outline(append(keys, strings.Clone(key)), arrays)
			}
		} else if err == nil && next != closer[0] {
			array.Count, array.Structured = array.Count+1, array.Structured || next == '{' || next == '['
			err = s.skipValue()
		}
		if err == nil {
			next, err = s.take("," + closer)
		}
		if err != nil {
			return err
		}
		if next == ']' {
			*arrays = append(*arrays, array)
		}
		if next != ',' {
			return nil
		}
	}
}
