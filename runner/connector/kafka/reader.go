package kafka

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/bookmark"
	"github.com/tranche-dev/tranche/internal/connect/kafkaitem"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

// Reader reads a topic's committed messages, from where its step's last run ended to the end that it finds when it starts.
// In a [runner.Partition] without a plan, each partition that has new messages becomes a part.
type Reader struct {
	*bookmark.Keeper[place]
	cluster *Cluster
	opts    options.KafkaReader
	env     connector.Env
	decoder *kafkaitem.Decoder

	source *source
	at     place
	idle   bool
	// pages come from a goroutine that fetches ahead, until stop is called.
	pages chan page
	stop  func()

	// index is that of the partition being read, in the place's lists, and name is its source.
	index    int
	name     string
	batches  []kmsg.RecordBatch
	unpacker unpacker
	// ahead has been found but not read, so the place is still before it.
	ahead *kafkaitem.Message
	size  int

	last    *kafkaitem.Message
	where   runner.Location
	weight  int
	hasRead bool
}

// NewReader returns a reader. In a step that has no [runner.Store], the options need Seen.
func NewReader(cluster *Cluster, opts options.KafkaReader, ends connector.Ends, env connector.Env) (*Reader, error) {
	decoder, err := kafkaitem.NewDecoder(opts)
	if err != nil {
		return nil, err
	}
	return &Reader{Keeper: bookmark.New[place](opts.Seen, ends, env), cluster: cluster, opts: opts, env: env, decoder: decoder}, nil
}

// Schema implements [record.Source].
func (r *Reader) Schema() *record.Schema { return r.decoder.Schema() }

// Location implements [runner.Locator].
func (r *Reader) Location() runner.Location { return r.where }

// Weight implements [runner.Weigher].
func (r *Reader) Weight() int { return r.weight }

// Quote implements [runner.Quoter].
func (r *Reader) Quote() json.Marshaler {
	if r.last == nil {
		return nil
	}
	return r.last
}

// Idle implements [runner.Idler].
func (r *Reader) Idle() bool { return r.idle }

// Progress implements [runner.Meter] with offsets.
func (r *Reader) Progress() (done, total int64) { return max(0, r.at.Length-r.at.left()), r.at.Length }

// Open implements [runner.Stream].
func (r *Reader) Open(ctx context.Context, state runner.State) error {
	if err := r.connect(ctx); err != nil {
		return err
	}
	err := r.open(ctx, state)
	if err != nil {
		_ = r.Close() // It cannot fail.
	}
	return err
}

func (r *Reader) connect(ctx context.Context) error {
	topic, err := r.env.Text(ctx, r.opts.Topic)
	if err != nil {
		return fmt.Errorf("topic: %w", err)
	} else if topic == "" {
		return errors.New("topic: the name is empty")
	}
	r.source, err = r.cluster.describe(ctx, topic)
	return err
}

func (r *Reader) open(ctx context.Context, state runner.State) (err error) {
	if part := runner.StepFrom(ctx).Part; part.Name != "" {
		err = r.placePart(ctx, part, state)
	} else {
		err = r.placeWhole(ctx, state)
	}
	if err != nil {
		return err
	}
	r.index, r.name, r.batches, r.ahead, r.idle, r.unpacker = 0, "", nil, nil, false, unpacker{}

	fetching, cancel := context.WithCancel(context.WithoutCancel(ctx))
	source, from, pages := r.source, r.at.clone(), make(chan page)
	var running sync.WaitGroup
	running.Go(func() { source.fetchAll(fetching, from, pages) })
	r.pages, r.stop = pages, func() { cancel(); running.Wait() }

	if state == nil && !r.InStore() { // A run without messages is to write no file.
		err = r.find(ctx)
		r.idle = r.ahead == nil
	}
	return err
}

// placeWhole finds out where a step that is not partitioned begins and ends.
func (r *Reader) placeWhole(ctx context.Context, state runner.State) (err error) {
	if r.at, err = r.Restore(ctx, state); err != nil {
		return err
	}
	begins, err := r.settle(ctx)
	if err != nil {
		return err
	}
	return r.bound(ctx, begins || state == nil)
}

