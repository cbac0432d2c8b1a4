package parquet

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"
)

// maxHeldBytes bounds the memory of a page and a dictionary of each column that is read.
const maxHeldBytes = 512 << 20

const oldDictionary = format.PlainDictionary //nolint:staticcheck // Many writers still use it.

var errTooLarge = unsupported("the pages that hold one row take up more than the limit of %d MiB; "+
	"declare only the fields that you need, or have the file written with smaller pages", maxHeldBytes>>20)

// column reads the pages of one leaf in one row group. The library decodes
// them, but does not get to walk them, as it would believe any size that they state.
type column struct {
	*leaf
	codec format.CompressionCodec
	from  *bufio.Reader
	// unread counts the values, nulls included, in the pages to come.
	unread int64
	// held is what all the columns take up, and pageSize this one's page's share.
	held     *int
	pageSize int

	stored, plain []byte
	dictionary    values
	hasDictionary bool

	// These are the current page's. With indexes, its values are those of the dictionary.
	repetitions, definitions []uint8
	values                   values
	indexes                  []int32
	indexed                  bool
	// next is the level to read next, of count, and nextValue the value.
	next, count, nextValue int
}

// values are those of a page, decoded.
type values struct {
	data    []byte
	offsets []uint32
	count   int
}

// at returns the bytes of a value.
func (c *column) at(v *values, i int) []byte {
	if c.width == 0 {
		return v.data[v.offsets[i]:v.offsets[i+1]]
	}
	return v.data[i*c.width : (i+1)*c.width]
}

// start moves to a chunk, which is fetched in ranges of up to fetch bytes.
func (c *column) start(file *io.SectionReader, chunk *chunk, fetch int) error {
	const headerLeftOut = 100 // Early writers did not count the header of the dictionary.
	about := &chunk.Pages.V
	offset := about.DataOffset
	if about.DictionaryOffset > 0 && (about.DictionaryOffset < offset || offset == 0) {
		offset = about.DictionaryOffset
	}
	switch {
	case chunk.Encrypted.Valid:
		return unsupported("it is encrypted; leave it out of the fields, or ask for a file without Parquet's own encryption")
	case chunk.File != "":
		return unsupported("it is kept in another file, %q; read that one", chunk.File)
	case !chunk.Pages.Valid || about.Type != c.physical || offset < 0 || about.Values < 0 || about.Size < 0 || about.Size > file.Size():
		return errors.New("it does not match the schema")
	}
	section := io.NewSectionReader(file, offset, about.Size+headerLeftOut)
	if size := int(min(section.Size(), int64(fetch))); c.from == nil || c.from.Size() < size {
		c.from = bufio.NewReaderSize(section, size)
	} else {
		c.from.Reset(section)
	}
	c.codec, c.unread, c.hasDictionary, c.next, c.count = about.Codec, about.Values, false, 0, 0
	return nil
}

// hold counts memory before it is taken.
func (c *column) hold(bytes int) error {
	c.pageSize += bytes
	if *c.held += bytes; *c.held > maxHeldBytes {
		return errTooLarge
	}
	return nil
}

// turn reads up to the next page that has values, and reports whether there is one.
func (c *column) turn() (bool, error) {
	for c.next == c.count {
		if c.unread == 0 {
			return false, nil
		}
		*c.held -= c.pageSize
		c.next, c.count, c.nextValue, c.pageSize = 0, 0, 0, 0
		if err := c.readPage(); err != nil {
			return false, fmt.Errorf("column %q: %w", c.path, err)
		}
	}
	return true, nil
}

// readHeader looks further and further, as statistics can make a header as long as four values.
func (c *column) readHeader() (format.PageHeader, error) {
	const usual = 1 << 10
	for size := min(c.from.Buffered(), usual); ; size = max(8*size, usual) {
		if size > c.from.Size() {
			if err := c.hold(size); err != nil {
				return format.PageHeader{}, err
			}
			c.from = bufio.NewReaderSize(c.from, size)
		}
		var header format.PageHeader
		head, ended := c.from.Peek(size)
		length, err := decodeThrift(head, &header)
		if err == nil {
			_, err = c.from.Discard(length)
			return header, err
		}
		if cut := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); ended != nil || !cut {
			return header, fmt.Errorf("in a page's header: %w", err)
		}
	}
}

func sized(buffer []byte, size int) []byte { return slices.Grow(buffer[:0], size)[:size] }

