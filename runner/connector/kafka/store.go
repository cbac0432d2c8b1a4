package kafka

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/runner"
)

// store keeps each job's checkpoints in a compacted topic.
//
// A row has a transactional id, which is its lock: whoever takes the id ends its open transaction, and
// nobody else can commit until it is taken again. Kafka gives it to the last who asks, so the row itself says who
// is entitled. It is read before the id is taken, to spare its holder, and afterwards, to be sure.
type store struct {
	cluster *Cluster

	mu     sync.Mutex
	topics map[string]*checkpointTopic
	// limits are the most bytes in a batch, for the topics that writers have opened.
	limits map[string]int32
	// idle are the holds without a transaction, the last used last.
	idle []*hold
}

// hold is a claim on a row, with the producer that has its id.
type hold struct {
	runner.Claim
	*txProducer
	topic    *checkpointTopic
	sequence int64
	// offset is that of the last record which the hold has committed.
	offset int64
}

const (
	// mostIdle bounds the connections of a step with many parts. A hold that is closed can be taken again.
	mostIdle = 48
	// largestBatch is within the largest request that a broker takes by default.
	largestBatch = 64 << 20
)

// Store returns the checkpoints that the cluster keeps.
func (c *Cluster) Store() runner.Store { return c.store }

func newStore(c *Cluster) *store {
	return &store{cluster: c, topics: map[string]*checkpointTopic{}, limits: map[string]int32{}}
}

func (s *store) topicOf(key runner.Key) *checkpointTopic {
	s.mu.Lock()
	defer s.mu.Unlock()
	name := checkpointTopicName(key)
	if s.topics[name] == nil {
		s.topics[name], s.limits[name] = &checkpointTopic{store: s, name: name}, largestBatch
	}
	return s.topics[name]
}

func (s *store) setBatchLimit(topic string, limit int32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limits[topic] = limit
}

func (s *store) batchLimit(topic string) int32 {
	const smallest = 512 // The client takes no less.
	s.mu.Lock()
	defer s.mu.Unlock()
	return max(s.limits[topic], smallest)
}

// Load implements [runner.Store].
func (s *store) Load(ctx context.Context, key runner.Key) (runner.Row, error) {
	t, id := s.topicOf(key), rowIDOf(key)
	var held checkpoint.Held
	err := t.read(ctx, 0, func(v *topicView) error {
		if err := s.awaitCommits(ctx, t, v, id.hash); err != nil {
			return err
		}
		visits, err := v.visits(ctx, id.hash)
		if held = (checkpoint.Held{}); err != nil || len(visits) == 0 {
			return err
		}
		id.visit = slices.Max(slices.Collect(maps.Keys(visits)))
		held, err = v.rowAt(ctx, id, visits[id.visit])
		return err
	})
	if errors.Is(err, errNoCheckpoints) {
		return runner.Row{}, nil
	}
	return held.Row, s.explain(t, err)
}

// awaitCommits reads on to the markers of a row's transactions that have committed. Kafka confirms a commit before it writes those.
func (s *store) awaitCommits(ctx context.Context, t *checkpointTopic, v *topicView, hash string) error {
	client, err := s.cluster.common()
	for _, id := range v.undecided(hash) {
		for tries, committing := 0, true; err == nil && committing; tries++ {
			if tries > 0 && !backOff(ctx, tries) {
				return ctx.Err()
			}
			committing, err = isCommitting(ctx, client, t.name+"."+id.String())
		}
		if err == nil {
			err = v.catchUp(ctx, 0)
		}
	}
	return err
}

func isCommitting(ctx context.Context, client *kgo.Client, id string) (bool, error) {
	response, err := (&kmsg.DescribeTransactionsRequest{TransactionalIDs: []string{id}}).RequestWith(ctx, client)
	if err != nil || len(response.TransactionStates) == 0 {
		return false, err
	}
	found := response.TransactionStates[0]
	if found.ErrorCode == kerr.TransactionalIDNotFound.Code {
		return false, nil
	}
	return found.State == "PrepareCommit", kerr.ErrorForCode(found.ErrorCode)
}

// Claim implements [runner.Store].
func (s *store) Claim(ctx context.Context, key runner.Key, attempt runner.Attempt) (runner.Row, error) {
	const mostTries = 12
	claim := runner.Claim{Key: key, Attempt: attempt}
	s.drop(func(h *hold) bool { return h.Claim == claim })
	for tries := 1; ; tries++ {
		h, row, err := s.take(ctx, claim, func(held checkpoint.Held) error { return held.Admit(attempt) })
		if err == nil {
			s.drop(func(h *hold) bool { return h.Key == key })
			s.keep(h)
			return row, nil
		}
		if !lostID(err) || tries == mostTries || !backOff(ctx, tries) {
			return runner.Row{}, s.explain(s.topicOf(key), err)
		}
	}
}

