package avro

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/twmb/avro"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/file/fileset"
	"github.com/tranche-dev/tranche/internal/file/typed"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

const (
	maxHeaderBytes = 4 << 20
	maxBlockBytes  = 64 << 20
	// A fetch from a bucket is a request.
	fetchBytes = 2 << 20
)

var errBlockTooLarge = typed.Unsupported{
	Err: fmt.Errorf("a block is larger than the limit of %d MiB; have the file written with a shorter sync interval", maxBlockBytes>>20),
}

// NewReader returns a reader of a file, or of each that a pattern matches.
func NewReader(o options.AvroReader, env connector.Env) *fileset.Reader {
	return typed.NewReader(o.Input, env, typed.Format{Name: "Avro", Magic: "Obj\x01", Open: open})
}

type header struct {
	Magic    [4]byte           `avro:"magic"`
	Metadata map[string][]byte `avro:"meta"`
	Marker   [16]byte          `avro:"sync"`
}

var headerSchema = sync.OnceValue(func() *avro.Schema { return avro.MustSchemaFor[header]() })

// readHeader also returns where the blocks begin.
func readHeader(file *io.SectionReader) (h header, size int64, err error) {
	for _, most := range []int64{64 << 10, maxHeaderBytes} {
		head := make([]byte, min(most, file.Size()))
		if n, err := file.ReadAt(head, 0); n < len(head) {
			return h, 0, fmt.Errorf("reading the header: %w", err)
		}
		h = header{}
		if rest, err := headerSchema().Decode(head, &h); err == nil {
			return h, int64(len(head) - len(rest)), nil
		} else if most >= file.Size() {
			return h, 0, fmt.Errorf("in the header: %w", err)
		}
	}
	return h, 0, typed.Unsupported{Err: fmt.Errorf("the header does not end within the limit of %d MiB", maxHeaderBytes>>20)}
}

// table implements [typed.Table].
type table struct {
	header
	blocks *io.SectionReader
	// columns are the fields of the file's records, or the one value that it has in their place.
	columns []*node
	shape   *typed.Shape
	// leading is the oldest of the open rows, which tells the progress.
	leading *rows
}

func open(file *io.SectionReader) (typed.Table, error) {
	h, size, err := readHeader(file)
	if err != nil {
		return nil, err
	}
	schema, err := avro.Parse(string(h.Metadata["avro.schema"]), avro.WithLaxNames(nil))
	if err != nil {
		return nil, err
	}
	c := compiler{named: map[string]*node{}}
	root := c.compile(schema.Root(), "")
	if c.undefined != "" {
		return nil, fmt.Errorf("its schema uses %q before defining it", c.undefined)
	}
	if root.kind != recordKind {
		root = &node{kind: recordKind, children: []*node{root}, schema: record.NewSchema(record.Field{Name: "value"})}
	}
	t := &table{header: h, blocks: io.NewSectionReader(file, size, file.Size()-size), columns: root.children}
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

func (t *table) Share(int64) float64 {
	r := t.leading
	if r == nil || r.end == 0 {
		return 0
	}
	unread := float64(len(r.stored)) * float64(r.left) / float64(max(r.count, 1))
	return (float64(r.end) - unread) / float64(t.blocks.Size())
}

func (t *table) Rows(columns []int) (typed.Rows, error) {
	codec, err := decompressorOf(string(t.Metadata["avro.codec"]))
	if err != nil {
		return nil, err
	}
	r := &rows{table: t, codec: codec, wanted: make([]bool, len(t.columns)), section: io.NewSectionReader(t.blocks, 0, t.blocks.Size())}
	r.from = bufio.NewReaderSize(r.section, int(min(fetchBytes, t.blocks.Size())))
	for _, slot := range columns {
		r.wanted[slot] = true
	}
	if t.leading == nil {
		t.leading = r
	}
	return r, nil
}

// rows implements [typed.Rows].
type rows struct {
	table   *table
	wanted  []bool
	codec   decompressor
	section *io.SectionReader
	from    *bufio.Reader
	decoder
	// stored is the current block, which ends at end. It has count records, of which some are left.
	stored           []byte
	end, count, left int64
}

func (r *rows) Close() error {
	if r.table.leading == r {
		r.table.leading = nil
	}
	return r.codec.Close()
}

// nextBlock reads a block as it is stored, or returns io.EOF.
func (r *rows) nextBlock() error {
	count, err := binary.ReadVarint(r.from)
	if err != nil {
		return err
	}
	size, err := binary.ReadVarint(r.from)
	switch {
	case err != nil || count < 0 || size < 0 || size > r.section.Size()-r.end:
		return errors.New("a block ends early")
	case size > maxBlockBytes || count > maxBlockBytes: // Records may take up no bytes at all.
		return errBlockTooLarge
	}
	whole := int(size) + len(r.table.Marker)
	r.stored = slices.Grow(r.stored[:0], whole)[:whole]
	if _, err := io.ReadFull(r.from, r.stored); err != nil || [16]byte(r.stored[size:]) != r.table.Marker {
		return errors.New("a block does not end with the file's marker")
	}
	at, _ := r.section.Seek(0, io.SeekCurrent) // It cannot fail.
	r.stored, r.end, r.count, r.left = r.stored[:size], at-int64(r.from.Buffered()), count, count
	return nil
}

// reach makes sure that the current block has a record, having passed over as many whole blocks as hold no more than skip.
func (r *rows) reach(skip int64) (left int64, err error) {
	for r.left == 0 {
		if len(r.unread) > 0 {
			return 0, errors.New("a block holds more than its records")
		}
		if err := r.nextBlock(); err != nil {
			return 0, err
		}
		if skip > 0 && r.left <= skip {
			if skip, r.left = skip-r.left, 0; skip == 0 {
				break
			}
		} else if r.unread, err = r.codec.Decompress(r.stored); err != nil {
			return 0, fmt.Errorf("in a block: %w", err)
		}
	}
	return skip, nil
}

func (r *rows) Next(values []record.Value, faults []error) error {
	if _, err := r.reach(0); err != nil {
		return err
	}
	r.left, r.values = r.left-1, -len(r.wanted)
	for slot, column := range r.table.columns {
		r.fault = nil
		if v := r.read(column, 1); values != nil && r.wanted[slot] {
			values[slot], faults[slot] = v, r.fault
		}
	}
	return r.failure
}

func (r *rows) Skip(count int64) (err error) {
	for count > 0 && err == nil {
		if count, err = r.reach(count); count > 0 && err == nil {
			count, err = count-1, r.Next(nil, nil)
		}
	}
	return err
}
