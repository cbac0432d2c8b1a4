package format

import (
	"bytes"
	"compress/flate"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/storage"
)

const (
	// maxListBytes bounds what a list of files adds to a checkpoint.
	maxListBytes = 256 << 10
	sumBytes     = 4
)

// fileList is the files that a pattern matched when the step began. It goes
// into every checkpoint, so files that arrive later are never read.
type fileList struct {
	// Names is names, packed.
	Names []byte `json:"names"`
	// Columns are the first file's, packed, if no fields are declared.
	Columns []byte `json:"columns,omitempty"`
	// Sums holds a hash of each file that was read to its end.
	Sums []byte `json:"sums,omitempty"`
	// Size is that of all the files, and Passed that of the finished ones.
	Size   int64 `json:"size"`
	Passed int64 `json:"passed,omitempty"`

	names []string
}

func listFiles(ctx context.Context, backend storage.Backend, pattern storage.Path) (*fileList, error) {
	files, err := backend.Glob(ctx, pattern)
	switch {
	case err != nil:
		return nil, err
	case len(files) == 0 && strings.Contains(pattern.String(), "["):
		return nil, fmt.Errorf("no file matches %s; write a literal [ as [[]", pattern)
	case len(files) == 0:
		return nil, fmt.Errorf("no file matches %s", pattern)
	}
	list := &fileList{}
	for _, file := range files {
		list.names, list.Size = append(list.names, file.Name), list.Size+file.Info.Size()
	}
	if list.Names = pack(list.names); len(list.Names)+len(files)*sumBytes > maxListBytes {
		return nil, fmt.Errorf("%s matches %d files, whose list passes the limit of %d KiB in a checkpoint; "+
			"narrow the pattern, and read the files in several runs", pattern, len(files), maxListBytes>>10)
	}
	return list, nil
}

func (l *fileList) finished() int   { return len(l.Sums) / sumBytes }
func (l *fileList) current() string { return l.names[l.finished()] }
func (l *fileList) atLast() bool    { return l.finished() == len(l.names)-1 }

func (l *fileList) advance(hash uint64, size int64) {
	l.Sums, l.Passed = binary.BigEndian.AppendUint32(l.Sums, uint32(hash)), l.Passed+size
}

// resume unpacks a saved list and refuses it if a finished file has changed.
// One that has been taken away does no harm.
func (l *fileList) resume(ctx context.Context, backend storage.Backend, source Source) (err error) {
	if l.names, err = unpack(l.Names); err != nil || l.finished() >= len(l.names) {
		return errors.New("the checkpoint's list of files is damaged; set restartFrom to this step")
	}
	for i, name := range l.names[:l.finished()] {
		hash, err := hashOf(ctx, backend, name, source)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case uint32(hash) != binary.BigEndian.Uint32(l.Sums[i*sumBytes:]):
			return runner.At(runner.Location{Source: name}, changed("in a file that is already committed; put it back as it was"))
		}
	}
	return nil
}

func hashOf(ctx context.Context, backend storage.Backend, name string, source Source) (uint64, error) {
	file, _, err := backend.Open(ctx, name)
	if err != nil {
		return 0, err
	}
	defer func() { _ = file.Close() }()
	text, err := newText(file, source)
	if err != nil {
		return 0, err
	}
	return text.Finish(ctx)
}

func changed(where string) error {
	return runner.WithReason(runner.ReasonInputChanged,
		fmt.Errorf("%w %s, or undo what the step wrote and set restartFrom to it", storage.ErrChanged, where))
}

// pack compresses names, which are much alike and hold no NUL.
func pack(names []string) []byte {
	var packed bytes.Buffer
	// With a valid level and a buffer to write to, nothing can fail.
	compressor, _ := flate.NewWriter(&packed, flate.DefaultCompression)
	_, _ = io.WriteString(compressor, strings.Join(names, "\x00"))
	_ = compressor.Close()
	return packed.Bytes()
}

func unpack(packed []byte) ([]string, error) {
	text, err := io.ReadAll(flate.NewReader(bytes.NewReader(packed)))
	return strings.Split(string(text), "\x00"), err
}
