package textfile

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/tranche-dev/tranche/internal/file/fileset"
)

// blockSize keeps a window in the processor's cache while it is parsed.
const blockSize = 64 << 10

// Position is a place in an [Input] together with proof of what came before.
type Position struct {
	Offset int64 `json:"offset"`
	// Lines counts the line ends before Offset.
	Lines int64  `json:"lines"`
	Hash  string `json:"hash"`
}

// Input is a resumable byte source. A parser looks at its window, asks for
// more until that holds a whole record, and then consumes the record. Windows
// are immutable, so that values can be parts of them instead of copies.
type Input struct {
	source  io.Reader
	scratch []byte
	ended   bool
	// failed is the error with which reading ahead has ended.
	failed error

	block  string
	hashed int // block[:hashed] is in digest
	used   int // block[:used] is consumed
	offset int64
	lines  int64
	digest xxhash.Digest

	// pin and note have no sum yet if they lie past what is hashed.
	pin  fileset.Prefix
	note note
}

// note is a position that may be asked for later.
type note struct {
	fileset.Prefix
	lines int64
}

// NewInput returns an input at the start of source, with an empty window.
func NewInput(source io.Reader) *Input {
	in := &Input{source: source}
	in.digest.Reset()
	return in
}

// Window returns the bytes that are read but not consumed.
func (in *Input) Window() string { return in.block[in.used:] }

// Ended reports whether the window reaches the end of the input.
func (in *Input) Ended() bool { return in.ended }

// Offset returns the number of bytes consumed.
func (in *Input) Offset() int64 { return in.offset }

// Line returns the number of the line on which the window starts.
func (in *Input) Line() int64 { return in.lines + 1 }

// Consume drops the first bytes of the window, which hold that many line ends.
func (in *Input) Consume(bytes, lines int) {
	in.used += bytes
	in.offset += int64(bytes)
	in.lines += int64(lines)
}

// Grow at least doubles the window, unless the input ends first. Scanning a
// long record again after each call therefore takes linear time.
func (in *Input) Grow() error { return in.GrowTo(2 * len(in.Window())) }

// GrowTo widens the window to at least a size, and by at least a block, unless the input ends first.
func (in *Input) GrowTo(size int) error {
	in.hash()
	more, err := in.read(blockSize)
	size = max(size, len(in.Window())+len(more))
	if in.ended || err != nil {
		size = len(in.Window()) + len(more)
	}
	var block strings.Builder
	block.Grow(size)
	block.WriteString(in.Window())
	for block.Write(more); block.Len() < size && !in.ended && err == nil; block.Write(more) {
		more, err = in.read(min(size-block.Len(), blockSize))
	}
	in.block, in.used, in.hashed = block.String(), 0, 0
	return err
}

// ReadAhead is [Input.GrowTo] for bytes that are not needed yet. An error waits until they are.
func (in *Input) ReadAhead(size int) {
	if !in.ended && in.failed == nil {
		in.failed = in.GrowTo(size)
	}
}

// Position returns the place at which the window starts.
func (in *Input) Position() Position {
	in.hash()
	return positionAt(fileset.Prefix{Length: in.offset, Sum: in.digest.Sum64()}, in.lines)
}

func positionAt(before fileset.Prefix, lines int64) Position {
	var sum [8]byte
	binary.BigEndian.PutUint64(sum[:], before.Sum)
	return Position{Offset: before.Length, Lines: lines, Hash: hex.EncodeToString(sum[:])}
}

// Pin notes the place at which the window starts. Unlike Position, it is cheap enough for every record.
func (in *Input) Pin() { in.pin.Length = in.offset }

// Records describes what had been consumed at the last Pin.
func (in *Input) Records() fileset.Prefix {
	in.hash()
	return in.pin
}

// BeginsWith consumes the length of a prefix, without counting lines, and reports whether the input has it.
func (in *Input) BeginsWith(ctx context.Context, prefix fileset.Prefix) (bool, error) {
	if prefix.Length < in.offset {
		return false, nil
	}
	err := in.pass(ctx, prefix.Length)
	return err == nil && prefix == fileset.Prefix{Length: in.offset, Sum: in.digest.Sum64()}, err
}

// SkipTo moves forward to a position without parsing. It returns [fileset.ErrChanged]
// unless the bytes before it are those that were there when it was taken.
func (in *Input) SkipTo(ctx context.Context, to Position) error {
	if to.Offset < in.offset {
		return fileset.ErrChanged
	}
	if err := in.pass(ctx, to.Offset); err != nil {
		return err
	}
	in.lines = to.Lines
	if in.Position() != to {
		return fileset.ErrChanged
	}
	return nil
}

// Finish consumes the rest of the input and describes all of it.
func (in *Input) Finish(ctx context.Context) (fileset.Prefix, error) {
	err := in.pass(ctx, math.MaxInt64)
	return fileset.Prefix{Length: in.offset, Sum: in.digest.Sum64()}, err
}

// pass consumes up to an offset, without counting lines.
func (in *Input) pass(ctx context.Context, to int64) error {
	in.Consume(int(min(to-in.offset, int64(len(in.Window())))), 0)
	in.hash()
	for in.offset < to && !in.ended {
		passed, err := in.read(int(min(to-in.offset, blockSize)))
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		_, _ = in.digest.Write(passed) // A hash never fails.
		in.offset += int64(len(passed))
	}
	return nil
}

// read is io.ReadFull, except that a source's own io.ErrUnexpectedEOF, such as
// that of a cut download, stays an error.
func (in *Input) read(size int) ([]byte, error) {
	if in.failed != nil {
		return nil, in.failed
	}
	if cap(in.scratch) < size {
		in.scratch = make([]byte, size)
	}
	filled := 0
	for filled < size && !in.ended {
		n, err := in.source.Read(in.scratch[filled:size])
		filled += n
		in.ended = errors.Is(err, io.EOF)
		if err != nil && !in.ended {
			return in.scratch[:filled], err
		}
	}
	return in.scratch[:filled], nil
}

func (in *Input) hash() {
	pins := [...]*fileset.Prefix{&in.note.Prefix, &in.pin}
	if in.pin.Length < in.note.Length {
		slices.Reverse(pins[:])
	}
	for _, pin := range pins {
		if at := int64(in.used) - (in.offset - pin.Length); at >= int64(in.hashed) {
			_, _ = in.digest.WriteString(in.block[in.hashed:at])
			in.hashed, pin.Sum = int(at), in.digest.Sum64()
		}
	}
	_, _ = in.digest.WriteString(in.block[in.hashed:in.used]) // A hash never fails.
	in.hashed = in.used
}
