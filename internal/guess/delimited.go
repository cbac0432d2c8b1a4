package guess

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Delimiters are those that need no option.
var Delimiters = []string{",", ";", "\t", "|"}

// ErrBackslashes is the advice for a row with broken quotes that holds \".
var ErrBackslashes = errors.New("set backslashes to true")

// Sample is the first rows of a text, as one delimiter splits them.
type Sample struct {
	Delimiter string
	Rows      []Row
}

// From returns the sample without the rows before the given one.
func (s Sample) From(row int) Sample { return Sample{s.Delimiter, s.Rows[row:]} }

// Width is the number of cells in the first row.
func (s Sample) Width() int {
	if len(s.Rows) == 0 {
		return 0
	}
	return len(s.Rows[0].Cells)
}

// Mostly reports whether the first row matches, and most of all.
func (s Sample) Mostly(matches func(Row) bool) bool {
	return len(s.Rows) > 0 && matches(s.Rows[0]) && 2*count(s.Rows, matches) > len(s.Rows)
}

// numberTail matches what an unquoted comma cuts off a number such as 1,234.50.
var numberTail = regexp.MustCompile(`^[0-9]{3}(\.[0-9]+)?$`)

// Uses reports whether most rows have a value of their own in a column.
func (s Sample) Uses(position int) bool {
	rows := count(s.Rows, func(r Row) bool {
		return !IsBlank(r.At(position)) && (s.Delimiter != "," || !numberTail.MatchString(r.At(position)))
	})
	return 2*rows > len(s.Rows)
}

// fitting counts the rows that have that width, but for empty cells after it.
func (s Sample) fitting(width int) int {
	return count(s.Rows, func(r Row) bool { return len(r.Cells) >= width && Filled(r.Cells[width:]) == 0 })
}

// UsualWidth returns the most common number of cells, and how many rows have it.
func (s Sample) UsualWidth() (width, rows int) {
	counts := map[int]int{}
	for _, row := range s.Rows {
		counts[len(row.Cells)]++
		if alike := counts[len(row.Cells)]; alike > rows {
			width, rows = len(row.Cells), alike
		}
	}
	return width, rows
}

// Widest is how many cells a row of a table of that width may have, if the further ones are empty.
// In one row alone, an extra delimiter may be an unquoted one that shifted the values.
func (s Sample) Widest(width int) int {
	if usual, rows := s.UsualWidth(); usual > width && rows > 1 && 2*s.fitting(width) > len(s.Rows) {
		return usual
	}
	return width
}

// Best returns the sample that most rows fit, where width says what they should fit.
func Best(samples []Sample, width func(Sample) int) (Sample, error) {
	compare := func(a, b Sample) int {
		return cmp.Or(
			cmp.Compare(min(width(b), 2), min(width(a), 2)), // One that splits at all comes first.
			cmp.Compare(b.fitting(width(b)), a.fitting(width(a))),
			cmp.Compare(b.Width(), a.Width()),
		)
	}
	ranked := slices.SortedStableFunc(slices.Values(samples), compare)
	first := ranked[0]
	if len(ranked) > 1 && width(first) > 1 && first.Width() > 1 && compare(first, ranked[1]) == 0 {
		return first, fmt.Errorf("both %q and %q split the rows evenly; set delimiter", first.Delimiter, ranked[1].Delimiter)
	}
	return first, nil
}

// CheckDelimitedHeader is [CheckHeader] for a table whose delimiter was chosen by its first row.
// If that explains few rows, it may be a title above a table with another.
func CheckDelimitedHeader(table Sample, all []Sample, stated bool) error {
	if table.Width() == 1 || 2*table.fitting(table.Width()) <= len(table.Rows)+1 {
		for _, other := range slices.SortedStableFunc(slices.Values(all), byUsualWidth) {
			if title := Title(other.Rows); title != nil && (title.Sure || !stated) {
				return title
			}
		}
	}
	return CheckHeader(table.Rows, stated)
}

// byUsualWidth puts first the sample that splits the most rows alike.
func byUsualWidth(a, b Sample) int {
	widthA, rowsA := a.UsualWidth()
	widthB, rowsB := b.UsualWidth()
	return cmp.Or(cmp.Compare(min(widthB, 2), min(widthA, 2)), cmp.Compare(rowsB, rowsA))
}

// QuotedRows is the text of a row in which a quoted value spans lines.
type QuotedRows struct {
	Raw, Delimiter string
	// Width is that of the table.
	Width int
}

// lines yields those that are not blank. It is lazy, since it serves every such row and the first line mostly decides.
func (q QuotedRows) lines(yield func(string) bool) {
	for part := range strings.SplitSeq(q.Raw, "\n") {
		for line := range strings.SplitSeq(part, "\r") {
			if !IsBlank(line) && !yield(line) {
				return
			}
		}
	}
}

// LookLikeRows reports whether each line has, quotes aside, as many cells as a row.
func (q QuotedRows) LookLikeRows() bool {
	for line := range q.lines {
		if strings.Count(line, q.Delimiter) != q.Width-1 {
			return false
		}
	}
	return q.Width > 1
}

// ReadAsProse reports whether lines that look like rows may yet be an address: they
// have few delimiters, a space after one on a later line, and no column of numbers.
func (q QuotedRows) ReadAsProse() bool {
	const suspectDelimiters = 4
	lines := slices.Collect(q.lines)
	spaced := strings.Contains(strings.Join(lines[1:], "\n"), q.Delimiter+" ")
	if strings.Count(q.Raw, q.Delimiter)-(q.Width-1) >= suspectDelimiters || !spaced {
		return false
	}
	for column := range q.Width {
		if !slices.ContainsFunc(lines, func(line string) bool { return classOf(strings.Split(line, q.Delimiter)[column]) != number }) {
			return false
		}
	}
	return true
}
