package words_test

import (
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/words"
)

func FuzzValidUTF8(f *testing.F) {
	for _, odd := range []string{"", "ö", "山田", "\U0001F600", "\uFFFD", "\xff", "\xc3", "\xe5\xb1", "\xed\xa0\x80", "\xc0\x80", "ö\x80"} {
		const plain = "0123456789abcdefghijklmnopqrstuvwxyz"
		for before := range len(plain) {
			for after := range 18 {
				f.Add(plain[:before] + odd + plain[:after])
			}
		}
	}
	f.Fuzz(func(t *testing.T, text string) { require.Equal(t, utf8.ValidString(text), words.ValidUTF8(text)) })
}

func FuzzMarks(f *testing.F) {
	f.Add("a,-,\x00\x01\xac,", byte(','))
	f.Add("\x01\x00\x01\x80\x7f\xff  ", byte(0))
	f.Add("\xa7a\xa7\xa6\x27\r\n\x0e", byte(0xa7))
	f.Fuzz(func(t *testing.T, text string, c byte) {
		text += "12345678"
		var equal uint64
		firstEqual, firstBelow := 8, 8
		for i := 7; i >= 0; i-- {
			if equal <<= 1; text[i] == c {
				equal |= 1
			}
			if text[i] == c/2 || text[i] == ',' || text[i] == ' ' {
				firstEqual = i
			}
			if text[i] < c/2 {
				firstBelow = i
			}
		}
		word := words.At(text, 0)
		require.Equal(t, equal, words.Pack(words.Equal(word, words.Ones*uint64(c))))
		require.Equal(t, firstEqual, words.First(words.FirstOf(word, words.Ones*uint64(c/2), words.Ones*',', words.Ones*' ')))
		require.Equal(t, firstBelow, words.First(words.FirstBelow(word, words.Ones*uint64(c/2))))
	})
}
