package output

import (
	"cmp"
	"context"
	"sync"
)

// encoders are copies of an independent layout, one for each chunk that is being encoded or waits to be written.
type encoders[T any] struct {
	mu   sync.Mutex
	idle []*encoder[T]
	// format1 is the writer's [fileSizes.Format1], which does not change while it is open.
	format1 bool
}

type encoder[T any] struct {
	Layout[T]
	text []byte
}

func (w *Writer[T]) newEncoders() *encoders[T] {
	if !w.layout.Independent {
		return nil
	}
	return &encoders[T]{format1: w.at.Format1}
}

func (all *encoders[T]) take(plan func() (Layout[T], error)) (*encoder[T], error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if last := len(all.idle) - 1; last >= 0 {
		e := all.idle[last]
		all.idle = all.idle[:last]
		return e, nil
	}
	layout, err := plan()
	layout.Escaped = cmp.Or(layout.Escaped, new(int64))
	if err == nil && all.format1 && layout.KeepFormat1 != nil {
		layout.KeepFormat1()
	}
	return &encoder[T]{Layout: layout}, err
}

func (all *encoders[T]) put(e *encoder[T]) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.idle = append(all.idle, e)
}

// Prepare encodes items while earlier ones are still being written, and returns a function that does
// the rest of [Writer.Write]. It returns nil if that would fail, or if the layout is not independent.
func (w *Writer[T]) Prepare(ctx context.Context, items []T) func(context.Context) error {
	all := w.encoders
	if all == nil {
		return nil
	}
	e, err := all.take(w.plan)
	if err != nil {
		return nil
	}
	text := e.text[:0]
	*e.Escaped = 0
	for _, item := range items {
		text, err = e.Item(ctx, append(text, e.Between...), item)
		if err != nil {
			all.put(e)
			return nil
		}
	}
	e.text = text
	return func(ctx context.Context) error {
		defer all.put(e)
		count := w.at.Items + int64(len(items))
		if w.sealed || w.target.MaxItems > 0 && count > w.target.MaxItems || e.Capacity > 0 && count > e.Capacity {
			return w.Write(ctx, items) // The file ends among them.
		}
		if w.at.Items == 0 {
			text = text[len(e.Between):]
		}
		w.at.Items, w.at.Bytes, w.at.Escaped = count, w.at.Bytes+int64(len(text)), w.at.Escaped+*e.Escaped
		_, err := w.output.Write(text)
		return err
	}
}
