package csv

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/format"
	"github.com/tranche-dev/tranche/runner/record"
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

// recordAbove finds a row that would be lost as a title, as in a file that was
// sorted together with its header. Without a type to go by, it takes several.
func recordAbove(samples []sample, table sample, fields []connector.Field) (row, bool) {
	const untypedRows = 3
	header := table.rows[0]
	if missingFrom(header.cells, fields) != nil {
		return row{}, false
	}
	names := format.NamesOf(header.cells)
	var records []row
	for _, r := range samples[slices.IndexFunc(samples, func(s sample) bool { return s.delimiter == table.delimiter })].rows {
		refuses := func(field connector.Field) bool {
			_, err := field.Parse(r.cells[names.Find(field.Column)[0]])
			return err != nil && !connector.IsAmbiguous(err)
		}
		if r.offset < header.offset && len(r.cells) == len(header.cells) && filled(r.cells) >= filled(header.cells) && !slices.ContainsFunc(fields, refuses) {
			records = append(records, r)
		}
	}
	typed := slices.ContainsFunc(fields, func(field connector.Field) bool { return field.Type != record.String })
	if len(records) >= untypedRows || typed && len(records) > 0 {
		return records[0], true
	}
	return row{}, false
}

// checkHeader refuses a header that is no text, or lacks a field.
func checkHeader(text *format.Text, header row, fields []connector.Field) error {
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
