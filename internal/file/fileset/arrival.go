package fileset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/storage"
)

// How long a file on a volume must have been left alone to count as whole. An
// upload that stalls most likely does so within a record. Objects appear whole.
const (
	quietTime          = 5 * time.Second
	quietTimeMidRecord = 30 * time.Second
)

// timeToWait returns how much longer a file must stay unchanged.
func (r *Reader) timeToWait(ctx context.Context, file storage.File) time.Duration {
	age, quiet := max(time.Since(file.Modified), 0), quietTime
	switch {
	case file.Tag != "" || age >= quietTimeMidRecord:
		return 0
	case r.source.Files != nil && r.source.Files.MinAge != "":
		quiet = min(quiet, r.source.Files.MinAge.Or(0))
	case r.format.EndsMidRecord(ctx, r.backend, file):
		quiet = quietTimeMidRecord
	}
	return quiet - age
}

// leastWait is for the new files of a drop folder. A server's clock may be hours from ours, so their age there proves nothing.
func (r *Reader) leastWait() time.Duration { return leastWait(r.backend) }

func leastWait(in storage.Backend) time.Duration {
	if _, remote := in.(*storage.Server); remote {
		return quietTime
	}
	return 0
}

// awaitWhole waits until the youngest of some files has been quiet for long enough,
// and divides them into those that are whole and those that are still being written.
func (r *Reader) awaitWhole(ctx context.Context, files []storage.File, atLeast time.Duration) (whole, arriving []storage.File, err error) {
	var wait time.Duration
	for _, file := range files {
		wait = max(wait, atLeast, r.timeToWait(ctx, file))
	}
	if wait > 0 {
		runner.Logger(ctx).InfoContext(ctx, "waiting to see whether a new file is whole; files.minAge sets another rule",
			"for", wait.Round(time.Second))
		waiting, cancel := runner.Stoppable(ctx)
		defer cancel()
		select {
		case <-waiting.Done():
			return nil, nil, context.Cause(waiting)
		case <-time.After(wait):
		}
	}
	for _, file := range files {
		now := file
		if file.Tag == "" && wait > 0 {
			now, err = r.backend.Look(ctx, file.Name)
		}
		switch {
		case errors.Is(err, fs.ErrNotExist):
			err = nil // It was an upload's temporary name.
		case err != nil:
			return nil, nil, err
		case !now.Same(file), r.beingWritten(file):
			arriving = append(arriving, now)
		default:
			whole = append(whole, file)
		}
	}
	return whole, arriving, nil
}

// beingWritten is for a drop folder that has no minAge, which is the user's own rule.
func (r *Reader) beingWritten(file storage.File) bool {
	return r.source.Files != nil && r.source.Files.MinAge == "" && r.place(file.Name).OpenForWriting()
}

// openWhole opens a file, but first waits until it is whole if it may be arriving: in a
// drop folder, or if it has been written to since the reader was opened.
func (r *Reader) openWhole(ctx context.Context, name string) (File, error) {
	open, err := r.format.Open(ctx, r.backend, name)
	if err != nil {
		return nil, err
	}
	file := open.Stat()
	rewritten := file.Modified.After(r.opened) && file.Modified.Before(time.Now())
	if r.source.Files == nil && !rewritten || r.folder.foundWhole(file) {
		return open, nil
	}
	whole, _, err := r.awaitWhole(ctx, []storage.File{file}, 0)
	if err != nil || len(whole) == 0 {
		return nil, errors.Join(cmp.Or(err, stillArriving(name)), open.Close())
	}
	return open, nil
}

func (f *folder) foundWhole(file storage.File) bool {
	return f != nil && slices.ContainsFunc(f.fresh, func(fresh storage.File) bool { return fresh.Name == file.Name && fresh.Same(file) })
}

func stillArriving(name string) error {
	return runner.WithReason(runner.ReasonInputChanged, fmt.Errorf("%s is still being written; restart the run once it is whole", name))
}

// AllWhole reports whether the files that a path has just matched are all whole, and waits to see if one is new.
func AllWhole(ctx context.Context, in storage.Backend, path storage.Path, files []storage.File) (bool, error) {
	wait := leastWait(in)
	for _, file := range files {
		if file.Tag == "" {
			wait = max(wait, quietTime-max(time.Since(file.Modified), 0))
		}
	}
	if wait > 0 {
		select {
		case <-ctx.Done():
			return false, ctx.Err()
		case <-time.After(wait):
		}
		now, err := in.Glob(ctx, path)
		if err != nil || !slices.EqualFunc(files, now, func(a, b storage.File) bool { return a.Name == b.Name && a.Same(b) }) {
			return false, err
		}
	}
	return !slices.ContainsFunc(files, func(file storage.File) bool { return storage.Place{Backend: in, Name: file.Name}.OpenForWriting() }), nil
}