// bound checks the place against the logs. A fresh run takes their ends, and a resumed one keeps its own.
func (r *Reader) bound(ctx context.Context, fresh bool) error {
	if fresh {
		r.at.grow(len(r.source.leaders))
	}
	ends, err := r.checkLogs(ctx)
	if err != nil {
		return err
	}
	if fresh {
		r.at.Ends = ends
		r.at.Length = r.at.left()
	}
	r.at.limit(ends)
	return nil
}

// find moves the place up to the next message, past markers, aborted messages and gaps. At the end it finds none.
func (r *Reader) find(ctx context.Context) error {
	at, u := &r.at, &r.unpacker
	for r.ahead == nil && r.index < len(at.Ends) {
		next, end := at.Next[r.index], at.Ends[r.index]
		switch {
		case next >= end:
			r.index, r.name, r.batches, u.batch = r.index+1, "", nil, nil
		case u.batch != nil && u.left > 0:
			m, size, err := u.next()
			switch {
			case err != nil:
				return fmt.Errorf("topic %s: partition %d: %w", at.Topic, at.number(r.index), err)
			case m.Offset >= end:
				r.pass(end)
			case m.Offset >= next:
				r.ahead, r.size = m, size
			}
		case u.batch != nil:
			r.pass(min(endOf(u.batch), end))
			u.batch = nil
		case len(r.batches) > 0:
			if err := u.open(&r.batches[0]); err != nil {
				return fmt.Errorf("topic %s: partition %d: %w", at.Topic, at.number(r.index), err)
			}
			r.batches = r.batches[1:]
		default:
			if err := r.turnPage(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Reader) turnPage(ctx context.Context) error {
	stoppable, cancel := runner.Stoppable(ctx)
	defer cancel()
	select {
	case next := <-r.pages:
		r.batches = next.batches
		return next.err
	case <-stoppable.Done():
		return context.Cause(stoppable)
	}
}

// pass moves the place up to an offset of the open batch.
func (r *Reader) pass(offset int64) {
	if offset > r.at.Next[r.index] {
		r.at.Next[r.index], r.at.Epochs[r.index] = offset, r.unpacker.batch.PartitionLeaderEpoch
	}
}

// Read implements [runner.Reader].
func (r *Reader) Read(ctx context.Context) (record.Record, error) {
	if err := r.find(ctx); err != nil {
		r.where = runner.Location{}
		return record.Record{}, err
	}
	m := r.ahead
	if m == nil {
		err := r.decoder.CheckUnseen()
		if err == nil {
			r.decoder.WarnOfUnseen(ctx)
		}
		return record.Record{}, cmp.Or(err, io.EOF)
	}
	m.Topic, m.Partition = r.at.Topic, r.at.number(r.index)
	if r.name == "" {
		r.name = kafkaitem.Source(m.Topic, m.Partition)
	}
	r.pass(m.Offset + 1)
	r.ahead, r.last, r.where, r.hasRead = nil, m, kafkaitem.Locate(r.name, m.Offset), true
	if r.size > maxMessageBytes {
		r.last, r.weight = nil, 0
		return record.Record{}, runner.BadItem(errTooLarge)
	}
	item, err := r.decoder.Item(m, r.where)
	const messageBytes = 160
	r.weight = messageBytes + 2*r.size + item.Weight() // The quote holds the message, and the item may hold its text.
	return item, err
}

// Save implements [runner.Stream]. It is the last moment at which a misnamed field has cost nothing.
func (r *Reader) Save(context.Context) (runner.State, error) {
	if err := r.decoder.CheckUnseen(); err != nil {
		return nil, err
	}
	at := r.at
	if at.left() == 0 {
		at.Ends, at.Length = nil, 0
	}
	return r.State(at)
}

// Close implements [runner.Stream].
func (r *Reader) Close() error {
	if r.stop != nil {
		r.stop()
	}
	if r.source != nil {
		r.source.connection.Close()
	}
	r.stop, r.source, r.batches, r.unpacker = nil, nil, nil, unpacker{}
	return nil
}
