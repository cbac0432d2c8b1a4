package runner

import (
	"context"
	"encoding/json"
)

// Reader yields items in order, then io.EOF. An error marked [BadItem] must
// have consumed the record, so that the next call yields the one after it.
type Reader[T any] interface {
	Read(ctx context.Context) (T, error)
}

// Processor turns an item into the one to write. With keep false the item
// counts as filtered. It must not alter its input, which a retry passes again.
type Processor[I, O any] func(ctx context.Context, item I) (out O, keep bool, err error)

// Writer writes a chunk's items, which may be none. It must neither alter nor
// keep the slice. Unless the writer is [Transactional] or [Rewindable], a call
// that returns a [BadItem] must have written nothing, or must not write it
// again when the search for that item offers it anew.
type Writer[T any] interface {
	Write(ctx context.Context, items []T) error
}

// State is a component's position as JSON. Nil means the beginning.
type State = json.RawMessage

// Stream is a component with a position that is saved in every checkpoint.
// A step opens its reader first, then its other streams, then its writers. It
// may close a stream and open it again.
type Stream interface {
	// Open continues from a state that Save returned, or starts afresh at nil.
	// If it fails, Close is not called.
	Open(ctx context.Context, state State) error
	// Save returns the position after the last item. A writer first makes
	// everything it has written durable.
	Save(ctx context.Context) (State, error)
	Close() error
}

// Transactional is a writer or tasklet that works inside the transactions of a
// [Store]. A step's checkpoint lives in the first one's store. The engine calls
// Store before Open; it may return nil to opt out.
type Transactional interface {
	Store() Store
}

// Rewindable is a writer whose output stays invisible until it is published,
// such as a file. What it wrote after the state given to Open never appears.
type Rewindable interface {
	Stream
	// Mark notes the current position. It is called often and must be cheap.
	Mark(ctx context.Context) error
	// Rewind drops what was written since Mark, even if Save has covered it.
	Rewind(ctx context.Context) error
	// Seal ends the output, makes it durable and returns its final state.
	Seal(ctx context.Context) (State, error)
	// Publish makes the output described by state visible, all at once. It is
	// idempotent and is called on a closed stream, perhaps in another process.
	// A state from Save instead of Seal must remain resumable afterwards.
	Publish(ctx context.Context, state State) error
	// Discard deletes whatever any attempt staged for a published state. It is
	// idempotent and is called on a closed stream.
	Discard(ctx context.Context, state State) error
}

// Guarantor is a reader that is a [Stream] and yet may repeat items on resuming.
type Guarantor interface {
	Guarantee() Guarantee
}

// Locator is a reader that knows where its last record, good or bad, began.
type Locator interface {
	Location() Location
}

// Meter is a reader that knows how much of its input it has consumed, in any
// unit. A total of zero means unknown.
type Meter interface {
	Progress() (done, total int64)
}

// Weigher is a reader that knows roughly how many bytes of memory its last
// item holds. Adaptive chunks use it to bound memory, and also ask items that have the method.
type Weigher interface {
	Weight() int
}

// Phase is the part of a chunk in which something happened.
type Phase string

// The phases of a chunk.
const (
	PhaseRead    Phase = "read"
	PhaseProcess Phase = "process"
	PhaseWrite   Phase = "write"
)

// Reject describes a skipped item.
type Reject struct {
	Phase Phase `json:"phase"`
	Location
	Error string `json:"error"`
	// Record is the item as it was read, or the text that could not be read.
	Record json.RawMessage `json:"record"`
	// Message is the whole message that a queue no longer holds.
	Message json.RawMessage `json:"message,omitempty"`
	// Name is the same in every attempt. A replay knows the record by it.
	Name RejectID `json:"-"`
	// Item is what Record was made from: the item, or the error of a record that could not be read.
	Item any `json:"-"`
}

// Reserver is a tasklet or a [Rewindable] writer that knows its files before it is opened.
// A writer's Discard also takes a nil state.
type Reserver interface {
	// Reserve fails if another writer of the run has, or will have, one of them.
	Reserve(ctx context.Context) error
}

// Queue is a reader whose source hands an item out again until it is
// acknowledged. It must be a [Stream] whose Close gives back what is not. A
// step over one never reads ahead of its commits, and commits every chunk.
type Queue interface {
	// Ready reports whether Read has an answer at hand, waiting only briefly.
	// If not, the chunk closes.
	Ready(ctx context.Context) bool
	// Acknowledge removes everything that Read has consumed, bad items too.
	Acknowledge(ctx context.Context) error
}

// Quoter is a reader whose source forgets what it has handed out, so that the rejects must keep more than the item.
type Quoter interface {
	// Quote returns all that the last record, good or bad, came from. The result must not change afterwards.
	Quote() json.Marshaler
}

// Heir is a reader that goes on from what the step's other instances have
// committed, such as that of a drop folder. It takes effect in a step that has a [Store].
type Heir interface {
	// Inherits lets a reader opt out.
	Inherits() bool
	// Inherit is called before Open, and returns all that the reader needs to remember of earlier
	// instances. Memory is what it returned the last time. If that was in another instance,
	// last is that instance's final state of the reader. Both may be nil.
	Inherit(ctx context.Context, memory, last State) (State, error)
}

// Archiver is a reader with something to do once all of its items have landed,
// such as archiving its files.
type Archiver interface {
	// Archive gets the reader's final state, after the step has published its output.
	// It is idempotent and is called on a closed stream, perhaps in another process.
	Archive(ctx context.Context, state State) error
}

// Idler is a reader that may find no input at all, not even an empty one. Its
// step then completes without opening a writer, so no output is replaced.
type Idler interface {
	Idle() bool
}

// Overwriter is a writer whose items take the place of earlier ones with the same key.
type Overwriter interface {
	// Overwrites lets a writer opt out.
	Overwrites() bool
}

// Updater is a writer that may change what earlier items wrote, but that may also add
// to it, so that unlike an [Overwriter] it cannot be given an item twice.
type Updater interface {
	// Updates lets a writer opt out.
	Updates() bool
}

// InputLog is an [Heir] that keeps its own log of the input that was read if the step has no [Store].
// Entering a run's input in that log is the step's commit: it happens once, and
// whichever run comes next publishes the output if that one could not.
type InputLog interface {
	// Enter gets the reader's final state before anything is published, and keeps the handover
	// until [Archiver.Archive]. It is idempotent, and may return [ErrOvertaken].
	Enter(ctx context.Context, state, handover State) (published bool, err error)
	// CatchUp is called before Open, and passes each handover that it still keeps to publish.
	// If that output is lost, its input counts as unread.
	CatchUp(ctx context.Context, publish func(handover State) (lost bool, err error), discard func(handover State)) error
}
