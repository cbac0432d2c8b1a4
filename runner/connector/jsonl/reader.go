package jsonl

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/internal/file/fileset"
	"github.com/tranche-dev/tranche/internal/file/textfile"
	"github.com/tranche-dev/tranche/internal/file/tree"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/json"
)

// NewReader returns a reader of the lines of a file, or of each file that a pattern matches.
func NewReader(o options.JSONLReader, env connector.Env) *fileset.Reader {
	return textfile.NewReader(textfile.SourceOf(o.Input, o.Lines), env, func(text *textfile.Text) (textfile.Decoder, error) {
		switch first, _ := text.NextLine(o.Comment); { // An error comes again with the first record.
		case strings.Contains(first, "\x00"):
			return nil, errors.New("the line holds NUL bytes; if the file is UTF-16 text, set encoding to utf-16le or utf-16be")
		case strings.HasPrefix(first, "[{"), strings.TrimSpace(first) == "[", strings.TrimSpace(first) == "{":
			return nil, fmt.Errorf("%s starts a JSON document, not one object a line; use the json reader", excerpt.Quote(strings.TrimSpace(first)))
		}
		scan := func(text *textfile.Text) tree.Scanner { return &scanner{text: text, comment: o.Comment} }
		records, err := tree.NewDecoder(text, o.Input, false, scan)
		return decoder{records, scan}, err
	})
}

type decoder struct {
	*tree.Decoder
	scan func(*textfile.Text) tree.Scanner
}

// Fork implements [textfile.Forkable].
func (d decoder) Fork(part *textfile.Text) textfile.Decoder { return d.ForkWith(part, d.scan(part)) }

type scanner struct {
	text    *textfile.Text
	comment string
	parser  json.Parser
}

func (s *scanner) Scan() (node *tree.Node, raw string, line int64, err error) {
	raw, err = s.text.NextLine(s.comment)
	if err == nil {
		err = s.text.Check(raw)
	}
	if err == nil {
		node, err = s.parser.Parse(content(raw))
	}
	if _, broken := errors.AsType[json.SyntaxError](err); broken {
		err = fieldspec.BadRecord(raw, err)
	}
	return node, raw, s.text.Line(), err
}

// content leaves out the line's end, and the byte order marks of files that were joined.
func content(line string) string {
	if last := len(line) - 2; last > 0 && line[0] == '{' && line[last] == '}' && line[last+1] == '\n' {
		return line[:last+1]
	}
	return strings.Trim(line, "\ufeff\r\n")
}

func (s *scanner) Pass(raw string) {
	if last := raw[len(raw)-1]; last == '\n' || last == '\r' {
		s.text.PassLines(raw, 1)
	} else {
		s.text.PassLines(raw, 0)
	}
}
