package typed

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner/record"
)

// CheckOutput finds the mistakes in a writer's options.
func CheckOutput(o options.TypedOutput) error {
	given := map[options.FieldName]bool{}
	for _, column := range o.Types {
		var problem string
		switch {
		case given[column.Name]:
			problem = "is given twice"
		case column.Precision == 0 && column.Scale > 0:
			problem = "has a scale, and so needs a precision: the number of all its digits"
		case column.Precision == 0 && column.Type == "":
			problem = "needs a type or a precision"
		case column.Precision > 0 && cmp.Or(column.Type, "decimal") != "decimal":
			problem = "has a precision, which only a decimal has"
		case column.Scale > column.Precision:
			problem = "has a scale above its precision, which counts the digits on both sides of the point"
		default:
			given[column.Name] = true
			continue
		}
		return fmt.Errorf("types: %q %s", column.Name, problem)
	}
	return nil
}

// plan returns the shape of a file's rows, as far as it is known before the first.
func plan(schema *record.Schema, o options.TypedOutput, checkName func(string) error) (*Shape, error) {
	if err := CheckOutput(o); err != nil {
		return nil, err
	}
	row := &Shape{Type: record.Object, Fields: shapesOf(schema)}
	for _, column := range o.Types {
		s, err := row.reach(string(column.Name))
		if err != nil {
			return nil, fmt.Errorf("types: %w", err)
		}
		kind, _ := record.ParseType(string(cmp.Or(column.Type, "decimal")))
		for kind != record.JSON && kind != record.String && s.Items != nil {
			s = s.Items
		}
		if kind != s.Type || column.Precision > 0 {
			*s = Shape{Name: s.Name, Type: kind, Precision: int(column.Precision), Scale: int(column.Scale), Fixed: column.Precision > 0}
		}
	}
	if row.size() > MaxColumns {
		return nil, fmt.Errorf("%w; choose some with fields", ErrTooManyColumns)
	}
	return row, row.checkNames(checkName)
}

// reach finds a field by its path, which leads through lists.
func (s *Shape) reach(path string) (*Shape, error) {
	for s.Items != nil {
		s = s.Items
	}
	if slot, known := s.slot(path); known {
		return s.Fields[slot], nil
	}
	head, rest, nested := strings.Cut(path, ".")
	if slot, known := s.slot(head); known && nested {
		return s.Fields[slot].reach(rest)
	}
	if s.Open {
		return nil, errors.New("a path leads only into values whose fields are known beforehand, and so not to " + path)
	}
	return nil, fmt.Errorf("no field %q%s", head, record.Suggest(head, s.names()))
}

func (s *Shape) checkNames(check func(string) error) error {
	if s.Items != nil {
		return s.Items.checkNames(check)
	}
	for i, field := range s.Fields {
		if last, _ := s.slot(field.Name); last != i {
			return fmt.Errorf("two columns are called %q", field.Name)
		}
		if err := check(field.Name); err != nil {
			return fmt.Errorf("%w; give the field another name in the reader's fields, or with set", err)
		}
		if err := field.checkNames(check); err != nil {
			return fmt.Errorf("field %q: %w", field.Name, err)
		}
	}
	return nil
}

// final returns the shape that is written. What has met no value is text, as is an object without fields, which neither format holds well.
func (s *Shape) final() *Shape {
	c := *s
	switch {
	case s.Expected != nil:
		return s.Expected.final()
	case s.Type == record.Null:
		c.Type = record.String
	case s.Items != nil:
		c.Items = s.Items.final()
	case s.Type == record.Object && len(s.Fields) == 0:
		c.Type = record.JSON
	}
	c.Fields = make([]*Shape, len(s.Fields))
	for i, field := range s.Fields {
		c.Fields[i] = field.final()
	}
	return &c
}
