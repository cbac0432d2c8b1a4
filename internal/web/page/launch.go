package page

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/launch"
	"github.com/tranche-dev/tranche/internal/view"
)

// Form is what a person has entered to start, rehearse or backfill a job.
type Form struct {
	// Mode is start, rehearse or backfill.
	Mode        string            `json:"mode"`
	Parameters  map[string]string `json:"parameters,omitempty"`
	InstanceKey string            `json:"instanceKey,omitempty"`
	Limit       int64             `json:"limit,omitempty"`
	From        string            `json:"from,omitempty"`
	To          string            `json:"to,omitempty"`
}

// Plan is what a form would start, or what is wrong with it.
type Plan struct {
	Runs []PlannedRun `json:"runs,omitempty"`
	// Problems are by parameter. One about the whole form has no name.
	Problems map[string]string `json:"problems,omitempty"`
}

// PlannedRun is a run that would be created, with the result that its instance has so far.
type PlannedRun struct {
	Label  string `json:"label"`
	Result Result `json:"result,omitempty"`
}

// Runs plans what the form asks for.
func (f Form) Runs(job *v1alpha1.BatchJob, now time.Time) ([]launch.Planned, error) {
	request := launch.Request{Job: job, Parameters: f.Parameters, InstanceKey: f.InstanceKey, Now: now}
	var rehearsal *v1alpha1.DryRun
	switch {
	case f.Mode == "backfill":
		return request.Backfill(launch.Span{From: f.From, To: f.To})
	case f.Mode == "rehearse" && f.Limit < 0:
		return nil, errors.New("the limit is a number of records")
	case f.Mode == "rehearse":
		rehearsal = &v1alpha1.DryRun{Limit: f.Limit}
	case f.Mode != "start":
		return nil, errors.New("the mode is start, rehearse or backfill")
	}
	planned, err := request.One("", rehearsal)
	return []launch.Planned{planned}, err
}

// Plan checks the form.
func (f Form) Plan(h *History, now time.Time) (p Plan) {
	runs, err := f.Runs(h.Definition, now)
	if problems, ok := errors.AsType[definition.Problems](err); ok {
		p.Problems = map[string]string{}
		for _, problem := range problems {
			name, own := strings.CutPrefix(problem.Field, "spec.parameters.")
			if !own || !slices.Contains(definition.ParameterNames(h.Definition), name) {
				name = ""
			}
			p.Problems[name] = problem.Message
		}
		return p
	} else if err != nil {
		return Plan{Problems: map[string]string{"": err.Error()}}
	}
	results := map[string]Result{}
	for _, e := range h.Entries {
		results[e.ID] = e.Result
	}
	for _, run := range runs {
		id := definition.InstanceID(h.Definition, run.Parameters, f.InstanceKey, run.Run.Name)
		p.Runs = append(p.Runs, PlannedRun{Label: view.Identity(run.Parameters), Result: results[id]})
	}
	return p
}

// Started names the run that does what was asked.
type Started struct {
	Name string `json:"name"`
}

// Session says where the view looks, and as whom.
type Session struct {
	// Place is the state directory or the cluster.
	Place string `json:"place"`
	Local bool   `json:"local"`
	User  string `json:"user,omitempty"`
}
