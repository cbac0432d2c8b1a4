package sql

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// markKeys marks the bindings by which an upsert finds its row.
func markKeys(table Table, bindings []Binding, named []string) error {
	keys, columns := table.Keys(), namesOf(table.Columns())
	if len(named) == 0 {
		if len(keys) == 0 || !keys[0].Primary {
			return errors.New("it has no primary key; name the columns of a unique index in keys")
		}
		named = keys[0].Columns
	}
	wanted := make([]string, len(named))
	for i, name := range named {
		position, err := findColumn(columns, name)
		at := slices.IndexFunc(bindings, func(b Binding) bool { return b.Position == position })
		if err != nil || at < 0 {
			return fmt.Errorf("the key %q is not among the columns that are written", name)
		}
		wanted[i], bindings[at].Key = columns[position], true
	}
	slices.Sort(wanted)
	if !slices.ContainsFunc(keys, func(key Key) bool { return slices.Equal(slices.Sorted(slices.Values(key.Columns)), wanted) }) {
		return fmt.Errorf("an upsert needs a primary key or unique index on exactly (%s); create one, or change keys", strings.Join(named, ", "))
	}
	return nil
}

// OnConflict returns the clause that makes an INSERT an upsert in PostgreSQL and
// SQLite, or nothing if no binding is a key.
func OnConflict(bindings []Binding) string {
	var keys, updates []string
	for _, binding := range bindings {
		if name := Quote(binding.Name); binding.Key {
			keys = append(keys, name)
		} else {
			updates = append(updates, name+" = excluded."+name)
		}
	}
	switch target := "ON CONFLICT (" + strings.Join(keys, ", ") + ")"; {
	case len(keys) == 0:
		return ""
	case len(updates) == 0:
		return target + " DO NOTHING"
	default:
		return target + " DO UPDATE SET " + strings.Join(updates, ", ")
	}
}

// ColumnList returns the bindings' columns as SQL.
func ColumnList(bindings []Binding, quote func(string) string) string {
	names := make([]string, len(bindings))
	for i, binding := range bindings {
		names[i] = binding.Name
	}
	return NameList(names, quote)
}

// NameList returns names as SQL.
func NameList(names []string, quote func(string) string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = quote(name)
	}
	return strings.Join(quoted, ", ")
}
