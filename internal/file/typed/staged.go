package typed

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"math"

	"github.com/tranche-dev/tranche/runner/record"
)

// A staged row is its length and then its values, each after a tag. Unlike the codec of other stored
// rows, this one is read without making values, and that is most of the speed of publishing.
// An attempt reads what earlier ones staged, so these bytes must not change between releases.
const (
	tagNull = iota
	// tagInt is also for bools.
	tagInt
	tagDate
	tagFloat
	// A tagDecimal has a scale and a coefficient, and a tagLongDecimal its text.
	tagDecimal
	tagLongDecimal
	// tagTimestamp has seconds and nanoseconds.
	tagTimestamp
	tagText
	// tagNested has a count. It is followed by the elements of a list, the keys and values of a map
	// by turns, or the members of an object in the order of its shape's fields, which may end early.
	tagNested

	lengthBytes = 4
)

func appendInt(to []byte, tag byte, n int64) []byte { return binary.AppendVarint(append(to, tag), n) }

func appendText[T string | []byte](to []byte, tag byte, text T) []byte {
	return append(appendInt(to, tag, int64(len(text))), text...)
}

func appendFloat(to []byte, f float64) []byte {
	return binary.LittleEndian.AppendUint64(append(to, tagFloat), math.Float64bits(f))
}

func appendDecimal(to []byte, d record.Dec) []byte {
	if n, small := d.Coefficient(); small && d.Scale() <= math.MaxUint8 {
		return binary.AppendVarint(append(to, tagDecimal, byte(d.Scale())), n)
	}
	return appendText(to, tagLongDecimal, d.String())
}

func appendTimestamp(to []byte, v record.Value) []byte {
	t := v.Time()
	return binary.AppendVarint(appendInt(to, tagTimestamp, t.Unix()), int64(t.Nanosecond()))
}

// Values reads the values of a staged row in order. For each, call Next and then, unless
// it is null, the method for the type of its shape, which may be wider than it was at first.
type Values struct {
	row []byte
	at  int
	tag byte
}

// Next moves to the next value, and reports whether it is not null.
func (v *Values) Next() bool {
	v.tag = v.row[v.at]
	v.at++
	return v.tag != tagNull
}

// Int returns an int, a bool, the days of a date, or how many values follow in a list, map or object.
func (v *Values) Int() int64 {
	var n uint64
	row, at := v.row, v.at
	for shift := uint(0); ; shift += 7 {
		b := row[at]
		n, at = n|uint64(b&0x7f)<<(shift&63), at+1
		if b < 0x80 {
			v.at = at
			return int64(n>>1) ^ -int64(n&1)
		}
	}
}

// Float returns a float.
func (v *Values) Float() float64 {
	if v.tag == tagInt {
		return float64(v.Int())
	}
	v.at += 8
	return math.Float64frombits(binary.LittleEndian.Uint64(v.row[v.at-8:]))
}

// Decimal returns a decimal.
func (v *Values) Decimal() record.Dec {
	switch v.tag {
	case tagInt:
		return record.NewDec(v.Int(), 0)
	case tagDecimal:
		scale := v.row[v.at]
		v.at++
		return record.NewDec(v.Int(), scale)
	}
	d, _ := record.ParseDec(string(v.Text())) // It was a decimal.
	return d
}

// Ticks returns a timestamp as microseconds or nanoseconds since 1970.
func (v *Values) Ticks(nanos bool) int64 {
	const secondsPerDay = 24 * 60 * 60
	seconds, fraction := v.Int(), int64(0)
	if v.tag == tagDate {
		seconds *= secondsPerDay
	} else {
		fraction = v.Int()
	}
	if nanos {
		return seconds*1e9 + fraction
	}
	return seconds*1e6 + fraction/1e3
}

// Text returns a string, bytes or JSON, in memory that the next row may use again.
func (v *Values) Text() []byte {
	size := int(v.Int())
	if v.tag == tagNested { // See [Shape.final].
		return []byte("{}")
	}
	v.at += size
	return v.row[v.at-size : v.at]
}

var errStagedDamaged = errors.New("the staged rows are damaged; set restartFrom to this step")

// Staged gives back the rows that a [Writer] has staged.
type Staged struct{ from *bufio.Reader }

func newStaged(from io.Reader) *Staged { return &Staged{bufio.NewReaderSize(from, 256<<10)} }

// Head returns the next bytes without consuming them. Before [Staged.Each], they are the same whenever the rows are.
func (s *Staged) Head() ([]byte, error) {
	head, err := s.from.Peek(s.from.Size())
	if err == io.EOF {
		err = nil
	}
	return head, err
}

// Each visits the rows, each with the bytes that it took up.
func (s *Staged) Each(visit func(row *Values, size int) error) (err error) {
	defer func() {
		if recover() != nil { // The checksum, which comes at the end, tells of damage.
			_, unsound := io.Copy(io.Discard, s.from)
			err = cmp.Or(unsound, errStagedDamaged)
		}
	}()
	for values := new(Values); ; {
		rows, err := s.next()
		if rows == nil || err != nil {
			return err
		}
		for len(rows) > 0 {
			size := rowSize(rows)
			values.row, values.at, rows = rows[:size:size], lengthBytes, rows[size:]
			if err := visit(values, size); err != nil {
				return err
			}
		}
	}
}

func rowSize(rows []byte) int {
	return lengthBytes + int(min(binary.LittleEndian.Uint32(rows), MaxRecordBytes))
}

// next returns some whole rows, or nil at the end.
func (s *Staged) next() ([]byte, error) {
	held, err := s.Head()
	if len(held) == 0 || err != nil {
		return nil, err
	}
	whole := 0
	for len(held)-whole >= lengthBytes && rowSize(held[whole:]) <= len(held)-whole {
		whole += rowSize(held[whole:])
	}
	if whole > 0 {
		_, err = s.from.Discard(whole)
		return held[:whole], err
	}
	large := make([]byte, rowSize(held))
	if _, err = io.ReadFull(s.from, large); err == io.ErrUnexpectedEOF { //nolint:errorlint // It is ReadFull's own.
		err = errStagedDamaged
	}
	return large, err
}
