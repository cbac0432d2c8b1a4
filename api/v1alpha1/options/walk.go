package options

import (
	"fmt"
	"reflect"
	"strings"
)

// Setting is one value that has been set somewhere in a tree of options.
// +kubebuilder:object:generate=false
type Setting struct {
	// Field is its path, such as writers[0].csv.path.
	Field string
	// Key is its own key, such as path, and Parent that of the object that holds it, such as csv.
	Key, Parent string
	Kind        SettingKind
	Text        string
	// PerStep says that no item is in scope, even in a writer. It comes from the tag scope:"step".
	PerStep bool
	// Pinned says that it names a source or target, and so must not change while a
	// step is half done. Paths, connections and fields tagged pin:"" are.
	Pinned bool
}

// SettingKind says how a setting's text is to be read.
type SettingKind int

// The kinds of setting.
const (
	IsLiteral SettingKind = iota
	IsTemplate
	IsExpression
	IsConnection
	// IsItemField is the name of a field that a writer's items must have. It comes from the tag names:"item".
	IsItemField
)

// Settings lists the non-zero values in a tree of options, in order, so that a
// new option is validated and pinned without further code.
func Settings[T any](field string, tree T) []Setting {
	key, _, _ := strings.Cut(field[strings.LastIndex(field, ".")+1:], "[")
	return appendSettings(nil, Setting{Field: field, Key: key}, reflect.ValueOf(tree))
}

func appendSettings(all []Setting, at Setting, value reflect.Value) []Setting {
	if !value.IsValid() || value.IsZero() {
		return all
	}
	switch value.Kind() {
	case reflect.Slice:
		for i := range value.Len() {
			element := at
			element.Field = fmt.Sprintf("%s[%d]", at.Field, i)
			all = appendSettings(all, element, value.Index(i))
		}
		return all
	case reflect.Pointer:
		value = value.Elem()
		if value.Kind() == reflect.Struct {
			return appendSettings(all, at, value)
		}
	case reflect.Struct:
		if wait, ok := reflect.TypeAssert[WaitFor](value); ok && wait.Query != "" {
			at.Key = "query" // The parent says which kind of server a connection is.
		}
		for field, inner := range value.Fields() {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "-" && field.IsExported() {
				all = appendSettings(all, at.child(key, field.Tag), inner)
			}
		}
		return all
	}
	at.Text = fmt.Sprint(value.Interface())
	switch value.Interface().(type) {
	case Template:
		at.Kind = IsTemplate
	case Path:
		at.Kind, at.PerStep, at.Pinned = IsTemplate, true, true
	case Expression:
		at.Kind = IsExpression
	}
	return append(all, at)
}

func (s Setting) child(key string, tag reflect.StructTag) Setting {
	_, pinned := tag.Lookup("pin")
	if key == "" { // An inlined struct.
		s.Pinned = s.Pinned || pinned
		return s
	}
	child := Setting{
		Field: strings.TrimPrefix(s.Field+"."+key, "."), Key: key, Parent: s.Key,
		PerStep: s.PerStep || tag.Get("scope") == "step", Pinned: s.Pinned || pinned,
	}
	if key == "connection" || key == "toConnection" || tag.Get("names") == "connection" {
		child.Kind, child.Pinned = IsConnection, true
	} else if tag.Get("names") == "item" {
		child.Kind = IsItemField
	}
	return child
}
