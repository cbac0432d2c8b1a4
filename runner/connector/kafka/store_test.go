//go:build services

package kafka

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tranche-dev/tranche/internal/checkpoint"
	broker "github.com/tranche-dev/tranche/internal/testenv/kafka"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

var oldRows = flag.Int("kafka-rows", 1200, "how many rows an old job has; a year of runs each minute leaves 1600000")

// openStore returns a store as a new process has it.
func openStore(t *testing.T) *store {
	cluster, err := Open(broker.URL(t))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, cluster.Close()) })
	return cluster.store
}

func newRowKey() runner.Key {
	return runner.Key{Namespace: "tests", Job: checkpoint.RandomName(), Instance: "i", Step: "s", Visit: 1}
}

func attemptNumber(number int64) runner.Attempt { return runner.Attempt{Number: number, Holder: "h"} }

func mustClaim(t *testing.T, s *store, key runner.Key, number int64) runner.Row {
	t.Helper()
	row, err := s.Claim(t.Context(), key, attemptNumber(number))
	require.NoError(t, err)
	return row
}

func commitRow(t *testing.T, s *store, key runner.Key, number, sequence int64, messages ...*kgo.Record) error {
	tx, err := s.Begin(t.Context(), key, attemptNumber(number), sequence)
	if err != nil {
		return err
	}
	defer tx.Rollback(t.Context())
	tx.(*messageTx).messages = messages
	return tx.Commit(t.Context(), fmt.Appendf(nil, `{"n":%d}`, sequence+1))
}

func loadedSequence(t *testing.T, key runner.Key) int64 {
	t.Helper()
	row, err := openStore(t).Load(t.Context(), key)
	require.NoError(t, err)
	return row.Sequence
}

// stallCommit sends a row's next record and a message, as a runner does that then freezes or dies.
func stallCommit(t *testing.T, s *store, key runner.Key, topic string) *hold {
	h := s.remove(func(h *hold) bool { return h.Key == key })[0]
	t.Cleanup(h.client.Close)
	require.NoError(t, h.client.BeginTransaction())
	require.NoError(t, h.put(t.Context(), h.sequence+1, []byte(`{}`), &kgo.Record{Topic: topic, Value: []byte("stalled")}))
	return h
}

func TestTheStoreKeepsItsContract(t *testing.T) {
	t.Parallel()
	runnertest.Store(t, func(t *testing.T) runnertest.StoreTarget {
		topic := broker.Topic(t, 2)
		return runnertest.StoreTarget{
			Connect: func() runner.Store { return openStore(t) },
			Insert: func(ctx context.Context, store runner.Store, number int) error {
				tx := runner.TxFrom(ctx, store).(*messageTx)
				tx.messages = append(tx.messages, &kgo.Record{Topic: topic, Value: fmt.Append(nil, number)})
				return nil
			},
			Numbers: func() (numbers []int) {
				for _, value := range broker.Values(broker.Committed(t, topic)) {
					number, _ := strconv.Atoi(value)
					numbers = append(numbers, number)
				}
				return slices.Sorted(slices.Values(numbers))
			},
		}
	})
}

func TestAClaimAbortsTheTransactionThatWasLeftOpen(t *testing.T) {
	t.Parallel()
	key, topic, old := newRowKey(), broker.Topic(t, 1), openStore(t)
	mustClaim(t, old, key, 1)
	frozen := stallCommit(t, old, key, topic)
	assert.Zero(t, loadedSequence(t, key))

	assert.Zero(t, mustClaim(t, openStore(t), key, 2).Sequence)
	assert.Empty(t, broker.Committed(t, topic), "consumers no longer wait, though the successor has sent nothing")
	assert.Error(t, frozen.client.EndTransaction(t.Context(), kgo.TryCommit))
	assert.Zero(t, loadedSequence(t, key))
}

