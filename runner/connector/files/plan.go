package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/file/runfiles"
	"github.com/tranche-dev/tranche/internal/filenotes"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/storage"
)

// plan is an operation whose files are all known before one is touched.
type plan struct {
	path    storage.Path
	changes []change
	apply   action
	message string
	// copied is the pattern of a copy's sources.
	copied storage.Pattern
}

// noteCopied keeps later operations from taking away a file that came too late to be copied.
func (p *plan) noteCopied(ctx context.Context) {
	if p.copied == "" {
		return
	}
	versions := make([]runfiles.Version, len(p.changes))
	for i, change := range p.changes {
		versions[i] = change.from.version()
	}
	runfiles.NoteCopied(ctx, p.copied, versions)
}

// withoutUnread leaves out the files that a step of the run was meant to read and has not, as they came or changed too late.
func (p planner) withoutUnread(ctx context.Context, changes []change) (read []change, err error) {
	for _, change := range changes {
		version := change.from.version()
		if step, unread := p.run.Unread(version); unread {
			runner.Logger(ctx).WarnContext(ctx, "a file stays, as it came or changed after its pattern was read",
				"file", version.Name, "reader", step)
			continue
		}
		if err := p.run.CheckReadByAll(version); err != nil {
			return nil, err
		}
		read = append(read, change)
	}
	return read, nil
}

// change is one file and, unless it is to be deleted, its destination.
type change struct{ from, to observed }

// observed is a place and what was there when the plan was made.
type observed struct {
	storage.Place
	file storage.File
}

func look(ctx context.Context, place storage.Place) observed {
	file, _ := place.Look(ctx, place.Name) // Whoever uses the file reports why there is none.
	return observed{place, file}
}

func (s observed) version() runfiles.Version {
	return runfiles.Version{Place: s.Place, Stamp: s.file.ShortStamp()}
}

func (s observed) unchanged(ctx context.Context) bool {
	return s.Backend == nil || s.file.Same(look(ctx, s.Place).file)
}

type planner struct {
	connector.Env
	// begun says that the operation may have been done, without a commit to show for it.
	begun bool
	// index is the operation's place in its step, and shared says that others there also have destinations.
	index  int
	shared bool
	// source and destination are where the operation's paths lead.
	source, destination storage.Backend
	run                 runfiles.Notes
}

// connect finds where an operation's paths lead.
func (p planner) connect(operation options.FileOperation) (_ planner, err error) {
	p.source, err = p.Storage(operation.Connection)
	if err != nil {
		return p, err
	}
	if transfer := cmp.Or(operation.Move, operation.Copy); transfer != nil {
		to := cmp.Or(transfer.ToConnection, operation.Connection)
		if transfer.ToVolume {
			to = transfer.ToConnection
		}
		p.destination, err = p.Storage(to)
	}
	return p, err
}

