package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"github.com/tranche-dev/tranche/internal/dryrun"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/inherit"

	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/internal/ledger"
)

// Effects say what a step's writers do with the items of earlier runs. Each is set if any writer does so.
type Effects struct {
	// Adds leaves them as they are. A file counts, as each run has its own.
	Adds bool
	// Overwrites changes those with the same key.
	Overwrites bool
	// Replaces removes them.
	Replaces bool
}

func (c *ChunkStep[I, O]) effects() (effects Effects) {
	for _, writer := range c.writers {
		overwriter, mayOverwrite := As[Overwriter](writer)
		updater, mayUpdate := As[Updater](writer)
		switch {
		case replaces(writer):
			effects.Replaces = true
		case mayOverwrite && overwriter.Overwrites():
			effects.Overwrites = true
		case mayUpdate && updater.Updates():
			effects.Adds, effects.Overwrites = true, true
		default:
			effects.Adds = true
		}
	}
	return effects
}

// inherit makes this visit the one that an [Heir] advances in.
func (c *ChunkStep[I, O]) inherit(ctx context.Context, s *stepRun) error {
	heir, ok := As[Heir](c.reader)
	if !ok || !heir.Inherits() {
		return nil
	}
	s.setInfo(func(info *StepInfo) { info.Effects = c.effects() })
	shared, part := s.scope.shared, s.e.launch.part
	if part != nil {
		if _, divides := As[divisible](c.reader); !divides {
			return WithReason(ReasonInvalidJob, errors.New("the reader has one position, so its step cannot be partitioned"))
		}
		shared.Given = part.confirmed
	}
	switch {
	case s.Store == nil:
		return s.catchUp(ctx)
	case part != nil:
		return s.transient.Do(ctx, func() error { return shared.TakeTurn(ctx, heir.Inherit) })
	}
	if err := s.transient.Do(ctx, func() error { return shared.TakeOver(ctx, c.legacy(ctx, s, heir)) }); err != nil {
		return err
	}
	return s.dropOvertaken(ctx)
}

// legacy says what the step takes from the checkpoints of an earlier run.
func (c *ChunkStep[I, O]) legacy(ctx context.Context, s *stepRun, heir Heir) inherit.Reader {
	stateOf := func(last position, stage checkpoint.Stage) (State, error) {
		state := last.States[ledger.ReaderState]
		sorted, isSorted := ledger.AsReordered(state)
		if isSorted {
			state = sorted.Input
		}
		switch unfinished := stage == checkpoint.Working; {
		case unfinished && c.showsNothing(last):
			return nil, nil
		case isSorted && !sorted.Ended && last.Counts.Write > 0 && !s.e.RestartedFrom(s.Name):
			return nil, fmt.Errorf("an earlier run of this step is unfinished, and its %d items come from all over its input, so no "+
				"other run can go on from them; restart that run, or remove what it wrote and restart this one with restartFrom %s",
				last.Counts.Write, s.Name)
		case unfinished && c.replacing()+len(last.Stagings) > 0 && last.Counts.Write > 0 && !s.e.RestartedFrom(s.Name):
			return nil, fmt.Errorf("an earlier run of this step is unfinished: its %d records have reached some of its writers, "+
				"but not its files or its atomic or replaced tables; restart that run, or leave those without the records for good "+
				"by restarting this one with restartFrom %s",
				last.Counts.Write, s.Name)
		}
		return state, settleEarlierBadKey(ctx, last)
	}
	reader := inherit.Reader{Merge: heir.Inherit, StateOf: stateOf}
	if divides, ok := As[divisible](c.reader); ok {
		reader.Join = divides.Join
	}
	return reader
}

// mayBeginAgain reports whether an error says that the sorted input of an [Heir] has changed, while none of the step's items shows.
func (c *ChunkStep[I, O]) mayBeginAgain(s *stepRun, err error) bool {
	last := s.checkpoint.Data
	_, sorted := ledger.AsReordered(last.States[ledger.ReaderState])
	heir, isHeir := As[Heir](c.reader)
	return failure.ReasonOf(err) == ReasonInputChanged && sorted && isHeir && heir.Inherits() && c.showsNothing(last)
}

// showsNothing reports whether all the items of an unfinished checkpoint are still staged.
func (c *ChunkStep[I, O]) showsNothing(last position) bool {
	return last.Withheld || c.replacing() == len(c.writers)
}

// idle reports whether the open reader has no input.
func (r *chunkRun[I, O]) idle() bool {
	idler, ok := As[Idler](r.reader)
	return ok && idler.Idle()
}

// sealIdle ends the step with nothing to publish. It has staged something only
// if another instance has taken its input over since.
func (r *chunkRun[I, O]) sealIdle(ctx context.Context) error {
	r.s.discard(ctx, r.current.States)
	states := map[string]State{}
	if err := r.readers.save(ctx, states); err != nil {
		return err
	}
	next := r.s.withContexts(r.current)
	next.States = states
	return r.s.checkpoint.Seal(ctx, next, nil)
}

