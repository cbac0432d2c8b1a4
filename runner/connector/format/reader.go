// Package format is the part of a file connector that no format changes:
// finding, decoding, resuming and publishing the file. A format adds a
// [Decoder] to read and a [Layout] to write.
package format

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"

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

// Source says which files to read and how their bytes become text.
type Source struct {
	Path        options.Path
	Encoding    string
	FooterLines int
	// Declared says that the schema follows from options, not from the first file.
	Declared bool
}

// Reader reads the records of a file, or of each that a pattern matches. It is a
// [runner.Stream], [runner.Locator], [runner.Meter], [runner.Weigher] and [record.Source].
type Reader struct {
	source Source
	env    connector.Env
	decode func(*Text) (Decoder, error)

	// list is nil unless the path is a pattern.
	list   *fileList
	schema *record.Schema
	weight int

	// The current file.
	file    io.Closer
	size    int64
	text    *Text
	decoder Decoder
	at      runner.Location
	// begun says that one of its records has been consumed, by this attempt or an earlier one.
	begun bool
}

type readerState struct {
	versioned
	List *fileList `json:"list,omitempty"`
	// File is absent until one of its records has been consumed, so that
	// everything about it may still be mended.
	File     string           `json:"file,omitempty"`
	Position storage.Position `json:"position,omitzero"`
	Unended  bool             `json:"unended,omitempty"`
}

// NewReader returns a reader that parses each file with the decoder that decode makes.
func NewReader(source Source, env connector.Env, decode func(*Text) (Decoder, error)) *Reader {
	return &Reader{source: source, env: env, decode: decode}
}

// Open implements [runner.Stream].
func (r *Reader) Open(ctx context.Context, state runner.State) error {
	var saved readerState
	if err := load(state, &saved); err != nil {
		return err
	}
	r.list, r.schema = saved.List, nil
	name, err := r.find(ctx, saved.File)
	if err != nil {
		return err
	}
	return r.openFile(ctx, name, saved)
}

// find returns the file to begin or continue with.
func (r *Reader) find(ctx context.Context, saved string) (string, error) {
	if r.list != nil {
		if err := r.list.resume(ctx, r.env.Storage(), r.source); err != nil {
			return "", err
		}
		return r.list.current(), nil
	}
	path, err := r.env.Path(ctx, r.source.Path)
	if err != nil || saved != "" || !path.IsPattern() {
		return nameOf(ctx, r.env, r.source.Path, saved)
	}
	if r.list, err = listFiles(ctx, r.env.Storage(), path); err != nil {
		return "", err
	}
	return r.list.current(), nil
}

func (r *Reader) openFile(ctx context.Context, name string, saved readerState) error {
	r.at, r.begun = runner.Location{Source: name}, saved.File != ""
	file, size, err := r.env.Storage().Open(ctx, name)
	if r.list != nil && errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w; it was there when the step began, so put it back, without records if none are wanted", err)
	} else if err != nil {
		return err
	}
	r.file, r.size = file, size
	if err := r.start(ctx, file, saved); err != nil {
		return errors.Join(err, r.Close())
	}
	return nil
}

func (r *Reader) start(ctx context.Context, file io.Reader, saved readerState) (err error) {
	if r.text, err = newText(file, r.source); err != nil {
		return err
	}
	if r.decoder, err = r.decode(r.text); err != nil {
		err = runner.At(runner.Location{Source: r.at.Source, Line: r.text.Line()}, err)
	} else {
		err = runner.At(r.at, r.settleSchema())
	}
	if !r.begun {
		return err
	}
	// A header that no longer fits is most likely a symptom of another file.
	lost := r.text.resume(ctx, saved.Position, saved.Unended)
	if errors.Is(lost, storage.ErrChanged) {
		lost = changed(fmt.Sprintf("at line %d, in the part that is already committed; put that part back as it was", saved.Position.Lines+1))
	}
	return cmp.Or(runner.At(r.at, lost), err)
}

// settleSchema makes the records of all files share the first one's schema.
func (r *Reader) settleSchema() error {
	switch {
	case r.list == nil || r.source.Declared:
	case r.list.Columns == nil:
		r.list.Columns = pack(r.decoder.Schema().Names())
	default:
		columns, err := unpack(r.list.Columns)
		if err != nil {
			return err
		}
		if r.decoder, err = align(r.decoder, columns); err != nil {
			return err
		}
	}
	if r.schema == nil {
		r.schema = r.decoder.Schema()
	}
	return nil
}

// Read implements [runner.Reader].
func (r *Reader) Read(ctx context.Context) (record.Record, error) {
	const valueSize, recordSize = 32, 64
	for {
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
			return record.Record{}, err
		case !errors.Is(err, io.EOF):
			return record.Record{}, runner.At(r.at, err)
		case r.list == nil || r.list.atLast():
			return record.Record{}, io.EOF
		}
		if err := r.nextFile(ctx); err != nil {
			return record.Record{}, err
		}
	}
}

func (r *Reader) nextFile(ctx context.Context) error {
	hash, err := r.text.Finish(ctx)
	if err := errors.Join(err, ctx.Err(), r.Close()); err != nil {
		return err
	}
	r.list.advance(hash, r.size)
	return r.openFile(ctx, r.list.current(), readerState{})
}

// Save implements [runner.Stream].
func (r *Reader) Save(context.Context) (runner.State, error) {
	state := readerState{versioned: current, List: r.list}
	if r.begun {
		state.File, state.Position, state.Unended = r.at.Source, r.text.Position(), r.text.unended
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

// Progress implements [runner.Meter], in bytes of the files.
func (r *Reader) Progress() (done, total int64) {
	if r.text == nil {
		return 0, 0
	}
	done, total = min(r.text.progress(), r.size), r.size
	if r.list != nil {
		done += r.list.Passed
		total = max(r.list.Size, done)
	}
	return done, total
}
