package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderMaxMemory(maxHeldBytes))
})

var errPageSize = errors.New("a page is not of the size that it says")

// decompress fills plain exactly. The library's own codecs would go on for as long as their input does.
func decompress(codec format.CompressionCodec, plain, stored []byte) (err error) {
	found := plain[:0:len(plain)]
	switch codec {
	case format.Snappy:
		if size, err := snappy.DecodedLen(stored); err != nil || size != len(plain) {
			return errPageSize
		}
		found, err = snappy.Decode(found, stored)
	case format.Zstd:
		decoder, failed := zstdDecoder()
		if failed != nil {
			return failed
		}
		found, err = decoder.DecodeAll(stored, found)
	case format.Gzip:
		stream, err := gzip.NewReader(bytes.NewReader(stored))
		if err != nil {
			return err
		}
		return fill(plain, stream)
	case format.Brotli:
		return fill(plain, brotli.NewReader(bytes.NewReader(stored)))
	case format.Lz4, format.Lz4Raw:
		found, err = unLZ4(codec, found, stored)
	default:
		return unsupported("it is compressed with %s; have the file written with Snappy, Zstd, Gzip, Brotli or LZ4", codec)
	}
	if err == nil && len(found) != len(plain) {
		err = errPageSize
	}
	if err != nil {
		return fmt.Errorf("%s: %w", codec, err)
	}
	if &found[0] != &plain[0] {
		copy(plain, found)
	}
	return nil
}

func fill(plain []byte, stream io.Reader) error {
	if _, err := io.ReadFull(stream, plain); err != nil {
		return errors.Join(errPageSize, err)
	}
	if more, err := io.Copy(io.Discard, io.LimitReader(stream, 1)); more > 0 || err != nil { // A checksum comes last.
		return errors.Join(errPageSize, err)
	}
	return nil
}

// unLZ4 also takes Hadoop's frames, each of which begins with its plain and its stored size.
func unLZ4(codec format.CompressionCodec, into, stored []byte) ([]byte, error) {
	plain, filled := into[:cap(into)], 0
	for rest := stored; codec == format.Lz4 && len(rest) >= 8; {
		size, length := int(binary.BigEndian.Uint32(rest)), int(binary.BigEndian.Uint32(rest[4:]))
		if size > len(plain)-filled || length > len(rest)-8 {
			break
		}
		if n, err := lz4.UncompressBlock(rest[8:8+length], plain[filled:filled+size]); err != nil || n != size {
			break
		}
		if filled, rest = filled+size, rest[8+length:]; len(rest) == 0 {
			return plain[:filled], nil
		}
	}
	n, err := lz4.UncompressBlock(stored, plain)
	return plain[:max(n, 0)], err
}
