package options

// RedisReader scans keys.
type RedisReader struct {
	// Connection names the server.
	Connection Name `json:"connection"`
}

// RedisWriter sets a key an item.
type RedisWriter struct {
	// Connection names the server.
	Connection Name `json:"connection"`
	// Key is the item's key.
	Key Template `json:"key" pin:""`
}
