// Package localstate keeps the instances of tranche run in the state directory.
// There, NAMESPACE/JOB holds a ledger for each instance and, for each command whose
// completion has not been reported, how it began. The rule for which instance a
// command works on is in internal/instance.
package localstate

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"time"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/instance"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/ledger/file"
)

// Request is what a command asks for.
type Request struct {
	Job  *v1alpha1.BatchJob
	Spec v1alpha1.BatchJobRunSpec
	// Name is the run's, if the command has one for it.
	Name, Namespace string
	// Command is kept as [Entry.Command].
	Command Command
	// Resolve returns the parameters in effect, given some of them.
	Resolve func(given map[string]string, run definition.Run) (runner.Parameters, error)
}

// origin is how a run began: the values that the same command would choose differently later.
// Keeping it makes that command resume the same instance, even if a parameter's default is the date.
type origin struct {
	// ID is random. It identifies an instance that nothing else does.
	ID   string    `json:"id"`
	Name string    `json:"name"`
	Time time.Time `json:"time"`
	// Pinned is unset in format 1, unless the job has state.
	Pinned *identity `json:"pinned,omitempty"`
}

// identity is the instance that an origin led to.
type identity struct {
	Instance   string            `json:"instance"`
	Parameters runner.Parameters `json:"parameters"`
	Key        *string           `json:"key,omitempty"`
}

// Target is the instance that a command works on.
type Target struct {
	origin
	Run        definition.Run
	Parameters runner.Parameters
	Instance   string
	// Anonymous is set if only the random ID identifies the instance.
	Anonymous bool
}

// Fresh returns the instance that the command would run if it had left none unfinished.
func (r *Request) Fresh(now time.Time) (Target, error) {
	id := strings.ToLower(rand.Text())
	return r.target(origin{ID: id, Name: cmp.Or(r.Name, r.Job.Name+"-"+id[:10]), Time: now.UTC().Truncate(time.Second)})
}

func (r *Request) target(b origin) (Target, error) {
	t, given := Target{origin: b}, r.Spec.Parameters
	t.Run = definition.Run{Name: b.Name, Namespace: r.Namespace, Time: b.Time}
	if b.Pinned != nil {
		t.Instance, given = b.Pinned.Instance, instance.Resume(r.Job, given, b.Pinned.Parameters)
	}
	var err error
	t.Parameters, err = r.Resolve(given, t.Run)
	if err != nil {
		return t, err
	}
	t.Instance = cmp.Or(t.Instance, definition.InstanceID(r.Job, t.Parameters, r.Spec.InstanceKey, b.ID))
	t.Anonymous = r.Spec.InstanceKey == "" && !t.Parameters.Identify()
	t.Pinned = &identity{Instance: t.Instance, Parameters: t.Parameters, Key: &r.Spec.InstanceKey}
	return t, nil
}

// commandKey is equal for commands that give the same identifying values.
func (r *Request) commandKey(resolved runner.Parameters) string {
	if instance.CarriesState(r.Job) {
		return sharedCommand
	}
	var given runner.Parameters
	for _, parameter := range resolved {
		if _, ok := r.Spec.Parameters[parameter.Name]; ok {
			given = append(given, parameter)
		}
	}
	return runner.InstanceID(r.Job.Name, given, r.Spec.InstanceKey, "")
}

// State is the locked files of one local run.
type State struct {
	Target
	// Saved is the ledger's content when it was locked.
	Saved   runner.Instance
	request *Request
	dir     string
	command *file.Cell[origin]
	ledger  *localLedger
}

