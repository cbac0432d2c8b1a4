package page

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/definition"
)

// Flow is a job's steps as a graph.
type Flow struct {
	Nodes []Node `json:"nodes,omitempty"`
	Edges []Edge `json:"edges,omitempty"`
}

// Node is a step, an ending, or the place where the branches of a split meet.
type Node struct {
	// ID is a step's name. That of any other node has a space.
	ID    string `json:"id"`
	Label string `json:"label"`
	// Kind is that of a step, "end" or "join".
	Kind string `json:"kind"`
}

// Edge leads from one node to another, if the first ends with the exit code in Label.
type Edge struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Label string `json:"label,omitempty"`
}

// FlowOf draws a job, even one that is not valid.
func FlowOf(job *v1alpha1.BatchJob) (f Flow) {
	f.add(&job.Spec, definition.MainFlow(&job.Spec), "")
	f.Edges = slices.DeleteFunc(f.Edges, func(e Edge) bool { return !f.has(e.To) })
	return f
}

func (f *Flow) has(id string) bool {
	return slices.ContainsFunc(f.Nodes, func(n Node) bool { return n.ID == id })
}

// add draws a sequence of steps that leads to a join, or else to the job's end.
func (f *Flow) add(spec *v1alpha1.BatchJobSpec, flow []options.Name, join string) {
	for place, name := range flow {
		at, from := definition.StepIndex(spec, name), string(name)
		if at < 0 || f.has(from) {
			continue
		}
		step := &spec.Steps[at]
		f.Nodes = append(f.Nodes, Node{ID: from, Label: from, Kind: string(definition.KindOf(step))})
		if len(step.Split) > 0 {
			from += " join"
			f.Nodes = append(f.Nodes, Node{ID: from, Kind: "join"})
		}
		for _, branch := range step.Split {
			if len(branch.Steps) > 0 {
				f.Edges = append(f.Edges, Edge{From: string(name), To: string(branch.Steps[0])})
				f.add(spec, branch.Steps, from)
			}
		}
		for _, exit := range definition.Exits(step, flow, place) {
			f.Edges = append(f.Edges, Edge{From: from, To: f.target(exit, join), Label: exit.ExitCode})
		}
	}
}

func (f *Flow) target(exit v1alpha1.Transition, join string) string {
	if exit.End == "" {
		return cmp.Or(string(exit.To), join)
	}
	label := strings.TrimSpace(exit.End + " " + exit.JobExitCode)
	id := join + " " + label
	if !f.has(id) {
		f.Nodes = append(f.Nodes, Node{ID: id, Label: label, Kind: "end"})
	}
	return id
}
