// Package fileset reads the records of a set of files: one file, those that a pattern
// matches, or the new ones in a drop folder, which it also remembers and archives.
// It knows nothing of what is inside a file. A [Format] does.
package fileset

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
	"github.com/tranche-dev/tranche/runner/storage"
)

// Format opens the files of one kind. A file's content is whatever the format
// takes its sums of, such as the text that is left after decompression.
type Format interface {
	Open(ctx context.Context, in storage.Backend, name string) (File, error)
	// Line returns the line or row at a position, for messages.
	Line(at Position) int64
	// EndsMidRecord reports whether a file looks like an upload that has stalled.
	EndsMidRecord(ctx context.Context, in storage.Backend, file storage.File) bool
	// After returns the place that follows the records of an earlier version of a file, whose content had that sum.
	// The place is empty unless the file has grown from that version. If its last record has grown, After returns [ErrCutRecord].
	After(ctx context.Context, in storage.Backend, name string, records Prefix, sum uint32) (Bookmark, error)
	// HadSum reports whether a ledger in format 1, for which some files had other content, would hold that sum.
	HadSum(ctx context.Context, in storage.Backend, name string, sum uint32) (bool, error)
}

// File is one open file.
type File interface {
	io.Closer
	// Stat describes the version that was opened.
	Stat() storage.File
	// Start prepares to read records from a Bookmark, and reports whether it is known that none are left.
	// Columns, if set, are those of the step's first file. The format may note in memory what later files must agree with.
	Start(ctx context.Context, from Bookmark, columns []string, memory map[string]string) (ended bool, err error)
	// Schema is known after Start.
	Schema() *record.Schema
	// Next returns a record's values, its line and the bytes of memory that it holds, or io.EOF.
	// It moves past a record that is good or a [runner.BadInput], and no other.
	Next() (values []record.Value, line int64, weight int, err error)
	// Position returns the place of the next record.
	Position() Position
	IsAt(at Position) bool
	// MoveTo goes forward, or returns [ErrChanged] unless the content before the position is as it was.
	MoveTo(ctx context.Context, to Position) error
	// Records describes the content up to the end of the last record that was read.
	Records() Prefix
	// Finish passes over the rest of the content, and describes all of it.
	Finish(ctx context.Context) (Prefix, error)
	// Progress estimates how many of the file's bytes have been read.
	Progress() int64
}

// Grouped is a [File] whose records come in groups that can be passed without reading them.
type Grouped interface {
	// PassGroup moves past the next group and returns the number of its records, which is zero at the end.
	PassGroup(ctx context.Context) (records int64, err error)
}

// Noter is a [File] that can remember its position at less cost than it can spell it.
type Noter interface {
	NotePosition()
	// NotedPosition works also once the file is closed.
	NotedPosition() Position
}

// Foreseeing is a [File] that can parse several pieces of its content at once. The methods are those of [Reader].
type Foreseeing interface {
	Foresee(pieces, weight int) (parse func())
	EndedPiece() bool
}

// Position is a place between two records. This package stores it, and only the format looks inside.
type Position struct {
	Where json.RawMessage `json:"position,omitempty"`
	// Unended and Context are for a format that must also know whether the last record was terminated, and what encloses the next.
	Unended bool            `json:"unended,omitempty"`
	Context json.RawMessage `json:"surroundings,omitempty"`
}

// Bookmark is a place in a named file. It is empty until a record has been consumed,
// so that everything about the file may still be mended.
type Bookmark struct {
	File string `json:"file,omitempty"`
	Position
	Ended bool `json:"ended,omitempty"`
	// Records is what [File.Records] returned, once the file has ended.
	Records Prefix `json:"records,omitzero"`

	// Checked says that this version of the file has been read in full. Foothold may then be used, if it is set.
	Checked  bool   `json:"-"`
	Foothold []byte `json:"-"`
}

// Prefix describes the first bytes of a file's content.
type Prefix struct {
	Length int64  `json:"length"`
	Sum    uint64 `json:"sum"`
}

// ErrChanged says that a file no longer begins with what was consumed of it.
var ErrChanged = errors.New("the input changed before the checkpoint")

// Changed is [ErrChanged] with the place of the change, and what to do about it.
func Changed(where string) error {
	return runner.WithReason(runner.ReasonInputChanged,
		fmt.Errorf("%w %s, or undo what the step wrote and set restartFrom to it", ErrChanged, where))
}

// ErrCutRecord says that an earlier run read only the first part of a record.
var ErrCutRecord = errors.New("this record was cut short when an earlier run read the file, which has grown since; " +
	"remove what it loaded, then replace the file with one of another name that holds this record and those after it")
