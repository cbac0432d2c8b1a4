package options

// Output says which file to write. It appears when the step completes.
type Output struct {
	// Connection names a bucket or SFTP server. Default a volume.
	Connection Name `json:"connection,omitempty"`
	// Path is the file to write. An existing one is replaced.
	Path Path `json:"path"`
	// MaxItems begins a new, numbered file after that many items.
	// +kubebuilder:validation:Minimum=1
	MaxItems int64 `json:"maxItems,omitempty" pin:""`
	// PGP encrypts and signs the file.
	PGP *WritePGP `json:"pgp,omitempty"`
}

// FixedWriter writes lines whose fields have widths.
type FixedWriter struct {
	Output     `json:",inline"`
	TextOutput `json:",inline"`
	// RecordLength fills each record to that many bytes, by default without a line end. Widths then count bytes.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1048576
	RecordLength int32 `json:"recordLength,omitempty" pin:""`
	// Fields are the columns, in order.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=1000
	// +listType=atomic
	Fields []FixedColumn `json:"fields" pin:""`
	// Header is written before the first item.
	Header Template `json:"header,omitempty" scope:"step"`
	// Footer is written after the last item.
	Footer Template `json:"footer,omitempty" scope:"step"`
}

// FixedColumn is one column of a fixed-width line.
type FixedColumn struct {
	// Name is the field. Omit it for a gap.
	Name FieldName `json:"name,omitempty" names:"item"`
	// Width counts characters. A wider value makes its item bad.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=32767
	Width int32 `json:"width"`
	// Align defaults to Right for numbers, and Left for the rest.
	// +kubebuilder:validation:Enum=Left;Right
	Align string `json:"align,omitempty"`
	// Pad fills the column. Default a space.
	// +kubebuilder:validation:MaxLength=1
	Pad string `json:"pad,omitempty" pin:""`
	// Format is the pattern of a date or timestamp.
	// +kubebuilder:validation:MaxLength=64
	Format string `json:"format,omitempty" pin:""`
	Digits `json:",inline"`
}

// JSONWriter writes an array of objects.
type JSONWriter struct {
	Output `json:",inline"`
	// Fields are the keys, in order. Default all.
	// +kubebuilder:validation:MaxItems=1000
	Fields []FieldName `json:"fields,omitempty" pin:"" names:"item"`
	// At puts the array in an object, under this key.
	// +kubebuilder:validation:MaxLength=256
	At string `json:"at,omitempty" pin:""`
	// Header holds keys of that object before the array.
	// +kubebuilder:validation:MaxItems=64
	Header []NamedExpression `json:"header,omitempty" scope:"step"`
	// Footer holds keys after the array.
	// +kubebuilder:validation:MaxItems=64
	Footer []NamedExpression `json:"footer,omitempty" scope:"step"`
}

// XMLWriter writes one element an item.
type XMLWriter struct {
	Output     `json:",inline"`
	TextOutput `json:",inline"`
	// Fields are the values, in order. Default all.
	// +kubebuilder:validation:MaxItems=1000
	Fields []FieldName `json:"fields,omitempty" pin:"" names:"item"`
	// Attributes are the fields to write as attributes.
	// +kubebuilder:validation:MaxItems=1000
	Attributes []FieldName `json:"attributes,omitempty" pin:"" names:"item"`
	// Root names the outermost element. Default items.
	// +kubebuilder:validation:MaxLength=256
	Root string `json:"root,omitempty" pin:""`
	// Element names each item. Default item.
	// +kubebuilder:validation:MaxLength=256
	Element string `json:"element,omitempty" pin:""`
	// Namespace is the default namespace.
	// +kubebuilder:validation:MaxLength=1024
	Namespace string `json:"namespace,omitempty" pin:""`
	// Header holds elements before the items.
	// +kubebuilder:validation:MaxItems=64
	Header []NamedExpression `json:"header,omitempty" scope:"step"`
	// Footer holds elements after the items.
	// +kubebuilder:validation:MaxItems=64
	Footer []NamedExpression `json:"footer,omitempty" scope:"step"`
}

// XLSXWriter writes a sheet. Those of a step that have one path make one workbook.
type XLSXWriter struct {
	Output `json:",inline"`
	// Fields are the columns, in order. Default all.
	// +kubebuilder:validation:MaxItems=1000
	Fields []FieldName `json:"fields,omitempty" pin:"" names:"item"`
	// Sheet is the sheet's name. Default Sheet1.
	// +kubebuilder:validation:MaxLength=31
	Sheet string `json:"sheet,omitempty" pin:""`
	// Formats say how numbers and dates are shown.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	Formats []CellFormat `json:"formats,omitempty" pin:""`
	// Header says whether the first row names the columns. Default true.
	Header *bool `json:"header,omitempty"`
	// Footer holds the cells of a last row.
	// +kubebuilder:validation:MaxItems=1000
	Footer []Expression `json:"footer,omitempty" scope:"step"`
}
