package record

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
)

// MaxDigits is the most digits that a decimal has on either side of its point.
const MaxDigits = 1000

// ErrDecimalRange reports a decimal beyond [MaxDigits].
var ErrDecimalRange = fmt.Errorf("a decimal may have at most %d digits on either side of the point", MaxDigits)

var errNotDecimal = errors.New("not a decimal")

// Dec is an exact decimal number that remembers its scale, the number of digits
// after the point. The zero Dec is 0.
type Dec struct {
	// big spells the number if, and only if, its coefficient exceeds an int64.
	big         string
	coefficient int64
	scale       int32
}

// safeDigits is how many digits always fit in an int64.
const safeDigits = 18

var powersOfTen = [safeDigits + 1]int64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
}

// NewDec returns coefficient / 10^scale: NewDec(150, 2) is 1.50.
func NewDec(coefficient int64, scale uint8) Dec {
	return Dec{coefficient: coefficient, scale: int32(scale)}
}

// ParseDec reads digits with an optional sign, point and exponent.
func ParseDec(text string) (Dec, error) {
	if d, ok := parseShortDec(text); ok {
		return d, nil
	}
	d, err := parseLongDec(text)
	if err != nil {
		return Dec{}, invalid(text, Decimal, err)
	}
	return d, nil
}

// parseShortDec reads the common case: no exponent, and few enough digits.
func parseShortDec(text string) (Dec, bool) {
	digits, negative := cutSign(text)
	var n int64
	count, point := len(digits), -1
	for i := range len(digits) {
		switch c := digits[i]; {
		case isDigit(c):
			n = n*10 + int64(c-'0')
		case c == '.' && point < 0:
			point = i
			count--
		default:
			return Dec{}, false
		}
	}
	if negative {
		n = -n
	}
	d := Dec{coefficient: n}
	if point >= 0 {
		d.scale = int32(count - point)
	}
	return d, count > 0 && count <= safeDigits
}

func parseLongDec(text string) (Dec, error) {
	mantissa, exponent := text, "0"
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		mantissa, exponent = text[:i], text[i+1:]
	}
	mantissa, negative := cutSign(mantissa)
	whole, fraction, _ := strings.Cut(mantissa, ".")
	power, err := strconv.ParseInt(exponent, 10, 16)
	if !allDigits(whole+fraction) || errors.Is(err, strconv.ErrSyntax) {
		return Dec{}, errNotDecimal
	}
	whole = strings.TrimLeft(whole, "0")
	if err != nil || len(whole)+len(fraction) > 2*MaxDigits {
		return Dec{}, ErrDecimalRange
	}
	wide := apd.Decimal{Negative: negative, Exponent: int32(power) - int32(len(fraction))}
	wide.Coeff.SetString("0"+whole+fraction, 10)
	return narrow(&wide)
}

func cutSign(text string) (rest string, negative bool) {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		return text[1:], text[0] == '-'
	}
	return text, false
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func allDigits(text string) bool {
	for i := range len(text) {
		if !isDigit(text[i]) {
			return false
		}
	}
	return text != ""
}

func (d Dec) widen() *apd.Decimal {
	if d.big == "" {
		return apd.New(d.coefficient, -d.scale)
	}
	digits, negative := cutSign(d.big)
	wide := &apd.Decimal{Negative: negative, Exponent: -d.scale}
	wide.Coeff.SetString(strings.Replace(digits, ".", "", 1), 10)
	return wide
}

// narrow consumes wide and returns its one representation as a Dec.
func narrow(wide *apd.Decimal) (Dec, error) {
	if wide.IsZero() {
		wide.Exponent = min(wide.Exponent, 0)
	}
	if -wide.Exponent > MaxDigits || wide.NumDigits()+int64(wide.Exponent) > MaxDigits {
		return Dec{}, ErrDecimalRange
	}
	if wide.Exponent > 0 {
		wide.Coeff.Mul(&wide.Coeff, tenTo(int(wide.Exponent)))
		wide.Exponent = 0
	}
	var signed apd.BigInt
	signed.Set(&wide.Coeff)
	if wide.Negative && !wide.IsZero() {
		signed.Neg(&signed)
	}
	if signed.IsInt64() {
		return Dec{coefficient: signed.Int64(), scale: -wide.Exponent}, nil
	}
	return Dec{big: wide.Text('f'), scale: -wide.Exponent}, nil
}

func tenTo(power int) *apd.BigInt {
	return new(apd.BigInt).Exp(apd.NewBigInt(10), apd.NewBigInt(int64(power)), nil)
}

// Scale is the number of digits after the point, never negative.
func (d Dec) Scale() int { return int(d.scale) }

// Coefficient returns the number without its point, if that fits in an int64.
func (d Dec) Coefficient() (int64, bool) { return d.coefficient, d.big == "" }

// Sign is -1, 0 or 1.
func (d Dec) Sign() int {
	switch {
	case d.coefficient < 0 || strings.HasPrefix(d.big, "-"):
		return -1
	case d.coefficient > 0 || d.big != "":
		return 1
	}
	return 0
}

// Int64 returns the number if it is whole and fits.
func (d Dec) Int64() (int64, bool) {
	d = d.trim(0)
	return d.coefficient, d.big == "" && d.scale == 0
}

// Float64 returns the nearest float, or an infinity beyond their range.
func (d Dec) Float64() float64 {
	if d.big == "" && magnitude(d.coefficient) <= 1<<53 && d.scale <= safeDigits {
		return float64(d.coefficient) / float64(powersOfTen[d.scale]) // Both are exact, so this rounds once.
	}
	f, _ := strconv.ParseFloat(d.String(), 64) // A range error comes with that infinity.
	return f
}

// trim drops trailing zeros, down to the given scale.
func (d Dec) trim(scale int32) Dec {
	if d.big != "" {
		zeros := min(len(d.big)-len(strings.TrimRight(d.big, "0")), int(max(d.scale-scale, 0)))
		d, _ = parseLongDec(d.big[:len(d.big)-zeros]) // A shorter number stays in range.
		return d
	}
	for d.scale > scale && d.coefficient%10 == 0 {
		d.coefficient /= 10
		d.scale--
	}
	return d
}

func (d Dec) String() string {
	var buffer [32]byte
	return string(d.Append(buffer[:0]))
}

// Append appends the number to b, with all its scale and no exponent.
func (d Dec) Append(b []byte) []byte {
	if d.big != "" {
		return append(b, d.big...)
	}
	if d.coefficient < 0 {
		b = append(b, '-')
	}
	return appendDigits(b, magnitude(d.coefficient), int(d.scale))
}

// MarshalJSON writes a JSON number with every digit.
func (d Dec) MarshalJSON() ([]byte, error) { return d.Append(nil), nil }

// UnmarshalJSON reads a JSON number, bare or quoted.
func (d *Dec) UnmarshalJSON(text []byte) (err error) {
	if string(text) != "null" {
		*d, err = ParseDec(strings.Trim(string(text), `"`))
	}
	return err
}

func magnitude(n int64) uint64 {
	if n < 0 {
		return -uint64(n)
	}
	return uint64(n)
}
