package options

// HTTP sends one request.
type HTTP struct {
	// Connection gives the base URL and any credentials.
	Connection Name `json:"connection"`
	// Method defaults to POST with a body and GET without.
	// +kubebuilder:validation:Enum=GET;POST;PUT;PATCH;DELETE
	Method string `json:"method,omitempty"`
	// Path is added to the connection's. Inserted values are escaped.
	Path Template `json:"path,omitempty"`
	// Query parameters are added to the connection's.
	// +kubebuilder:validation:MaxItems=64
	Query []NamedText `json:"query,omitempty"`
	// Headers are sent with the request.
	// +kubebuilder:validation:MaxItems=64
	Headers []NamedText `json:"headers,omitempty"`
	// JSON sends an object with these keys as the body.
	// +kubebuilder:validation:MaxItems=256
	JSON []NamedExpression `json:"json,omitempty"`
	// Timeout bounds the request. Default 30s.
	Timeout Duration `json:"timeout,omitempty"`
}

// NamedText gives a name to a template's text.
type NamedText struct {
	// Name is the key.
	Name FieldName `json:"name"`
	// Value is the text.
	Value Template `json:"value"`
}

// Mail sends one message.
type Mail struct {
	// Connection is an smtp:// or smtps:// server.
	Connection Name `json:"connection"`
	// From is the sender's address.
	From Template `json:"from"`
	// To are the recipients, one address each.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	To []Template `json:"to"`
	// Subject is the subject line.
	Subject Template `json:"subject"`
	// Text is the plain body. Default the subject.
	Text Template `json:"text,omitempty"`
}

// Program is a command and its environment.
type Program struct {
	// Command is the program and its arguments. No shell is involved.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	Command []Template `json:"command"`
	// Env adds environment variables.
	// +kubebuilder:validation:MaxItems=64
	Env []NamedText `json:"env,omitempty"`
}

// Exec runs a program. A non-zero exit fails the step.
type Exec struct {
	Program `json:",inline"`
	// Timeout ends the program. Default none.
	Timeout Duration `json:"timeout,omitempty"`
}

// FileOperation deletes, moves or copies files. Repeating one is harmless.
// +kubebuilder:validation:ExactlyOneOf=delete;move;copy
type FileOperation struct {
	// Connection names a bucket. By default paths are on volumes.
	Connection Name `json:"connection,omitempty"`
	// Delete removes the files that match a path or glob.
	Delete Path `json:"delete,omitempty"`
	// Move renames files.
	Move *Transfer `json:"move,omitempty"`
	// Copy copies files. Each appears whole.
	Copy *Transfer `json:"copy,omitempty"`
}

// Transfer says which files go where.
type Transfer struct {
	// From is a path or glob.
	From Path `json:"from"`
	// To is a file, or a directory if it ends with a slash.
	To Path `json:"to"`
	// ToConnection names the bucket of to, if it is another.
	ToConnection Name `json:"toConnection,omitempty"`
	// ToVolume says that to is on a volume, though from is in a bucket.
	ToVolume bool `json:"toVolume,omitempty"`
}

// WaitFor waits for a file, or for a query to return a row.
// +kubebuilder:validation:ExactlyOneOf=path;query
type WaitFor struct {
	// Connection names the database, bucket or SFTP server. Default a volume.
	Connection Name `json:"connection,omitempty"`
	// Path is a file or glob.
	Path Path `json:"path,omitempty"`
	// Query is a SELECT. A row of only NULL, false and zero does not count.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=65536
	Query string `json:"query,omitempty"`
	// Args are the placeholders' values.
	// +kubebuilder:validation:MaxItems=256
	Args []Expression `json:"args,omitempty"`
	// Timeout fails the step with the exit code TIMEOUT.
	Timeout Duration `json:"timeout"`
	// Interval is the pause between looks. Default 10s.
	Interval Duration `json:"interval,omitempty"`
}
