package format

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/storage"
)

// maxFiles bounds what rolling adds to a checkpoint.
const maxFiles = 10_000

// Publish implements [runner.Rewindable].
func (w *Writer[T]) Publish(ctx context.Context, state runner.State) error {
	var saved writerState
	backend, err := w.env.Storage(w.target.Connection)
	if err := errors.Join(err, load(state, &saved)); err != nil {
		return err
	}
	_, compressed := codecOf(saved.Target)
	switch {
	case w.target.OmitEmpty && saved.Length() == 0:
		if saved.Target, err = nameOf(ctx, w.env, backend, w.target.Path, saved.Target); err != nil {
			return err
		}
		return backend.Remove(ctx, saved.Target)
	case state == nil:
		return nil
	case w.target.MaxItems > 0:
		return w.publishNumbered(ctx, backend, saved)
	case w.target.Pack == nil && !compressed:
		return backend.Publish(ctx, saved.Staged)
	}
	return readStaged(ctx, backend, saved, func(staged io.Reader) error { return w.put(ctx, backend, saved.Target, staged) })
}

func readStaged(ctx context.Context, backend storage.Backend, saved writerState, read func(io.Reader) error) error {
	staged, err := backend.ReadStaged(ctx, saved.Staged)
	if err != nil {
		return err
	}
	return errors.Join(read(staged), staged.Close())
}

func (w *Writer[T]) put(ctx context.Context, backend storage.Backend, name string, staged io.Reader) error {
	pack := w.target.Pack
	if pack == nil {
		pack = verbatim
	}
	return backend.Put(ctx, name, func(to io.Writer) error {
		buffered := bufio.NewWriterSize(to, 256<<10)
		return cmp.Or(compressing(name, pack)(buffered, staged), buffered.Flush())
	})
}

// numbered puts a file's number before its extension, as in out-00001.csv.gz.
func numbered(name string, number int) string {
	stem, format, compression := SplitExtension(name)
	return fmt.Sprintf("%s-%05d%s%s", stem, number, format, compression)
}

func (w *Writer[T]) publishNumbered(ctx context.Context, backend storage.Backend, saved writerState) error {
	// The checksum covers all files, and none may appear before it has been seen to hold.
	if err := readStaged(ctx, backend, saved, func(staged io.Reader) error { return verbatim(io.Discard, staged) }); err != nil {
		return err
	}
	lengths := append(slices.Clip(saved.Lengths), saved.Bytes)
	err := readStaged(ctx, backend, saved, func(staged io.Reader) error {
		for i, length := range lengths {
			if err := w.put(ctx, backend, numbered(saved.Target, i+1), io.LimitReader(staged, length)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return removeSurplus(ctx, backend, saved.Target, len(lengths))
}

// removeSurplus deletes the further files of an earlier, longer output. The
// highest goes first, so that a crash leaves no gap to stop at.
func removeSurplus(ctx context.Context, backend storage.Backend, target string, files int) error {
	last := files
	for ; ; last++ {
		if _, err := backend.Look(ctx, numbered(target, last+1)); errors.Is(err, fs.ErrNotExist) {
			break
		} else if err != nil {
			return err
		}
	}
	for ; last > files; last-- {
		if err := backend.Remove(ctx, numbered(target, last)); err != nil {
			return err
		}
	}
	return nil
}

// Discard implements [runner.Rewindable].
func (w *Writer[T]) Discard(ctx context.Context, state runner.State) error {
	var saved writerState
	backend, err := w.env.Storage(w.target.Connection)
	if err := errors.Join(err, load(state, &saved)); err != nil || state == nil {
		return err
	}
	return backend.Discard(ctx, saved.Staged)
}
