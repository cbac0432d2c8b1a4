// Package lines makes records of the lines of a file that has several kinds of
// them, or several to a record. A format says how one line splits into cells.
package lines

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/runner/record"
)

// layoutField tells the kinds of record apart. It holds the prefix.
const layoutField = "layout"

// Split appends the cell of each field of a line, which has no line end.
type Split func(cells []string, line string) ([]string, error)

// Plan is compiled layouts.
type Plan struct {
	Schema *record.Schema

	layouts []layout
	span    *options.Span
	joined  bool
	// tagged says that the first slot is the layoutField.
	tagged bool
	// mixed says that several layouts gather into one list.
	mixed bool
}

type layout struct {
	prefix string
	fields []fieldspec.Field
	split  Split
	// slots has the record's slot for each field, or just that of the list of objects.
	slots  []int
	object *record.Schema
}

// Description is a reader's options.
type Description struct {
	Fields  []options.Field
	Layouts []options.Layout
	Span    *options.Span
	Numbers *options.Numbers
	// Joined makes one text of a span's lines, for the only layout to split.
	Joined bool
}

// Compile checks a description. Splitter is called for each layout that has fields.
func Compile(d Description, splitter func(prefix string, fields []fieldspec.Field) (Split, error)) (*Plan, error) {
	switch {
	case d.Span != nil && len(d.Layouts) == 0 && !d.Joined:
		return nil, errors.New("span needs layouts, one for each kind of line")
	case len(d.Fields) > 0 == (len(d.Layouts) > 0):
		return nil, errors.New("set either fields or layouts")
	}
	p := &Plan{span: d.Span, joined: d.Joined, tagged: d.Span == nil && len(d.Layouts) > 0}
	if p.tagged {
		p.Schema = record.NewSchema(record.Field{Name: layoutField, Type: record.String})
	}
	if len(d.Layouts) == 0 {
		return p, p.add(options.Layout{Fields: d.Fields}, d.Numbers, splitter)
	}
	for i, declared := range d.Layouts {
		if err := p.add(declared, d.Numbers, splitter); err != nil {
			return nil, fmt.Errorf("layouts[%d]: %w", i, err)
		}
	}
	slices.SortStableFunc(p.layouts, func(a, b layout) int { return cmp.Compare(len(b.prefix), len(a.prefix)) })
	return p, nil
}

func (p *Plan) add(declared options.Layout, numbers *options.Numbers, splitter func(string, []fieldspec.Field) (Split, error)) (err error) {
	l := layout{prefix: declared.Prefix}
	switch {
	case slices.ContainsFunc(p.layouts, func(other layout) bool { return other.prefix == l.prefix }):
		return fmt.Errorf("another layout has the prefix %q", l.prefix)
	case declared.Into != "" && (p.span == nil || len(declared.Fields) == 0):
		return errors.New("into needs fields, and a span whose lines it gathers")
	}
	l.fields, err = fieldspec.Fields(declared.Fields, numbers)
	if err != nil {
		return err
	}
	if len(l.fields) > 0 {
		l.split, err = splitter(l.prefix, l.fields)
		if err != nil {
			return err
		}
	}
	schema := fieldspec.SchemaOf(l.fields)
	if declared.Into != "" {
		l.object, schema = schema, record.NewSchema(record.Field{Name: string(declared.Into), Type: record.List, Elements: schema})
	}
	for _, field := range schema.Fields() {
		slot, known := p.Schema.Index(field.Name)
		switch {
		case !known:
			p.Schema, slot = p.Schema.With(field)
		case p.tagged && slot == 0:
			return fmt.Errorf("the field %q holds each record's prefix; choose another name", layoutField)
		case p.Schema.Fields()[slot].Type != field.Type:
			return fmt.Errorf("field %q has the type %s in another layout", field.Name, p.Schema.Fields()[slot].Type)
		case field.Type == record.List: // Its objects are of several kinds.
			p.Schema, _ = p.Schema.With(record.Field{Name: field.Name, Type: record.List})
			p.mixed = true
		}
		l.slots = append(l.slots, slot)
	}
	p.layouts = append(p.layouts, l)
	return nil
}
