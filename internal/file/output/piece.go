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

	content string
}

// Piece returns what a state describes.
func (w *Writer[T]) Piece(ctx context.Context, state runner.State) (Piece, error) {
	backend, saved, err := w.restore(state)
	return Piece{saved.Widths, func(read func(io.Reader) error) error { return readStaged(ctx, backend, saved, read) }, saved.content()}, err
}

// PublishPieces is [Writer.Publish] for a file that is packed from all of some pieces. A change to any makes it another file.
func (w *Writer[T]) PublishPieces(ctx context.Context, state runner.State, pieces []Piece) error {
	w.pieces = ""
	for _, piece := range pieces {
		w.pieces += " " + piece.content
	}
	return w.Publish(ctx, state)
}

// ShareFile lets the writer have the file of another, which must then publish it together.
func (w *Writer[T]) ShareFile(with *Writer[T]) { w.holder = with.holder }
