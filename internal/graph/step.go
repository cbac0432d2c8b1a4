package graph

import (
	"context"
	"slices"

	"github.com/tranche-dev/tranche/internal/attempt"
	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/internal/ledger"
)

// Kind is the sort of work that a step does.
type Kind int

// The kinds of step.
const (
	// Control is a decider or split, which has no record and no checkpoint.
	Control Kind = iota
	Chunks
	Parts
	ChildJob
	// Task is a tasklet, wait or container.
	Task
)

// Step is what is known of a step without running it.
type Step struct {
	Name                 string
	Transitions          []Transition
	Split                [][]Step
	AllowStartIfComplete bool
	Pins                 map[string]string
	Load                 *Load
	Retry                attempt.Policy
	// Rejects is set if it keeps the items that it skips.
	Rejects bool
	Traits
}

// Traits describe a step's action.
type Traits struct {
	Kind Kind
	// Store holds its checkpoint. If it is nil, the ledger does.
	Store     checkpoint.Store
	Guarantee ledger.Guarantee
	// WritesItems is set if it, or each of its parts, is a chunk step.
	WritesItems bool
	// Adds is set if, to judge by its writers, doing the work again could repeat what it wrote.
	Adds bool
	// Stages is set if a writer publishes its output at the end, and Drains if the reader is a queue's.
	Stages, Drains bool
	// Withholds is set if it stages rows in its store, and none of its items shows before it ends.
	Withholds bool
	// Delegates is set if others keep its counts and ending. It works even in a run that has to fail, to collect them.
	Delegates bool
	// OnlyLooks is set if it changes nothing that others could see.
	OnlyLooks bool
}

// Definition is a digest of what the step does, or empty if it describes no load.
func (s *Step) Definition() string {
	if s.Load == nil {
		return ""
	}
	return ledger.Digest(s.Load.Definition)
}

// Appends reports whether doing the step again could repeat what it wrote.
func (s *Step) Appends() bool {
	if s.Load != nil {
		return len(s.Load.Targets) > 0
	}
	return s.Adds
}

// HoldsMessages reports whether the step's files may hold messages that have left their queue.
func (s *Step) HoldsMessages(record ledger.StepRecord) bool {
	if s.Kind == Chunks {
		rejected := s.Rejects && (record.Total().Skipped() > 0 || record.Status != ledger.Completed)
		return s.Drains && record.Visible && (s.Stages || rejected)
	}
	return s.Load != nil && s.Load.Consumes && record.Visible
}

// MayRepeat reports whether starting the step afresh could add to what it wrote before.
func (s *Step) MayRepeat(ctx context.Context, a *attempt.Attempt) (bool, error) {
	if !s.Appends() {
		return false, nil
	}
	empty, err := s.TargetsEmpty(ctx, a)
	return !empty, err
}

// TargetsEmpty reports whether the step's targets are certain to hold nothing.
func (s *Step) TargetsEmpty(ctx context.Context, a *attempt.Attempt) (empty bool, err error) {
	if s.Load == nil || s.Load.Empty == nil {
		return false, nil
	}
	err = a.Process(s.Retry).Do(ctx, func() (err error) {
		empty, err = s.Load.Empty(ctx)
		return err
	})
	return empty, err
}

// LatestRow reads the step's row of the latest visit in an instance.
func (s *Step) LatestRow(ctx context.Context, a *attempt.Attempt, instance string) (checkpoint.Row, error) {
	key := a.StepKey(s.Name, 0)
	key.Instance = instance
	return checkpoint.Load(ctx, a.Process(s.Retry), s.Store, key)
}

// Load says what a step reads, how it maps that, and where it writes. Its
// checkpoint keeps digests of it, by which the engine knows work that is
// already done after the job was edited.
type Load struct {
	// Definition is equal for steps that do the same, whatever their names.
	Definition string
	// Source names the input, with the run's values filled in. It is empty if
	// the reader never gives an item twice.
	Source string
	// Exact is set if another Source is sure to be another input, as with files and unlike queries.
	Exact bool
	// Output says where its items go, whether they are added or replace what is there.
	Output string
	// Targets name the places in which doing the step again would repeat
	// something, such as tables that it appends to. Messages show them.
	Targets []string
	// Overwrites names the tables that it upserts or replaces, and Clears those that it deletes from.
	Overwrites, Clears []string
	// Mapping holds, by field name, the settings that turn the input into the output.
	Mapping map[string]string
	// Remedies are the settings without which the records that they affect are bad. They may be added or removed, but not changed.
	Remedies map[string]string
	// Parameters names those that the step's work depends on.
	Parameters []string
	// Consumes is set if the step moves messages from a queue to files.
	Consumes bool
	// Empty, if set, reports whether all Targets are certain to hold nothing.
	Empty func(context.Context) (bool, error)
	// Fills is set if every item written shows in one of the Targets.
	Fills bool
	// Marks are the Targets from which its rows can be deleted again.
	Marks []Mark
	// Lasting says what it does that cannot be taken back, in words that follow the step's name.
	Lasting []string
	// ReadsOnce is set if it, or a step of its child, may not be given the same input again. Drains says that this is a queue.
	ReadsOnce, Drains bool
}

// Mark is a table whose rows say which instance has added them.
type Mark struct {
	// Name is the same for all writers that mark one table in one column. Target is the table as a [Load] names it.
	Name, Target string
	Store        checkpoint.Store
	// Multiplies is set if an item may become several rows.
	Multiplies bool
	// Look finds the table, outside any transaction. It names another whose rows change when its own are deleted, if there is one.
	Look func(ctx context.Context) (dependent string, err error)
	// Delete follows Look. It works in the transaction that is open on the Store, and counts the rows.
	Delete func(ctx context.Context, loadID string) (int64, error)
}

// Mark finds a mark of any step by its name.
func (g *Graph) Mark(name string) (Mark, bool) {
	for _, n := range g.Nodes {
		if n.Load == nil {
			continue
		}
		if at := slices.IndexFunc(n.Load.Marks, func(m Mark) bool { return m.Name == name }); at >= 0 {
			return n.Load.Marks[at], true
		}
	}
	return Mark{}, false
}

// LoadRecord returns the load as it is stored, or nil if the step describes none.
func (s *Step) LoadRecord(parameters ledger.Parameters) *ledger.LoadRecord {
	l := s.Load
	if l == nil {
		return nil
	}
	used := map[string]string{}
	for _, name := range l.Parameters {
		used[name], _ = parameters.Get(name)
	}
	record := &ledger.LoadRecord{
		Definition: s.Definition(), Output: ledger.Digest(l.Output), Targets: l.Targets, Overwrites: l.Overwrites,
		Mapping: ledger.Digests(l.Mapping), Remedies: ledger.Digests(l.Remedies), Parameters: ledger.Digests(used), Lasting: l.Lasting,
	}
	for _, mark := range l.Marks {
		record.Marks = append(record.Marks, mark.Name)
	}
	if l.Source != "" {
		record.Source = ledger.Digest(l.Source)
	}
	return record
}
