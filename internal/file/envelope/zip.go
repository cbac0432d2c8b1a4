package envelope

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress/flate"

	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/internal/file/filename"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/storage"
)

const (
	maxEntries = 10_000
	// maxDirectory bounds the list of entries, which the library reads whole.
	maxDirectory = 8 << 20
	// encryptedFlag is set for an entry with a password.
	encryptedFlag = 1
)

var errEntries = fmt.Errorf("the zip archive has more than the limit of %d entries, or of %d MiB for their list; have it sent in parts",
	maxEntries, maxDirectory>>20)

// Archive is an open zip file.
type Archive struct {
	file storage.File
	// Entries are its files in the order of their names, without folders and without what systems add to them.
	Entries []Entry
}

// Entry is a file in an archive.
type Entry struct {
	Name string
	zip  *zip.File
}

// Size is that of the unpacked entry.
func (e Entry) Size() int64 { return int64(min(e.zip.UncompressedSize64, 1<<48)) }

// Sum describes the names and contents of entries.
func Sum(entries []Entry) (sum uint64) {
	for _, entry := range entries {
		sum = entry.AddTo(sum)
	}
	return sum
}

// AddTo returns the [Sum] of some entries followed by this one.
func (e Entry) AddTo(sum uint64) uint64 {
	text := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, sum), e.zip.UncompressedSize64)
	return xxhash.Sum64(append(binary.BigEndian.AppendUint32(text, e.zip.CRC32), e.Name...))
}

// metered stops the library once it has read too much.
type metered struct {
	io.ReaderAt
	left int64
}

func (m *metered) ReadAt(into []byte, offset int64) (int, error) {
	if m.left -= int64(len(into)); m.left < 0 {
		return 0, errEntries
	}
	return m.ReaderAt.ReadAt(into, offset)
}

