package ledger

import (
	"context"
	"sync"

	"github.com/tranche-dev/tranche/internal/checkpoint"
)

// Journal holds the instance in memory and writes it to the ledger.
type Journal struct {
	ledger Ledger
	// saving keeps saves in the order of their snapshots.
	saving sync.Mutex
	saved  int64

	mu       sync.Mutex
	instance Instance
	version  int64
}

// NewJournal takes what a ledger's Claim returned.
func NewJournal(ledger Ledger, instance Instance) *Journal {
	return &Journal{ledger: ledger, instance: instance}
}

// Nested is a ledger whose Save may do no more than update another instance's journal.
type Nested interface{ Outer() *Journal }

// SaveError ends the attempt: without its ledger it cannot record anything.
type SaveError struct{ err error }

func (e *SaveError) Error() string { return "saving the ledger: " + e.err.Error() }
func (e *SaveError) Unwrap() error { return e.err }

// Update makes a change, which the next save stores.
func (j *Journal) Update(change func(*Instance)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	change(&j.instance)
	j.version++
}

// Read lets look see the instance, which it must not keep.
func (j *Journal) Read(look func(*Instance)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	look(&j.instance)
}

// Snapshot returns a copy of the instance.
func (j *Journal) Snapshot() Instance {
	instance, _ := j.Versioned()
	return instance
}

// Versioned returns a copy of the instance, and a number that grows with each change.
func (j *Journal) Versioned() (Instance, int64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.instance.Clone(), j.version
}

// Step returns a copy of a step's record, or the zero one.
func (j *Journal) Step(step string) (record StepRecord) {
	j.Read(func(i *Instance) {
		if found := i.Step(step); found != nil {
			record = *found
			if found.Replay != nil {
				record.Replay = new(*found.Replay)
			}
		}
	})
	return record
}

// Commit makes a change and returns once the ledger has it.
func (j *Journal) Commit(ctx context.Context, change func(*Instance)) error {
	j.Update(change)
	return j.Save(ctx)
}

// Confirm fails unless this attempt still holds the ledger.
func (j *Journal) Confirm(ctx context.Context) error {
	if nested, ok := j.ledger.(Nested); ok {
		return nested.Outer().Confirm(ctx)
	}
	return j.Commit(ctx, func(*Instance) {})
}

// Save returns once the ledger has every change.
func (j *Journal) Save(ctx context.Context) error {
	j.saving.Lock()
	defer j.saving.Unlock()
	instance, version := j.Versioned()
	if version == j.saved {
		return nil
	}
	if err := j.ledger.Save(ctx, instance); err != nil {
		return &SaveError{err}
	}
	j.saved = version
	return nil
}

// Memory keeps an instance in memory, for jobs that need not outlive the
// process and for tests. The zero value is ready to use.
type Memory struct {
	mu       sync.Mutex
	instance Instance
	claims   int
}

// Claim implements [Ledger].
func (m *Memory) Claim(context.Context) (Instance, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.claims++
	m.instance.claim = m.claims
	return m.instance.Clone(), nil
}

// Save implements [Ledger].
func (m *Memory) Save(_ context.Context, instance Instance) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if instance.Attempt < m.instance.Attempt || instance.claim != 0 && instance.claim != m.claims {
		return &checkpoint.SupersededError{By: m.instance.Attempt}
	}
	m.instance = instance.Clone()
	return nil
}

// Unclaimed returns the instance without the mark by which a [Memory] knows who is saving.
func Unclaimed(instance Instance) Instance {
	instance.claim = 0
	return instance
}
