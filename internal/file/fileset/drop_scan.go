package fileset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/storage"
)

// folder is a drop folder at one instant.
type folder struct {
	history
	path    storage.Path
	pattern storage.Pattern
	archive string
	// fresh are the files to read, in order, and read those that earlier runs have.
	fresh, read []storage.File
	young       int
	// grown holds the places from which to go on in fresh files.
	grown map[string]Bookmark
	// refusal is why the fresh files cannot be read. It does not stop a step that has its list.
	refusal error

	// These index the history's files: by name, and by stamp together with proof or identity.
	byName              map[uint64][]int
	byProof, byIdentity map[[2]uint32]int
	// present holds those that are in the folder, by their places in the history.
	present map[int]storage.File
}

func (f *folder) remember(file seenFile) int {
	at := len(f.Files)
	f.Files, f.byName[file.Name] = append(f.Files, file), append(f.byName[file.Name], at)
	if file.Detail.Proof != 0 {
		f.byProof[[2]uint32{file.Stamp, file.Detail.Proof}] = at
	}
	if file.Detail.Identity != 0 {
		f.byIdentity[[2]uint32{file.Stamp, file.Detail.Identity}] = at
	}
	return at
}

// versions returns the places in the history of a name's versions, the latest last.
func (f *folder) versions(name string) []int { return f.byName[xxhash.Sum64String(name)] }

// scan sorts the folder's files, and brings the record of them up to date.
func (r *Reader) scan(ctx context.Context, seen history) (*folder, error) {
	f := &folder{
		history: seen, grown: map[string]Bookmark{},
		byName: map[uint64][]int{}, byProof: map[[2]uint32]int{}, byIdentity: map[[2]uint32]int{}, present: map[int]storage.File{},
	}
	f.Files = nil
	for _, file := range seen.Files {
		f.remember(file)
	}
	files, err := r.dropped(ctx, f)
	if err != nil {
		return nil, err
	}
	if f.refusal != nil {
		return f, nil //nolint:nilerr // The folder holds the refusal. The files of one that is missing may well come back.
	}
	if err := r.findFresh(ctx, f, files); err != nil {
		return nil, err
	}
	if len(f.present) > maxPresent {
		return nil, fmt.Errorf("%s matches more than the limit of %d files that have been read; "+
			"take them away, or set files.moveTo", f.path, maxPresent)
	}
	var again map[int]bool
	if r.Inherits() {
		again = f.order(ctx, r.wholeFolder())
		if err := errors.Join(r.findGrown(ctx, f), r.findBegun(ctx, f)); err != nil {
			return nil, err
		}
	}
	f.update(files, again)
	return f, nil
}

// update notes which of the history's files have left the folder, and forgets those that are to be read again.
func (f *folder) update(listed []storage.File, again map[int]bool) {
	there := map[int]bool{}
	for _, file := range listed {
		if versions := f.versions(file.Name); len(versions) > 0 { // One that is growing has not left.
			there[versions[len(versions)-1]] = !f.Files[versions[len(versions)-1]].Gone
		}
	}
	var gone, present []seenFile
	for i, file := range f.Files {
		_, found := f.present[i]
		file.Gone = !found && !there[i]
		switch {
		case again[i]:
		case file.Gone:
			gone = append(gone, file)
		default:
			present = append(present, file)
		}
	}
	f.Files = slices.Concat(gone, present)
	f.prune()
}

// findFresh divides the listed files into those that are read, young and fresh.
func (r *Reader) findFresh(ctx context.Context, f *folder, files []storage.File) error {
	files, err := r.withoutRead(ctx, f, files, false)
	if err != nil {
		return err
	}
	o := r.source.Files
	if r.storeless && o.OnlyNew && o.Seen == nil {
		nearby, err := r.recordsNearby(ctx, f.path.Folder(), files)
		if err != nil {
			return err
		}
		f.adopt(nearby, files)
	}
	f.young = len(files)
	if o.MinAge != "" {
		files = slices.DeleteFunc(files, func(file storage.File) bool {
			return time.Since(file.Modified) < o.MinAge.Or(0) && o.MinAge.Or(0) > 0 && file.Name != f.Begun.File
		})
	} else {
		var arriving []storage.File
		files, arriving, err = r.awaitWhole(ctx, files, r.leastWait())
		if err != nil {
			return err
		}
		for _, file := range arriving {
			if !r.Inherits() || file.Name == f.Begun.File {
				f.refusal = stillArriving(file.Name) // No later run would read it, or the rest of it.
			}
			runner.Logger(ctx).InfoContext(ctx, "a file is left out, as it is still being written", "file", file.Name)
		}
	}
	f.young -= len(files)
	f.fresh, err = r.withoutRead(ctx, f, files, true)
	return err
}

// adopt takes what other records know of some files.
func (f *folder) adopt(seen []seenFile, files []storage.File) {
	names, stamps := map[uint64]bool{}, map[uint32]bool{}
	for _, file := range files {
		names[xxhash.Sum64String(file.Name)], stamps[file.ShortStamp()] = true, true
	}
	for _, file := range seen {
		known := func(at int) bool { return f.Files[at].Sum == file.Sum }
		if (names[file.Name] || stamps[file.Stamp]) && !slices.ContainsFunc(f.byName[file.Name], known) {
			file.Revision = 0
			f.remember(file)
		}
	}
}

