package options

// KafkaWriter sends a message an item.
// +kubebuilder:validation:AtMostOneOf=fields;text
type KafkaWriter struct {
	// Connection names the cluster.
	Connection Name `json:"connection"`
	// Topic is the target.
	Topic Template `json:"topic" pin:"" scope:"step"`
	// Key decides the partition. Default none.
	Key Template `json:"key,omitempty"`
	// Fields make up a JSON value. Default all.
	// +kubebuilder:validation:MaxItems=1000
	Fields []FieldName `json:"fields,omitempty" names:"item"`
	// Text is the value, in place of JSON.
	Text Template `json:"text,omitempty"`
	// Headers go with each message.
	// +kubebuilder:validation:MaxItems=64
	Headers []NamedText `json:"headers,omitempty"`
	// DeleteWhen sends the key without a value, as a tombstone.
	DeleteWhen Expression `json:"deleteWhen,omitempty"`
}
