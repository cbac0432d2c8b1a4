package history

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/tranche-dev/tranche/internal/attempt"
	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/internal/dryrun"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/ledger"
)

// Carry describes the values that a job hands from each completed instance to
// the next, such as a watermark. Its instances must not run at the same time.
//
// The values are kept twice: by whoever launches the job, who passes the latest
// that an instance has left, and with the job's output, which has the
// last word. That is the first store that takes its items, or else Home, or else
// the store of a tasklet.
type Carry struct {
	// Initial stands in for the values that no instance has left yet.
	Initial map[string]string
	// Next is called when the job is about to complete. The values that it leaves out stay as they were.
	Next func(ctx context.Context) (map[string]string, error)
	// Source is a digest of where the job reads. Values that were left for another source say nothing about this one.
	Source string
	// Home keeps the values beside the files of a job that writes no items to a store. It may be nil.
	Home CarryHome
	// Sources are stores that the job only reads, in which format 1 may have left its values.
	Sources []checkpoint.Store
}

// CarryHome keeps a job's carried values.
type CarryHome interface {
	// Load returns the zero value if none were saved.
	Load(ctx context.Context) (ledger.Carried, error)
	Save(ctx context.Context, carried ledger.Carried) error
}

// carriedState names the values in their row.
const carriedState = "state"

// TakeCarried fixes the values that the instance works from.
// It reports whether they show that the instance has completed under a ledger that is gone.
func (h *History) TakeCarried(ctx context.Context) (completed bool, err error) {
	if h.Carry == nil {
		return false, nil
	}
	home := h.carryHome()
	stored, latest, err := h.loadCarried(ctx, home, h.Carried)
	if err != nil {
		return false, err
	}
	instance := h.Journal.Snapshot()
	worked := slices.ContainsFunc(instance.Steps, func(r ledger.StepRecord) bool { return r.Sequence > 0 })
	switch taken := instance.Taken; {
	case latest.Instance == h.Key.Instance && taken == nil:
		h.Journal.Update(func(i *ledger.Instance) { i.Left = &latest })
		return true, nil
	case taken != nil && worked && latest.Instance != h.Key.Instance && latest.Generation > taken.Generation:
		return false, errCarriedOn
	case taken != nil && (worked || latest.Instance == h.Key.Instance):
		latest = *taken
	case stored.Generation < latest.Generation && home != nil:
		latest.Values, err = h.valuesAfterRestore(ctx, home, stored, latest)
		if err != nil {
			return false, err
		}
	}
	if code := attempt.Code("source", latest.Source, h.Carry.Source); latest.Source != "" && latest.Source != h.Carry.Source {
		if !h.Confirmed(code) {
			return false, failure.Unconfirmed(code, failure.DefinitionChanged, "the state %v was left by a run that read from "+
				"another address; connect to that one; or, to rehearse, replace the job's targets too; "+
				"if the same data has only moved, go on with confirm: %s", latest.Values, code)
		}
		latest.Source = h.Carry.Source
	}
	for _, name := range slices.Sorted(maps.Keys(h.Carry.Initial)) {
		if _, left := latest.Values[name]; !left {
			h.Log.Warn("no earlier run has left this state, so it has its initial value", "name", name, "value", h.Carry.Initial[name])
		}
	}
	latest.Values = overlaid(h.Carry.Initial, latest.Values)
	return false, h.Journal.Commit(ctx, func(i *ledger.Instance) { i.Taken = &latest })
}

var errCarriedOn = failure.Errorf(failure.NotRestartable,
	"another run has advanced the job's state since this instance began, so going on would repeat that run's work; abandon this instance")

func overlaid(under, over map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, under)
	maps.Copy(all, over)
	return all
}

// LeaveCarried advances the values, in the store before the ledger. It may be repeated after a crash.
func (h *History) LeaveCarried(ctx context.Context) error {
	instance := h.Journal.Snapshot()
	if h.Carry == nil || instance.Taken == nil {
		return nil
	}
	var next map[string]string
	if err := failure.Guard(func() (err error) { next, err = h.Carry.Next(ctx); return err }); err != nil {
		return err
	}
	left := ledger.Carried{Generation: instance.Taken.Generation + 1, Instance: h.Key.Instance, Source: h.Carry.Source}
	left.Values = overlaid(instance.Taken.Values, next)
	state, err := json.Marshal(left)
	if err != nil {
		return err
	}
	if len(state) > ledger.MaxContextBytes {
		return fmt.Errorf("the state would hold %d bytes and the limit is %d; keep larger data in a table or file",
			len(state), ledger.MaxContextBytes)
	}
	if home := h.carryHome(); home != nil && !dryrun.On(ctx) {
		err = failure.Guard(func() error { return home.Save(ctx, left) })
	}
	if err == nil {
		h.Journal.Update(func(i *ledger.Instance) { i.Left = &left })
	}
	return err
}

// latestCarried returns the latest values that their home or the launcher knows.
func (h *History) latestCarried(ctx context.Context) (ledger.Carried, error) {
	_, latest, err := h.loadCarried(ctx, h.carryHome(), h.Carried)
	return latest, err
}

// LeftLastCarried reports whether the values that the instance worked from can be put back, as no other has gone on from its own.
func (h *History) LeftLastCarried(ctx context.Context) (bool, error) {
	if h.Carry == nil {
		return true, nil
	}
	latest, err := h.latestCarried(ctx)
	taken := h.Journal.Snapshot().Taken
	return taken != nil && (latest.Instance == h.Key.Instance || latest.Generation <= taken.Generation), err
}

// TakeBackCarried puts back the values that an undone instance worked from, unless another has gone on from its own. It may be repeated.
func (h *History) TakeBackCarried(ctx context.Context) error {
	taken := h.Journal.Snapshot().Taken
	if h.Carry == nil || taken == nil {
		return nil
	}
	back, err := h.latestCarried(ctx)
	if err == nil && back.Instance == h.Key.Instance {
		back = ledger.Carried{Generation: back.Generation + 1, Values: taken.Values, Source: back.Source}
		if home := h.carryHome(); home != nil {
			err = failure.Guard(func() error { return home.Save(ctx, back) })
		}
	}
	if err == nil {
		h.Journal.Update(func(i *ledger.Instance) { i.Taken, i.Left = nil, &back })
	}
	return err
}
