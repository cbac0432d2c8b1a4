// Package inputlog keeps a reader's position in a file, for a step that has no store. It is the work of a
// [runner.InputLog] whose runs each go on from the one before.
//
// Runs do not hold each other up. Each enters its position when it is about to publish, and only the first of those
// that began from one revision may. The position counts once the output is published, by that run or by the next.
package inputlog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/inherit"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/storage"
)

// maxPublished is how many runs may follow one that is yet to hear that its output was published.
const maxPublished = 200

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

type entry struct {
	Revision int64        `json:"revision"`
	Position runner.State `json:"position,omitempty"`
	Pending  *pending     `json:"pending,omitempty"`
	// Published holds the tokens of the latest runs.
	Published []string `json:"published,omitempty"`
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
	return l.Update(ctx, func(old []byte) ([]byte, error) {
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
			own.Steps[step] = &entry{Revision: 1}
		}
		if err := change(own.Steps[step]); err != nil {
			return nil, err
		}
		return json.Marshal(jobs)
	})
}

// Load returns the position, which is nil at first, and its revision, which is never zero.
// It returns [runner.ErrOvertaken] if a run has entered another since [Log.CatchUp].
func (l Log) Load(ctx context.Context) (position runner.State, revision int64, err error) {
	err = l.update(ctx, func(e *entry) error {
		if e.Pending != nil {
			return runner.ErrOvertaken
		}
		position, revision = e.Position, e.Revision
		return nil
	})
	return position, revision, err
}

// Enter is [runner.InputLog.Enter] for a run that began from a revision.
func (l Log) Enter(ctx context.Context, revision int64, position, handover runner.State) (published bool, err error) {
	token := tokenOf(ctx, revision)
	err = l.update(ctx, func(e *entry) error {
		published = slices.Contains(e.Published, token)
		switch {
		case published, e.Pending != nil && e.Pending.Token == token:
		case e.Revision != revision:
			return runner.ErrOvertaken
		default:
			e.Revision++
			e.Pending = &pending{token, position, handover}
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
		if e.Pending == nil || e.Pending.Token != token {
			return nil
		}
		if published {
			e.Position, e.Published = e.Pending.Position, append(e.Published[max(0, len(e.Published)-maxPublished):], token)
		}
		e.Pending = nil
		return nil
	})
}

// CatchUp is [runner.InputLog.CatchUp].
func (l Log) CatchUp(ctx context.Context, publish func(runner.State) (lost bool, err error), discard func(runner.State)) error {
	var left *pending
	if err := l.update(ctx, func(e *entry) error { left = e.Pending; return nil }); err != nil || left == nil {
		return err
	}
	lost, err := publish(left.Handover)
	if err == nil {
		err = l.end(ctx, left.Token, !lost)
	}
	if err == nil {
		discard(left.Handover)
	}
	return err
}
