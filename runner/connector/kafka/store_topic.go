package kafka

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tranche-dev/tranche/runner"
)

const (
	// indexEvery is about how many offsets may be outside the index. A commit takes two.
	indexEvery = 1000
	// viewLifetime is far less than the day for which compaction leaves the marker of an aborted transaction.
	viewLifetime = 10 * time.Minute
)

// checkpointTopic holds one job's rows.
type checkpointTopic struct {
	store *store
	name  string

	mu   sync.Mutex
	view *topicView
	// checked is set once the topic is known to keep its records.
	checked bool
	// indexFrom is the offset of the rows before which this process will not write the index.
	indexFrom int64
}

var (
	plainNames = regexp.MustCompile(`^[a-z0-9-]+ [a-z0-9.-]+$`)
	unfit      = regexp.MustCompile(`[^a-z0-9-]+`)
)

// checkpointTopicName also begins the job's transactional ids, so that one prefix gives a namespace its rights.
func checkpointTopicName(key runner.Key) string {
	if len(key.Namespace) <= 63 && len(key.Job) <= 150 && plainNames.MatchString(key.Namespace+" "+key.Job) {
		return "tranche." + key.Namespace + "." + key.Job
	}
	return fmt.Sprintf("tranche.%.63s.%.100s-%s", unfit.ReplaceAllString(key.Namespace, "-"), unfit.ReplaceAllString(key.Job, "-"),
		runner.Key{Namespace: key.Namespace, Job: key.Job}.Hash())
}

var errNoCheckpoints = errors.New("the topic of the job's checkpoints does not exist")

// prepare makes the topic if it is absent, and checks that it will keep every row.
func (t *checkpointTopic) prepare(ctx context.Context) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.checked {
		return nil
	}
	client, err := t.store.cluster.common()
	if err != nil {
		return err
	}
	var settings map[string]string
	err = insist(ctx, func() error {
		found, err := describeTopic(ctx, client, t.name)
		if errors.Is(err, kerr.UnknownTopicOrPartition) {
			err = t.create(ctx, client, found.brokers)
		}
		if err == nil {
			settings, err = topicSettings(ctx, client, t.name)
		}
		return err
	})
	if policy := settings["cleanup.policy"]; err == nil && policy != "compact" {
		return lasting{fmt.Errorf("the topic %s has cleanup.policy=%s, and would lose the job's checkpoints; set that to compact", t.name, policy)}
	}
	t.checked = err == nil
	return err
}

func (t *checkpointTopic) create(ctx context.Context, client *kgo.Client, brokers int) error {
	replicas := int16(min(brokers, 3)) // A cluster's default is one, whatever its size.
	if replicas < 2 {
		replicas = -1
	}
	_, err := kadm.NewClient(client).CreateTopic(ctx, storePartitions, replicas, map[string]*string{
		"cleanup.policy": new("compact"), "max.message.bytes": new("8388608"), "segment.bytes": new("67108864"),
	}, t.name)
	if err == nil || errors.Is(err, kerr.TopicAlreadyExists) {
		return nil
	}
	return fmt.Errorf("the topic %s, for the job's checkpoints, could not be made; make it with 2 partitions and cleanup.policy=compact: %w",
		t.name, err)
}

// read brings the view up to date, at least to an offset, and calls look with it, perhaps several times.
func (t *checkpointTopic) read(ctx context.Context, atLeast int64, look func(*topicView) error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	misses := 0
	return insist(ctx, func() error {
		// One miss may be a race with compaction. More show that the index is wrong.
		err := t.refresh(ctx, atLeast, misses < 3)
		if err == nil {
			err = look(t.view)
		}
		if err != nil {
			t.view = nil
		}
		if errors.Is(err, errCompacted) {
			misses++
		}
		return err
	})
}

func (t *checkpointTopic) refresh(ctx context.Context, atLeast int64, indexed bool) error {
	client, err := t.store.cluster.common()
	if err != nil {
		return err
	}
	found, err := describeTopic(ctx, client, t.name)
	switch {
	case errors.Is(err, kerr.UnknownTopicOrPartition):
		t.checked = false
		return errNoCheckpoints
	case err != nil:
		return err
	case len(found.leaders) < int(storePartitions):
		return lasting{fmt.Errorf("the topic %s, for the job's checkpoints, needs 2 partitions; add one", t.name)}
	}
	fresh := t.view == nil || t.view.rows.topicID != found.id || time.Since(t.view.began) > viewLifetime
	if fresh {
		t.view = &topicView{recent: rowOffsets{}, scan: scanFrom(0), began: time.Now().Round(0)}
	}
	partition := func(number int32) storedPartition {
		return storedPartition{client.Broker(int(found.leaders[number])), t.name, found.id, number}
	}
	t.view.rows, t.view.index = partition(rowPartition), partition(indexPartition)
	if fresh && indexed {
		if err := t.view.readRoot(ctx); err != nil {
			return err
		}
	}
	return t.view.catchUp(ctx, atLeast)
}

// keepIndex writes the index if it has fallen behind. If that fails, this process or another tries again later.
func (t *checkpointTopic) keepIndex(ctx context.Context) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.view == nil || t.view.scan.settled() < max(t.view.root.Before+indexEvery, t.indexFrom) {
		return
	}
	t.indexFrom = t.view.scan.next + rand.N[int64](indexEvery) // Jitter keeps a step's pods from all trying at once.
	if err := t.reindex(ctx, t.view.root.Before > 0); errors.Is(err, errCompacted) {
		_ = t.reindex(ctx, false)
	}
	t.view = nil
}

// reindex adds to the index, or writes a whole new one.
func (t *checkpointTopic) reindex(ctx context.Context, add bool) error {
	ctx, cancel := context.WithTimeout(ctx, transactionTimeout)
	defer cancel()
	p, err := t.store.newProducer(ctx, t, "index")
	if err != nil {
		return err
	}
	defer p.client.Close()
	// No one else can commit an index now. One who just has may have replaced buckets that the view's root names.
	t.view = nil
	if err := t.refresh(ctx, 0, add); err != nil {
		return err
	}
	return p.transact(ctx, func() error {
		return t.view.writeIndex(ctx, func(key string, value []byte) (int64, error) {
			// Each has a batch of its own, since a reader gets whole batches.
			record := &kgo.Record{Topic: t.name, Partition: indexPartition, Key: []byte(key), Value: value}
			if err := p.send(ctx, record); err != nil {
				return 0, err
			}
			return record.Offset, nil
		})
	})
}