func TestALateAttemptDoesItsSuccessorNoLastingHarm(t *testing.T) {
	t.Parallel()
	key, topic, successor, late := newRowKey(), broker.Topic(t, 1), openStore(t), openStore(t)
	message := func(text string) *kgo.Record { return &kgo.Record{Topic: topic, Value: []byte(text)} }
	mustClaim(t, successor, key, 2)
	_, err := late.Claim(t.Context(), key, attemptNumber(1))
	require.ErrorAs(t, err, new(*runner.SupersededError))
	require.NoError(t, commitRow(t, successor, key, 2, 0, message("first")), "a refused claim leaves the id alone")

	// This one read the row before the successor's claim, froze, and now takes the id.
	looks := 0
	_, _, err = late.take(t.Context(), runner.Claim{Key: key, Attempt: attemptNumber(1)}, func(held checkpoint.Held) error {
		if looks++; looks == 1 {
			return nil
		}
		return held.Admit(attemptNumber(1))
	})
	require.ErrorAs(t, err, new(*runner.SupersededError))
	err = commitRow(t, successor, key, 2, 1, message("fenced"))
	require.True(t, runner.IsTransient(err), "a fenced send must not pass for a commit: %v", err)
	assert.EqualValues(t, 1, mustClaim(t, successor, key, 2).Sequence)
	require.NoError(t, commitRow(t, successor, key, 2, 1, message("second")))
	assert.Equal(t, []string{"first", "second"}, broker.Values(broker.Committed(t, topic)))
}

func TestAnAttemptThatIsOvertakenInMidChunkSendsNothing(t *testing.T) {
	t.Parallel()
	key, topic, old := newRowKey(), broker.Topic(t, 1), openStore(t)
	mustClaim(t, old, key, 1)
	tx, err := old.Begin(t.Context(), key, attemptNumber(1), 0)
	require.NoError(t, err)
	tx.(*messageTx).messages = []*kgo.Record{{Topic: topic, Value: []byte("old")}}
	mustClaim(t, openStore(t), key, 2)
	require.ErrorAs(t, tx.Commit(t.Context(), []byte(`{}`)), new(*runner.SupersededError))
	assert.Empty(t, broker.Committed(t, topic))
}

func TestAnOpenTransactionHidesNoLaterCheckpoint(t *testing.T) {
	t.Parallel()
	key, topic, s := newRowKey(), broker.Topic(t, 1), openStore(t)
	other := key
	other.Instance = "another"
	mustClaim(t, s, other, 1)
	frozen := stallCommit(t, s, other, topic)
	broker.Begin(t, checkpointTopicName(key), kgo.KeyStringRecord("a stranger's", "record"))

	mustClaim(t, s, key, 1)
	require.NoError(t, commitRow(t, s, key, 1, 0))
	assert.EqualValues(t, 1, loadedSequence(t, key))
	assert.EqualValues(t, 1, mustClaim(t, openStore(t), key, 2).Sequence)

	// Nor does an index that is written meanwhile hide that transaction's own commit.
	require.NoError(t, s.topicOf(key).reindex(t.Context(), true))
	require.NoError(t, frozen.client.EndTransaction(t.Context(), kgo.TryCommit))
	assert.EqualValues(t, 1, loadedSequence(t, other))
}

func TestAClosedHoldIsTakenAgain(t *testing.T) {
	t.Parallel()
	key, s := newRowKey(), openStore(t)
	mustClaim(t, s, key, 1)
	require.NoError(t, commitRow(t, s, key, 1, 0))
	s.drop(func(*hold) bool { return true })
	require.NoError(t, commitRow(t, s, key, 1, 1))
	s.drop(func(*hold) bool { return true })
	mustClaim(t, openStore(t), key, 2)
	require.ErrorAs(t, commitRow(t, s, key, 1, 2), new(*runner.SupersededError))
}

