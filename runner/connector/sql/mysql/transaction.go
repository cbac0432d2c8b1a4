package mysql

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

// cleanupTimeout bounds a rollback, after which the connection is dropped instead.
const cleanupTimeout = 5 * time.Second

type transaction struct {
	*session
	fence *sqldriver.Fence
	// lock is the named lock that the session holds, if any.
	lock      string
	committed bool
	// dry says that nothing of it may last.
	dry bool
	// depth tells nested savepoints apart, as one would replace another of its name.
	depth int
}

func (d *driver) Begin(ctx context.Context, mode sqldriver.Mode) (sqldriver.Transaction, error) {
	s, err := d.connect(ctx)
	if err != nil {
		return nil, err
	}
	s.readOnly = mode.ReadOnly
	tx := &transaction{session: s, fence: mode.Fence, dry: mode.Dry}
	if err := tx.start(ctx); err != nil {
		tx.Close(ctx)
		return nil, err
	}
	return tx, nil
}

func (tx *transaction) start(ctx context.Context) error {
	if tx.readOnly {
		return tx.Run(ctx, "START TRANSACTION READ ONLY")
	}
	if tx.dry {
		return tx.startDry(ctx)
	}
	if tx.fence != nil {
		if err := tx.acquire(ctx, tx.fence.Claim, 1); err != nil {
			return err
		}
		// The named lock keeps claims out until the transaction ends.
		if err := tx.CheckFence(ctx, tx.fence); err != nil {
			return err
		}
	}
	if err := tx.Run(ctx, "START TRANSACTION"); err != nil {
		return err
	}
	return tx.Run(ctx, "SAVEPOINT tranche_began")
}

func (tx *transaction) Try(ctx context.Context, write func() error) error {
	tx.depth++
	defer func() { tx.depth-- }()
	savepoint := "tranche_" + strconv.Itoa(tx.depth)
	if err := tx.Run(ctx, "SAVEPOINT "+savepoint); err != nil {
		return err
	}
	err := write()
	if err == nil && tx.dry {
		return tx.checkRollsBack(ctx)
	}
	if err == nil || runner.IsTransient(err) { // A deadlock has rolled back the savepoint too.
		return err
	}
	return cmp.Or(tx.Run(ctx, "ROLLBACK TO "+savepoint), err)
}

var errNotTransactional = errors.New("a statement changed a table that has no transactions, such as a MyISAM one, and that change stays; " +
	"undo it, and convert the table with ALTER TABLE ... ENGINE=InnoDB")

// checkAtomic finds out whether a user's SQL has done anything that a rollback would not undo.
func (tx *transaction) checkAtomic(ctx context.Context) error {
	if err := tx.Run(ctx, "RELEASE SAVEPOINT tranche_began"); hasNumber(err, spDoesNotExist) {
		return sqldriver.ErrTransactionEnded
	} else if err != nil {
		return err
	}
	return tx.checkRollsBack(ctx)
}

// checkRollsBack fails if a table without transactions has been changed.
func (tx *transaction) checkRollsBack(ctx context.Context) error {
	if tx.temporary { // MariaDB gives the warning below for those too.
		return nil
	}
	// A rollback of nothing still warns of what it could not have undone.
	if err := tx.Try(ctx, func() error { return errNotTransactional }); !errors.Is(err, errNotTransactional) {
		return err
	}
	warnings, err := tx.Rows(ctx, "SHOW WARNINGS")
	if slices.ContainsFunc(warnings, func(row []record.Value) bool { return row[1].Int() == warningNotCompleteRollback }) {
		return errNotTransactional
	}
	return err
}

func (tx *transaction) Commit(ctx context.Context, checkpoint []byte) error {
	if tx.fence != nil && tx.Dirty.Load() {
		if err := tx.checkAtomic(ctx); err != nil {
			return err
		}
	}
	if err := tx.SaveCheckpoint(ctx, tx.fence, checkpoint); err != nil {
		return err
	}
	err := tx.Run(ctx, "COMMIT")
	tx.committed = err == nil
	return err
}

func (tx *transaction) Close(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	var err error
	if tx.xid != "" {
		err = cmp.Or(tx.Run(ctx, "XA END "+tx.xid), tx.Run(ctx, "XA ROLLBACK "+tx.xid))
	} else if !tx.committed {
		err = tx.Run(ctx, "ROLLBACK")
	}
	if err == nil && tx.lock != "" {
		err = tx.Run(ctx, "DO RELEASE_LOCK(?)", tx.lock)
	}
	if err != nil {
		tx.Dirty.Store(true)
	}
	tx.session.Close(ctx)
}
