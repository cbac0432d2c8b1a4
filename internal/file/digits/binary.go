package digits

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner/record"
)

// Hex shows bytes as COBOL spells them.
func Hex(raw []byte) string { return "X'" + strings.ToUpper(hex.EncodeToString(raw)) + "'" }

// ParseBytes reads a column that is not text.
func (f Format) ParseBytes(raw []byte) (record.Value, error) {
	if f.IsFloat() {
		return record.FloatValue(f.float(raw)), nil
	}
	var room [2 * maxPackedBytes]byte
	var negative bool
	digits, valid := room[:0], true
	if f.Usage == options.Packed {
		digits, negative, valid = unpack(digits, raw)
	} else {
		digits, negative = f.binaryDigits(digits, raw)
	}
	if !valid {
		return record.Value{}, fmt.Errorf("%s is not a packed number; check column and recordLength, and that the file was sent as binary", Hex(raw))
	}
	d, err := f.number(digits, negative)
	if err != nil {
		return record.Value{}, fmt.Errorf("%s: %w", Hex(raw), err)
	}
	return record.DecimalValue(d), nil
}

func unpack(to, raw []byte) (digits []byte, negative, valid bool) {
	to = hex.AppendEncode(to, raw)
	digits, sign := to[:len(to)-1], to[len(to)-1]
	valid = sign > '9'
	for _, digit := range digits {
		valid = valid && digit <= '9'
	}
	return digits, sign == 'b' || sign == 'd', valid
}

func (f Format) binaryDigits(to, raw []byte) (digits []byte, negative bool) {
	negative = f.Sign != options.Unsigned && raw[0] >= 0x80
	if len(raw) > 8 {
		n := new(big.Int).SetBytes(raw)
		if negative {
			n.Sub(f.modulus(), n)
		}
		return append(to, n.String()...), negative
	}
	var n uint64
	if negative {
		n = math.MaxUint64
	}
	for _, b := range raw {
		n = n<<8 | uint64(b)
	}
	if negative {
		n = -n
	}
	return strconv.AppendUint(to, n, 10), negative
}

func (f Format) modulus() *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(8*f.Width)) }

func (f Format) float(raw []byte) float64 {
	var wide [8]byte
	copy(wide[:], raw)
	bits := binary.BigEndian.Uint64(wide[:])
	switch {
	case f.Usage == options.HexFloat: // A sign, a power of 16 plus 64, and a fraction of 56 bits.
		n := math.Ldexp(float64(bits<<8>>8), 4*(int(raw[0]&0x7f)-64)-56)
		if raw[0] >= 0x80 && n != 0 {
			return -n
		}
		return n
	case len(raw) == 8:
		return math.Float64frombits(bits)
	}
	// Further digits would only show how the number was rounded to binary.
	n, _ := strconv.ParseFloat(strconv.FormatFloat(float64(math.Float32frombits(uint32(bits>>32))), 'g', -1, 32), 64)
	return n
}

// AppendBytes appends a packed or binary number.
func (f Format) AppendBytes(to []byte, d record.Dec) ([]byte, error) {
	digits, negative, err := f.unscaled(d)
	if err != nil {
		return nil, err
	}
	if f.Usage == options.Packed {
		room, sign := 2*f.Width-1-len(digits), "c"
		switch {
		case room < 0:
			return nil, f.tooWide(d)
		case negative:
			sign = "d"
		case f.Sign == options.Unsigned:
			sign = "f"
		}
		return hex.AppendDecode(to, []byte(strings.Repeat("0", room)+digits+sign))
	}
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil && f.Width <= 8 && n>>(8*f.Width-1) == 0 { // The usual case, without big.Int.
		if negative {
			n = -n
		}
		var wide [8]byte
		binary.BigEndian.PutUint64(wide[:], uint64(n))
		return append(to, wide[8-f.Width:]...), nil
	}
	n, _ := new(big.Int).SetString(digits, 10)
	if n.BitLen() > 8*f.Width {
		return nil, f.tooWide(d)
	}
	if negative {
		n.Sub(f.modulus(), n)
	}
	if f.Sign != options.Unsigned && negative != (n.BitLen() == 8*f.Width) {
		return nil, f.tooWide(d)
	}
	to = append(to, make([]byte, f.Width)...)
	n.FillBytes(to[len(to)-f.Width:])
	return to, nil
}