// withoutRead moves the files that the history knows to f.read, and returns the others.
// Only files that are whole are recognized by their content.
func (r *Reader) withoutRead(ctx context.Context, f *folder, files []storage.File, whole bool) (others []storage.File, err error) {
	for _, file := range files {
		at := -1
		if file.Name != f.Begun.File {
			at = r.findUnchanged(f, file)
		}
		if at < 0 && whole && file.Name != f.Begun.File {
			at, err = r.recognize(ctx, f, file)
			if err != nil {
				return nil, err
			}
		}
		if at < 0 {
			others = append(others, file)
		} else {
			f.read, f.present[at] = append(f.read, file), file
		}
	}
	return others, nil
}

// blocks reports whether a version that was read keeps the same file from being read again.
func (r *Reader) blocks(version seenFile) bool { return r.source.Files.OnlyNew || !version.Gone }

// findUnchanged returns the place in the history of a file that cannot have changed, or -1.
func (r *Reader) findUnchanged(f *folder, file storage.File) int {
	stamp, proof := file.ShortStamp(), digestOf(r.place(file.Name).Proof(file))
	for _, at := range f.versions(file.Name) {
		version := &f.Files[at]
		if version.Stamp == stamp && r.blocks(*version) && (file.Tag != "" || proof != 0 && version.Detail.Proof == proof) {
			version.Detail.Proof = proof
			return at
		}
	}
	at, found := f.byProof[[2]uint32{stamp, proof}]
	if !found || !r.blocks(f.Files[at]) {
		return -1
	}
	return f.rename(at, file.Name) // The path now leads to it by another name.
}

// rename remembers one of the history's files under a further name, and returns that one's place.
func (f *folder) rename(at int, name string) int {
	file := f.Files[at]
	file.Name = xxhash.Sum64String(name)
	return f.remember(file)
}

// recognize looks at the content of a file that was touched, renamed, restored or
// delivered again. It returns its place in the history, or -1.
func (r *Reader) recognize(ctx context.Context, f *folder, file storage.File) (int, error) {
	versions := slices.DeleteFunc(slices.Clone(f.versions(file.Name)), func(at int) bool {
		return !r.source.Files.OnlyNew && (f.Files[at].Gone || f.Files[at].Stamp != file.ShortStamp())
	})
	former, renamed := f.byIdentity[[2]uint32{file.ShortStamp(), digestOf(file.Identity())}]
	renamed = renamed && r.blocks(f.Files[former]) && !slices.Contains(versions, former)
	if renamed {
		versions = append(versions, former)
	}
	if len(versions) == 0 {
		return -1, nil
	}
	open, err := r.format.Open(ctx, r.backend, file.Name)
	if err != nil {
		return -1, err
	}
	defer func() { _ = open.Close() }()
	all, err := open.Finish(ctx)
	if err != nil {
		return -1, runner.At(runner.Location{Source: file.Name}, err)
	}
	latest := versions[len(versions)-1]
	if !runner.StepFrom(ctx).Effects.Adds && file.Modified.UnixNano() > f.Files[latest].Detail.Modified {
		versions = []int{latest} // Going back to earlier content is a correction like any other.
	}
	for _, at := range slices.Backward(versions) {
		if same, err := r.hasContent(ctx, file.Name, uint32(all.Sum), f.Files[at]); err != nil {
			return -1, runner.At(runner.Location{Source: file.Name}, err)
		} else if !same {
			continue
		}
		f.Files[at].Sum = uint32(all.Sum)
		if renamed && at == former {
			runner.Logger(ctx).WarnContext(ctx, "a file is left out, as it has been read under another name", "file", file.Name)
			at = f.rename(at, file.Name)
		}
		version := &f.Files[at]
		if version.Stamp != open.Stat().ShortStamp() {
			runner.Logger(ctx).WarnContext(ctx, "a file is left out, as one with its name and content has been read", "file", file.Name)
		}
		now := r.detailOf(open)
		version.Stamp, version.Detail.Proof, version.Detail.Identity = open.Stat().ShortStamp(), now.Proof, now.Identity
		version.Detail.Records = cmp.Or(version.Detail.Records, all)
		return at, nil
	}
	return -1, nil
}

// hasContent reports whether the file whose content has that sum is a version that was read.
// A version without details may be from format 1.
func (r *Reader) hasContent(ctx context.Context, name string, sum uint32, version seenFile) (bool, error) {
	if version.Sum == sum || version.Detail.Records.Length > 0 {
		return version.Sum == sum, nil
	}
	return r.format.HadSum(ctx, r.backend, name, version.Sum)
}

func (r *Reader) detailOf(open File) fileDetail {
	file := open.Stat()
	return fileDetail{
		Proof: digestOf(r.place(file.Name).Proof(file)), Identity: digestOf(file.Identity()),
		Modified: min(file.Modified.UnixNano(), time.Now().UnixNano()), Records: open.Records(),
	}
}

// dropped lists the folder, without what has been archived inside it.
func (r *Reader) dropped(ctx context.Context, f *folder) (_ []storage.File, err error) {
	f.path, err = r.env.Path(ctx, r.source.Path)
	if err != nil {
		return nil, err
	}
	f.pattern, err = f.path.Under(r.place(f.path.Folder()).Address())
	if err != nil {
		return nil, err
	}
	files, err := r.backend.Glob(ctx, f.path)
	if err == nil && len(files) == 0 {
		f.refusal = r.backend.CheckFolder(ctx, f.path)
	}
	if err != nil || r.source.Files.MoveTo == "" {
		return files, err
	}
	f.archive, err = r.env.Name(ctx, r.backend, r.source.Files.MoveTo)
	if err != nil {
		return nil, err
	}
	// Earlier runs may have inserted other values, such as dates.
	fixed, _, inserts := strings.Cut(string(r.source.Files.MoveTo), "$(")
	if inserts {
		fixed, _ = path.Split(fixed)
	}
	home := f.path.Folder()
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
