// Package output writes files that appear whole: it stages their bytes with each
// checkpoint, and publishes them when the step completes. A format adds a [Layout].
package output

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/file/filestate"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/storage"
)

// Layout turns items into bytes. Only Item is required.
type Layout[T any] struct {
	Header Render
	// Item appends one item. A [runner.BadItem] error leaves the file as it was.
	Item func(ctx context.Context, to []byte, item T) ([]byte, error)
	// Independent says that an item's bytes follow from it alone, so that copies of the layout can make them at once.
	Independent bool
	// Between separates the items of a file.
	Between string
	Footer  Render
	// Capacity is the most items that one file can hold, if there is a limit.
	Capacity int64
	// Columns must stay the same while one file is written, if the format
	// tells values apart by their position.
	Columns []string
	// Escaped, if set, is how many cells Item has kept from being formulas so far.
	Escaped *int64
	// Widen, if set, raises the widths of the Columns to those of the rows that were made since its last call.
	Widen func(widths []byte)
	// KeepFormat1, if set, has Item spell values as in an output that was begun in format 1.
	KeepFormat1 func()
}

// Target says which file to write.
type Target struct {
	Connection options.Name
	Path       options.Path
	// MaxItems, if set, begins a new, numbered file after that many items.
	MaxItems int64
	PGP      *options.WritePGP
	// Extension ends the name of the file in a zip archive whose own name gives none.
	Extension string
	// Pack, if set, puts a file's bytes in a container as they are published.
	Pack func(to io.Writer, staged io.Reader) error
	// Rejects says that empty output makes no file, and that another run's file is renamed instead of replaced.
	Rejects bool
}

// TargetOf returns the target that options describe, for a format with that extension.
func TargetOf(out options.Output, extension string) Target {
	return Target{Connection: out.Connection, Path: out.Path, MaxItems: out.MaxItems, PGP: out.PGP, Extension: extension}
}

// Writer writes a file that appears whole. It is [runner.Rewindable].
type Writer[T any] struct {
	target Target
	env    connector.Env
	plan   func() (Layout[T], error)
	// holder is the first of the writers that make this file.
	holder *Writer[T]
	// pieces tells the content of such a file from any other.
	pieces string

	layout Layout[T]
	output storage.Output
	sealed bool
	buffer []byte
	// encoders is nil unless the layout is independent.
	encoders *encoders[T]

	at, mark fileSizes
}

// fileSizes say how the staged bytes divide into files.
type fileSizes struct {
	// Lengths are those of the files before the current one.
	Lengths []int64 `json:"lengths,omitempty"`
	// Items and Bytes are what the current one holds.
	Items int64 `json:"items,omitempty"`
	Bytes int64 `json:"bytes,omitempty"`
	// Header is the current file's. FinalHeader, if set, takes its place once the output is sealed.
	Header      *stagedHeader `json:"header,omitempty"`
	FinalHeader *[]byte       `json:"finalHeader,omitempty"`
	// Escaped counts the cells of all files that were kept from being formulas.
	Escaped int64 `json:"escaped,omitempty"`
	// Widths are those of the columns, in all files.
	Widths []byte `json:"widths,omitempty"`
	// Format1 says that the output was begun in that format, whose checkpoints describe no header.
	Format1 bool `json:"format1,omitempty"`
}

type writerState struct {
	filestate.Versioned
	storage.Staged
	fileSizes
	Columns uint32 `json:"columns,omitempty"`
}

// NewWriter returns a writer that calls plan each time it is opened.
func NewWriter[T any](target Target, env connector.Env, plan func() (Layout[T], error)) *Writer[T] {
	w := &Writer[T]{target: target, env: env, plan: plan}
	w.holder = w
	return w
}

// restore decodes a state, and finds the backend that holds its files.
func (w *Writer[T]) restore(state runner.State) (_ storage.Backend, saved writerState, _ error) {
	backend, err := w.env.Storage(w.target.Connection)
	err = errors.Join(err, filestate.Load(state, &saved))
	return backend, saved, err
}

// Open implements [runner.Stream].
func (w *Writer[T]) Open(ctx context.Context, state runner.State) error {
	backend, saved, err := w.restore(state)
	if err != nil {
		return err
	}
	saved.Target, err = filestate.Name(ctx, w.env, backend, w.target.Path, saved.Target)
	if err != nil {
		return err
	}
	existing, err := w.reserve(ctx, storage.Place{Backend: backend, Name: saved.Target})
	if err == nil && state == nil {
		err = w.protectEarlierRun(ctx, w.withoutSent(ctx, backend, saved, existing))
	}
	if err != nil {
		return err
	}
	w.layout, err = w.plan()
	if err != nil {
		return fmt.Errorf("%s: %w", saved.Target, err)
	}
	w.layout.Escaped = cmp.Or(w.layout.Escaped, new(int64))
	fresh := saved.Length() == 0 && !saved.Sealed
	if !fresh && saved.Columns != w.columns() {
		return runner.WithReason(runner.ReasonDefinitionChanged, fmt.Errorf(
			"%s was begun with other columns than %q; put them back, or set restartFrom to this step", saved.Target, w.layout.Columns))
	}
	w.output, err = w.stage(ctx, backend, saved.Staged)
	if err != nil {
		return err
	}
	w.sealed, w.at = saved.Sealed, saved.fileSizes
	if fresh {
		if err := w.writePart(ctx, w.appendHeader); err != nil {
			return errors.Join(err, w.Close())
		}
	}
	w.at.Format1 = w.at.Format1 || w.at.Header == nil
	if w.at.Format1 && w.layout.KeepFormat1 != nil {
		w.layout.KeepFormat1()
	}
	w.encoders = w.newEncoders()
	return w.Mark(ctx)
}

