package textfile

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/tranche-dev/tranche/internal/file/filename"
	"github.com/tranche-dev/tranche/internal/file/fileset"
	"github.com/tranche-dev/tranche/internal/file/header"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
	"github.com/tranche-dev/tranche/runner/storage"
)

// textFormat implements [fileset.Format].
type textFormat struct {
	source Source
	decode func(*Text) (Decoder, error)
	// checked is the last version of a file that agreed with its trailer.
	checked string
}

func (t *textFormat) Open(ctx context.Context, in storage.Backend, name string) (fileset.File, error) {
	text, err := openText(ctx, in, name, t.source)
	if err != nil {
		return nil, err
	}
	return &file{Text: text, format: t}, nil
}

func (*textFormat) Line(at fileset.Position) int64 { return positionOf(at).Lines + 1 }

// EndsMidRecord looks at the last byte of plain text. Other files tell by themselves if they are cut short.
func (t *textFormat) EndsMidRecord(ctx context.Context, in storage.Backend, file storage.File) bool {
	if filename.IsCompressed(file.Name) || t.source.Unpack != nil || file.Size == 0 {
		return false
	} else if length := t.source.RecordLength; length > 0 && file.Size%length == 0 {
		return false
	}
	content, _, err := in.Open(ctx, file.Name)
	if err != nil {
		return false // Whoever reads it reports that.
	}
	defer func() { _ = content.Close() }()
	last := make([]byte, 1)
	_, err = content.ReadAt(last, file.Size-1)
	return err == nil && !bytes.ContainsAny(last, "\n\r\x00\x1a]}>")
}

func (t *textFormat) HadSum(ctx context.Context, in storage.Backend, name string, sum uint32) (bool, error) {
	former := t.source
	if former.UnpackFormat1 == nil && former.Recut == nil {
		return false, nil
	}
	former.Unpack, former.Recut = former.UnpackFormat1, nil
	text, err := openText(ctx, in, name, former)
	if err != nil {
		return false, err
	}
	defer func() { _ = text.Close() }()
	all, err := text.Finish(ctx)
	return uint32(all.Sum) == sum, err
}

func (t *textFormat) After(ctx context.Context, in storage.Backend, name string, records fileset.Prefix, sum uint32) (
	from fileset.Bookmark, err error,
) {
	text, err := openText(ctx, in, name, t.source)
	if err != nil {
		return from, err
	}
	defer func() { err = errors.Join(err, text.Close()) }()
	if begins, err := text.BeginsWith(ctx, records); !begins {
		return from, err
	}
	if err := text.Grow(); err != nil {
		return from, err
	}
	// The last record may have had no line end yet.
	rest := text.Window()
	lineEnd := len(rest) - len(strings.TrimPrefix(strings.TrimPrefix(rest, "\r"), "\n"))
	if all, err := text.Finish(ctx); err != nil || uint32(all.Sum) == sum {
		return from, err // The same content is a new delivery.
	}
	from, line, err := t.parseTo(ctx, text, records.Length)
	if err == nil && positionOf(from.Position).Offset > records.Length+int64(lineEnd) {
		err = runner.WithReason(runner.ReasonInputChanged, runner.At(runner.Location{Source: name, Line: line}, fileset.ErrCutRecord))
	}
	return from, err
}

// parseTo reads a text again until its records reach an offset, and returns the last one's line.
func (t *textFormat) parseTo(ctx context.Context, known *Text, offset int64) (at fileset.Bookmark, line int64, err error) {
	text, err := known.again()
	if err != nil {
		return at, 0, err
	}
	defer func() { err = errors.Join(err, text.Close()) }()
	if !text.file.Same(known.file) {
		return at, 0, storage.ErrChanging
	}
	open := &file{Text: text, format: t}
	err = open.newDecoder()
	for err == nil && text.Offset() < offset && !at.Ended {
		_, line, err = open.decoder.Decode()
		at.Ended = err == io.EOF //nolint:errorlint // A wrapped EOF is a lost connection.
		if at.Ended || runner.IsBadItem(err) {
			err = nil
		}
		err = cmp.Or(err, ctx.Err())
	}
	at.File, at.Position = text.file.Name, open.Position()
	return at, line, err
}

// file implements [fileset.File].
type file struct {
	*Text
	format  *textFormat
	decoder Decoder
	nested  Nested
	// deep says that values may hold others, which weigh more than their text.
	deep bool
	// head is the sum of what was read to make the decoder.
	head uint64
	// bookmark is the noted position, but for the Input's share.
	bookmark fileset.Position

	// pieces lie ahead, in order. The first one's records before taken are behind.
	pieces     []*piece
	taken      int
	endedPiece bool
	// spare is the memory of the last piece's records.
	spare []foreseen
	// passed and weighed sum up the bytes and the weights of the records so far.
	passed, weighed int64
}

func (f *file) Stat() storage.File     { return f.file }
func (f *file) Schema() *record.Schema { return f.decoder.Schema() }

func (f *file) newDecoder() (err error) {
	if err := f.SkipLines(f.format.source.SkipLines); err != nil {
		return err
	}
	f.decoder, err = f.format.decode(f.Text)
	f.nested, _ = f.decoder.(Nested)
	return err
}

// readHeader makes the decoder, and gives it the columns of the step's first file.
func (f *file) readHeader() (err error) {
	if err := f.newDecoder(); err != nil {
		return runner.At(runner.Location{Source: f.Stat().Name, Line: f.Line()}, err)
	}
	if f.format.source.Schema == nil && f.Columns != nil {
		f.decoder, err = align(f.decoder, f.Columns)
	}
	if err != nil {
		return runner.At(runner.Location{Source: f.Stat().Name}, err)
	}
	f.deep = slices.ContainsFunc(f.Schema().Fields(), func(field record.Field) bool { return field.Type >= record.List })
	return nil
}

