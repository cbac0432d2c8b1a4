package parquet

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/tranche-dev/tranche/internal/file/typed"
	"github.com/tranche-dev/tranche/runner/record"
)

// columnWriter fills the pages of one leaf in one row group.
type columnWriter struct {
	// filling is the current page, and pages are those before it.
	filling
	level
	stored       format.Type
	width, scale int
	path         []string
	pages        []*page

	pageLimit, dictionaryLimit int
	// While the column is indexed, values are written as their numbers in a dictionary.
	indexed    bool
	dictionary dictionary

	bounds
	values, nulls int64
}

// bounds are the least and the greatest value of a chunk, by which readers pass over row groups.
type bounds struct {
	leastInt, mostInt     int64
	leastFloat, mostFloat float64
	// These are text, or wide decimals. They are nil until there is a value.
	least, most []byte
	// unbounded says that text has been too long to keep.
	unbounded bool
}

// longestBound keeps the footer small.
const longestBound = 128

func newColumnWriter(e format.SchemaElement, path []string, at level) *columnWriter {
	c := &columnWriter{level: at, stored: e.Type.V, width: int(e.TypeLength.V), scale: int(e.Scale.V), path: path}
	c.reset()
	return c
}

func (c *columnWriter) reset() {
	c.dictionary.reset()
	c.indexed = c.stored == format.ByteArray || c.stored == format.Int32 || c.stored == format.Int64
	c.pages, c.values, c.nulls = nil, 0, 0
	c.bounds = bounds{leastInt: math.MaxInt64, mostInt: math.MinInt64, leastFloat: math.Inf(1), mostFloat: math.Inf(-1)}
}

func (c *columnWriter) putLevels(repetition, definition uint8) {
	if c.repetition > 0 {
		c.repetitions = append(c.repetitions, repetition)
	}
	c.definitions = append(c.definitions, definition)
}

func (c *columnWriter) appendInt(to []byte, n int64) []byte {
	if c.stored == format.Int32 {
		return binary.LittleEndian.AppendUint32(to, uint32(n))
	}
	return binary.LittleEndian.AppendUint64(to, uint64(n))
}

func (c *columnWriter) appendFloat(to []byte, f float64) []byte {
	if c.stored == format.Float {
		return binary.LittleEndian.AppendUint32(to, math.Float32bits(float32(f)))
	}
	return binary.LittleEndian.AppendUint64(to, math.Float64bits(f))
}

func (c *columnWriter) putInt(n int64) {
	c.plain, c.leastInt, c.mostInt = c.appendInt(c.plain, n), min(c.leastInt, n), max(c.mostInt, n)
}

// putFloat lets a NaN spoil the bounds, as readers differ on where it belongs.
func (c *columnWriter) putFloat(f float64) {
	c.plain, c.leastFloat, c.mostFloat = c.appendFloat(c.plain, f), min(c.leastFloat, f), max(c.mostFloat, f)
}

func (c *columnWriter) putBool(b bool) {
	if c.bits%8 == 0 {
		c.plain = append(c.plain, 0)
	}
	if b {
		c.plain[len(c.plain)-1] |= 1 << (c.bits % 8)
	}
	c.bits++
}

func (c *columnWriter) putDecimal(d record.Dec) {
	if c.width == 0 {
		c.putInt(typed.Unscaled(d, c.scale))
		return
	}
	c.plain = typed.AppendUnscaled(c.plain, d, c.scale, c.width)
	c.include(c.plain[len(c.plain)-c.width:], compareSigned)
}

func compareSigned(a, b []byte) int {
	if a[0] != b[0] {
		return cmp.Compare(int8(a[0]), int8(b[0]))
	}
	return bytes.Compare(a, b)
}

