// Package parquet reads and writes Parquet files.
package parquet

import (
	"cmp"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/format"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/internal/file/typed"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

// Where pages and row groups end depends on nothing but the rows. Their size is that of their staged bytes, or the number of their values.
const (
	// Pages are looked at after each batch.
	batchSize = 32 << 10
	// groupSize bounds memory, which holds a row group until it is whole.
	groupSize = 32 << 20
	// All columns share these for the page that each is filling, and for their dictionaries.
	pageBytes       = 4 << 20
	dictionaryBytes = 4 << 20
)

// quickSnappy is faster than the library's, for files that are a little larger.
type quickSnappy struct{ compress.Codec }

func (quickSnappy) Encode(into, plain []byte) ([]byte, error) {
	return s2.EncodeSnappy(into[:cap(into)], plain), nil
}

var compressions = map[string]compress.Codec{
	"Snappy": quickSnappy{&parquet.Snappy}, "Zstd": &parquet.Zstd, "Gzip": &parquet.Gzip, "None": &parquet.Uncompressed,
}

// NewWriter returns a writer of one row an item.
func NewWriter(o options.ParquetWriter, source record.Source, env connector.Env) *typed.Writer {
	return typed.NewWriter(o.TypedOutput, source, env, typed.Packer{
		Extension: ".parquet", CheckName: checkName,
		Pack: func(to io.Writer, row *typed.Shape, staged *typed.Staged) error {
			codec, known := compressions[cmp.Or(o.Compression, "Snappy")]
			if !known {
				return fmt.Errorf("there is no compression %q", o.Compression)
			}
			return pack(to, row, staged, codec)
		},
	})
}

func checkName(name string) error {
	if name == "" || !utf8.ValidString(name) {
		return fmt.Errorf("%s is no name for a column", excerpt.Quote(name))
	}
	return nil
}

// file makes a Parquet file with the library's encodings, codecs and metadata. The library's own
// writer wants each value boxed, which takes twice as long.
type file struct {
	to      io.Writer
	written int64
	shredder
	compressor *compressor
	footer     footerWriter
	// rows and size are those of the row group so far.
	rows, size int
}

func pack(to io.Writer, row *typed.Shape, staged *typed.Staged, codec compress.Codec) error {
	f := &file{to: to, compressor: newCompressor(codec)}
	defer f.compressor.stop()
	root := f.plan(row)
	for _, c := range f.columns {
		c.pageLimit = min(max(pageBytes/len(f.columns), 4<<10), 256<<10)
		c.dictionaryLimit = min(dictionaryBytes/len(f.columns), 512<<10)
	}
	if err := f.write([]byte(magic)); err != nil {
		return err
	}
	batch := 0
	err := staged.Each(func(values *typed.Values, size int) error {
		f.nulls = 0
		for _, child := range root.children {
			f.shred(child, values, 0)
		}
		f.rows, batch = f.rows+1, batch+size+f.nulls
		if batch < batchSize {
			return nil
		}
		f.size, batch = f.size+batch, 0
		if f.size >= groupSize {
			return f.endGroup()
		}
		for _, c := range f.columns {
			c.endFullPage(f.compressor)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return f.end()
}

func (f *file) write(data []byte) error {
	n, err := f.to.Write(data)
	f.written += int64(n)
	return err
}

func (f *file) endGroup() error {
	if f.rows == 0 {
		return nil
	}
	for _, c := range f.columns {
		c.endChunk(f.compressor)
	}
	group := format.RowGroup{NumRows: int64(f.rows), FileOffset: f.written}
	for _, c := range f.columns {
		about := c.describe()
		about.Codec = f.compressor.codec.CompressionCodec()
		for _, p := range c.pages {
			if <-p.done; p.err != nil {
				return p.err
			}
			if p.header.Type == format.DictionaryPage {
				about.DictionaryPageOffset = f.written
			} else if about.DataPageOffset == 0 {
				about.DataPageOffset = f.written
			}
			about.TotalCompressedSize += int64(len(p.stored))
			about.TotalUncompressedSize += int64(len(p.stored)) + int64(p.header.UncompressedPageSize-p.header.CompressedPageSize)
			if err := f.write(p.stored); err != nil {
				return err
			}
		}
		c.reset()
		group.Columns = append(group.Columns, format.ColumnChunk{MetaData: about})
		group.TotalByteSize += about.TotalUncompressedSize
	}
	group.TotalCompressedSize = f.written - group.FileOffset
	f.rows, f.size = 0, 0
	return f.footer.add(group)
}

func (f *file) end() error {
	if err := f.endGroup(); err != nil {
		return err
	}
	footer, err := f.footer.encode(f.elements, len(f.columns))
	if err != nil {
		return err
	}
	return f.write(footer)
}
