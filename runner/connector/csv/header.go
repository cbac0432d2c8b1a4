package csv

import (
	"fmt"
	"slices"

	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/format"
	"github.com/tranche-dev/tranche/runner/record"
)

// findHeader returns the samples that start at the first row which names every
// field. If no row does, it returns the one that comes closest.
func findHeader(samples []sample, fields []connector.Field) (found []sample) {
	fewest, offset := len(fields)+1, 0
	for _, candidate := range samples {
		for i, row := range candidate.rows {
			if fewest == 0 && row.offset > offset {
				break
			}
			missing := len(format.MissingFrom(row.cells, fields))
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
	if format.MissingFrom(header.cells, fields) != nil {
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
	return format.CheckHeader(header.cells, fields)
}
