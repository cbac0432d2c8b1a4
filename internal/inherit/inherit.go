// Package inherit lets a step go on from what its other instances have read, as the reader of a drop folder must.
package inherit

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"maps"

	"github.com/tranche-dev/tranche/internal/attempt"
	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/internal/graph"
	"github.com/tranche-dev/tranche/internal/ledger"
	"github.com/tranche-dev/tranche/internal/partition"
)

// Step is a running step whose checkpoint is open.
type Step struct {
	*attempt.Attempt
	Graph      *graph.Graph
	Node       *graph.Node
	Checkpoint *ledger.Checkpoint
	Log        *slog.Logger
	// Given are the codes that the user has given the run of which this is a part.
	Given []string

	// lastWrote is set if the visit that the step took over from has written items that show.
	lastWrote bool
	// partsWrote is set if the step's own parts have.
	partsWrote bool
	// pointer is held once the step has taken over.
	pointer *checkpoint.Checkpoint[pointer]
}

type stepKey struct{}

// With returns a context in which [Owners.Take] finds the step, which may be nil.
func With(ctx context.Context, s *Step) context.Context { return context.WithValue(ctx, stepKey{}, s) }

// pointer is the data of the shared row. It need not commit with any items, since it only names the checkpoint that does.
type pointer struct {
	// Instance and Visit name the one checkpoint in which the reader may advance.
	Instance string `json:"instance"`
	Visit    int    `json:"visit"`
	// Step is the name that the step had then. Empty means the row's own.
	Step string `json:"step,omitempty"`
	// After is that checkpoint's sequence when it took over. Until it has passed
	// that, its reader's state is absent or outdated.
	After int64 `json:"after,omitempty"`
	// Memory is what the reader knew of all earlier instances by then.
	Memory json.RawMessage `json:"estate,omitempty"`
	// Turn is set once Parts may advance from that memory, each in a row of its own. Closed stops those that have yet to begin.
	Turn   string   `json:"turn,omitempty"`
	Parts  []string `json:"parts,omitempty"`
	Closed bool     `json:"closed,omitempty"`
}

func (p pointer) names(key checkpoint.Key) bool {
	return p.Instance == key.Instance && p.Visit == key.Visit && p.Step == key.Step
}

// Merge returns the reader's memory with the state of another instance added, if there is one.
type Merge func(ctx context.Context, memory, last json.RawMessage) (json.RawMessage, error)

// ReaderState returns the state that may be inherited from another instance's last checkpoint, which depends on how much of its work shows.
type ReaderState func(last ledger.Position, stage checkpoint.Stage) (json.RawMessage, error)

// Reader is what a step's reader does with states.
type Reader struct {
	Merge   Merge
	StateOf ReaderState
	// Join returns a memory with the states of its parts added. It is nil if the reader never has parts.
	Join func(ctx context.Context, memory json.RawMessage, parts []json.RawMessage) (json.RawMessage, error)
}

// TakeOver makes the step's visit the one in which its reader advances. It may be repeated.
func (s *Step) TakeOver(ctx context.Context, reader Reader) error {
	own := s.Checkpoint
	key, err := s.sharedKey(ctx)
	if err != nil {
		return err
	}
	shared := checkpoint.New[pointer](s.Process(s.Node.Retry), s.Node.Store, key)
	if err := shared.OpenShared(ctx); err != nil {
		return err
	}
	// An attempt that woke up late must not take the step from anyone.
	if err := own.Confirm(ctx); err != nil {
		return err
	}
	var last json.RawMessage
	s.pointer, shared.Data.Step = shared, cmp.Or(shared.Data.Step, key.Step)
	at := shared.Data
	if at.names(own.Key) {
		if own.Data.States[partition.PlanState] == nil { // No part has begun, and the step may no longer have any.
			at.Turn, at.Parts = "", nil
		}
		at.Closed, err = false, s.noteOwnParts(ctx, at)
	} else {
		last, err = s.lastState(ctx, at, reader)
		at = pointer{Instance: own.Key.Instance, Step: own.Key.Step, Visit: own.Key.Visit, After: own.Sequence(), Memory: at.Memory}
	}
	if err != nil {
		return err
	}
	at.Memory, err = reader.Merge(ctx, at.Memory, last)
	if err != nil {
		return err
	}
	if own.Sequence() <= at.After {
		own.Data.States = maps.Clone(own.Data.States)
		delete(own.Data.States, ledger.ReaderState)
	}
	return shared.Save(ctx, at)
}

// lastState fences the visit that the reader last advanced in, and returns how
// far it came. One that restartFrom has discarded counts for nothing.
func (s *Step) lastState(ctx context.Context, at pointer, reader Reader) (json.RawMessage, error) {
	key := checkpoint.StepRow(s.Checkpoint.Key, at.Step, at.Visit)
	if at.Visit == 0 || at.Instance == key.Instance && at.Visit <= s.Journal.Snapshot().Flow.Discarded[at.Step] {
		return nil, nil
	}
	key.Instance = at.Instance
	stateOf := func(last ledger.Position, stage checkpoint.Stage) (json.RawMessage, error) {
		state, err := reader.StateOf(last, stage)
		s.lastWrote = s.lastWrote || state != nil && last.Counts.Write > 0
		return state, err
	}
	find := func(read rowReader) (state json.RawMessage, _ error) {
		s.lastWrote = false
		row, err := read(ctx, key)
		if err != nil {
			return nil, err
		}
		last, stage, err := checkpoint.Decode[ledger.Position](row)
		switch {
		case err != nil:
			return nil, err
		case at.Turn != "" && reader.Join != nil && (row.Visit != at.Visit || stage == checkpoint.Working):
			parts, err := s.partStates(ctx, key, at, read, stateOf)
			if err != nil {
				return nil, err
			}
			return reader.Join(ctx, at.Memory, parts)
		case row.Visit != at.Visit || row.Sequence <= at.After:
			return nil, nil
		}
		return stateOf(last, stage)
	}
	// The rows are read before they are claimed, so that a visit that must be left to finish is not fenced.
	_, err := find(s.load)
	if err == nil && at.Turn != "" {
		at.Closed = true
		err = s.pointer.Save(ctx, at)
	}
	if err != nil {
		return nil, err
	}
	return find(s.seize)
}

type rowReader func(context.Context, checkpoint.Key) (checkpoint.Row, error)

func (s *Step) load(ctx context.Context, key checkpoint.Key) (checkpoint.Row, error) {
	return checkpoint.Load(ctx, s.Process(s.Node.Retry), s.Node.Store, key)
}

func (s *Step) seize(ctx context.Context, key checkpoint.Key) (checkpoint.Row, error) {
	held, err := checkpoint.Seize(ctx, s.Process(s.Node.Retry), s.Node.Store, key)
	held.Visit = key.Visit
	return held.Row, err
}
