package options

// CSVReader reads delimited text.
type CSVReader struct {
	// Connection names a bucket or SFTP server. Default a volume.
	Connection Name `json:"connection,omitempty"`
	// Path is the file to read, or a pattern such as in/*.csv whose files are
	// read in the order of their names.
	Path Path `json:"path"`
	// Files makes the path a drop folder.
	Files *Files `json:"files,omitempty"`
	// Entries is a pattern for the files to read in a zip archive. Default all.
	Entries Path `json:"entries,omitempty"`
	// PGP decrypts and verifies each file.
	PGP *ReadPGP `json:"pgp,omitempty"`
	// Fields are matched to the header by name, or to the columns in order if
	// there is no header. Omit them to read every column as a string.
	// +kubebuilder:validation:MaxItems=1000
	// +listType=atomic
	Fields []Field `json:"fields,omitempty"`
	// Header says whether a row names the columns. Default true.
	Header *bool `json:"header,omitempty" pin:""`
	// Delimiter separates fields. By default it is the comma, semicolon, tab or
	// pipe that the header shows.
	// +kubebuilder:validation:MaxLength=8
	Delimiter string `json:"delimiter,omitempty"`
	// Encoding is the character set, such as windows-1252. By default it is
	// UTF-8, or what a byte order mark says.
	// +kubebuilder:validation:MaxLength=64
	Encoding string `json:"encoding,omitempty"`
	// SkipLines is the number of physical lines to pass over first, blank ones included.
	// +kubebuilder:validation:Minimum=0
	SkipLines int32 `json:"skipLines,omitempty" pin:""`
	// FooterLines is the number of physical lines to leave out at the end, not
	// counting blank ones after them. If it is unset, a last row of totals is refused.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	FooterLines *int32 `json:"footerLines,omitempty"`
	// Trailer is a last line of control figures.
	Trailer *Trailer `json:"trailer,omitempty"`
	// Comment starts a line that is passed over. By default nothing does.
	// +kubebuilder:validation:MaxLength=8
	Comment string `json:"comment,omitempty"`
	// NullValues are cell texts that stand for null unless they are quoted, such as NULL or n/a.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=64
	NullValues []string `json:"nullValues,omitempty"`
	// EscapeFormulas takes off the apostrophe that the csv writer puts before a formula. Default true.
	EscapeFormulas *bool `json:"escapeFormulas,omitempty"`
	// Trim removes the spaces around strings.
	Trim bool `json:"trim,omitempty"`
	// Multiline says whether a quoted value may span lines. By default it may,
	// unless those lines look like rows between two stray quotes.
	Multiline *bool `json:"multiline,omitempty"`
	// Backslashes says that a quoted value writes a quote as \" and a backslash as \\.
	Backslashes bool `json:"backslashes,omitempty"`
	// ShortRows reads the cells that a row lacks at its end as empty. By default such a row is bad if a field reads them.
	ShortRows bool `json:"shortRows,omitempty"`
	// Numbers settles spellings such as 1,234.
	Numbers *Numbers `json:"numbers,omitempty"`
	// Layouts take the place of fields and header in a file with several kinds of line.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	Layouts []Layout `json:"layouts,omitempty"`
	// Span makes one record of several lines.
	Span *Span `json:"span,omitempty" pin:""`
}

// CSVWriter writes a delimited file, which appears when the step completes.
type CSVWriter struct {
	// Connection names a bucket or SFTP server. Default a volume.
	Connection Name `json:"connection,omitempty"`
	// Path is the file to write. An existing one is replaced.
	Path Path `json:"path"`
	// Fields are the columns, in order. Default all.
	// +kubebuilder:validation:MaxItems=1000
	Fields []FieldName `json:"fields,omitempty" pin:"" names:"item"`
	// Header says whether the first row names the columns. Default true.
	Header *bool `json:"header,omitempty"`
	// Delimiter separates fields. Default comma.
	// +kubebuilder:validation:MaxLength=8
	Delimiter string `json:"delimiter,omitempty" pin:""`
	// NullValue is written for null, and a string that equals it is quoted. Default an empty cell.
	// +kubebuilder:validation:MaxLength=64
	NullValue *string `json:"nullValue,omitempty" pin:""`
	// QuoteAll puts every cell but a null in quotes.
	QuoteAll   bool `json:"quoteAll,omitempty" pin:""`
	TextOutput `json:",inline"`
	// EscapeFormulas puts an apostrophe before text that a spreadsheet would
	// run, which the csv reader takes off again. Default true.
	EscapeFormulas *bool `json:"escapeFormulas,omitempty" pin:""`
	// Footer holds the cells of a last row.
	// +kubebuilder:validation:MaxItems=1000
	Footer []Expression `json:"footer,omitempty" scope:"step"`
	// MaxItems begins a new, numbered file after that many items.
	// +kubebuilder:validation:Minimum=1
	MaxItems int64 `json:"maxItems,omitempty" pin:""`
	// PGP encrypts and signs the file.
	PGP *WritePGP `json:"pgp,omitempty"`
}

