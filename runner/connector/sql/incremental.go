package sql

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/bookmark"
	"github.com/tranche-dev/tranche/internal/connect/templates"
	"github.com/tranche-dev/tranche/internal/file/inputlog"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

// IncrementalReader reads the rows of a query that no earlier run of its step has written.
//
// It keeps a floor, below which every row is written and no other can appear, and the digests of the rows that it has
// written above that. Each run makes a pass over the rows from the floor up, and raises the floor as far as is safe.
type IncrementalReader struct {
	bookmark.Heir
	plain *Reader
	opts  options.Incremental
	// patience is how long a run waits for open transactions.
	patience time.Duration

	// inherited is set in a step that has a store.
	inherited runner.State

	// appends says that a row must not be written twice.
	appends bool
	cursor  *cursorColumn
	schema  *record.Schema
	at      progress
	scan    *scan
	// peeked is the first row, if Open has looked for it, and unpeeked the state before it.
	peeked   []record.Value
	unpeeked runner.State
	idle     bool
	weight   int
}

// progress is an incremental reader's state, and also what it hands to the next run.
type progress struct {
	Basis  basis  `json:"basis"`
	Memory memory `json:"memory"`
	// Pass is set while one is under way. Again is set if that was interrupted: another then follows, for the changes since.
	Pass  *pass `json:"pass,omitempty"`
	Again bool  `json:"again,omitempty"`

	Args record.Stored `json:"args,omitempty"`
	Rows int64         `json:"rows,omitempty"`
	// Revision is that of the file from which the run took its position, if it did.
	Revision int64 `json:"revision,omitempty"`
}

// CheckIncremental returns a mistake in the options of a reader that is incremental.
func CheckIncremental(opts options.SQLReader) error {
	if len(opts.Keys) == 0 {
		return errors.New("it needs the reader's keys, to tell rows apart and to resume")
	}
	_, err := firstMemory(opts.Incremental.From)
	return err
}

// NewIncrementalReader returns a reader for options that have Incremental. In a step that has no [runner.Store], that needs Seen.
func NewIncrementalReader(db *DB, opts options.SQLReader, ends connector.Ends, env connector.Env) (*IncrementalReader, error) {
	if opts.Incremental == nil {
		return nil, errors.New("an incremental reader needs the option Incremental")
	}
	if err := CheckIncremental(opts); err != nil {
		return nil, fmt.Errorf("incremental: %w", err)
	}
	r := &IncrementalReader{Heir: bookmark.NewHeir(opts.Incremental.Seen, ends, env), opts: *opts.Incremental, patience: time.Second}
	opts.Incremental = nil
	var err error
	r.plain, err = NewReader(db, opts, env)
	return r, err
}

func decodeProgress(state runner.State) (at progress, err error) {
	if state != nil {
		err = json.Unmarshal(state, &at)
	}
	return at, err
}

// Inherit implements [runner.Heir].
func (r *IncrementalReader) Inherit(ctx context.Context, inherited, last runner.State) (runner.State, error) {
	if last != nil {
		inherited = last
	}
	at, err := decodeProgress(inherited)
	if err != nil {
		return nil, err
	}
	filled, err := r.Survey(ctx)
	if err != nil {
		return nil, err
	}
	at.Basis.Filled = at.Basis.Filled || filled
	r.inherited, err = json.Marshal(&at)
	return r.inherited, err
}

// Open implements [runner.Stream].
func (r *IncrementalReader) Open(ctx context.Context, state runner.State) error {
	effects := runner.StepFrom(ctx).Effects
	if effects.Replaces {
		return runner.WithReason(runner.ReasonInvalidJob, bookmark.ErrReplaces)
	}
	r.appends = effects != runner.Effects{Overwrites: true}
	r.peeked, r.idle = nil, false
	err := r.open(ctx, state)
	if err == nil && state == nil && !r.InStore() {
		err = r.peek(ctx)
	}
	if err != nil {
		_ = r.Close() // It cannot fail.
	}
	return err
}

