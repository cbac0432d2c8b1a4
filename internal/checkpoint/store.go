package checkpoint

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
)

// Key names a row. The file rows.go lists the kinds of row.
type Key struct {
	Namespace string
	Job       string
	Instance  string
	Step      string
	// Visit starts at 1 and grows each time the step starts afresh.
	Visit     int
	Partition string
}

// Hash is a short, stable digest of the key, for file names and session tags.
func (k Key) Hash() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q%q%q%q%d%q", k.Namespace, k.Job, k.Instance, k.Step, k.Visit, k.Partition))
	return hex.EncodeToString(sum[:10])
}

// Attempt is one process's hold on an instance.
type Attempt struct {
	// Number orders attempts: a higher one fences a lower one.
	Number int64 `json:"number"`
	// Holder is short random text, safe in file names. It tells apart two
	// attempts that got the same number from different ledgers.
	Holder string `json:"holder"`
}

// RandomName returns short text that is safe in file names, such as a holder's name.
func RandomName() string { return strings.ToLower(rand.Text()[:10]) }

// Row is a stored checkpoint.
type Row struct {
	Visit int
	// Sequence counts commits. It is zero in a row that was only claimed.
	Sequence int64
	// Data is JSON that only the engine interprets, nil before the first commit.
	Data []byte
}

// Store keeps checkpoints in the same system as the data, so that both commit
// together. Implementations must be comparable (use a pointer) and safe for
// concurrent use with different keys. Lost connections are marked as transient.
type Store interface {
	// Load returns the committed row with the highest visit, ignoring
	// key.Visit, or the zero Row. It creates and changes nothing.
	Load(ctx context.Context, key Key) (Row, error)
	// Claim takes the checkpoint for an attempt, creating it if absent, and
	// returns it. It ends the open transactions of this and older attempts on
	// the key, and must see a commit that is in flight. If another attempt with
	// the same or a higher number holds the row it returns [*SupersededError].
	Claim(ctx context.Context, key Key, attempt Attempt) (Row, error)
	// Begin starts a transaction that can commit only while attempt holds the
	// row at the given sequence. Otherwise Begin or Commit returns
	// [*SupersededError].
	Begin(ctx context.Context, key Key, attempt Attempt, sequence int64) (Tx, error)
}

// Tx is one transaction of a [Store].
type Tx interface {
	// Try runs write under a savepoint and checks deferred constraints. On an
	// error it undoes write's work, and the transaction stays usable.
	Try(ctx context.Context, write func() error) error
	// Commit stores data as the checkpoint, at the next sequence, and commits.
	// After an error the outcome is unknown and the engine claims again.
	Commit(ctx context.Context, data []byte) error
	// Rollback is called after every transaction, committed or not.
	Rollback(ctx context.Context)
}

// EarlyTx is a transaction that has begun while an earlier one on the same row was open, and cannot commit yet.
// It waits only briefly for a lock, whose holder may be waiting for it. A claim ends it like any other.
type EarlyTx interface {
	Tx
	// Fence makes it one that [Store.Begin] could have returned now, or fails as Begin would.
	Fence(ctx context.Context, sequence int64) error
	// Lost reports whether its connection has broken, so that the store may still hold its locks.
	Lost() bool
}

// SupersededError says that a newer attempt has taken over. The one that gets
// it has written nothing more, and must end.
type SupersededError struct {
	// By is the newer attempt's number, or zero if unknown.
	By int64
}

func (e *SupersededError) Error() string {
	return "a newer attempt has taken over this instance"
}

type txKey struct{ store Store }

// WithTx returns a context that carries a store's open transaction.
func WithTx(ctx context.Context, store Store, tx Tx) context.Context {
	return context.WithValue(ctx, txKey{store}, tx)
}

// TxFrom returns the transaction that is open on a store, or nil.
func TxFrom(ctx context.Context, store Store) Tx {
	tx, _ := ctx.Value(txKey{store}).(Tx)
	return tx
}

// Claim is a checkpoint as held by one attempt. Writers name what they stage
// after it, so that attempts never share a file.
type Claim struct {
	Key     Key
	Attempt Attempt
}

type claimKey struct{}

// WithClaim returns a context that carries a claim.
func WithClaim(ctx context.Context, claim Claim) context.Context {
	return context.WithValue(ctx, claimKey{}, claim)
}

// ClaimFrom returns the claim that a context carries, or the zero one.
func ClaimFrom(ctx context.Context) Claim {
	claim, _ := ctx.Value(claimKey{}).(Claim)
	return claim
}
