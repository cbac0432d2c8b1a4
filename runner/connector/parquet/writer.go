// Package parquet reads and writes Parquet files.
package parquet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"golang.org/x/sync/errgroup"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/internal/file/typed"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

// Sizes count rows as they are staged, or their values if those are more. So where pages and row groups end depends on the rows alone.
const (
	batchBytes = 128 << 10
	// groupBytes bounds memory, which holds a row group until it is whole.
	groupBytes = 32 << 20
	// All columns share these for the page that each is filling, and for their dictionaries.
	pageBytes       = 4 << 20
	dictionaryBytes = 8 << 20
)

var compressions = map[string]compress.Codec{
	"Snappy": &parquet.Snappy, "Zstd": &parquet.Zstd, "Gzip": &parquet.Gzip, "None": &parquet.Uncompressed,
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

// pack takes rows apart in one goroutine while another encodes their columns.
func pack(to io.Writer, row *typed.Shape, staged *typed.Staged, codec compress.Codec) error {
	var columns int
	root := newBranch(row, &columns)
	file := parquet.NewWriter(to, parquet.NewSchema("schema", root.node),
		parquet.Compression(codec), parquet.DataPageVersion(1), parquet.DataPageStatistics(false), parquet.CreatedBy("tranche", "1.0.0", "1"),
		parquet.PageBufferSize(min(max(pageBytes/columns, 4<<10), 256<<10)),
		parquet.DictionaryMaxBytes(int64(min(max(dictionaryBytes/columns, 4<<10), 1<<20))))

	const inFlight = 4
	empty, full := make(chan *batch, inFlight), make(chan *batch, inFlight)
	for range inFlight {
		empty <- &batch{columns: make([][]parquet.Value, columns)}
	}
	work, failed := errgroup.WithContext(context.Background())
	work.Go(func() error { return encode(file, full, empty) })
	filling := <-empty
	err := staged.Each(func(values []record.Value, size int) error {
		if filling.add(root, values, size); filling.size < batchBytes {
			return nil
		}
		full <- filling
		select {
		case filling = <-empty:
			return nil
		case <-failed.Done():
			return errStopped
		}
	})
	if err == nil {
		full <- filling
	}
	close(full)
	if err := cmp.Or(work.Wait(), err); err != nil {
		return err
	}
	return file.Close()
}

var errStopped = errors.New("encoding has failed")

func encode(file *parquet.Writer, full <-chan *batch, empty chan<- *batch) error {
	grouped := 0
	for b := range full {
		for i, column := range file.ColumnWriters() {
			if _, err := column.WriteRowValues(b.columns[i]); err != nil {
				return err
			}
		}
		if grouped += b.size; grouped >= groupBytes {
			if err := file.Flush(); err != nil {
				return err
			}
			grouped = 0
		}
		b.reset()
		empty <- b
	}
	return nil
}
