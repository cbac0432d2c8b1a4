package fixed

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tranche-dev/tranche/internal/guess"
	"github.com/tranche-dev/tranche/runner/record"
)

var errTab = errors.New("the line holds a tab, so its positions cannot be trusted; replace tabs with spaces")

// cutter takes the lines of one layout apart.
type cutter struct {
	columns []column
	width   int
	// widthOf is how many positions a character takes up.
	widthOf func(rune) int
	// padding is nil if the options say what positions count.
	padding *guess.Padding
	starts  []int
}

func (c *cutter) split(cells []string, line string) ([]string, error) {
	line = strings.TrimRight(line, "\t")
	length := len(line)
	c.starts = c.starts[:0]
	byteAt := func(position int) int { return min(position, length) }
	if utf8.RuneCountInString(line) != len(line) {
		unit, widthOf := guess.Characters, c.widthOf
		if c.padding != nil {
			unit = c.padding.UnitOf(line)
		}
		if unit == guess.Letters {
			widthOf = guess.LetterWidth
		}
		length = c.findStarts(line, widthOf)
		byteAt = func(position int) int { return c.starts[min(position, length)] }
		if shifted := byteAt(c.width) > min(c.width, length); shifted && unit == guess.Bytes {
			return nil, &record.AmbiguousError{
				Text: line, Doubt: "the line is short of characters, and lines up with the others if positions count bytes",
				Option: "unit", Example: "Bytes or Characters",
			}
		}
	}
	if strings.Contains(line[:byteAt(c.width)], "\t") {
		return nil, errTab
	}
	for i := range c.columns {
		column := &c.columns[i]
		cell := line[byteAt(column.from):byteAt(column.to)]
		if c.inside(column.from) || c.inside(column.to) {
			return nil, fmt.Errorf("the field %q begins or ends inside a character", column.Name)
		}
		// Editors drop the spaces at a line's end, but a padded number ends where its column does.
		if length < column.to && column.isNumber() && strings.TrimSpace(cell) != "" && !strings.HasSuffix(cell, " ") && isPadded(cell) {
			return nil, fmt.Errorf("the line ends at position %d, inside the field %q", length, column.Name)
		}
		cells = append(cells, cell)
	}
	return cells, nil
}

// findStarts notes where each position's character starts, as far as the fields reach, and returns how many positions that is.
func (c *cutter) findStarts(line string, widthOf func(rune) int) int {
	starts := c.starts
	for offset, character := range line {
		if len(starts) > c.width {
			break
		}
		width := 1
		if character >= utf8.RuneSelf {
			width = widthOf(character)
		}
		for range width {
			starts = append(starts, offset)
		}
	}
	c.starts = append(starts, len(line)) //nolint:gocritic // That is the same slice.
	return len(c.starts) - 1
}

// inside reports whether a position has the same character as the one before it.
func (c *cutter) inside(position int) bool {
	return position > 0 && position < len(c.starts) && c.starts[position] == c.starts[position-1]
}

func isPadded(number string) bool {
	return number[0] == ' ' || len(number) > 1 && number[0] == '0' && number[1] >= '0'
}