func (c *columnWriter) include(value []byte, compare func(a, b []byte) int) {
	switch {
	case len(value) > longestBound:
		c.unbounded = true
	case c.least == nil:
		c.least, c.most = append([]byte{}, value...), append([]byte{}, value...)
	case compare(value, c.most) > 0:
		c.most = append(c.most[:0], value...)
	case compare(value, c.least) < 0:
		c.least = append(c.least[:0], value...)
	}
}

func appendSized(to, value []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(to, uint32(len(value))), value...)
}

func (c *columnWriter) putText(text []byte) {
	if !c.indexed {
		c.plain = appendSized(c.plain, text)
		c.include(text, bytes.Compare)
		return
	}
	index, added := c.dictionary.text(text)
	if added {
		c.include(text, bytes.Compare)
	}
	c.indexes = append(c.indexes, index)
}

// endFullPage is called between rows.
func (c *columnWriter) endFullPage(with *compressor) {
	outgrown := c.indexed && c.dictionary.size() > c.dictionaryLimit
	if outgrown || len(c.plain)+4*len(c.indexes)+len(c.definitions) >= c.pageLimit {
		c.endPage(with)
		c.indexed = c.indexed && !outgrown
	}
}

// indexInts turns a page's integers into indexes, for as long as those of the
// chunk lie close together, as dates and quantities do.
func (c *columnWriter) indexInts() {
	slots := min(1<<bits.Len(uint(c.dictionaryLimit/16)), 16<<10)
	if c.indexed = uint64(c.mostInt-c.leastInt) < uint64(slots); c.indexed {
		c.indexes, c.plain = c.dictionary.appendInts(c.indexes, c.plain, len(c.appendInt(nil, 0)), slots), c.plain[:0]
	}
}

func (c *columnWriter) endPage(with *compressor) {
	count := len(c.definitions)
	if count == 0 {
		return
	}
	if c.indexed && len(c.plain) > 0 {
		c.indexInts()
	}
	c.values, c.nulls = c.values+int64(count), c.nulls+int64(count-bytes.Count(c.definitions, []byte{c.definition}))
	header := format.DataPageHeader{NumValues: int32(count), DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE}
	if len(c.indexes) > 0 {
		header.Encoding = format.RLEDictionary
	}
	c.pages = append(c.pages, with.start(format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(header)}, c.level, c.filling))
	c.filling = with.empty()
}

func (c *columnWriter) endChunk(with *compressor) {
	c.endPage(with)
	if c.dictionary.count > 0 {
		header := thrift.New(format.DictionaryPageHeader{NumValues: c.dictionary.count, Encoding: format.Plain})
		first := with.start(format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: header}, level{}, filling{plain: c.dictionary.entries})
		c.pages = slices.Insert(c.pages, 0, first)
	}
}

// describe returns what the footer says of the chunk, apart from its place and size.
func (c *columnWriter) describe() format.ColumnMetaData {
	about := format.ColumnMetaData{
		Type: c.stored, PathInSchema: c.path, NumValues: c.values, Encoding: []format.Encoding{format.Plain, format.RLE},
		Statistics: format.Statistics{NullCount: c.nulls},
	}
	if c.dictionary.count > 0 {
		about.Encoding = append(about.Encoding, format.RLEDictionary)
	}
	switch figures := &about.Statistics; {
	case c.leastInt <= c.mostInt:
		figures.MinValue, figures.MaxValue = c.appendInt(nil, c.leastInt), c.appendInt(nil, c.mostInt)
	case c.leastFloat <= c.mostFloat:
		figures.MinValue, figures.MaxValue = c.appendFloat(nil, signedZero(c.leastFloat, -1)), c.appendFloat(nil, signedZero(c.mostFloat, 1))
	case !c.unbounded:
		figures.MinValue, figures.MaxValue = c.least, c.most
	}
	return about
}

// signedZero makes a bound of zero cover both signs, as the format asks.
func signedZero(bound, sign float64) float64 {
	if bound == 0 {
		return math.Copysign(0, sign)
	}
	return bound
}
