package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/ledger"
)

// A step's replays share one row, beside the step's own. Each chunk commits there the numbers of the rejects that
// it has mended, and a reader leaves those out. So a replay has no position, and any input may follow any other.

type (
	// RejectID names a skipped record.
	RejectID = ledger.RejectID
	// Replayed says how far the replays of a step have come.
	Replayed = ledger.Replayed
)

// replayer is the reader of a replay.
type replayer interface {
	// Replayed names the reject that the last record, good or bad, is a mended copy of.
	Replayed() RejectID
}

// Mending gives a [Correction] the rejects of its instance.
type Mending struct{ e *execution }

// Rejected describes the rejects of a step's latest visit.
type Rejected struct {
	StepRecord
	// Key is that of the step's row. It tells whether a [RejectID] is one of these.
	Key Key
	// Output is the last state of the writer of the rejects, if the step's row has one.
	Output   State
	Replayed Replayed
	// Unfinished is set if the latest replay has yet to publish its files.
	Unfinished bool
}

// Steps returns those that have started.
func (m Mending) Steps(ctx context.Context) (all []Rejected, _ error) {
	for _, record := range m.e.Journal.Snapshot().Steps {
		rejected := Rejected{StepRecord: record, Key: m.e.StepKey(record.Name, record.Visit)}
		if err := m.load(ctx, &rejected); err != nil {
			return nil, failure.InStep(record.Name, err)
		}
		all = append(all, rejected)
	}
	return all, nil
}

func (m Mending) load(ctx context.Context, r *Rejected) error {
	n, replays := m.e.nodes[r.Name], r.Replays()
	row := Row{Visit: r.Visit, Sequence: replays.Sequence, Data: replays.Checkpoint}
	if n != nil && n.Store != nil && r.InStore && r.Counts.Skipped() > 0 {
		own, err := n.LatestRow(ctx, m.e.Attempt, r.Key.Instance)
		if err != nil {
			return err
		}
		if own.Visit != r.Visit || own.Sequence < r.Sequence {
			return failure.CheckpointBehind(r.Name, own.Sequence, r.Sequence)
		}
		last, _, err := checkpoint.Decode[position](own)
		if err != nil {
			return err
		}
		r.Output = last.States[ledger.RejectsState]
		row, err = checkpoint.Load(ctx, m.e.Process(n.Node.Retry), n.Store, m.e.StepKey(replays.Name, r.Visit))
		if err != nil || row.Visit != r.Visit {
			return err
		}
	}
	last, stage, err := checkpoint.Decode[position](row)
	r.Replayed, r.Unfinished = last.Replay, row.Sequence > 0 && stage != checkpoint.Finished
	return err
}

// Replay sends mended rejects through a completed step, or through one of its parts, and returns what that has written and filtered.
// Work is given the round and what has been mended, and returns a chunk step whose reader has a method Replayed() [RejectID].
// If the latest replay is unfinished, this one must be of the same part.
func (m Mending) Replay(ctx context.Context, step, part string, work func(Replayed) (PartWork, error)) (Counts, Replayed, error) {
	err := m.check(m.e.nodes[step])
	for err == nil {
		var s *stepRun
		if s, err = m.begin(ctx, m.e.nodes[step], part, work); err != nil {
			break
		}
		before, stage := s.checkpoint.Data.Counts, s.checkpoint.Stage()
		// A round that was sealed takes no more items, so another follows it.
		if err = s.finishRound(ctx); err == nil && stage == checkpoint.Working {
			now := s.checkpoint.Data
			return Counts{Write: now.Counts.Write - before.Write, Filter: now.Counts.Filter - before.Filter}, now.Replay, m.e.plan.Persist(ctx)
		}
		if last := s.checkpoint.Data; errors.Is(err, ErrStagingLost) && len(last.States) > 0 { // The round begins again.
			last.Replay.Mended = last.Replay.Earlier
			err = s.checkpoint.Save(ctx, position{Replay: last.Replay})
		}
	}
	return Counts{}, Replayed{}, failure.InStep(step, err)
}

func (m Mending) check(n *node) error {
	record, now := m.e.Journal.Step(n.Name), n.LoadRecord(m.e.launch.Parameters)
	moved := record.Load != nil && now != nil && (record.Load.Output != now.Output ||
		slices.ContainsFunc(record.Load.Marks, func(mark string) bool { return !slices.Contains(now.Marks, mark) }))
	switch {
	case m.e.Journal.Snapshot().Status == Abandoned:
		return failure.Errorf(ReasonNotRestartable, "this instance was abandoned, so it takes no more records")
	case record.Status != Completed:
		return failure.Errorf(ReasonNotRestartable, "step %q has not completed; restart the run, and replay its rejects then", n.Name)
	case moved || record.InStore != (n.Store != nil):
		return failure.Errorf(ReasonDefinitionChanged, "step %q has another name, target or loadId than it had when it ran, "+
			"so the mended records would not join the others; change that back", n.Name)
	}
	return nil
}

