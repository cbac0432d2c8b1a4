package envelope

import (
	"bufio"
	"bytes"
	"io"

	openpgp "github.com/ProtonMail/go-crypto/openpgp/v2"
)

// body returns what a message holds. Text mode has turned each LF into CRLF, also within a value, and that is undone as gpg does.
func body(message *openpgp.MessageDetails) io.Reader {
	if message.LiteralData.IsBinary {
		return message.UnverifiedBody
	}
	return &textMode{from: bufio.NewReaderSize(&sticky{source: message.UnverifiedBody}, 64<<10)}
}

// sticky repeats its source's error, which a [bufio.Reader] gives only once, even to a peek.
type sticky struct {
	source io.Reader
	err    error
}

func (s *sticky) Read(into []byte) (n int, _ error) {
	if s.err == nil {
		n, s.err = s.source.Read(into)
	}
	return n, s.err
}

type textMode struct {
	from              *bufio.Reader
	judged, converted bool
}

func (t *textMode) Read(into []byte) (int, error) {
	crlf := []byte("\r\n")
	if !t.judged { // Some libraries mark any file as text, and leave its bytes as they are.
		head, _ := t.from.Peek(t.from.Size())
		t.judged, t.converted = true, bytes.IndexByte(head, 0) < 0 && bytes.Count(head, crlf) == bytes.Count(head, crlf[1:])
	}
	n, err := t.from.Read(into)
	if !t.converted {
		return n, err
	}
	n = copy(into, bytes.ReplaceAll(into[:n], crlf, crlf[1:]))
	if next, _ := t.from.Peek(1); n > 0 && into[n-1] == '\r' && string(next) == "\n" {
		into[n-1], _ = t.from.ReadByte()
	}
	return n, err
}
