package view

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/definition"
)

// Graph draws the flow of a valid job as a Mermaid flowchart.
func Graph(job *v1alpha1.BatchJob) string {
	d := &drawing{spec: &job.Spec}
	main := definition.MainFlow(d.spec)
	d.line(0, "flowchart TD")
	d.line(1, "start((start)) --> %s", d.id(main[0]))
	d.flow(1, "job", main)
	return d.text.String()
}

type drawing struct {
	spec *v1alpha1.BatchJobSpec
	text strings.Builder
}

func (d *drawing) line(depth int, format string, args ...any) {
	fmt.Fprintf(&d.text, strings.Repeat("  ", depth)+format+"\n", args...)
}

// id numbers the nodes, since a step may be called "end", which Mermaid reserves.
func (d *drawing) id(step options.Name) string {
	return fmt.Sprint("s", definition.StepIndex(d.spec, step))
}

func (d *drawing) flow(depth int, id string, flow []options.Name) {
	for _, name := range flow {
		d.node(depth, &d.spec.Steps[definition.StepIndex(d.spec, name)])
	}
	var endings []string
	for place, name := range flow {
		for _, exit := range definition.Exits(&d.spec.Steps[definition.StepIndex(d.spec, name)], flow, place) {
			arrow, target := "-->", d.id(exit.To)
			if exit.ExitCode != "" {
				arrow += "|" + label(exit.ExitCode) + "|"
			}
			if exit.End != "" || exit.To == "" {
				ending := strings.TrimSpace(cmp.Or(exit.End, "Complete") + " " + exit.JobExitCode)
				// Stops differ in where a restart goes on.
				if key := ending + "\n" + string(exit.To); slices.Contains(endings, key) {
					target = fmt.Sprintf("%s_end%d", id, slices.Index(endings, key))
				} else {
					target, endings = fmt.Sprintf("%s_end%d", id, len(endings)), append(endings, key)
					d.ending(depth, target, ending, exit.To)
				}
			}
			d.line(depth, "%s %s %s", d.id(name), arrow, target)
		}
	}
}

func (d *drawing) ending(depth int, id, text string, restart options.Name) {
	d.line(depth, "%s([%s])", id, label(text))
	if restart != "" {
		d.line(depth, "%s -.->|restart| %s", id, d.id(restart))
	}
}

func (d *drawing) node(depth int, step *v1alpha1.Step) {
	id, name := d.id(step.Name), label(string(step.Name))
	switch definition.KindOf(step) {
	case definition.DeciderStep:
		d.line(depth, "%s{%s}", id, name)
	case definition.JobStep:
		d.line(depth, "%s[[%s]]", id, label(string(step.Name)+": "+step.Job.Name))
	case definition.SplitStep:
		d.line(depth, "subgraph %s [%s]", id, name)
		for b, branch := range step.Split {
			d.flow(depth+1, fmt.Sprintf("%s_%d", id, b), branch.Steps)
		}
		d.line(depth, "end")
	case definition.WaitStep:
		d.line(depth, "%s{{%s}}", id, name)
	case definition.ChunkStep, definition.TaskletStep, definition.CopyStep, definition.ContainerStep:
		d.line(depth, "%s[%s]", id, name)
	}
}

// Labels are Markdown and HTML to Mermaid, where even a lone star is a list.
var markup = regexp.MustCompile(`[^\pL\pN :-]`)

func label(text string) string {
	return `"` + markup.ReplaceAllStringFunc(text, func(mark string) string { return fmt.Sprintf("#%d;", []rune(mark)[0]) }) + `"`
}
