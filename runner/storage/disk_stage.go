package storage

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/runner"
)

const (
	// maxSegments bounds a checkpoint, however often a step is recovered.
	maxSegments = 16
	bufferSize  = 64 << 10
	// writebackBytes is how much is written before the disk is set to work, so that a sync has little to wait for.
	writebackBytes = 8 << 20
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Stage implements [Backend]. Every call starts a new segment, so a superseded
// attempt that is still running can only write where nobody will read.
func (v Volumes) Stage(ctx context.Context, staged Staged) (Output, error) {
	claim := runner.ClaimFrom(ctx)
	staged = staged.Placed(claim)
	area, err := v.areaOf(staged)
	if err != nil {
		return nil, err
	}
	if err := area.checkSegments(); err != nil {
		return nil, err
	}
	out := &diskOutput{area: area, name: area.prefixOf(claim) + randomName(), at: position{crc: staged.CRC}}
	if err := out.start(ctx); err != nil {
		return nil, cannot("write", staged.Target, err)
	}
	return out, nil
}

// diskOutput writes one segment.
type diskOutput struct {
	area area
	name string
	file *os.File

	at, mark position
	// pending is the end of the segment, not yet given to the file.
	pending []byte
	dirty   bool
	// listed says that a checkpoint may refer to the segment.
	listed bool
	// lost is a failed sync. The kernel reports one only once, and drops the data.
	lost error
}

type position struct {
	length int64
	crc    uint32
}

func (o *diskOutput) start(ctx context.Context) (err error) {
	if err := makeDirs(o.area.dir); err != nil {
		return err
	}
	if err := o.area.target.checkRename(o.area.path(o.name + "p")); err != nil {
		return err
	}
	o.file, err = o.area.target.create(o.area.path(o.name))
	if err != nil {
		return err
	}
	if err := o.compact(ctx); err != nil {
		return errors.Join(err, o.Close())
	}
	o.Mark()
	return nil
}

// compact copies the last segments into this one once there are too many. It
// stops at one that is larger than all after it, so big ones are seldom copied.
func (o *diskOutput) compact(ctx context.Context) error {
	segments := o.area.Segments
	if len(segments) < maxSegments {
		return nil
	}
	keep := 0
	for keep < maxSegments-1 && segments[keep].Length > lengthOf(segments[keep+1:]) {
		keep++
	}
	o.area.Segments, o.at.length, o.dirty = segments[:keep], lengthOf(segments[keep:]), true
	return copySegments(ctx, o.file, segments[keep:], o.area.open)
}

func (o *diskOutput) Write(data []byte) (int, error) {
	if len(o.pending)+len(data) > bufferSize {
		if err := o.flush(); err != nil {
			return 0, err
		}
	}
	if len(data) <= bufferSize {
		o.pending = append(o.pending, data...)
	} else if err := o.writeAt(data, o.at.length); err != nil {
		return 0, err
	}
	o.at = position{o.at.length + int64(len(data)), crc32.Update(o.at.crc, castagnoli, data)}
	return len(data), nil
}

func (o *diskOutput) flushed() int64 { return o.at.length - int64(len(o.pending)) }

func (o *diskOutput) flush() error {
	if len(o.pending) == 0 {
		return nil
	}
	if err := o.writeAt(o.pending, o.flushed()); err != nil {
		return err
	}
	o.pending = o.pending[:0]
	return nil
}

func (o *diskOutput) writeAt(data []byte, offset int64) error {
	o.dirty = true
	_, err := o.file.WriteAt(data, offset)
	if offset/writebackBytes != (offset+int64(len(data)))/writebackBytes {
		startWriteback(o.file)
	}
	return cannot("write", o.area.Target, err)
}

func (o *diskOutput) Mark() { o.mark = o.at }

func (o *diskOutput) Rewind() error {
	keep := o.mark.length - o.flushed()
	if keep < 0 {
		if err := o.file.Truncate(o.mark.length); err != nil {
			return cannot("write", o.area.Target, err)
		}
		o.dirty = true
	}
	o.pending, o.at = o.pending[:max(keep, 0)], o.mark
	return nil
}

func (o *diskOutput) Save(context.Context) (Staged, error) {
	if err := o.flush(); err != nil {
		return Staged{}, err
	}
	if o.dirty && o.lost == nil {
		o.lost, o.dirty = cannot("write", o.area.Target, o.sync()), false
	}
	staged := o.area.Staged
	staged.CRC = o.at.crc
	if o.at.length > 0 {
		staged.Segments, o.listed = append(slices.Clip(staged.Segments), Segment{o.name, o.at.length}), true
	}
	return staged, o.lost
}

func (o *diskOutput) sync() error {
	if err := o.file.Sync(); err != nil || o.listed {
		return err
	}
	// The area's own entry too: the attempt that made it may have died before syncing.
	return errors.Join(syncDir(o.area.dir), syncDir(filepath.Dir(o.area.dir)))
}

func (o *diskOutput) Close() error {
	err := o.file.Close()
	if !o.listed {
		err = errors.Join(err, unlessMissing(os.Remove(o.area.path(o.name))))
		_ = os.Remove(o.area.dir) // Succeeds only if nothing is staged.
	}
	return cannot("write", o.area.Target, err)
}

// area is the hidden directory, beside a target, that holds its segments.
type area struct {
	Staged
	target target
	dir    string
}

func (v Volumes) areaOf(staged Staged) (area, error) {
	if err := staged.checkArea(); err != nil {
		return area{}, err
	}
	target, err := v.targetAt(staged.Target)
	return area{staged, target, target.beside(staged.Area)}, err
}

func (a area) path(name string) string { return filepath.Join(a.dir, filepath.Base(name)) }

func (a area) open(name string) (io.ReadCloser, error) { return os.Open(a.path(name)) }

// Publish implements [Backend].
func (v Volumes) Publish(ctx context.Context, staged Staged) error {
	area, err := v.areaOf(staged)
	if err != nil {
		return err
	}
	if err := area.checkSegments(); err != nil {
		if area.verify(ctx, area.target.path) == nil {
			return nil // Published and discarded before.
		}
		return err
	}
	return cannot("publish", staged.Target, area.publish(ctx))
}

func (a area) publish(ctx context.Context) error {
	if err := makeDirs(a.dir); err != nil {
		return err
	}
	prefix := a.prefixOf(runner.ClaimFrom(ctx))
	whole := a.path(prefix + randomName())
	defer func() {
		_ = os.Remove(whole) // Usually renamed by now; else Discard tries again.
		_ = os.Remove(a.dir) // Succeeds only if the output is empty.
	}()
	if !a.link(prefix, whole) {
		err := a.target.fill(whole, func(file *os.File) error { return copySegments(ctx, file, a.Segments, a.open) })
		if err != nil {
			return err
		}
	}
	if err := a.verify(ctx, whole); err != nil {
		return err
	}
	return a.target.replaceWith(whole)
}

// link saves the copy if the output is one sealed segment of this attempt,
// which nobody will write again. Unlike a rename it keeps the segment, so
// publishing can be repeated even after someone has taken the target away.
func (a area) link(ownPrefix, path string) bool {
	if !a.Sealed || len(a.Segments) != 1 || !strings.HasPrefix(a.Segments[0].Name, ownPrefix) {
		return false
	}
	segment := a.path(a.Segments[0].Name)
	info, err := os.Stat(segment)
	return err == nil && info.Size() == a.Length() && os.Link(segment, path) == nil
}

func (a area) checkSegments() error {
	for _, segment := range a.Segments {
		info, err := os.Stat(a.path(segment.Name))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return a.damaged("segment " + segment.Name + " is missing")
		case err != nil:
			return cannot("read the unfinished output for", a.Target, err)
		case info.Size() < segment.Length:
			return a.damaged(fmt.Sprintf("segment %s has %d of its %d bytes", segment.Name, info.Size(), segment.Length))
		}
	}
	return nil
}

// verify checks that the file at path holds exactly the staged output.
func (a area) verify(ctx context.Context, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return a.check(ctx, file, info.Size())
}

// ReadStaged implements [Backend].
func (v Volumes) ReadStaged(ctx context.Context, staged Staged) (io.ReadCloser, error) {
	area, err := v.areaOf(staged)
	if err != nil {
		return nil, err
	}
	if err := area.checkSegments(); err != nil {
		return nil, err
	}
	return staged.joined(ctx, staged.Segments, area.open), nil
}

// Discard implements [Backend].
func (v Volumes) Discard(ctx context.Context, staged Staged) error {
	staged = staged.Placed(runner.ClaimFrom(ctx))
	area, err := v.areaOf(staged)
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(area.dir)
	err = unlessMissing(err)
	for _, entry := range entries {
		if staged.outdates(ctx, entry.Name()) {
			err = errors.Join(err, unlessMissing(os.Remove(area.path(entry.Name()))))
		}
	}
	_ = os.Remove(area.dir) // Succeeds only if nothing else is staged.
	return cannot("clear up after", staged.Target, err)
}
