// Package files is the tasklet that deletes, moves and copies files.
package files

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/storage"
)

const stateVersion = 1

// Tasklet does one operation a call, and is a [runner.Stream]. Any one of them
// can be repeated after a crash, but not after a later one has used its files.
type Tasklet struct {
	operations []options.FileOperation
	env        connector.Env
	state      state
}

type state struct {
	Version int `json:"version"`
	Done    int `json:"done"`
}

// NewTasklet returns a tasklet that does the operations in order.
func NewTasklet(operations []options.FileOperation, env connector.Env) *Tasklet {
	return &Tasklet{operations: operations, env: env}
}

// Open implements [runner.Stream].
func (t *Tasklet) Open(_ context.Context, from runner.State) error {
	t.state = state{Version: stateVersion}
	if from != nil && (json.Unmarshal(from, &t.state) != nil || t.state.Version != stateVersion) {
		return fmt.Errorf("the checkpoint of these file operations is not in format %d; set restartFrom to this step", stateVersion)
	}
	return nil
}

// Save implements [runner.Stream].
func (t *Tasklet) Save(context.Context) (runner.State, error) { return json.Marshal(t.state) }

// Close implements [runner.Stream].
func (*Tasklet) Close() error { return nil }

// Run implements [runner.Tasklet].
func (t *Tasklet) Run(ctx context.Context) (done bool, err error) {
	if next := t.state.Done; next < len(t.operations) {
		if err := t.do(ctx, t.operations[next]); err != nil {
			return false, fmt.Errorf("files[%d]: %w", next, err)
		}
		t.state.Done++
	}
	return t.state.Done >= len(t.operations), nil
}

func (t *Tasklet) do(ctx context.Context, operation options.FileOperation) error {
	switch {
	case operation.Move != nil:
		return t.move(ctx, *operation.Move)
	case operation.Copy != nil:
		return t.copy(ctx, *operation.Copy)
	case operation.Delete != "":
		return t.delete(ctx, operation.Delete)
	}
	return errors.New("set one of delete, move and copy")
}

func (t *Tasklet) delete(ctx context.Context, pattern options.Path) error {
	path, err := t.env.Path(ctx, pattern)
	if err != nil {
		return err
	}
	names, err := t.env.Volumes.Glob(ctx, path)
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := t.env.Volumes.Remove(ctx, name); err != nil {
			return err
		}
	}
	runner.Logger(ctx).InfoContext(ctx, "deleted files", "path", path.String(), "count", len(names))
	return nil
}

func (t *Tasklet) copy(ctx context.Context, o options.Transfer) error {
	transfer, err := t.plan(ctx, o)
	if err != nil {
		return err
	}
	if transfer.lacksSource() {
		return fmt.Errorf("cannot copy %s: there is no such file", transfer.from)
	}
	return transfer.each(ctx, "copied files", t.env.Volumes.Copy)
}

func (t *Tasklet) move(ctx context.Context, o options.Transfer) error {
	transfer, err := t.plan(ctx, o)
	if err != nil {
		return err
	}
	if !transfer.lacksSource() {
		return transfer.each(ctx, "moved files", t.env.Volumes.Move)
	}
	// This is what a crash between the move and its commit leaves.
	target, err := t.targetOf(transfer.from.String(), transfer.to)
	if err != nil {
		return err
	}
	if moved, err := t.env.Volumes.Glob(ctx, exactly(target)); err != nil || len(moved) == 0 {
		return errors.Join(fmt.Errorf("cannot move %s: there is no such file", transfer.from), err)
	}
	runner.Logger(ctx).WarnContext(ctx, "the file was moved before", "from", transfer.from.String(), "to", target)
	return nil
}

// transfer is a move or copy whose files are all known before one is touched.
type transfer struct {
	from, to storage.Path
	pairs    []pair
}

type pair struct{ from, to string }

func (t *Tasklet) plan(ctx context.Context, o options.Transfer) (planned transfer, err error) {
	if planned.from, err = t.env.Path(ctx, o.From); err != nil {
		return planned, err
	}
	if planned.to, err = t.env.Path(ctx, o.To); err != nil {
		return planned, err
	}
	names, err := t.env.Volumes.Glob(ctx, planned.from)
	if err != nil {
		return planned, err
	}
	sources := map[string]string{}
	for _, name := range names {
		target, err := t.targetOf(name, planned.to)
		if err != nil {
			return planned, err
		}
		if planned.from.IsPattern() && t.env.Volumes.OnDisk(name) == t.env.Volumes.OnDisk(target) {
			continue // The pattern also matches what has arrived.
		}
		if other, taken := sources[target]; taken {
			return planned, fmt.Errorf("both %s and %s would become %s; a directory needs a final slash, and its files different names", other, name, target)
		}
		sources[target], planned.pairs = name, append(planned.pairs, pair{name, target})
	}
	return planned, nil
}

func (t *Tasklet) targetOf(source string, to storage.Path) (string, error) {
	if to.IsDirectory() {
		to = append(slices.Clip(to), storage.Part{Text: filepath.Base(source), Inserted: true})
	}
	return t.env.Volumes.Resolve(to)
}

// lacksSource reports whether one named file is missing. A pattern may match none.
func (t transfer) lacksSource() bool { return len(t.pairs) == 0 && !t.from.IsPattern() }

func (t transfer) each(ctx context.Context, message string, do func(ctx context.Context, from, to string) error) error {
	for _, pair := range t.pairs {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := do(ctx, pair.from, pair.to); err != nil {
			return err
		}
	}
	runner.Logger(ctx).InfoContext(ctx, message, "from", t.from.String(), "to", t.to.String(), "count", len(t.pairs))
	return nil
}

// exactly returns a path that matches only name.
func exactly(name string) storage.Path { return storage.Path{{Text: name, Inserted: true}} }
