package options

// TextOutput says how a writer's text becomes bytes.
type TextOutput struct {
	// Encoding is the character set. An item with a character that it lacks is bad. Default UTF-8.
	// +kubebuilder:validation:MaxLength=64
	Encoding string `json:"encoding,omitempty" pin:""`
	// LineEnd defaults to LF.
	// +kubebuilder:validation:Enum=LF;CRLF;None
	LineEnd string `json:"lineEnd,omitempty" pin:""`
	// ByteOrderMark begins the file with the mark by which Excel knows UTF-8.
	ByteOrderMark bool `json:"byteOrderMark,omitempty" pin:""`
}

// The values of [TextOutput.LineEnd].
const (
	LF        = "LF"
	CRLF      = "CRLF"
	NoLineEnd = "None"
)

// Digits says how a fixed-width column holds a number.
type Digits struct {
	// Usage is how a mainframe stores the number. By default it is text.
	// +kubebuilder:validation:Enum=Zoned;Packed;Binary;Float;HexFloat
	Usage string `json:"usage,omitempty" pin:""`
	// Scale is how many digits follow a point that is left out.
	// +kubebuilder:validation:Minimum=-38
	// +kubebuilder:validation:Maximum=38
	Scale int32 `json:"scale,omitempty" pin:""`
	// Sign says where a Zoned number has it, by default Trailing. None is unsigned.
	// +kubebuilder:validation:Enum=None;Trailing;Leading;TrailingSeparate;LeadingSeparate;TrailingASCII;LeadingASCII
	Sign string `json:"sign,omitempty" pin:""`
}

// The values of [Digits.Usage].
const (
	Zoned    = "Zoned"
	Packed   = "Packed"
	Binary   = "Binary"
	Float    = "Float"
	HexFloat = "HexFloat"
)

// The values of [Digits.Sign].
const (
	Unsigned         = "None"
	Trailing         = "Trailing"
	Leading          = "Leading"
	TrailingSeparate = "TrailingSeparate"
	LeadingSeparate  = "LeadingSeparate"
	TrailingASCII    = "TrailingASCII"
	LeadingASCII     = "LeadingASCII"
)

// CellFormat says how a workbook shows a field.
type CellFormat struct {
	// Name is the field.
	Name FieldName `json:"name" names:"item"`
	// Format is a spreadsheet's code, such as 0.0% or dd.mm.yyyy.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Format string `json:"format"`
}

// Trailer is a last line of control figures, which count bad records too. A file that lacks it or
// disagrees with it fails before its first record.
type Trailer struct {
	// Prefix starts the line; in csv it is the first cell.
	// +kubebuilder:validation:MaxLength=256
	Prefix string `json:"prefix,omitempty"`
	// Count is the column that holds the number of records, such as "#2" or 2-9.
	// +kubebuilder:validation:MaxLength=32
	Count string `json:"count,omitempty"`
	// ExtraLines is how many other lines that number includes, such as the header and the trailer.
	// +kubebuilder:validation:Minimum=0
	ExtraLines int32 `json:"extraLines,omitempty"`
	// Sums are the totals that it holds.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	Sums []ControlSum `json:"sums,omitempty"`
}

// ControlSum is a total in a trailer.
type ControlSum struct {
	// Field is what is added up.
	Field FieldName `json:"field"`
	// Column holds the total. Default the field's own.
	// +kubebuilder:validation:MaxLength=32
	Column string `json:"column,omitempty"`
}
