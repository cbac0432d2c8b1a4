// Package bookmark keeps a step's place in a log, such as a topic, which each run reads from where the last one ended.
// The place lives with what was written: in the step's checkpoint, or else in a file among its output.
package bookmark

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/file/inputlog"
	"github.com/tranche-dev/tranche/internal/inherit"
	"github.com/tranche-dev/tranche/internal/ledger"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
)

// ErrReplaces refuses a writer that would keep nothing but one run's rows.
var ErrReplaces = errors.New("the reader gives only what is new since the last run, so the other rows would be lost; use Upsert or Insert")

// Keeper makes the reader that embeds it a [runner.Heir] and a [runner.InputLog]. P is a place, whose zero is the beginning.
// The reader must be a [runner.Archiver] that calls [Keeper.Landed].
type Keeper[P any] struct {
	Heir
	// Forgotten is the place that Restore has given up, if it began again.
	Forgotten P

	inherited, open mark[P]
	// loaded is what the last run left.
	loaded runner.State
}

// mark is the reader's state, and also what it hands to the next run.
type mark[P any] struct {
	// Place is nil until a run has begun.
	Place *P `json:"place,omitempty"`
	// Target is a digest of where the items go.
	Target string `json:"target,omitempty"`
	// Filled is set once items were written, and Drained once the user has confirmed that the target may be found empty.
	Filled  bool `json:"filled,omitempty"`
	Drained bool `json:"drained,omitempty"`
	// Revision is that of the file from which the run took its place, if it did.
	Revision int64 `json:"revision,omitempty"`
}

// New returns a keeper. In a step that has no [runner.Store] it needs seen.
func New[P any](seen *options.SeenFile, ends connector.Ends, env connector.Env) *Keeper[P] {
	return &Keeper[P]{Heir: NewHeir(seen, ends, env)}
}

func decode[P any](state runner.State) (m mark[P], err error) {
	if state != nil {
		err = json.Unmarshal(state, &m)
	}
	return m, err
}

// Inherit implements [runner.Heir].
func (k *Keeper[P]) Inherit(ctx context.Context, inherited, last runner.State) (_ runner.State, err error) {
	if last != nil {
		inherited = last
	}
	if k.inherited, err = decode[P](inherited); err != nil {
		return nil, err
	}
	filled, err := k.Survey(ctx)
	if err != nil {
		return nil, err
	}
	k.inherited.Filled = k.inherited.Filled || filled
	return json.Marshal(&k.inherited)
}

// Restore returns the place in the state that the reader is opened with, or else where the last run ended.
func (k *Keeper[P]) Restore(ctx context.Context, state runner.State) (place P, err error) {
	effects := runner.StepFrom(ctx).Effects
	if effects.Replaces {
		return place, runner.WithReason(runner.ReasonInvalidJob, ErrReplaces)
	}
	if err := k.load(ctx, state, false); err != nil {
		return place, err
	}
	appends, emptied := effects != runner.Effects{Overwrites: true}, k.Emptied(k.open.Filled)
	switch {
	case isPart(ctx): // Its step has looked.
	case state == nil:
		err = k.checkTarget(ctx, appends, emptied)
	case emptied && !appends && !k.Saved: // The engine notices this where rows are appended.
		k.beginAgain(ctx, TableEmptied)
	}
	if k.open.Place != nil {
		place = *k.open.Place
	}
	return place, err
}

// load fails if a position is pending in the file, unless that may be one of the step's own parts.
func (k *Keeper[P]) load(ctx context.Context, state runner.State, hasParts bool) error {
	left, err := json.Marshal(&k.inherited) // The reader gets a copy of its own to change.
	revision := int64(0)
	if !k.inStore {
		err = k.InLog(ctx, func(log inputlog.Log) error {
			view, err := log.View(ctx)
			if err == nil && view.Pending && !hasParts {
				err = runner.ErrOvertaken
			}
			if err == nil {
				left, err = join[P](view.Position, view.Parts)
			}
			revision = view.Revision
			return err
		})
	}
	if err != nil {
		return err
	}
	if state == nil {
		k.open, err = decode[P](left)
		k.open.Revision, k.loaded = revision, left
		return err
	}
	k.open, err = decode[P](state)
	if err == nil && k.open.Revision != revision {
		return runner.ErrOvertaken
	}
	return err
}

func (k *Keeper[P]) beginAgain(ctx context.Context, because string) {
	runner.Note(ctx, because+", so it reads from the beginning again")
	if k.open.Place != nil {
		k.Forgotten = *k.open.Place
	}
	k.open = mark[P]{Target: ledger.Digest(k.Ends.Target), Revision: k.open.Revision}
}

// checkTarget makes sure that the place which the last run left holds for this one.
// Where items overwrite each other, reading again does no harm. Elsewhere the user is asked.
func (k *Keeper[P]) checkTarget(ctx context.Context, appends, emptied bool) (err error) {
	const moved = "the step has another target than in its last run"
	was, now := k.open.Target, ledger.Digest(k.Ends.Target)
	mayRepeat := !appends || inherit.Restarted(ctx)
	again := "; read from the beginning with restartFrom: " + runner.StepFrom(ctx).Name
	k.open.Target = now
	switch {
	case k.open.Place == nil && appends && k.Ends.Used != nil:
		return k.checkUnused(ctx)
	case k.open.Place == nil:
	case was != now && mayRepeat:
		k.beginAgain(ctx, moved)
	case was != now:
		k.open.Filled = false
		return inherit.Confirm(ctx, runner.ReasonDefinitionChanged, moved+"; undo that"+again+"; if it is enough to write what is new", was+now)
	case !emptied || k.open.Drained:
	case mayRepeat:
		k.beginAgain(ctx, TableEmptied)
	default:
		k.open.Drained = true
		return inherit.ConfirmOnce(ctx, runner.ReasonCheckpointLost, TableEmptied+again+"; if another program takes the rows out", "drained")
	}
	return nil
}

// checkUnused asks before a step without a place appends to what may be its own output.
// An edit of its writers or of the job's name leaves the place behind, as does moving a table.
func (k *Keeper[P]) checkUnused(ctx context.Context) error {
	used, err := k.Ends.Used(ctx)
	if used == "" || err != nil {
		return err
	}
	return inherit.ConfirmOnce(ctx, runner.ReasonCheckpointLost, "the step finds no position, though "+used+", so it could write items twice; "+
		"if the job's name or the step's writers were edited, undo that; if what it would read is not there yet", k.Ends.Source+k.open.Target)
}

// State returns the reader's state at a place.
func (k *Keeper[P]) State(place P) (runner.State, error) {
	k.Saved, k.open.Place = true, &place
	return json.Marshal(&k.open)
}

// Enter implements [runner.InputLog].
func (k *Keeper[P]) Enter(ctx context.Context, state, handover runner.State) (published bool, _ error) {
	last, err := decode[P](state)
	if err != nil {
		return false, err
	}
	return k.EnterAt(ctx, last.Revision, state, handover)
}

// Landed is for [runner.Archiver.Archive]. It returns the place up to which everything has landed, which the source may now be told.
func (k *Keeper[P]) Landed(ctx context.Context, state runner.State) (place P, _ error) {
	last, err := decode[P](state)
	if last.Place != nil {
		place = *last.Place
	}
	if err != nil {
		return place, err
	}
	return place, k.PublishedAt(ctx, last.Revision)
}
