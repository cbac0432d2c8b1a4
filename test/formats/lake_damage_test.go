package formats_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/flate"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var nestedRows = []string{
	`{"id":1,"paid":1.50,"tags":["a",null],"ship":{"city":"Bern","ok":true}}`, `{"id":2,"paid":null,"tags":[],"ship":null}`,
	`{"id":3,"paid":-7,"tags":null,"ship":{"city":null,"ok":false}}`,
}

func failed(lines []string) bool {
	return len(lines) > 0 && strings.HasPrefix(lines[len(lines)-1], "failed")
}

func TestADamagedFileNeverPasses(t *testing.T) {
	eachLakeFormat(t, func(p place, kind string) {
		p.writeAll(kind+": {}", "sound", records(p.T, nestedRows...))
		sound, want := p.files()["sound"], p.read(kind+": {}", "sound")
		// No checksum covers the schema, where a changed name or scale is still a name or a scale.
		schemaStart, schemaEnd := 0, strings.Index(sound, sound[len(sound)-16:])
		if kind == "parquet" {
			schemaStart = len(sound) - 8 - int(binary.LittleEndian.Uint32([]byte(sound[len(sound)-8:])))
			schemaEnd = schemaStart + strings.Index(sound[schemaStart:], "ok") + 2
		}
		for i := range len(sound) {
			writeRaw(p.T, p.root+"in", sound[:i])
			if got := p.read(kind+": {}", "in"); kind != "avro" || i != schemaEnd+16 { // That is a sound file without records.
				assert.True(p, failed(got), "cut at %d: %v", i, got)
			}
			writeRaw(p.T, p.root+"in", sound[:i]+string([]byte{sound[i] ^ 1<<(i%8)})+sound[i+1:])
			if got := p.read(kind+": {}", "in"); !failed(got) && (i < schemaStart || i >= schemaEnd) {
				assert.Equal(p, want, got, "changed at %d", i)
			}
		}
	})
}

func marshalled[T any](t *testing.T, value T) []byte {
	encoded, err := thrift.Marshal(new(thrift.CompactProtocol), &value)
	require.NoError(t, err)
	return encoded
}

func withFooter(pages, footer []byte) string {
	return string(slices.Concat([]byte("PAR1"), pages, footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte("PAR1")))
}

// onePage is a Parquet file of one row in one column, whose one page says what it likes.
func onePage(t *testing.T, leaf format.SchemaElement, codec format.CompressionCodec, size, values int32, encoding format.Encoding, body []byte) string {
	page := append(marshalled(t, format.PageHeader{
		UncompressedPageSize: size, CompressedPageSize: int32(len(body)),
		DataPageHeader: thrift.New(format.DataPageHeader{NumValues: values, Encoding: encoding, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE}),
	}), body...)
	about := format.ColumnMetaData{Type: leaf.Type.V, Codec: codec, NumValues: int64(values), TotalCompressedSize: int64(len(page)), DataPageOffset: 4}
	return withFooter(page, marshalled(t, format.FileMetaData{
		Schema:    []format.SchemaElement{{NumChildren: thrift.New[int32](1)}, leaf},
		RowGroups: []format.RowGroup{{NumRows: 1, Columns: []format.ColumnChunk{{MetaData: about}}}},
	}))
}

// runs spells levels, given as counts and values by turns.
func runs(countsAndValues ...int) []byte {
	var encoded []byte
	for pair := range slices.Chunk(countsAndValues, 2) {
		encoded = append(binary.AppendUvarint(encoded, uint64(pair[0])<<1), byte(pair[1]))
	}
	return append(binary.LittleEndian.AppendUint32(nil, uint32(len(encoded))), encoded...)
}

// oneBlock is an Avro file whose one block holds one record.
func oneBlock(schema, codec string, block []byte) string {
	sized := func(content string) string { return string(binary.AppendVarint(nil, int64(len(content)))) + content }
	marker := strings.Repeat("m", 16)
	return "Obj\x01\x04" + sized("avro.schema") + sized(schema) + sized("avro.codec") + sized(codec) + "\x00" + marker + "\x02" + sized(string(block)) + marker
}

