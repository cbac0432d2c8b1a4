package digits

import (
	"fmt"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/runner/record"
)

// These stand for the digits 0 to 9 with a sign. The first two are EBCDIC's
// zones C and D, and the last is the way of compilers for ASCII machines.
const positives, negatives, asciiNegatives = "{ABCDEFGHI", "}JKLMNOPQR", "pqrstuvwxy"

func (f Format) leads() bool { return strings.HasPrefix(f.Sign, options.Leading) }

func (f Format) separate() bool {
	return f.Sign == options.LeadingSeparate || f.Sign == options.TrailingSeparate
}

// overpunched reports whether the sign shares a position with a digit.
func (f Format) overpunched() bool { return f.Usage == options.Zoned && !f.separate() }

// ParseText reads a column of characters that is not blank. It may hold a + or - at either end, and the point where the scale puts it.
func (f Format) ParseText(column string) (record.Dec, error) {
	text := strings.TrimLeft(column, " ")
	if f.Sign == options.TrailingSeparate {
		text = strings.TrimSuffix(text, " ")
	}
	var room [48]byte
	digits, negative := f.takeSign(append(room[:0], text...))
	if point := len(digits) - 1 - int(f.Scale); f.Scale > 0 && point >= 0 && digits[point] == '.' {
		digits = append(digits[:point], digits[point+1:]...)
	}
	valid := len(digits) > 0
	for _, digit := range digits {
		valid = valid && digit-'0' <= 9
	}
	if !valid {
		return record.Dec{}, fmt.Errorf("%s is not %s", excerpt.Quote(column), f.describeText())
	}
	d, err := f.number(digits, negative)
	if err != nil {
		return d, fmt.Errorf("%s: %w", excerpt.Quote(column), err)
	}
	return d, nil
}

func (f Format) describeText() string {
	if f.Usage == options.Zoned {
		return "a zoned number that ends where its column does; check column and sign"
	}
	return fmt.Sprintf("a number of scale %d that ends where its column does", f.Scale)
}

func (f Format) takeSign(text []byte) (digits []byte, negative bool) {
	last := len(text) - 1
	switch {
	case last < 0:
		return text, false
	case text[0] == '+' || text[0] == '-':
		digits = text[1:]
		for len(digits) > 0 && digits[0] == ' ' {
			digits = digits[1:]
		}
		return digits, text[0] == '-'
	case text[last] == '+' || text[last] == '-':
		return text[:last], text[last] == '-'
	case !f.overpunched():
		return text, false
	}
	if f.leads() {
		last = 0
	}
	if digit := strings.IndexByte(positives+negatives+asciiNegatives, text[last]); digit >= 0 {
		text[last], negative = '0'+byte(digit%10), digit >= len(positives)
	}
	return text, negative
}

// Text spells a number. A zoned one fills its column, and any other is left to be padded.
func (f Format) Text(d record.Dec) (string, error) {
	digits, negative, err := f.unscaled(d)
	sign := "+"
	if negative {
		sign = "-"
	}
	if err != nil || f.Usage != options.Zoned {
		return strings.TrimPrefix(sign, "+") + digits, err
	}
	room := f.Width - len(digits)
	if f.separate() {
		room--
	}
	if room < 0 {
		return "", f.tooWide(d)
	}
	digits = strings.Repeat("0", room) + digits
	ascii, zone := strings.HasSuffix(f.Sign, "ASCII"), positives
	switch {
	case f.Sign == options.LeadingSeparate:
		return sign + digits, nil
	case f.Sign == options.TrailingSeparate:
		return digits + sign, nil
	case f.Sign == options.Unsigned, ascii && !negative:
		return digits, nil
	case ascii:
		zone = asciiNegatives
	case negative:
		zone = negatives
	}
	at := len(digits) - 1
	if f.leads() {
		at = 0
	}
	return digits[:at] + string(zone[digits[at]-'0']) + digits[at+1:], nil
}
