package sql

import (
	"context"
	"slices"

	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

// appender only inserts, so the engine may have it write one chunk while the last is being committed.
type appender struct{ *tableWriter }

// Fork returns n writers with loaders of their own, or none if the order of the rows could matter.
func (a *appender) Fork(ctx context.Context, n int) ([]runner.Writer[record.Record], error) {
	table, known := a.table.(sqldriver.Orderless)
	if !known || a.bound == nil {
		return nil, nil
	}
	if orderless, err := table.Orderless(ctx); err != nil || !orderless {
		return nil, err
	}
	forks := make([]runner.Writer[record.Record], n)
	for i := range forks {
		fork, bound := *a.tableWriter, *a.bound
		bound.bindings = slices.Clone(bound.bindings)
		bound.loader = bound.table.Loader(bound.bindings)
		fork.bound, fork.items, fork.values = &bound, nil, nil
		forks[i] = &fork
	}
	return forks, nil
}

// BeginEarly starts a transaction for a fork.
func (a *appender) BeginEarly(ctx context.Context, claim runner.Claim) (checkpoint.EarlyTx, error) {
	return sqldriver.BeginEarly(ctx, a.db, claim)
}
