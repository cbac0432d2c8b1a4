package kafkaitem_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/kafkaitem"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/runner"
)

type (
	opts    = options.KafkaReader
	message = kafkaitem.Message
	headers = []kafkaitem.Header
)

var withID = []options.Field{{Name: "id", Type: "int"}}

func TestWhatAMessageBecomes(t *testing.T) {
	const framing = "\x00\x00\x00\x00\x09"
	byHeader := headers{{Name: "__value_schema_id", Value: []byte{1, 0xfe}}}
	for _, c := range []struct {
		opts    opts
		message message
		want    string
	}{
		{opts{}, message{Value: []byte{}}, `{"body":""}`},
		{opts{KeyField: "k", TimeField: "t"}, message{}, `{"body":null,"k":null,"t":null}`},
		{opts{}, message{Value: []byte{0xff}}, "set binary: [Value]"},
		{opts{Binary: []string{"Value", "Key"}, KeyField: "k"}, message{Key: []byte{0}, Value: []byte{0xff}}, `{"body":"/w==","k":"AA=="}`},
		{opts{KeyField: "k"}, message{Key: []byte{0, 0, 0, 5}}, "set binary: [Key]"},
		{opts{HeadersField: "h"}, message{Headers: byHeader}, `header "__value_schema_id": the message has bytes that are not text`},
		{
			opts{HeadersField: "h"},
			message{Headers: headers{{Name: "a", Value: []byte("1")}, {Name: "b"}, {Name: "a", Value: []byte{}}}},
			`{"body":null,"h":{"a":["1",""],"b":null}}`,
		},
		{opts{Fields: withID}, message{}, "set tombstoneField"},
		{opts{Fields: withID, TombstoneField: "gone"}, message{}, `{"id":null,"gone":true}`},
		{opts{Fields: withID}, message{Value: []byte(framing + `{"id": 1}`)}, `{"id":1}`},
		{opts{Fields: withID}, message{Value: []byte(`{"id": 1}`), Headers: byHeader}, `{"id":1}`},
		{opts{}, message{Value: []byte(framing + "\x06abc")}, "not Avro or Protobuf"},
		{opts{}, message{Value: []byte("\x06abc"), Headers: byHeader}, "not Avro or Protobuf"},
	} {
		decoder, err := kafkaitem.NewDecoder(c.opts)
		require.NoError(t, err)
		if item, err := decoder.Item(&c.message, runner.Location{}); err == nil {
			assert.Equal(t, c.want, item.String())
		} else {
			assert.True(t, runner.IsBadItem(err))
			assert.ErrorContains(t, err, c.want)
		}
	}
}

// A reject that is replayed unedited, by a reader that can now take it, gives what that reader would have.
func FuzzARejectHoldsItsWholeMessage(f *testing.F) {
	f.Add([]byte("key"), []byte("AAAA"), false)
	f.Add([]byte{0xff}, []byte{0xfe, 0}, false)
	f.Add([]byte{}, []byte{}, false)
	f.Add([]byte{}, []byte{}, true)
	f.Fuzz(func(t *testing.T, key, value []byte, tombstone bool) {
		m := &message{Offset: 3, Time: time.UnixMilli(5).UTC(), Key: key, Value: value, Headers: headers{{Name: "h", Value: append(key, 0)}}}
		if tombstone {
			m.Value = nil
		}
		strict, err := kafkaitem.NewDecoder(opts{HeadersField: "h"})
		require.NoError(t, err)
		_, err = strict.Item(m, runner.Location{})
		bad := failure.ItemOf(err)
		require.NotNil(t, bad)

		lenient, err := kafkaitem.NewDecoder(opts{
			Binary: []string{"Key", "Value", "Headers"}, KeyField: "k", HeadersField: "h", OffsetField: "o", TimeField: "t", TombstoneField: "gone",
		})
		require.NoError(t, err)
		want, err := lenient.Item(m, runner.Location{})
		require.NoError(t, err)
		got, err := lenient.Parse(bad.Header, bad.Text)
		require.NoError(t, err)
		assert.Equal(t, want.String(), got.String())
	})
}
