package kafka

import (
	"encoding/binary"
	"hash/crc32"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func packedRecord(delta int32, value []byte) []byte {
	r := kmsg.Record{OffsetDelta: delta, Value: value}
	r.Length = int32(len(r.AppendTo(nil)) - 1)
	return r.AppendTo(nil)
}

func packedBatch(count int32, attributes int16, records []byte) []byte {
	data := (&kmsg.RecordBatch{FirstOffset: 10, Magic: 2, Attributes: attributes, NumRecords: count, Records: records}).AppendTo(nil)
	binary.BigEndian.PutUint32(data[lengthEnd-4:], uint32(len(data)-lengthEnd))
	binary.BigEndian.PutUint32(data[checksumEnd-4:], crc32.Checksum(data[checksumEnd:], crc32.MakeTable(crc32.Castagnoli)))
	return data
}

func TestABatchThatIsCutOffIsLeftAndADamagedOneIsRefused(t *testing.T) {
	whole := packedBatch(1, 0, packedRecord(0, []byte("value")))
	batches, err := committedBatches(append(whole[:len(whole):len(whole)], whole[:len(whole)-1]...), nil)
	require.NoError(t, err)
	assert.Len(t, batches, 1)

	whole[len(whole)-2]++
	_, err = committedBatches(whole, nil)
	require.ErrorContains(t, err, "the batch at offset 10 is damaged")
}

func TestAHugeMessageIsPassedOverWithItsOffset(t *testing.T) {
	var u unpacker
	records := append(packedRecord(3, make([]byte, maxMessageBytes)), packedRecord(4, []byte{})...)
	require.NoError(t, u.open(&kmsg.RecordBatch{FirstOffset: 10, NumRecords: 2, Records: records}))
	huge, size, err := u.next()
	require.NoError(t, err)
	assert.Greater(t, size, maxMessageBytes)
	empty, _, err := u.next()
	require.NoError(t, err)
	assert.Equal(t, []int64{13, 14}, []int64{huge.Offset, empty.Offset})
	assert.NotNil(t, empty.Value, "an empty value is no tombstone")
}

func FuzzBatches(f *testing.F) {
	f.Add(int32(2), int16(0), append(packedRecord(0, []byte("a")), packedRecord(1, nil)...))
	f.Add(int32(1), int16(transactionBit|controlBit), packedBatch(1, 0, nil))
	f.Fuzz(func(t *testing.T, count int32, attributes int16, records []byte) {
		_, _ = committedBatches(records, nil)
		if attributes&codecBits == 2 { // Snappy is the client's, and takes the memory that a block claims.
			return
		}
		batches, err := committedBatches(packedBatch(count, attributes, records), []abortion{{FirstOffset: 10}})
		require.NoError(t, err)
		require.Len(t, batches, 1)
		var u unpacker
		for err = u.open(&batches[0]); err == nil && u.left > 0; {
			require.Zero(t, attributes&(transactionBit|controlBit), "a marker or an aborted batch has no messages")
			_, _, err = u.next()
		}
	})
}