// JSONLWriter writes one JSON object a line, to a file that appears when the step completes.
type JSONLWriter struct {
	// Connection names a bucket or SFTP server. Default a volume.
	Connection Name `json:"connection,omitempty"`
	// Path is the file to write. An existing one is replaced.
	Path Path `json:"path"`
	// Fields are the keys, in order. Default all.
	// +kubebuilder:validation:MaxItems=1000
	Fields []FieldName `json:"fields,omitempty" pin:"" names:"item"`
	// Header is an object on the first line.
	// +kubebuilder:validation:MaxItems=64
	Header []NamedExpression `json:"header,omitempty" scope:"step"`
	// Footer is an object on the last line.
	// +kubebuilder:validation:MaxItems=64
	Footer []NamedExpression `json:"footer,omitempty" scope:"step"`
	// MaxItems begins a new, numbered file after that many items.
	// +kubebuilder:validation:Minimum=1
	MaxItems int64 `json:"maxItems,omitempty" pin:""`
	// PGP encrypts and signs the file.
	PGP *WritePGP `json:"pgp,omitempty"`
}

// TextWriter writes one line an item, to a file that appears when the step completes.
type TextWriter struct {
	// Connection names a bucket or SFTP server. Default a volume.
	Connection Name `json:"connection,omitempty"`
	// Path is the file to write. An existing one is replaced.
	Path Path `json:"path"`
	// Line is the text of each item.
	Line Template `json:"line"`
	// Header is written before the first item.
	Header Template `json:"header,omitempty" scope:"step"`
	// Footer is written after the last item, and sees the final counts.
	Footer Template `json:"footer,omitempty" scope:"step"`
	// Multiline lets inserted values hold line breaks. By default such an item
	// is bad, since it could pass for several.
	Multiline  bool `json:"multiline,omitempty"`
	TextOutput `json:",inline"`
	// MaxItems begins a new, numbered file after that many items.
	// +kubebuilder:validation:Minimum=1
	MaxItems int64 `json:"maxItems,omitempty" pin:""`
	// PGP encrypts and signs the file.
	PGP *WritePGP `json:"pgp,omitempty"`
}

// Rejects is a JSON Lines file of skipped items: phase, source, line, error and record.
type Rejects struct {
	// Connection names a bucket or SFTP server. Default a volume.
	Connection Name `json:"connection,omitempty"`
	// Path is the file to write. It appears when the step ends, even in
	// failure. If nothing was skipped there is no file, and an old one is renamed.
	Path Path `json:"path"`
}

// Files says which files a reader takes, and what becomes of them.
type Files struct {
	// OnlyNew leaves out the files that earlier runs have read.
	OnlyNew bool `json:"onlyNew,omitempty"`
	// MinAge leaves out files that changed more recently. Default a short wait for each new file to settle.
	MinAge Duration `json:"minAge,omitempty"`
	// IfNone is how the step ends without a file. Default Fail.
	// +kubebuilder:validation:Enum=Fail;Complete
	IfNone string `json:"ifNone,omitempty"`
	// MoveTo is the directory for files whose items have been committed.
	MoveTo Path `json:"moveTo,omitempty"`
	// Snapshot is what replaces a table under mode: Replace. By default, two new files fail the step.
	// +kubebuilder:validation:Enum=NewestFile;AllFiles
	Snapshot string `json:"snapshot,omitempty"`
	// Seen is the record of files read, in a step that writes to no database. Default a hidden file in the folder.
	Seen *SeenFile `json:"seen,omitempty"`
}

// ReadsOnce reports whether a file that one run has read is left out of the next.
func (f Files) ReadsOnce() bool { return f.OnlyNew || f.MoveTo != "" }

// The values of [Files.Snapshot].
const (
	NewestFile = "NewestFile"
	AllFiles   = "AllFiles"
)

// SeenFile is where a step remembers what it has read.
type SeenFile struct {
	// Connection names a bucket.
	Connection Name `json:"connection,omitempty"`
	// File is the path.
	File Path `json:"file"`
}
