package format

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/storage"
)

const (
	// maxPresent bounds the files that are remembered because they are still in the
	// folder, and maxGone the latest of the others, in case they are delivered again.
	maxPresent = 100_000
	maxGone    = 10_000
	seenBytes  = 8 + markBytes
)

// estate is what a drop folder's runs hand on to one another.
type estate struct {
	versioned
	// Seen holds the files that have been read, the oldest first.
	Seen []byte `json:"seen,omitempty"`
	// Begun is a file of which only the first part has been committed.
	Begun bookmark `json:"begun,omitzero"`
	// Revision counts the runs that have added to a record kept in a file.
	Revision int64 `json:"revision,omitempty"`
}

// seenFile is a version of a file that has been read to its end.
type seenFile struct {
	name uint64
	mark
}

func (s seenFile) append(to []byte) []byte {
	return s.mark.append(binary.BigEndian.AppendUint64(to, s.name))
}

func (e *estate) files() (files []seenFile) {
	for entry := range slices.Chunk(e.Seen[:len(e.Seen)/seenBytes*seenBytes], seenBytes) {
		files = append(files, seenFile{binary.BigEndian.Uint64(entry), markAt(entry[seenBytes-markBytes:])})
	}
	return files
}

// add notes the files that a run has finished, and reports whether any was unknown.
func (e *estate) add(list *fileList) (grown bool) {
	known := map[seenFile]bool{}
	for _, file := range e.files() {
		known[file] = true
	}
	for name, mark := range list.done() {
		if file := (seenFile{xxhash.Sum64String(name), mark}); !known[file] {
			e.Seen, grown = file.append(e.Seen), true
		}
	}
	return grown
}

// keep replaces the record with the files that are present and the latest of the others.
func (e *estate) keep(files []seenFile, present map[int]bool, gone int) {
	e.Seen = nil
	surplus := len(files) - len(present) - gone
	var last []byte
	for i, file := range files {
		if present[i] {
			last = file.append(last)
		} else if surplus--; surplus < 0 {
			e.Seen = file.append(e.Seen)
		}
	}
	e.Seen = append(e.Seen, last...)
}

// seenPlace is where a step that has no store keeps its estate.
func (r *Reader) seenPlace(ctx context.Context) (place storage.Place, err error) {
	if seen := r.source.Files.Seen; seen != nil {
		if place.Backend, err = r.env.Storage(seen.Connection); err == nil {
			place.Name, err = r.env.Name(ctx, place.Backend, seen.File)
		}
		return place, err
	}
	path, err := r.env.Path(ctx, r.source.Path)
	if err != nil {
		return place, err
	}
	key := runner.ClaimFrom(ctx).Key
	key.Instance, key.Visit = "", 0
	name, err := r.backend.Resolve(storage.Literal(path.Folder() + ".tranche-seen-" + key.Hash()))
	return storage.Place{Backend: r.backend, Name: name}, err
}

// loadSeen returns an estate without a version if there is no record yet.
func (r *Reader) loadSeen(ctx context.Context) (found estate, err error) {
	place, err := r.seenPlace(ctx)
	if err != nil {
		return found, err
	}
	content, _, err := place.Open(ctx, place.Name)
	if errors.Is(err, fs.ErrNotExist) {
		return found, nil
	} else if err != nil {
		return found, err
	}
	defer func() { _ = content.Close() }()
	text, err := io.ReadAll(io.LimitReader(content, MaxRecordBytes))
	if err == nil && load(text, &found) != nil {
		err = fmt.Errorf("%s is not a record of files seen; put it back, or delete it to read every file again", place.Name)
	}
	return found, err
}

func (r *Reader) saveSeen(ctx context.Context, seen estate) error {
	place, err := r.seenPlace(ctx)
	if err != nil {
		return err
	}
	seen.versioned = current
	if err := place.Put(ctx, place.Name, func(to io.Writer) error { return json.NewEncoder(to).Encode(seen) }); err != nil {
		return fmt.Errorf("onlyNew needs a record of the files seen, and the step writes to no database: %w; files.seen names another place for it", err)
	}
	return nil
}
