package avro

import (
	"encoding/binary"
	"errors"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/tranche-dev/tranche/internal/file/typed"
	"github.com/tranche-dev/tranche/runner/record"
)

// decoder reads the values of a block. The library's would first make all of a record, however large, in boxes.
type decoder struct {
	unread []byte
	arena  record.Arena
	// values counts those of the record. fault is the first in a column, and failure ends the reading.
	values         int
	fault, failure error
}

var errSchema = errors.New("a record does not match the schema")

func (d *decoder) fail(err error) {
	if d.unread = nil; d.failure == nil {
		d.failure = err
	}
}

func (d *decoder) noting(v record.Value, fault error) record.Value {
	if d.fault == nil {
		d.fault = fault
	}
	return v
}

func (d *decoder) long() int64 {
	n, size := binary.Varint(d.unread)
	if size <= 0 {
		d.fail(errSchema)
		return 0
	}
	d.unread = d.unread[size:]
	return n
}

// take returns nil if there are too few bytes.
func (d *decoder) take(size int64) []byte {
	if size < 0 || size > int64(len(d.unread)) {
		d.fail(errSchema)
		return nil
	}
	taken := d.unread[:size]
	d.unread = d.unread[size:]
	return taken
}

// choice reads which of so many branches or symbols it is.
func (d *decoder) choice(of int) (int, bool) {
	i := d.long()
	if i < 0 || i >= int64(of) {
		d.fail(errSchema)
	}
	return int(i), d.failure == nil
}

func (d *decoder) text(b []byte) record.Value {
	if utf8.Valid(b) {
		return record.QuotedValue(d.arena.String(b))
	}
	return d.noting(typed.String(b))
}

func (d *decoder) read(n *node, depth int) record.Value {
	if n.kind == unionKind {
		i, ok := d.choice(len(n.children))
		if !ok {
			return record.Value{}
		}
		n = n.children[i]
	}
	if d.values++; d.values > typed.MaxValues {
		d.fail(typed.Unsupported{Err: typed.ErrTooManyValues})
	} else if depth > typed.MaxDepth {
		d.fail(typed.Unsupported{Err: typed.ErrTooDeep})
	}
	if d.failure != nil {
		return record.Value{}
	}
	switch n.kind {
	case intKind, longKind:
		return d.number(n)
	case bytesKind:
		return d.content(n, d.long())
	case fixedKind:
		return d.content(n, n.size)
	case enumKind:
		if i, ok := d.choice(len(n.symbols)); ok {
			return record.QuotedValue(n.symbols[i])
		}
	case recordKind:
		values := make([]record.Value, len(n.children))
		for i, field := range n.children {
			values[i] = d.read(field, depth+1)
		}
		return record.ObjectValue(record.Record{Schema: n.schema, Values: values})
	case arrayKind:
		return record.ListValue(d.items(n, depth+1))
	case mapKind:
		return d.noting(typed.Map(d.items(n, depth+1)))
	default:
	}
	return record.Value{}
}

// items reads the blocks of an array, or the keys and values of a map by turns.
func (d *decoder) items(n *node, depth int) (items []record.Value) {
	for count := d.long(); count != 0; count = d.long() {
		if count < 0 { // Its size in bytes follows.
			count, _ = -count, d.long()
		}
		if count < 0 || count > int64(typed.MaxValues-d.values) {
			d.fail(typed.Unsupported{Err: typed.ErrTooManyValues})
		}
		for ; count > 0 && d.failure == nil; count-- {
			if n.kind == mapKind {
				items = append(items, d.text(d.take(d.long())))
			}
			items = append(items, d.read(n.children[0], depth))
		}
	}
	return items
}

func (d *decoder) number(n *node) record.Value {
	number := d.long()
	switch {
	case n.kind == intKind && number != int64(int32(number)):
		d.fail(errSchema)
	case n.leaf.Type == record.Date:
		return typed.Date(number)
	case n.leaf.Type == record.Timestamp:
		return n.leaf.Timestamp(number, n.unit)
	case n.unit > 0:
		return d.noting(typed.TimeOfDay(number, n.unit))
	}
	return record.IntValue(number)
}

// content reads whatever has a size.
func (d *decoder) content(n *node, size int64) record.Value {
	b := d.take(size)
	switch kind := n.leaf.Type; {
	case d.failure != nil:
		return record.Value{}
	case kind == record.Bool && b[0] > 1:
		d.fail(errSchema)
		return record.Value{}
	case kind == record.Bool:
		return record.BoolValue(b[0] == 1)
	case kind == record.Float && n.leaf.Narrow:
		return record.FloatValue(float64(math.Float32frombits(binary.LittleEndian.Uint32(b))))
	case kind == record.Float:
		return record.FloatValue(math.Float64frombits(binary.LittleEndian.Uint64(b)))
	case n.logical == "big-decimal":
		return d.noting(bigDecimal(b))
	case kind == record.Decimal:
		return d.noting(typed.Scaled(b, n.leaf.Scale))
	case kind == record.Bytes:
		return record.BytesValue(b)
	case kind == record.JSON:
		return d.noting(typed.JSON(b))
	case n.logical == "duration":
		return typed.Interval(b)
	case n.kind == fixedKind:
		return typed.UUID(b)
	}
	return d.text(b)
}

// bigDecimal reads a number that is followed by a scale of its own.
func bigDecimal(b []byte) (record.Value, error) {
	within := decoder{unread: b}
	number, scale := within.take(within.long()), within.long()
	whole, err := typed.Scaled(number, 0)
	if err := errors.Join(within.failure, err); err != nil {
		return record.BytesValue(b), err
	}
	return record.Parse(record.Decimal, whole.Text()+"e"+strconv.FormatInt(-scale, 10))
}
