package storage

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"time"

	"github.com/tranche-dev/tranche/internal/scratch"
	"github.com/tranche-dev/tranche/runner"
)

// Way is how a file gets its name on a [Server]. Its values are stored in ledgers.
type Way string

// The ways, best first.
const (
	// Replacing renames a file over any other.
	Replacing Way = "replace"
	// Renaming and Linking need the name to be free.
	Renaming Way = "rename"
	Linking  Way = "link"
	// Direct writes under the name itself, for a server that takes a file only once its upload has ended well.
	Direct Way = "direct"
)

// Moves reports whether a file has left its old name in the instant that it has the new one.
func (w Way) Moves() bool { return w == Replacing || w == Renaming }

const directAdvice = "have it allow renaming; or, if its owner confirms that it takes a file only once the upload has ended well, " +
	"add ?upload=direct to the connection's URL"

// wayTo asks the server to rename a file that is not there, which leaves no trace and yet tells whether it would.
func (s *Server) wayTo(ctx context.Context, name string) (Way, error) {
	if err := checkFileName(name); err != nil {
		return "", err
	}
	dir := path.Dir(s.path(name))
	if way, known := s.ways.Load(dir); known {
		return way.(Way), nil
	}
	if s.direct {
		_, err := s.remote.Stat(ctx, dir)
		if isRefusal(err) || errors.Is(err, fs.ErrNotExist) {
			err = nil // The server has let us in.
		}
		return Direct, cannot("write", s.address(name), err)
	}
	none := path.Join(dir, hiddenPrefix+randomName())
	for _, way := range []Way{Replacing, Renaming, Linking} {
		err := s.remote.Name(ctx, way, none, none+"r")
		if isRefusal(err) {
			continue
		} else if _, answered := errors.AsType[*RemoteError](err); err != nil && !answered && !errors.Is(err, fs.ErrNotExist) {
			return "", cannot("write", s.address(name), err)
		}
		s.ways.Store(dir, way)
		return way, nil
	}
	return "", fmt.Errorf("cannot write %s: the server neither renames nor links files there, so half a file could be picked up; %s",
		s.address(name), directAdvice)
}

func isRefusal(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, errors.ErrUnsupported)
}

// RemoteError is a server's answer that it has not done something, for a reason that has no name.
type RemoteError struct{ Message string }

func (e *RemoteError) Error() string { return e.Message }

// Parcel is a file on its way to a [Server]. It is filled out of sight, and then shown in one step.
type Parcel struct {
	Way Way

	server       *Server
	name, hidden string
	// kept is the content, if the way is Direct.
	kept scratch.File
}

// Parcel returns the parcel with an ID, which another process may have filled.
func (s *Server) Parcel(ctx context.Context, name, id string) (*Parcel, error) {
	way, err := s.wayTo(ctx, name)
	return &Parcel{Way: way, server: s, name: name, hidden: path.Join(path.Dir(s.path(name)), hiddenPrefix+digestOf(id)+".part")}, err
}

// Fill stores what write gives, and returns its size. Unless the server can replace a file, it then frees the name.
func (p *Parcel) Fill(ctx context.Context, write func(io.Writer) error) (size int64, err error) {
	if p.Way == Direct {
		size, err = buffered(&p.kept, write)
	} else {
		var file io.WriteCloser
		file, err = p.server.remote.Create(ctx, p.hidden, false)
		if err == nil {
			size, err = buffered(file, write)
			err = cmp.Or(err, file.Close())
		}
	}
	if err == nil && p.Way != Replacing {
		err = p.server.free(ctx, p.name)
	}
	return size, cannot("write", p.server.address(p.name), err)
}

// free removes a file. A server that removes none is no obstacle, unless there is one.
func (s *Server) free(ctx context.Context, name string) error {
	err := unlessMissing(s.remote.Remove(ctx, s.path(name)))
	if err == nil || runner.IsTransient(err) {
		return err
	}
	if _, unseen := s.remote.Stat(ctx, s.path(name)); unseen != nil && !runner.IsTransient(unseen) {
		return nil
	}
	return fmt.Errorf("the name is taken, and the server does not free it: %w", err)
}

type counter struct {
	io.Writer
	size int64
}

func (c *counter) Write(data []byte) (int, error) {
	c.size += int64(len(data))
	return c.Writer.Write(data)
}

func buffered(to io.Writer, write func(io.Writer) error) (size int64, _ error) {
	buffer := bufio.NewWriterSize(to, largestBlock)
	counted := &counter{Writer: buffer}
	if err := write(counted); err != nil {
		return 0, err
	}
	return counted.size, buffer.Flush()
}

// NotShownError says that [Parcel.Show] has failed for certain. After any other error, the file may have appeared.
type NotShownError struct{ error }

