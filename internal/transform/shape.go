package transform

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/ledger"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

// DefaultMemory keeps a process under 150 MB, although the collector lets the heap grow to twice what it holds.
const DefaultMemory = 20 << 20

// ErrQueue refuses to take in a queue, whose messages would be acknowledged unwritten.
var ErrQueue = errors.New("a queue's messages cannot be grouped, sorted, joined or de-duplicated, " +
	"as they cannot be read again; load them into a table first")

// ErrJoinedDropFolder refuses a join's reader that would give other files to each run.
var ErrJoinedDropFolder = errors.New("a join reads all of its second input in each run, so that cannot be a drop folder")

// Options say what to do with a whole input, in this order.
type Options struct {
	Distinct *options.Distinct
	// Join is with the records of Second.
	Join    *options.Match
	Second  Input
	GroupBy *options.GroupBy
	Sort    []options.SortKey
	// Grows says that the input is a log, so a second look at it says nothing about the order of the first.
	Grows bool

	// Compile is for the totals of groups.
	Compile Compile
	// Memory is the bytes that a stage sorts at once. Default [DefaultMemory].
	Memory int
}

// Shape returns a reader of what the options make of all the rows. Its state is a place in its own items, with a fingerprint of
// the rows. But groups whose rows are known to be together are not sorted: they stream, and have the state of the rows' reader.
func Shape(rows Reader, unordered bool, opts Options) Reader {
	opts.Memory = cmp.Or(opts.Memory, DefaultMemory)
	s := &shaper{opts: opts, left: newInput(Input{rows, unordered}), show: func(runner.Progress) {}}
	if opts.Join != nil {
		s.right = newInput(opts.Second)
	}
	return s
}

type shaper struct {
	opts        Options
	left, right *input
	show        func(runner.Progress)
	cancel      context.CancelFunc

	// Once it is open, one of these is set, unless the input is idle.
	streamed *streamedGroups
	stages   *stages
	// sort takes the step's reader into the stages, the first time that it is called.
	sort func() error

	at place
	// end is the final state of the step's reader.
	end runner.State
	// ended is set at the end of the items, and hadEnded if an earlier attempt got there.
	ended, hadEnded bool
	where           runner.Location
	weight          int
}

// place is a shaper's part of its [ledger.Reordered] state.
type place struct {
	Left  taken `json:"reader"`
	Right taken `json:"join,omitzero"`
	// Items counts the items and bad records that were handed on, and Digest covers them in any order.
	Items  int64  `json:"items"`
	Digest uint64 `json:"digest,string"`
	// RightEnd is the final state of a join's reader.
	RightEnd runner.State `json:"joinEnd,omitempty"`
}

// taken describes an input that was taken in.
type taken struct {
	From runner.State `json:"from,omitempty"`
	fingerprint
}

func (s *shaper) Open(ctx context.Context, state runner.State) error {
	if err := s.refuse(); err != nil {
		return runner.WithReason(runner.ReasonInvalidJob, err)
	}
	s.streamed, s.stages, s.ended, s.hadEnded = nil, nil, false, false
	stoppable, cancel := runner.Stoppable(ctx)
	s.cancel = cancel
	err := s.open(ctx, stoppable, state)
	if err != nil {
		err = cmp.Or(context.Cause(stoppable), s.final(err))
		_ = s.Close() // The first error says more.
	}
	return err
}

// final rules out a retry that would lack the records of a reader that cannot be read again.
func (s *shaper) final(err error) error {
	if s.left.spent() || s.right != nil && s.right.spent() {
		return failure.Final(err)
	}
	return err
}

func (s *shaper) refuse() error {
	for _, in := range []*input{s.left, s.right} {
		if in == nil {
			continue
		}
		_, isQueue := runner.As[runner.Queue](in.Reader)
		heir, isHeir := runner.As[runner.Heir](in.Reader) // It can be opened at a state again, even if it quotes.
		if _, forgets := runner.As[runner.Quoter](in.Reader); isQueue || forgets && !isHeir {
			return ErrQueue
		}
		if isHeir && in == s.right && heir.Inherits() {
			return ErrJoinedDropFolder
		}
	}
	return nil
}

// open reads with the stoppable context all that comes before the first item.
func (s *shaper) open(ctx, stoppable context.Context, state runner.State) (err error) {
	var saved place
	reordered, resumes := ledger.AsReordered(state)
	switch o := s.opts; {
	case resumes:
		s.hadEnded, err = reordered.Ended, json.Unmarshal(reordered.Place, &saved)
	case o.GroupBy != nil && o.Distinct == nil && o.Join == nil && o.Sort == nil && s.left.stream != nil && !o.Grows:
		s.streamed, saved.Left.From, err = streamGroups(ctx, stoppable, s.left, o, state, s.show)
	case state != nil:
		err = runner.WithReason(runner.ReasonDefinitionChanged,
			errors.New("the step began without sorting its input; remove what it wrote, and restart with restartFrom"))
	}
	if err != nil || s.streamed != nil {
		return err
	}
	s.sort = sync.OnceValue(func() error {
		if err := s.takeInLeft(stoppable, saved); err != nil {
			return cmp.Or(context.Cause(stoppable), s.final(err))
		}
		return nil
	})
	return s.prepare(stoppable, saved)
}

