package typed

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/internal/file/header"
	"github.com/tranche-dev/tranche/runner/record"
)

// binding makes a reader's records of a file's rows.
type binding struct {
	// schema is that of the records, and own that of the rows.
	schema, own *record.Schema
	sources     []source
	spelling    fieldspec.Spelling
	unread      []string
	slab        record.Slab
}

// source is where a field's values come from.
type source struct {
	// declared is nil unless the reader has fields.
	declared *fieldspec.Field
	// column is the slot in a row, or -1 if the file lacks it. The path leads on from there.
	column int
	path   []string
}

// firstShape is the key under which later files find the columns of the step's first.
const firstShape = "shape"

func bind(row *Shape, in options.Input, memory map[string]string) (*binding, error) {
	b := &binding{own: row.Schema(), spelling: fieldspec.Spelling{NullValues: in.NullValues}}
	if len(in.Fields) == 0 {
		return b, b.bindAll(row, memory)
	}
	fields, err := fieldspec.Fields(in.Fields, in.Numbers)
	if err != nil {
		return nil, err
	}
	b.schema, b.unread = fieldspec.SchemaOf(fields), row.names()
	names := header.NamesOf(row.names())
	for i := range fields {
		field, key := &fields[i], "/"+fields[i].Name
		field.ShareCurrency(memory[key], func(currency string) { memory[key] = currency })
		column, path, err := find(row, names, field.Column)
		if fallback, _ := field.Missing(); err != nil && (fallback.IsNull() || !errors.Is(err, errNoColumn)) {
			return nil, fmt.Errorf("field %q: %w", field.Name, err)
		}
		b.sources = append(b.sources, source{field, column, path})
		if column >= 0 {
			b.unread[column] = ""
		}
	}
	if !slices.Contains(b.unread, "") {
		return nil, fmt.Errorf("the file has none of the fields, but %s", excerpt.QuoteAll(b.unread))
	}
	b.unread = slices.DeleteFunc(b.unread, func(name string) bool { return name == "" })
	return b, nil
}

// bindAll gives every file the columns of the first.
func (b *binding) bindAll(row *Shape, memory map[string]string) (err error) {
	first := row
	if known, ok := memory[firstShape]; ok {
		first, err = decodeShape(known)
	} else {
		err = row.checkNames(func(string) error { return nil })
	}
	if err != nil {
		return err
	}
	var columns []int
	if slices.Equal(first.names(), row.names()) {
		for i := range row.Fields {
			columns = append(columns, i)
		}
	} else if columns, err = header.Align(first.names(), row.names()); err != nil {
		return err
	}
	for i, column := range columns {
		if was, is := first.Fields[i], row.Fields[column]; was.Type >= record.List && !agree(was, is) {
			return fmt.Errorf("the column %q is %s, but %s in the first file; declare fields, with the type json for it", is.Name, is, was)
		}
		b.sources = append(b.sources, source{column: column})
	}
	if b.schema = first.declaredSchema(); first == row {
		memory[firstShape] = row.encode()
	}
	return nil
}

// agree reports whether nested values have the types that expressions have been told of.
func agree(first, later *Shape) bool {
	if first.Open || later.Void {
		return true
	}
	if first.Type != later.Type || (first.Items == nil) != (later.Items == nil) {
		return false
	}
	for _, field := range first.Fields {
		if slot, known := later.slot(field.Name); known && !agree(field, later.Fields[slot]) {
			return false
		}
	}
	return first.Items == nil || agree(first.Items, later.Items)
}

