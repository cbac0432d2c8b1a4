// Package storage opens, stages and publishes files. It knows bytes and
// durability, and nothing of formats.
package storage

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"
)

// Backend is a place that holds files, such as [Volumes], a [Bucket] or a [Server]. Names
// are spelled as in the manifest, in arguments and in errors.
type Backend interface {
	// Resolve returns the name at a path, unless an inserted value leads it astray.
	Resolve(p Path) (string, error)
	// Glob returns the files that a path matches, sorted by name.
	Glob(ctx context.Context, p Path) ([]File, error)
	// CheckFolder fails if no file could ever match a path, since its directory or bucket is not there.
	// A directory that is named by an inserted date or number may be yet to come.
	CheckFolder(ctx context.Context, p Path) error
	// Look returns a file as it is now, or [fs.ErrNotExist].
	Look(ctx context.Context, name string) (File, error)
	// Open returns a file's content with its size and version, or [fs.ErrNotExist].
	Open(ctx context.Context, name string) (Content, File, error)
	// Put replaces a file, all at once, with what write gives, unless that fails.
	Put(ctx context.Context, name string, write func(io.Writer) error) error
	// Remove deletes a file, if it is there.
	Remove(ctx context.Context, name string) error

	// Stage continues staged output under the claim in ctx. To start afresh,
	// pass a Staged with only its Target.
	Stage(ctx context.Context, staged Staged) (Output, error)
	// ReadStaged gives staged output to read. If it is not what was written, an
	// error takes the place of its end.
	ReadStaged(ctx context.Context, staged Staged) (io.ReadCloser, error)
	// Publish makes staged output visible under its target name, all at once.
	// It is idempotent, and leaves what is staged as it was.
	Publish(ctx context.Context, staged Staged) error
	// Discard deletes what this and earlier attempts staged, or without an attempt
	// in ctx what any has. It is idempotent.
	Discard(ctx context.Context, staged Staged) error
}

// Content is an open file, which can be read in order or by ranges. It gives only the version that was
// opened: once that is gone, reading fails with [ErrChanging] or [ErrReplaced]. In a bucket, each ReadAt is a request.
type Content interface {
	io.ReadCloser
	io.ReaderAt
}

// File is a file as it was when it was listed.
type File struct {
	Name     string
	Size     int64
	Modified time.Time
	// Tag is a bucket's own mark of this version.
	Tag string

	onDisk fs.FileInfo
}

func diskFile(name string, info fs.FileInfo) File {
	return File{Name: name, Size: info.Size(), Modified: info.ModTime(), onDisk: info}
}

// Stamp changes with the size, time or tag of a file. It holds across processes and machines.
func (f File) Stamp() string { return fmt.Sprint(f.Size, " ", f.Modified.UnixNano(), " ", f.Tag) }

// ShortStamp is a digest of the stamp.
func (f File) ShortStamp() uint32 { return uint32(xxhash.Sum64String(f.Stamp())) }

// Same reports whether two looks at a name saw one unchanged file, or none.
func (f File) Same(other File) bool {
	return f.Stamp() == other.Stamp() && (f.onDisk == nil || os.SameFile(f.onDisk, other.onDisk))
}

// Output is the part of a file that one attempt writes.
type Output interface {
	io.WriteCloser
	// Mark notes the current position.
	Mark()
	// Rewind drops what was written since Mark.
	Rewind() error
	// Save makes everything written durable and describes it.
	Save(ctx context.Context) (Staged, error)
}

// Staged describes output that is durable but not yet visible. It is stored in checkpoints.
type Staged struct {
	Target string `json:"target"`
	// Area names the hidden place that holds the segments.
	Area string `json:"area,omitempty"`
	// Visit is the step's visit that the output belongs to.
	Visit    int       `json:"visit,omitempty"`
	Segments []Segment `json:"segments,omitempty"`
	// CRC is the CRC-32C of all segments in order, which an attempt can extend
	// without reading its predecessors' bytes.
	CRC uint32 `json:"crc,omitempty"`
	// Key, if set, is what the writer has encrypted the segments with.
	Key []byte `json:"key,omitempty"`
	// Sealed says that nothing more will be written.
	Sealed bool `json:"sealed,omitempty"`
}

// Segment is what one attempt wrote on disk, or a chain of parts in a bucket.
// Bytes past Length were never committed.
type Segment struct {
	Name   string `json:"name"`
	Length int64  `json:"length"`
}

// Length is the size of the output so far.
func (s Staged) Length() int64 { return lengthOf(s.Segments) }

func lengthOf(segments []Segment) int64 {
	var length int64
	for _, segment := range segments {
		length += segment.Length
	}
	return length
}

// inode is what a file system knows of a file that no copy or restore can set.
type inode struct {
	number  uint64
	changed int64
	group   int
}

func (f File) inode() (inode, bool) {
	if f.onDisk == nil {
		return inode{}, false
	}
	return inodeOf(f.onDisk)
}

// Identity stays the same while a file on disk is written to, and is empty for an object.
func (f File) Identity() string {
	if node, known := f.inode(); known {
		return strconv.FormatUint(node.number, 10)
	}
	return ""
}