// addOldRows writes the rows of instances that are named by their numbers.
func addOldRows(t *testing.T, key runner.Key, from, to int, sequence int64) {
	var records []*kgo.Record
	for n := from; n < to; n++ {
		key.Instance = strconv.Itoa(n)
		value, err := json.Marshal(storedRow{Instance: key.Instance, Attempt: attemptNumber(1), Sequence: sequence, Data: fmt.Appendf(nil, `{"n":%d}`, n)})
		require.NoError(t, err)
		records = append(records, &kgo.Record{Key: []byte(rowIDOf(key).String()), Value: value})
	}
	broker.Produce(t, checkpointTopicName(key), records...)
}

func TestAnOldJobReadsFewRecords(t *testing.T) {
	t.Parallel()
	key := newRowKey()
	mustClaim(t, openStore(t), key, 1)
	const step = 200_000
	for from := 0; from < *oldRows; from += step {
		addOldRows(t, key, from, min(from+step, *oldRows), 7)
		mustClaim(t, openStore(t), key, 1)
	}
	addOldRows(t, key, 1, 2, 8)

	s, began := openStore(t), time.Now()
	for instance, want := range map[string]int64{"0": 7, "1": 8, strconv.Itoa(*oldRows - 1): 7, "new": 0} {
		key.Instance = instance
		row, err := s.Load(t.Context(), key)
		require.NoError(t, err)
		assert.Equal(t, want, row.Sequence, instance)
	}
	t.Logf("a new process found four of %d rows in %s", *oldRows, time.Since(began))
	assert.Len(t, s.topicOf(key).view.recent, 2, "only the rows since the index are read")
}

func TestRowsOutlastCompactionAndADamagedIndex(t *testing.T) {
	t.Parallel()
	key, s := newRowKey(), openStore(t)
	name, topic := checkpointTopicName(key), broker.Topic(t, 1)
	broker.Create(t, name, 2, "cleanup.policy=compact", "segment.ms=1", "min.cleanable.dirty.ratio=0", "delete.retention.ms=0")
	mustClaim(t, s, key, 1)
	for sequence := range int64(3) {
		require.NoError(t, commitRow(t, s, key, 1, sequence))
		require.NoError(t, s.topicOf(key).reindex(t.Context(), true))
	}
	require.NoError(t, stallCommit(t, s, key, topic).client.EndTransaction(t.Context(), kgo.TryAbort))
	require.Eventually(t, func() bool {
		broker.Produce(t, name, kgo.KeyStringRecord("rolls", "a segment"), &kgo.Record{Partition: indexPartition, Key: []byte("rolls"), Value: []byte{}})
		own := func(r *kgo.Record) bool { return string(r.Key) == "rolls" }
		return len(slices.DeleteFunc(broker.Committed(t, name), own)) == 3 // The row, its bucket and the root.
	}, 2*time.Minute, 100*time.Millisecond)
	assert.EqualValues(t, 3, loadedSequence(t, key))

	root := fmt.Appendf(nil, `{"before":5,"buckets":{"%d":0}}`, bucketOf(rowIDOf(key).hash))
	broker.Produce(t, name, &kgo.Record{Partition: indexPartition, Key: []byte(rootKey), Value: root})
	assert.EqualValues(t, 3, loadedSequence(t, key))
}

func TestACheckpointTopicThatWouldLoseRowsIsRefused(t *testing.T) {
	t.Parallel()
	key := newRowKey()
	broker.Create(t, checkpointTopicName(key), 2)
	_, err := openStore(t).Claim(t.Context(), key, attemptNumber(1))
	require.ErrorContains(t, err, "has cleanup.policy=delete, and would lose the job's checkpoints")
	assert.False(t, runner.IsTransient(err))
}

func TestLoadingMakesNoTopic(t *testing.T) {
	t.Parallel()
	key := newRowKey()
	assert.Zero(t, loadedSequence(t, key))
	topics, err := kadm.NewClient(broker.Client(t)).ListTopics(t.Context())
	require.NoError(t, err)
	assert.False(t, topics.Has(checkpointTopicName(key)))
}
