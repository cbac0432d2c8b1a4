package output

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/tranche-dev/tranche/internal/file/envelope"
	"github.com/tranche-dev/tranche/internal/file/filename"
	"github.com/tranche-dev/tranche/internal/file/runfiles"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/storage"
)

// maxFiles bounds what rolling adds to a checkpoint.
const maxFiles = 10_000

// Publish implements [runner.Rewindable].
func (w *Writer[T]) Publish(ctx context.Context, state runner.State) error {
	return w.explainLoss(w.publish(ctx, state))
}

func (w *Writer[T]) publish(ctx context.Context, state runner.State) error {
	backend, saved, err := w.restore(state)
	if err != nil || state == nil {
		return err
	}
	target := storage.Place{Backend: backend, Name: saved.Target}
	if err := w.prepareTarget(ctx, target, saved); err != nil {
		return err
	}
	if saved.Escaped > 0 {
		runner.Logger(ctx).WarnContext(ctx, "cells that a spreadsheet would run begin with an apostrophe; "+
			"if another program reads the file, set escapeFormulas to false", "file", saved.Target, "cells", saved.Escaped)
	}
	switch sender := w.sender(ctx, backend, saved.Staged); {
	case w.target.Rejects && saved.Length() == 0:
		return backend.Remove(ctx, saved.Target)
	case sender != nil:
		err = w.send(ctx, sender, backend, saved)
	case w.isStagedAsItIs(saved):
		return backend.Publish(ctx, saved.Staged)
	default:
		err = w.publishWith(ctx, backend, saved, backend.Put)
	}
	if err != nil || w.target.MaxItems == 0 {
		return err
	}
	return removeSurplus(ctx, backend, saved.Target, len(saved.Lengths)+1)
}

// putter is [storage.Backend.Put], or something that may find it needless.
type putter = func(ctx context.Context, name string, write func(io.Writer) error) error

func (w *Writer[T]) publishWith(ctx context.Context, backend storage.Backend, saved writerState, store putter) error {
	if w.target.MaxItems > 0 {
		return w.publishNumbered(ctx, backend, saved, store)
	}
	return readStaged(ctx, backend, saved, func(staged io.Reader) error { return w.putLast(ctx, store, saved.Target, saved, staged) })
}

func (w *Writer[T]) isStagedAsItIs(saved writerState) bool {
	return w.target.MaxItems == 0 && w.target.Pack == nil && w.target.PGP == nil && saved.Key == nil && saved.FinalHeader == nil &&
		!filename.IsCompressed(saved.Target) && !filename.IsZip(saved.Target)
}

// putLast exchanges the staged header for the final one, if they differ.
func (w *Writer[T]) putLast(ctx context.Context, store putter, name string, saved writerState, staged io.Reader) error {
	if saved.FinalHeader == nil {
		return w.put(ctx, store, name, staged)
	}
	if _, err := io.CopyN(io.Discard, staged, saved.Header.Length); err != nil {
		return err
	}
	return w.put(ctx, store, name, io.MultiReader(bytes.NewReader(*saved.FinalHeader), staged))
}

// prepareTarget checks that publishing destroys nothing, and tells the run's other steps of the files.
func (w *Writer[T]) prepareTarget(ctx context.Context, target storage.Place, saved writerState) error {
	existing, err := w.reserve(ctx, target)
	if err == nil {
		err = w.protectMessages(ctx, existing, saved.Staged)
	}
	if err != nil {
		return err
	}
	var files []storage.Place
	for _, name := range w.names(saved) {
		files = append(files, storage.Place{Backend: target.Backend, Name: name})
	}
	if !w.target.Rejects || saved.Length() > 0 {
		runfiles.NoteWritten(ctx, files...)
	}
	if w.target.Rejects {
		return protectRejects(ctx, target, saved.Staged)
	}
	return nil
}

func readStaged(ctx context.Context, backend storage.Backend, saved writerState, read func(io.Reader) error) error {
	staged, err := backend.ReadStaged(ctx, saved.Staged)
	if err != nil {
		return err
	}
	plain, err := reveal(staged, saved.Key)
	if err == nil {
		err = read(plain)
	}
	return errors.Join(err, staged.Close())
}

func verbatim(to io.Writer, staged io.Reader) error {
	_, err := io.Copy(to, staged)
	return err
}

// put packs, compresses and encrypts a whole file at once, so that its bytes do not depend on where chunks ended or attempts died.
func (w *Writer[T]) put(ctx context.Context, store putter, name string, staged io.Reader) error {
	pack := w.target.Pack
	if pack == nil {
		pack = verbatim
	}
	wrapper, err := envelope.NewWrapper(ctx, w.env, name, w.target.PGP)
	if err != nil {
		return err
	}
	return store(ctx, name, func(to io.Writer) error {
		buffered := bufio.NewWriterSize(to, 256<<10)
		return cmp.Or(wrapper.Wrap(buffered, w.target.Extension, func(plain io.Writer) error { return pack(plain, staged) }), buffered.Flush())
	})
}

func (w *Writer[T]) publishNumbered(ctx context.Context, backend storage.Backend, saved writerState, store putter) error {
	// The checksum covers all files, and none may appear before it has been seen to hold.
	if err := readStaged(ctx, backend, saved, func(staged io.Reader) error { return verbatim(io.Discard, staged) }); err != nil {
		return err
	}
	files := len(saved.Lengths) + 1
	return readStaged(ctx, backend, saved, func(staged io.Reader) error {
		for i, length := range saved.Lengths {
			file := io.LimitReader(staged, length)
			if err := w.put(ctx, store, filename.Numbered(saved.Target, i+1), file); err != nil {
				return err
			}
			if err := verbatim(io.Discard, file); err != nil { // It may have been sent before.
				return err
			}
		}
		return w.putLast(ctx, store, filename.Numbered(saved.Target, files), saved, io.LimitReader(staged, saved.Bytes))
	})
}

// removeSurplus deletes the further files of an earlier, longer output. The
// highest goes first, so that a crash leaves no gap to stop at.
func removeSurplus(ctx context.Context, backend storage.Backend, target string, files int) error {
	last := files
	for ; ; last++ {
		found, err := storage.Place{Backend: backend, Name: filename.Numbered(target, last+1)}.Exists(ctx)
		if unlessHidden(backend, err) != nil {
			return err
		} else if !found {
			break
		}
	}
	for ; last > files; last-- {
		if err := backend.Remove(ctx, filename.Numbered(target, last)); err != nil {
			return err
		}
	}
	return nil
}

// Discard implements [runner.Rewindable].
func (w *Writer[T]) Discard(ctx context.Context, state runner.State) error {
	backend, saved, err := w.restore(state)
	if err != nil {
		return err
	}
	if state == nil { // An attempt may have staged something before its first checkpoint.
		saved.Target, err = w.env.Name(ctx, backend, w.target.Path)
		if err != nil {
			return err
		}
	}
	if sender := w.sender(ctx, backend, saved.Staged); sender != nil && sender.IsOwn() {
		for _, name := range w.names(saved) {
			err = cmp.Or(err, sender.Discard(ctx, name))
		}
	}
	return errors.Join(err, backend.Discard(ctx, saved.Staged))
}
