package typed

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/internal/file/fileset"
	"github.com/tranche-dev/tranche/internal/rowcodec"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
	"github.com/tranche-dev/tranche/runner/storage"
)

// file implements [fileset.File].
type file struct {
	*content
	reading *reading

	table   Table
	binding *binding
	// needed reads the columns of the binding. whole reads all, for the text of a bad record.
	needed, whole cursor
	at            place

	codec   *rowcodec.Codec
	encoded []byte
}

// cursor reads some columns of a table, at rows that only go forward.
type cursor struct {
	columns []int
	rows    Rows
	next    int64
	values  []record.Value
	faults  []error
}

func newCursor(row *Shape, columns []int) cursor {
	return cursor{columns: columns, values: make([]record.Value, len(row.Fields)), faults: make([]error, len(row.Fields))}
}

func (c *cursor) close() {
	if c.rows != nil {
		_ = c.rows.Close() // It has only read.
	}
	c.rows, c.next = nil, 0
}

// read reads a row, or returns io.EOF. After any other error it starts over.
func (f *file) read(c *cursor, row int64) error {
	err := f.guard(func() (err error) {
		if c.rows == nil {
			c.rows, err = f.table.Rows(c.columns)
		}
		if err == nil && row > c.next {
			err = c.rows.Skip(row - c.next)
		}
		if c.next = row; err != nil {
			return err
		}
		return c.rows.Next(c.values, c.faults)
	})
	if err == nil {
		c.next++
	} else if err != io.EOF { //nolint:errorlint // Only a bare EOF is the end.
		c.close()
	}
	return err
}

func (f *file) Stat() storage.File     { return f.stat }
func (f *file) Schema() *record.Schema { return f.binding.schema }

// prepare reads the schema, and picks the columns to read.
func (f *file) prepare() (err error) {
	if f.table != nil {
		return nil
	}
	table, err := f.open()
	if err != nil {
		return err
	}
	row, in := table.Shape(), f.reading.in
	all := make([]int, len(row.Fields))
	for i := range all {
		all[i] = i
	}
	columns := all
	// Later runs compare a drop folder's rows with these, and may have other fields.
	if len(in.Fields) > 0 && in.Files == nil {
		columns = columnsFor(row, in.Fields)
	}
	f.table, f.needed, f.whole, f.codec = table, newCursor(row, columns), newCursor(row, all), rowcodec.New()
	return nil
}

func (f *file) Start(ctx context.Context, from fileset.Bookmark, _ []string, memory map[string]string) (ended bool, err error) {
	err = f.prepare()
	if err == nil && from.File != "" {
		err = f.MoveTo(ctx, from.Position)
	}
	if errors.Is(err, fileset.ErrChanged) {
		err = fileset.Changed(fmt.Sprintf("at row %d, in the part that is already committed; put that part back as it was",
			f.reading.Line(from.Position)))
	}
	if err == nil {
		f.binding, err = bind(f.table.Shape(), f.reading.in, memory)
	}
	if err != nil {
		return false, runner.At(runner.Location{Source: f.stat.Name}, err)
	}
	if unread := excerpt.QuoteAll(f.binding.unread); len(f.binding.unread) > 0 && unread != f.reading.noted {
		f.reading.noted = unread
		runner.Logger(ctx).InfoContext(ctx, "the file has columns that no field reads: "+unread, "file", f.stat.Name)
	}
	return false, nil
}

// pass moves past the row that has been read.
func (f *file) pass() {
	if f.at.Row++; f.at.Whole != 0 {
		return
	}
	f.encoded = binary.LittleEndian.AppendUint64(f.encoded[:0], f.at.Sum)
	if len(f.needed.columns) == len(f.needed.values) {
		f.encoded = f.codec.AppendValues(f.encoded, f.needed.values)
	} else {
		for _, slot := range f.needed.columns {
			f.encoded = f.codec.AppendValues(f.encoded, f.needed.values[slot:slot+1])
		}
	}
	f.at.Sum = xxhash.Sum64(f.encoded)
}

