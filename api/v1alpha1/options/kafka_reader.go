package options

// KafkaReader reads a topic from where the last run ended.
type KafkaReader struct {
	// Connection names the cluster.
	Connection Name `json:"connection"`
	// Topic is the source.
	Topic Template `json:"topic" pin:""`
	// Fields are read from a JSON value. Without them, the field body has its text.
	// +kubebuilder:validation:MaxItems=1000
	// +listType=atomic
	Fields []Field `json:"fields,omitempty"`
	// KeyField receives the message's key.
	KeyField FieldName `json:"keyField,omitempty"`
	// HeadersField receives an object of its headers.
	HeadersField FieldName `json:"headersField,omitempty"`
	// PartitionField receives its partition's number.
	PartitionField FieldName `json:"partitionField,omitempty"`
	// OffsetField receives its offset.
	OffsetField FieldName `json:"offsetField,omitempty"`
	// TimeField receives its timestamp.
	TimeField FieldName `json:"timeField,omitempty"`
	// TombstoneField receives whether it has no value.
	TombstoneField FieldName `json:"tombstoneField,omitempty"`
	// Binary lists what is bytes and not text.
	// +kubebuilder:validation:MaxItems=3
	// +kubebuilder:validation:items:Enum=Key;Value;Headers
	Binary []string `json:"binary,omitempty"`
	// From is the time at which to begin. Default the oldest message.
	// +kubebuilder:validation:MaxLength=64
	From string `json:"from,omitempty"`
	// Group is the consumer group that shows the lag. Default tranche.NAMESPACE.JOB.STEP.
	// +kubebuilder:validation:MaxLength=249
	Group string `json:"group,omitempty"`
	// Seen holds the position of a step that writes to no database. Default a hidden file among its output.
	Seen *SeenFile `json:"seen,omitempty"`
}
