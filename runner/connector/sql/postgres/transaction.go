package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/runner"
)

const (
	fenced assertion = "tranche: this attempt no longer holds the checkpoint"
	ended  assertion = "tranche: this is not the transaction that locked the checkpoint"

	heldRow = anyVisit + ` AND visit = $6 AND attempt = $7 AND holder = $8 AND sequence = $9`

	// earlyLockTimeout is how long two chunks whose keys collide wait for each other.
	earlyLockTimeout = 250 * time.Millisecond
)

// These take the checkpoint table's name.
var (
	// The row stays locked to the end, so a claim waits for the outcome. An attempt
	// that was replaced fails here, before it can lock anything else.
	lockRow = fenced.unless(`EXISTS (SELECT FROM %s WHERE ` + heldRow + ` FOR UPDATE)`)
	// An early transaction only looks, since the one before it has the lock.
	checkRow = fenced.unless(`EXISTS (SELECT FROM %s WHERE ` + anyVisit + ` AND visit = $6 AND attempt = $7 AND holder = $8)`)
	saveRow  = `WITH saved AS (UPDATE %s SET sequence = sequence + 1, data = $10, updated_at = clock_timestamp() WHERE ` +
		heldRow + ` RETURNING 1) ` + fenced.unless(`EXISTS (SELECT FROM saved)`)
)

type transaction struct {
	*session
	fence *sqldriver.Fence
	table string
	// id is the server's number for a fenced transaction.
	id []byte
	// typesChecked is a copier whose table the transaction has locked, and found unchanged.
	typesChecked *copier
}

func (d *driver) Begin(ctx context.Context, mode sqldriver.Mode) (sqldriver.Transaction, error) {
	return d.begin(ctx, mode)
}

func (d *driver) begin(ctx context.Context, mode sqldriver.Mode) (*transaction, error) {
	s, err := d.connect(ctx)
	if err != nil {
		return nil, err
	}
	s.readOnly = mode.ReadOnly
	tx := &transaction{session: s, fence: mode.Fence}
	if err := tx.start(ctx); err != nil {
		s.Close(ctx)
		return nil, err
	}
	return tx, nil
}

func (tx *transaction) start(ctx context.Context) error {
	claim := runner.ClaimFrom(ctx)
	if tx.fence != nil {
		claim = tx.fence.Claim
	}
	tag := tagOf(claim)
	tx.watch = tx.driver.startWatch(ctx, tag, tag.working())
	var batch pipeline
	batch.add("BEGIN")
	tx.configure(&batch, tag.working())
	if tx.readOnly {
		batch.add("SET TRANSACTION READ ONLY")
	}
	if tx.fence == nil {
		_, err := tx.send(ctx, &batch)
		return err
	}
	if err := tx.locateCheckpoints(ctx); err != nil {
		return err
	}
	if !tx.fence.Early {
		return tx.lock(ctx, &batch)
	}
	tx.limitWaits(&batch, min(earlyLockTimeout, tx.driver.lockTimeout))
	tx.addRepeated(&batch, fmt.Sprintf(checkRow, tx.table), claimParams(claim)...)
	batch.add("SAVEPOINT tranche")
	_, err := tx.send(ctx, &batch)
	return tx.explainFence(ctx, err)
}

// Fence implements [sqldriver.Early].
func (tx *transaction) Fence(ctx context.Context, sequence int64) error {
	tx.fence.Sequence, tx.fence.Early = sequence, false
	var batch pipeline
	batch.add("RELEASE tranche")
	tx.limitWaits(&batch, tx.driver.lockTimeout)
	return tx.lock(ctx, &batch)
}

// Lost implements [sqldriver.Early].
func (tx *transaction) Lost() bool { return tx.wire().IsClosed() }

// lock sends a batch, and takes the fence after it.
func (tx *transaction) lock(ctx context.Context, batch *pipeline) error {
	tx.addRepeated(batch, fmt.Sprintf(lockRow, tx.table), tx.fenceParams()...)
	tx.addRepeated(batch, "SELECT txid_current(), pg_backend_pid()")
	results, err := tx.send(ctx, batch)
	if err != nil {
		return tx.explainFence(ctx, err)
	}
	numbers := results[len(results)-1].Rows[0]
	tx.id = numbers[0]
	tx.allowPrepared(numbers[1])
	return nil
}

func (tx *transaction) locateCheckpoints(ctx context.Context) (err error) {
	if known := tx.driver.checkpoints.Load(); known != nil {
		tx.table = *known
		return nil
	}
	tx.table, err = tx.findCheckpoints(ctx)
	if err == nil && tx.table == "" {
		return &runner.SupersededError{}
	}
	return err
}

func (tx *transaction) fenceParams() [][]byte {
	return append(claimParams(tx.fence.Claim), strconv.AppendInt(nil, tx.fence.Sequence, 10))
}

func (tx *transaction) explainFence(ctx context.Context, err error) error {
	switch {
	case fenced.caused(err):
		return tx.superseded(ctx, tx.table, tx.fence.Claim)
	case ended.caused(err):
		return sqldriver.ErrTransactionEnded
	}
	return err
}

func (tx *transaction) Try(ctx context.Context, write func() error) error {
	// Deferring again lets the next write, too, put a child before its parent.
	keep, undo := "SET CONSTRAINTS ALL IMMEDIATE; SET CONSTRAINTS ALL DEFERRED; RELEASE tranche", "ROLLBACK TO tranche"
	if tx.fence != nil && tx.fence.Early {
		keep += "; SAVEPOINT tranche" // It writes in no other way, so it saves a round trip by keeping one open.
	} else {
		undo += "; RELEASE tranche"
		if err := tx.script(ctx, "SAVEPOINT tranche"); err != nil {
			return err
		}
	}
	checked := tx.typesChecked
	err := write()
	if err == nil {
		err = tx.script(ctx, keep)
	}
	if err == nil || tx.wire().IsClosed() {
		return err
	}
	tx.typesChecked = checked // Undoing frees the locks too.
	return cmp.Or(tx.script(ctx, undo), err)
}

var errAborted = errors.New("a statement failed and its error was ignored, so the transaction cannot commit")

func (tx *transaction) Commit(ctx context.Context, checkpoint []byte) error {
	switch {
	case tx.conn == nil:
		return errClosed
	case tx.wire().IsClosed():
		return runner.Transient(errors.New("the connection was lost before the commit"))
	case tx.wire().TxStatus() == stateIdle:
		return sqldriver.ErrTransactionEnded
	case tx.wire().TxStatus() != stateActive:
		return errAborted // COMMIT would roll back and report no error.
	}
	var batch pipeline
	if tx.fence != nil {
		if tx.used {
			batch.add(ended.unless("txid_current() = $1"), tx.id)
		}
		tx.addRepeated(&batch, fmt.Sprintf(saveRow, tx.table), append(tx.fenceParams(), checkpoint)...)
	}
	batch.add("COMMIT")
	_, err := tx.send(ctx, &batch)
	return tx.explainFence(ctx, err)
}
