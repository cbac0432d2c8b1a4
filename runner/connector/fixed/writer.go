package fixed

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/internal/file/output"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/text"
	"github.com/tranche-dev/tranche/runner/record"
)

// NewWriter returns a writer of one line a record. It never cuts or rounds a value.
func NewWriter(o options.FixedWriter, source record.Source, env connector.Env) *output.Writer[record.Record] {
	return output.NewWriter(output.TargetOf(o.Output, ".txt"), env, func() (layout output.Layout[record.Record], err error) {
		e, err := newEncoder(o)
		if err != nil {
			return layout, err
		}
		for i := range e.cells {
			if c := &e.cells[i]; c.Name != "" {
				c.slot, err = source.Schema().Find(string(c.Name))
				if err != nil {
					return layout, fmt.Errorf("fields[%d]: %w", i, err)
				}
			}
		}
		err = text.Frame(&layout, env, options.TextWriter{Header: o.Header, Footer: o.Footer, TextOutput: options.TextOutput{Encoding: o.Encoding}})
		layout.Item, layout.Header, layout.Footer = e.appendItem, e.Begin(e.frame(layout.Header)), e.frame(layout.Footer)
		return layout, err
	})
}

// CheckWriter finds the mistakes in a writer's options.
func CheckWriter(o options.FixedWriter) error {
	_, err := newEncoder(o)
	return err
}

type encoder struct {
	*output.Text
	cells []cell
	// length is that of each record in bytes. Without one, widths count characters.
	length int
	// space and end are encoded.
	space, end []byte
}

func newEncoder(o options.FixedWriter) (_ *encoder, err error) {
	e, width := &encoder{length: int(o.RecordLength)}, 0
	for _, declared := range o.Fields {
		width += int(declared.Width)
	}
	if e.length > 0 {
		o.LineEnd = cmp.Or(o.LineEnd, options.NoLineEnd)
	} else if o.LineEnd == options.NoLineEnd { // Nothing else would tell where a record ends.
		e.length = width
	}
	e.Text, err = output.NewText(o.TextOutput)
	switch {
	case err != nil:
		return nil, err
	case e.length > 0 && width > e.length:
		return nil, fmt.Errorf("the widths add up to %d, but recordLength is %d", width, e.length)
	case e.length > 0 && (e.IsWide() || o.ByteOrderMark):
		return nil, errors.New("records of one length can be neither UTF-16 nor follow a byte order mark")
	}
	e.space, _ = e.Append(nil, []byte(" ")) // Every character set has these.
	e.end, _ = e.Append(nil, []byte(e.LineEnd))
	for i, declared := range o.Fields {
		c, err := e.newCell(declared)
		if err != nil {
			return nil, fmt.Errorf("fields[%d]: %w", i, err)
		}
		e.cells = append(e.cells, c)
	}
	return e, nil
}

func (e *encoder) appendItem(_ context.Context, to []byte, item record.Record) (_ []byte, err error) {
	start := len(to)
	for i := range e.cells {
		to, err = e.appendCell(to, &e.cells[i], item)
		if err != nil {
			return nil, runner.BadItem(fmt.Errorf("field %q: %w", e.cells[i].Name, err))
		}
	}
	return e.endRecord(to, start), nil
}

func (e *encoder) endRecord(to []byte, start int) []byte {
	return append(repeat(to, e.space, e.length-(len(to)-start)), e.end...)
}

func repeat(to, pad []byte, count int) []byte {
	for range count {
		to = append(to, pad...)
	}
	return to
}

// frame makes a record of each line of a header or footer.
func (e *encoder) frame(part output.Render) output.Render {
	return func(ctx context.Context) (to []byte, _ error) {
		plain, err := part(ctx)
		if err != nil {
			return nil, err
		}
		for line := range bytes.Lines(plain) {
			start := len(to)
			line = bytes.TrimSuffix(line, []byte("\n"))
			if e.LineEnd != "\n" {
				line = bytes.TrimSuffix(line, []byte("\r"))
			}
			to, err = e.Append(to, line)
			if err != nil {
				return nil, err
			} else if e.length > 0 && len(to)-start > e.length {
				return nil, fmt.Errorf("%s is longer than a record of %d bytes", excerpt.Quote(string(line)), e.length)
			}
			to = e.endRecord(to, start)
		}
		return to, nil
	}
}
