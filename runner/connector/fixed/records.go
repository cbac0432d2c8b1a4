package fixed

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/file/charset"
	"github.com/tranche-dev/tranche/internal/file/lines"
	"github.com/tranche-dev/tranche/internal/file/textfile"
	"github.com/tranche-dev/tranche/internal/guess"
)

// A record of one length may hold any byte, so it is cut into fields before anything is decoded.
// Each becomes a line of hexadecimal digits, to which all that is known of lines then applies.

// coding is the character set of such records.
type coding struct {
	encoder *charset.Encoder
	decode  func(raw []byte) string
	// raw is the record that was cut last.
	raw []byte
}

func newCoding(name string) (*coding, error) {
	set, err := charset.Find(name)
	if err != nil {
		return nil, err
	}
	encoder, err := charset.NewEncoder(name)
	if err == nil && encoder.IsWide() {
		err = errors.New("recordLength cannot be used with UTF-16")
	}
	return &coding{encoder: encoder, decode: charset.NewDecoder(set)}, err
}

// encode returns nothing for a text that no record can hold.
func (c *coding) encode(text string) []byte {
	raw, _ := c.encoder.Append(nil, []byte(text))
	return raw
}

func (c *coding) bytesOf(line string) []byte {
	c.raw, _ = hex.AppendDecode(c.raw[:0], []byte(strings.TrimSuffix(line, "\n"))) // It was encoded here.
	return c.raw
}

// describe teaches a dialect to see through the hexadecimal digits. Spaces count if they could be a binary number.
func (c *coding) describe(d *lines.Dialect, spacesCount bool) {
	comment, space, starts := d.Comment, hex.EncodeToString(c.encode(" ")), map[string]string{}
	d.Comment = ""
	d.Starts = func(line, prefix string) bool {
		start, known := starts[prefix]
		if !known {
			start = hex.EncodeToString(c.encode(prefix))
			starts[prefix] = start
		}
		return (start != "" || prefix == "") && strings.HasPrefix(line, start)
	}
	d.Blank = func(line string) bool {
		return comment != "" && d.Starts(line, comment) ||
			!spacesCount && strings.HasPrefix(line, space) && strings.Count(line, space) == len(line)/2
	}
	d.Legible = func(line string) string { return c.decode(c.bytesOf(line)) }
}

// splitRecord gives the characters of each column, or its bytes if it holds none.
func (f *file) splitRecord(columns []column, cells []string, line string) ([]string, error) {
	raw := f.coding.bytesOf(line)
	for i := range columns {
		c := &columns[i]
		if !c.digits.IsText() {
			cells = append(cells, string(raw[c.from:c.to]))
			continue
		}
		// What a program never filled in holds COBOL's LOW-VALUES or HIGH-VALUES.
		cell := bytes.TrimRight(raw[c.from:c.to], "\x00")
		if c.isNumber() && isAll(cell, 0xff) {
			cell = nil
		}
		text := f.coding.decode(cell)
		if !f.text.Valid(text) {
			return nil, fmt.Errorf("field %q: %w", c.Name, f.text.Check(text))
		}
		cells = append(cells, text)
	}
	return cells, nil
}

func isAll(raw []byte, b byte) bool { return bytes.Count(raw, []byte{b}) == len(raw) }

// cutRecords gives each record a line of its own.
func cutRecords(o options.FixedReader) func(*textfile.Text, io.Reader) (io.Reader, error) {
	anyBytes := hasUsage(o, options.Packed, options.Binary, options.Float, options.HexFloat)
	return func(text *textfile.Text, content io.Reader) (io.Reader, error) {
		c, err := newCoding(o.Encoding)
		if err != nil {
			return nil, err
		}
		const headBytes = 256 << 10
		r := &records{length: int(o.RecordLength), source: bufio.NewReaderSize(content, max(headBytes, 2*int(o.RecordLength)+16))}
		head, err := r.source.Peek(r.source.Size())
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		size := text.Size()
		if err != nil {
			size = int64(len(head))
		}
		if rest, marked := bytes.CutPrefix(head, []byte("\ufeff")); marked && c.encoder.IsUTF8() {
			_, _ = r.source.Discard(len(head) - len(rest)) // It is in the buffer.
			head, size = rest, size-int64(len(head)-len(rest))
		}
		r.filler = slices.Concat([]byte("\r\n\x1a"), c.encode("\n"), c.encode("\x1a"))
		// A few tiny records of any bytes could seem to have line ends by chance.
		tiny := anyBytes && size >= 0 && size%int64(r.length) == 0 && size < enough*int64(r.length+len("\r\n"))
		for _, end := range [][]byte{[]byte("\r\n"), []byte("\n"), c.encode("\r\n"), c.encode("\n"), c.encode("\u0085")} {
			if !tiny && len(end) > 0 && r.followsEach(end, head) {
				r.end = end
				break
			}
		}
		if wrong := r.checkLines(head); wrong != nil && !anyBytes {
			return nil, wrong
		}
		return r, r.checkSize(size, head, err != nil)
	}
}