func (p planner) plan(ctx context.Context, operation options.FileOperation) (_ *plan, err error) {
	p.run = runfiles.From(ctx)
	p, err = p.connect(operation)
	if err != nil {
		return nil, err
	}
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

func (p planner) listed(file storage.File) observed {
	return observed{storage.Place{Backend: p.source, Name: file.Name}, file}
}

func (p planner) delete(ctx context.Context, pattern options.Path) (*plan, error) {
	from, err := p.Path(ctx, pattern)
	if err != nil {
		return nil, err
	}
	files, err := p.source.Glob(ctx, from)
	if err != nil {
		return nil, err
	}
	remove := func(ctx context.Context, file, _ storage.Place) error { return file.Remove(ctx, file.Name) }
	planned := &plan{path: from, apply: remove, message: "deleted files"}
	for _, file := range files {
		planned.changes = append(planned.changes, change{from: p.listed(file)})
	}
	planned.changes, err = p.withoutUnread(ctx, planned.changes)
	return planned, err
}

func (p planner) copy(ctx context.Context, o options.Transfer) (*plan, error) {
	from, _, changes, err := p.transfer(ctx, o)
	if err != nil {
		return nil, err
	}
	if len(changes) == 0 && !from.IsPattern() {
		return nil, fmt.Errorf("cannot copy %s: there is no such file", from)
	}
	pattern, err := from.Under(storage.Place{Backend: p.source, Name: path.Clean(from.Folder())}.Address())
	if err != nil {
		return nil, err
	}
	return &plan{from, changes, p.copier(ctx), "copied files", pattern}, cmp.Or(p.checkCount(from, changes, false), p.reserve(ctx, changes))
}

func (p planner) move(ctx context.Context, o options.Transfer) (*plan, error) {
	from, to, changes, err := p.transfer(ctx, o)
	if err != nil {
		return nil, err
	}
	if len(changes) == 0 && !from.IsPattern() {
		// A file at the destination alone proves nothing: it may be yesterday's.
		target, err := p.targetOf(from.String(), to)
		if err != nil || !p.begun || !p.arrived(ctx, target) {
			return nil, errors.Join(fmt.Errorf("cannot move %s: there is no such file", from), err)
		}
	}
	changes, err = p.withoutUnread(ctx, changes)
	if err != nil {
		return nil, err
	}
	planned := &plan{path: from, changes: changes, apply: p.mover(ctx), message: "moved files"}
	return planned, cmp.Or(p.checkCount(from, changes, true), p.reserve(ctx, changes))
}

// reserve refuses destinations that another step of the run writes, and keeps other steps from the rest.
func (p planner) reserve(ctx context.Context, changes []change) error {
	places, placed := make([]storage.Place, len(changes)), make([]string, len(changes))
	for i, change := range changes {
		places[i], placed[i] = change.to.Place, placedKey(ctx, p.index, change.to.Place)
		if change.to.file.Name == "" {
			continue
		}
		if err := cmp.Or(p.run.CheckReplaceable(change.to.Place), p.checkEarlier(ctx, change.to.Place)); err != nil {
			return err
		}
	}
	if err := holdDestinations(ctx, nil, changes); err != nil {
		return err
	}
	runfiles.NoteWritten(ctx, places...)
	if p.shared && len(placed) > 0 {
		filenotes.From(ctx).Note(placedTopic, placed...)
	}
	return nil
}

// placedTopic notes the destinations of each operation.
const placedTopic = "placed"

func placedKey(ctx context.Context, operation int, to storage.Place) string {
	return fmt.Sprint(runner.ClaimFrom(ctx).Key.Hash(), " ", operation, " ", to.RealAddress())
}

// checkEarlier refuses to replace a file that an earlier operation of the step has put there.
func (p planner) checkEarlier(ctx context.Context, existing storage.Place) error {
	if p.run.Has(placedTopic, placedKey(ctx, p.index, existing)) {
		return nil // This one is being repeated.
	}
	for earlier := range p.index {
		if p.run.Has(placedTopic, placedKey(ctx, earlier, existing)) {
			return fmt.Errorf("files[%d] has written %s, and this operation would replace it; give each its own path",
				earlier, existing.Name)
		}
	}
	return nil
}

// holdDestinations holds them for one part's tasklet, or with nil for the running step.
func holdDestinations(ctx context.Context, by *Tasklet, changes []change) error {
	if len(changes) == 0 {
		return nil
	}
	addresses, covered := make([]string, len(changes)), map[string]bool{}
	for i, change := range changes {
		addresses[i] = change.to.RealAddress()
		covered[addresses[i]] = true
	}
	hold := filenotes.Hold{By: by, Address: addresses[0], Others: addresses[1:], Covers: func(other string) bool { return covered[other] }}
	if rival, refused := filenotes.From(ctx).Hold(hold); refused {
		return fmt.Errorf("step %q also writes %s, and one would replace the other's file; give each its own path",
			rival.Step, rival.Address)
	}
	return nil
}

func (p planner) transfer(ctx context.Context, o options.Transfer) (from, to storage.Path, changes []change, err error) {
	from, err = p.Path(ctx, o.From)
	if err != nil {
		return nil, nil, nil, err
	}
	to, err = p.Path(ctx, o.To)
	if err != nil {
		return nil, nil, nil, err
	}
	changes, err = p.pair(ctx, from, to)
	return from, to, changes, err
}

func (p planner) pair(ctx context.Context, from, to storage.Path) (changes []change, err error) {
	if to.IsPattern() {
		return nil, fmt.Errorf("the destination %s cannot be a pattern; name a directory, with a final slash", to)
	}
	files, err := p.source.Glob(ctx, from)
	if err != nil {
		return nil, err
	}
	sources := map[string]string{}
	for _, file := range files {
		target, err := p.targetOf(file.Name, to)
		if err != nil {
			return nil, err
		}
		if from.IsPattern() && p.listed(file).Is(target) {
			continue // The pattern also matches what has arrived.
		}
		if other, taken := sources[target.Name]; taken {
			return nil, fmt.Errorf("both %s and %s would become %s; a directory needs a final slash, and its files different names",
				other, file.Name, target.Name)
		}
		sources[target.Name], changes = file.Name, append(changes, change{p.listed(file), look(ctx, target)})
	}
	return changes, nil
}

func (p planner) targetOf(source string, to storage.Path) (storage.Place, error) {
	if to.IsDirectory() {
		to = append(slices.Clip(to), storage.Part{Text: filepath.Base(source), Inserted: true})
	}
	name, err := p.destination.Resolve(to)
	return storage.Place{Backend: p.destination, Name: name}, err
}
