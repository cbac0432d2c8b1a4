package postgres

import (
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/tranche-dev/tranche/runner/record"
)

// appendText writes a value as the server's input functions read it.
func appendText(b []byte, v record.Value) ([]byte, error) {
	if v.Type() == record.Bytes {
		return hex.AppendEncode(append(b, `\x`...), v.Bytes()), nil
	}
	return appendString(b, v)
}

// appendTimeText agrees with appendDate and appendTimestamp, whatever the session's time zone.
func appendTimeText(b []byte, v record.Value) ([]byte, error) {
	if v.Type() == record.Float {
		return v.AppendText(b), nil // Infinity.
	}
	t := instant(v)
	if t.Year() > 0 {
		return t.AppendFormat(b, "2006-01-02 15:04:05.999999Z07"), nil
	}
	return t.AppendFormat(fmt.Appendf(b, "%04d", 1-t.Year()), "-01-02 15:04:05.999999Z07 BC"), nil
}

// appendArray writes a list, or a JSON array, as an array literal. Any other
// text is taken to be one already.
func appendArray(b []byte, v record.Value) (_ []byte, err error) {
	if kind := v.Type(); kind == record.JSON || kind == record.String && strings.HasPrefix(v.Text(), "[") {
		if decoded, err := record.DecodeJSON(v.Text()); err == nil {
			v = decoded
		}
	}
	if v.Type() != record.List {
		return appendText(b, v)
	}
	b = append(b, '{')
	for i, element := range v.List() {
		if i > 0 {
			b = append(b, ',')
		}
		if b, err = appendElement(b, element); err != nil {
			return b, err
		}
	}
	return append(b, '}'), nil
}

var elementEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func appendElement(b []byte, v record.Value) ([]byte, error) {
	switch v.Type() {
	case record.Null:
		return append(b, "NULL"...), nil
	case record.List:
		return appendArray(b, v)
	default:
		text, err := appendText(nil, v)
		return append(b, `"`+elementEscaper.Replace(string(text))+`"`...), err
	}
}

// appendEscaped writes text as a field of COPY's text format.
func appendEscaped(b, text []byte) []byte {
	for _, c := range text {
		switch c {
		case '\\':
			b = append(b, `\\`...)
		case '\t':
			b = append(b, `\t`...)
		case '\n':
			b = append(b, `\n`...)
		case '\r':
			b = append(b, `\r`...)
		default:
			b = append(b, c)
		}
	}
	return b
}