func (f *file) Start(ctx context.Context, from fileset.Bookmark, columns []string, memory map[string]string) (ended bool, _ error) {
	f.Columns, f.Resumed, f.currencies = columns, from.File != "", memory
	err := f.readHeader()
	f.head = f.sumOfRead()
	if err == nil && from.Checked {
		f.leap(positionOf(from.Position).Offset, from.Foothold)
	} else if err == nil && !from.Ended {
		err = f.format.checkTrailer(ctx, f.Text)
	}
	if !f.Resumed || runner.IsTransient(err) {
		return false, err
	}
	// A header that no longer fits is most likely a symptom of another file.
	lost := f.resume(ctx, from.Position)
	if errors.Is(lost, fileset.ErrChanged) {
		line := f.format.Line(from.Position)
		lost = fileset.Changed(fmt.Sprintf("at line %d, in the part that is already committed; put that part back as it was", line))
	}
	if err := cmp.Or(runner.At(runner.Location{Source: f.Stat().Name}, lost), err); err != nil {
		return false, err
	}
	f.Pin()
	if from.Ended {
		f.pin = from.Records
		// The decoder has seen the end of its document, and would miss it now.
		if err := f.Grow(); err != nil {
			return false, err
		}
		ended = f.Window() == ""
	}
	if f.nested == nil {
		return ended, nil
	}
	return ended, f.nested.Jumped(from.Context)
}

// resume moves to a saved position, and checks that the line before it has not grown longer.
func (f *file) resume(ctx context.Context, at fileset.Position) error {
	if err := f.MoveTo(ctx, at); err != nil {
		return err
	}
	f.unended = at.Unended
	if !f.unended {
		return nil
	}
	rest, err := f.PeekLine()
	if strings.TrimRight(rest, "\r\n") != "" {
		return fileset.ErrChanged
	}
	return err
}

func (f *file) Next() (values []record.Value, line int64, weight int, err error) {
	const valueSize, recordSize = 32, 64
	in := f.Input
	before := in.Offset()
	values, line, err = f.decode()
	if err != io.EOF { //nolint:errorlint // A wrapped EOF is a lost connection.
		in.Pin()
	}
	// Values share the text's memory, so columns that were passed over weigh too.
	weight = int(in.Offset()-before) + len(values)*valueSize + recordSize
	if err == nil && weight > largeRecord {
		detach(values, weight)
	}
	if err == nil && f.deep {
		weight += record.Record{Values: values}.Weight()
	}
	f.passed, f.weighed = f.passed+in.Offset()-before, f.weighed+int64(weight)
	return values, line, weight, err
}

// largeRecord is the weight from which a record has a window of the text to itself.
const largeRecord = 32 << 10

// detach copies values that are a small part of their record's text, all of which they would otherwise keep in memory.
func detach(values []record.Value, text int) {
	if 4*(record.Record{Values: values}).Weight() > text {
		return
	}
	for i, value := range values {
		values[i] = value.Detach()
	}
}

func (f *file) Position() fileset.Position { return spelt(f.Input.Position(), f.circumstances()) }

// NotePosition implements [fileset.Noter].
func (f *file) NotePosition() {
	f.note, f.bookmark = note{fileset.Prefix{Length: f.offset}, f.lines}, f.circumstances()
}

// NotedPosition implements [fileset.Noter].
func (f *file) NotedPosition() fileset.Position {
	f.hash()
	return spelt(positionAt(f.note.Prefix, f.note.lines), f.bookmark)
}

// circumstances returns a position that lacks its Where.
func (f *file) circumstances() fileset.Position {
	if f.nested == nil {
		return fileset.Position{Unended: f.unended}
	}
	return fileset.Position{Unended: f.unended, Context: f.nested.Surroundings()}
}

// spelt spells a [Position] by hand, as groupBy asks for it at every record of a file in an envelope.
func spelt(at Position, in fileset.Position) fileset.Position {
	where := strconv.AppendInt(append(make([]byte, 0, 80), `{"offset":`...), at.Offset, 10)
	where = strconv.AppendInt(append(where, `,"lines":`...), at.Lines, 10)
	in.Where = append(append(append(where, `,"hash":"`...), at.Hash...), `"}`...)
	return in
}

func positionOf(at fileset.Position) (position Position) {
	_ = json.Unmarshal(at.Where, &position) // A damaged one has no hash, so no text matches it.
	return position
}

func (f *file) MoveTo(ctx context.Context, to fileset.Position) error {
	return f.SkipTo(ctx, positionOf(to))
}
func (f *file) IsAt(at fileset.Position) bool { return f.Input.Position() == positionOf(at) }

// aligned is a decoder whose columns are those of another file, by name.
type aligned struct {
	Decoder
	schema *record.Schema
	// from[i] is the decoder's slot for the schema's slot i.
	from    []int
	scratch []record.Value
}

func align(decoder Decoder, columns []string) (Decoder, error) {
	own := decoder.Schema()
	if slices.Equal(own.Names(), columns) {
		return decoder, nil
	}
	from, err := header.Align(columns, own.Names())
	fields := make([]record.Field, len(from))
	for i, slot := range from {
		fields[i] = record.Field{Name: columns[i], Type: own.Fields()[slot].Type}
	}
	return &aligned{Decoder: decoder, schema: record.NewSchema(fields...), from: from}, err
}

func (a *aligned) Schema() *record.Schema { return a.schema }

func (a *aligned) Decode() ([]record.Value, int64, error) {
	values, line, err := a.Decoder.Decode()
	if err == nil {
		a.scratch = append(a.scratch[:0], values...)
		for i, slot := range a.from {
			values[i] = a.scratch[slot]
		}
	}
	return values, line, err
}
