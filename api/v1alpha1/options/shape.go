package options

// GroupBy makes one item of consecutive rows that have the same keys.
type GroupBy struct {
	// Keys are the fields that the rows share, and that the item has.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	Keys []FieldName `json:"keys"`
	// Into is the item's field that lists the rows.
	Into FieldName `json:"into"`
}

// Total adds up a number over the items that a step writes.
type Total struct {
	// Name is what expressions call it, as in step.totals.amount.
	Name FieldName `json:"name"`
	// Sum is the number to add for each item. Null adds nothing.
	Sum Expression `json:"sum"`
}

// Rename gives a field another name.
type Rename struct {
	// From is the old name.
	From FieldName `json:"from"`
	// To is the new name.
	To FieldName `json:"to"`
}

// ExecProcessor keeps a program running and sends it each chunk as a line of JSON.
type ExecProcessor struct {
	Program `json:",inline"`
	// Timeout is how long the program may take over a chunk. Default 5m.
	Timeout Duration `json:"timeout,omitempty"`
	// Fields are those that the program adds or changes.
	// +kubebuilder:validation:MaxItems=1000
	Fields []TypedName `json:"fields,omitempty"`
}

// TypedName declares a field.
type TypedName struct {
	// Name is the field's name.
	Name FieldName `json:"name"`
	// Type defaults to string.
	Type Type `json:"type,omitempty"`
}
