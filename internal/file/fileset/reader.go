package fileset

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/file/filestate"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
	"github.com/tranche-dev/tranche/runner/storage"
)

// Source says which files to read.
type Source struct {
	Connection options.Name
	Path       options.Path
	Files      *options.Files
	Entries    options.Path
	PGP        *options.ReadPGP
	// Schema is nil if it follows from the first file.
	Schema *record.Schema
}

// SourceOf returns the source that options describe.
func SourceOf(in options.Input, schema *record.Schema) Source {
	return Source{Connection: in.Connection, Path: in.Path, Files: in.Files, Entries: in.Entries, PGP: in.PGP, Schema: schema}
}

// Reader reads the records of a file, or of each that a pattern matches. It is a
// [runner.Stream], [runner.Locator], [runner.Meter], [runner.Weigher], [runner.Archiver] and
// [record.Source], and for a drop folder a [runner.Heir], [runner.InputLog] and [runner.Idler].
type Reader struct {
	source  Source
	env     connector.Env
	format  *enveloped
	backend storage.Backend

	// only is the file that stands in for the path, in a part.
	only string
	// planned is set in a span whose files look as they did when they were cut.
	planned versions
	// list is nil if the path is just one file.
	list *fileList
	// folder is the drop folder as it was last scanned, and storeless says that the step has no store.
	folder    *folder
	storeless bool
	opened    time.Time
	schema    *record.Schema
	weight    int
	// memory is the format's, and lasts from file to file.
	memory map[string]string

	// file is the current one, and at the place in it or in one of its entries.
	file File
	// ahead is the last one that was asked to foresee.
	ahead Foreseeing
	name  string
	at    runner.Location
	// begun says that one of its records has been consumed, by this attempt or an earlier one.
	begun, ended bool
	noted        place
}

type readerState struct {
	filestate.Versioned
	List *fileList `json:"list,omitempty"`
	// Single is the file that was read to its end, if there is no list.
	Single singleFile        `json:"single,omitzero"`
	Memory map[string]string `json:"currencies,omitempty"`
	// Anchored is the one file to read, if none of it has been consumed.
	Anchored string `json:"anchored,omitempty"`
	Bookmark
}

type singleFile struct {
	Name  string `json:"name"`
	Stamp uint32 `json:"stamp"`
}

// NewReader returns a reader of files in a format.
func NewReader(source Source, env connector.Env, format Format) *Reader {
	return &Reader{source: source, env: env, format: &enveloped{Format: format, source: source, env: env}}
}

func (r *Reader) connect() (err error) {
	r.backend, err = r.env.Storage(r.source.Connection)
	return err
}

// Open implements [runner.Stream].
func (r *Reader) Open(ctx context.Context, state runner.State) error { return r.open(ctx, state, nil) }

func (r *Reader) open(ctx context.Context, state runner.State, foothold []byte) (err error) {
	saved := readerState{Memory: map[string]string{}, Bookmark: Bookmark{Foothold: foothold}}
	if err := cmp.Or(filestate.Load(state, &saved), r.connect()); err != nil {
		return err
	}
	r.memory = saved.Memory
	if err := r.holdInput(ctx); err != nil {
		return err
	}
	r.list, r.schema, r.file, r.begun, r.opened = saved.List, r.source.Schema, nil, false, time.Now()
	if r.list != nil {
		err = r.resumeList(ctx)
	} else if saved.File == "" {
		saved.Bookmark, err = r.makeList(ctx)
		if err == nil && r.list != nil && !r.Idle() {
			err = r.checkEnvelopes(ctx, r.list.names[r.list.finished()+1:]) // The first is checked as it is opened.
		}
	}
	switch {
	case err != nil || r.Idle():
		return err
	case r.list != nil:
		if saved.File == "" {
			saved.Bookmark = r.list.Drop.start(r.list.finished())
		}
		return r.openListed(ctx, saved.Bookmark)
	}
	name, err := filestate.Name(ctx, r.env, r.backend, r.source.Path, cmp.Or(saved.File, saved.Anchored))
	if err != nil {
		return err
	}
	return r.openFile(ctx, name, saved.Bookmark)
}

