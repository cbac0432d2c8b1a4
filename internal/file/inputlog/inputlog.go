// Package inputlog keeps a reader's position in a file, for a step that has no store. It is the work of a
// [runner.InputLog] whose runs each go on from the one before.
//
// Runs do not hold each other up. Each enters its position when it is about to publish, and only the first of those
// that began from one revision may. The position counts once the output is published, by that run or by the next.
//
// The parts of a step enter their shares one by one. A part is overtaken only by the same part of another run, or by a whole step.
package inputlog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/inherit"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/storage"
)

// maxPublished is how many runs may follow one that is yet to hear that its output was published.
const maxPublished, maxPublishedOfPart = 200, 10

// Log is the running step's part of a file.
type Log struct{ storage.Place }

// At returns the log in the file that a reader's options name.
func At(ctx context.Context, env connector.Env, seen *options.SeenFile) (log Log, err error) {
	if seen == nil {
		return log, errors.New("the step writes to no database, so name a file for its position here")
	}
	log.Backend, err = env.Storage(seen.Connection)
	if err == nil {
		log.Name, err = env.Name(ctx, log.Backend, seen.File)
	}
	return log, err
}

// job is what the file holds for each job, by its namespace and name.
type job struct {
	Owners inherit.Owners    `json:"owners"`
	Steps  map[string]*entry `json:"steps"`
}

// entry is a step's. Its revision counts all that was entered, by its parts too.
type entry struct {
	track
	// Whole is the revision at which a position was last entered for the whole step.
	Whole int64 `json:"whole,omitempty"`
	// Parts have the positions to which they have come since then, and the revisions at which they entered them.
	Parts map[string]*track `json:"parts,omitempty"`
}

type track struct {
	Revision int64        `json:"revision"`
	Position runner.State `json:"position,omitempty"`
	Pending  *pending     `json:"pending,omitempty"`
	// Published holds the tokens of the latest runs.
	Published []string `json:"published,omitempty"`
}

func partOf(ctx context.Context) string { return runner.ClaimFrom(ctx).Key.Partition }

// bearingOn returns the tracks that a part goes on from, or without one the whole step. The step's own is the first.
func (e *entry) bearingOn(part string) []*track {
	tracks := []*track{&e.track}
	for _, name := range slices.Sorted(maps.Keys(e.Parts)) {
		if part == "" || part == name {
			tracks = append(tracks, e.Parts[name])
		}
	}
	return tracks
}

func (e *entry) revisionOf(part string) int64 {
	if part == "" {
		return e.Revision
	}
	return max(1, e.Whole, cmp.Or(e.Parts[part], &track{}).Revision)
}

// moveWhole takes a position that covers those of the parts.
func (e *entry) moveWhole(position runner.State) {
	e.Position = position
	for _, part := range e.Parts {
		part.Position = nil
	}
}

// pending is a run that has entered its position, and may not have published.
type pending struct {
	Token    string       `json:"token"`
	Position runner.State `json:"position"`
	Handover runner.State `json:"handover"`
}

func tokenOf(ctx context.Context, revision int64) string {
	return fmt.Sprint(runner.ClaimFrom(ctx).Key.Hash(), "-", revision)
}

func (l Log) update(ctx context.Context, change func(*entry) error) error {
	key := runner.ClaimFrom(ctx).Key
	name := key.Namespace + "/" + key.Job
	err := l.Update(ctx, func(old []byte) ([]byte, error) {
		jobs := map[string]job{}
		if len(old) > 0 && (json.Unmarshal(old, &jobs) != nil || jobs == nil) {
			return nil, fmt.Errorf("%s does not hold a reader's position; put it back, or delete it to read everything again", l.Name)
		}
		own := jobs[name]
		if own.Owners == nil || own.Steps == nil {
			own = job{inherit.Owners{}, map[string]*entry{}}
			jobs[name] = own
		}
		step, err := own.Owners.Take(ctx, func(step string) (bool, error) { return own.Steps[step] != nil, nil })
		if err != nil {
			return nil, err
		}
		if own.Steps[step] == nil {
			own.Steps[step] = &entry{track: track{Revision: 1}}
		}
		if err := change(own.Steps[step]); err != nil {
			return nil, err
		}
		return json.Marshal(jobs)
	})
	if errors.Is(err, storage.ErrReplaced) { // Many parts may be at it.
		return runner.Transient(err)
	}
	return err
}

