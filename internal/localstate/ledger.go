package localstate

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/instance"
	"github.com/tranche-dev/tranche/internal/view"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/ledger/file"
)

const ledgerPrefix, ledgerSuffix = "instance-", ".json"

// storedLedger is the engine's record of an instance, and what the command line adds to it.
type storedLedger struct {
	runner.Instance
	// Began is unset in format 1.
	Began   *origin   `json:"began,omitempty"`
	Wrote   addresses `json:"wrote,omitempty"`
	Command Command   `json:"command,omitzero"`
	// Attempts are the latest processes that worked on it, oldest first.
	Attempts []Attempt `json:"attempts,omitempty"`
}

// Attempt is one process's work on an instance. If it has not ended, Ended is the last that was heard of it.
type Attempt struct {
	Process int                `json:"process"`
	Purpose string             `json:"purpose,omitempty"`
	Status  runner.BatchStatus `json:"status"`
	Reason  runner.Reason      `json:"reason,omitempty"`
	Started time.Time          `json:"started"`
	Ended   time.Time          `json:"ended"`
}

const keptAttempts = 20

func (l *storedLedger) known(id string, own bool) instance.Known {
	k := instance.Known{
		ID: id, Origin: definition.Run{Name: l.Began.Name, Time: l.Began.Time}, Parameters: l.Began.Pinned.Parameters, Key: l.Began.Pinned.Key,
		Status: l.Status, Written: l.Visible(), Begun: l.Counts().Commit > 0, Own: own && l.Status != runner.Abandoned,
	}
	if k.Own && k.Status == runner.Completed {
		k.Status = runner.Started // Its command has yet to report the result.
	}
	return k
}

// readLedgers returns the ledgers in a directory by their instances, without locking them.
func readLedgers(dir string) (map[string]storedLedger, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	all := map[string]storedLedger{}
	for _, entry := range entries {
		id, prefixed := strings.CutPrefix(entry.Name(), ledgerPrefix)
		id, suffixed := strings.CutSuffix(id, ledgerSuffix)
		if !prefixed || !suffixed {
			continue
		}
		all[id], err = file.Read[storedLedger](filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// localLedger is a [runner.Ledger] in a locked file.
type localLedger struct {
	*file.Cell[storedLedger]
	stored       storedLedger
	destinations Destinations
	// attempt is this process's, unless it only reads.
	attempt *Attempt
}

func ledgerPath(dir, id string) string { return filepath.Join(dir, ledgerPrefix+id+ledgerSuffix) }

func openLedger(dir string, t Target, to Destinations, r *Request) (*localLedger, error) {
	cell, err := file.OpenCell[storedLedger](ledgerPath(dir, t.Instance))
	if err != nil {
		return nil, err
	}
	stored, err := cell.Read()
	if err != nil {
		return nil, errors.Join(err, cell.Close())
	}
	stored.Began, stored.Command = &t.origin, r.Command
	l := &localLedger{Cell: cell, stored: stored, destinations: to}
	if !r.Spec.OnlyReads() {
		l.attempt = &Attempt{Process: os.Getpid(), Purpose: view.Purpose(r.Spec.Purpose), Started: time.Now()}
	}
	return l, nil
}

func (l *localLedger) Claim(context.Context) (runner.Instance, error) { return l.stored.Instance, nil }

func (l *localLedger) Save(_ context.Context, saved runner.Instance) error {
	wrote := addresses{}
	maps.Copy(wrote, l.stored.Wrote)
	for _, step := range saved.Steps {
		if step.Visible {
			maps.Copy(wrote, l.destinations[step.Name])
		}
	}
	attempts := l.stored.Attempts
	if l.attempt != nil {
		attempt, latest := *l.attempt, saved.Latest()
		attempt.Status, attempt.Ended = latest.Status, time.Now()
		if latest.Failure != nil {
			attempt.Reason = latest.Failure.Reason
		}
		attempts = append(slices.Clone(attempts[max(0, len(attempts)+1-keptAttempts):]), attempt)
	}
	return l.Write(storedLedger{saved, l.stored.Began, wrote, l.stored.Command, attempts})
}
