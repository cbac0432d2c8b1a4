// Package sqldriver is what package sql and its dialects share: the [Driver] that a dialect
// implements, the [DB] around it, and the rules by which values fit columns.
package sqldriver

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

// LockTimeout is how long a transaction waits for a lock, by default.
const LockTimeout = 30 * time.Second

// ParseLockTimeout reads the parameter of a URL that replaces [LockTimeout].
func ParseLockTimeout(text string) (time.Duration, error) {
	if text == "" {
		return LockTimeout, nil
	}
	if _, err := strconv.Atoi(text); err == nil {
		text += "ms"
	}
	timeout, err := time.ParseDuration(strings.Replace(text, "min", "m", 1))
	if err != nil || timeout < time.Millisecond || timeout > 24*time.Hour {
		return 0, errors.New("lock_timeout in the URL must be a time from 1ms to 24h, such as 30s or 5min")
	}
	return timeout, nil
}

// NoTLSAdvice is the way on from a server that offers no TLS.
const NoTLSAdvice = "turn on TLS at the server, or put sslmode=disable in the URL if the network between is trusted or encrypted"

// Driver is what differs between databases. Every error from it, and from what
// it returns, is already classified: marked [runner.Transient], a [*DataError],
// or else fatal. None holds a password.
type Driver interface {
	// Load is [runner.Store.Load].
	Load(ctx context.Context, key runner.Key) (runner.Row, error)
	// Claim is [runner.Store.Claim].
	Claim(ctx context.Context, claim runner.Claim) (runner.Row, error)
	// Begin is [runner.Store.Begin].
	Begin(ctx context.Context, mode Mode) (Transaction, error)
	// Connect returns a session in which each statement commits by itself.
	Connect(ctx context.Context) (Session, error)
	// Table describes a table or view.
	Table(ctx context.Context, name TableName) (Table, error)
	// Empty reports whether it is certain that a table holds no rows, and would show any that were appended.
	Empty(ctx context.Context, name TableName) (bool, error)
	// Stream runs a query or procedure whose receiver may take its time, without
	// keeping writers waiting. Whatever it changes is rolled back.
	Stream(ctx context.Context, query string, args []record.Value, to Receiver) error
	// Together runs the deletes and then the inserts of tables whose foreign keys form a cycle, and checks those keys only afterwards.
	Together(ctx context.Context, session Session, tables []Table, deletes, inserts []string) error
	Catalog
	// Syntax describes the dialect.
	Syntax() Syntax
	Close() error
}

// Mode is the kind of a transaction.
type Mode struct {
	// Fence is nil if the transaction has no checkpoint.
	Fence *Fence
	// ReadOnly makes a statement that writes fail with [ErrReadOnly].
	ReadOnly bool
	// Dry says that it is long, and will be rolled back.
	Dry bool
}

// Fence is the condition under which a step's transaction may commit.
type Fence struct {
	runner.Claim
	Sequence int64
	// Early leaves the row unlocked, and the sequence unknown, until [Early.Fence].
	Early bool
}

// Early is a [Transaction] of a driver whose tables may be [Orderless].
type Early interface {
	// Fence and Lost are those of [checkpoint.EarlyTx].
	Fence(ctx context.Context, sequence int64) error
	Lost() bool
}

// Orderless is a [Table] into which several transactions may be able to insert at once.
type Orderless interface {
	// Orderless reports whether two transactions that insert rows do the same in any order, unless
	// one waits for the other, and whether the server has connections to spare for that.
	Orderless(ctx context.Context) (bool, error)
}

// Session is the sole use of one connection.
type Session interface {
	// Exec runs one statement. It passes each row of the result to row, which
	// may keep it, or be nil.
	Exec(ctx context.Context, statement string, args []record.Value, row func([]record.Value) error) (Result, error)
	// Query runs a statement that may return many rows.
	Query(ctx context.Context, query string, args []record.Value, to Receiver) error
	// Close rolls back whatever is not committed. It may be called twice.
	Close(ctx context.Context)
}

