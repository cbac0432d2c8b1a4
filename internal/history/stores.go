// Package history keeps, in the databases that a job writes to, what outlasts a ledger: which instances
// there were and what they loaded, which have completed, and the values that each hands to the next.
package history

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/tranche-dev/tranche/internal/attempt"
	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/graph"
	"github.com/tranche-dev/tranche/internal/ledger"
)

// store is one that the job writes to, with the retry settings of the step that does.
type store struct {
	checkpoint.Store
	step    *graph.Node
	process attempt.Retrier
}

func (h *History) storeOf(in checkpoint.Store, n *graph.Node) store {
	return store{in, n, h.Process(n.Retry)}
}

// stepStores lists those that hold the checkpoints of the job's own steps.
func (h *History) stepStores() (all []store) {
	for _, n := range h.Graph.Nodes {
		all = h.withStore(all, n.Store, n)
	}
	return all
}

// stores lists all that the job writes to. Those that take its records come
// first, and the very first holds what the job remembers.
func (h *History) stores() (all []store) {
	for _, n := range h.Graph.Nodes {
		if n.WritesItems {
			all = h.withStore(all, n.Store, n)
		}
	}
	if h.Options != nil {
		for _, child := range h.Options.Stores {
			all = h.withStore(all, child, h.Graph.Main.First)
		}
	}
	for _, n := range h.Graph.Nodes {
		all = h.withStore(all, n.Store, n)
	}
	return all
}

// KeepsNothing reports whether the job has neither a store nor values to hand on.
func (h *History) KeepsNothing() bool { return h.Carry == nil && len(h.stores()) == 0 }

func (h *History) withStore(all []store, added checkpoint.Store, n *graph.Node) []store {
	if added == nil || slices.ContainsFunc(all, func(s store) bool { return s.Store == added }) {
		return all
	}
	return append(all, h.storeOf(added, n))
}

func (s store) load(ctx context.Context, key checkpoint.Key) (ledger.Position, checkpoint.Stage, error) {
	row, err := checkpoint.Load(ctx, s.process, s.Store, key)
	if err != nil {
		return ledger.Position{}, checkpoint.Working, failure.InStep(s.step.Name, err)
	}
	return checkpoint.Decode[ledger.Position](row)
}

func (s store) open(ctx context.Context, key checkpoint.Key) (*ledger.Checkpoint, error) {
	row := checkpoint.New[ledger.Position](s.process, s.Store, key)
	return row, failure.Guard(func() error { return row.Open(ctx, 0) })
}

// holding returns the data of a row that belongs to no step, and so has one value under a name.
func holding[T any](name string, value T) (ledger.Position, error) {
	state, err := json.Marshal(value)
	return ledger.Position{States: ledger.Entries{name: state}}, err
}

// decodeState reports whether the value is there.
func decodeState[T any](from ledger.Position, name string, into *T) (found bool, err error) {
	if from.States[name] == nil {
		return false, nil
	}
	return true, json.Unmarshal(from.States[name], into)
}

func loadState[T any](ctx context.Context, from store, key checkpoint.Key, name string, into *T) (found bool, err error) {
	position, _, err := from.load(ctx, key)
	if err != nil {
		return false, err
	}
	return decodeState(position, name, into)
}

// update changes a row of the history that other instances may be changing too.
func update[T any](ctx context.Context, in store, key checkpoint.Key, change func(T) T) error {
	return checkpoint.Update(ctx, in.process, in.Store, key, func(last ledger.Position) (ledger.Position, error) {
		var stored T
		if _, err := decodeState(last, historyState, &stored); err != nil {
			return last, err
		}
		return holding(historyState, change(stored))
	})
}
