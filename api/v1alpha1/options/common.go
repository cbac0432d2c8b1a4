package options

// Template is text in which $(expression) inserts a value.
// +kubebuilder:validation:MaxLength=4096
type Template string

// Path is a template that names a file. Inserted values cannot lead it out of its volume.
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=4096
type Path string

// Expression is a CEL expression.
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=4096
type Expression string

// Duration is a length of time such as 500ms, 30s or 1h30m.
// +kubebuilder:validation:Pattern=`^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$`
// +kubebuilder:validation:MaxLength=32
type Duration string

// Name names a step or a connection.
// +kubebuilder:validation:Pattern=`^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$`
// +kubebuilder:validation:MaxLength=63
type Name string

// FieldName names a field of a record.
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=256
type FieldName string

// Type is the type of a field or parameter.
// +kubebuilder:validation:Enum=string;int;decimal;float;bool;date;timestamp;bytes;json
type Type string

// NamedExpression gives a name to the value of an expression.
type NamedExpression struct {
	// Name is the field that receives the value.
	Name FieldName `json:"name"`
	// Expr computes the value.
	Expr Expression `json:"expr"`
}

// Field declares one field of the records that a reader yields.
type Field struct {
	// Name is what expressions and writers call the field.
	Name FieldName `json:"name"`
	// Column is the field's name in the input, if it differs.
	// +kubebuilder:validation:MaxLength=1024
	Column string `json:"column,omitempty"`
	// Type defaults to string.
	Type Type `json:"type,omitempty"`
	// Required makes an empty value that record's error.
	Required bool `json:"required,omitempty"`
	// Default stands in for an empty value.
	// +kubebuilder:validation:MaxLength=1024
	Default *string `json:"default,omitempty"`
	// Format is the pattern of a date or timestamp, such as dd.MM.yyyy.
	// +kubebuilder:validation:MaxLength=64
	Format string `json:"format,omitempty"`
	// FirstYear is the earliest year that yy means.
	// +kubebuilder:validation:Minimum=1
	FirstYear int32 `json:"firstYear,omitempty"`
	// Digits are for the fixed reader alone.
	Digits `json:",inline"`
}

// Numbers says how the input spells numbers.
type Numbers struct {
	// Decimal is the decimal mark.
	// +kubebuilder:validation:Enum=".";","
	Decimal string `json:"decimal,omitempty"`
	// Thousands is the mark between groups of digits.
	// +kubebuilder:validation:Enum=".";",";"'";" "
	Thousands string `json:"thousands,omitempty"`
}
