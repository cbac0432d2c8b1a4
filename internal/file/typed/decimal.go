package typed

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"

	"github.com/tranche-dev/tranche/runner/record"
)

var powersOfTen = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// isWithin is a quick test that a decimal needs no more than so many digits before and after its point. It may miss one that does.
func isWithin(d record.Dec, digits, places int) bool {
	n, small := d.Coefficient()
	scale := d.Scale()
	for ; small && scale > places && n%10 == 0; scale-- {
		n /= 10
	}
	all := digits + scale
	return small && scale <= places && (all >= len(powersOfTen) || -powersOfTen[all] < n && n < powersOfTen[all])
}

// Unscaled returns d × 10^scale, which must be a whole number of at most 18 digits.
func Unscaled(d record.Dec, scale int) int64 {
	if n, small := d.Coefficient(); small && d.Scale() <= scale {
		return n * powersOfTen[scale-d.Scale()]
	}
	return bigUnscaled(d, scale).Int64()
}

func bigUnscaled(d record.Dec, scale int) *big.Int {
	whole, fraction, _ := strings.Cut(d.String(), ".")
	n, _ := new(big.Int).SetString(whole+(fraction + strings.Repeat("0", scale))[:scale], 10)
	return n
}

// DecimalWidth is how many bytes hold any decimal of a precision.
func DecimalWidth(precision int) int {
	return int(math.Ceil((float64(precision)*math.Log2(10) + 1) / 8))
}

// AppendUnscaled appends d × 10^scale, which must be a whole number that fits the width, in big-endian two's complement.
func AppendUnscaled(to []byte, d record.Dec, scale, width int) []byte {
	var wide [32]byte
	n, small := d.Coefficient()
	if shift := scale - d.Scale(); small && shift >= 0 && shift < len(powersOfTen) {
		high, low := bits.Mul64(uint64(max(n, -n)), uint64(powersOfTen[shift])) // The bits of the least int64 are its magnitude.
		binary.BigEndian.PutUint64(wide[16:], high)
		binary.BigEndian.PutUint64(wide[24:], low)
	} else {
		bigUnscaled(d, scale).FillBytes(wide[:])
	}
	number := wide[len(wide)-width:]
	if d.Sign() < 0 {
		carry := true
		for i := width - 1; i >= 0; i-- {
			number[i] = ^number[i]
			if carry {
				number[i]++
				carry = number[i] == 0
			}
		}
	}
	return append(to, number...)
}

// Scaled returns the decimal n / 10^scale, for a number in big-endian two's complement.
func Scaled(number []byte, scale int) (record.Value, error) {
	number = Trimmed(number)
	if len(number) <= 8 && scale <= math.MaxUint8 {
		var n int64
		for i, b := range number {
			n = n<<8 | int64(b)
			if i == 0 {
				n = int64(int8(b))
			}
		}
		return record.DecimalValue(record.NewDec(n, uint8(scale))), nil
	}
	if len(number) > record.MaxDigits {
		return record.BytesValue(number), record.ErrDecimalRange
	}
	n := new(big.Int).SetBytes(number)
	if len(number) > 0 && int8(number[0]) < 0 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(number))))
	}
	d, err := record.ParseDec(n.String() + "e-" + strconv.Itoa(scale))
	if err != nil {
		return record.BytesValue(number), err
	}
	return record.DecimalValue(d), nil
}

// Trimmed returns a number in two's complement without the bytes that only repeat its sign.
func Trimmed(number []byte) []byte {
	for len(number) > 1 && int8(number[0]) == int8(number[1])>>7 {
		number = number[1:]
	}
	return number
}
