package runner_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

// pooledTable is behind a pooler that has one connection for early transactions.
type pooledTable struct {
	*runnertest.Table[int]
	connection             chan struct{}
	dials, starved, fenced atomic.Int64
}

func (p *pooledTable) Fork(_ context.Context, n int) (forks []runner.Writer[int], _ error) {
	for range n {
		forks = append(forks, runner.WriterFunc[int](func(ctx context.Context, items []int) error {
			tx, _ := runner.TxFrom(ctx, p.Store()).(*pooledTx)
			tx.rows = append(tx.rows, items...)
			return nil
		}))
	}
	return forks, nil
}

// BeginEarly reaches the pooler sooner each time, so a later call would overtake an earlier one.
func (p *pooledTable) BeginEarly(_ context.Context, claim runner.Claim) (checkpoint.EarlyTx, error) {
	time.Sleep(time.Second / 4 / time.Duration(p.dials.Add(1)))
	select {
	case p.connection <- struct{}{}:
		return &pooledTx{table: p, claim: claim, release: sync.OnceFunc(func() { <-p.connection })}, nil
	case <-time.After(2 * time.Minute):
		p.starved.Add(1)
		return nil, errors.New("no connection came free")
	}
}

type pooledTx struct {
	runner.Tx
	table   *pooledTable
	claim   runner.Claim
	rows    []int
	release func()
}

func (*pooledTx) Try(_ context.Context, write func() error) error { return write() }
func (*pooledTx) Lost() bool                                      { return false }
func (t *pooledTx) Rollback(context.Context)                      { t.release() }

func (t *pooledTx) Fence(ctx context.Context, sequence int64) (err error) {
	store := t.table.Store()
	if t.Tx, err = store.Begin(ctx, t.claim.Key, t.claim.Attempt, sequence); err != nil {
		return err
	}
	t.table.fenced.Add(1)
	return t.table.Write(runner.WithTx(ctx, store, t.Tx), t.rows)
}

// pacedItems are a chunk each, and come one after another.
type pacedItems struct{ runner.Reader[int] }

func (p pacedItems) Unwrap() any { return p.Reader }
func (pacedItems) Weight() int   { return 1 << 30 }

func (p pacedItems) Read(ctx context.Context) (int, error) {
	time.Sleep(time.Millisecond)
	return p.Reader.Read(ctx)
}

func TestAPoolersLastConnectionGoesToTheChunkThatCommitsFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		items := []int{1, 2, 3, 4, 5, 6, 7, 8}
		table := &pooledTable{Table: runnertest.NewTable[int](&runnertest.Database{}), connection: make(chan struct{}, 1)}
		step := runner.Step{Name: "s", Do: runner.Copy[int](pacedItems{runner.Slice(items)}, table).Overlap()}
		result, err := (&runner.Job{Name: "pooled", Steps: []runner.Step{step}}).Run(t.Context(), runnertest.Launch(t))
		require.NoError(t, err)
		assert.Equal(t, runner.Completed, result.Status)
		assert.Equal(t, items, table.Rows())
		assert.Zero(t, table.starved.Load(), "a chunk waited for the connection of one that waited for it")
		assert.Greater(t, table.fenced.Load(), int64(1), "too few chunks were written early")
	})
}
