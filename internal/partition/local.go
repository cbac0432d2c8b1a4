package partition

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/tranche-dev/tranche/internal/attempt"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/ledger"
)

// Only unfinished parts have a record in the ledger, so these two bound its size.
const (
	maxLocalParallelism = 32
	maxFailedParts      = 16
)

const (
	defaultParallelism = 4
	doneState          = "done"
	marksState         = "marks"
)

// bitset holds the indexes of completed parts.
type bitset []byte

func (b bitset) has(i int) bool { return b[i/8]&(1<<(i%8)) != 0 }

func (b bitset) with(i int) bitset {
	b = slices.Clone(b)
	b[i/8] |= 1 << (i % 8)
	return b
}

func doneIn(last ledger.Position, parts int) bitset {
	var saved bitset
	_ = json.Unmarshal(last.States[doneState], &saved) // It is absent until a part completes.
	return append(saved, make(bitset, (parts+7)/8)...)[:(parts+7)/8]
}

func marksIn(last ledger.Position, parts int) [][]byte {
	var saved [][]byte
	_ = json.Unmarshal(last.States[marksState], &saved) // Likewise.
	return append(saved, make([][]byte, parts)...)[:parts]
}

// pool runs a step's parts as goroutines.
type pool struct {
	*Step

	// counting guards the step's checkpoint.
	counting sync.Mutex

	mu   sync.Mutex
	done bitset
	// counted sums the parts in done, and begun holds the others that have a record.
	counted ledger.Counts
	begun   map[int]*ledger.PartRecord
	skipped map[int]int64
	tally   Tally
	// leave is why the attempt must leave.
	leave error
}

// RunHere runs the parts in this process.
func (s *Step) RunHere(ctx context.Context) (Tally, error) {
	parts, last := s.Parts, s.Checkpoint.Data
	p := &pool{
		Step: s, done: doneIn(last, len(parts)), counted: last.Counts,
		begun: map[int]*ledger.PartRecord{}, skipped: map[int]int64{}, tally: Tally{failures: map[string]*failure.Failure{}},
	}
	// Those that have begun go first, which keeps their number from growing.
	var resumed, fresh []int
	saved := s.Journal.Step(s.name()).Parts
	for i := range parts {
		switch {
		case p.done.has(i):
			p.tally.completed++
		case saved[i] != nil:
			p.begun[i], p.skipped[i], resumed = saved[i], saved[i].Counts.Skipped(), append(resumed, i)
		default:
			fresh = append(fresh, i)
		}
	}
	p.update(func() {})
	for i, mark := range marksIn(last, len(parts)) {
		if err := s.Verify(ctx, parts[i], mark); err != nil {
			p.tally.Visible = true
			return p.tally, err
		}
	}

	var working sync.WaitGroup
	free := make(chan struct{}, min(cmp.Or(max(s.Parallelism, 0), defaultParallelism), maxLocalParallelism))
	for n, i := range slices.Concat(resumed, fresh) {
		free <- struct{}{}
		if !p.mayBegin(ctx, n < len(resumed)) {
			break
		}
		working.Go(func() {
			err := attempt.ErrInterrupted // Stands if the goroutine exits without returning.
			defer func() { p.end(ctx, i, err); <-free }()
			err = failure.Guard(func() error { return p.run(ctx, i) })
		})
	}
	working.Wait()
	p.update(func() {})
	p.tally.Visible = p.tally.completed > 0 ||
		slices.ContainsFunc(slices.Collect(maps.Values(p.begun)), func(r *ledger.PartRecord) bool { return r.Visible })
	return p.tally, cmp.Or(p.leave, s.Halted(ctx, p.tally.cause))
}

func (p *pool) mayBegin(ctx context.Context, resumed bool) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	pause := p.Pause(ctx)
	p.tally.cause = cmp.Or(p.tally.cause, pause)
	// In a run that has to fail, a part only brings its counts up to date and shows its rejects.
	return p.leave == nil && (pause == nil || resumed && p.Fail != nil) && (resumed || len(p.tally.failures) < maxFailedParts)
}

func (p *pool) run(ctx context.Context, i int) error {
	observe := func(instance ledger.Instance) { p.show(i, &instance) }
	skips := func(own int64) int64 { return p.skipsBeside(i, own) }
	result, err := p.RunPart(ctx, p.Parts[i], &partLedger{pool: p, index: i}, observe, skips)
	switch {
	case err != nil:
		return err
	case result.Status == ledger.Stopped:
		return attempt.ErrStopped
	case result.Status == ledger.Failed:
		return result.Failure
	}
	return p.count(ctx, i, &result)
}

