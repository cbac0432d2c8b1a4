package typed

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/tranche-dev/tranche/internal/rowcodec"
	"github.com/tranche-dev/tranche/runner/record"
)

const (
	// lengthBytes precede each staged row.
	lengthBytes = 4
	stagedBlock = 256 << 10
)

var errStagedDamaged = errors.New("the staged rows are damaged; set restartFrom to this step")

// Staged gives back the rows that a [Writer] has staged. An object's value is a list in the order of its
// shape's fields, which may end early, and a map's is a list of keys and values by turns.
type Staged struct {
	from   *bufio.Reader
	buffer []byte
	// unread is whole rows, and perhaps the start of another.
	unread string
	codec  *rowcodec.Codec
	values []record.Value
}

func newStaged(from io.Reader, columns int) *Staged {
	return &Staged{from: bufio.NewReader(from), codec: rowcodec.New(), values: make([]record.Value, columns)}
}

// Head returns the first bytes, which are the same whenever the rows are. It is for use before [Staged.Each].
func (s *Staged) Head() ([]byte, error) {
	head, err := s.from.Peek(s.from.Size())
	if err == io.EOF { //nolint:errorlint // Only a bare EOF is the end.
		err = nil
	}
	return head, err
}

// Each visits the rows, each with the bytes that it took up. The slice is used again, but its values stay valid.
func (s *Staged) Each(visit func(values []record.Value, size int) error) (err error) {
	defer func() {
		if recover() != nil { // The checksum, which comes at the end, tells of damage.
			_, unsound := io.Copy(io.Discard, s.from)
			err = cmp.Or(unsound, errStagedDamaged)
		}
	}()
	for {
		if whole, err := s.need(lengthBytes); err != nil || !whole && s.unread == "" {
			return err
		}
		size := lengthBytes + int(min(binary.LittleEndian.Uint32([]byte(s.unread[:lengthBytes])), MaxRecordBytes))
		if whole, err := s.need(size); !whole {
			return cmp.Or(err, errStagedDamaged)
		}
		clear(s.values)
		s.codec.Decode(s.unread[lengthBytes:size], s.values)
		s.unread = s.unread[size:]
		if err := visit(s.values, size); err != nil {
			return err
		}
	}
}

// need reads until that many bytes are unread, and reports whether there were enough.
func (s *Staged) need(size int) (bool, error) {
	if len(s.unread) >= size {
		return true, nil
	}
	s.buffer = append(slices.Grow(s.buffer[:0], max(size, stagedBlock)), s.unread...)
	for len(s.buffer) < max(size, stagedBlock) {
		n, err := s.from.Read(s.buffer[len(s.buffer):max(size, stagedBlock)])
		s.buffer = s.buffer[:len(s.buffer)+n]
		if err == io.EOF { //nolint:errorlint // Only a bare EOF is the end.
			break
		} else if err != nil {
			return false, err
		}
	}
	s.unread = string(s.buffer)
	return len(s.unread) >= size, nil
}

// Member returns a field of a staged object.
func Member(object record.Value, slot int) record.Value {
	if members := object.List(); slot < len(members) {
		return members[slot]
	}
	return record.Value{}
}

// Text returns a staged value of a shape that is written as text.
func Text(v record.Value) string {
	if v.Type() == record.List { // See [Shape.final].
		return "{}"
	}
	return v.Text()
}

// Float returns a staged value of a shape of floats, which may have been one of ints at first.
func Float(v record.Value) float64 {
	if v.Type() == record.Int {
		return float64(v.Int())
	}
	return v.Float()
}