// Open locks the instance that the command works on, under the state directory root.
func (r *Request) Open(root string, fresh Target, destinations Destinations) (_ *State, err error) {
	s := &State{request: r}
	s.dir, err = stateDir(filepath.Join(root, r.Namespace, r.Job.Name), destinations)
	if err != nil {
		return nil, err
	}
	s.command, err = file.OpenCell[origin](filepath.Join(s.dir, "command-"+r.commandKey(fresh.Parameters)+".json"))
	if err != nil {
		return nil, err
	}
	s.Target, err = s.choose(r, fresh)
	if err == nil {
		s.ledger, err = openLedger(s.dir, s.Target, destinations, r)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.Saved = s.ledger.stored.Instance
	return s, nil
}

// choose gathers what the directory knows, and leaves the decision to [instance.Choose].
func (s *State) choose(r *Request, fresh Target) (Target, error) {
	last, err := s.command.Read()
	if err != nil {
		return fresh, err
	}
	ledgers, err := readLedgers(s.dir)
	if err != nil {
		return fresh, err
	}
	if r.Spec.Instance != "" || r.Spec.Corrects() {
		return r.named(fresh, ledgers)
	}
	var known []instance.Known
	reusable := last.ID != ""
	for id, ledger := range ledgers {
		own := last.ID != "" && (strings.HasPrefix(ledger.Token, last.ID+"/") ||
			last.Pinned != nil && last.Pinned.Instance == id && ledger.Status != runner.Completed)
		if own && ledger.Began == nil { // Format 1 stored no identity, so it is worked out again.
			t, err := r.target(last)
			if err != nil {
				return fresh, err
			}
			t.Pinned.Instance, ledger.Began = id, &t.origin
			ledgers[id] = ledger
		}
		if ledger.Began == nil {
			continue
		}
		k := ledger.known(id, own)
		k.Begun = k.Begun || own && r.Spec.Abandon
		known = append(known, k)
		reusable = reusable && (!own || k.Status == runner.Failed && !k.Written && !k.Begun)
	}
	chosen := instance.Choose(instance.Launch{
		Job: r.Job, ID: fresh.Instance, Run: fresh.Run, Key: r.Spec.InstanceKey, Parameters: fresh.Parameters, Given: r.Spec.Parameters,
	}, known)
	switch {
	case chosen != nil && (chosen.Own || chosen.ID != fresh.Instance):
		b := *ledgers[chosen.ID].Began
		b.ID = fresh.ID
		if chosen.Own {
			b.ID = last.ID
		}
		return r.target(b)
	case reusable:
		// The last command left nothing to resume. Its name is kept, so the instance is the same unless a default depends on the time.
		return r.target(origin{ID: last.ID, Name: last.Name, Time: fresh.Time})
	}
	return fresh, nil
}

// named returns the instance that the command names by its ID or its parameters or, if it has no identity, the latest.
func (r *Request) named(fresh Target, ledgers map[string]storedLedger) (Target, error) {
	id := cmp.Or(r.Spec.Instance, fresh.Instance)
	if latest := newestFirst(ledgers); r.Spec.Instance == "" && fresh.Anonymous && len(latest) > 0 {
		id = latest[0]
	}
	ledger, found := ledgers[id]
	switch {
	case !found && r.Spec.Instance != "":
		return fresh, &runner.Failure{
			Reason: runner.ReasonInvalidParameters, Message: fmt.Sprintf("the instance %s has written to other connections or volumes", id),
		}
	case ledger.Began == nil:
		fresh.Instance, fresh.Pinned.Instance = id, id
		return fresh, nil
	}
	b := *ledger.Began
	if r.Spec.Corrects() { // It has the values of the load, also those that do not identify it.
		given := map[string]string{}
		for _, declared := range r.Job.Spec.Parameters {
			if value, ok := b.Pinned.Parameters.Get(declared.Name); ok {
				given[declared.Name] = value
			}
		}
		maps.Copy(given, r.Spec.Parameters)
		r.Spec.Parameters = given
	} else {
		b.ID = fresh.ID
	}
	return r.target(b)
}

// Begin records the command, and returns the launch of its instance.
func (s *State) Begin() (runner.Launch, error) {
	spec := &s.request.Spec
	launch := runner.Launch{
		Namespace: s.Run.Namespace, Name: s.Name, Instance: s.Instance, Parameters: s.Parameters, Ledger: s.ledger,
		Token:       fmt.Sprintf("%s/%d", s.ID, s.Saved.Attempt+1),
		RestartFrom: string(spec.RestartFrom), Confirm: spec.Confirm, Abandon: spec.Abandon,
	}
	// If this command completed the instance and died before saying so, the same token gets the result again.
	if !spec.Corrects() && s.Saved.Status == runner.Completed && strings.HasPrefix(s.Saved.Token, s.ID+"/") {
		launch.Token = s.Saved.Token
	}
	var err error
	launch.Carried, err = s.SyncJobState(nil)
	if err != nil || spec.Corrects() {
		return launch, err
	}
	return launch, s.command.Write(s.origin)
}

// Release lets the next command begin anew. If only the random ID identified the
// instance, its ledger is kept for a while, provided that there is something to undo or mend.
func (s *State) Release(ended runner.Instance) error {
	if s.request.Spec.Corrects() {
		return nil
	}
	if err := s.command.Clear(); err != nil || !s.Anonymous {
		return err
	}
	if counts := ended.Counts(); counts.Write+counts.Skipped() == 0 && s.Saved.Status != runner.Completed {
		return errors.Join(s.ledger.Destroy(), removeIfThere(ledgerPath(s.dir, s.Instance)+logSuffix))
	}
	return prune(s.dir)
}

// Close unlocks the files.
func (s *State) Close() error {
	if s.ledger == nil {
		return s.command.Close()
	}
	return errors.Join(s.ledger.Close(), s.command.Close())
}

// All commands of a job with state share one command file. Its lock keeps them
// from overlapping, and it leads each to the instance that another left unfinished.
const sharedCommand = "any"

const stateFile = "state.json"

// storedState is the job's latest state, and the addresses that its runs wrote to.
type storedState struct {
	runner.Carried
	Wrote addresses `json:"wrote,omitempty"`
}

// SyncJobState returns the job's latest state, after storing the one given if that is later.
func (s *State) SyncJobState(left *runner.Carried) (latest runner.Carried, err error) {
	if !instance.CarriesState(s.request.Job) {
		return latest, nil
	}
	cell, err := file.OpenCell[storedState](filepath.Join(s.dir, stateFile))
	if err != nil {
		return latest, err
	}
	defer func() { err = errors.Join(err, cell.Close()) }()
	stored, err := cell.Read()
	if err != nil || left == nil || left.Generation < stored.Generation {
		return stored.Carried, err
	}
	return *left, cell.Write(storedState{*left, s.ledger.destinations.all()})
}
