package record

// Extension sets some fields of records, replacing those of the same names. It
// is for use by one goroutine.
type Extension struct {
	from, added, to *Schema
	slots           []int
	slab            Slab
}

// Extend returns the extension of records of one schema by the fields of another.
func Extend(from, added *Schema) *Extension {
	e := &Extension{from: from, added: added, to: from, slots: make([]int, added.Len())}
	for i, field := range added.Fields() {
		e.to, e.slots[i] = e.to.With(field)
	}
	return e
}

// Schema is that of the results.
func (e *Extension) Schema() *Schema { return e.to }

// Apply returns the item with a value for each added field.
func (e *Extension) Apply(item Record, added []Value) Record {
	if item.Schema != e.from && !item.Schema.Equal(e.from) {
		*e = *Extend(item.Schema, e.added)
	}
	values := e.slab.Take(e.to.Len())
	copy(values, item.Values)
	for i, slot := range e.slots {
		values[slot] = added[i]
	}
	return Record{Schema: e.to, Values: values, Origin: item.Origin}
}

// As returns the record with the fields of a schema, matched by name. Those that it lacks are null.
func (r Record) As(schema *Schema) Record {
	if r.Schema == schema {
		return r
	}
	values := make([]Value, schema.Len())
	for i, field := range schema.Fields() {
		values[i], _ = r.Get(field.Name)
	}
	return Record{Schema: schema, Values: values, Origin: r.Origin}
}
