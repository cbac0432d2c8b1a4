package runner

import (
	"context"
	"sync"
	"time"
)

// journal holds the instance in memory and writes it to the ledger.
type journal struct {
	ledger Ledger
	// saving keeps saves in the order of their snapshots.
	saving sync.Mutex
	saved  int64

	mu       sync.Mutex
	instance Instance
	version  int64
}

// ledgerError ends the attempt: without its ledger it cannot record anything.
type ledgerError struct{ err error }

func (e *ledgerError) Error() string { return "saving the ledger: " + e.err.Error() }
func (e *ledgerError) Unwrap() error { return e.err }

func (j *journal) update(change func(*Instance)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	change(&j.instance)
	j.version++
}

func (j *journal) read(look func(*Instance)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	look(&j.instance)
}

func (j *journal) snapshot() (Instance, int64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.instance.clone(), j.version
}

// record returns a copy of a step's record, or the zero one.
func (j *journal) record(step string) (record StepRecord) {
	j.read(func(i *Instance) {
		if found := i.Step(step); found != nil {
			record = *found
		}
	})
	return record
}

// commit makes a change and returns once the ledger has it.
func (j *journal) commit(ctx context.Context, change func(*Instance)) error {
	j.update(change)
	return j.save(ctx)
}

// confirm fails unless this attempt still holds the ledger.
func (j *journal) confirm(ctx context.Context) error {
	if part, ok := j.ledger.(*partLedger); ok {
		return part.confirm(ctx)
	}
	return j.commit(ctx, func(*Instance) {})
}

func (j *journal) save(ctx context.Context) error {
	j.saving.Lock()
	defer j.saving.Unlock()
	instance, version := j.snapshot()
	if version == j.saved {
		return nil
	}
	if err := j.ledger.Save(ctx, instance); err != nil {
		return &ledgerError{err}
	}
	j.saved = version
	return nil
}

// every calls tick at an interval until the returned function is called.
func every(ctx context.Context, interval time.Duration, tick func(context.Context)) (stop func()) {
	done := make(chan struct{})
	var ticking sync.WaitGroup
	ticking.Go(func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
				tick(ctx)
			}
		}
	})
	return func() { close(done); ticking.Wait() }
}
