package format

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/storage"
)

// maxDropped is how many files of a drop folder one run takes.
const maxDropped = 2000

// dropDetail is what a drop folder adds to a list of files.
type dropDetail struct {
	// Folder holds the files, and Archive is where they go. Both are settled
	// with the list, as their paths may hold the date.
	Folder  string `json:"folder,omitempty"`
	Archive string `json:"archive,omitempty"`
	// Left names the files that were read before and are yet to be moved, packed.
	Left       []byte   `json:"left,omitempty"`
	LeftStamps []uint32 `json:"leftStamps,omitempty"`
	// Filed says that the record of files seen is a file, at that revision.
	Filed    bool  `json:"filed,omitempty"`
	Revision int64 `json:"revision,omitempty"`
}

// folder is a drop folder at one instant.
type folder struct {
	estate
	pattern storage.Path
	archive string
	// fresh are the files to read, and read those that earlier runs have.
	fresh, read []storage.File
	young       int
}

// Inherits implements [runner.Heir].
func (r *Reader) Inherits() bool {
	return r.source.Files != nil && (r.source.Files.OnlyNew || r.source.Files.MoveTo != "")
}

// Inherit implements [runner.Heir].
func (r *Reader) Inherit(ctx context.Context, handed, last runner.State) (_ runner.State, err error) {
	var previous readerState
	held := estate{versioned: current}
	if err := errors.Join(load(handed, &held), load(last, &previous)); err != nil {
		return nil, err
	}
	if list := previous.List; list != nil {
		if err := list.restore(); err != nil {
			return nil, err
		}
		held.add(list)
		if held.Begun = previous.bookmark; list.Last != nil {
			held.Begun = bookmark{}
		}
	}
	if r.backend, err = r.env.Storage(r.source.Connection); err != nil {
		return nil, err
	}
	if r.inherited, err = r.survey(ctx, held); err != nil {
		return nil, err
	}
	return json.Marshal(r.inherited.estate)
}

// survey sorts the folder's files, and brings the record of them up to date.
func (r *Reader) survey(ctx context.Context, held estate) (f *folder, err error) {
	f = &folder{estate: held}
	files, err := r.dropped(ctx, f)
	if err != nil {
		return nil, err
	}
	seen, present := held.files(), map[int]bool{}
	byName := map[uint64][]int{}
	for i, file := range seen {
		byName[file.name] = append(byName[file.name], i)
	}
	o, now := r.source.Files, time.Now()
	for _, file := range files {
		versions := byName[xxhash.Sum64String(file.Name)]
		at := slices.IndexFunc(versions, func(i int) bool { return seen[i].stamp == stampOf(file) })
		switch {
		case file.Name == held.Begun.File:
			f.fresh = slices.Insert(f.fresh, 0, file)
			continue
		case at >= 0:
		case o.MinAge != "" && now.Sub(file.Modified) < o.MinAge.Or(0):
			f.young++
			continue
		case o.OnlyNew && len(versions) > 0:
			if at, err = r.recognize(ctx, file, seen, versions); err != nil {
				return nil, err
			}
		}
		if at < 0 {
			f.fresh = append(f.fresh, file)
		} else {
			f.read, present[versions[at]] = append(f.read, file), true
		}
	}
	if len(present) > maxPresent {
		return nil, fmt.Errorf("%s matches more than the limit of %d files that have been read; take them away, or set files.moveTo", f.pattern, maxPresent)
	}
	if o.OnlyNew {
		f.keep(seen, present, maxGone)
	} else {
		f.keep(seen, present, 0)
	}
	return f, nil
}

// recognize looks at the content of a file that was touched, restored or
// delivered again. It returns its place among the versions of its name, or -1.
func (r *Reader) recognize(ctx context.Context, file storage.File, seen []seenFile, versions []int) (int, error) {
	now, err := markOf(ctx, r.backend, file.Name, r.source, mark{})
	at := slices.IndexFunc(versions, func(i int) bool { return seen[i].sum == now.sum })
	if err != nil || at < 0 {
		return -1, err
	}
	runner.Logger(ctx).WarnContext(ctx, "a file is left out, as one with its name and content has been read", "file", file.Name)
	seen[versions[at]].stamp = now.stamp
	return at, nil
}

