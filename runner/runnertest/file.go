package runnertest

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"github.com/tranche-dev/tranche/runner"
)

// File is a staged output in memory. The zero value is ready to use.
type File[T any] struct {
	// Refuse, if set, is called with the items of each write once they are
	// staged, and its error is the write's.
	Refuse func(items []T) error

	mu        sync.Mutex
	segments  map[string][]T
	published []T
}

// Writer returns a [runner.Rewindable] writer for one attempt.
func (f *File[T]) Writer() runner.Writer[T] { return &fileWriter[T]{file: f} }

// Items returns what has been published.
func (f *File[T]) Items() []T {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.published)
}

// Staged returns the number of segments that have not been discarded.
func (f *File[T]) Staged() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.segments)
}

type segment struct {
	Name   string `json:"name"`
	Length int    `json:"length"`
}

type fileWriter[T any] struct {
	file    *File[T]
	earlier []segment
	name    string
	items   []T
	mark    int
}

func decodeSegments(state runner.State) (segments []segment, err error) {
	if state != nil {
		err = json.Unmarshal(state, &segments)
	}
	return segments, err
}

func (w *fileWriter[T]) Open(_ context.Context, state runner.State) (err error) {
	w.name, w.items = unique(), nil
	w.earlier, err = decodeSegments(state)
	return err
}

func (w *fileWriter[T]) Write(_ context.Context, items []T) error {
	w.items = append(w.items, items...)
	if w.file.Refuse != nil {
		return w.file.Refuse(items)
	}
	return nil
}

func (w *fileWriter[T]) Mark(context.Context) error {
	w.mark = len(w.items)
	return nil
}

// Rewind cuts what Save has stored too, as truncating a real file does.
func (w *fileWriter[T]) Rewind(context.Context) error {
	w.items = w.items[:w.mark]
	w.file.mu.Lock()
	defer w.file.mu.Unlock()
	if stored := w.file.segments[w.name]; len(stored) > w.mark {
		w.file.segments[w.name] = stored[:w.mark]
	}
	return nil
}

func (w *fileWriter[T]) Save(context.Context) (runner.State, error) {
	w.file.mu.Lock()
	defer w.file.mu.Unlock()
	if w.file.segments == nil {
		w.file.segments = map[string][]T{}
	}
	w.file.segments[w.name] = slices.Clone(w.items)
	return json.Marshal(append(slices.Clone(w.earlier), segment{w.name, len(w.items)}))
}

func (w *fileWriter[T]) Seal(ctx context.Context) (runner.State, error) { return w.Save(ctx) }

func (w *fileWriter[T]) Close() error { return nil }

func (w *fileWriter[T]) Publish(_ context.Context, state runner.State) error {
	segments, err := decodeSegments(state)
	if err != nil {
		return err
	}
	w.file.mu.Lock()
	defer w.file.mu.Unlock()
	var all []T
	for _, s := range segments {
		stored, ok := w.file.segments[s.Name]
		if !ok || len(stored) < s.Length {
			return errors.New("a staged segment is missing or short")
		}
		all = append(all, stored[:s.Length]...)
	}
	w.file.published = all
	return nil
}

func (w *fileWriter[T]) Discard(context.Context, runner.State) error {
	w.file.mu.Lock()
	defer w.file.mu.Unlock()
	clear(w.file.segments)
	return nil
}
