package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Carry describes the values that a job hands from each completed instance to
// the next, such as a watermark. Its instances must not run at the same time.
//
// The values are kept twice: by whoever launches the job, who passes the latest
// [Instance.Left] as [Launch.Carried], and in a row of the job's first [Store],
// if it has one. Either outlives the loss of the other.
type Carry struct {
	// Initial stands in for the values that no instance has left yet.
	Initial map[string]string
	// Next is called when the job is about to complete. The values that it leaves out stay as they were.
	Next func(ctx context.Context) (map[string]string, error)
}

// Carried is one version of a job's carried values.
type Carried struct {
	// Generation counts the instances that have completed.
	Generation int64 `json:"generation"`
	// Instance is the last of them.
	Instance string            `json:"instance,omitempty"`
	Values   map[string]string `json:"values,omitempty"`
}

// carriedRow takes the place of the instance in the row's key, and names the state in it.
const carriedRow = "state"

// takeCarried fixes the values that the instance works from. It reports whether
// they show that the instance has completed under a ledger that is gone.
func (e *execution) takeCarried(ctx context.Context) (completed bool, err error) {
	if e.job.Carry == nil {
		return false, nil
	}
	stored, err := e.loadCarried(ctx)
	if err != nil {
		return false, err
	}
	instance, _ := e.journal.snapshot()
	latest := e.launch.Carried
	if stored.Generation >= latest.Generation {
		latest = stored
	}
	worked := slices.ContainsFunc(instance.Steps, func(r StepRecord) bool { return r.Sequence > 0 })
	switch taken := instance.Taken; {
	case latest.Instance == e.launch.Instance && taken == nil:
		e.journal.update(func(i *Instance) { i.Left = &latest })
		return true, nil
	case taken != nil && worked && latest.Instance != e.launch.Instance && latest.Generation > taken.Generation:
		return false, errCarriedOn
	case taken != nil && (worked || latest.Instance == e.launch.Instance):
		latest = *taken
	case stored.Generation > 0 && stored.Generation < latest.Generation && instance.Flow.RestartFrom == "":
		return false, WithReason(ReasonCheckpointLost, fmt.Errorf("the database holds the state %v of run %d, but run %d left %v: it was restored from a backup; "+
			"restart with restartFrom to go on from the former, or delete the job's row with the instance %q from tranche_checkpoints to go on from the latter",
			stored.Values, stored.Generation, latest.Generation, latest.Values, carriedRow))
	case stored.Generation > 0:
		latest.Values = stored.Values
	}
	for _, name := range slices.Sorted(maps.Keys(e.job.Carry.Initial)) {
		if _, left := latest.Values[name]; !left {
			e.scope.log.Warn("no earlier run has left this state, so it has its initial value", "name", name, "value", e.job.Carry.Initial[name])
		}
	}
	latest.Values = overlaid(e.job.Carry.Initial, latest.Values)
	return false, e.journal.commit(ctx, func(i *Instance) { i.Taken = &latest })
}

var errCarriedOn = WithReason(ReasonNotRestartable, errors.New(
	"another run has advanced the job's state since this instance began, so going on would repeat that run's work; abandon this instance"))

func overlaid(under, over map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, under)
	maps.Copy(all, over)
	return all
}

// carrier returns a step whose store keeps the carried values, or none.
func (g *graph) carrier() []*node {
	nodes := g.storeNodes()
	return nodes[:min(1, len(nodes))]
}

func (e *execution) loadCarried(ctx context.Context) (stored Carried, err error) {
	err = e.eachWorker(e.graph.carrier(), func(n *node) error {
		row, err := e.load(ctx, n, e.instanceKey(carriedRow, 0))
		if err != nil {
			return err
		}
		last, err := decodeCheckpoint(row.Data)
		if err == nil {
			stored, err = last.carried()
		}
		return err
	})
	return stored, err
}

func (c checkpoint) carried() (carried Carried, err error) {
	if state := c.States[carriedRow]; state != nil {
		err = json.Unmarshal(state, &carried)
	}
	return carried, err
}

// leaveCarried advances the values, in the store before the ledger. It may be repeated after a crash.
func (e *execution) leaveCarried(ctx context.Context) error {
	instance, _ := e.journal.snapshot()
	if e.job.Carry == nil || instance.Taken == nil {
		return nil
	}
	var next map[string]string
	if err := guard(func() (err error) { next, err = e.job.Carry.Next(ctx); return err }); err != nil {
		return err
	}
	left := Carried{Generation: instance.Taken.Generation + 1, Instance: e.launch.Instance, Values: overlaid(instance.Taken.Values, next)}
	state, err := json.Marshal(left)
	if err != nil {
		return err
	}
	if len(state) > MaxContextBytes {
		return fmt.Errorf("the state would hold %d bytes and the limit is %d; keep larger data in a table or file", len(state), MaxContextBytes)
	}
	err = e.eachWorker(e.graph.carrier(), func(n *node) error {
		k := e.rowKeeper(n, carriedRow)
		if err := k.open(ctx, StepRecord{}); err != nil {
			return err
		}
		stored, err := k.durable.carried()
		if err != nil {
			return err
		}
		if stored.Generation >= left.Generation && stored.Instance != left.Instance {
			return errCarriedOn
		}
		return k.commit(ctx, checkpoint{States: map[string]State{carriedRow: state}})
	})
	if err == nil {
		e.journal.update(func(i *Instance) { i.Left = &left })
	}
	return err
}
