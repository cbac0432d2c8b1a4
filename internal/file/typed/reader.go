package typed

import (
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/file/fileset"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
	"github.com/tranche-dev/tranche/runner/storage"
)

// Format is a format's part in reading.
type Format struct {
	// Name is for messages. Magic begins each file, and Locked, if set, one that is encrypted.
	Name, Magic, Locked string
	// Open reads a file's schema. Any error that is no [Unsupported] one means that the file is damaged.
	Open func(file *io.SectionReader) (Table, error)
	// GroupEnd is for a format that can start at any group of rows without reading the others.
	// It returns the row after the group that holds a row, or that row if there is no such group.
	GroupEnd func(t Table, row int64) int64
}

// Table is an open file.
type Table interface {
	// Shape is that of a row.
	Shape() *Shape
	// Rows starts at the first row, and reads the columns at those slots, which ascend.
	Rows(columns []int) (Rows, error)
	// Share estimates how much of the file lies before the row that is being read, from 0 to 1.
	Share(row int64) float64
}

// Rows goes through the rows of a [Table].
type Rows interface {
	io.Closer
	// Next puts a row's values at their columns' slots, or returns io.EOF. A value that records
	// cannot hold has an error at its slot of faults, and the nearest thing to it in its place.
	Next(values []record.Value, faults []error) error
	// Skip passes over rows, or returns io.EOF if there are too few.
	Skip(rows int64) error
}

// Unsupported is a file that may be sound, but is beyond a limit or needs a feature that is lacking.
type Unsupported struct{ Err error }

func (e Unsupported) Error() string { return e.Err.Error() }
func (e Unsupported) Unwrap() error { return e.Err }

// CheckInput finds the mistakes in a reader's options, and returns the fields that they declare.
func CheckInput(in options.Input) (*record.Schema, error) {
	fields, err := fieldspec.Fields(in.Fields, in.Numbers)
	return fieldspec.SchemaOf(fields), err
}

// NewReader returns a reader of a file, or of each that a pattern matches.
func NewReader(in options.Input, env connector.Env, format Format) *fileset.Reader {
	return fileset.NewReader(fileset.SourceOf(in, fieldspec.Declared(in.Fields)), env, &reading{Format: format, in: in})
}

// reading implements [fileset.Format].
type reading struct {
	Format
	in options.Input
	// noted is the last list of unread columns that was logged.
	noted string
}

func (r *reading) Open(ctx context.Context, in storage.Backend, name string) (fileset.File, error) {
	f, err := r.open(ctx, in, name)
	switch {
	case err != nil:
		return nil, err
	case r.GroupEnd != nil:
		return groupedFile{f}, nil
	}
	return f, nil
}

func (r *reading) open(ctx context.Context, in storage.Backend, name string) (*file, error) {
	content, err := openContent(ctx, in, name, r.Format)
	if err != nil {
		return nil, err
	}
	return &file{content: content, reading: r}, nil
}

func (*reading) Line(at fileset.Position) int64 { return placeOf(at).Row + 1 }

// EndsMidRecord has nothing to add, as these files tell by themselves if they are cut short.
func (*reading) EndsMidRecord(context.Context, storage.Backend, storage.File) bool { return false }

func (*reading) HadSum(context.Context, storage.Backend, string, uint32) (bool, error) {
	return false, nil
}

func (r *reading) After(ctx context.Context, in storage.Backend, name string, records fileset.Prefix, sum uint32) (
	from fileset.Bookmark, err error,
) {
	f, err := r.open(ctx, in, name)
	if err != nil {
		return from, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	if all, err := f.Finish(ctx); err != nil || uint32(all.Sum) == sum {
		return from, err // The same content is a new delivery.
	}
	switch err := f.moveTo(ctx, place{Row: records.Length, Sum: records.Sum}); {
	case errors.Is(err, fileset.ErrChanged):
		return from, nil
	case err != nil:
		return from, err
	}
	return fileset.Bookmark{File: name, Position: f.Position()}, nil
}

// place is a [fileset.Position]. It holds in any file that begins with the same rows, however those are encoded.
type place struct {
	Row int64 `json:"row"`
	// Sum is that of the values before the row, in the columns that are read.
	Sum uint64 `json:"sum,omitempty,string"`
	// Whole, the sum of all the file, stands in for it once rows have been passed unread.
	Whole uint64 `json:"whole,omitempty,string"`
	// Version, if it is still the file's, spares checking either.
	Version uint64 `json:"version,omitempty,string"`
}

func placeOf(at fileset.Position) (p place) {
	if json.Unmarshal(at.Where, &p) != nil {
		return place{Row: -1}
	}
	return p
}
