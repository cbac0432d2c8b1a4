package inherit

import (
	"context"
	"encoding/json"
	"errors"
	"maps"

	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/internal/ledger"
)

// A partitioned step takes over as a whole, and then gives its parts a turn. Each part advances in its own row, from the pointer's memory.
//
// Whoever takes over next must stop them all, also those that have yet to begin. So it first closes the turn and then claims their
// rows, while a part first claims its row and then looks at the pointer. Either the part is fenced, or it finds the turn closed.

// turnState names, in a part's checkpoint, the turn that its reader's state belongs to.
const turnState = "turn"

// ErrTurnOver is why a part does not go on.
var ErrTurnOver = errors.New("another run has taken over the step's input; restart this run to finish it")

// HasTurn follows [Step.TakeOver], and reports whether the turn of the step's parts still stands.
func (s *Step) HasTurn() bool { return s.pointer.Data.Turn != "" }

// BeginTurn follows [Step.TakeOver]. The parts begin from the memory, whatever they have read before.
func (s *Step) BeginTurn(ctx context.Context, memory json.RawMessage, parts []string) error {
	at := s.pointer.Data
	at.Memory, at.Parts, at.Turn = memory, parts, checkpoint.RandomName()
	return s.pointer.Save(ctx, at)
}

// Gather returns the reader's state once all the step's parts have completed.
func (s *Step) Gather(ctx context.Context, reader Reader) (json.RawMessage, error) {
	at := s.pointer.Data
	states, err := s.partStates(ctx, s.Checkpoint.Key, at, s.load, func(last ledger.Position, _ checkpoint.Stage) (json.RawMessage, error) {
		return reader.StateOf(last, checkpoint.Sealed)
	})
	if err != nil {
		return nil, err
	}
	return reader.Join(ctx, at.Memory, states)
}

// noteOwnParts finds out whether the step's own parts have written items that show.
func (s *Step) noteOwnParts(ctx context.Context, at pointer) error {
	_, err := s.partStates(ctx, s.Checkpoint.Key, at, s.load, func(last ledger.Position, _ checkpoint.Stage) (json.RawMessage, error) {
		s.partsWrote = s.partsWrote || last.Counts.Write > 0 && !last.Withheld
		return nil, nil
	})
	return err
}

// partStates returns the states of the parts that have advanced in a turn. The key is that of their step.
func (s *Step) partStates(ctx context.Context, key checkpoint.Key, at pointer, read rowReader, stateOf ReaderState) (states []json.RawMessage, _ error) {
	for _, key.Partition = range at.Parts {
		row, err := read(ctx, key)
		if err != nil {
			return nil, err
		}
		last, stage, err := checkpoint.Decode[ledger.Position](row)
		if err != nil {
			return nil, err
		} else if row.Visit != key.Visit || turnOf(last) != at.Turn {
			continue
		}
		if len(last.Stagings) > 0 { // Its rows wait for the whole step.
			stage = checkpoint.Working
		}
		state, err := stateOf(last, stage)
		if err != nil {
			return nil, err
		} else if state != nil {
			states = append(states, state)
		}
	}
	return states, nil
}

func turnOf(part ledger.Position) (turn string) {
	_ = json.Unmarshal(part.States[turnState], &turn) // It is absent until the part commits.
	return turn
}

// TakeTurn is [Step.TakeOver] for a part.
func (s *Step) TakeTurn(ctx context.Context, merge Merge) error {
	own := s.Checkpoint
	listKey := checkpoint.OwnersRow(own.Key)
	listKey.Partition = ""
	list, err := loadData[ownerList](ctx, s, listKey)
	if err != nil {
		return err
	}
	name, err := list.Owners.of(s.Node.Name)
	if err != nil {
		return err
	}
	at, err := loadData[pointer](ctx, s, checkpoint.SharedRow(listKey, name))
	if err != nil {
		return err
	} else if !at.names(own.Key) || at.Turn == "" || at.Closed {
		return ErrTurnOver
	}
	if turnOf(own.Data) != at.Turn {
		turn, _ := json.Marshal(at.Turn) //nolint:errchkjson // A string always encodes.
		own.Data = own.Data.WithStates(ledger.Entries{turnState: turn})
		maps.DeleteFunc(own.Data.States, func(name string, _ json.RawMessage) bool { return name == ledger.ReaderState })
	}
	_, err = merge(ctx, at.Memory, nil)
	return err
}

func loadData[D any](ctx context.Context, s *Step, key checkpoint.Key) (data D, _ error) {
	row, err := s.load(ctx, key)
	if err != nil {
		return data, err
	}
	data, _, err = checkpoint.Decode[D](row)
	return data, err
}
