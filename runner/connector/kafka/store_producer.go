package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// transactionTimeout is how long a dead runner's transaction holds consumers up, if no successor ends it.
const transactionTimeout = time.Minute

// txProducer holds a transactional id until another is made for it. After any error it must be
// closed: the client would mend some by taking the id anew, without a look at who holds the row.
type txProducer struct {
	client *kgo.Client
	id     int64
	epoch  int16
}

// newProducer returns once the id's last transaction has been completed or aborted.
func (s *store) newProducer(ctx context.Context, t *checkpointTopic, name string) (_ *txProducer, err error) {
	p := &txProducer{}
	p.client, err = s.producerClient(kgo.TransactionalID(t.name+"."+name), kgo.TransactionTimeout(transactionTimeout),
		kgo.RecordPartitioner(exceptIn{t.name, javaPartitioner()}))
	if err != nil {
		return nil, err
	}
	p.id, p.epoch, err = p.client.ProducerID(ctx) // Without this, the client would fence no one until its first record.
	if err != nil {
		p.client.Close()
		return nil, err
	}
	return p, nil
}

func (s *store) producerClient(options ...kgo.Opt) (*kgo.Client, error) {
	return s.cluster.client(append(options, kgo.ProducerBatchMaxBytesFn(s.batchLimit), kgo.MaxBufferedRecords(200_000),
		kgo.MetadataMinAge(100*time.Millisecond))...)
}

// transact commits what work sends. After an error the outcome is unknown.
func (p *txProducer) transact(ctx context.Context, work func() error) error {
	if err := p.client.BeginTransaction(); err != nil {
		return err
	}
	if err := work(); err != nil { // The client would commit the rest without a word.
		return err
	}
	if id, epoch, err := p.client.ProducerID(ctx); err != nil {
		return err
	} else if id != p.id || epoch != p.epoch {
		return kerr.InvalidProducerEpoch
	}
	if err := p.client.EndTransaction(ctx, kgo.TryCommit); err != nil {
		return err
	}
	p.id, p.epoch, _ = p.client.ProducerID(ctx) // Each commit may give a new epoch. An error shows in the next.
	return nil
}

func (p *txProducer) send(ctx context.Context, records ...*kgo.Record) error {
	return produceAll(ctx, p.client, records)
}

// produceAll returns when each record is acknowledged, or with the first error.
func produceAll(ctx context.Context, client *kgo.Client, records []*kgo.Record) error {
	var mu sync.Mutex
	var first error
	done := func(record *kgo.Record, err error) {
		if err == nil {
			return
		}
		mu.Lock()
		defer mu.Unlock()
		if first == nil {
			first = fmt.Errorf("the topic %s: %w", record.Topic, err)
		}
	}
	for _, record := range records {
		client.Produce(ctx, record, done)
	}
	err := client.Flush(ctx)
	mu.Lock()
	defer mu.Unlock()
	if first != nil {
		return first
	}
	return err
}

// lostID reports whether an error says that a producer no longer has its id. A rival may have it, or a timeout have ended it.
func lostID(err error) bool {
	reply, _ := errors.AsType[*kerr.Error](err)
	return slices.Contains([]*kerr.Error{
		kerr.ProducerFenced, kerr.InvalidProducerEpoch, kerr.InvalidTxnState, kerr.InvalidProducerIDMapping, kerr.UnknownProducerID,
		kerr.TransactionAbortable, kerr.ConcurrentTransactions, kerr.OutOfOrderSequenceNumber, kerr.OperationNotAttempted,
		kerr.UnknownServerError, // A broker answers so to a commit that comes while it is fencing the producer.
	}, reply)
}

// javaPartitioner hashes keys as Java's producer does, and spreads the messages that have none.
func javaPartitioner() kgo.Partitioner { return kgo.UniformBytesPartitioner(64<<10, false, true, nil) }

// exceptIn leaves the records of one topic in the partitions that they name.
type exceptIn struct {
	topic string
	kgo.Partitioner
}

func (p exceptIn) ForTopic(topic string) kgo.TopicPartitioner {
	if topic == p.topic {
		return kgo.ManualPartitioner().ForTopic(topic)
	}
	return p.Partitioner.ForTopic(topic)
}
