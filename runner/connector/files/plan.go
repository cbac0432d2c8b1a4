package files

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/storage"
)

// plan is an operation whose files are all known before one is touched.
type plan struct {
	path    storage.Path
	changes []change
	apply   func(ctx context.Context, from, to string) error
	message string
}

// change is one file and, unless it is to be deleted, its destination.
type change struct{ from, to storage.File }

func (c change) stillApplies(volumes storage.Volumes) bool {
	return volumes.Unchanged(c.from) && (c.to.Name == "" || volumes.Unchanged(c.to))
}

type planner struct {
	connector.Env
	// begun says that the operation may have been done, without a commit to show for it.
	begun bool
}

func (p planner) plan(ctx context.Context, operation options.FileOperation) (*plan, error) {
	switch {
	case operation.Move != nil:
		return p.move(ctx, *operation.Move)
	case operation.Copy != nil:
		return p.copy(ctx, *operation.Copy)
	case operation.Delete != "":
		return p.delete(ctx, operation.Delete)
	}
	return nil, errors.New("set one of delete, move and copy")
}

func (p planner) delete(ctx context.Context, pattern options.Path) (*plan, error) {
	path, err := p.Path(ctx, pattern)
	if err != nil {
		return nil, err
	}
	files, err := p.Volumes.Glob(ctx, path)
	if err != nil {
		return nil, err
	}
	remove := func(ctx context.Context, name, _ string) error { return p.Volumes.Remove(ctx, name) }
	planned := &plan{path: path, apply: remove, message: "deleted files"}
	for _, file := range files {
		planned.changes = append(planned.changes, change{from: file})
	}
	return planned, nil
}

func (p planner) copy(ctx context.Context, o options.Transfer) (*plan, error) {
	from, _, changes, err := p.transfer(ctx, o)
	if err != nil {
		return nil, err
	}
	if len(changes) == 0 && !from.IsPattern() {
		return nil, fmt.Errorf("cannot copy %s: there is no such file", from)
	}
	return &plan{from, changes, p.Volumes.Copy, "copied files"}, nil
}

func (p planner) move(ctx context.Context, o options.Transfer) (*plan, error) {
	from, to, changes, err := p.transfer(ctx, o)
	if err != nil {
		return nil, err
	}
	if len(changes) == 0 && !from.IsPattern() {
		// A file at the destination alone proves nothing: it may be yesterday's.
		target, err := p.targetOf(from.String(), to)
		if err != nil || !p.begun || p.Volumes.Look(target).Info == nil {
			return nil, errors.Join(fmt.Errorf("cannot move %s: there is no such file", from), err)
		}
	}
	return &plan{from, changes, p.Volumes.Move, "moved files"}, nil
}

func (p planner) transfer(ctx context.Context, o options.Transfer) (from, to storage.Path, changes []change, err error) {
	if from, err = p.Path(ctx, o.From); err != nil {
		return nil, nil, nil, err
	}
	if to, err = p.Path(ctx, o.To); err != nil {
		return nil, nil, nil, err
	}
	changes, err = p.pair(ctx, from, to)
	return from, to, changes, err
}

func (p planner) pair(ctx context.Context, from, to storage.Path) (changes []change, err error) {
	if to.IsPattern() {
		return nil, fmt.Errorf("the destination %s cannot be a pattern; name a directory, with a final slash", to)
	}
	files, err := p.Volumes.Glob(ctx, from)
	if err != nil {
		return nil, err
	}
	sources := map[string]string{}
	for _, file := range files {
		target, err := p.targetOf(file.Name, to)
		if err != nil {
			return nil, err
		}
		if from.IsPattern() && p.Volumes.OnDisk(file.Name) == p.Volumes.OnDisk(target) {
			continue // The pattern also matches what has arrived.
		}
		if other, taken := sources[target]; taken {
			return nil, fmt.Errorf("both %s and %s would become %s; a directory needs a final slash, and its files different names", other, file.Name, target)
		}
		sources[target], changes = file.Name, append(changes, change{file, p.Volumes.Look(target)})
	}
	return changes, nil
}

func (p planner) targetOf(source string, to storage.Path) (string, error) {
	if to.IsDirectory() {
		to = append(slices.Clip(to), storage.Part{Text: filepath.Base(source), Inserted: true})
	}
	return p.Volumes.Resolve(to)
}
