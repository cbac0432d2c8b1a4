package record

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Column reads the values of one column, and holds them to one convention.
// Unlike a [Parser] it remembers, so it is not safe for concurrent use.
type Column struct {
	parser *Parser
	// order is that of the first date that showed one, and witness is that date.
	order   dayOrder
	witness string
	// pointInDoubt says that 1.234 may be a whole number.
	pointInDoubt bool
	shown        marksShown
	// currency is that of the first amount that had one.
	currency     string
	noteCurrency func(string)
	// frozen says that it is to learn nothing more.
	frozen bool
}

var errFrozen = errors.New("the value would teach a frozen column something")

// Freeze makes a copy of a column fail on a value that it would have to remember something of.
// Any other value reads the same in the original, whatever that has learnt since.
func (c *Column) Freeze() { c.frozen = true }

// Column returns a column of which nothing has been seen.
func (p *Parser) Column() Column { return Column{parser: p} }

// Preview learns the column's convention from a value, without reading it.
func (c *Column) Preview(text string) {
	switch c.parser.kind {
	case Date, Timestamp:
		_, _ = c.Parse(text) // Reading the value reports its faults.
	case Int, Decimal, Float:
		c.previewNumber(text)
	}
}

// Parse is [Parser.Parse], but refuses what the column leaves in doubt. It also
// reads money as banks write it, and numbers with the marks that the column has shown.
func (c *Column) Parse(text string) (Value, error) {
	var v Value
	if c.ParsePlain(text, &v) {
		return v, nil
	}
	return c.parseAny(text)
}

func (c *Column) parseAny(text string) (Value, error) {
	switch c.parser.kind {
	case Int, Decimal, Float:
		return c.parseNumber(text)
	case Date, Timestamp:
		return c.parseTime(strings.TrimSpace(text))
	default:
		return c.parser.Parse(text)
	}
}

func (c *Column) parseTime(text string) (Value, error) {
	if text == "" {
		return Value{}, nil
	}
	v, order, err := c.parser.parseTime(text)
	switch {
	case err != nil || order == unordered || order == c.order:
		return v, err
	case c.frozen:
		return Value{}, errFrozen
	case c.order == unordered:
		c.order, c.witness = order, strings.Clone(text)
		return v, nil
	}
	return Value{}, &AmbiguousError{
		Text: text, Doubt: fmt.Sprintf("%s in the same column has day and month in the other order", quote(c.witness)),
		Option: "format", Example: "the right pattern, such as dd/MM/yyyy or MM/dd/yyyy",
	}
}

// marksShown is what the previewed numbers of a column say of its decimal mark.
type marksShown struct {
	// point and comma are set by a number that can be read in only that way.
	point, comma bool
	// grouped is set by one such as 1,234.50, which also explains 1,234.
	grouped bool
}

// DoubtPoints makes 1.234 ambiguous, unless marks are declared or a [Column.Preview] shows which is meant.
// It is for a file that is separated by semicolons, or has decimal commas in another column.
func (c *Column) DoubtPoints() { c.pointInDoubt = c.parser.point == "" }

// HasDecimalCommas reports whether a [Column.Preview] has shown one.
func (c *Column) HasDecimalCommas() bool { return c.shown.comma }

// ShareCurrency holds the column to the currency that it has in other files, if any. Otherwise note is told its own.
func (c *Column) ShareCurrency(known string, note func(currency string)) {
	c.currency, c.noteCurrency = cmp.Or(known, c.currency), note
	if c.currency != "" {
		note(c.currency)
	}
}

func (c *Column) previewNumber(text string) {
	if d, ok := parseShortDec(text); ok && (d.scale == 0 || c.shown.point) {
		return
	}
	_, _ = c.Parse(text) // It notes the currency. Reading the value reports its faults.
	if number, _, ok := cutMoney(text); ok {
		text = number
	}
	text = typography.Replace(strings.TrimSpace(text))
	if c.parser.point != "" {
		return
	}
	_, isPoint := anyGrouping(text, ".", ",", "'", " ")
	_, isComma := anyGrouping(text, ",", ".", "'", " ")
	c.shown.point = c.shown.point || isPoint && !isComma
	c.shown.comma = c.shown.comma || isComma && !isPoint
	c.shown.grouped = c.shown.grouped || isPoint && !isComma && strings.Contains(text, ",")
}

