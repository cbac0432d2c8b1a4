package format

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tranche-dev/tranche/runner/storage"
)

// MaxRecordBytes is the most text that one record may take up.
const MaxRecordBytes = 16 << 20

// ErrTooLarge reports a record beyond [MaxRecordBytes].
var ErrTooLarge = fmt.Errorf("the record is larger than the limit of %d MiB", MaxRecordBytes>>20)

// Text is a file's content as UTF-8, without byte order mark or footer.
// Positions count this text, so they hold for any encoding, and declaring the
// right one later keeps a checkpoint valid if it changes nothing before it.
type Text struct {
	*storage.Input
	file *countingReader
	// converted names the encoding, unless it is UTF-8.
	converted string
	// unended says that the last line passed had no line end, so more text would have been part of it.
	unended bool
}

func newText(file io.Reader, source Source) (*Text, error) {
	charset, err := charsetOf(source.Encoding)
	if err != nil {
		return nil, err
	}
	text := &Text{file: &countingReader{source: bufio.NewReaderSize(file, 64<<10)}}
	if charset != encoding.Nop {
		text.converted = source.Encoding
	}
	var content io.Reader = transform.NewReader(text.file, unicode.BOMOverride(charset.NewDecoder()))
	if source.FooterLines > 0 {
		content = &footerless{source: content, lines: source.FooterLines}
	}
	text.Input = storage.NewInput(content)
	return text, nil
}

// CheckEncoding returns an error unless name is empty or a known character set.
func CheckEncoding(name string) error {
	_, err := charsetOf(name)
	return err
}

func charsetOf(name string) (encoding.Encoding, error) {
	label := strings.Replace(strings.ToLower(name), "latin-", "latin", 1)
	charset, _ := ianaindex.IANA.Encoding(label)
	if charset == nil {
		charset, _ = htmlindex.Get(label) // Knows the everyday names, such as cp1252.
	}
	switch {
	case name == "" || charset == unicode.UTF8:
		return encoding.Nop, nil // A UTF-8 decoder would hide the bytes that Check reports.
	case charset == nil || charset == encoding.Replacement:
		return nil, fmt.Errorf("unknown encoding %q; use a name such as utf-8, utf-16le, windows-1252, iso-8859-1 or shift_jis", name)
	}
	return charset, nil
}

// Valid reports whether a part of the text was decoded without loss.
func (t *Text) Valid(part string) bool {
	if t.converted != "" {
		return !strings.ContainsRune(part, utf8.RuneError)
	}
	return utf8.ValidString(part)
}

// Check is [Text.Valid] with an error that shows the value and names the option.
func (t *Text) Check(value string) error {
	switch {
	case t.Valid(value):
		return nil
	case t.converted != "":
		return fmt.Errorf("%s holds bytes that %s does not have; set encoding to the file's character set", Quote(value), t.converted)
	}
	return fmt.Errorf("%s is not UTF-8; set encoding to the file's character set, such as windows-1252", Quote(value))
}

// More widens a window that does not hold a whole record yet.
func (t *Text) More() error {
	if len(t.Window()) > MaxRecordBytes {
		return ErrTooLarge
	}
	return t.Grow()
}

// PeekLine returns the next physical line with its line end, or "" at the end.
func (t *Text) PeekLine() (string, error) {
	for {
		if line, whole := FirstLine(t.Window(), t.Ended()); whole {
			return line, nil
		}
		if err := t.More(); err != nil {
			return "", err
		}
	}
}

// Pass consumes a part of the text with which the window starts.
func (t *Text) Pass(part string) { t.PassLines(part, CountLineEnds(part)) }

// PassLines is [Text.Pass] for a caller that has counted the line ends in part.
func (t *Text) PassLines(part string, lineEnds int) {
	t.Consume(len(part), lineEnds)
	if last := len(part) - 1; last >= 0 {
		t.unended = part[last] != '\n' && part[last] != '\r'
	}
}

// resume moves to a saved position, or returns [storage.ErrChanged].
func (t *Text) resume(ctx context.Context, position storage.Position, unended bool) error {
	if err := t.SkipTo(ctx, position); err != nil {
		return err
	}
	if t.unended = unended; !unended {
		return nil
	}
	rest, err := t.PeekLine()
	if strings.TrimRight(rest, "\r\n") != "" {
		return storage.ErrChanged
	}
	return err
}

// SkipLines consumes up to n physical lines.
func (t *Text) SkipLines(n int) error {
	for ; n > 0; n-- {
		line, err := t.PeekLine()
		if line == "" {
			return err
		}
		t.Pass(line)
	}
	return nil
}

// progress estimates how many of the file's bytes the consumed text came from.
func (t *Text) progress() int64 {
	unread := int64(len(t.Window()))
	if unread == 0 {
		return t.file.count
	}
	return int64(float64(t.file.count) * float64(t.Offset()) / float64(t.Offset()+unread))
}

type countingReader struct {
	source io.Reader
	count  int64
}

func (r *countingReader) Read(into []byte) (int, error) {
	n, err := r.source.Read(into)
	r.count += int64(n)
	return n, err
}

// Quote shows a value in a message, without letting a long one drown it.
func Quote(value string) string {
	const longest = 80
	if utf8.RuneCountInString(value) > longest {
		return fmt.Sprintf("%.*q…", longest, value)
	}
	return fmt.Sprintf("%q", value)
}