// begin opens the row of a step's replays, and starts a round unless one is unfinished.
func (m Mending) begin(ctx context.Context, of *node, part string, work func(Replayed) (PartWork, error)) (*stepRun, error) {
	var record StepRecord
	m.e.Journal.Update(func(i *Instance) {
		step := i.Step(of.Name)
		record = step.Replays()
		step.Replay = new(record)
	})
	n := &node{Node: of.Node, Step: &Step{Name: record.Name, ChunkSize: of.ChunkSize, Skip: Skip{Limit: NoLimit}}, listeners: of.listeners}
	s := newStepRun(m.e, n, m.e.StepKey(record.Name, record.Visit), record)
	s.info.Name, s.info.Part.Name, s.info.Drains, s.load = of.Name, part, false, nil
	s.scope.shown, s.scope.files.Step = nil, of.Name
	ctx = s.scope.within(ctx)
	if err := s.checkpoint.Open(ctx, record.Sequence); err != nil {
		return nil, err
	}
	ctx = checkpoint.WithClaim(ctx, s.checkpoint.Claim)
	last, stage := s.checkpoint.Data, s.checkpoint.Stage()
	replayed, fresh := last.Replay, stage == checkpoint.Finished || s.checkpoint.Sequence() == 0
	if fresh {
		replayed.Round, replayed.Part = replayed.Round+1, part
	}
	if replayed.Part != part {
		return nil, fmt.Errorf("the replay of part %q must be finished first", replayed.Part)
	}
	if err := n.take(work(replayed)); err != nil {
		return nil, err
	}
	if !fresh {
		return s, nil
	}
	s.discard(ctx, last.States)
	replayed.Earlier = nil
	for _, output := range n.outputs() {
		if isVolatile(output) {
			replayed.Earlier = replayed.Mended
		}
	}
	return s, s.checkpoint.Save(ctx, position{Replay: replayed})
}

// take gives the node of a replay its action.
func (n *node) take(work PartWork, err error) error {
	if err != nil {
		return err
	}
	n.Do, n.Skip.Rejects = work.Do, work.Rejects
	n.worker, _ = work.Do.(worker)
	if _, replays := readerAs[replayer](n); !replays || n.worker.traits().Store != n.Store || len(n.finishers().names()) > 0 {
		return errors.New("a replay must read rejects, and write them chunk by chunk to the store of its step")
	}
	return n.worker.check()
}

func (s *stepRun) finishRound(ctx context.Context) error {
	defer s.scope.files.Release()
	ctx = checkpoint.WithClaim(s.scope.within(ctx), s.checkpoint.Claim)
	s.restoreContexts(s.checkpoint.Data)
	if s.checkpoint.Stage() == checkpoint.Working {
		if err := s.worker.work(ctx, s); err != nil {
			return err
		}
	}
	if s.checkpoint.Data.Counts.Write > 0 {
		if err := s.checkpoint.Publish(func(sealed position) error { return s.publish(ctx, sealed.States) }); err != nil {
			return err
		}
	}
	if err := s.checkpoint.Finish(ctx, s.checkpoint.Data); err != nil {
		return err
	}
	s.discard(ctx, s.checkpoint.Data.States)
	return nil
}

// replayedSet returns what has been mended once the chunk has committed.
func (c *chunk[I, O]) replayedSet(before ledger.Replayed) ledger.Replayed {
	if c.ids == nil {
		return before
	}
	ids := slices.Clone(c.ids)
	for _, bad := range c.skips {
		if bad.phase != PhaseRead {
			ids[bad.at] = RejectID{}
		}
	}
	var numbers []int64
	for _, id := range ids {
		if id.Number > 0 {
			numbers = append(numbers, id.Number)
		}
	}
	before.Mended = before.Mended.With(before.Part, numbers)
	return before
}

// idOf names the skip that has a place among those of its chunk. One that is skipped again in a replay keeps its name.
func (r *chunkRun[I, O]) idOf(c *chunk[I, O], bad skip, place int) RejectID {
	if bad.phase != PhaseRead && c.ids != nil {
		return c.ids[bad.at]
	}
	return cmp.Or(bad.id, ledger.NewRejectID(r.s.checkpoint.Key, r.current.Counts.Skipped()+int64(place)+1))
}

// ordinalOf returns the [Ordinal] of a replayed record. Its place in a copy will not do, as every round and part counts from zero.
func ordinalOf(id RejectID) int64 { return int64(crc32.ChecksumIEEE([]byte(id.Part)))<<31 ^ id.Number }