func (c *Column) parseNumber(text string) (Value, error) {
	value, err := c.parseMarked(text, false)
	if err == nil {
		return value, nil
	}
	number, currency, isMoney := cutMoney(text)
	if !isMoney {
		return Value{}, err
	}
	switch {
	case currency == "" || currency == c.currency:
	case c.frozen:
		return Value{}, errFrozen
	case c.currency == "":
		c.currency = strings.Clone(currency)
		if c.noteCurrency != nil {
			c.noteCurrency(c.currency)
		}
	default:
		return Value{}, &AmbiguousError{
			Text: text, Doubt: fmt.Sprintf("other amounts in the column are in %s", c.currency),
			Option: "type", Example: "string, and take amount and currency apart in a processor",
		}
	}
	return c.parseMarked(number, currency != "")
}

// parseMarked reads a number with the marks that are declared, or that the column has shown.
func (c *Column) parseMarked(text string, money bool) (Value, error) {
	shown := c.shown
	if doubted := shown.comma || !shown.point && (c.pointInDoubt || money && c.parser.point == ""); doubted && groupedByPoints(text) {
		if !shown.comma || shown.point {
			return Value{}, ambiguousMarks(strings.TrimSpace(text), pointDoubt(money))
		}
		if strings.Count(text, ".") == 1 { // A stray 1.234 would be read a thousand times too large.
			return Value{}, ambiguousMarks(strings.TrimSpace(text), "the point may mark decimals or thousands")
		}
	}
	if shown.comma && !shown.point {
		return c.parseWithCommas(text)
	}
	value, err := c.parser.Parse(text)
	if err != nil && shown.grouped && !shown.comma && isAmbiguous(err) {
		if grouped, err := (&Parser{kind: c.parser.kind, point: ".", thousands: ","}).Parse(text); err == nil {
			return grouped, nil
		}
	}
	return value, err
}

func pointDoubt(money bool) string {
	if money {
		return "in an amount of money, the point may mark decimals or thousands"
	}
	return "in a file with semicolons or decimal commas, the point may mark decimals or thousands"
}

func (c *Column) parseWithCommas(text string) (Value, error) {
	typed := typography.Replace(strings.TrimSpace(text))
	if plain, ok := anyGrouping(typed, ",", ".", "'", " "); ok {
		return (&Parser{kind: c.parser.kind, point: "."}).Parse(plain)
	}
	value, err := c.parser.Parse(text)
	if err == nil && strings.Contains(text, ".") {
		return Value{}, ambiguousMarks(typed, "other numbers in the column have decimal commas")
	}
	return value, err
}

func isAmbiguous(err error) bool {
	_, ok := errors.AsType[*AmbiguousError](err)
	return ok
}

func groupedByPoints(text string) bool {
	_, grouped := ungroup(strings.Replace(strings.TrimSpace(text), "\u2212", "-", 1), ".")
	return grouped
}

// currencyMark is a sign such as €, $ or R$, or the code of a currency that exports spell out.
// Other capitals may be a unit, or CR and DR, whose sign depends on who keeps the account.
const currencyMark = `[A-Z]{0,2}[^\P{Sc}¢]|USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|INR|BRL|MXN|ZAR|SGD|HKD`

var money = regexp.MustCompile(strings.NewReplacer("MARK", currencyMark, "_", `[\pZ ]*`).Replace(
	`^([-+−(]?)_(MARK)?_([-+−(]?)_([0-9.,](?:[0-9.,'’\pZ]*[0-9])?)_([-−)]?)_(MARK)?_([-−)]?)$`))

// cutMoney takes the currency off an amount, and puts its sign in front: (7.25) and 7.25- are negative.
func cutMoney(text string) (number, currency string, ok bool) {
	match := money.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil || match[2] != "" && match[6] != "" {
		return "", "", false
	}
	number, currency = match[4], match[2]+match[6]
	switch match[1] + match[3] + match[5] + match[7] {
	case "", "+":
		return number, currency, currency != ""
	case "-", "−", "()":
		return "-" + number, currency, true
	}
	return "", "", false
}