func (w *Writer[T]) columns() uint32 {
	if w.layout.Columns == nil {
		return 0
	}
	return crc32.ChecksumIEEE(fmt.Appendf(nil, "%q", w.layout.Columns))
}

func (w *Writer[T]) writePart(ctx context.Context, appendPart func(context.Context, []byte, *fileSizes) ([]byte, error)) error {
	at := w.at
	text, err := appendPart(ctx, nil, &at)
	if err != nil {
		return err
	}
	if _, err := w.output.Write(text); err != nil {
		return err
	}
	w.widen(&at)
	w.at = at
	return nil
}

// widen notes the widths of what the layout has made since the last call. A mark keeps the old ones.
func (w *Writer[T]) widen(at *fileSizes) {
	if w.layout.Widen != nil {
		widths := make([]byte, len(w.layout.Columns))
		copy(widths, at.Widths)
		w.layout.Widen(widths)
		at.Widths = widths
	}
}

// Write implements [runner.Writer]. It writes all of the items or none.
func (w *Writer[T]) Write(ctx context.Context, items []T) (err error) {
	if len(items) == 0 {
		return nil
	}
	if w.sealed {
		return errors.New("the file is already sealed")
	}
	text, at, escaped := w.buffer[:0], w.at, *w.layout.Escaped
	for i, item := range items {
		if at.Items > 0 && (at.Items == w.target.MaxItems || at.Items == w.layout.Capacity) {
			text, err = w.roll(ctx, text, &at)
			if err != nil {
				return err
			}
		}
		start := len(text)
		if at.Items > 0 {
			text = append(text, w.layout.Between...)
		}
		text, err = w.layout.Item(ctx, text, item)
		if runner.IsBadItem(err) {
			w.widen(&at) // The items so far may never come again, so their widths go with this copy.
			return runner.BadItemAt(i, err)
		} else if err != nil {
			return err
		}
		at.Items, at.Bytes = at.Items+1, at.Bytes+int64(len(text)-start)
	}
	at.Escaped += *w.layout.Escaped - escaped
	w.widen(&at)
	w.buffer, w.at = text, at
	_, err = w.output.Write(text)
	return err
}

// roll ends a full file and begins the next.
func (w *Writer[T]) roll(ctx context.Context, text []byte, at *fileSizes) (_ []byte, err error) {
	switch {
	case at.Items != w.target.MaxItems:
		return nil, fmt.Errorf("a file of this format holds at most %d items; set maxItems to write several", at.Items)
	case len(at.Lengths)+1 == maxFiles:
		return nil, fmt.Errorf("the items fill more than the limit of %d files; raise maxItems, and set restartFrom to this step", maxFiles)
	}
	text, err = w.appendFooter(ctx, text, at)
	if err != nil {
		return nil, err
	}
	*at = fileSizes{Lengths: append(at.Lengths, at.Bytes), Escaped: at.Escaped, Widths: at.Widths, Format1: at.Format1}
	return w.appendHeader(ctx, text, at)
}

// Mark implements [runner.Rewindable].
func (w *Writer[T]) Mark(context.Context) error {
	w.output.Mark()
	w.mark = w.at
	return nil
}

// Rewind implements [runner.Rewindable].
func (w *Writer[T]) Rewind(context.Context) error {
	w.at = w.mark
	return w.output.Rewind()
}

// Save implements [runner.Stream].
func (w *Writer[T]) Save(ctx context.Context) (runner.State, error) {
	staged, err := w.output.Save(ctx)
	if err != nil {
		return nil, err
	}
	staged.Sealed = w.sealed
	return json.Marshal(writerState{filestate.Current, staged, w.at, w.columns()})
}

// Seal implements [runner.Rewindable].
func (w *Writer[T]) Seal(ctx context.Context) (runner.State, error) {
	if !w.sealed {
		header, err := w.finalHeader(ctx)
		if err != nil {
			return nil, fmt.Errorf("header: %w", err)
		}
		if err := w.writePart(ctx, w.appendFooter); err != nil {
			return nil, err
		}
		w.at.FinalHeader = header
		w.sealed, w.mark = true, w.at
		w.output.Mark()
	}
	return w.Save(ctx)
}

// Close implements [runner.Stream].
func (w *Writer[T]) Close() error {
	if w.output == nil {
		return nil
	}
	output := w.output
	w.output, w.buffer, w.encoders = nil, nil, nil
	return output.Close()
}