// Receiver takes a result. An error from either function ends the query.
type Receiver struct {
	// Columns is called once, before any row. Only names and types are filled in.
	Columns func([]Column) error
	// Origins asks for each column's Origin too, which may cost a query.
	Origins bool
	// Row may keep the values.
	Row func([]record.Value) error
	// Page, if set, is what Row adds to. A driver may then use [Page.AddRaw] in its place.
	Page *Page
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

// Batcher is a session that can send many runs of a statement at once.
type Batcher interface {
	// Batch is Exec for each set of args. After an error, the results are
	// those of the runs before the one that failed.
	Batch(ctx context.Context, statement string, args [][]record.Value, row func(run int, values []record.Value) error) ([]Result, error)
}

// Table is a target for records.
type Table interface {
	// Name is as the database spells it.
	Name() TableName
	Columns() []Column
	// Keys are the sets of columns that are unique. A primary key comes first.
	Keys() []Key
	// Loader returns one that adds a row for each record. If some bindings are
	// keys, it updates the row that has those values instead, if there is one.
	Loader(bindings []Binding) Loader
	// Argument returns a function that converts a value as a loader would, for a placeholder that is assigned to the column.
	Argument(binding Binding) func(record.Value) (record.Value, error)
	// CheckWrite fails if a crash could repeat the rows that are written.
	CheckWrite() error
	// References returns the tables that its foreign keys lead to.
	References(ctx context.Context) ([]TableName, error)
	// OwnRows returns what follows FROM in a query of all its rows, and of no other table's.
	OwnRows() string
	// CheckCopy fails if the user may see only some of its rows or columns.
	CheckCopy(ctx context.Context) error
	Replaceable
}

// Key is a unique index on whole columns.
type Key struct {
	Columns []string
	Primary bool
	// Deferrable keys cannot decide an upsert.
	Deferrable bool
}

// PrefixMark follows a key's column of which only the start is indexed. That makes different values equal, so no upsert may match on it.
const PrefixMark = " (prefix)"

// Loader writes records in a session of the driver that made it. It is not
// safe for concurrent use.
type Loader interface {
	Load(ctx context.Context, session Session, items []record.Record) error
}

type rehearsingKey struct{}

// Rehearsing returns a context for loading rows that will be taken back.
func Rehearsing(ctx context.Context) context.Context {
	return context.WithValue(ctx, rehearsingKey{}, true)
}

// IsRehearsing reports whether a context comes from [Rehearsing].
func IsRehearsing(ctx context.Context) bool { return ctx.Value(rehearsingKey{}) != nil }

// DataError is a value or row that the database, or its column, cannot hold.
// Only a writer makes it a bad item.
type DataError struct {
	// Index is the item probably at fault, or -1.
	Index int
	Err   error
	// ForeignKey says that one refused the row.
	ForeignKey bool
}

func (e *DataError) Error() string { return e.Err.Error() }
func (e *DataError) Unwrap() error { return e.Err }

// ErrTransactionEnded says that code which joined a transaction also ended it.
var ErrTransactionEnded = errors.New("the transaction was ended before its checkpoint was saved; " +
	"code that joins it must not commit or roll back")

// ErrReadOnly says that a step which seemed only to read has tried to write.
var ErrReadOnly = errors.New("a step that only selects values runs read-only; to let it write, set transaction: true on the step")

// Rows returns the whole result of a small query.
func Rows(ctx context.Context, session Session, query string, args ...record.Value) (rows [][]record.Value, err error) {
	_, err = session.Exec(ctx, query, args, func(row []record.Value) error {
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

// Arguments converts values for a driver. One that cannot be bound is a [*DataError].
func Arguments[T any](args []record.Value, convert func(record.Value) (T, error)) (_ []T, err error) {
	bound := make([]T, len(args))
	for i, arg := range args {
		bound[i], err = convert(arg)
		if err != nil {
			return nil, &DataError{Index: -1, Err: fmt.Errorf("args[%d]: %w", i, err)}
		}
	}
	return bound, nil
}
