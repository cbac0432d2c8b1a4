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
	"strings"
	"sync"
	"time"

	"github.com/tranche-dev/tranche/internal/view"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/ledger/file"
)

// Entry is what the state directory knows of an instance. Format 1 has no more than its job, ID and ledger.
type Entry struct {
	runner.Instance
	Namespace, Job, ID string
	Run, Key           string
	// Time is the run.time of the command that began it.
	Time       time.Time
	Parameters runner.Parameters
	Command    Command
	Attempts   []Attempt

	path string
	read fs.FileInfo
}

// Command is what hints and the web view need of the one that last worked on an instance.
type Command struct {
	// Wiring names the job and its surroundings.
	Wiring       string `json:"wiring"`
	KeepsRejects bool   `json:"keepsRejects,omitempty"`
	// Setting is unset if an earlier release ran the command.
	Setting *Setting `json:"setting,omitempty"`
}

// Setting is what it takes to give a command again. It names the manifests and holds none, since they may have secrets.
type Setting struct {
	// Dir is where the command was given.
	Dir     string   `json:"dir"`
	Args    []string `json:"args,omitempty"`
	Files   []string `json:"files,omitempty"`
	Volumes []string `json:"volumes,omitempty"`
	// Connections are those of the flags. A URL is empty unless it names a file.
	Connections map[string]string `json:"connections,omitempty"`
}

// URLVariable names the variable that stands for a connection's URL, which is not stored.
func URLVariable(connection string) string {
	return strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(connection)) + "_URL"
}

// List returns the instances of a job, or of all, oldest first. It locks nothing.
func List(root, job string) ([]*Entry, error) { return (&Lister{Root: root}).List(job) }

// Lister lists a state directory again and again, and reads only the ledgers that have changed.
type Lister struct {
	Root  string
	known sync.Map
}

// List is like the function. Its entries are shared, and must not be changed.
func (l *Lister) List(job string) (all []*Entry, _ error) {
	if _, err := os.Stat(l.Root); err != nil {
		return nil, fmt.Errorf("the state directory: %w", err)
	}
	for _, in := range []string{"", "/destination-*"} {
		// The names of jobs are no patterns.
		names, err := fs.Glob(os.DirFS(l.Root), "*/"+cmp.Or(job, "*")+in+"/"+ledgerPrefix+"*"+ledgerSuffix)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			switch entry, err := l.entry(name); {
			case errors.Is(err, fs.ErrNotExist):
			case err != nil:
				return nil, err
			case entry.Status != "":
				all = append(all, entry)
			}
		}
	}
	slices.SortFunc(all, func(a, b *Entry) int { return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.ID, b.ID)) })
	return all, nil
}

func (l *Lister) entry(name string) (*Entry, error) {
	path := filepath.Join(l.Root, name)
	now, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	known, _ := l.known.Load(name)
	if e, ok := known.(*Entry); ok && os.SameFile(e.read, now) && e.read.ModTime().Equal(now.ModTime()) && e.read.Size() == now.Size() {
		return e, nil
	}
	ledger, err := file.Read[storedLedger](path)
	if err != nil {
		return nil, err
	}
	folders := strings.Split(name, "/")
	entry := &Entry{
		Instance: ledger.Instance, Namespace: folders[0], Job: folders[1], Command: ledger.Command, Attempts: ledger.Attempts,
		ID: strings.TrimSuffix(strings.TrimPrefix(folders[len(folders)-1], ledgerPrefix), ledgerSuffix), Time: ledger.Started, path: path, read: now,
	}
	if b := ledger.Began; b != nil {
		entry.Run, entry.Time, entry.Parameters, entry.Key = b.Name, b.Time, b.Pinned.Parameters, *cmp.Or(b.Pinned.Key, new(""))
	}
	// A file that has only just changed may change again without a new time.
	if time.Since(now.ModTime()) > 2*time.Second {
		l.known.Store(name, entry)
	}
	return entry, nil
}

// Destination numbers the connections and volumes that the instance has written to. It is empty for the job's first.
func (e *Entry) Destination() string {
	if destination, other := strings.CutPrefix(filepath.Base(filepath.Dir(e.path)), "destination-"); other && "destination-"+destination != e.Job {
		return destination
	}
	return ""
}

// Describe says how the instance stands.
func (e *Entry) Describe() view.Instance {
	return view.Instance{
		Job: e.Job, Instance: e.ID, Run: e.Run, Parameters: view.Values(e.Parameters), InstanceKey: e.Key, Report: view.Report(&e.Instance),
	}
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
			err = errors.Join(err, cell.Destroy(), removeIfThere(ledgerPath(dir, id)+logSuffix), cell.Close())
		}
	}
	return err
}
