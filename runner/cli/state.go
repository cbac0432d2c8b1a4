package cli

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/ledger/file"
	"github.com/tranche-dev/tranche/runner/manifest/check"
)

// Under the state directory, NAMESPACE/JOB holds a ledger for each instance and,
// for each command whose completion has not been reported, how it began.

// beginning is what a command would choose differently if it were run later.
// Keeping it is what makes the same command resume the same instance, even if
// a parameter's default is the date.
type beginning struct {
	// ID is random. It identifies an instance that nothing else does.
	ID   string    `json:"id"`
	Name string    `json:"name"`
	Time time.Time `json:"time"`
	// Pinned is set if the job has state.
	Pinned *pinned `json:"pinned,omitempty"`
}

// target is the instance that a beginning leads to.
type target struct {
	beginning
	run        check.Run
	parameters runner.Parameters
	instance   string
}

func (r *request) newBeginning(now time.Time) beginning {
	b := beginning{ID: strings.ToLower(rand.Text()), Time: now.UTC().Truncate(time.Second)}
	b.Name = r.job.Name + "-" + b.ID[:10]
	if r.declared != nil {
		b.Name = r.declared.Name
	}
	return b
}

func (r *request) target(b beginning) (target, error) {
	run := check.Run{Name: b.Name, Namespace: cmp.Or(r.namespace, localNamespace), Time: b.Time}
	parameters, err := r.parameters(run)
	t := target{b, run, parameters, check.InstanceID(&r.job.Value, parameters, r.spec.InstanceKey, b.ID)}
	if r.carriesState() {
		t.pin()
	}
	return t, err
}

// commandKey is equal for commands that give the same identifying values.
func (r *request) commandKey(resolved runner.Parameters) string {
	if r.carriesState() {
		return sharedCommand
	}
	var given runner.Parameters
	for _, parameter := range resolved {
		if _, ok := r.spec.Parameters[parameter.Name]; ok {
			given = append(given, parameter)
		}
	}
	return runner.InstanceID(r.job.Name, given, r.spec.InstanceKey, "")
}

// state is the locked files of one local run.
type state struct {
	target
	dir     string
	command *file.Cell[beginning]
	ledger  *file.Ledger
	// saved is the ledger's content when it was locked.
	saved runner.Instance
}

// openState locks the instance that the command left unfinished, or else fresh.
func (r *request) openState(root string, fresh target) (_ *state, err error) {
	s := &state{dir: filepath.Join(root, fresh.run.Namespace, r.job.Name)}
	if s.command, err = file.OpenCell[beginning](filepath.Join(s.dir, "command-"+r.commandKey(fresh.parameters)+".json")); err != nil {
		return nil, err
	}
	if err := s.choose(r, fresh); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *state) choose(r *request, fresh target) error {
	earlier, err := s.command.Read()
	if err != nil {
		return err
	} else if earlier.ID == "" {
		return s.lock(fresh)
	}
	unfinished, err := r.target(earlier)
	if err != nil {
		return err
	}
	if err := s.lock(unfinished); err != nil || s.worthResuming() || r.spec.Abandon {
		return err
	}
	if s.saved.Status != runner.Abandoned {
		// The instance stays the same unless a default depends on the time.
		earlier.Time, earlier.Pinned = fresh.Time, nil
		if fresh, err = r.target(earlier); err != nil {
			return err
		}
	}
	return errors.Join(s.ledger.Close(), s.lock(fresh))
}

func (s *state) lock(t target) error {
	ledger, err := file.Open(filepath.Join(s.dir, "instance-"+t.instance+".json"))
	if err != nil {
		return err
	}
	s.target, s.ledger = t, ledger
	s.saved, err = ledger.Read()
	return err
}

// worthResuming is false if the instance is over, or has nothing to lose.
// Yesterday's missing file then does not hold up today's run.
func (s *state) worthResuming() bool {
	switch s.saved.Status {
	case "", runner.Abandoned:
		return false
	case runner.Completed:
		return s.unreported()
	case runner.Failed:
		return s.saved.Visible() || s.saved.Counts().Commit > 0
	}
	return true
}

// unreported reports whether this command completed the instance, and died before saying so.
func (s *state) unreported() bool {
	return s.saved.Status == runner.Completed && strings.HasPrefix(s.saved.Token, s.ID+"/")
}

// token asks the engine for the unreported result, or else for a new execution.
func (s *state) token() string {
	if s.unreported() {
		return s.saved.Token
	}
	return fmt.Sprintf("%s/%d", s.ID, s.saved.Attempt+1)
}

// release lets the next command begin anew. If only the random ID identified
// the instance, nothing can refer to its ledger again.
func (s *state) release(anonymous bool) error {
	if err := s.command.Clear(); err != nil || !anonymous {
		return err
	}
	return s.ledger.Destroy()
}

func (s *state) close() error {
	if s.ledger == nil {
		return s.command.Close()
	}
	return errors.Join(s.ledger.Close(), s.command.Close())
}
