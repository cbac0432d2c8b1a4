package record

import (
	"math/bits"
	"slices"
)

// appendDigits appends n / 10^scale. Unlike strconv it writes in place, which
// is much of the time that a file of numbers takes to write.
func appendDigits(b []byte, n uint64, scale int) []byte {
	width := max(digitCount(n), scale+1) + min(scale, 1)
	b = slices.Grow(b, width)[:len(b)+width]
	text := b[len(b)-width:]
	i := width - 1
	if scale > 0 {
		for ; i >= width-scale; i-- {
			text[i], n = byte('0'+n%10), n/10
		}
		text[i] = '.'
		i--
	}
	for ; i > 0; i -= 2 {
		pair := n % 100 * 2
		text[i-1], text[i], n = digitPairs[pair], digitPairs[pair+1], n/100
	}
	if i == 0 {
		text[0] = byte('0' + n)
	}
	return b
}

// digitCount is for the magnitude of an int64, and gives none for zero.
func digitCount(n uint64) int {
	count := bits.Len64(n) * 1233 >> 12 // The fraction is about log10(2).
	if count < len(powersOfTen) && n >= uint64(powersOfTen[count]) {
		count++
	}
	return count
}

// digitPairs spells 00 to 99.
var digitPairs = func() (pairs [200]byte) {
	for n := range byte(100) {
		pairs[2*n], pairs[2*n+1] = '0'+n/10, '0'+n%10
	}
	return pairs
}()
