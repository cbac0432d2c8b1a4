package options

// ChangesReader reads a table's changes from PostgreSQL's log.
type ChangesReader struct {
	// Connection names the database.
	Connection Name `json:"connection"`
	// Table is the source, optionally with its schema.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Table string `json:"table" pin:""`
	// OperationField receives insert, update or delete. Default operation.
	OperationField FieldName `json:"operationField,omitempty"`
	// IfTruncated says what a TRUNCATE does. Default Fail; Item gives one whose operation is truncate.
	// +kubebuilder:validation:Enum=Fail;Ignore;Item
	IfTruncated string `json:"ifTruncated,omitempty"`
	// Seen holds the position of a step that writes to no database. Default a hidden file among its output.
	Seen *SeenFile `json:"seen,omitempty"`
}

// The values of a [ChangesReader]'s ifTruncated besides Fail.
const (
	Ignore = "Ignore"
	AsItem = "Item"
)

// Changes is the mode of a [CopyTables] that follows the source's log.
const Changes = "Changes"
