package record

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/cockroachdb/apd/v3"
)

// DivisionDigits is how many significant digits [Dec.Div] keeps.
const DivisionDigits = 34

// ErrDivisionByZero reports a division or remainder by zero.
var ErrDivisionByZero = errors.New("division by zero")

// Rounding is a rule for dropping digits, named as in Java's RoundingMode.
type Rounding uint8

// The rounding rules.
const (
	HalfUp   Rounding = iota // to the nearest; a half goes away from zero
	HalfEven                 // to the nearest; a half goes to the even neighbour
	HalfDown                 // to the nearest; a half goes towards zero
	Up                       // away from zero
	Down                     // towards zero
	Ceiling                  // towards positive infinity
	Floor                    // towards negative infinity
)

var roundingNames = []string{"halfUp", "halfEven", "halfDown", "up", "down", "ceiling", "floor"}

// ParseRounding reads a rule's name, such as halfEven or HALF_EVEN.
func ParseRounding(name string) (Rounding, error) {
	plain := withoutSeparators.Replace(name)
	i := slices.IndexFunc(roundingNames, func(known string) bool { return strings.EqualFold(known, plain) })
	if i < 0 {
		return 0, fmt.Errorf("no rounding rule %s%s", quote(name), Suggest(name, roundingNames))
	}
	return Rounding(i), nil
}

// grows reports whether a cut-off magnitude gains one. half compares the part
// that was cut off, which is not zero, with one half.
func (r Rounding) grows(negative, odd bool, half int) bool {
	switch r {
	case HalfUp:
		return half >= 0
	case HalfEven:
		return half > 0 || half == 0 && odd
	case HalfDown:
		return half > 0
	case Ceiling:
		return !negative
	case Floor:
		return negative
	default:
		return r == Up
	}
}

func multiply(a, b int64) (int64, bool) {
	high, low := bits.Mul64(magnitude(a), magnitude(b))
	return a * b, high == 0 && low <= math.MaxInt64
}

// at returns the coefficient at a scale no smaller than d's, if it fits.
func (d Dec) at(scale int32) (int64, bool) {
	if d.big != "" || scale-d.scale > safeDigits {
		return 0, false
	}
	return multiply(d.coefficient, powersOfTen[scale-d.scale])
}

// align returns both coefficients at the larger scale, if they fit.
func align(d, o Dec) (a, b int64, scale int32, ok bool) {
	scale = max(d.scale, o.scale)
	a, fitsA := d.at(scale)
	b, fitsB := o.at(scale)
	return a, b, scale, fitsA && fitsB
}

// calculate is the slow path. A precision of zero means exact.
func calculate(op func(c *apd.Context, result, a, b *apd.Decimal) (apd.Condition, error), precision uint32, d, o Dec) (Dec, error) {
	var result apd.Decimal
	if _, err := op(apd.BaseContext.WithPrecision(precision), &result, d.widen(), o.widen()); err != nil {
		return Dec{}, fmt.Errorf("decimal arithmetic: %w", err)
	}
	return narrow(&result)
}

// Cmp returns -1, 0 or 1 as d is less than, equal to or greater than o.
func (d Dec) Cmp(o Dec) int {
	if d.big == "" && o.big == "" && (d.scale == o.scale || o.coefficient == 0) {
		return cmp.Compare(d.coefficient, o.coefficient)
	}
	if a, b, _, ok := align(d, o); ok {
		return cmp.Compare(a, b)
	}
	return d.widen().Cmp(o.widen())
}

// Neg returns -d.
func (d Dec) Neg() Dec {
	if d.big == "" && d.coefficient != math.MinInt64 {
		return Dec{coefficient: -d.coefficient, scale: d.scale}
	}
	wide := d.widen()
	d, _ = narrow(wide.Neg(wide)) // The range is symmetric.
	return d
}

// Add returns d + o at the larger of their scales.
func (d Dec) Add(o Dec) (Dec, error) {
	if a, b, scale, ok := align(d, o); ok && (a+b > a) == (b > 0) {
		return Dec{coefficient: a + b, scale: scale}, nil
	}
	return calculate((*apd.Context).Add, 0, d, o)
}

// Sub returns d - o at the larger of their scales.
func (d Dec) Sub(o Dec) (Dec, error) { return d.Add(o.Neg()) }

