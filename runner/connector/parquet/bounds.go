package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// The library takes as much memory, and recurses as deep, as its input tells it to. These look at that input first.

const (
	maxThriftDepth = 32
	// maxChunks bounds the columns of all row groups together.
	maxChunks = 500_000
)

var protocol thrift.CompactProtocol

// decodeThrift decodes the struct that data begins with, and returns its length.
func decodeThrift[T footer | format.PageHeader](data []byte, into *T) (int, error) {
	check := thriftCheck{Reader: protocol.NewReaderFromBytes(data)}
	if err := check.value(thrift.STRUCT, 0); err != nil {
		return 0, err
	}
	reader := protocol.NewReaderFromBytes(data)
	err := thrift.NewDecoder(reader).Decode(into)
	return reader.BytesRead(), err
}

type thriftCheck struct {
	thrift.Reader
	// listed counts the structs in the footer's own lists and in those of its row groups.
	listed int
}

func (c *thriftCheck) value(kind thrift.Type, depth int) (err error) {
	if depth > maxThriftDepth {
		return errors.New("its metadata nests too deep")
	}
	switch kind {
	case thrift.TRUE, thrift.FALSE, thrift.I8:
		_, err = c.ReadInt8()
	case thrift.I16, thrift.I32, thrift.I64:
		_, err = c.ReadInt64()
	case thrift.DOUBLE:
		_, err = c.ReadFloat64()
	case thrift.BINARY:
		_, err = c.ReadBytes()
	case thrift.LIST, thrift.SET:
		return c.list(depth)
	case thrift.STRUCT:
		return c.fields(depth)
	default:
		return fmt.Errorf("its metadata has a value of type %d", kind)
	}
	return err
}

func (c *thriftCheck) fields(depth int) error {
	for {
		field, err := c.ReadField()
		if err != nil || field.Type == thrift.STOP {
			return err
		}
		if field.Type != thrift.TRUE && field.Type != thrift.FALSE { // Those are their own values.
			if err := c.value(field.Type, depth+1); err != nil {
				return err
			}
		}
	}
}

func (c *thriftCheck) list(depth int) error {
	const depthOfChunks = 3
	list, err := c.ReadList()
	for i := int32(0); i < list.Size && err == nil; i++ {
		if list.Type == thrift.STRUCT && depth <= depthOfChunks {
			c.listed++
		}
		if c.listed > maxChunks {
			return unsupported("its row groups have more than the limit of %d columns between them; "+
				"have the file written with fewer row groups, or as several", maxChunks)
		}
		err = c.value(list.Type, depth+1)
	}
	return err
}

var errTooManyValues = errors.New("a page holds more values than it says")

// spare is how far the last run of a page may go beyond its values.
const spare = 4096

// runsOf returns the start of data, up to the end of the runs that hold count values of a width in bits.
func runsOf(data []byte, width, count int) ([]byte, error) {
	end := 0
	for found := 0; found < count; {
		header, n := binary.Uvarint(data[end:])
		if n <= 0 {
			return nil, io.ErrUnexpectedEOF
		}
		if header>>1 > uint64(count+spare) {
			return nil, errTooManyValues
		}
		values, size := int(header>>1), (width+7)/8
		if header&1 == 1 {
			values, size = 8*values, values*width
		}
		if found, end = found+values, end+n+size; end > len(data) {
			return nil, io.ErrUnexpectedEOF
		}
	}
	return data[:end], nil
}

// deltasOf returns the length of the delta-encoded integers that data begins with, of which there must be count.
func deltasOf(data []byte, count int) (end int, err error) {
	next := func() uint64 {
		value, n := binary.Uvarint(data[min(end, len(data)):])
		if end += max(n, 0); n <= 0 {
			err = io.ErrUnexpectedEOF
		}
		return value
	}
	block, miniblocks, total, _ := next(), next(), next(), next()
	if err != nil || total != uint64(count) || block > 1<<16 || miniblocks == 0 || miniblocks > block {
		return 0, errors.New("a page's deltas do not match its header")
	}
	each := int(block / miniblocks)
	for left := count - 1; left > 0 && err == nil; {
		next()
		widths := data[min(end, len(data)):min(end+int(miniblocks), len(data))]
		end += int(miniblocks)
		for i := 0; i < len(widths) && left > 0; i++ {
			end, left = end+each*int(widths[i])/8, left-each
		}
	}
	return min(end, len(data)), err
}
