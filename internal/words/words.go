// Package words looks at eight bytes of a text at once. A mark is the high bit of one of them.
package words

import (
	"math/bits"
	"unicode/utf8"
)

// Ones times a byte is eight of that byte.
const Ones = 0x0101010101010101

const highs = Ones << 7

// At returns the eight bytes from a place on, with the first as the lowest.
func At(text string, at int) uint64 {
	b := text[at : at+8] // The compiler makes one load of this.
	return uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
		uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
}

// Equal marks all the bytes in which two words agree.
func Equal(a, b uint64) uint64 {
	differ := a ^ b
	return ^((differ&^highs + (highs - Ones)) | differ) & highs
}

// FirstOf marks the first byte that one of three words has too, each of which is eight times a byte of ASCII.
// Any mark after that may be false, as a subtraction borrows from there.
func FirstOf(word, a, b, c uint64) uint64 {
	return ((word ^ a - Ones) | (word ^ b - Ones) | (word ^ c - Ones)) &^ word & highs
}

// FirstBelow is [FirstOf] for the bytes below one of ASCII.
func FirstBelow(word, limits uint64) uint64 { return (word - limits) &^ word & highs }

// NotASCII marks the bytes from 128 on.
func NotASCII(word uint64) uint64 { return word & highs }

// First returns the place of the first mark, or 8.
func First(marks uint64) int { return bits.TrailingZeros64(marks) >> 3 }

// Pack returns the marks as the lowest eight bits.
func Pack(marks uint64) uint64 { return marks * 0x0002040810204081 >> 56 }

// ValidUTF8 is [utf8.ValidString], but quicker for short text with a few accents.
func ValidUTF8(text string) bool {
	if len(text) < 8 {
		return utf8.ValidString(text)
	}
	for at, last := 0, len(text)-8; at < len(text); {
		for at+8 <= last && NotASCII(At(text, at)|At(text, at+8)) == 0 {
			at += 16
		}
		if at == len(text) {
			break
		}
		from := min(at, last)
		marks := NotASCII(At(text, from)) >> (8 * (at - from) & 63)
		if marks == 0 {
			at += 8
			continue
		}
		for at += First(marks); at < len(text) && text[at] >= utf8.RuneSelf; {
			_, size := utf8.DecodeRuneInString(text[at:])
			if size == 1 {
				return false
			}
			at += size
		}
	}
	return true
}