func (c *column) readPage() error {
	header, err := c.readHeader()
	if err != nil {
		return err
	}
	size := int(header.UncompressedPageSize)
	if header.CompressedPageSize < 0 || size < 0 {
		return errPageSize
	}
	if err := c.hold(int(header.CompressedPageSize) + 2*size); err != nil { // Decoding makes another copy.
		return err
	}
	c.stored = sized(c.stored, int(header.CompressedPageSize))
	if _, err := io.ReadFull(c.from, c.stored); err != nil {
		return fmt.Errorf("a page ends early: %w", err)
	}
	if header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(c.stored) {
		return errors.New("a page has the wrong checksum")
	}
	switch {
	case header.Type == format.DictionaryPage && header.DictionaryPageHeader.Valid && !c.hasDictionary:
		return c.readDictionary(&header.DictionaryPageHeader.V, size)
	case header.Type == format.DataPage && header.DataPageHeader.Valid:
		return c.readFirstVersion(&header.DataPageHeader.V, size)
	case header.Type == format.DataPageV2 && header.DataPageHeaderV2.Valid:
		return c.readSecondVersion(&header.DataPageHeaderV2.V, size)
	case header.Type == format.IndexPage:
		return nil
	}
	return errors.New("a page is of the wrong kind")
}

func (c *column) unpack(stored []byte, size int, compressed bool) ([]byte, error) {
	switch {
	case size == 0:
		return nil, nil
	case size > 0 && compressed && c.codec != format.Uncompressed:
		c.plain = sized(c.plain, size)
		return c.plain, decompress(c.codec, c.plain, stored)
	case len(stored) != size:
		return nil, errPageSize
	}
	return stored, nil
}

func (c *column) readDictionary(header *format.DictionaryPageHeader, size int) error {
	data, err := c.unpack(c.stored, size, true)
	if err != nil {
		return err
	}
	if header.Encoding != format.Plain && header.Encoding != oldDictionary || header.NumValues < 0 {
		return errors.New("its dictionary has the wrong encoding")
	}
	// It is held until the row group ends.
	c.hasDictionary, *c.held = true, *c.held+size
	return c.decode(&c.dictionary, format.Plain, data, int(header.NumValues))
}

// begin counts a page's values.
func (c *column) begin(count int32) error {
	const bytesOfLevelsAndOffset = 6
	if count < 0 || int64(count) > c.unread {
		return errTooManyValues
	}
	c.unread -= int64(count)
	return c.hold(int(count) * bytesOfLevelsAndOffset)
}

func (c *column) readFirstVersion(header *format.DataPageHeader, size int) error {
	data, err := c.unpack(c.stored, size, true)
	if err := errors.Join(err, c.begin(header.NumValues)); err != nil {
		return err
	}
	var levels [2][]byte
	for i, encoding := range []format.Encoding{header.RepetitionLevelEncoding, header.DefinitionLevelEncoding} {
		switch {
		case []uint8{c.repetition, c.definition}[i] == 0:
		case encoding != format.RLE:
			return unsupported("its levels have the old encoding %s; have the file written again by a newer program", encoding)
		default:
			levels[i], data, err = cutSized(data)
			if err != nil {
				return err
			}
		}
	}
	return c.readValues(int(header.NumValues), levels[0], levels[1], header.Encoding, data)
}

// cutSized takes off the bytes that follow their own length.
func cutSized(data []byte) (sized, rest []byte, _ error) {
	if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
		return nil, nil, errPageSize
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:], nil
}

func (c *column) readSecondVersion(header *format.DataPageHeaderV2, size int) error {
	first := int(header.RepetitionLevelsByteLength)
	second := first + int(header.DefinitionLevelsByteLength)
	if first < 0 || second < first || second > len(c.stored) {
		return errPageSize
	}
	data, err := c.unpack(c.stored[second:], size-second, header.IsCompressed.V || !header.IsCompressed.Valid)
	if err := errors.Join(err, c.begin(header.NumValues)); err != nil {
		return err
	}
	return c.readValues(int(header.NumValues), c.stored[:first], c.stored[first:second], header.Encoding, data)
}

