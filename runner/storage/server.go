package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
)

// Remote is the little that a [Server] needs of a protocol such as SFTP. A refusal is [fs.ErrNotExist],
// [fs.ErrPermission] or [errors.ErrUnsupported] where the server says so, and an error that may pass is [runner.Transient].
type Remote interface {
	io.Closer
	// ReadDir does not follow the links among a directory's entries, and Stat does.
	ReadDir(ctx context.Context, dir string) ([]fs.FileInfo, error)
	Stat(ctx context.Context, path string) (fs.FileInfo, error)
	// Open gives only the version that was opened, as a [Content] does.
	Open(ctx context.Context, path string) (RemoteFile, fs.FileInfo, error)
	// Create also makes the file's directory. The file is durable once it is closed, as far as the server can tell.
	Create(ctx context.Context, path string, exclusive bool) (io.WriteCloser, error)
	MakeDirs(ctx context.Context, dir string) error
	Remove(ctx context.Context, path string) error
	// Name gives a file another name, in any way but [Direct].
	Name(ctx context.Context, way Way, from, to string) error
}

// RemoteFile is open for reading. Each ReadAt is a request.
type RemoteFile interface {
	io.ReaderAt
	io.Closer
}

// Server is the [Backend] for someone else's file server. Names are relative to its directory.
// Output is staged in this process's scratch space, out of their sight, and so does not outlive the process.
type Server struct {
	remote Remote
	// dir is empty for the directory that the server starts in.
	dir    string
	direct bool
	// staging also spells the names.
	staging *Bucket
	scratch *scratchObjects
	// ways holds a [Way] for each directory that has been asked about.
	ways sync.Map
}

// NewServer returns the files below a directory. Root, such as sftp://me@host, is for messages.
// With direct, files are written under their own names.
func NewServer(remote Remote, root, dir string, direct bool) *Server {
	if !path.IsAbs(dir) {
		root += "/~"
	}
	scratch := &scratchObjects{}
	return &Server{remote: remote, dir: dir, direct: direct, staging: NewBucket(scratch, root, dir), scratch: scratch}
}

// Close ends the connection, and drops what is staged.
func (s *Server) Close() error {
	s.scratch.close()
	return s.remote.Close()
}

func (s *Server) path(name string) string    { return path.Clean(path.Join(s.dir, cleanKey(name))) }
func (s *Server) address(name string) string { return s.staging.address(name) }

// Resolve implements [Backend].
func (s *Server) Resolve(p Path) (string, error) { return s.staging.Resolve(p) }

func remoteFile(name string, info fs.FileInfo) File {
	return File{Name: name, Size: info.Size(), Modified: info.ModTime()}
}

// Look implements [Backend].
func (s *Server) Look(ctx context.Context, name string) (File, error) {
	info, err := s.remote.Stat(ctx, s.path(name))
	if err == nil && info.IsDir() {
		err = errors.New("it is a directory")
	}
	if err != nil {
		return File{}, cannot("read", s.address(name), err)
	}
	return remoteFile(name, info), nil
}

// Open implements [Backend].
func (s *Server) Open(ctx context.Context, name string) (Content, File, error) {
	file, info, err := s.remote.Open(ctx, s.path(name))
	if err == nil && info.IsDir() {
		err = errors.Join(errors.New("it is a directory"), file.Close())
	}
	if err != nil {
		return nil, File{}, cannot("read", s.address(name), err)
	}
	return struct {
		*io.SectionReader
		io.Closer
	}{io.NewSectionReader(ReadAhead(file, info.Size()), 0, info.Size()), file}, remoteFile(name, info), nil
}

// Glob implements [Backend]. It lists only the directories in which a wildcard is to match.
func (s *Server) Glob(ctx context.Context, p Path) ([]File, error) {
	return globKeys(ctx, s, p, func(pattern string) ([]File, error) { return s.match(ctx, "", strings.Split(pattern, "/")) })
}

func (s *Server) match(ctx context.Context, dir string, elements []string) (files []File, _ error) {
	if len(elements) > 1 && !Literal(elements[0]).IsPattern() {
		return s.match(ctx, path.Join(dir, elements[0]), elements[1:])
	}
	entries, err := s.remote.ReadDir(ctx, s.path(dir))
	if unlessMissing(err) != nil {
		return nil, cannot("list", s.address(dir), err)
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return strings.Compare(a.Name(), b.Name()) })
	for _, entry := range entries {
		if !matchesElement(elements[0], entry.Name()) {
			continue
		}
		name := path.Join(dir, entry.Name())
		if entry.Mode()&fs.ModeSymlink != 0 {
			entry, err = s.remote.Stat(ctx, s.path(name))
			if errors.Is(err, fs.ErrNotExist) {
				continue
			} else if err != nil {
				return nil, cannot("read", s.address(name), err)
			}
		}
		if len(elements) == 1 && entry.Mode().IsRegular() {
			files = append(files, remoteFile(name, entry))
		} else if len(elements) > 1 && entry.IsDir() {
			below, err := s.match(ctx, name, elements[1:])
			if err != nil {
				return nil, err
			}
			files = append(files, below...)
		}
	}
	return files, nil
}

// CheckFolder implements [Backend].
func (s *Server) CheckFolder(ctx context.Context, p Path) error {
	dir := p.undated()
	info, err := s.remote.Stat(ctx, s.path(dir))
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return fmt.Errorf("%w %s; mend the path or the connection's URL, or create the directory", ErrNoDirectory, s.address(dir))
	}
	return cannot("list", s.address(dir), err)
}

// Remove implements [Backend].
func (s *Server) Remove(ctx context.Context, name string) error {
	return cannot("delete", s.address(name), unlessMissing(s.remote.Remove(ctx, s.path(name))))
}

// Put implements [Backend].
func (s *Server) Put(ctx context.Context, name string, write func(io.Writer) error) error {
	parcel, err := s.Parcel(ctx, name, randomName())
	if err != nil {
		return err
	}
	defer parcel.Discard(ctx)
	if _, err := parcel.Fill(ctx, write); err != nil {
		return err
	}
	return parcel.Show(ctx)
}

// Stage implements [Backend]. It finds out, before any work is done, whether output could be published.
func (s *Server) Stage(ctx context.Context, staged Staged) (Output, error) {
	if _, err := s.wayTo(ctx, staged.Target); err != nil {
		return nil, err
	}
	return s.staging.Stage(ctx, staged)
}

// ReadStaged implements [Backend].
func (s *Server) ReadStaged(ctx context.Context, staged Staged) (io.ReadCloser, error) {
	return s.staging.ReadStaged(ctx, staged)
}

// Publish implements [Backend].
func (s *Server) Publish(ctx context.Context, staged Staged) error {
	content, err := s.ReadStaged(ctx, staged)
	if err != nil {
		if holds(ctx, s, staged) {
			return nil // Published and discarded before.
		}
		return err
	}
	defer func() { _ = content.Close() }()
	return s.Put(ctx, staged.Target, func(to io.Writer) error {
		_, err := io.Copy(to, content)
		return err
	})
}

// Discard implements [Backend].
func (s *Server) Discard(ctx context.Context, staged Staged) error {
	return s.staging.Discard(ctx, staged)
}
