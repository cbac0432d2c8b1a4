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
	tail []string
	size int
}

func (o *output) Write(p []byte) (int, error) {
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
	if line == "" {
		return
	}
	o.log.Info(strings.ToValidUTF8(line, "\uFFFD"))
	line = strings.ToValidUTF8(line[max(len(line)-maxTail, 0):], "")
	o.tail, o.size = append(o.tail, line), o.size+len(line)+1
	for o.size > maxTail && len(o.tail) > 1 {
		o.tail, o.size = o.tail[1:], o.size-len(o.tail[0])-1
	}
}

// ending is the last lines, as the end of an error's message.
func (o *output) ending() string {
	if len(o.tail) == 0 {
		return ""
	}
	return "; its standard error ends: " + strings.Join(o.tail, "\n")
}