// Mul returns d * o at the sum of their scales.
func (d Dec) Mul(o Dec) (Dec, error) {
	product, ok := multiply(d.coefficient, o.coefficient)
	if scale := d.scale + o.scale; ok && d.big == "" && o.big == "" && scale <= MaxDigits {
		return Dec{coefficient: product, scale: scale}, nil
	}
	return calculate((*apd.Context).Mul, 0, d, o)
}

// Rem returns what is left of d after taking out whole multiples of o. It has d's sign.
func (d Dec) Rem(o Dec) (Dec, error) {
	if o.Sign() == 0 {
		return Dec{}, ErrDivisionByZero
	}
	if a, b, scale, ok := align(d, o); ok {
		return Dec{coefficient: a % b, scale: scale}, nil
	}
	return calculate((*apd.Context).Rem, 4*MaxDigits, d, o)
}

// Div returns d / o, rounded [HalfUp] to [DivisionDigits] significant digits or
// to d's scale, whichever keeps more. Trailing zeros beyond that scale are dropped.
func (d Dec) Div(o Dec) (Dec, error) {
	if o.Sign() == 0 {
		return Dec{}, ErrDivisionByZero
	}
	if quotient, ok := d.divideExactly(o); ok {
		return quotient, nil
	}
	quotient, err := d.DivRound(o, min(max(DivisionDigits-wholeDigits(d, o), d.Scale()), MaxDigits), HalfUp)
	return quotient.trim(d.scale), err
}

// divideExactly finds a short quotient without big numbers.
func (d Dec) divideExactly(o Dec) (Dec, bool) {
	if o.big != "" {
		return Dec{}, false
	}
	for scale := d.scale; scale <= MaxDigits; scale++ {
		dividend, ok := d.at(scale + o.scale)
		if !ok {
			break
		}
		if dividend%o.coefficient == 0 {
			return Dec{coefficient: dividend / o.coefficient, scale: scale}, true
		}
	}
	return Dec{}, false
}

// wholeDigits is the position of the first digit of d / o, counted leftwards from the point.
func wholeDigits(d, o Dec) int {
	a, b := d.widen(), o.widen()
	digits := int32(a.NumDigits()-b.NumDigits()) + a.Exponent - b.Exponent
	b.Exponent += digits
	if a.Abs(a).Cmp(b.Abs(b)) >= 0 {
		digits++
	}
	return int(digits)
}

// Round returns d with exactly that many digits after the point. Negative
// places round to tens, hundreds and so on.
func (d Dec) Round(places int, rule Rounding) (Dec, error) {
	return d.DivRound(Dec{coefficient: 1}, places, rule)
}

// DivRound returns d / o, rounded once, to that many places.
func (d Dec) DivRound(o Dec, places int, rule Rounding) (Dec, error) {
	switch {
	case o.Sign() == 0:
		return Dec{}, ErrDivisionByZero
	case places > MaxDigits || places < -MaxDigits:
		return Dec{}, ErrDecimalRange
	}
	shift := int32(places) + o.scale - d.scale
	a, fitsA := d.at(d.scale + max(shift, 0))
	b, fitsB := o.at(o.scale + max(-shift, 0))
	if !fitsA || !fitsB || places < 0 {
		return divideWide(d.widen(), o.widen(), int(shift), places, rule)
	}
	quotient, rest, negative := a/b, magnitude(a%b), (a < 0) != (b < 0)
	if rest != 0 && rule.grows(negative, quotient%2 != 0, cmp.Compare(2*rest, magnitude(b))) {
		quotient += int64(d.Sign() * o.Sign())
	}
	return Dec{coefficient: quotient, scale: int32(places)}, nil
}

func divideWide(a, b *apd.Decimal, shift, places int, rule Rounding) (Dec, error) {
	a.Coeff.Mul(&a.Coeff, tenTo(max(shift, 0)))
	b.Coeff.Mul(&b.Coeff, tenTo(max(-shift, 0)))
	quotient := apd.Decimal{Negative: a.Negative != b.Negative, Exponent: int32(-places)}
	var rest apd.BigInt
	quotient.Coeff.QuoRem(&a.Coeff, &b.Coeff, &rest)
	if rest.Sign() != 0 && rule.grows(quotient.Negative, quotient.Coeff.Bit(0) == 1, rest.Lsh(&rest, 1).Cmp(&b.Coeff)) {
		quotient.Coeff.Add(&quotient.Coeff, apd.NewBigInt(1))
	}
	return narrow(&quotient)
}
