package kafkaitem

import (
	"encoding/json"
	"time"
	"unicode/utf8"
)

// Message is one of a topic. A key or value that it does not have is nil.
type Message struct {
	Topic     string    `json:"topic"`
	Partition int32     `json:"partition"`
	Offset    int64     `json:"offset"`
	Time      time.Time `json:"time,omitzero"`
	Key       Data      `json:"key"`
	Headers   []Header  `json:"headers,omitempty"`
	Value     Data      `json:"value"`
}

// Header is one of a message's, which may have several of one name.
type Header struct {
	Name  string `json:"name"`
	Value Data   `json:"value"`
}

// MarshalJSON gives the message as the rejects keep it.
func (m *Message) MarshalJSON() ([]byte, error) {
	type plain Message
	return json.Marshal((*plain)(m))
}

// Data is a string in JSON if it is UTF-8, and else an object with its base64.
type Data []byte

type encoded struct {
	Base64 []byte `json:"base64"`
}

// MarshalJSON implements [json.Marshaler].
func (d Data) MarshalJSON() ([]byte, error) {
	switch {
	case d == nil:
		return []byte("null"), nil
	case utf8.Valid(d):
		return json.Marshal(string(d))
	}
	return json.Marshal(encoded{d})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (d *Data) UnmarshalJSON(from []byte) error {
	var text *string
	if json.Unmarshal(from, &text) != nil {
		var bytes encoded
		err := json.Unmarshal(from, &bytes)
		*d = bytes.Base64
		return err
	}
	if *d = nil; text != nil {
		*d = append(Data{}, *text...)
	}
	return nil
}
