package localstate

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/ledger/file"
)

// Entry is what the state directory knows of an instance. Format 1 has no more than its job, ID and ledger.
type Entry struct {
	runner.Instance
	Namespace, Job, ID string
	Run, Key           string
	Parameters         runner.Parameters
	Command            Command
}

// Command is what hints need of the one that last worked on an instance.
type Command struct {
	// Wiring names the job and its surroundings.
	Wiring       string `json:"wiring"`
	KeepsRejects bool   `json:"keepsRejects,omitempty"`
}

// List returns the instances of a job, or of all, oldest first. It locks nothing.
func List(root, job string) (all []Entry, _ error) {
	if _, err := os.Stat(root); err != nil {
		return nil, fmt.Errorf("the state directory: %w", err)
	}
	jobs, err := fs.Glob(os.DirFS(root), "*/"+cmp.Or(job, "*"))
	for _, dir := range jobs {
		others, _ := fs.Glob(os.DirFS(root), dir+"/destination-*") // The names of jobs are no patterns.
		for _, in := range append(others, dir) {
			if info, err := os.Stat(filepath.Join(root, in)); err != nil || !info.IsDir() {
				continue
			}
			ledgers, err := readLedgers(filepath.Join(root, in))
			if err != nil {
				return nil, err
			}
			for id, ledger := range ledgers {
				entry := Entry{Instance: ledger.Instance, Namespace: filepath.Dir(dir), Job: filepath.Base(dir), ID: id, Command: ledger.Command}
				if b := ledger.Began; b != nil {
					entry.Run, entry.Parameters, entry.Key = b.Name, b.Pinned.Parameters, *cmp.Or(b.Pinned.Key, new(""))
				}
				if ledger.Status != "" {
					all = append(all, entry)
				}
			}
		}
	}
	slices.SortFunc(all, func(a, b Entry) int { return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.ID, b.ID)) })
	return all, err
}

// Peek returns an instance's ledger, if it has one, and the job's state. It locks and changes nothing.
func (r *Request) Peek(root string, t Target, destinations Destinations) (runner.Instance, runner.Carried, error) {
	dir, err := stateDir(filepath.Join(root, r.Namespace, r.Job.Name), destinations)
	if err != nil {
		return runner.Instance{}, runner.Carried{}, err
	}
	ledger, ledgerErr := file.Read[storedLedger](ledgerPath(dir, t.Instance))
	state, stateErr := file.Read[storedState](filepath.Join(dir, stateFile))
	return ledger.Instance, state.Carried, errors.Join(ledgerErr, stateErr)
}

// newestFirst returns the instances that only a random ID identifies.
func newestFirst(ledgers map[string]storedLedger) []string {
	ids := slices.DeleteFunc(slices.Collect(maps.Keys(ledgers)), func(id string) bool {
		b := ledgers[id].Began
		return b == nil || ledgers[id].Status == "" || *cmp.Or(b.Pinned.Key, new("")) != "" || b.Pinned.Parameters.Identify()
	})
	slices.SortFunc(ids, func(a, b string) int { return ledgers[b].Started.Compare(ledgers[a].Started) })
	return ids
}

// keptAnonymous is how many such instances are remembered once they have ended.
const keptAnonymous = 100

// prune forgets the oldest of them, unless a command is at work on one.
func prune(dir string) error {
	ledgers, err := readLedgers(dir)
	ids := newestFirst(ledgers)
	for _, id := range ids[min(len(ids), keptAnonymous):] {
		if ledger := ledgers[id]; ledger.Visible() && ledger.Status != runner.Completed && ledger.Status != runner.Abandoned {
			continue
		}
		if cell, lockErr := file.OpenCell[storedLedger](ledgerPath(dir, id)); lockErr == nil {
			err = errors.Join(err, cell.Destroy(), cell.Close())
		}
	}
	return err
}
