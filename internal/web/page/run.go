package page

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/view"
	"github.com/tranche-dev/tranche/runner"
)

// Run is the screen of an instance, or of a run that has none.
type Run struct {
	Entry
	Report     v1alpha1.Report   `json:"report"`
	Parameters map[string]string `json:"parameters,omitempty"`
	LaunchedBy string            `json:"launchedBy,omitempty"`
	Rehearsal  bool              `json:"rehearsal,omitempty"`
	Late       string            `json:"late,omitempty"`
	// NextRestart is when the operator restarts it.
	NextRestart time.Time `json:"nextRestart,omitzero"`
	Advice      string    `json:"advice,omitempty"`
	Flow        Flow      `json:"flow"`
	Parts       []Parts   `json:"parts,omitempty"`
	Attempts    []Attempt `json:"attempts,omitempty"`
	// Request is what the user has last asked of it, if that has something to add.
	Request *Request `json:"request,omitempty"`
	Offers  []Offer  `json:"offers,omitempty"`
	CanMend bool     `json:"canMend"`
	HasLog  bool     `json:"hasLog"`
	Denied  string   `json:"denied,omitempty"`
}

// Attempt is a launch, restart or correction on the time line.
type Attempt struct {
	Label   string    `json:"label"`
	Result  Result    `json:"result"`
	Reason  string    `json:"reason,omitempty"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
	// Recoveries counts the pods that took over from lost ones, and Recovered is when the latest could.
	Recoveries int32     `json:"recoveries,omitempty"`
	Recovered  time.Time `json:"recovered,omitzero"`
}

// Parts are those of one step.
type Parts struct {
	Step      string `json:"step"`
	All       int    `json:"all"`
	Completed int    `json:"completed"`
	// Begun are those whose own state is still known.
	Begun []Part `json:"begun,omitempty"`
}

// Part is a share of a step's input.
type Part struct {
	Index   int   `json:"index"`
	Percent int64 `json:"percent"`
	Read    int64 `json:"read"`
}

// PartsOf returns those that an instance's own record knows.
func PartsOf(instance *runner.Instance) (all []Parts) {
	for _, step := range instance.Steps {
		parts := Parts{Step: step.Name, All: step.Tally.All, Completed: step.Tally.Completed}
		if step.PodWork != nil {
			parts.All = step.PodWork.Parts
		}
		for _, index := range slices.Sorted(maps.Keys(step.Parts)) {
			record := step.Parts[index]
			part := Part{Index: index, Read: record.Counts.Read, Percent: min(99, 100*record.Progress.Done/max(record.Progress.Total, 1))}
			if record.Completed {
				part.Percent = 100
			}
			parts.Begun = append(parts.Begun, part)
		}
		if parts.All > 0 {
			all = append(all, parts)
		}
	}
	return all
}

// Request is how something stands that a person has asked for.
type Request struct {
	Name string `json:"name"`
	// Purpose is empty if it runs the job.
	Purpose string            `json:"purpose,omitempty"`
	Result  Result            `json:"result"`
	Message string            `json:"message,omitempty"`
	Failure *v1alpha1.Failure `json:"failure,omitempty"`
}

// NewRequest describes a run that was asked for.
func NewRequest(name string, purpose v1alpha1.Purpose, report *v1alpha1.Report) *Request {
	exit := cmp.Or(report.ExitStatus, &v1alpha1.ExitStatus{})
	return &Request{Name: name, Purpose: view.Purpose(purpose), Result: ResultOf(report), Message: exit.Description, Failure: report.Failure}
}

// Finish adds what follows from the facts that a source has gathered. The job is nil if it cannot be read.
func (r *Run) Finish(job *v1alpha1.BatchJob, rights Rights) {
	r.Day = calendarOf(&History{Definition: job}).dayOf(r.Time, r.parameters)
	r.Parameters, r.Report.State = view.Values(r.parameters), nil
	if job != nil {
		r.Flow = FlowOf(job)
	}
	if r.Result.needsPerson() && r.Report.BatchStatus.Ended() && !r.Rehearsal || r.Result == Abandoned {
		r.Advice = view.Commands{Again: "the restart", Resuming: "restart it"}.Advise(&r.Report, v1alpha1.Purpose{}).Text
	}
	slices.SortStableFunc(r.Attempts, func(a, b Attempt) int { return a.Started.Compare(b.Started) })
	if r.Request != nil && !r.Request.addsTo(r) {
		r.Request = nil
	}
	r.HasLog, r.Denied = rights.Logs, rights.Reason
	r.offer(job, rights)
}

// addsTo is false for a plain run of which the instance says all.
func (q *Request) addsTo(r *Run) bool {
	switch {
	case r.Rehearsal:
		return false
	case q.Purpose != "":
		return true
	case q.Failure != nil:
		return r.Report.Failure == nil || r.Report.Failure.Message != q.Failure.Message
	}
	return q.Result == Noop && r.Result != Noop || q.Result.Active() && !r.Result.Active()
}

// Log is what one process or pod has printed.
type Log struct {
	Source string `json:"source"`
	Text   string `json:"text"`
}
