package parquet

import (
	"hash/crc32"
	"math/bits"
	"runtime"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// filling is the content of a page. Its values are plain, or indexes in a dictionary.
type filling struct {
	definitions, repetitions []uint8
	plain                    []byte
	indexes                  []int32
	// bits counts the bools in plain.
	bits int
}

// page is one that has been handed to a [compressor].
type page struct {
	header format.PageHeader
	level
	content filling
	// done is closed once stored holds the page with its header, or err is set.
	done   chan struct{}
	stored []byte
	err    error
}

// compressor encodes and compresses pages while the next ones are filled.
type compressor struct {
	codec   compress.Codec
	waiting chan *page
	spare   chan filling
	working sync.WaitGroup
}

func newCompressor(codec compress.Codec) *compressor {
	const mostWorkers, mostWaiting = 4, 16
	c := &compressor{codec: codec, waiting: make(chan *page, mostWaiting), spare: make(chan filling, mostWaiting)}
	for range min(runtime.GOMAXPROCS(0), mostWorkers) {
		c.working.Go(c.work)
	}
	return c
}

func (c *compressor) stop() {
	close(c.waiting)
	c.working.Wait()
}

// start takes over the content.
func (c *compressor) start(header format.PageHeader, at level, content filling) *page {
	p := &page{header: header, level: at, content: content, done: make(chan struct{})}
	c.waiting <- p
	return p
}

// empty returns the memory of an earlier page, if there is any.
func (c *compressor) empty() filling {
	select {
	case f := <-c.spare:
		return filling{definitions: f.definitions[:0], repetitions: f.repetitions[:0], plain: f.plain[:0], indexes: f.indexes[:0]}
	default:
		return filling{}
	}
}

func (c *compressor) work() {
	const largestKept = 1 << 20
	var body, part []byte
	for p := range c.waiting {
		body, part, p.err = p.encode(body[:0], part)
		if p.err == nil {
			part, p.err = c.codec.Encode(part[:0], body)
		}
		if p.err == nil {
			p.header.UncompressedPageSize, p.header.CompressedPageSize = int32(len(body)), int32(len(part))
			p.header.CRC = int32(crc32.ChecksumIEEE(part))
			p.stored, p.err = thrift.Marshal(&protocol, &p.header)
			p.stored = slices.Concat(p.stored, part)
		}
		if cap(p.content.plain) <= largestKept {
			select {
			case c.spare <- p.content:
			default:
			}
		}
		p.content = filling{}
		close(p.done)
	}
}

// encode appends the page's levels and values to body. It also returns its scratch space.
func (p *page) encode(body, scratch []byte) (_, _ []byte, err error) {
	for i, levels := range [][]uint8{p.content.repetitions, p.content.definitions} {
		if most := []uint8{p.repetition, p.definition}[i]; most > 0 {
			encoding := rle.Encoding{BitWidth: bits.Len8(most)}
			if scratch, err = encoding.EncodeLevels(scratch, levels); err != nil {
				return nil, nil, err
			}
			body = appendSized(body, scratch)
		}
	}
	if len(p.content.indexes) == 0 {
		return append(body, p.content.plain...), scratch, nil
	}
	scratch, err = parquet.RLEDictionary.EncodeInt32(scratch, p.content.indexes)
	return append(body, scratch...), scratch, err
}
