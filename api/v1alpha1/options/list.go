package options

import "encoding/json"

// ListReader reads items written in the manifest.
type ListReader struct {
	// Items are the records. Quote decimals, as YAML numbers pass through a float.
	// +kubebuilder:validation:MaxItems=10000
	Items []Object `json:"items"`
	// Fields declare types and order. By default they follow from the items.
	// +kubebuilder:validation:MaxItems=1000
	// +listType=atomic
	Fields []Field `json:"fields,omitempty"`
}

// Object is a JSON object of any shape.
// +kubebuilder:validation:Type=object
// +kubebuilder:pruning:PreserveUnknownFields
type Object struct {
	JSON json.RawMessage `json:"-"`
}

// MarshalJSON writes the object as it was given.
func (o Object) MarshalJSON() ([]byte, error) { return o.JSON.MarshalJSON() }

// UnmarshalJSON keeps the object's text.
func (o *Object) UnmarshalJSON(text []byte) error { return o.JSON.UnmarshalJSON(text) }

// Custom names a Go component of the job's own runner image.
type Custom struct {
	// Name is the one that the component was registered under.
	Name Name `json:"name"`
	// Config is decoded into the component's configuration struct.
	Config *Object `json:"config,omitempty"`
}

// Log writes a line to the runner's log.
type Log struct {
	// Message defaults to the item, or in a listener to the event.
	Message Template `json:"message,omitempty"`
	// Level defaults to Info.
	// +kubebuilder:validation:Enum=Debug;Info;Warn;Error
	Level string `json:"level,omitempty"`
}
