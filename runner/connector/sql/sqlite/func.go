package sqlite

import (
	"context"
	"errors"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector/sql"
)

// Tx is what a function may do in the engine's transaction.
type Tx = sql.StandardTx

// Writer returns a writer whose work commits with the step's checkpoint. The
// database's errors are classified, so retry and skip apply to them.
func Writer[T any](db *sql.DB, write func(ctx context.Context, tx Tx, items []T) error) runner.Writer[T] {
	return sql.WriterFunc(db, Use, write)
}

// Tasklet returns a tasklet whose work commits with the step's checkpoint.
func Tasklet(db *sql.DB, run func(ctx context.Context, tx Tx) (done bool, err error)) runner.Tasklet {
	return sql.TaskletFunc(db, Use, run)
}

// Use passes work the transaction behind a session from [sql.DB.Do] or
// [sql.DB.Write], and classifies its error.
func Use(session sql.Session, work func(Tx) error) error {
	tx, err := transactionOf(session)
	if err != nil {
		return err
	}
	tx.used.Store(true)
	return tx.Classify(work(tx.tx))
}

func transactionOf(session sql.Session) (*transaction, error) {
	tx, ok := session.(*transaction)
	if !ok {
		return nil, errors.New("the database is not SQLite")
	}
	return tx, nil
}
