// Package format is the part of a file connector that no format changes:
// finding, decoding, resuming and publishing the file. A format adds a
// [Decoder] to read and a [Layout] to write.
package format

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
	"github.com/tranche-dev/tranche/runner/storage"
)

// Decoder parses one file. It is made at the start of the text, where it reads
// any header. The text may then jump to a place at which Decode once returned.
type Decoder interface {
	record.Source
	// Decode returns the next record's values, or io.EOF, and the line it began
	// on. It consumes a record that is good or a [runner.BadInput], and no other.
	Decode() (values []record.Value, line int64, err error)
}

// Source says which file to read and how its bytes become text.
type Source struct {
	Path        options.Path
	Encoding    string
	FooterLines int
}

// Reader reads the records of a file. It is a [runner.Stream], [runner.Locator],
// [runner.Meter], [runner.Weigher] and [record.Source].
type Reader struct {
	source Source
	env    connector.Env
	decode func(*Text) (Decoder, error)

	file    io.Closer
	size    int64
	text    *Text
	decoder Decoder
	schema  *record.Schema
	at      runner.Location
	weight  int
	// begun says that a record has been consumed, by this attempt or an earlier one.
	begun bool
}

type readerState struct {
	versioned
	// File is absent until a record has been consumed, so that everything
	// about the input may still be mended.
	File     string           `json:"file,omitempty"`
	Position storage.Position `json:"position,omitzero"`
}

// NewReader returns a reader that parses its file with the decoder that decode makes.
func NewReader(source Source, env connector.Env, decode func(*Text) (Decoder, error)) *Reader {
	return &Reader{source: source, env: env, decode: decode}
}

// Open implements [runner.Stream].
func (r *Reader) Open(ctx context.Context, state runner.State) error {
	var saved readerState
	if err := load(state, &saved); err != nil {
		return err
	}
	name, err := nameOf(ctx, r.env, r.source.Path, saved.File)
	if err != nil {
		return err
	}
	file, size, err := r.env.Storage().Open(ctx, name)
	if err != nil {
		return err
	}
	r.file, r.size, r.at, r.begun = file, size, runner.Location{Source: name}, saved.File != ""
	if err := r.start(ctx, file, saved.Position); err != nil {
		return errors.Join(err, r.Close())
	}
	return nil
}

func (r *Reader) start(ctx context.Context, file io.Reader, position storage.Position) (err error) {
	if r.text, err = newText(file, r.source); err != nil {
		return err
	}
	r.decoder, err = r.decode(r.text)
	err = runner.At(runner.Location{Source: r.at.Source, Line: r.text.Line()}, err)
	if r.begun {
		// A header that no longer fits is most likely a symptom of another file.
		if lost := r.text.SkipTo(ctx, position); lost != nil {
			return r.cannotResume(position, lost)
		}
	}
	if err == nil {
		r.schema = r.decoder.Schema()
	}
	return err
}

func (r *Reader) cannotResume(position storage.Position, err error) error {
	if errors.Is(err, storage.ErrChanged) {
		err = runner.WithReason(runner.ReasonInputChanged, fmt.Errorf(
			"%w at line %d, in the part that is already committed; put that part back as it was, "+
				"or undo what the step wrote and set restartFrom to it", err, position.Lines+1))
	}
	return runner.At(r.at, err)
}

// Read implements [runner.Reader].
func (r *Reader) Read(context.Context) (record.Record, error) {
	const valueSize, recordSize = 32, 64
	before := r.text.Offset()
	values, line, err := r.decoder.Decode()
	r.at.Line = line
	// Values share the text's memory, so columns that were passed over weigh too.
	r.weight = int(r.text.Offset()-before) + len(values)*valueSize + recordSize
	switch {
	case err == nil:
		r.begun = true
		return record.Record{Schema: r.schema, Values: values, Origin: r.at}, nil
	case runner.IsBadItem(err):
		r.begun = true
	case !errors.Is(err, io.EOF):
		err = runner.At(r.at, err)
	}
	return record.Record{}, err
}

// Save implements [runner.Stream].
func (r *Reader) Save(context.Context) (runner.State, error) {
	state := readerState{versioned: current}
	if r.begun {
		state.File, state.Position = r.at.Source, r.text.Position()
	}
	return json.Marshal(state)
}

// Close implements [runner.Stream].
func (r *Reader) Close() error {
	if r.file == nil {
		return nil
	}
	file := r.file
	r.file = nil
	return file.Close()
}

// Schema implements [record.Source].
func (r *Reader) Schema() *record.Schema { return r.schema }

// Location implements [runner.Locator].
func (r *Reader) Location() runner.Location { return r.at }

// Weight implements [runner.Weigher].
func (r *Reader) Weight() int { return r.weight }

// Progress implements [runner.Meter], in bytes of the file.
func (r *Reader) Progress() (done, total int64) {
	if r.text == nil {
		return 0, 0
	}
	return min(r.text.progress(), r.size), r.size
}
