// Package textfile is the [fileset.Format] of files that are read as text. It decompresses
// and decodes them, and resumes at an offset. A connector adds a [Decoder].
package textfile

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/file/fileset"
	"github.com/tranche-dev/tranche/internal/guess"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

// Decoder parses one file. It is made at the start of the text, where it reads
// any header. The text may then jump to a place at which Decode once returned.
type Decoder interface {
	record.Source
	// Decode returns the next record's values, or io.EOF, and the line it began
	// on. It consumes a record that is good or a [runner.BadInput], and no other.
	Decode() (values []record.Value, line int64, err error)
}

// Nested is a [Decoder] that must know more of a place than its offset, such
// as the elements that are open there.
type Nested interface {
	Surroundings() json.RawMessage
	// Jumped is called after a jump, with what Surroundings returned at that place.
	Jumped(surroundings json.RawMessage) error
}

// Unpacked is the text inside a container, such as a workbook.
type Unpacked interface {
	io.ReadCloser
	// Share is how much of it has been read, from 0 to 1.
	Share() float64
}

// Tabular is a [Decoder] of rows.
type Tabular interface {
	// Position returns the column, counted from 0, that a field is read from.
	Position(slot int) int
	// Sample returns the first rows, from the header on.
	Sample() guess.Sample
}

// TableOf returns the decoder of a reader's open file, if it is one of rows.
func TableOf(reader *fileset.Reader) (table Tabular, ok bool) {
	if open, isText := reader.File().(*file); isText {
		table, ok = open.decoder.(Tabular)
	}
	return table, ok
}

// Source says which files to read and how their bytes become text.
type Source struct {
	fileset.Source
	// Unpack, if set, makes text of a file that is none. Unless the file is compressed, it gets an [*io.SectionReader].
	Unpack func(file io.Reader) (Unpacked, error)
	// UnpackFormat1, if set, makes the text of which ledgers in format 1 hold the sums, where that differs.
	UnpackFormat1 func(file io.Reader) (Unpacked, error)
	Encoding      string
	// Declares, if set, returns the encoding that a file's first bytes name.
	Declares func(head []byte) string
	// SkipLines are consumed before the decoder is made, while FooterLines are no part of the text.
	SkipLines, FooterLines int
	// Trailer, if set, is the line before the FooterLines, and no part of the text either. The decoder must be [Trailed].
	Trailer *options.Trailer
	// RecordLength, if set, gives Recut the file's own bytes, and leaves it to the decoder to apply the encoding.
	RecordLength int64
	// Recut, if set, changes where the lines of the text end, or returns the reader that it was given.
	Recut func(*Text, io.Reader) (io.Reader, error)

	noted map[string]bool
}

// SourceOf returns the source of a format that needs nothing special.
func SourceOf(in options.Input, lines options.Lines) Source {
	return Source{
		Source:   fileset.SourceOf(in, fieldspec.Declared(in.Fields)),
		Encoding: lines.Encoding, SkipLines: int(lines.SkipLines), FooterLines: int(*cmp.Or(lines.FooterLines, new(int32))),
	}
}

// NewReader returns a reader that parses each file with the decoder that decode makes.
func NewReader(source Source, env connector.Env, decode func(*Text) (Decoder, error)) *fileset.Reader {
	source.noted = map[string]bool{}
	return fileset.NewReader(source.Source, env, &textFormat{source: source, decode: decode})
}

// Inspect shows a function the text of the file at a source's path, or of the first that a pattern matches.
func Inspect(ctx context.Context, source Source, env connector.Env, look func(*Text) error) error {
	seen := errors.New("the text has been inspected")
	err := NewReader(source, env, func(text *Text) (Decoder, error) { return nil, cmp.Or(look(text), seen) }).Open(ctx, nil)
	if errors.Is(err, seen) {
		return nil
	}
	return err
}
