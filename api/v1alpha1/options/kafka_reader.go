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
	// Seen holds the position of a step that writes to no database. Default a hidden file among its output.
	Seen *SeenFile `json:"seen,omitempty"`
}
