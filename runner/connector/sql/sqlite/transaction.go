package sqlite

import (
	"cmp"
	"context"
	dbsql "database/sql"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"modernc.org/sqlite"

	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/runner"
)

// transaction holds SQLite's one write lock from its start.
type transaction struct {
	*session
	tx    *dbsql.Tx
	claim runner.Claim
	fence *sqldriver.Fence

	// The hooks keep user code, and SQLite's own rollbacks, from splitting the transaction.
	mayCommit, rolledBack atomic.Bool
	closing               sync.Once
}

// connection is what we need of the driver's connection beyond database/sql.
type connection interface {
	RegisterCommitHook(sqlite.CommitHookFn)
	RegisterRollbackHook(sqlite.RollbackHookFn)
	sqlite.DBStatus
}

func (d *driver) Begin(ctx context.Context, mode sqldriver.Mode) (sqldriver.Transaction, error) {
	switch {
	case mode.ReadOnly:
		return d.beginReadOnly(ctx)
	case mode.Fence == nil:
		return d.begin(ctx, runner.ClaimFrom(ctx), mode.Dry)
	}
	tx, err := d.begin(ctx, mode.Fence.Claim, false)
	if err != nil {
		return nil, err
	}
	tx.fence = mode.Fence
	if err := tx.CheckFence(ctx, tx.fence); err != nil {
		tx.Close(ctx)
		return nil, err
	}
	return tx, nil
}

func (d *driver) begin(ctx context.Context, claim runner.Claim, dry bool) (*transaction, error) {
	if err := d.awaitTurn(ctx); err != nil {
		return nil, err
	}
	s, err := d.connect(ctx)
	if err != nil {
		<-d.turn
		return nil, err
	}
	tx := &transaction{session: s, claim: claim}
	if dry { // Pages that spill would change the file, and lock its readers out.
		s.Dirty.Store(true)
		_, err = s.Conn.ExecContext(ctx, "PRAGMA cache_spill = OFF")
	}
	if err == nil {
		tx.tx, err = s.Conn.BeginTx(ctx, nil)
	}
	if err == nil {
		s.Handle = tx.tx
		err = tx.hook(tx.vetoCommit, func() { tx.rolledBack.Store(true) })
	}
	if err != nil {
		tx.Close(ctx)
		return nil, d.classify(err)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.writing = tx
	return tx, nil
}

func (d *driver) awaitTurn(ctx context.Context) error {
	select {
	case d.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d.lockTimeout):
	}
	blocker := "another transaction of this process"
	if tx := d.writer(); tx != nil && tx.claim.Key.Step != "" {
		blocker = "step " + tx.claim.Key.Step
	}
	return runner.Transient(fmt.Errorf("%s is still locked by %s after %s", d.path, blocker, d.lockTimeout))
}

func (d *driver) writer() *transaction {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.writing
}

func (tx *transaction) raw(use func(connection) error) error {
	return tx.Conn.Raw(func(conn any) error {
		hooked, ok := conn.(connection)
		if !ok {
			return errors.New("this version of modernc.org/sqlite lacks transaction hooks")
		}
		return use(hooked)
	})
}

func (tx *transaction) hook(commit sqlite.CommitHookFn, rollback sqlite.RollbackHookFn) error {
	return tx.raw(func(conn connection) error {
		conn.RegisterCommitHook(commit)
		conn.RegisterRollbackHook(rollback)
		return nil
	})
}

func (tx *transaction) vetoCommit() int32 {
	if tx.mayCommit.Load() {
		return 0
	}
	return 1
}

func (tx *transaction) Try(ctx context.Context, write func() error) error {
	if err := tx.Run(ctx, "SAVEPOINT tranche"); err != nil {
		return err
	}
	err := write()
	if err == nil {
		err = tx.checkDeferred()
	}
	switch {
	case err == nil:
		return tx.Run(ctx, "RELEASE tranche")
	case tx.rolledBack.Load() && runner.IsBadItem(err):
		return errors.New(err.Error() + "; the record cannot be skipped, as the table answers with ROLLBACK instead of ABORT")
	case tx.rolledBack.Load():
		return err
	}
	return cmp.Or(tx.Run(ctx, "ROLLBACK TO tranche; RELEASE tranche"), err)
}

