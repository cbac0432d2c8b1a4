package storage

import (
	"context"
	"io"
	"io/fs"
)

// Backend is a place that holds files, such as [Volumes] or a bucket. Names
// are spelled as in the manifest, in arguments and in errors.
type Backend interface {
	// Resolve returns the name at a path, unless an inserted value leads it astray.
	Resolve(p Path) (string, error)
	// Glob returns the files that a path matches, sorted by name.
	Glob(ctx context.Context, p Path) ([]File, error)
	// Open returns a file's content and size.
	Open(ctx context.Context, name string) (io.ReadCloser, int64, error)
	// Remove deletes a file, if it is there.
	Remove(ctx context.Context, name string) error

	// Stage continues staged output under the claim in ctx. To start afresh,
	// pass a Staged with only its Target.
	Stage(ctx context.Context, staged Staged) (Output, error)
	// Publish makes staged output visible under its target name, all at once.
	// It is idempotent, and leaves what is staged as it was.
	Publish(ctx context.Context, staged Staged) error
	// Discard deletes what this and earlier attempts staged. It is idempotent.
	Discard(ctx context.Context, staged Staged) error
}

// File is a file as it was when it was listed.
type File struct {
	Name string
	Info fs.FileInfo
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
	// Sealed says that nothing more will be written.
	Sealed bool `json:"sealed,omitempty"`
}

// Segment is what one attempt wrote. Bytes past Length were never committed.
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
