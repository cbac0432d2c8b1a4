package kafka

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tranche-dev/tranche/internal/connect/kafkaitem"
)

// The client's consumer expands all of a fetch at once, which may be a thousand times its size. Here a message is expanded at a time.

// The layout of a batch, and the bits of its attributes.
const (
	lengthEnd, magicAt, checksumEnd = 12, 16, 21

	codecBits, appendTimeBit, transactionBit, controlBit = 0x07, 0x08, 0x10, 0x20
)

// maxMessageBytes is the size above which a message is passed over unread.
const maxMessageBytes = 32 << 20

var errTooLarge = fmt.Errorf("the message has over %d MiB, so it is neither read nor kept", maxMessageBytes>>20)

type abortion = kmsg.FetchResponseTopicPartitionAbortedTransaction

// committedBatches returns the whole batches of a fetch. Those of markers and of aborted transactions are given no records.
func committedBatches(data []byte, abortions []abortion) (batches []kmsg.RecordBatch, _ error) {
	// aborted has where each producer's aborted transactions begin, until their markers are passed.
	aborted := map[int64][]int64{}
	for _, a := range abortions {
		aborted[a.ProducerID] = append(aborted[a.ProducerID], a.FirstOffset)
	}
	for _, starts := range aborted {
		slices.Sort(starts)
	}
	for len(data) > magicAt {
		size := lengthEnd + int(binary.BigEndian.Uint32(data[lengthEnd-4:]))
		if size > len(data) {
			break
		}
		var b kmsg.RecordBatch
		if data[magicAt] != 2 {
			return nil, errors.New("the messages are in a format from before Kafka 0.11, which cannot be read; begin after them with from")
		}
		if b.ReadFrom(data[:size]) != nil || uint32(b.CRC) != crc32.Checksum(data[checksumEnd:size], crc32.MakeTable(crc32.Castagnoli)) {
			return nil, fmt.Errorf("the batch at offset %d is damaged", b.FirstOffset)
		}
		starts := aborted[b.ProducerID]
		isAborted := b.Attributes&transactionBit != 0 && len(starts) > 0 && starts[0] <= b.FirstOffset
		if isAborted && isAbortMarker(&b) {
			aborted[b.ProducerID] = starts[1:]
		}
		if isAborted || b.Attributes&controlBit != 0 {
			b.NumRecords = 0
		}
		batches, data = append(batches, b), data[size:]
	}
	return batches, nil
}

func isAbortMarker(b *kmsg.RecordBatch) bool {
	var marker kmsg.Record
	return b.Attributes&controlBit != 0 && marker.ReadFrom(b.Records) == nil && len(marker.Key) >= 4 && binary.BigEndian.Uint16(marker.Key[2:]) == 0
}

func endOf(b *kmsg.RecordBatch) int64 { return b.FirstOffset + int64(b.LastOffsetDelta) + 1 }

// unpacker gives the messages of one batch after another.
type unpacker struct {
	batch *kmsg.RecordBatch
	// left counts those that it has yet to give.
	left   int32
	packed bytes.Reader
	plain  bufio.Reader

	gzip gzip.Reader
	lz4  *lz4.Reader
	zstd *zstd.Decoder
}

func (u *unpacker) open(b *kmsg.RecordBatch) (err error) {
	if u.batch, u.left = b, b.NumRecords; u.left <= 0 {
		return nil
	}
	u.packed.Reset(b.Records)
	var from io.Reader = &u.packed
	switch codec := kgo.CompressionCodecType(b.Attributes & codecBits); codec {
	case kgo.CodecNone:
	case kgo.CodecGzip:
		from, err = &u.gzip, u.gzip.Reset(from)
	case kgo.CodecLz4:
		if u.lz4 == nil {
			u.lz4 = lz4.NewReader(nil)
		}
		u.lz4.Reset(from)
		from = u.lz4
	case kgo.CodecZstd:
		if u.zstd == nil { // With one thread it holds nothing that needs closing.
			if u.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1)); err != nil {
				return err
			}
		}
		from, err = u.zstd, u.zstd.Reset(from)
	default: // Snappy has no stream, but shrinks nothing to much less than a twentieth.
		var whole []byte
		whole, err = kgo.DefaultDecompressor().Decompress(b.Records, codec)
		u.packed.Reset(whole)
	}
	u.plain.Reset(from)
	return u.damaged(err)
}

// damaged does not wrap the cause, which may be an EOF.
func (u *unpacker) damaged(cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("the batch at offset %d is damaged: %s", u.batch.FirstOffset, cause.Error())
}

// next returns a message and its size, without its topic and partition. One above [maxMessageBytes] has only its offset.
func (u *unpacker) next() (*kafkaitem.Message, int, error) {
	u.left--
	size, err := binary.ReadVarint(&u.plain)
	if err == nil && size < 0 {
		err = errors.New("a message's length is negative")
	}
	if err != nil {
		return nil, 0, u.damaged(err)
	} else if size > maxMessageBytes {
		return u.passOver(int(size))
	}
	data := binary.AppendVarint(make([]byte, 0, binary.MaxVarintLen32+size), size)
	var r kmsg.Record
	if _, err = io.ReadFull(&u.plain, data[len(data):len(data)+int(size)]); err == nil {
		err = r.ReadFrom(data[:len(data)+int(size)])
	}
	m := &kafkaitem.Message{Offset: u.batch.FirstOffset + int64(r.OffsetDelta), Key: r.Key, Value: r.Value}
	millis := u.batch.FirstTimestamp + r.TimestampDelta64
	if u.batch.Attributes&appendTimeBit != 0 {
		millis = u.batch.MaxTimestamp
	}
	if at := time.UnixMilli(millis).UTC(); millis >= 0 && at.Year() <= 9999 { // Others stand for none, or are not milliseconds.
		m.Time = at
	}
	for _, header := range r.Headers {
		m.Headers = append(m.Headers, kafkaitem.Header{Name: header.Key, Value: header.Value})
	}
	return m, int(size), u.damaged(err)
}

func (u *unpacker) passOver(size int) (*kafkaitem.Message, int, error) {
	head, _ := u.plain.Peek(1 + binary.MaxVarintLen64 + binary.MaxVarintLen32) // Discard meets the same error.
	fields := kbin.Reader{Src: head}
	fields.Int8()
	fields.Varlong()
	m := &kafkaitem.Message{Offset: u.batch.FirstOffset + int64(fields.Varint())}
	_, err := u.plain.Discard(size)
	return m, size, u.damaged(err)
}
