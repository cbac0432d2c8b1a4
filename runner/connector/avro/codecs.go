package avro

import (
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/flate"
	"github.com/twmb/avro/ocf"

	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/internal/file/typed"
)

func codecOf(compression string) (ocf.Codec, error) {
	switch compression {
	case "", "Snappy": // Its blocks have a checksum, which deflate's lack.
		return ocf.SnappyCodec(), nil
	case "Deflate":
		return &deflateCodec{}, nil
	case "Zstd":
		return ocf.ZstdCodec(nil, nil)
	case "None":
		return nil, nil
	}
	return nil, fmt.Errorf("there is no compression %q", compression)
}

// decompressor refuses a block that expands beyond the limit.
type decompressor interface {
	io.Closer
	Decompress(block []byte) ([]byte, error)
}

func decompressorOf(name string) (decompressor, error) {
	switch name {
	case "", "null":
		return uncompressed{}, nil
	case "deflate":
		return &deflateCodec{}, nil
	case "bzip2":
		return bzip2Codec{}, nil
	case "snappy":
		return bounded{ocf.SnappyCodec()}, nil
	case "zstandard":
		codec, err := ocf.ZstdCodec(nil, nil)
		return bounded{codec}, err
	}
	return nil, typed.Unsupported{
		Err: fmt.Errorf("it is compressed with %s; have the file written with deflate, snappy, zstandard or bzip2", excerpt.Quote(name)),
	}
}

type uncompressed struct{}

func (uncompressed) Close() error                            { return nil }
func (uncompressed) Decompress(block []byte) ([]byte, error) { return block, nil }

// bounded is a codec of the library's.
type bounded struct{ ocf.Codec }

func (b bounded) Decompress(block []byte) ([]byte, error) {
	plain, err := b.Codec.(ocf.BoundedDecompressor).DecompressBounded(block, maxBlockBytes)
	if err != nil && strings.Contains(err.Error(), "exceed") { // It tells a limit from damage only in words.
		err = errBlockTooLarge
	}
	return plain, err
}

func readBlock(plain io.Reader, stored int) ([]byte, error) {
	block := bytes.NewBuffer(make([]byte, 0, min(4*stored, maxBlockBytes)+bytes.MinRead))
	if n, err := block.ReadFrom(io.LimitReader(plain, maxBlockBytes+1)); n <= maxBlockBytes {
		return block.Bytes(), err
	}
	return nil, errBlockTooLarge
}

// deflateCodec is faster than the library's, which begins afresh with each block.
type deflateCodec struct {
	writer *flate.Writer
	reader io.ReadCloser
}

func (*deflateCodec) Name() string { return "deflate" }
func (*deflateCodec) Close() error { return nil }

func (c *deflateCodec) Compress(plain []byte) (_ []byte, err error) {
	if c.writer == nil {
		if c.writer, err = flate.NewWriter(nil, flate.BestSpeed); err != nil {
			return nil, err
		}
	}
	var block bytes.Buffer
	c.writer.Reset(&block)
	_, err = c.writer.Write(plain)
	err = errors.Join(err, c.writer.Close())
	return block.Bytes(), err
}

func (c *deflateCodec) Decompress(block []byte) ([]byte, error) {
	if c.reader == nil {
		c.reader = flate.NewReader(bytes.NewReader(block))
	} else if err := c.reader.(flate.Resetter).Reset(bytes.NewReader(block), nil); err != nil {
		return nil, err
	}
	return readBlock(c.reader, len(block))
}

type bzip2Codec struct{}

func (bzip2Codec) Close() error { return nil }

func (bzip2Codec) Decompress(block []byte) ([]byte, error) {
	return readBlock(bzip2.NewReader(bytes.NewReader(block)), len(block))
}
