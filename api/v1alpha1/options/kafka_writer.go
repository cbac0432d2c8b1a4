package options

// KafkaWriter sends a message an item.
type KafkaWriter struct {
	// Connection names the cluster.
	Connection Name `json:"connection"`
	// Topic is the target.
	Topic Template `json:"topic" pin:"" scope:"step"`
	// Key decides the partition. Default none.
	Key Template `json:"key,omitempty"`
}
