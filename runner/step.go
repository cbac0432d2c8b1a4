package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/tranche-dev/tranche/internal/attempt"
	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/internal/dryrun"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/filenotes"
	"github.com/tranche-dev/tranche/internal/graph"
	"github.com/tranche-dev/tranche/internal/inherit"
	"github.com/tranche-dev/tranche/internal/ledger"
)

// worker is an action that has a record and a checkpoint.
type worker interface {
	Action
	check() error
	traits() graph.Traits
	// outputs returns the staged writers by the names of their states.
	outputs() map[string]Rewindable
	// work takes the checkpoint from working to sealed.
	work(ctx context.Context, s *stepRun) error
}

// chunkWorker is the rest of what a chunk step does for its step.
type chunkWorker interface {
	// input returns the reader.
	input() any
	// sealEarly ends the step's files where they are.
	sealEarly(ctx context.Context, s *stepRun) error
}

// readerAs finds an optional interface on the reader of a chunk step.
func readerAs[T any](n *node) (ability T, ok bool) {
	if chunks, ok := n.worker.(chunkWorker); ok {
		return As[T](chunks.input())
	}
	return ability, false
}

// stepRun is one start of a step.
type stepRun struct {
	*node
	e          *execution
	checkpoint *ledger.Checkpoint
	scope      *scope
	// retry is for work on items, and transient for all other work.
	retry, transient attempt.Retrier
	// pins, load, stagings and withheld go into each checkpoint.
	pins     map[string]string
	load     *ledger.LoadRecord
	stagings []string
	withheld bool

	// rollbacks counts the failed chunks that no checkpoint holds yet.
	rollbacks int64
	// exposed is set once work outside any transaction may have taken effect.
	exposed bool
	// unsaved holds the states of outputs as they were when the step failed.
	unsaved map[string]State

	mu   sync.Mutex
	info StepInfo
}

// newStepRun takes the key of the step's row, or of a part's, and the record that goes with it.
func newStepRun(e *execution, n *node, key Key, record StepRecord) *stepRun {
	s := &stepRun{
		node: n, e: e, scope: e.jobScope(""), retry: e.retrier(n), transient: e.Process(n.Node.Retry),
		pins: ledger.Digests(n.Pins), load: n.LoadRecord(e.launch.Parameters), stagings: n.finishers().names(),
	}
	s.checkpoint = s.transient.StepCheckpoint(n.Store, key, record, n.endsUnseen())
	s.info = StepInfo{Name: n.Name, Part: e.part(), Visit: key.Visit, Status: Started, Exit: record.Exit, Counts: record.Counts}
	s.info.Part.Name, s.info.Drains, s.info.Skips = key.Partition, n.Drains, n.Skip.Limit != 0
	s.scope.shown = s.shown()
	s.scope.log = s.scope.log.With("step", n.Name)
	s.scope.shared = &inherit.Step{Attempt: e.Attempt, Graph: e.Graph, Node: n.Node, Checkpoint: s.checkpoint, Log: s.scope.log}
	s.scope.files = &filenotes.View{Step: n.Name, Journal: e.Journal, Holds: &e.holds}
	if parent := e.launch.parent; parent != nil {
		s.scope.files.Parent = parent.scope.files
	}
	if part := e.launch.part; part != nil {
		s.scope.files.Part, s.scope.files.Given = true, part.notes
	}
	s.scope.step = func() StepInfo {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.info
	}
	return s
}

func (s *stepRun) setInfo(change func(*StepInfo)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.info)
}

