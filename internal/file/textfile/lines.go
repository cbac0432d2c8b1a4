package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// FirstLine returns text up to and including its first LF, CRLF or CR. The
// line is not whole if more text could extend it.
func FirstLine(text string, ended bool) (line string, whole bool) {
	end := lineEnd(text)
	switch {
	case end < 0 || text[end:] == "\r":
		return text, ended
	case strings.HasPrefix(text[end:], "\r\n"):
		return text[:end+2], true
	}
	return text[:end+1], true
}

// lineEnd is strings.IndexAny for CR and LF, at the speed of strings.IndexByte.
// It goes by blocks, or a file with only one of the two would be searched to its end each time.
func lineEnd(text string) int {
	const block = 256
	for at := 0; at < len(text); at += block {
		part := text[at:min(at+block, len(text))]
		end := strings.IndexByte(part, '\n')
		if end >= 0 {
			part = part[:end]
		}
		if cr := strings.IndexByte(part, '\r'); cr >= 0 {
			return at + cr
		} else if end >= 0 {
			return at + end
		}
	}
	return -1
}

// CountLineEnds counts each LF, CRLF and CR once.
func CountLineEnds(text string) int {
	count := strings.Count(text, "\n")
	if returns := strings.Count(text, "\r"); returns > 0 {
		count += returns - strings.Count(text, "\r\n")
	}
	return count
}

const spaces = " \t\r\n"

// footerless holds back the last lines of its source, and drops them at the end.
type footerless struct {
	source io.Reader
	lines  int
	// blank is what the lines after them may hold.
	blank string
	held  []byte
	// free is how much of held is known to lie before the footer.
	free  int
	ended bool
}

func (f *footerless) Read(into []byte) (int, error) {
	for f.free == 0 {
		if f.ended {
			return 0, io.EOF
		}
		if err := f.fill(); err != nil {
			return 0, err
		}
	}
	n := copy(into, f.held[:f.free])
	f.held, f.free = f.held[n:], f.free-n
	return n, nil
}

func (f *footerless) fill() error {
	if len(f.held) > MaxRecordBytes {
		return fmt.Errorf("footerLines: %w", ErrTooLarge)
	}
	size := int64(max(64<<10, len(f.held)))
	buffer := bytes.NewBuffer(slices.Grow(f.held, int(size)+bytes.MinRead))
	_, err := io.CopyN(buffer, f.source, size)
	f.held = buffer.Bytes()
	f.free = footerStart(f.held, f.lines, f.blank)
	f.ended = errors.Is(err, io.EOF)
	if f.ended {
		return nil
	}
	return err
}

// footerStart returns where the last lines of text begin, ignoring blank ones after them.
func footerStart(text []byte, lines int, blank string) int {
	text = bytes.TrimRight(text, blank)
	for {
		end := bytes.LastIndexAny(text, "\r\n")
		lines--
		if lines == 0 || end < 0 {
			return end + 1
		}
		if text[end] == '\n' && end > 0 && text[end-1] == '\r' {
			end--
		}
		text = text[:end]
	}
}

var nextLine = []byte("\u0085")

// MainframeLines is a [Source.Recut] for text whose lines end as EBCDIC's do, with the character NEL.
func MainframeLines(_ *Text, content io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(content, 64<<10)
	head, err := buffered.Peek(buffered.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if bytes.ContainsAny(head, "\r\n") || !bytes.Contains(head, nextLine) {
		return buffered, nil
	}
	return &nextLines{buffered}, nil
}

// nextLines replaces each NEL by a line feed.
type nextLines struct{ source *bufio.Reader }

func (r *nextLines) Read(into []byte) (int, error) {
	n, err := r.source.Read(into)
	if n > 0 && into[n-1] == nextLine[0] && err == nil {
		var next []byte
		next, err = r.source.Peek(1)
		if len(next) == 1 && next[0] == nextLine[1] {
			into[n-1] = '\n'
			_, err = r.source.Discard(1)
		}
	}
	return copy(into, bytes.ReplaceAll(into[:n], nextLine, []byte("\n"))), err
}