func (c *ChunkStep[I, O]) input() any { return c.reader }

// archiveInput gives an [Archiver] its turn.
func (s *stepRun) archiveInput(ctx context.Context, state State) error {
	archiver, ok := readerAs[Archiver](s.node)
	if parted, isParted := s.worker.(*partitioned); isParted {
		archiver, ok = parted.heir, parted.heir != nil
	}
	if !ok {
		return nil
	}
	s.e.Reach(checkpoint.BeforePublish)
	err := s.transient.Do(ctx, func() error { return archiver.Archive(ctx, state) })
	if err == nil && s.e.launch.parent != nil && s.e.launch.part != nil {
		err = s.scope.files.Save(ctx) // Once its step has counted the part, it is never asked again.
	}
	return err
}

// ErrOvertaken says that another run has consumed some of a step's input since the
// step began. The step drops what it has staged, and begins again with what is left.
var ErrOvertaken = errors.New("another run has read some of the step's input")

// handover is what another run needs to publish a step's output.
type handover struct {
	Run     string           `json:"run"`
	Writers string           `json:"writers"`
	States  map[string]State `json:"states"`
}

func (s *stepRun) writersDigest() string {
	if part := s.e.launch.part; part != nil {
		return part.writers
	}
	return inherit.OwnerOf(s.Node).Writers
}

func (s *stepRun) inputLog() (InputLog, bool) {
	if heir, ok := readerAs[Heir](s.node); !ok || !heir.Inherits() || s.Store != nil {
		return nil, false
	}
	return readerAs[InputLog](s.node)
}

// performUntilDone begins again whenever another run has got ahead of this one, or volatile output is lost.
func (s *stepRun) performUntilDone(ctx context.Context) error {
	for {
		err := s.perform(ctx)
		switch {
		case dryrun.On(ctx):
			return err
		case errors.Is(err, ErrStagingLost) && s.checkpoint.Sequence() > 0 && len(s.checkpoint.Data.States) > 0:
			err = s.beginAgain(ctx, "its unfinished files have gone with the last process")
		case errors.Is(err, ErrOvertaken):
			err = s.beginAgain(ctx, "its input has changed or another run has read some of it")
		default:
			return err
		}
		if err != nil {
			return err
		}
	}
}

// beginAgain empties the checkpoint, and drops the staged files.
func (s *stepRun) beginAgain(ctx context.Context, why string) error {
	s.scope.log.Info("the step begins again, as " + why)
	staged := s.checkpoint.Data.States
	if err := s.checkpoint.Save(ctx, s.beginning()); err != nil {
		return err
	}
	s.discard(ctx, staged)
	s.restoreContexts(s.checkpoint.Data)
	s.setInfo(func(info *StepInfo) { info.Counts, info.Resumed = Counts{}, false })
	return nil
}

// publishOwn publishes the sealed output, unless another run has done so.
func (s *stepRun) publishOwn(ctx context.Context, states map[string]State) error {
	if log, ok := s.inputLog(); ok {
		own := handover{Run: s.e.launch.Name, Writers: s.writersDigest(), States: map[string]State{}}
		for name := range s.outputs() {
			own.States[name] = states[name]
		}
		maps.DeleteFunc(own.States, func(_ string, state State) bool { return state == nil })
		data, err := json.Marshal(own)
		if err != nil {
			return err
		}
		published := false
		s.e.Reach(checkpoint.BeforePublish)
		err = s.transient.Do(ctx, func() (err error) {
			published, err = log.Enter(ctx, states[ledger.ReaderState], data)
			return err
		})
		if published || err != nil {
			return err
		}
	}
	return s.publish(ctx, states)
}

// catchUp publishes what other runs have entered and left.
func (s *stepRun) catchUp(ctx context.Context) error {
	log, ok := s.inputLog()
	if !ok || dryrun.On(ctx) {
		return nil
	}
	publish := func(data State) (lost bool, err error) {
		var other handover
		if err := json.Unmarshal(data, &other); err != nil {
			return false, err
		}
		switch {
		case other.Writers == s.writersDigest():
		case s.e.RestartedFrom(s.Name):
			return true, nil
		default:
			return false, WithReason(ReasonDefinitionChanged, fmt.Errorf("run %s has yet to publish its files, and had other writers; "+
				"restart it, or read its input again by restarting this run with restartFrom: %s", other.Run, s.Name))
		}
		s.scope.log.Info("publishing the files of an unfinished run", "run", other.Run)
		err = s.publish(ctx, other.States)
		if failure.ReasonOf(err) == ReasonCheckpointLost {
			s.scope.log.Warn("the files of an unfinished run are gone, so its input is read again", "run", other.Run)
			return true, nil
		}
		return false, err
	}
	discard := func(data State) {
		var other handover
		if json.Unmarshal(data, &other) == nil {
			s.discard(ctx, other.States)
		}
	}
	return s.transient.Do(ctx, func() error { return log.CatchUp(ctx, publish, discard) })
}
