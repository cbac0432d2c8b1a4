package csv

import "encoding/binary"

// These treat a uint64 as eight bytes, and answer in the high bit of each.
const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

func wordAt(text string, at int) uint64 { return binary.LittleEndian.Uint64([]byte(text[at : at+8])) }

func zeroBytes(word uint64) uint64 {
	return ^((word&^highBits + (highBits - lowBits)) | word) & highBits
}

func bytesEqual(word uint64, c byte) uint64 { return zeroBytes(word ^ lowBits*uint64(c)) }

// controlBytes finds the bytes below 16, which include both line ends.
func controlBytes(word uint64) uint64 { return zeroBytes(word & (lowBits * 0xf0)) }

// mayHoldSpecials is true at least if a word holds a quote, a line end or the delimiter, which is given in each byte.
func mayHoldSpecials(word, delimiters uint64) bool {
	quotes, delimiters := word^lowBits*'"', word^delimiters
	return ((quotes-lowBits)&^quotes|(delimiters-lowBits)&^delimiters|(word-lowBits*('\r'+1))&^word)&highBits != 0
}