// enough is how many records show whether line ends follow them.
const enough = 4

// mostFiller is the length of a line end and the mark with which DOS ends a file.
const mostFiller = 3

// records reads records of one length as lines.
type records struct {
	source *bufio.Reader
	length int
	// end follows each record, in a file that has line ends after all. Filler may follow the last.
	end, filler []byte

	count int64
	line  []byte
	// unread is the end of line.
	unread []byte
	err    error
}

func (r *records) isFiller(rest []byte) bool {
	return len(rest) <= mostFiller && !slices.ContainsFunc(rest, func(b byte) bool { return bytes.IndexByte(r.filler, b) < 0 })
}

// followsEach reports whether a line end follows each of the first records.
func (r *records) followsEach(end, head []byte) bool {
	seen := 0
	for ; seen < enough && len(head) >= r.length+len(end); seen, head = seen+1, head[r.length+len(end):] {
		if !bytes.HasPrefix(head[r.length:], end) {
			return false
		}
	}
	return seen == enough || seen > 0 && (len(head) == r.length || r.isFiller(head) || r.source.Buffered() == r.source.Size())
}

// checkLines refuses plain text whose lines have another length, as it would be cut in the wrong places.
func (r *records) checkLines(head []byte) error {
	if len(r.end) > 0 || slices.ContainsFunc(head, func(b byte) bool { return b < ' ' && !strings.ContainsRune("\r\n\t\x1a", rune(b)) }) {
		return nil
	}
	number := 0
	for line := range bytes.Lines(bytes.TrimRight(head, "\r\n\x1a")) {
		number++
		if bare := bytes.TrimRight(line, "\r\n"); len(bare) < len(line) && len(line) != r.length && len(bare) != r.length {
			return fmt.Errorf("the file has line ends, and line %d has %d bytes, but recordLength is %d; leave it out, and set unit to Bytes",
				number, len(bare), r.length)
		}
	}
	return nil
}

// checkSize spares a file the wrong records that would come before its end. The size is negative if it is unknown.
func (r *records) checkSize(size int64, head []byte, whole bool) error {
	rest := int(size % int64(r.length))
	if len(r.end) == 0 && (rest > mostFiller || whole && !r.isFiller(head[len(head)-rest:])) {
		return r.cutShort(size/int64(r.length)+1, rest)
	}
	return nil
}

func (r *records) cutShort(record int64, length int) error {
	return fmt.Errorf("record %d ends after %d bytes, but recordLength is %d; check it, and that the file is whole and was sent as binary",
		record, length, r.length)
}

func (r *records) Read(into []byte) (n int, _ error) {
	for n < len(into) && (len(r.unread) > 0 || r.next()) {
		copied := copy(into[n:], r.unread)
		n, r.unread = n+copied, r.unread[copied:]
	}
	if n == 0 {
		return 0, r.err
	}
	return n, nil
}

// next reports whether there is another record, and else leaves the reason in err.
func (r *records) next() bool {
	if r.err != nil {
		return false
	}
	raw, err := r.source.Peek(r.length + len(r.end))
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		r.err = err
	case len(raw) < r.length && r.isFiller(raw):
		r.err = io.EOF
	case len(raw) < r.length:
		r.err = r.cutShort(r.count+1, len(raw))
	case !bytes.Equal(raw[r.length:], r.end) && (err == nil || !r.isFiller(raw[r.length:])):
		r.err = fmt.Errorf("record %d is not followed by a line end as the others are, so it does not have %d bytes", r.count+1, r.length)
	default:
		r.line = append(hex.AppendEncode(r.line[:0], raw[:r.length]), '\n')
		r.count, r.unread = r.count+1, r.line
		_, r.err = r.source.Discard(len(raw))
	}
	return r.err == nil
}

var errNoLineEnds = errors.New("the file has no line ends between its records; set recordLength to the bytes of a record")

// checkLineEnds refuses a file whose records would be taken for the unread end of the first.
func checkLineEnds(text *textfile.Text, width int) error {
	ahead := text.Lookahead()
	line, err := ahead.NextLine("")
	if errors.Is(err, textfile.ErrTooLarge) {
		return fmt.Errorf("%w, or %w", err, errNoLineEnds)
	} else if err != nil {
		return nil //nolint:nilerr // It comes again with the first record.
	}
	ahead.Pass(line)
	bare := strings.TrimRight(line, "\r\n")
	if _, err := ahead.NextLine(""); errors.Is(err, io.EOF) && guess.HoldsSeveral(bare, width, bare != line) {
		return errNoLineEnds
	}
	return nil
}