// View is what a log holds for the running step or part.
type View struct {
	// Position is nil at first. Parts are those to which parts have come from there.
	Position runner.State
	Parts    []runner.State
	// Revision is never zero.
	Revision int64
	// Pending is set if a run has entered another position since [Log.CatchUp].
	Pending bool
}

// View reads the log.
func (l Log) View(ctx context.Context) (view View, err error) {
	err = l.update(ctx, func(e *entry) error {
		view = View{Position: e.Position, Revision: e.revisionOf(partOf(ctx))}
		for i, t := range e.bearingOn(partOf(ctx)) {
			view.Pending = view.Pending || t.Pending != nil
			if i > 0 && t.Position != nil {
				view.Parts = append(view.Parts, t.Position)
			}
		}
		return nil
	})
	return view, err
}

// Load is [Log.View] for a step that never has parts. It returns [runner.ErrOvertaken] if a position is pending.
func (l Log) Load(ctx context.Context) (position runner.State, revision int64, err error) {
	view, err := l.View(ctx)
	if err == nil && view.Pending {
		err = runner.ErrOvertaken
	}
	return view.Position, view.Revision, err
}

// Replace sets a position that comes with no output, unless another is pending or has been entered since a revision.
func (l Log) Replace(ctx context.Context, revision int64, position runner.State) error {
	return l.update(ctx, func(e *entry) error {
		if e.Revision != revision || slices.ContainsFunc(e.bearingOn(""), func(t *track) bool { return t.Pending != nil }) {
			return runner.ErrOvertaken
		}
		e.Revision++
		e.Whole = e.Revision
		e.moveWhole(position)
		return nil
	})
}

// Enter is [runner.InputLog.Enter] for a run that began from a revision.
func (l Log) Enter(ctx context.Context, revision int64, position, handover runner.State) (published bool, err error) {
	token, part := tokenOf(ctx, revision), partOf(ctx)
	err = l.update(ctx, func(e *entry) error {
		own := &e.track
		if part != "" {
			own = cmp.Or(e.Parts[part], &track{})
		}
		published = slices.Contains(own.Published, token)
		if published || own.Pending != nil && own.Pending.Token == token {
			return nil
		} else if e.revisionOf(part) != revision {
			return runner.ErrOvertaken
		}
		e.Revision++
		own.Revision, own.Pending = e.Revision, &pending{token, position, handover}
		switch {
		case part == "":
			e.Whole = e.Revision
		case e.Parts == nil:
			e.Parts = map[string]*track{part: own}
		default:
			e.Parts[part] = own
		}
		return nil
	})
	return published, err
}

// Published follows Enter, once the output is published.
func (l Log) Published(ctx context.Context, revision int64) error {
	return l.end(ctx, tokenOf(ctx, revision), true)
}

func (l Log) end(ctx context.Context, token string, published bool) error {
	return l.update(ctx, func(e *entry) error {
		for i, t := range e.bearingOn(partOf(ctx)) {
			if t.Pending == nil || t.Pending.Token != token {
				continue
			}
			kept := maxPublishedOfPart
			if published && i == 0 {
				kept = maxPublished
				e.moveWhole(t.Pending.Position)
			}
			if published {
				t.Position, t.Published = t.Pending.Position, append(t.Published[max(0, len(t.Published)-kept):], token)
			}
			t.Pending = nil
		}
		return nil
	})
}

// CatchUp is [runner.InputLog.CatchUp].
func (l Log) CatchUp(ctx context.Context, publish func(runner.State) (lost bool, err error), discard func(runner.State)) error {
	var tracks []*track
	if err := l.update(ctx, func(e *entry) error { tracks = e.bearingOn(partOf(ctx)); return nil }); err != nil {
		return err
	}
	for _, t := range tracks {
		if t.Pending == nil {
			continue
		}
		lost, err := publish(t.Pending.Handover)
		if err == nil {
			err = l.end(ctx, t.Pending.Token, !lost)
		}
		if err != nil {
			return err
		}
		discard(t.Pending.Handover)
	}
	return nil
}