// dropped lists the folder, without what has been archived inside it.
func (r *Reader) dropped(ctx context.Context, f *folder) (_ []storage.File, err error) {
	if f.pattern, err = r.env.Path(ctx, r.source.Path); err != nil {
		return nil, err
	}
	files, err := r.backend.Glob(ctx, f.pattern)
	if err != nil || r.source.Files.MoveTo == "" {
		return files, err
	}
	if f.archive, err = r.env.Name(ctx, r.backend, r.source.Files.MoveTo); err != nil {
		return nil, err
	}
	// Earlier runs may have inserted other values, such as dates.
	fixed, _, inserts := strings.Cut(string(r.source.Files.MoveTo), "$(")
	if inserts {
		fixed, _ = path.Split(fixed)
	}
	home := f.pattern.Folder()
	if r.place(home).Is(r.place(f.archive)) {
		return nil, fmt.Errorf("files.moveTo is %s, where the files already are", f.archive)
	}
	if !r.within(home, fixed) || r.place(home).Is(r.place(fixed)) {
		fixed = f.archive
	}
	if !r.within(home, fixed) {
		return files, nil
	}
	return slices.DeleteFunc(files, func(file storage.File) bool { return r.within(fixed, file.Name) }), nil
}

func (r *Reader) place(name string) storage.Place {
	return storage.Place{Backend: r.backend, Name: path.Clean(name)}
}

// within reports whether name is dir, or lies below it.
func (r *Reader) within(dir, name string) bool {
	for name = path.Clean(name); !r.place(name).Is(r.place(dir)); name = path.Dir(name) {
		if name == path.Dir(name) {
			return false
		}
	}
	return true
}

// listDropped makes the list of a drop folder.
func (r *Reader) listDropped(ctx context.Context) (from bookmark, err error) {
	o, f, log := r.source.Files, r.inherited, runner.Logger(ctx)
	filed := f == nil && o.OnlyNew
	if f == nil {
		if f, err = r.surveyAlone(ctx); err != nil {
			return from, err
		}
	} else if o.Seen != nil {
		return from, errors.New("files.seen does nothing, as this step keeps its record in the database that it writes to; remove it")
	}
	switch {
	case len(f.fresh) > maxDropped && r.Inherits():
		log.WarnContext(ctx, "files are left for the next run", "taken", maxDropped, "left", len(f.fresh)-maxDropped)
		f.fresh = f.fresh[:maxDropped]
	case len(f.fresh) > 0:
	case o.IfNone == "Complete":
		log.InfoContext(ctx, "no file to read", "path", f.pattern.String(), "readBefore", len(f.read), "tooYoung", f.young)
	case len(f.read)+f.young > 0:
		return from, fmt.Errorf("no new file matches %s: %d read before, %d younger than minAge; if that is no failure, set files.ifNone to Complete",
			f.pattern, len(f.read), f.young)
	default:
		return from, fmt.Errorf("%w; if that is no failure, set files.ifNone to Complete", noMatch(f.pattern))
	}
	if r.list, err = newList(f.pattern, f.fresh); err != nil {
		return from, err
	}
	drop := &r.list.Drop
	if drop.Filed, drop.Revision = filed, f.Revision; f.archive != "" {
		var left []string
		for _, file := range f.read[:min(len(f.read), maxDropped)] {
			left, drop.LeftStamps = append(left, file.Name), append(drop.LeftStamps, stampOf(file))
		}
		drop.Folder, drop.Archive, drop.Left = f.pattern.Folder(), f.archive, pack(left)
	}
	switch {
	case f.Begun.File == "":
	case len(f.fresh) > 0 && f.fresh[0].Name == f.Begun.File:
		log.InfoContext(ctx, "continuing a file that another run began", "file", f.Begun.File, "line", f.Begun.Position.Lines+1)
		return f.Begun, nil
	default:
		log.WarnContext(ctx, "a file that another run began is gone; its first part stays loaded", "file", f.Begun.File, "lines", f.Begun.Position.Lines)
	}
	return from, nil
}

