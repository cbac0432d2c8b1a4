package xlsx

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/file/output"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/xml"
	"github.com/tranche-dev/tranche/runner/record"
)

// Writer writes a sheet. Each stages its own rows, and the last of a workbook's to be published puts them together.
type Writer struct {
	*output.Writer[record.Record]
	options options.XLSXWriter
	// sheets are the writers of the workbook, this one among them.
	sheets []*Writer
	// piece is set from the writer's turn to publish on.
	piece *output.Piece
}

// NewWriter returns a writer of one row a record. Text is stored as text, never as a formula.
func NewWriter(o options.XLSXWriter, source record.Source, env connector.Env) *Writer {
	w := &Writer{options: o}
	w.sheets = []*Writer{w}
	target := output.TargetOf(o.Output, ".xlsx")
	target.Pack = w.pack
	w.Writer = output.NewWriter(target, env, func() (output.Layout[record.Record], error) { return w.layout(source, env) })
	return w
}

// ShareWorkbooks makes one workbook, with a sheet each, of those among a step's writers that are a [Writer] and have the same path.
func ShareWorkbooks(writers ...runner.Writer[record.Record]) {
	var all []*Writer
	for _, writer := range writers {
		if w, ok := runner.As[*Writer](writer); ok {
			all = append(all, w)
		}
	}
	for _, w := range all {
		w.sheets = slices.DeleteFunc(slices.Clone(all), func(other *Writer) bool { return !SameWorkbook(w.options, other.options) })
		w.ShareFile(w.sheets[0].Writer)
	}
}

// SameWorkbook reports whether two writers name one file in the same words.
func SameWorkbook(a, b options.XLSXWriter) bool {
	return a.Connection == b.Connection && a.Path == b.Path
}

// CheckSheets finds what keeps two writers from sharing a workbook.
func CheckSheets(a, b options.XLSXWriter) error {
	switch {
	case strings.EqualFold(sheetName(a), sheetName(b)):
		return fmt.Errorf("the workbook has another sheet named %q; give each writer its own sheet or path", sheetName(a))
	case a.MaxItems > 0 || b.MaxItems > 0:
		return errors.New("a workbook of several sheets cannot be divided by maxItems")
	case !slices.Equal(options.Settings("", a.Output), options.Settings("", b.Output)):
		return errors.New("the writers of one workbook must agree on how its file is written")
	}
	return nil
}

// CheckWriter finds the mistakes in a writer's options.
func CheckWriter(o options.XLSXWriter) error {
	if strings.ContainsAny(o.Sheet, `\/?*[]:`) || strings.Trim(o.Sheet, "'") != o.Sheet || strings.ContainsFunc(o.Sheet, xml.IsForbidden) {
		return fmt.Errorf(`the sheet's name %q cannot hold \ / ? * [ ] or :, nor have ' at either end`, o.Sheet)
	}
	for i, format := range o.Formats {
		if err := checkFormat(format.Format); err != nil {
			return fmt.Errorf("formats[%d]: %w", i, err)
		}
		if slices.ContainsFunc(o.Formats[:i], func(other options.CellFormat) bool { return other.Name == format.Name }) {
			return fmt.Errorf("formats[%d]: the field %q has a format already", i, format.Name)
		}
	}
	return nil
}

func sheetName(o options.XLSXWriter) string { return cmp.Or(o.Sheet, "Sheet1") }

// codes returns the workbook's own number formats, each once.
func (w *Writer) codes() (codes []string) {
	for _, sheet := range w.sheets {
		for _, format := range sheet.options.Formats {
			if !slices.Contains(codes, format.Format) {
				codes = append(codes, format.Format)
			}
		}
	}
	return codes
}

func (w *Writer) check() error {
	for _, other := range w.sheets[:slices.Index(w.sheets, w)] {
		if err := CheckSheets(other.options, w.options); err != nil {
			return err
		}
	}
	return CheckWriter(w.options)
}

func (w *Writer) layout(source record.Source, env connector.Env) (layout output.Layout[record.Record], err error) {
	o := w.options
	selected, err := fieldspec.NewSelection(source, o.Fields)
	if err := errors.Join(err, w.check()); err != nil {
		return layout, err
	}
	layout.Columns, layout.Capacity = selected.Schema.Names(), maxRows-int64(min(len(o.Footer), 1))
	if len(layout.Columns) > maxColumns {
		return layout, fmt.Errorf("a sheet holds at most %d columns; choose some with fields", maxColumns)
	}
	e, err := newEncoder(selected.Schema, o.Formats, w.codes())
	if err != nil {
		return layout, err
	}
	layout.Item = func(_ context.Context, to []byte, item record.Record) ([]byte, error) {
		to, err := e.appendRow(to, selected.Of(item), false)
		return to, runner.BadItem(err)
	}
	layout.Widen = e.widen
	if o.Header == nil || *o.Header {
		layout.Capacity--
		layout.Header = func(context.Context) ([]byte, error) {
			return e.appendRow(nil, record.Record{Schema: selected.Schema, Values: output.Strings(layout.Columns)}, true)
		}
	}
	footer, err := output.Part(env, output.Cells(o.Footer), func(row record.Record) ([]byte, error) { return e.appendRow(nil, row, false) })
	layout.Header = output.Around(rowsStart, layout.Header, "")
	layout.Footer = output.Around("", footer, "</sheetData></worksheet>")
	return layout, err
}

// Publish implements [runner.Rewindable]. A step publishes all of its writers, and always in the same order.
func (w *Writer) Publish(ctx context.Context, state runner.State) error {
	piece, err := w.Piece(ctx, state)
	if err != nil || state == nil {
		return err
	}
	w.piece = &piece
	var pieces []output.Piece
	for _, sheet := range w.sheets {
		if sheet.piece == nil {
			return nil
		}
		pieces = append(pieces, *sheet.piece)
	}
	defer func() { w.piece = nil }() // So that it is this writer's turn again, with the others' states renewed.
	return w.PublishPieces(ctx, state, pieces)
}

func (w *Writer) pack(to io.Writer, staged io.Reader) error {
	sheets := make([]stagedSheet, len(w.sheets))
	for i, sheet := range w.sheets {
		header := sheet.options.Header
		sheets[i] = stagedSheet{name: sheetName(sheet.options), frozen: header == nil || *header, Piece: *sheet.piece}
		if sheet == w {
			sheets[i].Read = func(read func(io.Reader) error) error { return read(staged) }
		}
	}
	return pack(to, sheets, w.codes())
}
