package avro

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/file/fileset"
	"github.com/tranche-dev/tranche/internal/file/typed"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

const (
	maxBlockBytes = 64 << 20
	// A fetch from a bucket is a request.
	fetchBytes = 2 << 20
)

// NewReader returns a reader of a file, or of each that a pattern matches.
func NewReader(o options.AvroReader, env connector.Env) *fileset.Reader {
	return typed.NewReader(o.Input, env, typed.Format{Name: "Avro", Magic: "Obj\x01", Open: open})
}

// table implements [typed.Table].
type table struct {
	file *io.SectionReader
	// columns are the fields of the file's records, or the one value that it has in their place.
	columns []*node
	shape   *typed.Shape
	bare    bool
	// tagged says that some union needs the name of its branch to be understood.
	tagged bool
	// read is how far the last rows have come.
	read func() int64
}

func open(file *io.SectionReader) (typed.Table, error) {
	t := &table{file: file, read: func() int64 { return 0 }}
	container, err := t.container(64 << 10)
	if err != nil {
		return nil, err
	}
	defer func() { _ = container.Close() }()
	c := compiler{named: map[string]*node{}}
	root := c.compile(container.Schema().Root(), "")
	t.columns, t.bare, t.tagged = root.children, root.kind != "record", c.ambiguous
	if t.bare {
		t.columns, root = []*node{root}, &node{kind: "record", names: []string{"value"}, children: []*node{root}}
	}
	t.shape, err = c.shape(root, nil)
	if err == nil && len(t.columns) == 0 {
		err = errors.New("its records have no fields")
	}
	if err != nil {
		return nil, typed.Unsupported{Err: err}
	}
	return t, nil
}

func (t *table) Shape() *typed.Shape { return t.shape }
func (t *table) Share(int64) float64 { return float64(t.read()) / float64(t.file.Size()) }

func (t *table) container(fetch int64) (*ocf.Reader, error) {
	section := io.NewSectionReader(t.file, 0, t.file.Size())
	buffered := bufio.NewReaderSize(section, int(min(fetch, t.file.Size())))
	t.read = func() int64 {
		at, _ := section.Seek(0, io.SeekCurrent) // It cannot fail.
		return at - int64(buffered.Buffered())
	}
	decoding := []avro.Opt{avro.SkipUnknown()}
	if t.tagged {
		decoding = append(decoding, avro.TaggedUnions())
	}
	container, err := ocf.NewReader(buffered, ocf.WithCodec(bzip2Codec{}), ocf.WithDecodeOpts(decoding...),
		ocf.WithSchemaOpts(avro.WithLaxNames(nil)), ocf.WithMaxBlockBytes(maxBlockBytes), ocf.WithMaxDecompressedBlockBytes(maxBlockBytes))
	return container, explain(err)
}

var errBlockTooLarge = typed.Unsupported{
	Err: fmt.Errorf("a block is larger than the limit of %d MiB; have the file written with a shorter sync interval", maxBlockBytes>>20),
}

// explain tells limits from damage, which the library does only in words.
func explain(err error) error {
	switch {
	case err == nil || err == io.EOF: //nolint:errorlint // Only a bare EOF is the end.
		return err
	case strings.Contains(err.Error(), "WithMax"):
		return errBlockTooLarge
	case strings.Contains(err.Error(), "unknown codec"):
		return typed.Unsupported{Err: fmt.Errorf("%w; have the file written with deflate, snappy, zstandard or bzip2", err)}
	}
	return err
}

func (t *table) Rows(columns []int) (typed.Rows, error) {
	container, err := t.container(fetchBytes)
	if err != nil {
		return nil, err
	}
	return &rows{Reader: container, table: t, columns: columns, converter: converter{tagged: t.tagged}}, nil
}

// rows implements [typed.Rows].
type rows struct {
	*ocf.Reader
	table   *table
	columns []int
	converter
	fields avro.ArrayRecord
}

func (r *rows) Next(values []record.Value, faults []error) (err error) {
	if r.fields == nil {
		r.fields = make(avro.ArrayRecord, len(r.table.columns))
	}
	clear(r.fields) // Or the library would fill the maps of the last record.
	if r.table.bare {
		err = r.Decode(&r.fields[0])
	} else {
		err = r.Decode(&r.fields)
	}
	if err != nil {
		return explain(err)
	}
	r.values = 0
	for _, slot := range r.columns {
		r.fault = nil
		values[slot] = r.convert(r.table.columns[slot], r.fields[slot], 1)
		if faults[slot] = r.fault; r.beyond != nil {
			return typed.Unsupported{Err: r.beyond}
		}
	}
	return nil
}

func (r *rows) Skip(count int64) (err error) {
	for ; count > 0 && err == nil; count-- {
		if r.table.bare {
			err = r.Decode(new(any))
		} else {
			err = r.Decode(&struct{}{})
		}
	}
	return explain(err)
}

// bzip2Codec is a codec of Avro's that the library lacks. It only reads.
type bzip2Codec struct{}

func (bzip2Codec) Name() string                    { return "bzip2" }
func (bzip2Codec) Close() error                    { return nil }
func (bzip2Codec) Compress([]byte) ([]byte, error) { return nil, errors.ErrUnsupported }

func (bzip2Codec) Decompress(block []byte) ([]byte, error) {
	plain, err := io.ReadAll(io.LimitReader(bzip2.NewReader(bytes.NewReader(block)), maxBlockBytes+1))
	if len(plain) > maxBlockBytes {
		return nil, errBlockTooLarge
	}
	return plain, err
}
