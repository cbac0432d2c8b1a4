package storage

import (
	"context"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"strings"
)

// Place is a name in a backend.
type Place struct {
	Backend
	Name string
}

// Is reports whether two places are spellings of one.
func (p Place) Is(other Place) bool {
	if here, there, local := bothOnDisk(p, other); local {
		return here.OnDisk(p.Name) == there.OnDisk(other.Name)
	}
	here, far := p.Backend.(addressed)
	there, alsoFar := other.Backend.(addressed)
	return far && alsoFar && here.address(p.Name) == there.address(other.Name)
}

// addressed is a backend whose files have URLs.
type addressed interface{ address(name string) string }

// Exists reports whether there is a file at the place.
func (p Place) Exists(ctx context.Context) (bool, error) {
	_, err := p.Look(ctx, p.Name)
	return err == nil, unlessMissing(err)
}

func bothOnDisk(a, b Place) (here, there Volumes, both bool) {
	here, first := a.Backend.(Volumes)
	there, second := b.Backend.(Volumes)
	return here, there, first && second
}

// Copy replaces the file at to with a copy of from, all at once.
func Copy(ctx context.Context, from, to Place) error {
	if volumes, _, local := bothOnDisk(from, to); local {
		return volumes.Copy(ctx, from.Name, to.Name)
	}
	_, err := stream(ctx, from, to)
	return err
}

// Move is [Copy] that takes the original away. At every instant the file is
// whole in at least one place.
func Move(ctx context.Context, from, to Place) error {
	if volumes, _, local := bothOnDisk(from, to); local {
		return volumes.Move(ctx, from.Name, to.Name)
	}
	return MoveBy(ctx, from, to, func() (File, error) { return stream(ctx, from, to) })
}

// MoveBy is [Move] with the caller's way to copy, which returns the version that it has copied.
func MoveBy(ctx context.Context, from, to Place, copyFile func() (File, error)) error {
	if renamed, err := renameOnServer(ctx, from, to); renamed || err != nil {
		return err
	}
	copied, err := copyFile()
	if err != nil {
		return err
	}
	// What was put under the name in the meantime is another file, and stays.
	if now, err := from.Look(ctx, from.Name); err != nil || !now.Same(copied) {
		return unlessMissing(err)
	}
	return from.Remove(ctx, from.Name)
}

func stream(ctx context.Context, from, to Place) (File, error) {
	return Stream(ctx, from, to, func(_ File, write func(io.Writer) error) error { return to.Put(ctx, to.Name, write) })
}

// Stream is [Copy] with the caller's way to put the file. It returns the version that it has copied.
func Stream(ctx context.Context, from, to Place, put func(File, func(io.Writer) error) error) (File, error) {
	if from.Is(to) {
		return File{}, fmt.Errorf("%s and %s are the same file", from.Name, to.Name)
	}
	content, file, err := from.Open(ctx, from.Name)
	if err != nil {
		return file, err
	}
	defer func() { _ = content.Close() }()
	return file, put(file, func(into io.Writer) error { return copyBytes(ctx, into, content, file.Size) })
}

// Address spells a place in a way that does not depend on the connection, the
// mount or the working directory through which it is reached.
func (p Place) Address() string {
	if volumes, name, local := p.onDisk(); local {
		return filepath.ToSlash(volumes.OnDisk(name))
	}
	if far, ok := p.Backend.(addressed); ok {
		return strings.TrimSuffix(far.address(p.Name), "/")
	}
	return path.Clean(p.Name)
}

// RealAddress is the address that a write would reach, through any links.
func (p Place) RealAddress() string {
	if volumes, name, local := p.onDisk(); local {
		return filepath.ToSlash(followLinks(volumes.OnDisk(name)))
	}
	return p.Address()
}

// onDisk sees through a directory that stands in for a bucket.
func (p Place) onDisk() (volumes Volumes, name string, local bool) {
	if bucket, ok := p.Backend.(*Bucket); ok {
		dir, local := bucket.objects.(directory)
		return dir.volumes, dir.name(bucket.key(p.Name)), local
	}
	volumes, local = p.Backend.(Volumes)
	return volumes, p.Name, local
}

// Proof changes whenever the content of the file at a place does, even if its size
// and time are put back. It is empty where the system has no such thing.
func (p Place) Proof(file File) string {
	if node, known := file.inode(); known {
		return fmt.Sprint(node.number, " ", node.changed)
	}
	if file.Tag == "" {
		return ""
	}
	return p.Address() + " " + file.Tag
}

// OpenForWriting reports whether a process is known to be writing the file.
func (p Place) OpenForWriting() bool {
	volumes, name, local := p.onDisk()
	return local && openForWriting(volumes.OnDisk(name))
}
