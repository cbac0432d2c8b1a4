package record

import (
	"fmt"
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
}

// Column returns a column of which nothing has been seen.
func (p *Parser) Column() Column { return Column{parser: p} }

// DoubtPoints makes 1.234 ambiguous, unless marks are declared or a
// [Column.Preview] settles it. It is for a file that is separated by semicolons.
func (c *Column) DoubtPoints() {
	c.pointInDoubt = c.parser.point == "" && (c.parser.kind == Decimal || c.parser.kind == Float)
}

// Preview learns the column's convention from a value, without reading it.
func (c *Column) Preview(text string) {
	switch {
	case c.hasDates():
		_, _ = c.Parse(text) // Reading the value reports its faults.
	case c.pointInDoubt && strings.Contains(text, ".") && !groupedByPoints(text):
		_, err := c.parser.Parse(text)
		c.pointInDoubt = err != nil
	}
}

// Parse is [Parser.Parse], but refuses what the column leaves in doubt.
func (c *Column) Parse(text string) (Value, error) {
	switch {
	case c.parser.kind == Int:
		if n, ok := parseShortInt(text); ok {
			return IntValue(n), nil
		}
	case c.hasDates():
		return c.parseTime(strings.TrimSpace(text))
	case c.pointInDoubt && groupedByPoints(text):
		return Value{}, ambiguousMarks(strings.TrimSpace(text), "in a file separated by semicolons, the point may mark decimals or thousands")
	}
	return c.parser.Parse(text)
}

func (c *Column) hasDates() bool { return c.parser.kind == Date || c.parser.kind == Timestamp }

func (c *Column) parseTime(text string) (Value, error) {
	if text == "" {
		return Value{}, nil
	}
	v, order, err := c.parser.parseTime(text)
	switch {
	case err != nil || order == unordered || order == c.order:
		return v, err
	case c.order == unordered:
		c.order, c.witness = order, strings.Clone(text)
		return v, nil
	}
	return Value{}, &AmbiguousError{
		Text: text, Doubt: fmt.Sprintf("%s in the same column has day and month in the other order", quote(c.witness)),
		Option: "format", Example: "the right pattern, such as dd/MM/yyyy or MM/dd/yyyy",
	}
}

func groupedByPoints(text string) bool {
	_, grouped := ungroup(strings.Replace(strings.TrimSpace(text), "\u2212", "-", 1), ".")
	return grouped
}
