package options

// SQLReader reads the rows of a query.
type SQLReader struct {
	// Connection names the database.
	Connection Name `json:"connection"`
	Select     `json:",inline" pin:""`
	// Keys are columns that are unique together, by which rows are ordered, paged and resumed.
	// +kubebuilder:validation:MaxItems=16
	Keys []FieldName `json:"keys,omitempty" pin:""`
	// PageSize is the most rows fetched at once. Default as many as fit in 5 MB.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10000000
	PageSize int32 `json:"pageSize,omitempty"`
	// Incremental reads only the rows that have changed since the last run. It needs keys.
	Incremental *Incremental `json:"incremental,omitempty"`
}

// Incremental says how to find the rows that have changed.
type Incremental struct {
	// Cursor is a column whose time or number grows when a row is written.
	Cursor FieldName `json:"cursor" pin:""`
	// LookBack is how late a row may appear. Default 5m; PostgreSQL needs none for its own clock and sequences.
	LookBack Duration `json:"lookBack,omitempty"`
	// From is the least cursor value to read. A new value makes the next run begin again there.
	// +kubebuilder:validation:MaxLength=64
	From string `json:"from,omitempty"`
	// Seen holds the position of a step that writes to no database. Default a hidden file among its output.
	Seen *SeenFile `json:"seen,omitempty"`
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

// Lookup adds the columns of a query's row to each item.
type Lookup struct {
	// Connection names the database.
	Connection Name `json:"connection"`
	Select     `json:",inline"`
	// IfNone says what becomes of an item without a row. Default Reject, as a bad record.
	// +kubebuilder:validation:Enum=Reject;Filter;Keep
	IfNone string `json:"ifNone,omitempty"`
	// Into is a field that receives all the rows, as a list.
	Into FieldName `json:"into,omitempty"`
	// Cache is how many results are remembered across chunks. Default none.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10000000
	Cache int32 `json:"cache,omitempty"`
}

// SQLWriter writes items in the transaction that holds the checkpoint.
// +kubebuilder:validation:ExactlyOneOf=table;statement
type SQLWriter struct {
	// Connection names the database.
	Connection Name `json:"connection"`
	// Table is the target, optionally with its schema.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Table string `json:"table,omitempty" pin:""`
	// Fields are written to the columns of the same names. Default all.
	// +kubebuilder:validation:MaxItems=1000
	Fields []FieldName `json:"fields,omitempty" names:"item"`
	// Mode says what happens to the table's rows. Default Insert.
	// +kubebuilder:validation:Enum=Insert;Upsert;Replace
	Mode string `json:"mode,omitempty"`
	// Keys are the unique columns that Upsert matches on, by default the primary key. They become that of a table that is created.
	// +kubebuilder:validation:MaxItems=32
	Keys []FieldName `json:"keys,omitempty"`
	// Create makes the table from the items' types, if it is absent.
	Create bool `json:"create,omitempty"`
	// NewFields says what becomes of a field that has no column. Default Fail.
	// +kubebuilder:validation:Enum=Fail;Add
	NewFields string `json:"newFields,omitempty"`
	// LoadID is a text column that gets the instance, so that undo and restartFrom can delete its rows.
	LoadID FieldName `json:"loadId,omitempty"`
	// DeleteWhen makes an upsert delete the row that has the item's keys.
	DeleteWhen Expression `json:"deleteWhen,omitempty"`
	// Atomic shows an Insert or Upsert all at once, after the step's assertions hold. It is the default in a step with assert.
	Atomic *bool `json:"atomic,omitempty"`
	// Where confines Replace to a slice of the table, in which every item must lie.
	Where *Condition `json:"where,omitempty" pin:"" scope:"step"`
	// IfNone says what Replace does if there are no items. Default Fail; Delete removes the old rows all the same.
	// +kubebuilder:validation:Enum=Fail;Delete
	IfNone string `json:"ifNone,omitempty"`
	// Staging is an existing table in which Replace or atomic gathers the rows. By default they create one.
	// +kubebuilder:validation:MaxLength=256
	Staging string `json:"staging,omitempty" pin:""`
	// Rounding is the rule for a number or time with more digits than its column keeps. Without one, that record is bad.
	// +kubebuilder:validation:Enum=HalfUp;HalfEven;HalfDown;Up;Down;Ceiling;Floor
	Rounding string `json:"rounding,omitempty"`
	// Statement is run for each item.
	Statement *ItemStatement `json:"statement,omitempty"`
}

// The modes of an [SQLWriter] besides Insert.
const (
	Upsert  = "Upsert"
	Replace = "Replace"
)

// The values of an [SQLWriter]'s newFields and ifNone besides Fail.
const (
	AddFields  = "Add"
	DeleteRows = "Delete"
)

// Condition is SQL that selects rows, as after WHERE.
type Condition struct {
	// Text is never templated. It uses the database's own placeholders.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=65536
	Text string `json:"text"`
	// Args are the placeholders' values.
	// +kubebuilder:validation:MaxItems=256
	Args []Expression `json:"args,omitempty"`
}

// CopyTables copies tables from one database to another, and creates those that are absent.
type CopyTables struct {
	// From names the connection to read.
	From Name `json:"from" names:"connection"`
	// To names the connection to write.
	To Name `json:"to" names:"connection"`
	// Tables are patterns, optionally with a schema, in which * is any text and ? any one character. Default *.
	// +kubebuilder:validation:MaxItems=1000
	// +kubebuilder:validation:items:MaxLength=256
	Tables []string `json:"tables,omitempty" pin:""`
	// Except are patterns of tables to leave out.
	// +kubebuilder:validation:MaxItems=1000
	// +kubebuilder:validation:items:MaxLength=256
	Except []string `json:"except,omitempty" pin:""`
	// Mode says what happens to the rows that a target table has. Default Replace; Changes follows PostgreSQL's log.
	// +kubebuilder:validation:Enum=Replace;Upsert;Changes
	Mode string `json:"mode,omitempty" pin:""`
	// Parallelism is how many tables are copied at once. Default 4.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=32
	Parallelism int32 `json:"parallelism,omitempty"`
}

// ItemStatement is SQL that is run for each item.
type ItemStatement struct {
	// Text is never templated. It uses the database's own placeholders.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=65536
	Text string `json:"text"`
	// Args are the placeholders' values.
	// +kubebuilder:validation:MaxItems=256
	Args []Expression `json:"args,omitempty"`
	// IfNone applies to an item that changes no row. Default Reject for an UPDATE, else Ignore.
	// +kubebuilder:validation:Enum=Reject;Ignore
	IfNone string `json:"ifNone,omitempty"`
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
