package record

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"time"
)

// Spelling numbers and dates is much of the time that a file takes to write, so
// these make eight digits at once. They may overwrite eight bytes past their result.

const (
	zeroDigits     = 0x3030303030303030
	eightDigitsEnd = 100_000_000
)

// eightDigits returns the digits of a number below 10^8, with the first in the lowest byte.
// Each line splits every lane in two, and divides by multiplying.
func eightDigits(n uint64) uint64 {
	fours := n/10_000 | n%10_000<<32
	high := fours * 10_486 >> 20 & 0x7f_0000_007f
	pairs := high | (fours-100*high)<<16
	high = pairs * 103 >> 10 & 0x000f_000f_000f_000f
	return high | (pairs-10*high)<<8
}

// appendPadded appends a number, after zeros if it has fewer digits than width.
func appendPadded(b []byte, n uint64, width int) []byte {
	if n >= eightDigitsEnd || width > 8 {
		b = appendPadded(b, n/eightDigitsEnd, width-8)
		return binary.LittleEndian.AppendUint64(b, eightDigits(n%eightDigitsEnd)|zeroDigits)
	}
	digits := eightDigits(n)
	count := max(8-bits.TrailingZeros64(digits)/8, width, 1)
	return binary.LittleEndian.AppendUint64(b, (digits|zeroDigits)>>(8*(8-count)&63))[:len(b)+count]
}

// appendDigits appends n / 10^scale.
func appendDigits(b []byte, n uint64, scale int) []byte {
	if n < eightDigitsEnd && scale < 8 {
		digits := eightDigits(n)
		zeros := min(bits.TrailingZeros64(digits)>>3, 7-scale)
		digits |= zeroDigits
		b = binary.LittleEndian.AppendUint64(b, digits>>(8*zeros&63))[:len(b)+8-zeros-scale]
		if scale == 0 {
			return b
		}
		return binary.LittleEndian.AppendUint64(b, digits>>(8*(8-scale)&63)<<8|'.')[:len(b)+1+scale]
	} else if scale == 0 {
		return appendPadded(b, n, 1)
	}
	var whole uint64
	if scale <= safeDigits { // No int64 reaches the next power.
		unit := uint64(powersOfTen[scale])
		whole, n = n/unit, n%unit
	}
	return appendPadded(append(appendPadded(b, whole, 1), '.'), n, scale)
}

// The calendar is simplest in years that begin in March. These count from that of the year -400, so that none is negative.
const (
	daysPer400Years = 146_097
	epochDay        = 719_468 + daysPer400Years
	// firstDay and lastDay bound the years of four digits.
	firstDay, lastDay = -719_528, 2_932_896
)

// daysInMonth leaves the leap day to the library.
var daysInMonth = [...]uint8{1: 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

// daysOf counts the days from 1970-01-01 to a date, if there is such a date.
func daysOf(year, month, day int) (days int64, exists bool) {
	if year < 0 || year > 9999 || month < 1 || month > 12 || day < 1 || day > int(daysInMonth[month]) {
		t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
		return t.Unix() / secondsPerDay, month >= 1 && month <= 12 && day >= 1 && t.Day() == day
	}
	months := uint32(12*(year+400) + month - 3)
	years := months / 12
	return int64(years*365+years/4-years/100+years/400+(153*(months%12)+2)/5+uint32(day-1)) - epochDay, true
}

func appendDate(b []byte, days int64) []byte {
	if days < firstDay || days > lastDay {
		return time.Unix(days*secondsPerDay, 0).UTC().AppendFormat(b, time.DateOnly)
	}
	quarters := 4*uint32(days+epochDay) + 3
	century, inCentury := quarters/daysPer400Years, quarters%daysPer400Years|3
	years, inYear := 100*century+inCentury/1461, inCentury%1461/4
	month := (5*inYear + 2) / 153
	day, months := inYear-(153*month+2)/5+1, 12*years+month+2
	digits := eightDigits(uint64((months/12-400)*10_000+(months%12+1)*100+day)) | zeroDigits
	b = binary.LittleEndian.AppendUint64(b, digits&0xffff_ffff|'-'<<32|digits>>32&0xffff<<40|'-'<<56)
	return binary.LittleEndian.AppendUint16(b, uint16(digits>>48))
}

// appendTimestamp follows [time.RFC3339Nano], and leaves out the zone if there is none.
func appendTimestamp(b []byte, v Value) []byte {
	sinceFirst := v.number + int64(v.offset)*60 - firstDay*secondsPerDay
	if sinceFirst < 0 || sinceFirst/secondsPerDay > lastDay-firstDay {
		if b = v.Time().AppendFormat(b, time.RFC3339Nano); v.marked {
			return b
		}
		return b[:len(b)-len("Z")]
	}
	b = appendClock(append(appendDate(b, sinceFirst/secondsPerDay+firstDay), 'T'), uint64(sinceFirst%secondsPerDay))
	if v.fraction != 0 {
		b = bytes.TrimRight(appendPadded(append(b, '.'), uint64(v.fraction), 9), "0")
	}
	sign := byte('+')
	switch {
	case !v.marked:
		return b
	case v.offset == 0:
		return append(b, 'Z')
	case v.offset < 0:
		sign = '-'
	}
	b = appendClock(append(b, sign), magnitude(int64(v.offset))*60)
	return b[:len(b)-len(":00")]
}

func appendClock(b []byte, seconds uint64) []byte {
	const colons = (':'-'0')<<16 | (':'-'0')<<40
	return binary.LittleEndian.AppendUint64(b, eightDigits(seconds/3600*1_000_000+seconds/60%60*1000+seconds%60)|colons|zeroDigits)
}
