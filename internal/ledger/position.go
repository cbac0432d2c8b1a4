package ledger

import (
	"cmp"
	"encoding/json"
	"maps"

	"github.com/tranche-dev/tranche/internal/checkpoint"
)

// Position is the data of a step's checkpoint: all that the step needs in order to resume.
type Position struct {
	Counts   Counts   `json:"counts"`
	Progress Progress `json:"progress,omitzero"`
	// States are the components' own, by name.
	States  Entries `json:"states,omitempty"`
	Context Entries `json:"context,omitempty"`
	// Files is set once the step has completed.
	Files FileNotes `json:"files,omitempty"`
	// Shared is what the step has put in the job context.
	Shared Entries           `json:"shared,omitempty"`
	Exit   ExitStatus        `json:"exit,omitzero"`
	Pins   map[string]string `json:"pins,omitempty"`
	Load   *LoadRecord       `json:"load,omitempty"`
	// Stagings name the places in the store where rows wait for the step's last transaction.
	Stagings []string `json:"stagings,omitempty"`
	// Withheld is set if none of the items so far shows before that transaction.
	Withheld bool `json:"withheld,omitempty"`
	// BadKeyIn is the start of the step in which its reader failed on a key, until the user has answered for that.
	BadKeyIn int `json:"badKeyIn,omitempty"`
	// Replay is set in the row of a step's replays.
	Replay Replayed `json:"replay,omitzero"`
}

// Checkpoint is an attempt's hold on a row that has a [Position].
type Checkpoint = checkpoint.Checkpoint[Position]

// The names of two states that every chunk step may have.
const (
	ReaderState  = "reader"
	RejectsState = "rejects"
)

// Reordered is the state of a reader that takes in its whole input, and hands it on in another order.
type Reordered struct {
	// Place is the reader's own account of how far it has come.
	Place json.RawMessage `json:"reordered"`
	// Ended is set once it has handed on everything. Input is then the final state of the reader that it took in.
	Ended bool            `json:"ended,omitempty"`
	Input json.RawMessage `json:"input,omitempty"`
}

// AsReordered reports whether a reader's state is of that kind.
func AsReordered(state json.RawMessage) (reordered Reordered, ok bool) {
	err := json.Unmarshal(state, &reordered)
	return reordered, err == nil && reordered.Place != nil
}

// WithStates returns the position with some components' states replaced.
func (p Position) WithStates(states Entries) Position {
	all := Entries{}
	maps.Copy(all, p.States)
	maps.Copy(all, states)
	p.States = all
	return p
}

// Follow brings a step's record up to a commit.
func (p Position) Follow(record *StepRecord, sequence int64) {
	record.Sequence, record.Counts, record.Progress, record.Pins = sequence, p.Counts, p.Progress, p.Pins
	record.Load, record.Mended = cmp.Or(p.Load, record.Load), p.Replay.Mended.Count()
}

// Entries are JSON values by name. They are replaced, never changed, so that a snapshot costs nothing.
type Entries = map[string]json.RawMessage

// MaxContextBytes bounds a context, and with it checkpoints and ledgers.
const MaxContextBytes = 32 << 10

// Merged returns a context with changes applied. A null removes its key.
func Merged(base, changes Entries) Entries {
	all := Entries{}
	maps.Copy(all, base)
	maps.Copy(all, changes)
	maps.DeleteFunc(all, func(_ string, text json.RawMessage) bool { return string(text) == "null" })
	return all
}
