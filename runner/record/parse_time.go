package record

import (
	"errors"
	"regexp"
	"strings"
	"time"
)

var (
	errNoSuchTime = errors.New("there is no such day or time")
	errTimeOfDay  = errors.New("it has a time of day; use the type timestamp")
	errSpelling   = errors.New("write it as 2026-12-30 or 2026-12-30T23:59:00Z, or set format")
)

var xmlZone = regexp.MustCompile(`^(Z|[+-][0-9]{2}:[0-9]{2})$`)

// dayOrder is what a date such as 13/04/2026 shows of its writer's habit.
type dayOrder uint8

const (
	unordered dayOrder = iota
	dayFirst
	monthFirst
)

// civil is a date and time as written, not yet known to exist.
type civil struct {
	year, month, day           int
	hour, minute, second, nano int
	offset                     int // minutes
	zoned                      bool
	order                      dayOrder
}

func (c *civil) timestamp() (Value, bool) {
	days, exists := daysOf(c.year, c.month, c.day)
	if !exists || c.hour > 23 || c.minute > 59 || c.second > 59 {
		return Value{}, false
	}
	seconds := days*secondsPerDay + int64((c.hour*60+c.minute-c.offset)*60+c.second)
	return Value{form: form{kind: Timestamp, fraction: int32(c.nano), offset: int16(c.offset), marked: c.zoned}, number: seconds}, true
}

func (p *Parser) parseTime(text string) (Value, dayOrder, error) {
	if v := (Value{}); p.plainTime(text, &v) {
		return v, unordered, nil
	}
	c, err := p.readCivil(text)
	if err != nil {
		return Value{}, unordered, err
	}
	v, ok := c.timestamp()
	switch {
	case !ok:
		return Value{}, unordered, invalid(text, p.kind, errNoSuchTime)
	case p.kind == Timestamp:
		return v, c.order, nil
	}
	v, ok = v.convertScalar(Date)
	if !ok {
		return Value{}, unordered, invalid(text, Date, errTimeOfDay)
	}
	return v, c.order, nil
}

func (p *Parser) readCivil(text string) (civil, error) {
	if p.pattern != nil {
		c, ok := p.pattern.read(text)
		if !ok {
			return c, invalid(text, p.kind, errors.New("it does not match the format "+p.pattern.source))
		}
		return c, nil
	}
	var c civil
	s := scanner{rest: text}
	var doubt *AmbiguousError
	if year, month, day, ok := isoDate(text); ok {
		c.year, c.month, c.day, s.rest = year, month, day, text[len(time.DateOnly):]
	} else {
		doubt = s.typedDate(&c)
	}
	if p.kind == Date && len(text)-len(s.rest) == len(time.DateOnly) && xmlZone.MatchString(s.rest) {
		s.zone(&civil{}) // XML Schema lets a date say where it is that day.
	}
	if s.rest != "" {
		s.clock(&c)
	}
	switch {
	case s.failed || s.rest != "":
		return c, invalid(text, p.kind, errSpelling)
	case doubt != nil:
		doubt.Text, doubt.Option = text, "format"
		return c, doubt
	}
	return c, nil
}

// scanner consumes text from the left. After a mismatch it stays failed.
type scanner struct {
	rest   string
	failed bool
}

func (s *scanner) require(ok bool) { s.failed = s.failed || !ok }

// number takes between fewest and most digits, and says how many it took.
func (s *scanner) number(fewest, most int) (n, digits int) {
	for digits < most && digits < len(s.rest) && isDigit(s.rest[digits]) {
		n = n*10 + int(s.rest[digits]-'0')
		digits++
	}
	s.require(digits >= fewest)
	s.rest = s.rest[digits:]
	return n, digits
}

// take consumes a word in any letter case, if it is next.
func (s *scanner) take(word string) bool {
	if len(s.rest) < len(word) || !strings.EqualFold(s.rest[:len(word)], word) {
		return false
	}
	s.rest = s.rest[len(word):]
	return true
}

// skip consumes any run of those characters and returns it.
func (s *scanner) skip(characters string) string {
	before := s.rest
	s.rest = strings.TrimLeft(s.rest, characters)
	return before[:len(before)-len(s.rest)]
}

func (s *scanner) atDigit() bool { return s.rest != "" && isDigit(s.rest[0]) }

func (s *scanner) monthName() (int, bool) {
	for month := time.January; month <= time.December; month++ {
		if name := month.String(); s.take(name) || month == time.September && s.take("Sept") || s.take(name[:3]) {
			return int(month), true
		}
	}
	return 0, false
}

func (s *scanner) weekdayName() bool {
	for day := time.Sunday; day <= time.Saturday; day++ {
		if name := day.String(); s.take(name) || s.take(name[:3]) {
			return true
		}
	}
	return false
}

