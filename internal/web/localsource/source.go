// Package localsource shows the web view a state directory. It changes that only by giving the command tranche run.
package localsource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/localstate"
	"github.com/tranche-dev/tranche/internal/view"
	"github.com/tranche-dev/tranche/internal/web"
	"github.com/tranche-dev/tranche/internal/web/page"
	"github.com/tranche-dev/tranche/runner"
)

// Source implements [web.Source].
type Source struct {
	lister    localstate.Lister
	manifests manifests
	program   string
	// life ends the commands, at their next commits.
	life    context.Context
	working sync.WaitGroup
	mu      sync.Mutex
	tasks   []*task
	reading sync.Mutex
}

// New returns the source of a directory, whose path is absolute. Program is the path of tranche.
func New(life context.Context, dir, program string) *Source {
	return &Source{lister: localstate.Lister{Root: dir}, program: program, life: life}
}

// Wait returns once the commands that it gave have ended.
func (s *Source) Wait() { s.working.Wait() }

// Session implements [web.Source].
func (s *Source) Session(context.Context) (page.Session, error) {
	return page.Session{Place: s.lister.Root, Local: true}, nil
}

// list takes a directory that is not there for an empty one, since the first run creates it.
func (s *Source) list(job string) ([]*localstate.Entry, error) {
	all, err := s.lister.List(job)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return all, err
}

// instances returns those of a job, of which there is at least one, oldest first.
func (s *Source) instances(job page.Ref) ([]*localstate.Entry, error) {
	all, err := s.list(job.Job)
	if all = slices.DeleteFunc(all, func(e *localstate.Entry) bool { return refOf(e) != job }); err == nil && len(all) == 0 {
		err = fmt.Errorf("job %s: %w", job.Job, web.ErrNotFound)
	}
	return all, err
}

// Histories implements [web.Source].
func (s *Source) Histories(context.Context, page.Ref) (listing web.Listing, _ error) {
	launches := s.launches() // They come first, so the ledgers show what those that have ended did.
	all, err := s.list("")
	byJob := map[page.Ref]*page.History{}
	for _, e := range slices.Backward(all) {
		ref := refOf(e)
		if byJob[ref] == nil {
			h := &page.History{Ref: ref}
			var problem error
			if h.Definition, problem = s.manifests.job(e); problem != nil {
				h.Problem = problem.Error()
			}
			byJob[ref], listing.Histories = h, append(listing.Histories, h)
		}
		entry, _ := describe(e)
		byJob[ref].Entries = append(byJob[ref].Entries, entry)
	}
	// A launch that waits for its turn or was refused has no ledger, and must not go unseen.
	for _, t := range slices.Backward(launches) {
		entry := t.entry()
		if h := byJob[t.job]; h != nil && !slices.ContainsFunc(h.Entries, func(e page.Entry) bool { return e.Label == entry.Label }) {
			h.Entries = append(h.Entries, entry)
		}
	}
	return listing, err
}

// refOf gives each destination a namespace of its own, or a trial on a scratch database would turn a day green.
func refOf(e *localstate.Entry) page.Ref {
	return page.Ref{Namespace: strings.TrimSuffix(e.Namespace+"."+e.Destination(), "."), Job: e.Job}
}

// describe takes an instance whose process has died for a stopped one, which is stuck until it is restarted.
func describe(e *localstate.Entry) (page.Entry, v1alpha1.Report) {
	report := view.Report(&e.Instance)
	dead := !report.BatchStatus.Ended() && !e.AtWork()
	if dead {
		view.MarkEnded(&report, v1alpha1.Ending{BatchStatus: v1alpha1.Stopped})
	}
	entry := page.NewEntry(e.ID, e.Run, e.Time, e.Parameters, e.Key, &report)
	entry.Instance, entry.Started, entry.Ended = true, e.Started, e.Ended
	if dead {
		entry.Result, entry.Message = page.Stuck, "Its process ended without a result. A restart goes on from its last commit."
	}
	return entry, report
}

