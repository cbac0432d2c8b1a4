package bookmark

import (
	"context"
	"fmt"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/file/inputlog"
	"github.com/tranche-dev/tranche/internal/inherit"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
)

// TableEmptied says why a position may no longer hold.
const TableEmptied = "the step has written to a table or topic that is now empty"

// Heir is the part of a [Keeper] that does not depend on the form of the position: where that is kept, and what has become of the targets.
type Heir struct {
	Ends connector.Ends
	// Saved is to be set once a state is taken. That allows for an emptied target, so opening it must not begin again.
	Saved bool

	seen *options.SeenFile
	env  connector.Env
	// Survey sets these, in a step that has a store. wrote says that this visit has written rows, and empty that a target has none.
	inStore, wrote, empty bool
}

// NewHeir returns one. In a step that has no [runner.Store] it needs seen.
func NewHeir(seen *options.SeenFile, ends connector.Ends, env connector.Env) Heir {
	return Heir{Ends: ends, seen: seen, env: env}
}

// Inherits implements [runner.Heir].
func (*Heir) Inherits() bool { return true }

// Survey is for [runner.Heir.Inherit]. It looks at the targets, and reports whether the visit that the step took over from has written any.
func (h *Heir) Survey(ctx context.Context) (filled bool, err error) {
	if h.Ends.Empty != nil && !isPart(ctx) {
		h.empty, err = h.Ends.Empty(ctx)
	}
	filled, h.wrote = inherit.Written(ctx)
	h.inStore, h.Saved = true, false
	return filled, err
}

// Emptied reports whether a target has lost its rows, given whether earlier runs have written any.
func (h *Heir) Emptied(filled bool) bool { return h.empty && (filled || h.wrote) }

// InStore reports whether the place commits with each chunk. If not, a run without items should be a [runner.Idler], to write no file.
func (h *Heir) InStore() bool { return h.inStore }

// InLog works on the file that holds the position of a step without a store.
func (h *Heir) InLog(ctx context.Context, work func(inputlog.Log) error) error {
	log, err := inputlog.At(ctx, h.env, h.seen)
	if err != nil {
		return fmt.Errorf("seen: %w", err)
	}
	return work(log)
}

// CatchUp implements [runner.InputLog].
func (h *Heir) CatchUp(ctx context.Context, publish func(runner.State) (bool, error), discard func(runner.State)) error {
	return h.InLog(ctx, func(log inputlog.Log) error { return log.CatchUp(ctx, publish, discard) })
}

// EnterAt is for [runner.InputLog.Enter], with the revision of the file from which the run took its position.
func (h *Heir) EnterAt(ctx context.Context, revision int64, position, handover runner.State) (published bool, _ error) {
	err := h.InLog(ctx, func(log inputlog.Log) (err error) {
		published, err = log.Enter(ctx, revision, position, handover)
		return err
	})
	return published, err
}

// PublishedAt is for [runner.Archiver.Archive]. A run that took no position from the file has the revision zero.
func (h *Heir) PublishedAt(ctx context.Context, revision int64) error {
	if revision == 0 {
		return nil
	}
	return h.InLog(ctx, func(log inputlog.Log) error { return log.Published(ctx, revision) })
}