// makeList decides which files to read, and where in the first to begin.
func (r *Reader) makeList(ctx context.Context) (from Bookmark, err error) {
	if r.source.Files != nil {
		return r.listDropped(ctx)
	}
	if r.only != "" {
		file, err := r.backend.Look(ctx, r.only)
		r.list = &fileList{Names: pack([]string{r.only}), Size: file.Size, names: []string{r.only}}
		if errors.Is(err, fs.ErrNotExist) {
			err = nil // Opening it gives the advice.
		}
		return from, err
	}
	path, err := r.env.Path(ctx, r.source.Path)
	if err != nil || !path.IsPattern() {
		return from, err
	}
	files, err := r.backend.Glob(ctx, path)
	if err != nil || len(files) == 0 {
		return from, cmp.Or(err, noMatch(path))
	}
	r.list, err = newList(path, files)
	if err != nil {
		return from, err
	}
	r.list.Pattern, err = path.Under(r.place(path.Folder()).Address())
	return from, err
}

func (r *Reader) resumeList(ctx context.Context) error {
	if err := r.list.restore(); err != nil {
		return err
	}
	r.list.Last = nil
	if r.Inherits() {
		return r.checkNotOvertaken(ctx) // A finished file that has changed is the next run's.
	}
	if r.planned != nil {
		return nil
	}
	return r.verify(ctx, r.list)
}

// openListed opens the current file, or a later one if that alone can tell the columns.
func (r *Reader) openListed(ctx context.Context, from Bookmark) error {
	err := r.openFile(ctx, r.list.current(), from)
	for err == nil && r.schema.Len() == 0 && !r.list.atLast() {
		if _, _, _, err := r.file.Next(); !errors.Is(err, io.EOF) {
			return errors.Join(runner.At(r.at, cmp.Or(err, errors.New("its records have no fields"))), r.Close())
		}
		err = r.nextFile(ctx)
	}
	return err
}

func (r *Reader) openFile(ctx context.Context, name string, from Bookmark) error {
	r.name, r.at, r.begun, r.ended = name, runner.Location{Source: name}, from.File != "", false
	file, err := r.openWhole(ctx, name)
	if r.list != nil && errors.Is(err, fs.ErrNotExist) {
		return cmp.Or(r.checkNotOvertaken(ctx),
			fmt.Errorf("%w; it was there when the step began, so put it back, without records if none are wanted", err))
	} else if err != nil {
		return err
	}
	r.file = file
	if err := r.start(ctx, from); err != nil {
		return errors.Join(err, r.Close())
	}
	return nil
}

// start makes the records of all files share the first one's schema.
func (r *Reader) start(ctx context.Context, from Bookmark) (err error) {
	var columns []string
	if r.list != nil {
		columns, err = unpack(r.list.Columns)
	}
	if err == nil {
		from.Checked = r.isAsPlanned()
		r.ended, err = r.file.Start(ctx, from, columns, r.memory)
	}
	if err != nil {
		return err
	}
	if r.list != nil && r.source.Schema == nil && columns == nil {
		r.list.Columns = pack(r.file.Schema().Names())
	}
	if r.schema.Len() == 0 {
		r.schema = r.file.Schema()
	}
	return nil
}

// Read implements [runner.Reader].
func (r *Reader) Read(ctx context.Context) (record.Record, error) {
	for r.file != nil {
		if !r.ended {
			values, line, weight, err := r.file.Next()
			r.at.Line, r.weight = line, weight
			if archive, ok := r.file.(*zipFile); ok {
				r.at.Source = archive.entryName()
			}
			switch {
			case err == nil:
				r.begun = true
				return record.Record{Schema: r.schema, Values: values, Origin: r.at}, nil
			case runner.IsBadItem(err):
				r.begun = true
				return record.Record{}, err
			case fieldspec.IsAmbiguous(err):
				return record.Record{}, runner.At(r.at, fmt.Errorf(
					"%w; if the step has committed records or planned its parts, also remove what the step wrote and restart with restartFrom", err))
			case err != io.EOF: //nolint:errorlint // A wrapped EOF is a lost connection.
				return record.Record{}, runner.At(r.at, err)
			}
		}
		r.ended = true
		if r.list == nil {
			break
		} else if r.list.atLast() {
			last, err := r.finishFile(ctx, r.file)
			r.list.Last = last.append(nil)
			return record.Record{}, cmp.Or(err, io.EOF)
		}
		if err := r.nextFile(ctx); err != nil {
			return record.Record{}, err
		}
	}
	return record.Record{}, io.EOF
}

func (r *Reader) nextFile(ctx context.Context) error {
	if err := r.passFile(ctx, r.file); err != nil {
		return err
	}
	return r.openFile(ctx, r.list.current(), r.list.Drop.start(r.list.finished()))
}