func decodeLevels(into, data []byte, most uint8, count int) (_ []byte, err error) {
	if most == 0 || count == 0 {
		return into[:0], nil
	}
	encoding := rle.Encoding{BitWidth: bits.Len8(most)}
	if data, err = runsOf(data, encoding.BitWidth, count); err != nil {
		return nil, err
	}
	if into, err = encoding.DecodeLevels(into, data); err != nil {
		return nil, err
	}
	if len(into) < count || slices.Max(into[:count]) > most {
		return nil, errors.New("a page's levels do not match the schema")
	}
	return into[:count], nil
}

func (c *column) readValues(count int, repetitions, definitions []byte, encoding format.Encoding, data []byte) (err error) {
	if c.repetitions, err = decodeLevels(c.repetitions, repetitions, c.repetition, count); err != nil {
		return err
	}
	if c.definitions, err = decodeLevels(c.definitions, definitions, c.definition, count); err != nil {
		return err
	}
	present := count
	if c.definition > 0 {
		present = bytes.Count(c.definitions, []byte{c.definition})
	}
	c.indexed = encoding == format.RLEDictionary || encoding == oldDictionary
	switch {
	case present == 0:
	case c.indexed:
		err = c.readIndexes(data, present)
	default:
		err = c.decode(&c.values, encoding, data, present)
	}
	if err == nil {
		c.count = count
	}
	return err
}

func (c *column) readIndexes(data []byte, count int) error {
	if !c.hasDictionary || len(data) == 0 {
		return errors.New("a page lacks its dictionary")
	}
	runs, err := runsOf(data[1:], int(data[0]), count)
	if err != nil {
		return err
	}
	if c.indexes, err = parquet.RLEDictionary.DecodeInt32(c.indexes, data[:1+len(runs)]); err != nil {
		return err
	}
	if len(c.indexes) < count || slices.Min(c.indexes[:count]) < 0 || int(slices.Max(c.indexes[:count])) >= c.dictionary.count {
		return errors.New("a page does not match its dictionary")
	}
	return nil
}

// bound makes sure that decoding gives no more than count values, and counts their memory.
func (c *column) bound(encoding format.Encoding, data []byte, count int) ([]byte, error) {
	if err := c.hold(count * c.width); err != nil {
		return nil, err
	}
	switch encoding {
	case format.Plain, format.ByteStreamSplit:
		if size := count * c.width; encoding == format.Plain && c.width > 1 && len(data) > size {
			data = data[:size] // Some writers pad their pages.
		}
		return data, nil
	case format.RLE:
		runs, _, err := cutSized(data)
		if err != nil || c.physical != format.Boolean {
			return nil, errors.New("a page has the wrong encoding")
		}
		runs, err = runsOf(runs, 1, count)
		return append(binary.LittleEndian.AppendUint32(nil, uint32(len(runs))), runs...), err
	case format.DeltaBinaryPacked, format.DeltaLengthByteArray:
		_, err := deltasOf(data, count)
		return data, err
	case format.DeltaByteArray:
		return data, c.boundPrefixes(data, count)
	default:
		return nil, unsupported("it has the encoding %s; have the file written with another", encoding)
	}
}

func (c *column) boundPrefixes(data []byte, count int) error {
	end, err := deltasOf(data, count)
	if err != nil {
		return err
	}
	if _, err := deltasOf(data[end:], count); err != nil {
		return err
	}
	c.indexes, err = new(delta.BinaryPackedEncoding).DecodeInt32(c.indexes, data[:end])
	shared := 0
	for _, length := range c.indexes {
		shared += max(int(length), 0)
	}
	return errors.Join(err, c.hold(shared))
}

func (c *column) decode(into *values, encoding format.Encoding, data []byte, count int) error {
	data, err := c.bound(encoding, data, count)
	if err != nil {
		return err
	}
	decoded, err := c.leaf.stored.Decode(c.leaf.stored.NewValues(into.data[:0], into.offsets[:0]), data, parquet.LookupEncoding(encoding))
	if err != nil {
		return err
	}
	into.data, into.offsets = decoded.Data()
	if c.physical == format.Boolean {
		into.data = spread(into.data[:min(len(into.data), (count+7)/8)])
	}
	if into.count = count; len(into.data) < count*c.width || c.width == 0 && len(into.offsets) <= count && count > 0 {
		return errors.New("a page holds fewer values than it says")
	}
	return nil
}

// spread gives each bit a byte.
func spread(packed []byte) []byte {
	each := make([]byte, 8*len(packed))
	for i := range each {
		each[i] = packed[i/8] >> (i % 8) & 1
	}
	return each
}
