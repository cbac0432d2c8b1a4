//go:build proof

package proof_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/runner"
)

func TestSchedulesOfEarlyWrites(t *testing.T) { playAll(t, (*world).loadEarly) }

// loadEarly is a load whose chunks are written before their turn, from the third of each attempt on.
func (w *world) loadEarly(ctx context.Context) error {
	w.early, w.toTable, w.toFile, w.overlaps = true, true, false, true
	w.records, w.chunkSize = 4+w.IntN(6), 0
	w.note("but %d records, each a chunk, are written early to a table", w.records)
	return w.load(ctx)
}

// Weight makes each record a chunk, where the engine chooses.
func (*reader) Weight() int { return 1 << 30 }

// forkingClient writes on goroutines that the scheduler does not know, so those touch nothing that
// others could notice. That is the weakest store: no claim ends its early transactions, and only the fence stops them.
type forkingClient struct {
	*client
	// begun has a channel for each record, which is closed once its early write has begun.
	begun []chan struct{}
}

func (c *forkingClient) Fork(_ context.Context, n int) (forks []runner.Writer[item], _ error) {
	for range c.world.records + 1 {
		c.begun = append(c.begun, make(chan struct{}))
	}
	for range n {
		forks = append(forks, runner.WriterFunc[item](c.writeEarly))
	}
	return forks, nil
}

func (c *forkingClient) BeginEarly(_ context.Context, claim runner.Claim) (checkpoint.EarlyTx, error) {
	return &earlyTransaction{transaction: transaction{client: c.client}, claim: claim}, nil
}

// writeEarly ends only once the next chunk's has begun. So two are always open, and no race decides which chunks a failure takes back.
func (c *forkingClient) writeEarly(ctx context.Context, items []item) error {
	tx, _ := runner.TxFrom(ctx, c.client).(*earlyTransaction)
	tx.rows = append(tx.rows, items...)
	number := items[0].Number
	close(c.begun[number])
	if number < c.world.records {
		select {
		case <-c.begun[number+1]:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

type earlyTransaction struct {
	transaction
	claim runner.Claim
	rows  []item
}

func (*earlyTransaction) Try(_ context.Context, write func() error) error { return write() }
func (*earlyTransaction) Lost() bool                                      { return false }

func (t *earlyTransaction) Fence(ctx context.Context, sequence int64) (err error) {
	c := t.client
	c.pause(fmt.Sprintf("fence the early rows %v at sequence %d", t.rows, sequence))
	if c.fails() {
		return errConnection
	}
	if t.Tx, err = c.world.database.Begin(ctx, t.claim.Key, t.claim.Attempt, sequence); err != nil {
		c.note("the fence stops the early rows of attempt %d", c.id)
		return err
	}
	return c.world.table.Write(runner.WithTx(ctx, c.world.database, t.Tx), t.rows)
}
