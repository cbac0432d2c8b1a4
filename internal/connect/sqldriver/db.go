package sqldriver

import (
	"context"
	"errors"

	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/runner"
)

// DB is a database and the [runner.Store] in it. Users know it as sql.DB.
type DB struct {
	driver Driver
	// dry is set in a dry run.
	dry *dry
}

// New returns the database behind a driver.
func New(driver Driver) *DB { return &DB{driver: driver} }

// Of returns a database's driver. It is no method, so that it stays out of the public API.
func Of(db *DB) Driver { return db.driver }

// Close closes the database's connections.
func (db *DB) Close() error {
	if db.dry != nil && db.dry.tx != nil {
		db.dry.tx.Close(context.Background())
	}
	return db.driver.Close()
}

// IsDry reports whether a database comes from [Dry].
func IsDry(db *DB) bool { return db.dry != nil }

// Load implements [runner.Store].
func (db *DB) Load(ctx context.Context, key runner.Key) (runner.Row, error) {
	if db.dry != nil {
		return db.dry.Load(ctx, key)
	}
	return db.driver.Load(ctx, key)
}

// Claim implements [runner.Store].
func (db *DB) Claim(ctx context.Context, key runner.Key, attempt runner.Attempt) (runner.Row, error) {
	if db.dry != nil {
		return db.dry.Claim(ctx, key, attempt)
	}
	return db.driver.Claim(ctx, runner.Claim{Key: key, Attempt: attempt})
}

// Begin implements [runner.Store].
func (db *DB) Begin(ctx context.Context, key runner.Key, attempt runner.Attempt, sequence int64) (runner.Tx, error) {
	if db.dry != nil {
		return db.dry.beginStep(ctx, key, attempt, sequence)
	}
	inner, err := db.driver.Begin(ctx, Mode{Fence: &Fence{Claim: runner.Claim{Key: key, Attempt: attempt}, Sequence: sequence}})
	if err != nil {
		return nil, err
	}
	return &stepTx{session: inner, inner: inner}, nil
}

// BeginEarly starts a transaction that writes to an [Orderless] table.
func BeginEarly(ctx context.Context, db *DB, claim runner.Claim) (checkpoint.EarlyTx, error) {
	inner, err := db.driver.Begin(ctx, Mode{Fence: &Fence{Claim: claim, Early: true}})
	if err != nil {
		return nil, err
	}
	return &stepTx{session: inner, inner: inner}, nil
}

// Do runs work in the transaction that the engine has open on db, or else in
// one of its own. Its error may be transient, but is never a bad item.
func (db *DB) Do(ctx context.Context, work func(Session) error) error {
	return neverBadItem(db.within(ctx, work))
}

// Write is [DB.Do] for a writer: data that the database refuses is a bad item.
func (db *DB) Write(ctx context.Context, work func(Session) error) error {
	if tx := db.joined(ctx); tx != nil {
		tx.hasItems = true
	}
	return AsBadItem(db.within(ctx, work))
}

func (db *DB) joined(ctx context.Context) *stepTx {
	tx, _ := runner.TxFrom(ctx, db).(*stepTx)
	return tx
}

func (db *DB) within(ctx context.Context, work func(Session) error) error {
	if tx := db.joined(ctx); tx != nil {
		return work(tx.session)
	}
	if db.dry != nil {
		return db.dry.transact(ctx, work)
	}
	return db.transact(ctx, Mode{}, work)
}

// ReadOnly runs work in a transaction of its own that cannot write.
func ReadOnly(ctx context.Context, db *DB, work func(Session) error) error {
	return neverBadItem(db.transact(ctx, Mode{ReadOnly: true}, work))
}

func (db *DB) transact(ctx context.Context, mode Mode, work func(Session) error) error {
	tx, err := db.driver.Begin(ctx, mode)
	if err != nil {
		return err
	}
	defer tx.Close(ctx)
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit(ctx, nil)
}

// Autocommit runs work outside any transaction.
func Autocommit(ctx context.Context, db *DB, work func(Session) error) error {
	session, err := db.driver.Connect(ctx)
	if err != nil {
		return err
	}
	defer session.Close(ctx)
	return neverBadItem(work(session))
}

// stepTx is a transaction that the engine owns.
type stepTx struct {
	session Session
	inner   interface {
		Try(ctx context.Context, write func() error) error
		Commit(ctx context.Context, checkpoint []byte) error
		Close(ctx context.Context)
	}
	// hasItems says that a deferred constraint fails through an item's fault.
	hasItems bool
}

func (tx *stepTx) Try(ctx context.Context, write func() error) error {
	return tx.classify(tx.inner.Try(ctx, write))
}

func (tx *stepTx) Commit(ctx context.Context, data []byte) error {
	return tx.classify(tx.inner.Commit(ctx, data))
}

func (tx *stepTx) Fence(ctx context.Context, sequence int64) error {
	return tx.inner.(Early).Fence(ctx, sequence)
}

func (tx *stepTx) Lost() bool { return tx.inner.(Early).Lost() }

func (tx *stepTx) Rollback(ctx context.Context) { tx.inner.Close(ctx) }

func (tx *stepTx) classify(err error) error {
	if tx.hasItems {
		return AsBadItem(err)
	}
	return err
}

// AsBadItem makes a [*DataError] the fault of an item.
func AsBadItem(err error) error {
	if refused, ok := errors.AsType[*DataError](err); ok && !runner.IsBadItem(err) {
		return runner.BadItemAt(refused.Index, err)
	}
	return err
}

func neverBadItem(err error) error {
	if runner.IsBadItem(err) {
		return errors.New(err.Error())
	}
	return err
}
