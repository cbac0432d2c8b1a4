package record

import (
	"math"
	"time"
)

// ParsePlain is the quick part of [Column.Parse]. It reads the commonest spellings
// into a null value, and otherwise reports false. Those are never blank.
func (c *Column) ParsePlain(text string, into *Value) (ok bool) {
	switch c.parser.kind {
	case Int:
		n, ok := parseShortInt(text)
		if ok {
			into.kind, into.number = Int, n
		}
		return ok
	case Decimal:
		d, ok := parseShortDec(text)
		ok = ok && (d.scale == 0 || c.hasPoints(d.scale))
		if ok {
			into.kind, into.number, into.fraction = Decimal, d.coefficient, d.scale
		}
		return ok
	case Float:
		d, ok := parseShortDec(text)
		ok = ok && c.hasPoints(d.scale) && (d.coefficient != 0 || text[0] != '-')
		if ok {
			into.kind, into.number = Float, int64(math.Float64bits(d.Float64()))
		}
		return ok
	case Date, Timestamp:
		return c.parser.plainTime(text, into)
	case Bool:
		ok = text == "true" || text == "false"
		if ok {
			*into = BoolValue(text == "true")
		}
	}
	return ok
}

// hasPoints reports whether a point before so many digits can only mark decimals.
func (c *Column) hasPoints(digits int32) bool {
	return (c.parser.point == "" || c.parser.point == ".") && !c.shown.comma && (digits != 3 || c.shown.point || !c.pointInDoubt)
}

// plainTime reads a date as 2026-12-30, and a timestamp as that with 23:59:00 and perhaps Z after it.
func (p *Parser) plainTime(text string, into *Value) bool {
	year, month, day, ok := isoDate(text)
	if !ok || p.pattern != nil {
		return false
	}
	days, exists := daysOf(year, month, day)
	clock := text[len(time.DateOnly):]
	switch {
	case !exists:
		return false
	case p.kind == Date && clock == "":
		into.kind, into.number = Date, days
		return true
	case p.kind == Date || len(clock) < len(" 15:04:05") || clock[0] != ' ' && clock[0] != 'T' || clock[3] != ':' || clock[6] != ':':
		return false
	}
	var seconds int64
	for i, end := range [...]int64{24, 60, 60} {
		n, ok := parseShortInt(clock[3*i+1 : 3*i+3])
		if !ok || n >= end {
			return false
		}
		seconds = 60*seconds + n
	}
	zone := clock[len(" 15:04:05"):]
	if zone != "" && zone != "Z" {
		return false
	}
	into.kind, into.number, into.marked = Timestamp, days*secondsPerDay+seconds, zone == "Z"
	return true
}
