package storage

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/tranche-dev/tranche/internal/dryrun"
)

// maxUpdateBytes bounds a file that is read whole.
const maxUpdateBytes = 32 << 20

// Swapper is a service that can store an object on a condition.
type Swapper interface {
	// Swap stores an object if the present one has a tag or, without a tag, if there is none.
	// Otherwise it returns [ErrReplaced].
	Swap(ctx context.Context, key, tag string, content []byte) error
}

// Content returns the whole of a small file, or nothing if there is no such file.
func (p Place) Content(ctx context.Context) ([]byte, File, error) {
	from, file, err := p.Open(ctx, p.Name)
	if err != nil {
		return nil, File{}, unlessMissing(err)
	}
	defer func() { _ = from.Close() }()
	content, err := io.ReadAll(io.LimitReader(from, maxUpdateBytes))
	return content, file, err
}

// Update replaces a small file with what change makes of its content, so that no
// other process's update is lost. It may call change more than once. A dry run stores nothing.
func (p Place) Update(ctx context.Context, change func(old []byte) ([]byte, error)) error {
	if dryrun.On(ctx) {
		old, _, err := p.Content(ctx)
		if err == nil {
			_, err = change(old)
		}
		return err
	}
	unlock, err := p.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	const tries = 10
	for range tries {
		err = p.tryUpdate(ctx, change)
		if !errors.Is(err, ErrReplaced) {
			break
		}
	}
	return err
}

// lock does nothing in a bucket, which writes on a condition instead.
func (p Place) lock(ctx context.Context) (unlock func(), err error) {
	if volumes, name, local := p.onDisk(); local {
		unlock, err = volumes.lock(ctx, name)
		return unlock, cannot("lock", name, err)
	} else if server, ok := p.Backend.(*Server); ok {
		unlock, err = server.lock(ctx, p.Name)
		return unlock, cannot("lock", server.address(p.Name), err)
	}
	return func() {}, nil
}

func (p Place) tryUpdate(ctx context.Context, change func(old []byte) ([]byte, error)) error {
	old, file, err := p.Content(ctx)
	if err != nil {
		return err
	}
	next, err := change(old)
	if err != nil || bytes.Equal(next, old) {
		return err
	}
	if bucket, ok := p.Backend.(*Bucket); ok {
		if swapper, ok := bucket.objects.(Swapper); ok {
			return cannot("write", bucket.address(p.Name), swapper.Swap(ctx, bucket.key(p.Name), file.Tag, next))
		}
	}
	return p.Put(ctx, p.Name, func(to io.Writer) error { return copyBytes(ctx, to, bytes.NewReader(next), int64(len(next))) })
}

// lock keeps other processes from updating a file. The lock ends with its process.
func (v Volumes) lock(ctx context.Context, name string) (unlock func(), err error) {
	target, err := v.targetAt(name)
	if err != nil {
		return nil, err
	}
	if err := makeDirs(filepath.Dir(target.path)); err != nil {
		return nil, err
	}
	path := target.beside(hiddenPrefix + digestOf(filepath.Base(target.path)) + ".lock")
	for {
		// NFS locks only a file that is open for writing.
		lock := flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
		if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
			return nil, err
		}
		// Its holder deletes the file, so a lock counts only while the name still leads to it.
		held, heldErr := lock.Stat()
		named, err := os.Stat(path)
		if heldErr == nil && err == nil && os.SameFile(held, named) {
			return func() { _, _ = os.Remove(path), lock.Close() }, nil
		}
		if closeErr := lock.Close(); closeErr != nil || err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, errors.Join(err, closeErr)
		}
	}
}
