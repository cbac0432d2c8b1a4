package rejects

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

// MaxEditBytes bounds a mended copy, which is held in memory.
const MaxEditBytes = 32 << 20

// Edits are a person's copy of some rejects.
type Edits struct {
	// Text is the copy, in UTF-8.
	Text string
	all  []*edit
}

type edit struct {
	Line
	// at is its place in the copy.
	at runner.Location
	// item is what the record gives, unless err says why it does not.
	item record.Record
	err  error
}

func (e *edit) refuse(format string, args ...any) error {
	return runner.WithReason(runner.ReasonInvalidParameters, runner.At(e.at, fmt.Errorf(format, args...)))
}

// ReadEdits reads a copy as editors and jq save it: with a byte order mark, blank lines, or an object over several lines.
func ReadEdits(name string, from io.Reader) (*Edits, error) {
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(from, MaxEditBytes+1), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(text) > MaxEditBytes {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB; split it, and replay each piece", name, MaxEditBytes>>20)
	}
	edits, decoder := &Edits{Text: string(text)}, json.NewDecoder(bytes.NewReader(text))
	line, counted := int64(1), 0
	for {
		start := len(text) - len(bytes.TrimLeft(text[decoder.InputOffset():], " \t\r\n"))
		line, counted = line+int64(bytes.Count(text[counted:start], []byte("\n"))), start
		e := &edit{at: runner.Location{Source: name, Line: line}}
		switch err := decoder.Decode(&e.Line); {
		case errors.Is(err, io.EOF) && len(edits.all) == 0:
			return nil, fmt.Errorf("%s holds no rejects", name)
		case errors.Is(err, io.EOF):
			return edits, nil
		case err != nil:
			return nil, e.refuse("this is not a reject: %w; keep each as the JSON object that it was, and edit only its record", err)
		case !utf8.Valid(text[start:decoder.InputOffset()]):
			return nil, e.refuse("the text is not UTF-8; save the file in that encoding")
		case e.Record == nil:
			return nil, e.refuse("the reject has no record")
		}
		edits.all = append(edits.all, e)
	}
}
