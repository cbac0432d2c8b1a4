package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/tranche-dev/tranche/runner"
)

// Open implements [Backend].
func (v Volumes) Open(_ context.Context, name string) (Content, File, error) {
	file, info, err := v.open(name)
	if err != nil {
		return nil, File{}, err
	}
	return steadyFile{file, info}, diskFile(name, info), nil
}

func (v Volumes) open(name string) (*os.File, fs.FileInfo, error) {
	file, err := os.Open(v.OnDisk(name))
	if err != nil {
		return nil, nil, v.cannotRead(name, err)
	}
	info, err := file.Stat()
	if err == nil && info.IsDir() {
		err = syscall.EISDIR
	}
	if err != nil {
		return nil, nil, errors.Join(cannot("read", name, err), file.Close())
	}
	return file, info, nil
}

func (v Volumes) cannotRead(name string, err error) error {
	err = cannot("read", name, err)
	if mount := v.mountOf(name); mount != nil && !v.InPod && v.OnDisk(name) != absolute(name) {
		return fmt.Errorf("%w (volume %q is the directory %s)", err, mount.Name, mount.Dir)
	}
	return err
}

// Glob implements [Backend]. As in a shell, a wildcard does not match a
// leading dot. Directories and unpublished output never match.
func (v Volumes) Glob(_ context.Context, p Path) ([]File, error) {
	pattern, err := p.glob()
	if err != nil {
		return nil, err
	}
	if _, err := v.Resolve(p); err != nil {
		return nil, err
	}
	names := []string{""}
	if filepath.IsAbs(pattern) {
		names[0] = "/"
	}
	for element := range strings.SplitSeq(strings.TrimPrefix(filepath.ToSlash(pattern), "/"), "/") {
		names, err = v.descend(names, element)
		if err != nil {
			return nil, err
		}
	}
	return v.filesAmong(p, names)
}

