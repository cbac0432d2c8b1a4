package fixed

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/internal/file/textfile"
	"github.com/tranche-dev/tranche/runner/record"
)

func checkTrailer(o options.FixedReader, schema *record.Schema) error {
	err := textfile.CheckTrailer(o.Trailer, schema, len(o.Layouts) > 0, func(column string) error {
		_, _, err := positions(column)
		return err
	})
	if err != nil || o.Trailer == nil {
		return err
	}
	for _, field := range trailerFields(o) {
		if _, err := figureReader(o, field); err != nil {
			return fmt.Errorf("trailer: %w", err)
		}
	}
	return nil
}

// trailerFields returns the totals, each spelt as its field is, and then the count.
func trailerFields(o options.FixedReader) (fields []options.Field) {
	for _, sum := range o.Trailer.Sums {
		own := o.Fields[slices.IndexFunc(o.Fields, func(field options.Field) bool { return field.Name == sum.Field })]
		fields = append(fields, options.Field{Name: own.Name, Column: cmp.Or(sum.Column, own.Column), Type: "decimal", Digits: own.Digits})
	}
	if o.Trailer.Count != "" {
		fields = append(fields, options.Field{Name: "count", Column: o.Trailer.Count, Type: "int", Digits: options.Digits{Usage: options.Zoned}})
	}
	return fields
}

// trailed is the decoder of a file with a trailer.
type trailed struct {
	textfile.Decoder
	*file
}

// Trailer implements [textfile.Trailed].
func (t trailed) Trailer(line string) (figures textfile.Figures, _ error) {
	o, shown := t.options.Trailer, line
	if t.dialect.Legible != nil {
		shown = t.dialect.Legible(line)
	}
	shown = excerpt.Quote(strings.TrimSpace(shown))
	if !t.dialect.Starts(line, o.Prefix) {
		return figures, textfile.NoTrailer(shown)
	}
	for i, field := range trailerFields(t.options) {
		value, err := t.figure(line, field)
		if i < len(o.Sums) {
			figures.Sums = append(figures.Sums, value)
		} else if figures.Count = value; err != nil && t.coding != nil {
			field.Usage = options.Packed
			figures.Count, err = t.figure(line, field)
		}
		if err != nil {
			return figures, fmt.Errorf("the last line, %s, is not the trailer that is described: %w", shown, err)
		}
	}
	return figures, nil
}

// figureReader returns a file whose lines have just one field.
func figureReader(o options.FixedReader, field options.Field) (*file, error) {
	o.Fields = []options.Field{field}
	f, err := newFile(o)
	if err != nil {
		return nil, err
	}
	_, err = f.compile()
	return f, err
}

func (t trailed) figure(line string, field options.Field) (record.Value, error) {
	f, err := figureReader(t.options, field)
	if err != nil {
		return record.Value{}, err
	}
	f.text = t.text
	if _, err := f.split(nil, line); err != nil {
		return record.Value{}, err
	}
	return f.parseCell(&f.columns[0].Field, "", 0)
}
