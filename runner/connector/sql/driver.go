package sql

import (
	"context"
	"errors"
	"time"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

// LockTimeout is how long a transaction waits for a lock, by default.
const LockTimeout = 30 * time.Second

// Driver is what differs between databases. Every error from it, and from what
// it returns, is already classified: marked [runner.Transient], a [*DataError],
// or else fatal. None holds a password.
type Driver interface {
	// Load is [runner.Store.Load].
	Load(ctx context.Context, key runner.Key) (runner.Row, error)
	// Claim is [runner.Store.Claim].
	Claim(ctx context.Context, claim runner.Claim) (runner.Row, error)
	// Begin is [runner.Store.Begin]. With a nil fence, the transaction has no checkpoint.
	Begin(ctx context.Context, fence *Fence) (Transaction, error)
	// Connect returns a session in which each statement commits by itself.
	Connect(ctx context.Context) (Session, error)
	// Table describes a table or view.
	Table(ctx context.Context, name TableName) (Table, error)
	// Stream runs a query or procedure whose receiver may take its time, without
	// keeping writers waiting. Whatever it changes is rolled back.
	Stream(ctx context.Context, query string, args []record.Value, to Receiver) error
	// Syntax describes the dialect.
	Syntax() Syntax
	Close() error
}

// Fence is the condition under which a step's transaction may commit.
type Fence struct {
	runner.Claim
	Sequence int64
}

// Session is the sole use of one connection.
type Session interface {
	// Exec runs one statement. It passes each row of the result to row, which
	// may keep it, or be nil.
	Exec(ctx context.Context, statement string, args []record.Value, row func([]record.Value) error) (Result, error)
	// Query runs a statement that may return many rows.
	Query(ctx context.Context, query string, args []record.Value, to Receiver) error
	// Classify classifies an error that came from using the connection directly.
	Classify(err error) error
	// Close rolls back whatever is not committed. It may be called twice.
	Close(ctx context.Context)
}

// Receiver takes a result. An error from either function ends the query.
type Receiver struct {
	// Columns is called once, before any row. Only names and types are filled in.
	Columns func([]Column) error
	// Row may keep the values.
	Row func([]record.Value) error
}

// Transaction is a session with an open transaction.
type Transaction interface {
	Session
	// Try is [runner.Tx.Try].
	Try(ctx context.Context, write func() error) error
	// Commit is [runner.Tx.Commit]. Without a fence it ignores the checkpoint.
	Commit(ctx context.Context, checkpoint []byte) error
}

// Result says what a statement did.
type Result struct {
	// Changed is the number of rows inserted, updated or deleted.
	Changed int64
	// Counted is false if the database does not report that for such a statement.
	Counted bool
}

// Table is a target for records.
type Table interface {
	Columns() []Column
	// Inserter returns a loader that adds a row for each record.
	Inserter(bindings []Binding) Loader
}

// Loader writes records in a session of the driver that made it. It is not
// safe for concurrent use.
type Loader interface {
	Load(ctx context.Context, session Session, items []record.Record) error
}

// DataError is a value or row that the database, or its column, cannot hold.
// Only a writer makes it a bad item.
type DataError struct {
	// Index is the item probably at fault, or -1.
	Index int
	Err   error
}

func (e *DataError) Error() string { return e.Err.Error() }
func (e *DataError) Unwrap() error { return e.Err }

// ErrTransactionEnded says that code which joined a transaction also ended it.
var ErrTransactionEnded = errors.New("the transaction was ended before its checkpoint was saved; " +
	"code that joins it must not commit or roll back")
