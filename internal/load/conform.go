package load

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/runner/record"
)

// conform reports where a value breaks its schema. It returns the value mended
// as far as the intent is clear, with nil for the rest, so that decoding and
// the later checks can go on. Only values with an enum or a pattern are ever
// quoted, which no secret has.
func (d *document) conform(value any, s *schema, path string) any {
	want, got := s.Type, typeOf(value)
	if s.IntOrString {
		want = "string"
		if got == "integer" {
			want = got
		}
	}
	switch {
	case want == "" || want == "number" && (got == want || got == "integer"):
		return value
	case want == "string" && (got == "integer" || got == "number" || got == "boolean"):
		d.report(path, "must be text, but YAML reads it as %s; put it in quotes", typeNames[got])
		_, written := d.lookUp(path)
		return unalias(written).Value
	case want != got:
		d.report(path, "must be %s, not %s", typeNames[want], typeNames[got])
		return nil
	}
	switch value := value.(type) {
	case object:
		d.conformObject(value, s, path)
	case []any:
		d.conformList(value, s, path)
	case string:
		if !d.conformText(value, s, path) {
			return nil
		}
	case json.Number:
		if !d.conformInteger(value, s, path) {
			return nil
		}
	}
	d.applyRules(value, s, path)
	return value
}

var typeNames = map[string]string{
	"object": "a map of fields", "array": "a list", "string": "text", "integer": "a whole number",
	"number": "a number", "boolean": "true or false", "null": "empty",
}

func typeOf(value any) string {
	switch value := value.(type) {
	case object:
		return "object"
	case []any:
		return "array"
	case string:
		return "string"
	case bool:
		return "boolean"
	case json.Number:
		if _, err := value.Int64(); err == nil {
			return "integer"
		}
		return "number"
	}
	return "null"
}

func (d *document) conformObject(value object, s *schema, path string) {
	if len(value) < s.MinProperties {
		d.report(path, "needs %s", strings.Join(slices.Sorted(maps.Keys(s.Properties)), " or "))
	}
	if s.MaxProperties > 0 && len(value) > s.MaxProperties {
		d.report(path, "has %d entries; the limit is %d", len(value), s.MaxProperties)
	}
	if s.Open {
		_, node := d.lookUp(path)
		d.inspectValues(node, path)
		return
	} else if s.Values == nil {
		d.mendUnknownFields(value, s, path)
	}
	// The API server drops nulls, then fills in defaults.
	maps.DeleteFunc(value, func(_ string, field any) bool { return field == nil })
	for _, key := range s.Required {
		if value[key] == nil && s.Properties[key].Default == nil {
			d.report(join(path, key), "is required")
		}
	}
	for _, key := range slices.Sorted(maps.Keys(value)) {
		if field := cmp.Or(s.Properties[key], s.Values); field != nil {
			value[key] = d.conform(value[key], field, join(path, key))
		}
	}
	for key, field := range s.Properties {
		if value[key] == nil && field.Default != nil {
			value[key] = field.Default
		}
	}
}

// mendUnknownFields renames a misspelled field, so that one slip is one report.
func (d *document) mendUnknownFields(value object, s *schema, path string) {
	known := slices.Sorted(maps.Keys(s.Properties))
	for _, key := range slices.Sorted(maps.Keys(value)) {
		if s.Properties[key] != nil {
			continue
		}
		field := value[key]
		delete(value, key)
		d.report(join(path, key), "unknown field; %s", Hint(key, known))
		if near := record.Nearest(key, known); near != "" && value[near] == nil {
			value[near] = field
			if node := d.find(join(path, key)); node.Value == key {
				node.Value = near
			}
		}
	}
}

func (d *document) conformList(list []any, s *schema, path string) {
	switch {
	case len(list) < s.MinItems:
		d.report(path, "has %d entries, but needs at least %d", len(list), s.MinItems)
	case s.MaxItems > 0 && len(list) > s.MaxItems:
		d.report(path, "has %d entries; the limit is %d", len(list), s.MaxItems)
	}
	first := map[string]int{}
	for i := range list {
		list[i] = d.conform(list[i], s.Items, definition.Index(path, i))
		identity, field := identify(list[i], s, definition.Index(path, i))
		if earlier, repeated := first[identity]; repeated {
			d.report(field, "%s is already used by %s", identity, definition.Index(path, earlier))
		} else if identity != "" {
			first[identity] = i
		}
	}
}

// identify returns what must be unique about an item, if anything, and its field.
func identify(item any, list *schema, path string) (identity, field string) {
	if list.ListType == "set" && item != nil {
		return strconv.Quote(fmt.Sprint(item)), path
	}
	fields, _ := item.(object)
	var keys []string
	for _, key := range list.ListKeys {
		if fields[key] != nil {
			keys, field = append(keys, strconv.Quote(fmt.Sprint(fields[key]))), join(path, key)
		}
	}
	return strings.Join(keys, " with "), field
}

// conformText reports whether the text can still be decoded.
func (d *document) conformText(text string, s *schema, path string) bool {
	switch length := utf8.RuneCountInString(text); {
	case s.MaxLength > 0 && length > s.MaxLength:
		d.report(path, "has %d characters; the limit is %d", length, s.MaxLength)
	case length < s.MinLength:
		d.report(path, "has %d characters, but needs at least %d", length, s.MinLength)
	case len(s.Enum) > 0 && !slices.Contains(s.Enum, text):
		d.report(path, "%.64q is not allowed; %s", text, Hint(text, s.Enum))
	case s.Pattern != "" && !regexp.MustCompile(s.Pattern).MatchString(text):
		d.report(path, "%.64q must match %s", text, s.Pattern)
		return !s.IntOrString
	case s.Format == "byte":
		if _, err := base64.StdEncoding.DecodeString(text); err != nil {
			d.report(path, "is not base64; plain text goes under stringData in a Secret, and under data in a ConfigMap")
			return false
		}
	case s.Format == "date-time":
		if _, err := time.Parse(time.RFC3339, text); err != nil {
			d.report(path, "must be a time such as 2026-12-31T23:59:00Z")
			return false
		}
	}
	return true
}

func (d *document) conformInteger(number json.Number, s *schema, path string) bool {
	least, most := int64(math.MinInt64), int64(math.MaxInt64)
	if s.Format == "int32" {
		least, most = math.MinInt32, math.MaxInt32
	}
	least, most = *cmp.Or(s.Minimum, &least), *cmp.Or(s.Maximum, &most)
	n, _ := number.Int64()
	if n < least {
		d.report(path, "must be at least %d", least)
	} else if n > most {
		d.report(path, "must be at most %d", most)
	}
	return least <= n && n <= most
}
