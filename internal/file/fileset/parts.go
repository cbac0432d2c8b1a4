package fileset

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/tranche-dev/tranche/internal/partition"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

// Matches returns the names of the files that the reader would read.
func (r *Reader) Matches(ctx context.Context) (names []string, err error) {
	path, err := r.env.Path(ctx, r.source.Path)
	if err := cmp.Or(r.connect(), err); err != nil {
		return nil, err
	}
	files, err := r.backend.Glob(ctx, path)
	if err != nil || len(files) == 0 {
		return nil, cmp.Or(err, noMatch(path))
	}
	for _, file := range files {
		names = append(names, file.Name)
	}
	return names, r.checkEnvelopes(ctx, names)
}

// FileReader reads one of a reader's [Reader.Matches], as a part of a step.
type FileReader struct{ *Reader }

// Only confines the reader to a file, before it is opened.
func (r *Reader) Only(name string) *FileReader {
	r.only = name
	return &FileReader{r}
}

// Archive leaves the file's mark for [FileReader.Verify].
func (r *FileReader) Archive(ctx context.Context, state runner.State) error {
	list, err := r.finalList(state)
	if err != nil {
		return err
	}
	whole, err := r.env.Path(ctx, r.source.Path)
	if err != nil {
		return err
	}
	list.Pattern, err = whole.Under(r.place(whole.Folder()).Address())
	if err != nil {
		return err
	}
	r.noteRead(ctx, list)
	return runner.Put(runner.StepContext(ctx), partition.MarkKey, list.Last)
}

// Verify refuses a file that has changed since its part completed.
func (r *FileReader) Verify(ctx context.Context, mark []byte) error {
	if err := r.connect(); err != nil {
		return err
	}
	return r.verify(ctx, &fileList{names: []string{r.only}, Last: mark})
}

// Span is a run of records, good and bad.
type Span struct {
	// From is the reader's state before the first, and To after the last. Without To it runs to the end.
	From    runner.State `json:"from,omitempty"`
	To      runner.State `json:"to,omitempty"`
	Records int64        `json:"records"`
	// Empty is a span of nothing, which only learns the columns.
	Empty bool `json:"empty,omitempty"`

	// Version is how the files looked when they were cut, if they are of a [Leaper]. Then the
	// last span has the state at their End, and any but the first may have a Foothold for From.
	Version  uint64       `json:"version,omitempty,string"`
	End      runner.State `json:"end,omitempty"`
	Foothold []byte       `json:"foothold,omitempty"`
}

// Cut reads the whole input, and divides it into at most count spans of about the
// same size. Unless the files are [Grouped], it parses every record, as nothing else tells where one ends.
func (r *Reader) Cut(ctx context.Context, count int) (spans []Span, err error) {
	if err := r.Open(ctx, nil); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.Close()) }()
	names := []string{r.name}
	if r.list != nil {
		names = r.list.names
	}
	var span Span
	if _, leaps := r.file.(Leaper); leaps {
		_, span.Version = r.look(ctx, names)
	}
	for {
		passed, err := r.pass(ctx)
		switch {
		case err == io.EOF: //nolint:errorlint // A wrapped EOF is a lost connection.
			if span.Records > 0 || len(spans) == 0 {
				spans = append(spans, span)
			}
			return spans, r.endSpans(ctx, &spans[len(spans)-1])
		case err != nil && !runner.IsBadItem(err), ctx.Err() != nil:
			return nil, cmp.Or(ctx.Err(), err)
		}
		span.Records += passed
		if done, total := r.Progress(); len(spans) < count-1 && done*int64(count) >= total*int64(len(spans)+1) {
			span.To, err = r.Save(ctx)
			if err != nil {
				return nil, err
			}
			spans, span = append(spans, span), Span{From: span.To, Version: span.Version}
			if file, leaps := r.file.(Leaper); leaps {
				span.Foothold = file.Foothold()
			}
		}
	}
}

func (r *Reader) endSpans(ctx context.Context, last *Span) (err error) {
	last.To = nil
	if last.Version != 0 {
		last.End, err = r.Save(ctx)
	}
	return err
}

// pass moves past a group of records or, if there is none, past one record.
func (r *Reader) pass(ctx context.Context) (records int64, err error) {
	for file, grouped := r.file.(Grouped); grouped; file, grouped = r.file.(Grouped) {
		records, err = file.PassGroup(ctx)
		if err != nil || records > 0 {
			r.begun = true
			return records, err
		}
		if r.list == nil || r.list.atLast() {
			break
		}
		if err := r.nextFile(ctx); err != nil {
			return 0, err
		}
	}
	_, err = r.Read(ctx)
	return 1, err
}

// SpanReader reads one [Span].
type SpanReader struct {
	*Reader
	span Span
	read int64
}

type spanState struct {
	Read   int64        `json:"read"`
	Reader runner.State `json:"reader"`
}

// Within returns a reader of a span that [Reader.Cut] gave.
func (r *Reader) Within(span Span) *SpanReader { return &SpanReader{Reader: r, span: span} }

// Open refuses a file that has changed before the span's end, which would no longer meet the next span's start.
func (r *SpanReader) Open(ctx context.Context, state runner.State) error {
	at := spanState{Reader: r.span.From}
	if state != nil {
		at.Reader = nil
		if err := json.Unmarshal(state, &at); err != nil {
			return err
		}
	}
	r.planned = nil
	if at.Read == 0 {
		r.planned = r.unchanged(ctx)
	}
	if r.planned != nil {
		r.read = 0
		return r.open(ctx, r.span.From, r.span.Foothold)
	}
	if r.span.To != nil {
		if err := r.Reader.Open(ctx, r.span.To); errors.Is(err, ErrChanged) {
			return runner.WithReason(runner.ReasonInputChanged, runner.At(runner.LocationOf(err), errCutMoved))
		} else if err := errors.Join(err, r.Close()); err != nil {
			return err
		}
	}
	r.read = at.Read
	return r.Reader.Open(ctx, at.Reader)
}

var errCutMoved = errors.New("the file has changed since it was cut into parts; put it back and let skip pass over bad records, " +
	"or undo what the step wrote and set restartFrom to it")

// Read implements [runner.Reader].
func (r *SpanReader) Read(ctx context.Context) (record.Record, error) {
	if r.span.Empty {
		return record.Record{}, io.EOF
	} else if r.span.To != nil && r.read == r.span.Records {
		return record.Record{}, r.checkEnd()
	}
	item, err := r.Reader.Read(ctx)
	switch {
	case err == nil || runner.IsBadItem(err):
		r.read++
	case err == io.EOF && r.read < r.span.Records: //nolint:errorlint // A wrapped EOF is a lost connection.
		err = r.moved()
	case err == io.EOF && r.planned != nil: //nolint:errorlint // Likewise.
		err = r.checkEnd()
	}
	return item, err
}

// Save implements [runner.Stream].
func (r *SpanReader) Save(ctx context.Context) (runner.State, error) {
	state, err := r.Reader.Save(ctx)
	if err != nil {
		return nil, err
	}
	return json.Marshal(spanState{r.read, state})
}

// Progress implements [runner.Meter], in records.
func (r *SpanReader) Progress() (done, total int64) { return r.read, max(r.read, r.span.Records) }

// Archive notes the files as read, in the span that has passed all of them.
func (r *SpanReader) Archive(ctx context.Context, state runner.State) error {
	var at spanState
	if r.span.Empty || r.span.To != nil {
		return nil
	} else if err := json.Unmarshal(state, &at); err != nil {
		return err
	}
	return r.Reader.Archive(ctx, at.Reader)
}
