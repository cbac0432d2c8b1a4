package kafka

import (
	"context"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/runner"
)

// messageTx keeps its messages until it commits. Nothing is sent that a savepoint would have
// to take back, and consumers do not wait for a step's other writers.
type messageTx struct {
	store *store
	// hold is nil once it has been closed or handed back.
	hold     *hold
	messages []*kgo.Record
}

// Begin implements [runner.Store].
func (s *store) Begin(ctx context.Context, key runner.Key, attempt runner.Attempt, sequence int64) (runner.Tx, error) {
	claim := runner.Claim{Key: key, Attempt: attempt}
	idle := s.remove(func(h *hold) bool { return h.Claim == claim && h.sequence == sequence })
	if len(idle) == 0 {
		// The last commit must show before the row is judged.
		if _, err := s.Load(ctx, key); err != nil {
			return nil, err
		}
		h, _, err := s.take(ctx, claim, func(held checkpoint.Held) error { return held.Fence(attempt, sequence) })
		if err != nil {
			return nil, s.explain(s.topicOf(key), err)
		}
		return &messageTx{store: s, hold: h}, nil
	}
	h := idle[0]
	// Kafka would say so only at the commit, when the step's other writers have had their turn.
	if err := h.superseded(ctx); err != nil {
		h.client.Close()
		return nil, s.explain(h.topic, err)
	}
	h.topic.keepIndex(ctx)
	return &messageTx{store: s, hold: h}, nil
}

// superseded fails if a newer attempt has committed a claim.
func (h *hold) superseded(ctx context.Context) error {
	id := rowIDOf(h.Key)
	var held checkpoint.Held
	err := h.topic.read(ctx, 0, func(v *topicView) (err error) {
		if latest, recent := v.recent[id.hash][id.visit]; !recent || latest > h.offset {
			held, err = v.row(ctx, id)
		}
		return err
	})
	if err != nil {
		return err
	}
	return held.Admit(h.Attempt)
}

// Try implements [runner.Tx].
func (tx *messageTx) Try(_ context.Context, write func() error) error {
	mark := len(tx.messages)
	err := write()
	if err != nil {
		tx.messages = slices.Delete(tx.messages, mark, len(tx.messages))
	}
	return err
}

// Commit implements [runner.Tx].
func (tx *messageTx) Commit(ctx context.Context, data []byte) error {
	h := tx.hold
	bounded, cancel := context.WithTimeout(ctx, transactionTimeout)
	defer cancel()
	err := h.transact(bounded, func() error { return h.put(bounded, h.sequence+1, data, tx.messages...) })
	if err == nil {
		return nil
	}
	h.client.Close()
	tx.hold = nil
	// Whoever took the id may be about to commit a claim, which taking it back at once would abort.
	const patience = 7
	for tries := 1; lostID(err) && tries <= patience && backOff(ctx, tries); tries++ {
		if newer, ok := errors.AsType[*runner.SupersededError](h.superseded(ctx)); ok {
			return newer
		}
	}
	return tx.store.explain(h.topic, err)
}

// Rollback implements [runner.Tx].
func (tx *messageTx) Rollback(context.Context) {
	if tx.hold != nil {
		tx.store.keep(tx.hold)
	}
	tx.hold, tx.messages = nil, nil
}