// run takes the step to an ending and records it together with the cursor. Until
// then its record says Visible, since a crash would leave that unknown.
func (s *stepRun) run(ctx context.Context, at cursor, wasVisible bool) (cursor, error) {
	defer s.scope.files.Release()
	ctx = s.scope.within(ctx)
	err := failure.Guard(func() error { return s.resume(ctx, s.e.Journal.Step(s.Name)) })
	opened := err == nil
	ctx = checkpoint.WithClaim(ctx, s.checkpoint.Claim)

	result := cursor{Status: Completed, Exit: s.checkpoint.Data.Exit}
	if !opened || s.checkpoint.Stage() != checkpoint.Finished {
		if opened {
			err = failure.Guard(func() error { return s.performUntilDone(ctx) })
		}
		result, err = s.conclude(ctx, err)
		if err != nil {
			return at, err
		}
	}
	ctx = s.e.WithGrace(ctx)
	if result.Status == Completed {
		s.clearUp(ctx)
		s.e.Reach(checkpoint.AfterDiscard)
	}

	at = withResult(at, result)
	var counts Counts
	s.e.Journal.Update(func(i *Instance) { // Whatever the flow does next saves it first.
		record := i.Step(s.Name)
		record.Status, record.Exit, record.Failure, record.Ended = result.Status, result.Exit, result.Failure, time.Now()
		record.Counts.Rollback += s.rollbacks
		record.Visible = wasVisible || opened && !s.OnlyLooks && (s.visible() || record.PodWork != nil) || s.hasRows()
		if result.Status == Completed {
			record.Checkpoint, record.Child, record.Pins, record.Parts, record.PodWork = nil, nil, nil, nil, nil
		}
		counts = record.Counts
		i.Context = ledger.Merged(i.Context, s.scope.jobContext.snapshot())
		moveCursor(i, s.Flow, at)
	})
	logEnding(s.scope.log, "step", result, counts)
	s.e.traceStep(s.e.Journal.Step(s.Name))
	return at, nil
}

// clearUp removes the step's staged files and staging tables.
func (s *stepRun) clearUp(ctx context.Context) {
	s.discard(ctx, s.checkpoint.Data.States)
	s.e.Warn(s.scope.log, "a staging table was left behind", s.tidy(ctx))
}

// visible reports whether others may see something that this start wrote.
func (s *stepRun) visible() bool {
	return s.exposed || s.checkpoint.InDoubt() || s.checkpoint.Stage() != checkpoint.Working || s.hasRows()
}

func (s *stepRun) hasRows() bool { return s.Store != nil && s.checkpoint.Data.Counts.Commit > 0 }

// resume claims the checkpoint and continues from it.
func (s *stepRun) resume(ctx context.Context, record StepRecord) error {
	if record.Sequence > 0 && record.InStore != (s.Store != nil) {
		return failure.ChangedHalfway(s.Name, "transactional writer")
	}
	if err := s.checkpoint.Open(ctx, record.Sequence); err != nil {
		return err
	}
	s.withheld = s.Withholds && (s.checkpoint.Sequence() == 0 || s.checkpoint.Data.Withheld)
	if s.checkpoint.Sequence() > 0 && s.checkpoint.Stage() != checkpoint.Finished && s.e.Fail == nil {
		if err := cmp.Or(ledger.CheckPins(s.Name, s.checkpoint.Data.Pins, s.pins), s.checkStagings()); err != nil {
			return err
		}
	}
	if s.e.Fail == nil {
		var err error
		s.load, err = s.e.plan.CheckLoad(ctx, s.Node, s.checkpoint, record.Counts)
		if err == nil {
			err = s.recordStart(ctx)
		}
		if err == nil && s.checkpoint.Data.Counts.Commit == 0 && s.checkpoint.Stage() == checkpoint.Working {
			err = s.e.plan.CheckFirstWrite(ctx, s.Node)
		}
		if err != nil {
			return err
		}
	}
	s.rollbacks = max(0, record.Counts.Rollback-s.checkpoint.Data.Counts.Rollback)
	s.restoreContexts(s.checkpoint.Data)
	s.scope.files.Add(s.checkpoint.Data.Files)
	resumed := s.checkpoint.Sequence() > 0 || record.PodWork != nil && record.PodWork.Start == record.Starts
	s.setInfo(func(info *StepInfo) { info.Counts, info.Resumed = s.checkpoint.Data.Counts, resumed })
	s.e.Journal.Update(func(i *Instance) {
		s.checkpoint.Data.Follow(i.Step(s.Name), s.checkpoint.Sequence())
		i.Step(s.Name).InStore = s.Store != nil
	})
	s.scope.log.Info("step started", "guarantee", s.Guarantee, "resumedAfter", s.checkpoint.Data.Counts.Read)
	return nil
}