func (tx *transaction) checkDeferred() error {
	return tx.raw(func(conn connection) error {
		unresolved, _, err := conn.Status(sqlite.DBStatusDeferredFKs, false)
		if unresolved > 0 {
			return &sqldriver.DataError{Index: -1, Err: errors.New("FOREIGN KEY constraint failed"), ForeignKey: true}
		}
		return err
	})
}

func (tx *transaction) Commit(ctx context.Context, checkpoint []byte) error {
	if tx.rolledBack.Load() {
		return tx.Classify(sqldriver.ErrTransactionEnded)
	}
	if err := tx.SaveCheckpoint(ctx, tx.fence, checkpoint); err != nil {
		return err
	}
	tx.mayCommit.Store(true)
	err := tx.tx.Commit()
	if err != nil {
		tx.Dirty.Store(true) // A refused COMMIT can leave the connection in its transaction.
	}
	tx.Close(ctx)
	return tx.Classify(err)
}

// Close may be called by a claim, from another goroutine.
func (tx *transaction) Close(ctx context.Context) {
	tx.closing.Do(func() {
		if tx.tx != nil {
			_ = tx.tx.Rollback()
		}
		_ = tx.hook(nil, nil)
		tx.session.Close(ctx)
		tx.driver.mu.Lock()
		defer tx.driver.mu.Unlock()
		tx.driver.writing = nil
		<-tx.driver.turn
	})
}

const createCheckpoints = `CREATE TABLE IF NOT EXISTS tranche_checkpoints (
  namespace  TEXT    NOT NULL,
  job        TEXT    NOT NULL,
  instance   TEXT    NOT NULL,
  step       TEXT    NOT NULL,
  visit      INTEGER NOT NULL,
  partition  TEXT    NOT NULL,
  attempt    INTEGER NOT NULL,
  holder     TEXT    NOT NULL,
  sequence   INTEGER NOT NULL,
  data       TEXT,
  updated_at TEXT    NOT NULL,
  PRIMARY KEY (namespace, job, instance, step, partition, visit)
)`

func (d *driver) Load(ctx context.Context, key runner.Key) (runner.Row, error) {
	if d.absent() {
		return runner.Row{}, nil
	}
	s, err := d.connect(ctx)
	if err != nil {
		return runner.Row{}, err
	}
	defer s.Close(ctx)
	return s.LastCheckpoint(ctx, key)
}

func (d *driver) Claim(ctx context.Context, claim runner.Claim) (runner.Row, error) {
	// Another process's transaction cannot be ended, only waited for.
	if open := d.writer(); open != nil && open.claim.Key == claim.Key {
		if err := (checkpoint.Held{By: open.claim.Attempt}).Admit(claim.Attempt); err != nil {
			return runner.Row{}, err
		}
		open.evicted.Store(true)
		open.Close(ctx)
	}
	tx, err := d.begin(ctx, runner.Claim{}, false)
	if err != nil {
		return runner.Row{}, err
	}
	defer tx.Close(ctx)
	if err := tx.Run(ctx, createCheckpoints); err != nil {
		return runner.Row{}, err
	}
	row, err := tx.TakeCheckpoint(ctx, claim)
	if err != nil {
		return runner.Row{}, err
	}
	return row, tx.Commit(ctx, nil)
}

// readTransaction takes no turn among the writers.
type readTransaction struct{ *session }

func (d *driver) beginReadOnly(ctx context.Context) (sqldriver.Transaction, error) {
	s, err := d.connect(ctx)
	if err != nil {
		return nil, err
	}
	s.readOnly = true
	s.Dirty.Store(true) // Dropping the connection ends the transaction and the setting.
	if _, err := s.Conn.ExecContext(ctx, "PRAGMA query_only = ON; BEGIN"); err != nil {
		s.Close(ctx)
		return nil, d.classify(err)
	}
	return readTransaction{s}, nil
}

func (readTransaction) Try(_ context.Context, write func() error) error { return write() }
func (readTransaction) Commit(context.Context, []byte) error            { return nil }
