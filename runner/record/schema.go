package record

import (
	"fmt"
	"slices"
	"strings"
)

// Field is a named, typed slot of a record.
type Field struct {
	Name string
	Type Type
	// Elements is the schema of an object or of a list's objects, where it is known.
	Elements *Schema
	// Declared is its type in the database that it was read from, where that is known.
	Declared *Declared
}

// Declared is a column's type, for a table that is created to hold its values, and for a join on them.
type Declared struct {
	// Dialect names the kind of database, and Text is the type in its spelling.
	Dialect, Text string
	// Standard is the nearest type of standard SQL that holds the same values, if one is nearer than the field's type.
	// Size is its length or precision, or zero if it has no bound.
	Standard    string
	Size, Scale int
	// Items is the type of an array's elements, and ItemStandard their Standard. Size and Scale are then theirs.
	Items        Type
	ItemStandard string
	// Padded says that values are filled up with spaces, which mean nothing.
	Padded bool
}

// Schema is an immutable list of fields. A nil Schema has none.
type Schema struct {
	fields []Field
	// index is nil for few fields, since each nested object may have a schema of its own.
	index map[string]int
}

// NewSchema returns the schema of those fields. A repeated name means its first field.
func NewSchema(fields ...Field) *Schema {
	const mostUnindexed = 8
	s := &Schema{fields: slices.Clone(fields)}
	if len(fields) <= mostUnindexed {
		return s
	}
	s.index = make(map[string]int, len(fields))
	for i, field := range slices.Backward(fields) {
		s.index[field.Name] = i
	}
	return s
}

// Schema makes a fixed schema a [Source].
func (s *Schema) Schema() *Schema { return s }

// Fields returns the fields in order. The caller must not change them.
func (s *Schema) Fields() []Field {
	if s == nil {
		return nil
	}
	return s.fields
}

// Len is the number of fields.
func (s *Schema) Len() int { return len(s.Fields()) }

// Names returns the fields' names in order.
func (s *Schema) Names() []string {
	names := make([]string, s.Len())
	for i, field := range s.Fields() {
		names[i] = field.Name
	}
	return names
}

// Index returns the slot of the named field, and whether there is one.
func (s *Schema) Index(name string) (int, bool) {
	if s != nil && s.index != nil {
		i, ok := s.index[name]
		return i, ok
	}
	i := slices.IndexFunc(s.Fields(), func(field Field) bool { return field.Name == name })
	return max(i, 0), i >= 0
}

// weight is roughly how many bytes of memory the schema holds.
func (s *Schema) weight() int {
	const own, perField, perEntry = 32, 40, 48
	if s == nil {
		return 0
	}
	return own + perField*len(s.fields) + perEntry*len(s.index)
}

// Find is [Schema.Index] with an error that lists the fields and suggests one.
func (s *Schema) Find(name string) (int, error) {
	if i, ok := s.Index(name); ok {
		return i, nil
	}
	return 0, fmt.Errorf("no field %q%s", name, Suggest(name, s.Names()))
}

// Select returns the schema of the named fields and their slots in s. No names
// select every field.
func (s *Schema) Select(names []string) (*Schema, []int, error) {
	if len(names) == 0 {
		slots := make([]int, s.Len())
		for i := range slots {
			slots[i] = i
		}
		return s, slots, nil
	}
	fields, slots := make([]Field, len(names)), make([]int, len(names))
	for i, name := range names {
		slot, err := s.Find(name)
		if err != nil {
			return nil, nil, err
		}
		fields[i], slots[i] = s.fields[slot], slot
	}
	return NewSchema(fields...), slots, nil
}

// With returns a schema in which field replaces the one of its name, or else
// comes last, and the field's slot.
func (s *Schema) With(field Field) (*Schema, int) {
	fields := slices.Clone(s.Fields())
	slot, ok := s.Index(field.Name)
	if !ok {
		return NewSchema(append(fields, field)...), len(fields)
	}
	fields[slot] = field
	return NewSchema(fields...), slot
}

// Suggest ends a message about an unknown name: it offers the nearest of the
// known names, if one is near, and lists them.
func Suggest(name string, known []string) string {
	const mostListed = 30
	if len(known) == 0 {
		return "; there are none"
	}
	list := strings.Join(known[:min(len(known), mostListed)], ", ")
	if len(known) > mostListed {
		list += fmt.Sprintf(" and %d more", len(known)-mostListed)
	}
	if near := Nearest(name, known); near != "" {
		return fmt.Sprintf(" (did you mean %q?); there are: %s", near, list)
	}
	return "; there are: " + list
}

// Nearest returns the known name that name is most likely a slip for, or "".
func Nearest(name string, known []string) string {
	const longestCompared = 256
	best, least := "", min(len(name), longestCompared)/3+2
	for _, candidate := range known {
		if len(name) > longestCompared || len(candidate) > longestCompared {
			continue
		}
		a, b := []byte(strings.ToLower(name)), []byte(strings.ToLower(candidate))
		d := editDistance(string(a), string(b))
		if d == 2 && slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b))) {
			d = 1 // Two swapped letters are one slip.
		}
		if d < least && d < len(name) {
			best, least = candidate, d
		}
	}
	return best
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

// Equal reports whether two schemas have the same fields in the same order.
func (s *Schema) Equal(o *Schema) bool {
	return slices.EqualFunc(s.Fields(), o.Fields(), func(a, b Field) bool {
		return a.Name == b.Name && a.Type == b.Type && a.Elements == b.Elements
	})
}