// recordStart enters the step in the job's history. A child job's steps are part of their parent's summary.
func (s *stepRun) recordStart(ctx context.Context) error {
	if parent := s.e.launch.parent; parent != nil && s.e.launch.part == nil {
		return parent.recordStart(ctx)
	}
	return s.e.plan.Record(ctx, s.Node, Started)
}

func (s *stepRun) perform(ctx context.Context) error {
	if s.e.Fail != nil && !s.Delegates {
		return s.e.Fail
	}
	if err := forward(s.listeners, func(l *Listener) error { return notify(ctx, l.BeforeStep) }); err != nil {
		return err
	}
	if s.checkpoint.Stage() == checkpoint.Working {
		if err := s.clearLeftovers(ctx); err != nil {
			return err
		}
		if err := s.worker.work(ctx, s); err != nil {
			return err
		}
	}
	if dryrun.On(ctx) {
		return nil
	}
	return s.checkpoint.Publish(func(sealed position) error {
		if err := s.publishOwn(ctx, sealed.States); err != nil {
			return err
		}
		return s.archiveInput(ctx, sealed.States[ledger.ReaderState])
	})
}

func (s *stepRun) publish(ctx context.Context, states map[string]State) error {
	return s.eachOutput(states, func(output Rewindable, state State) error {
		s.e.Reach(checkpoint.BeforePublish)
		if err := s.transient.Do(ctx, func() error { return output.Publish(ctx, state) }); err != nil {
			return err
		}
		s.e.Reach(checkpoint.AfterPublish)
		return nil
	})
}

func (s *stepRun) discard(ctx context.Context, states map[string]State) {
	if dryrun.On(ctx) {
		return
	}
	err := s.eachOutput(states, func(output Rewindable, state State) error { return output.Discard(ctx, state) })
	s.e.Warn(s.scope.log, "staged files were left behind", err)
}

// conclude turns the work's outcome into a result, which listeners may amend,
// and commits it if the step completed.
func (s *stepRun) conclude(ctx context.Context, cause error) (cursor, error) {
	if halted := s.e.Halted(ctx, cause); halted != nil {
		return cursor{}, halted
	}
	grace := s.e.WithGrace(ctx)
	result := cursor{Status: Completed, Exit: ExitStatus{Code: ExitCompleted}.And(s.checkpoint.Data.Exit)}
	if cause != nil {
		result = s.e.unsuccessful(ctx, s.Name, cause)
		if child, ok := errors.AsType[*childError](cause); ok && result.Status == Failed {
			result.Exit.Code = result.Exit.And(child.exit).Code
		}
		if coded, ok := errors.AsType[*codedError](cause); ok && !result.Final {
			result.Exit.Code, result.Final = coded.code, coded.final
		}
		if err := s.publishRejects(grace); err != nil {
			return cursor{}, err
		}
		if err := s.noteBadKey(grace, cause); err != nil {
			return cursor{}, err
		}
	}
	for _, listener := range slices.Backward(s.listeners) {
		s.setInfo(func(info *StepInfo) {
			info.Status, info.Exit, info.Failure = result.Status, result.Exit, result.Failure
		})
		result.Exit = result.Exit.And(s.e.callAfter(grace, "afterStep", listener.AfterStep))
	}

	err := s.promote(result.Exit.Code)
	if cause != nil {
		s.e.Warn(s.scope.log, "keys were not promoted", err)
		return result, nil //nolint:nilerr // The result holds the cause.
	}
	if err == nil {
		last := s.withContexts(s.checkpoint.Data)
		last.Exit, last.Files = result.Exit, s.e.Journal.Step(s.Name).Files
		err = s.checkpoint.Finish(grace, last)
	}
	if err != nil {
		return s.e.unsuccessful(ctx, s.Name, err), s.e.Halted(ctx, err)
	}
	return result, nil
}

