package draft

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/internal/file/fileset"
	"github.com/tranche-dev/tranche/internal/file/header"
	"github.com/tranche-dev/tranche/internal/file/textfile"
	"github.com/tranche-dev/tranche/internal/file/tree"
	"github.com/tranche-dev/tranche/internal/file/typed"
	"github.com/tranche-dev/tranche/internal/guess"
	"github.com/tranche-dev/tranche/runner/record"
)

// maxFields is what a reader may declare.
const maxFields = 1000

var (
	generatedName = regexp.MustCompile(`^column[0-9]+$`)
	numberedName  = regexp.MustCompile(`_[0-9]+$`)
	wordStart     = regexp.MustCompile(`([a-z])([A-Z])`)
	accent        = regexp.MustCompile(`\pM`)
)

// observe reads the file again if it has keys that its first records lack, with a field for each.
func (d *draft) observe(ctx context.Context) (names []string, columns []*guess.Column, table textfile.Tabular, err error) {
	var late []string
	err = d.readAdjusting(ctx, func(reader *fileset.Reader) visitor {
		table, _ = textfile.TableOf(reader)
		names, columns = reader.Schema().Names(), nil
		for range names {
			hasTypes := d.Format == "json" || d.Format == "jsonl" || d.Format == "xlsx"
			columns = append(columns, guess.NewColumn(hasTypes, table != nil && table.Sample().Delimiter == ";"))
		}
		return func(item record.Record, _ int64, bad error) bool {
			if unknown, ok := errors.AsType[*tree.NewKeysError](bad); ok && len(late) <= maxFields {
				late = append(late, slices.DeleteFunc(unknown.Keys, func(key string) bool { return slices.Contains(late, key) })...)
			}
			for i, value := range item.Values {
				columns[i].Observe(value)
			}
			return true
		}
	})
	all := slices.Concat(names, late)
	if err != nil || len(late) == 0 {
		return names, columns, table, err
	} else if len(all) > maxFields {
		return nil, nil, nil, fmt.Errorf("the records have more than %d different keys; "+
			"write the job by hand, with the fields that you need", maxFields)
	}
	for _, name := range all {
		d.fields = append(d.fields, options.Field{Name: options.FieldName(name), Type: options.Type(record.Dynamic.String())})
	}
	return d.observe(ctx)
}

func (d *draft) findFields(ctx context.Context) error {
	if d.Format == "text" {
		return nil
	}
	if d.Format == "parquet" || d.Format == "avro" {
		return d.listColumns(ctx)
	}
	names, columns, table, err := d.observe(ctx)
	if err != nil || len(columns) > maxFields {
		return err
	}
	numbers, positioned := guess.NumberMarks(columns), d.fields
	if numbers != (record.Spelling{}) {
		d.numbers = &options.Numbers{Decimal: numbers.Decimal, Thousands: numbers.Thousands}
	}
	d.fields = nil
	for i, name := range names {
		field, hint := columns[i].Field(numbers)
		field.Name = d.freeName(name, i)
		switch {
		case d.Format == "fixed":
			field.Column = positioned[i].Column
		case d.Format == "xml" && columns[i].HasLists():
			field.Column = name + "[]"
		case d.Header != nil && !*d.Header:
		case table != nil && (generatedName.MatchString(name) || repeated(names, name)):
			field.Column = fmt.Sprint("#", table.Position(i)+1)
		case string(field.Name) != name:
			field.Column = name
		}
		d.fields, d.hints = append(d.fields, field), append(d.hints, hint)
	}
	return nil
}

// listColumns declares no fields, as the file's own types say more than those could.
func (d *draft) listColumns(ctx context.Context) error {
	return read(ctx, d.reader(), func(reader *fileset.Reader) visitor {
		for _, field := range reader.Schema().Fields() {
			d.columns = append(d.columns, scalar(field.Name)+": "+excerpt.Clip(typed.Describe(field), 200))
		}
		return func(record.Record, int64, error) bool { return false }
	})
}

func repeated(names []string, name string) bool {
	base := numberedName.ReplaceAllString(name, "")
	return slices.Contains(names, base) && slices.Contains(names, base+"_2")
}

// freeName returns a name that expressions and databases take without quotes.
func (d *draft) freeName(column string, position int) options.FieldName {
	const longest = 56
	words := wordStart.ReplaceAllString(accent.ReplaceAllString(norm.NFD.String(column), ""), "$1 $2")
	base := strings.Trim(notInName.ReplaceAllString(strings.ToLower(words), "_"), "_")
	base = cmp.Or(strings.TrimRight(base[:min(len(base), longest)], "_"), header.ColumnName(position))
	if base[0] <= '9' {
		base = "c" + base
	}
	name := options.FieldName(base)
	for n := 2; slices.ContainsFunc(d.fields, func(f options.Field) bool { return f.Name == name }); n++ {
		name = options.FieldName(fmt.Sprint(base, "_", n))
	}
	return name
}
