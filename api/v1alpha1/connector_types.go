package v1alpha1

import "github.com/tranche-dev/tranche/api/v1alpha1/options"

// Reader is the source of a chunk step.
// +kubebuilder:validation:ExactlyOneOf=csv;sql;list;custom
type Reader struct {
	// CSV reads delimited text.
	CSV *options.CSVReader `json:"csv,omitempty"`
	// SQL reads the rows of a query.
	SQL *options.SQLReader `json:"sql,omitempty"`
	// List reads items written in the manifest.
	List *options.ListReader `json:"list,omitempty"`
	// Custom reads from a Go component.
	Custom *options.Custom `json:"custom,omitempty"`
}

// Processor changes, filters or checks each item.
// +kubebuilder:validation:ExactlyOneOf=keep;validate;set;drop;rename;lookup;exec;custom
type Processor struct {
	// Keep counts the items for which it is false as filtered.
	Keep options.Expression `json:"keep,omitempty"`
	// Validate makes an item that breaks the rule a bad record.
	Validate *Rule `json:"validate,omitempty"`
	// Set adds or replaces fields, in order; each sees the ones before it.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	Set []options.NamedExpression `json:"set,omitempty"`
	// Drop removes fields.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=1000
	Drop []options.FieldName `json:"drop,omitempty"`
	// Rename renames fields, all at once.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=1000
	Rename []options.Rename `json:"rename,omitempty"`
	// Lookup adds the columns of a query's row.
	Lookup *options.Lookup `json:"lookup,omitempty"`
	// Exec passes each chunk to a program.
	Exec *options.ExecProcessor `json:"exec,omitempty"`
	// Custom passes the item to a Go component.
	Custom *options.Custom `json:"custom,omitempty"`
}

// Writer is a target of a chunk step.
// +kubebuilder:validation:ExactlyOneOf=sql;csv;jsonl;text;log;custom
type Writer struct {
	// When selects the items that this writer gets. Default all.
	When options.Expression `json:"when,omitempty"`
	// ForEach gives a list of objects to write in each item's place.
	ForEach options.Expression `json:"forEach,omitempty" pin:""`
	// SQL writes to a database.
	SQL *options.SQLWriter `json:"sql,omitempty"`
	// CSV writes a delimited file.
	CSV *options.CSVWriter `json:"csv,omitempty"`
	// JSONL writes a JSON Lines file.
	JSONL *options.JSONLWriter `json:"jsonl,omitempty"`
	// Text writes a line an item.
	Text *options.TextWriter `json:"text,omitempty"`
	// Log logs each item.
	Log *options.Log `json:"log,omitempty"`
	// Custom writes to a Go component.
	Custom *options.Custom `json:"custom,omitempty"`
}