// publishRejects shows what an unfinished step has set aside. It returns an
// error only if the attempt must leave.
func (s *stepRun) publishRejects(ctx context.Context) error {
	if s.checkpoint.InDoubt() || len(s.outputs()) == 0 || dryrun.On(ctx) {
		return nil
	}
	// No commit fences what follows, and the files may be a successor's by now.
	if err := s.e.Journal.Confirm(ctx); err != nil {
		return err
	}
	states := s.checkpoint.Data.WithStates(s.unsaved).States
	s.e.Warn(s.scope.log, "the rejects were not published", s.publish(ctx, entries{ledger.RejectsState: states[ledger.RejectsState]}))
	if s.checkpoint.Sequence() == 0 {
		s.discard(ctx, states) // No checkpoint refers to them.
	}
	return nil
}

func (s *stepRun) promote(code string) error {
	patterns := s.Promote.ExitCodes
	if len(patterns) == 0 {
		patterns = []string{ExitCompleted + "*"}
	}
	if !slices.ContainsFunc(patterns, func(pattern string) bool { return graph.Matches(pattern, code) }) {
		return nil
	}
	for _, key := range s.Promote.Keys {
		if value, ok := s.scope.stepContext.Lookup(key); ok {
			if err := Put(s.scope.jobContext, key, value); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *stepRun) assert(ctx context.Context) error {
	if err := notify(ctx, s.Assert); err != nil {
		return failure.Final(WithReason(ReasonAssertionFailed, fmt.Errorf("assertion failed: %w", err)))
	}
	return nil
}

// withContexts returns a position with the contexts as they are now, ready to commit.
func (s *stepRun) withContexts(p position) position {
	p.Context, p.Shared, p.Pins, p.Load = s.scope.stepContext.snapshot(), s.scope.jobContext.snapshot(), s.pins, s.load
	p.Stagings, p.Withheld = s.stagings, s.withheld
	return p
}

// beginning is the position of a step that has done nothing.
func (s *stepRun) beginning() position {
	return position{Pins: s.pins, Load: s.load, Withheld: s.withheld}
}

func (s *stepRun) restoreContexts(p position) {
	s.scope.stepContext.restore(p.Context)
	s.scope.jobContext.restore(p.Shared)
}

// ShowProgress passes on counts that the step's checkpoint does not hold.
func (s *stepRun) ShowProgress(counts Counts, progress Progress) {
	s.setInfo(func(info *StepInfo) { info.Counts = counts })
	s.e.Journal.Update(func(i *Instance) {
		record := i.Step(s.Name)
		record.Counts, record.Progress = counts, progress
	})
}

func (s *stepRun) beforeChunk(ctx context.Context) error {
	return forward(s.listeners, func(l *Listener) error { return notify(ctx, l.BeforeChunk) })
}

func (s *stepRun) afterChunk(ctx context.Context, counts Counts) error {
	s.rollbacks = 0
	s.setInfo(func(info *StepInfo) { info.Counts = counts })
	return backward(s.listeners, func(l *Listener) error { return notify(ctx, l.AfterChunk) })
}

func (s *stepRun) onChunkError(ctx context.Context, err error) {
	if s.e.Halted(ctx, err) != nil {
		return
	}
	for _, listener := range slices.Backward(s.listeners) {
		if listener.OnChunkError != nil {
			listener.OnChunkError(ctx, err)
		}
	}
}