func (e NotShownError) Unwrap() error { return e.error }

// Show makes the file appear. If the parcel is no longer there, it returns [fs.ErrNotExist].
func (p *Parcel) Show(ctx context.Context) error {
	if p.Way == Direct {
		return cannot("write", p.server.address(p.name), p.writeDirect(ctx))
	}
	err := p.server.remote.Name(ctx, p.Way, p.hidden, p.server.path(p.name))
	if _, answered := errors.AsType[*RemoteError](err); answered || isRefusal(err) {
		_, gone := p.server.remote.Stat(ctx, p.hidden)
		if err = fmt.Errorf("the server did not give the upload its name (%w); %s", err, directAdvice); gone == nil || isRefusal(gone) {
			err = NotShownError{err}
		}
	}
	return cannot("write", p.server.address(p.name), err)
}

func (p *Parcel) writeDirect(ctx context.Context) error {
	remote, target := p.server.remote, p.server.path(p.name)
	file, err := remote.Create(ctx, target, false)
	if err != nil {
		return NotShownError{err}
	}
	_, err = buffered(file, func(to io.Writer) error {
		return copyBytes(ctx, to, io.NewSectionReader(&p.kept, 0, p.kept.Size()), p.kept.Size())
	})
	if err == nil {
		return file.Close()
	}
	// It goes before it is closed, which the server would take for its end.
	removed := remote.Remove(context.WithoutCancel(ctx), target) == nil
	_ = file.Close()
	if removed {
		return NotShownError{err}
	}
	return err
}

// Discard removes what is left of the parcel, also once ctx has ended.
func (p *Parcel) Discard(ctx context.Context) {
	p.kept.Close()
	if p.Way == Direct {
		return
	}
	const patience = 10 * time.Second
	brief, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	// A server that removes nothing says so even of a file that is not there.
	if err := unlessMissing(p.server.remote.Remove(brief, p.hidden)); err != nil && (!isRefusal(err) || !p.Way.Moves()) {
		runner.Logger(ctx).WarnContext(ctx, "a hidden upload may be left on the server", "file", p.hidden, "error", err)
	}
}

// renameOnServer moves a file within a server, and reports whether the server does that.
func renameOnServer(ctx context.Context, from, to Place) (done bool, _ error) {
	server, ok := from.Backend.(*Server)
	if !ok || to.Backend != from.Backend || from.Is(to) {
		return false, nil
	}
	way, err := server.wayTo(ctx, to.Name)
	if err != nil || !way.Moves() {
		return false, err
	}
	if _, err := from.Look(ctx, from.Name); err != nil {
		return false, err
	}
	err = server.remote.MakeDirs(ctx, path.Dir(server.path(to.Name)))
	if err == nil && way == Renaming {
		err = server.free(ctx, to.Name)
	}
	if err == nil {
		err = server.remote.Name(ctx, way, server.path(from.Name), server.path(to.Name))
		if _, answered := errors.AsType[*RemoteError](err); answered || errors.Is(err, errors.ErrUnsupported) {
			return false, nil // The directories may be on different disks.
		}
	}
	return err == nil, cannot("move "+from.Name+" to", server.address(to.Name), err)
}

// lock keeps other processes from updating a file. A lock that stays as it is for a while was a dead process's.
func (s *Server) lock(ctx context.Context, name string) (unlock func(), _ error) {
	const (
		stale    = 30 * time.Second
		pause    = 50 * time.Millisecond
		maxTries = 20
	)
	if way, err := s.wayTo(ctx, name); runner.IsTransient(err) {
		return nil, err
	} else if way != Replacing {
		return nil, cmp.Or(err, errors.New("the server cannot replace a file in one step, so a crash could lose it"))
	}
	lock := path.Join(path.Dir(s.path(name)), hiddenPrefix+digestOf(path.Base(name))+".lock")
	unlock = func() { _ = s.remote.Remove(context.WithoutCancel(ctx), lock) } // Else it goes stale.
	var made, since time.Time
	for unexplained := 0; ; {
		file, err := s.remote.Create(ctx, lock, true)
		if err == nil {
			_ = file.Close() // It holds nothing.
			return unlock, nil
		}
		switch held, unseen := s.remote.Stat(ctx, lock); {
		case unseen != nil:
			if unexplained++; unexplained == maxTries || !errors.Is(unseen, fs.ErrNotExist) {
				return nil, err
			}
		case !held.ModTime().Equal(made) || since.IsZero():
			made, since, unexplained = held.ModTime(), time.Now(), 0
		case time.Since(since) > stale:
			if err := unlessMissing(s.remote.Remove(ctx, lock)); err != nil {
				return nil, err
			}
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}