// surveyAlone is survey for a step that has no store. Writing a first record
// now shows whether that can be done, before anything is published.
func (r *Reader) surveyAlone(ctx context.Context) (*folder, error) {
	if !r.source.Files.OnlyNew {
		return r.survey(ctx, estate{})
	}
	held, err := r.loadSeen(ctx)
	if err != nil {
		return nil, err
	}
	f, err := r.survey(ctx, held)
	if err == nil && (held.versioned != current && len(f.fresh) > 0 || !bytes.Equal(held.Seen, f.Seen)) {
		err = r.saveSeen(ctx, f.estate)
	}
	return f, err
}

// checkUnrivalled refuses to resume with files that another run may have published since.
func (r *Reader) checkUnrivalled(ctx context.Context) error {
	if !r.list.Drop.Filed || !r.source.Files.OnlyNew {
		return nil
	}
	held, err := r.loadSeen(ctx)
	if err == nil && held.Revision != r.list.Drop.Revision {
		err = runner.WithReason(runner.ReasonInputChanged,
			errors.New("another run has read this folder since the step began; set restartFrom to the step to read what is still new"))
	}
	return err
}

// Idle implements [runner.Idler].
func (r *Reader) Idle() bool { return r.list != nil && len(r.list.names) == 0 }

// Archive implements [runner.Archiver].
func (r *Reader) Archive(ctx context.Context, state runner.State) (err error) {
	var saved readerState
	if err := load(state, &saved); err != nil || saved.List == nil || !r.Inherits() {
		return err
	}
	list := saved.List
	if r.backend, err = r.env.Storage(r.source.Connection); err != nil {
		return err
	}
	if err := list.restore(); err != nil {
		return err
	}
	if list.Drop.Filed {
		held, err := r.loadSeen(ctx)
		if err == nil && held.add(list) {
			held.Revision++
			err = r.saveSeen(ctx, held)
		}
		if err != nil {
			return err
		}
	}
	if list.Drop.Archive == "" {
		return nil
	}
	left, err := unpack(list.Drop.Left)
	for i, name := range left {
		err = errors.Join(err, r.move(ctx, list.Drop, name, list.Drop.LeftStamps[i]))
	}
	for name, read := range list.done() {
		if err == nil {
			err = r.move(ctx, list.Drop, name, read.stamp)
		}
	}
	return err
}

// move archives a file if it is still the one that was read. It never replaces
// another file, such as yesterday's of the same name.
func (r *Reader) move(ctx context.Context, drop dropDetail, name string, stamp uint32) error {
	file, err := r.backend.Look(ctx, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil // Moved by an earlier attempt.
	case err != nil:
		return err
	case stampOf(file) != stamp:
		runner.Logger(ctx).WarnContext(ctx, "a file stays in the folder, as it has changed since it was read", "file", name)
		return nil
	}
	below, depth := name, strings.Count(strings.TrimPrefix(path.Clean(drop.Folder+"x"), "/"), "/")
	if elements := strings.Split(strings.TrimPrefix(path.Clean(name), "/"), "/"); depth < len(elements) {
		below = path.Join(elements[depth:]...)
	}
	target := path.Join(drop.Archive, below)
	if free, err := r.mayReplace(ctx, target, file); err != nil {
		return err
	} else if !free {
		stem, format, compression := SplitExtension(target)
		target = fmt.Sprintf("%s-%s-%08x%s%s", stem, file.Modified.UTC().Format("20060102T150405Z"), stamp, format, compression)
	}
	return storage.Move(ctx, r.place(name), r.place(target))
}

// mayReplace reports whether there is nothing at target, or a copy of the file.
func (r *Reader) mayReplace(ctx context.Context, target string, file storage.File) (bool, error) {
	there, err := r.backend.Look(ctx, target)
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil
	} else if err != nil || there.Size != file.Size {
		return false, err
	}
	var sums [2]uint64
	for i, name := range []string{target, file.Name} {
		content, _, err := r.backend.Open(ctx, name)
		if err != nil {
			return false, err
		}
		sums[i], err = storage.NewInput(content).Finish(ctx)
		if err := errors.Join(err, content.Close()); err != nil {
			return false, err
		}
	}
	return sums[0] == sums[1], nil
}