// descend returns the entries of dirs that match one element of a pattern.
// Unlike filepath.Glob it follows mounts, and reports a directory it cannot read.
func (v Volumes) descend(dirs []string, element string) (names []string, err error) {
	for _, dir := range dirs {
		if !Literal(element).IsPattern() {
			names = append(names, filepath.Join(dir, element))
			continue
		}
		entries, err := os.ReadDir(v.OnDisk(dir))
		if err != nil && !isAbsent(err) {
			return nil, cannot("list", filepath.Clean(dir), err)
		}
		for _, entry := range entries {
			if matchesElement(element, entry.Name()) {
				names = append(names, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return names, nil
}

func (v Volumes) filesAmong(p Path, names []string) (files []File, err error) {
	for _, name := range names {
		info, err := os.Stat(v.OnDisk(name))
		switch {
		case isAbsent(err):
		case err != nil:
			return nil, cannot("read", name, err)
		case info.Mode().IsRegular():
			if err := v.confine(p, name); err != nil {
				return nil, err
			}
			files = append(files, diskFile(name, info))
		case !p.IsPattern():
			return nil, fmt.Errorf("%s is not a file; for the files in a directory write %s", name, filepath.Join(name, "*"))
		}
	}
	return files, nil
}

// Look implements [Backend].
func (v Volumes) Look(_ context.Context, name string) (File, error) {
	info, err := os.Stat(v.OnDisk(name))
	if err != nil {
		return File{}, v.cannotRead(name, err)
	}
	return diskFile(name, info), nil
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Remove implements [Backend].
func (v Volumes) Remove(ctx context.Context, name string) error {
	if err := errors.Join(ctx.Err(), v.checkRemovable(name)); err != nil {
		return err
	}
	path := v.OnDisk(name)
	if err := unlessMissing(os.Remove(path)); err != nil {
		return cannot("delete", name, err)
	}
	return cannot("delete", name, unlessMissing(syncDir(filepath.Dir(path))))
}

// Copy replaces the file to with a copy of from, all at once.
func (v Volumes) Copy(ctx context.Context, from, to string) error {
	target, err := v.transferTarget(from, to)
	if err != nil {
		return err
	}
	source, info, err := v.open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	if target.existing == nil {
		target.existing = ownerWritable{info} // A private file's copy stays private.
	}
	err = target.put(func(file *os.File) error {
		err := copyBytes(ctx, file, source, info.Size())
		return cmp.Or(steadyFile{source, info}.check(), err)
	})
	return cannot("copy "+from+" to", to, err)
}

// Put implements [Backend].
func (v Volumes) Put(_ context.Context, name string, write func(io.Writer) error) error {
	target, err := v.targetAt(name)
	if err != nil {
		return err
	}
	return cannot("write", name, target.put(func(file *os.File) error { return write(file) }))
}

type ownerWritable struct{ fs.FileInfo }

func (i ownerWritable) Mode() fs.FileMode { return i.FileInfo.Mode() | 0o600 }

// Sys leaves the copy in the group that its directory gives it.
func (ownerWritable) Sys() any { return nil }

// Move renames a file. Across volumes it copies and then deletes, so that at
// every instant the file is whole in at least one place.
func (v Volumes) Move(ctx context.Context, from, to string) error {
	target, err := v.transferTarget(from, to)
	if err := errors.Join(err, v.checkRemovable(from)); err != nil {
		return err
	}
	source := v.OnDisk(from)
	info, err := os.Lstat(source)
	if err != nil {
		return v.cannotRead(from, err)
	}
	// A rename would break a relative link, and does nothing between two hard links.
	if info.Mode().IsRegular() && !os.SameFile(info, target.existing) {
		if err := rename(source, target.path); !errors.Is(err, syscall.EXDEV) {
			return cannot("move "+from+" to", to, err)
		}
	}
	if err := v.Copy(ctx, from, to); err != nil {
		return err
	}
	return v.Remove(ctx, from)
}

func rename(from, to string) error {
	if err := makeDirs(filepath.Dir(to)); err != nil {
		return err
	}
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return errors.Join(syncDir(filepath.Dir(to)), syncDir(filepath.Dir(from)))
}

func (v Volumes) transferTarget(from, to string) (target, error) {
	target, err := v.targetAt(to)
	if err == nil && target.path == followLinks(v.OnDisk(from)) {
		err = fmt.Errorf("%s and %s are the same file", from, to)
	}
	return target, err
}

// CheckFolder implements [Backend].
func (v Volumes) CheckFolder(_ context.Context, p Path) error { return v.checkDirectory(p.undated()) }

func (v Volumes) checkDirectory(name string) error {
	name = filepath.Clean(name)
	info, err := os.Stat(v.OnDisk(name))
	if isAbsent(err) || err == nil && !info.IsDir() {
		return fmt.Errorf("%w %s; mend the path or the volume's mount, or create the directory", ErrNoDirectory, name)
	}
	return cannot("list", name, err)
}

// ErrNoDirectory is the error of [Backend.CheckFolder] for a directory.
var ErrNoDirectory = errors.New("there is no directory")

// ErrChanging says that someone wrote to a file while it was open.
var ErrChanging = runner.WithReason(runner.ReasonInputChanged, errors.New(
	"the file changed while it was read; restart the run once the file is whole, and have it delivered under another name and then renamed"))

// steadyFile gives only bytes of the version that was opened. It looks after
// each read, since a write moves a file's time before it moves any of its bytes.
// A file that is renamed over this one does no harm, as this one stays whole.
type steadyFile struct {
	file   *os.File
	opened fs.FileInfo
}

func (f steadyFile) Read(into []byte) (int, error) { return f.checked(f.file.Read(into)) }

func (f steadyFile) ReadAt(into []byte, offset int64) (int, error) {
	return f.checked(f.file.ReadAt(into, offset))
}

func (f steadyFile) Close() error { return f.file.Close() }

func (f steadyFile) checked(n int, err error) (int, error) {
	if err := f.check(); err != nil {
		return 0, err
	}
	return n, err
}

func (f steadyFile) check() error {
	if !f.opened.Mode().IsRegular() {
		return nil // A pipe has no versions.
	}
	now, err := f.file.Stat()
	if err == nil && (now.Size() != f.opened.Size() || !now.ModTime().Equal(f.opened.ModTime())) {
		return ErrChanging
	}
	return err
}
