package textfile

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/internal/file/charset"
	"github.com/tranche-dev/tranche/internal/file/filename"
	"github.com/tranche-dev/tranche/internal/guess"
	"github.com/tranche-dev/tranche/internal/words"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/storage"
)

// MaxRecordBytes is the most text that one record may take up.
const MaxRecordBytes = 16 << 20

// MaxValues is the most values that one nested record may hold, as each takes more memory than its text.
const MaxValues = 250_000

// ErrTooManyValues reports a record beyond [MaxValues].
var ErrTooManyValues = fmt.Errorf("the record holds more than the limit of %d values", MaxValues)

// ErrTooLarge reports a record beyond [MaxRecordBytes].
var ErrTooLarge = fmt.Errorf("the record is larger than the limit of %d MiB", MaxRecordBytes>>20)

// Text is a file's content as UTF-8, without byte order mark or footer.
// Positions count this text, so they hold for any encoding, and declaring the
// right one later keeps a checkpoint valid if it changes nothing before it.
type Text struct {
	*Input
	// Columns are those of the first file of several, if no fields are declared.
	Columns []string
	// Resumed says that records of this file are committed, so it is too late to doubt its layout.
	Resumed bool
	// Unpacked is what [Source.Unpack] made of the file.
	Unpacked Unpacked

	file    storage.File
	read    *countingReader
	closers []io.Closer
	// direct is the file, if the text is its own bytes after that many of a byte order mark.
	direct        io.ReaderAt
	byteOrderMark int64
	// footer holds the trailer, once the text has ended.
	footer *footerless
	// converted names the encoding, unless it is UTF-8.
	converted string
	// unended says that the last line passed had no line end, so more text would have been part of it.
	unended bool
	// noted is what the reader has logged about its files. It is nil in a copy of the text.
	noted map[string]bool
	log   func(level slog.Level, message string)
	// again opens another copy of the text, which logs nothing.
	again func() (*Text, error)
	// currencies are those of the fields, in this file and the step's earlier ones.
	currencies map[string]string
}

// openText opens a file and takes off whatever stands between its bytes and its text.
func openText(ctx context.Context, in storage.Backend, name string, source Source) (*Text, error) {
	raw, file, err := in.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	text := &Text{file: file, read: &countingReader{source: raw}, closers: []io.Closer{raw}}
	text.noted, source.noted = source.noted, nil
	text.log = func(level slog.Level, message string) { runner.Logger(ctx).Log(ctx, level, message, "file", name) }
	text.again = func() (*Text, error) { return openText(ctx, in, name, source) }
	if source.Unpack == nil && !filename.IsCompressed(file.Name) {
		text.direct = raw
	}
	content, err := text.unpack(raw, source)
	if err == nil {
		err = text.decode(bufio.NewReaderSize(content, 64<<10), source)
	}
	if err != nil {
		return nil, runner.At(runner.Location{Source: name}, errors.Join(err, text.Close()))
	}
	return text, nil
}

func (t *Text) unpack(raw io.ReaderAt, source Source) (io.Reader, error) {
	plain, err := filename.Decompress(t.file.Name, t.read)
	if err != nil {
		return nil, err
	}
	t.closers = append(t.closers, plain)
	if source.Unpack == nil {
		return plain, nil
	}
	if t.file.Tag != "" {
		raw = storage.ReadAhead(raw, t.file.Size)
	}
	var file io.Reader = plain
	if !filename.IsCompressed(t.file.Name) {
		file = io.NewSectionReader(raw, 0, t.file.Size)
	}
	unpacked, err := source.Unpack(file)
	if err != nil {
		return nil, err
	}
	t.Unpacked, t.closers = unpacked, append(t.closers, unpacked)
	return unpacked, nil
}