func (p *pool) end(ctx context.Context, i int, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch halted := p.Halted(ctx, err); {
	case err == nil:
		p.tally.completed++
	case halted != nil:
		p.leave = cmp.Or(p.leave, halted)
		if !errors.Is(halted, attempt.ErrInterrupted) { // Other parts reach their own boundary.
			p.Halt(halted)
		}
	case errors.Is(err, attempt.ErrStopped):
		p.tally.cause = err
	default:
		p.tally.failures[p.Parts[i].Name] = failure.Of("", err, p.Redact)
	}
}

// count moves a completed part into the step's checkpoint.
func (p *pool) count(ctx context.Context, i int, result *ledger.Instance) error {
	p.counting.Lock()
	defer p.counting.Unlock()
	last := p.Checkpoint.Data
	done := doneIn(last, len(p.Parts)).with(i)
	state, _ := json.Marshal(done) //nolint:errchkjson // Bytes always encode.
	states := ledger.Entries{doneState: state}
	if mark := markOf(result.Context); mark != nil {
		marks := marksIn(last, len(p.Parts))
		marks[i] = mark
		states[marksState], _ = json.Marshal(marks) //nolint:errchkjson // Likewise.
	}
	next := last.WithStates(states)
	next.Counts = next.Counts.Plus(result.Counts())
	if err := p.Count(ctx, result.Context, next); err != nil {
		return err
	}
	p.update(func() {
		p.done, p.counted = done, next.Counts
		delete(p.begun, i)
		delete(p.skipped, i)
	})
	return nil
}

func (p *pool) skipsBeside(i int, own int64) int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.skipped[i] = own
	all := p.counted.Skipped()
	for _, skipped := range p.skipped {
		all += skipped
	}
	return all - own
}

// update makes a change, and brings the step's record in line with it.
func (p *pool) update(change func()) {
	const scale = 1000
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	counts, progress := p.counted, ledger.Progress{Total: int64(len(p.Parts)) * scale}
	tally := ledger.PartTally{All: len(p.Parts)}
	for i := range p.Parts {
		if p.done.has(i) {
			progress.Done += scale
			tally.Completed++
		}
	}
	for _, part := range p.begun {
		counts = counts.Plus(part.Counts)
		if part.Progress.Total > 0 && part.Progress.Sorting == 0 {
			progress.Done += min(part.Progress.Done*scale/part.Progress.Total, scale)
		}
	}
	p.tally.Counts = counts
	p.ShowProgress(counts, progress)
	p.Journal.Update(func(i *ledger.Instance) {
		record := i.Step(p.name())
		record.Parts, record.Tally = maps.Clone(p.begun), tally
	})
}

// show passes on a part's counts between its saves.
func (p *pool) show(i int, instance *ledger.Instance) {
	p.update(func() {
		if saved, step := p.begun[i], instance.Step(p.name()); saved != nil && step != nil {
			shown := *saved
			shown.Counts, shown.Progress = step.Counts, step.Progress
			p.begun[i] = &shown
		}
	})
}

// partLedger keeps a part's instance in its step's record.
type partLedger struct {
	*pool
	index int
	// stored is the last commit that the step's ledger is known to hold.
	stored int64
}

func (l *partLedger) Claim(context.Context) (ledger.Instance, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	instance := ledger.Instance{Attempt: l.ID().Number - 1}
	if saved := l.begun[l.index]; saved != nil {
		record := ledger.StepRecord{
			Name: l.name(), Visit: l.Checkpoint.Key.Visit, Status: ledger.Stopped, Counts: saved.Counts, Progress: saved.Progress,
			Visible: saved.Visible, Sequence: saved.Sequence, InStore: l.InStore, Checkpoint: saved.Checkpoint,
		}
		if saved.Completed {
			record.Status, record.Exit = ledger.Completed, ledger.ExitStatus{Code: ledger.ExitCompleted}
		}
		instance.Steps, instance.Context, l.stored = []ledger.StepRecord{record}, saved.Totals, saved.Sequence
	}
	return instance, nil
}

// Save waits for the step's ledger only where that alone holds the checkpoint.
func (l *partLedger) Save(ctx context.Context, instance ledger.Instance) error {
	step := instance.Step(l.name())
	if step == nil {
		return nil
	}
	record := &ledger.PartRecord{
		Completed: step.Status == ledger.Completed, Counts: step.Counts, Progress: step.Progress,
		Visible: step.Visible, Sequence: step.Sequence, Checkpoint: step.Checkpoint, Totals: maps.Clone(instance.Context),
	}
	maps.DeleteFunc(record.Totals, func(key string, _ json.RawMessage) bool { return !slices.Contains(l.Kept, key) })
	l.update(func() { l.begun[l.index] = record })
	if l.InStore || step.Sequence == l.stored {
		return nil
	}
	err := l.Journal.Save(ctx)
	if err == nil {
		l.stored = step.Sequence
	}
	return err
}

func (l *partLedger) Outer() *ledger.Journal { return l.Journal }
