package format

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/storage"
)

// Layout turns items into bytes. Only Item is required.
type Layout[T any] struct {
	Header func(context.Context) ([]byte, error)
	// Item appends one item. A [runner.BadItem] error leaves the file as it was.
	Item   func(ctx context.Context, to []byte, item T) ([]byte, error)
	Footer func(context.Context) ([]byte, error)
	// Columns must stay the same while one file is written, if the format
	// tells values apart by their position.
	Columns []string
}

// Target says which file to write.
type Target struct {
	Path options.Path
	// OmitEmpty publishes empty output by deleting the file.
	OmitEmpty bool
}

// Writer writes a file that appears whole. It is [runner.Rewindable].
type Writer[T any] struct {
	target Target
	env    connector.Env
	plan   func() (Layout[T], error)

	layout Layout[T]
	output storage.Output
	sealed bool
	buffer []byte
}

type writerState struct {
	versioned
	storage.Staged
	Columns uint32 `json:"columns,omitempty"`
}

// NewWriter returns a writer that calls plan each time it is opened.
func NewWriter[T any](target Target, env connector.Env, plan func() (Layout[T], error)) *Writer[T] {
	return &Writer[T]{target: target, env: env, plan: plan}
}

// Open implements [runner.Stream].
func (w *Writer[T]) Open(ctx context.Context, state runner.State) (err error) {
	var saved writerState
	if err := load(state, &saved); err != nil {
		return err
	}
	if saved.Target, err = nameOf(ctx, w.env, w.target.Path, saved.Target); err != nil {
		return err
	}
	if w.layout, err = w.plan(); err != nil {
		return fmt.Errorf("%s: %w", saved.Target, err)
	}
	fresh := saved.Length() == 0 && !saved.Sealed
	if !fresh && saved.Columns != w.columns() {
		return runner.WithReason(runner.ReasonDefinitionChanged, fmt.Errorf(
			"%s was begun with other columns than %q; put them back, or set restartFrom to this step", saved.Target, w.layout.Columns))
	}
	if w.output, err = w.env.Storage().Stage(ctx, saved.Staged); err != nil {
		return err
	}
	if w.sealed = saved.Sealed; fresh {
		if err := w.writePart(ctx, w.layout.Header); err != nil {
			return errors.Join(err, w.Close())
		}
	}
	return w.Mark(ctx)
}

func (w *Writer[T]) columns() uint32 {
	if w.layout.Columns == nil {
		return 0
	}
	return crc32.ChecksumIEEE(fmt.Appendf(nil, "%q", w.layout.Columns))
}

func (w *Writer[T]) writePart(ctx context.Context, part func(context.Context) ([]byte, error)) error {
	if part == nil {
		return nil
	}
	text, err := part(ctx)
	if err == nil {
		_, err = w.output.Write(text)
	}
	return err
}

// Write implements [runner.Writer]. It writes all of the items or none.
func (w *Writer[T]) Write(ctx context.Context, items []T) error {
	if len(items) == 0 {
		return nil
	}
	if w.sealed {
		return errors.New("the file is already sealed")
	}
	text := w.buffer[:0]
	for i, item := range items {
		var err error
		if text, err = w.layout.Item(ctx, text, item); runner.IsBadItem(err) {
			return runner.BadItemAt(i, err)
		} else if err != nil {
			return err
		}
	}
	w.buffer = text
	_, err := w.output.Write(text)
	return err
}

// Mark implements [runner.Rewindable].
func (w *Writer[T]) Mark(context.Context) error {
	w.output.Mark()
	return nil
}

// Rewind implements [runner.Rewindable].
func (w *Writer[T]) Rewind(context.Context) error { return w.output.Rewind() }

// Save implements [runner.Stream].
func (w *Writer[T]) Save(ctx context.Context) (runner.State, error) {
	staged, err := w.output.Save(ctx)
	if err != nil {
		return nil, err
	}
	staged.Sealed = w.sealed
	return json.Marshal(writerState{current, staged, w.columns()})
}

// Seal implements [runner.Rewindable].
func (w *Writer[T]) Seal(ctx context.Context) (runner.State, error) {
	if !w.sealed {
		if err := w.writePart(ctx, w.layout.Footer); err != nil {
			return nil, err
		}
		w.sealed = true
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
	w.output, w.buffer = nil, nil
	return output.Close()
}

// Publish implements [runner.Rewindable].
func (w *Writer[T]) Publish(ctx context.Context, state runner.State) (err error) {
	var saved writerState
	if err := load(state, &saved); err != nil {
		return err
	}
	if w.target.OmitEmpty && saved.Length() == 0 {
		if saved.Target, err = nameOf(ctx, w.env, w.target.Path, saved.Target); err != nil {
			return err
		}
		return w.env.Storage().Remove(ctx, saved.Target)
	}
	if state == nil {
		return nil
	}
	return w.env.Storage().Publish(ctx, saved.Staged)
}

// Discard implements [runner.Rewindable].
func (w *Writer[T]) Discard(ctx context.Context, state runner.State) error {
	var saved writerState
	if err := load(state, &saved); err != nil || state == nil {
		return err
	}
	return w.env.Storage().Discard(ctx, saved.Staged)
}