// passFile closes the list's current file, and counts it as read.
func (r *Reader) passFile(ctx context.Context, file File) error {
	passed, err := r.finishFile(ctx, file)
	if err := errors.Join(err, ctx.Err(), file.Close()); err != nil {
		return err
	}
	r.list.Marks, r.list.Passed = passed.append(r.list.Marks), r.list.Passed+file.Stat().Size
	return nil
}

func (r *Reader) finishFile(ctx context.Context, file File) (mark, error) {
	if r.Inherits() {
		r.list.Drop.setDetail(r.list.finished(), r.detailOf(file))
	}
	return finish(ctx, file)
}

// Save implements [runner.Stream].
func (r *Reader) Save(context.Context) (runner.State, error) { return json.Marshal(r.state()) }

func (r *Reader) state() readerState {
	state := r.stateWithoutPosition()
	if r.begun {
		state.Position = r.file.Position()
	}
	return state
}

func (r *Reader) stateWithoutPosition() readerState {
	state := readerState{Versioned: filestate.Current, List: r.list}
	if r.begun || r.list != nil && r.list.finished() > 0 {
		state.Memory = r.memory
	}
	if r.ended && r.list == nil {
		state.Single = singleFile{r.name, r.file.Stat().ShortStamp()}
	}
	if r.begun {
		state.Bookmark = Bookmark{File: r.name, Ended: r.ended}
		if r.ended && r.Inherits() {
			state.Records = r.file.Records()
		}
	}
	return state
}

// Close implements [runner.Stream].
func (r *Reader) Close() error {
	if r.file == nil {
		return nil
	}
	return r.file.Close()
}

// File returns the format's file that is being read, or nil.
func (r *Reader) File() File {
	switch file := r.file.(type) {
	case *zipFile:
		return file.entry
	case *decryptedFile:
		return file.File
	}
	return r.file
}

// Foresee cuts pieces of about that weight until so many lie ahead, and returns a function that parses the last, or nil.
func (r *Reader) Foresee(pieces, weight int) (parse func()) {
	if r.ended {
		return nil
	}
	r.ahead, _ = r.File().(Foreseeing)
	if r.ahead == nil {
		return nil
	}
	return r.ahead.Foresee(pieces, weight)
}

// EndedPiece reports whether the last record was the last of a piece.
func (r *Reader) EndedPiece() bool { return r.ahead != nil && r.ahead.EndedPiece() }

// Schema implements [record.Source].
func (r *Reader) Schema() *record.Schema { return r.schema }

// Location implements [runner.Locator].
func (r *Reader) Location() runner.Location { return r.at }

// Weight implements [runner.Weigher].
func (r *Reader) Weight() int { return r.weight }

// Progress implements [runner.Meter], in bytes of the files.
func (r *Reader) Progress() (done, total int64) {
	if r.file == nil {
		return 0, 0
	}
	total = r.file.Stat().Size
	done = min(r.file.Progress(), total)
	if r.list != nil {
		done += r.list.Passed
		total = max(r.list.Size, done)
	}
	return done, total
}

// place is a reader's state that is not yet encoded.
type place struct {
	state readerState
	// list is a copy, whose marks the reader only appends to.
	list fileList
	// file, if set, has the position.
	file Noter
}

// Note remembers the reader's place, cheaply enough to do so at every record.
func (r *Reader) Note() {
	p := &r.noted
	p.state, p.file = r.stateWithoutPosition(), nil
	if file, notes := r.file.(Noter); r.begun && notes {
		file.NotePosition()
		p.file = file
	} else if r.begun {
		p.state.Position = r.file.Position()
	}
	if r.list != nil {
		p.list = *r.list
		p.state.List = &p.list
	}
}

// Noted returns what [Reader.Save] would have at the last [Reader.Note].
func (r *Reader) Noted() (runner.State, error) {
	if r.noted.file != nil {
		r.noted.state.Position = r.noted.file.NotedPosition()
	}
	return json.Marshal(r.noted.state)
}

// Beginning returns the state before the first record of the files that the open reader has listed.
func (r *Reader) Beginning() (runner.State, error) {
	list := fileList{Names: pack([]string{r.name})}
	if r.list != nil {
		list = fileList{Names: r.list.Names, Columns: r.list.Columns}
	}
	return json.Marshal(readerState{Versioned: filestate.Current, List: &list})
}

// Anchor is [Reader.Save] for a reader that has just been opened and will be read again from there. Its state
// holds on to a single file's name as well, although the path may give another by then.
func (r *Reader) Anchor() (runner.State, error) {
	state := r.state()
	if r.list == nil {
		state.Anchored = r.name
	}
	return json.Marshal(state)
}
