package rejects

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"time"

	"github.com/tranche-dev/tranche/internal/file/filename"
	"github.com/tranche-dev/tranche/internal/ledger"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/storage"
)

// stored is the file that holds the rejects of a step, or of one of its parts.
type stored struct {
	storage.Place
	file storage.File
	key  runner.Key
	// unnamed is set if format 1 has written some of them, without ids.
	unnamed bool
}

// find returns a step's files by part. A later run may have renamed them, so each is known by what it holds.
func (s *Step) find(ctx context.Context, of runner.Rejected) (map[string]stored, error) {
	found := map[string]stored{}
	if s.Path == nil {
		return found, nil
	}
	for _, pattern := range []storage.Path{s.Path, filename.AnyDated(s.Path)} {
		files, err := s.Backend.Glob(ctx, pattern)
		if err != nil {
			return nil, err
		}
		slices.SortFunc(files, func(a, b storage.File) int { return b.Modified.Compare(a.Modified) })
		for _, file := range files {
			candidate := stored{Place: storage.Place{Backend: s.Backend, Name: file.Name}, file: file, key: of.Key}
			own, err := candidate.identify(ctx, of, s.Parted)
			if err != nil {
				return nil, err
			}
			if _, known := found[candidate.key.Partition]; own && !known {
				found[candidate.key.Partition] = candidate
			}
			if own && !s.Parted {
				return found, nil
			}
		}
	}
	return found, nil
}

var errEnough = errors.New("the first line is enough")

// identify reports whether the file is the step's, and notes of which part.
func (f *stored) identify(ctx context.Context, of runner.Rejected, parted bool) (bool, error) {
	var first Line
	sum, length := crc32.New(crc32.MakeTable(crc32.Castagnoli)), int64(0)
	err := f.eachLine(ctx, func(line []byte) error {
		_, _ = sum.Write(line) // A hash takes everything.
		if length += int64(len(line)); len(bytes.TrimSpace(line)) == 0 {
			return nil
		}
		if json.Unmarshal(line, &first) != nil || first.ID.Number > 0 {
			return errEnough
		}
		f.unnamed = true
		return nil
	})
	if err != nil && !errors.Is(err, errEnough) {
		return false, err
	}
	var output storage.Staged
	switch {
	case first.ID.Number > 0:
		f.key.Partition = first.ID.Part
		return first.ID.Of(of.Key), nil
	case parted || !f.unnamed:
		return false, nil
	case json.Unmarshal(of.Output, &output) == nil:
		return output.Length() == length && output.CRC == sum.Sum32(), nil
	}
	const clockSkew = 2 * time.Second
	return f.file.Modified.After(of.Started.Add(-clockSkew)) && f.file.Modified.Before(of.Ended.Add(clockSkew)), nil
}

func (f *stored) eachLine(ctx context.Context, visit func(line []byte) error) error {
	content, _, err := f.Open(ctx, f.Name)
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	plain, err := filename.Decompress(f.Name, content)
	if err != nil {
		return err
	}
	defer func() { _ = plain.Close() }()
	for lines := bufio.NewReader(plain); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if len(line) == 0 {
			return nil
		}
		if err := visit(line); err != nil {
			return err
		}
	}
}

// each visits the rejects in order. One without an id gets that of its line.
func (f *stored) each(ctx context.Context, visit func(Line) error) error {
	var number int64
	return f.eachLine(ctx, func(line []byte) error {
		var reject Line
		if number++; len(bytes.TrimSpace(line)) == 0 {
			return nil
		}
		if err := json.Unmarshal(line, &reject); err != nil {
			return fmt.Errorf("%s:%d is not a reject: %w; put the file back as it was", f.Name, number, err)
		}
		if reject.ID.Number == 0 {
			reject.ID, reject.Types = ledger.NewRejectID(f.key, number), json.RawMessage(unknownTypes)
		}
		return visit(reject)
	})
}

// rewrite leaves in the file what change returns true for, and deletes it if that is nothing.
func (f *stored) rewrite(ctx context.Context, change func(*Line) (stays bool)) error {
	left := 0
	errNoneLeft := errors.New("no reject is left")
	err := f.Put(ctx, f.Name, func(to io.Writer) error {
		buffered := bufio.NewWriter(to)
		err := filename.Compress(f.Name, buffered, func(plain io.Writer) error {
			encoder := newEncoder(plain)
			return f.each(ctx, func(reject Line) error {
				if !change(&reject) {
					return nil
				}
				left++
				return encoder.Encode(reject)
			})
		})
		if err == nil {
			err = f.checkUnchanged(ctx)
		}
		if err == nil && left == 0 {
			err = errNoneLeft
		}
		return cmp.Or(err, buffered.Flush())
	})
	if left == 0 && err != nil && errors.Is(err, errNoneLeft) {
		return f.Remove(ctx, f.Name)
	} else if err != nil {
		return err
	}
	f.file, err = f.Look(ctx, f.Name)
	return err
}

// checkUnchanged keeps the rejects that another run has put there meanwhile from being replaced.
func (f *stored) checkUnchanged(ctx context.Context) error {
	now, err := f.Look(ctx, f.Name)
	if err == nil && !now.Same(f.file) {
		err = fmt.Errorf("%s has changed during the replay; replay again to bring it up to date", f.Name)
	}
	return err
}

func newEncoder(to io.Writer) *json.Encoder {
	encoder := json.NewEncoder(to)
	encoder.SetEscapeHTML(false) // People read rules such as price > 0 here.
	return encoder
}
