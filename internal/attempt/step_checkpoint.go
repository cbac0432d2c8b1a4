package attempt

import (
	"context"

	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/internal/ledger"
)

// StepCheckpoint returns the checkpoint of a step or part, yet to be opened. It is a row of store or,
// if that is nil, a field of the record. Either way the step's record in the journal follows its commits.
//
// If nothing follows from its seal, a checkpoint in the record leaves that commit and the last to the journal's next save.
func (r Retrier) StepCheckpoint(store checkpoint.Store, key checkpoint.Key, record ledger.StepRecord, nothingFollows bool) *ledger.Checkpoint {
	follow := func(position ledger.Position, sequence int64, inLedger []byte) {
		r.Journal.Update(func(i *ledger.Instance) {
			if own := i.Step(key.Step); own != nil && key.Partition == r.Key.Partition {
				position.Follow(own, sequence)
				own.InStore, own.Checkpoint = inLedger == nil, inLedger
			}
		})
	}
	if store == nil {
		row := checkpoint.Row{Visit: key.Visit, Sequence: record.Sequence, Data: record.Checkpoint}
		return checkpoint.New[ledger.Position](r, &ledgerStore{attempt: r.Attempt, row: row, follow: follow, nothingFollows: nothingFollows}, key)
	}
	c := checkpoint.New[ledger.Position](r, store, key)
	c.OnCommit = func() { follow(c.Data, c.Sequence(), nil) }
	return c
}

// ledgerStore is the store, and the transaction, of one checkpoint that is kept in the ledger.
// The ledger itself is the fence: it refuses to save for any attempt but the latest.
type ledgerStore struct {
	attempt        *Attempt
	row            checkpoint.Row
	follow         func(position ledger.Position, sequence int64, data []byte)
	nothingFollows bool
	// lost is the error of a save, whose outcome this attempt will never know.
	lost error
}

func (s *ledgerStore) Load(context.Context, checkpoint.Key) (checkpoint.Row, error) {
	return s.row, s.lost
}

func (s *ledgerStore) Claim(ctx context.Context, key checkpoint.Key, _ checkpoint.Attempt) (checkpoint.Row, error) {
	return s.Load(ctx, key)
}

func (s *ledgerStore) Begin(context.Context, checkpoint.Key, checkpoint.Attempt, int64) (checkpoint.Tx, error) {
	return s, s.lost
}

func (*ledgerStore) Try(_ context.Context, write func() error) error { return write() }
func (*ledgerStore) Rollback(context.Context)                        {}

func (s *ledgerStore) Commit(ctx context.Context, data []byte) error {
	next := checkpoint.Row{Visit: s.row.Visit, Sequence: s.row.Sequence + 1, Data: data}
	position, stage, err := checkpoint.Decode[ledger.Position](next)
	if err != nil {
		return err
	}
	s.follow(position, next.Sequence, data)
	if s.row = next; stage == checkpoint.Working || !s.nothingFollows {
		s.lost = s.attempt.Journal.Save(s.attempt.WithGrace(ctx))
	}
	return s.lost
}
