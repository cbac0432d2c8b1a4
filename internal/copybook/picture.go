package copybook

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/excerpt"
)

const maxDigits, intDigits = 38, 18

var (
	symbol = regexp.MustCompile(`^(CR|DB|[^()])(?:\(([0-9]{1,7})\))?`)
	// These match a picture whose repetitions are spelt out.
	stored     = regexp.MustCompile(`^S?(9+V?9*|V9+|V?P+9+|9+P+V?)$`)
	withPoint  = regexp.MustCompile(`^S9*\.9+$`)
	signedEdit = regexp.MustCompile(`^([+-]*[Z9]*([V.][Z9]+)?|[Z9]*([V.][Z9]+)?[+-])$`)
	plainEdit  = regexp.MustCompile(`^[Z9]*\.[Z9]+$`)
)

// picture is a PICTURE clause.
type picture struct {
	// symbols has each repetition spelt out, unless there are more than any number has.
	symbols string
	width   int
}

func parsePicture(text string) (p picture, _ error) {
	const longest = 3 * maxDigits
	for rest := text; rest != ""; {
		match := symbol.FindStringSubmatch(rest)
		if match == nil {
			return p, fmt.Errorf("PIC %s is no picture", excerpt.Quote(text))
		}
		count, _ := strconv.Atoi(cmp.Or(match[2], "1")) // It has only digits.
		switch {
		case strings.ContainsAny(match[1], "NGU1E"):
			return p, fmt.Errorf("PIC %s cannot be read; to pass over the item, make it a FILLER PIC X of its size", excerpt.Quote(text))
		case count == 0 || !strings.ContainsAny(match[1], "AX9SVPZB0/,.+-*$") && match[1] != "CR":
			return p, fmt.Errorf("PIC %s is no picture", excerpt.Quote(text))
		case !strings.ContainsAny(match[1], "SVP"):
			p.width = min(p.width+count*len(match[1]), maxRecordLength+1)
		}
		if len(p.symbols) <= longest || strings.ContainsAny(match[1], "AX") && !p.isText() {
			p.symbols += strings.Repeat(match[1], min(count, longest+1))
		}
		rest = rest[len(match[0]):]
	}
	if !p.isText() && (p.digits()+strings.Count(p.symbols, "P") > maxDigits || len(p.symbols) > longest) {
		return p, fmt.Errorf("PIC %s has more than %d digits", excerpt.Quote(text), maxDigits)
	}
	if p.width == 0 || strings.ContainsAny(p.symbols, "SVP") && !p.isNumber() {
		return p, fmt.Errorf("PIC %s cannot be read", excerpt.Quote(text))
	}
	return p, nil
}

func (p picture) isText() bool { return strings.ContainsAny(p.symbols, "AX") }

// isNumber leaves out the pictures with commas, currency signs and the like, which are for printing.
func (p picture) isNumber() bool {
	return stored.MatchString(p.symbols) || withPoint.MatchString(p.symbols) ||
		signedEdit.MatchString(p.symbols) && (p.digits() > 0 || len(p.symbols) > 1)
}

func (p picture) digits() int { return strings.Count(p.symbols, "9") + strings.Count(p.symbols, "Z") }

func (p picture) scale() int32 {
	bare := strings.Trim(p.symbols, "S+-")
	if zeros := strings.Count(bare, "P"); zeros > 0 && bare[0] == '9' {
		return int32(-zeros)
	} else if zeros > 0 {
		return int32(zeros + p.digits())
	}
	if point := strings.IndexAny(bare, "V."); point >= 0 {
		return int32(len(bare) - point - 1)
	}
	return 0
}

// describe returns how an elementary item is read, and its size.
func (o Options) describe(e *entry, usage, sign string) (field options.Field, size int, _ error) {
	if usage == single || usage == double {
		return o.describeFloat(e, usage)
	} else if e.picture == "" {
		return field, 0, errors.New("it has neither a picture nor items inside it")
	}
	p, err := parsePicture(e.picture)
	switch {
	case err != nil:
		return field, 0, err
	case usage != display && !stored.MatchString(p.symbols):
		return field, 0, fmt.Errorf("PIC %s does not go with its usage", excerpt.Quote(e.picture))
	case !p.isNumber():
		return field, p.width, nil
	}
	field.Type, field.Scale, field.Usage = "decimal", p.scale(), usage
	if field.Scale <= 0 && max(p.digits(), p.width-1)-int(field.Scale) <= intDigits {
		field.Type = "int"
	}
	if !strings.ContainsAny(p.symbols, "S+-") {
		field.Sign = options.Unsigned
	}
	if e.blankZero || !strings.ContainsAny(p.symbols, "9") { // Such a zero is all spaces.
		field.Default = new("0")
	}
	switch usage {
	case display:
		field.Digits, size = zoned(p, field.Digits, sign, e.sign != "")
	case options.Packed:
		size = p.digits()/2 + 1
	default:
		field.Usage = options.Binary
		size, err = o.binarySize(p.digits(), usage, e.name == filler)
	}
	return field, size, err
}

// zoned settles the sign of a number that is made of characters. A group's SIGN clause is only for its signed items.
func zoned(p picture, digits options.Digits, sign string, ownSign bool) (_ options.Digits, size int) {
	digits.Usage = options.Zoned
	switch last := p.symbols[len(p.symbols)-1]; {
	case plainEdit.MatchString(p.symbols):
		return options.Digits{}, p.width
	case last == '+' || last == '-':
		digits.Sign = options.TrailingSeparate
	case strings.ContainsAny(p.symbols, "+-"):
		digits.Sign = options.LeadingSeparate
	case digits.Sign == options.Unsigned && !ownSign:
	case strings.HasSuffix(sign, "Separate"):
		digits.Sign = sign
		return digits, p.width + 1
	case sign == options.Leading:
		digits.Sign = sign
	default:
		digits.Sign = ""
	}
	return digits, p.width
}

func (o Options) binarySize(digits int, usage string, unread bool) (int, error) {
	switch {
	case usage == native && !o.EBCDIC && !unread:
		return 0, errNative(usage)
	case digits <= 2 && o.Compiler == GnuCOBOL:
		return 1, nil
	case digits <= 2 && o.Compiler == "" && !o.EBCDIC:
		return 0, errors.New("a binary number of one or two digits takes two bytes from IBM's compiler and one from GnuCOBOL; " +
			"set compiler to IBM or GnuCOBOL, or if the file is from a mainframe, name its encoding, such as ibm037")
	case digits <= 4:
		return 2, nil
	case digits <= 9:
		return 4, nil
	case digits <= intDigits:
		return 8, nil
	}
	return int(math.Ceil((float64(digits)*math.Log2(10) + 1) / 8)), nil
}

func errNative(usage string) error {
	return fmt.Errorf("%s is in the byte order of the machine that wrote it, and only a mainframe's can be read; "+
		"if the file is from one, set encoding to its EBCDIC code page, such as ibm037", usage)
}

func (o Options) describeFloat(e *entry, usage string) (field options.Field, size int, _ error) {
	size = map[string]int{single: 4, double: 8}[usage]
	switch {
	case e.name == filler:
	case !o.EBCDIC:
		return field, 0, errNative(usage)
	case o.Floats == "":
		return field, 0, fmt.Errorf("%s may be in IBM's hexadecimal form or in that of IEEE; set floats to HexFloat or Float", usage)
	}
	return options.Field{Type: "float", Digits: options.Digits{Usage: o.Floats}}, size, nil
}
