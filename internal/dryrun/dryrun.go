// Package dryrun tells the engine and its components that a job is only rehearsed. Nothing is then
// published, archived or acknowledged, and checkpoints stay in memory.
package dryrun

import (
	"context"
	"sync"
)

// Run is one rehearsal.
type Run struct {
	// Limit is the most records that each step reads, or zero.
	Limit int64
	// Statements gets the DDL that a real run would issue.
	Statements func(ctx context.Context, statements ...string)

	mu       sync.Mutex
	read     map[string]int64
	withheld Things
}

// Things are kinds of thing that a step can make for later ones.
type Things int

// The kinds.
const (
	Tables Things = 1 << iota
	Files
)

// Withhold says that a real run might have made some things by now.
func (r *Run) Withhold(things Things) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.withheld |= things
}

// MayLack reports whether such a thing may be missing only because this is a rehearsal.
func (r *Run) MayLack(things Things) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.withheld&things != 0
}

type runKey struct{}

// With returns the context of a rehearsal.
func With(ctx context.Context, run *Run) context.Context {
	return context.WithValue(ctx, runKey{}, run)
}

// From returns the rehearsal that ctx belongs to, or nil.
func From(ctx context.Context) *Run {
	run, _ := ctx.Value(runKey{}).(*Run)
	return run
}

// On reports whether ctx belongs to a rehearsal.
func On(ctx context.Context) bool { return From(ctx) != nil }

// Take reports whether a step, with all its parts, may read another record.
func (r *Run) Take(step string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.read == nil {
		r.read = map[string]int64{}
	}
	r.read[step]++
	return r.read[step] <= r.Limit
}