func (r *IncrementalReader) open(ctx context.Context, state runner.State) error {
	if err := r.restore(ctx, state); err != nil {
		return err
	}
	if err := r.describe(ctx); err != nil {
		return err
	}
	fresh := state == nil
	emptied := r.Emptied(r.at.Basis.Filled)
	if fresh {
		if err := r.checkBasis(ctx, emptied); err != nil {
			return err
		}
	} else if emptied && !r.appends && !r.Saved { // The engine notices this where rows are appended.
		r.beginAgain(ctx, bookmark.TableEmptied)
		fresh = true
	}
	switch {
	case r.at.Pass != nil:
		r.at.Again = r.at.Again || fresh || len(r.at.Pass.Paging.Last) > 0
		return r.resumePass(ctx)
	case fresh:
		return r.beginPass(ctx)
	}
	return nil
}

// restore takes up the step's own state, or else what the last run left.
func (r *IncrementalReader) restore(ctx context.Context, state runner.State) (err error) {
	left, revision := r.inherited, int64(0)
	if !r.InStore() {
		err = r.InLog(ctx, func(log inputlog.Log) (err error) { left, revision, err = log.Load(ctx); return err })
	}
	if err != nil {
		return err
	}
	if state != nil {
		r.at, err = decodeProgress(state)
		if err == nil && r.at.Revision != revision {
			err = runner.ErrOvertaken
		}
		return err
	}
	r.at, err = decodeProgress(left)
	if err == nil {
		r.at.Rows, r.at.Revision = 0, revision
		r.at.Args, err = templates.Evaluate(ctx, r.plain.args, record.Record{})
	}
	return err
}

func (r *IncrementalReader) describe(ctx context.Context) error {
	all := selectFrom(r.plain.db, r.plain.query, r.at.Args)
	columns, err := all.describe(ctx)
	if err != nil {
		return err
	}
	schema, err := schemaOf(columns)
	switch {
	case err != nil:
		return err
	case r.schema == nil:
		r.schema = schema
	case !schema.Equal(r.schema): // The writers are bound to the first.
		return errColumnsChanged
	}
	r.cursor, err = findCursor(ctx, all, columns, string(r.opts.Cursor))
	return err
}

// peek finds out whether there is any row, since a run without one is to write no file.
func (r *IncrementalReader) peek(ctx context.Context) (err error) {
	r.unpeeked, err = r.Save(ctx)
	if err == nil {
		r.peeked, err = r.next(ctx)
	}
	r.idle = err == io.EOF //nolint:errorlint // A wrapped EOF is a lost connection.
	if r.idle {
		return nil
	}
	return err
}

// Idle implements [runner.Idler].
func (r *IncrementalReader) Idle() bool { return r.idle }

// Schema implements [record.Source].
func (r *IncrementalReader) Schema() *record.Schema { return r.schema }

// Read implements [runner.Reader].
func (r *IncrementalReader) Read(ctx context.Context) (_ record.Record, err error) {
	values := r.peeked
	r.peeked = nil
	if values == nil {
		values, err = r.next(ctx)
	}
	if err != nil {
		return record.Record{}, err
	}
	r.at.Rows++
	item := record.Record{Schema: r.schema, Values: values, Origin: r.Location()}
	r.weight = item.Weight()
	return item, nil
}

// Location implements [runner.Locator] with the row's number in this run.
func (r *IncrementalReader) Location() runner.Location { return runner.Location{Line: r.at.Rows} }

// Weight implements [runner.Weigher].
func (r *IncrementalReader) Weight() int { return r.weight }

// Save implements [runner.Stream].
func (r *IncrementalReader) Save(context.Context) (runner.State, error) {
	r.Saved = true
	if r.peeked != nil {
		return r.unpeeked, nil
	}
	return json.Marshal(&r.at)
}

// Close implements [runner.Stream]. The database stays open.
func (r *IncrementalReader) Close() error {
	if r.scan != nil {
		r.scan.close()
		r.scan = nil
	}
	return nil
}

// Enter implements [runner.InputLog].
func (r *IncrementalReader) Enter(ctx context.Context, state, handover runner.State) (published bool, _ error) {
	at, err := decodeProgress(state)
	if err != nil {
		return false, err
	}
	position, err := json.Marshal(&progress{Basis: at.Basis, Memory: at.Memory}) // The arguments stay out of a file that others read.
	if err != nil {
		return false, err
	}
	return r.EnterAt(ctx, at.Revision, position, handover)
}

// Archive implements [runner.Archiver].
func (r *IncrementalReader) Archive(ctx context.Context, state runner.State) error {
	at, err := decodeProgress(state)
	if err != nil {
		return err
	}
	return r.PublishedAt(ctx, at.Revision)
}
