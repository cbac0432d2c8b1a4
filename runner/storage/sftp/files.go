package sftp

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"sync"

	"github.com/pkg/sftp"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/storage"
)

func (c *client) ReadDir(ctx context.Context, dir string) (entries []fs.FileInfo, _ error) {
	err := c.do(ctx, func(s *session) (err error) {
		entries, err = s.ReadDir(dir)
		return err
	})
	return entries, err
}

func (c *client) Stat(ctx context.Context, name string) (info fs.FileInfo, _ error) {
	err := c.do(ctx, func(s *session) (err error) {
		info, err = s.Stat(name)
		return err
	})
	return info, err
}

func (c *client) Remove(ctx context.Context, name string) error {
	return c.do(ctx, func(s *session) error { return s.Remove(name) })
}

func (c *client) Name(ctx context.Context, way storage.Way, from, to string) error {
	return c.once(ctx, func(s *session) error {
		extension, name := "", s.Rename
		switch way {
		case storage.Replacing:
			extension, name = "posix-rename@openssh.com", s.PosixRename
		case storage.Linking:
			extension, name = "hardlink@openssh.com", s.Link
		default:
		}
		if _, offered := s.HasExtension(extension); extension != "" && !offered {
			return &sftp.StatusError{Code: uint32(sftp.ErrSSHFxOpUnsupported)}
		}
		return name(from, to)
	})
}

// MakeDirs needs no right to look at anything. Whoever uses the directory finds out if it is still missing.
func (c *client) MakeDirs(ctx context.Context, dir string) error {
	mkdir := func() error { return c.do(ctx, func(s *session) error { return s.Mkdir(dir) }) }
	err := mkdir()
	if errors.Is(err, fs.ErrNotExist) && dir != path.Dir(dir) {
		if err = c.MakeDirs(ctx, path.Dir(dir)); err == nil {
			err = mkdir()
		}
	}
	if runner.IsTransient(err) {
		return err
	}
	return ctx.Err()
}

func (c *client) Create(ctx context.Context, name string, exclusive bool) (io.WriteCloser, error) {
	flags := os.O_WRONLY | os.O_CREATE | os.O_TRUNC
	if exclusive {
		flags |= os.O_EXCL
	}
	file := &upload{ctx: ctx}
	open := func(s *session) (err error) {
		file.session = s
		file.file, err = s.OpenFile(name, flags)
		return err
	}
	err := c.do(ctx, open)
	if errors.Is(err, fs.ErrNotExist) {
		if err = c.MakeDirs(ctx, path.Dir(name)); err == nil {
			err = c.do(ctx, open)
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("its directory is missing, and the server does not make it")
	} else if err != nil {
		return nil, err
	}
	return file, nil
}

type upload struct {
	ctx     context.Context //nolint:containedctx // Write has no other.
	session *session
	file    *sftp.File
}

func (u *upload) Write(data []byte) (n int, _ error) {
	err := u.session.do(u.ctx, func() (err error) {
		n, err = u.file.Write(data)
		return err
	})
	return n, err
}

func (u *upload) Close() error {
	err := u.session.do(u.ctx, u.file.Sync)
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, fs.ErrPermission) {
		err = nil
	}
	return errors.Join(err, u.session.do(context.WithoutCancel(u.ctx), u.file.Close))
}

func (c *client) Open(ctx context.Context, name string) (storage.RemoteFile, fs.FileInfo, error) {
	d := &download{ctx: ctx, client: c, name: name}
	err := c.do(ctx, func(s *session) (err error) {
		d.opened, err = d.open(s)
		return err
	})
	if err != nil {
		return nil, nil, errors.Join(err, d.Close())
	}
	return d, d.opened, nil
}

// download gives only bytes of the version that was opened. It goes on over a new connection if that is still there.
type download struct {
	ctx    context.Context //nolint:containedctx // ReadAt has no other.
	client *client
	name   string
	opened fs.FileInfo

	mu      sync.Mutex
	session *session
	file    *sftp.File
	// byName is set for a server that does not describe open files.
	byName bool
}

func (d *download) open(s *session) (fs.FileInfo, error) {
	file, err := s.Open(d.name)
	if err != nil {
		return nil, err
	}
	d.session, d.file = s, file
	info, err := file.Stat()
	if d.byName = err != nil || info.Size() == 0; d.byName {
		return s.Stat(d.name)
	}
	return info, nil
}

func (d *download) isOpened(now fs.FileInfo) bool {
	return now.Size() == d.opened.Size() && now.ModTime().Equal(d.opened.ModTime())
}

func (d *download) ReadAt(into []byte, offset int64) (n int, _ error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	var now fs.FileInfo
	reopened := false
	err := d.client.do(d.ctx, func(s *session) (err error) {
		if d.session != s {
			if now, err = d.open(s); err != nil || !d.isOpened(now) {
				reopened = true
				return err
			}
		}
		if n, err = d.fill(into, offset); err != nil {
			return err
		}
		if d.byName {
			now, err = s.Stat(d.name)
		} else {
			now, err = d.file.Stat()
		}
		return err
	})
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && reopened:
		return 0, storage.ErrReplaced
	case err != nil:
		return 0, err
	case !d.isOpened(now), n < len(into) && offset+int64(n) < d.opened.Size():
		return 0, storage.ErrChanging
	case n < len(into):
		return n, io.EOF
	}
	return n, nil
}

// fill asks again after a short answer, which a server may give before the end.
func (d *download) fill(into []byte, offset int64) (n int, _ error) {
	for n < len(into) {
		more, err := d.file.ReadAt(into[n:], offset+int64(n))
		if n += more; err != nil && !errors.Is(err, io.EOF) {
			return n, err
		} else if more == 0 {
			break
		}
	}
	return n, nil
}

func (d *download) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.file != nil && !d.session.lost.Load() {
		_ = d.session.do(context.WithoutCancel(d.ctx), d.file.Close) // It was only read.
	}
	d.file, d.session = nil, nil
	return nil
}