// isoDate reads the date with which text begins, if it is spelt as 2026-12-30.
func isoDate(text string) (year, month, day int, ok bool) {
	if len(text) < len(time.DateOnly) || text[4] != '-' || text[7] != '-' {
		return 0, 0, 0, false
	}
	var highest byte
	pair := func(i int) int {
		tens, ones := text[i]-'0', text[i+1]-'0'
		highest = max(highest, tens, ones)
		return int(tens)*10 + int(ones)
	}
	year, month, day = pair(0)*100+pair(2), pair(5), pair(8)
	return year, month, day, highest <= 9
}

// datePart is a number of so many digits or, with none, a month's name.
type datePart struct{ n, digits int }

func (s *scanner) datePart(most int) datePart {
	if !s.atDigit() {
		month, ok := s.monthName()
		s.require(ok)
		return datePart{n: month}
	}
	n, digits := s.number(1, most)
	_ = s.take("st") || s.take("nd") || s.take("rd") || s.take("th")
	return datePart{n, digits}
}

// typedDate reads the spellings of a date other than ISO 8601's.
func (s *scanner) typedDate(c *civil) *AmbiguousError {
	const separators = " ,./-"
	if s.weekdayName() {
		s.skip(" ,.")
	}
	first := s.datePart(8)
	if first.digits == 8 {
		c.year, c.month, c.day = first.n/10000, first.n/100%100, first.n%100
		// An earlier year is far more likely a day and month, as in 01021011.
		s.require(c.year >= 1300)
		return nil
	}
	separator := s.skip(separators)
	second := s.datePart(2)
	s.skip(separators)
	third := s.datePart(4)
	s.require(third.digits > 0 && first.digits+second.digits > 0)
	switch {
	case first.digits == 4 && third.digits <= 2:
		c.year, c.month, c.day = first.n, second.n, third.n
		return nil
	case first.digits <= 2 && third.digits == 2:
		s.require(separator != "" || first.digits == 0 || second.digits == 0)
		return &AmbiguousError{
			Doubt: "its year has two digits", Example: "its pattern, such as dd.MM.yy, and firstYear to the earliest year that it may mean",
		}
	}
	s.require(first.digits <= 2 && third.digits == 4)
	c.year = third.n
	return c.orderDayAndMonth(first, second, separator)
}

// orderDayAndMonth decides which is which. Those who write points put the day first.
func (c *civil) orderDayAndMonth(first, second datePart, separator string) *AmbiguousError {
	c.day, c.month = first.n, second.n
	switch {
	case second.digits == 0 || first.digits > 0 && strings.HasPrefix(separator, "."):
	case first.digits == 0:
		c.day, c.month = second.n, first.n
	case second.n > 12:
		c.day, c.month, c.order = second.n, first.n, monthFirst
	case first.n > 12:
		c.order = dayFirst
	case first.n != second.n && first.n*second.n > 0:
		return &AmbiguousError{
			Doubt:   "the day or the month may come first",
			Example: strings.ReplaceAll("dd/MM/yyyy or MM/dd/yyyy", "/", separator),
		}
	}
	return nil
}

// clock reads the time of day and the zone that follow a date.
func (s *scanner) clock(c *civil) {
	if !s.take("T") {
		s.skip(" ,")
	}
	var digits int
	c.hour, digits = s.number(1, 2)
	if digits == 2 && s.atDigit() {
		c.minute, _ = s.number(2, 2)
		c.second, _ = s.number(2, 2)
	} else {
		s.require(s.take(":"))
		c.minute, _ = s.number(2, 2)
		if s.take(":") {
			c.second, _ = s.number(2, 2)
		}
	}
	if s.take(".") || s.take(",") {
		c.nano = s.nanoseconds(9)
		s.skip("0")
	}
	if s.rest == "" {
		return
	}
	s.skip(" \u202f")
	if pm := s.take("PM"); pm || s.take("AM") {
		s.require(c.setHalfDay(pm))
		s.skip(" ")
	}
	if s.rest != "" {
		s.zone(c)
	}
}

func (c *civil) setHalfDay(pm bool) bool {
	ok := c.hour >= 1 && c.hour <= 12
	c.hour %= 12
	if pm {
		c.hour += 12
	}
	return ok
}

func (s *scanner) nanoseconds(most int) int {
	n, digits := s.number(1, most)
	return n * int(powersOfTen[9-digits])
}

func (s *scanner) zone(c *civil) {
	c.zoned = true
	if s.take("Z") {
		return
	}
	named := s.take("UTC") || s.take("GMT")
	west := s.take("-")
	if !west && !s.take("+") {
		s.require(named)
		return
	}
	hours, _ := s.number(1, 2)
	minutes := 0
	if s.take(":") || s.atDigit() {
		minutes, _ = s.number(2, 2)
	}
	s.require(hours < 24 && minutes < 60)
	c.offset = hours*60 + minutes
	if west {
		c.offset = -c.offset
	}
}