// prepare goes as far as it must to know the schema. Only one input is open at a time, so that no query or download waits.
func (s *shaper) prepare(ctx context.Context, saved place) error {
	s.at = place{Left: taken{From: saved.Left.From}, Right: taken{From: saved.Right.From}}
	if _, mayIdle := runner.As[runner.Idler](s.left.Reader); mayIdle {
		if err := begin(ctx, s.left, &s.at.Left); err != nil || s.left.idle() {
			return err
		}
	}
	s.stages = newStages(ctx, s.opts, s.show)
	if s.right != nil {
		if err := s.takeInRight(ctx, saved); err != nil {
			return err
		}
	}
	if err := begin(ctx, s.left, &s.at.Left); err != nil {
		return err
	}
	return s.stages.build(s.left, s.right)
}

func (s *shaper) takeInRight(ctx context.Context, saved place) (err error) {
	if err := cmp.Or(s.left.close(), begin(ctx, s.right, &s.at.Right)); err != nil {
		return err
	}
	s.at.Right.fingerprint, err = s.stages.loadRight(ctx, s.right)
	if err == nil {
		s.at.RightEnd, err = finish(ctx, s.right)
	}
	if err == nil && saved.Items > 0 {
		err = sameInput("the join's reader", saved.Right.fingerprint, s.at.Right.fingerprint)
	}
	if err != nil {
		return err
	}
	return s.stages.right.seal(ctx)
}

func (s *shaper) takeInLeft(ctx context.Context, saved place) (err error) {
	s.at.Left.fingerprint, err = s.stages.loadLeft(ctx, s.left)
	if err == nil {
		s.end, err = finish(ctx, s.left)
	}
	if err == nil && saved.Items > 0 {
		err = sameInput("the step's reader", saved.Left.fingerprint, s.at.Left.fingerprint)
	}
	if err == nil {
		err = s.stages.finish(ctx)
	}
	if err != nil {
		return err
	}
	return s.skip(ctx, saved)
}

// begin opens an input where it began before, and notes where that is.
func begin(ctx context.Context, in *input, at *taken) (err error) {
	if err := in.open(ctx, at.From); err != nil {
		return err
	}
	at.From, err = in.anchor(ctx)
	return err
}

// finish closes an input, and returns its final state.
func finish(ctx context.Context, in *input) (runner.State, error) {
	state, err := in.save(ctx)
	return state, cmp.Or(err, in.close())
}

const changedAdvice = "put it back as it was, or remove what the step wrote and restart with restartFrom"

func sameInput(reader string, then, now fingerprint) error {
	if then == now {
		return nil
	}
	change := "as many records as before, but not the same ones"
	if then.Records != now.Records {
		change = fmt.Sprintf("%d records, and had %d", now.Records, then.Records)
	}
	return runner.WithReason(runner.ReasonInputChanged,
		fmt.Errorf("the input of %s has changed since the step began to write: it has %s; %s", reader, change, changedAdvice))
}

// skip passes over what is committed. If those are the same items, in whatever order, then so are the rest.
func (s *shaper) skip(ctx context.Context, saved place) error {
	for s.at.Items < saved.Items && !s.ended {
		if _, err := s.next(ctx); err != nil && !s.ended && !runner.IsBadItem(err) {
			return err
		}
	}
	if s.at.Items == saved.Items && s.at.Digest == saved.Digest {
		return nil
	}
	return runner.WithReason(runner.ReasonInputChanged, fmt.Errorf("the step's first %d items are no longer those that it has committed: "+
		"a query's ORDER BY leaves ties, or a total depends on the time; remove what the step wrote, and restart with restartFrom", saved.Items))
}

func (s *shaper) next(ctx context.Context) (row, error) {
	r, err := s.stages.next(ctx)
	switch {
	case err == nil || runner.IsBadItem(err):
		s.at.Items++
		s.at.Digest += r.digest
	case err == io.EOF: //nolint:errorlint // A wrapped EOF is a file that was cut short.
		s.ended = true
	default:
		err = s.final(err)
	}
	return r, err
}

func (s *shaper) Read(ctx context.Context) (item record.Record, err error) {
	switch {
	case s.streamed != nil:
		item, s.weight, err = s.streamed.read(ctx)
	case s.stages != nil:
		if err := s.sort(); err != nil {
			return record.Record{}, err
		}
		s.stages.steps = 0 // A stop waits for the end of the chunk, unless one item takes long.
		var r row
		r, err = s.next(ctx)
		item, s.weight = r.Record, r.Weight()
	default:
		err = io.EOF
	}
	s.where = item.Origin
	if err != nil {
		return record.Record{}, err
	}
	return item, nil
}

func (s *shaper) Save(ctx context.Context) (runner.State, error) {
	switch {
	case s.streamed != nil:
		return s.streamed.bookmark.state()
	case s.stages == nil:
		return s.left.save(ctx)
	}
	if err := s.sort(); err != nil {
		return nil, err
	}
	state, at := ledger.Reordered{Ended: s.ended || s.hadEnded}, s.at
	if state.Ended {
		state.Input = s.end
	} else {
		at.RightEnd = nil
	}
	var err error
	state.Place, err = json.Marshal(at)
	if err != nil {
		return nil, err
	}
	return json.Marshal(state)
}

func (s *shaper) Close() error {
	s.cancel()
	if s.streamed != nil {
		s.streamed.order.close()
	}
	if s.stages != nil {
		s.stages.close()
	}
	if s.right != nil {
		return errors.Join(s.right.close(), s.left.close())
	}
	return s.left.close()
}

func (s *shaper) Schema() *record.Schema {
	switch {
	case s.streamed != nil:
		return s.streamed.groups
	case s.stages != nil:
		return s.stages.schema
	}
	return nil
}
