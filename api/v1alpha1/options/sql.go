package options

// SQLReader reads the rows of a query.
type SQLReader struct {
	// Connection names the database.
	Connection Name `json:"connection"`
	Select     `json:",inline" pin:""`
	// Keys are columns that are unique together, by which rows are ordered, paged and resumed.
	// +kubebuilder:validation:MaxItems=16
	Keys []FieldName `json:"keys,omitempty" pin:""`
	// PageSize is the most rows fetched at once. Default as many as fit in 4 MB.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10000000
	PageSize int32 `json:"pageSize,omitempty"`
}

// Select is SQL that returns rows.
type Select struct {
	// Query is never templated. It uses the database's own placeholders.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=65536
	Query string `json:"query"`
	// Args are the placeholders' values.
	// +kubebuilder:validation:MaxItems=256
	Args []Expression `json:"args,omitempty"`
}

// SQLWriter writes items to a table, in the transaction that holds the checkpoint.
type SQLWriter struct {
	// Connection names the database.
	Connection Name `json:"connection"`
	// Table is the target, optionally with its schema.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Table string `json:"table" pin:""`
	// Fields are written to the columns of the same names. Default all.
	// +kubebuilder:validation:MaxItems=1000
	Fields []FieldName `json:"fields,omitempty"`
}

// Statement is SQL text and the values of its placeholders.
type Statement struct {
	// Text is never templated. It uses the database's own placeholders.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=65536
	Text string `json:"text"`
	// Args are the placeholders' values.
	// +kubebuilder:validation:MaxItems=256
	Args []Expression `json:"args,omitempty"`
	// Into stores the columns of the one row returned under these context keys.
	// +kubebuilder:validation:MaxItems=64
	Into []FieldName `json:"into,omitempty"`
}

// SQL runs statements in one transaction.
type SQL struct {
	// Connection names the database.
	Connection Name `json:"connection"`
	// Statements run in order.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	Statements []Statement `json:"statements"`
}

// SQLTasklet runs statements in the transaction that records the step's completion.
type SQLTasklet struct {
	SQL `json:",inline"`
	// Repeat runs the statements again, in a new transaction each time, until they change no rows.
	Repeat bool `json:"repeat,omitempty"`
	// Transaction false is for statements such as VACUUM that cannot run in one.
	// The step is then AtLeastOnce. Default true.
	Transaction *bool `json:"transaction,omitempty"`
}
