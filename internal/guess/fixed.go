package guess

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"
)

// kindOfCharacter is 9 for a digit, a for a letter, and otherwise the character itself.
func kindOfCharacter(c rune) rune {
	switch {
	case unicode.IsDigit(c):
		return '9'
	case unicode.IsLetter(c) || unicode.IsMark(c):
		return 'a'
	}
	return c
}

// FixedColumns cuts lines of about one length where all of them have a space.
// It returns each column's first and last position, counted from 1.
func FixedColumns(lines []string) (columns [][2]int) {
	var filled []bool
	shortest := len(lines[0])
	for _, line := range lines {
		characters := []rune(line)
		filled = append(filled, make([]bool, max(len(characters)-len(filled), 0))...)
		for i, c := range characters {
			filled[i] = filled[i] || c != ' '
		}
		shortest = min(shortest, len(characters))
	}
	if 2*shortest < len(filled) || len(lines) < 2 {
		return nil
	}
	for from, to := 1, 1; to <= len(filled); to++ {
		if filled[to-1] && (to == len(filled) || !filled[to]) {
			columns, from = append(columns, [2]int{from, to}), to+1
		}
	}
	return columns
}

// HoldsSeveral reports whether a file's only line seems to be several records, each of at least that width.
// A line end after it speaks for one record with columns that are not read, unless the line repeats itself.
func HoldsSeveral(line string, width int, ended bool) bool {
	const longestRecord = 4096
	kinds := []rune(line)
	if len(kinds) < 2*width || IsBlank(string(kinds[width:])) {
		return false
	}
	if !ended || len(kinds) > max(longestRecord, 2*width) {
		return true
	}
	for length := width; 2*length <= len(kinds); length++ {
		alike := 0
		for i := range length {
			if kindOfCharacter(kinds[i]) == kindOfCharacter(kinds[length+i]) {
				alike++
			}
		}
		if len(kinds)%length == 0 && kindOfCharacter(kinds[0]) == kindOfCharacter(kinds[length]) && 3*alike >= 2*length {
			return true
		}
	}
	return false
}

// Unit is what the positions of a line count.
type Unit uint8

// The units.
const (
	Characters Unit = iota
	// Letters are characters with their accents, which some systems save as characters of their own.
	Letters
	Bytes
	units
)

// LetterWidth is how many [Letters] a character is.
func LetterWidth(c rune) int {
	if unicode.Is(unicode.Mn, c) {
		return 0
	}
	return 1
}

// Padding tells in which unit lines were padded, by which one lines them up best.
type Padding struct {
	// ByteWidth is how many bytes a character has in the file.
	ByteWidth func(rune) int
	// steady has, for each unit, what all lines have at each position, or 0.
	steady [units][]byte
	marks  []byte
}

const lineEnd = '\n'

// outline marks the positions of a line that hold a digit or a space, and its end. The next call reuses the memory.
func (p *Padding) outline(line string, unit Unit) []byte {
	p.marks = p.marks[:0]
	for _, c := range line {
		mark, width := byte(0), 1
		switch {
		case c == ' ':
			mark = ' '
		case c >= '0' && c <= '9':
			mark = '9'
		case c < utf8.RuneSelf:
		case unit == Letters:
			width = LetterWidth(c)
		case unit == Bytes:
			width = p.ByteWidth(c)
		}
		for range width {
			p.marks = append(p.marks, mark)
		}
	}
	p.marks = append(p.marks, lineEnd)
	return p.marks
}

// Learn takes a line of the sample.
func (p *Padding) Learn(line string) {
	for unit := range units {
		marks, steady := p.outline(line, unit), p.steady[unit]
		if steady == nil {
			p.steady[unit] = slices.Clone(marks)
		}
		for i := range steady {
			if i >= len(marks) || marks[i] != steady[i] {
				steady[i] = 0
			}
		}
	}
}

// UnitOf returns the first of the units in which a line fits the sample best. One in which all lines are equally long does.
func (p *Padding) UnitOf(line string) Unit {
	if bytes.IndexByte(p.steady[Characters], lineEnd) == utf8.RuneCountInString(line) {
		return Characters
	}
	var fits [units]int
	for unit := range units {
		marks, steady := p.outline(line, unit), p.steady[unit]
		if slices.Index(steady, lineEnd) == len(marks)-1 {
			return unit
		}
		for i, mark := range marks[:min(len(marks), len(steady))] {
			if mark != 0 && mark == steady[i] {
				fits[unit]++
			}
		}
	}
	return Unit(slices.Index(fits[:], slices.Max(fits[:])))
}