// Memory is measured, so this runs alone.
func TestALakeFileBeyondALimitIsRefusedWithLittleMemory(t *testing.T) {
	leaf := func(kind format.Type, repetition format.FieldRepetitionType) format.SchemaElement {
		return format.SchemaElement{Name: "v", Type: thrift.New(kind), RepetitionType: thrift.New(repetition)}
	}
	plain := func(leaf format.SchemaElement, values int32, encoding format.Encoding, body []byte) string {
		return onePage(t, leaf, format.Uncompressed, int32(len(body)), values, encoding, body)
	}
	number, zeros := leaf(format.Int32, format.Required), make([]byte, 80<<20)
	gzipped, err := parquet.Gzip.Encode(nil, zeros)
	require.NoError(t, err)
	var deflated bytes.Buffer
	deflater, _ := flate.NewWriter(&deflated, flate.BestSpeed)
	_, _ = deflater.Write(zeros)
	require.NoError(t, deflater.Close())
	const many = 2_000_000
	lengths := make([]int32, 50_000)
	for i := range lengths {
		lengths[i] = int32(i)
	}
	prefixes, err := parquet.DeltaBinaryPacked.EncodeInt32(nil, lengths)
	require.NoError(t, err)
	deep := slices.Repeat([]format.SchemaElement{{Name: "g", NumChildren: thrift.New[int32](1)}}, 100)
	wide := append([]format.SchemaElement{{NumChildren: thrift.New[int32](10_002)}}, slices.Repeat([]format.SchemaElement{number}, 10_002)...)
	doubling := `"int"`
	for i := range 40 {
		again := fmt.Sprintf(`"r%d"`, i-1)
		if i == 0 {
			again = doubling
		}
		doubling = fmt.Sprintf(`{"type":"record","name":"r%d","fields":[{"name":"a","type":%s},{"name":"b","type":%s}]}`, i, doubling, again)
	}
	for _, test := range []struct{ format, want, file string }{
		{"parquet", "limit of 64 MiB", withFooter(nil, zeros[:65<<20])},
		{"parquet", "metadata nests too deep", withFooter(nil, bytes.Repeat([]byte{0xfc}, 20<<20))},
		{"parquet", "limit of 500000 columns", withFooter(nil, append(binary.AppendUvarint([]byte{0x49, 0xfc}, many), zeros[:many+1]...))},
		{"parquet", "limit of 64 levels", withFooter(nil, marshalled(t, format.FileMetaData{Schema: append(deep, number)}))},
		{"parquet", "limit of 10000 columns", withFooter(nil, marshalled(t, format.FileMetaData{Schema: wide}))},
		{"parquet", "limit of 512 MiB", onePage(t, number, format.Gzip, 1<<30, 1, format.Plain, gzipped)},
		{"parquet", "not of the size that it says", onePage(t, number, format.Gzip, 4, 1, format.Plain, gzipped)},
		{"parquet", "compressed with LZO", onePage(t, number, format.LZO, 4, 1, format.Plain, zeros[:4])},
		{"parquet", "more values than it says", plain(leaf(format.Int32, format.Optional), 1, format.Plain, runs(1<<31-1, 0))},
		{"parquet", "limit of 512 MiB", plain(leaf(format.Int32, format.Optional), 1<<31-1, format.Plain, runs(1<<31-1, 0))},
		{"parquet", "limit of 512 MiB", plain(leaf(format.ByteArray, format.Required), 50_000, format.DeltaByteArray, slices.Concat(prefixes, prefixes))},
		{"parquet", "limit of 1000000 values", plain(leaf(format.Boolean, format.Repeated), many, format.RLE, slices.Concat(runs(1, 0, many-1, 1), runs(many, 1), runs(many, 1)))},
		{"parquet", "own encryption", "PARE\x00PARE"},
		{"avro", "limit of 64 MiB", oneBlock(`"int"`, "deflate", deflated.Bytes())},
		{"avro", "limit of 64 MiB", oneBlock(`"int"`, "null", zeros[:65<<20])},
		{"avro", "limit of 64 MiB", oneBlock(`"int"`, "snappy", append(binary.AppendUvarint(nil, 1<<30), zeros[:8]...))},
		{"avro", "deflate, snappy, zstandard or bzip2", oneBlock(`"int"`, "xz", zeros[:1])},
		{"avro", "limit of 10000 columns", oneBlock(doubling, "null", nil)},
		{"avro", "limit of 64 levels", oneBlock(`{"type":"record","name":"r","fields":[{"name":"a","type":["null","r"]}]}`, "null", append(bytes.Repeat([]byte{2}, 100), 0))},
		{"avro", "limit of 1000000 values", oneBlock(`{"type":"array","items":"boolean"}`, "null", append(binary.AppendVarint(nil, 60<<20), zeros[:60<<20+1]...))},
		{"avro", "limit of 1000000 values", oneBlock(`{"type":"array","items":"null"}`, "null", append(binary.AppendVarint(nil, 1<<40), 0))},
	} {
		p := onDisk(t)
		writeRaw(t, p.root+"in", test.file)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got := p.read(test.format+": {}", "in")
		runtime.ReadMemStats(&after)
		assert.True(t, failed(got), test.want)
		assert.Contains(t, fmt.Sprintf("%.400v", got), test.want)
		assert.Less(t, (after.TotalAlloc-before.TotalAlloc)>>20, uint64(300), "MiB allocated for %s, %s", test.format, test.want)
	}
}

func FuzzLakeReaders(f *testing.F) {
	type row struct {
		Tags   []string         `parquet:"tags,list,dict"`
		Counts map[string]int32 `parquet:"counts"`
		Note   *string          `parquet:"note"`
		At     int64            `parquet:"at,timestamp,delta"`
		Paid   [9]byte          `parquet:"paid,decimal(2:20)"`
		Open   bool             `parquet:"open"`
	}
	f.Add(parquetOf(row{[]string{"a", "b"}, map[string]int32{"k": 1}, new("n"), 5, [9]byte{8: 7}, true}, row{}, row{At: 9}))
	f.Add(oneBlock(`{"type":"map","values":["null",{"type":"array","items":"string"},{"type":"bytes","logicalType":"decimal","precision":4}]}`,
		"null", []byte("\x04\x02a\x02\x02\x02x\x00\x02b\x04\x02\x07\x00")))
	f.Fuzz(func(t *testing.T, file string) {
		spec := "avro: {}"
		if strings.HasPrefix(file, "PAR1") {
			spec = "parquet: {}"
		}
		// A panic is reported as damage, but one in this project's code would show a case that it has missed.
		assert.NotContains(t, fmt.Sprint(readText(t, spec, file)), "runtime error")
	})
}

func TestAFileWithAnotherAppendedIsRefused(t *testing.T) {
	for format, fileOf := range lakeFormats {
		got := readText(t, format+": {}", fileOf(pair{"a", "1"})+fileOf(pair{"b", "2"}))
		assert.True(t, failed(got), "%s: %v", format, got)
		assert.False(t, failed(readText(t, format+": {}", fileOf(pair{"PAR1PAR1", "1"}))), format)
	}
}
