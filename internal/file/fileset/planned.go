package fileset

import (
	"context"
	"io"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/tranche-dev/tranche/internal/file/filestate"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/storage"
)

// Files that look as they did when they were cut spare each span checking the others' content. Should looks deceive,
// the span that holds the change fails at its end, since each compares the sums of what it has read with the plan's.

// Leaper is a [File] whose positions prove all the content before them.
type Leaper interface {
	// Foothold returns what lets [File.Start] go straight to the current position, or nil.
	Foothold() []byte
}

// versions tell by name how files look.
type versions map[string]string

func (r *Reader) versionOf(name string, file storage.File) string {
	return file.Stamp() + " " + storage.Place{Backend: r.backend, Name: name}.Proof(file)
}

// look returns the versions of files with a sum of them all, which is zero if there is no telling.
func (r *Reader) look(ctx context.Context, names []string) (_ versions, sum uint64) {
	seen, digest := versions{}, xxhash.New()
	for _, name := range names {
		file, err := r.backend.Look(ctx, name)
		if err != nil {
			return nil, 0 // Whoever reads it reports that.
		}
		seen[name] = r.versionOf(name, file)
		_, _ = digest.WriteString(seen[name] + "\x00") // A hash never fails.
	}
	return seen, digest.Sum64()
}

// isAsPlanned reports whether the open file was checked when it was cut.
func (r *Reader) isAsPlanned() bool {
	version, planned := r.planned[r.name]
	return planned && version == r.versionOf(r.name, r.file.Stat())
}

// goal returns the reader's state at the span's end, if that is known.
func (s *Span) goal() (goal readerState, err error) {
	state := s.To
	if state == nil {
		state = s.End
	}
	err = filestate.Load(state, &goal)
	if err == nil && goal.List != nil {
		err = goal.List.restore()
	}
	return goal, err
}

// unchanged returns the versions of the span's files, if they are those that were cut.
func (r *SpanReader) unchanged(ctx context.Context) versions {
	goal, err := r.span.goal()
	if r.span.Version == 0 || err != nil || r.connect() != nil {
		return nil
	}
	names := []string{goal.File}
	if goal.List != nil {
		names = goal.List.names
	}
	if seen, sum := r.look(ctx, names); sum == r.span.Version {
		return seen
	}
	return nil
}

// checkEnd returns io.EOF if the span ends where it was planned to.
func (r *SpanReader) checkEnd() error {
	goal, err := r.span.goal()
	switch {
	case err != nil:
		return err
	case goal.File != "" && !r.file.IsAt(goal.Position), r.planned != nil && !slices.Equal(r.list.sums(), goal.List.sums()):
		return r.moved()
	}
	return io.EOF
}

// sums returns those of the files that have been read to their end. The list may be nil.
func (l *fileList) sums() (sums []uint32) {
	if l != nil {
		for _, mark := range l.done() {
			sums = append(sums, mark.sum)
		}
	}
	return sums
}

func (r *SpanReader) moved() error {
	return runner.WithReason(runner.ReasonInputChanged, runner.At(runner.Location{Source: r.at.Source}, errCutMoved))
}
