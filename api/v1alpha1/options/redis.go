package options

// RedisType is the type of a key's value.
// +kubebuilder:validation:Enum=String;Hash
type RedisType string

// RedisHash is the type that has fields of its own.
const RedisHash RedisType = "Hash"

// RedisReader scans keys.
type RedisReader struct {
	// Connection names the server.
	Connection Name `json:"connection"`
	// Pattern selects the keys, as in price:*.
	// +kubebuilder:validation:MinLength=1
	Pattern Template `json:"pattern" pin:""`
	// Type defaults to String.
	Type RedisType `json:"type,omitempty"`
	// Fields are read from JSON or a hash. Without them, the field value has it all.
	// +kubebuilder:validation:MaxItems=1000
	// +listType=atomic
	Fields []Field `json:"fields,omitempty"`
	// KeyField receives the key. Default key.
	KeyField FieldName `json:"keyField,omitempty"`
}

// RedisWriter sets a key an item.
// +kubebuilder:validation:AtMostOneOf=fields;text
type RedisWriter struct {
	// Connection names the server.
	Connection Name `json:"connection"`
	// Key is the item's key.
	// +kubebuilder:validation:MinLength=1
	Key Template `json:"key" pin:""`
	// Type defaults to String.
	Type RedisType `json:"type,omitempty"`
	// Fields make up the JSON or the hash. Default all.
	// +kubebuilder:validation:MaxItems=1000
	Fields []FieldName `json:"fields,omitempty" names:"item"`
	// Text is the string, in place of JSON.
	Text Template `json:"text,omitempty"`
	// ExpireAfter is how long a key lasts. Default for ever.
	ExpireAfter Duration `json:"expireAfter,omitempty"`
	// DeleteWhen deletes the item's key instead.
	DeleteWhen Expression `json:"deleteWhen,omitempty"`
}