// take makes an attempt the holder of a row, if a rule lets it.
func (s *store) take(ctx context.Context, claim runner.Claim, rule func(checkpoint.Held) error) (*hold, runner.Row, error) {
	h, id := &hold{Claim: claim, topic: s.topicOf(claim.Key)}, rowIDOf(claim.Key)
	var held checkpoint.Held
	check := func(atLeast int64) error {
		if err := h.topic.read(ctx, atLeast, func(v *topicView) (err error) { held, err = v.row(ctx, id); return err }); err != nil {
			return err
		}
		return rule(held)
	}
	err := h.topic.prepare(ctx)
	if err == nil {
		err = check(0)
	}
	if err != nil {
		return nil, held.Row, err
	}
	h.topic.keepIndex(ctx)

	ctx, cancel := context.WithTimeout(ctx, transactionTimeout)
	defer cancel()
	if h.txProducer, err = s.newProducer(ctx, h.topic, id.String()); err != nil {
		return nil, held.Row, err
	}
	err = h.transact(ctx, func() error {
		if err := check(0); err != nil {
			return err
		}
		copied := held
		if err := h.put(ctx, held.Sequence, held.Data); err != nil {
			return err
		}
		// A deposed leader may have answered so far, but it cannot have this record.
		err := check(h.offset + 1)
		if err == nil && (held.By != copied.By || held.Sequence != copied.Sequence) {
			return kerr.ConcurrentTransactions
		}
		return err
	})
	if err != nil {
		h.client.Close()
		return nil, held.Row, err
	}
	return h, held.Row, nil
}

// put sends the row's next record, after any messages.
func (h *hold) put(ctx context.Context, sequence int64, data []byte, messages ...*kgo.Record) error {
	value, err := json.Marshal(storedRow{h.Key.Instance, h.Key.Step, h.Key.Partition, h.Attempt, sequence, data})
	if err != nil {
		return lasting{err}
	}
	record := &kgo.Record{Topic: h.topic.name, Partition: rowPartition, Key: []byte(rowIDOf(h.Key).String()), Value: value}
	if err := h.send(ctx, append(messages, record)...); err != nil {
		return err
	}
	h.sequence, h.offset = sequence, record.Offset
	return nil
}

// keep puts a hold by for its next transaction.
func (s *store) keep(h *hold) {
	s.mu.Lock()
	s.idle = append(s.idle, h)
	oldest, tooMany := s.idle[0], len(s.idle) > mostIdle
	s.mu.Unlock()
	if tooMany {
		s.drop(func(h *hold) bool { return h == oldest })
	}
}

// remove takes out the idle holds that match.
func (s *store) remove(matches func(*hold) bool) (removed []*hold) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = slices.DeleteFunc(s.idle, func(h *hold) bool {
		if matches(h) {
			removed = append(removed, h)
		}
		return matches(h)
	})
	return removed
}

func (s *store) drop(matches func(*hold) bool) {
	for _, h := range s.remove(matches) {
		h.client.Close()
	}
}

// explain classifies an error of the store, and says which rights it needs if one is missing.
func (s *store) explain(t *checkpointTopic, err error) error {
	switch {
	case errors.Is(err, kerr.TransactionalIDAuthorizationFailed):
		err = fmt.Errorf("the user needs the right Write on the transactional ids that begin with %s.: %w", t.name, err)
	case errors.Is(err, kerr.TopicAuthorizationFailed), errors.As(err, new(*kadm.AuthError)):
		err = lasting{fmt.Errorf("the user needs the right Write on a writer's topic, and Create, DescribeConfigs, Read and Write on %s, "+
			"which holds the job's checkpoints: %w", t.name, err)}
	case errors.Is(err, kerr.MessageTooLarge):
		err = fmt.Errorf("raise the topic's max.message.bytes; or, to have such messages skipped, give the user DescribeConfigs on it: %w", err)
	}
	return s.classify(err)
}

func (s *store) classify(err error) error {
	switch {
	case errors.As(err, new(*runner.SupersededError)):
		return err
	case errors.As(err, new(lasting)):
		return fmt.Errorf("kafka %s: %w", s.cluster.brokers[0], err)
	case lostID(err):
		return runner.Transient(fmt.Errorf("kafka %s: the transaction was ended: %w", s.cluster.brokers[0], err))
	}
	return s.cluster.classify(err)
}
