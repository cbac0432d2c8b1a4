package typed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/tranche-dev/tranche/internal/file/filename"
	"github.com/tranche-dev/tranche/internal/guess"
	"github.com/tranche-dev/tranche/internal/scratch"
	"github.com/tranche-dev/tranche/runner/storage"
)

// A file that is compressed as a whole may grow this many times, and by this much in any case.
const maxExpansion, smallFile = 1000, 64 << 20

// content is a file's bytes, to be read by ranges.
type content struct {
	ctx    context.Context //nolint:containedctx // That of the open file, whose methods take none.
	format Format
	raw    storage.Content
	stat   storage.File
	// version is the same only for the same bytes, and zero if there is no telling.
	version uint64
	// plain holds a file that was compressed as a whole.
	plain scratch.File
	// failure is the storage's last error, which a library may have passed off as damage.
	failure error
	closed  bool
}

func openContent(ctx context.Context, in storage.Backend, name string, format Format) (*content, error) {
	const clockTick = 2 * time.Second // A file may change again within one, and keep its times.
	raw, stat, err := in.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	c := &content{ctx: ctx, format: format, raw: raw, stat: stat}
	if proof := (storage.Place{Backend: in, Name: name}).Proof(stat); proof != "" && (stat.Tag != "" || time.Since(stat.Modified) > clockTick) {
		c.version = xxhash.Sum64String(proof + " " + stat.Stamp())
	}
	return c, nil
}

func (c *content) ReadAt(into []byte, offset int64) (n int, err error) {
	var from io.ReaderAt = c.raw
	if c.plain.Size() > 0 {
		from = &c.plain
	}
	if err = c.ctx.Err(); err == nil {
		n, err = from.ReadAt(into, offset)
	}
	if err != nil && err != io.EOF { //nolint:errorlint // A wrapped EOF is a lost connection.
		c.failure = err
	}
	return n, err
}

func (c *content) section() *io.SectionReader {
	return io.NewSectionReader(c, 0, cmp.Or(c.plain.Size(), c.stat.Size))
}

func (c *content) head() (string, error) {
	head := make([]byte, guess.HeadBytes)
	n, err := c.section().ReadAt(head, 0)
	if err == io.EOF {
		err = nil
	}
	return string(head[:n]), err
}

// open reads the file's schema.
func (c *content) open() (table Table, _ error) {
	head, err := c.head()
	// A name such as a.parquet.gzip often tells only of the compression inside.
	if err == nil && !strings.HasPrefix(head, c.format.Magic) && filename.IsCompressed(c.stat.Name) && c.plain.Size() == 0 {
		if err = c.decompress(); err == nil {
			head, err = c.head()
		}
	}
	switch other := guess.Binary([]byte(head)); {
	case err != nil:
		return nil, err
	case strings.HasPrefix(head, c.format.Magic):
	case c.format.Locked != "" && strings.HasPrefix(head, c.format.Locked):
		return nil, fmt.Errorf("the file has %s's own encryption; ask for one without that, which may come in a PGP message", c.format.Name)
	case head == "":
		return nil, errors.New("the file is empty; if it was still arriving, set files.minAge")
	case other != nil:
		return nil, other
	default:
		return nil, fmt.Errorf("this is no %s file; `tranche init` names the reader that it needs", c.format.Name)
	}
	err = c.guard(func() (err error) { table, err = c.format.Open(c.section()); return err })
	return table, err
}

func (c *content) decompress() error {
	plain, err := filename.Decompress(c.stat.Name, c.raw)
	if err != nil {
		return err
	}
	defer func() { _ = plain.Close() }()
	most := max(maxExpansion*c.stat.Size, smallFile)
	n, err := io.Copy(&c.plain, io.LimitReader(plain, most+1))
	if n > most {
		return fmt.Errorf("the file expands to more than the limit of %d times its size; unpack it first", maxExpansion)
	}
	return err
}

// guard calls the format, and says what its errors and its library's panics mean.
func (c *content) guard(call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		if err != nil {
			err = c.explain(err)
		}
	}()
	return call()
}

func (c *content) explain(err error) error {
	_, unsupported := errors.AsType[Unsupported](err)
	switch {
	case c.failure != nil:
		err, c.failure = c.failure, nil
		return err
	case err == io.EOF, unsupported: //nolint:errorlint // Only a bare EOF is the end.
		return err
	}
	// The cause is not wrapped, or one that is an EOF might pass for the end.
	return fmt.Errorf("the %s file is damaged or cut short (%s); have it sent again", c.format.Name, err.Error())
}

// sum describes all of the file. With byTag, a bucket's tag spares downloading it.
func (c *content) sum(ctx context.Context, byTag bool) (uint64, error) {
	if byTag && c.stat.Tag != "" {
		return xxhash.Sum64String(fmt.Sprint(c.stat.Size, " ", c.stat.Tag)), nil
	}
	digest, buffer := xxhash.New(), make([]byte, min(c.stat.Size, 4<<20)+1)
	for file := io.NewSectionReader(c.raw, 0, c.stat.Size); ; {
		n, err := file.Read(buffer)
		_, _ = digest.Write(buffer[:n]) // A hash never fails.
		if err == io.EOF {
			return digest.Sum64(), nil
		} else if err := cmp.Or(err, ctx.Err()); err != nil {
			return 0, err
		}
	}
}

func (c *content) close() error {
	if c.closed {
		return nil
	}
	c.closed = true
	c.plain.Close()
	return c.raw.Close()
}
