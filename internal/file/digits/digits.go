// Package digits reads and writes numbers as COBOL stores them: zoned, packed or binary, and without their point.
package digits

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/runner/record"
)

// These hold 38 digits, which is more than any COBOL allows.
const maxBinaryBytes, maxPackedBytes = 16, 20

// Format is how a column of some width holds a number.
type Format struct {
	options.Digits
	Width int
}

// IsSet reports whether the column holds anything but a number's usual text.
func (f Format) IsSet() bool { return f.Digits != options.Digits{} }

// IsText reports whether the number is made of characters, and not of raw bytes.
func (f Format) IsText() bool { return f.Usage == "" || f.Usage == options.Zoned }

// IsFloat reports whether the number has an exponent.
func (f Format) IsFloat() bool { return f.Usage == options.Float || f.Usage == options.HexFloat }

// Check finds the options that do not go together.
func (f Format) Check() error {
	switch {
	case !f.IsText() && !f.IsFloat() && f.Usage != options.Packed && f.Usage != options.Binary:
		return fmt.Errorf("unknown usage %q", f.Usage)
	case f.IsFloat() && (f.Width != 4 && f.Width != 8 || f.Scale != 0 || f.Sign != ""):
		return fmt.Errorf("usage: %s takes 4 or 8 bytes, and neither scale nor sign", f.Usage)
	case f.Sign != "" && f.Sign != options.Unsigned && f.Usage != options.Zoned:
		return fmt.Errorf("sign: %s needs usage: Zoned", f.Sign)
	case f.Usage == options.Binary && f.Width > maxBinaryBytes:
		return fmt.Errorf("usage: Binary takes at most %d bytes, not %d", maxBinaryBytes, f.Width)
	case f.Usage == options.Packed && f.Width > maxPackedBytes:
		return fmt.Errorf("usage: Packed takes at most %d bytes, not %d", maxPackedBytes, f.Width)
	}
	return nil
}

var errNegative = errors.New("it is negative, but sign is None")

// number puts the point into digits.
func (f Format) number(digits []byte, negative bool) (d record.Dec, err error) {
	const shortDigits = 18
	if len(digits) <= shortDigits && f.Scale >= 0 {
		var n int64
		for _, digit := range digits {
			n = n*10 + int64(digit-'0')
		}
		d = record.NewDec(n, uint8(f.Scale))
	} else {
		d, err = record.ParseDec(string(digits) + "e" + strconv.Itoa(int(-f.Scale)))
	}
	switch {
	case err != nil || !negative || d.Sign() == 0:
		return d, err
	case f.Sign == options.Unsigned:
		return d, errNegative
	}
	return d.Neg(), nil
}

// unscaled returns a number's digits without its point and leading zeros. It never rounds.
func (f Format) unscaled(d record.Dec) (digits string, negative bool, _ error) {
	text, negative := strings.CutPrefix(d.String(), "-")
	if negative && f.Sign == options.Unsigned {
		return "", false, fmt.Errorf("%s: %w", d, errNegative)
	}
	digits = strings.TrimLeft(strings.Replace(text, ".", "", 1), "0")
	switch surplus := d.Scale() - int(f.Scale); {
	case digits == "":
		return "0", false, nil
	case surplus <= 0:
		return digits + strings.Repeat("0", -surplus), negative, nil
	case len(digits)-len(strings.TrimRight(digits, "0")) >= surplus:
		return digits[:len(digits)-surplus], negative, nil
	}
	return "", false, fmt.Errorf("%s would lose digits at a scale of %d; round it first", excerpt.Quote(d.String()), f.Scale)
}

func (f Format) tooWide(d record.Dec) error {
	return fmt.Errorf("%s does not fit its column of %d", excerpt.Quote(d.String()), f.Width)
}
