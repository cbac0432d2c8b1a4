package exec

import (
	"bytes"
	"log/slog"
	"strings"
)

const (
	maxLine = 16 << 10
	// maxTail leaves room for the rest of a failure's message.
	maxTail = 1500
)

// output logs a stream line by line and keeps its end, in bounded memory.
type output struct {
	log  *slog.Logger
	line []byte
	tail []byte
}

func (o *output) Write(p []byte) (int, error) {
	o.tail = append(o.tail, p...)
	o.tail = o.tail[:copy(o.tail, o.tail[max(len(o.tail)-maxTail, 0):])]
	for piece := range bytes.Lines(p) {
		o.line = append(o.line, piece...)
		if bytes.HasSuffix(piece, []byte("\n")) || len(o.line) >= maxLine {
			o.flush()
		}
	}
	return len(p), nil
}

func (o *output) flush() {
	line := strings.TrimRight(string(o.line), " \r\n")
	o.line = o.line[:0]
	if line != "" {
		o.log.Info(strings.ToValidUTF8(line, "\uFFFD"))
	}
}

// ending is the last lines, as the end of an error's message.
func (o *output) ending() string {
	text := strings.TrimSpace(strings.ToValidUTF8(string(o.tail), ""))
	if _, whole, ok := strings.Cut(text, "\n"); ok && len(o.tail) == maxTail {
		text = whole
	}
	if text == "" {
		return ""
	}
	return "; its standard error ends: " + text
}