// columnsFor returns the slots of the columns that fields read.
func columnsFor(row *Shape, fields []options.Field) (columns []int) {
	names := header.NamesOf(row.names())
	for _, field := range fields {
		name := field.Column
		if name == "" {
			name = string(field.Name)
		}
		if column, _, err := find(row, names, name); err == nil {
			columns = append(columns, column)
		}
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}

var errNoColumn = errors.New("the file has no column")

// find resolves a column such as address.city or tags.0. Names may hold the marks too, so the uncut one is tried first.
func find(object *Shape, names header.Names, column string) (slot int, path []string, err error) {
	column = strings.TrimSuffix(column, "[]")
	for end := len(column); end > 0; end = strings.LastIndexAny(column[:end], "./") {
		switch found := names.Find(column[:end]); {
		case len(found) > 1:
			return -1, nil, fmt.Errorf("the file has %d columns called %q; set the field's column to a position, such as \"#%d\"",
				len(found), column[:end], found[0]+1)
		case len(found) == 1 && end == len(column):
			return found[0], nil, nil
		case len(found) == 1:
			path, err := findWithin(object.Fields[found[0]], column[end+1:])
			if err != nil {
				return -1, nil, fmt.Errorf("in %q, %w", column[:end], err)
			}
			return found[0], path, nil
		}
	}
	return -1, nil, fmt.Errorf("%w %q; it has %s; set the field's column to one of those or, if only some files have it, give it a default",
		errNoColumn, column, excerpt.QuoteAll(object.names()))
}

func findWithin(s *Shape, column string) ([]string, error) {
	step, rest, further := column, "", false
	if cut := strings.IndexAny(column, "./"); cut >= 0 && (s.Items == nil || s.Items.Type >= record.List || s.Items.Open || !s.IsMap()) {
		step, rest, further = column[:cut], column[cut+1:], true
	}
	inner := s.Items
	switch index, err := strconv.Atoi(step); {
	case s.Open:
		inner = s
	case s.Type == record.List && (err != nil || index < 0):
		return nil, fmt.Errorf("%q is no position in the list, such as 0; for all of it, set the field's type to json", step)
	case inner == nil && s.Type == record.Object:
		slot, path, err := find(s, header.NamesOf(s.names()), column)
		if err != nil {
			return nil, err
		}
		return append([]string{s.Fields[slot].Name}, path...), nil
	case inner == nil:
		return nil, fmt.Errorf("there is no %q, as the type is %s", column, s)
	}
	if !further {
		return []string{step}, nil
	}
	path, err := findWithin(inner, rest)
	return append([]string{step}, path...), err
}

// follow returns the value at a path, which is null if anything on the way is.
func follow(v record.Value, path []string) record.Value {
	for _, step := range path {
		if v.Type() == record.Object {
			v, _ = v.Object().Get(step)
		} else if index, err := strconv.Atoi(step); err == nil && index >= 0 && index < len(v.List()) {
			v = v.List()[index]
		} else {
			return record.Value{}
		}
	}
	return v
}

// apply returns the record of a row.
func (b *binding) apply(row []record.Value, faults []error) ([]record.Value, error) {
	values, fields := b.slab.Take(len(b.sources)), b.schema.Fields()
	var unread *fieldspec.PartialError
	for i := range b.sources {
		from, kind := &b.sources[i], fields[i].Type
		var err error
		if from.column < 0 {
			values[i], _ = from.declared.Missing() // It has a default.
			continue
		}
		v, fault := follow(row[from.column], from.path), faults[from.column]
		switch {
		case fault != nil && (kind != record.Bytes || !errors.Is(fault, errNotUTF8)):
			err = fault
		case v.Type() == record.String && b.spelling.IsNull(v.Text()):
			if from.declared != nil {
				values[i], err = from.declared.Missing()
			}
		case from.declared != nil:
			values[i], err = convert(from.declared, v)
		case v.Type() == kind, isTime(kind) && isInfinity(v):
			values[i] = v
		default:
			values[i], err = convertLater(v, kind)
		}
		if err != nil {
			unread = unread.With(b.schema, values, i, fmt.Errorf("%q: %w", b.own.Fields()[from.column].Name, err))
		}
	}
	return values, unread.OrNil()
}

// convertLater gives a later file's value the type of the first file's column. Nobody has said that text such as 007 is a number.
func convertLater(v record.Value, kind record.Type) (record.Value, error) {
	converted, err := v.Convert(kind)
	if err == nil && v.Type() == record.String && kind != record.Bytes && (converted.IsNull() || converted.Text() != v.Text()) {
		return record.Value{}, fmt.Errorf("the string %s would change, as the first file's column has the type %s; declare fields, with the type that you mean",
			excerpt.Quote(v.Text()), kind)
	}
	return converted, err
}

func convert(field *fieldspec.Field, v record.Value) (record.Value, error) {
	switch {
	case v.Type() == field.Type && v.Type() != record.String, v.Type() == record.String && field.Verbatim():
		return v, nil
	case v.Type() == record.Int && isTime(field.Type): // Such as 20260131, with a format.
		return field.Parse(v.Text())
	case v.Type() == record.Bytes: // Older writers do not mark their text.
		text, err := String(v.Bytes())
		if err != nil {
			return text, err
		}
		v = text
	}
	return field.Convert(v)
}