func (f *file) Next() (values []record.Value, line int64, weight int, err error) {
	const recordSize = 64
	line = f.at.Row + 1
	if err := f.read(&f.needed, f.at.Row); err != nil {
		return nil, line, 0, err
	}
	values, err = f.binding.apply(f.needed.values, f.needed.faults)
	if err != nil && !fieldspec.IsAmbiguous(err) {
		raw, unread := f.text()
		err = cmp.Or(unread, fieldspec.BadRecord(raw, err))
	}
	if err == nil || runner.IsBadItem(err) {
		f.pass()
	}
	return values, line, recordSize + record.Record{Values: values}.Weight(), err
}

// text returns the whole of the row that has been read, as JSON.
func (f *file) text() (string, error) {
	values := f.needed.values
	if len(f.needed.columns) < len(values) {
		if err := f.read(&f.whole, f.at.Row); err != nil {
			f.needed.close()
			return "", fmt.Errorf("reading the other columns of a bad record: %w", err)
		}
		values = f.whole.values
	}
	return record.Record{Schema: f.binding.own, Values: values}.String(), nil
}

// Position spells a place by hand, as groupBy asks for it at every record.
func (f *file) Position() fileset.Position {
	where := strconv.AppendInt(append(make([]byte, 0, 96), `{"row":`...), f.at.Row, 10)
	proof, sum := `,"sum":"`, f.at.Sum
	if f.at.Whole != 0 {
		proof, sum = `,"whole":"`, f.at.Whole
	}
	where = strconv.AppendUint(append(where, proof...), sum, 10)
	where = strconv.AppendUint(append(where, `","version":"`...), f.version, 10)
	return fileset.Position{Where: append(where, `"}`...)}
}

func (f *file) IsAt(at fileset.Position) bool { return placeOf(at).Row == f.at.Row }

func (f *file) MoveTo(ctx context.Context, to fileset.Position) error {
	return f.moveTo(ctx, placeOf(to))
}

func (f *file) moveTo(ctx context.Context, to place) error {
	if err := f.prepare(); err != nil {
		return err
	}
	switch {
	case to.Row < f.at.Row:
		return fileset.ErrChanged
	case to.Version != 0 && to.Version == f.version:
	case to.Whole != 0:
		if all, err := f.Finish(ctx); err != nil || all.Sum != to.Whole {
			return cmp.Or(err, fileset.ErrChanged)
		}
	default:
		for ; f.at.Row < to.Row; f.pass() {
			if err := cmp.Or(ctx.Err(), f.read(&f.needed, f.at.Row)); err == io.EOF { //nolint:errorlint // Only a bare EOF is the end.
				return fileset.ErrChanged
			} else if err != nil {
				return err
			}
		}
		if f.at.Sum != to.Sum {
			return fileset.ErrChanged
		}
	}
	f.at = to
	return nil
}

// groupedFile implements [fileset.Grouped].
type groupedFile struct{ *file }

func (f groupedFile) PassGroup(ctx context.Context) (records int64, _ error) {
	records = f.reading.GroupEnd(f.table, f.at.Row) - f.at.Row
	if records == 0 {
		return 0, nil
	}
	if f.at.Whole == 0 {
		all, err := f.Finish(ctx)
		if err != nil {
			return 0, err
		}
		f.at.Whole = all.Sum
	}
	f.at.Row += records
	return records, nil
}

func (f *file) Records() fileset.Prefix { return fileset.Prefix{Length: f.at.Row, Sum: f.at.Sum} }

// Finish reads all of a drop folder's file, as one that is uploaded again may get another tag, and is still no new one.
func (f *file) Finish(ctx context.Context) (fileset.Prefix, error) {
	sum, err := f.sum(ctx, f.reading.in.Files == nil)
	return fileset.Prefix{Length: f.stat.Size, Sum: sum}, err
}

func (f *file) Progress() int64 {
	if f.table == nil {
		return 0
	}
	return int64(math.Ceil(f.table.Share(f.at.Row) * float64(f.stat.Size)))
}

func (f *file) Close() error {
	f.needed.close()
	f.whole.close()
	return f.close()
}