// OpenZip reads an archive's list of entries.
func OpenZip(content io.ReaderAt, file storage.File) (*Archive, error) {
	source := &metered{storage.ReadAhead(content, file.Size), maxDirectory}
	reader, err := zip.NewReader(source, file.Size)
	source.left = 1<<63 - 1
	switch {
	case errors.Is(err, zip.ErrInsecurePath): // No entry's name is ever a path on disk.
	case isOurs(err), errors.Is(err, errEntries):
		return nil, err
	case err != nil:
		return nil, errors.New("this is no zip archive, or one that is cut short; if the file was still arriving, set files.minAge")
	}
	if len(reader.File) > maxEntries {
		return nil, errEntries
	}
	if err := checkAlone(source, file.Size); err != nil {
		return nil, err
	}
	reader.RegisterDecompressor(zip.Deflate, flate.NewReader)
	archive := &Archive{file: file}
	for _, entry := range reader.File {
		name := strings.ToValidUTF8(strings.ReplaceAll(entry.Name, `\`, "/"), "\uFFFD")
		if entry.Mode().IsDir() || strings.HasSuffix(name, "/") {
			continue
		}
		if name = path.Clean("/" + name)[1:]; !isClutter(name) {
			archive.Entries = append(archive.Entries, Entry{name, entry})
		}
	}
	slices.SortStableFunc(archive.Entries, func(a, b Entry) int { return cmp.Compare(a.Name, b.Name) })
	return archive, nil
}

// checkAlone refuses archives in a row, as an upload that was appended leaves them. The library would read only one.
func checkAlone(content io.ReaderAt, size int64) error {
	const endSize, locatorSize, end64Size, longestComment = 22, 20, 56, 1 << 16
	read := func(at, length int64) ([]byte, error) { return io.ReadAll(io.NewSectionReader(content, at, length)) }
	from := max(size-locatorSize-endSize-longestComment, 0)
	tail, err := read(from, size-from)
	end := bytes.LastIndex(tail[:max(len(tail)-endSize+4, 0)], []byte("PK\x05\x06"))
	if err != nil || end < 0 {
		return err
	}
	// Offsets count from the last archive's start.
	start := from + int64(end) - int64(binary.LittleEndian.Uint32(tail[end+12:])) - int64(binary.LittleEndian.Uint32(tail[end+16:]))
	if locator := tail[max(end-locatorSize, 0):]; bytes.HasPrefix(locator, []byte("PK\x06\x07")) {
		start = from + int64(end) - locatorSize - end64Size - int64(binary.LittleEndian.Uint64(locator[8:]))
	}
	if start <= 0 {
		return nil
	}
	for _, at := range []int64{0, start} { // A program that unpacks the archive may come before it.
		if head, err := read(at, 4); err != nil || string(head) != "PK\x03\x04" {
			return err
		}
	}
	return errors.New("the file holds one zip archive after another, as if an upload was appended; have each sent in a file of its own")
}

func isClutter(name string) bool {
	base := strings.ToLower(path.Base(name))
	return strings.HasPrefix(name, "__MACOSX/") || strings.HasPrefix(base, "._") ||
		slices.Contains([]string{".ds_store", "thumbs.db", "desktop.ini"}, base)
}

// IsDocument reports whether the archive is an Office document, such as a workbook.
func (a *Archive) IsDocument() bool {
	return slices.ContainsFunc(a.Entries, func(entry Entry) bool { return entry.Name == "[Content_Types].xml" })
}

// Choose keeps the entries that a pattern matches, or without one all, and refuses them unless they can be read.
// A pattern without a slash matches in every folder.
func (a *Archive) Choose(pattern storage.Path, budget Budget) error {
	all := a.Entries
	if len(all) == 0 {
		return errors.New("the zip archive holds no file")
	}
	if pattern != nil {
		matcher, err := pattern.Under(strings.TrimSuffix("/"+pattern.Folder(), "/"))
		if err != nil {
			return fmt.Errorf("entries: %w", err)
		}
		anywhere := !strings.Contains(pattern.String(), "/")
		a.Entries = slices.DeleteFunc(slices.Clone(all), func(entry Entry) bool {
			return !matcher.Matches("/"+entry.Name) && (!anywhere || !matcher.Matches("/"+path.Base(entry.Name)))
		})
		if len(a.Entries) == 0 {
			return fmt.Errorf("no entry matches %s; the archive holds %s", pattern, Names(all))
		}
	}
	for i, entry := range a.Entries {
		if err := entry.checkReadable(); err != nil {
			return a.at(entry, err)
		}
		// Names in another encoding may only look the same.
		if i > 0 && entry.Name == a.Entries[i-1].Name && (utf8.ValidString(entry.zip.Name) || entry.zip.Name == a.Entries[i-1].zip.Name) {
			return a.at(entry, errors.New("the archive has two entries of this name, and one may be meant to replace the other; have it packed anew"))
		}
		if budget -= Budget(entry.Size()); budget < 0 {
			return errExpansion // The library holds each entry to the size that it declares.
		}
	}
	return nil
}

func (e Entry) checkReadable() error {
	switch {
	case e.zip.Flags&encryptedFlag != 0:
		return errors.New("the entry has a password, which is not supported; have it sent without one, encrypted with PGP")
	case e.zip.Method != zip.Store && e.zip.Method != zip.Deflate:
		return fmt.Errorf("the entry is packed by method %d, such as Deflate64 or LZMA; have it packed with Deflate", e.zip.Method)
	case e.zip.Mode()&fs.ModeSymlink != 0: // What was piped into zip is marked as a pipe, and is a file.
		return errors.New("the entry is a link, not a file; leave it out with entries")
	case filename.IsZip(e.Name):
		return errors.New("an archive within an archive is not read; leave it out with entries, or have it sent by itself")
	}
	return nil
}

// Names lists the first few entries for a message.
func Names(entries []Entry) string {
	const most = 8
	var names []string
	for _, entry := range entries[:min(len(entries), most)] {
		names = append(names, excerpt.Quote(entry.Name))
	}
	if len(entries) > most {
		names = append(names, fmt.Sprintf("and %d more", len(entries)-most))
	}
	return strings.Join(names, ", ")
}

func (a *Archive) nameOf(entry Entry) string { return a.file.Name + "/" + entry.Name }

func (a *Archive) at(entry Entry, err error) error {
	return runner.At(runner.Location{Source: a.nameOf(entry)}, err)
}

// Check unpacks every entry, since its checksum is known only at its end.
func (a *Archive) Check(ctx context.Context) error {
	for _, entry := range a.Entries {
		content, err := entry.open()
		if err == nil {
			_, err = io.Copy(io.Discard, &watched{ctx: ctx, source: content})
			err = cmp.Or(err, content.Close())
		}
		if err != nil {
			return a.at(entry, err)
		}
	}
	return nil
}

// Open returns an entry as a file, which is named as if the archive were a folder.
func (a *Archive) Open(entry Entry) *Held {
	return newHeld(a.file, a.nameOf(entry), entry.Size(), entry.open)
}

func (e Entry) open() (io.ReadCloser, error) {
	content, err := e.zip.Open()
	if err != nil {
		return nil, explainEntry(err)
	}
	return entryReader{content}, nil
}

func explainEntry(err error) error {
	if err == nil || err == io.EOF || isOurs(err) { //nolint:errorlint // Only a bare EOF is the end.
		return err
	}
	return fmt.Errorf("the zip archive is damaged (%s); have it sent again", strings.TrimPrefix(err.Error(), "zip: "))
}

type entryReader struct{ io.ReadCloser }

func (r entryReader) Read(into []byte) (int, error) {
	n, err := r.ReadCloser.Read(into)
	return n, explainEntry(err)
}

func (r entryReader) Close() error {
	_ = r.ReadCloser.Close() // It only repeats what Read has reported.
	return nil
}

// Unpacked returns what a [Wrapper] without PGP has put in the file of that name. Closing it leaves the file open.
func Unpacked(name string, content storage.Content, size int64) (io.ReadCloser, error) {
	if filename.IsZip(name) {
		archive, err := OpenZip(content, storage.File{Name: name, Size: size})
		if isOurs(err) {
			return nil, err
		} else if err == nil && len(archive.Entries) == 1 {
			return archive.Entries[0].open()
		}
	}
	return filename.Decompress(name, content)
}
