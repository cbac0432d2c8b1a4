package options

// Layout describes the lines that start with one prefix.
type Layout struct {
	// Prefix starts such a line; in csv it is the first cell. Omit it for all other lines.
	// +kubebuilder:validation:MaxLength=256
	Prefix string `json:"prefix,omitempty"`
	// Fields are the line's values. Without any, the line is passed over.
	// +kubebuilder:validation:MaxItems=1000
	// +listType=atomic
	Fields []Field `json:"fields,omitempty"`
	// Into gathers such lines of a span in a list of this name.
	Into FieldName `json:"into,omitempty"`
}

// Span makes one record of several lines.
type Span struct {
	// Start is the prefix of the first line.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Start string `json:"start"`
	// End is the prefix of the last line. By default the next start ends a record.
	// +kubebuilder:validation:MaxLength=256
	End string `json:"end,omitempty"`
}

// Lines says which lines of a file hold records.
type Lines struct {
	// Encoding is the character set. Default UTF-8.
	// +kubebuilder:validation:MaxLength=64
	Encoding string `json:"encoding,omitempty"`
	// SkipLines is the number of lines to pass over first.
	// +kubebuilder:validation:Minimum=0
	SkipLines int32 `json:"skipLines,omitempty" pin:""`
	// FooterLines is the number of lines to leave out at the end. If it is unset, fixed refuses a last line of totals.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	FooterLines *int32 `json:"footerLines,omitempty"`
	// Comment starts a line that is passed over.
	// +kubebuilder:validation:MaxLength=8
	Comment string `json:"comment,omitempty"`
}

// Input says which files to read, and how their values are spelled.
type Input struct {
	// Connection names a bucket or SFTP server. Default a volume.
	Connection Name `json:"connection,omitempty"`
	// Path is a file, or a pattern such as in/*.
	Path Path `json:"path"`
	// Files makes the path a drop folder.
	Files *Files `json:"files,omitempty"`
	// Entries is a pattern for the files to read in a zip archive. Default all.
	Entries Path `json:"entries,omitempty"`
	// PGP decrypts and verifies each file.
	PGP *ReadPGP `json:"pgp,omitempty"`
	// Fields are the values to read.
	// +kubebuilder:validation:MaxItems=1000
	// +listType=atomic
	Fields []Field `json:"fields,omitempty"`
	// NullValues are texts that stand for null.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=64
	NullValues []string `json:"nullValues,omitempty"`
	// Numbers settles spellings such as 1,234.
	Numbers *Numbers `json:"numbers,omitempty"`
}

// FixedReader reads lines whose fields have positions, given as column: 1-12.
type FixedReader struct {
	Input `json:",inline"`
	Lines `json:",inline"`
	// Layouts take the place of fields in a file with several kinds of line.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	Layouts []Layout `json:"layouts,omitempty"`
	// Span makes one record of several lines.
	Span *Span `json:"span,omitempty" pin:""`
	// Trailer is a last line of control figures.
	Trailer *Trailer `json:"trailer,omitempty"`
	// RecordLength is the bytes of each record, in a file without line ends. Positions then count bytes.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1048576
	RecordLength int32 `json:"recordLength,omitempty" pin:""`
	// Unit is what positions count. By default it is characters, and a file that is padded by bytes is refused.
	Unit Unit `json:"unit,omitempty"`
}

// Unit is what the positions in a line count.
// +kubebuilder:validation:Enum=Characters;Bytes
type Unit string

// Bytes counts those of the file's encoding.
const Bytes Unit = "Bytes"

// TextReader reads each line as the field text, or takes it apart.
type TextReader struct {
	Input `json:",inline"`
	Lines `json:",inline"`
	// Pattern is a regular expression whose named groups are the columns.
	// +kubebuilder:validation:MaxLength=4096
	Pattern string `json:"pattern,omitempty"`
	// Span makes one record of several lines.
	Span *Span `json:"span,omitempty" pin:""`
}

// JSONReader reads the elements of an array.
type JSONReader struct {
	Input `json:",inline"`
	// At is the array's place, such as data.orders. By default it is the whole file.
	// +kubebuilder:validation:MaxLength=1024
	At string `json:"at,omitempty" pin:""`
	// Encoding is the character set. Default UTF-8.
	// +kubebuilder:validation:MaxLength=64
	Encoding string `json:"encoding,omitempty"`
}

// JSONLReader reads one JSON object a line.
type JSONLReader struct {
	Input `json:",inline"`
	Lines `json:",inline"`
}

// XMLReader reads the elements of one name.
type XMLReader struct {
	Input `json:",inline"`
	// Element names a record, as trade, trades/trade or {namespace}trade.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Element string `json:"element" pin:""`
	// Encoding is the character set. By default it is the declared one.
	// +kubebuilder:validation:MaxLength=64
	Encoding string `json:"encoding,omitempty"`
	// Trim removes the spaces around strings.
	Trim bool `json:"trim,omitempty"`
}

// XLSXReader reads the rows of a sheet.
type XLSXReader struct {
	Input `json:",inline"`
	// Sheet is the sheet's name. Default the first visible one.
	// +kubebuilder:validation:MaxLength=256
	Sheet string `json:"sheet,omitempty" pin:""`
	// Header says whether a row names the columns. Default true.
	Header *bool `json:"header,omitempty" pin:""`
	// SkipLines is the number of rows to pass over first.
	// +kubebuilder:validation:Minimum=0
	SkipLines int32 `json:"skipLines,omitempty" pin:""`
	// FooterLines is the number of rows to leave out at the end. If it is unset, a last row of totals is refused.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	FooterLines *int32 `json:"footerLines,omitempty"`
	// Trim removes the spaces around strings.
	Trim bool `json:"trim,omitempty"`
}
