// Package file keeps ledgers in locked files, for runs outside a cluster.
package file

import (
	"context"

	"github.com/tranche-dev/tranche/runner"
)

// Ledger is a [runner.Ledger] in a file. Its lock does the fencing: while one
// attempt has it open, no other can start.
type Ledger struct {
	*Cell[runner.Instance]
}

// Open locks the ledger at path, which need not exist. Each instance needs a
// path of its own. A ledger in use is refused with [runner.ReasonAlreadyRunning].
func Open(path string) (*Ledger, error) {
	cell, err := OpenCell[runner.Instance](path)
	if err != nil {
		return nil, err
	}
	return &Ledger{cell}, nil
}

// Claim implements [runner.Ledger].
func (l *Ledger) Claim(context.Context) (runner.Instance, error) { return l.Read() }

// Save implements [runner.Ledger].
func (l *Ledger) Save(_ context.Context, instance runner.Instance) error { return l.Write(instance) }
