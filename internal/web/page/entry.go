// Package page makes what the web view's screens show from jobs, runs and ledgers, wherever those are kept.
// Its types reach the browser as JSON, and web/src/model.ts is generated from them.
package page

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/internal/view"
	"github.com/tranche-dev/tranche/runner"
)

// Result is how some work stands, in one word.
type Result string

// The values of Result.
const (
	Failed      Result = "failed"
	Stuck       Result = "stuck"
	Late        Result = "late"
	Stopped     Result = "stopped"
	Undone      Result = "undone"
	Running     Result = "running"
	Waiting     Result = "waiting"
	Missing     Result = "missing"
	WithRejects Result = "rejects"
	Loaded      Result = "loaded"
	Noop        Result = "noop"
	Abandoned   Result = "abandoned"
)

// Results lists them all. A day that has several shows the first.
func Results() []Result {
	return []Result{Failed, Stuck, Late, Stopped, Undone, Running, Waiting, Missing, Abandoned, WithRejects, Loaded, Noop}
}

// Completed reports whether the work is done.
func (r Result) Completed() bool { return r == Loaded || r == WithRejects || r == Noop }

// Active reports whether the work goes on without a person.
func (r Result) Active() bool { return r == Running || r == Waiting }

func (r Result) needsPerson() bool { return r == Failed || r == Stuck || r == Stopped || r == Undone }

// ResultOf sums up a report.
func ResultOf(report *v1alpha1.Report) Result {
	exit := cmp.Or(report.ExitStatus, &v1alpha1.ExitStatus{}).Code
	switch status := report.BatchStatus; {
	case status == v1alpha1.Failed:
		return Failed
	case status == v1alpha1.Abandoned:
		return Abandoned
	case status.Ended() && exit == runner.ExitUndone:
		return Undone
	case status == v1alpha1.Stopped:
		return Stopped
	case status == "" || status == v1alpha1.Starting:
		return Waiting
	case status != v1alpha1.Completed:
		return Running
	case report.Rejects != nil && report.Rejects.Remaining > 0:
		return WithRejects
	case exit == runner.ExitNoop:
		return Noop
	}
	return Loaded
}

// Entry is a line of a job's history: an instance, or a run that has none.
type Entry struct {
	// ID is the instance's, or else the run's name.
	ID  string `json:"id"`
	Run string `json:"run"`
	// Instance is set if there is a ledger.
	Instance bool `json:"instance,omitempty"`
	// Day is the one that the work is for, and Label its identifying parameters.
	Day    string `json:"day"`
	Label  string `json:"label"`
	Result Result `json:"result"`
	// Message says why it has failed, or what it waits for.
	Message   string    `json:"message,omitempty"`
	Time      time.Time `json:"time"`
	Started   time.Time `json:"started,omitzero"`
	Ended     time.Time `json:"ended,omitzero"`
	Progress  string    `json:"progress,omitempty"`
	Written   int64     `json:"written"`
	Filtered  int64     `json:"filtered"`
	Mended    int64     `json:"mended"`
	Remaining int64     `json:"remaining"`

	parameters runner.Parameters
}

// NewEntry describes work whose run.time is at.
func NewEntry(id, run string, at time.Time, parameters runner.Parameters, key string, report *v1alpha1.Report) Entry {
	const longestMessage = 300
	counts, rejects := cmp.Or(report.Counts, &v1alpha1.Counts{}), cmp.Or(report.Rejects, &v1alpha1.Rejects{})
	e := Entry{
		ID: id, Run: run, Time: at, Label: view.Identity(parameters), Result: ResultOf(report), Progress: report.Progress,
		Started: timeOf(report.StartTime), Ended: timeOf(report.EndTime), parameters: parameters,
		Written: counts.Write, Filtered: counts.Filter, Mended: rejects.Mended, Remaining: rejects.Remaining,
	}
	if key != "" {
		e.Label += " (key " + key + ")"
	}
	if report.Failure != nil {
		e.Message = excerpt.Clip(report.Failure.Message, longestMessage)
	}
	return e
}

func timeOf(t *metav1.Time) time.Time { return cmp.Or(t, &metav1.Time{}).Time }

// Ref names a job.
type Ref struct {
	Namespace string `json:"namespace"`
	Job       string `json:"job"`
}

// History is what is known of a job.
type History struct {
	Ref
	// Definition is nil if it cannot be read, and Problem then says why.
	Definition *v1alpha1.BatchJob
	Problem    string
	Entries    []Entry
	// Forgotten is the time before which an instance may have run and left no entry.
	Forgotten time.Time
	// Loading is set while the entries are yet to come.
	Loading bool
}

// Rights are what the user may do with a job.
type Rights struct {
	// Launch starts runs, Steer changes them, and Logs reads what their pods print.
	Launch, Steer, Logs bool
	// Reason says why something is denied.
	Reason string
	// Command is the one that a launch gives, on this machine.
	Command string
}
