package storage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tranche-dev/tranche/runner"
)

// Only a finished object is durable, so output is staged as a chain of parts
// that are never written twice. A part is named OWNER-ID.OFFSET.PREVIOUS, and a
// checkpoint holds only the last one's ID, however many there are. Parts that
// were rewound, or that a superseded attempt wrote, are simply on no chain.

// partSize is how much output is held in memory before it is uploaded.
const partSize = 4 << 20

type part struct {
	File
	offset   int64
	previous string
}

func areaName(staged Staged) string { return path.Join(path.Dir(staged.Target), staged.Area) }

// inArea lists what is staged, under names of the bucket.
func (b *Bucket) inArea(ctx context.Context, staged Staged) (files []File, err error) {
	if err := staged.checkArea(); err != nil {
		return nil, err
	}
	err = b.objects.List(ctx, b.key(areaName(staged))+"/", false, func(file File) {
		file.Name = strings.TrimPrefix(file.Name, b.prefix)
		files = append(files, file)
	})
	return files, cannot("list", b.address(areaName(staged)), err)
}

// chain returns the committed length of each part of the output, in order, and the parts by ID.
func (b *Bucket) chain(ctx context.Context, staged Staged) (pieces []Segment, parts map[string]part, err error) {
	if len(staged.Segments) == 0 {
		return nil, nil, nil
	}
	files, err := b.inArea(ctx, staged)
	if err != nil {
		return nil, nil, err
	}
	parts = map[string]part{}
	for _, file := range files {
		if words := strings.Split(file.Name[strings.LastIndex(file.Name, "-")+1:], "."); len(words) == 3 {
			offset, _ := strconv.ParseInt(words[1], 10, 64) // The checksum catches a wrong one.
			parts[words[0]] = part{file, offset, words[2]}
		}
	}
	for id, end := staged.Segments[0].Name, staged.Length(); end > 0; {
		p, found := parts[id]
		if !found || p.offset >= end || p.offset+p.Size < end {
			return nil, nil, staged.damaged("part " + id + " is missing or cut short")
		}
		pieces = append(pieces, Segment{id, end - p.offset})
		id, end = p.previous, p.offset
	}
	slices.Reverse(pieces)
	return pieces, parts, nil
}

// Stage implements [Backend].
func (b *Bucket) Stage(ctx context.Context, staged Staged) (Output, error) {
	claim := runner.ClaimFrom(ctx)
	staged = staged.Placed(claim)
	if err := errors.Join(checkFileName(staged.Target), staged.checkArea()); err != nil {
		return nil, err
	}
	if _, _, err := b.chain(ctx, staged); err != nil {
		return nil, err
	}
	out := &bucketOutput{bucket: b, ctx: ctx, staged: staged, owner: staged.prefixOf(claim), last: "0"}
	out.at = position{staged.Length(), staged.CRC}
	if out.at.length > 0 {
		out.last = staged.Segments[0].Name
	}
	out.Mark()
	return out, nil
}

// ReadStaged implements [Backend].
func (b *Bucket) ReadStaged(ctx context.Context, staged Staged) (io.ReadCloser, error) {
	pieces, parts, err := b.chain(ctx, staged)
	if err != nil {
		return nil, err
	}
	return staged.joined(ctx, pieces, func(id string) (io.ReadCloser, error) { return b.download(ctx, parts[id].File), nil }), nil
}

// Publish implements [Backend].
func (b *Bucket) Publish(ctx context.Context, staged Staged) error {
	content, err := b.ReadStaged(ctx, staged)
	if err != nil {
		if holds(ctx, b, staged) {
			return nil // Published and discarded before.
		}
		return err
	}
	defer func() { _ = content.Close() }()
	return b.put(ctx, staged.Target, content)
}

// holds reports whether the target is exactly the staged output.
func holds(ctx context.Context, b Backend, staged Staged) bool {
	content, file, err := b.Open(ctx, staged.Target)
	if err != nil {
		return false
	}
	defer func() { _ = content.Close() }()
	return staged.check(ctx, content, file.Size) == nil
}

// Discard implements [Backend].
func (b *Bucket) Discard(ctx context.Context, staged Staged) error {
	staged = staged.Placed(runner.ClaimFrom(ctx))
	files, err := b.inArea(ctx, staged)
	for _, file := range files {
		if err == nil && staged.outdates(ctx, path.Base(file.Name)) {
			err = b.Remove(ctx, file.Name)
		}
	}
	return err
}

// bucketOutput extends a chain.
type bucketOutput struct {
	bucket *Bucket
	ctx    context.Context //nolint:containedctx // Write has no other.
	staged Staged
	owner  string

	at, mark position
	// last is the ID of the part before pending, and marked that of the last one that begins before the mark.
	last, marked string
	pending      []byte
}

func (o *bucketOutput) uploaded() int64 { return o.at.length - int64(len(o.pending)) }

func (o *bucketOutput) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		if len(o.pending) == partSize {
			if err := o.upload(o.ctx); err != nil {
				return len(data) - len(rest), err
			}
		}
		next := rest[:min(len(rest), partSize-len(o.pending))]
		o.pending, rest = append(o.pending, next...), rest[len(next):]
		o.at = position{o.at.length + int64(len(next)), crc32.Update(o.at.crc, castagnoli, next)}
	}
	return len(data), nil
}

func (o *bucketOutput) upload(ctx context.Context) error {
	if len(o.pending) == 0 {
		return nil
	}
	id := randomName()
	name := fmt.Sprintf("%s/%s%s.%d.%s", areaName(o.staged), o.owner, id, o.uploaded(), o.last)
	if err := o.bucket.objects.Put(ctx, o.bucket.key(name), bytes.NewReader(o.pending)); err != nil {
		return cannot("write", o.bucket.address(o.staged.Target), err)
	}
	if o.uploaded() < o.mark.length {
		o.marked = id
	}
	o.last, o.pending = id, o.pending[:0]
	return nil
}

func (o *bucketOutput) Mark() { o.mark, o.marked = o.at, o.last }

func (o *bucketOutput) Rewind() error {
	o.pending = o.pending[:max(o.mark.length-o.uploaded(), 0)]
	o.at, o.last = o.mark, o.marked
	return nil
}

func (o *bucketOutput) Save(ctx context.Context) (Staged, error) {
	if err := o.upload(ctx); err != nil {
		return Staged{}, err
	}
	staged := o.staged
	staged.CRC = o.at.crc
	if o.at.length > 0 {
		staged.Segments = []Segment{{o.last, o.at.length}}
	}
	return staged, nil
}

func (*bucketOutput) Close() error { return nil }
