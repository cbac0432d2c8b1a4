package textfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
	"github.com/tranche-dev/tranche/runner/storage"
)

// A trailer is checked in a pass of its own, each time its file is opened. So nothing of a
// wrong file is written, and neither a checkpoint nor a step's parts need know of it.

// Trailed is a [Decoder] of a format whose files may have a trailer.
type Trailed interface {
	// Trailer returns the figures of a line, or [NoTrailer].
	Trailer(line string) (Figures, error)
}

// Salvager is a [Decoder] that can find a field in the last record, even if that could not be taken apart.
type Salvager interface {
	// Salvage counts columns from the record's start, and from its end. A value is null if it cannot be read.
	Salvage(slot int) (fromStart, fromEnd record.Value)
}

// Figures are what a trailer says, in the order of its options.
type Figures struct {
	Count record.Value
	Sums  []record.Value
}

// NoTrailer is the error of a file whose last line, as shown, is not the trailer.
func NoTrailer(shown string) error {
	return fmt.Errorf("the file ends with %s and not with its trailer, so it may be cut short; get the whole file, or check trailer.prefix", shown)
}

// CheckTrailer finds the mistakes in a trailer's options, which may be nil. Column checks how the format names one.
func CheckTrailer(o *options.Trailer, schema *record.Schema, hasLayouts bool, column func(string) error) (err error) {
	switch {
	case o == nil:
		return nil
	case hasLayouts:
		return errors.New("trailer cannot be used with layouts; give the trailer a layout, and assert its totals")
	case o.Prefix == "" && o.Count == "" && len(o.Sums) == 0:
		return errors.New("trailer: set prefix, count or sums")
	case o.Count == "" && o.ExtraLines > 0:
		return errors.New("trailer: extraLines does nothing without count")
	case o.Count != "":
		if err := column(o.Count); err != nil {
			return fmt.Errorf("trailer.count: %w", err)
		}
	}
	for i, sum := range o.Sums {
		slot, known := schema.Index(string(sum.Field))
		if !known || schema.Fields()[slot].Type != record.Int && schema.Fields()[slot].Type != record.Decimal {
			err = fmt.Errorf("declare %q in fields, with the type decimal or int", sum.Field)
		} else if sum.Column != "" {
			err = column(sum.Column)
		}
		if err != nil {
			return fmt.Errorf("trailer.sums[%d]: %w", i, err)
		}
	}
	return nil
}

// checkTrailer reads another copy of a text to its end.
func (t *textFormat) checkTrailer(ctx context.Context, known *Text) (err error) {
	version := known.file.Name + " " + known.file.Stamp()
	if t.source.Trailer == nil || t.checked == version {
		return nil
	}
	text, err := known.again()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, text.Close()) }()
	if !text.file.Same(known.file) {
		return storage.ErrChanging
	}
	open := &file{Text: text, format: t}
	text.Resumed = known.Resumed
	if err := open.newDecoder(); err != nil {
		return err
	}
	all := newTally(t.source.Trailer, open.decoder)
	line, err := all.addUp(ctx)
	if err == nil {
		line, err = text.Line(), runner.WithReason(runner.ReasonAssertionFailed, all.compare(string(text.footer.held)))
	}
	if err == nil {
		t.checked = version
	}
	return runner.At(runner.Location{Source: known.file.Name, Line: line}, err)
}

// tally adds up a file's records, good and bad.
type tally struct {
	*options.Trailer
	decoder Decoder
	count   int64
	sums    []controlSum
}

type controlSum struct {
	field string
	slot  int
	// These differ by the records that have too many or too few cells.
	fromStart, fromEnd record.Dec
	// doubtful is the line of the first record whose value is unknown.
	doubtful int64
}

func newTally(o *options.Trailer, decoder Decoder) *tally {
	t := &tally{Trailer: o, decoder: decoder}
	for _, sum := range o.Sums {
		slot, _ := decoder.Schema().Index(string(sum.Field)) // The options have been checked.
		t.sums = append(t.sums, controlSum{field: string(sum.Field), slot: slot})
	}
	return t
}

func (t *tally) addUp(ctx context.Context) (line int64, _ error) {
	for ; ; t.count++ {
		values, line, bad := t.decoder.Decode()
		switch {
		case bad == io.EOF: //nolint:errorlint // A wrapped EOF is a lost connection.
			return line, nil
		case bad != nil && !runner.IsBadItem(bad):
			return line, bad
		case t.count%1024 == 0 && ctx.Err() != nil:
			return line, ctx.Err()
		}
		for i := range t.sums {
			if err := t.add(&t.sums[i], values, line, bad); err != nil {
				return line, err
			}
		}
	}
}

func (t *tally) add(sum *controlSum, values []record.Value, line int64, bad error) (err error) {
	var first, second record.Value
	known := bad == nil
	if known {
		first = values[sum.slot]
	} else if partial, ok := errors.AsType[*fieldspec.PartialError](bad); ok {
		first, known = partial.Get(sum.field)
	} else if salvager, ok := t.decoder.(Salvager); ok {
		first, second = salvager.Salvage(sum.slot)
	}
	if !known {
		sum.doubtful = cmp.Or(sum.doubtful, line)
	}
	if first.IsNull() {
		first = second
	} else if second.IsNull() {
		second = first
	}
	sum.fromStart, err = sum.fromStart.Add(first.Decimal())
	if err == nil {
		sum.fromEnd, err = sum.fromEnd.Add(second.Decimal())
	}
	return err
}

func (t *tally) compare(footer string) error {
	line, _ := FirstLine(footer, true)
	if strings.TrimSpace(line) == "" {
		return NoTrailer("no line")
	}
	figures, err := t.decoder.(Trailed).Trailer(strings.TrimRight(line, "\r\n\x1a"))
	if err != nil {
		return err
	}
	if t.Count != "" {
		if err := t.compareCount(figures.Count); err != nil {
			return err
		}
	}
	for i, sum := range t.sums {
		stated := figures.Sums[i]
		switch {
		case stated.IsNull():
			return fmt.Errorf("the trailer has no total of %q; check the sum's column", sum.field)
		case stated.Decimal().Cmp(sum.fromStart) == 0, stated.Decimal().Cmp(sum.fromEnd) == 0:
		case sum.doubtful > 0:
			return fmt.Errorf("the trailer says that %q adds up to %s, but the values that can be read add up to %s; "+
				"mend the others in the file, the first of which is on line %d", sum.field, stated, sum.fromStart, sum.doubtful)
		default:
			return fmt.Errorf("the trailer says that %q adds up to %s, but it adds up to %s; get the right file from its sender",
				sum.field, stated, sum.fromStart)
		}
	}
	return nil
}

func (t *tally) compareCount(stated record.Value) error {
	const usualExtra = 2
	extra := stated.Int() - t.count
	switch {
	case stated.IsNull():
		return errors.New("the trailer has no count; check trailer.count")
	case extra == int64(t.ExtraLines):
		return nil
	case t.ExtraLines > 0:
		return fmt.Errorf("the trailer counts %s lines, but the file has %d records and extraLines is %d; get the right file from its sender",
			stated, t.count, t.ExtraLines)
	case extra > 0 && extra <= usualExtra:
		return fmt.Errorf("the trailer counts %s records, but the file has %d; get the right file from its sender, "+
			"or if the sender also counts the header or the trailer, set trailer.extraLines", stated, t.count)
	}
	return fmt.Errorf("the trailer counts %s records, but the file has %d; get the right file from its sender", stated, t.count)
}
