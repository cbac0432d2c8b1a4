package cli

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/ledger/file"
)

// All commands of a job with state share one command file. Its lock keeps them
// from overlapping, and it leads each to the instance that another left unfinished.
const sharedCommand = "any"

func (r *request) carriesState() bool { return len(r.job.Value.Spec.State) > 0 }

// pinned is the instance of a beginning, for a command that has other parameters.
type pinned struct {
	Instance   string            `json:"instance"`
	Parameters runner.Parameters `json:"parameters"`
}

// pin makes a target that of its beginning's instance, or notes its own there.
func (t *target) pin() {
	if t.Pinned == nil {
		t.Pinned = &pinned{Instance: t.instance, Parameters: t.parameters}
	}
	t.instance = t.Pinned.Instance
	for _, earlier := range t.Pinned.Parameters {
		at := slices.IndexFunc(t.parameters, func(p runner.Parameter) bool { return p.Name == earlier.Name })
		switch {
		case earlier.NonIdentifying:
		case at < 0:
			t.parameters = append(t.parameters, earlier)
		default:
			t.parameters[at] = earlier
		}
	}
}

// carry returns the job's latest state, after storing the one given if that is later.
func (l *localRun) carry(s *state, left *runner.Carried) (latest runner.Carried, err error) {
	if !l.carriesState() {
		return latest, nil
	}
	cell, err := file.OpenCell[runner.Carried](filepath.Join(s.dir, "state.json"))
	if err != nil {
		return latest, err
	}
	defer func() { err = errors.Join(err, cell.Close()) }()
	if latest, err = cell.Read(); err != nil || left == nil || left.Generation < latest.Generation {
		return latest, err
	}
	return *left, cell.Write(*left)
}
