// Package filename knows what a file's name says. It takes names apart, makes numbered
// and dated ones, and reads and writes the compression that they ask for.
package filename

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/storage"
)

// Split cuts a name such as a.csv.gz.pgp before its format's extension, and before those of what is wrapped around the format.
func Split(name string) (stem, format, wrapping string) {
	stem = Decrypted(name)
	if IsCompressed(stem) || IsZip(stem) {
		stem = strings.TrimSuffix(stem, path.Ext(stem))
	}
	format = path.Ext(stem)
	if format == path.Base(stem) {
		format = ""
	}
	return strings.TrimSuffix(stem, format), format, name[len(stem):]
}

func hasExtension(name string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(path.Ext(name)))
}

// IsPGP reports whether a name can only be that of a PGP message.
func IsPGP(name string) bool { return hasExtension(name, ".pgp", ".gpg") }

// IsArmored reports whether a PGP message of that name is text. Other texts have such names too.
func IsArmored(name string) bool { return hasExtension(name, ".asc") }

// PromisesPGP reports whether people would take an output of that name to be encrypted.
func PromisesPGP(name string) bool { return IsPGP(name) || IsArmored(name) }

// Decrypted returns the name of what a PGP message holds, or the same name if it has no such ending.
func Decrypted(name string) string {
	if inner := strings.TrimSuffix(name, path.Ext(name)); IsPGP(name) || IsArmored(name) && path.Ext(inner) != "" {
		return inner
	}
	return name
}

// IsZip reports whether a name is that of a zip archive, which may be in a PGP message.
func IsZip(name string) bool { return hasExtension(Decrypted(name), ".zip") }

// WithSuffix puts a dash and a suffix before the extension.
func WithSuffix(name, suffix string) string {
	stem, format, wrapping := Split(name)
	return stem + "-" + suffix + format + wrapping
}

// Dated makes a name unique to a file, by adding the file's time and a hash.
func Dated(name string, file storage.File) string {
	return WithSuffix(name, fmt.Sprintf("%s-%08x", file.Modified.UTC().Format("20060102T150405Z"), file.ShortStamp()))
}

// AnyDated returns the pattern of all that [Dated] makes of the names that a pattern matches, whose own text must end it.
func AnyDated(pattern storage.Path) storage.Path {
	const dated = "????????T??????Z-????????"
	last := len(pattern) - 1
	// The letter gives a name to an extension that follows an inserted value.
	ending := storage.Part{Text: WithSuffix("x"+pattern[last].Text, dated)[1:]}
	return append(slices.Clone(pattern[:last]), ending)
}

// Numbered puts a number before the extension, as in out-00001.csv.gz.
func Numbered(name string, number int) string { return WithSuffix(name, fmt.Sprintf("%05d", number)) }

// AnyNumber returns the pattern of all that [Numbered] makes of a name.
func AnyNumber(name string) string {
	stem, format, wrapping := Split(name)
	return storage.Escape(stem) + "-[0-9][0-9][0-9][0-9][0-9]" + storage.Escape(format+wrapping)
}

// maxWindow is the memory that a zstd file may ask for. It is what zstd -19 and --ultra -21 use at most.
const maxWindow = 64 << 20

// codec is a kind of compression.
type codec struct {
	name       string
	decompress func(io.Reader) (io.ReadCloser, error)
	compress   func(io.Writer) (io.WriteCloser, error)
}

var (
	gzipCodec = &codec{
		name:       "gzip",
		decompress: func(from io.Reader) (io.ReadCloser, error) { return gzip.NewReader(from) },
		compress:   func(to io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(to), nil },
	}
	zstdCodec = &codec{
		name: "zstd",
		decompress: func(from io.Reader) (io.ReadCloser, error) {
			decoder, err := zstd.NewReader(from, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
			if err != nil {
				return nil, err
			}
			return decoder.IOReadCloser(), nil
		},
		compress: func(to io.Writer) (io.WriteCloser, error) {
			return zstd.NewWriter(to, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true))
		},
	}
	codecs = map[string]*codec{".gz": gzipCodec, ".gzip": gzipCodec, ".zst": zstdCodec, ".zstd": zstdCodec}
)

// codecOf returns nil for a file that is not compressed.
func codecOf(name string) *codec { return codecs[strings.ToLower(path.Ext(Decrypted(name)))] }

// IsCompressed reports whether a name is that of a compressed file.
func IsCompressed(name string) bool { return codecOf(name) != nil }

// Decompress returns the plain bytes of the file of that name. Closing it leaves the file open.
func Decompress(name string, file io.Reader) (io.ReadCloser, error) {
	codec := codecOf(name)
	if codec == nil {
		return io.NopCloser(file), nil
	}
	plain, err := codec.decompress(file)
	if err != nil {
		return nil, codec.explain(err)
	}
	return &decompressing{plain, codec}, nil
}

// explain keeps the end of a cut file from passing for the end of its text.
func (c *codec) explain(err error) error {
	switch {
	case runner.IsTransient(err), errors.Is(err, storage.ErrChanging):
		return err
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the %s data is cut short; if the file was still arriving, set files.minAge", c.name)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return fmt.Errorf("the zstd data needs more than the limit of %d MiB of memory; compress it without --long", maxWindow>>20)
	}
	return fmt.Errorf("the name says %s, but the data is damaged or something else: %w", c.name, err)
}

type decompressing struct {
	plain io.ReadCloser
	codec *codec
}

func (d *decompressing) Read(into []byte) (int, error) {
	n, err := d.plain.Read(into)
	if err != nil && err != io.EOF { //nolint:errorlint // Only a bare EOF is the end.
		err = d.codec.explain(err)
	}
	return n, err
}

func (d *decompressing) Close() error {
	_ = d.plain.Close() // It only repeats what Read has reported.
	return nil
}

// Compress fills the file of that name with the plain bytes that write gives.
func Compress(name string, file io.Writer, write func(io.Writer) error) error {
	codec := codecOf(name)
	if codec == nil {
		return write(file)
	}
	compressor, err := codec.compress(file)
	if err != nil {
		return err
	}
	return cmp.Or(write(compressor), compressor.Close())
}
