package csv

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/format"
)

// missingFrom returns the fields' columns that a header lacks.
func missingFrom(header []string, fields []connector.Field) (columns []string) {
	names := format.NamesOf(header)
	for _, field := range fields {
		if names.Find(field.Column) == nil {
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
			missing := len(missingFrom(row.cells, fields))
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
	if missing := missingFrom(header.cells, fields); missing != nil {
		return fmt.Errorf("the header has no column %s; it has %s; set the field's column to one of those, or header to false if this row is data",
			format.QuoteAll(missing), format.QuoteAll(header.cells))
	}
	return nil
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
