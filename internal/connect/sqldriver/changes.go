package sqldriver

import (
	"context"
	"errors"

	"github.com/tranche-dev/tranche/runner/record"
)

// Logged is a driver whose tables can be followed in its log. A slot, which the first feed creates, keeps that log for the next.
type Logged interface {
	// RowKey returns the columns by which the log knows a table's rows. Without any, it gives whole rows.
	RowKey(ctx context.Context, table Table) ([]string, error)
	// Follow returns what has happened from a place until now. It may return a [*LostError].
	Follow(ctx context.Context, what Following, from Place) (Feed, error)
	// Release lets the slot give up the log before a place, and returns how many bytes it still holds. It may be repeated.
	Release(ctx context.Context, to Place) (held int64, err error)
}

// Following says what a feed is to give.
type Following struct {
	// Tables are in the order of their first copies.
	Tables []Followed
	// Mirrors says that the changes keep a copy equal. Where the log cannot say what became of a table, the feed then
	// truncates it and gives its rows again. Otherwise each change has all of its row, and one of a key is a Delete and an Insert.
	Mirrors bool
	// Doubt is set if each version of a row matters, not only the last. It is called before a change would get a later version's value,
	// or none, and may refuse that.
	Doubt func(ctx context.Context, why string) error
	// Dry feeds leave the source as it is.
	Dry bool
}

// Followed is a table of a feed.
type Followed struct {
	Table
	// Label is its name in a [Place].
	Label string
	// Fields are the columns that changes carry, and Key is what RowKey returned.
	Fields, Key []string
	// Parents are the earlier tables that its mirror refers to. Empty says that the mirror has no rows.
	Parents []int
	Empty   bool
}

// Feed is the rows that the tables had at some moment, and their changes from then on.
type Feed interface {
	// Next ends with [io.EOF], or with [ErrFollowAgain].
	Next(ctx context.Context) (Change, error)
	// InTransaction reports whether the last change belongs together with the next.
	InTransaction() bool
	// Place is valid until the next call.
	Place() (Place, error)
	// Held is how many bytes of log the slot held when the feed began.
	Held() int64
	Close()
}

// ErrFollowAgain says that a new feed from this one's place has more to give.
var ErrFollowAgain = errors.New("a table has to be copied again")

// Operation is what happened to a row.
type Operation string

// The operations. TruncatePart is never a mirror's: it says that a partition has lost its rows or left its table.
const (
	Insert       Operation = "insert"
	Update       Operation = "update"
	Delete       Operation = "delete"
	Truncate     Operation = "truncate"
	TruncatePart Operation = "truncate part"
)

// Change is one thing that happened to a table.
type Change struct {
	Operation Operation
	// Table is an index in [Following.Tables]. A Truncate has Tables instead, in their order.
	Table  int
	Tables []int
	// Values are the row's fields. Those that the log leaves out are absent.
	Values []record.Value
	// Was is set if an Update changed the key, and then holds the old one at the same places.
	Was []record.Value
}

// Place is how far the feeds of a slot have come. It is stored in checkpoints.
type Place struct {
	Slot string `json:"slot"`
	// LSN is where in the log the first commit may lie that has not been given whole. Given counts what was given of one that lies just there.
	LSN   uint64 `json:"lsn,omitempty"`
	Given int64  `json:"given,omitempty"`
	// Last is where the latest commit lies that was read, and LastTime is its time. If the log was passed over up to there, that is zero.
	Last     uint64 `json:"last,omitempty"`
	LastTime int64  `json:"lastTime,omitempty"`
	// Tables holds, by their labels, those whose copy has begun. Each has its partitions, or else itself, by their numbers.
	Tables map[string]map[uint32]*Member `json:"tables,omitempty"`
}

// Member is a table or partition whose rows are as of the place's LSN.
type Member struct {
	// Pass is set while its rows are being given in the order of their keys, and After is the last key so far.
	// Of a first copy, which inserts, the later rows have not been given at all.
	Pass  Operation `json:"pass,omitempty"`
	After []string  `json:"after,omitempty"`

	// The rest is what it takes to notice the changes that are not logged.
	// Identity is a digest of its key and of its entry in the publication.
	Identity string `json:"identity"`
	// Columns counts all that it has ever had. Shape is a digest of their names and types, and Stamp of when they were last altered.
	Columns int    `json:"columns"`
	Shape   string `json:"shape"`
	Stamp   string `json:"stamp"`
	// KeyStamp is the same for the key's columns alone.
	KeyStamp string `json:"keyStamp"`
	// Labels is a digest of the labels of its enums, and KeyLabels of its key's. LastLabel is the newest.
	Labels    string `json:"labels,omitempty"`
	KeyLabels string `json:"keyLabels,omitempty"`
	LastLabel uint32 `json:"lastLabel,omitempty"`
	// File changes when it is rewritten.
	File uint32 `json:"file"`
}

// LostError says why some changes since a place cannot be read.
type LostError struct{ Why string }

func (e *LostError) Error() string { return e.Why }
