package output

import (
	"context"
	"io"

	"github.com/tranche-dev/tranche/runner"
)

// Piece is what one writer has staged for a file whose [Target.Pack] needs more than that writer's bytes.
type Piece struct {
	// Widths are those that [Layout.Widen] has noted, for all items.
	Widths []byte
	// Read shows a function the staged bytes.
	Read func(read func(io.Reader) error) error
}

// Piece returns what a state describes.
func (w *Writer[T]) Piece(ctx context.Context, state runner.State) (Piece, error) {
	backend, saved, err := w.restore(state)
	return Piece{saved.Widths, func(read func(io.Reader) error) error { return readStaged(ctx, backend, saved, read) }}, err
}

// ShareFile lets the writer have the file of another, which must then publish it together.
func (w *Writer[T]) ShareFile(with *Writer[T]) { w.holder = with.holder }
