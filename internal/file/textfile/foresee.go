package textfile

import (
	"errors"
	"strings"
	"sync"

	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/runner/record"
)

// Only a decoder that reads from the start can tell where a record begins, so a piece is cut
// at a guess: after a line end. A copy of the decoder notes what it finds at each offset, and
// the file takes such a record only when its own decoder stands at exactly that offset. A wrong
// guess, a bad record or one that would teach the decoder something is left to that decoder.

// Forkable is a [Decoder] whose records follow from their own text alone, and end with a line.
type Forkable interface {
	// Fork returns a decoder for a later part of the text, which may run at the same time.
	// It fails on any record that would change this one, or that it would log something about.
	Fork(part *Text) Decoder
}

const (
	// overhang is how far a piece's last record may reach into the next.
	overhang = 32 << 10
	// mostMisses ends the parsing of a piece that is mostly bad, or that was cut inside a long value.
	mostMisses = 16
)

var errPieceEnded = errors.New("the record goes on past its piece")

// piece is the records that begin from one offset up to another.
type piece struct {
	end     int64
	parse   func()
	records []foreseen
}

type foreseen struct {
	values []record.Value
	offset int64
	// length and lineEnds are those of what Decode consumed, and above counts the lines of that before the record.
	length, lineEnds, above int32
}

// Foresee implements [fileset.Foreseeing].
func (f *file) Foresee(pieces, weight int) (parse func()) {
	decoder, forks := f.decoder.(Forkable)
	if !forks || f.weighed == 0 {
		return nil
	}
	size := int(float64(weight) * float64(f.passed) / float64(f.weighed))
	for len(f.pieces) < pieces {
		start := 0
		if len(f.pieces) > 0 {
			start = int(f.pieces[len(f.pieces)-1].end - f.Offset())
		}
		if needed := start + size + overhang; len(f.Window()) < needed {
			f.ReadAhead(3 * needed) // What is left of the window is copied, so it grows seldom.
		}
		rest := f.Window()[start:]
		rest = rest[:min(len(rest), size+overhang)]
		if len(rest) <= size {
			break
		}
		length := size + strings.IndexByte(rest[size:], '\n') + 1
		if length == size {
			break
		}
		parse = f.cut(decoder, rest, f.Offset()+int64(start), length)
	}
	return parse
}

// cut adds the piece with which text begins.
func (f *file) cut(decoder Forkable, text string, offset int64, length int) (parse func()) {
	part := &Text{Input: &Input{failed: errPieceEnded, block: text, offset: offset}, converted: f.converted}
	p, fork := &piece{end: offset + int64(length), records: f.spare[:0]}, decoder.Fork(part)
	// If the fork panics, so will the file's own decoder.
	p.parse = sync.OnceFunc(func() { _ = failure.Guard(func() error { p.read(fork, part); return nil }) })
	f.pieces, f.spare = append(f.pieces, p), nil
	return p.parse
}

func (p *piece) read(fork Decoder, text *Text) {
	for misses := 0; text.offset < p.end && misses < mostMisses; {
		offset, lines := text.offset, text.lines
		values, line, err := fork.Decode()
		switch {
		case text.MayBeLast(""): // The file's own decoder looks out for a row of totals.
			return
		case err == nil:
			p.records = append(p.records, foreseen{values, offset, int32(text.offset - offset), int32(text.lines - lines), int32(line - lines - 1)})
			continue
		case text.offset == offset && text.SkipLines(1) != nil:
			return
		}
		misses++
	}
}

// decode is [Decoder.Decode], which it spares if a piece has the record.
func (f *file) decode() (values []record.Value, line int64, err error) {
	if len(f.pieces) == 0 {
		f.endedPiece = false
		return f.decoder.Decode()
	}
	p, in := f.pieces[0], f.Input
	if f.taken == 0 {
		p.parse()
	}
	for f.taken < len(p.records) && p.records[f.taken].offset < in.offset {
		f.taken++
	}
	if f.taken < len(p.records) && p.records[f.taken].offset == in.offset {
		next := &p.records[f.taken]
		values, line, next.values = next.values, in.Line()+int64(next.above), nil
		in.Consume(int(next.length), int(next.lineEnds))
		f.unended = false
	} else {
		values, line, err = f.decoder.Decode()
	}
	f.endedPiece = in.offset >= p.end
	for len(f.pieces) > 0 && in.offset >= f.pieces[0].end {
		f.pieces[0], f.pieces, f.taken = nil, f.pieces[1:], 0
	}
	if f.endedPiece {
		f.spare = p.records
	}
	return values, line, err
}

// EndedPiece implements [fileset.Foreseeing].
func (f *file) EndedPiece() bool { return f.endedPiece }
