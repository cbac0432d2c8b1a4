package sqldriver

import (
	"context"
	"errors"
	"fmt"

	"github.com/tranche-dev/tranche/internal/dryrun"
	"github.com/tranche-dev/tranche/runner"
)

// Dry returns the database for a dry run. All that is written goes into one transaction, which is rolled back when the
// database is closed, so later chunks and steps meet the rows of earlier ones. Checkpoints stay in memory.
func Dry(db *DB) *DB {
	return &DB{driver: db.driver, dry: &dry{Overlay: dryrun.Overlay{Under: db.driver}, driver: db.driver, turn: make(chan struct{}, 1)}}
}

type dry struct {
	dryrun.Overlay
	driver Driver
	// turn is held by whoever uses tx, lost or done.
	turn chan struct{}
	tx   Transaction
	// lost is set once the database has ended tx. Some would commit whatever came next.
	lost error
	done map[string]bool
}

// dryTx stands for a transaction, and is a savepoint.
type dryTx struct {
	*dry
	ended bool
}

func (d *dry) begin(ctx context.Context) (_ *dryTx, err error) {
	select {
	case d.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if d.tx == nil {
		var tx Transaction
		if tx, err = d.driver.Begin(context.WithoutCancel(ctx), Mode{Dry: true}); err == nil {
			d.tx = tx
		}
	}
	if err == nil {
		err = d.control(ctx, "SAVEPOINT tranche_dry")
	}
	if err != nil {
		<-d.turn
		return nil, err
	}
	return &dryTx{dry: d}, nil
}

// control runs statements on savepoints. Their failure is final, as trying again would find the rows so far gone.
func (d *dry) control(ctx context.Context, statements ...string) error {
	if d.lost == nil {
		if err := ExecAll(ctx, d.tx, statements...); err != nil {
			d.lost = fmt.Errorf("the transaction of the dry run is lost: %s", err.Error())
		}
	}
	return d.lost
}

func (t *dryTx) Try(ctx context.Context, write func() error) error { return t.tx.Try(ctx, write) }

// keep lets deferred constraints have their say, as a commit would.
func (t *dryTx) keep(ctx context.Context) error {
	if err := t.tx.Try(ctx, func() error { return nil }); err != nil {
		return err
	}
	return t.end(ctx)
}

func (t *dryTx) Close(ctx context.Context) {
	_ = t.end(ctx, "ROLLBACK TO SAVEPOINT tranche_dry") // The next savepoint fails if this has.
}

func (t *dryTx) end(ctx context.Context, statements ...string) error {
	if t.ended {
		return nil
	}
	t.ended = true
	defer func() { <-t.turn }()
	return t.control(ctx, append(statements, "RELEASE SAVEPOINT tranche_dry")...)
}

// dryStepTx also commits a checkpoint, to the overlay.
type dryStepTx struct {
	*dryTx
	checkpoint runner.Tx
}

func (t dryStepTx) Commit(ctx context.Context, data []byte) error {
	if err := t.keep(ctx); err != nil {
		return err
	}
	return t.checkpoint.Commit(ctx, data)
}

func (d *dry) beginStep(ctx context.Context, key runner.Key, attempt runner.Attempt, sequence int64) (runner.Tx, error) {
	checkpoint, _ := d.Begin(ctx, key, attempt, sequence) // It is in memory.
	tx, err := d.begin(ctx)
	if err != nil {
		return nil, err
	}
	return &stepTx{session: d.tx, inner: dryStepTx{tx, checkpoint}}, nil
}

func (d *dry) transact(ctx context.Context, work func(Session) error) error {
	tx, err := d.begin(ctx)
	if err != nil {
		return err
	}
	defer tx.Close(context.WithoutCancel(ctx))
	if err := work(d.tx); err != nil {
		return err
	}
	return tx.keep(ctx)
}

// DryOnce is [DB.Do] for work that only the first to name it does in a dry run.
func DryOnce(ctx context.Context, db *DB, name string, work func(Session) error) error {
	if db.dry == nil {
		return errors.New("the database is not that of a dry run")
	}
	return db.Do(ctx, func(session Session) error {
		if db.dry.done[name] {
			return nil
		}
		if db.dry.done == nil {
			db.dry.done = map[string]bool{}
		}
		err := work(session)
		db.dry.done[name] = err == nil
		return err
	})
}
