package csv

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/internal/file/header"
	"github.com/tranche-dev/tranche/internal/file/textfile"
	"github.com/tranche-dev/tranche/runner/record"
)

func checkTrailer(o options.CSVReader, schema *record.Schema) error {
	return textfile.CheckTrailer(o.Trailer, schema, o.Layouts != nil || o.Span != nil, func(column string) error {
		if _, ok := header.PositionOf(column); !ok {
			return errors.New(`name the column by its position, such as "#2"`)
		}
		return nil
	})
}

// ungrouped takes the marks between thousands out of a count.
var ungrouped = strings.NewReplacer(",", "", ".", "", "'", "", " ", "", "\u00a0", "", "\u202f", "")

// Trailer implements [textfile.Trailed]. A figure may follow the prefix in the first cell, as in "Records: 3".
func (d *decoder) Trailer(line string) (figures textfile.Figures, err error) {
	o := d.options.Trailer
	if d.scanner.scan(line, true) != nil {
		return figures, textfile.NoTrailer(excerpt.Quote(line))
	}
	cells := d.scanner.cells
	first, found := strings.CutPrefix(strings.TrimSpace(cells[0]), o.Prefix)
	inFirst := o.Count == "#1" || slices.ContainsFunc(o.Sums, func(sum options.ControlSum) bool { return sum.Column == "#1" })
	if !found || o.Prefix != "" && first != "" && !inFirst {
		return figures, textfile.NoTrailer(excerpt.Quote(line))
	}
	cells[0] = strings.TrimLeft(first, ":= ")
	cell := func(column string, own int) string {
		if position, given := header.PositionOf(column); given {
			own = position
		}
		if own >= len(cells) {
			return ""
		}
		return cells[own]
	}
	if o.Count != "" {
		figures.Count, err = record.Parse(record.Int, cell(o.Count, 0))
		if err != nil {
			figures.Count, err = record.Parse(record.Int, ungrouped.Replace(cell(o.Count, 0)))
		}
	}
	for _, sum := range o.Sums {
		slot, _ := d.schema.Index(string(sum.Field)) // The options have been checked.
		column := &d.columns[slot]
		var total record.Value
		var unread error
		if text := cell(sum.Column, column.position); !isEmpty(text) { // A field's default is no total.
			total, unread = column.Parse(text)
		}
		figures.Sums, err = append(figures.Sums, total), cmp.Or(err, unread)
	}
	if err != nil {
		return figures, fmt.Errorf("the last line, %s, is not the trailer that is described: %w", excerpt.Quote(line), err)
	}
	return figures, nil
}

// Salvage implements [textfile.Salvager].
func (d *decoder) Salvage(slot int) (fromStart, fromEnd record.Value) {
	column, line := &d.columns[slot], strings.TrimRight(d.scanner.raw, "\r\n")
	cells := strings.Split(line, d.scanner.delimiter)
	if scanner := newScanner(d.scanner.dialect); scanner.scan(line, true) == nil {
		cells = scanner.cells
	}
	read := func(position int) record.Value {
		if position < 0 || position >= len(cells) {
			return record.Value{}
		}
		field := column.Field // A wrong cell must not teach the column how it is spelt.
		value, err := field.Parse(strings.Trim(cells[position], `"`))
		if err != nil {
			return record.Value{}
		}
		return value
	}
	return read(column.position), read(column.position + len(cells) - d.width)
}