func (t *Text) decode(file *bufio.Reader, source Source) error {
	head, err := file.Peek(guess.HeadBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if kind := guess.Binary(head); kind != nil {
		return kind
	}
	name := source.Encoding
	if name == "" && source.Declares != nil {
		name = source.Declares(head)
	}
	set, err := charset.Find(name)
	if err != nil {
		return err
	}
	if set != encoding.Nop {
		t.converted = name
	}
	var content io.Reader = transform.NewReader(file, unicode.BOMOverride(set.NewDecoder()))
	if source.RecordLength > 0 {
		content = file
	}
	if bytes.HasPrefix(head, []byte("\ufeff")) {
		t.byteOrderMark = int64(len("\ufeff"))
	}
	changed := t.converted != "" || source.RecordLength > 0 || bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff"))
	if source.Recut != nil {
		uncut := bufio.NewReaderSize(content, 64<<10)
		content, err = source.Recut(t, uncut)
		if err != nil {
			return err
		}
		changed = changed || content != io.Reader(uncut)
	}
	if changed {
		t.direct = nil
	}
	t.Input = NewInput(t.withoutFooter(content, source))
	return nil
}

func (t *Text) withoutFooter(content io.Reader, source Source) io.Reader {
	if source.Trailer != nil { // Blank rows, and the mark with which DOS ends a file, may follow it.
		t.footer = &footerless{source: content, lines: source.FooterLines + 1, blank: spaces + ",;|\x1a"}
		return t.footer
	} else if source.FooterLines > 0 {
		return &footerless{source: content, lines: source.FooterLines, blank: spaces}
	}
	return content
}

// ShareCurrencies holds the fields of a layout to the currencies that they had in the step's earlier files.
func (t *Text) ShareCurrencies(layout string, fields []fieldspec.Field) {
	if t.currencies == nil {
		t.currencies = map[string]string{}
	}
	for i := range fields {
		key := layout + "/" + fields[i].Name
		fields[i].ShareCurrency(t.currencies[key], func(currency string) { t.currencies[key] = currency })
	}
}

// Size returns how many bytes the text is made from, or -1 if only reading them can tell.
func (t *Text) Size() int64 {
	if t.Unpacked != nil || filename.IsCompressed(t.file.Name) {
		return -1
	}
	return t.file.Size
}

// Close closes the file.
func (t *Text) Close() (err error) {
	for _, closer := range slices.Backward(t.closers) {
		err = errors.Join(err, closer.Close())
	}
	t.closers = nil
	return err
}

// CheckEncoding returns an error unless name is empty or a known character set.
func CheckEncoding(name string) error {
	_, err := charset.Find(name)
	return err
}

// Valid reports whether a part of the text was decoded without loss.
func (t *Text) Valid(part string) bool {
	if t.converted != "" {
		return !strings.ContainsRune(part, utf8.RuneError)
	}
	return words.ValidUTF8(part)
}

// Check is [Text.Valid] with an error that shows the value and names the option.
func (t *Text) Check(value string) error {
	if t.Valid(value) {
		return nil
	}
	// Of a long text, the part worth showing is the word or so before the fault.
	const shownBefore = 40
	if fault := strings.IndexRune(value, utf8.RuneError); fault > shownBefore {
		value = strings.ToValidUTF8(value[fault-shownBefore:fault], "") + value[fault:]
	}
	return &EncodingError{excerpt.Quote(strings.TrimRight(value, "\r\n")), t.converted}
}

// EncodingError says that a file is not in the character set that it is read in.
type EncodingError struct{ shown, charset string }

func (e *EncodingError) Error() string {
	if e.charset != "" {
		return fmt.Sprintf("%s holds bytes that %s does not have; set encoding to the file's character set", e.shown, e.charset)
	}
	return e.shown + " is not UTF-8; set encoding to the file's character set, such as windows-1252"
}

// More widens a window that does not hold a whole record yet.
func (t *Text) More() error {
	if len(t.Window()) > MaxRecordBytes {
		return ErrTooLarge
	}
	if 2*len(t.Window()) >= MaxRecordBytes {
		return t.GrowTo(MaxRecordBytes + 1)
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

// Lookahead returns a text that begins where this one stands, and consumes nothing of it.
func (t *Text) Lookahead() *Text {
	return &Text{Input: NewInput(&lookahead{text: t}), converted: t.converted}
}

type lookahead struct {
	text   *Text
	offset int
}

func (l *lookahead) Read(into []byte) (int, error) {
	for l.offset == len(l.text.Window()) {
		if l.text.Ended() {
			return 0, io.EOF
		}
		if err := l.text.More(); err != nil {
			return 0, err
		}
	}
	n := copy(into, l.text.Window()[l.offset:])
	l.offset += n
	return n, nil
}

// NextLine passes over blank lines and comments, and returns the next other
// line without consuming it, or io.EOF.
func (t *Text) NextLine(comment string) (string, error) {
	for {
		line, err := t.PeekLine()
		switch {
		case err != nil:
			return "", err
		case line == "":
			return "", io.EOF
		case len(line) > MaxRecordBytes:
			return "", ErrTooLarge
		case !IsFiller(line, comment):
			return line, nil
		}
		t.Pass(line)
	}
}

// IsFiller reports whether a line is blank, a comment, or the mark with which DOS ends a file.
func IsFiller(line, comment string) bool {
	if comment != "" && strings.HasPrefix(line, comment) {
		return true
	} else if line != "" && ' ' < line[0] && line[0] < utf8.RuneSelf {
		return false
	}
	rest := strings.TrimSpace(line)
	return rest == "" || rest == "\x1a"
}

// Skip is [Text.Pass] for a format in which a line end does not end a record.
func (t *Text) Skip(part string) { t.Consume(len(part), CountLineEnds(part)) }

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

// Progress estimates how many of the file's bytes the consumed text came from.
func (t *Text) Progress() int64 {
	if t.Unpacked != nil {
		return int64(t.Unpacked.Share() * float64(t.file.Size))
	}
	unread := int64(len(t.Window()))
	if unread == 0 {
		return t.read.count
	}
	return int64(float64(t.read.count) * float64(t.Offset()) / float64(t.Offset()+unread))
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

// Note logs something about the file, unless the reader has said the same of another.
func (t *Text) Note(level slog.Level, message, detail string) {
	const most = 100
	if t.noted != nil && !t.noted[message+detail] && len(t.noted) < most {
		t.noted[message+detail] = true
		t.log(level, message+": "+detail)
	}
}

// NoteUnread logs the columns that no field reads, among which a new one would be.
func (t *Text) NoteUnread(columns []string) {
	if len(columns) > 0 {
		t.Note(slog.LevelInfo, "the file has columns that no field reads", excerpt.QuoteAll(columns))
	}
}

// Sample returns the lines that [Text.NextLine] will, up to [SampleRows], with their numbers and without cells.
func (t *Text) Sample(comment string) (rows []guess.Row, _ error) {
	for ahead := t.Lookahead(); len(rows) < SampleRows && ahead.Offset() < MaxRecordBytes/4; {
		line, err := ahead.NextLine(comment)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return rows, err
		}
		rows = append(rows, guess.Row{Raw: line, Line: t.Line() + ahead.Line() - 1})
		ahead.Pass(line)
	}
	return rows, nil
}

// ByteWidth returns a function that tells how many bytes a character has in the file.
// For UTF-16, whose columns are never counted so, it goes by UTF-8.
func (t *Text) ByteWidth() func(rune) int {
	set, _ := charset.Find(t.converted) // The text was opened with it.
	encoder, widths := set.NewEncoder(), map[rune]int{}
	if letter, _ := encoder.String("a"); t.converted == "" || len(letter) != 1 {
		return utf8.RuneLen
	}
	return func(c rune) int {
		if widths[c] == 0 {
			encoded, _ := encoder.String(string(c))
			widths[c] = max(len(encoded), 1)
		}
		return widths[c]
	}
}
