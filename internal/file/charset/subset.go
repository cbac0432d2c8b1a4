package charset

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding"
)

// The library's East Asian sets are those of browsers, with rows that vendors have added and that a recipient may not read.
// These say whether the bytes of a character outside ASCII lie in the standard's own rows.
var standardRows = map[string]func(b []byte) bool{
	"Shift_JIS":   func(b []byte) bool { return b[0] != 0x87 && b[0] <= 0xea },
	"EUC-JP":      func(b []byte) bool { return b[0] != 0xad && b[0] <= 0xf4 },
	"ISO-2022-JP": func(b []byte) bool { return b[2] == 'B' && b[3] != 0x2d && b[3] <= 0x74 }, // After an escape sequence.
	"EUC-KR":      func(b []byte) bool { return b[0] >= 0xa1 && b[1] >= 0xa1 },
	"GBK":         func(b []byte) bool { return b[0] >= 0xa1 && b[0] <= 0xf7 && b[1] >= 0xa1 }, // As GB 2312.
	"Big5": func(b []byte) bool {
		code := string(b)
		return "\xa1\x40" <= code && code <= "\xa3\xbf" || "\xa4\x40" <= code && code <= "\xc6\x7e" || "\xc9\x40" <= code && code <= "\xf9\xd5"
	},
}

// largerSets are the names that ask for those additions.
var largerSets = []string{"windows-31j", "ms932", "windows-949", "gbk", "x-gbk", "cp936", "ms936", "windows-936", "big5-hkscs"}

// subset is the part of one of the library's sets that a name means.
type subset struct {
	encoder *encoding.Encoder
	inRows  func([]byte) bool
	known   map[rune]bool
}

func subsetOf(set encoding.Encoding, name, label string) *subset {
	if standardRows[name] == nil || slices.Contains(largerSets, label) {
		return nil
	}
	return &subset{set.NewEncoder(), standardRows[name], map[rune]bool{}}
}

// span returns how many bytes at the start of a text are within the subset. A nil one has all.
func (s *subset) span(text []byte) int {
	if s != nil {
		if at := bytes.IndexFunc(text, s.lacks); at >= 0 {
			return at
		}
	}
	return len(text)
}

func (s *subset) lacks(c rune) bool {
	if c < utf8.RuneSelf {
		return false
	}
	has, known := s.known[c]
	if !known {
		encoded, err := s.encoder.Bytes(utf8.AppendRune(nil, c))
		has = err == nil && s.inRows(encoded)
		s.known[c] = has
	}
	return !has
}