// Rights implements [web.Source].
func (s *Source) Rights(_ context.Context, job page.Ref) (page.Rights, error) {
	all, err := s.instances(job)
	if err != nil {
		return page.Rights{}, err
	}
	return s.rights(all[len(all)-1]), nil
}

// rights are all, provided that the command which worked on an instance can be given again.
func (s *Source) rights(e *localstate.Entry) page.Rights {
	_, err := s.manifests.job(e)
	if err == nil {
		_, err = s.wiring(e)
	}
	if err != nil {
		return page.Rights{Logs: true, Reason: err.Error()}
	}
	return page.Rights{Launch: true, Steer: true, Logs: true, Command: e.Command.Wiring}
}

// found is what an id stands for. It has an instance, a task or both.
type found struct {
	instance, latest *localstate.Entry
	task             *task
}

func (s *Source) find(job page.Ref, id string) (f found, _ error) {
	// The task comes first: if it has ended, the ledgers that are read afterwards show that.
	f.task = s.task(job, id)
	all, err := s.instances(job)
	if err != nil {
		return f, err
	}
	f.latest = all[len(all)-1]
	for _, e := range all {
		if e.ID == id || e.Run == id || f.task != nil && f.task.worksOn(e) {
			f.instance = e
		}
	}
	if f.instance == nil && f.task == nil {
		return f, fmt.Errorf("run %s of %s: %w", id, job.Job, web.ErrNotFound)
	}
	return f, nil
}

// Run implements [web.Source].
func (s *Source) Run(_ context.Context, ref page.Ref, id, request string) (*page.Run, error) {
	asked := s.task(ref, cmp.Or(request, id))
	f, err := s.find(ref, id)
	if err != nil {
		return nil, err
	}
	run, like := &page.Run{}, cmp.Or(f.instance, f.latest)
	rights := s.rights(like)
	if e := f.instance; e != nil {
		run.Entry, run.Report = describe(e)
		run.Parts, run.Attempts = page.PartsOf(&e.Instance), attempts(e)
	} else {
		run.Report, run.Rehearsal, rights.Steer = f.task.report, f.task.purpose.DryRun != nil, !f.task.report.BatchStatus.Ended()
		run.Entry = f.task.entry()
	}
	if asked != nil {
		run.Request = page.NewRequest(asked.name, asked.purpose, &asked.report)
	}
	job, _ := s.manifests.job(like) // The rights say why it cannot be read.
	run.Finish(job, rights)
	return run, nil
}

func attempts(e *localstate.Entry) (all []page.Attempt) {
	runs, lost := 0, false
	for i, a := range e.Attempts {
		attempt := page.Attempt{
			Label: a.Purpose, Result: page.ResultOf(&v1alpha1.Report{BatchStatus: v1alpha1.BatchStatus(a.Status)}),
			Reason: string(a.Reason), Started: a.Started, Ended: a.Ended,
		}
		switch {
		case a.Purpose != "":
		case a.Status == runner.Abandoned:
			attempt.Label = "abandon"
		case lost:
			attempt.Label = "recovery"
		case runs > 0:
			attempt.Label = "restart"
		default:
			attempt.Label = "launch"
		}
		lost = attempt.Result.Active() && (i < len(e.Attempts)-1 || !e.AtWork())
		if runs++; lost {
			attempt.Result, attempt.Reason = page.Stuck, "its process was lost"
		}
		all = append(all, attempt)
	}
	return all
}

// Logs implements [web.Source].
func (s *Source) Logs(_ context.Context, job page.Ref, id string) ([]page.Log, error) {
	f, err := s.find(job, id)
	if err != nil {
		return nil, err
	}
	if f.instance == nil {
		return []page.Log{{Source: "tranche run", Text: f.task.said}}, nil
	}
	text, err := f.instance.Log()
	return []page.Log{{Source: "tranche run", Text: text}}, err
}
