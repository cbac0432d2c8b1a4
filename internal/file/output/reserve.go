package output

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"path"
	"slices"

	"github.com/tranche-dev/tranche/internal/file/envelope"
	"github.com/tranche-dev/tranche/internal/file/filename"
	"github.com/tranche-dev/tranche/internal/file/runfiles"
	"github.com/tranche-dev/tranche/internal/filenotes"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/storage"
)

// Reserve implements [runner.Reserver].
func (w *Writer[T]) Reserve(ctx context.Context) error {
	backend, err := w.env.Storage(w.target.Connection)
	if err != nil {
		return err
	}
	name, err := w.env.Name(ctx, backend, w.target.Path)
	if err != nil {
		return err
	}
	_, err = w.reserve(ctx, storage.Place{Backend: backend, Name: name})
	return err
}

// reserve refuses a target that the step reads or that another writer of the run has. It returns the files that are there already.
func (w *Writer[T]) reserve(ctx context.Context, target storage.Place) (existing []storage.Place, err error) {
	address := target.RealAddress()
	hold, shown := filenotes.Hold{By: w.holder, Address: address, Covers: func(other string) bool { return other == address }}, target.Name
	if w.target.MaxItems > 0 {
		address = path.Join(storage.Place{Backend: target.Backend, Name: path.Dir(target.Name)}.RealAddress(), path.Base(target.Name))
		hold.Address, shown = filename.Numbered(address, 1), filename.Numbered(target.Name, 1)
		hold.Covers = func(other string) bool {
			matches, _ := path.Match(filename.AnyNumber(address), other) // The pattern is valid, as the name is escaped.
			return matches
		}
	}
	switch rival, refused := filenotes.From(ctx).Hold(hold); {
	case refused && rival.Reads:
		return nil, runfiles.ReadsOwnOutput(shown)
	case refused:
		return nil, fmt.Errorf("a writer of step %q also writes %s, and one would replace the other's file; give each its own path",
			rival.Step, shown)
	}
	existing, err = w.existing(ctx, target)
	if err != nil || len(existing) == 0 {
		return nil, err
	}
	written := runfiles.From(ctx)
	for _, place := range existing {
		if err := written.CheckReplaceable(place); err != nil {
			return nil, err
		}
	}
	return existing, nil
}

// existing returns the files that publishing could replace or delete.
func (w *Writer[T]) existing(ctx context.Context, target storage.Place) (places []storage.Place, err error) {
	if w.target.MaxItems == 0 {
		// Whoever writes the file reports what else is wrong with the place.
		if found, err := target.Exists(ctx); found || runner.IsTransient(err) {
			return []storage.Place{target}, err
		}
		return nil, nil
	}
	files, err := target.Glob(ctx, storage.Literal(filename.AnyNumber(target.Name)))
	for _, file := range files {
		places = append(places, storage.Place{Backend: target.Backend, Name: file.Name})
	}
	return places, unlessHidden(target.Backend, err)
}

// protectEarlierRun refuses to begin a file over one whose input will never be read again.
func (w *Writer[T]) protectEarlierRun(ctx context.Context, existing []storage.Place) error {
	step := runner.StepFrom(ctx)
	if len(existing) == 0 || w.target.Rejects || step.Effects == (runner.Effects{}) && !step.Drains {
		return nil
	}
	return fmt.Errorf("%s exists, and the input that it was made from is not read again; move it away, or put $(run.instance) in the path",
		existing[0].Name)
}

// protectMessages refuses to publish over another run's messages, which may have appeared since this file was begun.
func (w *Writer[T]) protectMessages(ctx context.Context, existing []storage.Place, staged storage.Staged) error {
	const topic = "publishing"
	if w.target.Rejects || !runner.StepFrom(ctx).Drains {
		return nil
	}
	files, key := filenotes.From(ctx), fmt.Sprint(staged.Area, staged.Visit)
	if slices.ContainsFunc(files.Notes(), func(note filenotes.Note) bool { return note.Topic == topic && note.Has(key) }) {
		return nil
	}
	if err := w.protectEarlierRun(ctx, existing); err != nil {
		return err
	}
	files.Note(topic, key)
	return files.Save(ctx)
}

// rejectsTopic notes each content that a visit has published as its rejects.
const rejectsTopic = "rejects"

func rejectsKey(staged storage.Staged, length int64, crc uint32) string {
	return fmt.Sprint(staged.Area, staged.Visit, length, crc)
}

// protectRejects renames a file of rejects at the target, unless these very rejects hold all that it does.
func protectRejects(ctx context.Context, target storage.Place, staged storage.Staged) error {
	files := filenotes.From(ctx)
	file, length, crc, err := checksum(ctx, target)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	own := func(note filenotes.Note) bool {
		return note.Topic == rejectsTopic && note.Has(rejectsKey(staged, length, crc))
	}
	replaceable := err != nil || length == 0 || slices.ContainsFunc(files.Notes(), own)
	// A step that reads its input again, as after losing its ledger, rejects the same records again.
	step := runner.StepFrom(ctx)
	again := step.Resumed || step.Visit > 1 || length == staged.Length()
	if !replaceable && again && step.Effects == (runner.Effects{}) && !step.Drains {
		replaceable, err = beginsWith(ctx, target.Backend, staged, length, crc)
		if err != nil {
			return err
		}
	}
	if !replaceable {
		if err := files.Confirm(ctx); err != nil { // They may be those of an attempt that has taken over.
			return err
		}
		aside := storage.Place{Backend: target.Backend, Name: filename.Dated(target.Name, file)}
		if err := storage.Move(ctx, target, aside); err != nil {
			return err
		}
		runner.Logger(ctx).WarnContext(ctx, "the rejects of an earlier run are kept under another name",
			"file", target.Name, "now", aside.Name)
	}
	if staged.Length() == 0 {
		return nil
	}
	files.Note(rejectsTopic, rejectsKey(staged, staged.Length(), staged.CRC))
	return files.Save(ctx)
}

// beginsWith reports whether the first bytes of staged output have a checksum.
func beginsWith(ctx context.Context, backend storage.Backend, staged storage.Staged, length int64, crc uint32) (bool, error) {
	if staged.Length() < length {
		return false, nil
	}
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	err := readStaged(ctx, backend, writerState{Staged: staged}, func(content io.Reader) error {
		_, err := io.CopyN(sum, content, length)
		return err
	})
	return sum.Sum32() == crc, err
}

// checksum describes a file as it was before it was compressed.
func checksum(ctx context.Context, place storage.Place) (file storage.File, length int64, crc uint32, err error) {
	content, file, err := place.Open(ctx, place.Name)
	if err != nil {
		return file, 0, 0, err
	}
	defer func() { _ = content.Close() }()
	plain, err := envelope.Unpacked(place.Name, content, file.Size)
	if err != nil {
		return file, 0, 0, err
	}
	defer func() { _ = plain.Close() }()
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	length, err = io.Copy(sum, plain)
	return file, length, sum.Sum32(), err
}
