package csv

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/format"
)

// spellings reduce a name to what counts, from strict to loose. The first
// under which a field matches any column decides.
var spellings = []func(string) string{
	strings.TrimSpace,
	func(name string) string { return folded(strings.TrimSpace(name)) },
	func(name string) string {
		return strings.Map(func(r rune) rune {
			if unicode.IsSpace(r) || r == '_' || r == '-' {
				return -1
			}
			return r
		}, folded(name))
	},
}

func folded(name string) string { return norm.NFC.String(cases.Fold().String(name)) }

// names finds the columns of a header.
type names struct {
	width int
	// bySpelling has one index for each of the spellings.
	bySpelling []map[string][]int
}

func namesOf(header []string) names {
	found := names{width: len(header)}
	for _, spell := range spellings {
		index := map[string][]int{}
		for i, cell := range header {
			if name := spell(cell); name != "" {
				index[name] = append(index[name], i)
			}
		}
		found.bySpelling = append(found.bySpelling, index)
	}
	return found
}

// find returns the columns of that name, or the one at a position such as #3.
func (n names) find(name string) []int {
	for i, spell := range spellings {
		if columns := n.bySpelling[i][spell(name)]; columns != nil {
			return columns
		}
	}
	if position, ok := positionOf(name); ok && position < n.width {
		return []int{position}
	}
	return nil
}

func positionOf(name string) (int, bool) {
	digits, marked := strings.CutPrefix(name, "#")
	number, err := strconv.Atoi(digits)
	return number - 1, marked && err == nil && number > 0
}

func (n names) missing(fields []connector.Field) (columns []string) {
	for _, field := range fields {
		if n.find(field.Column) == nil {
			columns = append(columns, field.Column)
		}
	}
	return columns
}

// findHeader returns the samples that start at the first row which names every
// field. If no row does, it returns the one that comes closest.
func findHeader(samples []sample, fields []connector.Field) (found []sample) {
	fewest, offset := len(fields)+1, 0
	for _, candidate := range samples {
		for i, row := range candidate.rows {
			if fewest == 0 && row.offset > offset {
				break
			}
			missing := len(namesOf(row.cells).missing(fields))
			// One name alone could be a value in a table that lacks the column.
			if len(fields) == 1 && i > 0 && len(row.cells) > 1 && filled(candidate.rows[i-1].cells) >= filled(row.cells) {
				missing = 1
			}
			if missing < fewest || missing == fewest && row.offset < offset {
				fewest, offset, found = missing, row.offset, nil
			}
			if missing == fewest && row.offset == offset {
				found = append(found, candidate.from(i))
			}
		}
	}
	return found
}

// checkHeader refuses a header that is no text, or lacks a field.
func checkHeader(text *format.Text, header row, fields []connector.Field) error {
	if strings.Contains(header.raw, "\x00") {
		return errors.New("the header holds NUL bytes; if the file is UTF-16 text, set encoding to utf-16le or utf-16be, " +
			"and if it is a workbook or an archive, save it as CSV")
	}
	for _, cell := range header.cells {
		if err := text.Check(cell); err != nil {
			return fmt.Errorf("header: %w", err)
		}
	}
	if missing := namesOf(header.cells).missing(fields); missing != nil {
		return fmt.Errorf("the header has no column %s; it has %s; set the field's column to one of those, or header to false if this row is data",
			listed(missing), listed(header.cells))
	}
	return nil
}

func listed(names []string) string {
	const most = 60
	quoted := make([]string, min(len(names), most))
	for i := range quoted {
		quoted[i] = format.Quote(strings.TrimSpace(names[i]))
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}

// fieldsFor declares a string for each column of a header. A repeated name is
// numbered, and a column without one is left out if no sampled row fills it.
func fieldsFor(header []string, rows []row) (fields []options.Field, positions []int) {
	owner, repeats := map[string]int{}, map[string]int{}
	for i, cell := range slices.Backward(header) {
		owner[strings.TrimSpace(cell)] = i
	}
	for i, cell := range header {
		base := strings.TrimSpace(cell)
		if base == "" {
			if !slices.ContainsFunc(rows, func(r row) bool { return i < len(r.cells) && !isEmpty(r.cells[i]) }) {
				continue
			}
			base = columnName(i)
		}
		name := base
		for at, taken := owner[name]; taken && at != i; at, taken = owner[name] {
			repeats[base]++
			name = base + "_" + strconv.Itoa(repeats[base]+1)
		}
		owner[name] = i
		fields, positions = append(fields, options.Field{Name: options.FieldName(name)}), append(positions, i)
	}
	return fields, positions
}

func columnName(position int) string { return "column" + strconv.Itoa(position+1) }
