package csv

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/format"
)

// sampleRows is how far a file's layout is looked for.
const sampleRows = 100

var usualDelimiters = []string{",", ";", "\t", "|"}

// head is the start of a file, from which its layout follows.
type head struct {
	text    string
	ended   bool
	comment string
	oneLine bool
}

// sample is the first rows of a head, as one delimiter splits them.
type sample struct {
	delimiter string
	rows      []row
}

type row struct {
	cells []string
	raw   string
	// offset is where the row starts in the head.
	offset int
}

func (h head) sample(delimiter string) sample {
	found := sample{delimiter: delimiter}
	scanner := newScanner(dialect{delimiter: delimiter, oneLine: h.oneLine})
	for at, tries := 0, 0; at < len(h.text) && tries < sampleRows; {
		rest := h.text[at:]
		if line, _ := format.FirstLine(rest, true); isComment(line, h.comment) {
			at += len(line)
			continue
		}
		err := scanner.scan(rest, h.ended)
		if errors.Is(err, errIncomplete) {
			break
		}
		if err != nil {
			// Still a row, or the one after it would be taken for the header.
			scanner.cells = strings.SplitN(strings.TrimRight(scanner.raw, "\r\n"), delimiter, maxColumns)
		}
		if !scanner.blank() {
			found.rows = append(found.rows, row{slices.Clone(scanner.cells), scanner.raw, at})
			tries++
		}
		at += len(scanner.raw)
	}
	return found
}

func isComment(text, marker string) bool { return marker != "" && strings.HasPrefix(text, marker) }

// from returns the sample without the rows before the given one.
func (s sample) from(row int) sample { return sample{s.delimiter, s.rows[row:]} }

// width is the number of cells in the first row.
func (s sample) width() int {
	if len(s.rows) == 0 {
		return 0
	}
	return len(s.rows[0].cells)
}

func (s sample) count(matches func(row) bool) int {
	count := 0
	for _, row := range s.rows {
		if matches(row) {
			count++
		}
	}
	return count
}

// teach shows a field how the rows spell its column. A resumed step has the same sample.
func (s sample) teach(field *connector.Field, position int) {
	if s.delimiter == ";" {
		field.DoubtPoints() // Semicolons are the mark of those who write a decimal comma.
	}
	for _, r := range s.rows {
		if position < len(r.cells) {
			field.Preview(r.cells[position])
		}
	}
}

// numberTail matches what an unquoted comma cuts off a number such as 1,234.50.
var numberTail = regexp.MustCompile(`^[0-9]{3}(\.[0-9]+)?$`)

// uses reports whether most rows have a value of their own in a column.
func (s sample) uses(position int) bool {
	rows := s.count(func(r row) bool {
		return position < len(r.cells) && !isEmpty(r.cells[position]) && (s.delimiter != "," || !numberTail.MatchString(r.cells[position]))
	})
	return 2*rows > len(s.rows)
}

// fitting counts the rows that have that width, but for empty cells after it.
func (s sample) fitting(width int) int {
	return s.count(func(r row) bool { return len(r.cells) >= width && allEmpty(r.cells[width:]) })
}

// usualWidth returns the most common number of cells, and how many rows have it.
func (s sample) usualWidth() (width, rows int) {
	counts := map[int]int{}
	for _, row := range s.rows {
		counts[len(row.cells)]++
		if count := counts[len(row.cells)]; count > rows {
			width, rows = len(row.cells), count
		}
	}
	return width, rows
}

// spaced reports whether the first row, and most others, have a space after every delimiter.
func (s sample) spaced() bool {
	scanner := newScanner(dialect{delimiter: s.delimiter + " "})
	spaced := func(r row) bool {
		return scanner.scan(r.raw, true) == nil && len(scanner.cells) == len(r.cells)
	}
	return s.width() > 1 && spaced(s.rows[0]) && 2*s.count(spaced) > len(s.rows)
}

// best returns the sample that most rows fit, where width says what they should fit.
func best(samples []sample, width func(sample) int) (sample, error) {
	compare := func(a, b sample) int {
		return cmp.Or(
			cmp.Compare(min(width(b), 2), min(width(a), 2)), // One that splits at all comes first.
			cmp.Compare(b.fitting(width(b)), a.fitting(width(a))),
			cmp.Compare(b.width(), a.width()),
		)
	}
	ranked := slices.SortedStableFunc(slices.Values(samples), compare)
	first := ranked[0]
	if len(ranked) > 1 && width(first) > 1 && first.width() > 1 && compare(first, ranked[1]) == 0 {
		return first, fmt.Errorf("both %q and %q split the rows evenly; set delimiter", first.delimiter, ranked[1].delimiter)
	}
	return first, nil
}

// tableBelow returns the row that starts a wider table than the first row
// names, which is then a title. It returns false if there is none.
func (s sample) tableBelow() (row, bool) {
	if len(s.rows) < 2 {
		return row{}, false
	}
	first := s.rows[0].cells
	named := 1 + filled(first[1:]) // A column of row labels often has no name.
	usual, rows := s.from(1).usualWidth()
	for _, row := range s.rows[1:] {
		cells := filled(row.cells)
		switch {
		case cells <= named:
		case len(row.cells) > len(first):
			if len(row.cells) == usual && rows > 1 && 2*rows >= len(s.rows) {
				return row, true
			}
		default:
			// A spreadsheet pads a title to the width of its table.
			return row, named == 1 || 2*named < cells || !slices.ContainsFunc(row.cells, isNumber)
		}
	}
	return row{}, false
}

func filled(cells []string) int {
	count := 0
	for _, cell := range cells {
		if !isEmpty(cell) {
			count++
		}
	}
	return count
}
