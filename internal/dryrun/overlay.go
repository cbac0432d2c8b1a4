package dryrun

import (
	"context"
	"sync"

	"github.com/tranche-dev/tranche/internal/checkpoint"
)

// Overlay is a [checkpoint.Store] that shows the rows of another, and keeps its own changes in memory.
// It has one user, so it fences nothing.
type Overlay struct {
	// Under is only ever asked to Load.
	Under interface {
		Load(ctx context.Context, key checkpoint.Key) (checkpoint.Row, error)
	}

	mu sync.Mutex
	// rows holds the latest visits, under keys that have none.
	rows map[checkpoint.Key]checkpoint.Row
}

// Load implements [checkpoint.Store].
func (o *Overlay) Load(ctx context.Context, key checkpoint.Key) (checkpoint.Row, error) {
	key.Visit = 0
	o.mu.Lock()
	row, changed := o.rows[key]
	o.mu.Unlock()
	if changed {
		return row, nil
	}
	return o.Under.Load(ctx, key)
}

// Claim implements [checkpoint.Store].
func (o *Overlay) Claim(ctx context.Context, key checkpoint.Key, _ checkpoint.Attempt) (checkpoint.Row, error) {
	row, err := o.Load(ctx, key)
	if row.Visit != key.Visit {
		row = checkpoint.Row{Visit: key.Visit}
	}
	return row, err
}

// Begin implements [checkpoint.Store]. The transaction holds no data.
func (o *Overlay) Begin(_ context.Context, key checkpoint.Key, _ checkpoint.Attempt, sequence int64) (checkpoint.Tx, error) {
	return overlayTx{o, key, sequence}, nil
}

type overlayTx struct {
	*Overlay
	key      checkpoint.Key
	sequence int64
}

func (overlayTx) Try(_ context.Context, write func() error) error { return write() }
func (overlayTx) Rollback(context.Context)                        {}

func (tx overlayTx) Commit(_ context.Context, data []byte) error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if tx.rows == nil {
		tx.rows = map[checkpoint.Key]checkpoint.Row{}
	}
	row := checkpoint.Row{Visit: tx.key.Visit, Sequence: tx.sequence + 1, Data: data}
	tx.key.Visit = 0
	tx.rows[tx.key] = row
	return nil
}

// PassedOver begins the note of a step that was not rehearsed at all.
const PassedOver = "passed over: the whole "
