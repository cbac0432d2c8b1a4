package bookmark

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tranche-dev/tranche/internal/file/inputlog"
	"github.com/tranche-dev/tranche/runner"
)

// A partitioned step has one place too. The step as a whole checks it and shares it out. Each part then keeps
// how far it has come in its share, and whoever goes on next joins those to the place.

// Divided is a pointer to a place in a log that parts can share.
type Divided[P any] interface {
	// Absorb moves one share of the place to where its part has come.
	Absorb(part P)
}

func isPart(ctx context.Context) bool { return runner.StepFrom(ctx).Part.Name != "" }

// Recall is [Keeper.Restore] for the whole of a partitioned step, whose parts may have begun.
func (k *Keeper[P]) Recall(ctx context.Context, begun bool) (place P, err error) {
	if !begun {
		return k.Restore(ctx, nil)
	}
	if err := k.load(ctx, nil, true); err != nil {
		return place, err
	}
	appends := runner.StepFrom(ctx).Effects != runner.Effects{Overwrites: true}
	if k.empty && (k.open.Filled || k.wrote) && !appends || k.open.Place == nil { // The engine notices where rows are appended.
		return place, runner.WithReason(runner.ReasonCheckpointLost, fmt.Errorf("the step's position or its rows have gone "+
			"since its parts began; read from the beginning with restartFrom: %s", runner.StepFrom(ctx).Name))
	}
	return *k.open.Place, nil
}

// Share follows Recall, and returns the state from which the parts begin. In a step without a store it also keeps that.
func (k *Keeper[P]) Share(ctx context.Context, place P) (runner.State, error) {
	shared := k.open
	shared.Place, shared.Revision = &place, 0
	state, err := json.Marshal(&shared)
	if err != nil || k.inStore || bytes.Equal(state, k.loaded) { // A change makes other runs begin again.
		return state, err
	}
	return state, k.InLog(ctx, func(log inputlog.Log) error { return log.Replace(ctx, k.open.Revision, state) })
}

// Join returns a state with those of its parts added. Without one, it takes them all from the file.
func (k *Keeper[P]) Join(ctx context.Context, state runner.State, parts []runner.State) (runner.State, error) {
	if state == nil {
		var view inputlog.View
		if err := k.InLog(ctx, func(log inputlog.Log) (err error) { view, err = log.View(ctx); return err }); err != nil {
			return nil, err
		}
		state, parts = view.Position, view.Parts
	}
	return join[P](state, parts)
}

func join[P any](state runner.State, parts []runner.State) (runner.State, error) {
	whole, err := decode[P](state)
	if err != nil {
		return nil, err
	}
	for _, state := range parts {
		part, err := decode[P](state)
		divided, ok := any(whole.Place).(Divided[P])
		if err == nil && (!ok || whole.Place == nil || part.Place == nil) {
			err = errors.New("the step's position is that of another kind of reader; give the step another name")
		}
		if err != nil {
			return nil, err
		}
		divided.Absorb(*part.Place)
	}
	whole.Revision = 0
	return json.Marshal(&whole)
}
