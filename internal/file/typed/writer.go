package typed

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/file/output"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

// Packer is a format's part in writing.
type Packer struct {
	Extension string
	// CheckName refuses a name that a column cannot have.
	CheckName func(name string) error
	// Pack writes a whole file. Its bytes must depend on nothing but the rows.
	Pack func(to io.Writer, row *Shape, staged *Staged) error
}

// Writer stages rows in a form that needs no schema, and keeps the shape that holds
// them all in its checkpoint. The file is made of both as it is published.
type Writer struct {
	*output.Writer[record.Record]
	fitter fitter
	// planned, settled and marked are shapes that never change: that before any item, after the last good one, and at the mark.
	planned, settled, marked *Shape
	// saved is the last shape in a checkpoint, and text how it was spelt there.
	saved *Shape
	text  string
}

// writerState is what a [Writer] adds to the state of its file.
type writerState struct {
	Shape string `json:"shape"`
	// Planned says that no item has been fitted to the shape, which may therefore be planned anew.
	Planned bool `json:"planned,omitempty"`
}

// NewWriter returns a writer of a format.
func NewWriter(o options.TypedOutput, source record.Source, env connector.Env, format Packer) *Writer {
	w, target := &Writer{fitter: fitter{checkName: format.CheckName}}, output.TargetOf(o.Output, format.Extension)
	target.Pack = func(to io.Writer, staged io.Reader) error {
		if len(w.saved.Fields) == 0 { // An empty input may have no columns, but a file needs one.
			return format.Pack(to, &Shape{Type: record.Object, Fields: []*Shape{{Name: "value", Type: record.String}}}, newStaged(staged))
		}
		return format.Pack(to, w.saved.final(), newStaged(staged))
	}
	w.Writer = output.NewWriter(target, env, func() (layout output.Layout[record.Record], err error) {
		selected, err := fieldspec.NewSelection(source, o.Fields)
		if err != nil {
			return layout, err
		}
		w.planned, err = plan(selected.Schema, o, format.CheckName)
		if err != nil {
			return layout, err
		}
		w.settle(w.planned)
		layout.Columns = w.planned.columns()
		layout.Item = func(_ context.Context, to []byte, item record.Record) ([]byte, error) {
			if len(o.Fields) > 0 {
				item = selected.Of(item)
			}
			return w.stage(to, item.Values[:selected.Schema.Len()])
		}
		return layout, nil
	})
	return w
}

func (w *Writer) settle(shape *Shape) {
	if shape != w.settled {
		w.settled, w.fitter.row = shape, shape.clone()
	}
}

func (w *Writer) stage(to []byte, values []record.Value) ([]byte, error) {
	if len(values) == 0 {
		return nil, errors.New("the items have no fields, and a file of this format needs a column")
	}
	start := len(to) + lengthBytes
	to, err := w.fitter.append(append(to, make([]byte, lengthBytes)...), values)
	if err == nil {
		binary.LittleEndian.PutUint32(to[start-lengthBytes:], uint32(len(to)-start))
		if len(to)-start > MaxRecordBytes {
			err = ErrTooLarge
		}
	}
	if err != nil {
		if w.fitter.changed {
			w.fitter.row = w.settled.clone()
		}
		return nil, runner.BadItem(err)
	}
	if w.fitter.changed || w.settled == w.planned {
		w.settled = w.fitter.row.clone()
	}
	return to, nil
}

// load takes up the shape in a state, and reports whether items have been fitted to it.
func (w *Writer) load(state runner.State) (fitted bool, err error) {
	if state == nil {
		return false, nil
	}
	var own writerState
	if err := json.Unmarshal(state, &own); err != nil {
		return false, err
	}
	w.text = own.Shape
	w.saved, err = decodeShape(own.Shape)
	return !own.Planned, err
}

// withShape adds the shape to the state of the file.
func (w *Writer) withShape(file runner.State, err error) (runner.State, error) {
	if err != nil {
		return nil, err
	}
	if w.saved != w.settled {
		w.saved, w.text = w.settled, w.settled.encode()
	}
	own, err := json.Marshal(writerState{w.text, w.settled == w.planned})
	return append(append(file[:len(file)-len("}")], ','), own[len("{"):]...), err
}

// Open implements [runner.Stream].
func (w *Writer) Open(ctx context.Context, state runner.State) error {
	fitted, err := w.load(state)
	if err != nil {
		return err
	}
	if err := w.Writer.Open(ctx, state); err != nil {
		return err
	}
	if fitted {
		w.settle(w.saved)
	}
	w.marked = w.settled
	return nil
}

// Write implements [runner.Writer]. Items that are not written leave no trace in the shape.
func (w *Writer) Write(ctx context.Context, items []record.Record) error {
	before := w.settled
	err := w.Writer.Write(ctx, items)
	if err != nil {
		w.settle(before)
	}
	return err
}

// Mark implements [runner.Rewindable].
func (w *Writer) Mark(ctx context.Context) error {
	w.marked = w.settled
	return w.Writer.Mark(ctx)
}

// Rewind implements [runner.Rewindable].
func (w *Writer) Rewind(ctx context.Context) error {
	w.settle(w.marked)
	return w.Writer.Rewind(ctx)
}

// Save implements [runner.Stream].
func (w *Writer) Save(ctx context.Context) (runner.State, error) {
	return w.withShape(w.Writer.Save(ctx))
}

// Seal implements [runner.Rewindable].
func (w *Writer) Seal(ctx context.Context) (runner.State, error) {
	w.marked = w.settled
	return w.withShape(w.Writer.Seal(ctx))
}

// Publish implements [runner.Rewindable].
func (w *Writer) Publish(ctx context.Context, state runner.State) error {
	if _, err := w.load(state); err != nil {
		return err
	}
	return w.Writer.Publish(ctx, state)
}
