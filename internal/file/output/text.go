package output

import (
	"context"
	"errors"
	"fmt"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/file/charset"
	"github.com/tranche-dev/tranche/runner"
)

// Text is how the lines of a format become bytes.
type Text struct {
	*charset.Encoder
	// LineEnd is for the format to use, since only that can tell the end of a line from a break inside a value.
	LineEnd string

	mark []byte
}

// NewText checks the options of a writer of text.
func NewText(o options.TextOutput) (*Text, error) {
	encoder, err := charset.NewEncoder(o.Encoding)
	if err != nil {
		return nil, err
	}
	end, known := map[string]string{"": "\n", options.LF: "\n", options.CRLF: "\r\n", options.NoLineEnd: ""}[o.LineEnd]
	if !known {
		return nil, fmt.Errorf("lineEnd is LF, CRLF or None, not %q", o.LineEnd)
	}
	text := &Text{Encoder: encoder, LineEnd: end}
	if !o.ByteOrderMark && !encoder.NeedsMark {
		return text, nil
	}
	text.mark, err = encoder.Append(nil, []byte("\ufeff"))
	if err != nil {
		return nil, errors.New("byteOrderMark needs the encoding UTF-8 or UTF-16")
	}
	return text, nil
}

// Begin returns a header, which may be nil, after the byte order mark if there is one.
func (t *Text) Begin(header Render) Render { return Around(string(t.mark), header, "") }

// Encode has a layout that makes UTF-8 write this text instead.
func Encode[T any](layout *Layout[T], t *Text) {
	if !t.IsUTF8() {
		item := layout.Item
		var plain []byte
		layout.Item = func(ctx context.Context, to []byte, next T) (_ []byte, err error) {
			plain, err = item(ctx, plain[:0], next)
			if err != nil {
				return nil, err
			}
			to, err = t.Append(to, plain)
			return to, runner.BadItem(err)
		}
		layout.Header, layout.Footer = t.encoded(layout.Header), t.encoded(layout.Footer)
	}
	layout.Header = t.Begin(layout.Header)
}

func (t *Text) encoded(part Render) Render {
	if part == nil {
		return nil
	}
	return func(ctx context.Context) ([]byte, error) {
		plain, err := part(ctx)
		if err != nil {
			return nil, err
		}
		return t.Append(nil, plain)
	}
}
